//! The ops for which AVX-512 has other instructions than AVX2, mostly because masks have their own registers.

use super::encode::{Masking, Reg, Rm};
use super::opcodes::{self, *};
use super::operands::Selector;
use crate::*;

/// The mask register that the allocator does not have.
const SCRATCH: Reg = 0;

impl Selector<'_> {
    /// `None` if the op is selected as for AVX2.
    pub fn avx512(&mut self, value: Val) -> Option<()> {
        let Inst { op, ty, args } = &self.func.insts[value];
        match (*op, ty) {
            (Op::Binary(op), Ty::Mask) if !op.gives_mask() => {
                self.combine_masks(value, op, args[0], args[1])
            }
            (Op::Binary(op @ (VectorOp::DEqual | VectorOp::DLess | VectorOp::DLessOrEqual)), _) => {
                let (form, predicate) = opcodes::binary(op);
                let a = self.reg(args[0]);
                let b = self.rm(args[1]);
                let to = self.result(value);
                self.asm.vector(form, SCRATCH, a, b, predicate);
                self.asm.vector(VPMOVM2Q, to, 0, Rm::Reg(SCRATCH), None);
            }
            (Op::Blend, Ty::Mask) => {
                let [mask, yes, no] = [0, 1, 2].map(|index| self.reg(args[index]));
                let to = self.result(value);
                self.asm.mask(KANDNW, SCRATCH, mask, Rm::Reg(no));
                self.asm.mask(KANDW, to, mask, Rm::Reg(yes));
                self.asm.mask(KORW, to, to, Rm::Reg(SCRATCH));
            }
            (Op::Blend, _) if self.func.as_splat(args[2]) == Some(0) => {
                let mask = self.reg(args[0]);
                let yes = self.rm(args[1]);
                let to = self.result(value);
                self.asm
                    .evex(VMOVUPS, to, 0, yes, None, Masking::Zero(mask));
            }
            (Op::Blend, _) => {
                let mask = self.reg(args[0]);
                let yes = self.rm(args[1]);
                let no = self.reg(args[2]);
                let to = self.result(value);
                self.asm
                    .evex(VBLENDMPS, to, no, yes, None, Masking::Merge(mask));
            }
            (Op::MaskBits, _) => {
                let from = self.reg(args[0]);
                let to = self.result(value);
                self.asm.mask(KMOVW_OUT, to, 0, Rm::Reg(from));
            }
            (Op::Splat, _) => {
                let from = self.rm(args[0]);
                let to = self.result(value);
                self.asm.vector(
                    if let Rm::Reg(_) = from {
                        VPBROADCASTD_GENERAL
                    } else {
                        VPBROADCASTD
                    },
                    to,
                    0,
                    from,
                    None,
                );
            }
            (Op::Unary(UnaryOp::Pack), _) => self.extract(value, VPMOVDW, args[0], None),
            (Op::Load { mode, .. }, Ty::Mask) => {
                let from = self.address(mode, args);
                let to = self.result(value);
                self.asm.mask(KMOVW, to, 0, from);
            }
            (Op::Store(_, mode), _) if self.is_in_mask_register(args[0]) => {
                let from = self.reg(args[0]);
                let to = self.address(mode, &args[1..]);
                self.asm.mask(KMOVW_STORE, from, 0, to);
            }
            (Op::StoreMasked(mode), _) => {
                let from = self.reg(args[0]);
                let mask = self.reg(args[1]);
                let to = self.address(mode, &args[2..]);
                self.asm
                    .evex(VMOVUPS_STORE, from, 0, to, None, Masking::Merge(mask));
            }
            (Op::Gather(mode), _) => {
                let from = self.address(mode, &args[1..]);
                let mask = self.temporary(Ty::Mask);
                let to = self.early_result(value);
                self.materialize(mask, args[0]);
                self.asm.vector(VPXOR, to, to, Rm::Reg(to), None);
                self.asm
                    .evex(VPGATHERDD, to, 0, from, None, Masking::Merge(mask));
            }
            _ => return None,
        }
        Some(())
    }

    fn combine_masks(&mut self, value: Val, op: VectorOp, a: Val, b: Val) {
        if (op, self.func.as_splat(b)) == (VectorOp::Xor, Some(u32::MAX)) {
            let from = self.reg(a);
            let to = self.result(value);
            return self.asm.mask(KNOTW, to, 0, Rm::Reg(from));
        }
        let form = match op {
            VectorOp::And => KANDW,
            VectorOp::AndNot => KANDNW,
            VectorOp::Or => KORW,
            VectorOp::Xor => KXORW,
            _ => unreachable!("{op:?} takes no masks"),
        };
        let a = self.reg(a);
        let b = self.reg(b);
        let to = self.result(value);
        self.asm.mask(form, to, a, Rm::Reg(b));
    }
}
