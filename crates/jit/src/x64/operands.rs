//! Hands instruction selection its registers.
//!
//! Selection runs twice over each instruction. The first time its requests are recorded for the
//! register allocator and its code is thrown away; the second time they are answered. So an
//! instruction's constraints and its encoding cannot disagree.

use glisten_base::{HashMap, SideTable};

use super::allocate::{Class, Move, Operand, Place, Slots};
use super::encode::{Assembler, Label, RSP, Reg, Rm};
use super::opcodes::{KMOVW, KMOVW_STORE, KXNORW, KXORW, VMOVUPS, VMOVUPS_STORE, VPCMPEQD, VPXOR};
use super::{CONTEXT, FRAME, SPILL_BASE};
use crate::*;

pub(super) enum Pass<'a> {
    Record(&'a mut Vec<Operand>),
    Answer(std::slice::Iter<'a, Place>, &'a Slots),
}

/// Vector constants, which follow the code.
#[derive(Default)]
pub(super) struct Pool {
    labels: HashMap<Lanes, Label>,
    pub entries: Vec<(Label, Lanes)>,
}

pub(super) struct Selector<'a> {
    pub func: &'a Function,
    pub asm: &'a mut Assembler,
    pub pool: &'a mut Pool,
    /// The entry of each function.
    pub functions: &'a [Label],
    pub convention: Convention,
    /// Whether a value's only use is in the block that defines it, so that its register can be reused.
    pub dies_at_use: &'a SideTable<Val, bool>,
    pub pass: Pass<'a>,
}

fn location(place: Place, slots: &Slots) -> Rm {
    let offset = match place {
        Place::Register(register) => return Rm::Reg(register.number()),
        Place::Slot(value) => slots.of(value),
        Place::Spare(index) => slots.spare(index),
        Place::Constant(_) => unreachable!("a constant is made where it is wanted"),
    };
    Rm::at(RSP, SPILL_BASE + offset as i32)
}

