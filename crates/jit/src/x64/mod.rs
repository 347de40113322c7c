//! The back end for AVX2 and AVX-512: selection, register allocation by regalloc2, and block layout.

mod allocate;
mod avx512;
mod encode;
mod frame;
mod opcodes;
mod operands;
mod select;
#[cfg(test)]
mod tests;

use encode::{Assembler, Label, RSP, Reg, Rm};
use frame::Frame;
use glisten_base::SideTable;
use operands::{MASKS, Pass, Pool, Selector, location};
use regalloc2::{self as ra, Edit, InstOrEdit, PReg, PRegSet, RegClass};

use crate::*;

const FRAME: Reg = 14;
const CONTEXT: Reg = 15;
/// The registers of a C function's first two arguments.
const HOST_ARGUMENTS: [Reg; 2] = if cfg!(windows) { [1, 2] } else { [7, 6] };
/// Below this on the stack: room that a Windows callee may use, and the entry's own words.
const SPILL_BASE: i32 = 64;

fn allocatable(isa: Isa) -> PRegSet {
    // Mask register 0 cannot choose lanes, and serves as scratch.
    let (vectors, masks) = if isa.has_mask_registers() {
        (0..32, 1..8)
    } else {
        (0..16, 0..0)
    };
    let general = (0..FRAME)
        .filter(|&reg| reg != RSP)
        .map(|reg| PReg::new(reg.into(), RegClass::Int));
    let vectors = vectors.map(|reg| PReg::new(reg, RegClass::Float));
    let masks = masks.map(|reg| PReg::new(reg, MASKS));
    general
        .chain(vectors)
        .chain(masks)
        .fold(PRegSet::empty(), PRegSet::with)
}

/// The code, and a bound on the stack that it takes.
pub(crate) fn assemble(program: &mut Program, isa: Isa) -> std::io::Result<(Vec<u8>, usize)> {
    let mut stack_bytes = 0;
    let mut asm = Assembler::new(isa);
    let mut pool = Pool::default();
    let functions: Vec<Label> = program.functions.iter().map(|_| asm.label()).collect();
    for (index, func) in program.functions.iter_mut().enumerate() {
        place_constants(func);
        asm.align(16);
        asm.bind(functions[index]);
        let mut positions = func.blocks.table(0);
        for (position, &id) in func.order.iter().enumerate() {
            positions[id] = position;
        }
        let mut emitter = Emitter {
            func,
            asm: &mut asm,
            pool: &mut pool,
            functions: &functions,
            dies_at_use: dies_at_use(func),
            positions,
        };
        let (input, output) = emitter.record().allocate(isa, func, &emitter.positions)?;
        let tasks = (index == 0).then_some((program.tasks, program.frame_bytes));
        emitter.emit(&input, &output, tasks);
        // No function is on the stack twice. The constant is for saved registers and alignment.
        stack_bytes += 8 * output.num_spillslots + 1024;
    }
    asm.align(ALIGN as usize);
    for (label, lanes) in pool.entries {
        asm.bind(label);
        asm.code
            .extend(lanes.iter().flat_map(|lane| lane.to_le_bytes()));
    }
    Ok((asm.finish(), stack_bytes))
}

/// A jump's arguments and operands in fixed registers have to be values that the allocator knows.
fn place_constants(func: &mut Function) {
    let insts = &mut func.insts;
    for block in func.blocks.values_mut() {
        let mut placed = Vec::with_capacity(block.insts.len());
        let place =
            |insts: &mut glisten_base::Arena<Val, Inst>, placed: &mut Vec<Val>, arg: Val| {
                if !insts[arg].op.is_placeless() {
                    return arg;
                }
                placed.push(insts.push(Inst {
                    op: Op::Copy,
                    ty: insts[arg].ty,
                    args: [arg][..].into(),
                }));
                placed[placed.len() - 1]
            };
        for &value in &block.insts {
            if matches!(insts[value].op, Op::CallHost | Op::CompareExchange(..)) {
                insts[value].args = insts[value]
                    .args
                    .clone()
                    .into_iter()
                    .map(|arg| place(insts, &mut placed, arg))
                    .collect();
            }
            placed.push(value);
        }
        if let Terminator::Jump(_, args) = &mut block.end {
            for arg in args.iter_mut() {
                *arg = place(insts, &mut placed, *arg);
            }
        }
        block.insts = placed;
    }
}

fn dies_at_use(func: &Function) -> SideTable<Val, bool> {
    let mut homes = func.insts.table(None);
    let mut weights = func.insts.table(0u32);
    for (id, block) in func.order.iter().map(|&id| (id, &func.blocks[id])) {
        for &value in &block.insts {
            homes[value] = Some(id);
        }
        for &arg in block
            .insts
            .iter()
            .flat_map(|&value| &func.insts[value].args)
            .chain(block.end.args())
        {
            weights[arg] += if homes[arg] == Some(id) { 1 } else { 2 };
        }
    }
    let mut dies = func.insts.table(false);
    for value in func.insts.ids() {
        dies[value] = weights[value] == 1;
    }
    dies
}

struct Emitter<'a> {
    func: &'a Function,
    asm: &'a mut Assembler,
    pool: &'a mut Pool,
    functions: &'a [Label],
    dies_at_use: SideTable<Val, bool>,
    positions: SideTable<BlockId, usize>,
}

