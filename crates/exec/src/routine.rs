//! Routines: the code of one image operation, for one kind of view and one kind of sampler.
//!
//! A kernel that does not know what is bound passes an instruction's operands to its worker's [`Caller`], as *rows* of
//! one word a lane. The caller groups the lanes by their descriptors, and runs the routine of each group. A routine is
//! a small kernel itself. It depends on no shader and no layout, so it is compiled once for the whole process.
#![allow(unsafe_code)]

use std::collections::hash_map::Entry;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex};

use glisten_base::{Diagnostic, HashMap, unpoisoned};

use crate::descriptor::{Descriptor, Record};
use crate::kernel::{Memory, space};
use crate::lower::{self, Operation};
use crate::memory::Bytes;
use crate::observe::Naming;
use crate::rays::request::{RayRequest, Rows};
use crate::sanitize::Sanitizer;
use crate::variant::Variant;
use crate::worker::{CallerMemory, Environment, Scratch};
use crate::{Backend, Kind, Launch, Options, prepare};

/// The invocations of a routine.
pub const LANES: usize = 16;

/// The rows of a call. Results take the place of the operands.
pub mod row {
    /// Not zero in the lanes that take part.
    pub const ACTIVE: usize = 0;
    /// The memories of the two descriptors.
    pub const IMAGE: usize = 1;
    pub const SAMPLER: usize = 2;
    pub const OPERANDS: usize = 3;
}

/// The memories that a routine has after those of any kernel. The last is its exchange.
pub mod memory {
    pub const TEXELS: u32 = 4;
    pub const IMAGE_RECORD: u32 = 5;
    pub const SAMPLER_RECORD: u32 = 6;
    pub const ROWS: u32 = 7;
}

/// What a kernel calls the host for.
#[derive(Clone, Copy)]
pub enum Request {
    Image(Operation),
    Ray(RayRequest),
}

impl Request {
    /// All those of a call.
    pub fn rows(self) -> usize {
        match self {
            Request::Image(operation) => operation.rows(),
            Request::Ray(request) => request.rows(),
        }
    }

    pub fn result_rows(self) -> usize {
        match self {
            Request::Image(operation) => operation.result_rows(),
            Request::Ray(request) => request.result_rows(),
        }
    }

    /// How many operands the outcome depends on. Any others are only passed on.
    pub fn decisive_operands(self) -> usize {
        match self {
            Request::Image(_) => usize::MAX,
            Request::Ray(request) => request.operand_rows(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    operation: Operation,
    kind: Kind,
    backend: Backend,
}

static ROUTINES: LazyLock<Mutex<HashMap<Key, Arc<Variant>>>> = LazyLock::new(Mutex::default);

fn find_or_compile(key: Key) -> Result<Arc<Variant>, Diagnostic> {
    let mut routines = unpoisoned(ROUTINES.lock());
    if let Some(known) = routines.get(&key) {
        return Ok(known.clone());
    }
    let options = Options {
        backend: key.backend,
        ..Options::default()
    };
    let (module, map) = lower::routine(&key.operation, key.kind)?;
    let code = prepare::finish(module, map, [LANES as u32, 1, 1], &options);
    let routine = Arc::new(Variant::compile(code, &options)?);
    routines.insert(key, routine.clone());
    Ok(routine)
}

/// The routines that one worker has used, each with scratch memory that is loaded for it.
#[derive(Default)]
pub struct RoutineCache(HashMap<Key, (Arc<Variant>, Scratch)>);

impl RoutineCache {
    fn get(&mut self, key: Key) -> Result<&mut (Arc<Variant>, Scratch), Diagnostic> {
        Ok(match self.0.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => {
                let routine = find_or_compile(key)?;
                let mut scratch = Scratch::default();
                scratch.load(&routine);
                place.insert((routine, scratch))
            }
        })
    }
}

/// Serves the requests of one worker's kernels.
pub struct Caller<'a> {
    pub environment: &'a Environment<'a>,
    /// The one whose kernel is running.
    pub launch: &'a Launch<'a>,
    pub memory: &'a mut CallerMemory,
    /// The calls of routines that the launch has not been told of yet.
    calls: u64,
    /// Why a request could not be served.
    pub refusal: Option<Diagnostic>,
    /// For an observer: how the host calls the invocations that are running, and the numbers of each.
    pub names: Option<(Naming, Vec<Option<[u32; 2]>>)>,
}

impl<'a> Caller<'a> {
    /// It starts with the first launch.
    pub fn new(environment: &'a Environment<'a>, memory: &'a mut CallerMemory) -> Self {
        memory.forget_launches();
        Caller {
            environment,
            launch: &environment.launches[0],
            memory,
            calls: 0,
            refusal: None,
            names: None,
        }
    }

    pub fn turn_to(&mut self, launch: &'a Launch<'a>) {
        self.count_calls();
        self.launch = launch;
    }

    pub fn count_calls(&mut self) {
        let calls = std::mem::take(&mut self.calls);
        if calls > 0
            && let Some(total) = self.launch.calls
        {
            total.fetch_add(calls, Relaxed);
        }
    }

    /// Serves the kernel's request with this index in each active lane of `rows`.
    pub fn call(&mut self, request: u32, rows: &mut [u32], sanitizer: Option<&mut Sanitizer<'a>>) {
        let request = self.launch.variant.code.memory.requests[request as usize];
        let width = rows.len() / request.rows();
        match request {
            Request::Image(operation) => self.call_routines(operation, rows, width),
            Request::Ray(request) => {
                self.serve_rays(request, Rows { words: rows, width }, sanitizer)
            }
        }
    }

