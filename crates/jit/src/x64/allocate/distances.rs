//! Finds how far the next use of each value is, going backwards until the loops have settled.

use std::ops::Range;

use glisten_base::SideTable;

use super::{Class, Input, Operand};
use crate::*;

/// What leaving a loop adds to a distance, and what taking a rare path does.
pub(super) const AFTER_LOOP: u32 = 1 << 20;
const RARELY: u32 = 1 << 22;
const FARTHEST: u32 = 1 << 30;
pub(super) const NEVER: u32 = u32::MAX;
/// A call needs all registers.
const PRESSURE_OF_CALLS: u32 = 64;

/// How many values of each class are live at once.
pub(super) type Pressure = [u32; 3];

pub(super) struct Distances {
    /// The values and parameters that are live at a block's start, each with the instructions until its use.
    pub live_in: SideTable<BlockId, Vec<(Val, u32)>>,
    /// For each operand: the position of the next use, after its instruction, of what it uses and of what it defines.
    pub after: Vec<[u32; 2]>,
    pub pressures: SideTable<BlockId, Pressure>,
    /// For a loop's header: the positions of its blocks in the function's order.
    pub loops: SideTable<BlockId, Option<Range<usize>>>,
    /// The first and the last instruction at which a value's slot may be in use.
    pub lifetimes: SideTable<Val, [u32; 2]>,
    /// The parameter that a value is passed to, or the result that overwrites it.
    pub heirs: SideTable<Val, Option<Val>>,
}

struct Walk<'a> {
    isa: Isa,
    func: &'a Function,
    input: &'a Input,
    found: Distances,
    next_uses: SideTable<Val, u32>,
    /// All that have been live in this block.
    met: Vec<Val>,
    live: Pressure,
}

impl Distances {
    pub fn new(isa: Isa, func: &Function, input: &Input) -> Distances {
        let mut positions = func.blocks.table(None);
        let mut loops = func.blocks.table(None);
        for (position, &id) in func.order.iter().enumerate() {
            positions[id] = Some(position);
            if let Terminator::Jump(to, _) = func.blocks[id].end {
                loops[to] = positions[to].map(|header| header..position + 1);
            }
        }
        // For each block, the last instruction of the innermost loop that it is in.
        let mut loop_ends = func.blocks.table(usize::MAX);
        let mut open: Vec<usize> = Vec::new();
        for &id in &func.order {
            while open.pop_if(|end| *end <= input.blocks[id].start).is_some() {}
            open.extend(
                loops[id]
                    .as_ref()
                    .map(|blocks| input.blocks[func.order[blocks.end - 1]].end),
            );
            loop_ends[id] = open.last().copied().unwrap_or(usize::MAX);
        }
        let mut walk = Walk {
            isa,
            func,
            input,
            found: Distances {
                live_in: func.blocks.table(Vec::new()),
                after: vec![[NEVER; 2]; input.operands.len()],
                pressures: func.blocks.table([0; 3]),
                loops,
                lifetimes: func.insts.table([NEVER, 0]),
                heirs: func.insts.table(None),
            },
            next_uses: func.insts.table(NEVER),
            met: Vec::new(),
            live: [0; 3],
        };
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &id in func.order.iter().rev() {
                let before = walk.found.live_in[id].len();
                walk.block(id, loop_ends[id]);
                has_grown |=
                    walk.found.loops[id].is_some() && walk.found.live_in[id].len() > before;
            }
        }
        walk.found
    }
}

