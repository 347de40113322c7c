//! A queue that runs in the background.
//!
//! Its loop is a job of its own thread pool, so a dispatch starts on the thread that read the command, and the pool has
//! exactly as many threads as were asked for.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::{CommandList, Device, Log, Queue, Signal};

/// Steps run in the order in which they were submitted.
pub enum Step {
    /// Until the signal has at least this value.
    Wait(Signal, u64),
    Run(Arc<CommandList>),
    Set(Signal, u64),
    Call(Box<dyn FnOnce() + Send>),
}

/// Dropping it loses the device, and waits for the threads to end.
pub struct QueueThread {
    device: Device,
    /// Both are `None` only while it is dropped.
    steps: Option<Sender<Vec<Step>>>,
    pool: Option<rayon::ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

impl QueueThread {
    /// `pool` says how many threads there are, and how they start. After each list, `report` gets what the shaders
    /// have said, and the reason if the list failed. The device is then lost.
    pub fn start(
        device: &Device,
        pool: rayon::ThreadPoolBuilder,
        report: impl FnMut(Log, Option<String>) + Send + 'static,
    ) -> Result<QueueThread, String> {
        let mut threads = Vec::new();
        let pool = pool.spawn_handler(|thread| {
            let mut builder =
                std::thread::Builder::new().name(format!("glisten {}", thread.index()));
            if let Some(bytes) = thread.stack_size() {
                builder = builder.stack_size(bytes);
            }
            threads.push(builder.spawn(|| thread.run())?);
            Ok(())
        });
        let pool = pool.build().map_err(|error| error.to_string())?;
        let (sender, receiver) = channel();
        let served = device.clone();
        pool.spawn(move || serve(&served, receiver, report));
        Ok(QueueThread {
            device: device.clone(),
            steps: Some(sender),
            pool: Some(pool),
            threads,
        })
    }

    /// Returns at once.
    pub fn submit(&self, steps: Vec<Step>) {
        if self
            .steps
            .as_ref()
            .is_none_or(|sender| sender.send(steps).is_err())
        {
            self.device.lose();
        }
    }
}

impl Drop for QueueThread {
    fn drop(&mut self) {
        self.device.lose();
        self.steps = None;
        self.pool = None;
        for thread in self.threads.drain(..) {
            // A panic has been reported where it was caught.
            let _ = thread.join();
        }
    }
}

fn serve(device: &Device, steps: Receiver<Vec<Step>>, mut report: impl FnMut(Log, Option<String>)) {
    let mut queue = device.queue();
    for step in steps.iter().flatten() {
        if device.is_lost() {
            return;
        }
        let mut log = Log::default();
        let work = AssertUnwindSafe(|| perform(step, device, &mut queue, &mut log));
        let outcome = catch_unwind(work)
            .unwrap_or_else(|_| Err("glisten panicked, which is a bug in it".into()));
        let has_failed = outcome.is_err();
        report(log, outcome.err());
        if has_failed {
            device.lose();
        }
    }
}

fn perform(step: Step, device: &Device, queue: &mut Queue, log: &mut Log) -> Result<(), String> {
    match step {
        // The wait fails only if the device is lost already.
        Step::Wait(signal, value) => _ = device.wait(Duration::MAX, || signal.get() >= value),
        Step::Run(list) => queue.run(&list, log).map_err(|error| error.to_string())?,
        Step::Set(signal, value) => signal.set(value),
        Step::Call(work) => work(),
    }
    Ok(())
}
