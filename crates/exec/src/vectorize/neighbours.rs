//! Finds the accesses of one lane that lie side by side, as the components of a vector or the members of a struct do.

use glisten_ir::ops::Effect;
use glisten_ir::{InstId, Node, Op, SmallVec, Value};
use glisten_jit::{Val, VectorOp};

use super::{Rows, Vectorizer};
use crate::kernel::Access;

/// How many nodes ahead a neighbour is looked for.
const WINDOW: usize = 96;
/// How many ops back an index is taken apart.
const DEPTH: u32 = 5;
pub(super) const RECORD_BYTES: u32 = 16;

/// A constant plus multiples of values, in arithmetic that wraps.
#[derive(Default)]
pub(super) struct Affine {
    terms: SmallVec<[(Value, u32); 4]>,
    pub constant: u32,
}

/// Accesses of one size that each lane makes within [`RECORD_BYTES`] of the first.
pub(super) struct Record {
    /// Each with its distance from the first, which is a multiple of their size.
    pub members: SmallVec<[(InstId, u32); 4]>,
    pub member_bytes: u32,
}

impl Record {
    pub fn bytes(&self) -> u32 {
        let last = self.members.iter().map(|member| member.1).max();
        last.unwrap_or(0) + self.member_bytes
    }

    /// For each of its words, the bytes up to the end of the last member there.
    pub fn word_lengths(&self) -> SmallVec<[u32; 4]> {
        let mut lengths = SmallVec::from_elem(0, self.bytes().div_ceil(4) as usize);
        for &(_, distance) in &self.members {
            let length: &mut u32 = &mut lengths[distance as usize / 4];
            *length = (*length).max(distance % 4 + self.member_bytes);
        }
        lengths
    }
}

impl<'a> Vectorizer<'a> {
    pub(super) fn affine(&self, value: Value) -> Affine {
        let mut sum = Affine::default();
        self.add_multiple(&mut sum, value, 1, DEPTH);
        sum.terms.sort_unstable();
        sum
    }

    fn add_multiple(&self, sum: &mut Affine, value: Value, factor: u32, depth: u32) {
        let Some(inst) = value.as_inst().map(|id| &self.func.insts[id]) else {
            let constant = self.module.as_u32(value).unwrap_or(0);
            sum.constant = sum.constant.wrapping_add(constant.wrapping_mul(factor));
            return;
        };
        let constant = || self.module.as_u32(inst.value(1));
        let factors = match inst.op {
            _ if depth == 0 => None,
            Op::IAdd => Some([1, 1]),
            Op::ISub => Some([1, u32::MAX]),
            Op::IMul => constant().map(|scale| [scale, 0]),
            Op::ShiftLeftLogical => constant().map(|count| [1 << (count % 32), 0]),
            _ => None,
        };
        let Some(factors) = factors else {
            return sum.terms.push((value, factor));
        };
        for (operand, scale) in inst.values().zip(factors) {
            // Adding a constant is free, so that an index and its neighbour come apart equally far.
            let is_free = inst.op == Op::IAdd && inst.value(1).as_const().is_some();
            let depth = depth - u32::from(!is_free);
            self.add_multiple(sum, operand, factor.wrapping_mul(scale), depth);
        }
    }

    /// How many bytes after `first` the instruction `other` accesses in the same way, if that is within a record.
    pub(super) fn distance_between(&self, first: InstId, other: InstId) -> Option<u32> {
        let [first, other] = [first, other].map(|id| &self.func.insts[id]);
        if first.op != other.op {
            return None;
        }
        let [a, b] = [first, other].map(Access::of);
        let strides = |access: Access<'a>| access.terms().map(|term| term.1);
        if (a.memory(), a.bytes()) != (b.memory(), b.bytes()) || strides(a).ne(strides(b)) {
            return None;
        }
        let mut distance = b.offset().checked_sub(a.offset())?;
        for ((from, stride), (to, _)) in a.terms().zip(b.terms()) {
            if from == to {
                continue;
            }
            let [from, to] = [from, to].map(|index| self.affine(index));
            if from.terms != to.terms {
                return None;
            }
            let elements = to.constant.wrapping_sub(from.constant);
            distance = elements.checked_mul(stride)?.checked_add(distance)?;
        }
        (distance < RECORD_BYTES && distance.is_multiple_of(a.bytes())).then_some(distance)
    }

    /// The instructions ahead, up to the first construct, with their effects.
    pub(super) fn ahead(&self, following: &[Node]) -> impl Iterator<Item = (InstId, Effect)> {
        following.iter().take(WINDOW).map_while(|node| match *node {
            Node::Inst(id) => Some((id, glisten_ir::ops::row(self.func.insts[id].op).effect)),
            Node::Construct(_) => None,
        })
    }

    pub(super) fn access_of(&self, record: &Record) -> Access<'a> {
        Access::of(&self.func.insts[record.members[0].0])
    }

    /// A load and its neighbours ahead.
    pub(super) fn record_from(&self, id: InstId, following: &[Node]) -> Record {
        let mut members = SmallVec::from_elem((id, 0), 1);
        for (other, effect) in self.ahead(following) {
            if effect >= Effect::Writes {
                break;
            } else if self.values[other].is_empty() {
                members.extend(self.distance_between(id, other).map(|bytes| (other, bytes)));
            }
        }
        Record {
            members,
            member_bytes: Access::of(&self.func.insts[id]).bytes(),
        }
    }

    /// The rows of each word of a record, one word after another, from those of each member.
    pub(super) fn words_from(
        &mut self,
        record: &Record,
        mut member: impl FnMut(&mut Self, InstId) -> Rows,
    ) -> Vec<Val> {
        let zero = self.b.words(0);
        let mut words = vec![zero; record.bytes().div_ceil(4) as usize * self.rows];
        for &(id, distance) in &record.members {
            let places = &mut words[distance as usize / 4 * self.rows..];
            for (word, value) in places.iter_mut().zip(member(self, id)) {
                let value = self.low_bytes(value, record.member_bytes);
                let placed = self.b.binary_with(VectorOp::Shl, value, distance % 4 * 8);
                *word = self.b.binary(VectorOp::Or, *word, placed);
            }
        }
        words
    }

    /// The reverse, for words that have zeros after their last member.
    pub(super) fn define_members(&mut self, record: &Record, words: &[Val]) {
        let lengths = record.word_lengths();
        for &(id, distance) in &record.members {
            let word = distance as usize / 4;
            self.values[id] = self.each_row(|this, row| {
                let whole = words[word * this.rows + row];
                let value = this.b.binary_with(VectorOp::Shr, whole, distance % 4 * 8);
                if distance % 4 + record.member_bytes == lengths[word] {
                    return value;
                }
                this.low_bytes(value, record.member_bytes)
            });
        }
    }

    pub(super) fn low_bytes(&mut self, words: Val, bytes: u32) -> Val {
        let mask = (1u64 << (8 * bytes)) - 1;
        self.b.binary_with(VectorOp::And, words, mask as u32)
    }
}
