//! Sends each instruction to the code that lowers it, and lowers those that only move leaves around.

use std::ops::Range;

use glisten_grammar::{Decoration, FPRoundingMode, Scope};
use glisten_ir::expand::{self, expand};
use glisten_ir::*;

use super::derivative::is_quad_op;
use super::float_controls::FloatControls;
use super::subgroup::is_subgroup_op;
use super::{Leaves, Lowered, Lowering, Words, leaves_of};
use crate::sanitize::Event;

impl Lowering<'_, '_> {
    pub(super) fn inst(&mut self, id: InstId) -> Lowered<()> {
        let inst = &self.source.insts[id];
        if !ops::is_atomic(inst.op) {
            return self.unordered(id);
        }
        // A kernel's atomics may be plain loads and stores.
        self.fence(inst.value(1), inst.value(2));
        self.unordered(id)?;
        self.fence(inst.value(1), inst.value(2));
        Ok(())
    }

    fn unordered(&mut self, id: InstId) -> Lowered<()> {
        let inst = &self.source.insts[id];
        self.s.precise.set(inst.flags.has(Flags::NO_CONTRACTION));
        if self.image_inst(id)? {
            return Ok(());
        }
        let is_pointer = self.s.module().types.as_pointer(inst.ty).is_some();
        if is_pointer && ops::is_chain(inst.op) {
            self.pointers[id] = Some(self.chain(inst)?);
        } else {
            let controls = self.s.controls.get();
            self.s.controls.set(self.controls_of(id, inst)?);
            self.values[id] = self.compute(inst)?;
            self.s.controls.set(controls);
        }
        Ok(())
    }

    fn controls_of(&self, id: InstId, inst: &Inst) -> Lowered<FloatControls> {
        let controls = self.s.controls.get();
        let decorations = || {
            let mut all = self.source.inst_decorations.iter();
            all.find(|entry| entry.0 == id).map(|entry| &entry.1)
        };
        match inst.op {
            Op::FMin | Op::FMax | Op::FClamp | Op::NMin | Op::NMax | Op::NClamp => {
                let module = self.s.module();
                Ok(controls.choosing(&module.entry_points[0].modes, decorations()))
            }
            Op::FConvert => {
                match decorations().and_then(|own| own.literal(Decoration::FPRoundingMode)) {
                    Some(mode) => controls
                        .rounding(FPRoundingMode(mode))
                        .ok_or_else(|| self.s.unsupported("rounding toward an infinity")),
                    None => Ok(controls),
                }
            }
            _ => Ok(controls),
        }
    }

    fn compute(&mut self, inst: &Inst) -> Lowered<Leaves> {
        if let Some(callee) = inst.callee() {
            return self.call(inst, callee);
        } else if let Some(leaves) = self.with_constants(inst)? {
            return Ok(leaves);
        }
        if let Some(leaves) = self.memory_op(inst)? {
            return Ok(leaves);
        } else if let Some(leaves) = self.ray_op(inst)? {
            return Ok(leaves);
        } else if let Some(leaves) = self.matrix_op(inst)? {
            return Ok(leaves);
        } else if let Some(leaves) = self.dot_of_bytes(inst)? {
            return Ok(leaves);
        }
        Ok(match inst.op {
            op if is_quad_op(op) => {
                let values = self.words(inst.value(0))?;
                self.invocation.quad_op(op, &values)
            }
            op if is_subgroup_op(op) => {
                let operands: Lowered<Vec<_>> =
                    inst.values().map(|value| self.words(value)).collect();
                self.invocation.subgroup_op(inst, &operands?)?
            }
            Op::DebugPrintf => self.print(inst)?,
            ops::PROBE => self.probe(inst)?,
            ops::OBSERVE => self.event(inst)?,
            ops::UNINITIALIZED => self.uninitialized(inst)?,
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => self.leaves(inst.value(0))?,
            Op::CompositeConstruct => self.concatenated(inst)?,
            Op::CompositeConstructReplicateEXT => self
                .leaves(inst.value(0))?
                .iter()
                .copied()
                .cycle()
                .take(self.s.leaf_types(inst.ty)?.len())
                .collect(),
            Op::CompositeExtract => {
                self.leaves(inst.value(0))?[self.range_of_part(inst, 0)?].into()
            }
            Op::CompositeInsert => {
                let mut whole = self.leaves(inst.value(1))?;
                whole[self.range_of_part(inst, 1)?].copy_from_slice(&self.leaves(inst.value(0))?);
                whole
            }
            Op::VectorShuffle => {
                let both = self.concatenated(inst)?;
                inst.literals()
                    .map(|index| *both.get(index as usize).unwrap_or(&both[0]))
                    .collect()
            }
            Op::Select => {
                let conditions = self.words(inst.value(0))?;
                let yes = self.words(inst.value(1))?;
                let no = self.words(inst.value(2))?;
                leaves_of(
                    conditions
                        .iter()
                        .cycle()
                        .zip(yes)
                        .zip(no)
                        .map(|((condition, yes), no)| condition.select(yes, no)),
                )
            }
            Op::ControlBarrier => {
                self.fence(inst.value(1), inst.value(2));
                if self.s.module().as_u32(inst.value(0)) == Some(Scope::Subgroup.0) {
                    // A subgroup always runs in step, so this takes no code. It keeps stores on their own side.
                    self.observe(Event::SubgroupBarrier as u32, None, &[]);
                } else {
                    self.s.inst(ops::BARRIER, Type::VOID, Operands::new());
                }
                Leaves::new()
            }
            Op::MemoryBarrier => {
                self.fence(inst.value(0), inst.value(1));
                Leaves::new()
            }
            ops::YIELD => {
                self.s.inst(ops::YIELD, Type::VOID, Operands::new());
                Leaves::new()
            }
            Op::Nop | Op::AssumeTrueKHR => Leaves::new(),
            // The exit that follows ends the invocation.
            Op::TerminateInvocation => Leaves::new(),
            Op::Undef => {
                let zero = self.s.folder().b.module.zero(inst.ty);
                self.s.constant_leaves(zero)?
            }
            Op::Modf | Op::Frexp => {
                let op = if inst.op == Op::Modf {
                    Op::ModfStruct
                } else {
                    Op::FrexpStruct
                };
                let pointer = self.pointer(inst.value(1))?;
                let pair = self
                    .s
                    .folder()
                    .b
                    .module
                    .types
                    .tuple(&[inst.ty, pointer.placed.ty]);
                let mut halves = self.numeric(op, pair, &[inst.value(0)])?;
                let second: Leaves = halves.drain(halves.len() / 2..).collect();
                self.store(&pointer, &second)?;
                halves
            }
            op => self.numeric(op, inst.ty, &inst.values().collect::<Values>())?,
        })
    }

