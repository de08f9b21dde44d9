//! What is remembered of a checkpoint.
//!
//! These types are also the state format: a change to them needs a new version in `store::format`.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::census::{Area, Census, Directory, Tree};

/// With these, a baseline takes under 5.8 MB, and the 43 that are kept at most under 256 MB.
const MAX_DIRECTORIES: usize = 400_000;
const MAX_OTHERS: usize = 50_000;

/// A checkpoint's place in the history of its namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// Its transaction id; for a listing, its time in milliseconds.
    pub sequence: u64,
    /// Seconds since 1970.
    pub time: i64,
    /// See [`Origin::last_birth`](crate::census::Origin::last_birth).
    pub last_birth: u64,
}

impl Mark {
    pub(super) fn age_at(&self, now: &Self) -> i64 {
        now.time.saturating_sub(self.time)
    }
}

/// The small files of one checkpoint, by directory, user and area.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    /// Which checkpoint it is.
    pub mark: Mark,
    pub(super) inodes: Option<u64>,
    pub(super) small_files: u32,
    pub(super) directories: Counts,
    /// Where a checkpoint that was dropped beside this one had more.
    peaks: Counts,
    pub(super) users: Counts,
    /// Each area, and each kind's total.
    pub(super) areas: Counts,
    /// Areas compare only under the same rules.
    pub(super) area_rules: u64,
}

/// Small files by the hash of a name. What is absent counts as none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Counts(HashMap<[u8; 8], u32>);

impl Counts {
    #[inline]
    pub fn get(&self, hash: u64) -> u32 {
        self.0.get(&hash.to_le_bytes()).copied().unwrap_or(0)
    }

    fn fullest(limit: usize, counts: impl Iterator<Item = (u64, u32)>) -> Self {
        let mut counts: Vec<(u32, u64)> =
            counts.filter(|&(_, count)| count > 0).map(|(hash, count)| (count, hash)).collect();
        if counts.len() > limit {
            counts.select_nth_unstable_by(limit, |a, b| b.cmp(a));
            counts.truncate(limit);
        }
        Self(counts.into_iter().map(|(count, hash)| (hash.to_le_bytes(), count)).collect())
    }

    fn iter(&self) -> impl Iterator<Item = (u64, u32)> {
        self.0.iter().map(|(&hash, &count)| (u64::from_le_bytes(hash), count))
    }
}

/// A hash of each directory's path, which names it in every checkpoint.
pub struct PathHashes(Vec<u64>);

impl PathHashes {
    /// Hashes each name with its parent's hash, so that no path is built.
    pub fn of(tree: &Tree) -> Self {
        let mut hashes: Vec<u64> = Vec::with_capacity(tree.all().len());
        for directory in tree.all() {
            let above = tree.parent(directory).map_or(0, |parent| hashes[parent.index()]);
            hashes.push(xxh3_64_with_seed(tree.name(directory).as_bytes(), above));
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
    /// Of bounded size, for storing.
    pub fn bounded(census: &Census, hashes: &PathHashes, sequence: u64, time: i64) -> Self {
        Self::new(census, hashes, (sequence, time), MAX_DIRECTORIES, MAX_OTHERS)
    }

    /// With every directory.
    pub fn exact(census: &Census, hashes: &PathHashes) -> Self {
        Self::new(census, hashes, (0, 0), usize::MAX, usize::MAX)
    }

    fn new(
        census: &Census,
        hashes: &PathHashes,
        (sequence, time): (u64, i64),
        max_directories: usize,
        max_others: usize,
    ) -> Self {
        let origin = census.origin();
        let directories = census.tree().all().map(|directory| (hashes.get(directory), census.small_files(directory)));
        let users =
            census.users(&[Directory::ROOT]).into_iter().map(|(user, tally)| (name_hash(user), tally.small_files));
        let mut areas: HashMap<u64, u32> = HashMap::default();
        for area in census.areas().all() {
            let small_files = census.tally_all(&area.roots).small_files;
            for hash in [area_hash(area), name_hash(&area.kind)] {
                areas.entry(hash).and_modify(|sum| *sum = sum.saturating_add(small_files)).or_insert(small_files);
            }
        }
        Self {
            mark: Mark { sequence, time, last_birth: origin.last_birth },
            inodes: origin.image.map(|image| image.inodes),
            small_files: census.small_files(Directory::ROOT),
            directories: Counts::fullest(max_directories, directories),
            peaks: Counts::default(),
            users: Counts::fullest(max_others, users),
            areas: Counts::fullest(max_others, areas.into_iter()),
            area_rules: area_rules_hash(census),
        }
    }

    /// The most small files that a path had here, or in a checkpoint folded in.
    pub fn peak(&self, path_hash: u64) -> u32 {
        self.directories.get(path_hash).max(self.peaks.get(path_hash))
    }

    /// Takes over the peaks of a baseline that is to be dropped.
    pub fn fold_in(&mut self, dropped: &Self) {
        let mut peaks = self.peaks.clone();
        for (hash, count) in dropped.directories.iter().chain(dropped.peaks.iter()) {
            if count > self.directories.get(hash).max(peaks.get(hash)) {
                peaks.0.insert(hash.to_le_bytes(), count);
            }
        }
        self.peaks = Counts::fullest(MAX_OTHERS, peaks.iter());
    }
}

pub(super) fn name_hash(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

pub(super) fn area_hash(area: &Area) -> u64 {
    xxh3_64_with_seed(area.name.as_bytes(), name_hash(&area.kind))
}

pub(super) fn area_rules_hash(census: &Census) -> u64 {
    let rules = census.config().areas.iter();
    let words = rules.flat_map(|rule| {
        [rule.kind.clone(), rule.name.clone().unwrap_or_default()]
            .into_iter()
            .chain(rule.paths.iter().map(ToString::to_string))
    });
    words.fold(0, |hash, word| xxh3_64_with_seed(word.as_bytes(), hash))
}
