//! The pass over the INODE section that makes a census.

use super::inode::{DirectoryRecord, FileRecord, Inode, InodeKind};
use super::links::{Locator, Standing};
use super::records::{each_record, in_batches};
use super::wire::Message;
use super::{Image, ROOT_ID, Survey};
use crate::census::{
    Arrival, Builder, Charge, Conclusion, Counter, Departure, File, ImageFacts, Origin, Renames, Slot, Terms,
};
use crate::input::Progress;
use crate::input::cores::Cores;
use crate::input::fault::Fault;

/// What the pass finds besides the tallies.
#[derive(Default)]
struct Findings {
    roots: u64,
    lost: u64,
    held_files: u64,
    held_blocks: u64,
    renames: Renames,
}

/// One thread of the pass.
struct Pass<'a> {
    survey: &'a Survey,
    /// Only a list names the owners of directories.
    is_for_list: bool,
    counter: Counter<'a>,
    findings: Findings,
}

impl Image {
    /// Counts every inode, and checks that the sections agree with each other.
    pub(super) fn count_inodes(
        &self,
        survey: &Survey,
        terms: &Terms,
        progress: &dyn Progress,
        cores: &Cores,
        is_for_list: bool,
    ) -> Result<(Builder, Conclusion), Fault> {
        let builder = Builder::new(terms.clone(), survey.links.slots(), survey.links.bytes())?;
        let (findings, records) = in_batches(self.inode_streams(progress)?, cores, |batches| {
            let mut pass = Pass { survey, is_for_list, counter: builder.counter(), findings: Findings::default() };
            let mut locator = survey.links.locator();
            while let Some(batch) = batches.next()? {
                if batch.start.records > self.inodes {
                    return Err(self.miscounted("more"));
                }
                each_record(
                    batch,
                    #[inline(always)]
                    |record| pass.count(record, &mut locator),
                )?;
                pass.counter.flush()?;
            }
            pass.counter.finish()?;
            Ok(pass.findings)
        })
        .map_err(|fault| fault.at(self.container.section("INODE")))?;

        let sum = |figure: fn(&Findings) -> u64| findings.iter().map(figure).sum::<u64>();
        if records != self.inodes {
            return Err(self.miscounted(records));
        }
        if sum(|found| found.roots) != 1 {
            return Err(Fault::corrupt("it does not have exactly one root directory"));
        }
        // A NameNode can leak a few inodes and carry on. Many mean that INODE_DIR is damaged.
        let lost = sum(|found| found.lost);
        if lost * 1000 > self.inodes {
            return Err(Fault::corrupt(format_args!("{lost} of {records} inodes are in no directory and no snapshot")));
        }
        let facts = ImageFacts {
            namespace_id: self.header.namespace_id,
            transaction_id: self.header.transaction_id,
            inodes: self.inodes,
            last_inode_id: self.header.last_inode_id,
            snapshot_only_files: sum(|found| found.held_files),
            snapshot_only_blocks: sum(|found| found.held_blocks),
        };
        let mut renames = Renames::default();
        for found in findings {
            renames.departures.extend(found.renames.departures);
            renames.files.extend(found.renames.files);
            renames.arrivals.extend(found.renames.arrivals);
        }
        let roots = survey.links.snapshot_roots.iter().copied().zip(survey.snapshots.roots.values().cloned());
        let policy_names = survey.policies.names.clone();
        Ok((
            builder,
            Conclusion { origin: Origin::Image(facts), snapshot_roots: roots.collect(), renames, policy_names },
        ))
    }

    fn miscounted(&self, found: impl std::fmt::Display) -> Fault {
        Fault::corrupt(format_args!("its header promises {} inodes, but it holds {found}", self.inodes))
    }
}

