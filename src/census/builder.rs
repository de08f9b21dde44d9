//! Gathers what the [`Counter`]s of one read have counted. Images and listings both feed it.

use std::sync::{Mutex, MutexGuard};

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::ages::{Grade, Reads};
use super::cells::{Cell, Cells};
use super::cohorts::{Newcomers, Vintage};
use super::lexicon::{Lexicon, NameId};
use super::redundancy::Redundancies;
use super::usage::{Charge, Quota};
use super::{Counter, Directory, DirectoryDates, File, Newest, Shortage, Terms};
use crate::writers::Signature;

/// A reader's own number for a directory. Numbers are dense, in any order, and the root is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slot(pub u32);

impl Slot {
    /// `/`.
    pub const ROOT: Self = Self(0);

    /// Its place in an array that has an element for every slot.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The directory that each slot has become.
pub struct Placement {
    pub(super) directories: Vec<u32>,
    pub(super) folded: HashSet<Slot>,
}

impl Placement {
    pub(super) const NOWHERE: u32 = u32::MAX;

    /// `None` for a slot that is not live.
    #[inline]
    pub fn get(&self, slot: Slot) -> Option<Directory> {
        self.directories.get(slot.index()).filter(|&&number| number != Self::NOWHERE).copied().map(Directory)
    }

    /// Whether it lies too deep to be kept, so that its directory is only an ancestor.
    #[inline]
    pub fn is_folded(&self, slot: Slot) -> bool {
        self.folded.contains(&slot)
    }
}

/// A reader's own number for a pair of user and group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct OwnerKey(pub u64);

/// Why counts do not make a census.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CensusError {
    /// Past [`MAX_PATH_BYTES`](super::MAX_PATH_BYTES).
    #[error("a directory's name is above 64 KiB")]
    NameTooLong,
    /// A sum does not fit its type.
    #[error("it holds more than 2^31 files or blocks, or 16 EiB of data")]
    TooLarge,
    /// Names that would fill the memory.
    #[error("its directories' names average over 1 KiB, or take over 4 GiB")]
    NamesTooLong,
    /// It would not fit.
    #[error(transparent)]
    Memory(Shortage),
    /// A name that HDFS does not allow.
    #[error("a directory's name is empty or holds a slash")]
    BadName,
    /// One slot was named twice.
    #[error("a directory is recorded twice")]
    DirectoryTwice,
    /// Something was counted in a slot that was never named.
    #[error("a directory has children but no record of its own")]
    DirectoryMissing,
    /// An [`OwnerKey`] has no names.
    #[error("a file's user or group is not in the string table")]
    UnknownOwner,
}

/// The counts of one read so far.
pub struct Builder {
    pub(super) terms: Terms,
    /// How many slots are known to come, and the bytes that the reader holds meanwhile.
    expected: (usize, u64),
    pub(super) gathered: Mutex<Gathered>,
}

#[derive(Default)]
pub(super) struct Gathered {
    pub nodes: Vec<Node>,
    /// Directories that hold nothing, for which the reader had no slot.
    pub leaves: Vec<Node>,
    pub lexicon: Lexicon,
    /// Of all directories' names, shared or not.
    pub name_bytes: usize,
    pub cells: Cells,
    pub lots: IndexSet<(OwnerKey, Grade), RandomState>,
    /// The files whose grade depends on the checkpoint's exact time, without their names.
    pub ungraded: Vec<Ungraded>,
    /// Whether there were too many of those to keep.
    pub has_guessed_grades: bool,
    pub reads: Reads,
    pub redundancies: Redundancies,
    /// For each lot in turn, its files in each size class.
    pub size_classes: Vec<u32>,
    /// By lot.
    pub newest: Vec<Newest>,
    pub directory_dates: DirectoryDates,
    pub cohorts: HashMap<(Slot, Vintage), Newcomers>,
    pub charges: HashMap<Slot, Charge>,
    pub quotas: HashMap<Slot, Quota>,
    /// By index in `leaves`.
    pub leaf_quotas: Vec<(usize, Quota)>,
    /// The lot and date of each of `leaves`.
    pub leaf_origins: Vec<(u32, u32)>,
    /// The same for the directories with a slot that may turn out to be empty.
    pub origins: Vec<(Slot, (u32, u32))>,
}

pub(super) type Ungraded = (Slot, OwnerKey, File<'static>, Signature);

/// A directory's name and parent. The default is one not yet named.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub parent: Slot,
    pub name: NameId,
}

impl Node {
    pub fn is_named(self) -> bool {
        self.name != NameId::default()
    }
}

impl Builder {
    /// `slots` is how many slots there are known to be; more may turn up. The reader holds `reader_bytes` meanwhile.
    pub fn new(terms: Terms, slots: usize, reader_bytes: u64) -> Result<Self, CensusError> {
        terms.require_room(Gathered::default().peak_bytes(slots, reader_bytes))?;
        let mut gathered = Gathered { nodes: Vec::with_capacity(slots), ..Gathered::default() };
        gathered.make_room(Slot::ROOT);
        Ok(Self { terms, expected: (slots, reader_bytes), gathered: Mutex::new(gathered) })
    }

    /// Everyone whom the counters have met. Some come more than once.
    pub fn owners(&self) -> Vec<OwnerKey> {
        self.lock().lots.iter().map(|&(owner, _)| owner).collect()
    }

    pub(super) fn require_room(&self, gathered: &Gathered) -> Result<(), CensusError> {
        self.terms.require_room(gathered.peak_bytes(self.expected.0, self.expected.1))
    }

    /// A counter for one thread.
    pub fn counter(&self) -> Counter<'_> {
        Counter::new(self, self.terms.clock.expected.clone())
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Gathered> {
        self.gathered.lock().expect("a panic in a counter ends the read")
    }
}

impl Gathered {
    pub fn make_room(&mut self, slot: Slot) {
        if slot.index() >= self.nodes.len() {
            self.nodes.resize(slot.index() + 1, Node::default());
        }
    }

    pub fn add_cell(&mut self, slot: Slot, cell: Cell) {
        self.make_room(slot);
        self.cells.add(slot, cell);
    }

    pub fn add_node(&mut self, slot: Option<Slot>, node: Node, quota: Quota) -> Result<(), CensusError> {
        self.make_room(node.parent);
        let Some(slot) = slot else {
            self.leaf_quotas.extend(quota.is_set().then_some((self.leaves.len(), quota)));
            self.leaves.push(node);
            return Ok(());
        };
        self.make_room(slot);
        if quota.is_set() {
            self.quotas.insert(slot, quota);
        }
        let earlier = std::mem::replace(&mut self.nodes[slot.index()], node);
        if earlier.is_named() { Err(CensusError::DirectoryTwice) } else { Ok(()) }
    }
}
