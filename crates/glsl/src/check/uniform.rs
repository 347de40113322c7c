//! The rules for opaque types, uniforms and bindings.

use glisten_base::{Code, Span};
use glisten_caps::{Client, GlslExtension::*};
use glisten_grammar::ImageFormat;
use glisten_ir::Scalar;

use super::Checker;
use crate::dialect::{Gate, NEVER};
use crate::gates::*;
use crate::limits::Limit;
use crate::tree::*;

const COUNTER: Ty = Ty::Opaque(Opaque::AtomicCounter);

impl Checker<'_> {
    pub(super) fn check_opaque(&mut self, var: &Var) {
        let types = &self.program.types;
        let storage = var.qualifiers.storage;
        let span = var.span;
        let element = types.without_arrays(var.ty);
        let has_counter = types.contains(var.ty, &|ty| ty == COUNTER);
        match (element, element.image().map(|image| image.kind)) {
            (Ty::Opaque(opaque), _) if opaque.is_local() => {
                let is_plain = storage == Storage::None && var.initializer.is_none();
                self.forbid(
                    Code::OpaqueType,
                    !is_plain,
                    span,
                    "this type takes no storage qualifier and no initializer",
                );
            }
            (_, Some(ImageKind::Attachment)) => {
                self.forbid(
                    Code::OpaqueType,
                    storage != Storage::TileImage,
                    span,
                    "an attachment must be a `tileImageEXT` variable",
                );
                let is_located = var.qualifiers.layout(Layout::Location).is_some();
                self.forbid(
                    Code::Numbering,
                    !is_located,
                    span,
                    "an attachment needs a location",
                );
            }
            (Ty::Subroutine(_), _) => self.error(
                Code::OpaqueType,
                span,
                "this must be declared `subroutine uniform`",
            ),
            _ if storage == Storage::Uniform => {
                self.forbid(
                    Code::OpaqueType,
                    has_counter && element != COUNTER,
                    span,
                    "a struct cannot hold an atomic counter",
                );
                self.forbid(
                    Code::OpaqueType,
                    var.initializer.is_some() && !self.allows(&BINDLESS),
                    span,
                    "an opaque variable cannot have an initializer",
                );
            }
            _ if self.allows(&BINDLESS) && !has_counter => {}
            _ => self.error(
                Code::OpaqueType,
                span,
                "a variable of an opaque type must be a uniform or a parameter",
            ),
        }
        self.check_image(&var.qualifiers, var.ty, span);
    }

    /// The format and memory qualifiers of anything that may be a storage image.
    pub(super) fn check_image(&mut self, qualifiers: &Qualifiers, ty: Ty, span: Span) {
        let Some(image) = self
            .program
            .types
            .without_arrays(ty)
            .image()
            .filter(|image| image.kind == ImageKind::Storage)
        else {
            return;
        };
        let is_uniform = qualifiers.storage == Storage::Uniform;
        let Some((id, format)) = qualifiers.format_item() else {
            if is_uniform && self.is_es() && qualifiers.has(Flag::WriteOnly) {
                self.pedantic(Code::Layout, span, "an image needs a format in its layout");
            } else if is_uniform && self.is_es() {
                self.error(Code::Layout, span, "an image needs a format in its layout");
            } else if is_uniform && !qualifiers.has(Flag::WriteOnly) {
                const FORMATLESS: Gate =
                    Gate::extension(&[EXT_shader_image_load_formatted, ARB_bindless_texture]);
                self.require(
                    &FORMATLESS,
                    span,
                    "an image that has no format and is not `writeonly`",
                );
            }
            return;
        };
        let name = id.row().name;
        let texel = match name {
            "r64i" => Scalar::I64,
            "r64ui" => Scalar::U64,
            _ if name.ends_with("ui") => Scalar::U32,
            _ if name.ends_with('i') => Scalar::I32,
            _ => Scalar::F32,
        };
        self.forbid(
            Code::Layout,
            texel != image.texel && !(texel.is_float() && image.texel.is_float()),
            span,
            format_args!("`{name}` is not a format for this type of image"),
        );
        let is_word = matches!(
            format,
            ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui
        );
        let is_one_way = qualifiers.has(Flag::ReadOnly) || qualifiers.has(Flag::WriteOnly);
        self.forbid(
            Code::Layout,
            self.is_es() && !is_word && !is_one_way,
            span,
            format_args!("an `{name}` image must be `readonly` or `writeonly`"),
        );
    }

    pub(super) fn check_uniform(&mut self, var: &Var) {
        let qualifiers = &var.qualifiers;
        let span = var.span;
        let dialect = self.program.dialect;
        let element = self.program.types.without_arrays(var.ty);
        if element == Ty::Error {
            return;
        }
        let is_opaque = self.program.types.is_opaque(element) || matches!(element, Ty::Spirv(_));
        let has_value = self.program.types.contains(element, &|ty| {
            matches!(ty, Ty::Numeric(_) | Ty::Reference(_))
        });
        let kind = element.image().map(|image| image.kind);
        for item in &qualifiers.layout {
            let applies = match item.id {
                Layout::Binding | Layout::Set => is_opaque || (dialect.is_vulkan() && !has_value),
                Layout::DescriptorHeap => is_opaque,
                Layout::Offset => element == COUNTER,
                Layout::Location => element != COUNTER,
                Layout::InputAttachmentIndex => {
                    kind == Some(ImageKind::Subpass)
                        || qualifiers.layout(Layout::TileAttachment).is_some()
                }
                Layout::BindlessSampler | Layout::BoundSampler => kind == Some(ImageKind::Combined),
                Layout::BindlessImage | Layout::BoundImage => kind == Some(ImageKind::Storage),
                id => {
                    !matches!(id.row().effect, LayoutEffect::Format(_))
                        || kind == Some(ImageKind::Storage)
                }
            };
            self.forbid(
                Code::Layout,
                !applies,
                item.span,
                format_args!("`{}` does not apply to this type", item.id.row().name),
            );
        }
        let has_location = qualifiers.layout(Layout::Location).is_some();
        if has_location {
            self.require(
                &Gate::since(430, 310).or(&[ARB_explicit_uniform_location]),
                span,
                "a uniform's location",
            );
        }
        if kind == Some(ImageKind::Subpass) {
            self.require(&FRAGMENT, span, "a subpass input");
            self.forbid(
                Code::Layout,
                dialect.is_enabled(EXT_shader_tile_image),
                span,
                "tile images and subpass inputs cannot be used together",
            );
            if qualifiers.layout(Layout::InputAttachmentIndex).is_none() {
                self.forbid(
                    Code::Layout,
                    element != var.ty,
                    span,
                    "an array of subpass inputs needs `input_attachment_index`",
                );
                self.require(
                    &Gate::extension(&[EXT_optional_input_attachment_index]),
                    span,
                    "a subpass input without `input_attachment_index`",
                );
            }
        }
        if dialect.is_vulkan() {
            self.forbid(
                Code::Declaration,
                has_value,
                span,
                "for Vulkan, a uniform that is not opaque must be in a block",
            );
            self.forbid(
                Code::Unavailable,
                element == COUNTER,
                span,
                "Vulkan has no atomic counters",
            );
            if !has_value && matches!(element, Ty::Struct(_)) {
                // glslang takes one without a binding, and leaves it to an optimizer to split.
                let message = "for Vulkan, a uniform cannot be a struct of opaque types";
                if qualifiers.layout.is_empty() {
                    self.warn(Code::OpaqueType, span, message)
                } else {
                    self.error(Code::OpaqueType, span, message)
                }
            }
        }
        let needs_location = has_value
            && dialect.client == Some(Client::OpenGl)
            && !self.options.numbering.auto_locations;
        self.forbid(
            Code::Numbering,
            needs_location && !has_location,
            span,
            "for SPIR-V, a uniform that is not opaque needs a location",
        );
        if let Some(value) = var.initializer {
            self.require(&Gate::since(120, NEVER), span, "a uniform's initializer");
            self.forbid(
                Code::NotConstant,
                self.constant(value).is_none() && self.ty(value) != Ty::Error,
                span,
                "a uniform's initializer must be constant",
            );
        }
        if is_opaque && !matches!(element, Ty::Spirv(_)) {
            self.check_binding(var);
        }
    }

    /// The binding of a block or an opaque uniform.
    pub(super) fn check_binding(&mut self, var: &Var) {
        let element = self.program.types.without_arrays(var.ty);
        let span = var.span;
        let is_nested = self
            .program
            .types
            .as_array(var.ty)
            .is_some_and(|array| array.element != element);
        if is_nested && self.program.dialect.is_vulkan() && var.qualifiers.is_descriptor() {
            self.warn(
                Code::Declaration,
                span,
                "Vulkan accepts only one dimension in an array of resources",
            );
        }
        if var.qualifiers.layout(Layout::DescriptorHeap).is_some() {
            let is_combined = element
                .image()
                .is_some_and(|image| image.kind == ImageKind::Combined);
            self.forbid(
                Code::Declaration,
                is_combined,
                span,
                "a descriptor heap holds textures and samplers apart",
            );
            let is_list = self
                .program
                .types
                .as_array(var.ty)
                .is_some_and(|array| array.element == element);
            self.forbid(
                Code::Declaration,
                !is_list,
                span,
                "a view of a descriptor heap must be an array of one dimension",
            );
            let is_bound = var
                .qualifiers
                .last_of(&[Layout::Binding, Layout::Set])
                .is_some();
            return self.forbid(
                Code::Layout,
                is_bound,
                span,
                "a view of a descriptor heap has no set or binding",
            );
        }
        self.forbid(
            Code::Layout,
            var.qualifiers.layout(Layout::DescriptorStride).is_some(),
            span,
            "`descriptor_stride` needs `descriptor_heap`",
        );
        let Some(binding) = var.qualifiers.layout(Layout::Binding) else {
            let is_numbered =
                self.program.dialect.client.is_none() || self.options.numbering.auto_bindings;
            let is_resource = matches!(var.qualifiers.storage, Storage::Uniform | Storage::Buffer);
            let needs_one = (is_resource && !is_numbered)
                || (element == COUNTER && !self.options.numbering.auto_bindings);
            let needs_one = needs_one && !self.has_faulty_layout;
            let message = "this resource needs `layout(binding = ...)`";
            if needs_one && matches!(element, Ty::Generic(_)) {
                return self.pedantic(Code::Numbering, span, message);
            }
            return self.forbid(Code::Numbering, needs_one, span, message);
        };
        let (limit, count) = match element {
            _ if self.program.dialect.is_vulkan() => return,
            COUNTER => (Limit::MaxAtomicCounterBindings, 1),
            Ty::Opaque(_) => (
                Limit::MaxCombinedTextureImageUnits,
                self.program.flat_length(var.ty),
            ),
            _ => return,
        };
        let limit = self.options.resource_limits.count(limit);
        self.forbid(
            Code::Numbering,
            binding.saturating_add(count) > limit,
            span,
            format_args!("bindings of this type must be less than {limit}"),
        );
    }
}
