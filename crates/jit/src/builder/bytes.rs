//! Finds the chains of masks, shifts and unions that only move whole bytes within a lane, and does each in one step.
//!
//! Narrow values are taken out of words and put into them all the time, and often the one undoes the other.

use super::Builder;
use crate::VectorOp::*;
use crate::*;

/// For each byte of a lane: the byte of another value's lane that it is, or `None` for zero.
type Sources = [Option<u8>; 4];

const UNMOVED: Sources = [Some(0), Some(1), Some(2), Some(3)];

fn shifted(by: i32) -> Sources {
    [0, 1, 2, 3].map(|byte| u8::try_from(byte - by).ok().filter(|&from| from < 4))
}

impl Builder {
    /// `source` says which byte of its own four lanes each byte of the vector takes.
    pub fn shuffle_bytes(&mut self, value: Val, source: impl Fn(u32) -> Option<u8>) -> Val {
        let pattern = self.lanes(Ty::Vector, |lane| {
            u32::from_le_bytes([0, 1, 2, 3].map(|at| source(4 * lane + at).unwrap_or(ZERO_BYTE)))
        });
        if (0..4 * self.isa.lanes()).all(|byte| source(byte) == Some(byte as u8 % 16)) {
            return value;
        } else if self.func.as_splat(pattern) == Some(u32::from_le_bytes([ZERO_BYTE; 4])) {
            return self.words(0);
        }
        self.pure(Op::Binary(ShuffleBytes), Ty::Vector, &[value, pattern])
    }

    /// `None` unless the op continues such a chain.
    pub(super) fn moved_bytes(&mut self, op: VectorOp, a: Val, b: Val) -> Option<Val> {
        if self.ty(a) != Ty::Vector {
            return None;
        } else if op == Or {
            let (value, left) = self.origin(a)?;
            let (_, right) = self.origin(b).filter(|origin| origin.0 == value)?;
            let is_apart = (0..4).all(|byte| left[byte].is_none() || right[byte].is_none());
            let both = [0, 1, 2, 3].map(|byte| left[byte].or(right[byte]));
            return is_apart.then(|| self.move_bytes(value, both));
        }
        let outer = self.sources(op, b)?;
        if self.func.insts[a].op == Op::Unary(UnaryOp::Unpack) && outer[..2] == UNMOVED[..2] {
            return Some(a);
        }
        let (value, inner) = self.origin(a)?;
        Some(self.move_bytes(value, outer.map(|byte| inner[usize::from(byte?)])))
    }

    fn origin(&self, value: Val) -> Option<(Val, Sources)> {
        let Inst { op, args, .. } = &self.func.insts[value];
        let Op::Binary(op) = *op else { return None };
        Some((args[0], self.sources(op, args[1])?))
    }

    /// What an op with this second operand does with the bytes of its first.
    fn sources(&self, op: VectorOp, operand: Val) -> Option<Sources> {
        match op {
            And => {
                let mask = self.func.as_splat(operand)?.to_le_bytes();
                let is_whole = mask.iter().all(|&byte| byte == 0 || byte == 0xff);
                is_whole.then(|| UNMOVED.map(|byte| byte.filter(|&at| mask[usize::from(at)] != 0)))
            }
            Shl | Shr => {
                let count = self.func.as_splat(operand).filter(|count| count % 8 == 0)? as i32 / 8;
                Some(shifted(if op == Shl { count } else { -count }))
            }
            ShuffleBytes => {
                let lanes = self.func.as_lanes(operand)?;
                let first = lanes[0].to_le_bytes();
                let sources = first.map(|byte| (byte < 4).then_some(byte));
                let is_alike = (0..).zip(lanes).all(|(lane, word)| {
                    let own = sources.map(|byte| byte.map_or(ZERO_BYTE, |at| lane % 4 * 4 + at));
                    word.to_le_bytes() == own
                });
                is_alike.then_some(sources)
            }
            _ => None,
        }
    }

    fn move_bytes(&mut self, value: Val, sources: Sources) -> Val {
        let is_in_place = |byte: usize| sources[byte].is_none_or(|at| usize::from(at) == byte);
        let (op, operand) = match (-3..4).find(|&by| sources == shifted(by)) {
            _ if sources == [None; 4] => return self.words(0),
            Some(0) => return value,
            Some(by) => (if by > 0 { Shl } else { Shr }, 8 * by.unsigned_abs()),
            None if (0..4).all(is_in_place) => (
                And,
                u32::from_le_bytes(sources.map(|byte| byte.map_or(0, |_| 0xff))),
            ),
            None => {
                return self.shuffle_bytes(value, |byte| {
                    Some((byte % 16 / 4 * 4) as u8 + sources[byte as usize % 4]?)
                });
            }
        };
        let operand = self.words(operand);
        self.pure(Op::Binary(op), Ty::Vector, &[value, operand])
    }
}
