//! How the host and a queue wait for each other. Fences, semaphores and events are all one thing here: a number.
//!
//! A device has one lock and one condition for all of them, so that a thread can sleep until any of several changes.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use glisten_base::unpoisoned;

use crate::Device;

#[derive(Default)]
pub(crate) struct Progress {
    is_lost: Mutex<bool>,
    changed: Condvar,
}

impl Progress {
    /// Comes after a change that a thread may be waiting for.
    pub fn announce(&self) {
        drop(self.is_lost.lock());
        self.changed.notify_all();
    }
}

/// Clones are the same number.
#[derive(Clone)]
pub struct Signal {
    value: Arc<AtomicU64>,
    progress: Arc<Progress>,
}

impl Signal {
    pub fn get(&self) -> u64 {
        self.value.load(SeqCst)
    }

    pub fn set(&self, value: u64) {
        self.value.store(value, SeqCst);
        self.progress.announce();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitError {
    TimedOut,
    Lost,
}

impl Device {
    pub fn signal(&self, value: u64) -> Signal {
        Signal {
            value: Arc::new(value.into()),
            progress: self.progress.clone(),
        }
    }

    /// Sleeps until `is_ready`, which may look at this device's signals and queries.
    pub fn wait(&self, limit: Duration, is_ready: impl Fn() -> bool) -> Result<(), WaitError> {
        let Progress { is_lost, changed } = &*self.progress;
        let is_lost = unpoisoned(is_lost.lock());
        let waits = |is_lost: &mut bool| !*is_lost && !is_ready();
        let (is_lost, outcome) = unpoisoned(changed.wait_timeout_while(is_lost, limit, waits));
        if *is_lost {
            Err(WaitError::Lost)
        } else if outcome.timed_out() {
            Err(WaitError::TimedOut)
        } else {
            Ok(())
        }
    }

    /// Ends every wait, now and later. A queue's thread then runs nothing more.
    pub fn lose(&self) {
        *unpoisoned(self.progress.is_lost.lock()) = true;
        self.progress.changed.notify_all();
    }

    pub fn is_lost(&self) -> bool {
        *unpoisoned(self.progress.is_lost.lock())
    }
}
