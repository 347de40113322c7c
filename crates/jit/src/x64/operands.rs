//! Hands instruction selection its registers.
//!
//! Selection runs twice over each instruction. The first time its requests are recorded for the
//! register allocator and its code is thrown away; the second time they are answered. So an
//! instruction's constraints and its encoding cannot disagree.

use glisten_base::{HashMap, Id, SideTable};
use regalloc2::{
    Allocation, Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass, VReg,
};

use super::encode::{Assembler, Label, RSP, Reg, Rm};
use super::opcodes::{KMOVW, KXNORW, KXORW, VMOVUPS, VPCMPEQD, VPXOR};
use super::{CONTEXT, FRAME, SPILL_BASE};
use crate::*;

pub(super) enum Pass<'a> {
    Record {
        operands: &'a mut Vec<Operand>,
        first: usize,
        clobbers: &'a mut PRegSet,
        vregs: &'a mut usize,
    },
    Answer(std::slice::Iter<'a, Allocation>),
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
    /// Whether a value's only use is in the block that defines it, so that its register can be reused.
    pub dies_at_use: &'a SideTable<Val, bool>,
    pub pass: Pass<'a>,
}

/// The allocator's third class, which holds the mask registers.
pub(super) const MASKS: RegClass = RegClass::Vector;

fn class(isa: Isa, ty: Ty) -> RegClass {
    match ty {
        Ty::Int => RegClass::Int,
        Ty::Mask if isa.has_mask_registers() => MASKS,
        _ => RegClass::Float,
    }
}

pub(super) fn vreg(isa: Isa, func: &Function, value: Val) -> VReg {
    VReg::new(value.index(), class(isa, func.insts[value].ty))
}

pub(super) fn location(allocation: Allocation) -> Rm {
    match allocation.as_reg() {
        Some(reg) => Rm::Reg(reg.hw_enc() as Reg),
        None => Rm::at(RSP, SPILL_BASE + 8 * allocation.index() as i32),
    }
}

impl Selector<'_> {
    fn request(&mut self, operand: Operand) -> Rm {
        match &mut self.pass {
            Pass::Record { operands, .. } => {
                operands.push(operand);
                Rm::Reg(0)
            }
            Pass::Answer(allocations) => {
                location(*allocations.next().expect("both passes ask alike"))
            }
        }
    }

    fn register(&mut self, operand: Operand) -> Reg {
        let Rm::Reg(reg) = self.request(operand) else {
            unreachable!("a register was asked for")
        };
        reg
    }

    pub fn is_placeless(&self, value: Val) -> bool {
        self.func.insts[value].op.is_placeless()
    }

    pub fn is_in_mask_register(&self, value: Val) -> bool {
        class(self.asm.isa, self.func.insts[value].ty) == MASKS
    }

    pub fn clobber(&mut self, registers: PRegSet) {
        if let Pass::Record { clobbers, .. } = &mut self.pass {
            **clobbers = registers;
        }
    }

    /// A register that differs from all of the instruction's others.
    pub fn temporary(&mut self, ty: Ty) -> Reg {
        let number = if let Pass::Record { vregs, .. } = &mut self.pass {
            std::mem::replace(*vregs, **vregs + 1)
        } else {
            0
        };
        self.register(Operand::reg_temp(VReg::new(
            number,
            class(self.asm.isa, ty),
        )))
    }

    /// The result, which is written only after all operands are read.
    pub fn result(&mut self, value: Val) -> Reg {
        self.register(Operand::reg_def(vreg(self.asm.isa, self.func, value)))
    }

    /// The result, in a register that no operand has.
    pub fn early_result(&mut self, value: Val) -> Reg {
        self.register(Operand::reg_def_at_start(vreg(
            self.asm.isa,
            self.func,
            value,
        )))
    }

    /// The result, in a register that first holds `input`.
    pub fn result_over(&mut self, value: Val, input: Val) -> Reg {
        if self.is_placeless(input) {
            let reg = self.early_result(value);
            self.materialize(reg, input);
            return reg;
        }
        let index = if let Pass::Record {
            operands, first, ..
        } = &self.pass
        {
            operands.len() - first
        } else {
            0
        };
        self.reg(input);
        self.register(Operand::reg_reuse_def(
            vreg(self.asm.isa, self.func, value),
            index,
        ))
    }

    pub fn fixed_result(&mut self, value: Val, reg: Reg) {
        self.request(Operand::reg_fixed_def(
            vreg(self.asm.isa, self.func, value),
            PReg::new(reg.into(), RegClass::Int),
        ));
    }

    /// An integer operand, which is not a constant, in a given register.
    pub fn fixed(&mut self, value: Val, reg: Reg) {
        self.request(Operand::reg_fixed_use(
            vreg(self.asm.isa, self.func, value),
            PReg::new(reg.into(), RegClass::Int),
        ));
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
            _ => self.register(Operand::reg_use(vreg(self.asm.isa, self.func, value))),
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
            None => self.request(Operand::new(
                vreg(self.asm.isa, self.func, value),
                OperandConstraint::Any,
                OperandKind::Use,
                OperandPos::Early,
            )),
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
