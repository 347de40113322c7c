//! Allocates registers in one pass over the blocks.
//!
//! When registers run out, the value whose next use is the farthest goes to the stack (Braun and Hack, "Register spilling
//! and live-range splitting for SSA-form programs", 2009). A use counts as far if a loop must end or a rare path be taken
//! first. A block starts with the registers of its likeliest predecessor, and the other jumps to it move their values
//! there. A branch's targets have no other predecessor, so only jumps need moves.
//!
//! | File | Job |
//! | --- | --- |
//! | `distances` | The next use of each value, and how many values each block has at once |
//! | `instructions` | The registers of one instruction |
//! | `edges` | The registers at the start of a block, and the moves that bring values there |
//! | `moves` | An order for moves that are to happen at once |
//! | `slots` | Places on the stack |

mod distances;
mod edges;
mod instructions;
mod moves;
mod slots;

use std::ops::Range;

use distances::Distances;
use glisten_base::SideTable;
pub(super) use slots::Slots;

use super::encode::{RSP, Reg};
use super::{CONTEXT, FRAME};
use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    General,
    Vector,
    Mask,
}

/// A register of any class: the general ones first, then the vectors, then the masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Register(u8);

/// One bit for each register.
type Set = u64;

const REGISTERS: usize = 56;

impl Class {
    const ALL: [Class; 3] = [Class::General, Class::Vector, Class::Mask];

    pub fn of(isa: Isa, ty: Ty) -> Class {
        match ty {
            Ty::Int => Class::General,
            Ty::Mask if isa.has_mask_registers() => Class::Mask,
            _ => Class::Vector,
        }
    }

    fn first(self) -> u8 {
        [0, 16, 48][self as usize]
    }

    fn allocatable(self, isa: Isa) -> Set {
        let numbers = match self {
            Class::General => 0xffff & !(1 << RSP | 1 << FRAME | 1 << CONTEXT),
            Class::Vector if isa.has_mask_registers() => 0xffff_ffff,
            Class::Vector => 0xffff,
            // Mask register 0 cannot choose lanes, and serves as scratch.
            Class::Mask => 0xfe,
        };
        numbers << self.first()
    }
}

impl Register {
    pub fn class(self) -> Class {
        Class::ALL[usize::from(self.0 >= 16) + usize::from(self.0 >= 48)]
    }

    pub fn number(self) -> Reg {
        self.0 - self.class().first()
    }

    fn bit(self) -> Set {
        1 << self.0
    }

    fn each_of(set: Set) -> impl Iterator<Item = Register> {
        glisten_base::set_bits(set).map(|index| Register(index as u8))
    }
}

/// What an instruction asks for. It has at most one result.
#[derive(Clone, Copy, Debug)]
pub(super) enum Operand {
    Use(Val),
    /// In a register or on the stack.
    UseAnywhere(Val),
    /// In a given general register. Only this may be a constant.
    UseFixed(Val, Reg),
    /// A register that differs from all of the instruction's others.
    Temporary(Class),
    /// It is written only after all operands are read.
    Result(Val),
    /// In a register that no operand has.
    EarlyResult(Val),
    /// In a register that first holds the second value.
    ResultOver(Val, Val),
    /// In a register that a fixed use has too.
    FixedResult(Val, Reg),
    /// No register survives the instruction. This comes first.
    Clobber,
}

impl Operand {
    fn used(self) -> Option<Val> {
        use Operand::*;
        match self {
            Use(value) | UseAnywhere(value) | UseFixed(value, _) | ResultOver(_, value) => {
                Some(value)
            }
            _ => None,
        }
    }