    fn call_routines(&mut self, operation: Operation, rows: &mut [u32], width: usize) {
        for first in (0..width).step_by(LANES) {
            let mut chunk = Chunk {
                rows,
                width,
                first,
                count: LANES.min(width - first),
            };
            let mut waiting = chunk.lanes_where(|lane| chunk.word(row::ACTIVE, lane) != 0);
            while waiting != 0 {
                let descriptors_of =
                    |lane| [row::IMAGE, row::SAMPLER].map(|row| chunk.word(row, lane));
                let descriptors = descriptors_of(waiting.trailing_zeros() as usize);
                let group = waiting & chunk.lanes_where(|lane| descriptors_of(lane) == descriptors);
                if let Err(refusal) = self.run(operation, descriptors, &mut chunk, group) {
                    self.refusal = Some(refusal);
                }
                waiting &= !group;
            }
        }
    }

    /// For the lanes whose bits are set in `group`.
    fn run(
        &mut self,
        operation: Operation,
        descriptors: [u32; 2],
        chunk: &mut Chunk,
        group: u32,
    ) -> Result<(), Diagnostic> {
        let options = self.launch.options;
        let results = row::OPERANDS..row::OPERANDS + operation.result_rows();
        let [image, sampler] = descriptors.map(|memory| self.descriptor(memory));
        let view = image.and_then(|(descriptor, _)| descriptor.view());
        let kind = Kind {
            view: view.map(|view| view.kind()),
            sampler: sampler.and_then(|(descriptor, _)| Some(descriptor.sampler()?.kind())),
        };
        let view = match view {
            Some(view) if operation.is_served_by(kind) => view,
            _ => {
                for row in results {
                    chunk.merge(row, &[0; LANES], group);
                }
                return Ok(());
            }
        };
        self.calls += 1;
        let backend = if options.sanitize {
            Backend::Interpreter
        } else {
            options.backend
        };
        let (routine, scratch) = self.memory.routines.get(Key {
            operation,
            kind,
            backend,
        })?;
        let map = &routine.code.memory;
        for (memory, descriptor) in [
            (memory::IMAGE_RECORD, image),
            (memory::SAMPLER_RECORD, sampler),
        ] {
            if let Some((_, record)) = descriptor {
                scratch.put_record(map, memory, record);
            }
        }
        let (exchange, _) = scratch
            .words(map.range(memory::ROWS))
            .as_chunks_mut::<LANES>();
        exchange[row::ACTIVE] = std::array::from_fn(|lane| group >> lane & 1);
        for (row, words) in exchange.iter_mut().enumerate().skip(row::OPERANDS) {
            words[..chunk.count].copy_from_slice(chunk.row(row));
        }
        // SAFETY: the view is in a set that the dispatch borrows, during the device's turn. The scratch was loaded for
        // this routine, which reaches nothing but its context and these texels.
        unsafe {
            scratch.set_memory(map, Memory::Texels, Bytes::new(view.memory().extent()));
            scratch.run(routine, self.environment.stop, None, None);
        }
        let (exchange, _) = scratch.words(map.range(memory::ROWS)).as_chunks::<LANES>();
        for row in results {
            chunk.merge(row, &exchange[row], group);
        }
        Ok(())
    }

    /// `None` for a memory that is no descriptor's.
    pub fn descriptor(&self, memory: u32) -> Option<(&'a Descriptor, &'a Record)> {
        let (space, position) = space::split(memory);
        let sets = self.launch.bindings.sets;
        let set = sets
            .get(space.checked_sub(space::FIRST_SET)? as usize)?
            .as_ref()?;
        let descriptor = set.descriptor(position)?;
        Some((descriptor, &set.records()[position as usize]))
    }
}

/// As many lanes of a call's rows as a routine takes at once.
struct Chunk<'r> {
    rows: &'r mut [u32],
    width: usize,
    first: usize,
    count: usize,
}

impl Chunk<'_> {
    fn word(&self, row: usize, lane: usize) -> u32 {
        self.rows[row * self.width + self.first + lane]
    }

    fn row(&mut self, row: usize) -> &mut [u32] {
        &mut self.rows[row * self.width + self.first..][..self.count]
    }

    /// One bit for each lane.
    fn lanes_where(&self, test: impl Fn(usize) -> bool) -> u32 {
        (0..self.count)
            .map(|lane| u32::from(test(lane)) << lane)
            .sum()
    }

    fn merge(&mut self, row: usize, words: &[u32; LANES], lanes: u32) {
        for (lane, (old, &new)) in self.row(row).iter_mut().zip(words).enumerate() {
            *old = if lanes >> lane & 1 != 0 { new } else { *old };
        }
    }
}

/// What generated code puts before the rows of a call.
#[repr(C, align(64))]
pub struct CallHeader {
    pub request: u32,
    /// In all rows together.
    pub words: u32,
}

/// What generated code calls.
///
/// # Safety
///
/// `caller` must be the address of a [`Caller`] that is not otherwise in use, and `call` point to a [`CallHeader`] with
/// its rows.
pub unsafe extern "C" fn call_from_kernel(caller: u64, call: *mut u8) {
    // SAFETY: the code passes its worker's caller, and a part of its own frame.
    unsafe {
        let header = call.cast::<CallHeader>();
        let rows = std::slice::from_raw_parts_mut(header.add(1).cast(), (*header).words as usize);
        let caller: *mut Caller = std::ptr::with_exposed_provenance_mut(caller as usize);
        (*caller).call((*header).request, rows, None);
    }
}
