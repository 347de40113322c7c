//! Spreads workgroups over threads.

use std::sync::Mutex;

use crate::worker::{Plan, Worker};
use crate::{Bindings, Kernel, Stop, print};

/// Each thread takes about this many turns at the queue, so that uneven workgroups even out.
const TURNS: u64 = 64;

pub fn dispatch(kernel: &Kernel, groups: [u32; 3], bindings: &mut Bindings, stop: &Stop) {
    let total = groups
        .iter()
        .fold(1u64, |product, &count| product.saturating_mul(count.into()));
    let share = total
        .div_ceil(rayon::current_num_threads() as u64 * TURNS)
        .max(1);
    drive(
        kernel,
        groups,
        bindings,
        stop,
        (0..total).step_by(share as usize),
        |worker, first| {
            let [width, height] = [groups[0], groups[1]].map(u64::from);
            let mut id = [
                first % width,
                first / width % height,
                first / width / height,
            ]
            .map(|axis| axis as u32);
            for _ in first..total.min(first.saturating_add(share)) {
                if worker.is_stopped() {
                    return;
                }
                worker.run(id);
                id = if id[0] + 1 < groups[0] {
                    [id[0] + 1, id[1], id[2]]
                } else if id[1] + 1 < groups[1] {
                    [0, id[1] + 1, id[2]]
                } else {
                    [0, 0, id[2] + 1]
                };
            }
        },
    )
}

/// Hands each job, in order, to the next free worker. The interpreter has only one.
pub fn drive<Job>(
    kernel: &Kernel,
    groups: [u32; 3],
    bindings: &mut Bindings,
    stop: &Stop,
    jobs: impl Iterator<Item = Job> + Send,
    perform: impl Fn(&mut Worker, Job) + Sync,
) {
    let most = if kernel.machine_code.is_some() {
        rayon::current_num_threads()
    } else {
        1
    };
    let threads = most.min(jobs.size_hint().1.unwrap_or(usize::MAX));
    let map = &kernel.code.memory;
    let queue = Mutex::new(jobs);

    let mut log = vec![
        0;
        if map.messages.is_empty() {
            0
        } else {
            print::LOG_BYTES
        }
    ];
    let mut findings = Vec::new();
    let plan = Plan::new(map, groups, bindings, &mut log);
    let run_jobs = || {
        let mut worker = Worker::new(kernel, &plan, stop);
        let next = || {
            if stop.is_set() {
                None
            } else {
                queue.lock().ok()?.next()
            }
        };
        for job in std::iter::from_fn(next) {
            perform(&mut worker, job);
        }
        worker
            .sanitizer
            .map_or(Vec::new(), |sanitizer| sanitizer.findings)
    };
    let work = || with_stack(kernel.stack_bytes, run_jobs);
    if threads <= 1 {
        findings = work();
    } else {
        rayon::in_place_scope(|scope| {
            for _ in 1..threads {
                scope.spawn(|_| drop(work()));
            }
            work();
        });
    }
    bindings.log.findings.extend(findings);
    print::read_log(&map.messages, &log, &mut bindings.log);
}

/// Runs `work` where it has `bytes` of stack. The threads of a caller's pool have 2 MiB, unless it chose more.
fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    const SURELY_LEFT: usize = 1 << 20;
    if bytes <= SURELY_LEFT {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(bytes + SURELY_LEFT)
            .spawn_scoped(scope, work);
        thread
            .expect("a thread can start")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn work_gets_more_stack_than_its_thread_has() {
        #[inline(never)]
        fn work() -> u8 {
            std::hint::black_box(&mut [7; 4 << 20])[1]
        }
        let thread = std::thread::Builder::new()
            .stack_size(128 << 10)
            .spawn(move || super::with_stack(16 << 20, work));
        assert_eq!(thread.unwrap().join().unwrap(), 7);
    }
}
