//! Cheaper forms of the float ops whose later operands are constants, as they mostly are.

use glisten_ir::*;

use super::{Leaves, Lowered, Lowering, leaves_of};

impl Lowering<'_, '_> {
    /// `None` if the instruction has no such form.
    pub(super) fn with_constants(&mut self, inst: &Inst) -> Lowered<Option<Leaves>> {
        let is_candidate = matches!(inst.op, Op::FMin | Op::FMax | Op::FClamp | Op::FMod)
            && inst.ty.component() == Some(Scalar::F32);
        if !is_candidate
            || inst
                .values()
                .skip(1)
                .any(|value| value.as_const().is_none())
        {
            return Ok(None);
        }
        let last = inst.value(inst.args.len() - 1);
        let operands = self
            .words(inst.value(0))?
            .into_iter()
            .zip(self.words(inst.value(1))?)
            .zip(self.words(last)?);
        Ok(Some(leaves_of(operands.map(|((x, constant), last)| {
            let divisor = self
                .s
                .module()
                .as_number(constant.part.value)
                .map_or(0.0, |number| number.as_f64() as f32);
            match inst.op {
                // In this order a NaN gives the constant, as on GPUs, and x86 takes the constant from memory.
                Op::FMin => constant.min(x),
                Op::FMax => constant.max(x),
                Op::FClamp => last.min(constant.max(x)),
                _ if !divisor.is_normal() || !divisor.recip().is_normal() => {
                    x - constant * (x / constant).floor()
                }
                // Markstein's step gives the rounded quotient, and leaves the divider free.
                _ => {
                    let inverse = f64::from(divisor.recip());
                    let negated = f64::from(-divisor);
                    let quotient = (x * inverse).fma(negated, x).fma(inverse, x * inverse);
                    x - constant * quotient.floor()
                }
            }
        }))))
    }
}
