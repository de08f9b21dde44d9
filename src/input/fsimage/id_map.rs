//! A map from inode id to slot, in two to six bytes an entry.
//!
//! Ids are sparse and come in bursts, so they are filed in pages of 65,536, and only their low 16
//! bits are stored. Neighbours mostly have one parent, so a slot is stored only where it changes.
//! The INODE section runs through each page in order, so a [`Finder`] that remembers its place in
//! each seldom has to search.

use std::array;
use std::hint::black_box;
use std::mem::{replace, take};
use std::ops::Range;

use foldhash::HashMap;

use crate::census::{Slot, Sparse};
use crate::input::cores::Cores;
use crate::parallel::in_parallel;

const PAGE_BITS: u32 = 16;
/// An image interleaves about as many pages as its highest id exceeds the NameNode's hash table.
const BOOKMARKS: usize = 4096;
/// How far ahead of a bookmark an entry is looked for first.
const NEAR: usize = 64;
/// Pages are dealt out to so many. Each shard's entries are freed once it is filled, so few are held twice.
const SHARDS: usize = 8;

pub struct IdMap {
    shards: Vec<Shard>,
    /// Each page's place in its shard.
    pages: HashMap<u64, Range<u32>>,
}

/// Some pages, one after another.
#[derive(Default)]
struct Shard {
    /// Sorted within each page.
    low_bits: Vec<u16>,
    /// How each entry's slot differs from the last, so that the running total is the slot.
    steps: Sparse<u32>,
}

/// The entries that one thread has found, in any order.
#[derive(Default)]
pub struct Entries([Pile; SHARDS]);

/// Those for one shard.
#[derive(Default)]
struct Pile {
    low_bits: Vec<u16>,
    runs: Vec<Run>,
}

/// Consecutive entries with one page and one slot.
struct Run {
    /// The page and the length share a word, since there are two runs for each directory.
    page_and_length: u64,
    slot: Slot,
    start: u32,
}

/// An id that was entered more than once.
pub struct Repeated(pub u64);

impl Run {
    fn page(&self) -> u64 {
        self.page_and_length >> PAGE_BITS
    }

    fn length(&self) -> u16 {
        self.page_and_length as u16
    }
}

impl Entries {
    #[inline(always)]
    pub fn push(&mut self, id: u64, slot: Slot) {
        let page = id >> PAGE_BITS;
        let Pile { low_bits, runs } = &mut self.0[page as usize % SHARDS];
        match runs.last_mut() {
            Some(run) if run.page() == page && run.slot == slot && run.length() < u16::MAX => run.page_and_length += 1,
            _ => runs.push(Run { page_and_length: page << PAGE_BITS | 1, slot, start: low_bits.len() as u32 }),
        }
        low_bits.push(id as u16);
    }

    pub fn change_slots(&mut self, change: impl Fn(Slot) -> Slot) {
        self.0.iter_mut().flat_map(|pile| &mut pile.runs).for_each(|run| run.slot = change(run.slot));
    }
}

impl IdMap {
    pub fn build(mut parts: Vec<Entries>, cores: &Cores) -> Result<Self, Repeated> {
        let mut piles: [Vec<Pile>; SHARDS] =
            array::from_fn(|shard| parts.iter_mut().map(|part| take(&mut part.0[shard])).collect());
        let fill = |share: &mut [Vec<Pile>]| share.iter_mut().map(take).map(Shard::fill).collect::<Vec<_>>();
        let mut map = Self { shards: Vec::new(), pages: HashMap::default() };
        for filled in in_parallel(piles.chunks_mut(SHARDS.div_ceil(cores.idle())), fill).into_iter().flatten() {
            let (shard, pages) = filled?;
            map.shards.push(shard);
            map.pages.extend(pages);
        }
        Ok(map)
    }

    /// For a few ids. A [`Finder`] is faster for many.
    pub fn get(&self, id: u64) -> Option<Slot> {
        let mut mark = self.unused_bookmark();
        mark.seek(self, id).map(|()| mark.advance())
    }

