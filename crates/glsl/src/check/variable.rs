//! Which qualifiers and types a variable of each kind may have.

use glisten_base::Span;
use glisten_caps::{Client, GlslExtension::*, Stage};
use glisten_grammar::ImageFormat;
use glisten_ir::Scalar;

use super::Checker;
use crate::builtins::gates::*;
use crate::builtins::{LayoutEffect, Places, Rank};
use crate::dialect::{Gate, NEVER};
use crate::limits::Limit;
use crate::tree::*;

const COUNTER: Ty = Ty::Opaque(Opaque::AtomicCounter);

impl Checker<'_> {
    pub(super) fn check_variable(&mut self, var: &Var, is_null: bool) {
        let (qualifiers, span, types) = (&var.qualifiers, var.span, &self.program.types);
        let (storage, is_const, has_opaque) =
            (qualifiers.storage, qualifiers.has(Flag::Const), types.has_opaque(var.ty));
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
            Storage::None | Storage::Shared | Storage::HitAttribute | Storage::TaskPayload => Places::NOWHERE,
            _ => Places::LOCATED,
        };
        self.check_layout(
            qualifiers,
            if has_opaque && self.allows(&BINDLESS) { place.or(Places::IMAGE) } else { place },
        );
        let takes_memory = self.takes_memory_qualifiers(var.ty);
        self.check_flags(qualifiers, span, "this variable", |flag| match flag {
            Flag::Const => storage == Storage::None,
            Flag::Precise => true,
            Flag::NonUniform => matches!(storage, Storage::None | Storage::In) && !is_const,
            Flag::NonPrivate if has_opaque => true,
            _ if flag.is_memory() => {
                takes_memory || (!is_varying && !matches!(storage, Storage::None | Storage::Uniform))
            }
            _ => is_varying,
        });
        for item in &qualifiers.layout {
            if let LayoutEffect::ModeOf(owner, _) = item.id.row().effect {
                self.error(item.span, format!("`{}` applies only to `{owner}`", item.id.row().name));
            }
        }
        match storage {
            Storage::None => return,
            _ if var.role != Role::Global => {
                return self.error(span, "a local variable takes no storage qualifier");
            }
            Storage::InOut => self.error(span, "only a parameter can be `inout`"),
            Storage::Buffer | Storage::ResourceHeap | Storage::SamplerHeap => {
                self.error(span, "a variable with this storage must be in a block")
            }
            Storage::Uniform => self.check_uniform(var),
            Storage::In | Storage::Out => {
                self.forbid(qualifiers.has(Flag::PerTask), span, "`taskNV` is only for blocks");
                let element =
                    self.program.types.as_array(var.ty).filter(|_| self.program.is_arrayed(qualifiers));
                self.check_varying(qualifiers, element.map_or(var.ty, |array| array.element), span);
                var.name.into_iter().for_each(|name| self.check_exchangeable(name, var.ty, span));
                self.check_stage_variable(var, span);
                let is_layered = qualifiers.last_of(&[
                    Layout::ViewportRelative,
                    Layout::SecondaryViewOffset,
                    Layout::OverrideCoverage,
                ]);
                self.forbid(is_layered.is_some(), span, "this layout applies only to a built-in");
            }
            Storage::Shared => {
                let is_matrix = |ty| self.program.types.as_generic(ty).is_some_and(Generic::is_matrix);
                self.forbid(
                    self.program.types.contains(var.ty, &is_matrix),
                    span,
                    "a cooperative matrix cannot be `shared`",
                );
            }
            _ => {}
        }

        let may_initialize = storage == Storage::Uniform || (storage == Storage::Shared && is_null);
        self.forbid(
            var.initializer.is_some() && !may_initialize,
            span,
            "this variable cannot have an initializer",
        );
    }

    pub(super) fn takes_memory_qualifiers(&self, ty: Ty) -> bool {
        let ty = self.program.types.without_arrays(ty);
        matches!(ty, Ty::Reference(_) | Ty::Error | Ty::Generic(_) | Ty::Spirv(_))
            || ty.image().is_some_and(|image| image.kind == ImageKind::Storage)
    }

    pub(super) fn check_array(&mut self, var: &Var, span: Span) {
        let Some(array) = self.program.types.as_array(var.ty) else { return };
        let mut element = array.element;
        while let Some(inner) = self.program.types.as_array(element) {
            self.forbid(inner.length.is_none(), span, "only an array's first size may be left out");
            element = inner.element;
        }
        let is_descriptor = matches!(var.qualifiers.storage, Storage::Uniform | Storage::Buffer)
            && self.program.dialect.extensions.contains(EXT_nonuniform_qualifier);
        let needs_size = self.is_es() && !self.program.is_arrayed(&var.qualifiers) && !is_descriptor;
        self.forbid(array.length.is_none() && needs_size, span, "this array needs a size");
    }

    fn check_opaque(&mut self, var: &Var) {
        let (types, storage, span) = (&self.program.types, var.qualifiers.storage, var.span);
        let element = types.without_arrays(var.ty);
        let has_counter = types.contains(var.ty, &|ty| ty == COUNTER);
        match (element, element.image().map(|image| image.kind)) {
            (Ty::Opaque(opaque), _) if opaque.is_local() => {
                let is_plain = storage == Storage::None && var.initializer.is_none();
                self.forbid(!is_plain, span, "this type takes no storage qualifier and no initializer");
            }
            (_, Some(ImageKind::Attachment)) => {
                self.forbid(
                    storage != Storage::TileImage,
                    span,
                    "an attachment must be a `tileImageEXT` variable",
                );
                let is_located = var.qualifiers.layout(Layout::Location).is_some();
                self.forbid(!is_located, span, "an attachment needs a location");
            }
            (Ty::Subroutine(_), _) => self.error(span, "this must be declared `subroutine uniform`"),
            _ if storage == Storage::Uniform => {
                self.forbid(
                    has_counter && element != COUNTER,
                    span,
                    "a struct cannot hold an atomic counter",
                );
                self.forbid(
                    var.initializer.is_some() && !self.allows(&BINDLESS),
                    span,
                    "an opaque variable cannot have an initializer",
                );
            }
            _ if self.allows(&BINDLESS) && !has_counter => {}
            _ => self.error(span, "a variable of an opaque type must be a uniform or a parameter"),
        }
        self.check_image(&var.qualifiers, var.ty, span);
    }

    /// The format and memory qualifiers of anything that may be a storage image.
    pub(super) fn check_image(&mut self, qualifiers: &Qualifiers, ty: Ty, span: Span) {
        let Some(image) =
            self.program.types.without_arrays(ty).image().filter(|image| image.kind == ImageKind::Storage)
        else {
            return;
        };
        let is_uniform = qualifiers.storage == Storage::Uniform;
        let Some((id, format)) = qualifiers.format_item() else {
            if is_uniform && self.is_es() && qualifiers.has(Flag::WriteOnly) {
                self.pedantic(span, "an image needs a format in its layout");
            } else if is_uniform && self.is_es() {
                self.error(span, "an image needs a format in its layout");
            } else if is_uniform && !qualifiers.has(Flag::WriteOnly) {
                const FORMATLESS: Gate =
                    Gate::extension(&[EXT_shader_image_load_formatted, ARB_bindless_texture]);
                self.require(&FORMATLESS, span, "an image that has no format and is not `writeonly`");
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
            texel != image.texel && !(texel.is_float() && image.texel.is_float()),
            span,
            format_args!("`{name}` is not a format for this type of image"),
        );
        let is_word = matches!(format, ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui);
        let is_one_way = qualifiers.has(Flag::ReadOnly) || qualifiers.has(Flag::WriteOnly);
        self.forbid(
            self.is_es() && !is_word && !is_one_way,
            span,
            format_args!("an `{name}` image must be `readonly` or `writeonly`"),
        );
    }

    fn check_uniform(&mut self, var: &Var) {
        let (qualifiers, span, dialect) = (&var.qualifiers, var.span, self.program.dialect);
        let element = self.program.types.without_arrays(var.ty);
        if element == Ty::Error {
            return;
        }
        let is_opaque = self.program.types.is_opaque(element) || matches!(element, Ty::Spirv(_));
        let has_value =
            self.program.types.contains(element, &|ty| matches!(ty, Ty::Numeric(_) | Ty::Reference(_)));
        let kind = element.image().map(|image| image.kind);
        for item in &qualifiers.layout {
            let applies = match item.id {
                Layout::Binding | Layout::Set => is_opaque || (dialect.is_vulkan() && !has_value),
                Layout::DescriptorHeap => is_opaque,
                Layout::Offset => element == COUNTER,
                Layout::Location => element != COUNTER,
                Layout::InputAttachmentIndex => {
                    kind == Some(ImageKind::Subpass) || qualifiers.layout(Layout::TileAttachment).is_some()
                }
                Layout::BindlessSampler | Layout::BoundSampler => kind == Some(ImageKind::Combined),
                Layout::BindlessImage | Layout::BoundImage => kind == Some(ImageKind::Storage),
                id => !matches!(id.row().effect, LayoutEffect::Format(_)) || kind == Some(ImageKind::Storage),
            };
            self.forbid(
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
                dialect.is_enabled(EXT_shader_tile_image),
                span,
                "tile images and subpass inputs cannot be used together",
            );
            if qualifiers.layout(Layout::InputAttachmentIndex).is_none() {
                self.forbid(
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
            self.forbid(has_value, span, "for Vulkan, a uniform that is not opaque must be in a block");
            self.forbid(element == COUNTER, span, "Vulkan has no atomic counters");
        }
        let needs_location =
            has_value && dialect.client == Some(Client::OpenGl) && !self.options.numbering.auto_locations;
        self.forbid(
            needs_location && !has_location,
            span,
            "for SPIR-V, a uniform that is not opaque needs a location",
        );
        if let Some(value) = var.initializer {
            self.require(&Gate::since(120, NEVER), span, "a uniform's initializer");
            self.forbid(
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
        let (element, span) = (self.program.types.without_arrays(var.ty), var.span);
        if var.qualifiers.layout(Layout::DescriptorHeap).is_some() {
            let is_combined = element.image().is_some_and(|image| image.kind == ImageKind::Combined);
            self.forbid(is_combined, span, "a descriptor heap holds textures and samplers apart");
            let is_list = self.program.types.as_array(var.ty).is_some_and(|array| array.element == element);
            self.forbid(!is_list, span, "a view of a descriptor heap must be an array of one dimension");
            let is_bound = var.qualifiers.last_of(&[Layout::Binding, Layout::Set]).is_some();
            return self.forbid(is_bound, span, "a view of a descriptor heap has no set or binding");
        }
        self.forbid(
            var.qualifiers.layout(Layout::DescriptorStride).is_some(),
            span,
            "`descriptor_stride` needs `descriptor_heap`",
        );
        let Some(binding) = var.qualifiers.layout(Layout::Binding) else {
            let is_numbered = self.program.dialect.client.is_none() || self.options.numbering.auto_bindings;
            let is_resource = matches!(var.qualifiers.storage, Storage::Uniform | Storage::Buffer);
            let needs_one = (is_resource && !is_numbered)
                || (element == COUNTER && !self.options.numbering.auto_bindings);
            let message = "this resource needs `layout(binding = ...)`";
            if needs_one && matches!(element, Ty::Generic(_)) {
                return self.pedantic(span, message);
            }
            return self.forbid(needs_one, span, message);
        };
        let (limit, count) = match element {
            _ if self.program.dialect.is_vulkan() => return,
            COUNTER => (Limit::MaxAtomicCounterBindings, 1),
            Ty::Opaque(_) => (Limit::MaxCombinedTextureImageUnits, self.program.flat_length(var.ty)),
            _ => return,
        };
        let limit = self.options.resource_limits.count(limit);
        self.forbid(
            binding.saturating_add(count) > limit,
            span,
            format_args!("bindings of this type must be less than {limit}"),
        );
    }

    pub(super) fn check_exchangeable(&mut self, name: glisten_base::Symbol, ty: Ty, span: Span) {
        let is_private = |ty: Ty| {
            matches!(ty, Ty::Generic(_))
                || ty
                    .shape()
                    .is_some_and(|shape| shape.scalar == Scalar::Bool || shape.scalar.encoding().is_some())
                || matches!(ty, Ty::Reference(_))
        };
        if self.program.types.contains(ty, &is_private) {
            self.error(
                span,
                format!(
                    "`{}` cannot be an input or output, being of type `{}`",
                    self.name(name),
                    self.spell(ty)
                ),
            );
        }
    }

    /// The type and qualifiers of an input or output, or of a member of one, for a single vertex.
    pub(super) fn check_varying(&mut self, qualifiers: &Qualifiers, ty: Ty, span: Span) {
        let (types, stage, is_es) = (&self.program.types, self.stage(), self.is_es());
        let has = |test: fn(Scalar) -> bool| {
            types.contains(ty, &|ty| ty.shape().is_some_and(|shape| test(shape.scalar)))
        };
        let (has_integer, has_wide) = (has(Scalar::is_integer), has(|s| s.bits() == 64));
        let has_double = has(|s| s == Scalar::F64);
        let has_handle = types.contains(ty, &|ty| matches!(ty, Ty::Opaque(_)));

        let (element, array) = (types.without_arrays(ty), types.as_array(ty));
        let is_struct = matches!(element, Ty::Struct(_));
        let is_nested = array.is_some_and(|array| array.element.shape().is_none())
            || types.as_struct(ty).is_some_and(|s| {
                s.fields.iter().any(|field| matches!(field.ty, Ty::Array(_) | Ty::Struct(_)))
            });
        let is_input = qualifiers.storage == Storage::In;

        if has_integer {
            self.require(&Gate::since(130, 300), span, "an integer input or output");
        }
        let is_interpolated = |flag: Flag| matches!(flag.rank(), Rank::Interpolation | Rank::Auxiliary);
        let is_flat = qualifiers.flags().any(|flag| {
            matches!(flag, Flag::Flat | Flag::ExplicitInterp | Flag::PerVertex | Flag::PerVertexNv)
        });
        match (stage, is_input) {
            (Stage::Vertex, true) => {
                self.forbid(is_struct, span, "a vertex input cannot be a struct");
                self.check_flags(qualifiers, span, "a vertex input", |flag| !is_interpolated(flag));
                if array.is_some() {
                    self.require(&Gate::since(150, NEVER), span, "an array as a vertex input");
                }
                if has_double {
                    self.require(
                        &Gate::since(410, NEVER).or(&[ARB_vertex_attrib_64bit, NV_gpu_shader5]),
                        span,
                        "a `double` vertex input",
                    );
                }
            }
            (Stage::Fragment, false) => {
                let is_matrix = element.shape().is_some_and(|shape| shape.is_matrix());
                self.forbid(
                    is_struct || is_matrix || has_wide || has_handle || (is_es && is_nested),
                    span,
                    "a fragment output cannot have this type",
                );
                self.check_flags(qualifiers, span, "a fragment output", |flag| !is_interpolated(flag));
            }
            (Stage::Vertex | Stage::Fragment, _) => {
                let needs_flat = is_input || (is_es && self.program.dialect.version.number == 300);
                self.forbid(
                    needs_flat && (has_integer || has_wide || has_handle) && !is_flat,
                    span,
                    "this must be `flat`, since its type cannot be interpolated",
                );
                self.forbid(
                    is_es && is_nested,
                    span,
                    "in ESSL, arrays and structs cannot nest in an input or output",
                );
                if is_struct {
                    self.require(&Gate::since(150, 300), span, "a struct as an input or output");
                }
            }
            _ => {}
        }
        self.check_flags(
            qualifiers,
            span,
            if is_input { "an input of this stage" } else { "an output of this stage" },
            |flag| match flag {
                Flag::Patch => stage == if is_input { Stage::TessEvaluation } else { Stage::TessControl },
                Flag::PerVertex | Flag::PerVertexNv | Flag::ExplicitInterp => {
                    is_input && stage == Stage::Fragment || (flag == Flag::ExplicitInterp && !is_input)
                }
                Flag::PerPrimitive | Flag::PerPrimitiveNv => {
                    stage == if is_input { Stage::Fragment } else { Stage::Mesh }
                }
                Flag::PerView => !is_input && stage == Stage::Mesh,
                _ => true,
            },
        );
        let is_smoothed = qualifiers.flags().any(|flag| flag.rank() == Rank::Interpolation);
        self.forbid(
            qualifiers.has(Flag::Patch) && is_smoothed,
            span,
            "a `patch` variable takes no interpolation qualifier",
        );
        if qualifiers.has(Flag::Invariant) {
            self.check_invariant(qualifiers.storage, span);
        }
    }

    pub(super) fn check_invariant(&mut self, storage: Storage, span: Span) {
        let version = self.program.dialect.version;
        let takes_inputs =
            version.number < if version.is_es() { 300 } else { 420 } && self.stage() != Stage::Vertex;
        self.forbid(
            storage != Storage::Out && !(storage == Storage::In && takes_inputs),
            span,
            "only an output can be `invariant`",
        );
    }

    /// An input or output as a whole, be it a variable or a block.
    pub(super) fn check_stage_variable(&mut self, var: &Var, span: Span) {
        const ENDS: Gate =
            Gate::since(330, 300).or(&[ARB_explicit_attrib_location, ARB_separate_shader_objects]);
        const BETWEEN: Gate = Gate::since(410, 310).or(&[ARB_separate_shader_objects]);
        let (qualifiers, stage) = (&var.qualifiers, self.stage());
        let (is_input, is_task) = (qualifiers.storage == Storage::In, qualifiers.has(Flag::PerTask));
        let exists = match stage {
            Stage::Task => is_task && !is_input,
            Stage::Mesh => is_task == is_input,
            _ => !is_task && VERTEX_STAGES.or(glisten_caps::Stages::Fragment).contains(stage),
        };
        if is_input && RAY_STAGES.contains(stage) {
            self.pedantic(span, "a ray tracing stage has no inputs");
        } else if !exists {
            return self.error(
                span,
                format!(
                    "the {} stage has no such {}",
                    stage.name(),
                    if is_input { "inputs" } else { "outputs" }
                ),
            );
        }
        let is_scalar =
            !matches!(var.ty, Ty::Array(_) | Ty::Error) && qualifiers.layout(Layout::Passthrough).is_none();
        self.forbid(
            self.program.is_arrayed(qualifiers) && is_scalar,
            span,
            "this must be an array, with an element for each vertex or primitive",
        );
        let fields =
            self.program.types.as_struct(self.program.types.without_arrays(var.ty)).map(|s| &s.fields);
        let first = fields.and_then(|fields| fields.first()).map_or(qualifiers, |field| &field.qualifiers);
        let is_placed = first.layout(Layout::Location).is_some()
            || !first.decorations.0.is_empty()
            || !qualifiers.decorations.0.is_empty();
        if qualifiers.layout(Layout::Location).is_some() {
            let is_end = stage == if is_input { Stage::Vertex } else { Stage::Fragment };
            self.require(if is_end { &ENDS } else { &BETWEEN }, span, "a location here");
        } else if !is_placed && !is_task {
            let needs_one = self.program.dialect.client.is_some() && !self.options.numbering.auto_locations;
            self.forbid(needs_one, span, "for SPIR-V, an input or output needs a location");
            self.forbid(
                qualifiers.last_of(&[Layout::Component, Layout::Index]).is_some(),
                span,
                "`component` and `index` need a location",
            );
        }
    }
}
