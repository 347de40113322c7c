//! Chooses the machine instructions for each op.

use super::encode::{Alu, RAX, Rm, Shift, Vex};
use super::opcodes::{self, *};
use super::operands::Selector;
use crate::*;

/// In the immediate of a rounding instruction: do not raise the precision exception.
const QUIET: u8 = 8;

impl Selector<'_> {
    /// Instruction `index` of a block; past the last, the comparison of its terminator.
    pub fn select(&mut self, block: &Block, index: usize) {
        match (block.insts.get(index), &block.end) {
            (Some(&value), _) => self.inst(value),
            (None, Terminator::Branch(test, [a, b], _)) => self.compare(test.width, *a, *b),
            _ => {}
        }
    }

    fn inst(&mut self, value: Val) {
        let Inst { op, args, .. } = &self.func.insts[value];
        match *op {
            _ if self.asm.isa.has_mask_registers() && self.avx512(value).is_some() => {}
            Op::Int(_) | Op::Lanes(_) | Op::Context | Op::Frame | Op::Param => {
                unreachable!("no block holds {op:?}")
            }
            Op::Scalar(op, width) => self.scalar(value, op, width, args[0], args[1]),
            Op::Compare(test) => {
                self.compare(test.width, args[0], args[1]);
                let to = self.result(value);
                self.asm.set_if(test.relation, to);
                self.asm.load(Width::W8, to, Rm::Reg(to));
            }
            Op::Select(test) => {
                let to = self.result_over(value, args[3]);
                let yes = self.rm(args[2]);
                self.compare(test.width, args[0], args[1]);
                self.asm.move_if(test.relation, to, yes);
            }
            Op::TrailingZeros => {
                let from = self.rm(args[0]);
                let to = self.result(value);
                self.asm.trailing_zeros(to, from);
            }
            Op::FirstLane => self.extract(value, VMOVD_OUT, args[0], None),
            Op::Pair(0) => self.extract(value, VMOVQ_OUT, args[0], None),
            Op::Pair(pair) => self.extract(value, VPEXTRQ, args[0], Some(pair)),
            Op::MaskBits => {
                let from = self.reg(args[0]);
                let to = self.result(value);
                self.asm.vector(VMOVMSKPS, to, 0, Rm::Reg(from), None);
            }
            Op::Splat => {
                let mut from = self.rm(args[0]);
                let to = self.result(value);
                if let Rm::Reg(_) = from {
                    self.asm.vector(VMOVD, to, 0, from, None);
                    from = Rm::Reg(to);
                }
                self.asm.vector(VPBROADCASTD, to, 0, from, None);
            }
            Op::Binary(op) => self.binary(value, op, args[0], args[1]),
            Op::Unary(op) => self.unary(value, op, args[0]),
            Op::Fma {
                wide,
                negate_product,
                negate_addend,
            } => {
                let (order, [over, second, memory]) = self.fma_order([args[0], args[1], args[2]]);
                let to = self.result_over(value, over);
                let second = self.reg(second);
                let memory = self.rm(memory);
                self.asm.vector(
                    fma(order, wide, negate_product, negate_addend),
                    to,
                    second,
                    memory,
                    None,
                );
            }
            Op::Ternary(table) => {
                let to = self.result_over(value, args[0]);
                let second = self.reg(args[1]);
                let third = self.rm(args[2]);
                self.asm.vector(VPTERNLOGD, to, second, third, Some(table));
            }
            Op::Blend => match [args[1], args[2]].map(|arg| self.func.as_splat(arg) == Some(0)) {
                [_, true] => self.binary(value, VectorOp::And, args[0], args[1]),
                [true, _] => self.binary(value, VectorOp::AndNot, args[0], args[2]),
                _ if self.is_placeless(args[0]) => {
                    let lanes = self.func.as_lanes(args[0]).expect("a mask is a vector");
                    let bits = lanes.iter().rfold(0, |bits, lane| bits << 1 | lane & 1);
                    let yes = self.rm(args[1]);
                    let no = self.reg(args[2]);
                    let to = self.result(value);
                    self.asm.vector(VPBLENDD, to, no, yes, Some(bits as u8));
                }
                _ => {
                    let mask = self.reg(args[0]);
                    let yes = self.rm(args[1]);
                    let no = self.reg(args[2]);
                    let to = self.result(value);
                    self.asm.vector(VBLENDVPS, to, no, yes, Some(mask << 4));
                }
            },
            Op::Fence => self.asm.fence(),
            Op::Call(function) => {
                self.clobber_all();
                self.asm.call(self.functions[function as usize]);
            }
            Op::CallHost => {
                self.clobber_all();
                for (&arg, reg) in args.iter().zip(self.convention.arguments()) {
                    self.fixed(arg, reg);
                }
                self.fixed(args[2], RAX);
                self.asm.zero_upper();
                self.asm.call_through(Rm::Reg(RAX));
            }
            Op::Load { .. }
            | Op::Gather(_)
            | Op::LoadLanes(_)
            | Op::Store(..)
            | Op::StoreMasked(_)
            | Op::AtomicAdd(..)
            | Op::CompareExchange(..) => {
                self.memory(value, *op, args);
            }
        }
    }

    pub fn compare(&mut self, width: Width, a: Val, b: Val) {
        match self.immediate(width, b) {
            Some(constant) => {
                let a = self.rm(a);
                self.asm.alu_immediate(Alu::Cmp, width, a, constant);
            }
            None => {
                let a = self.reg(a);
                let b = self.rm(b);
                self.asm.alu(Alu::Cmp, width, a, b);
            }
        }
    }

    fn scalar(&mut self, value: Val, op: IntOp, width: Width, a: Val, b: Val) {
        let alu = match op {
            IntOp::And if self.func.as_int(b) == Some(u32::MAX.into()) => {
                let from = self.rm(a);
                let to = self.result(value);
                return self.asm.load(Width::W32, to, from);
            }
            IntOp::Sub => Alu::Sub,
            IntOp::And => Alu::And,
            IntOp::Or => Alu::Or,
            IntOp::Xor => Alu::Xor,
            IntOp::Shl => return self.shift(value, Shift::Shl, width, a, b),
            IntOp::Shr => return self.shift(value, Shift::Shr, width, a, b),
            IntOp::Sar => return self.shift(value, Shift::Sar, width, a, b),
            IntOp::Mul => return self.multiply(value, width, a, b),
            IntOp::Add => {
                let sum = match self.immediate(width, b) {
                    Some(offset) => self.address(Mode { scale: 0, offset }, &[a]),
                    None => self.address(
                        Mode {
                            scale: 1,
                            offset: 0,
                        },
                        &[a, b],
                    ),
                };
                let to = self.result(value);
                return self.asm.lea(width, to, sum);
            }
        };
        let to = self.result_over(value, a);
        match self.immediate(width, b) {
            Some(constant) => self.asm.alu_immediate(alu, width, Rm::Reg(to), constant),
            None => {
                let b = self.rm(b);
                self.asm.alu(alu, width, to, b);
            }
        }
    }

    fn multiply(&mut self, value: Val, width: Width, a: Val, b: Val) {
        if let Some(factor) = self.immediate(width, b) {
            let from = self.rm(a);
            let to = self.result(value);
            return self.asm.multiply_immediate(width, to, from, factor);
        }
        let to = self.result_over(value, a);
        let by = self.rm(b);
        self.asm.multiply(width, to, by);
    }

    fn shift(&mut self, value: Val, op: Shift, width: Width, a: Val, count: Val) {
        if let Some(count) = self.func.as_int(count) {
            let to = self.result_over(value, a);
            return self.asm.shift_immediate(op, width, to, count as u8);
        }
        let from = self.rm(a);
        let count = self.reg(count);
        let to = self.result(value);
        self.asm.shift(op, width, to, from, count);
    }

    fn binary(&mut self, value: Val, op: VectorOp, a: Val, b: Val) {
        if let Some(((form, number), count)) = shift_by_constant(op).zip(self.func.as_splat(b)) {
            let from = self.reg(a);
            let to = self.result(value);
            return self
                .asm
                .vector(form, number, to, Rm::Reg(from), Some(count as u8));
        }
        if let (VectorOp::Permute, Some(lanes)) = (op, self.func.as_lanes(a)) {
            // Moving words within each four, or whole halves, is much faster than the general case.
            if (0..lanes.len()).all(|lane| {
                lanes[lane % 4] < 4 && lanes[lane] == lanes[lane % 4] + (lane & !3) as u32
            }) {
                let from = self.rm(b);
                let to = self.result(value);
                return self.asm.vector(
                    VPERMILPS,
                    to,
                    0,
                    from,
                    Some(
                        lanes[..4]
                            .iter()
                            .rfold(0, |bits, &lane| bits << 2 | lane as u8),
                    ),
                );
            } else if lanes == [4, 5, 6, 7, 0, 1, 2, 3] && !self.asm.isa.has_mask_registers() {
                let from = self.reg(b);
                let to = self.result(value);
                return self
                    .asm
                    .vector(VPERM2F128, to, from, Rm::Reg(from), Some(1));
            }
        }
        // What has been computed just now is in a register; a value from further away may be spilled.
        let (a, b) = if op.is_commutative() && self.dies_at_use[b] && !self.dies_at_use[a] {
            (b, a)
        } else {
            (a, b)
        };
        let (form, immediate) = opcodes::binary(op);
        let a = self.reg(a);
        let b = self.rm(b);
        let to = self.result(value);
        self.asm.vector(form, to, a, b, immediate);
    }

    fn unary(&mut self, value: Val, op: UnaryOp, arg: Val) {
        let (form, immediate) = match op {
            UnaryOp::Abs => (VPABSD, None),
            UnaryOp::FSqrt => (VSQRTPS, None),
            UnaryOp::DSqrt => (VSQRTPD, None),
            UnaryOp::FRound(rounding) => (VROUNDPS, Some(rounding as u8 | QUIET)),
            UnaryOp::DRound(rounding) => (VROUNDPD, Some(rounding as u8 | QUIET)),
            UnaryOp::SignedToFloat => (VCVTDQ2PS, None),
            UnaryOp::FloatToSigned => (VCVTTPS2DQ, None),
            UnaryOp::Unpack => (VPMOVZXWD, None),
            UnaryOp::PackedToFloat => (VCVTPH2PS, None),
            UnaryOp::FloatToDouble => (VCVTPS2PD, None),
            UnaryOp::DoubleToFloat => (VCVTPD2PS, None),
            UnaryOp::Quad(quad) => return self.extract(value, VEXTRACTI128, arg, Some(quad)),
            UnaryOp::FloatToPacked => {
                return self.extract(value, VCVTPS2PH, arg, Some(Rounding::Nearest as u8));
            }
            UnaryOp::Pack => {
                let from = self.reg(arg);
                let to = self.early_result(value);
                self.asm.vector(VEXTRACTI128, from, 0, Rm::Reg(to), Some(1));
                return self.asm.vector(VPACKUSDW, to, from, Rm::Reg(to), None);
            }
        };
        let from = self.rm(arg);
        let to = self.result(value);
        self.asm.vector(form, to, 0, from, immediate);
    }

    /// An instruction that has its result in the r/m field.
    pub fn extract(&mut self, value: Val, form: Vex, arg: Val, immediate: Option<u8>) {
        let from = self.reg(arg);
        let to = self.result(value);
        self.asm.vector(form, from, 0, Rm::Reg(to), immediate);
    }

    /// The indices pass through general registers two at a time, which is faster than through memory.
    fn load_lanes(&mut self, value: Val, mode: Mode, base: Val, indices: Val) {
        let base = self.reg(base);
        let indices = self.reg(indices);
        let [even, odd] = [(); 2].map(|()| self.temporary(Ty::Int));
        let [part, words] = [(); 2].map(|()| self.temporary(Ty::Vector));
        let to = self.early_result(value);
        let at = |index| Rm::Mem {
            base,
            index: Some((index, mode.scale)),
            offset: mode.offset,
        };
        for quad in 0..self.asm.isa.lanes() as u8 / 4 {
            let (source, target) = if quad == 0 {
                (indices, to)
            } else {
                (part, words)
            };
            if quad > 0 {
                self.asm
                    .vector(VEXTRACTI128, indices, 0, Rm::Reg(part), Some(quad));
            }
            for pair in 0..2 {
                match pair {
                    0 => self.asm.vector(VMOVQ_OUT, source, 0, Rm::Reg(odd), None),
                    _ => self.asm.vector(VPEXTRQ, source, 0, Rm::Reg(odd), Some(1)),
                }
                self.asm.load(Width::W32, even, Rm::Reg(odd));
                self.asm.shift_immediate(Shift::Shr, Width::W64, odd, 32);
                match pair {
                    0 => self.asm.vector(VMOVD, target, 0, at(even), None),
                    _ => self.asm.vector(VPINSRD, target, target, at(even), Some(2)),
                }
                self.asm
                    .vector(VPINSRD, target, target, at(odd), Some(2 * pair + 1));
            }
            if quad > 0 {
                self.asm
                    .vector(VINSERTI128, to, to, Rm::Reg(words), Some(quad));
            }
        }
    }

    /// Overwrites an operand that is not needed again, and leaves a constant in memory.
    fn fma_order(&self, [a, b, c]: [Val; 3]) -> (FmaOrder, [Val; 3]) {
        let (a, b) = if self.is_placeless(a) || (self.dies_at_use[b] && !self.dies_at_use[a]) {
            (b, a)
        } else {
            (a, b)
        };
        let is_carried = self.func.insts[c].op == Op::Param;
        if self.dies_at_use[c] || is_carried || !self.dies_at_use[a] {
            (FmaOrder::Accumulate, [c, a, b])
        } else if self.is_placeless(b) {
            (FmaOrder::ProductWithMemory, [a, c, b])
        } else {
            (FmaOrder::AddMemory, [a, b, c])
        }
    }

    fn memory(&mut self, value: Val, op: Op, args: &[Val]) {
        match op {
            Op::Load {
                access: Access::Quad(quad @ 1..),
                mode,
                ..
            } => {
                let others = self.reg(args[0]);
                let from = self.address(mode, &args[1..]);
                let to = self.result(value);
                self.asm.vector(VINSERTI128, to, others, from, Some(quad));
            }
            Op::Load { access, mode, .. } => {
                let from = self.address(mode, args);
                let to = self.result(value);
                match access {
                    Access::Int(width) => self.asm.load(width, to, from),
                    Access::Vector => self.asm.vector(VMOVUPS, to, 0, from, None),
                    Access::Splat => self.asm.vector(VPBROADCASTD, to, 0, from, None),
                    Access::Quad(_) => self.asm.vector(VMOVUPS_HALF, to, 0, from, None),
                }
            }
            Op::LoadLanes(mode) => self.load_lanes(value, mode, args[0], args[1]),
            Op::Gather(mode) => {
                // The instruction clears its mask, and wants three distinct registers.
                let from = self.address(mode, &args[1..]);
                let mask = self.temporary(Ty::Mask);
                let to = self.early_result(value);
                self.materialize(mask, args[0]);
                self.asm.vector(VPXOR, to, to, Rm::Reg(to), None);
                self.asm.vector(VPGATHERDD, to, mask, from, None);
            }
            Op::Store(access, mode) => {
                let from = self.reg(args[0]);
                let to = self.address(mode, &args[1..]);
                match access {
                    Access::Int(width) => self.asm.store(width, to, from),
                    Access::Vector => self.asm.vector(VMOVUPS_STORE, from, 0, to, None),
                    Access::Splat => self.asm.vector(VMOVD_OUT, from, 0, to, None),
                    Access::Quad(0) => self.asm.vector(VMOVUPS_HALF_STORE, from, 0, to, None),
                    Access::Quad(quad) => self.asm.vector(VEXTRACTI128, from, 0, to, Some(quad)),
                }
            }
            Op::StoreMasked(mode) => {
                let from = self.reg(args[0]);
                let mask = self.reg(args[1]);
                let to = self.address(mode, &args[2..]);
                self.asm.vector(VMASKMOVPS, from, mask, to, None);
            }
            Op::AtomicAdd(width, mode) => {
                let operand = self.result_over(value, args[0]);
                let memory = self.address(mode, &args[1..]);
                self.asm.locked_add(width, memory, operand);
            }
            Op::CompareExchange(width, mode) => {
                self.fixed(args[0], RAX);
                self.fixed_result(value, RAX);
                let new = self.reg(args[1]);
                let memory = self.address(mode, &args[2..]);
                self.asm.locked_compare_exchange(width, memory, new);
            }
            _ => unreachable!("{op:?} is no memory op"),
        }
    }
}
