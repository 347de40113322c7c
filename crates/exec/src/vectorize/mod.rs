//! Turns a kernel into vector code that runs a *batch* of invocations, one in each lane.
//!
//! A batch is one or more *rows*, each as wide as a register, and holds whole subgroups. A value has
//! one register for each row. An integer whose lanes follow a known stride is held as its first lane,
//! in a general register; the builder shares equal rows, so a uniform value is computed once.

mod address;
mod arithmetic;
mod atomic;
mod bounds;
mod control;
mod integer;
mod lanes;
mod load;
mod memory;
mod neighbours;
mod patterns;
mod routine;
mod scatter;
mod slots;
mod store;
mod subgroup;
mod turns;
mod values;
mod wide;

use glisten_base::SideTable;
use glisten_ir::analysis::stride::{Strides, strides};
use glisten_ir::analysis::uniformity::{Uniformity, uniformity};
use glisten_ir::{FuncId, Function, InstId, Module, Op, SmallVec, Value, ops};
use glisten_jit::{self as jit, Builder, FRAME_RESERVED, Isa, Program, Val};

use crate::Options;
use crate::kernel::Code;

/// In a batch's frame: the index of its first invocation, which the dispatch writes.
pub const FIRST_INVOCATION: u32 = FRAME_RESERVED;
/// Then come arrays of one word a lane: this many for passing rows to scalar code, one for the mask of
/// a call, and the invocations' own memory. The rows of a call of a routine come last.
const SCRATCH_ARRAYS: u32 = 8;

#[derive(Clone, Copy)]
pub struct Batches {
    /// Lanes in a batch.
    pub width: u32,
    /// Batches in a workgroup.
    pub count: u32,
}

impl Batches {
    /// The offset in the frame of an array of one word a lane.
    fn array(self, index: u32) -> u32 {
        jit::ALIGN + index * 4 * self.width
    }

    fn call_mask(self) -> u32 {
        self.array(SCRATCH_ARRAYS)
    }

    fn own_memory(self) -> u32 {
        self.array(SCRATCH_ARRAYS + 1)
    }

    fn routine_call(self, code: &Code) -> u32 {
        (self.own_memory() + code.memory.own_bytes() * self.width).next_multiple_of(jit::ALIGN)
    }

    fn frame_bytes(self, code: &Code) -> u32 {
        let rows = code
            .memory
            .requests
            .iter()
            .map(|request| request.rows())
            .max();
        match rows {
            Some(rows) => {
                self.routine_call(code) + routine::HEADER_BYTES + rows as u32 * 4 * self.width
            }
            None => self.routine_call(code),
        }
    }
}

/// Sixteen lanes only pay if they are neighbours along x. Otherwise rows are part empty, or their accesses
/// turn into gathers.
pub fn fit_vectors(code: &Code, isa: Isa, options: &Options) -> Isa {
    // A subgroup that waits for another must not share a register with it.
    if code.has_wait_loops && code.subgroup_size < isa.lanes() {
        return if code.subgroup_size < Isa::Avx512Narrow.lanes() {
            Isa::Portable
        } else {
            Isa::Avx512Narrow
        };
    }
    let [width, ..] = code.workgroup_size;
    let fills = if width == code.invocations() {
        width > 8
    } else {
        width.is_multiple_of(16)
    };
    // Each subgroup multiplies its own matrices.
    let fills = fills && (code.subgroup_size >= 16 || !has_op(code, ops::INDEX_IN_STEP));
    if isa == Isa::Avx512 && (!fills || options.width.is_some_and(|width| width < 16)) {
        Isa::Avx512Narrow
    } else {
        isa
    }
}

pub fn vectorize(code: &Code, isa: Isa, options: &Options) -> (Program, Batches) {
    let wanted = options
        .width
        .unwrap_or_else(|| rows_for(code) * isa.lanes())
        .next_power_of_two()
        .min(code.invocations().next_power_of_two());
    let width = if code.has_wait_loops {
        code.subgroup_size
    } else {
        wanted.clamp(isa.lanes(), 64).max(code.subgroup_size)
    };
    let mut function_indices = code.module.functions.table(0);
    for (index, &id) in (0..).zip(code.functions.iter().rev()) {
        function_indices[id] = index;
    }
    let batches = Batches {
        width,
        count: code.invocations().div_ceil(width),
    };
    let translate = |(index, &id): (usize, _)| {
        let module = &code.module;
        let func = &code.module.functions[id];
        let uniformity = uniformity(module, func, &[]);
        let mut is_used = func.insts.table(false);
        func.for_each_use(|value| {
            if let Some(inst) = value.as_inst() {
                is_used[inst] = true;
            }
        });
        let mut vectorizer = Vectorizer {
            code,
            function_indices: &function_indices,
            module,
            func,
            strides: strides(module, func, &uniformity, isa.lanes()),
            bounds: bounds::upper_bounds(module, func, batches.count * width - 1),
            uniformity,
            b: Builder::new(isa),
            batches,
            lanes: isa.lanes(),
            rows: (width / isa.lanes()) as usize,
            values: func.insts.table(Rows::new()),
            mask: Rows::new(),
            flow: control::Flow::default(),
            patterns: func.insts.table(None),
            held_stores: None,
            settled_memory: None,
            is_used,
            polls: options.timeout.is_some(),
        };
        vectorizer.function(index == 0);
        vectorizer.b.finish()
    };
    let functions = code
        .functions
        .iter()
        .rev()
        .enumerate()
        .map(translate)
        .collect();
    (
        Program {
            functions,
            tasks: batches.count,
            frame_bytes: batches.frame_bytes(code),
        },
        batches,
    )
}

