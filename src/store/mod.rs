//! Baselines on disk, or in memory for as long as the disk will not have them.

mod folder;
mod format;
mod history;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::trend::{Baseline, MAX_AGE, Mark};
use folder::Folder;
pub use format::{FormatError, decode};
pub use history::Comparison;

/// Checkpoints that can be compared with each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lineage {
    /// Absent for text listings.
    pub namespace_id: Option<u64>,
    /// What counted as small.
    pub small_file_limit: u64,
}

/// One nameservice's baselines.
pub struct Store {
    folder: Folder,
    entries: BTreeMap<(Lineage, u64), Entry>,
    unreadable: BTreeSet<PathBuf>,
    /// Why the folder cannot be written.
    trouble: Option<String>,
    /// The checkpoint last gone back to, above which the baselines are in doubt.
    restored: Option<(Lineage, u64)>,
}

struct Entry {
    mark: Mark,
    /// The contents, while they are not safe in a folder of ours.
    unsaved: Option<Vec<u8>>,
}

impl Store {
    /// Never fails: see [`Self::is_writable`].
    pub fn open(folder: PathBuf) -> Self {
        let mut store = Self {
            folder: Folder::new(folder),
            entries: BTreeMap::new(),
            unreadable: BTreeSet::new(),
            trouble: None,
            restored: None,
        };
        store.sync();
        if !store.folder.is_locked() {
            store.scan();
        }
        store
    }

    /// Whether the baselines would survive a restart.
    pub fn is_writable(&self) -> bool {
        self.trouble.is_none()
    }

    /// How many files in the folder are damaged, foreign or from a later release.
    pub fn unreadable_files(&self) -> usize {
        self.unreadable.len()
    }

    /// Takes the folder if it has become free, and writes whatever is still only in memory.
    pub fn sync(&mut self) {
        let trouble = self.try_sync().err().map(|error| error.to_string());
        let folder = self.folder.path().display();
        match (&self.trouble, &trouble) {
            (None, Some(error)) => {
                tracing::warn!(%folder, error, "cannot write the state folder; keeping baselines in memory")
            }
            (Some(_), None) => tracing::info!(%folder, "the state folder can be written again"),
            _ => {}
        }
        self.trouble = trouble;
        self.unreadable.retain(|file| file.exists());
    }

    /// The marks of a lineage's baselines, in order.
    pub fn marks(&self, lineage: Lineage) -> Vec<Mark> {
        self.entries.range((lineage, 0)..=(lineage, u64::MAX)).map(|(_, entry)| entry.mark).collect()
    }

    /// The mark that a checkpoint was given when first seen, under whichever size limit.
    pub fn first_seen(&self, namespace_id: Option<u64>, sequence: u64) -> Option<Mark> {
        let of_namespace = self.entries.iter().filter(|((lineage, _), _)| lineage.namespace_id == namespace_id);
        of_namespace.map(|(_, entry)| entry.mark).find(|mark| mark.sequence == sequence)
    }

    /// Adds or replaces a baseline.
    pub fn save(&mut self, lineage: Lineage, baseline: &Baseline) {
        let entry = Entry { mark: baseline.mark, unsaved: Some(format::encode(lineage, baseline)) };
        self.entries.insert((lineage, baseline.mark.sequence), entry);
        self.sync();
    }

    /// Forgets a baseline that cannot be read, until the next scan.
    fn load(&mut self, lineage: Lineage, sequence: u64) -> Option<Baseline> {
        let file = self.file(lineage, sequence);
        let loaded = match &self.entries.get(&(lineage, sequence))?.unsaved {
            Some(bytes) => decode(bytes).map_err(io::Error::other),
            None => folder::read(&file).and_then(|bytes| decode(&bytes).map_err(io::Error::other)),
        };
        let expected = loaded.and_then(|(found, baseline)| {
            let is_expected = (found, baseline.mark.sequence) == (lineage, sequence);
            is_expected.then_some(baseline).ok_or_else(|| io::Error::other(FormatError::Foreign))
        });
        expected
            .inspect_err(|error| {
                self.entries.remove(&(lineage, sequence));
                self.skip(&file, error);
            })
            .ok()
    }

    fn remove(&mut self, lineage: Lineage, sequence: u64) {
        self.entries.remove(&(lineage, sequence));
        self.folder.remove(&self.file(lineage, sequence));
    }

    /// Removes unreadable files and other lineages' baselines once they are too old to be of use.
    fn expire_all_but(&mut self, kept: Lineage) {
        let has_expired =
            |file: &Path| folder::age(file).is_some_and(|age| age > Duration::from_secs(MAX_AGE.unsigned_abs()));
        let others = self.entries.keys().filter(|(lineage, _)| *lineage != kept).copied();
        let expired: Vec<_> =
            others.filter(|&(lineage, sequence)| has_expired(&self.file(lineage, sequence))).collect();
        expired.into_iter().for_each(|(lineage, sequence)| self.remove(lineage, sequence));
        self.unreadable.iter().filter(|file| has_expired(file)).for_each(|file| self.folder.remove(file));
    }

    fn try_sync(&mut self) -> io::Result<()> {
        if self.folder.lock()? {
            self.scan();
        }
        for (&(lineage, sequence), entry) in &mut self.entries {
            if let Some(bytes) = &entry.unsaved {
                let file = self.folder.file(&file_name(lineage, sequence));
                self.folder.write(&file, bytes)?;
                self.unreadable.remove(&file);
                entry.unsaved = None;
            }
        }
        Ok(())
    }

    /// Adopts the files that have no entry yet.
    fn scan(&mut self) {
        let known: BTreeSet<PathBuf> =
            self.entries.keys().map(|&(lineage, sequence)| self.file(lineage, sequence)).collect();
        for file in self.folder.files().filter(|file| !known.contains(file)) {
            match self.adopt(&file) {
                Ok(()) => _ = self.unreadable.remove(&file),
                Err(error) => self.skip(&file, &error),
            }
        }
    }

    fn adopt(&mut self, file: &Path) -> io::Result<()> {
        let bytes = folder::read(file)?;
        let (lineage, mark) = format::decode_mark(&bytes).map_err(io::Error::other)?;
        if file != self.file(lineage, mark.sequence) {
            return Err(io::Error::other("its name does not match its contents"));
        }
        // The process that has the folder may remove the file at any time.
        let unsaved = (!self.folder.is_locked()).then_some(bytes);
        self.entries.insert((lineage, mark.sequence), Entry { mark, unsaved });
        Ok(())
    }

    fn skip(&mut self, file: &Path, error: &dyn fmt::Display) {
        if self.unreadable.insert(file.to_owned()) {
            tracing::warn!(file = %file.display(), %error, "skipping a state file");
        }
    }

    fn file(&self, lineage: Lineage, sequence: u64) -> PathBuf {
        self.folder.file(&file_name(lineage, sequence))
    }
}

fn file_name(Lineage { namespace_id, small_file_limit }: Lineage, sequence: u64) -> String {
    let namespace = namespace_id.map_or("listing".to_owned(), |id| id.to_string());
    format!("{namespace}-{small_file_limit}-{sequence:019}")
}
