//! A thread for one nameservice. A call into a dead mount cannot be cancelled, so it must hold up nobody else.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use tokio::sync::watch;

use super::Status;
use super::events::Events;
use super::nameservice::Nameservice;
use crate::config::Config;
use crate::input::{Progress, ReadOptions, unresponsive};

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How long the others wait for one that has begun no read, and for one that has.
const PATIENCE: [Duration; 2] = [Duration::from_secs(5), Duration::from_mins(2)];
/// Before this, a slow answer is no failure.
const SILENCE: Duration = Duration::from_secs(30);
/// A read that has gained less than this within the patience will not end in any useful time.
const LEAST_PROGRESS: u64 = 16 << 20;

/// The end of a nameservice's thread that gives it its turns.
pub struct Worker {
    place: usize,
    publisher: watch::Sender<Vec<Status>>,
    turns: Sender<Arc<Config>>,
    ends: Receiver<()>,
    /// The bytes that its reads have taken in this turn.
    progress: Arc<BytesRead>,
    /// When it last got on, and how far, while it has not ended its turn.
    busy: Option<(Instant, u64)>,
}

/// In the present turn.
#[derive(Debug, Default)]
struct BytesRead(AtomicU64);

impl Progress for BytesRead {
    fn advance(&self, bytes: u64) {
        self.0.fetch_add(bytes, Ordering::Relaxed);
    }
}

impl Worker {
    /// For the nameservice at `place` among the publisher's.
    pub fn start(
        place: usize,
        publisher: &watch::Sender<Vec<Status>>,
        state_folder: &Path,
        (config, verify): (&Arc<Config>, bool),
        bell: &SyncSender<()>,
    ) -> Self {
        let ((turns, given), (ended, ends)) = (mpsc::channel::<Arc<Config>>(), mpsc::channel());
        let (status, config, own_publisher) = (publisher.borrow()[place].clone(), config.clone(), publisher.clone());
        let (mut events, state_folder) =
            (Events::new(&status.folder, bell.clone()), state_folder.join(&status.nameservice));
        let (progress, bell) = (Arc::new(BytesRead::default()), bell.clone());
        let options = ReadOptions::new(Arc::new(config.count_rules()), verify);
        let options = ReadOptions { progress: progress.clone(), ..options };
        thread::spawn(move || {
            let mut nameservice = Nameservice::new(status, state_folder, config, options);
            for config in given {
                events.renew();
                nameservice.configure(&config);
                nameservice.look();
                // The old result is freed after the swap, so that no scrape waits for that.
                let mut status = nameservice.status.clone();
                own_publisher.send_modify(|statuses| std::mem::swap(&mut statuses[place], &mut status));
                drop(status);
                // So that the first page need not wait for it.
                nameservice.status.served.iter().for_each(|served| _ = served.briefing());
                _ = ended.send(());
                if nameservice.has_backlog {
                    _ = bell.try_send(());
                }
            }
        });
        Self { place, publisher: publisher.clone(), turns, ends, progress, busy: None }
    }

    /// Has it look at its folder, and waits for as long as it gets on. One that is still stuck is passed over.
    pub fn give_turn(&mut self, config: &Arc<Config>) {
        if self.busy.is_some() && self.ends.try_recv().is_ok() {
            self.busy = None;
        }
        let (since, position) = self.busy.get_or_insert_with(|| {
            self.progress.0.store(0, Ordering::Relaxed);
            _ = self.turns.send(config.clone());
            (Instant::now(), 0)
        });
        loop {
            let now = self.progress.0.load(Ordering::Relaxed);
            if now.abs_diff(*position) >= LEAST_PROGRESS {
                (*since, *position) = (Instant::now(), now);
            }
            if since.elapsed() >= PATIENCE[usize::from(now > 0)] {
                break;
            }
            match self.ends.recv_timeout(CHECK_INTERVAL) {
                Ok(()) => return self.busy = None,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        if since.elapsed() >= SILENCE {
            self.publisher.send_modify(|statuses| fail(&mut statuses[self.place]));
        }
    }
}

/// The thread's own status replaces this, should it ever go on.
fn fail(status: &mut Status) {
    let error = unresponsive(&status.folder);
    if status.problem.replace(error.clone()).as_ref() != Some(&error) {
        tracing::error!(nameservice = status.nameservice, %error, "going on without a nameservice");
    }
    status.has_looked = true;
}
