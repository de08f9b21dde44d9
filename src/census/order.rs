//! Puts directories and their cells from the order of slots into the order of the tree.
//!
//! These are a million reads from all over memory. Each loop does little else, so that the
//! processor has many of them under way at once.

use super::Directory;
use super::authorship::FileEvidence;
use super::builder::{Node, Placement, Slot};
use super::cells::PlacedCells;
use super::ledger::Ledger;
use super::lexicon::Lexicon;
use super::owners::Lot;
use super::tree::Nesting;
use crate::config::CountRules;

/// What lies below a directory of this depth is folded into it. HDFS allows 1,000 levels in a request, but moving a
/// tree can make any number.
pub const MAX_DEPTH: usize = 4_000;
/// Likewise for the length of a path, of which HDFS allows 8,000 characters in a request.
pub const MAX_PATH_BYTES: usize = 64 << 10;

/// The nodes that hang from the root, depth-first.
pub(super) struct Numbering {
    pub nestings: Vec<Nesting>,
    /// Of each of those.
    pub slots: Vec<Slot>,
    /// The nodes that lie too deep to be kept, each with the directory that it is folded into.
    pub folded: Vec<(Slot, Directory)>,
}

pub(super) fn number(nodes: &[Node], lexicon: &Lexicon) -> Numbering {
    // A counting sort by parent, after which a slot's children are at `starts[slot]..starts[slot + 1]`.
    let named = || nodes.iter().enumerate().filter(|(_, node)| node.is_named());
    let mut starts = vec![0; nodes.len() + 1];
    named().for_each(|(_, node)| starts[node.parent.index()] += 1);
    let is_parent: Vec<bool> = starts.iter().map(|&children| children > 0).collect();
    let mut total = 0u32;
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    let mut children = vec![Slot::ROOT; total as usize];
    for (slot, node) in named().rev() {
        starts[node.parent.index()] -= 1;
        children[starts[node.parent.index()] as usize] = Slot(slot as u32);
    }
    let children_of = |slot: Slot| children[starts[slot.index()] as usize..starts[slot.index() + 1] as usize].iter();

    let (mut nestings, mut slots) = (Vec::with_capacity(nodes.len()), Vec::with_capacity(nodes.len()));
    nestings.push(Nesting { parent: Directory::ROOT, end: 1, depth: 0 });
    slots.push(Slot::ROOT);
    let (mut open, mut folded) = (vec![(Directory::ROOT, 0, children_of(Slot::ROOT))], Vec::new());
    while let Some(&mut (parent, path_bytes, ref mut siblings)) = open.last_mut() {
        let number = nestings.len() as u32;
        let Some(&slot) = siblings.next() else {
            nestings[parent.index()].end = number;
            open.pop();
            continue;
        };
        nestings.push(Nesting { parent, end: number + 1, depth: open.len() as u16 });
        slots.push(slot);
        if !is_parent[slot.index()] {
            continue;
        }
        let path_bytes = path_bytes + 1 + lexicon.get(nodes[slot.index()].name).len();
        if has_room_below(open.len(), path_bytes) {
            open.push((Directory(number), path_bytes, children_of(slot)));
            continue;
        }
        let mut below: Vec<Slot> = children_of(slot).copied().collect();
        while let Some(inner) = below.pop() {
            folded.push((inner, Directory(number)));
            below.extend(children_of(inner));
        }
    }
    Numbering { nestings, slots, folded }
}

/// Whether the subdirectories of a directory with such a path are kept.
#[inline]
pub fn has_room_below(depth: usize, path_bytes: usize) -> bool {
    depth < MAX_DEPTH && path_bytes < MAX_PATH_BYTES
}

pub(super) fn placement(slots: &[Slot], folded: &[(Slot, Directory)], nodes: usize) -> Placement {
    let mut directories = vec![Placement::NOWHERE; nodes];
    (0..).zip(slots).for_each(|(number, slot)| directories[slot.index()] = number);
    folded.iter().for_each(|(slot, directory)| directories[slot.index()] = directory.0);
    Placement { directories, folded: folded.iter().map(|&(slot, _)| slot).collect() }
}

/// `is_left_out` has an element for each directory, or none.
pub(super) fn ledger(
    cells: PlacedCells,
    directories: usize,
    is_left_out: &[bool],
    (lots, rules): (&[Lot], &CountRules),
    has_reads: bool,
) -> (Ledger, FileEvidence) {
    let (mut ledger, mut evidence) =
        (Ledger::with_capacity(directories, cells.count(), has_reads), FileEvidence::default());
    cells.drain(|directory, first, further| {
        let cells = std::iter::once(first).chain(further.iter().map(|(_, cell)| cell));
        evidence.note(directory, cells.clone());
        ledger.push(cells, is_left_out.get(directory.index()) == Some(&true), lots, rules);
    });
    (ledger, evidence)
}
