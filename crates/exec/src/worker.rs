//! Gives generated code and the interpreter their memory.
#![allow(unsafe_code)]

use std::collections::TryReserveError;
use std::ops::Range;

use crate::descriptor::Record;
use crate::kernel::{EXTENT_BYTES, Memory, MemoryMap, PAGE_TABLE, context, parameter, space};
use crate::lane_op::decode_lanes;
use crate::memory::{AddressSpace, Bytes, Extent};
use crate::observe::Naming;
use crate::rays::request::Queries;
use crate::rays::trace::Tracer;
use crate::routine::{Caller, RoutineCache, call_from_kernel};
use crate::sanitize::Sanitizer;
use crate::variant::Variant;
use crate::vectorize::FIRST_INVOCATION;
use crate::{Bindings, Launch, Stop, interpret};

/// What all workers of a dispatch share. It is made during the device's turn at the heap.
pub(crate) struct Environment<'a> {
    pub launches: &'a [Launch<'a>],
    pub addresses: Option<&'a AddressSpace<'a>>,
    pub printed: Bytes<'a>,
    pub stop: &'a Stop,
}

/// Bytes with the alignment that generated code expects, reached through one raw pointer.
struct Pages(*mut [Line]);

// SAFETY: the pointer owns its lines, as a box would.
unsafe impl Send for Pages {}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; glisten_jit::ALIGN as usize]);

impl Default for Pages {
    fn default() -> Pages {
        Pages(Box::into_raw(Box::default()))
    }
}

impl Pages {
    fn make_room(&mut self, size: usize) -> Result<(), TryReserveError> {
        let count = size.div_ceil(size_of::<Line>());
        if count > self.0.len() {
            let mut lines = Vec::new();
            lines.try_reserve_exact(count)?;
            lines.resize(count, Line([0; _]));
            *self = Pages(Box::into_raw(lines.into_boxed_slice()));
        }
        Ok(())
    }

