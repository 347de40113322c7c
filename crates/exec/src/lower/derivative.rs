//! Operations on a quad: four invocations in a row, which stand for a square with x changing fastest.

use glisten_ir::*;

use super::scalars::Word;
use super::{Leaves, Lowered, Lowering, leaves_of};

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

impl<'a, 'm> Lowering<'a, 'm> {
    /// `None` for an op that is not a derivative or a vote in a quad.
    pub(super) fn quad_op(&mut self, inst: &Inst) -> Lowered<Option<Leaves>> {
        let (axes, grain): (&[i64], _) = match inst.op {
            Op::DPdx | Op::DPdxFine => (&[ACROSS], Grain::Fine),
            Op::DPdy | Op::DPdyFine => (&[DOWN], Grain::Fine),
            Op::Fwidth | Op::FwidthFine => (&[ACROSS, DOWN], Grain::Fine),
            Op::DPdxCoarse => (&[ACROSS], Grain::Coarse),
            Op::DPdyCoarse => (&[DOWN], Grain::Coarse),
            Op::FwidthCoarse => (&[ACROSS, DOWN], Grain::Coarse),
            Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR => {
                let vote = self.word(inst.value(0))?;
                let all = inst.op == Op::GroupNonUniformQuadAllKHR;
                let any = self.any_in_quad(if all { !vote } else { vote });
                return Ok(Some(leaves_of([if all { !any } else { any }])));
            }
            _ => return Ok(None),
        };
        let values = self.words(inst.value(0))?;
        Ok(Some(leaves_of(values.into_iter().map(
            |value| match *axes {
                [axis] => self.derivative(value, axis, grain),
                _ => {
                    self.derivative(value, ACROSS, grain).abs()
                        + self.derivative(value, DOWN, grain).abs()
                }
            },
        ))))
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
        let first = self.lane()
            & !if let Grain::Fine = grain {
                axis
            } else {
                ACROSS | DOWN
            };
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
