//! Each directory's files while a read is under way. These are most of what a read holds.

use std::ops::AddAssign;

use foldhash::HashMap;

use super::{Directory, Placement, Slot, Tally};
use crate::writers::{Merging, Signature, Writer};

/// So many directories' cells fit a core's cache, and are enough for the allocator to give back to the system.
const SHELF: usize = 1 << 15;

/// One lot's files directly in one directory, whose names show one writer or none.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub tally: Tally,
    pub lot: u32,
    pub signature: Signature,
    /// The small files whose names show that writer.
    pub signed_files: u32,
    /// The newest dates, in seconds since 1970.
    pub last_write: u32,
    pub last_read: u32,
}

/// A [`Cell`] in half the room. One that does not fit has so many files or blocks that such cells are few.
#[derive(Clone, Copy, Default)]
pub(super) struct PackedCell {
    files: u8,
    small_files: u8,
    empty_files: u8,
    signed_files: u8,
    small_file_blocks: u8,
    files_of_unknown_raw_bytes: u8,
    blocks: u16,
    small_file_bytes: u32,
    bytes: U40,
    known_raw_bytes: U40,
    lot: u32,
    signature: Signature,
    last_write: u32,
    last_read: u32,
}

/// A number below 2⁴⁰, which is a tebibyte.
#[derive(Clone, Copy, Default)]
struct U40([u8; 5]);

/// The cells of every slot.
#[derive(Default)]
pub(super) struct Cells {
    /// By slot, that of the lot seen first. Most directories have no other. Each [`SHELF`] is empty until it is needed.
    first: Vec<Vec<PackedCell>>,
    pub further: HashMap<(Slot, u32, Option<Writer>), Cell>,
}

/// The cells of every directory.
///
/// They are moved here, and then on to the ledger, a shelf at a time. So they are never held twice.
pub(super) struct PlacedCells {
    directories: usize,
    /// For each run of [`SHELF`] directories, their first cells in any order, each with its offset in the run.
    shelves: Vec<Vec<(u32, PackedCell)>>,
    /// Sorted.
    further: Vec<(Directory, Cell)>,
}

impl Cell {
    #[inline(always)]
    fn pack(self) -> Option<PackedCell> {
        let Self { tally, lot, signature, signed_files, last_write, last_read } = self;
        Some(PackedCell {
            // No other count of files is above this one.
            files: tally.files.try_into().ok()?,
            small_files: tally.small_files as u8,
            empty_files: tally.empty_files as u8,
            signed_files: signed_files as u8,
            files_of_unknown_raw_bytes: tally.files_of_unknown_raw_bytes as u8,
            small_file_blocks: tally.small_file_blocks.try_into().ok()?,
            blocks: tally.blocks.try_into().ok()?,
            small_file_bytes: tally.small_file_bytes.try_into().ok()?,
            bytes: U40::new(tally.bytes)?,
            known_raw_bytes: U40::new(tally.known_raw_bytes)?,
            lot,
            signature,
            last_write,
            last_read,
        })
    }
}

impl AddAssign for Cell {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.lot = other.lot;
        self.tally += other.tally;
        self.signature = self.signature.join(other.signature);
        self.signed_files += other.signed_files;
        self.last_write = self.last_write.max(other.last_write);
        self.last_read = self.last_read.max(other.last_read);
    }
}

impl PackedCell {
    #[inline(always)]
    pub fn unpack(self) -> Cell {
        let tally = Tally {
            files: self.files.into(),
            small_files: self.small_files.into(),
            empty_files: self.empty_files.into(),
            blocks: self.blocks.into(),
            bytes: self.bytes.get(),
            small_file_bytes: self.small_file_bytes.into(),
            small_file_blocks: self.small_file_blocks.into(),
            known_raw_bytes: self.known_raw_bytes.get(),
            files_of_unknown_raw_bytes: self.files_of_unknown_raw_bytes.into(),
        };
        let Self { lot, signature, last_write, last_read, .. } = self;
        Cell { tally, lot, signature, signed_files: self.signed_files.into(), last_write, last_read }
    }
}

impl U40 {
    #[inline(always)]
    fn new(number: u64) -> Option<Self> {
        if let [low @ .., 0, 0, 0] = number.to_le_bytes() { Some(Self(low)) } else { None }
    }

    #[inline(always)]
    fn get(self) -> u64 {
        let mut bytes = [0; 8];
        bytes[..5].copy_from_slice(&self.0);
        u64::from_le_bytes(bytes)
    }
}

