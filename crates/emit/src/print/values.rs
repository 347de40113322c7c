//! Expressions for values, places and constants.

use glisten_ir::*;

use super::Unit;
use super::body::Body;
use super::expression::{Expr, Grammar, Level, call, fill};
use crate::edit::{default_count, pointee};

impl Body<'_> {
    /// A pointer stands for its place.
    pub fn value(&self, value: Value) -> Expr {
        match value {
            Value::Const(id) => self.unit.constant(id),
            Value::Global(id) => Expr::primary(&self.unit.names.globals[&id]),
            Value::Inst(id) if self.schedule.is_inline[id] => self.compute(id),
            Value::Inst(id) if self.is_pointer_param(value) => Expr {
                text: format!("*{}", self.names[id]),
                level: Level::Prefix,
            },
            Value::Inst(id) => Expr::primary(&self.names[id]),
        }
    }

    pub fn place(&self, pointer: Value) -> Expr {
        self.value(pointer)
    }

    /// Whether a value is a pointer that the language makes explicit.
    fn is_explicit_pointer(&self, value: Value) -> bool {
        let pointer = self
            .unit
            .module
            .types
            .as_pointer(self.unit.module.type_of(self.func, value));
        self.unit.dialect.grammar() == Grammar::Wgsl
            && pointer.is_some_and(|(_, held)| !self.unit.module.types.is_handle(held))
    }

    fn is_pointer_param(&self, value: Value) -> bool {
        self.func.defined_by(value, ops::PARAM).is_some() && self.is_explicit_pointer(value)
    }

    pub fn operands(&self, inst: &Inst) -> Vec<Expr> {
        inst.values().map(|value| self.value(value)).collect()
    }

    pub fn compute(&self, id: InstId) -> Expr {
        let inst = &self.func.insts[id];
        let unit = self.unit;
        let module = unit.module;
        let grammar = unit.dialect.grammar();
        if let Some(native) = unit.shader.natives.of(inst) {
            return fill(grammar, &native.template, &self.operands(inst));
        }
        let whole = || {
            (
                self.value(inst.value(0)),
                pointee(module, module.type_of(self.func, inst.value(0))),
            )
        };
        match inst.op {
            Op::Load => self.place(inst.value(0)),
            Op::AccessChain => {
                let step = |whole, index: Value| match module.as_u32(index) {
                    Some(literal) => unit.part(whole, Index::Literal(literal)),
                    None => unit.part(whole, Index::Computed(self.value(index))),
                };
                let element = match inst.value(0) {
                    Value::Global(id) => unit
                        .dialect
                        .element(unit, id, &|| self.value(inst.value(1))),
                    _ => None,
                };
                match element {
                    Some(element) => {
                        let ty = module.types.part(whole().1, 0).expect("it is an array");
                        inst.values()
                            .skip(2)
                            .fold((Expr::primary(element), ty), step)
                            .0
                    }
                    None => inst.values().skip(1).fold(whole(), step).0,
                }
            }
            Op::CompositeExtract => {
                inst.literals()
                    .fold(whole(), |whole, index| {
                        unit.part(whole, Index::Literal(index))
                    })
                    .0
            }
            Op::VectorShuffle => {
                let letters: String = inst
                    .literals()
                    .map(|index| char::from(b"xyzw"[index as usize]))
                    .collect();
                Expr::primary(format!("{}.{letters}", whole().0.at(Level::Primary)))
            }
            Op::CompositeConstruct => unit.construct(inst.ty, &self.operands(inst)),
            Op::FunctionCall => {
                let callee = inst.callee().expect("a call names a function");
                let argument = |value: Value| match value {
                    Value::Inst(param) if self.is_pointer_param(value) => {
                        Expr::primary(&self.names[param])
                    }
                    _ if self.is_explicit_pointer(value) => {
                        fill(grammar, "&$0", &[self.value(value)])
                    }
                    _ => self.value(value),
                };
                let passed = unit
                    .dialect
                    .passed_globals(unit, callee)
                    .into_iter()
                    .map(Value::Global);
                call(
                    grammar,
                    &unit.names.functions[&callee],
                    &inst
                        .values()
                        .chain(passed)
                        .map(argument)
                        .collect::<Vec<_>>(),
                )
            }
            op => unreachable!("{op:?} has no template"),
        }
    }
}

