//! Spreads workgroups over threads, and gives generated code and the interpreter their memory.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};

use glisten_ir::{Number, Op, Scalar, ops};

use crate::kernel::{Memory, MemoryMap, PARAMETERS, context, parameter};
use crate::sanitize::Sanitizer;
use crate::{Bindings, DispatchError, Kernel, interpret, print};

/// Each thread takes about this many turns at the queue, so that uneven workgroups even out.
const TURNS: u64 = 64;

pub fn dispatch(kernel: &Kernel, groups: [u32; 3], bindings: &mut Bindings) -> Result<(), DispatchError> {
    let total = groups.iter().fold(1u64, |product, &count| product.saturating_mul(count.into()));
    let share = total.div_ceil(rayon::current_num_threads() as u64 * TURNS).max(1);
    drive(kernel, groups, bindings, (0..total).step_by(share as usize), |worker, first| {
        let [width, height] = [groups[0], groups[1]].map(u64::from);
        let mut id = [first % width, first / width % height, first / width / height].map(|axis| axis as u32);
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
    })
}

/// Hands each job, in order, to the next free worker. The interpreter has only one.
pub fn drive<Job>(
    kernel: &Kernel,
    groups: [u32; 3],
    bindings: &mut Bindings,
    jobs: impl Iterator<Item = Job> + Send,
    perform: impl Fn(&mut Worker, Job) + Sync,
) -> Result<(), DispatchError> {
    let most = if kernel.machine_code.is_some() { rayon::current_num_threads() } else { 1 };
    let threads = most.min(jobs.size_hint().1.unwrap_or(usize::MAX));
    let (map, queue, stop) = (&kernel.code.memory, Mutex::new(jobs), AtomicU32::new(0));
    let (mut log, mut findings) =
        (vec![0; if map.messages.is_empty() { 0 } else { print::LOG_BYTES }], Vec::new());
    let plan = Plan::new(map, groups, bindings, &mut log);
    let run_jobs = || {
        let mut worker = Worker::new(kernel, &plan, &stop);
        let next = || queue.lock().ok().filter(|_| stop.load(Relaxed) == 0)?.next();
        std::iter::from_fn(next).for_each(|job| perform(&mut worker, job));
        worker.sanitizer.map_or(Vec::new(), |sanitizer| sanitizer.findings)
    };
    let work = || with_stack(kernel.stack_bytes, run_jobs);
    std::thread::scope(|scope| {
        let (done, finished) = mpsc::channel::<()>();
        if let Some(limit) = kernel.timeout {
            let stop = &stop;
            scope.spawn(move || {
                stop.store(
                    (finished.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout)).into(),
                    Relaxed,
                )
            });
        }
        if threads <= 1 {
            findings = work();
        } else {
            rayon::in_place_scope(|scope| {
                (1..threads).for_each(|_| scope.spawn(|_| drop(work())));
                work();
            });
        }
        drop(done);
    });
    bindings.log.findings.extend(findings);
    print::read_log(&map.messages, &log, &mut bindings.log);
    kernel
        .timeout
        .filter(|_| stop.into_inner() != 0)
        .map_or(Ok(()), |limit| Err(DispatchError::TimedOut(limit)))
}

/// Runs `work` where it has `bytes` of stack. The threads of a caller's pool have 2 MiB, unless it chose more.
fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    const SURELY_LEFT: usize = 1 << 20;
    if bytes <= SURELY_LEFT {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes + SURELY_LEFT).spawn_scoped(scope, work);
        thread.expect("a thread can start").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A row of the table of memories, as generated code reads it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    start: *mut u8,
    size: u64,
}

const EMPTY: Entry = Entry { start: std::ptr::null_mut(), size: 0 };

/// What all workers start from. It borrows the bindings for as long as it points into them.
struct Plan<'a> {
    context: Vec<u8>,
    table: Vec<Entry>,
    bindings: std::marker::PhantomData<&'a mut ()>,
}

// SAFETY: the buffers are plain bytes that nothing else can touch while the plan borrows them. Threads
// share them only through generated code, where a shader's data race gives wrong values and no more.
unsafe impl Sync for Plan<'_> {}

fn put_words(bytes: &mut [u8], offset: usize, words: &[u32]) {
    bytes[offset..]
        .as_chunks_mut()
        .0
        .iter_mut()
        .zip(words)
        .for_each(|(slot, word)| *slot = word.to_le_bytes());
}

