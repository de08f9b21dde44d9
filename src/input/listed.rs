//! Files one by one, for those who want more than their sums.

use std::ops::ControlFlow;

/// Which files to list.
#[derive(Clone, Copy, Debug)]
pub struct FileFilter<'a> {
    /// Only those in this directory or below, given without a trailing slash: the root is empty.
    pub under: &'a str,
    /// Only this user's.
    pub user: Option<&'a str>,
    /// Only those of at most this length.
    pub max_bytes: u64,
}

impl FileFilter<'_> {
    pub(super) fn admits(&self, bytes: u64, user: &str) -> bool {
        bytes <= self.max_bytes && self.user.is_none_or(|wanted| wanted == user)
    }
}

/// One live file.
#[derive(Clone, Copy, Debug)]
pub struct ListedFile<'a> {
    /// Its absolute path.
    pub path: &'a str,
    /// Logical length.
    pub bytes: u64,
    /// Length with replicas or parity, if the input tells.
    pub raw_bytes: Option<u64>,
    /// Blocks or block groups.
    pub blocks: u32,
    /// Its owner.
    pub user: &'a str,
    /// Its group.
    pub group: &'a str,
    /// The modification time, in seconds since 1970.
    pub modified: i64,
}

/// Takes the files that one thread finds.
pub trait FileSink {
    /// Takes one file.
    fn file(&mut self, file: &ListedFile<'_>);

    /// Called after each batch of files. Breaking ends the listing.
    fn flush(&mut self) -> ControlFlow<()>;
}
