//! Which of a folder's files should take the place of the one served.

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

    /// The places of the files that could be served, best first.
    pub fn ranked(&self) -> Vec<usize> {
        let has_image = self.0.iter().any(|candidate| candidate.header.is_some());
        let is_usable = |candidate: &Candidate| candidate.is_ready() && candidate.header.is_some() == has_image;
        let usable = (0..self.0.len()).filter(|&place| is_usable(&self.0[place]));
        input::rank(usable.collect(), |&place| (self.0[place].header, self.0[place].modified))
    }

    /// The place of the file to read next, if any.
    pub fn successor(&self, current: Option<&Current>) -> Option<usize> {
        let best = *self.ranked().first()?;
        let Some(current) = current else { return Some(best) };
        let candidate = &self.0[best];
        let is_more_recent = candidate.modified > current.modified;
        let supersedes = if candidate.namespace_id() != current.namespace_id {
            // A file that cannot be opened may be the next of the served kind, half copied.
            let is_in_doubt = self.0.iter().any(|other| other.failure.is_some());
            !is_in_doubt || candidate.header.is_some() && (is_more_recent || current.namespace_id.is_none())
        } else if candidate.sequence() == current.sequence {
            current.is_outdated || current.is_doubted && !current.is(candidate)
        } else {
            // A lower one comes first only if the served file is gone: a restore, or a failover.
            candidate.sequence() > current.sequence || is_more_recent
        };
        supersedes.then_some(best)
    }

    /// The files that would have been served if they had not failed, oldest first.
    pub fn failed_successors(&mut self, current: Option<&Current>) -> Vec<&mut Candidate> {
        let is_newer = |candidate: &Candidate, current: &Current| match candidate.header {
            _ if candidate.path == current.path => true,
            Some(header) if Some(header.namespace_id) == current.namespace_id => {
                header.transaction_id > current.sequence
            }
            Some(_) => candidate.modified >= current.modified,
            None => {
                let is_named_newer = transaction_id_in_name(&candidate.path).is_some_and(|id| id > current.sequence);
                is_named_newer || candidate.modified >= current.modified || candidate.first_seen > current.chosen
            }
        };
        let failed = self.0.iter_mut().filter(|candidate| candidate.failure.is_some());
        let mut failed: Vec<_> =
            failed.filter(|candidate| current.is_none_or(|current| is_newer(candidate, current))).collect();
        failed.sort_by_key(|candidate| candidate.modified);
        failed
    }

    /// The served file, if it is still there as it was.
    pub fn find(&mut self, current: &Current) -> Option<&mut Candidate> {
        self.0.iter_mut().find(|candidate| current.is(candidate))
    }
}
