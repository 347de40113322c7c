//! Ends work that takes too long.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use glisten_base::unpoisoned;

use crate::DispatchError;

/// A flag that tells every thread of a dispatch or a draw to give up. Generated code reads it in each loop.
#[derive(Default)]
pub struct Stop(AtomicU32);

impl Stop {
    #[inline]
    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed) != 0
    }

    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}

/// Sets a [`Stop`] when time is up. Its thread starts with the first limit, and serves all later ones.
#[derive(Default)]
pub struct Timer {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    stop: Stop,
    alarm: Mutex<Alarm>,
    changed: Condvar,
}

#[derive(Clone, Copy, Default)]
enum Alarm {
    #[default]
    Off,
    At(Instant),
    Retired,
}

impl Timer {
    /// Runs `work` with a flag that is set once `limit` has passed.
    pub fn limit(
        &mut self,
        limit: Option<Duration>,
        work: impl FnOnce(&Stop) -> Result<(), DispatchError>,
    ) -> Result<(), DispatchError> {
        let shared = &self.shared;
        shared.stop.0.store(0, Relaxed);
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        let (Some(limit), Some(deadline)) = (limit, deadline) else {
            return work(&shared.stop);
        };
        self.thread.get_or_insert_with(|| {
            let shared = shared.clone();
            std::thread::spawn(move || shared.watch())
        });
        shared.set(Alarm::At(deadline));
        let result = work(&shared.stop);
        shared.set(Alarm::Off);
        if shared.stop.is_set() {
            return Err(DispatchError::TimedOut(limit));
        }
        result
    }
}

impl Shared {
    fn set(&self, alarm: Alarm) {
        *unpoisoned(self.alarm.lock()) = alarm;
        self.changed.notify_one();
    }

    fn watch(&self) {
        let mut alarm = unpoisoned(self.alarm.lock());
        loop {
            match *alarm {
                Alarm::Off => alarm = unpoisoned(self.changed.wait(alarm)),
                Alarm::At(deadline) => match deadline.checked_duration_since(Instant::now()) {
                    Some(left) => alarm = unpoisoned(self.changed.wait_timeout(alarm, left)).0,
                    None => {
                        self.stop.0.store(1, Relaxed);
                        *alarm = Alarm::Off;
                    }
                },
                Alarm::Retired => return,
            }
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.shared.set(Alarm::Retired);
            // The thread cannot panic, so there is nothing to pass on.
            let _ = thread.join();
        }
    }
}
