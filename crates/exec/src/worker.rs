//! Gives generated code and the interpreter their memory.
#![allow(unsafe_code)]

use crate::kernel::{Memory, MemoryMap, PARAMETERS, context, parameter};
use crate::sanitize::Sanitizer;
use crate::{Bindings, Kernel, Stop, interpret};

/// A row of the table of memories, as generated code reads it.
#[derive(Clone, Copy)]
#[repr(C)]
struct Entry {
    start: *mut u8,
    size: u64,
}

const EMPTY: Entry = Entry {
    start: std::ptr::null_mut(),
    size: 0,
};

/// What all workers start from. It borrows the bindings for as long as it points into them.
pub struct Plan<'a> {
    context: Vec<u8>,
    table: Vec<Entry>,
    bindings: std::marker::PhantomData<&'a mut ()>,
}

// SAFETY: the buffers are plain bytes that nothing else can touch while the plan borrows them. Threads
// share them only through generated code, where a shader's data race gives wrong values and no more.
unsafe impl Sync for Plan<'_> {}

fn put_words(bytes: &mut [u8], offset: usize, words: &[u32]) {
    for (slot, word) in bytes[offset..].as_chunks_mut().0.iter_mut().zip(words) {
        *slot = word.to_le_bytes();
    }
}

impl<'a> Plan<'a> {
    pub fn new(
        map: &MemoryMap,
        groups: [u32; 3],
        bindings: &'a mut Bindings,
        log: &'a mut [u8],
    ) -> Plan<'a> {
        let log = Entry {
            start: log.as_mut_ptr(),
            size: log.len() as u64,
        };
        let whole: Vec<Entry> = bindings
            .buffers
            .iter_mut()
            .map(|bytes| Entry {
                start: bytes.as_mut_ptr(),
                size: bytes.len() as u64,
            })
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
        let mut table: Vec<Entry> = map.memories.iter().map(entry).collect();
        let mut context = map.context.clone();
        let mut add_run = |offset: usize, entries: &mut dyn Iterator<Item = Entry>| {
            let first = table.len();
            table.extend(entries);
            put_words(
                &mut context,
                offset,
                &[first as u32, (table.len() - first) as u32],
            );
        };
        for &(slot, memory) in &map.arrays {
            add_run(map.range(memory).start, &mut elements(slot));
        }
        let parameters = map.range(PARAMETERS).start;
        add_run(
            parameters + parameter::ADDRESSED as usize,
            &mut [EMPTY].into_iter().chain(whole.iter().copied()),
        );
        put_words(
            &mut context,
            parameters + parameter::ALL as usize,
            &[0, table.len() as u32],
        );
        put_words(
            &mut context,
            parameters + parameter::WORKGROUP_COUNT as usize,
            &groups,
        );
        for &memory in &map.push_constants {
            for (slot, &byte) in context[map.range(memory)]
                .iter_mut()
                .zip(&bindings.push_constants)
            {
                *slot = byte;
            }
        }
        Plan {
            context,
            table,
            bindings: std::marker::PhantomData,
        }
    }
}

/// Zeroed bytes with the alignment that generated code expects, reached through one raw pointer.
struct Pages(*mut [Line]);

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; glisten_jit::ALIGN as usize]);

impl Pages {
    fn new(bytes: usize) -> Pages {
        Pages(Box::into_raw(
            vec![Line([0; _]); bytes.div_ceil(size_of::<Line>())].into_boxed_slice(),
        ))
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
    stop: &'a Stop,
    context: Pages,
    /// Where in the context it is.
    exchange: std::ops::Range<usize>,
    frames: Pages,
    table: Vec<Entry>,
    pub(crate) sanitizer: Option<Box<Sanitizer<'a>>>,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(kernel: &'a Kernel, plan: &'a Plan, stop: &'a Stop) -> Worker<'a> {
        let mut context = Pages::new(plan.context.len());
        let mut table = plan.table.clone();
        for (entry, memory) in table.iter_mut().zip(&kernel.code.memory.memories) {
            if let Memory::Context {
                offset,
                size,
                is_shared: true,
            } = *memory
            {
                *entry = Entry {
                    start: context.start().wrapping_add(offset as usize),
                    size: size.into(),
                };
            }
        }
        let bytes = context.bytes();
        bytes[..plan.context.len()].copy_from_slice(&plan.context);
        for (offset, address) in [
            (context::STOP, stop.address()),
            (context::TABLE, table.as_ptr().expose_provenance()),
        ] {
            bytes[offset as usize..][..8].copy_from_slice(&(address as u64).to_le_bytes());
        }
        let mut frames = Pages::new(0);
        if let Some((executable, batches)) = &kernel.machine_code {
            let frame_bytes = executable.frame_bytes() as usize;
            frames = Pages::new(frame_bytes * batches.count as usize);
            for (batch, frame) in (0..).zip(frames.bytes().chunks_mut(frame_bytes)) {
                put_words(
                    frame,
                    crate::vectorize::FIRST_INVOCATION as usize,
                    &[batch * batches.width],
                );
            }
        }
        let exchange = kernel
            .code
            .memory
            .exchange
            .map_or(0..0, |memory| kernel.code.memory.range(memory));
        let sanitizer = kernel
            .sanitize
            .then(|| Box::new(Sanitizer::new(&kernel.code)));
        Worker {
            kernel,
            stop,
            context,
            exchange,
            frames,
            table,
            sanitizer,
        }
    }

    /// Has the sanitizer call each invocation of the next run by a `name` for its `numbers`. One that has
    /// none is a helper, whose faults harm nothing.
    pub fn name_invocations(
        &mut self,
        name: fn([u32; 2]) -> String,
        numbers: impl Fn(usize) -> Option<[u32; 2]>,
    ) {
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.name_invocations(
                name,
                (0..self.kernel.code.invocations() as usize).map(numbers),
            );
        }
    }

    /// Runs one workgroup.
    pub fn run(&mut self, id: [u32; 3]) {
        let kernel = self.kernel;
        let bytes = self.context.bytes();
        put_words(
            bytes,
            (context::PARAMETERS + parameter::WORKGROUP_ID) as usize,
            &id,
        );
        for &memory in &kernel.code.memory.zeroed {
            bytes[kernel.code.memory.range(memory)].fill(0);
        }
        match &kernel.machine_code {
            // SAFETY: the context and the frames have the layout that the kernel was compiled for, the
            // table's entries lie in buffers that the plan borrows or in the context, and the vectorizer
            // checks every access against the size of its memory.
            Some((executable, _)) => unsafe {
                executable.run(self.context.start(), self.frames.start())
            },
            None => {
                let mut sanitizer = self.sanitizer.take();
                if let Some(sanitizer) = &mut sanitizer {
                    sanitizer.start_workgroup(id);
                }
                interpret::run_workgroup(&kernel.code, self, sanitizer.as_deref_mut());
                self.sanitizer = sanitizer;
            }
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_set()
    }

    /// The words of the shader's output variable, which keep their values from one run to the next.
    #[inline]
    pub fn exchange(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.context.bytes()[self.exchange.clone()])
    }

    /// The bytes of a memory other than an invocation's own.
    pub(crate) fn memory(&mut self, index: u32) -> &mut [u8] {
        let map = &self.kernel.code.memory;
        match (
            map.memories.get(index as usize),
            self.table.get(index as usize),
        ) {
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
