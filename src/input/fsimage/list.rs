//! A second pass over the INODE section, which gives the files or directories themselves.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::inode::{DirectoryRecord, FileRecord, Inode, InodeKind};
use super::links::Standing;
use super::records::{LengthPrefixed, each_record};
use super::strings::StringTable;
use super::{Image, Survey};
use crate::census::{Census, CensusError, Directory, Owner, OwnerKey, Placement, Slot, Terms, name_text};
use crate::input::Progress;
use crate::input::cores::Cores;
use crate::input::fault::Fault;
use crate::input::feed::Feed;
use crate::input::{Listed, ListedFile, Sink, Wanted};

/// The files of some hundred directories interleave.
const REMEMBERED_PATHS: usize = 1024;

/// All that it takes to give an inode its path.
pub struct Atlas {
    survey: Survey,
    strings: StringTable,
    pub census: Census,
    placement: Placement,
}

/// One thread of the pass.
struct Lister<'a, S> {
    atlas: &'a Atlas,
    wanted: Wanted<'a>,
    under: Directory,
    /// By parent and name, the directories that may be listed while their parents are not, or the reverse.
    edges: &'a HashMap<(Directory, &'a str), Directory>,
    sink: S,
    owners: HashMap<OwnerKey, Owner>,
    /// Each a directory, the length of its path with a slash, and the last path made from that.
    paths: Vec<(Slot, usize, String)>,
}

impl Image {
    /// The first pass, which keeps what a census alone would let go.
    pub fn atlas(&self, terms: &Terms, progress: &dyn Progress, cores: &Cores) -> Result<Atlas, Fault> {
        let survey = self.survey(terms, progress, cores)?;
        let (builder, conclusion) = self.count_inodes(&survey, terms, progress, cores, true)?;
        let strings = StringTable::read(&self.container, &builder.owners())?;
        let (census, placement) = builder.finish(conclusion, |key| strings.owner(key))?;
        Ok(Atlas { survey, strings, census, placement })
    }

    /// `false` if there is no such directory as is wanted.
    pub fn list<S: Sink>(
        &self,
        atlas: &Atlas,
        cores: &Cores,
        wanted: Wanted<'_>,
        new_sink: &(impl Fn() -> S + Sync),
    ) -> Result<bool, Fault> {
        let (census, tree) = (&atlas.census, atlas.census.tree());
        let Some(under) = tree.find(wanted.under) else { return Ok(false) };
        let edge = |directory| {
            let parent = tree.parent(directory)?;
            let is_edge = directory == under || census.is_left_out(directory) != census.is_left_out(parent);
            is_edge.then(|| ((parent, tree.name(directory)), directory))
        };
        let edges = tree.subtree(under).filter_map(edge).collect();
        let kind = if wanted.max_bytes.is_some() { InodeKind::File } else { InodeKind::Directory };
        let feed = Feed::new(self.inode_streams(&())?, LengthPrefixed);
        feed.run(cores, |batches| {
            let paths = vec![(Slot(u32::MAX), 0, String::new()); REMEMBERED_PATHS];
            let mut lister =
                Lister { atlas, wanted, under, edges: &edges, sink: new_sink(), owners: HashMap::default(), paths };
            let mut locator = atlas.survey.links.locator();
            while let Some(batch) = batches.next()? {
                each_record(batch, |record| {
                    let inode = Inode::decode(record)?;
                    if inode.kind == kind
                        && let Standing::Live(parent) = locator.standing(inode.id)
                    {
                        lister.offer(&inode, parent)?;
                    }
                    Ok(())
                })?;
                if lister.sink.flush().is_break() {
                    feed.stop();
                }
            }
            Ok(())
        })?;
        Ok(true)
    }
}

impl<S: Sink> Lister<'_, S> {
    #[inline]
    fn offer(&mut self, inode: &Inode<'_>, parent: Slot) -> Result<(), Fault> {
        let Atlas { survey, strings, census, placement } = self.atlas;
        let (tree, holder) = (census.tree(), placement.get(parent).ok_or(CensusError::DirectoryMissing)?);
        let name = name_text(inode.name);
        let own_place = if inode.kind == InodeKind::Directory { self.edges.get(&(holder, &*name)) } else { None };
        let place = own_place.copied().unwrap_or(holder);
        if !tree.contains(self.under, place) || census.is_left_out(place) {
            return Ok(());
        }
        let (access, modified, file) = if inode.kind == InodeKind::File {
            let file = FileRecord::decode(inode.body)?;
            let raw_bytes = survey.policies.raw_bytes(&file, survey.snapshots.files.get(&inode.id))?;
            let FileRecord { bytes, blocks, accessed, replication, block_size, .. } = file;
            let listed = ListedFile { bytes, raw_bytes, blocks, accessed: Some(accessed), replication, block_size };
            (file.access, file.modified, Some(listed))
        } else {
            let directory = DirectoryRecord::decode(inode.body)?;
            (directory.access, directory.modified, None)
        };
        let Owner { user, group } = match self.owners.entry(access.owner()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(strings.owner(access.owner()).ok_or(CensusError::UnknownOwner)?),
        };
        let listed = Listed { path: "", user, group, modified, permissions: None, file };
        if !self.wanted.admits(&listed, inode.name, census.filter(), census.time()) {
            return Ok(());
        }
        let (slot, prefix_length, path) = &mut self.paths[parent.index() % REMEMBERED_PATHS];
        if *slot != parent {
            *path = tree.path(holder);
            path.extend((holder != Directory::ROOT).then_some('/'));
            path.extend(placement.is_folded(parent).then_some("…/"));
            (*slot, *prefix_length) = (parent, path.len());
        }
        path.truncate(*prefix_length);
        path.push_str(&name);
        self.sink.take(&Listed { path, permissions: Some(access.permissions()), ..listed });
        Ok(())
    }
}
