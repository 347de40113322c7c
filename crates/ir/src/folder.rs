//! A builder that folds constants, applies identities and shares equal values as it goes.

use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::ops::Effect;
use crate::*;

pub struct Folder<'a> {
    pub b: Builder<'a>,
    /// The pure instructions that are visible here, each with its hash.
    known: HashTable<(u64, InstId)>,
    /// The same, in order of definition.
    visible: Vec<(u64, InstId)>,
}

/// The start of a region. What is added after it is forgotten with [`Folder::leave`].
#[derive(Clone, Copy)]
pub struct ScopeMark(usize);

fn key(inst: &Inst) -> (Op, Type, Flags, &[Operand]) {
    (inst.op, inst.ty, inst.flags, &inst.args)
}

impl<'a> Folder<'a> {
    pub fn new(b: Builder<'a>) -> Self {
        Folder {
            b,
            known: HashTable::with_capacity(56),
            visible: Vec::with_capacity(56),
        }
    }

    pub fn mark(&self) -> ScopeMark {
        ScopeMark(self.visible.len())
    }

    pub fn leave(&mut self, mark: ScopeMark) {
        for (hash, id) in self.visible.drain(mark.0..) {
            if let Ok(entry) = self.known.find_entry(hash, |known| known.1 == id) {
                entry.remove();
            }
        }
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.add(Inst::new(op, ty, operands(args), self.b.span))
    }

    /// The value of an instruction, which is added only if nothing simpler has that value.
    pub fn add(&mut self, mut inst: Inst) -> Value {
        let row = ops::row(inst.op);
        if row.effect != Effect::Pure && !(inst.op == Op::Load && self.never_changes(inst.value(0)))
        {
            return Value::Inst(self.b.push(inst));
        }
        // Constants go last, and equal sums are spelled alike.
        if row.commutative && inst.value(0) > inst.value(1) {
            inst.args.swap(0, 1);
        }
        if let Some(constant) = fold_constant(self.b.module, inst.op, inst.ty, &inst.args)
            && inst
                .ty
                .component()
                .is_none_or(|scalar| !self.b.module.header.only_stored.contains(&scalar))
        {
            return constant.into();
        }
        if let Some(simpler) = self
            .identity(&mut inst)
            .filter(|&value| self.b.type_of(value) == inst.ty)
        {
            return simpler;
        }
        let hash = FxBuildHasher.hash_one(key(&inst));
        if let Some(known) = self
            .known
            .find(hash, |known| key(&self.b.func.insts[known.1]) == key(&inst))
        {
            return Value::Inst(known.1);
        }
        let id = self.b.push(inst);
        self.known.insert_unique(hash, (hash, id), |known| known.0);
        self.visible.push((hash, id));
        Value::Inst(id)
    }

    fn never_changes(&self, pointer: Value) -> bool {
        let Value::Global(id) = self.b.func.root_pointer(pointer) else {
            return false;
        };
        let decorations = &self.b.module.globals[id].decorations;
        let volatile = decorations.has(Decoration::Volatile)
            || decorations.literal(Decoration::BuiltIn) == Some(BuiltIn::HelperInvocation.0);
        let class = self.b.module.effective_class(id);
        !volatile
            && matches!(
                class,
                StorageClass::Uniform
                    | StorageClass::PushConstant
                    | StorageClass::Input
                    | StorageClass::UniformConstant
            )
    }

    /// A value that equals the instruction's. It may instead rewrite the instruction in place.
    fn identity(&mut self, inst: &mut Inst) -> Option<Value> {
        let first = inst.args.first()?.as_value()?;
        let inner = first
            .as_inst()
            .map(|id| &self.b.func.insts[id])
            .filter(|inner| inner.op == inst.op);
        match inst.op {
            Op::CompositeExtract => return self.extract(inst),
            Op::CompositeConstruct => return self.reassembled(inst),
            Op::CopyObject if inst.flags == Flags::NONE => return Some(first),
            Op::Bitcast => return Some(inner.map_or(first, |inner| inner.value(0))),
            Op::LogicalNot | Op::FNegate | Op::Not => return inner.map(|inner| inner.value(0)),
            Op::Select => return self.select(inst),
            _ => {}
        }
        let &[_, Operand::Value(second)] = &inst.args[..] else {
            return None;
        };
        let number = self.b.module.as_number(second)?;
        let all_ones = number.bits == number.scalar.mask();
        match (inst.op, number.bits) {
            (
                Op::IAdd
                | Op::ISub
                | Op::FSub
                | Op::BitwiseOr
                | Op::BitwiseXor
                | Op::LogicalOr
                | Op::LogicalNotEqual
                | Op::UMax,
                0,
            )
            | (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 0)
            | (Op::IMul | Op::UDiv | Op::SDiv, 1) => Some(first),
            (Op::IMul | Op::BitwiseAnd | Op::LogicalAnd | Op::UMin, 0) | (Op::LogicalOr, 1) => {
                Some(second)
            }
            (Op::BitwiseAnd | Op::LogicalAnd | Op::UMin, _) if all_ones => Some(first),
            (Op::FMul | Op::FDiv | Op::VectorTimesScalar, _) if number.as_f64() == 1.0 => {
                Some(first)
            }
            (Op::IAdd | Op::IMul, _) => {
                let inner = inner.filter(|inner| inner.value(1).as_const().is_some())?;
                let base = inner.args[0];
                let constants = [inner.args[1], inst.args[1]];
                let combined = fold_constant(self.b.module, inst.op, inst.ty, &constants)?;
                inst.args = smallvec![base, combined.into()];
                self.identity(inst)
            }
            _ => None,
        }
    }