    pub fn finder(&self) -> Finder<'_> {
        Finder { map: self, bookmarks: vec![self.unused_bookmark(); BOOKMARKS] }
    }

    pub fn bytes(&self) -> u64 {
        self.shards.iter().map(|shard| size_of_val(&shard.low_bits[..]) + shard.steps.bytes()).sum::<usize>() as u64
    }

    fn unused_bookmark(&self) -> Bookmark<'_> {
        Bookmark { page: u64::MAX, shard: &self.shards[0], start: 0, next: 0, end: 0 }
    }
}

/// Pages, each with its place in a shard.
type PagePlaces = Vec<(u64, Range<u32>)>;

impl Shard {
    fn fill(mut piles: Vec<Pile>) -> Result<(Self, PagePlaces), Repeated> {
        piles.iter_mut().for_each(|pile| pile.runs.sort_unstable_by_key(Run::page));
        let mut unread: Vec<&[Run]> = piles.iter().map(|pile| &pile.runs[..]).collect();
        let (mut shard, mut contents, mut sorter, mut last) = (Self::default(), Vec::new(), PageSorter::new(), 0);
        shard.low_bits.reserve_exact(piles.iter().map(|pile| pile.low_bits.len()).sum());
        while let Some(page) = unread.iter().filter_map(|runs| Some(runs.first()?.page())).min() {
            for (runs, pile) in unread.iter_mut().zip(&piles) {
                let own =
                    runs.split_off(..runs.iter().take_while(|run| run.page() == page).count()).unwrap_or_default();
                // The runs lie all over memory. A loop that only touches them has many fetched at once.
                black_box(own.iter().map(|run| pile.low_bits[run.start as usize]).max());
                for run in own {
                    let keys = &pile.low_bits[run.start as usize..][..run.length().into()];
                    sorter.insert(keys, run.slot).map_err(|key| Repeated(page << PAGE_BITS | u64::from(key)))?;
                }
            }
            let start = shard.low_bits.len() as u32;
            sorter.drain(|key, Slot(slot)| {
                shard.low_bits.push(key);
                shard.steps.push(slot.wrapping_sub(replace(&mut last, slot)));
            });
            contents.push((page, start..shard.low_bits.len() as u32));
        }
        Ok((shard, contents))
    }
}

/// Sorts by marking entries in a bitmap and reading them back, with no comparisons.
struct PageSorter {
    slots: Vec<Slot>,
    present: [u64; 1 << (PAGE_BITS - 6)],
    /// A bit for each word of `present` that is not 0, so that a sparse page is quick too.
    words: [u64; 1 << (PAGE_BITS - 12)],
}

impl PageSorter {
    fn new() -> Self {
        Self { slots: vec![Slot::ROOT; 1 << PAGE_BITS], present: [0; _], words: [0; _] }
    }

    /// Fails with a key that it already has.
    #[inline]
    fn insert(&mut self, keys: &[u16], slot: Slot) -> Result<(), u16> {
        for &key in keys {
            let (word, bit) = (usize::from(key / 64), 1 << (key % 64));
            if self.present[word] & bit != 0 {
                return Err(key);
            }
            self.present[word] |= bit;
            self.words[word / 64] |= 1 << (word % 64);
            self.slots[usize::from(key)] = slot;
        }
        Ok(())
    }

    /// Gives up its entries, lowest key first.
    #[inline]
    fn drain(&mut self, mut each: impl FnMut(u16, Slot)) {
        for (group, words) in self.words.iter_mut().enumerate() {
            for word in take_bits(words).map(|word| group * 64 + word) {
                for key in take_bits(&mut self.present[word]).map(|bit| word * 64 + bit) {
                    each(key as u16, self.slots[key]);
                }
            }
        }
    }
}

