//! A kernel: lowered IR, and the map of the memory that it addresses.
//!
//! An access names a *memory* by index and an offset within it. The offset is a constant plus indices
//! times strides, taken as unsigned numbers that never wrap. An access that does not lie within its
//! memory reads zero or writes nothing.
//!
//! The index of a memory is a [`space`] and a position in it. Each space is an array of extents that exists anyway,
//! so binding a descriptor set is no more than passing a pointer.

use glisten_ir::layout::Placed;
use glisten_ir::{FuncId, GlobalId, Inst, Module, Op, Operand, Value, ops};

use crate::Resource;
use crate::memory::Extent;
use crate::observe::Variable;
use crate::print::Message;
use crate::routine::Request;

/// The size of the largest buffer, at which offsets saturate.
pub const MAX_BYTES: u32 = glisten_base::limits::BUFFER_BYTES.most as u32;

pub struct Code {
    pub module: Module,
    /// Callees first and the entry point last. None has parameters or a result.
    pub functions: Vec<FuncId>,
    pub memory: MemoryMap,
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    /// Whether a subgroup may wait for another, so that each has to run by itself.
    pub has_wait_loops: bool,
}

impl Code {
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}

/// The upper byte of a memory's index.
pub mod space {
    /// The memories of the kernel's [`super::MemoryMap`].
    pub const KERNEL: u32 = 0;
    /// The allocations that have device addresses.
    pub const ALLOCATIONS: u32 = 1;
    /// What no pointer may lead to: the page table of device addresses, and the records of each set. The records
    /// have the number of the set's space as their position, so those of [`super::NOWHERE`] are empty.
    pub const TABLES: u32 = 2;
    /// Then comes a space for each set of the layout, with a memory for each descriptor.
    pub const FIRST_SET: u32 = 3;

    pub const SHIFT: u32 = 24;
    pub const CAPACITY: u32 = 1 << SHIFT;

    pub const fn memory(space: u32, position: u32) -> u32 {
        space << SHIFT | position
    }

    pub const fn split(memory: u32) -> (u32, u32) {
        (memory >> SHIFT, memory % CAPACITY)
    }
}

/// A memory of the kernel's own space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// The texels of the image that a routine is called for.
    Texels,
    /// A part of the context, which each thread has one of. Only if it `is_shared` can a pointer that is
    /// computed at run time lead to it.
    Context {
        offset: u32,
        size: u32,
        is_shared: bool,
    },
    /// A part of each invocation's own memory, in which every scalar takes whole words.
    Own { offset: u32, size: u32 },
    /// Where the whole dispatch records what it prints.
    Log,
}

/// Offsets within a context. It is followed by the parts that [`MemoryMap`] allots.
pub mod context {
    /// Where reads outside a memory go, and where such writes go.
    pub const ZEROS: u32 = 0;
    pub const TRASH: u32 = 64;
    /// The address of the flag that ends a dispatch early.
    pub const STOP: u32 = 128;
    /// The address of the worker's [`crate::routine::Caller`].
    pub const CALLER: u32 = 136;
    /// The words of [`super::PARAMETERS`].
    pub const PARAMETERS: u32 = 144;
    /// The two counters by which the batches of a kernel with wait loops meet at barriers.
    pub const WAITING_BATCHES: u32 = 184;
    pub const OPENED_BARRIERS: u32 = 188;
    /// The addresses of the host's functions that generated code calls.
    pub const CALL_ROUTINE: u32 = 192;
    pub const DECODE_TEXELS: u32 = 200;
    /// Where [`super::SPACES`] starts.
    pub const SPACES: u32 = 256;
    /// So many bytes follow a context, so that a wide load may reach past the end of any memory in it.
    pub const SLACK: usize = 64;
}

/// A memory without bytes.
pub const NOWHERE: u32 = 0;
/// What the dispatch tells a workgroup, at the offsets in [`parameter`].
pub const PARAMETERS: u32 = 1;
/// All of an invocation's own memory.
pub const OWN: u32 = 2;
/// For each space: the address of its extents, and how many of them a pointer may lead to.
pub const SPACES: u32 = 3;
pub const PAGE_TABLE: u32 = space::memory(space::TABLES, 1);

pub const EXTENT_BYTES: u32 = size_of::<Extent>() as u32;
pub const EXTENT_SIZE: u32 = std::mem::offset_of!(Extent, size) as u32;

pub mod parameter {
    pub const WORKGROUP_ID: u32 = 0;
    pub const WORKGROUP_COUNT: u32 = 12;
    /// How many messages the launches before this one have.
    pub const FIRST_MESSAGE: u32 = 24;
    pub const END: u32 = 28;
}

