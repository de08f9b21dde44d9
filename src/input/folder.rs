//! The checkpoints in a folder.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::fault::{Fault, InputError, Reason};
use super::{Header, Input};

/// Changes whenever a file's contents or permissions do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// The modification time.
    pub modified: SystemTime,
    /// The length.
    pub bytes: u64,
    inode: u64,
    changed: (i64, i64),
}

impl Stamp {
    /// The stamp of the file at `path`, if there is one.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }

    /// Unlike `==`, this overlooks a rename, a link or a deletion, which leave the bytes alone.
    pub fn has_contents_of(self, other: Self) -> bool {
        (self.modified, self.bytes) == (other.modified, other.bytes)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            bytes: metadata.len(),
            inode: metadata.ino(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

/// The files in `folder` and its `current/` that are named like a finished checkpoint.
pub fn candidates(folder: &Path) -> Result<Vec<(PathBuf, Stamp)>, InputError> {
    let current = Some(folder.join("current")).filter(|current| current.is_dir());
    let mut found = Vec::new();
    for folder in [folder].into_iter().chain(current.as_deref()) {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        for entry in entries.map_err(|error| Fault::from(error).of(folder))? {
            // A file may be purged between the listing and now.
            if is_candidate(&entry.file_name().to_string_lossy())
                && let Ok(metadata) = fs::metadata(entry.path())
                && metadata.is_file()
            {
                found.push((entry.path(), Stamp::from(&metadata)));
            }
        }
    }
    Ok(found)
}

fn is_candidate(name: &str) -> bool {
    name.starts_with("fsimage")
        && !["fsimage.ckpt", "fsimage_rollback", "fsimage_legacy_oiv"].iter().any(|start| name.starts_with(start))
        && ![".md5", ".tmp", ".part", "_COPYING_"].iter().any(|end| name.ends_with(end))
}

/// The checkpoints that could be served, best first: the images of the namespace that the most
/// recently modified one has, by transaction id; or, if there is no image, the listings by age.
pub fn rank<T>(mut checkpoints: Vec<T>, describe: impl Fn(&T) -> (Option<Header>, SystemTime)) -> Vec<T> {
    let recency = |checkpoint: &T| {
        let (header, modified) = describe(checkpoint);
        (header.is_some(), modified, header.map(|header| header.transaction_id))
    };
    let namespace = |checkpoint: &T| describe(checkpoint).0.map(|header| header.namespace_id);
    let newest = checkpoints.iter().max_by_key(|checkpoint| recency(checkpoint)).map(namespace);
    checkpoints.retain(|checkpoint| Some(namespace(checkpoint)) == newest);
    checkpoints.sort_by_key(|checkpoint| {
        let (_, modified, transaction_id) = recency(checkpoint);
        std::cmp::Reverse((transaction_id, modified))
    });
    checkpoints
}

/// The error for a folder with no candidate.
pub fn no_checkpoint(folder: &Path) -> InputError {
    Fault::new(Reason::Io, "there is no checkpoint in this folder", "copy in a file whose name starts with fsimage")
        .of(folder)
}

/// Opens the best checkpoint in `folder`, and warns of any newer file that had to be passed over.
pub(super) fn open_newest(folder: &Path) -> Result<Input, InputError> {
    let mut opened = Vec::new();
    let mut failed = Vec::new();
    for (path, stamp) in candidates(folder)? {
        match Input::open_file(&path) {
            Ok(input) => opened.push((path, input.header(), stamp)),
            Err(error) => failed.push((stamp.modified, error)),
        }
    }
    failed.sort_by_key(|(modified, _)| *modified);
    let Some((path, _, stamp)) = rank(opened, |&(_, header, stamp)| (header, stamp.modified)).into_iter().next() else {
        return Err(failed.pop().map_or_else(|| no_checkpoint(folder), |(_, error)| error));
    };
    for (_, error) in failed.iter().filter(|(modified, _)| *modified >= stamp.modified) {
        tracing::warn!(%error, "passing over a newer file");
    }
    Input::open_file(&path)
}
