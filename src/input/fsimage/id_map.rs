//! A map from inode id to a number, in six bytes an entry.
//!
//! Ids are sparse and come in bursts, so they are filed in pages of 65,536, and only their low 16
//! bits are stored. The INODE section runs through each page in order, so a [`Finder`] that
//! remembers its place in each seldom has to search.

use std::ops::Range;

use foldhash::HashMap;

use crate::input::feed::in_parallel;

const PAGE_BITS: u32 = 16;
/// An image interleaves about as many pages as its highest id exceeds the NameNode's hash table.
const BOOKMARKS: usize = 4096;

pub struct IdMap {
    pages: HashMap<u64, Range<u32>>,
    /// Sorted within each page.
    low_bits: Vec<u16>,
    values: Vec<u32>,
}

/// The entries that one thread has found, in any order.
#[derive(Default)]
pub struct Entries {
    low_bits: Vec<u16>,
    runs: Vec<Run>,
}

/// Consecutive entries with one page and one value.
struct Run {
    page: u64,
    value: u32,
    start: u32,
}

/// An id that was entered more than once.
pub struct Repeated(pub u64);

impl Entries {
    #[inline(always)]
    pub fn push(&mut self, id: u64, value: u32) {
        let page = id >> PAGE_BITS;
        if self.runs.last().is_none_or(|run| run.page != page || run.value != value) {
            self.runs.push(Run { page, value, start: self.low_bits.len() as u32 });
        }
        self.low_bits.push(id as u16);
    }

    pub fn change_values(&mut self, change: impl Fn(u32) -> u32) {
        self.runs.iter_mut().for_each(|run| run.value = change(run.value));
    }

    fn runs(&self) -> impl Iterator<Item = (&Run, &[u16])> {
        let ends = self.runs.iter().skip(1).map(|next| next.start as usize).chain([self.low_bits.len()]);
        self.runs.iter().zip(ends).map(|(run, end)| (run, &self.low_bits[run.start as usize..end]))
    }
}

impl IdMap {
    /// A counting sort into pages, then a sort of each page, with one thread for each part.
    pub fn build(parts: &[Entries]) -> Result<Self, Repeated> {
        let mut sizes: HashMap<u64, u32> = HashMap::default();
        for (run, low_bits) in parts.iter().flat_map(Entries::runs) {
            *sizes.entry(run.page).or_default() += low_bits.len() as u32;
        }
        let mut sizes: Vec<(u64, u32)> = sizes.into_iter().collect();
        sizes.sort_unstable();
        let mut total = 0;
        let pages = sizes.iter().map(|&(page, size)| {
            total += size;
            (page, total - size..total)
        });
        let pages = pages.collect();
        let mut map = Self { pages, low_bits: vec![0; total as usize], values: vec![0; total as usize] };

        let mut rest = Shard { sizes: &sizes, low_bits: &mut map.low_bits, values: &mut map.values };
        let shards: Vec<_> = (1..=parts.len()).rev().map(|left| rest.split_off(left)).collect();
        in_parallel(shards, |shard| shard.fill(parts)).into_iter().collect::<Result<(), _>>()?;
        Ok(map)
    }

    pub fn finder(&self) -> Finder<'_> {
        Finder { map: self, bookmarks: vec![Bookmark { page: u64::MAX, start: 0, next: 0, end: 0 }; BOOKMARKS] }
    }

    /// Where `id` is, for [`Self::value_mut`].
    pub fn position(&self, id: u64) -> Option<u32> {
        let page = self.pages.get(&(id >> PAGE_BITS))?;
        self.search(page.clone(), id)
    }

    #[inline(always)]
    pub fn value(&self, position: u32) -> u32 {
        self.values[position as usize]
    }

    pub fn value_mut(&mut self, position: u32) -> &mut u32 {
        &mut self.values[position as usize]
    }

    fn search(&self, page: Range<u32>, id: u64) -> Option<u32> {
        let found = self.low_bits[page.start as usize..page.end as usize].binary_search(&(id as u16));
        found.ok().map(|place| page.start + place as u32)
    }
}

/// Consecutive pages, for one thread to fill.
struct Shard<'a> {
    sizes: &'a [(u64, u32)],
    low_bits: &'a mut [u16],
    values: &'a mut [u32],
}