enum Index {
    Literal(u32),
    Computed(Expr),
}

impl Unit<'_> {
    /// A part of a composite, with its type.
    fn part(&self, (whole, ty): (Expr, Type), index: Index) -> (Expr, Type) {
        let base = whole.at(Level::Primary);
        let (text, position) = match index {
            Index::Literal(position) => (self.part_at(&base, ty, position), position),
            Index::Computed(index) => (format!("{base}[{}]", index.text), 0),
        };
        let part = self.module.types.part(ty, position);
        (Expr::primary(text), part.expect("the index names a part"))
    }

    fn part_at(&self, base: &str, ty: Type, index: u32) -> String {
        // Out of bounds, an index gives an undefined value in SPIR-V, but a literal one is an error here.
        let count = self.module.part_count(ty);
        let index =
            index.min(count.map_or(i32::MAX as u32, |count| count.saturating_sub(1))) as usize;
        match self.module.types.kind(ty) {
            TypeKind::Struct(id) if base.is_empty() => self.names.members[&id][index].clone(),
            TypeKind::Struct(id) => format!("{base}.{}", self.names.members[&id][index]),
            TypeKind::Numeric(shape) if shape.is_vector() => {
                format!("{base}.{}", char::from(b"xyzw"[index]))
            }
            _ => format!("{base}[{index}]"),
        }
    }

    fn construct(&self, ty: Type, parts: &[Expr]) -> Expr {
        let braces = ty
            .shape()
            .is_none()
            .then(|| self.dialect.braces(self, ty))
            .flatten();
        match braces {
            Some(prefix) => Expr::primary(format!(
                "{prefix}{{{}}}",
                parts
                    .iter()
                    .map(|part| &part.text[..])
                    .collect::<Vec<_>>()
                    .join(", ")
            )),
            None => call(self.dialect.grammar(), &self.type_name(ty), parts),
        }
    }

    pub fn constant(&self, id: ConstId) -> Expr {
        let Const { ty, ref kind } = self.module.consts[id];
        match kind {
            ConstKind::Scalar(_) => self
                .dialect
                .literal(self, self.module.as_number(id).expect("it is a scalar")),
            ConstKind::Composite(parts)
                if ty.shape().is_some_and(Shape::is_vector)
                    && parts.iter().all(|&part| part == parts[0]) =>
            {
                self.splat(ty, self.constant(parts[0]))
            }
            ConstKind::Composite(parts) | ConstKind::SpecComposite(parts) => {
                // Within braces, HLSL cannot cast zero to a struct.
                let part = |&part: &ConstId| match self.module.consts[part].kind {
                    ConstKind::Null | ConstKind::Undef => {
                        self.zero(self.module.consts[part].ty, self.dialect.has_constructors())
                    }
                    _ => self.constant(part),
                };
                self.construct(ty, &parts.iter().map(part).collect::<Vec<_>>())
            }
            ConstKind::Null | ConstKind::Undef => self.zero(ty, true),
            _ => Expr::primary(&self.names.constants[&id]),
        }
    }

    fn splat(&self, ty: Type, scalar: Expr) -> Expr {
        let count = if self.dialect.has_constructors() {
            1
        } else {
            ty.shape().map_or(1, |shape| shape.rows.into())
        };
        self.construct(ty, &vec![scalar; count])
    }

    fn zero(&self, ty: Type, may_be_short: bool) -> Expr {
        match (ty.shape(), self.dialect.zero(self, ty)) {
            (Some(shape), _) if shape.is_scalar() => {
                self.dialect.literal(self, Number::new(shape.scalar, 0))
            }
            (Some(shape), _) if shape.is_vector() => {
                self.splat(ty, self.zero(shape.element().ty(), true))
            }
            (None, Some(short)) if may_be_short => Expr::term(short),
            _ => {
                // One component fills a cooperative matrix.
                let parts = (0..default_count(self.module, ty).unwrap_or(1))
                    .filter_map(|index| self.module.types.part(ty, index));
                self.construct(
                    ty,
                    &parts
                        .map(|part| {
                            self.zero(part, may_be_short && self.dialect.has_constructors())
                        })
                        .collect::<Vec<_>>(),
                )
            }
        }
    }
}