impl Emitter<'_> {
    /// Selects instruction `index` of a block; past the last, the comparison of its terminator.
    fn select(&mut self, block: &Block, index: usize, pass: Pass) {
        let Emitter {
            func,
            asm,
            pool,
            functions,
            dies_at_use,
            ..
        } = self;
        let pass = match pass {
            Pass::Record {
                operands,
                first,
                clobbers,
                vregs,
            } => Pass::Record {
                operands,
                first,
                clobbers,
                vregs,
            },
            Pass::Answer(allocations) => Pass::Answer(allocations),
        };
        let mut selector = Selector {
            func,
            asm,
            pool,
            functions,
            dies_at_use,
            pass,
        };
        match (block.insts.get(index), &block.end) {
            (Some(&value), _) => selector.inst(value),
            (None, Terminator::Branch(test, [a, b], _)) => selector.compare(test.width, *a, *b),
            _ => {}
        }
    }

    fn record(&mut self) -> allocate::Input {
        let func = self.func;
        let length = self.asm.code.len();
        let mut input = allocate::Input::default();
        input.vregs = func.insts.len();
        for block in func.order.iter().map(|&id| &func.blocks[id]) {
            for index in 0..=block.insts.len() {
                let first = input.operands.len();
                let mut clobbers = PRegSet::empty();
                self.select(
                    block,
                    index,
                    Pass::Record {
                        operands: &mut input.operands,
                        first,
                        clobbers: &mut clobbers,
                        vregs: &mut input.vregs,
                    },
                );
                input.insts.push((input.operands.len(), clobbers));
            }
        }
        self.asm.rewind(length);
        input
    }

    /// `tasks` is given for the entry: their number, and the size of a frame.
    fn emit(&mut self, input: &allocate::Input, output: &ra::Output, tasks: Option<(u32, u32)>) {
        let func = self.func;
        let code =
            |id: BlockId| output.block_insts_and_edits(input, ra::Block::new(self.positions[id]));
        // A block that only jumps forward is left out, and its predecessors jump past it.
        let mut landing = func.blocks.table(func.order[0]);
        let mut is_loop = func.blocks.table(false);
        for &id in func.order.iter().rev() {
            landing[id] = match func.blocks[id].end {
                Terminator::Jump(to, _) if self.positions[to] <= self.positions[id] => {
                    is_loop[to] = true;
                    if to != id && code(id).count() == 1 && code(to).count() > 1 {
                        to
                    } else {
                        id
                    }
                }
                Terminator::Jump(to, _) if code(id).count() == 1 && id != func.order[0] => {
                    landing[to]
                }
                _ => id,
            };
        }
        let mut layout: Vec<BlockId> = func
            .order
            .iter()
            .copied()
            .filter(|&id| landing[id] == id)
            .collect();
        layout.sort_by_key(|&id| func.blocks[id].cold);
        let labels: Vec<Label> = func.order.iter().map(|_| self.asm.label()).collect();
        let positions = self.positions.clone();
        let label = |id: BlockId| labels[positions[landing[id]]];

        let start = if let Terminator::Resume(entries) = &func.blocks[func.order[0]].end {
            Some(label(entries[0]))
        } else {
            None
        };
        let frame = Frame::enter(self.asm, output.num_spillslots as i32 * 8, tasks, start);
        for (at, &id) in layout.iter().enumerate() {
            let block = &func.blocks[id];
            let mut index = 0;
            if is_loop[id] && !block.cold {
                self.asm.align(16);
            }
            self.asm.bind(label(id));
            for item in output.block_insts_and_edits(input, ra::Block::new(positions[id])) {
                match item {
                    InstOrEdit::Edit(Edit::Move { from, to }) => self.copy(*from, *to),
                    InstOrEdit::Inst(inst) => {
                        self.select(block, index, Pass::Answer(output.inst_allocs(inst).iter()));
                        index += 1;
                    }
                }
            }
            let follows = |next: BlockId| layout.get(at + 1) == Some(&landing[next]);
            let onward = match block.end {
                Terminator::Jump(to, _) => Some(to),
                Terminator::Branch(test, _, [yes, no]) => {
                    let flip = follows(yes) || (!follows(no) && func.blocks[no].cold);
                    let (relation, taken, other) = if flip {
                        (test.relation.negated(), no, yes)
                    } else {
                        (test.relation, yes, no)
                    };
                    self.asm.jump_if(relation, label(taken));
                    Some(other)
                }
                Terminator::Return => {
                    frame.end_task(self.asm, label(func.order[0]));
                    None
                }
                Terminator::Suspend(next) => {
                    frame.suspend_task(self.asm, label(next));
                    None
                }
                Terminator::Resume(ref entries) => Some(entries[0]),
            };
            if let Some(to) = onward.filter(|&to| !follows(to)) {
                self.asm.jump(label(to));
            }
        }
        frame.leave(self.asm);
    }

    fn copy(&mut self, from: ra::Allocation, to: ra::Allocation) {
        let class = from
            .as_reg()
            .or(to.as_reg())
            .expect("the allocator moves through a register")
            .class();
        match (location(from), location(to), class) {
            (from, Rm::Reg(to), RegClass::Int) => self.asm.load(Width::W64, to, from),
            (from, Rm::Reg(to), MASKS) => self.asm.mask(opcodes::KMOVW, to, 0, from),
            (Rm::Reg(from), to, MASKS) => self.asm.mask(opcodes::KMOVW_STORE, from, 0, to),
            (from, Rm::Reg(to), _) => self.asm.vector(opcodes::VMOVUPS, to, 0, from, None),
            (Rm::Reg(from), to, RegClass::Int) => self.asm.store(Width::W64, to, from),
            (Rm::Reg(from), to, _) => self.asm.vector(opcodes::VMOVUPS_STORE, from, 0, to, None),
            _ => unreachable!("one side is a register"),
        }
    }
}
