//! Open connections: their cap, their deadlines, and each address's share.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard, watch};
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::{Instant, sleep_until};

use super::queue::{Order, Queue};

/// Half of the usual 1,024 descriptors, so that checkpoints can still be read.
pub(super) const MAX_CONNECTIONS: usize = 512;

/// How long the server waits for a client. These are totals, not gaps between
/// bytes, so trickling gains nothing.
#[derive(Clone, Copy)]
pub(super) struct Timeouts {
    /// For the TLS handshake and the first request's headers.
    pub first_request: Duration,
    /// For reading a response, idling, and the next request's headers.
    pub next_request: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self {
            first_request: Duration::from_secs(10),
            // Not 30 or 60: at a usual scrape interval, closing would race with reuse.
            next_request: Duration::from_secs(45),
        }
    }
}

/// Every open connection, each with the task that serves it.
pub(super) struct Connections {
    tasks: JoinSet<()>,
    open: HashMap<Id, (AbortHandle, Arc<Connection>)>,
    timeouts: Timeouts,
}

impl Connections {
    pub fn new(timeouts: Timeouts) -> Self {
        Self { tasks: JoinSet::new(), open: HashMap::new(), timeouts }
    }

    /// Runs `serve` until it ends, its client is too slow, or it is evicted.
    pub fn spawn<F>(&mut self, ip: IpAddr, serve: impl FnOnce(Arc<Connection>) -> F)
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let origin = origin(ip);
        let mut peers = self.open.values().map(|(_, connection)| &connection.peer);
        let peer = peers.find(|peer| peer.origin == origin).cloned();
        let connection = Arc::new(Connection {
            peer: peer.unwrap_or_else(|| Arc::new(Peer::new(origin))),
            state: watch::Sender::new(State::now(Phase::Opening)),
        });
        let expiry = expiry(connection.state.subscribe(), self.timeouts);
        let serving = serve(Arc::clone(&connection));
        let task = self.tasks.spawn(async {
            tokio::select! {
                () = serving => {}
                () = expiry => {}
            }
        });
        self.open.insert(task.id(), (task, connection));
    }

    /// Waits for a connection to end, and forgets it.
    pub async fn reap(&mut self) {
        let id = match self.tasks.join_next_with_id().await {
            Some(Ok((id, ()))) => id,
            Some(Err(error)) => error.id(),
            None => std::future::pending().await,
        };
        self.open.remove(&id);
    }

    /// Evicts at the cap. Queueing instead would let idlers hold up a scrape.
    pub async fn make_room(&mut self) {
        if self.open.len() >= MAX_CONNECTIONS {
            self.evict().await;
        }
    }

    /// Closes the longest idle connection of the address that has the most.
    pub async fn evict(&mut self) {
        let victim = self.open.values().max_by_key(|(_, connection)| {
            let State { phase, since } = *connection.state.borrow();
            let held = Arc::strong_count(&connection.peer);
            (held, phase != Phase::Working, Reverse(since))
        });
        if let Some((task, _)) = victim {
            task.abort();
            let id = task.id();
            while self.open.contains_key(&id) {
                self.reap().await;
            }
        }
    }
}

/// What counts as one address. An IPv6 host is free to use its whole /64.
pub(super) fn origin(ip: IpAddr) -> IpAddr {
    match ip.to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() & (u128::MAX << 64)).into(),
        ip @ IpAddr::V4(_) => ip,
    }
}

/// Completes when the client has kept the server waiting for too long.
async fn expiry(mut state: watch::Receiver<State>, timeouts: Timeouts) {
    loop {
        let State { phase, since } = *state.borrow_and_update();
        let limit = match phase {
            Phase::Opening => Some(timeouts.first_request),
            Phase::Answered => Some(timeouts.next_request),
            Phase::Queued | Phase::Working => None,
        };
        tokio::select! {
            () = sleep_until(since + limit.unwrap_or_default()), if limit.is_some() => return,
            Ok(()) = state.changed() => {}
            else => return,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// No request has arrived yet.
    Opening,
    /// A request waits behind others. A flood looks like this, so it is no
    /// safer from eviction than an idle connection.
    Queued,
    /// A request has its address's turn.
    Working,
    /// The response is the client's to read.
    Answered,
}

#[derive(Clone, Copy)]
struct State {
    phase: Phase,
    since: Instant,
}

impl State {
    fn now(phase: Phase) -> Self {
        let since = Instant::now();
        Self { phase, since }
    }
}

/// The queues of one address. Only the head of each joins the server's own
/// queue, which makes addresses take turns. Each connection holds one reference.
struct Peer {
    origin: IpAddr,
    passwords: Queue,
    requests: Queue,
    refusals: Mutex<()>,
}

impl Peer {
    fn new(origin: IpAddr) -> Self {
        Self {
            origin,
            passwords: Queue::new(Order::NewestFirst),
            requests: Queue::new(Order::BothEnds),
            refusals: Mutex::new(()),
        }
    }
}

/// One client connection.
pub(super) struct Connection {
    peer: Arc<Peer>,
    state: watch::Sender<State>,
}

impl Connection {
    pub fn enter(&self, phase: Phase) {
        self.state.send_replace(State::now(phase));
    }

    /// Waits for this address's turn to have a password checked.
    pub async fn password_turn(&self) -> Turn<'_> {
        self.turn(&self.peer.passwords).await
    }

    /// Waits for this address's turn to call the handler.
    pub async fn request_turn(&self) -> Turn<'_> {
        self.turn(&self.peer.requests).await
    }

    /// Waits for this address's turn to be refused.
    pub async fn refusal_turn(&self) -> MutexGuard<'_, ()> {
        self.peer.refusals.lock().await
    }

    async fn turn<'a>(&'a self, queue: &'a Queue) -> Turn<'a> {
        queue.acquire().await;
        self.enter(Phase::Working);
        Turn { connection: self, queue }
    }
}

/// The head of a queue, given up on drop.
pub(super) struct Turn<'a> {
    connection: &'a Connection,
    queue: &'a Queue,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.connection.enter(Phase::Queued);
        self.queue.release();
    }
}
