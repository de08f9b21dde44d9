//! What only a whole listing shows to be wrong with it: rows that are repeated, missing, or cut off.

use foldhash::{HashMap, HashSet};
use memchr::memchr;
use xxhash_rust::xxh3::xxh3_64;

use super::dialect::Dialect;
use super::fields::too_few_columns;
use super::row::{Row, RowKind};
use crate::input::fault::{Fault, Reason};

/// So many paths are kept at most, to look for repeats among.
const SAMPLE: usize = 1 << 16;
/// An old `oiv` repeats a few paths by itself, under snapshots.
const ROWS_PER_REPEAT: usize = 4;
/// With fewer directories than this, a listing may well be an extract.
const MANY_DIRECTORIES: u64 = 100;
const DIRECTORIES_PER_MISSING: u64 = 20;

/// What one thread has seen, or all together.
#[derive(Default)]
pub struct Audit {
    /// The hashes of all paths whose hash has at least `rarity` leading zeros.
    sample: Vec<u64>,
    rarity: u32,
    roots: u64,
    directories: u64,
    /// A line that is no row is either cut off, or a path up to a name that ends in a line feed.
    /// By the hash of that path, the line.
    expected: HashMap<u64, u64>,
    /// The directories that have such a name.
    found: HashSet<u64>,
}

impl Audit {
    #[inline]
    pub fn note(&mut self, row: &Row<'_>) {
        let hash = xxh3_64(&row.path);
        if let RowKind::Directory(..) = row.kind {
            self.directories += 1;
            self.roots += u64::from(row.path.is_empty());
            self.found.extend(row.path.ends_with(b"\n").then_some(hash));
        }
        // A line feed has two spellings, so any user can make two such paths look alike.
        if hash.leading_zeros() >= self.rarity && memchr(b'\n', &row.path).is_none() {
            self.sample.push(hash);
            while self.sample.len() > SAMPLE && self.rarity < u64::BITS {
                self.thin_out(self.rarity + 1);
            }
        }
    }

    /// Only the first in each path is checked, which is enough to tell it from a row that is cut off.
    pub fn expect_directory(&mut self, path: &[u8], line: u64) {
        if !path.windows(2).any(|pair| pair == b"\n/") {
            self.expected.entry(xxh3_64(path)).or_insert(line);
        }
    }

    pub fn add(&mut self, other: Self) {
        self.sample.extend(other.sample);
        self.thin_out(self.rarity.max(other.rarity));
        self.roots += other.roots;
        self.directories += other.directories;
        self.expected.extend(other.expected);
        self.found.extend(other.found);
    }

    pub fn check(&mut self, dialect: &Dialect) -> Result<(), Fault> {
        let cut_off = self.expected.iter().filter(|(path, _)| !self.found.contains(path)).map(|(_, &line)| line);
        if let Some(line) = cut_off.min() {
            return Err(too_few_columns(dialect, line));
        }
        let rows = self.sample.len();
        self.sample.sort_unstable();
        self.sample.dedup();
        if self.roots > 1 || (rows - self.sample.len()) * ROWS_PER_REPEAT > rows {
            let cause = "it has the same paths more than once, as two listings in one file would";
            return Err(Fault::new(Reason::Corrupt, cause, "give the rows of one checkpoint only"));
        }
        Ok(())
    }

    /// In a large listing rows are in no order, so a cut takes the rows of directories whose files are still there.
    pub fn require_rows_of(&self, directories: u64) -> Result<(), Fault> {
        let missing = directories.saturating_sub(self.directories);
        if self.roots == 0 || self.directories < MANY_DIRECTORIES || missing * DIRECTORIES_PER_MISSING < directories {
            return Ok(());
        }
        let cause = format!("it is cut short: {missing} of its {directories} directories have no row");
        Err(Fault::new(Reason::Incomplete, cause, "make it again; if it is an extract, leave out the row of /"))
    }

    fn thin_out(&mut self, rarity: u32) {
        self.rarity = rarity;
        self.sample.retain(|hash| hash.leading_zeros() >= rarity);
    }
}
