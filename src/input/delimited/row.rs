//! Fields to what they mean.

use std::borrow::Cow;

use atoi::FromRadix10SignedChecked;
use bstr::ByteSlice;

use super::dates::Spellings;
use super::dialect::Column;
use super::fields::Fields;
use super::numbers;
use crate::census::{Quota, Redundancy};
use crate::input::MAX_BLOCK_BYTES;
use crate::input::erasure::{Policy, SYSTEM_POLICIES};
use crate::input::fault::Fault;

/// The files of one job share a minute, and some hundred jobs interleave.
const REMEMBERED_DATES: usize = 1024;

/// One inode of a listing.
pub struct Row<'a> {
    /// Absolute, with no trailing slash: the root's is empty.
    pub path: Cow<'a, [u8]>,
    pub user: Cow<'a, [u8]>,
    pub group: Cow<'a, [u8]>,
    pub kind: RowKind,
}

pub enum RowKind {
    File(FileRow),
    /// With its date, unless that cannot be read: no figure rests on it.
    Directory(Quota, Option<i64>),
    Symlink,
}

pub struct FileRow {
    pub bytes: u64,
    pub raw_bytes: Option<u64>,
    pub blocks: u32,
    pub block_size: u64,
    pub redundancy: Redundancy,
    /// Seconds since 1970.
    pub modified: i64,
    pub accessed: Option<i64>,
}

/// Interprets rows on one thread.
pub struct RowParser<'a> {
    spellings: &'a Spellings,
    zone_offset: i64,
    dates: Vec<(Vec<u8>, i64)>,
}

impl<'a> RowParser<'a> {
    pub fn new(spellings: &'a Spellings, zone_offset: i64) -> Self {
        Self { spellings, zone_offset, dates: vec![(b"\n".to_vec(), 0); REMEMBERED_DATES] }
    }

    #[inline]
    pub fn parse<'f>(&mut self, fields: &Fields<'f>) -> Result<Row<'f>, Fault> {
        let mut path = fields.text(Column::Path);
        if !path.starts_with(b"/") {
            return Err(fields.fault(Column::Path, "is not an absolute path"));
        }
        if path.ends_with(b"/") {
            path.to_mut().pop();
        }
        // The permission cannot tell the kinds apart: Hadoop 2.7 gives it no prefix, and none gives `l`.
        let block_size: u64 = number(fields, Column::PreferredBlockSize)?;
        let kind = if block_size > 0 {
            RowKind::File(self.parse_file(fields, block_size)?)
        } else {
            match quota(fields, Column::NsQuota)? {
                0 => RowKind::Symlink,
                names => RowKind::Directory(
                    Quota::from_hdfs(names, quota(fields, Column::DsQuota)?),
                    self.date(fields, Column::ModificationTime).ok(),
                ),
            }
        };
        if path.is_empty() && !matches!(kind, RowKind::Directory(..)) {
            return Err(fields.fault(Column::Path, "can only be a directory"));
        }
        Ok(Row { path, user: fields.text(Column::UserName), group: fields.text(Column::GroupName), kind })
    }

    #[inline]
    fn parse_file(&mut self, fields: &Fields<'_>, block_size: u64) -> Result<FileRow, Fault> {
        let blocks: u32 = number(fields, Column::BlocksCount)?;
        let bytes =
            number::<u64>(fields, Column::FileSize)?.min(u64::from(blocks.max(1)).saturating_mul(MAX_BLOCK_BYTES));
        let (redundancy, raw_bytes) = match number::<u64>(fields, Column::Replication)? {
            0 => {
                let name = fields.text(Column::ErasureCodingPolicy);
                let system = SYSTEM_POLICIES.iter().find(|(_, own, _)| own.as_bytes().eq_ignore_ascii_case(&name));
                let raw_bytes = system.map(|&(.., policy)| striped_raw_bytes(policy, bytes, block_size));
                (
                    Redundancy::ErasureCoded(system.map_or(0, |&(id, ..)| id as u8)),
                    raw_bytes.or((bytes == 0).then_some(0)),
                )
            }
            replicas => (Redundancy::Replicated(replicas as u16), Some(bytes.saturating_mul(replicas))),
        };
        let has_access_time = !fields.text(Column::AccessTime).is_empty();
        Ok(FileRow {
            bytes,
            raw_bytes,
            blocks,
            block_size,
            redundancy,
            modified: self.date(fields, Column::ModificationTime)?,
            accessed: has_access_time.then(|| self.date(fields, Column::AccessTime)).transpose()?,
        })
    }

    #[inline]
    fn date(&mut self, fields: &Fields<'_>, column: Column) -> Result<i64, Fault> {
        let text = fields.text(column);
        let (date, seconds) = &mut self.dates[xxhash_rust::xxh3::xxh3_64(&text) as usize % REMEMBERED_DATES];
        if **date != *text {
            *seconds = self.spellings.parse(&text).map_err(|problem| fields.fault(column, problem))?;
            (*text).clone_into(date);
        }
        Ok(*seconds - self.zone_offset)
    }
}

#[inline]
fn number<N: FromRadix10SignedChecked + TryFrom<i64>>(fields: &Fields<'_>, column: Column) -> Result<N, Fault> {
    numbers::parse(&fields.text(column))
        .ok_or_else(|| fields.fault(column, "is not a whole number with all its digits"))
}

fn quota(fields: &Fields<'_>, column: Column) -> Result<i64, Fault> {
    // A spreadsheet rounds the root's 2^63 - 1, which means none.
    let is_unlimited = |text: &[u8]| {
        text.to_str()
            .is_ok_and(|text| text.replace(numbers::SEPARATORS, "").parse().is_ok_and(|limit: f64| limit >= 9e18))
    };
    number(fields, column).or_else(|fault| if is_unlimited(&fields.text(column)) { Ok(i64::MAX) } else { Err(fault) })
}

/// A listing gives no length of each block group, so all but the last are taken to be full.
fn striped_raw_bytes(policy: Policy, bytes: u64, block_size: u64) -> u64 {
    let group = policy.group_bytes(block_size);
    policy.raw_bytes(group).saturating_mul(bytes / group).saturating_add(policy.raw_bytes(bytes % group))
}
