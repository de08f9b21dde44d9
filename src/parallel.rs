//! Work on threads that end with it. A pool would keep their stacks and heaps between checkpoints.

use std::panic;
use std::thread::{self, ScopedJoinHandle};

/// Applies `work` to each item on a thread of its own, and gives the results in order.
pub fn in_parallel<T: Send, R: Send>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let mut items = items.into_iter();
    let first = items.next();
    thread::scope(|scope| {
        let others: Vec<_> = items.map(|item| scope.spawn(|| work(item))).collect();
        first.map(&work).into_iter().chain(others.into_iter().map(result_of)).collect()
    })
}

/// Does two things at once.
pub fn both<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let beside = scope.spawn(beside);
        (here(), result_of(beside))
    })
}

/// Waits for a thread, and passes on its panic.
pub fn result_of<R>(thread: ScopedJoinHandle<'_, R>) -> R {
    thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
}
