//! Which writer each directory's own files are from.

use std::collections::BTreeMap;
use std::ops::Range;

use super::cells::Cell;
use super::{Census, Directory, Tally, Tree};
use crate::writers::{HIVE_SCRATCH, Merging, Reach, Writer, is_staging_name};

/// Runs of directories that have one writer, or none. A table is one run, however many partitions it has.
#[derive(Debug, Default)]
pub(super) struct Authorship {
    /// Where each starts, ascending.
    runs: Vec<(Directory, Option<Writer>)>,
    /// The roots of what writers track, sorted.
    layouts: Vec<(Directory, Writer)>,
    /// By directory, of all its own files, chosen or not.
    merging: Vec<Merging>,
}

/// What the names of files show, gathered in the order of the tree.
#[derive(Default)]
pub(super) struct FileEvidence {
    by_majority: Authorship,
    /// The directories with any file that a writer tracks.
    tracked: Vec<(Directory, Writer)>,
}

/// What the names of directories show.
pub(super) struct DirectoryEvidence {
    layouts: Vec<(Directory, Writer)>,
    /// The outermost, sorted.
    pub staging: Vec<Directory>,
}

impl FileEvidence {
    /// A directory with no small files of its own continues the run before it.
    #[inline]
    pub fn note<'a>(&mut self, directory: Directory, cells: impl Iterator<Item = &'a Cell> + Clone) {
        let small_files: u32 = cells.clone().map(|cell| cell.tally.small_files).sum();
        let mut majority = None;
        let mut seen = 0u64;
        for writer in cells.clone().filter_map(|cell| cell.signature.writer) {
            // A directory can have thousands of owners, and so of cells.
            if seen & writer.bit() != 0 {
                continue;
            }
            seen |= writer.bit();
            if writer.tracks_files() {
                self.tracked.push((directory, writer));
            }
            // Half will do, since a lone data file often lies beside a `_SUCCESS`.
            let signed: u32 =
                cells.clone().filter(|cell| cell.signature.writer == Some(writer)).map(|cell| cell.signed_files).sum();
            majority = majority.max((signed * 2 >= small_files).then_some(writer));
        }
        let merging = cells.map(|cell| cell.signature.merging).max().filter(|_| seen.count_ones() == 1);
        self.by_majority.merging.push(merging.unwrap_or(Merging::Never));
        if small_files > 0 {
            self.by_majority.push(directory, majority);
        }
    }
}

impl DirectoryEvidence {
    pub fn of(tree: &Tree) -> Self {
        let scratch = tree.find(HIVE_SCRATCH);
        let mut staging: Vec<Directory> = tree.named(is_staging_name).chain(scratch).collect();
        staging.sort_unstable();
        let mut layouts = Vec::from_iter(scratch.zip(Writer::named("hive_scratch")));
        for directory in tree.named(|name| Writer::of_directory(name).is_some()) {
            let Some((writer, reach)) = Writer::of_directory(tree.name(directory)) else { continue };
            let has_child = |parent, name: &str| tree.children(parent).any(|child| tree.name(child) == name);
            let root = match reach {
                Reach::Here => Some(directory),
                Reach::Above(beside) => {
                    tree.parent(directory).filter(|&it| beside.iter().all(|name| has_child(it, name)))
                }
                Reach::AboveNamed(start) => tree.parent(directory).filter(|&it| tree.name(it).starts_with(start)),
            };
            layouts.extend(root.map(|root| (root, writer)).filter(|layout| layouts.last() != Some(layout)));
        }
        Self { layouts, staging: tree.outermost(staging) }
    }
}

