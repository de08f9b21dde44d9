//! The binary fsimage of Hadoop 2.4 and later.
//!
//! An inode's record does not name its parent. So the small sections and INODE_DIR are surveyed
//! first, and then INODE, which is most of the file, streams past once.

mod codec;
mod container;
mod count;
mod id_map;
mod inode;
mod links;
mod list;
mod membership;
mod records;
mod renames;
mod snapshots;
mod space;
mod strings;
mod wire;

use std::fs::File;

use super::fault::Fault;
use super::feed::Stream;
use crate::census::{Census, Terms};
use crate::input::Progress;
use crate::input::cores::Cores;
use container::Container;
use links::Links;
use membership::Membership;
use records::Records;
use renames::RenameIndex;
use snapshots::Snapshots;
use space::Policies;
use strings::StringTable;

const ROOT_ID: u64 = 16385;
/// The list of a directory with the 6.4 million children that HDFS allows at most takes 40 MB.
const MAX_RECORD_BYTES: usize = 128 << 20;
/// No NameNode's heap holds this many, and the slots of that many still fit 31 bits.
const MAX_INODES: u64 = 2_000_000_000;
/// While the map from inode to parent is being made.
const SURVEY_BYTES_PER_INODE: u64 = 9;
/// Hadoop 3.4 and 3.5. Layouts count downwards.
const NEWEST_KNOWN_LAYOUT: i32 = -67;

/// What an image says of itself, which takes no time to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageHeader {
    /// Tells clusters apart.
    pub namespace_id: u64,
    /// The last transaction included.
    pub transaction_id: u64,
    /// The highest inode id ever given out.
    pub last_inode_id: u64,
}

pub struct Image {
    container: Container,
    header: ImageHeader,
    inodes: u64,
}

/// What it takes to read the INODE section.
struct Survey {
    policies: Policies,
    snapshots: Snapshots,
    links: Links,
    renames: RenameIndex,
}

impl Image {
    pub fn open(file: File, size: u64) -> Result<Self, Fault> {
        let container = Container::open(file, size)?;
        let two_fields = |records: &mut Records<'_>, [a, b]: [u64; 2]| {
            let record = records.expect()?;
            Ok((record.number(a)?, record.number(b)?))
        };
        let (namespace_id, transaction_id) = container.read("NS_INFO", |records| two_fields(records, [1, 6]))?;
        let (last_inode_id, inodes) = container.read("INODE", |records| two_fields(records, [1, 2]))?;
        // However well it is compressed, an inode's unique id takes a byte.
        if inodes > container.length("INODE").unwrap_or(0).min(MAX_INODES) {
            return Err(Fault::corrupt(format_args!("its header promises {inodes} inodes, more than it can hold")));
        }
        Ok(Self { container, header: ImageHeader { namespace_id, transaction_id, last_inode_id }, inodes })
    }

    pub fn header(&self) -> ImageHeader {
        self.header
    }

    pub fn file(&self) -> &File {
        &self.container.file
    }

    pub fn count(&self, terms: &Terms, progress: &dyn Progress, cores: &Cores) -> Result<Census, Fault> {
        let survey = self.survey(terms, progress, cores)?;
        let (builder, conclusion) = self.count_inodes(&survey, terms, progress, cores, false)?;
        // Ordering the tree needs the room.
        drop(survey);
        let strings = StringTable::read(&self.container, &builder.owners())?;
        Ok(builder.finish(conclusion, |key| strings.owner(key))?.0)
    }

    fn survey(&self, terms: &Terms, progress: &dyn Progress, cores: &Cores) -> Result<Survey, Fault> {
        terms.require_room(self.inodes * SURVEY_BYTES_PER_INODE)?;
        let container = &self.container;
        if container.layout_version < NEWEST_KNOWN_LAYOUT {
            tracing::warn!(
                layout = container.layout_version,
                "the image's layout version is newer than any known; reading it anyway"
            );
        }
        let policies = container.read("ERASURE_CODING", Policies::read)?;
        let snapshots = Snapshots::read(container, self.inodes)?;
        let (links, standings) = Membership::read(container, &snapshots.references, self.inodes, cores, progress)
            .and_then(|membership| Links::new(membership, &snapshots, cores))
            .map_err(|fault| fault.at(container.section("INODE_DIR")))?;
        Ok(Survey { renames: RenameIndex::new(&links, &standings, &snapshots), policies, snapshots, links })
    }

    /// The INODE section without its header.
    fn inode_streams<'a>(&'a self, progress: &'a dyn Progress) -> Result<Vec<(u64, Stream<'a>)>, Fault> {
        let mut streams = self.container.streams("INODE", progress)?;
        let mut first = Records::new(streams.remove(0));
        first.expect()?;
        streams.insert(0, first.into_stream());
        Ok(streams)
    }
}

/// Bounds a table by the image's size, so that a small file cannot fill the memory.
struct Budget(u64);

impl Budget {
    fn new(entries: u64) -> Self {
        Self(entries + 1_000_000)
    }

    #[inline(always)]
    fn spend(&mut self) -> Result<(), Fault> {
        self.0 = self
            .0
            .checked_sub(1)
            .ok_or_else(|| Fault::limit("it has far more entries than an image of this size can"))?;
        Ok(())
    }
}
