//! Sums over sets of files.

use std::iter::Sum;
use std::ops::{AddAssign, Sub};

use super::Redundancy;

/// Sums over a set of files.
///
/// Sums saturate, and a census whose grand total did is refused, so none that is seen is wrong.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Regular files.
    pub files: u32,
    /// Files of at most the small-file limit.
    pub small_files: u32,
    /// Files of no bytes.
    pub empty_files: u32,
    /// Blocks, or block groups under erasure coding.
    pub blocks: u32,
    /// Logical length.
    pub bytes: u64,
    /// Logical length of the small files.
    pub small_file_bytes: u64,
    pub(super) small_file_blocks: u32,
    pub(super) known_raw_bytes: u64,
    pub(super) files_of_unknown_raw_bytes: u32,
}

/// What a census needs to know about one file.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    /// The last part of its path.
    pub name: &'a [u8],
    /// Logical length.
    pub bytes: u64,
    /// Length with replicas or parity, if the input tells.
    pub raw_bytes: Option<u64>,
    /// Blocks or block groups.
    pub blocks: u32,
    /// How it survives a lost disk.
    pub redundancy: Redundancy,
    /// Orders files by age: an inode id, or a listing's modification time.
    pub birth: u64,
    /// When it was last written, in seconds since 1970. Its owner can set this to anything.
    pub modified: i64,
    /// When it was last opened, likewise, or else when it was made.
    pub accessed: i64,
}

impl Tally {
    /// Length with replicas or parity, if the input tells it for every one of the files.
    pub fn raw_bytes(&self) -> Option<u64> {
        (self.files_of_unknown_raw_bytes == 0).then_some(self.known_raw_bytes)
    }

    /// Their inodes and blocks.
    pub fn objects(&self) -> u64 {
        u64::from(self.files) + u64::from(self.blocks)
    }

    /// The small files' inodes and blocks.
    pub fn small_file_objects(&self) -> u64 {
        u64::from(self.small_files) + u64::from(self.small_file_blocks)
    }

    /// The inodes and blocks freed by rewriting these small files as files of `target` bytes.
    pub(super) fn reclaimable_objects(&self, target: u64) -> u32 {
        if self.small_files < 2 {
            return 0;
        }
        let after = u32::try_from(self.small_file_bytes.div_ceil(target).max(1)).unwrap_or(u32::MAX);
        self.small_files.saturating_add(self.small_file_blocks).saturating_sub(after.saturating_mul(2))
    }

    pub(super) fn is_saturated(&self) -> bool {
        self.files.max(self.blocks) >= 1 << 31 || self.bytes.max(self.known_raw_bytes) == u64::MAX
    }

    #[inline]
    fn combine(self, other: Self, count: impl Fn(u32, u32) -> u32, size: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            files: count(self.files, other.files),
            small_files: count(self.small_files, other.small_files),
            empty_files: count(self.empty_files, other.empty_files),
            blocks: count(self.blocks, other.blocks),
            bytes: size(self.bytes, other.bytes),
            small_file_bytes: size(self.small_file_bytes, other.small_file_bytes),
            small_file_blocks: count(self.small_file_blocks, other.small_file_blocks),
            known_raw_bytes: size(self.known_raw_bytes, other.known_raw_bytes),
            files_of_unknown_raw_bytes: count(self.files_of_unknown_raw_bytes, other.files_of_unknown_raw_bytes),
        }
    }
}

impl AddAssign for Tally {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = self.combine(other, u32::saturating_add, u64::saturating_add);
    }
}

impl Sub for Tally {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(other, u32::saturating_sub, u64::saturating_sub)
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        tallies.for_each(|tally| sum += tally);
        sum
    }
}