    fn select(&mut self, inst: &Inst) -> Option<Value> {
        let [condition, yes, no] = [0, 1, 2].map(|index| inst.value(index));
        let bits = |value| self.b.module.as_number(value).map(|number| number.bits);
        match bits(condition) {
            Some(chosen) => Some(if chosen != 0 { yes } else { no }),
            None if yes == no => Some(yes),
            None if inst.ty != Type::BOOL => None,
            None if no == condition || bits(no) == Some(0) => {
                Some(self.op(Op::LogicalAnd, Type::BOOL, &[condition, yes]))
            }
            None if yes == condition || bits(yes) == Some(1) => {
                Some(self.op(Op::LogicalOr, Type::BOOL, &[condition, no]))
            }
            None => None,
        }
    }

    /// The whole, if a composite is made of all its parts in order.
    fn reassembled(&self, inst: &Inst) -> Option<Value> {
        let source = |(index, part): (u32, Value)| {
            let extract = self.b.func.defined_by(part, Op::CompositeExtract)?;
            (extract.args[1..] == [Operand::Literal(index)]).then(|| extract.value(0))
        };
        let mut sources = (0..).zip(inst.values()).map(source);
        let whole = sources.next()??;
        sources.all(|source| source == Some(whole)).then_some(whole)
    }

    /// Follows an extraction back through the instructions that built its composite.
    fn extract(&mut self, inst: &mut Inst) -> Option<Value> {
        let is_built = |op| {
            matches!(
                op,
                Op::CompositeExtract
                    | Op::CompositeInsert
                    | Op::CompositeConstruct
                    | Op::VectorShuffle
            )
        };
        let mut whole = inst.value(0);
        let mut path = SmallVec::<[u32; 4]>::new();
        if inst.args.len() > 1 && !is_built(self.b.func.insts[whole.as_inst()?].op) {
            return None;
        }
        for index in inst.literals() {
            path.push(index);
        }
        while let (Some(&index), Some(source)) = (
            path.first(),
            whole.as_inst().map(|id| &self.b.func.insts[id]),
        ) {
            let components =
                |value: Value| self.b.type_of(value).shape().map_or(1, Shape::components);
            match source.op {
                Op::CompositeExtract => {
                    path.insert_many(0, source.literals());
                    whole = source.value(0);
                }
                Op::CompositeInsert if source.literals().zip(&path).any(|(a, &b)| a != b) => {
                    whole = source.value(1)
                }
                Op::CompositeInsert if source.args.len() - 2 <= path.len() => {
                    path.drain(..source.args.len() - 2);
                    whole = source.value(0);
                }
                Op::CompositeConstruct
                    if Some(source.args.len() as u32) == self.b.module.part_count(source.ty) =>
                {
                    whole = source.args.get(path.remove(0) as usize)?.as_value()?;
                }
                Op::CompositeConstruct | Op::VectorShuffle if source.ty.shape().is_some() => {
                    let mut rest = if source.op == Op::VectorShuffle {
                        source.literals().nth(index as usize)?
                    } else {
                        index
                    };
                    whole = source.values().find(|&part| {
                        rest.checked_sub(components(part))
                            .map(|after| rest = after)
                            .is_none()
                    })?;
                    path = if components(whole) == 1 {
                        SmallVec::new()
                    } else {
                        smallvec![rest]
                    };
                }
                _ => break,
            }
        }
        if path.is_empty() {
            return Some(whole);
        }
        inst.args = [whole.into()]
            .into_iter()
            .chain(path.into_iter().map(Operand::Literal))
            .collect();
        fold_constant(self.b.module, inst.op, inst.ty, &inst.args).map(Value::from)
    }
}
