//! The cell that one thread is adding a directory's files to.

use super::ages::Grade;
use super::builder::{OwnerKey, Slot};
use super::cells::Cell;
use super::{File, Tally};
use crate::writers::Signature;

/// A [`Cell`] in the form that takes a file in the fewest steps: what can wait is left to [`Self::close`].
#[derive(Clone, Copy, Default)]
pub(super) struct OpenCell {
    pub slot: Slot,
    /// What `lot` stands for.
    pub key: (OwnerKey, Grade),
    pub lot: u32,
    pub signature: Signature,
    /// Of the large files, and of the small.
    by_size: [Sums; 2],
    empty_files: u64,
    known_raw_bytes: u64,
    files_of_unknown_raw_bytes: u64,
    last_write: i64,
    last_read: i64,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    files: u64,
    signed_files: u64,
    blocks: u64,
    bytes: u64,
}

impl OpenCell {
    #[inline(always)]
    pub fn new(slot: Slot, key: (OwnerKey, Grade), lot: u32) -> Self {
        Self { slot, key, lot, ..Self::default() }
    }

    #[inline(always)]
    pub fn add(&mut self, file: &File<'_>, is_small: bool, signature: Signature) {
        let sums = &mut self.by_size[usize::from(is_small)];
        sums.files += 1;
        sums.signed_files += u64::from(signature.writer.is_some());
        sums.blocks += u64::from(file.blocks);
        sums.bytes = sums.bytes.saturating_add(file.bytes);
        self.empty_files += u64::from(file.bytes == 0);
        match file.raw_bytes {
            Some(raw_bytes) => self.known_raw_bytes = self.known_raw_bytes.saturating_add(raw_bytes),
            None => self.files_of_unknown_raw_bytes += 1,
        }
        self.signature = self.signature.join(signature);
        self.last_write = self.last_write.max(file.modified);
        self.last_read = self.last_read.max(file.accessed);
    }

    /// `None` if it has no files.
    #[inline]
    pub fn close(&self) -> Option<(Slot, Cell)> {
        let ([large, small], count) = (self.by_size, |number: u64| u32::try_from(number).unwrap_or(u32::MAX));
        let tally = Tally {
            files: count(large.files + small.files),
            small_files: count(small.files),
            empty_files: count(self.empty_files),
            blocks: count(large.blocks.saturating_add(small.blocks)),
            bytes: large.bytes.saturating_add(small.bytes),
            small_file_bytes: small.bytes,
            small_file_blocks: count(small.blocks),
            known_raw_bytes: self.known_raw_bytes,
            files_of_unknown_raw_bytes: count(self.files_of_unknown_raw_bytes),
        };
        let (lot, signature, signed_files) = (self.lot, self.signature, count(small.signed_files));
        let (last_write, last_read) = (date(self.last_write), date(self.last_read));
        (tally.files > 0).then_some((self.slot, Cell { tally, lot, signature, signed_files, last_write, last_read }))
    }
}

/// Any date in seconds since 1970, in four bytes.
#[inline(always)]
pub(super) fn date(seconds: i64) -> u32 {
    seconds.clamp(0, u32::MAX.into()) as u32
}
