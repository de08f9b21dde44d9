//! Counts files on one thread, and hands the sums to the [`Builder`] in bulk.

use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;

use super::ages::{Grade, Reads};
use super::builder::{Builder, CensusError, Node, OwnerKey, Slot, Ungraded};
use super::cells::Cell;
use super::classifier::Classifier;
use super::cohorts::{Newcomers, Vintage};
use super::open_cell::{OpenCell, date};
use super::redundancy::Redundancies;
use super::usage::{Charge, Quota};
use super::{DirectoryDates, File, MAX_PATH_BYTES, Newest, Terms, name_text, shortened};
use crate::writers::{FileSigns, Signature};

/// Siblings arrive in runs, but the runs of some hundred directories interleave.
const OPEN_CELLS: usize = 1024;
/// Four times HDFS's default limit on a name, as escapes can make it. That can be raised, so this bounds the average.
const USUAL_NAME_BYTES: usize = 1024;
const SPARE_NAME_BYTES: usize = 64 << 20;
/// Offsets have 32 bits. Past the first, the names still to come are shortened to the second.
const CROWDED_NAME_BYTES: usize = 2 << 30;
const SHORT_NAME_BYTES: usize = 64;
/// With more than this, and more than one for each directory, a second read is cheaper than the memory.
const MAX_UNGRADED: usize = 500_000;

/// One thread's share of a read. Nothing counts until [`Self::finish`].
pub struct Counter<'a> {
    builder: &'a Builder,
    /// A copy, since a regular expression is slower when threads share it.
    terms: Terms,
    /// The checkpoint's time is taken to lie here. Absent if it makes no difference.
    time: Option<RangeInclusive<i64>>,
    small_file_limit: u64,
    first_birth: u64,
    classifier: Classifier,
    signs: FileSigns,
    /// The builder's number for each lot seen here.
    lots: HashMap<(OwnerKey, Grade), u32>,
    size_classes: Vec<u32>,
    /// By lot.
    newest: Vec<Newest>,
    directory_dates: DirectoryDates,
    reads: Reads,
    redundancies: Redundancies,
    /// Runs of files of one cohort.
    cohorts: Vec<((Slot, Vintage), Newcomers)>,
    ungraded: Vec<Ungraded>,
    open: Box<[OpenCell; OPEN_CELLS]>,
    closed: Vec<(Slot, Cell)>,
    /// Each with its parent, and where its name is in `names`.
    directories: Vec<(Option<Slot>, Slot, Range<usize>, Quota)>,
    origins: Vec<(Option<Slot>, (u32, u32))>,
    names: String,
    name_limit: usize,
    charges: HashMap<Slot, Charge>,
}

impl<'a> Counter<'a> {
    pub(super) fn new(builder: &'a Builder, time: RangeInclusive<i64>) -> Self {
        let (terms, unused) = (&builder.terms, OpenCell::new(Slot(u32::MAX), Default::default(), 0));
        Self {
            builder,
            terms: terms.clone(),
            time: terms.needs_time().then_some(time),
            small_file_limit: terms.rules.small_file_limit.0,
            first_birth: terms.cutoffs.first_birth(),
            classifier: Classifier::new(terms.rules.size_class_bounds.clone()),
            signs: FileSigns::default(),
            lots: HashMap::default(),
            size_classes: Vec::new(),
            newest: Vec::new(),
            directory_dates: DirectoryDates::default(),
            reads: Reads::default(),
            redundancies: Redundancies::default(),
            cohorts: Vec::new(),
            ungraded: Vec::new(),
            open: Box::new([unused; OPEN_CELLS]),
            closed: Vec::new(),
            directories: Vec::new(),
            origins: Vec::new(),
            names: String::new(),
            name_limit: usize::MAX,
            charges: HashMap::default(),
        }
    }

    /// Counts a live file directly in `slot`.
    #[inline(always)]
    pub fn file(&mut self, slot: Slot, owner: OwnerKey, file: &File<'_>) {
        self.reads.note(file);
        self.redundancies.count(file.redundancy);
        let (signature, mut grade) = (self.signs.read(file.name), Grade::default());
        if !self.terms.filter.admits_name(file.name) {
            grade.is_passed_over = true;
        } else if let Some(time) = &self.time {
            grade = self.terms.grade(file, *time.start());
            if grade != self.terms.grade(file, *time.end()) {
                return self.put_aside((slot, owner, File { name: b"", ..*file }, signature));
            }
        }
        self.count(slot, (owner, grade), file, signature);
    }