impl Shard<'_> {
    /// Takes the first of `shares` shards of about equal size.
    fn split_off(&mut self, shares: usize) -> Self {
        let share = self.values.len().div_ceil(shares);
        let (mut pages, mut entries) = (0, 0);
        while entries < share {
            entries += self.sizes[pages].1 as usize;
            pages += 1;
        }
        Self {
            sizes: self.sizes.split_off(..pages).unwrap_or_default(),
            low_bits: self.low_bits.split_off_mut(..entries).unwrap_or_default(),
            values: self.values.split_off_mut(..entries).unwrap_or_default(),
        }
    }

    fn fill(self, parts: &[Entries]) -> Result<(), Repeated> {
        let (Some(&(first, _)), Some(&(last, _))) = (self.sizes.first(), self.sizes.last()) else { return Ok(()) };
        let pages = self.sizes.iter().scan(0, |end, &(page, size)| {
            *end += size as usize;
            Some((page, *end - size as usize..*end))
        });
        let mut next: HashMap<u64, usize> = pages.clone().map(|(page, places)| (page, places.start)).collect();
        for (run, low_bits) in
            parts.iter().flat_map(Entries::runs).filter(|(run, _)| (first..=last).contains(&run.page))
        {
            let next = next.entry(run.page).or_default();
            let places = *next..*next + low_bits.len();
            *next = places.end;
            self.low_bits[places.clone()].copy_from_slice(low_bits);
            self.values[places].fill(run.value);
        }
        let mut sorter = PageSorter::new();
        for (page, places) in pages {
            let sorted = sorter.sort(&mut self.low_bits[places.clone()], &mut self.values[places]);
            sorted.map_err(|low_bits| Repeated(page << PAGE_BITS | u64::from(low_bits)))?;
        }
        Ok(())
    }
}

/// Sorts by marking entries in a bitmap and reading them back, with no comparisons.
struct PageSorter {
    values: Vec<u32>,
    present: [u64; 1 << (PAGE_BITS - 6)],
    /// A bit for each word of `present` that is not 0, so that a sparse page is quick too.
    words: [u64; 1 << (PAGE_BITS - 12)],
}

impl PageSorter {
    fn new() -> Self {
        Self { values: vec![0; 1 << PAGE_BITS], present: [0; _], words: [0; _] }
    }

    /// Fails with a key that occurs twice.
    fn sort(&mut self, keys: &mut [u16], values: &mut [u32]) -> Result<(), u16> {
        for (&key, &value) in keys.iter().zip(&*values) {
            let (word, bit) = (usize::from(key / 64), 1 << (key % 64));
            if self.present[word] & bit != 0 {
                return Err(key);
            }
            self.present[word] |= bit;
            self.words[word / 64] |= 1 << (word % 64);
            self.values[usize::from(key)] = value;
        }
        let mut place = 0;
        for (group, words) in self.words.iter_mut().enumerate() {
            for word in take_bits(words).map(|word| group * 64 + word) {
                for key in take_bits(&mut self.present[word]).map(|bit| word * 64 + bit) {
                    (keys[place], values[place]) = (key as u16, self.values[key]);
                    place += 1;
                }
            }
        }
        Ok(())
    }
}

/// Clears a word, and gives the bits that were set in it, lowest first.
fn take_bits(word: &mut u64) -> impl Iterator<Item = usize> + use<> {
    let mut bits = std::mem::take(word);
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Looks up ids on one thread.
pub struct Finder<'a> {
    map: &'a IdMap,
    bookmarks: Vec<Bookmark>,
}

#[derive(Clone, Copy)]
struct Bookmark {
    page: u64,
    start: u32,
    next: u32,
    end: u32,
}

impl Finder<'_> {
    #[inline(always)]
    pub fn position(&mut self, id: u64) -> Option<u32> {
        let page = id >> PAGE_BITS;
        // The pages in use are multiples of a power of two apart, so their low bits would collide.
        let scattered = page.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BOOKMARKS.ilog2());
        let mark = &mut self.bookmarks[scattered as usize];
        let is_next = mark.page == page && mark.next < mark.end && self.map.low_bits[mark.next as usize] == id as u16;
        if !is_next {
            mark.seek(self.map, id)?;
        }
        mark.next += 1;
        Some(mark.next - 1)
    }
}

impl Bookmark {
    #[inline(never)]
    fn seek(&mut self, map: &IdMap, id: u64) -> Option<()> {
        let page = id >> PAGE_BITS;
        if self.page != page {
            let &Range { start, end } = map.pages.get(&page)?;
            *self = Self { page, start, next: start, end };
        }
        self.next = map.search(self.start..self.end, id)?;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_hash_map_on_dense_and_sparse_ids() {
        let mut random = fastrand::Rng::with_seed(1);
        for span in [100, 70_000, 1 << 24, u64::MAX] {
            let model: HashMap<u64, u32> = (0..20_000).map(|_| (random.u64(..span), random.u32(..4))).collect();
            let mut parts = [Entries::default(), Entries::default(), Entries::default()];
            model.iter().for_each(|(&id, &value)| parts[random.usize(..2)].push(id, value));
            let map = IdMap::build(&parts).ok().unwrap();
            let mut finder = map.finder();
            for id in model.keys().flat_map(|&id| [id, id.wrapping_add(1), id ^ 1 << 16]) {
                assert_eq!(finder.position(id).map(|position| map.value(position)), model.get(&id).copied());
            }
            let id = *model.keys().next().unwrap();
            parts[2].push(id, 0);
            assert_eq!(IdMap::build(&parts).err().map(|repeated| repeated.0), Some(id));
        }
    }
}