impl Authorship {
    /// The innermost layout that a directory lies in decides. Outside any, its own files do.
    pub fn new(tree: &Tree, files: FileEvidence, directories: &DirectoryEvidence) -> Self {
        // A table keeps its list of files in `metadata`, beside the data.
        let claimed = |(directory, writer)| {
            (tree.parent(directory).filter(|_| tree.name(directory) == "metadata").unwrap_or(directory), writer)
        };
        let mut layouts: Vec<(Directory, Writer)> =
            files.tracked.into_iter().map(claimed).chain(directories.layouts.iter().copied()).collect();
        layouts.sort_unstable();
        layouts.dedup_by_key(|(root, _)| *root);

        let starts =
            layouts.iter().map(|&(root, _)| root).chain(files.by_majority.runs.iter().map(|&(start, _)| start));
        let ends = layouts.iter().map(|&(root, _)| Directory(tree.span(root).end as u32));
        let mut changes: Vec<Directory> =
            starts.chain(ends).filter(|change| change.index() < tree.all().len()).collect();
        changes.sort_unstable();
        let (mut authorship, mut open, mut coming) = (Self::default(), Vec::new(), layouts.iter().copied().peekable());
        for change in changes {
            while open.pop_if(|&mut (root, _)| !tree.contains(root, change)).is_some() {}
            open.extend(coming.next_if(|&(root, _)| root == change));
            // A run of files may reach past its layout, over directories that have no small files.
            let by_files = || files.by_majority.at(change).filter(|writer| !writer.tracks_files());
            authorship.push(change, open.last().map(|&(_, writer)| writer).or_else(by_files));
        }
        Self { layouts, merging: files.by_majority.merging, ..authorship }
    }

    /// The parts of a range of directories that have a writer.
    pub fn within(&self, span: Range<usize>) -> impl Iterator<Item = (Range<usize>, Writer)> {
        let first = self.runs.partition_point(|(start, _)| start.index() <= span.start).saturating_sub(1);
        let runs = &self.runs[first..];
        let ends = runs.iter().skip(1).map(|(next, _)| next.index()).chain([span.end]);
        let inside = runs.iter().zip(ends).take_while(move |((start, _), _)| start.index() < span.end);
        inside.filter_map(move |(&(start, writer), end)| {
            Some((start.index().max(span.start)..end.min(span.end), writer?))
        })
    }

    fn at(&self, directory: Directory) -> Option<Writer> {
        self.runs[..self.runs.partition_point(|&(start, _)| start <= directory)].last()?.1
    }

    #[inline]
    fn push(&mut self, start: Directory, writer: Option<Writer>) {
        if self.runs.last().and_then(|&(_, last)| last) != writer {
            self.runs.push((start, writer));
        }
    }
}

impl Census {
    /// A subtree's files, by the writers that are known. One that tracks files there is listed even with none.
    pub fn writers(&self, directory: Directory) -> BTreeMap<Writer, Tally> {
        let mut writers = BTreeMap::new();
        for (span, writer) in self.authorship.within(self.tree.span(directory)) {
            let tally = self.ledger.tally(span);
            if tally.small_files > 0 || writer.tracks_files() {
                *writers.entry(writer).or_default() += tally;
            }
        }
        writers
    }

    /// A subtree's files by the name of their writer, which is empty where none is known.
    pub fn writer_names(&self, directory: Directory) -> BTreeMap<&'static str, Tally> {
        let named = self.writers(directory).into_iter().filter_map(|(writer, tally)| Some((writer.name()?, tally)));
        let mut writers: BTreeMap<&str, Tally> = named.collect();
        writers.insert("", self.tally(directory) - writers.values().copied().sum());
        writers.retain(|_, tally| tally.files > 0);
        writers
    }

    /// The roots of the subtrees that writers keep track of, sorted. They can be nested.
    pub fn layouts(&self) -> &[(Directory, Writer)] {
        &self.authorship.layouts
    }

    /// The writer of a directory that has small files directly in it.
    #[inline]
    pub fn own_writer(&self, directory: Directory) -> Option<Writer> {
        self.authorship.at(directory)
    }

    /// How the files directly in a directory can be merged, as far as their names tell.
    #[inline]
    pub fn own_merging(&self, directory: Directory) -> Merging {
        self.authorship.merging[directory.index()]
    }

    /// The writer of the layout that a directory lies in, or else of most of its small files.
    pub fn writer(&self, directory: Directory) -> Option<Writer> {
        let of_layout = self.authorship.at(directory).filter(|writer| writer.tracks_files());
        let is_most = |(_, tally): &(Writer, Tally)| tally.small_files > self.small_files(directory) / 2;
        of_layout.or_else(|| self.writers(directory).into_iter().find(is_most).map(|(writer, _)| writer))
    }
}