    /// Counts a file that was put aside, by the earliest possible time.
    pub(super) fn count_ungraded(&mut self, (slot, owner, file, signature): Ungraded) {
        let grade = self.time.as_ref().map_or_default(|time| self.terms.grade(&file, *time.start()));
        self.count(slot, (owner, grade), &file, signature);
    }

    #[inline(always)]
    fn count(&mut self, slot: Slot, key: (OwnerKey, Grade), file: &File<'_>, signature: Signature) {
        let place = slot.index() % OPEN_CELLS;
        let open = &self.open[place];
        if open.slot != slot || open.key != key || !open.signature.admits(signature) {
            self.reopen(place, slot, key);
        }
        let (lot, is_small) = (self.open[place].lot, file.bytes <= self.small_file_limit);
        self.open[place].add(file, is_small, signature);
        self.size_classes[lot as usize * self.classifier.classes() + self.classifier.class(file.bytes)] += 1;
        self.note_date(lot, file);
        if file.birth > self.first_birth || file.modified > self.terms.cutoffs.dated_after && is_small {
            let newcomer = Newcomers { small_files: is_small.into(), file_objects: 1 + file.blocks, directories: 0 };
            self.join_cohort(slot, self.terms.cutoffs.vintage(lot, file.birth, file.modified), newcomer);
        }
    }

    /// Notes the birth of a live directory: in its own slot or, if it has none, in its parent's.
    #[inline]
    pub fn directory_birth(&mut self, slot: Slot, owner: OwnerKey, birth: u64) {
        if birth > self.first_birth {
            let lot = self.lot((owner, Grade::default()));
            let newcomer = Newcomers { directories: 1, ..Newcomers::default() };
            self.join_cohort(slot, self.terms.cutoffs.vintage(lot, birth, 0), newcomer);
        }
    }

    /// Notes the date of a live directory, in seconds since 1970.
    #[inline]
    pub fn directory_date(&mut self, modified: i64) {
        if modified <= self.terms.cutoffs.dated_until {
            self.directory_dates.note(modified);
        }
    }

    /// Names a live directory other than the root. One that holds nothing needs no slot.
    pub fn directory(
        &mut self,
        slot: Option<Slot>,
        parent: Slot,
        name: &[u8],
        quota: Quota,
    ) -> Result<(), CensusError> {
        if name.is_empty() || name.contains(&b'/') {
            return Err(CensusError::BadName);
        }
        if name.len() > MAX_PATH_BYTES {
            return Err(CensusError::NameTooLong);
        }
        let name = name_text(name);
        let start = self.names.len();
        self.names.push_str(&shortened(&name, self.name_limit));
        self.directories.push((slot, parent, start..self.names.len(), quota));
        Ok(())
    }

    /// Gives the owner and date of a directory that may be empty. One without a slot needs this as soon as it is named.
    pub fn possibly_empty(&mut self, slot: Option<Slot>, owner: OwnerKey, modified: i64) {
        let lot = self.lot((owner, Grade::default()));
        self.origins.push((slot, (lot, date(modified))));
    }

    /// Notes an owner who may have no file, so that a list can name it.
    #[inline]
    pub fn owner(&mut self, owner: OwnerKey) {
        self.lot((owner, Grade::default()));
    }

    /// Sets the quota of the root, or of a directory that was named without it.
    pub fn quota(&mut self, slot: Slot, quota: Quota) {
        if quota.is_set() {
            self.builder.lock().quotas.insert(slot, quota);
        }
    }

    /// Adds to what `slot` holds besides live files and directories.
    pub fn charge(&mut self, slot: Slot, charge: Charge) {
        *self.charges.entry(slot).or_default() += charge;
    }

