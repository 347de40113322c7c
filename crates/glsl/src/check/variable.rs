//! Which qualifiers and types a variable of each kind may have.

use glisten_base::{Code, Span};
use glisten_caps::GlslExtension::*;

use super::Checker;
use crate::gates::*;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn check_variable(&mut self, var: &Var, is_null: bool) {
        let qualifiers = &var.qualifiers;
        let span = var.span;
        let types = &self.program.types;
        let storage = qualifiers.storage;
        let is_const = qualifiers.has(Flag::Const);
        let has_opaque = types.has_opaque(var.ty);
        let is_varying = var.role == Role::Global && matches!(storage, Storage::In | Storage::Out);
        self.forbid_buffer_type(var.ty, span);
        if has_opaque {
            self.check_opaque(var);
        }
        if matches!(var.ty, Ty::Array(_)) {
            self.check_array(var, span);
        }
        if matches!(storage, Storage::None | Storage::Shared) {
            self.require_computable(var.ty, span);
        }
        if storage == Storage::None && !qualifiers.has_flags_or_layout() {
            return;
        }
        let place = match storage {
            _ if var.role != Role::Global => Places::NOWHERE,
            Storage::In => Places::IN_VARIABLE,
            Storage::Out => Places::OUT_VARIABLE,
            Storage::Uniform => Places::UNIFORM_VARIABLE,
            Storage::None if is_const => Places::CONSTANT,
            Storage::None | Storage::Shared | Storage::HitAttribute | Storage::TaskPayload => {
                Places::NOWHERE
            }
            _ => Places::LOCATED,
        };
        self.check_layout(
            qualifiers,
            if has_opaque && self.allows(&BINDLESS) {
                place.or(Places::IMAGE)
            } else {
                place
            },
        );
        let takes_memory = self.takes_memory_qualifiers(var.ty);
        self.check_flags(qualifiers, span, "this variable", |flag| match flag {
            Flag::Const => storage == Storage::None,
            Flag::Precise => true,
            Flag::NonUniform => matches!(storage, Storage::None | Storage::In) && !is_const,
            Flag::NonPrivate if has_opaque => true,
            _ if flag.is_memory() => {
                takes_memory
                    || (!is_varying && !matches!(storage, Storage::None | Storage::Uniform))
            }
            _ => is_varying,
        });
        for item in &qualifiers.layout {
            if let LayoutEffect::ModeOf(owner, _) = item.id.row().effect {
                self.error(
                    Code::Declaration,
                    item.span,
                    format!("`{}` applies only to `{owner}`", item.id.row().name),
                );
            }
        }
        match storage {
            Storage::None => return,
            _ if var.role != Role::Global => {
                return self.error(
                    Code::Qualifier,
                    span,
                    "a local variable takes no storage qualifier",
                );
            }
            Storage::InOut => self.error(Code::Qualifier, span, "only a parameter can be `inout`"),
            Storage::Buffer | Storage::ResourceHeap | Storage::SamplerHeap => self.error(
                Code::Declaration,
                span,
                "a variable with this storage must be in a block",
            ),
            Storage::Uniform => self.check_uniform(var),
            Storage::In | Storage::Out => self.check_input_or_output(var),
            Storage::Shared => {
                self.forbid(
                    Code::Declaration,
                    self.program.types.has_cooperative_matrix(var.ty),
                    span,
                    "a cooperative matrix cannot be `shared`",
                );
            }
            _ => {}
        }

        let may_initialize = storage == Storage::Uniform || (storage == Storage::Shared && is_null);
        self.forbid(
            Code::Declaration,
            var.initializer.is_some() && !may_initialize,
            span,
            "this variable cannot have an initializer",
        );
    }

    fn check_input_or_output(&mut self, var: &Var) {
        let qualifiers = &var.qualifiers;
        let span = var.span;
        self.forbid(
            Code::Declaration,
            qualifiers.has(Flag::PerTask),
            span,
            "`taskNV` is only for blocks",
        );
        let element = match self.program.types.as_array(var.ty) {
            Some(array) if self.program.is_arrayed(qualifiers) => array.element,
            _ => var.ty,
        };
        self.check_varying(qualifiers, element, span);
        if let Some(name) = var.name {
            self.check_exchangeable(name, var.ty, span);
        }
        self.check_stage_variable(var, span);
        let is_layered = qualifiers.last_of(&[
            Layout::ViewportRelative,
            Layout::SecondaryViewOffset,
            Layout::OverrideCoverage,
        ]);
        self.forbid(
            Code::Layout,
            is_layered.is_some(),
            span,
            "this layout applies only to a built-in",
        );
    }

    pub(super) fn takes_memory_qualifiers(&self, ty: Ty) -> bool {
        let ty = self.program.types.without_arrays(ty);
        matches!(
            ty,
            Ty::Reference(_) | Ty::Error | Ty::Generic(_) | Ty::Spirv(_)
        ) || ty
            .image()
            .is_some_and(|image| image.kind == ImageKind::Storage)
    }

    pub(super) fn check_array(&mut self, var: &Var, span: Span) {
        let Some(array) = self.program.types.as_array(var.ty) else {
            return;
        };
        let mut element = array.element;
        while let Some(inner) = self.program.types.as_array(element) {
            self.forbid(
                Code::ArraySize,
                inner.length.is_none(),
                span,
                "only an array's first size may be left out",
            );
            element = inner.element;
        }
        let is_descriptor = matches!(var.qualifiers.storage, Storage::Uniform | Storage::Buffer)
            && self
                .program
                .dialect
                .extensions
                .contains(EXT_nonuniform_qualifier);
        let needs_size =
            self.is_es() && !self.program.is_arrayed(&var.qualifiers) && !is_descriptor;
        self.forbid(
            Code::ArraySize,
            array.length.is_none() && needs_size,
            span,
            "this array needs a size",
        );
    }
}
