//! File-system events. They only bring the next look forward, since NFS sends none.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;
use std::time::SystemTime;

use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// Rings a bell when anything changes in a folder or its `current/`.
pub struct Events {
    folders: [PathBuf; 2],
    bell: SyncSender<()>,
    identities: [Option<(u64, Option<SystemTime>)>; 2],
    watcher: Option<RecommendedWatcher>,
}

impl Events {
    pub fn new(folder: &Path, bell: SyncSender<()>) -> Self {
        Self { folders: [folder.to_owned(), folder.join("current")], bell, identities: [None; 2], watcher: None }
    }

    /// Watches afresh if a folder has come or been replaced, which silently kills a watch.
    pub fn renew(&mut self) {
        let identity =
            |folder: &PathBuf| folder.metadata().ok().map(|metadata| (metadata.ino(), metadata.created().ok()));
        let identities = self.folders.each_ref().map(identity);
        if std::mem::replace(&mut self.identities, identities) != identities {
            let warn = |error: &_| tracing::warn!(folder = %self.folders[0].display(), %error, "cannot watch for events; only polling");
            self.watcher = self.watch().inspect_err(warn).ok();
        }
    }

    fn watch(&self) -> notify::Result<RecommendedWatcher> {
        let bell = self.bell.clone();
        // A full channel means that the bell is ringing already.
        let ring = move |_| _ = bell.try_send(());
        // The default also reports our own reads, which would ring without end.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let mut watcher = RecommendedWatcher::new(ring, config)?;
        for folder in self.folders.iter().filter(|folder| folder.is_dir()) {
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(watcher)
    }
}
