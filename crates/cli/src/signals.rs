//! Holds back Ctrl-C and its kin while a file is replaced, so that they leave no temporary file.
//!
//! Signals are blocked, never handled: each still does in the end what it would have done, or nothing if it is ignored.

#[cfg(not(unix))]
pub use elsewhere::{cover_all_threads, held_back};
#[cfg(unix)]
pub use unix::{cover_all_threads, held_back};

#[cfg(unix)]
mod unix {
    use std::sync::RwLock;

    use nix::sys::signal::{SigSet, SigmaskHow, Signal, raise};

    /// Read by each thread that is writing a file, and written to let a signal through.
    static WRITING: RwLock<()> = RwLock::new(());

    fn endings() -> SigSet {
        SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP])
    }

    pub fn held_back<T>(work: impl FnOnce() -> T) -> T {
        let _writing = WRITING.read();
        let before = endings().thread_swap_mask(SigmaskHow::SIG_BLOCK);
        let result = work();
        if let Ok(mask) = before {
            _ = mask.thread_set_mask();
        }
        result
    }

    /// Comes before other threads start, any of which could take a signal. One more thread then takes them all.
    pub fn cover_all_threads() {
        let relay = || {
            while let Ok(signal) = endings().wait() {
                let _quiet = WRITING.write();
                _ = endings().thread_unblock();
                _ = raise(signal);
                _ = endings().thread_block();
            }
        };
        _ = endings().thread_block();
        if std::thread::Builder::new().spawn(relay).is_err() {
            _ = endings().thread_unblock();
        }
    }
}

#[cfg(not(unix))]
mod elsewhere {
    pub fn held_back<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    pub fn cover_all_threads() {}
}
