//! Whose files they are.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::ledger::Ledger;
use super::{Census, Directory, Tally};

/// A pair of user and group that owns at least one file. Names are shared between pairs.
#[derive(Clone, Debug)]
pub struct Owner {
    /// The user's name.
    pub user: Arc<str>,
    /// The group's name.
    pub group: Arc<str>,
}

impl Census {
    /// The files in these subtrees, by user.
    pub fn users(&self, subtrees: &[Directory]) -> BTreeMap<&str, Tally> {
        self.tally_by(subtrees, |owner| &owner.user)
    }

    /// The files in these subtrees, by group.
    pub fn groups(&self, subtrees: &[Directory]) -> BTreeMap<&str, Tally> {
        self.tally_by(subtrees, |owner| &owner.group)
    }

    /// How many files the chosen users have in each size class.
    pub fn size_classes(&self, is_chosen: impl Fn(&str) -> bool) -> Vec<u32> {
        let mut sums = vec![0; self.config.size_class_bounds().len() + 1];
        for (owner, classes) in self.owners.iter().zip(self.size_classes.chunks(sums.len())) {
            if is_chosen(&owner.user) {
                sums.iter_mut().zip(classes).for_each(|(sum, files)| *sum += files);
            }
        }
        sums
    }

    /// The new small files directly in `directory` by cut-off number `cutoff`, with their users.
    #[inline]
    pub fn new_files(&self, directory: Directory, cutoff: usize) -> impl Iterator<Item = (&str, u32)> {
        let cells = self.ledger.cells(directory.index()..directory.index() + 1);
        cells
            .filter(move |cell| cell.new[cutoff] > 0)
            .map(move |cell| (&*self.owners[cell.owner as usize].user, cell.new[cutoff]))
    }

    /// The same tree with the files of one user only.
    #[must_use]
    pub fn of_user(mut self, user: &str) -> Self {
        let is_kept: Vec<bool> = self.owners.iter().map(|owner| *owner.user == *user).collect();
        let mut ledger = Ledger::with_capacity(self.tree.all().len(), 0, false);
        for index in self.tree.span(Directory::ROOT) {
            let cells = self.ledger.cells(index..index + 1).filter(|cell| is_kept[cell.owner as usize]);
            cells.for_each(|cell| ledger.push_cell(&cell));
            ledger.end_directory(self.config.compaction_target.0);
        }
        let classes = self.size_classes.chunks_mut(self.config.size_class_bounds().len() + 1);
        classes.zip(is_kept).filter(|(_, is_kept)| !is_kept).for_each(|(classes, _)| classes.fill(0));
        Self { ledger, ..self }
    }

    fn tally_by<'a>(&'a self, subtrees: &[Directory], name: impl Fn(&'a Owner) -> &'a str) -> BTreeMap<&'a str, Tally> {
        let by_owner =
            self.ledger.sum_by_owner(self.owners.len(), subtrees.iter().map(|&subtree| self.tree.span(subtree)));
        let mut sums = BTreeMap::new();
        for (owner, tally) in self.owners.iter().zip(by_owner).filter(|(_, tally)| tally.files > 0) {
            *sums.entry(name(owner)).or_default() += tally;
        }
        sums
    }
}
