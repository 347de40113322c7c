//! Operations on a quad: four invocations in a row, which stand for a square with x changing fastest.

use glisten_ir::*;

use super::built_ins::Invocation;
use super::scalars::Word;
use super::{Leaves, leaves_of};

/// The bit of a lane's number that tells the sides of the square apart.
const ACROSS: i64 = 1;
const DOWN: i64 = 2;

#[derive(Clone, Copy)]
enum Grain {
    /// Along the invocation's own row or column.
    Fine,
    /// Along the first row or column of the quad.
    Coarse,
}

/// The axes along which an op takes differences. `None` for an op that is not a derivative.
fn differences(op: Op) -> Option<(&'static [i64], Grain)> {
    Some(match op {
        Op::DPdx | Op::DPdxFine => (&[ACROSS], Grain::Fine),
        Op::DPdy | Op::DPdyFine => (&[DOWN], Grain::Fine),
        Op::Fwidth | Op::FwidthFine => (&[ACROSS, DOWN], Grain::Fine),
        Op::DPdxCoarse => (&[ACROSS], Grain::Coarse),
        Op::DPdyCoarse => (&[DOWN], Grain::Coarse),
        Op::FwidthCoarse => (&[ACROSS, DOWN], Grain::Coarse),
        _ => return None,
    })
}

pub fn is_quad_op(op: Op) -> bool {
    differences(op).is_some()
        || matches!(
            op,
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR
        )
}

impl<'a, 'm> Invocation<'a, 'm> {
    /// A derivative, or a vote in a quad.
    pub(super) fn quad_op(&self, op: Op, values: &[Word<'a, 'm>]) -> Leaves {
        let each = |&value: &Word<'a, 'm>| match differences(op) {
            Some((&[axis], grain)) => self.derivative(value, axis, grain),
            Some((_, grain)) => {
                self.derivative(value, ACROSS, grain).abs()
                    + self.derivative(value, DOWN, grain).abs()
            }
            None if op == Op::GroupNonUniformQuadAllKHR => !self.any_in_quad(!value),
            None => self.any_in_quad(value),
        };
        leaves_of(values.iter().map(each))
    }

    /// The change of each coordinate across the quad, and then down it.
    pub(super) fn gradients(&self, point: &[Word<'a, 'm>]) -> Vec<Word<'a, 'm>> {
        let along = |axis| {
            point
                .iter()
                .map(move |&value| self.derivative(value, axis, Grain::Coarse))
        };
        [ACROSS, DOWN].into_iter().flat_map(along).collect()
    }

    fn derivative(&self, value: Word<'a, 'm>, axis: i64, grain: Grain) -> Word<'a, 'm> {
        let cleared = match grain {
            Grain::Fine => axis,
            Grain::Coarse => ACROSS | DOWN,
        };
        let first = self.lane() & !cleared;
        self.shuffle(value, first | axis) - self.shuffle(value, first)
    }

    fn any_in_quad(&self, vote: Word<'a, 'm>) -> Word<'a, 'm> {
        let operation = glisten_grammar::GroupOperation::Reduce;
        self.combine(
            Op::BitwiseOr,
            operation,
            4,
            vote.convert(Scalar::U32),
            self.s.u32(0),
        )
        .differs(0)
    }
}
