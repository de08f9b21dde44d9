//! The names of directories. Partitions bear the same few thousand in every table, so those are shared.

use xxhash_rust::xxh3::xxh3_64;

/// Only so many are remembered, so that names which never come again cost nothing more.
const RECENT_NAMES: usize = 1 << 15;

/// A name's place in a [`Lexicon`]. The default is the root's empty name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct NameId(u32);

/// Less than 4 GiB of names. One may be there more than once.
#[derive(Debug)]
pub(super) struct Lexicon {
    text: String,
    /// Where each starts, and where the last one ends.
    starts: Vec<u32>,
    /// By the low bits of a name's hash: the high bits, and its id.
    recent: Vec<(u32, NameId)>,
}

impl Default for Lexicon {
    fn default() -> Self {
        Self { text: String::new(), starts: vec![0, 0], recent: vec![Default::default(); RECENT_NAMES] }
    }
}

impl Lexicon {
    #[inline]
    pub fn enter(&mut self, name: &str) -> NameId {
        let hash = xxh3_64(name.as_bytes());
        let (place, check) = (hash as usize % RECENT_NAMES, (hash >> 32) as u32);
        let (last_check, last) = self.recent[place];
        if last_check == check && self.get(last) == name {
            return last;
        }
        let id = NameId(self.starts.len() as u32 - 1);
        self.text.push_str(name);
        self.starts.push(self.text.len() as u32);
        self.recent[place] = (check, id);
        id
    }

    #[inline]
    pub fn get(&self, NameId(id): NameId) -> &str {
        &self.text[self.starts[id as usize] as usize..self.starts[id as usize + 1] as usize]
    }

    /// Puts a test to each name once, and gives a way to look up the answers.
    pub fn test_all(&self, test: impl Fn(&str) -> bool) -> impl Fn(NameId) -> bool {
        let answers: Vec<bool> = (0..self.starts.len() as u32 - 1).map(|id| test(self.get(NameId(id)))).collect();
        move |NameId(id)| answers[id as usize]
    }

    /// The memory that it takes, less a fixed part.
    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.starts[..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_comes_back_and_common_ones_take_little_room_among_unique_ones() {
        let name = |n: usize| if n.is_multiple_of(2) { format!("{n:08}") } else { format!("dt={:0100}", n % 1000) };
        let mut lexicon = Lexicon::default();
        let ids: Vec<NameId> = (0..200_000).map(|n| lexicon.enter(&name(n))).collect();
        assert!(ids.iter().enumerate().all(|(n, &id)| lexicon.get(id) == name(n)));
        assert_eq!(lexicon.get(NameId::default()), "");
        assert!(lexicon.bytes() < 2_000_000, "{}", lexicon.bytes());
    }
}
