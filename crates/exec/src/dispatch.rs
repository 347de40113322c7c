//! Spreads workgroups over threads.
//!
//! Nothing here allocates once the workers' scratch memory has grown to fit a kernel. Threads are enlisted by
//! `rayon::join`, whose jobs lie on the stack.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use glisten_base::unpoisoned;
use memmap2::MmapMut;

use crate::memory::{Bytes, Turn};
use crate::rays::Tracing;
use crate::variant::Variant;
use crate::worker::{CallerMemory, Environment, Scratch, Worker};
use crate::{DescriptorTable, DispatchError, Kernel, Kind, Log, Options, Slot, Stop, print};

/// Each thread takes about this many turns at the queue, so that uneven workgroups even out.
const TURNS: u64 = 64;
/// More than the host takes of the stack between one shader of a ray tracing pipeline and the next.
const STACK_BETWEEN_SHADERS: usize = 64 << 10;

/// What is bound for a dispatch.
#[derive(Clone, Copy, Default)]
pub struct Bindings<'a> {
    /// One for each set of the kernel's layout, in order. One that the shader does not use may be missing.
    pub sets: &'a [Option<DescriptorTable>],
    /// Bytes that are missing are zeros.
    pub push_constants: &'a [u8],
}

/// The memory that threads work in, kept from one dispatch to the next.
#[derive(Default)]
pub struct Workers {
    each: Vec<(Scratch, CallerMemory)>,
    /// Where kernels record what they print. It holds zeros between dispatches.
    printed: Option<MmapMut>,
}

/// All that work runs with, apart from its kernel and its bindings.
pub struct Execution<'a> {
    pub turn: &'a Turn<'a>,
    pub workers: &'a mut Workers,
    pub stop: &'a Stop,
    pub log: &'a mut Log,
}

/// A kernel with all that is bound for it, checked and ready to run.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub(crate) variant: &'a Variant,
    /// Where to count its calls of routines, if they may earn it a better variant.
    pub(crate) calls: Option<&'a AtomicU64>,
    pub(crate) options: &'a Options,
    pub(crate) groups: [u32; 3],
    pub(crate) bindings: Bindings<'a>,
    /// The shaders of a ray tracing pipeline print to one log, in which their messages are numbered through.
    pub(crate) first_message: u32,
    pub(crate) tracing: Option<&'a Tracing<'a>>,
}

impl Execution<'_> {
    /// Hands each job, in order, to the next free worker on the current rayon thread pool. The interpreter has only
    /// one. A job [selects](Worker::select) among the launches, runs workgroups, and passes values through
    /// [`Worker::exchange`]. A kernel that [reports](Kernel::reports) must be the only one.
    pub fn drive<Job>(
        &mut self,
        launches: &[Launch],
        jobs: impl Iterator<Item = Job> + Send,
        perform: impl Fn(&mut Worker, Job) + Sync,
    ) -> Result<(), DispatchError> {
        let Some(first) = launches.first() else {
            return Ok(());
        };
        let mut threads =
            rayon::current_num_threads().min(jobs.size_hint().1.unwrap_or(usize::MAX));
        let mut stack_bytes = 0;
        let mut uses_addresses = first.tracing.is_some();
        for Launch {
            variant, bindings, ..
        } in launches
        {
            match &variant.machine_code {
                Some((executable, _)) => stack_bytes = stack_bytes.max(executable.stack_bytes()),
                None => threads = threads.min(1),
            }
            uses_addresses |= variant.code.memory.uses_addresses;
            let mut sets = bindings.sets.iter().flatten();
            if sets.any(|set| set.heap() != self.turn.heap()) {
                return Err(problem("a set is of another device".into()));
            }
        }
        if let Some(tracing) = first.tracing {
            stack_bytes = (stack_bytes + STACK_BETWEEN_SHADERS) * tracing.nesting;
        }
        let messages = launches
            .iter()
            .flat_map(|launch| &launch.variant.code.memory.messages);
        let messages: Vec<&print::Message> = messages.collect();
        let Workers { each, printed } = &mut *self.workers;
        if each.len() < threads {
            each.resize_with(threads, Default::default);
        }
        let no_memory = || problem("the host has too little memory to run a shader".into());
        for (scratch, _) in &mut each[..threads] {
            for launch in launches {
                scratch.make_room(launch.variant).map_err(|_| no_memory())?;
            }
        }
        if printed.is_none() && !messages.is_empty() {
            *printed = Some(MmapMut::map_anon(print::LOG_BYTES).map_err(|_| no_memory())?);
        }
        let printed = printed.as_deref_mut().unwrap_or_default();

        let addresses = uses_addresses.then(|| self.turn.addresses());
        let environment = Environment {
            launches,
            addresses: addresses.as_ref(),
            printed: Bytes::from_mut(printed),
            stop: self.stop,
        };
        let queue = Mutex::new(jobs);
        let next_job = || {
            if environment.stop.is_set() {
                return None;
            }
            unpoisoned(queue.lock()).next()
        };
        let findings = Mutex::new(&mut self.log.findings);
        let failure = Mutex::new(None);
        let work = |number, (scratch, memory): &mut (Scratch, CallerMemory)| {
            let mut jobs = std::iter::from_fn(next_job).peekable();
            if jobs.peek().is_none() {
                return;
            }
            let mut worker = Worker::new(number, &environment, scratch, memory);
            for job in jobs {
                perform(&mut worker, job);
            }
            worker.caller.count_calls();
            if let Some(refusal) = worker.caller.refusal {
                *unpoisoned(failure.lock()) = Some(refusal);
            }
            if let Some(sanitizer) = worker.sanitizer {
                unpoisoned(findings.lock()).extend(sanitizer.findings);
            }
        };
        in_parallel(0, &mut each[..threads], &|number, state| {
            with_stack(stack_bytes, || work(number, state))
        });

        if !messages.is_empty() {
            print::take_log(&messages, printed, self.log);
        }
        unpoisoned(failure.into_inner()).map_or(Ok(()), |refusal| Err(problem(refusal.message)))
    }

    /// Drives `perform` for each point of a grid.
    pub(crate) fn drive_grid(
        &mut self,
        launches: &[Launch],
        size: [u32; 3],
        perform: impl Fn(&mut Worker, [u32; 3]) + Sync,
    ) -> Result<(), DispatchError> {
        let [width, height, depth] = size.map(u64::from);
        let total = (width * height).saturating_mul(depth);
        let share = total
            .div_ceil(rayon::current_num_threads() as u64 * TURNS)
            .max(1);
        let firsts = (0..total).step_by(share as usize);
        self.drive(launches, firsts, |worker, first| {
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
                perform(worker, id);
                id = next_workgroup(id, size);
            }
        })
    }
}

