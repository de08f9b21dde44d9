//! Baselines, growth and jumps, as pure functions. `docs/growth.md` gives the definitions.

mod baseline;
mod growth;
mod jumps;
mod schedule;

pub use baseline::{Baseline, Mark, PathHashes};
pub use growth::{AreaGrowth, Growth};
pub use jumps::{Jump, find_jumps};
pub use schedule::{Fate, MAX_AGE, Window, fates, is_a_day_earlier};