impl<'a> Plan<'a> {
    fn new(map: &MemoryMap, groups: [u32; 3], bindings: &'a mut Bindings, log: &'a mut [u8]) -> Plan<'a> {
        let log = Entry { start: log.as_mut_ptr(), size: log.len() as u64 };
        let whole: Vec<Entry> = bindings
            .buffers
            .iter_mut()
            .map(|bytes| Entry { start: bytes.as_mut_ptr(), size: bytes.len() as u64 })
            .collect();
        let elements = |slot| {
            bindings.elements(slot).map(|(buffer, range)| Entry {
                start: whole[buffer].start.wrapping_add(range.start),
                size: range.len() as u64,
            })
        };
        let entry = |memory: &Memory| match *memory {
            Memory::Buffer(slot) => elements(slot).next().unwrap_or(EMPTY),
            Memory::Log => log,
            _ => EMPTY,
        };
        let (mut table, mut context): (Vec<Entry>, _) =
            (map.memories.iter().map(entry).collect(), map.context.clone());
        let mut add_run = |offset: usize, entries: &mut dyn Iterator<Item = Entry>| {
            let first = table.len();
            table.extend(entries);
            put_words(&mut context, offset, &[first as u32, (table.len() - first) as u32]);
        };
        map.arrays.iter().for_each(|&(slot, memory)| add_run(map.range(memory).start, &mut elements(slot)));
        let parameters = map.range(PARAMETERS).start;
        add_run(
            parameters + parameter::ADDRESSED as usize,
            &mut [EMPTY].into_iter().chain(whole.iter().copied()),
        );
        put_words(&mut context, parameters + parameter::ALL as usize, &[0, table.len() as u32]);
        put_words(&mut context, parameters + parameter::WORKGROUP_COUNT as usize, &groups);
        for &memory in &map.push_constants {
            context[map.range(memory)]
                .iter_mut()
                .zip(&bindings.push_constants)
                .for_each(|(slot, &byte)| *slot = byte);
        }
        Plan { context, table, bindings: std::marker::PhantomData }
    }
}

/// Zeroed bytes with the alignment that generated code expects, reached through one raw pointer.
struct Pages(*mut [Line]);

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; glisten_jit::ALIGN as usize]);

impl Pages {
    fn new(bytes: usize) -> Pages {
        Pages(Box::into_raw(vec![Line([0; _]); bytes.div_ceil(size_of::<Line>())].into_boxed_slice()))
    }

    fn start(&self) -> *mut u8 {
        self.0.cast()
    }

    #[inline]
    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the lines are ours and initialized, and no code runs on them while `self` is borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.0.len() * size_of::<Line>()) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `Box::into_raw`, and is not used again.
        drop(unsafe { Box::from_raw(self.0) });
    }
}

/// One thread's memory for running workgroups.
pub struct Worker<'a> {
    kernel: &'a Kernel,
    stop: &'a AtomicU32,
    context: Pages,
    /// Where in the context it is.
    exchange: std::ops::Range<usize>,
    frames: Pages,
    table: Vec<Entry>,
    sanitizer: Option<Box<Sanitizer<'a>>>,
}

impl<'a> Worker<'a> {
    fn new(kernel: &'a Kernel, plan: &'a Plan, stop: &'a AtomicU32) -> Worker<'a> {
        let (mut context, mut table) = (Pages::new(plan.context.len()), plan.table.clone());
        for (entry, memory) in table.iter_mut().zip(&kernel.code.memory.memories) {
            if let Memory::Context { offset, size, is_shared: true } = *memory {
                *entry = Entry { start: context.start().wrapping_add(offset as usize), size: size.into() };
            }
        }
        let bytes = context.bytes();
        bytes[..plan.context.len()].copy_from_slice(&plan.context);
        for (offset, address) in [
            (context::STOP, stop.as_ptr().expose_provenance()),
            (context::TABLE, table.as_ptr().expose_provenance()),
        ] {
            bytes[offset as usize..][..8].copy_from_slice(&(address as u64).to_le_bytes());
        }
        let mut frames = Pages::new(0);
        if let Some((executable, batches)) = &kernel.machine_code {
            let frame_bytes = executable.frame_bytes() as usize;
            frames = Pages::new(frame_bytes * batches.count as usize);
            for (batch, frame) in (0..).zip(frames.bytes().chunks_mut(frame_bytes)) {
                put_words(frame, crate::vectorize::FIRST_INVOCATION as usize, &[batch * batches.width]);
            }
        }
        let exchange = kernel.code.memory.exchange.map_or(0..0, |memory| kernel.code.memory.range(memory));
        let sanitizer = kernel.sanitize.then(|| Box::new(Sanitizer::new(&kernel.code)));
        Worker { kernel, stop, context, exchange, frames, table, sanitizer }
    }

    /// Has the sanitizer call each invocation of the next run by a `name` for its `numbers`. One that has
    /// none is a helper, whose faults harm nothing.
    pub fn name_invocations(
        &mut self,
        name: fn([u32; 2]) -> String,
        numbers: impl Fn(usize) -> Option<[u32; 2]>,
    ) {
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.name_invocations(name, (0..self.kernel.code.invocations() as usize).map(numbers));
        }
    }

