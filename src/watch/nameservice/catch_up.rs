//! The checkpoints that came while nobody watched.

use super::Nameservice;
use crate::input::{self, Sighting, Source};
use crate::store::{Kind, Lineage};
use crate::trend::{MAX_AGE, MEMORY, Trend, ancestry};
use crate::watch::Admission;

/// Missed checkpoints are thinned out to about this much, so that reading them takes minutes at most.
const CATCH_UP_BYTES: u64 = 64 << 30;
/// At a first start, more than this is read only once the newest checkpoint has been published.
const BRIEF_CATCH_UP_BYTES: u64 = 1 << 30;

impl Nameservice {
    /// Takes them in, as if somebody had watched.
    pub(super) fn catch_up(&mut self, mut earlier: Vec<usize>) {
        let Some(source) = earlier.first().and_then(|&index| self.candidates.all[index].source()) else { return };
        let lineage = Lineage::of(source, self.reader.rules());
        let line = ancestry(&self.chronicle.store.marks(lineage, Kind::Baseline));
        let is_missed = |checkpoint: Sighting| {
            line.first().zip(line.last()).is_none_or(|(first, last)| {
                checkpoint.sequence > last.sequence
                    || checkpoint.sequence < first.sequence && last.time - first.time < MAX_AGE / 2
            })
        };
        earlier.retain(|&index| {
            let candidate = &mut self.candidates.all[index];
            candidate.sighting().is_some_and(is_missed) && candidate.offered.replace(lineage) != Some(lineage)
        });
        if self.candidates.bytes(&earlier) > CATCH_UP_BYTES {
            // What is too old to show the usual is left to the archive.
            let copied = |index: usize| input::seconds(self.candidates.all[index].modified);
            let last = earlier.last().map_or(0, |&last| copied(last));
            earlier.retain(|&index| last - copied(index) <= MEMORY);
        }
        let stride = self.candidates.bytes(&earlier).div_ceil(CATCH_UP_BYTES).max(1) as usize;
        for index in earlier.into_iter().rev().step_by(stride).rev() {
            let Some((checkpoint, reading)) = self.read(index) else { continue };
            // Only its contents can show that a listing is an old one, copied again.
            let last_change = self.chronicle.marks(source).last().map(|last| (last.sequence, last.changed));
            let is_old = |(sequence, changed)| {
                checkpoint.sequence > sequence && reading.census.dates().all().max().is_some_and(|date| date <= changed)
            };
            if !(source == Source::Listing && last_change.is_some_and(is_old)) {
                self.take_in(index, &checkpoint, &reading, Admission::InOrder);
            }
        }
    }

    pub(super) fn is_long_first_start(&self, earlier: &[usize]) -> bool {
        let has_no_past = self.current.is_none() && self.chronicle.last_source().is_none();
        has_no_past && self.candidates.bytes(earlier) > BRIEF_CATCH_UP_BYTES
    }

    /// Serves a checkpoint's counts, and leaves it to be judged once those before it have been read.
    pub(super) fn preview(&mut self, index: usize) {
        let Some((checkpoint, reading)) = self.read(index) else { return };
        let mark = self.chronicle.mark(&checkpoint, &reading.census, Admission::Latest);
        self.status.note_read(self.candidates.all[index].path.clone(), Ok(reading.duration));
        self.show(index, (checkpoint.source, mark), reading, Trend::default());
        self.current.iter_mut().for_each(|current| current.is_outdated = true);
    }
}
