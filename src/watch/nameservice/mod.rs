//! One look at one nameservice's folder.

mod archive;
mod catch_up;
mod damage;
mod problems;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::candidates::{Candidates, Current};
use super::chronicle::{Admission, Chronicle};
use super::reading::{Reader, Reading};
use super::{Served, Status};
use crate::census::Ages;
use crate::config::Config;
use crate::input::{self, Choice, ReadOptions, Sighting, Source, choose};
use crate::store::Lineage;
use crate::trend::{Mark, Trend, ancestry, usual_interval};
use crate::view::Selection;

pub struct Nameservice {
    pub status: Status,
    config: Arc<Config>,
    candidates: Candidates,
    reader: Reader,
    chronicle: Chronicle,
    current: Option<Current>,
    /// The checkpoints that have matched an `.md5`. A later one that does not match says nothing against them.
    vouched: BTreeSet<(Source, u64)>,
    /// The sequence of a listing that was refused for being much smaller than the last.
    shrunken: Option<u64>,
    /// Whether the last look has left old checkpoints to be read.
    pub has_backlog: bool,
}

/// What a folder calls for next. The numbers are of candidates.
enum Next {
    Examine(usize),
    Serve { newest: usize, earlier: Vec<usize>, admission: Admission },
    Rest { stranger: Option<usize> },
}

impl Nameservice {
    pub fn new(status: Status, state_folder: PathBuf, config: Arc<Config>, options: ReadOptions) -> Self {
        let reader = Reader::new(options);
        let chronicle = Chronicle::open(state_folder);
        Self {
            status,
            config,
            candidates: Candidates::default(),
            reader,
            chronicle,
            current: None,
            vouched: BTreeSet::new(),
            shrunken: None,
            has_backlog: false,
        }
    }

    /// Settings that affect counting wait for a result counted by them. Others take effect at once.
    pub fn configure(&mut self, config: &Arc<Config>) {
        let old = std::mem::replace(&mut self.config, config.clone());
        if old == *config {
            return;
        }
        let needs_read = self.reader.configure(config.count_rules());
        let (Some(current), Some(served)) = (&mut self.current, &self.status.served) else { return };
        current.is_outdated |= needs_read;
        if !current.is_outdated {
            let trend = match old.jump == config.jump {
                true => served.trend.clone(),
                false => self.chronicle.record(current.source, &served.census, current.mark, &config.jump),
            };
            let selection = Arc::new(Selection::of(&served.census, &trend, config, served.time));
            self.publish(Served { trend, selection, ..Served::clone(served) });
        }
    }

    /// Brings the status up to date with the folder, reading checkpoints if need be.
    pub fn look(&mut self) {
        self.chronicle.store.sync();
        self.has_backlog = false;
        self.status.problem = match self.candidates.refresh(&self.status.folder) {
            Ok(()) => {
                self.verify_taken_in();
                let mut stranger = self.follow();
                while self.withdraw_damaged() {
                    stranger = self.follow();
                }
                self.count_failures().or_else(|| self.name_stranger(stranger))
            }
            Err(error) => {
                if self.status.problem.as_ref() != Some(&error) {
                    tracing::warn!(nameservice = self.status.nameservice, %error, "nothing to read");
                }
                Some(error)
            }
        };
        self.reader.release(&self.candidates.all);
        self.status.has_looked = true;
        self.status.state_error = self.chronicle.store.write_error().map(str::to_owned);
        self.status.arriving = self.candidates.all.iter().find(|it| it.is_arriving()).map(|it| it.path.clone());
        self.status.unreadable_state_files = self.chronicle.store.unreadable_files();
    }

    /// Reads until the newest checkpoint is served. Gives a later file of another source, if there is one.
    fn follow(&mut self) -> Option<usize> {
        let mut has_served = false;
        loop {
            match self.next_step() {
                Next::Examine(index) => {
                    self.read(index).into_iter().for_each(|(_, reading)| self.reader.hold(reading));
                }
                Next::Serve { newest, earlier, .. } if self.is_long_first_start(&earlier) => {
                    self.has_backlog = true;
                    self.preview(newest);
                    return None;
                }
                Next::Serve { newest, earlier, admission } => {
                    self.catch_up(earlier);
                    self.serve(newest, admission);
                    has_served = true;
                }
                Next::Rest { stranger } => {
                    // One at each look, so that neither a new checkpoint nor another nameservice waits long.
                    self.has_backlog = has_served || self.take_from_archive().is_some();
                    return stranger;
                }
            }
        }
    }