fn problem(message: String) -> DispatchError {
    DispatchError::Bindings(vec![message])
}

impl Kernel {
    /// Runs workgroups on the current rayon thread pool. Their ids start at `base`.
    pub fn dispatch(
        &self,
        base: [u32; 3],
        groups: [u32; 3],
        bindings: Bindings,
        execution: &mut Execution,
    ) -> Result<(), DispatchError> {
        let launch = Launch {
            groups,
            ..self.launch(bindings)?
        };
        execution.drive_grid(&[launch], groups, |worker, id| {
            let along = |axis: usize| id[axis].wrapping_add(base[axis]);
            worker.run([along(0), along(1), along(2)]);
        })
    }

    /// Checks the bindings, and chooses the variant for them.
    pub fn launch<'a>(&'a self, bindings: Bindings<'a>) -> Result<Launch<'a>, DispatchError> {
        self.check(bindings).map_err(problem)?;
        let choice = self.choose(|slot| self.kind_of(slot, bindings));
        let choice = choice.map_err(|refusal| problem(refusal.message))?;
        Ok(Launch {
            variant: choice.variant,
            calls: choice.calls,
            options: self.options(),
            groups: [1; 3],
            first_message: 0,
            tracing: None,
            bindings,
        })
    }

    /// Generated code trusts that each set which it names is bound, and has the layout that it was compiled for.
    fn check(&self, bindings: Bindings) -> Result<(), String> {
        let layouts = self.layout().sets();
        if bindings.sets.len() != layouts.len() {
            return Err("the bound sets are not those of the pipeline's layout".into());
        }
        for ((number, layout), set) in layouts.iter().zip(bindings.sets) {
            let is_used = || {
                let mut slots = self.resources().iter().filter_map(|resource| resource.slot);
                slots.any(|slot| slot.set == *number)
            };
            match set {
                Some(set) if set.layout() != layout && is_used() => {
                    return Err(format!(
                        "set {number} has another layout than the pipeline's"
                    ));
                }
                None if is_used() => return Err(format!("set {number} is not bound")),
                _ => {}
            }
        }
        Ok(())
    }

    fn kind_of(&self, slot: Slot, bindings: Bindings) -> Kind {
        let set = self
            .layout()
            .position(slot.set)
            .and_then(|at| bindings.sets[at].as_ref());
        set.map_or(Kind::default(), |set| set.common_kind(slot.binding))
    }
}

fn next_workgroup([x, y, z]: [u32; 3], groups: [u32; 3]) -> [u32; 3] {
    if x + 1 < groups[0] {
        [x + 1, y, z]
    } else if y + 1 < groups[1] {
        [0, y + 1, z]
    } else {
        [0, 0, z + 1]
    }
}

/// Calls `work` with each state and its number, counted from `first`.
fn in_parallel<State: Send>(
    first: usize,
    states: &mut [State],
    work: &(impl Fn(usize, &mut State) + Sync),
) {
    match states {
        [] => {}
        [only] => work(first, only),
        _ => {
            let half = states.len() / 2;
            let (lower, upper) = states.split_at_mut(half);
            rayon::join(
                || in_parallel(first, lower, work),
                || in_parallel(first + half, upper, work),
            );
        }
    }
}

/// Runs `work` where it has `bytes` of stack.
pub(crate) fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    const MARGIN: usize = 1 << 20;
    // The threads of a pool have 2 MiB, unless it chose more. Others may have only 512 KiB, as on macOS.
    let surely_left = match rayon::current_thread_index() {
        Some(_) => 1 << 20,
        None => 256 << 10,
    };
    if bytes <= surely_left {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(bytes + MARGIN)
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
