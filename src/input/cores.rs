//! The cores that one read may use.
//!
//! MD5 cannot be split, so it keeps one to itself. Once it is done, decoding gets that one too.

use std::sync::{Condvar, Mutex};

const POISONED: &str = "nothing panics while counting cores";

pub struct Cores {
    count: usize,
    idle: Mutex<usize>,
    freed: Condvar,
}

/// One core, until this is dropped.
pub struct Core<'a>(&'a Cores);

impl Cores {
    pub fn new(count: usize) -> Self {
        Self { count, idle: Mutex::new(count), freed: Condvar::new() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// For work that is too brief to wait for more.
    pub fn idle(&self) -> usize {
        *self.idle.lock().expect(POISONED)
    }

    /// Waits for a core.
    pub fn occupy(&self) -> Core<'_> {
        *self.freed.wait_while(self.idle.lock().expect(POISONED), |idle| *idle == 0).expect(POISONED) -= 1;
        Core(self)
    }
}

impl Drop for Core<'_> {
    fn drop(&mut self) {
        *self.0.idle.lock().expect(POISONED) += 1;
        self.0.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;
    use crate::parallel::in_parallel;

    #[test]
    fn threads_take_turns_on_the_cores_that_are_left() {
        let cores = Cores::new(2);
        let (hashing, alone) = (cores.occupy(), Mutex::new(()));
        in_parallel(0..8, |_| {
            let (_core, _alone) = (cores.occupy(), alone.try_lock().unwrap());
            thread::yield_now();
            assert_eq!(cores.idle(), 0);
        });
        drop(hashing);
        assert_eq!(cores.idle(), 2);
    }
}
