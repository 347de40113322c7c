//! Rows of 64-bit values, which take two vectors in either of two forms.
//!
//! *Split*, one has the lower words and the other the upper words. *Joined*, each has 64-bit lanes: of every four
//! values the first two, or the last two. A change of form that undoes another costs nothing.

use super::Builder;
use crate::VectorOp::*;
use crate::*;

/// For an op that moves words within each four lanes, where each comes from. Those of `b` count from 4.
pub(super) fn word_sources(op: VectorOp) -> Option<[usize; 4]> {
    Some(match op {
        JoinFirst => [0, 4, 1, 5],
        JoinSecond => [2, 6, 3, 7],
        LowerWords => [0, 2, 4, 6],
        UpperWords => [1, 3, 5, 7],
        _ => return None,
    })
}

impl Builder {
    pub fn join(&mut self, [lower, upper]: [Val; 2]) -> [Val; 2] {
        [JoinFirst, JoinSecond].map(|op| self.binary(op, lower, upper))
    }

    pub fn split(&mut self, [first, second]: [Val; 2]) -> [Val; 2] {
        [LowerWords, UpperWords].map(|op| self.binary(op, first, second))
    }

    /// The joined form that these words were split from.
    pub fn joined_already(&self, words: [Val; 2]) -> Option<[Val; 2]> {
        self.common_operands(words, [LowerWords, UpperWords])
    }

    /// The result of a change of form whose operands came from the opposite change.
    pub(super) fn undone(&self, op: VectorOp, operands: [Val; 2]) -> Option<Val> {
        let before = match op {
            JoinFirst | JoinSecond => self.joined_already(operands)?,
            LowerWords | UpperWords => self.common_operands(operands, [JoinFirst, JoinSecond])?,
            _ => return None,
        };
        Some(before[usize::from(matches!(op, JoinSecond | UpperWords))])
    }

    fn common_operands(&self, values: [Val; 2], ops: [VectorOp; 2]) -> Option<[Val; 2]> {
        let [first, second] = values.map(|value| &self.func.insts[value]);
        let is_pair = [first.op, second.op] == ops.map(Op::Binary) && first.args == second.args;
        is_pair.then(|| [first.args[0], first.args[1]])
    }

    /// A constant in every 64-bit lane.
    pub fn wide_words(&mut self, bits: u64) -> Val {
        self.lanes(Ty::Vector, |lane| (bits >> (lane % 2 * 32)) as u32)
    }

    /// The masks that choose the same values in the joined form.
    pub fn join_mask(&mut self, mask: Val) -> [Val; 2] {
        if !self.isa.has_mask_registers() {
            return self.join([mask, mask]);
        }
        let [ones, zero] = [u32::MAX, 0].map(|word| self.words(word));
        let words = self.blend(mask, ones, zero);
        self.join([words, words])
            .map(|half| self.binary(Greater, zero, half))
    }

    /// The mask of the joined values that are all ones, where the others are zero.
    pub fn split_mask(&mut self, [first, second]: [Val; 2]) -> Val {
        if !self.isa.has_mask_registers() {
            return self.pure(Op::Binary(LowerWords), Ty::Mask, &[first, second]);
        }
        let words = self.binary(LowerWords, first, second);
        let zero = self.words(0);
        self.binary(Greater, zero, words)
    }

    /// Joined.
    pub fn float_to_double(&mut self, floats: Val) -> [Val; 2] {
        let lanes = self.isa.lanes();
        [0, 2].map(|first| {
            let order = self.lanes(Ty::Vector, |lane| (lane / 2 * 4 + first + lane % 2) % lanes);
            let gathered = self.binary(Permute, order, floats);
            self.unary(UnaryOp::FloatToDouble, gathered)
        })
    }

    pub fn double_to_float(&mut self, halves: [Val; 2]) -> Val {
        let order = self.lanes(Ty::Vector, |lane| lane / 4 * 2 + lane % 2);
        let [first, second] = halves.map(|half| {
            let floats = self.unary(UnaryOp::DoubleToFloat, half);
            self.binary(Permute, order, floats)
        });
        let is_second = self.lanes(Ty::Mask, |lane| (lane / 2 % 2).wrapping_neg());
        self.blend(is_second, second, first)
    }
}
