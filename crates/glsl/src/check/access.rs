//! Parts of values: members, swizzles and elements; and which of them may be written.

use glisten_base::{Span, Symbol};
use glisten_ir::{Number, Op, Scalar, Shape, SmallVec};

use super::Checker;
use crate::dialect::{Gate, NEVER};
use crate::tree::*;

const SCALAR_SWIZZLE: Gate =
    Gate::since(420, NEVER).or(&[glisten_caps::GlslExtension::ARB_shading_language_420pack]);

impl Checker<'_> {
    pub(super) fn member(&mut self, base: ExprId, index: u32, span: Span) -> ExprId {
        let ty = self.program.types.part(self.ty(base), index as usize).unwrap_or(Ty::Error);
        self.note_member(base, index, span);
        let constant = self.fold(Op::CompositeExtract, ty, &[base], &[index]);
        self.folded(constant, ExprKind::Member(base, index), ty, span)
    }

    /// `base.name`
    pub(super) fn select(&mut self, base: ExprId, name: Symbol, span: Span) -> ExprId {
        let ty = self.ty(base);
        let fields = self.program.types.as_struct(ty).map(|definition| &definition.fields);
        match (ty, fields.and_then(|fields| fields.iter().position(|field| field.name == name))) {
            (Ty::Error, _) => base,
            (_, Some(index)) => self.member(base, index as u32, span),
            (Ty::Numeric(shape), _) if !shape.is_matrix() => self.swizzle(base, shape, name, span),
            _ => self.fail(span, format!("`{}` has no member `{}`", self.spell(ty), self.name(name))),
        }
    }

    fn swizzle(&mut self, base: ExprId, shape: Shape, name: Symbol, span: Span) -> ExprId {
        let letters = self.name(name).as_bytes();
        let within = |set: &[u8; 4]| {
            let position = |letter| {
                set[..shape.rows.into()].iter().position(|other| other == letter).map(|at| at as u32)
            };
            letters.iter().map(position).collect::<Option<SmallVec<[u32; 4]>>>()
        };
        let Some(picked) =
            [b"xyzw", b"rgba", b"stpq"].into_iter().find_map(within).filter(|picked| picked.len() <= 4)
        else {
            return self.fail(
                span,
                format!("`{}` is not a swizzle of `{}`", self.name(name), self.spell(Ty::Numeric(shape))),
            );
        };
        let ty = Ty::vector(shape.scalar, picked.len() as u8);
        if shape.is_scalar() {
            self.require(&SCALAR_SWIZZLE, span, "a swizzle of a scalar");
            return if picked.len() == 1 { base } else { self.construct(ty, &[base], span) };
        }
        let constant = match picked[..] {
            [_] => self.fold(Op::CompositeExtract, ty, &[base], &picked),
            _ => self.fold(Op::VectorShuffle, ty, &[base, base], &picked),
        };
        self.folded(
            constant,
            ExprKind::Swizzle(base, Swizzle::new(picked.iter().map(|&at| at as u8))),
            ty,
            span,
        )
    }

    /// How many elements a type has, if specialization cannot change that.
    pub(super) fn element_count(&self, ty: Ty) -> Option<u32> {
        match ty {
            Ty::Numeric(shape) => Some(shape.elements()),
            _ => self.program.module.as_u32(self.program.types.as_array(ty)?.length?),
        }
    }

    /// `base[index]`
    pub(super) fn index(&mut self, base: ExprId, index: ExprId, span: Span) -> ExprId {
        let whole = self.ty(base);
        let Some(ty) = self.program.types.part(whole, 0).filter(|_| !matches!(whole, Ty::Struct(_))) else {
            return if whole == Ty::Error {
                base
            } else {
                self.fail(span, format!("`{}` cannot be indexed", self.spell(whole)))
            };
        };
        if !self.ty(index).is_integer_scalar() && self.ty(index) != Ty::Error {
            self.error(
                self.expr(index).span,
                format!("an index must be an integer, not `{}`", self.spell(self.ty(index))),
            );
        }
        let mut constant = None;
        if let Some(number) = self.known(index).filter(|number| number.scalar.is_integer()) {
            let count = self.element_count(whole).unwrap_or(u32::MAX);
            let Some(at) = u32::try_from(number.as_i128()).ok().filter(|&at| at < count) else {
                return self.fail(
                    self.expr(index).span,
                    format!("index {number} is outside `{}`", self.spell(whole)),
                );
            };
            constant = self.fold(Op::CompositeExtract, ty, &[base], &[at]);
        }
        self.note_index(base, index, span);
        self.folded(constant, ExprKind::Index(base, index), ty, span)
    }

    /// `base.name()`
    pub(super) fn method(&mut self, base: ExprId, name: Symbol, span: Span) -> ExprId {
        let ty = self.ty(base);
        let is_buffer_member = matches!(self.expr(base).kind, ExprKind::Member(..))
            && self.root(base).is_some_and(|var| var.qualifiers.storage == Storage::Buffer);
        match (ty, self.program.types.as_array(ty).map(|array| array.length)) {
            (Ty::Error, _) => base,
            _ if self.name(name) != "length" => {
                self.fail(span, format!("there is no method `{}`", self.name(name)))
            }
            (Ty::Numeric(shape), _) if !shape.is_scalar() => {
                self.literal(Number::int(Scalar::I32, shape.elements().into()), span)
            }
            (_, Some(Some(length))) => {
                let scalar = self.program.module.consts[length].ty.component().unwrap_or(Scalar::U32);
                let length = self.add(ExprKind::Const(length), Ty::scalar(scalar), span);
                self.cast(length, Scalar::I32)
            }
            (_, Some(None)) if is_buffer_member => self.add(ExprKind::RuntimeLength(base), Ty::INT, span),
            _ => self.fail(span, format!("`{}` has no length", self.spell(ty))),
        }
    }

    /// An expression, then each one that it is a part of.
    fn containers(&self, id: ExprId) -> impl Iterator<Item = ExprKind> + '_ {
        std::iter::successors(Some(self.expr(id).kind), |kind| match *kind {
            ExprKind::Member(base, _) | ExprKind::Index(base, _) | ExprKind::Swizzle(base, _) => {
                Some(self.expr(base).kind)
            }
            _ => None,
        })
    }

    fn root_id(&self, id: ExprId) -> Option<VarId> {
        if let ExprKind::Var(var) = self.containers(id).last()? { Some(var) } else { None }
    }

    /// The variable that an expression is a part of.
    pub(super) fn root(&self, id: ExprId) -> Option<&Var> {
        self.root_id(id).map(|var| &self.program.vars[var])
    }

    /// Whether the variable, or a member on the way to the expression, has a qualifier.
    pub(super) fn is_qualified(&self, id: ExprId, flag: Flag) -> bool {
        self.containers(id).any(|kind| match kind {
            ExprKind::Var(var) => self.program.vars[var].qualifiers.has(flag),
            ExprKind::Member(base, index) => self
                .program
                .types
                .as_struct(self.ty(base))
                .is_some_and(|s| s.fields[index as usize].qualifiers.has(flag)),
            _ => false,
        })
    }

    /// Reports an expression that is not an l-value, and notes that its variable is written.
    pub(super) fn require_writable(&mut self, id: ExprId) {
        let repeats = |kind| matches!(kind, ExprKind::Swizzle(_, s) if (1..s.components().len()).any(|at| s.components()[..at].contains(&s.components()[at])));
        let problem = match self.root(id) {
            _ if self.ty(id) == Ty::Error => return,
            None if self.constant(id).is_some() => "a constant",
            None => "a value that is not a variable",
            Some(var) if var.qualifiers.has(Flag::Const) => "a `const` variable",
            Some(var) if var.qualifiers.storage == Storage::Uniform => "a uniform",
            Some(var) if var.qualifiers.storage == Storage::In && var.role != Role::Parameter => {
                "a shader input"
            }
            Some(_) if self.is_qualified(id, Flag::ReadOnly) => "a `readonly` variable",
            Some(_) if self.containers(id).any(repeats) => "a swizzle that repeats a component",
            Some(_) => {
                self.note_write(id);
                return self.root_id(id).into_iter().for_each(|var| self.program.vars[var].written = true);
            }
        };
        self.error(self.expr(id).span, format!("cannot write to {problem}"));
    }
}
