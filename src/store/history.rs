//! A checkpoint's way through the store: baselines before it is read, growth and pruning after.

use super::{Lineage, Store};
use crate::census::{Census, Cutoffs};
use crate::trend::{Baseline, Fate, Growth, Mark, PathHashes, Window, fates, find_jumps, is_a_day_earlier};

/// The baselines that a checkpoint is to be compared with.
pub struct Comparison {
    lineage: Lineage,
    /// Only its sequence and time are known yet.
    now: Mark,
    /// Windows may share a baseline.
    baselines: Vec<Baseline>,
    /// For each window, its place in `baselines`.
    windows: [Option<usize>; 3],
}

impl Comparison {
    /// What to read the checkpoint with.
    pub fn cutoffs(&self) -> Cutoffs {
        self.windows.map(|place| place.map_or(u64::MAX, |place| self.baselines[place].mark.last_birth))
    }
}

impl Store {
    /// Loads a baseline for each window, passing over any that turns out to be unreadable.
    pub fn comparison(&mut self, lineage: Lineage, now: Mark) -> Comparison {
        // A file that could not be read last time gets another chance.
        if self.folder.is_locked() {
            self.scan();
        }
        self.abandon_unless_known(lineage, now.sequence);
        let mut baselines: Vec<Baseline> = Vec::new();
        let windows = Window::ALL.map(|window| {
            loop {
                let chosen = window.baseline(&self.marks(lineage), &now)?.sequence;
                if let Some(place) = baselines.iter().position(|baseline| baseline.mark.sequence == chosen) {
                    return Some(place);
                }
                baselines.extend(self.load(lineage, chosen));
            }
        });
        Comparison { lineage, now, baselines, windows }
    }

    /// Keeps a checkpoint's baseline, thins out the others, and measures the growth since them.
    ///
    /// The store is brought up to date first, so a restart finds just what this answer came from.
    pub fn record(&mut self, comparison: &Comparison, census: &Census) -> Vec<Growth> {
        let &Comparison { lineage, now, ref baselines, windows } = comparison;
        let hashes = PathHashes::of(census.tree());
        self.save(lineage, &Baseline::bounded(census, &hashes, now.sequence, now.time));
        self.thin_out(lineage, &now);

        let mut day_earlier: Option<Vec<Baseline>> = None;
        let measure = |(window, place): (Window, Option<usize>)| {
            let baseline = &baselines[place?];
            let mut growth = Growth::measure(census, &hashes, baseline, window);
            growth.jumps = match window {
                Window::Hour => find_jumps(census, &hashes, baseline, &growth, |_| None),
                Window::Day => find_jumps(census, &hashes, baseline, &growth, |path| {
                    let day_earlier = day_earlier.get_or_insert_with(|| self.load_day_earlier(lineage, &now));
                    day_earlier.iter().map(|baseline| baseline.peak(path)).max()
                }),
                Window::Week => Vec::new(),
            };
            Some(growth)
        };
        Window::ALL.into_iter().zip(windows).filter_map(measure).collect()
    }

    /// Call it before recording a checkpoint whose file has this modification time. If all the
    /// baselines above it are older than that, their history has been given up, as in a restore.
    ///
    /// A checkpoint that has been seen before proves nothing yet, since the whole folder may be being
    /// copied again. Then they go only if the next one turns out to be new.
    pub fn note_going_back(&mut self, lineage: Lineage, sequence: u64, modified: i64) {
        let marks = self.marks(lineage);
        let is_restore = marks.iter().all(|mark| mark.sequence <= sequence || mark.time <= modified);
        self.restored = is_restore.then_some((lineage, sequence));
        self.abandon_unless_known(lineage, sequence);
    }

    fn abandon_unless_known(&mut self, lineage: Lineage, sequence: u64) {
        let marks = self.marks(lineage);
        if let Some((_, restored)) = self.restored.filter(|(restored, _)| *restored == lineage)
            && marks.iter().all(|mark| mark.sequence != sequence)
        {
            marks.iter().filter(|mark| mark.sequence > restored).for_each(|mark| self.remove(lineage, mark.sequence));
        }
    }

    fn load_day_earlier(&mut self, lineage: Lineage, now: &Mark) -> Vec<Baseline> {
        let marks = self.marks(lineage).into_iter().filter(|mark| is_a_day_earlier(mark, now));
        marks.filter_map(|mark| self.load(lineage, mark.sequence)).collect()
    }

    fn thin_out(&mut self, lineage: Lineage, now: &Mark) {
        let marks = self.marks(lineage);
        for (mark, fate) in marks.iter().zip(fates(&marks, now)) {
            if let Fate::FoldInto(keeper) = fate
                && let Some(mut keeper) = self.load(lineage, keeper)
                && let Some(dropped) = self.load(lineage, mark.sequence)
            {
                keeper.fold_in(&dropped);
                self.save(lineage, &keeper);
            }
            if fate != Fate::Keep {
                self.remove(lineage, mark.sequence);
            }
        }
        self.expire_all_but(lineage);
    }
}