/// Clears a word, and gives the bits that were set in it, lowest first.
fn take_bits(word: &mut u64) -> impl Iterator<Item = usize> + use<> {
    let mut bits = take(word);
    std::iter::from_fn(move || {
        let lowest = bits.lowest_one().map(|bit| bit as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Looks up ids on one thread.
pub struct Finder<'a> {
    map: &'a IdMap,
    bookmarks: Vec<Bookmark<'a>>,
}

/// A page's place in its shard, and the entry that is expected next.
#[derive(Clone, Copy)]
struct Bookmark<'a> {
    page: u64,
    shard: &'a Shard,
    start: u32,
    next: u32,
    end: u32,
}

impl Finder<'_> {
    #[inline(always)]
    pub fn get(&mut self, id: u64) -> Option<Slot> {
        let page = id >> PAGE_BITS;
        // The pages in use are multiples of a power of two apart, so their low bits would collide.
        let scattered = page.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BOOKMARKS.ilog2());
        let mark = &mut self.bookmarks[scattered as usize];
        let is_next = mark.page == page && mark.next < mark.end && mark.shard.low_bits[mark.next as usize] == id as u16;
        if !is_next {
            mark.seek(self.map, id)?;
        }
        Some(mark.advance())
    }
}

impl<'a> Bookmark<'a> {
    #[inline(never)]
    fn seek(&mut self, map: &'a IdMap, id: u64) -> Option<()> {
        let page = id >> PAGE_BITS;
        if self.page != page {
            let &Range { start, end } = map.pages.get(&page)?;
            *self = Self { page, shard: &map.shards[page as usize % SHARDS], start, next: start, end };
        }
        let (low_bits, key) = (&self.shard.low_bits[..self.end as usize], id as u16);
        // Most often another thread has taken a few entries, and the one that is wanted lies close ahead.
        let (start, ahead) = match low_bits[self.next as usize..].first_chunk::<NEAR>() {
            Some(near) if (near[0]..=near[NEAR - 1]).contains(&key) => (self.next, &near[..]),
            _ => (self.start, &low_bits[self.start as usize..]),
        };
        self.next = start + ahead.binary_search(&key).ok()? as u32;
        Some(())
    }

    #[inline(always)]
    fn advance(&mut self) -> Slot {
        self.next += 1;
        Slot(self.shard.steps.total_before(self.next as usize))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(entries: impl Iterator<Item = (usize, u64, Slot)>) -> Vec<Entries> {
        let mut parts = Vec::from_iter((0..3).map(|_| Entries::default()));
        entries.for_each(|(part, id, slot)| parts[part].push(id, slot));
        parts
    }

    #[test]
    fn agrees_with_a_hash_map_on_dense_and_sparse_ids() {
        let mut random = fastrand::Rng::with_seed(1);
        for span in [100, 70_000, 1 << 24, u64::MAX] {
            let model: HashMap<u64, Slot> = (0..20_000).map(|_| (random.u64(..span), Slot(random.u32(..4)))).collect();
            let entries = || model.iter().enumerate().map(|(n, (&id, &slot))| (n % 2, id, slot));
            let map = IdMap::build(parts(entries()), &Cores::new(3)).ok().unwrap();
            let mut finder = map.finder();
            for id in model.keys().flat_map(|&id| [id, id.wrapping_add(1), id ^ 1 << 16]) {
                assert_eq!([finder.get(id), map.get(id)], [model.get(&id).copied(); 2]);
            }
            let id = *model.keys().next().unwrap();
            let twice = IdMap::build(parts(entries().chain([(2, id, Slot::ROOT)])), &Cores::new(1));
            assert_eq!(twice.err().map(|repeated| repeated.0), Some(id));
        }
    }

    #[test]
    fn one_directory_can_fill_whole_pages_in_two_bytes_an_entry() {
        let map = IdMap::build(parts((0..200_000).map(|id| (0, id, Slot(7)))), &Cores::new(2)).ok().unwrap();
        assert!((0..200_000).all(|id| map.get(id) == Some(Slot(7))) && map.get(200_000).is_none());
        assert!(map.bytes() < 460_000);
    }
}
