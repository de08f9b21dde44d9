//! The records of the INODE section.

use std::hint::cold_path;

use super::wire::{Malformed, Message};
use crate::census::{OwnerKey, Quota, Redundancy};
use crate::input::{MAX_BLOCK_BYTES, Permissions};

pub struct Inode<'a> {
    pub id: u64,
    pub name: &'a [u8],
    pub kind: InodeKind,
    /// The `INodeFile`, `INodeDirectory` or `INodeSymlink`.
    pub body: Message<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InodeKind {
    File,
    Directory,
    Symlink,
}

/// Hadoop's `INodeFile`.
#[derive(Default)]
pub struct FileRecord<'a> {
    pub access: Access,
    pub bytes: u64,
    pub blocks: u32,
    pub replication: u64,
    pub block_size: u64,
    /// Seconds since 1970.
    pub modified: i64,
    pub accessed: i64,
    pub is_open: bool,
    pub erasure_policy: Option<u64>,
    message: Message<'a>,
}

/// Hadoop's `INodeDirectory`.
pub struct DirectoryRecord {
    /// Seconds since 1970.
    pub modified: i64,
    pub quota: Quota,
    pub access: Access,
}

/// Who owns an inode, and who may use it.
#[derive(Clone, Copy, Default)]
pub struct Access {
    /// Hadoop's `PermissionStatus`: the user's and the group's numbers, above the mode.
    status: u64,
    has_acl: bool,
}

impl Access {
    #[inline(always)]
    pub fn owner(self) -> OwnerKey {
        OwnerKey(self.status >> 16)
    }

    pub fn permissions(self) -> Permissions {
        Permissions { mode: self.status as u16, has_acl: self.has_acl }
    }
}

/// Hadoop's `BlockProto`.
#[derive(Clone, Copy, Default)]
pub struct Block {
    pub id: u64,
    pub bytes: u64,
}

impl<'a> Inode<'a> {
    #[inline(always)]
    pub fn decode(record: Message<'a>) -> Result<Self, Malformed> {
        let (mut declared, mut id, mut name, mut body) = (0, 0, Message::default(), (0, Message::default()));
        record.decode(
            #[inline(always)]
            |fields| {
                declared = fields.take_usual::<1>(1)?.unwrap_or(declared);
                id = fields.take_number(2)?.unwrap_or(id);
                name = fields.take_message(3)?.unwrap_or(name);
                for (found, number) in [(1, 4), (2, 5), (3, 6)] {
                    if let Some(message) = fields.take_message(number)? {
                        body = (found, message);
                        break;
                    }
                }
                Ok(())
            },
        )?;
        let kind = match (declared, body.0) {
            (1, 1) => InodeKind::File,
            (2, 2) => InodeKind::Directory,
            (3, 3) => InodeKind::Symlink,
            _ => return Err(Malformed),
        };
        Ok(Self { id, name: name.bytes(), kind, body: body.1 })
    }
}

impl DirectoryRecord {
    #[inline]
    pub fn decode(message: Message<'_>) -> Result<Self, Malformed> {
        let (mut modified, mut names, mut bytes, mut access) = (0, -1, -1, Access::default());
        message.decode(|fields| {
            modified = fields.take_usual::<6>(1)?.map_or(modified, seconds);
            names = fields.take_number(2)?.map_or(names, u64::cast_signed);
            bytes = fields.take_number(3)?.map_or(bytes, u64::cast_signed);
            access.status = fields.take_fixed(4)?.unwrap_or(access.status);
            access.has_acl = fields.take_message(5)?.map_or(access.has_acl, |acl| !acl.is_empty());
            Ok(())
        })?;
        Ok(Self { modified, quota: Quota::from_hdfs(names, bytes), access })
    }
}

impl<'a> FileRecord<'a> {
    #[inline(always)]
    pub fn decode(message: Message<'a>) -> Result<Self, Malformed> {
        let (mut file, mut last_block) = (Self { message, ..Self::default() }, 0);
        message.decode(
            #[inline(always)]
            |fields| {
                file.replication = fields.take_usual::<1>(1)?.unwrap_or(file.replication);
                file.modified = fields.take_usual::<6>(2)?.map_or(file.modified, seconds);
                file.accessed = fields.take_usual::<6>(3)?.map_or(file.accessed, seconds);
                file.block_size = fields.take_usual::<4>(4)?.unwrap_or(file.block_size);
                file.access.status = fields.take_fixed(5)?.unwrap_or(file.access.status);
                while let Some(block) = fields.take_message(6)? {
                    file.blocks += 1;
                    last_block = Block::decode(block)?.bytes;
                    file.bytes = file.bytes.saturating_add(last_block);
                }
                // The storage policy and the block type are of no use, but every file has them.
                fields.take_usual::<1>(10)?;
                fields.take_usual::<1>(11)?;
                file.erasure_policy = fields.take_number(12)?.or(file.erasure_policy);
                file.is_open |= fields.take_message(7)?.is_some();
                file.access.has_acl = fields.take_message(8)?.map_or(file.access.has_acl, |acl| !acl.is_empty());
                Ok(())
            },
        )?;
        if file.is_open {
            file.bytes -= last_block.saturating_sub(MAX_BLOCK_BYTES);
        }
        Ok(file)
    }

    #[inline(always)]
    pub fn redundancy(&self) -> Redundancy {
        let replicated = Redundancy::Replicated(self.replication as u16);
        self.erasure_policy.map_or(replicated, |policy| Redundancy::ErasureCoded(policy as u8))
    }

    /// Goes over the blocks again, for the few files that need more than their sum.
    #[inline(always)]
    pub fn each_block(&self, mut each: impl FnMut(Block)) -> Result<(), Malformed> {
        self.message.messages(6, |block| Block::decode(block).map(&mut each))
    }
}

impl Block {
    #[inline(always)]
    pub fn decode(message: Message<'_>) -> Result<Self, Malformed> {
        let mut block = Self::default();
        message.decode(
            #[inline(always)]
            |fields| {
                block.id = fields.take_usual::<5>(1)?.unwrap_or(block.id);
                fields.take_number(2)?;
                block.bytes = fields.take_number(3)?.unwrap_or(block.bytes);
                Ok(())
            },
        )?;
        Ok(block)
    }
}

/// Hadoop's times are a Java `long` of milliseconds.
#[inline(always)]
fn seconds(milliseconds: u64) -> i64 {
    if milliseconds.cast_signed() < 0 {
        cold_path();
        return milliseconds.cast_signed().div_euclid(1000);
    }
    (milliseconds / 1000).cast_signed()
}
