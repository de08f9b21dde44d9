//! Where each inode stands: in the live tree, kept by a snapshot, or nowhere.
//!
//! No record says so. A deleted directory still lists its children, so only reachability tells.

use foldhash::HashMap;

use super::ROOT_ID;
use super::id_map::{Finder, IdMap};
use super::membership::Membership;
use super::snapshots::{Removal, Snapshots};
use crate::census::Slot;
use crate::input::cores::Cores;
use crate::input::fault::Fault;
use crate::parallel::in_parallel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// In this live directory. The root is in itself.
    Live(Slot),
    /// Kept by a snapshot, and deleted from this live directory or from one that was below it.
    Held(Slot),
    Lost,
}

pub struct Links {
    parents: IdMap,
    /// For inodes that are nobody's child, the directory that they were deleted from.
    orphans: HashMap<u64, Slot>,
    /// Of the directories that have a list of children.
    slots: IdMap,
    /// Of those that have none, but are of interest to snapshots. These come last.
    further_slots: HashMap<u64, Slot>,
    slot_count: usize,
    /// The few directories that are not live. A table of all would cost a cache miss for each.
    deleted: HashMap<Slot, Standing>,
    pub snapshot_roots: Vec<Slot>,
    /// The removed inodes that have a place elsewhere, each with the live directory still charged.
    pub renamed: Vec<(Slot, Removal)>,
}

/// Of every directory, by slot. Until [`Self::settle`] has run, each names the directory directly above.
pub struct Standings(Vec<Standing>);

impl Standing {
    /// Of an inode that has this link, where `own` gives the settled standing of a directory.
    #[inline(always)]
    fn follow(self, own: impl FnOnce(Slot) -> Self) -> Self {
        let (Self::Live(directory) | Self::Held(directory)) = self else { return Self::Lost };
        match own(directory) {
            Self::Live(_) => self,
            other => other,
        }
    }
}

impl Links {
    pub fn new(membership: Membership, snapshots: &Snapshots, cores: &Cores) -> Result<(Self, Standings), Fault> {
        let Membership { parents, slots, directories } = membership;
        if parents.get(ROOT_ID).is_some() {
            return Err(Fault::corrupt("the root is inside another directory"));
        }
        let mut standings = Standings(vec![Standing::Lost; directories.len()]);
        let share = directories.len().div_ceil(cores.idle());
        in_parallel(directories.chunks(share).zip(standings.0.chunks_mut(share)), |(ids, standings)| {
            let mut finder = parents.finder();
            ids.iter().zip(standings).for_each(|(&id, link)| *link = finder.get(id).map_or(*link, Standing::Live));
        });
        let (orphans, further_slots, slot_count, deleted, snapshot_roots, renamed) = Default::default();
        let mut links = Self { parents, orphans, slots, further_slots, slot_count, deleted, snapshot_roots, renamed };
        links.snapshot_roots = snapshots.roots.keys().map(|&root| links.slot_of(root, &mut standings)).collect();
        // First, so that a deleted directory has its slot by the time that it is held.
        let formers: Vec<Slot> =
            snapshots.removed.iter().map(|removal| links.slot_of(removal.directory, &mut standings)).collect();
        let mut renamed = Vec::new();
        for (former, &removal) in formers.into_iter().zip(&snapshots.removed) {
            if !links.try_to_hold(removal.inode, former, &mut standings) {
                renamed.push((former, removal));
            }
        }
        standings.settle();
        links.slot_count = standings.0.len();
        let by_slot = (0..).map(Slot).zip(standings.0.iter().copied());
        links.deleted = by_slot.filter(|(_, standing)| !matches!(standing, Standing::Live(_))).collect();
        for (former, removal) in renamed {
            if let Standing::Live(home) | Standing::Held(home) = links.follow(Standing::Live(former)) {
                links.renamed.push((home, removal));
            }
        }
        Ok((links, standings))
    }

