//! Sizes as people write them.

use std::fmt;
use std::str::FromStr;

use bytesize::ByteSize;
use serde::Deserialize;

/// A number of bytes, written as `30MB`, `128MiB` or `4096`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let size = ByteSize::from_str(text)
            .map_err(|_| format!("{text:?} is not a size; write it like 30MB, 128MiB or 4096"))?;
        // Hadoop's own settings read `128m` as binary, most other programs as decimal.
        if text.ends_with(|unit: char| "kmgtpe".contains(unit.to_ascii_lowercase())) {
            let text = text.to_uppercase();
            return Err(format!(
                "{text} is ambiguous; write {text}B for powers of 1000 or {text}iB for powers of 1024"
            ));
        }
        Ok(Self(size.as_u64()))
    }
}

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// Exact, in the largest unit that divides it, so that a setting reads as it was written.
impl fmt::Display for Size {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        use bytesize::{GB, GIB, KB, KIB, MB, MIB, TB, TIB};
        let units =
            [(TIB, "TiB"), (TB, "TB"), (GIB, "GiB"), (GB, "GB"), (MIB, "MiB"), (MB, "MB"), (KIB, "KiB"), (KB, "kB")];
        let divides = |&(unit, _): &(u64, &str)| self.0 > 0 && self.0.is_multiple_of(unit);
        let (unit, symbol) = units.into_iter().find(divides).unwrap_or((1, "B"));
        write!(out, "{} {symbol}", self.0 / unit)
    }
}
