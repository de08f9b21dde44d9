//! A checkpoint's way through the store: where it stands among the others, and what is concluded from them.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use crate::census::{Census, Cutoffs};
use crate::config::JumpRule;
use crate::input::{Sighting, Source};
use crate::parallel::{both, result_of};
use crate::store::{Kind, Lineage, Record, Store};
use crate::trend::{
    self, Baseline, Checkpoint, Growth, Mark, PathHashes, Removed, Summary, Timeline, Trend, Window, ancestry,
};

/// The checkpoints that one nameservice has had.
pub struct Chronicle {
    /// Where they are kept.
    pub store: Store,
    /// The last that was asked for, since the next differs from it by little.
    timeline: Option<(Lineage, Arc<Timeline>)>,
}

/// How a checkpoint that has never been seen joins the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    /// As the latest, even with a lower transaction id: that is a restore.
    Latest,
    /// Where its transaction id puts it.
    InOrder,
}

impl Chronicle {
    /// Opens a state folder.
    pub fn open(folder: PathBuf) -> Self {
        Self { store: Store::open(folder), timeline: None }
    }

    /// The checkpoints of a source, under whichever size limit, oldest first.
    pub fn marks(&self, source: Source) -> Vec<Mark> {
        let keys = self.store.keys().filter(|key| key.kind == Kind::Baseline && key.lineage.source == source);
        let mut marks: Vec<Mark> = keys.map(|key| key.mark).collect();
        marks.sort_by_key(|mark| (mark.time, mark.sequence));
        marks.dedup();
        marks
    }

    /// The source whose checkpoint was copied last.
    pub fn last_source(&self) -> Option<Source> {
        self.store.keys().max_by_key(|key| key.mark.copied).map(|key| key.lineage.source)
    }

    /// What to read a checkpoint with.
    pub fn cutoffs(&self, checkpoint: &Sighting) -> Cutoffs {
        let mut others = self.marks(checkpoint.source);
        others.retain(|mark| mark.sequence != checkpoint.sequence);
        trend::cutoffs(&others)
    }

    /// A checkpoint keeps the mark that it was first given, however often it is copied.
    pub fn mark(&self, checkpoint: &Sighting, census: &Census, admission: Admission) -> Mark {
        let marks = self.marks(checkpoint.source);
        let is_same = |mark: &Mark| is_mark_of(mark, checkpoint, census.origin().last_birth());
        // State format 1 gave one time to checkpoints that were copied together, and then none came before the last.
        if let [.., previous, last] = marks[..]
            && is_same(&last)
        {
            return Mark { time: last.time.max(previous.time + 1), ..last };
        }
        marks.iter().copied().find(is_same).unwrap_or_else(|| {
            let line = ancestry(&marks);
            let is_before = |mark: &Mark| admission == Admission::Latest || mark.sequence < checkpoint.sequence;
            let (earlier, later) = line.split_at(line.partition_point(is_before));
            let mark = Mark::of(census, checkpoint.sequence, checkpoint.copied, earlier);
            Mark { time: later.first().map_or(mark.time, |next| mark.time.min(next.time - 1)), ..mark }
        })
    }