impl Cells {
    #[inline]
    pub fn add(&mut self, slot: Slot, cell: Cell) {
        let (shelf, offset) = (slot.index() / SHELF, slot.index() % SHELF);
        if self.first.get(shelf).is_none_or(Vec::is_empty) {
            self.first.resize_with(self.first.len().max(shelf + 1), Vec::new);
            self.first[shelf].resize(SHELF, PackedCell::default());
        }
        let first = &mut self.first[shelf][offset];
        let mut sum = first.unpack();
        let belongs = sum.tally.files == 0 || sum.lot == cell.lot && sum.signature.admits(cell.signature);
        sum += cell;
        match sum.pack().filter(|_| belongs) {
            Some(packed) => *first = packed,
            None => *self.further.entry((slot, cell.lot, cell.signature.writer)).or_default() += cell,
        }
    }

    /// Sorts them by directory. Those of a folded directory go to the one that it is folded into.
    pub fn placed(self, placement: &Placement, directories: usize) -> PlacedCells {
        let mut shelves: Vec<_> =
            (0..directories.div_ceil(SHELF)).map(|_| Vec::with_capacity(SHELF.min(directories))).collect();
        let mut further: Vec<(Slot, Cell)> = self.further.into_iter().map(|((slot, ..), cell)| (slot, cell)).collect();
        let first = (0..).step_by(SHELF).zip(self.first).flat_map(|(start, shelf)| (start..).map(Slot).zip(shelf));
        for (slot, cell) in first.filter(|(_, cell)| cell.files > 0) {
            match placement.get(slot).map(Directory::index) {
                Some(_) if placement.is_folded(slot) => further.push((slot, cell.unpack())),
                Some(index) => shelves[index / SHELF].push(((index % SHELF) as u32, cell)),
                None => {}
            }
        }
        let placed = further.into_iter().filter_map(|(slot, mut cell)| {
            if placement.is_folded(slot) {
                cell.signature.merging = Merging::Never;
            }
            Some((placement.get(slot)?, cell))
        });
        let mut further: Vec<_> = placed.collect();
        further.sort_unstable_by_key(|&(directory, _)| directory);
        PlacedCells { directories, shelves, further }
    }
}

impl PlacedCells {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.shelves.iter().map(Vec::len).sum::<usize>() + self.further.len()
    }

    /// Gives up each directory's first cell, which may be empty, and its further ones, in the order of the tree.
    #[inline]
    pub fn drain(self, mut each: impl FnMut(Directory, &Cell, &[(Directory, Cell)])) {
        let (mut further, mut in_order) = (&self.further[..], Vec::new());
        for (start, shelf) in (0..).step_by(SHELF).zip(self.shelves) {
            in_order.resize(SHELF.min(self.directories - start), PackedCell::default());
            shelf.into_iter().for_each(|(offset, cell)| in_order[offset as usize] = cell);
            for (directory, first) in (start as u32..).map(Directory).zip(in_order.drain(..)) {
                let own = further.iter().take_while(|(own, _)| *own == directory).count();
                each(directory, &first.unpack(), further.split_off(..own).unwrap_or_default());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::census::open_cell::OpenCell;
    use crate::census::{File, Redundancy};

    #[test]
    fn nothing_is_lost_when_a_cell_outgrows_its_packing() {
        let mut random = fastrand::Rng::with_seed(1);
        for bits in 0..46 {
            let mut cells = Cells::default();
            let mut expected = Tally::default();
            for _ in 0..600 {
                let (bytes, blocks) = (random.u64(..1 << bits), random.u32(..1 << (bits % 12)));
                let (raw_bytes, redundancy) = (random.bool().then_some(3 * bytes), Redundancy::Replicated(3));
                let file = File { name: b"", bytes, raw_bytes, blocks, redundancy, birth: 0, modified: 0, accessed: 0 };
                let mut open = OpenCell::default();
                open.add(&file, bytes <= 1 << 28, Signature::default());
                let (slot, cell) = open.close().unwrap();
                expected += cell.tally;
                cells.add(slot, cell);
            }
            let all = cells.further.into_values().chain([cells.first[0][0].unpack()]);
            assert_eq!(all.map(|cell| cell.tally).sum::<Tally>(), expected);
        }
    }

    #[test]
    fn every_cell_reaches_its_directory_across_shelves() {
        let count = 2 * SHELF + 5;
        let mut directories: Vec<u32> = (0..count as u32).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut directories);
        let mut cells = Cells::default();
        for (slot, &directory) in (0..).map(Slot).zip(&directories) {
            for lot in 0..directory % 3 {
                cells.add(
                    slot,
                    Cell {
                        tally: Tally { files: 1, ..Tally::default() },
                        lot,
                        last_write: directory,
                        ..Cell::default()
                    },
                );
            }
        }
        let mut next = 0;
        cells.placed(&Placement { directories, folded: Default::default() }, count).drain(
            |directory, first, further| {
                let all = further.iter().map(|(_, cell)| cell).chain([first]).filter(|cell| cell.tally.files > 0);
                assert_eq!(
                    (directory.0, Vec::from_iter(all.map(|cell| cell.last_write))),
                    (next, vec![next; next as usize % 3])
                );
                next += 1;
            },
        );
        assert_eq!(next as usize, count);
    }
}
