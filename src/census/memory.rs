//! What a read will need of memory, so that one that cannot fit is refused before it kills the process.

use bytesize::ByteSize;

use super::builder::Gathered;
use super::cells::{Cell, PackedCell};
use super::{CensusError, Terms};

/// At the peak, which is while the tree is put in order. Comparing it with the past takes less.
const BYTES_PER_DIRECTORY: u64 = 95;
/// One that holds nothing has no cell.
const BYTES_PER_EMPTY_DIRECTORY: u64 = 75;
/// With the room that a hash table leaves, and takes when it grows.
const BYTES_PER_ENTRY: u64 = 3 * size_of::<Cell>() as u64;
/// Buffers and threads' stacks.
const FIXED_BYTES: u64 = 16 << 20;

/// Too little memory for one checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("reading it needs {} of memory or more, and {} is left", ByteSize(self.needed), ByteSize(self.room))]
pub struct Shortage {
    needed: u64,
    room: u64,
}

impl Terms {
    /// Fails unless so many bytes fit.
    pub fn require_room(&self, bytes: u64) -> Result<(), CensusError> {
        let needed = bytes + FIXED_BYTES;
        (needed <= self.room).ok_or(CensusError::Memory(Shortage { needed, room: self.room }))
    }
}

impl Gathered {
    /// What has been seen so far will take, where `slots` are known to come and the reader holds `reader_bytes`.
    pub fn peak_bytes(&self, slots: usize, reader_bytes: u64) -> u64 {
        let (slots, leaves) = (slots.max(self.nodes.len()) as u64, self.leaves.len() as u64);
        let entries = self.cells.further.len() + self.lots.len() + self.charges.len() + self.cohorts.len() / 3;
        let while_reading = reader_bytes + slots * (size_of::<PackedCell>() as u64 + 16) + leaves * 20;
        let while_ordering = slots * BYTES_PER_DIRECTORY + leaves * BYTES_PER_EMPTY_DIRECTORY;
        while_reading.max(while_ordering) + self.lexicon.bytes() as u64 + entries as u64 * BYTES_PER_ENTRY
    }
}
