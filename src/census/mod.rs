//! What one checkpoint holds: its directory tree and their tallies, in flat arrays.
//!
//! A reader gives each of its threads a [`Counter`] of one [`Builder`], which then makes the
//! [`Census`]. That is immutable, keeps no file's name, and does no I/O.

mod ages;
mod areas;
mod assemble;
mod authorship;
mod builder;
mod cells;
mod classifier;
mod cohorts;
mod counter;
mod dates;
mod empty;
mod filter;
mod ledger;
mod lexicon;
mod memory;
mod name;
mod open_cell;
mod order;
mod owners;
mod partitions;
mod redundancy;
mod renames;
mod snapshots;
mod sparse;
mod tallies;
mod tally;
mod trash;
mod tree;
mod usage;

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

pub use ages::{AGE_CLASSES, Ages, Clock, Terms};
pub use areas::{Area, Areas};
pub use assemble::Conclusion;
use authorship::Authorship;
pub use builder::{Builder, CensusError, OwnerKey, Placement, Slot};
use cohorts::Cohorts;
pub use cohorts::{Cohort, Cutoffs, Newcomers};
pub use counter::Counter;
pub use dates::Dates;
use dates::{DirectoryDates, Newest};
pub use empty::EmptyDirectory;
pub use filter::{Exclusion, Filter};
use ledger::Ledger;
pub use memory::Shortage;
pub use name::{is_number, name_text, owner_text, path_text, shortened};
pub use order::{MAX_DEPTH, MAX_PATH_BYTES, has_room_below};
use owners::Lot;
pub use owners::{Owner, by_small_files};
use redundancy::Redundancies;
pub use redundancy::Redundancy;
pub use renames::{Arrival, Departure, Renames};
pub use snapshots::{Moved, SnapshotRoot};
pub use sparse::Sparse;
pub use tally::{File, Tally};
pub use tree::{Directory, Tree};
pub use usage::{Charge, Quota};

use crate::config::CountRules;

/// The counted contents of one checkpoint.
#[derive(Debug)]
pub struct Census {
    origin: Origin,
    rules: Arc<CountRules>,
    filter: Filter,
    ages: Ages,
    time: i64,
    has_wrong_ages: bool,
    keeps_access_times: bool,
    dates: Dates,
    tree: Tree,
    ledger: Ledger,
    areas: Areas,
    lots: Vec<Lot>,
    /// For each lot in turn, its files in each size class.
    size_classes: Vec<u32>,
    redundancies: Redundancies,
    policy_names: HashMap<u8, String>,
    cohorts: Cohorts,
    authorship: Authorship,
    quotas: Vec<(Directory, Quota)>,
    snapshot_roots: Vec<(Directory, SnapshotRoot)>,
    moved: Vec<Moved>,
    /// The rest are sorted by directory.
    trash: Vec<Directory>,
    staging: Vec<Directory>,
    pinned: Vec<Directory>,
    empty_directories: Vec<EmptyDirectory>,
    charges: Vec<(Directory, Charge)>,
    folds: Vec<(Directory, u32)>,
}

/// What a census was counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A binary image, whose files are born with their inode ids.
    Image(ImageFacts),
    /// A text listing, whose files are born with their dates.
    Listing {
        /// The newest possible date of a file.
        last_birth: u64,
        /// Whether it shows its time zone. If not, its dates cannot tell when it was made.
        has_zone: bool,
    },
}

/// What only a binary image tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFacts {
    /// Transaction ids and inode ids compare only within one namespace.
    pub namespace_id: u64,
    /// The last transaction included.
    pub transaction_id: u64,
    /// All inodes, those that only snapshots hold too.
    pub inodes: u64,
    /// The highest inode id ever given out.
    pub last_inode_id: u64,
    /// Files that only snapshots hold.
    pub snapshot_only_files: u64,
    /// Blocks that only snapshots hold, of those files and of truncated ones.
    pub snapshot_only_blocks: u64,
}

impl Origin {
    /// No file was born later, so this is the cut-off for comparisons with this checkpoint.
    pub fn last_birth(&self) -> u64 {
        match *self {
            Self::Image(image) => image.last_inode_id,
            Self::Listing { last_birth, .. } => last_birth,
        }
    }

