//! Turns a [`Builder`]'s counts into a [`Census`].

use std::mem::take;

use foldhash::HashMap;

use super::authorship::{Authorship, DirectoryEvidence};
use super::builder::{Builder, CensusError, OwnerKey, Placement, Slot};
use super::order::Numbering;
use super::owners::Lot;
use super::{Areas, Census, Charge, Cohorts, Counter, Dates, Directory, Origin, Owner, Renames, SnapshotRoot};
use super::{Tree, order, trash};
use crate::parallel::both;

const POISONED: &str = "a panic in a counter ends the read";

/// What a reader knows once it has seen everything.
pub struct Conclusion {
    /// What was read.
    pub origin: Origin,
    /// The directories in which snapshots are allowed.
    pub snapshot_roots: Vec<(Slot, SnapshotRoot)>,
    /// What quotas are charged for renames under snapshots.
    pub renames: Renames,
    /// Of erasure-coding policies, by id.
    pub policy_names: HashMap<u8, String>,
}

impl Builder {
    /// Completes the census once every counter has finished.
    pub fn finish(
        self,
        Conclusion { origin, snapshot_roots, renames, policy_names }: Conclusion,
        owner: impl Fn(OwnerKey) -> Option<Owner>,
    ) -> Result<(Census, Placement), CensusError> {
        let (dates, time) = self.settle_time(&origin, &owner)?;
        let lots = self.lots(&owner)?;
        let (terms, mut gathered) = (self.terms, self.gathered.into_inner().expect(POISONED));
        let files: u32 = gathered.size_classes.iter().sum();
        let keeps_access_times = gathered.reads.are_kept(files, time - terms.unread_period());

        let (first_leaf, mut nodes) = (gathered.nodes.len() as u32, take(&mut gathered.nodes));
        nodes.extend(take(&mut gathered.leaves));
        let Numbering { nestings, slots, folded } = order::number(&nodes, &gathered.lexicon);
        let is_complete = nodes.iter().filter(|node| node.is_named()).count() + 1 == slots.len() + folded.len();
        let (placement, directories) = (order::placement(&slots, &folded, nodes.len()), slots.len());
        let (names, cells) = both(
            move || slots.into_iter().map(|slot| nodes[slot.index()].name).collect(),
            || take(&mut gathered.cells).placed(&placement, directories),
        );
        let tree = Tree { nestings, names, lexicon: gathered.lexicon };
        let areas = Areas::find(&tree, &terms.rules.areas);
        let left_out = if terms.filter.chooses_by_place() { terms.filter.left_out(&tree, &areas) } else { Vec::new() };
        let ((ledger, file_evidence), (trash, evidence)) = both(
            || order::ledger(cells, directories, &left_out, (&lots, &terms.rules), keeps_access_times),
            || (trash::find(&tree), DirectoryEvidence::of(&tree)),
        );
        if ledger.tallies().total().is_saturated() {
            return Err(CensusError::TooLarge);
        }
        let placed_files = ledger.tallies().total().files + ledger.passed_over(tree.span(Directory::ROOT));
        if !is_complete || placed_files != files {
            return Err(CensusError::DirectoryMissing);
        }

        let kept = |slot: Slot| placement.get(slot).filter(|_| !placement.is_folded(slot));
        let leaf = |number: usize| Slot(first_leaf + number as u32);
        let leaf_quotas = gathered.leaf_quotas.into_iter().map(|(number, quota)| (leaf(number), quota));
        let quotas = gathered.quotas.into_iter().chain(leaf_quotas);
        let mut census = Census {
            origin,
            time,
            has_wrong_ages: terms.needs_time()
                && (gathered.has_guessed_grades || !terms.clock.expected.contains(&time)),
            keeps_access_times,
            ages: terms.ages,
            rules: terms.rules,
            filter: terms.filter,
            areas,
            trash,
            authorship: Authorship::new(&tree, file_evidence, &evidence),
            staging: evidence.staging,
            tree,
            ledger,
            lots,
            size_classes: gathered.size_classes,
            redundancies: gathered.redundancies,
            policy_names,
            dates,
            cohorts: Cohorts::new(terms.cutoffs.births, gathered.cohorts, &placement),
            charges: Vec::new(),
            folds: Vec::new(),
            empty_directories: Vec::new(),
            quotas: quotas.filter_map(|(slot, quota)| Some((kept(slot)?, quota))).collect(),
            snapshot_roots: snapshot_roots
                .into_iter()
                .filter_map(|(slot, it)| Some((placement.get(slot)?, it)))
                .collect(),
            pinned: Vec::new(),
            moved: Vec::new(),
        };
        let charges = gathered.charges.into_iter().filter_map(|(slot, charge)| Some((placement.get(slot)?, charge)));
        let fold = |&(_, into): &(Slot, Directory)| (into, Charge { folded_directories: 1, ..Charge::default() });
        census.add_charges(charges.chain(folded.iter().map(fold)));
        census.add_charges(renames.charges(&census, |slot| placement.get(slot)));
        census.pin(&renames, &placement);
        let origins = gathered.leaf_origins.into_iter().enumerate().map(|(number, origin)| (leaf(number), origin));
        census.find_empty_directories(origins.chain(gathered.origins).filter_map(|(slot, it)| Some((kept(slot)?, it))));
        let runs = census.authorship.within(census.tree.span(Directory::ROOT));
        census.ledger.withhold(runs.filter(|(_, writer)| writer.forbids_merging()).map(|(span, _)| span));
        Ok((census, placement))
    }

    /// Works out when the checkpoint was made, and counts the files that were waiting for that.
    fn settle_time(
        &self,
        origin: &Origin,
        owner: impl Fn(OwnerKey) -> Option<Owner>,
    ) -> Result<(Dates, i64), CensusError> {
        let (lots, clock) = (self.lots(owner)?, &self.terms.clock);
        let mut gathered = self.lock();
        let users = lots.iter().map(|lot| &*lot.owner.user).zip(gathered.newest.iter().copied());
        let dates = match origin {
            Origin::Listing { has_zone: false, .. } => Dates::default(),
            _ => Dates::of(users, &gathered.directory_dates),
        };
        let time = dates.last_change(clock.copied, clock.previous).unwrap_or(clock.copied).max(clock.previous);
        let ungraded = take(&mut gathered.ungraded);
        drop(gathered);
        let mut counter = Counter::new(self, time..=time);
        ungraded.into_iter().for_each(|file| counter.count_ungraded(file));
        counter.finish()?;
        Ok((dates, time))
    }

    fn lots(&self, owner: impl Fn(OwnerKey) -> Option<Owner>) -> Result<Vec<Lot>, CensusError> {
        let named = |&(key, grade)| {
            let mut lot = Lot { owner: owner(key).ok_or(CensusError::UnknownOwner)?, grade };
            lot.grade.is_passed_over |= !self.terms.filter.admits(&lot.owner);
            Ok(lot)
        };
        self.lock().lots.iter().map(named).collect()
    }
}