    /// Keeps a checkpoint, and compares it with those that led to it.
    ///
    /// The store is brought up to date first, so a restart finds just what this answer came from.
    /// Only the latest checkpoint is judged, since the history has moved on from any other.
    pub fn record(&mut self, source: Source, census: &Census, mark: Mark, rule: &JumpRule) -> Trend {
        let (lineage, hashes) = (Lineage::of(source, census.rules()), PathHashes::of(census.tree()));
        self.store.rescan();
        let mut history = self.store.history_before(lineage, &mark).unwrap_or_default();
        let (growth, baseline) = both(
            || self.measure(lineage, census, (&hashes, &Removed::all_of(&history, census.tree(), &hashes)), &mark),
            || Baseline::of(census, &hashes, mark),
        );
        let summary = Record::Summary(baseline.summary.clone());
        self.store.save(lineage, mark, &Record::Baseline(Box::new(baseline)));
        self.store.save(lineage, mark, &summary);
        if self.store.marks(lineage, Kind::Baseline).last() != Some(&mark) {
            return Trend { growth, ..Trend::default() };
        }
        self.store.thin_out(lineage, &mark);

        let now = Checkpoint { census, mark, earlier: &self.earlier(lineage, &mark) };
        let trend = Trend::assess(now, growth, rule, &mut history, |&earlier| self.store.baseline(lineage, earlier));
        self.store.save(lineage, mark, &Record::History(history));
        self.store.drop_superseded_histories(lineage);
        trend
    }

    /// Keeps only the summary of an old checkpoint.
    pub fn archive(&mut self, lineage: Lineage, census: &Census, mark: Mark) {
        let summary = Summary::of(census, &PathHashes::of(census.tree()), mark.time);
        self.store.save(lineage, mark, &Record::Summary(summary));
    }

    /// The past of a lineage, up to a time.
    pub fn timeline(&mut self, lineage: Lineage, now: i64) -> Arc<Timeline> {
        self.timeline.take_if(|(own, _)| *own != lineage);
        let (_, timeline) = self.timeline.get_or_insert((lineage, Arc::default()));
        self.store.update(Arc::make_mut(timeline), lineage, now);
        timeline.clone()
    }

    /// The objects of the last checkpoint of a lineage before a sequence.
    pub fn objects_before(&mut self, lineage: Lineage, sequence: u64) -> Option<u64> {
        let last = self.store.marks(lineage, Kind::Baseline).pop().filter(|last| last.sequence < sequence)?;
        // The root is the largest directory.
        self.store.baseline(lineage, last)?.summary.directories.values().max()?.objects
    }

    /// The checkpoints that led to one, oldest first.
    fn earlier(&self, lineage: Lineage, now: &Mark) -> Vec<Mark> {
        let mut line = ancestry(&up_to(self.store.marks(lineage, Kind::Baseline), *now));
        line.pop();
        line
    }

    /// Each baseline is measured against while the next is loaded. Any that turns out to be unreadable is passed over.
    fn measure(
        &mut self,
        lineage: Lineage,
        census: &Census,
        (hashes, removed): (&PathHashes, &[Removed]),
        now: &Mark,
    ) -> Vec<Growth> {
        let mut chosen: Vec<(Window, Mark)> = Vec::new();
        let measured: Vec<Growth> = thread::scope(|scope| {
            let mut measuring = Vec::new();
            for window in Window::ALL {
                while let Some(since) = window.baseline(&self.earlier(lineage, now), now) {
                    if chosen.iter().all(|&(_, other)| other != since) {
                        let Some(baseline) = self.store.baseline(lineage, since) else { continue };
                        measuring
                            .push(scope.spawn(move || Growth::measure(census, hashes, &baseline, removed, window)));
                    }
                    chosen.push((window, since));
                    break;
                }
            }
            measuring.into_iter().map(result_of).collect()
        });
        let of_window =
            |(window, since)| Some(measured.iter().find(|growth| growth.since == since)?.for_window(window));
        chosen.into_iter().filter_map(of_window).collect()
    }
}

/// Of marks in order, those before `last`, and then that.
pub(super) fn up_to(mut marks: Vec<Mark>, last: Mark) -> Vec<Mark> {
    marks.retain(|mark| mark.time < last.time);
    marks.push(last);
    marks
}

/// After a restore, a transaction id can come again with other inodes. A listing's last birth is not exact.
pub(super) fn is_mark_of(mark: &Mark, checkpoint: &Sighting, last_birth: u64) -> bool {
    mark.sequence == checkpoint.sequence && (checkpoint.source == Source::Listing || mark.last_birth == last_birth)
}
