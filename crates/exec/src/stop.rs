//! Ends work that takes too long.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::DispatchError;

/// A flag that tells every thread of a dispatch or a draw to give up. Generated code reads it in each loop.
#[derive(Default)]
pub struct Stop(AtomicU32);

impl Stop {
    /// Runs `work` with a flag that is set once `limit` has passed.
    pub fn after<T>(
        limit: Option<Duration>,
        work: impl FnOnce(&Stop) -> T,
    ) -> Result<T, DispatchError> {
        let stop = &Stop::default();
        let Some(limit) = limit else {
            return Ok(work(stop));
        };
        let result = std::thread::scope(|scope| {
            let (_done, finished) = mpsc::channel::<()>();
            scope.spawn(move || {
                if finished.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                    stop.0.store(1, Relaxed);
                }
            });
            work(stop)
        });
        if stop.is_set() {
            Err(DispatchError::TimedOut(limit))
        } else {
            Ok(result)
        }
    }

    #[inline]
    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed) != 0
    }

    pub(crate) fn address(&self) -> usize {
        self.0.as_ptr().expose_provenance()
    }
}
