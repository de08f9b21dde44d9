//! Why a folder's newest file is not the one served. Each problem counts as one failed read, however long it lasts.

use super::Nameservice;
use crate::input::{self, InputError, Source};

impl Nameservice {
    /// Gives the error of the newest file that should have been served.
    pub(super) fn count_failures(&mut self) -> Option<InputError> {
        let mut newest = None;
        for candidate in self.candidates.failed_successors(self.current.as_ref()) {
            let path = candidate.path.clone();
            if let Some(failure) = candidate.settled_failure() {
                if !std::mem::replace(&mut failure.is_counted, true) {
                    self.status.note_read(path, Err(failure.error.clone()));
                }
                newest = Some(failure.error.clone());
            }
        }
        newest
    }

    /// Another cluster's image is a problem even if its copy has kept an older date.
    pub(super) fn name_stranger(&mut self, stranger: Option<usize>) -> Option<InputError> {
        let current = self.current.as_ref()?;
        let is_foreign = |source: Source| source != current.source && source != Source::Listing;
        let backdated =
            || self.candidates.all.iter().position(|it| it.source().is_some_and(is_foreign) && current.came_before(it));
        let candidate = &self.candidates.all[stranger.or_else(backdated)?];
        let error = input::stranger(&candidate.path, candidate.source()?, current.source);
        if self.status.problem.as_ref() != Some(&error) {
            self.status.note_read(candidate.path.clone(), Err(error.clone()));
        }
        Some(error)
    }
}