    /// The first `size` bytes, for which it grows if it has to.
    fn reserve(&mut self, size: usize) -> &mut [u8] {
        self.make_room(size).expect("the host has memory left");
        &mut self.bytes()[..size]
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

/// The memory in which one thread runs a kernel. It only ever grows.
#[derive(Default)]
pub(crate) struct Scratch {
    context: Pages,
    frames: Pages,
    /// The extents of [`space::KERNEL`] and of [`space::TABLES`].
    memories: Vec<Extent>,
    tables: Vec<Extent>,
}

impl Scratch {
    /// Grows to what a variant will take.
    pub fn make_room(&mut self, variant: &Variant) -> Result<(), TryReserveError> {
        if let Some((executable, batches)) = &variant.machine_code {
            let bytes = executable.frame_bytes() as usize * batches.count as usize;
            self.frames.make_room(bytes)?;
        }
        let bytes = variant.code.memory.context.len() + context::SLACK;
        self.context.make_room(bytes)
    }

    /// Sets up all that does not depend on what is bound.
    pub fn load(&mut self, variant: &Variant) {
        let map = &variant.code.memory;
        let padded = self.context.reserve(map.context.len() + context::SLACK);
        padded[..map.context.len()].copy_from_slice(&map.context);
        let functions: [(u32, unsafe extern "C" fn(u64, *mut u8)); 2] = [
            (context::CALL_ROUTINE, call_from_kernel),
            (context::DECODE_TEXELS, decode_lanes),
        ];
        for (offset, function) in functions {
            self.put(offset, function as usize as u64);
        }
        let context = self.context.start().expose_provenance() as u64;
        self.memories.clear();
        self.memories
            .extend(map.memories.iter().map(|memory| match *memory {
                Memory::Context {
                    offset,
                    size,
                    is_shared: true,
                } => Extent {
                    start: context + u64::from(offset),
                    size: size.into(),
                },
                _ => Extent::default(),
            }));
        if let Some((executable, batches)) = &variant.machine_code {
            let frame_bytes = executable.frame_bytes() as usize;
            let frames = self.frames.reserve(frame_bytes * batches.count as usize);
            frames.fill(0);
            for (batch, frame) in (0..).zip(frames.chunks_mut(frame_bytes)) {
                let first: u32 = batch * batches.width;
                frame[FIRST_INVOCATION as usize..][..4].copy_from_slice(&first.to_le_bytes());
            }
        }
    }

    fn bind(&mut self, launch: &Launch, environment: &Environment) {
        let map = &launch.variant.code.memory;
        let Bindings {
            sets,
            push_constants,
        } = launch.bindings;
        self.put(context::STOP, environment.stop.address() as u64);
        self.put(
            context::PARAMETERS + parameter::WORKGROUP_COUNT,
            launch.groups,
        );
        self.put(
            context::PARAMETERS + parameter::FIRST_MESSAGE,
            launch.first_message,
        );
        for &memory in &map.push_constants {
            let block = &mut self.context.bytes()[map.range(memory)];
            let length = block.len().min(push_constants.len());
            block[..length].copy_from_slice(&push_constants[..length]);
            block[length..].fill(0);
        }
        for copy in &map.record_copies {
            let (space, position) = space::split(copy.descriptor);
            if let Some(set) = &sets[(space - space::FIRST_SET) as usize] {
                self.put_record(map, copy.copy, &set.records()[position as usize]);
            }
        }
        self.set_memory(map, Memory::Log, environment.printed);

        self.tables.clear();
        self.tables
            .resize(space::FIRST_SET as usize, Extent::default());
        for (space, set) in (space::FIRST_SET..).zip(sets) {
            let set = set.as_ref();
            self.tables
                .push(set.map_or(Extent::default(), |set| Extent::of(set.records())));
            self.put_space(
                space,
                set.map_or(Extent::default(), |set| space_of(set.extents())),
            );
        }
        if let Some(AddressSpace { map: addresses, .. }) = environment.addresses {
            self.tables[space::split(PAGE_TABLE).1 as usize] = addresses.table();
            self.put_space(space::ALLOCATIONS, space_of(addresses.allocations()));
        }
        self.put_space(
            space::TABLES,
            Extent {
                size: 0,
                ..space_of(&self.tables)
            },
        );
    }

    /// Gives the kernel's memory of this sort, if it has one, its bytes.
    pub fn set_memory(&mut self, map: &MemoryMap, memory: Memory, bytes: Bytes) {
        if let Some(index) = map.memories.iter().position(|&each| each == memory) {
            self.memories[index] = bytes.extent();
        }
        self.put_space(space::KERNEL, space_of(&self.memories));
    }

    pub fn put_record(&mut self, map: &MemoryMap, memory: u32, record: &Record) {
        self.put(map.range(memory).start as u32, *record);
    }

    fn put_space(&mut self, space: u32, extents: Extent) {
        self.put(
            context::SPACES + space * EXTENT_BYTES,
            [extents.start, extents.size],
        );
    }

    #[inline]
    fn put(&mut self, offset: u32, value: impl bytemuck::Pod) {
        let bytes = bytemuck::bytes_of(&value);
        self.context.bytes()[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// A part of the context.
    #[inline]
    pub fn words(&mut self, bytes: Range<usize>) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.context.bytes()[bytes])
    }

    /// Runs one workgroup. Only a routine has no `caller`.
    ///
    /// # Safety
    ///
    /// The scratch must have been loaded for this variant, and all that it has been given since must still be borrowed.
    pub unsafe fn run<'a>(
        &mut self,
        variant: &'a Variant,
        stop: &Stop,
        mut caller: Option<&mut Caller<'a>>,
        sanitizer: Option<&mut Sanitizer<'a>>,
    ) {
        let Some((executable, _)) = &variant.machine_code else {
            return interpret::run_workgroup(
                &variant.code,
                Memories(self),
                stop,
                caller,
                sanitizer,
            );
        };
        if let Some(caller) = &mut caller {
            self.put(
                context::CALLER,
                (&raw mut **caller).expose_provenance() as u64,
            );
        }
        // SAFETY: the context and the frames have the layout that the variant was compiled for. Each extent lies in
        // the context or in memory that is borrowed, and the vectorizer checks every access against its extent.
        unsafe { executable.run(self.context.start(), self.frames.start()) }
    }
}

fn space_of(extents: &[Extent]) -> Extent {
    Extent {
        size: extents.len() as u64,
        ..Extent::of(extents)
    }
}

/// The memories of a workgroup that is running, found as generated code finds them.
pub(crate) struct Memories<'a>(&'a mut Scratch);

