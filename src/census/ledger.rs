//! The tallies of every directory, by owner.

use std::ops::Range;

use super::builder::Cell;
use super::{NewFiles, Tally};

/// One cell for each owner of files directly in each directory, in the order of the tree.
///
/// Sums are kept as running totals. So a subtree's figures are one subtraction, its owners are one
/// slice, and nothing is stored twice.
#[derive(Debug)]
pub(super) struct Ledger {
    /// Before each directory and after the last: the cells and the reclaimable objects so far.
    marks: Vec<(u32, u32)>,
    /// Before each cell and after the last.
    tallies: Vec<Tally>,
    owners: Vec<u32>,
    /// By cell, if the read was given any cut-off.
    new: Option<Vec<NewFiles>>,
}

impl Ledger {
    pub fn with_capacity(directories: usize, cells: usize, counts_new: bool) -> Self {
        let mut ledger = Self {
            marks: Vec::with_capacity(directories + 1),
            tallies: Vec::with_capacity(cells + 1),
            owners: Vec::with_capacity(cells),
            new: counts_new.then(|| Vec::with_capacity(cells)),
        };
        ledger.marks.push((0, 0));
        ledger.tallies.push(Tally::default());
        ledger
    }

    /// Adds to the next directory.
    #[inline]
    pub fn push_cell(&mut self, cell: &Cell) {
        if cell.tally.files > 0 {
            let mut running = self.total();
            running += cell.tally;
            self.tallies.push(running);
            self.owners.push(cell.owner);
            if let Some(new) = &mut self.new {
                new.push(cell.new);
            }
        }
    }

    #[inline]
    pub fn end_directory(&mut self, compaction_target: u64) {
        let (first_cell, so_far) = self.marks[self.marks.len() - 1];
        let reclaimable = (self.total() - self.tallies[first_cell as usize]).reclaimable_objects(compaction_target);
        self.marks.push((self.owners.len() as u32, so_far.saturating_add(reclaimable)));
    }

    /// The sum of the cells of each of `owners` owners in some ranges of directories.
    pub fn sum_by_owner(&self, owners: usize, spans: impl IntoIterator<Item = Range<usize>>) -> Vec<Tally> {
        let mut sums = vec![Tally::default(); owners];
        for mut cells in spans.into_iter().map(|span| self.cells_of(span)) {
            // Neighbours mostly have one owner, and a run of any length is one subtraction.
            for run in self.owners[cells.clone()].chunk_by(|a, b| a == b) {
                sums[run[0] as usize] += self.tallies[cells.start + run.len()] - self.tallies[cells.start];
                cells.start += run.len();
            }
        }
        sums
    }

    #[inline]
    pub fn total(&self) -> Tally {
        self.tallies[self.owners.len()]
    }

    #[inline]
    pub fn tally(&self, directories: Range<usize>) -> Tally {
        let cells = self.cells_of(directories);
        self.tallies[cells.end] - self.tallies[cells.start]
    }

    pub fn reclaimable_objects(&self, directories: Range<usize>) -> u32 {
        self.marks[directories.end].1 - self.marks[directories.start].1
    }

    #[inline]
    pub fn cells(&self, directories: Range<usize>) -> impl ExactSizeIterator<Item = Cell> {
        self.cells_of(directories).map(|cell| Cell {
            tally: self.tallies[cell + 1] - self.tallies[cell],
            new: self.new.as_ref().map_or_else(NewFiles::default, |new| new[cell]),
            owner: self.owners[cell],
        })
    }

    #[inline]
    fn cells_of(&self, directories: Range<usize>) -> Range<usize> {
        self.marks[directories.start].0 as usize..self.marks[directories.end].0 as usize
    }
}
