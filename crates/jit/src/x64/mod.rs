//! The back end for AVX2 and AVX-512: selection, register allocation, and block layout.

mod allocate;
mod avx512;
mod encode;
mod frame;
mod opcodes;
mod operands;
mod select;
#[cfg(test)]
mod tests;

use allocate::{Input, Output};
use encode::{Assembler, Label, Reg};
use frame::Frame;
use glisten_base::SideTable;
use operands::{Pass, Pool, Selector};

use crate::*;

const FRAME: Reg = 14;
const CONTEXT: Reg = 15;
/// Below this on the stack: room that a Windows callee may use, and the entry's own words.
const SPILL_BASE: i32 = 64;

/// The code, and a bound on the stack that it takes.
pub(crate) fn assemble(program: &Program, isa: Isa, convention: Convention) -> (Vec<u8>, usize) {
    let mut stack_bytes = 0;
    let mut asm = Assembler::new(isa);
    let mut pool = Pool::default();
    let functions: Vec<Label> = program.functions.iter().map(|_| asm.label()).collect();
    for (index, func) in program.functions.iter().enumerate() {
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
            convention,
            dies_at_use: dies_at_use(func),
            positions,
        };
        let input = emitter.record();
        let output = allocate::allocate(isa, func, &input);
        let tasks = (index == 0).then_some((program.tasks, program.frame_bytes));
        emitter.emit(&input, &output, tasks);
        // No function is on the stack twice. The constant is for saved registers and alignment.
        stack_bytes += output.slots.bytes as usize + 1024;
    }
    asm.align(ALIGN as usize);
    for (label, lanes) in pool.entries {
        asm.bind(label);
        asm.code
            .extend(lanes.iter().flat_map(|lane| lane.to_le_bytes()));
    }
    (asm.finish(), stack_bytes)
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
    convention: Convention,
    dies_at_use: SideTable<Val, bool>,
    positions: SideTable<BlockId, usize>,
}

impl Emitter<'_> {
    fn selector<'s>(&'s mut self, pass: Pass<'s>) -> Selector<'s> {
        Selector {
            func: self.func,
            asm: self.asm,
            pool: self.pool,
            functions: self.functions,
            convention: self.convention,
            dies_at_use: &self.dies_at_use,
            pass,
        }
    }

    fn record(&mut self) -> Input {
        let func = self.func;
        let length = self.asm.code.len();
        let mut input = Input {
            operands: Vec::new(),
            starts: vec![0],
            blocks: func.blocks.table(0..0),
        };
        for &id in &func.order {
            let block = &func.blocks[id];
            let first = input.starts.len() - 1;
            input.blocks[id] = first..first + block.insts.len() + 1;
            for index in 0..=block.insts.len() {
                self.selector(Pass::Record(&mut input.operands))
                    .select(block, index);
                input.starts.push(input.operands.len());
            }
            self.asm.rewind(length);
        }
        input
    }

    /// `tasks` is given for the entry: their number, and the size of a frame.
    fn emit(&mut self, input: &Input, output: &Output, tasks: Option<(u32, u32)>) {
        let func = self.func;
        let is_empty = |id: BlockId| {
            func.blocks[id].insts.is_empty()
                && output.moves_before[input.blocks[id].start].is_empty()
        };
        // A block that only jumps forward is left out, and its predecessors jump past it.
        let mut landing = func.blocks.table(func.order[0]);
        let mut is_loop = func.blocks.table(false);
        for &id in func.order.iter().rev() {
            landing[id] = match func.blocks[id].end {
                Terminator::Jump(to, _) if self.positions[to] <= self.positions[id] => {
                    is_loop[to] = true;
                    if to != id && is_empty(id) && !is_empty(to) {
                        to
                    } else {
                        id
                    }
                }
                Terminator::Jump(to, _) if is_empty(id) && id != func.order[0] => landing[to],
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
        let frame = Frame::enter(
            self.asm,
            self.convention,
            output.slots.bytes as i32,
            tasks,
            start,
        );
        for (at, &id) in layout.iter().enumerate() {
            let block = &func.blocks[id];
            if is_loop[id] && !block.cold {
                self.asm.align(16);
            }
            self.asm.bind(label(id));
            for (index, inst) in input.blocks[id].clone().enumerate() {
                let places = output.places[input.operands_of(inst)].iter();
                let mut selector = self.selector(Pass::Answer(places, &output.slots));
                for &each in &output.moves[output.moves_before[inst].clone()] {
                    selector.copy(each, &output.slots);
                }
                selector.select(block, index);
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
}