    fn defined(self) -> Option<Val> {
        use Operand::*;
        match self {
            Result(value) | EarlyResult(value) | ResultOver(value, _) | FixedResult(value, _) => {
                Some(value)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Register(Register),
    /// A value's own place on the stack.
    Slot(Val),
    /// One of two places on the stack that hold something during some moves.
    Spare(u8),
    /// For a value that is in no block.
    Constant(Val),
}

/// One of its places is a register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub from: Place,
    pub to: Place,
}

/// Instructions are numbered through the function's order. Each block ends with one for its terminator.
pub(super) struct Input {
    pub operands: Vec<Operand>,
    /// Where the operands of each instruction start, and where the last one's end.
    pub starts: Vec<usize>,
    pub blocks: SideTable<BlockId, Range<usize>>,
}

impl Input {
    pub fn operands_of(&self, inst: usize) -> Range<usize> {
        self.starts[inst]..self.starts[inst + 1]
    }
}

pub(super) struct Output {
    /// One for each operand.
    pub places: Vec<Place>,
    pub moves: Vec<Move>,
    /// The moves that come before each instruction. Those of a jump are those of its edge.
    pub moves_before: Vec<Range<usize>>,
    pub slots: Slots,
}

/// The value in a register, and whether its slot has it too.
#[derive(Clone, Copy)]
struct Held {
    value: Val,
    is_stored: bool,
}

/// A value that is live, and in no register, is in its slot.
type State = [Option<Held>; REGISTERS];

struct Allocator<'a> {
    isa: Isa,
    func: &'a Function,
    input: &'a Input,
    distances: &'a Distances,
    state: State,
    /// The same, as a set and by value.
    taken: Set,
    registers: SideTable<Val, Option<Register>>,
    /// The position of the next use of each value that is live.
    next_uses: SideTable<Val, u32>,
    entries: SideTable<BlockId, Option<Box<State>>>,
    /// Jumps that came before their target had its registers.
    waiting: SideTable<BlockId, Vec<(BlockId, Box<State>)>>,
    /// Where a value was at the start of some block, and so had best return to.
    homes: SideTable<Val, Option<Register>>,
    /// For each open loop: its last instruction, and the registers that are taken at its header.
    loops: Vec<(usize, Set)>,
    places: Vec<Place>,
    moves: Vec<Move>,
    moves_before: Vec<Range<usize>>,
}

pub(super) fn allocate(isa: Isa, func: &Function, input: &Input) -> Output {
    let distances = Distances::new(isa, func, input);
    let mut allocator = Allocator {
        isa,
        func,
        input,
        distances: &distances,
        state: [None; _],
        taken: 0,
        registers: func.insts.table(None),
        next_uses: func.insts.table(0),
        entries: func.blocks.table(None),
        waiting: func.blocks.table(Vec::new()),
        homes: func.insts.table(None),
        loops: Vec::new(),
        places: vec![Place::Spare(0); input.operands.len()],
        moves: Vec::new(),
        moves_before: vec![0..0; input.starts.len()],
    };
    for &id in &func.order {
        allocator.enter(id);
        for inst in input.blocks[id].clone() {
            let first = allocator.moves.len();
            allocator.instruction(inst);
            allocator.moves_before[inst] = first..allocator.moves.len();
        }
        allocator.leave(id);
    }
    Output {
        slots: Slots::new(isa, func, &allocator.moves, &distances),
        places: allocator.places,
        moves: allocator.moves,
        moves_before: allocator.moves_before,
    }
}

impl Allocator<'_> {
    fn class(&self, value: Val) -> Class {
        Class::of(self.isa, self.func.insts[value].ty)
    }

    fn place(&self, value: Val) -> Place {
        match self.registers[value] {
            Some(register) => Place::Register(register),
            None if self.func.insts[value].op.is_placeless() => Place::Constant(value),
            None => Place::Slot(value),
        }
    }

    fn hold(&mut self, register: Register, held: Held) {
        self.state[usize::from(register.0)] = Some(held);
        self.registers[held.value] = Some(register);
        self.taken |= register.bit();
    }

    fn release(&mut self, register: Register) -> Option<Held> {
        let held = self.state[usize::from(register.0)].take()?;
        self.registers[held.value] = None;
        self.taken &= !register.bit();
        Some(held)
    }

    /// The free register that suits a value best: where it will be wanted, or else one that the loop wants for nothing.
    fn suitable(&self, value: Option<Val>, free: Set) -> Option<Register> {
        const FARTHEST_HEIR: usize = 12;
        let heirs = std::iter::successors(value, |&value| self.distances.heirs[value]);
        let home = heirs.take(FARTHEST_HEIR).find_map(|heir| self.homes[heir]);
        let unwanted = free & !self.loops.last().map_or(0, |open| open.1);
        let sets = [home.map_or(0, Register::bit) & free, unwanted, free];
        sets.into_iter()
            .find_map(|set| Register::each_of(set).next())
    }
}
