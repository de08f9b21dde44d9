//! Which baseline each window uses, and which are worth keeping. Times are in seconds.

use super::Mark;

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
/// An hourly checkpoint that comes a little early still counts as an hour later.
const GRACE: i64 = 5 * MINUTE;
/// No baseline older than this is kept, unless a window has no other.
pub const MAX_AGE: i64 = 8 * DAY;
const DAY_EARLIER: std::ops::RangeInclusive<i64> = 22 * HOUR..=26 * HOUR;
/// Up to each age, one baseline is kept for each period of this length.
const TIERS: [(i64, i64); 3] = [(HOUR, 10 * MINUTE), (*DAY_EARLIER.end(), HOUR), (MAX_AGE, DAY)];

/// A span of time over which growth is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Window {
    /// `1h`.
    Hour,
    /// `1d`.
    Day,
    /// `7d`.
    Week,
}

impl Window {
    /// In the order of a read's [cut-offs](crate::census::Cutoffs).
    pub const ALL: [Self; 3] = [Self::Hour, Self::Day, Self::Week];

    /// The label value.
    pub fn name(self) -> &'static str {
        ["1h", "1d", "7d"][self as usize]
    }

    /// The newest earlier checkpoint that is a window older than `now`, or else the oldest.
    pub fn baseline(self, marks: &[Mark], now: &Mark) -> Option<Mark> {
        let span = [HOUR, DAY, 7 * DAY][self as usize];
        let earlier = marks.iter().filter(|mark| mark.sequence < now.sequence);
        let old_enough = earlier.clone().filter(|mark| mark.age_at(now) >= span - GRACE);
        old_enough.max_by_key(|mark| mark.sequence).or(earlier.min_by_key(|mark| mark.sequence)).copied()
    }
}

/// Whether a checkpoint shows what is usual at the time of day of `now`.
pub fn is_a_day_earlier(mark: &Mark, now: &Mark) -> bool {
    mark.sequence < now.sequence && DAY_EARLIER.contains(&mark.age_at(now))
}

/// What becomes of a baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It stays.
    Keep,
    /// It goes, and the one with this sequence number takes over its peaks.
    FoldInto(u64),
    /// It goes.
    Drop,
}

/// The fate of each of `marks`, which are in order, once `now` is served.
///
/// Periods are fixed on the clock and keep their first baseline. If they slid along with `now`,
/// each baseline would be replaced before it could grow old.
pub fn fates(marks: &[Mark], now: &Mark) -> Vec<Fate> {
    let in_use = Window::ALL.map(|window| window.baseline(marks, now));
    let mut last_kept: Option<&Mark> = None;
    let fate = |mark| {
        let mark: &Mark = mark;
        let age = mark.age_at(now);
        let period = TIERS.iter().find(|(max_age, _)| age <= *max_age).map(|(_, period)| *period);
        let keeper = last_kept
            .filter(|kept| period.is_some_and(|period| kept.time.div_euclid(period) == mark.time.div_euclid(period)));
        if mark.sequence >= now.sequence || in_use.contains(&Some(*mark)) || period.is_some() && keeper.is_none() {
            last_kept = Some(mark);
            return Fate::Keep;
        }
        keeper.filter(|_| age <= *DAY_EARLIER.end()).map_or(Fate::Drop, |keeper| Fate::FoldInto(keeper.sequence))
    };
    marks.iter().map(fate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark(time: i64) -> Mark {
        Mark { sequence: time.unsigned_abs(), time, last_birth: 0 }
    }

    #[test]
    fn a_window_takes_the_newest_that_is_old_enough_or_else_the_oldest() {
        let marks = [mark(0), mark(HOUR), mark(HOUR + GRACE), mark(HOUR + GRACE + 1), mark(3 * HOUR)];
        let now = mark(2 * HOUR);
        assert_eq!(Window::Hour.baseline(&marks, &now), Some(mark(HOUR + GRACE)));
        assert_eq!(Window::Day.baseline(&marks, &now), Some(mark(0)));
        assert_eq!(Window::Hour.baseline(&marks, &mark(0)), None);
    }

    #[test]
    fn few_baselines_are_kept_and_they_serve_every_window_at_any_cadence() {
        for step in [MINUTE, 10 * MINUTE, HOUR - 7, HOUR + 7, 6 * HOUR] {
            let mut marks = Vec::new();
            for now in (1..12 * DAY / step).map(|turn| mark(turn * step)) {
                marks.push(now);
                let mut fates = fates(&marks, &now).into_iter();
                marks.retain(|_| fates.next() == Some(Fate::Keep));
                assert!(marks.len() <= 43, "{} baselines", marks.len());
                assert!(super::fates(&marks, &now).iter().all(|fate| *fate == Fate::Keep), "a restart would drop more");
                for (window, span, slack) in
                    [(Window::Hour, HOUR, 20 * MINUTE), (Window::Day, DAY, 2 * HOUR), (Window::Week, 7 * DAY, DAY)]
                {
                    if now.time > 9 * DAY {
                        let age = window.baseline(&marks, &now).unwrap().age_at(&now);
                        assert!((span - GRACE..=span + slack + step).contains(&age), "{window:?} is {age} s old");
                    }
                }
            }
        }
    }
}