impl Selector<'_> {
    fn request(&mut self, operand: Operand) -> Rm {
        match &mut self.pass {
            Pass::Record(operands) => {
                operands.push(operand);
                Rm::Reg(0)
            }
            Pass::Answer(places, slots) => {
                location(*places.next().expect("both passes ask alike"), slots)
            }
        }
    }

    fn register(&mut self, operand: Operand) -> Reg {
        let Rm::Reg(reg) = self.request(operand) else {
            unreachable!("a register was asked for")
        };
        reg
    }

    /// Encodes one of the allocator's moves.
    pub fn copy(&mut self, Move { from, to }: Move, slots: &Slots) {
        match (from, to) {
            (Place::Constant(value), Place::Register(to)) => self.materialize(to.number(), value),
            (from, Place::Register(to)) => {
                let from = location(from, slots);
                match to.class() {
                    Class::General => self.asm.load(Width::W64, to.number(), from),
                    Class::Vector => self.asm.vector(VMOVUPS, to.number(), 0, from, None),
                    Class::Mask => self.asm.mask(KMOVW, to.number(), 0, from),
                }
            }
            (Place::Register(from), to) => {
                let to = location(to, slots);
                match from.class() {
                    Class::General => self.asm.store(Width::W64, to, from.number()),
                    Class::Vector => self.asm.vector(VMOVUPS_STORE, from.number(), 0, to, None),
                    Class::Mask => self.asm.mask(KMOVW_STORE, from.number(), 0, to),
                }
            }
            _ => unreachable!("one side is a register"),
        }
    }

    pub fn is_placeless(&self, value: Val) -> bool {
        self.func.insts[value].op.is_placeless()
    }

    pub fn is_in_mask_register(&self, value: Val) -> bool {
        Class::of(self.asm.isa, self.func.insts[value].ty) == Class::Mask
    }

    pub fn clobber_all(&mut self) {
        self.request(Operand::Clobber);
    }

    pub fn temporary(&mut self, ty: Ty) -> Reg {
        self.register(Operand::Temporary(Class::of(self.asm.isa, ty)))
    }

    pub fn result(&mut self, value: Val) -> Reg {
        self.register(Operand::Result(value))
    }

    pub fn early_result(&mut self, value: Val) -> Reg {
        self.register(Operand::EarlyResult(value))
    }

    pub fn result_over(&mut self, value: Val, input: Val) -> Reg {
        if self.is_placeless(input) {
            let reg = self.early_result(value);
            self.materialize(reg, input);
            return reg;
        }
        self.register(Operand::ResultOver(value, input))
    }

    pub fn fixed_result(&mut self, value: Val, reg: Reg) {
        self.request(Operand::FixedResult(value, reg));
    }

    pub fn fixed(&mut self, value: Val, reg: Reg) {
        self.request(Operand::UseFixed(value, reg));
    }

    pub fn reg(&mut self, value: Val) -> Reg {
        match self.func.insts[value].op {
            Op::Context => CONTEXT,
            Op::Frame => FRAME,
            Op::Int(_) | Op::Lanes(_) => {
                let reg = self.temporary(self.func.insts[value].ty);
                self.materialize(reg, value);
                reg
            }
            _ => self.register(Operand::Use(value)),
        }
    }

    /// An operand that may be in memory.
    pub fn rm(&mut self, value: Val) -> Rm {
        match self.func.as_lanes(value) {
            Some(lanes) if self.is_in_mask_register(value) => self.pooled(&vec![
                lanes.iter().rfold(
                    0,
                    |bits, lane| bits << 1 | lane & 1
                );
                lanes.len()
            ]),
            Some(lanes) => self.pooled(lanes),
            None if self.is_placeless(value) => Rm::Reg(self.reg(value)),
            None => self.request(Operand::UseAnywhere(value)),
        }
    }

    fn pooled(&mut self, lanes: &[u32]) -> Rm {
        let Pool { labels, entries } = &mut *self.pool;
        Rm::Label(*labels.entry(lanes.into()).or_insert_with(|| {
            entries.push((self.asm.label(), lanes.into()));
            entries[entries.len() - 1].0
        }))
    }

    /// The memory operand whose base and index are `args`.
    pub fn address(&mut self, mode: Mode, args: &[Val]) -> Rm {
        Rm::Mem {
            base: self.reg(args[0]),
            index: args.get(1).map(|&index| (self.reg(index), mode.scale)),
            offset: mode.offset,
        }
    }

    /// A constant that fits an instruction of this width.
    pub fn immediate(&self, width: Width, value: Val) -> Option<i32> {
        self.func.as_int(value).and_then(|bits| {
            if width == Width::W64 {
                i32::try_from(bits as i64).ok()
            } else {
                Some(bits as i32)
            }
        })
    }

    /// Puts any value in a register, without changing the flags.
    pub fn materialize(&mut self, reg: Reg, value: Val) {
        match (self.func.as_int(value), self.func.as_splat(value)) {
            (Some(bits), _) => self.asm.constant(reg, bits),
            (_, Some(set)) if self.is_in_mask_register(value) => self.asm.mask(
                if set == 0 { KXORW } else { KXNORW },
                reg,
                reg,
                Rm::Reg(reg),
            ),
            _ if self.is_in_mask_register(value) => {
                let from = self.rm(value);
                self.asm.mask(KMOVW, reg, 0, from)
            }
            (_, Some(0)) => self.asm.vector(VPXOR, reg, reg, Rm::Reg(reg), None),
            (_, Some(u32::MAX)) if !self.asm.isa.has_mask_registers() => {
                self.asm.vector(VPCMPEQD, reg, reg, Rm::Reg(reg), None)
            }
            _ => {
                let from = self.rm(value);
                if self.func.insts[value].ty == Ty::Int {
                    self.asm.load(Width::W64, reg, from)
                } else {
                    self.asm.vector(VMOVUPS, reg, 0, from, None)
                }
            }
        }
    }
}