    /// Hands over what has piled up. Call it after each batch, to keep memory flat.
    pub fn flush(&mut self) -> Result<(), CensusError> {
        let mut gathered = self.builder.lock();
        for (slot, cell) in self.closed.drain(..) {
            gathered.add_cell(slot, cell);
        }
        for (cohort, files) in self.cohorts.drain(..) {
            *gathered.cohorts.entry(cohort).or_default() += files;
        }
        for (slot, origin) in self.origins.drain(..) {
            match slot {
                Some(slot) => gathered.origins.push((slot, origin)),
                None => gathered.leaf_origins.push(origin),
            }
        }
        gathered.name_bytes += self.names.len();
        let directories = gathered.nodes.len() + gathered.leaves.len() + self.directories.len();
        if gathered.name_bytes > (SPARE_NAME_BYTES + USUAL_NAME_BYTES * directories).min(u32::MAX as usize) {
            return Err(CensusError::NamesTooLong);
        }
        if gathered.name_bytes > CROWDED_NAME_BYTES {
            self.name_limit = SHORT_NAME_BYTES;
        }
        for (slot, parent, name, quota) in self.directories.drain(..) {
            let name = gathered.lexicon.enter(&self.names[name]);
            gathered.add_node(slot, Node { parent, name }, quota)?;
        }
        self.names.clear();
        if gathered.ungraded.len() < MAX_UNGRADED.max(directories) {
            gathered.ungraded.append(&mut self.ungraded);
        }
        self.builder.require_room(&gathered)?;
        gathered.has_guessed_grades |= !self.ungraded.is_empty();
        drop(gathered);
        std::mem::take(&mut self.ungraded).into_iter().for_each(|file| self.count_ungraded(file));
        Ok(())
    }

    /// Hands over everything.
    pub fn finish(mut self) -> Result<(), CensusError> {
        self.flush()?;
        self.closed.extend(self.open.iter().filter_map(OpenCell::close));
        self.flush()?;
        let mut gathered = self.builder.lock();
        let length = gathered.size_classes.len().max(self.size_classes.len());
        gathered.size_classes.resize(length, 0);
        for (sum, files) in gathered.size_classes.iter_mut().zip(self.size_classes) {
            *sum += files;
        }
        let lots = gathered.lots.len();
        gathered.newest.resize(lots, Newest::default());
        gathered.newest.iter_mut().zip(self.newest).for_each(|(newest, own)| newest.raise(own));
        self.directory_dates.all().for_each(|modified| gathered.directory_dates.note(modified));
        gathered.reads.add(self.reads);
        gathered.redundancies.add(&self.redundancies);
        for (slot, charge) in self.charges {
            *gathered.charges.entry(slot).or_default() += charge;
        }
        Ok(())
    }

    #[inline(always)]
    fn note_date(&mut self, lot: u32, file: &File<'_>) {
        if file.modified <= self.terms.cutoffs.dated_until {
            self.newest[lot as usize].raise(Newest { modified: file.modified, birth: file.birth });
        }
    }

    /// Its date still has a say in the checkpoint's time.
    #[cold]
    fn put_aside(&mut self, file: Ungraded) {
        let lot = self.lot((file.1, Grade::default()));
        self.note_date(lot, &file.2);
        self.ungraded.push(file);
    }

    #[inline(never)]
    fn join_cohort(&mut self, slot: Slot, vintage: Vintage, newcomer: Newcomers) {
        match self.cohorts.last_mut() {
            Some((last, newcomers)) if *last == (slot, vintage) => *newcomers += newcomer,
            _ => self.cohorts.push(((slot, vintage), newcomer)),
        }
    }

    fn lot(&mut self, key: (OwnerKey, Grade)) -> u32 {
        *self.lots.entry(key).or_insert_with(|| {
            let lot = self.builder.lock().lots.insert_full(key).0;
            let needed = (lot + 1) * self.classifier.classes();
            self.size_classes.resize(needed.max(self.size_classes.len()), 0);
            self.newest.resize(self.newest.len().max(lot + 1), Newest::default());
            lot as u32
        })
    }

    fn reopen(&mut self, place: usize, slot: Slot, key: (OwnerKey, Grade)) {
        let lot = self.lot(key);
        self.closed.extend(self.open[place].close());
        self.open[place] = OpenCell::new(slot, key, lot);
    }
}