impl Memories<'_> {
    /// Any but an invocation's own.
    pub fn get(&mut self, map: &MemoryMap, memory: u32) -> Bytes<'_> {
        let context = self.0.context.bytes();
        if let Some(Memory::Context { .. }) = map.memories.get(memory as usize) {
            return Bytes::from_mut(&mut context[map.range(memory)]);
        }
        let (space, position) = space::split(memory);
        let entry = &context[(context::SPACES + space * EXTENT_BYTES) as usize..];
        let extents: *const Extent = std::ptr::with_exposed_provenance(
            bytemuck::pod_read_unaligned::<u64>(&entry[..8]) as usize,
        );
        // SAFETY: lowering checks each index that a shader computes against the length of its space, and the caller of
        // `Scratch::run` vouches for the extents. Only loads name the tables, which are shared.
        unsafe { Bytes::new(*extents.add(position as usize)) }
    }
}

/// What a worker's [`Caller`] keeps from one dispatch to the next.
#[derive(Default)]
pub(crate) struct CallerMemory {
    pub routines: RoutineCache,
    pub queries: Queries,
    pub tracer: Tracer,
    /// For each launch: scratch that is loaded and bound for it, and in which nothing is running.
    idle: Vec<Vec<Scratch>>,
    spare: Vec<Scratch>,
}

impl CallerMemory {
    pub fn forget_launches(&mut self) {
        for idle in &mut self.idle {
            self.spare.append(idle);
        }
    }
}

/// A launch that is ready to run within another.
pub(crate) struct Callee<'a> {
    position: usize,
    launch: &'a Launch<'a>,
    scratch: Scratch,
}

impl Callee<'_> {
    #[inline]
    pub fn exchange(&mut self) -> &mut [u32] {
        self.scratch
            .words(self.launch.variant.code.memory.exchange_range())
    }
}

impl<'a> Caller<'a> {
    /// For the launch at this position.
    pub(crate) fn callee(&mut self, position: usize) -> Callee<'a> {
        let launch = &self.environment.launches[position];
        let CallerMemory { idle, spare, .. } = self.memory;
        if idle.len() <= position {
            idle.resize_with(position + 1, Vec::new);
        }
        let scratch = idle[position].pop().unwrap_or_else(|| {
            let mut scratch = spare.pop().unwrap_or_default();
            scratch.load(launch.variant);
            scratch.bind(launch, self.environment);
            scratch
        });
        Callee {
            position,
            launch,
            scratch,
        }
    }

    /// Runs one workgroup of it, whose invocations are the caller's own.
    pub(crate) fn run_callee(
        &mut self,
        Callee {
            launch, scratch, ..
        }: &mut Callee<'a>,
        id: [u32; 3],
        mut sanitizer: Option<&mut Sanitizer<'a>>,
    ) {
        let outer = self.launch;
        let variant = launch.variant;
        self.turn_to(launch);
        scratch.put(context::PARAMETERS + parameter::WORKGROUP_ID, id);
        let suspended = sanitizer
            .as_mut()
            .map(|sanitizer| sanitizer.enter(&variant.code));
        // SAFETY: `callee` loaded the scratch and bound the launch, which the caller borrows. A new caller forgets both.
        unsafe {
            scratch.run(
                variant,
                self.environment.stop,
                Some(self),
                sanitizer.as_deref_mut(),
            )
        };
        if let Some((sanitizer, suspended)) = sanitizer.zip(suspended) {
            sanitizer.resume(suspended);
        }
        self.turn_to(outer);
    }

    pub(crate) fn release(&mut self, callee: Callee) {
        self.memory.idle[callee.position].push(callee.scratch);
    }
}

