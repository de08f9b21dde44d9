//! A baseline as bytes: a magic word, a version, postcard, and a checksum of all three.

use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::Lineage;
use crate::trend::{Baseline, Mark};

const MAGIC: &[u8; 8] = b"HDFSBASE";
/// Every version must stay readable: `tests/data/state` holds a sample of each.
const VERSION: u32 = 1;
/// Well above what a baseline can take.
pub const MAX_BYTES: u64 = 32 << 20;

/// Why bytes are not a baseline.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    /// Some other file.
    #[error("it is not a baseline")]
    Foreign,
    /// From a later release.
    #[error("it has format version {0}, and this release knows only {VERSION}")]
    Version(u32),
    /// Cut or changed.
    #[error("it is damaged")]
    Damaged,
}

pub fn encode(lineage: Lineage, baseline: &Baseline) -> Vec<u8> {
    let start = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
    let mut bytes = postcard::to_extend(&(lineage, baseline), start).expect("a Vec takes any baseline");
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// Reads a baseline file's contents.
pub fn decode(bytes: &[u8]) -> Result<(Lineage, Baseline), FormatError> {
    decode_start(bytes)
}

/// Checks everything, but decodes only the mark, with which a baseline starts.
pub fn decode_mark(bytes: &[u8]) -> Result<(Lineage, Mark), FormatError> {
    decode_start(bytes)
}

fn decode_start<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, FormatError> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(FormatError::Foreign)?;
    let (version, rest) = rest.split_first_chunk().ok_or(FormatError::Damaged)?;
    let (payload, checksum) = rest.split_last_chunk().ok_or(FormatError::Damaged)?;
    if xxh3_64(&bytes[..bytes.len() - checksum.len()]) != u64::from_le_bytes(*checksum) {
        return Err(FormatError::Damaged);
    }
    match u32::from_le_bytes(*version) {
        VERSION => postcard::from_bytes(payload).map_err(|_| FormatError::Damaged),
        other => Err(FormatError::Version(other)),
    }
}