    /// Runs one workgroup.
    pub fn run(&mut self, id: [u32; 3]) {
        let (kernel, bytes) = (self.kernel, self.context.bytes());
        put_words(bytes, (context::PARAMETERS + parameter::WORKGROUP_ID) as usize, &id);
        kernel.code.memory.zeroed.iter().for_each(|&memory| bytes[kernel.code.memory.range(memory)].fill(0));
        match &kernel.machine_code {
            // SAFETY: the context and the frames have the layout that the kernel was compiled for, the
            // table's entries lie in buffers that the plan borrows or in the context, and the vectorizer
            // checks every access against the size of its memory.
            Some((executable, _)) => unsafe { executable.run(self.context.start(), self.frames.start()) },
            None => {
                let mut sanitizer = self.sanitizer.take();
                sanitizer.iter_mut().for_each(|sanitizer| sanitizer.start_workgroup(id));
                interpret::run_workgroup(&kernel.code, self, sanitizer.as_deref_mut());
                self.sanitizer = sanitizer;
            }
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed) != 0
    }

    /// The words of the shader's output variable, which keep their values from one run to the next.
    #[inline]
    pub fn exchange(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.context.bytes()[self.exchange.clone()])
    }

    /// The bytes of a memory other than an invocation's own.
    pub(crate) fn memory(&mut self, index: u32) -> &mut [u8] {
        let map = &self.kernel.code.memory;
        match (map.memories.get(index as usize), self.table.get(index as usize)) {
            (Some(Memory::Context { .. }), _) => &mut self.context.bytes()[map.range(index)],
            // SAFETY: the entry lies in a buffer that the plan borrows. The interpreter runs on one
            // thread, and the result borrows its only worker.
            (_, Some(entry)) if entry.size > 0 => unsafe {
                std::slice::from_raw_parts_mut(entry.start, entry.size as usize)
            },
            _ => &mut [],
        }
    }
}

/// A primitive op that generated code has no instructions for, and leaves to [`evaluate_lanes`].
pub struct LaneOp {
    pub op: Op,
    pub lanes: u8,
    pub result: Scalar,
    pub operands: [Scalar; 2],
}

impl LaneOp {
    pub fn to_bits(&self) -> u64 {
        u64::from(self.op.0) << 32
            | u64::from(u32::from_le_bytes([
                self.lanes,
                self.result as u8,
                self.operands[0] as u8,
                self.operands[1] as u8,
            ]))
    }
}

/// Applies the [`LaneOp`] in `bits` to four arrays of one word a lane: the lower and upper words of two
/// operands. The result replaces the first.
///
/// # Safety
///
/// `words` must point to those arrays.
pub unsafe extern "C" fn evaluate_lanes(bits: u64, words: *mut u8) {
    let [lanes, result, first, second] = (bits as u32).to_le_bytes().map(usize::from);
    // SAFETY: the caller passes a part of its frame, which is aligned and not otherwise in use.
    let words = unsafe { std::slice::from_raw_parts_mut(words.cast::<u32>(), 4 * lanes) };
    let Some(eval) = ops::row(Op((bits >> 32) as u32)).eval else { return };
    for lane in 0..lanes {
        let operand = |scalar: usize, at: usize| {
            Number::new(
                Scalar::ALL[scalar],
                u64::from(words[at + lanes + lane]) << 32 | u64::from(words[at + lane]),
            )
        };
        let bits = Number::new(
            Scalar::ALL[result],
            eval(&[operand(first, 0), operand(second, 2 * lanes)], Scalar::ALL[result]),
        )
        .bits;
        (words[lane], words[lanes + lane]) = (bits as u32, (bits >> 32) as u32);
    }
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