impl Walk<'_> {
    fn class(&self, value: Val) -> usize {
        Class::of(self.isa, self.func.insts[value].ty) as usize
    }

    fn extend_lifetime(&mut self, value: Val, position: u32) {
        let [first, last] = &mut self.found.lifetimes[value];
        *first = position.min(*first);
        *last = position.max(*last);
    }

    /// At `position`, the value is wanted for a use at `next_use`.
    fn want(&mut self, value: Val, position: u32, next_use: u32) {
        if self.func.insts[value].op.is_placeless() {
            return;
        } else if self.next_uses[value] == NEVER {
            self.met.push(value);
            self.live[self.class(value)] += 1;
            self.extend_lifetime(value, position);
        }
        self.next_uses[value] = self.next_uses[value].min(next_use).min(FARTHEST);
    }

    fn forget(&mut self, value: Val) -> u32 {
        let next_use = std::mem::replace(&mut self.next_uses[value], NEVER);
        self.live[self.class(value)] -= u32::from(next_use != NEVER);
        next_use
    }

    /// Takes what the successors of a block want.
    fn edges(&mut self, id: BlockId, loop_end: usize) {
        let block = &self.func.blocks[id];
        let end = self.input.blocks[id].end as u32;
        let (successors, args) = match &block.end {
            Terminator::Jump(to, args) => (std::slice::from_ref(to), &args[..]),
            Terminator::Branch(_, _, targets) => (&targets[..], &[][..]),
            _ => return,
        };
        for &next in successors {
            let successor = &self.func.blocks[next];
            let leaves_loop = self.input.blocks[next].start >= loop_end;
            let is_rare = successor.cold && !block.cold;
            let start = end + u32::from(leaves_loop) * AFTER_LOOP + u32::from(is_rare) * RARELY;
            let wanted = std::mem::take(&mut self.found.live_in[next]);
            // Parameters come first in the list, once it has been made.
            let (params, others) = wanted.split_at(args.len().min(wanted.len()));
            for &(value, distance) in others {
                self.want(value, end - 1, start + distance);
            }
            for (at, (&param, &arg)) in successor.params.iter().zip(args).enumerate() {
                let distance = params.get(at).map_or(FARTHEST, |param| param.1);
                self.want(arg, end - 1, start + distance);
                self.extend_lifetime(param, end - 1);
                self.found.heirs[arg].get_or_insert(param);
            }
            self.found.live_in[next] = wanted;
        }
    }

    fn block(&mut self, id: BlockId, loop_end: usize) {
        self.edges(id, loop_end);
        let insts = self.input.blocks[id].clone();
        let mut pressure = self.live;
        for inst in insts.clone().rev() {
            let operands = self.input.operands_of(inst);
            let position = inst as u32;
            let mut more = [0; 3];
            for at in operands.clone() {
                let operand = self.input.operands[at];
                self.found.after[at][0] =
                    operand.used().map_or(NEVER, |value| self.next_uses[value]);
                if let Some(value) = operand.defined() {
                    self.found.after[at][1] = self.forget(value);
                    self.extend_lifetime(value, position);
                }
                match operand {
                    Operand::ResultOver(result, input) if self.next_uses[input] == NEVER => {
                        self.found.heirs[input].get_or_insert(result);
                    }
                    Operand::Temporary(class) => more[class as usize] += 1,
                    Operand::EarlyResult(value) => more[self.class(value)] += 1,
                    Operand::Clobber => more = [PRESSURE_OF_CALLS; 3],
                    _ => {}
                }
            }
            for value in self.input.operands[operands]
                .iter()
                .filter_map(|operand| operand.used())
            {
                self.want(value, position, position);
            }
            pressure = [0, 1, 2].map(|class| pressure[class].max(self.live[class] + more[class]));
        }
        self.found.pressures[id] = pressure;

        let start = insts.start as u32;
        let mut live_in = std::mem::take(&mut self.found.live_in[id]);
        live_in.clear();
        for &param in &self.func.blocks[id].params {
            self.extend_lifetime(param, start);
            live_in.push((param, self.forget(param).min(FARTHEST) - start));
        }
        while let Some(value) = self.met.pop() {
            let next_use = self.forget(value);
            if next_use != NEVER {
                live_in.push((value, next_use - start));
            }
        }
        self.found.live_in[id] = live_in;
    }
}
