//! What one checkpoint holds: its directory tree and their tallies, in flat arrays.
//!
//! A reader gives each of its threads a [`Counter`] of one [`Builder`], which then makes the
//! [`Census`]. That is immutable, keeps no file's name, and does no I/O.

mod areas;
mod assemble;
mod builder;
mod counter;
mod ledger;
mod name;
mod order;
mod owners;
mod renames;
mod tally;
mod tree;
mod usage;

use std::sync::Arc;

pub use areas::{Area, Areas};
pub use assemble::Conclusion;
pub use builder::{Builder, CensusError, OwnerKey, Slot};
pub use counter::Counter;
use ledger::Ledger;
pub use name::{name_text, path_text};
pub use order::{MAX_DEPTH, MAX_PATH_BYTES};
pub use owners::Owner;
pub use renames::{Arrival, Departure, Renames};
pub use tally::{File, Tally};
pub use tree::{Directory, Tree};
pub use usage::{Charge, Quota};

use crate::config::Config;

/// A small file whose [`File::birth`] is above a cut-off is new by it. One read applies three.
pub type Cutoffs = [u64; 3];
/// Cut-offs by which no file is new.
pub const NO_CUTOFFS: Cutoffs = [u64::MAX; 3];
/// The small files that are new by each cut-off.
type NewFiles = [u32; 3];

/// The counted contents of one checkpoint.
#[derive(Debug)]
pub struct Census {
    origin: Origin,
    config: Arc<Config>,
    tree: Tree,
    ledger: Ledger,
    areas: Areas,
    owners: Vec<Owner>,
    /// For each owner in turn, its files in each size class.
    size_classes: Vec<u32>,
    trash: Vec<Directory>,
    staging: Vec<Directory>,
    /// Sorted by directory.
    charges: Vec<(Directory, Charge)>,
    quotas: Vec<(Directory, Quota)>,
    snapshot_roots: Vec<Directory>,
}

/// What a census was counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    /// No file was born later, so this is the cut-off for comparisons with this checkpoint.
    pub last_birth: u64,
    /// Absent for a text listing.
    pub image: Option<ImageFacts>,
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
    /// Live files that are open for writing.
    pub open_files: u64,
    /// Files that only snapshots hold.
    pub snapshot_only_files: u64,
}

/// A subtree's figures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// Its files.
    pub tally: Tally,
    /// Its directories, with its root.
    pub directories: u32,
    /// What compacting each of its directories' own small files would free.
    pub reclaimable_objects: u32,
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
    pub fn config(&self) -> &Arc<Config> {
        &self.config
    }

    /// The live directories.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// The tenants.
    pub fn areas(&self) -> &Areas {
        &self.areas
    }

    /// The outermost `.Trash` directories, sorted.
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
        self.tally(directory).small_files
    }

    /// The files directly in a directory.
    pub fn own_tally(&self, directory: Directory) -> Tally {
        self.ledger.tally(directory.index()..directory.index() + 1)
    }

    /// All of a subtree's figures.
    #[inline]
    pub fn totals(&self, directory: Directory) -> Totals {
        let span = self.tree.span(directory);
        Totals {
            tally: self.tally(directory),
            directories: span.len() as u32,
            reclaimable_objects: self.ledger.reclaimable_objects(span),
        }
    }

    /// Whether a directory is named like a partition or lies below one that is.
    pub fn is_partition(&self, directory: Directory) -> bool {
        let may_be = |step: Directory| self.tree.depth(step) > 1 && !self.areas.is_root(step);
        let is_named_so = |step: Directory| may_be(step) && self.config.partition_names.matches(self.tree.name(step));
        may_be(directory) && self.tree.ancestry(directory).any(is_named_so)
    }
}
