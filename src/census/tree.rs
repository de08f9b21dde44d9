//! The directories of a checkpoint, numbered depth-first so that any subtree is one range.

use std::cmp::Ordering;
use std::iter;
use std::ops::Range;

use super::CensusError;
use super::builder::{Node, Slot};
use crate::config::PathPattern;

/// HDFS allows 1,000 levels in a request, but moving a tree can make more.
pub const MAX_DEPTH: usize = 4_000;
/// HDFS allows 8,000 characters in a request, but moving a tree can make more.
pub const MAX_PATH_BYTES: usize = 64 << 10;

/// A directory of one [`Tree`]. It sorts after its ancestors and directly before its descendants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Directory(u32);

impl Directory {
    /// `/`.
    pub const ROOT: Self = Self(0);

    /// Its place in an array that has an element for every directory.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Names and nesting of all live directories.
#[derive(Debug)]
pub struct Tree {
    places: Vec<Place>,
    /// Where each directory's name starts in `names`, and where the last one ends.
    name_starts: Vec<u32>,
    names: String,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    parent: Directory,
    /// The first directory after the subtree.
    end: u32,
    depth: u16,
}

impl Tree {
    /// Numbers the nodes that hang from the root. Also gives each directory's slot.
    pub(super) fn order(nodes: &[Node], names: &str) -> Result<(Self, Vec<Slot>), CensusError> {
        let mut first_child = vec![Slot::ROOT; nodes.len()];
        let mut next_sibling = vec![Slot::ROOT; nodes.len()];
        // The root is nobody's child, so it can end each list.
        for (slot, node) in nodes.iter().enumerate().skip(1).rev().filter(|(_, node)| node.is_named()) {
            next_sibling[slot] = std::mem::replace(&mut first_child[node.parent.index()], Slot(slot as u32));
        }

        let mut slots = Vec::with_capacity(nodes.len());
        let mut places = Vec::with_capacity(nodes.len());
        slots.push(Slot::ROOT);
        places.push(Place { parent: Directory::ROOT, end: 1, depth: 0 });
        let mut open = vec![(Directory::ROOT, first_child[0], 0)];
        while let Some(&mut (parent, ref mut next, path_bytes)) = open.last_mut() {
            let slot = *next;
            let number = places.len() as u32;
            if slot == Slot::ROOT {
                places[parent.index()].end = number;
                open.pop();
                continue;
            }
            *next = next_sibling[slot.index()];
            let path_bytes = path_bytes + 1 + nodes[slot.index()].name().len();
            if open.len() > MAX_DEPTH || path_bytes > MAX_PATH_BYTES {
                return Err(CensusError::PathTooLong);
            }
            slots.push(slot);
            places.push(Place { parent, end: 0, depth: open.len() as u16 });
            open.push((Directory(number), first_child[slot.index()], path_bytes));
        }
        drop((first_child, next_sibling));

        let mut tree = Self {
            places,
            name_starts: Vec::with_capacity(slots.len() + 1),
            names: String::with_capacity(names.len()),
        };
        tree.name_starts.push(0);
        for slot in &slots {
            tree.names.push_str(&names[nodes[slot.index()].name()]);
            tree.name_starts.push(tree.names.len() as u32);
        }
        Ok((tree, slots))
    }

    /// Every directory, parents first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Directory> + ExactSizeIterator + Clone + use<> {
        self.subtree(Directory::ROOT)
    }

    /// `directory` and all below it, parents first.
    pub fn subtree(
        &self,
        directory: Directory,
    ) -> impl DoubleEndedIterator<Item = Directory> + ExactSizeIterator + Clone + use<> {
        (directory.0..self.places[directory.index()].end).map(Directory)
    }

    /// The indices of [`Self::subtree`].
    pub fn span(&self, directory: Directory) -> Range<usize> {
        directory.index()..self.places[directory.index()].end as usize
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

    /// The directories directly in `directory`, in no particular order.
    pub fn children(&self, directory: Directory) -> impl Iterator<Item = Directory> + Clone {
        let end = self.places[directory.index()].end;
        let inside = move |number: u32| (number < end).then_some(Directory(number));
        iter::successors(inside(directory.0 + 1), move |child| inside(self.places[child.index()].end))
    }

    /// The directory above, unless this is the root.
    pub fn parent(&self, directory: Directory) -> Option<Directory> {
        (directory != Directory::ROOT).then(|| self.places[directory.index()].parent)
    }

    /// `directory`, its parent, and so on up to the root.
    pub fn lineage(&self, directory: Directory) -> impl Iterator<Item = Directory> {
        iter::successors(Some(directory), |&below| self.parent(below))
    }

    /// 0 for `/`, 2 for `/user/abc`.
    pub fn depth(&self, directory: Directory) -> usize {
        self.places[directory.index()].depth.into()
    }

    /// The last component of the path; empty for the root.
    pub fn name(&self, directory: Directory) -> &str {
        let index = directory.index();
        &self.names[self.name_starts[index] as usize..self.name_starts[index + 1] as usize]
    }

    /// The absolute path, with no trailing slash but the root's.
    pub fn path(&self, directory: Directory) -> String {
        let mut names: Vec<&str> = self.lineage(directory).map(|step| self.name(step)).collect();
        names.reverse();
        if directory == Directory::ROOT { "/".to_owned() } else { names.join("/") }
    }

    /// The directory at `path`. Doubled and trailing slashes are ignored.
    pub fn find(&self, path: &str) -> Option<Directory> {
        path.split('/')
            .filter(|name| !name.is_empty())
            .try_fold(Directory::ROOT, |parent, name| self.children(parent).find(|&child| self.name(child) == name))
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
            let is_below_fork = |step: &Directory| self.contains(self.places[step.index()].parent, other);
            let branch = self.lineage(from).find(is_below_fork).unwrap_or(from);
            self.name(branch).bytes().chain((branch != from).then_some(b'/'))
        };
        fork(a, b).cmp(fork(b, a))
    }
}
