//! Questions put to a census and its growth, for metrics, pages and commands alike.

mod cause;
mod figure;
mod hard_limits;
mod rank;
mod selection;
mod shares;
pub mod text;

pub use cause::{Cause, HEAP_BYTES_PER_OBJECT};
pub use figure::Figure;
pub use hard_limits::{HardLimits, QuotaUse};
pub use rank::{Top, by_small_files, top_directories};
pub use selection::{Selection, ServedDirectory};
pub use shares::{OTHER, Share, UserShare};