    /// `None` unless it is a dot product of four bytes by four into 32 bits, which kernels have an op for.
    fn dot_of_bytes(&mut self, inst: &Inst) -> Lowered<Option<Leaves>> {
        let (op, sum) = match inst.op {
            Op::SDot | Op::SDotAccSat => (ops::DOT_SIGNED_BYTES, Scalar::I32),
            Op::UDot | Op::UDotAccSat => (ops::DOT_UNSIGNED_BYTES, Scalar::U32),
            Op::SUDot | Op::SUDotAccSat => (ops::DOT_MIXED_BYTES, Scalar::I32),
            _ => return Ok(None),
        };
        let is_word = |ty: Type| {
            ty.shape().is_some_and(|shape| {
                matches!((shape.scalar.bits(), shape.components()), (32, 1) | (8, 4))
            })
        };
        let factors = [0, 1].map(|index| inst.value(index));
        if !is_word(inst.ty) || !factors.iter().all(|&factor| is_word(self.type_of(factor))) {
            return Ok(None);
        }
        let mut words = Words::new();
        for factor in factors {
            let packed = self.numeric(Op::Bitcast, Type::U32, &[factor])?;
            words.push(self.s.word(Scalar::U32, packed[0]));
        }
        let mut dot = self.s.raw(op, sum, &words);
        if let Some(addend) = inst.values().nth(2) {
            dot = dot.saturating_add(self.word(addend)?);
        }
        Ok(Some(leaves_of([dot])))
    }

    fn concatenated(&mut self, inst: &Inst) -> Lowered<Leaves> {
        let mut all = Leaves::new();
        for part in inst.values() {
            all.extend(self.leaves(part)?);
        }
        Ok(all)
    }

    /// The leaves that an instruction's literal indices pick from its operand `whole`.
    fn range_of_part(&self, inst: &Inst, whole: usize) -> Lowered<Range<usize>> {
        let ty = self.type_of(inst.value(whole));
        let range = {
            let module = self.s.module();
            let step = |(ty, start): (Type, u32), index: u32| {
                if index >= module.part_count(ty)? {
                    return None;
                }
                let part = module.types.part(ty, index)?;
                let before = match module.types.as_struct(ty) {
                    Some(definition) => definition.members[..index as usize]
                        .iter()
                        .map(|member| module.leaf_count(member.ty))
                        .sum(),
                    None => index * module.leaf_count(part),
                };
                Some((part, start + before))
            };
            inst.literals()
                .try_fold((ty, 0), step)
                .map(|(part, start)| start as usize..(start + module.leaf_count(part)) as usize)
        };
        range.ok_or_else(|| {
            glisten_base::Code::InvalidSpirv
                .error(inst.span, "a constant index is outside its composite")
        })
    }

    pub(super) fn numeric(&mut self, op: Op, ty: Type, args: &[Value]) -> Lowered<Leaves> {
        let refusal = |this: &Self| this.s.unsupported(format_args!("Op{op:?}"));
        // A device address is converted and compared as the integer that it is.
        let shape_of = |this: &Self, ty: Type| {
            ty.shape().or(this
                .s
                .module()
                .types
                .as_pointer(ty)
                .map(|_| Shape::vector(Scalar::U64, 1)))
        };
        let mut operands = SmallVec::<[expand::Operand<Value>; 3]>::new();
        for &arg in args {
            let parts = self.words(arg)?.iter().map(|word| word.part).collect();
            operands.push(expand::Operand {
                shape: shape_of(self, self.type_of(arg)).ok_or_else(|| refusal(self))?,
                parts,
            });
        }
        let types = self.s.leaf_types(ty)?;
        let first_member = self.s.module().types.part(ty, 0).and_then(Type::shape);
        let result = shape_of(self, ty)
            .or(first_member)
            .ok_or_else(|| refusal(self))?;
        if operands.is_empty() {
            return Err(refusal(self));
        }
        let primitive = match op {
            Op::ConvertPtrToU | Op::ConvertUToPtr => Op::UConvert,
            Op::PtrEqual => Op::IEqual,
            Op::PtrNotEqual => Op::INotEqual,
            _ => op,
        };
        let parts = expand(self.s, primitive, result, &operands)
            .filter(|parts| parts.len() == types.len())
            .ok_or_else(|| refusal(self))?;
        // An exponent is computed in 32 bits, whatever its member's width.
        Ok(leaves_of(parts.iter().zip(types).map(|(part, scalar)| {
            self.s.word(part.scalar, part.value).convert(scalar)
        })))
    }
}
