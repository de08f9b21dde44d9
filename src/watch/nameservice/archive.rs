//! Old checkpoints, which are read only to fill holes in the summaries.

use std::ops::Range;

use super::Nameservice;
use crate::census::{Ages, Cutoffs};
use crate::input::Sighting;
use crate::store::{Kind, Lineage};
use crate::trend::{Mark, Spacing, ancestry};
use crate::watch::Served;
use crate::watch::candidates::Current;
use crate::watch::chronicle::up_to;

/// A checkpoint's sequence and its time.
type Dated = (u64, i64);

impl Nameservice {
    /// Reads one old checkpoint for its summary, if the charts lack one of about its time.
    pub(super) fn take_from_archive(&mut self) -> Option<()> {
        let &Current { source, mark: now, .. } = self.current.as_ref().filter(|current| !current.is_outdated)?;
        let lineage = Lineage::of(source, self.reader.rules());
        let summaries = ancestry(&up_to(self.chronicle.store.marks(lineage, Kind::Summary), now));
        let mut known: Vec<Dated> = summaries.iter().map(|mark| (mark.sequence, mark.time)).collect();
        let mut unread = Vec::new();
        for (index, candidate) in self.candidates.all.iter().enumerate() {
            let is_older = |it: &Sighting| it.source == source && it.sequence < now.sequence;
            let Some(Sighting { sequence, .. }) = candidate.sighting().filter(is_older) else { continue };
            match candidate.archived.filter(|&(own, _)| own == lineage) {
                Some((_, time)) => known.extend(time.map(|time| (sequence, time))),
                None => unread.push((sequence, index)),
            }
        }
        known.sort_unstable();
        unread.sort_unstable();
        let (place, times) = next(&known, &unread.iter().map(|&(sequence, _)| sequence).collect::<Vec<_>>())?;

        let candidate = &mut self.candidates.all[unread[place].1];
        let Sighting { sequence, copied, .. } = candidate.sighting()?;
        candidate.archived = Some((lineage, None));
        let reading = match self.reader.read(candidate, Cutoffs::default(), Ages::Unwanted) {
            Ok(reading) => reading,
            Err(error) => {
                tracing::warn!(nameservice = self.status.nameservice, %error, "passing over an old checkpoint");
                return Some(());
            }
        };
        let mark = Mark::of(&reading.census, sequence, copied, &[]);
        self.status.note_read(candidate.path.clone(), Ok(reading.duration));
        // One that does not fit between its neighbours is of an abandoned history, or cannot be dated.
        if times.contains(&mark.time) {
            (candidate.archived, candidate.is_taken_in) = (Some((lineage, Some(mark.time))), true);
            self.chronicle.archive(lineage, &reading.census, mark);
            let timeline = self.chronicle.timeline(lineage, now.time);
            self.publish(Served { timeline, ..Served::clone(self.status.served.as_ref()?) });
        }
        Some(())
    }
}

/// Of `unread` sequences, the place of one, and the times between which it must have been made.
///
/// Both lists are ascending, and `known` ends with the served checkpoint. A file's time may have been lost, so
/// only a read tells when it was made. Taking the middle of the latest hole finds a day's checkpoint in few reads.
fn next(known: &[Dated], unread: &[u64]) -> Option<(usize, Range<i64>)> {
    let &(_, now) = known.last()?;
    (0..known.len()).rev().find_map(|place| {
        let (earlier, (later, end)) = (known[..place].last(), known[place]);
        let first = unread.partition_point(|&sequence| earlier.is_some_and(|&(earlier, _)| sequence <= earlier));
        let between = first..unread.partition_point(|&sequence| sequence < later);
        let start = earlier.map_or(0, |&(_, time)| time);
        (!between.is_empty() && Spacing::SUMMARIES.has_room(start, end, now))
            .then_some((between.start.midpoint(between.end), start + 1..end))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{DAY, HOUR};

    #[test]
    fn two_years_of_hourly_checkpoints_fill_every_day_in_few_reads() {
        let time = |sequence: u64| sequence.cast_signed() * HOUR;
        let (mut known, mut unread) = (vec![(17_520, time(17_520))], Vec::from_iter(1..17_520));
        while let Some((place, times)) = next(&known, &unread) {
            let sequence = unread.remove(place);
            assert!(times.contains(&time(sequence)));
            known.insert(known.partition_point(|&(own, _)| own < sequence), (sequence, time(sequence)));
        }
        assert!((331..730).all(|day| known.iter().any(|(_, time)| time / DAY == day)));
        assert!((17_520 - 7 * 24..17_520).all(|sequence| !unread.contains(&sequence)));
        assert!(known.len() < 800, "{} reads", known.len());
    }
}
