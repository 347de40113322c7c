//! Fuses shifts and bitwise ops into the rotations and three-input functions of AVX-512.

use super::Builder;
use crate::VectorOp::*;
use crate::*;

/// The columns of a truth table for the three inputs.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

fn bitwise(op: VectorOp) -> Option<fn(u8, u8) -> u8> {
    Some(match op {
        And => |a, b| a & b,
        Or => |a, b| a | b,
        Xor => |a, b| a ^ b,
        AndNot => |a, b| !a & b,
        _ => return None,
    })
}

impl Builder {
    pub(super) fn fused(&mut self, op: VectorOp, a: Val, b: Val) -> Option<Val> {
        if !self.isa.has_mask_registers() || self.ty(a) != Ty::Vector {
            return None;
        }
        let outer = bitwise(op)?;
        if op == Or
            && let Some((value, count)) = self.rotation(a, b).or(self.rotation(b, a))
        {
            return Some(self.binary_with(RotateLeft, value, count));
        }
        // Other folds look for a value that is flipped by a constant.
        if op == Xor && self.func.as_lanes(b).is_some() {
            return None;
        }
        [[true, true], [true, false], [false, true]]
            .into_iter()
            .find_map(|opens| {
                let mut inputs = Args::new();
                let table = outer(
                    self.column(a, opens[0], &mut inputs)?,
                    self.column(b, opens[1], &mut inputs)?,
                );
                inputs.resize(3, inputs[0]);
                Some(self.pure(Op::Ternary(table), Ty::Vector, &inputs))
            })
    }

    /// The value and the count, if two shifts are the halves of a rotation.
    fn rotation(&self, left: Val, right: Val) -> Option<(Val, u32)> {
        let shift = |value: Val, op| {
            let inst = Some(&self.func.insts[value]).filter(|inst| inst.op == Op::Binary(op))?;
            Some((inst.args[0], self.func.as_splat(inst.args[1])?))
        };
        shift(left, Shl).filter(|&(value, count)| shift(right, Shr) == Some((value, 32 - count)))
    }

    /// The truth table of a value, as an input itself or, if it `opens`, as a function of its operands.
    /// Only an op of this block opens: one from further out is done less often where it is.
    fn column(&self, value: Val, opens: bool, inputs: &mut Args) -> Option<u8> {
        let Inst { op, args, .. } = &self.func.insts[value];
        if opens {
            if self.homes[value] != self.current {
                return None;
            }
            let Op::Binary(op) = *op else {
                return None;
            };
            return Some(bitwise(op)?(
                self.column(args[0], false, inputs)?,
                self.column(args[1], false, inputs)?,
            ));
        }
        if !inputs.contains(&value) {
            inputs.push(value);
        }
        INPUTS
            .get(inputs.iter().position(|&input| input == value)?)
            .copied()
    }
}
