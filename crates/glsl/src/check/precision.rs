//! Default precisions.

use glisten_base::{Code, Span};
use glisten_caps::{GlslExtension, Stage};
use glisten_ir::Scalar;

use super::{Checker, Parsed};
use crate::builtins::Word;
use crate::preprocess::Punct;
use crate::tree::*;

const FLOAT: Ty = Ty::scalar(Scalar::F32);
const COUNTER: Ty = Ty::Opaque(Opaque::AtomicCounter);

/// The type whose default precision a type shares.
fn family(ty: Ty) -> Option<Ty> {
    match ty {
        Ty::Numeric(shape) if shape.scalar == Scalar::F32 => Some(FLOAT),
        Ty::Numeric(shape) if matches!(shape.scalar, Scalar::I32 | Scalar::U32) => Some(Ty::INT),
        Ty::Opaque(Opaque::Image(image)) if image.kind == ImageKind::Texture => {
            Some(Ty::Opaque(Opaque::Image(Image {
                kind: ImageKind::Combined,
                ..image
            })))
        }
        Ty::Opaque(Opaque::Image(_) | Opaque::Sampler { .. } | Opaque::AtomicCounter) => Some(ty),
        _ => None,
    }
}

impl Checker<'_> {
    /// What follows the word `precision`.
    pub(super) fn precision_statement(&mut self) -> Parsed<()> {
        let Some(Word::Precision(precision)) = self.word() else {
            return Err(self.unexpected("`lowp`, `mediump` or `highp`"));
        };
        let span = self.advance().span;
        let ty = self.type_specifier()?;
        match family(ty).filter(|&family| family == ty || ty.image().is_some()) {
            Some(COUNTER) if precision != Precision::High => {
                self.error(Code::Precision, span, "an atomic counter is always `highp`")
            }
            Some(family) => self.scopes.precisions.push((family, precision)),
            None => self.forbid(
                Code::Precision,
                ty != Ty::Error,
                span,
                "only `float`, `int` and opaque types have a default precision",
            ),
        }
        self.expect(Punct::Semicolon)
    }

    /// Fills in the default precision. Outside ESSL and Vulkan a precision means nothing, and is dropped.
    pub(super) fn resolve_precision(&mut self, qualifiers: &mut Qualifiers, ty: Ty, span: Span) {
        let dialect = &self.program.dialect;
        let is_es = dialect.version.is_es();
        if !is_es && qualifiers.precision.is_none() && self.scopes.precisions.is_empty() {
            return;
        }
        let counts = is_es
            || dialect.is_vulkan()
            || dialect
                .extensions
                .contains(GlslExtension::NV_desktop_lowp_mediump);
        let ty = self.program.types.without_arrays(ty);
        let component = self
            .program
            .types
            .as_generic(ty)
            .and_then(|generic| generic.component);
        let Some(family) = family(component.map_or(ty, Ty::scalar)) else {
            let is_number = ty.shape().is_some_and(|shape| shape.scalar != Scalar::Bool);
            let wrong =
                qualifiers.precision.take().is_some() && ty != Ty::Error && (counts || !is_number);
            return self.forbid(
                Code::Precision,
                wrong,
                span,
                "this type takes no precision qualifier",
            );
        };
        let declared = self
            .scopes
            .precisions
            .iter()
            .rfind(|entry| entry.0 == family)
            .map(|entry| entry.1);
        let precision = qualifiers
            .precision
            .or(declared)
            .or_else(|| self.predeclared_precision(family));
        if precision.is_none() {
            let message = format!(
                "`{}` has no default precision here, so one must be given",
                self.spell(family)
            );
            self.forgivable(Code::Precision, span, message);
            self.scopes
                .precisions
                .extend((family == FLOAT).then_some((family, Precision::Medium)));
        }
        self.forbid(
            Code::Precision,
            family == COUNTER && precision != Some(Precision::High),
            span,
            "an atomic counter is always `highp`",
        );
        qualifiers.precision = if counts { precision } else { None };
    }

    fn predeclared_precision(&self, family: Ty) -> Option<Precision> {
        let in_fragment = self.stage() == Stage::Fragment;
        match (family, family.image()) {
            _ if !self.is_es() => Some(Precision::High),
            (FLOAT, _) if in_fragment => None,
            (Ty::INT, _) if in_fragment => Some(Precision::Medium),
            (_, Some(image)) => {
                let is_plain = image.kind == ImageKind::Combined
                    && image.texel == Scalar::F32
                    && !(image.arrayed || image.multisampled || image.shadow);
                (is_plain
                    && matches!(
                        image.extent,
                        Extent::D2 | Extent::Cube | Extent::External | Extent::Yuv
                    ))
                .then_some(Precision::Low)
            }
            _ => Some(Precision::High),
        }
    }
}