pub struct MemoryMap {
    pub memories: Vec<Memory>,
    /// What a context holds at first.
    pub context: Vec<u8>,
    pub resources: Vec<Resource>,
    /// The memories that take the push constants.
    pub push_constants: Vec<u32>,
    pub record_copies: Vec<RecordCopy>,
    /// The memories that each workgroup starts with zeros in.
    pub zeroed: Vec<u32>,
    /// The memories in which the invocations of a subgroup pass each other the elements of matrices.
    pub staging: Vec<u32>,
    /// The memory of the output variable, through which the host and a workgroup pass values.
    pub exchange: Option<u32>,
    /// What the records in the log stand for.
    pub messages: Vec<Message>,
    /// What each `ROUTINE` instruction asks for.
    pub requests: Vec<Request>,
    pub uses_addresses: bool,
    pub has_probes: bool,
    /// For an observer: what the pointer of each `PROBE` that has one leads to, and where the globals are.
    pub pointees: Vec<Placed>,
    pub globals: Vec<(GlobalId, Variable)>,
}

/// A descriptor that the code names by a constant. Its record is copied to the context, where a read takes no check.
#[derive(Clone, Copy)]
pub struct RecordCopy {
    /// The descriptor's own memory.
    pub descriptor: u32,
    pub copy: u32,
}

impl MemoryMap {
    /// For a layout of so many sets.
    pub fn new(sets: usize) -> MemoryMap {
        let fixed = |offset, size| Memory::Context {
            offset,
            size,
            is_shared: false,
        };
        let mut map = MemoryMap {
            memories: vec![
                fixed(0, 0),
                fixed(context::PARAMETERS, parameter::END),
                Memory::Own { offset: 0, size: 0 },
            ],
            context: vec![0; context::SPACES as usize],
            resources: Vec::new(),
            push_constants: Vec::new(),
            record_copies: Vec::new(),
            zeroed: Vec::new(),
            staging: Vec::new(),
            exchange: None,
            messages: Vec::new(),
            requests: Vec::new(),
            uses_addresses: false,
            has_probes: false,
            pointees: Vec::new(),
            globals: Vec::new(),
        };
        map.add_to_context((space::FIRST_SET + sets as u32) * EXTENT_BYTES, false);
        map
    }

    pub fn add(&mut self, memory: Memory) -> u32 {
        self.memories.push(memory);
        self.memories.len() as u32 - 1
    }

    pub fn add_to_context(&mut self, size: u32, is_shared: bool) -> u32 {
        let offset = self.context.len() as u32;
        self.context.resize(
            (offset + size).next_multiple_of(glisten_jit::ALIGN) as usize,
            0,
        );
        self.add(Memory::Context {
            offset,
            size,
            is_shared,
        })
    }

    pub fn add_own(&mut self, size: u32) -> u32 {
        let offset = self.own_bytes();
        self.memories[OWN as usize] = Memory::Own {
            offset: 0,
            size: offset + size,
        };
        self.add(Memory::Own { offset, size })
    }

    pub fn own_bytes(&self) -> u32 {
        self.range(OWN).end as u32
    }

    pub fn exchange_range(&self) -> std::ops::Range<usize> {
        self.exchange.map_or(0..0, |memory| self.range(memory))
    }

    /// Where a memory lies in the context or in own memory.
    pub fn range(&self, memory: u32) -> std::ops::Range<usize> {
        match self.memories[memory as usize] {
            Memory::Context { offset, size, .. } | Memory::Own { offset, size } => {
                offset as usize..(offset + size) as usize
            }
            Memory::Texels | Memory::Log => 0..0,
        }
    }
}

/// The last operands of a memory instruction: `memory, bytes, offset`, then each `index, stride`.
#[derive(Clone, Copy)]
pub struct Access<'a>(&'a [Operand]);

impl<'a> Access<'a> {
    pub fn of(inst: &'a Inst) -> Access<'a> {
        let before = match inst.op {
            ops::STORE_SHARED | ops::STORE_OWN => 1,
            ops::ATOMIC => 3,
            _ => 0,
        };
        Access(&inst.args[before..])
    }

    pub fn memory(self) -> Value {
        self.0[0]
            .as_value()
            .expect("an access starts with its memory")
    }

    pub fn bytes(self) -> u32 {
        self.0[1].as_literal().expect("an access has a size")
    }

    pub fn offset(self) -> u32 {
        self.0[2].as_literal().expect("an access has an offset")
    }

    pub fn terms(self) -> impl Iterator<Item = (Value, u32)> + Clone + 'a {
        self.0[3..]
            .chunks(2)
            .filter_map(|pair| pair[0].as_value().zip(pair[1].as_literal()))
    }
}

/// What `ATOMIC` stores, for an op that is not a primitive one.
pub const EXCHANGE: Op = Op::AtomicExchange;
pub const COMPARE_EXCHANGE: Op = Op::AtomicCompareExchange;

/// The op by which a store or an atomic makes the new value from the old one.
pub fn update_of(inst: &Inst) -> Op {
    if inst.op == ops::ATOMIC {
        Op(inst.literal(0))
    } else {
        EXCHANGE
    }
}
