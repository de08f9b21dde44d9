//! What is remembered of a checkpoint, to measure growth from.

use foldhash::HashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Mark, Summary};
use crate::census::{Census, Directory, Tree};

/// The small files of one checkpoint, by directory, user and area.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Baseline {
    /// Which checkpoint it is.
    pub mark: Mark,
    /// Its totals, and the objects of its largest holders.
    pub summary: Summary,
    /// All inodes, if the input tells.
    pub inodes: Option<u64>,
    /// By a hash of the path.
    pub directories: Counts,
    /// By a hash of the name.
    pub users: Counts,
    /// Each area, and each kind's total.
    pub areas: Counts,
    /// Where a checkpoint shortly after had more. Only state format 1 has them.
    pub peaks: Counts,
}

/// Small files by the hash of a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// The fullest.
    pub kept: HashMap<u64, u32>,
    /// The most that any other can have had; 0 if none was left out.
    pub ceiling: u32,
}

impl Counts {
    /// Unknown if it was left out.
    #[inline]
    pub(super) fn exactly(&self, hash: u64) -> Option<u32> {
        self.kept.get(&hash).copied().or((self.ceiling == 0).then_some(0))
    }

    /// The least that something can have gained from `then` to `now`. Unknown if it may have had as many.
    #[inline]
    pub(super) fn least_change(&self, then: Option<u32>, now: u32) -> Option<i64> {
        Some(i64::from(now) - i64::from(then.or((now > self.ceiling).then_some(self.ceiling))?))
    }

    pub(super) fn change(&self, hash: u64, now: u32) -> Option<i64> {
        self.least_change(self.exactly(hash), now)
    }

    /// What is left out counts as none.
    pub(super) fn at_least(&self, hash: u64) -> u32 {
        self.kept.get(&hash).copied().unwrap_or(0)
    }

    fn fullest(limit: usize, counts: impl Iterator<Item = (u64, u32)>) -> Self {
        // Cutting the list whenever it has doubled spares holding every directory.
        let (mut kept, mut left_out) = (Vec::new(), (0, u64::MAX));
        for entry in counts.map(|(hash, count)| (count, hash)) {
            kept.extend((entry > left_out).then_some(entry));
            if kept.len() > 2 * limit {
                left_out = keep_greatest(&mut kept, limit).unwrap_or(left_out);
            }
        }
        let (ceiling, _) = keep_greatest(&mut kept, limit).unwrap_or(left_out);
        Self { kept: kept.into_iter().map(|(count, hash)| (hash, count)).collect(), ceiling }
    }
}

/// Cuts `all` to its `limit` greatest, in no order. Gives the greatest of the rest.
pub(super) fn keep_greatest<T: Ord + Copy>(all: &mut Vec<T>, limit: usize) -> Option<T> {
    let next = (all.len() > limit).then(|| *all.select_nth_unstable_by(limit, |a, b| b.cmp(a)).1);
    all.truncate(limit);
    next
}

/// A hash of each directory's path, which names it in every checkpoint.
pub struct PathHashes(Vec<u64>);

impl PathHashes {
    /// Hashes each name with its parent's hash, so that no path is built.
    pub fn of(tree: &Tree) -> Self {
        let mut hashes: Vec<u64> = Vec::with_capacity(tree.all().len());
        for directory in tree.all() {
            let above = tree.parent(directory).map_or(0, |parent| hashes[parent.index()]);
            hashes.push(hash_below(above, tree.name(directory)));
        }
        Self(hashes)
    }

    /// One directory's hash.
    #[inline]
    pub fn get(&self, directory: Directory) -> u64 {
        self.0[directory.index()]
    }
}

impl Baseline {
    /// How many directories are kept. Past 229,376 their hash table doubles, and four are held at once.
    pub const DIRECTORIES: usize = 225_000;
    /// How many each of users and areas are kept.
    pub const OTHERS: usize = 50_000;

    /// Of the checkpoint with this mark.
    pub fn of(census: &Census, hashes: &PathHashes, mark: Mark) -> Self {
        let directories = census.tree().all().map(|directory| (hashes.get(directory), census.small_files(directory)));
        let users = census.users(&[Directory::ROOT]);
        let mut areas: HashMap<u64, u32> = HashMap::default();
        for area in census.areas().all() {
            let small_files = census.tally_all(&area.roots).small_files;
            for hash in [area_hash(&area.kind, &area.name), name_hash(&area.kind)] {
                areas.entry(hash).and_modify(|sum| *sum = sum.saturating_add(small_files)).or_insert(small_files);
            }
        }
        Self {
            mark,
            summary: Summary::of(census, hashes, mark.time),
            inodes: census.origin().image().map(|image| image.inodes),
            directories: Counts::fullest(Self::DIRECTORIES, directories),
            users: Counts::fullest(
                Self::OTHERS,
                users.iter().map(|(user, tally)| (name_hash(user), tally.small_files)),
            ),
            areas: Counts::fullest(Self::OTHERS, areas.into_iter()),
            peaks: Counts::default(),
        }
    }
}

/// What [`PathHashes`] has for an absolute path.
pub(super) fn path_hash(path: &str) -> u64 {
    path.trim_end_matches('/').split('/').fold(0, hash_below)
}

#[inline]
pub(super) fn hash_below(parent: u64, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), parent)
}

pub(super) fn name_hash(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

pub(super) fn area_hash(kind: &str, name: &str) -> u64 {
    hash_below(name_hash(kind), name)
}

pub(super) fn area_rules_hash(census: &Census) -> u64 {
    let rules = census.rules().areas.iter();
    let words = rules.flat_map(|rule| {
        [rule.kind.clone(), rule.name.clone().unwrap_or_default()]
            .into_iter()
            .chain(rule.paths.iter().map(ToString::to_string))
    });
    words.fold(0, |hash, word| xxh3_64_with_seed(word.as_bytes(), hash))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fullest_are_kept_and_the_ceiling_is_the_next_in_any_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 1..100u32 {
            let mut all: Vec<(u64, u32)> = (0..length).map(|count| (count.into(), count)).collect();
            random.shuffle(&mut all);
            let ceiling = length.saturating_sub(8);
            all.push((1000, 0));
            let kept = all.iter().copied().filter(|&(_, count)| count > ceiling).collect();
            assert_eq!(Counts::fullest(7, all.into_iter()), Counts { kept, ceiling });
        }
    }
}
