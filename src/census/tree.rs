//! The directories of a checkpoint, numbered depth-first so that any subtree is one range.

use std::cmp::Ordering;
use std::iter;
use std::ops::Range;

use super::lexicon::{Lexicon, NameId};
use crate::config::PathPattern;

/// A directory of one [`Tree`]. It sorts after its ancestors and directly before its descendants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Directory(pub(super) u32);

impl Directory {
    /// `/`.
    pub const ROOT: Self = Self(0);

    /// Its place in an array that has an element for every directory.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Like [`Tree::span`], without its subdirectories.
    #[inline]
    pub fn own_span(self) -> Range<usize> {
        self.index()..self.index() + 1
    }
}

/// Names and nesting of all live directories.
#[derive(Debug)]
pub struct Tree {
    pub(super) nestings: Vec<Nesting>,
    pub(super) names: Vec<NameId>,
    pub(super) lexicon: Lexicon,
}

/// Packed, to ten bytes from twelve.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
pub(super) struct Nesting {
    pub parent: Directory,
    /// The first directory after the subtree.
    pub end: u32,
    pub depth: u16,
}

impl Tree {
    /// Homes, databases and data sets lie at this depth.
    pub const TENANT_DEPTH: usize = 2;

    /// Every directory, parents first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Directory> + ExactSizeIterator + Clone + use<> {
        self.subtree(Directory::ROOT)
    }

    /// `directory` and all below it, parents first.
    pub fn subtree(
        &self,
        directory: Directory,
    ) -> impl DoubleEndedIterator<Item = Directory> + ExactSizeIterator + Clone + use<> {
        (directory.0..self.nestings[directory.index()].end).map(Directory)
    }

    /// The indices of [`Self::subtree`].
    pub fn span(&self, directory: Directory) -> Range<usize> {
        directory.index()..self.nestings[directory.index()].end as usize
    }

    /// Whether `inner` is `outer` or lies below it.
    pub fn contains(&self, outer: Directory, inner: Directory) -> bool {
        self.span(outer).contains(&inner.index())
    }

    /// The part of `sorted` whose directories are in the subtree of `directory`.
    pub fn within<'a, T>(&self, directory: Directory, sorted: &'a [T], key: impl Fn(&T) -> Directory) -> &'a [T] {
        let Range { start, end } = self.span(directory);
        let first_from = |index: usize| sorted.partition_point(|item| key(item).index() < index);
        &sorted[first_from(start)..first_from(end)]
    }

    /// Those of `sorted` that lie below none of the others.
    pub fn outermost(&self, sorted: impl IntoIterator<Item = Directory>) -> Vec<Directory> {
        let mut kept: Vec<Directory> = sorted.into_iter().collect();
        kept.dedup_by(|inner, outer| self.contains(*outer, *inner));
        kept
    }

    /// Whether `directory` is one of `outermost`, which is sorted, or lies below one.
    pub fn is_within_any(&self, directory: Directory, outermost: &[Directory]) -> bool {
        let before = &outermost[..outermost.partition_point(|&outer| outer <= directory)];
        before.last().is_some_and(|&outer| self.contains(outer, directory))
    }

    /// The directories that are wanted, as are all above them; parents first. No others' children are looked at.
    pub fn descend(&self, mut is_wanted: impl FnMut(Directory) -> bool) -> Vec<Directory> {
        let (mut wanted, mut next) = (Vec::new(), 0);
        while let Some(nesting) = self.nestings.get(next as usize) {
            let directory = Directory(next);
            wanted.extend(is_wanted(directory).then_some(directory));
            next = if wanted.last() == Some(&directory) { next + 1 } else { nesting.end };
        }
        wanted
    }

    /// The directories directly in `directory`, in no particular order.
    pub fn children(&self, directory: Directory) -> impl Iterator<Item = Directory> + Clone {
        let end = self.nestings[directory.index()].end;
        let inside = move |number: u32| (number < end).then_some(Directory(number));
        iter::successors(inside(directory.0 + 1), move |child| inside(self.nestings[child.index()].end))
    }

    /// The directory above, unless this is the root.
    pub fn parent(&self, directory: Directory) -> Option<Directory> {
        (directory != Directory::ROOT).then(|| self.nestings[directory.index()].parent)
    }

    /// `directory`, its parent, and so on up to the root.
    pub fn ancestry(&self, directory: Directory) -> impl Iterator<Item = Directory> {
        iter::successors(Some(directory), |&below| self.parent(below))
    }

    /// The directory of [`Self::TENANT_DEPTH`] that this one lies in; or itself, if it is higher up.
    pub fn tenant(&self, directory: Directory) -> Directory {
        self.ancestry(directory).find(|&step| self.depth(step) <= Self::TENANT_DEPTH).unwrap_or(directory)
    }

    /// 0 for `/`, 2 for `/user/abc`.
    pub fn depth(&self, directory: Directory) -> usize {
        self.nestings[directory.index()].depth.into()
    }

    /// The last component of the path; empty for the root.
    pub fn name(&self, directory: Directory) -> &str {
        self.lexicon.get(self.names[directory.index()])
    }

    /// The directories whose names pass a test, parents first. This is quicker than asking each for its name.
    pub fn named(&self, test: impl Fn(&str) -> bool) -> impl Iterator<Item = Directory> {
        let passes = self.lexicon.test_all(test);
        self.all().filter(move |directory| passes(self.names[directory.index()]))
    }

    /// The absolute path, with no trailing slash but the root's.
    pub fn path(&self, directory: Directory) -> String {
        let mut names = Vec::with_capacity(self.depth(directory) + 1);
        names.extend(self.ancestry(directory).map(|step| self.name(step)));
        names.reverse();
        if directory == Directory::ROOT { "/".to_owned() } else { names.join("/") }
    }

    /// The directory at `path`. Doubled and trailing slashes are ignored.
    pub fn find(&self, path: &str) -> Option<Directory> {
        self.find_below(Directory::ROOT, path)
    }

    /// The same, with the path taken from `top`.
    pub fn find_below(&self, top: Directory, path: &str) -> Option<Directory> {
        path.split('/')
            .filter(|name| !name.is_empty())
            .try_fold(top, |parent, name| self.children(parent).find(|&child| self.name(child) == name))
    }

    /// The directories that match, each with what `{}` stood for.
    pub fn matching(&self, pattern: &PathPattern) -> Vec<(Directory, &str)> {
        pattern.steps().iter().fold(vec![(Directory::ROOT, "")], |found, step| {
            let children =
                found.into_iter().flat_map(|(parent, outer)| self.children(parent).map(move |child| (child, outer)));
            children
                .filter_map(|(child, outer)| {
                    let captured = step.capture(self.name(child))?;
                    Some((child, if captured.is_empty() { outer } else { captured }))
                })
                .collect()
        })
    }

    /// Compares two directories as their paths would, without building them.
    pub fn compare_paths(&self, a: Directory, b: Directory) -> Ordering {
        if self.contains(a, b) || self.contains(b, a) {
            return a.cmp(&b);
        }
        // The paths first differ in the names just below the closest common ancestor.
        let fork = |from: Directory, other: Directory| {
            let is_below_fork = |step: &Directory| self.contains(self.nestings[step.index()].parent, other);
            let branch = self.ancestry(from).find(is_below_fork).unwrap_or(from);
            (branch, branch != from)
        };
        self.compare_siblings(fork(a, b), fork(b, a))
    }

    /// By directory, its place among all paths. For most of a tree that is quicker than comparing them.
    pub fn path_ranks(&self) -> Vec<u32> {
        let (mut ranks, mut next) = (vec![0; self.nestings.len()], 1);
        let mut turns = vec![(Directory::ROOT, true)];
        while let Some((directory, is_below)) = turns.pop() {
            if is_below {
                let start = turns.len();
                turns.extend(self.children(directory).map(|child| (child, false)));
                turns.extend(self.children(directory).filter(|&it| self.span(it).len() > 1).map(|it| (it, true)));
                turns[start..].sort_unstable_by(|&a, &b| self.compare_siblings(b, a));
            } else {
                ranks[directory.index()] = next;
                next += 1;
            }
        }
        ranks
    }

    /// Each stands for itself or, with `true`, for what is below it: `a-b` sorts between `a` and `a/c`.
    fn compare_siblings(&self, a: (Directory, bool), b: (Directory, bool)) -> Ordering {
        let text = |(sibling, is_below): (Directory, bool)| self.name(sibling).bytes().chain(is_below.then_some(b'/'));
        text(a).cmp(text(b))
    }
}
