//! Parts of values: members, swizzles and elements; and which of them may be written.

use glisten_base::{Code, Span, Symbol};
use glisten_caps::GlslExtension;
use glisten_grammar::BuiltIn;
use glisten_ir::{ConstKind, Number, Op, Operand, Scalar, Shape, SmallVec, Type};

use super::Checker;
use crate::dialect::{Gate, NEVER};
use crate::index::Target;
use crate::limits::Limit;
use crate::preprocess::Punct;
use crate::tree::*;

const SCALAR_SWIZZLE: Gate =
    Gate::since(420, NEVER).or(&[GlslExtension::ARB_shading_language_420pack]);

const WIDE_INDEX: Gate = Gate::extension(&[GlslExtension::EXT_shader_64bit_indexing]);
const VECTOR_LENGTH: Gate =
    Gate::since(420, 310).or(&[GlslExtension::ARB_shading_language_420pack]);

impl Checker<'_> {
    pub(super) fn member(&mut self, base: ExprId, index: u32, span: Span) -> ExprId {
        let ty = self
            .program
            .types
            .part(self.ty(base), index as usize)
            .unwrap_or(Ty::Error);
        self.note_member(base, index, span);
        let constant = self.fold(Op::CompositeExtract, ty, &[base], &[index]);
        let member = self.folded(constant, ExprKind::Member(base, index), ty, span);
        self.follow_split(member)
    }

    /// `base.name`
    pub(super) fn select(&mut self, base: ExprId, name: Symbol, span: Span) -> ExprId {
        let base = self.dereferenced(base);
        let ty = self.ty(base);
        let fields = self
            .program
            .types
            .as_struct(ty)
            .map(|definition| &definition.fields);
        match (
            ty,
            fields.and_then(|fields| fields.iter().position(|field| field.name == name)),
        ) {
            (Ty::Error, _) => base,
            (_, Some(index)) => {
                self.program.note(name, span, || Target::Member(ty, index));
                self.member(base, index as u32, span)
            }
            (Ty::Numeric(shape), _) if !shape.is_matrix() => {
                let swizzle = self.swizzle(base, shape, name, span);
                let result = self.ty(swizzle);
                self.program.note(name, span, || Target::Part(result));
                swizzle
            }
            _ => {
                self.error(
                    Code::NoMember,
                    span,
                    format!("`{}` has no member `{}`", self.spell(ty), self.name(name)),
                );
                self.suggest_member(ty, name, span);
                self.poison(span)
            }
        }
    }

    /// The block that a reference points to; anything else as it is.
    fn dereferenced(&mut self, id: ExprId) -> ExprId {
        let Expr {
            ty: Ty::Reference(reference),
            span,
            ..
        } = *self.expr(id)
        else {
            return id;
        };
        self.require_readable(id);
        match self.program.types.references[reference].block {
            Some(block) => self.add(ExprKind::Deref(id), Ty::Struct(block), span),
            None => self.fail(
                Code::Undeclared,
                span,
                format!(
                    "`{}` is declared but not yet defined",
                    self.spell(self.ty(id))
                ),
            ),
        }
    }

    fn swizzle(&mut self, base: ExprId, shape: Shape, name: Symbol, span: Span) -> ExprId {
        let letters = self.name(name).as_bytes();
        let within = |set: &[u8; 4]| {
            let mut picked = [0; 4];
            for (index, letter) in letters.iter().enumerate() {
                *picked.get_mut(index)? = set[..shape.rows.into()]
                    .iter()
                    .position(|other| other == letter)?
                    as u32;
            }
            Some(SmallVec::from_buf_and_len(picked, letters.len()))
        };
        let Some(picked) = [b"xyzw", b"rgba", b"stpq"].into_iter().find_map(within) else {
            return self.fail(
                Code::NoMember,
                span,
                format!(
                    "`{}` is not a swizzle of `{}`",
                    self.name(name),
                    self.spell(Ty::Numeric(shape))
                ),
            );
        };
        let ty = Ty::vector(shape.scalar, picked.len() as u8);
        if picked.len() > 1 && self.program.is_storage_only(shape.scalar) {
            self.require_arithmetic(shape.scalar, span);
        }
        if shape.is_scalar() {
            self.require(&SCALAR_SWIZZLE, span, "a swizzle of a scalar");
            return if picked.len() == 1 {
                base
            } else {
                self.construct(ty, &[base], span)
            };
        }
        let swizzle = Swizzle::new(picked.iter().map(|&at| at as u8));
        let plain = self.program.plain(ty);
        let constant = self
            .constant(base)
            .and_then(|vector| self.swizzle_constant(vector, swizzle, plain));
        self.folded(constant, ExprKind::Swizzle(base, swizzle), ty, span)
    }

    /// `base[index]`
    pub(super) fn index(&mut self, base: ExprId, index: ExprId, span: Span) -> ExprId {
        let whole = self.ty(base);
        self.expect_readable(index);
        if matches!(whole, Ty::Reference(_)) {
            return self.binary(Punct::Plus, base, index, span);
        }
        let element = match whole {
            Ty::Struct(_) => None,
            _ => self.program.types.part(whole, 0),
        };
        let Some(ty) = element else {
            return if whole == Ty::Error {
                base
            } else {
                self.fail(
                    Code::Index,
                    span,
                    format!("`{}` cannot be indexed", self.spell(whole)),
                )
            };
        };
        if !self.ty(index).is_integer_scalar() && self.ty(index) != Ty::Error {
            self.error(
                Code::Index,
                self.expr(index).span,
                format!(
                    "an index must be an integer, not `{}`",
                    self.spell(self.ty(index))
                ),
            );
        }
        // SPIR-V takes every index as signed, and a narrow one may need a capability.
        let is_narrow = self.ty(index).is_integer_scalar()
            && self
                .program
                .types
                .component(self.ty(index))
                .is_some_and(|scalar| scalar.bits() < 32);
        if self
            .program
            .types
            .component(self.ty(index))
            .is_some_and(|scalar| scalar.is_integer() && scalar.bits() == 64)
        {
            self.require(&WIDE_INDEX, self.expr(index).span, "a 64-bit index");
        }
        let index = if is_narrow {
            self.cast(index, Scalar::I32)
        } else {
            index
        };
        let is_promoted = self.program.promotes_indices
            && self.ty(index) == Ty::UINT
            && self.constant(index).is_none();
        let index = if is_promoted {
            self.cast(index, Scalar::U64)
        } else {
            index
        };
        let mut constant = None;
        if let Some(number) = self
            .known(index)
            .filter(|number| number.scalar.is_integer())
        {
            let count = self
                .program
                .element_count(whole)
                .map_or(u64::MAX, u64::from);
            let Some(at) = u64::try_from(number.as_i128())
                .ok()
                .filter(|&at| at < count)
            else {
                return self.fail(
                    Code::Index,
                    self.expr(index).span,
                    format!("index {number} is outside `{}`", self.spell(whole)),
                );
            };
            constant = u32::try_from(at)
                .ok()
                .and_then(|at| self.fold(Op::CompositeExtract, ty, &[base], &[at]));
        }
        self.note_index(base, index, span);
        let element = self.folded(constant, ExprKind::Index(base, index), ty, span);
        self.follow_split(element)
    }

    /// `base.name()`
    pub(super) fn method(&mut self, base: ExprId, name: Symbol, span: Span) -> ExprId {
        let ty = self.ty(base);
        // Only a bound buffer has a size, and only its last member runs to the end.
        let is_last = |block, index| {
            self.program
                .types
                .part(self.ty(block), index as usize + 1)
                .is_none()
        };
        let is_buffer_member = matches!(self.expr(base).kind, ExprKind::Member(block, index) if is_last(block, index))
            && self.root(base).is_some()
            && self
                .program
                .qualifiers_of(base)
                .last()
                .is_some_and(|qualifiers| qualifiers.storage == Storage::Buffer);
        let generic = self.program.types.as_generic(ty);
        let count = generic
            .filter(|generic| generic.is_vector())
            .map(|generic| Some(generic.args[0]));
        let matrix_length =
            generic
                .filter(|generic| generic.is_matrix())
                .map_or(Op::Nop, |matrix| {
                    if matrix.template == Template::Matrix {
                        Op::CooperativeMatrixLengthKHR
                    } else {
                        Op::CooperativeMatrixLengthNV
                    }
                });
        self.require(
            if ty.shape().is_some() {
                &VECTOR_LENGTH
            } else {
                &const { Gate::since(120, 300) }
            },
            span,
            "`length()` of this",
        );
        let result = match self.name(name) {
            _ if ty == Ty::Error => return base,
            "length" => Scalar::I32,
            "length64" => {
                self.require(&WIDE_INDEX, span, "`length64()`");
                Scalar::I64
            }
            other => {
                return self.fail(
                    Code::NoMember,
                    span,
                    format!("there is no method `{other}`"),
                );
            }
        };
        match (
            ty,
            self.program
                .types
                .as_array(ty)
                .map(|array| array.length)
                .or(count),
        ) {
            (Ty::Numeric(shape), _) if !shape.is_scalar() => {
                self.literal(Number::int(result, shape.elements().into()), span)
            }
            (_, Some(Some(length))) => {
                let scalar = self.program.module.consts[length]
                    .ty
                    .component()
                    .unwrap_or(Scalar::U32);
                let length = self.add(ExprKind::Const(length), Ty::scalar(scalar), span);
                self.cast(length, result)
            }
            // The driver knows it when it specializes the module.
            _ if matrix_length != Op::Nop => {
                let operands = [Operand::Type(self.program.plain(ty))].into();
                let length = self
                    .program
                    .module
                    .constant(Type::U32, ConstKind::SpecOp(matrix_length, operands));
                let length = self.add(ExprKind::Const(length), Ty::UINT, span);
                self.cast(length, result)
            }
            (_, Some(None))
                if self
                    .root(base)
                    .and_then(|var| var.qualifiers.built_in?.built_in)
                    == Some(BuiltIn::SampleMask) =>
            {
                let words = self.options.resource_limits[Limit::MaxSamples]
                    .max(1)
                    .unsigned_abs()
                    .div_ceil(32);
                self.literal(Number::new(result, words.into()), span)
            }
            (_, Some(None)) if is_buffer_member => {
                self.add(ExprKind::RuntimeLength(base), Ty::scalar(result), span)
            }
            _ => self.fail(
                Code::NoMember,
                span,
                format!("`{}` has no length", self.spell(ty)),
            ),
        }
    }

    /// The variable that an expression is a part of.
    pub(super) fn root(&self, id: ExprId) -> Option<&Var> {
        self.program.root(id).map(|var| &self.program.vars[var])
    }

    /// Reports a use of a value that must not be read.
    #[inline(always)]
    pub(super) fn require_readable(&mut self, id: ExprId) {
        if self.has_unreadable
            && let Some(problem) = self.why_unreadable(id)
        {
            self.error(Code::NotAssignable, self.expr(id).span, problem);
        }
    }

    /// The same for an argument, an index, a condition or a result, where glslang does not look.
    #[inline(always)]
    pub(super) fn expect_readable(&mut self, id: ExprId) {
        if self.has_unreadable
            && let Some(problem) = self.why_unreadable(id)
        {
            self.pedantic(Code::NotAssignable, self.expr(id).span, problem);
        }
    }

    fn why_unreadable(&self, id: ExprId) -> Option<String> {
        use ExprKind::{Index, Member, Swizzle, Var};
        let Expr { kind, ty, span } = *self.expr(id);
        let is_place = matches!(kind, Var(_) | Member(..) | Index(..) | Swizzle(..));
        let is_reported = self
            .diagnostics
            .last()
            .is_some_and(|last| last.span == span);
        if !is_place || is_reported || self.program.types.has_opaque(ty) {
            return None;
        }
        let flag = [Flag::WriteOnly, Flag::ExplicitInterp]
            .into_iter()
            .find(|&flag| self.program.is_qualified(id, flag))?;
        Some(format!("cannot read a `{}` variable", flag.name()))
    }

    /// Reports an expression that is not an l-value, and notes that its variable is written.
    pub(super) fn require_writable(&mut self, id: ExprId) {
        let repeats = |kind| matches!(kind, ExprKind::Swizzle(_, s) if (1..s.components().len()).any(|at| s.components()[..at].contains(&s.components()[at])));
        let is_referenced = matches!(self.program.containers(id).last(), Some(ExprKind::Deref(_)));
        let problem = match self.root(id) {
            _ if self.ty(id) == Ty::Error => return,
            None if self.constant(id).is_some() => "a constant",
            None if !is_referenced => "a value that is not a variable",
            _ if matches!(self.expr(id).kind, ExprKind::NonUniform(_)) => {
                "a value that is not a variable"
            }
            Some(var) if var.qualifiers.has(Flag::Const) => "a `const` variable",
            Some(var) if var.qualifiers.storage == Storage::Uniform => "a uniform",
            Some(var) if var.qualifiers.storage == Storage::In && var.role != Role::Parameter => {
                "a shader input"
            }
            // The specification forbids it, but shipped shaders do it and glslc accepts it.
            None if self.program.is_qualified(id, Flag::ReadOnly) => {
                return self.warn(
                    Code::NotAssignable,
                    self.expr(id).span,
                    "this writes to a `readonly` block",
                );
            }
            _ if self.program.is_qualified(id, Flag::ReadOnly) && self.ty(id).image().is_none() => {
                "a `readonly` variable"
            }
            _ if self.program.containers(id).any(repeats) => "a swizzle that repeats a component",
            _ => {
                if let Some(var) = self.program.root(id) {
                    self.program.vars[var].written = true;
                }
                return self.note_write(id);
            }
        };
        self.error(
            Code::NotAssignable,
            self.expr(id).span,
            format!("cannot write to {problem}"),
        );
    }
}