/// One thread's part in a dispatch.
pub struct Worker<'a> {
    number: usize,
    environment: &'a Environment<'a>,
    launch: &'a Launch<'a>,
    scratch: &'a mut Scratch,
    /// Where in the context it is.
    exchange: Range<usize>,
    pub(crate) caller: Caller<'a>,
    pub(crate) sanitizer: Option<Box<Sanitizer<'a>>>,
}

impl<'a> Worker<'a> {
    /// It starts with the first launch.
    pub(crate) fn new(
        number: usize,
        environment: &'a Environment<'a>,
        scratch: &'a mut Scratch,
        memory: &'a mut CallerMemory,
    ) -> Worker<'a> {
        let launch @ Launch {
            variant, options, ..
        } = &environment.launches[0];
        scratch.load(variant);
        scratch.bind(launch, environment);
        Worker {
            number,
            environment,
            launch,
            scratch,
            exchange: variant.code.memory.exchange_range(),
            caller: Caller::new(environment, memory),
            sanitizer: options.sanitize.then(|| {
                Box::new(Sanitizer::new(
                    &variant.code,
                    &options.layout,
                    launch.tracing,
                ))
            }),
        }
    }

    /// Turns to the launch at this position. If that is another, the exchange then holds nothing of use.
    pub fn select(&mut self, position: usize) {
        let launch = &self.environment.launches[position];
        if std::ptr::eq(launch, self.launch) {
            return;
        }
        assert!(self.sanitizer.is_none(), "a sanitized kernel runs alone");
        if !std::ptr::eq(launch.variant, self.launch.variant) {
            self.scratch.load(launch.variant);
        }
        self.scratch.bind(launch, self.environment);
        self.exchange = launch.variant.code.memory.exchange_range();
        self.caller.turn_to(launch);
        self.caller.names = None;
        self.launch = launch;
    }

    /// Below the number of threads. No two workers of a dispatch have the same.
    pub fn number(&self) -> usize {
        self.number
    }

    /// Has the sanitizer and the observer call each invocation of the next run by a `name` for its `numbers`. One that has
    /// none is a helper, whose faults harm nothing.
    pub fn name_invocations(&mut self, name: Naming, numbers: impl Fn(usize) -> Option<[u32; 2]>) {
        let code = &self.launch.variant.code;
        let all = || (0..code.invocations() as usize).map(&numbers);
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.name_invocations(name, all());
        }
        if code.memory.has_probes {
            self.caller.names = Some((name, all().collect()));
        }
    }

    /// Runs one workgroup.
    pub fn run(&mut self, id: [u32; 3]) {
        let variant = self.launch.variant;
        let map = &variant.code.memory;
        self.scratch
            .put(context::PARAMETERS + parameter::WORKGROUP_ID, id);
        for &memory in &map.zeroed {
            self.scratch.context.bytes()[map.range(memory)].fill(0);
        }
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.start_workgroup(id);
        }
        // SAFETY: `new` or `select` loaded the scratch and bound the launch, which the worker borrows.
        unsafe {
            self.scratch.run(
                variant,
                self.environment.stop,
                Some(&mut self.caller),
                self.sanitizer.as_deref_mut(),
            );
        }
    }

    /// Runs the ray generation shader for the tile that starts at this launch id.
    pub(crate) fn trace_tile(&mut self, origin: [u32; 3]) {
        if let Some(sanitizer) = &mut self.sanitizer {
            sanitizer.start_workgroup(origin);
        }
        self.caller
            .generate_rays(origin, self.sanitizer.as_deref_mut());
    }

    pub fn is_stopped(&self) -> bool {
        self.environment.stop.is_set()
    }

    /// The words of the shader's output variable, which keep their values from one run to the next.
    #[inline]
    pub fn exchange(&mut self) -> &mut [u32] {
        self.scratch.words(self.exchange.clone())
    }
}
