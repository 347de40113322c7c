//! Constructors of, and from, types that are neither numeric nor aggregates.

use glisten_base::{Code, Span};
use glisten_caps::GlslExtension::*;
use glisten_ir::{Number, Scalar, SmallVec};

use super::Checker;
use crate::dialect::Gate;
use crate::tree::*;

const ADDRESS: Ty = Ty::scalar(Scalar::U64);
const ADDRESS_WORDS: Ty = Ty::vector(Scalar::U32, 2);

impl Checker<'_> {
    /// Whether samplers and images are values, made from handles.
    pub(super) fn is_bindless(&self) -> bool {
        self.program
            .dialect
            .extensions
            .contains(ARB_bindless_texture)
            && self.program.dialect.client.is_none()
    }

    pub(super) fn construct_special(&mut self, ty: Ty, args: &[ExprId], span: Span) -> ExprId {
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let fits = match (ty, &types[..]) {
            (Ty::Reference(_), [Ty::Reference(_) | ADDRESS]) | (ADDRESS, [Ty::Reference(_)]) => {
                true
            }
            (Ty::Reference(_), [ADDRESS_WORDS]) | (ADDRESS_WORDS, [Ty::Reference(_)]) => {
                self.require(
                    &const { Gate::extension(&[EXT_buffer_reference_uvec2]) },
                    span,
                    "converting between a reference and `uvec2`",
                );
                true
            }
            (Ty::Opaque(Opaque::AccelerationStructure), [ADDRESS | ADDRESS_WORDS]) => true,
            (Ty::Opaque(Opaque::Image(_)), [ADDRESS_WORDS])
            | (ADDRESS_WORDS, [Ty::Opaque(Opaque::Image(_))]) => self.is_bindless(),
            (
                Ty::Opaque(Opaque::Image(image)),
                &[
                    Ty::Opaque(Opaque::Image(texture)),
                    Ty::Opaque(Opaque::Sampler { .. }),
                ],
            ) => {
                image.kind == ImageKind::Combined
                    && texture
                        == Image {
                            kind: ImageKind::Texture,
                            shadow: false,
                            ..image
                        }
            }
            (Ty::Generic(id), [only]) if self.program.types.generics[id].is_matrix() => {
                self.converts_to_matrix(id, *only)
            }
            _ => self.fills_vector(ty, &types),
        };
        if !fits
            && ty
                .image()
                .is_some_and(|image| image.kind == ImageKind::Texture)
        {
            return self.fail(
                Code::Constructor,
                span,
                format!(
                    "for Vulkan, `{}` is a type; sample with `texture`",
                    self.spell(ty)
                ),
            );
        } else if !fits {
            let given: Vec<_> = types.iter().map(|&ty| self.spell(ty)).collect();
            return self.fail(
                Code::Constructor,
                span,
                format!(
                    "cannot construct `{}` from `{}`",
                    self.spell(ty),
                    given.join("`, `")
                ),
            );
        }
        let constant = match self.known_address(args[0]) {
            Some(address) if ty == ADDRESS => Some(
                self.program
                    .module
                    .number(Number::new(Scalar::U64, address)),
            ),
            _ => self.fold_generic(ty, args),
        };
        let list = self.program.add_list(args);
        self.folded(constant, ExprKind::Construct(list), ty, span)
    }

    fn converts_to_matrix(&self, id: GenericId, from: Ty) -> bool {
        let to = &self.program.types.generics[id];
        let module = &self.program.module;
        let Some(from) = self.program.types.as_generic(from) else {
            return from.shape().is_some_and(|shape| shape.is_scalar());
        };
        let accumulates = |matrix: &Generic| {
            matrix.args.get(3).and_then(|&id| module.as_u32(id))
                == Some(glisten_grammar::CooperativeMatrixUse::MatrixAccumulatorKHR.0)
        };
        let may_change_use = (self.allows(&crate::gates::MATRIX_OPERATIONS) && accumulates(from))
            || (self
                .program
                .dialect
                .extensions
                .contains(EXT_cooperative_matrix_maintenance1)
                && accumulates(to));
        let compared = if may_change_use { 3 } else { 4 };
        from.is_matrix()
            && from.args.len() == to.args.len()
            && from
                .args
                .iter()
                .zip(&to.args)
                .take(compared)
                .all(|(a, b)| a == b)
    }

    /// Whether a constructor that involves long or cooperative vectors has the right components.
    fn fills_vector(&self, ty: Ty, args: &[Ty]) -> bool {
        let count = |ty: Ty| match self.program.types.as_generic(ty) {
            Some(generic) => generic
                .is_vector()
                .then(|| self.program.module.as_u32(generic.args[0])),
            None => ty.shape().map(|shape| Some(shape.components())),
        };
        let (Some(wanted), Some(given)) = (
            count(ty),
            args.iter()
                .map(|&arg| count(arg))
                .collect::<Option<Vec<_>>>(),
        ) else {
            return false;
        };
        let length = |ty| {
            self.program
                .types
                .as_generic(ty)
                .map(|generic| generic.args[0])
        };
        match (wanted, given.iter().copied().sum::<Option<u32>>(), args) {
            (.., [only])
                if only.shape().is_some_and(|shape| shape.is_scalar())
                    || length(*only) == length(ty) =>
            {
                true
            }
            (Some(wanted), Some(total), _) => {
                total >= wanted && total - given[given.len() - 1].unwrap_or(0) < wanted
            }
            // The count is right or wrong only after specialization.
            (None, Some(_), _) => true,
            _ => false,
        }
    }

    fn fold_generic(&mut self, ty: Ty, args: &[ExprId]) -> Option<glisten_ir::ConstId> {
        let generic = self.program.types.as_generic(ty)?;
        let scalar = generic.component?;
        let count = if generic.is_matrix() {
            1
        } else {
            self.program.module.as_u32(generic.args[0])?
        };
        let mut part = |&arg: &ExprId| {
            let cast = self
                .ty(arg)
                .shape()
                .filter(|shape| shape.is_scalar())
                .map(|_| self.cast(arg, scalar))?;
            self.constant(cast)
        };
        let parts: Vec<_> = args.iter().map(&mut part).collect::<Option<_>>()?;
        let parts: Vec<_> = parts.into_iter().cycle().take(count as usize).collect();
        let ty = self.program.plain(ty);
        Some(self.program.module.composite(ty, &parts))
    }

    /// `nonuniformEXT(value)`
    pub(super) fn non_uniform(&mut self, args: &[ExprId], span: Span) -> ExprId {
        match *args {
            [value] if self.constant(value).is_some() => value,
            [value] => self.add(ExprKind::NonUniform(value), self.ty(value), span),
            _ => self.fail(Code::Constructor, span, "`nonuniformEXT` takes one value"),
        }
    }
}
