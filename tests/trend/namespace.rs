//! A file system that does what HDFS does to inode ids: counts up, and keeps them over a rename.

use std::collections::BTreeMap;
use std::sync::Arc;

use hdfs_smallfiles_exporter::census::{
    Builder, Census, Conclusion, File, Origin, Owner, OwnerKey, Quota, Renames, Slot,
};
use hdfs_smallfiles_exporter::config::Config;
use hdfs_smallfiles_exporter::store::{Lineage, Store};
use hdfs_smallfiles_exporter::trend::{Growth, Mark};
use tempfile::TempDir;

pub const USERS: [&str; 4] = ["alice", "bob", "etl", "flume"];
pub const SMALL: u64 = 1000;
pub const LARGE: u64 = 500_000_000;

/// Files that were written together.
#[derive(Clone, Copy, Debug)]
pub struct Files {
    pub id: u64,
    pub count: u32,
    pub user: &'static str,
    pub bytes: u64,
}

/// Paths have no trailing slash, so the root's is empty.
#[derive(Clone, Debug)]
pub struct Namespace {
    pub directories: BTreeMap<String, Vec<Files>>,
    pub last_id: u64,
}

pub fn is_within(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Namespace {
    pub fn new() -> Self {
        Self { directories: BTreeMap::from([(String::new(), Vec::new())]), last_id: 0 }
    }

    pub fn write(&mut self, directory: &str, count: u32, user: &'static str, bytes: u64) {
        self.last_id += 1;
        let files = Files { id: self.last_id, count, user, bytes };
        self.make(directory).push(files);
    }

    /// Gives what was removed, by its path below `directory`.
    pub fn remove(&mut self, directory: &str) -> Vec<(String, Vec<Files>)> {
        let removed = self
            .directories
            .extract_if(directory.to_owned()..format!("{directory}0"), |path, _| is_within(path, directory));
        removed.map(|(path, files)| (path[directory.len()..].to_owned(), files)).collect()
    }

    /// Merges with whatever is at `to`.
    pub fn rename(&mut self, from: &str, to: &str) {
        for (rest, files) in self.remove(from) {
            self.make(&format!("{to}{rest}")).extend(files);
        }
    }

    pub fn trash(&mut self, directory: &str, user: &str) {
        self.rename(directory, &format!("/user/{user}/.Trash/Current{directory}"));
    }

    fn make(&mut self, directory: &str) -> &mut Vec<Files> {
        for (end, _) in directory.match_indices('/') {
            self.directories.entry(directory[..end].to_owned()).or_default();
        }
        self.directories.entry(directory.to_owned()).or_default()
    }
}

/// What `serve` does with each checkpoint, without the files.
pub struct Exporter {
    pub config: Arc<Config>,
    store: Store,
    _state: TempDir,
}

impl Exporter {
    pub fn new(yaml: &str) -> Self {
        let state = tempfile::tempdir().unwrap();
        Self {
            config: Arc::new(Config::parse(yaml).unwrap()),
            store: Store::open(state.path().to_owned()),
            _state: state,
        }
    }

    pub fn checkpoint(&mut self, namespace: &Namespace, time: i64) -> (Census, Vec<Growth>) {
        let lineage = Lineage { namespace_id: Some(1), small_file_limit: self.config.small_file_limit.0 };
        let comparison = self.store.comparison(lineage, Mark { sequence: time.unsigned_abs(), time, last_birth: 0 });
        let builder = Builder::new(self.config.clone(), comparison.cutoffs(), 0);
        let mut counter = builder.counter();
        let slots: BTreeMap<&str, Slot> =
            namespace.directories.keys().zip(0..).map(|(path, slot)| (&**path, Slot(slot))).collect();
        for (path, written) in &namespace.directories {
            let slot = slots[&**path];
            if let Some((parent, name)) = path.rsplit_once('/') {
                counter.directory(Some(slot), slots[parent], name.as_bytes(), Quota::default()).unwrap();
            }
            for &Files { id, count, user, bytes } in written {
                let owner = OwnerKey(USERS.iter().position(|&known| known == user).unwrap() as u64);
                (0..count)
                    .for_each(|_| counter.file(slot, owner, &File { bytes, raw_bytes: None, blocks: 1, birth: id }));
            }
        }
        counter.finish().unwrap();
        let origin = Origin { last_birth: namespace.last_id, image: None };
        let conclusion = Conclusion { origin, snapshot_roots: Vec::new(), renames: Renames::default() };
        let owner = |OwnerKey(key)| Some(Owner { user: USERS[key as usize].into(), group: "hadoop".into() });
        let (census, _) = builder.finish(conclusion, owner).unwrap();
        let growth = self.store.record(&comparison, &census);
        (census, growth)
    }
}
