//! Which of a folder's files should take the place of the one served.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::candidate::{Candidate, transaction_id_in_name};
use crate::input::{self, InputError, Stamp};

/// The file from which the served result came. It need not exist any more.
pub struct Current {
    path: PathBuf,
    stamp: Stamp,
    namespace_id: Option<u64>,
    sequence: u64,
    modified: SystemTime,
    chosen: Instant,
    /// Whether the settings have changed since.
    pub is_outdated: bool,
    /// Whether a late `.md5` has not matched, so that any other copy is worth reading.
    pub is_doubted: bool,
}

impl Current {
    pub fn of(candidate: &Candidate) -> Self {
        Self {
            path: candidate.path.clone(),
            stamp: candidate.stamp,
            namespace_id: candidate.namespace_id(),
            sequence: candidate.sequence(),
            modified: candidate.modified,
            chosen: Instant::now(),
            is_outdated: false,
            is_doubted: false,
        }
    }

    /// Whether a file that has failed is, as far as can be told, this one or a later one.
    fn would_yield_to(&self, failed: &Candidate) -> bool {
        match (failed.header, transaction_id_in_name(&failed.path)) {
            _ if failed.path == self.path => true,
            (Some(header), _) if Some(header.namespace_id) == self.namespace_id => {
                header.transaction_id > self.sequence
            }
            (Some(_), _) => failed.modified >= self.modified,
            (None, Some(id)) if self.namespace_id.is_some() && id > self.sequence => true,
            // An old checkpoint has been put by, as `fsimage_N.gz` or the like.
            (None, Some(_)) if self.namespace_id.is_some() && failed.path.extension().is_some() => false,
            (None, _) => failed.modified >= self.modified || failed.first_seen > self.chosen,
        }
    }

    fn is(&self, candidate: &Candidate) -> bool {
        candidate.path == self.path && candidate.stamp == self.stamp
    }
}

/// The files of one watched folder.
#[derive(Default)]
pub struct Candidates(pub Vec<Candidate>);

impl Candidates {
    /// Lists the folder, and keeps what is known of each file that has not changed.
    pub fn refresh(&mut self, folder: &Path) -> Result<(), InputError> {
        let found = input::candidates(folder)?;
        let mut known: HashMap<_, _> = self.0.drain(..).map(|known| (known.path.clone(), known)).collect();
        for (path, stamp) in found {
            let mut unchanged = known.remove(&path).filter(|known| known.stamp == stamp);
            unchanged.iter_mut().for_each(Candidate::refresh);
            self.0.push(unchanged.unwrap_or_else(|| Candidate::new(path, stamp)));
        }
        if self.0.is_empty() { Err(input::no_checkpoint(folder)) } else { Ok(()) }
    }

    /// The indices of the files that could be served, best first.
    pub fn ranked(&self) -> Vec<usize> {
        let has_image = self.0.iter().any(|candidate| candidate.header.is_some());
        let is_usable = |candidate: &Candidate| candidate.is_ready() && candidate.header.is_some() == has_image;
        let usable = (0..self.0.len()).filter(|&index| is_usable(&self.0[index]));
        input::rank(usable.collect(), |&index| (self.0[index].header, self.0[index].modified))
    }

    /// The index of the file to read next, if any.
    pub fn successor(&self, current: Option<&Current>) -> Option<usize> {
        let best = *self.ranked().first()?;
        current.is_none_or(|current| self.supersedes(&self.0[best], current)).then_some(best)
    }

    fn supersedes(&self, best: &Candidate, current: &Current) -> bool {
        let is_more_recent = best.modified > current.modified;
        // While the served file is being overwritten, or its successor copied, an old one ranks first.
        let is_pending =
            |other: &Candidate| other.failure.is_some() && (other.path == current.path || !other.has_settled());
        let is_waiting = self.0.iter().any(is_pending);
        if best.namespace_id() != current.namespace_id {
            let is_better_image = best.header.is_some() && (is_more_recent || current.namespace_id.is_none());
            return is_better_image || !is_waiting;
        }
        match best.sequence().cmp(&current.sequence) {
            Ordering::Greater => true,
            Ordering::Equal => current.is_outdated || (current.is_doubted && !current.is(best)),
            // The served file is gone: this is a restore, or a failover.
            Ordering::Less => is_more_recent && !is_waiting,
        }
    }

    /// The files that would have been served if they had not failed, oldest first.
    pub fn failed_successors(&mut self, current: Option<&Current>) -> Vec<&mut Candidate> {
        let counts = |failed: &Candidate| current.is_none_or(|current| current.would_yield_to(failed));
        let mut failed: Vec<_> =
            self.0.iter_mut().filter(|candidate| candidate.failure.is_some() && counts(candidate)).collect();
        failed.sort_by_key(|candidate| candidate.modified);
        failed
    }

    /// The served file, if its contents are still the same.
    pub fn find(&mut self, current: &Current) -> Option<&mut Candidate> {
        self.0
            .iter_mut()
            .find(|candidate| candidate.path == current.path && candidate.stamp.has_contents_of(current.stamp))
    }
}