impl Pass<'_> {
    #[inline(always)]
    fn count(&mut self, record: Message<'_>, locator: &mut Locator<'_>) -> Result<(), Fault> {
        let inode = Inode::decode(record)?;
        let standing = locator.standing(inode.id);
        let slot = if inode.kind == InodeKind::Directory { locator.slot(inode.id) } else { None };
        let has_arrived = |parent| self.survey.renames.arrival(parent, inode.name).is_some();
        let is_unusual = match (inode.kind, standing) {
            (InodeKind::File, Standing::Live(parent)) => {
                let file = FileRecord::decode(inode.body)?;
                let history = self.survey.snapshots.files.get(&inode.id);
                let raw_bytes = self.survey.policies.raw_bytes(&file, history)?;
                self.counter.file(
                    parent,
                    file.access.owner(),
                    &File {
                        name: inode.name,
                        bytes: file.bytes,
                        raw_bytes,
                        blocks: file.blocks,
                        redundancy: file.redundancy(),
                        birth: inode.id,
                        modified: file.modified,
                        accessed: file.accessed,
                    },
                );
                file.is_open || history.is_some() || has_arrived(parent)
            }
            (InodeKind::Directory, Standing::Live(parent)) if inode.id != ROOT_ID => {
                let directory = DirectoryRecord::decode(inode.body)?;
                self.counter.directory(slot, parent, inode.name, directory.quota)?;
                self.counter.directory_date(directory.modified);
                self.counter.directory_birth(slot.unwrap_or(parent), directory.access.owner(), inode.id);
                if self.survey.links.is_childless(slot) {
                    self.counter.possibly_empty(slot, directory.access.owner(), directory.modified);
                } else if self.is_for_list {
                    self.counter.owner(directory.access.owner());
                }
                has_arrived(parent)
            }
            _ => true,
        };
        if is_unusual || !self.survey.renames.departures(inode.id).is_empty() {
            self.charge(record, standing, slot)?;
        }
        Ok(())
    }

    /// Accounts for all that the tallies of live files and directories leave out.
    #[cold]
    fn charge(&mut self, record: Message<'_>, standing: Standing, slot: Option<Slot>) -> Result<(), Fault> {
        let Survey { policies, snapshots, renames, .. } = self.survey;
        // Decoding it again here lets the usual inode stay in registers.
        let inode = Inode::decode(record)?;
        let is_file = inode.kind == InodeKind::File;
        let file = if is_file { FileRecord::decode(inode.body)? } else { FileRecord::default() };
        let history = snapshots.files.get(&inode.id);
        let quota_bytes = policies.quota_bytes(&file, history)?;
        let cut_blocks = history.map_or(Ok(0), |history| history.blocks_cut_from(&file))?;
        let objects = 1 + u64::from(file.blocks);
        self.findings.held_blocks += cut_blocks;
        match standing {
            Standing::Live(root) if inode.id == ROOT_ID => {
                self.findings.roots += 1;
                let directory = DirectoryRecord::decode(inode.body)?;
                self.counter.quota(root, directory.quota);
                self.counter.owner(directory.access.owner());
                self.counter.directory_date(directory.modified);
            }
            Standing::Live(parent) => {
                let raw_bytes = quota_bytes.saturating_sub(policies.raw_bytes(&file, history)?.unwrap_or(0));
                let symlinks = u64::from(inode.kind == InodeKind::Symlink);
                let left = renames.departures(inode.id).first().filter(|_| is_file);
                self.findings.renames.files.extend(left.map(|&(from, _)| (from, parent, objects)));
                let charge = Charge {
                    symlinks,
                    raw_bytes,
                    open_files: file.is_open.into(),
                    held_objects: cut_blocks,
                    ..Charge::default()
                };
                self.counter.charge(parent, charge);
                let arrival = |snapshot| Arrival { parent, subtree: slot, raw_bytes: quota_bytes, snapshot };
                self.findings.renames.arrivals.extend(renames.arrival(parent, inode.name).map(arrival));
            }
            Standing::Held(home) => {
                self.findings.held_files += u64::from(is_file);
                self.findings.held_blocks += u64::from(file.blocks);
                let (held_files, held_objects) = (is_file.into(), objects + cut_blocks);
                let charge = Charge { held_files, held_objects, names: 1, raw_bytes: quota_bytes, ..Charge::default() };
                self.counter.charge(home, charge);
            }
            Standing::Lost => self.findings.lost += 1,
        }
        for &(from, snapshot) in renames.departures(inode.id) {
            match (standing, slot) {
                (Standing::Live(_), Some(subtree)) => {
                    self.findings.renames.departures.push(Departure { from, subtree, snapshot })
                }
                _ => self.counter.charge(from, Charge { names: 1, raw_bytes: quota_bytes, ..Charge::default() }),
            }
        }
        Ok(())
    }
}
