//! Which file to read, and when. Nameservices take turns, so one image is read at a time.

mod candidate;
mod candidates;
mod chronicle;
mod events;
mod nameservice;
mod reading;
mod status;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use tokio::sync::watch;

use crate::config::Config;
pub use chronicle::{Admission, Chronicle};
pub use status::{Attempt, Served, Status};
use worker::Worker;

/// A copy raises thousands of events; this is the least time between the looks that they cause.
const EVENT_PAUSE: Duration = Duration::from_millis(50);

/// The handle of the threads that watch the folders.
///
/// They need no shutdown: they only read the folders, and their own writes are atomic.
pub struct Watcher {
    statuses: watch::Receiver<Vec<Status>>,
    config: watch::Sender<Arc<Config>>,
    bell: SyncSender<()>,
}

impl Watcher {
    /// Watches each nameservice's folder, with its state in a folder of its name below `state_folder`.
    pub fn start(folders: Vec<(String, PathBuf)>, state_folder: &Path, first: Arc<Config>, verify: bool) -> Self {
        let waiting = |(nameservice, folder)| Status { nameservice, folder, ..Status::default() };
        let (publisher, statuses) = watch::channel(folders.into_iter().map(waiting).collect::<Vec<_>>());
        let (config, configs) = watch::channel(first.clone());
        let (bell, ringing) = mpsc::sync_channel(1);
        let start = |place| Worker::start(place, &publisher, state_folder, (&first, verify), &bell);
        let nameservices = statuses.borrow().len();
        let mut workers: Vec<Worker> = (0..nameservices).map(start).collect();
        thread::spawn(move || {
            while !publisher.is_closed() {
                let config = configs.borrow().clone();
                workers.iter_mut().for_each(|worker| worker.give_turn(&config));
                if ringing.recv_timeout(config.poll_interval).is_ok() {
                    thread::sleep(EVENT_PAUSE);
                    _ = ringing.try_recv();
                }
            }
        });
        Self { statuses, config, bell }
    }

    /// Every nameservice's status as it is now. This never waits for a read.
    pub fn statuses(&self) -> Vec<Status> {
        self.statuses.borrow().clone()
    }

    /// Has the served results made again by new settings.
    pub fn configure(&self, config: Arc<Config>) {
        self.config.send_replace(config);
        _ = self.bell.try_send(());
    }

    /// Ends only if the thread that gives the turns has panicked.
    pub async fn died(&self) {
        self.config.closed().await;
    }
}
