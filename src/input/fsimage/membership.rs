//! The INODE_DIR section: which inodes are in which directory.

use super::container::Container;
use super::id_map::{Entries, IdMap, Repeated};
use super::records::{each_record, in_batches};
use super::snapshots::References;
use super::wire::Message;
use super::{Budget, ROOT_ID};
use crate::census::Slot;
use crate::input::Progress;
use crate::input::cores::Cores;
use crate::input::fault::Fault;
use crate::parallel::in_parallel;

/// Every directory that has children gets a slot.
pub struct Membership {
    /// The slot of each child's directory.
    pub parents: IdMap,
    /// The slot of each directory.
    pub slots: IdMap,
    /// The inode id of each slot.
    pub directories: Vec<u64>,
}

/// One thread's portion. Its slots count from 1 until the portions are joined; the root's is always 0.
#[derive(Default)]
struct Portion {
    entries: Entries,
    directories: Vec<u64>,
}

impl Membership {
    pub fn read(
        container: &Container,
        references: &References,
        inodes: u64,
        cores: &Cores,
        progress: &dyn Progress,
    ) -> Result<Self, Fault> {
        let (portions, _) = in_batches(container.streams("INODE_DIR", progress)?, cores, |batches| {
            let mut portion = Portion::default();
            // Each inode can be a child once and a parent once.
            let mut budget = Budget::new(inodes * 2);
            while let Some(batch) = batches.next()? {
                each_record(batch, |entry| portion.add(entry, references, &mut budget))?;
            }
            Ok(portion)
        })?;

        let mut directories = vec![ROOT_ID];
        let mut parts = Vec::new();
        for Portion { mut entries, directories: own } in portions {
            let before = directories.len() as u32 - 1;
            entries.change_slots(|slot| if slot == Slot::ROOT { slot } else { Slot(before + slot.0) });
            directories.extend(own);
            parts.push(entries);
        }
        let parents = IdMap::build(parts, cores)
            .map_err(|Repeated(id)| Fault::corrupt(format_args!("inode {id} has two parents")))?;
        let share = directories.len().div_ceil(cores.idle());
        let parts = in_parallel(directories.chunks(share).zip((0..).step_by(share)), |(ids, first)| {
            let mut entries = Entries::default();
            ids.iter().zip(first..).for_each(|(&id, slot)| entries.push(id, Slot(slot)));
            entries
        });
        let slots = IdMap::build(parts, cores)
            .map_err(|Repeated(id)| Fault::corrupt(format_args!("directory {id} has two lists of children")))?;
        Ok(Self { parents, slots, directories })
    }
}

impl Portion {
    #[inline]
    fn add(&mut self, mut entry: Message<'_>, references: &References, budget: &mut Budget) -> Result<(), Fault> {
        let slot = match entry.take_number(1)?.map_or_else(|| entry.number(1), Ok)? {
            0 => return Err(Fault::corrupt("a record is empty")),
            ROOT_ID => Slot::ROOT,
            directory => {
                budget.spend()?;
                self.directories.push(directory);
                Slot(self.directories.len() as u32)
            }
        };
        entry.fields(|number, children| match number {
            2 | 3 => children.numbers(
                #[inline(always)]
                |child| {
                    let id = if number == 2 { child } else { references.inode(child)? };
                    budget.spend().map(|()| self.entries.push(id, slot))
                },
            ),
            _ => Ok(()),
        })
    }
}
