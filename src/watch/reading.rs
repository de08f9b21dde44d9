//! From a chosen file to a result: baselines, the one read, the checksum, growth.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Served;
use super::candidate::Candidate;
use crate::census::Census;
use crate::config::Config;
use crate::input::{InputError, ReadOptions, Stamp};
use crate::store::{Comparison, Lineage, Store};
use crate::trend::{Baseline, Mark, PathHashes, Window};
use crate::view::Selection;

/// Reads the checkpoints of one nameservice.
pub struct Reader {
    pub store: Store,
    options: ReadOptions,
    /// A read whose `.md5` did not match. Most often it is the `.md5` that is about to be replaced.
    unverified: Option<Reading>,
}

struct Reading {
    file: (PathBuf, Stamp),
    mark: Mark,
    comparison: Comparison,
    census: Census,
    duration: Duration,
}

impl Reader {
    pub fn new(store: Store, options: ReadOptions) -> Self {
        Self { store, options, unverified: None }
    }

    /// `true` if the settings differ from those in use.
    pub fn configure(&mut self, config: &Arc<Config>) -> bool {
        let has_changed = self.options.config != *config;
        if has_changed {
            self.options.config = config.clone();
            self.unverified = None;
        }
        has_changed
    }

    pub fn lineage(&self, candidate: &Candidate) -> Lineage {
        Lineage { namespace_id: candidate.namespace_id(), small_file_limit: self.options.config.small_file_limit.0 }
    }

    /// Reads a checkpoint, keeps its baseline, and compares it with the earlier ones.
    pub fn read(&mut self, candidate: &mut Candidate) -> Result<Served, InputError> {
        let file = (candidate.path.clone(), candidate.stamp);
        let reading = match self.unverified.take().filter(|reading| reading.file == file) {
            Some(reading) => reading,
            None => {
                candidate.digest.map_or(Ok(()), |digest| digest.verify(&candidate.path))?;
                self.count(candidate)?
            }
        };
        if let Err(error) = self.verify(candidate) {
            self.unverified = Some(reading);
            return Err(error);
        }
        let Reading { mark, comparison, census, duration, .. } = reading;
        self.store.note_going_back(self.lineage(candidate), mark.sequence, candidate.time());
        let growth = self.store.record(&comparison, &census);
        let selection = Selection::of(&census, &growth);
        Ok(Served {
            file: file.0,
            bytes: candidate.stamp.bytes,
            time: mark.time,
            read_duration: duration,
            census,
            growth,
            selection,
        })
    }

    /// Checks a file against its present `.md5`, hashing it only if that has not been done.
    pub fn verify(&self, candidate: &mut Candidate) -> Result<(), InputError> {
        if candidate.digest.is_none() && self.options.expects_digest(&candidate.path) {
            candidate.digest = candidate.open()?.digest(&self.options)?;
        }
        candidate.digest.map_or(Ok(()), |digest| digest.verify(&candidate.path))?;
        candidate.is_verified = true;
        Ok(())
    }

    /// Which of `older` a window would use as the baseline of `newest`, but the store lacks.
    pub fn missing_baseline<'a>(
        &self,
        newest: &Candidate,
        older: impl Iterator<Item = (usize, &'a Candidate)>,
    ) -> Option<usize> {
        let mut marks = self.store.marks(self.lineage(newest));
        let unstored = older.map(|(place, candidate)| (place, self.mark(candidate)));
        let unstored: Vec<_> =
            unstored.filter(|(_, mark)| marks.iter().all(|stored| stored.sequence != mark.sequence)).collect();
        marks.extend(unstored.iter().map(|&(_, mark)| mark));
        let mut wanted = Window::ALL.into_iter().filter_map(|window| window.baseline(&marks, &self.mark(newest)));
        wanted.find_map(|wanted| unstored.iter().find(|(_, mark)| *mark == wanted).map(|&(place, _)| place))
    }

    /// Reads an older checkpoint only for its baseline.
    pub fn fill_in(&mut self, candidate: &Candidate) -> Result<Duration, InputError> {
        let started = Instant::now();
        let census = candidate.open()?.read(&self.options)?;
        let Mark { sequence, time, .. } = self.mark(candidate);
        self.store
            .save(self.lineage(candidate), &Baseline::bounded(&census, &PathHashes::of(census.tree()), sequence, time));
        Ok(started.elapsed())
    }

    /// A checkpoint keeps the time at which it was first seen, however often it is copied.
    fn mark(&self, candidate: &Candidate) -> Mark {
        let known = self.store.first_seen(candidate.namespace_id(), candidate.sequence());
        known.unwrap_or(Mark { sequence: candidate.sequence(), time: candidate.time(), last_birth: 0 })
    }

    fn count(&mut self, candidate: &mut Candidate) -> Result<Reading, InputError> {
        let started = Instant::now();
        let mark = self.mark(candidate);
        let comparison = self.store.comparison(self.lineage(candidate), mark);
        let options = ReadOptions { cutoffs: comparison.cutoffs(), ..self.options.clone() };
        let (census, digest) = candidate.open()?.read_unverified(&options)?;
        candidate.digest = digest;
        Ok(Reading {
            file: (candidate.path.clone(), candidate.stamp),
            mark,
            comparison,
            census,
            duration: started.elapsed(),
        })
    }
}
