//! One look at one nameservice's folder.

use std::path::PathBuf;
use std::sync::Arc;

use super::choice::{Candidates, Current};
use super::reading::Reader;
use super::{Served, Status};
use crate::census::Directory;
use crate::config::Config;
use crate::input::{InputError, ReadOptions};
use crate::store::{Lineage, Store};
use crate::trend::Window;

pub struct Nameservice {
    pub status: Status,
    candidates: Candidates,
    reader: Reader,
    current: Option<Current>,
    /// The lineage whose missing baselines have been looked for.
    filled_in: Option<Lineage>,
}

impl Nameservice {
    pub fn new(status: Status, state_folder: PathBuf, options: ReadOptions) -> Self {
        let reader = Reader::new(Store::open(state_folder), options);
        Self { status, candidates: Candidates::default(), reader, current: None, filled_in: None }
    }

    /// The served result stays until one has been counted by the new settings.
    pub fn configure(&mut self, config: &Arc<Config>) {
        if self.reader.configure(config) {
            self.current.iter_mut().for_each(|current| current.is_outdated = true);
        }
    }

    /// Brings the status up to date with the folder, reading a checkpoint if need be.
    pub fn look(&mut self) {
        self.reader.store.sync();
        self.status.problem = match self.candidates.refresh(&self.status.folder) {
            Ok(()) => {
                self.read_successor();
                self.verify_current();
                self.count_failures()
            }
            Err(error) => {
                if self.status.problem.as_ref() != Some(&error) {
                    tracing::warn!(nameservice = self.status.nameservice, %error, "nothing to read");
                }
                Some(error)
            }
        };
        self.status.has_looked = true;
        self.status.is_state_writable = self.reader.store.is_writable();
        self.status.unreadable_state_files = self.reader.store.unreadable_files();
    }

    fn read_successor(&mut self) {
        while let Some(place) = self.candidates.successor(self.current.as_ref()) {
            self.fill_in_baselines(place);
            let candidate = &mut self.candidates.0[place];
            match self.reader.read(candidate) {
                Ok(served) => {
                    self.current = Some(Current::of(candidate));
                    return self.publish(served);
                }
                Err(error) => {
                    tracing::info!(nameservice = self.status.nameservice, %error, "passing over a file until it changes");
                    candidate.fail(error);
                }
            }
        }
    }

    /// At start, older files in the folder stand in for baselines that the store lacks.
    fn fill_in_baselines(&mut self, newest: usize) {
        let lineage = self.reader.lineage(&self.candidates.0[newest]);
        if self.filled_in.replace(lineage) == Some(lineage) {
            return;
        }
        for _ in Window::ALL {
            let all = &self.candidates.0;
            let older = self.candidates.ranked().into_iter().map(|place| (place, &all[place]));
            let Some(place) = self.reader.missing_baseline(&all[newest], older) else { return };
            let candidate = &mut self.candidates.0[place];
            match self.reader.fill_in(candidate) {
                Ok(duration) => self.status.note_read(candidate.path.clone(), Ok(duration)),
                Err(error) => {
                    tracing::warn!(nameservice = self.status.nameservice, %error, "an older file cannot stand in as a baseline");
                    candidate.fail(error);
                }
            }
        }
    }

    fn publish(&mut self, served: Served) {
        let nameservice = &self.status.nameservice;
        let small_files = served.census.small_files(Directory::ROOT);
        let seconds = served.read_duration.as_millis() as f64 / 1000.0;
        tracing::info!(nameservice, file = %served.file.display(), small_files, seconds, "serving a new checkpoint");
        for (window, jump) in &served.selection.jumps {
            let path = served.census.tree().path(jump.directory);
            tracing::warn!(
                nameservice,
                path,
                user = jump.user,
                files = jump.files,
                window = window.name(),
                "small files jumped"
            );
        }
        self.status.note_read(served.file.clone(), Ok(served.read_duration));
        self.status.served = Some(Arc::new(served));
    }

    /// Heeds an `.md5` that came, or was replaced, after its checkpoint was published.
    fn verify_current(&mut self) {
        let Some(current) = &mut self.current else { return };
        let unchecked =
            self.candidates.find(current).filter(|candidate| !candidate.is_verified && candidate.failure.is_none());
        if let Some(candidate) = unchecked {
            current.is_doubted = self.reader.verify(candidate).map_err(|error| candidate.fail(error)).is_err();
        }
    }

    /// Gives the error of the newest file that should have been served.
    fn count_failures(&mut self) -> Option<InputError> {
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
}