    fn next_step(&self) -> Next {
        let served = self.current.as_ref().map(|current| (current.source, current.mark));
        let source = served.map(|(source, _)| source).or_else(|| self.chronicle.last_source());
        let latest = source.and_then(|source| Some((source, *self.chronicle.marks(source).last()?)));
        // After a restart, the latest checkpoint's file may be gone. Then the best that there is will do.
        for (followed, admission) in [(latest.or(served), Admission::Latest), (served, Admission::InOrder)] {
            let (sightings, indices) = self.candidates.sightings(&self.chronicle, followed);
            let (newest, earlier, stranger) = match choose(&sightings) {
                Some(Choice::Examine(unread)) => return Next::Examine(indices[unread]),
                Some(Choice::Take { newest, earlier, stranger }) => (indices.get(newest), earlier, stranger),
                None => break,
            };
            let is_needless =
                |index: usize| self.current.as_ref().is_some_and(|it| it.makes_needless(&self.candidates.all[index]));
            match newest {
                Some(&newest) if !is_needless(newest) => {
                    let is_followed_source = self.candidates.all[newest].source() == source;
                    let admission = if is_followed_source { admission } else { Admission::InOrder };
                    return Next::Serve { newest, earlier: earlier.iter().map(|&it| indices[it]).collect(), admission };
                }
                None if followed != served => {}
                _ => return Next::Rest { stranger: stranger.map(|stranger| indices[stranger]) },
            }
        }
        Next::Rest { stranger: None }
    }

    fn serve(&mut self, index: usize, admission: Admission) {
        let last_source = self.current.as_ref().map(|current| current.source).or_else(|| self.chronicle.last_source());
        let Some((checkpoint, reading)) = self.read(index) else { return };
        let (mark, trend) = self.take_in(index, &checkpoint, &reading, admission);
        if let Some(left) = last_source.filter(|&last| last != checkpoint.source) {
            let (nameservice, file) = (&self.status.nameservice, self.candidates.all[index].path.display());
            tracing::warn!(nameservice, %file, %left, followed = %checkpoint.source, "following another history; the old one is kept");
        }
        self.show(index, (checkpoint.source, mark), reading, trend);
    }

    fn show(&mut self, index: usize, (source, mark): (Source, Mark), reading: Reading, trend: Trend) {
        let (Reading { census, duration, .. }, candidate) = (reading, &self.candidates.all[index]);
        let served = Served {
            has_later_edits: source != Source::Listing && input::has_later_edits(&candidate.path, mark.sequence),
            file: candidate.path.clone(),
            bytes: candidate.stamp.bytes,
            heeds_md5: self.reader.verifies(),
            time: mark.time,
            interval: usual_interval(&ancestry(&self.chronicle.marks(source))),
            read_duration: duration,
            selection: Arc::new(Selection::of(&census, &trend, &self.config, mark.time)),
            timeline: self.chronicle.timeline(Lineage::of(source, census.rules()), mark.time),
            census: Arc::new(census),
            trend,
            capacity: None,
            forecast: None,
            briefing: Arc::default(),
        };
        served.log(&self.status.nameservice);
        self.current = Some(Current::of(candidate, source, mark));
        self.publish(served);
    }

    fn publish(&mut self, served: Served) {
        let capacity = self.config.capacity.get(&self.status.nameservice).map(|count| count.0);
        self.status.served = Some(Arc::new(served.with_capacity(capacity)));
    }

    /// Enters a checkpoint in the chronicle.
    fn take_in(
        &mut self,
        index: usize,
        checkpoint: &Sighting,
        reading: &Reading,
        admission: Admission,
    ) -> (Mark, Trend) {
        let (source, file) = (checkpoint.source, self.candidates.all[index].path.clone());
        let mark = self.chronicle.mark(checkpoint, &reading.census, admission);
        let is_left = |last: &&Mark| last.sequence >= mark.sequence && last.time < mark.time;
        if let Some(left) = self.chronicle.marks(source).last().filter(is_left) {
            let (nameservice, from, to) = (&self.status.nameservice, left.sequence, mark.sequence);
            tracing::warn!(nameservice, file = %file.display(), from, to, "following a restored history; the old one is kept");
        }
        let trend = self.chronicle.record(source, &reading.census, mark, &self.config.jump);
        self.status.note_read(file, Ok(reading.duration));
        self.candidates.all[index].is_taken_in = true;
        (mark, trend)
    }

    fn read(&mut self, index: usize) -> Option<(Sighting, Reading)> {
        let checkpoint = self.candidates.all[index].sighting()?;
        let reading =
            self.reader.read(&mut self.candidates.all[index], self.chronicle.cutoffs(&checkpoint), Ages::Classes);
        let reading = reading.and_then(|reading| self.require_whole(index, &checkpoint, reading));
        let candidate = &mut self.candidates.all[index];
        match reading {
            Ok(reading) => Some((checkpoint, reading)),
            Err(error) => {
                tracing::info!(nameservice = self.status.nameservice, %error, "passing over a file until it changes");
                candidate.fail(error);
                None
            }
        }
    }
}
