//! The ops whose result is an integer.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Type, Value, types};

use super::Translator;
use crate::*;

pub(super) fn integer_type(width: Width) -> Type {
    [types::I8, types::I16, types::I32, types::I64][(width as u32).ilog2() as usize]
}

impl Translator<'_> {
    pub(super) fn narrow(&mut self, value: Val, width: Width) -> Value {
        let whole = self.value(value);
        if width == Width::W64 {
            whole
        } else {
            self.at.ins().ireduce(integer_type(width), whole)
        }
    }

    pub(super) fn widen(&mut self, value: Value) -> Value {
        if self.at.func.dfg.value_type(value) == types::I64 {
            value
        } else {
            self.at.ins().uextend(types::I64, value)
        }
    }

    pub(super) fn plus(&mut self, value: Value, constant: i64) -> Value {
        let constant = self.at.ins().iconst(types::I64, constant);
        self.at.ins().iadd(value, constant)
    }

    pub(super) fn test(&mut self, Test { relation, width }: Test, a: Val, b: Val) -> Value {
        // Arm has no instruction for the bits of a mask, but has one for each of these questions.
        let bits = self.func.as_int(b);
        if let Inst {
            op: Op::MaskBits,
            args,
            ..
        } = &self.func.insts[a]
            && let (Relation::NotEqual, Some(0)) | (Relation::Equal, Some(15)) = (relation, bits)
        {
            let mask = self.vector(args[0], types::I32X4);
            return if bits == Some(0) {
                self.at.ins().vany_true(mask)
            } else {
                self.at.ins().vall_true(mask)
            };
        }
        let condition = match relation {
            Relation::Equal => IntCC::Equal,
            Relation::NotEqual => IntCC::NotEqual,
            Relation::Below => IntCC::UnsignedLessThan,
            Relation::NotBelow => IntCC::UnsignedGreaterThanOrEqual,
            Relation::BelowOrEqual => IntCC::UnsignedLessThanOrEqual,
            Relation::Above => IntCC::UnsignedGreaterThan,
            Relation::Less => IntCC::SignedLessThan,
            Relation::NotLess => IntCC::SignedGreaterThanOrEqual,
            Relation::LessOrEqual => IntCC::SignedLessThanOrEqual,
            Relation::Greater => IntCC::SignedGreaterThan,
        };
        let [a, b] = [a, b].map(|value| self.narrow(value, width));
        self.at.ins().icmp(condition, a, b)
    }

    pub(super) fn integer(&mut self, op: Op, args: &[Val]) -> Value {
        let result = match op {
            Op::Scalar(op, width) => {
                let [a, b] = [0, 1].map(|index| self.narrow(args[index], width));
                let ins = self.at.ins();
                match op {
                    IntOp::Add => ins.iadd(a, b),
                    IntOp::Sub => ins.isub(a, b),
                    IntOp::Mul => ins.imul(a, b),
                    IntOp::And => ins.band(a, b),
                    IntOp::Or => ins.bor(a, b),
                    IntOp::Xor => ins.bxor(a, b),
                    IntOp::Shl => ins.ishl(a, b),
                    IntOp::Shr => ins.ushr(a, b),
                    IntOp::Sar => ins.sshr(a, b),
                }
            }
            Op::Compare(test) => self.test(test, args[0], args[1]),
            Op::Select(test) => {
                let holds = self.test(test, args[0], args[1]);
                let yes = self.value(args[2]);
                let no = self.value(args[3]);
                self.at.ins().select(holds, yes, no)
            }
            Op::Pair(pair) => {
                let vector = self.vector(args[0], types::I64X2);
                self.at.ins().extractlane(vector, pair)
            }
            Op::TrailingZeros => {
                let value = self.value(args[0]);
                self.at.ins().ctz(value)
            }
            _ => {
                let vector = self.vector(args[0], types::I32X4);
                if op == Op::FirstLane {
                    self.at.ins().extractlane(vector, 0)
                } else {
                    self.at.ins().vhigh_bits(types::I32, vector)
                }
            }
        };
        self.widen(result)
    }
}