/// Two rows hide the latency of dependent operations. A small kernel with barriers has the registers for
/// four, which halves its passes over batches; a huge one is cheaper to compile with one. A product of matrices fills
/// the registers with one.
fn rows_for(code: &Code) -> u32 {
    let functions = || code.functions.iter().map(|&id| &code.module.functions[id]);
    let waits = has_op(code, ops::BARRIER);
    match functions().map(|func| func.live_insts().count()).sum() {
        _ if has_op(code, ops::INDEX_IN_STEP) => 1,
        ..160 if waits && code.invocations() >= 128 => 4,
        ..4000usize => 2,
        _ => 1,
    }
}

fn has_op(code: &Code, op: Op) -> bool {
    let mut functions = code.functions.iter().map(|&id| &code.module.functions[id]);
    functions.any(|func| func.live_insts().any(|inst| func.insts[inst].op == op))
}

/// One register for each row. A 64-bit value has the lower words of all rows, then the upper words.
type Rows = SmallVec<[Val; 4]>;

struct Vectorizer<'a> {
    code: &'a Code,
    /// The index of each function in the program.
    function_indices: &'a SideTable<FuncId, u32>,
    module: &'a Module,
    func: &'a Function,
    uniformity: Uniformity,
    strides: Strides,
    /// No lane of an integer is greater, active or not.
    bounds: SideTable<InstId, u32>,
    b: Builder,
    batches: Batches,
    /// Lanes in a row.
    lanes: u32,
    rows: usize,
    /// Empty for a value with a pattern. Often only a rare path wants its lanes, so each use computes them.
    values: SideTable<InstId, Rows>,
    patterns: SideTable<InstId, Option<Box<patterns::Pattern>>>,
    /// The active lanes. Some lane is active wherever an instruction has an effect.
    mask: Rows,
    flow: control::Flow,
    /// Stores that wait for their neighbours.
    held_stores: Option<neighbours::Record>,
    /// A memory that differs between lanes, and its index in the code for when all active lanes have the same.
    settled_memory: Option<(Value, Val)>,
    is_used: SideTable<InstId, bool>,
    /// Whether loops look at the stop flag.
    polls: bool,
}

impl Vectorizer<'_> {
    /// `following` holds the nodes after it in its region.
    fn inst(&mut self, id: InstId, following: &[glisten_ir::Node]) {
        let inst = &self.func.insts[id];
        self.patterns[id] = self.derive_pattern(id);
        self.values[id] = match inst.op {
            _ if self.patterns[id].is_some() => return,
            ops::INVOCATION_INDEX => self.invocation_index(),
            ops::INDEX_IN_STEP => self.each_row(|this, row| this.b.int(row as u32 * this.lanes)),
            ops::LOAD_FIXED
            | ops::LOAD_SHARED
            | ops::LOAD_OWN
            | ops::STORE_SHARED
            | ops::STORE_OWN => {
                return self.access(id, following);
            }
            ops::ATOMIC => self.atomic(inst, self.is_used[id]),
            ops::MEMORY_SIZE => self.memory_size(inst),
            ops::ROUTINE => self.call_routine(inst),
            ops::DECODE_TEXEL => self.decode_texel(inst),
            ops::ROUTINE_RESULT => self.routine_result(inst),
            ops::COMBINE => self.combine(inst),
            ops::SHUFFLE => self.shuffle(inst),
            ops::BALLOT => self.ballot(inst),
            ops::OBSERVE => return,
            ops::FENCE => return self.b.fence(),
            ops::BARRIER | ops::YIELD if self.batches.count == 1 => return,
            ops::BARRIER => return self.barrier(),
            ops::YIELD => return self.give_way(),
            _ => match inst.callee() {
                Some(callee) => return self.call(callee),
                None => self.arithmetic(id),
            },
        };
    }
}
