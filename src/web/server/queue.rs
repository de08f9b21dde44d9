//! A lock whose waiters need not go in order of arrival.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use tokio::sync::Notify;

/// Which waiter goes next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// A newcomer passes any backlog, which waits until arrivals slow down.
    NewestFirst,
    /// The newest and the oldest by turns: a newcomer passes a backlog, and
    /// nobody waits for ever.
    BothEnds,
}

pub(super) struct Queue {
    free: Notify,
    order: Order,
    oldest_next: AtomicBool,
}

impl Queue {
    pub fn new(order: Order) -> Self {
        let queue = Self { free: Notify::new(), order, oldest_next: AtomicBool::new(false) };
        queue.release();
        queue
    }

    /// Waits for the lock. A waiter that is dropped passes it on.
    pub async fn acquire(&self) {
        self.free.notified().await;
    }

    pub fn release(&self) {
        if self.order == Order::BothEnds && self.oldest_next.fetch_not(Relaxed) {
            self.free.notify_one();
        } else {
            self.free.notify_last();
        }
    }
}