    /// For the figures that a listing leaves unknown.
    pub fn image(&self) -> Option<&ImageFacts> {
        match self {
            Self::Image(image) => Some(image),
            Self::Listing { .. } => None,
        }
    }
}

/// A subtree's figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Its files.
    pub tally: Tally,
    /// Its directories, with its root.
    pub directories: u32,
    /// What compacting each of its directories' own small files would free, less those that must not be merged.
    pub reclaimable_objects: u32,
    /// Its small files that lie a few to a directory, and that would still be small if compacted.
    pub scattered_files: u32,
    /// Its small files that have been neither written nor read for `cold_after`, if that is known.
    pub cold_small_files: Option<u32>,
}

impl Totals {
    /// Its files, directories and blocks.
    pub fn objects(&self) -> u64 {
        self.tally.objects() + u64::from(self.directories)
    }
}

impl From<Tally> for Totals {
    fn from(tally: Tally) -> Self {
        Self { tally, ..Self::default() }
    }
}

impl Census {
    /// What this was counted from.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The settings that this was counted by.
    pub fn rules(&self) -> &CountRules {
        &self.rules
    }

    /// Which files were counted.
    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// The live directories, whatever the filter.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The tenants.
    pub fn areas(&self) -> &Areas {
        &self.areas
    }

    /// The outermost directories that Hadoop's trash will remove, sorted.
    pub fn trash(&self) -> &[Directory] {
        &self.trash
    }

    /// The outermost directories in which jobs write before they commit, sorted.
    pub fn staging(&self) -> &[Directory] {
        &self.staging
    }

    /// The files in a subtree.
    #[inline]
    pub fn tally(&self, directory: Directory) -> Tally {
        self.ledger.tally(self.tree.span(directory))
    }

    /// The files in subtrees that do not overlap.
    pub fn tally_all(&self, subtrees: &[Directory]) -> Tally {
        subtrees.iter().map(|&subtree| self.tally(subtree)).sum()
    }

    /// The small files in a subtree.
    #[inline]
    pub fn small_files(&self, directory: Directory) -> u32 {
        self.ledger.small_files(self.tree.span(directory))
    }

    /// The files directly in a directory.
    #[inline]
    pub fn own_tally(&self, directory: Directory) -> Tally {
        self.ledger.tally(directory.own_span())
    }

    /// All of a subtree's figures.
    #[inline]
    pub fn totals(&self, directory: Directory) -> Totals {
        let totals = self.ledger.totals(self.tree.span(directory), self.knows_cold_files());
        Totals { directories: totals.directories + self.folded_directories(directory), ..totals }
    }

    /// The figures of a directory without its subdirectories.
    #[inline]
    pub fn own_totals(&self, directory: Directory) -> Totals {
        self.ledger.totals(directory.own_span(), self.knows_cold_files())
    }

    /// The newest date of any file in a range of directories, chosen or not, in seconds since 1970.
    #[inline]
    pub fn last_write(&self, span: Range<usize>) -> Option<i64> {
        self.ledger.last_write(span)
    }

    /// The newest access time likewise, if the NameNode keeps those.
    pub fn last_read(&self, span: Range<usize>) -> Option<i64> {
        self.ledger.last_read(span)
    }

    /// Whether the filter has left out no file and no directory of a range.
    #[inline]
    pub fn is_whole(&self, span: Range<usize>) -> bool {
        self.ledger.passed_over(span.clone()) == 0 && self.ledger.left_out(span) == 0
    }

    /// Whether the filter has left a directory out, for its place.
    #[inline]
    pub fn is_left_out(&self, directory: Directory) -> bool {
        self.ledger.left_out(directory.own_span()) > 0
    }

    /// All that the NameNode holds in its heap: inodes and blocks, those of snapshots too.
    pub fn objects(&self) -> Option<u64> {
        let live_blocks = u64::from(self.tally(Directory::ROOT).blocks);
        self.origin.image().map(|image| image.inodes + live_blocks + image.snapshot_only_blocks)
    }
}