    pub fn slots(&self) -> usize {
        self.slot_count
    }

    pub fn is_childless(&self, slot: Option<Slot>) -> bool {
        slot.is_none_or(|slot| slot.index() + self.further_slots.len() >= self.slot_count)
    }

    pub fn locator(&self) -> Locator<'_> {
        Locator { links: self, parents: self.parents.finder(), slots: self.slots.finder() }
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        self.parents.bytes() + self.slots.bytes() + (self.deleted.capacity() * size_of::<(Slot, Standing)>()) as u64
    }

    /// Gives a directory the next slot, unless it has one.
    fn slot_of(&mut self, directory: u64, Standings(standings): &mut Standings) -> Slot {
        self.slots.get(directory).unwrap_or_else(|| {
            *self.further_slots.entry(directory).or_insert_with(|| {
                standings.push(self.parents.get(directory).map_or(Standing::Lost, Standing::Live));
                Slot(standings.len() as u32 - 1)
            })
        })
    }

    /// Hangs an inode that has no other place from the directory that it was deleted from.
    fn try_to_hold(&mut self, inode: u64, directory: Slot, Standings(standings): &mut Standings) -> bool {
        if self.parents.get(inode).is_some() || self.orphans.contains_key(&inode) {
            return false;
        }
        self.orphans.insert(inode, directory);
        if let Some(own) = self.slots.get(inode).or_else(|| self.further_slots.get(&inode).copied()) {
            standings[own.index()] = Standing::Held(directory);
        }
        true
    }

    #[inline(always)]
    fn follow(&self, link: Standing) -> Standing {
        link.follow(|directory| self.deleted.get(&directory).copied().unwrap_or(Standing::Live(directory)))
    }
}

impl Standings {
    /// A directory and those above it, short of the root, for as long as they are live.
    pub fn live_ancestry(&self, directory: Slot) -> impl Iterator<Item = Slot> {
        std::iter::successors(Some(directory), |below| match self.0[below.index()] {
            Standing::Live(parent) if parent != Slot::ROOT => Some(parent),
            _ => None,
        })
    }

    /// Follows every slot upwards, without recursion. Whatever hangs from a cycle is lost.
    fn settle(&mut self) {
        let mut is_visited = vec![false; self.0.len()];
        (self.0[0], is_visited[0]) = (Standing::Live(Slot::ROOT), true);
        let mut trail = Vec::new();
        for start in 0..self.0.len() {
            let mut slot = start;
            while !std::mem::replace(&mut is_visited[slot], true) {
                let link = std::mem::replace(&mut self.0[slot], Standing::Lost);
                trail.push((slot, link));
                if let Standing::Live(above) | Standing::Held(above) = link {
                    slot = above.index();
                }
            }
            while let Some((slot, link)) = trail.pop() {
                self.0[slot] = link.follow(|above| self.0[above.index()]);
            }
        }
    }
}

/// Looks up inodes on one thread, fastest in the order of the INODE section.
pub struct Locator<'a> {
    links: &'a Links,
    parents: Finder<'a>,
    slots: Finder<'a>,
}

impl Locator<'_> {
    #[inline(always)]
    pub fn standing(&mut self, id: u64) -> Standing {
        match self.parents.get(id) {
            Some(parent) => self.links.follow(Standing::Live(parent)),
            None => self.standing_of_orphan(id),
        }
    }

    /// A directory's own, if it has one.
    #[inline]
    pub fn slot(&mut self, id: u64) -> Option<Slot> {
        self.slots.get(id).or_else(|| self.links.further_slots.get(&id).copied())
    }

    #[cold]
    fn standing_of_orphan(&self, id: u64) -> Standing {
        match self.links.orphans.get(&id) {
            _ if id == ROOT_ID => Standing::Live(Slot::ROOT),
            Some(&former) => self.links.follow(Standing::Held(former)),
            None => Standing::Lost,
        }
    }
}
