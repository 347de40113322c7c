//! Interface blocks.

use glisten_base::{Code, Span, Symbol};
use glisten_caps::{Atom, GlslExtension::*, Stage};
use glisten_grammar::Extension;

use super::scope::Entity;
use super::{Checker, Parsed};
use crate::dialect::{Gate, NEVER};
use crate::gates::*;
use crate::index::Target;
use crate::memory_layout::MemoryLayout;
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn block(&mut self, mut qualifiers: Qualifiers) -> Parsed<()> {
        let (name, span) = self.identifier()?;
        self.change_backing(name, &mut qualifiers, span);
        let member_place = self.check_block(&qualifiers, span);
        self.layouts.inherit_block_defaults(&mut qualifiers);
        let is_reference = qualifiers.layout(Layout::BufferReference).is_some();
        let reference = is_reference.then(|| self.reference_type(name, &qualifiers, span));
        let mut fields = self.members()?;
        if qualifiers.layout(Layout::BufferType).is_some() {
            let count = fields.len();
            for (number, field) in (1..).zip(&mut fields) {
                self.check_member(&qualifiers, field, number == count, false)
            }
            let ty = self.program.add_struct(Some(name), fields, true);
            if let Ty::Struct(id) = ty {
                self.program.buffer_types.insert(id, qualifiers);
            }
            self.declare(name, Entity::Type(ty), span);
            return self.expect(Punct::Semicolon);
        }
        let instance = self.optional_identifier();
        let sizes = if instance.is_some() {
            self.array_sizes(Ty::Void)?
        } else {
            Ty::Void
        };
        let is_built_in = self.name(name).starts_with("gl_") && !self.allows(&INTRINSICS)
            || crate::builtins::members(self.name(name)).next().is_some();
        let count = fields.len();
        for (index, field) in fields.iter_mut().enumerate() {
            self.check_layout(&field.qualifiers, member_place);
            self.check_member(&qualifiers, field, index + 1 == count, is_built_in);
        }
        if matches!(qualifiers.storage, Storage::In | Storage::Out)
            && !is_built_in
            && !qualifiers.has(Flag::PerTask)
        {
            for field in &fields {
                self.check_exchangeable(field.name, field.ty, span);
            }
        }
        if is_built_in {
            self.redeclare_block(
                name,
                qualifiers,
                fields,
                instance.map(|(name, _)| name),
                sizes,
                span,
            );
            return self.expect(Punct::Semicolon);
        }
        if matches!(qualifiers.storage, Storage::In | Storage::Out) {
            let is_located = |field: &&Field| field.qualifiers.layout(Layout::Location).is_some();
            if let Some(first) = fields.iter().find(is_located) {
                const GATE: Gate = Gate::since(440, 310).or(&[ARB_enhanced_layouts]);
                self.require(&GATE, first.span, "a member's location");
            }
            self.layouts()
                .place_members(&mut qualifiers, &mut fields, sizes, span);
            self.layouts()
                .place_output(&mut qualifiers, &mut fields, sizes, span);
        }
        let has_offsets = fields
            .iter()
            .any(|field| field.qualifiers.layout(Layout::Offset).is_some());
        let members: Vec<_> = fields.iter().map(|field| field.name).collect();
        let block = self.program.add_struct(Some(name), fields, true);
        if has_offsets && let Ty::Struct(id) = block {
            let program = &mut *self.program;
            MemoryLayout::new(&program.types, &program.dialect, self.options.hlsl_offsets).block(
                &mut program.module,
                id,
                &qualifiers,
                self.diagnostics,
            );
        }
        let ty = self.with_element(sizes, block);
        if let (Some(reference), Ty::Struct(id)) = (reference, block) {
            let known = self.program.types.references[reference].block;
            let is_again =
                known.is_some_and(|known| !self.program.repeats_earlier_block(id, known));
            let entry = &mut self.program.types.references[reference];
            entry.block = Some(id);
            entry.qualifiers = qualifiers.clone();
            self.forbid(
                Code::Redeclared,
                is_again,
                span,
                "this block is already defined",
            );
            if instance.is_none() {
                return self.expect(Punct::Semicolon);
            }
            // With an instance name it is an ordinary block too.
            qualifiers
                .layout
                .retain(|item| item.id != Layout::BufferReference);
        } else {
            self.declare_block_name(name, qualifiers.storage, span);
        }

        let var = Var::new(
            instance.map(|(name, _)| name),
            ty,
            qualifiers,
            Role::Global,
            span,
        );
        self.check_instance(&var, span);
        let id = self.layouts().add_global(var);
        match instance {
            Some((name, own)) => {
                self.declare(name, Entity::Var(id), span);
                self.move_declaration(own);
            }
            None => {
                for (index, name) in (0..).zip(members) {
                    self.declare(name, Entity::Field(id, index), span);
                }
            }
        }
        self.expect(Punct::Semicolon)
    }

    fn with_element(&mut self, sizes: Ty, element: Ty) -> Ty {
        let Some(array) = self.program.types.as_array(sizes) else {
            return element;
        };
        let element = self.with_element(array.element, element);
        self.program.types.array(element, array.length)
    }

    /// The type that a `buffer_reference` block's name stands for, declared now if it is new.
    pub(super) fn reference_type(
        &mut self,
        name: Symbol,
        qualifiers: &Qualifiers,
        span: Span,
    ) -> ReferenceId {
        if let Some(entity @ Entity::Type(Ty::Reference(id))) = self.scopes.lookup(name) {
            self.program.note(name, span, || Target::Entity(entity));
            return id;
        }
        let earlier = self.program.earlier_reference(name);
        let id = earlier.unwrap_or_else(|| self.program.add_reference(name, qualifiers.clone()));
        self.declare(name, Entity::Type(Ty::Reference(id)), span);
        id
    }

    /// A block's name may be used once in each interface, and for nothing else.
    fn declare_block_name(&mut self, name: Symbol, storage: Storage, span: Span) {
        if self.block_names.contains(&(name, storage)) {
            self.error(
                Code::Redeclared,
                span,
                format!("this interface already has a block `{}`", self.name(name)),
            );
        } else if self.scopes.lookup(name) == Some(Entity::Block) {
            self.program
                .note(name, span, || Target::Entity(Entity::Block));
        } else {
            self.declare(name, Entity::Block, span);
        }
        self.block_names.push((name, storage));
    }

    /// Checks what stands before a block's name, and returns the place of its members.
    fn check_block(&mut self, qualifiers: &Qualifiers, span: Span) -> Places {
        const UNIFORM: Gate = Gate::since(140, 300).or(&[ARB_uniform_buffer_object]);
        const SHARED: Gate = Gate::extension(&[EXT_shared_memory_block]);
        let storage = qualifiers.storage;
        let stage = self.stage();
        let image = if self.allows(&BINDLESS) {
            Places::IMAGE
        } else {
            Places::NOWHERE
        };
        let (gate, place, member_place) = match storage {
            Storage::In | Storage::Out if qualifiers.has(Flag::PerTask) => {
                (&Gate::OPEN, Places::BLOCK, Places::BLOCK_MEMBER)
            }
            Storage::In => (&IO_BLOCKS, Places::IN_BLOCK, Places::IN_MEMBER),
            Storage::Out => (&IO_BLOCKS, Places::OUT_BLOCK, Places::OUT_MEMBER),
            Storage::Uniform => (&UNIFORM, Places::BLOCK, Places::BLOCK_MEMBER),
            Storage::Buffer => (&Gate::OPEN, Places::BLOCK, Places::BLOCK_MEMBER),
            Storage::ResourceHeap | Storage::SamplerHeap => (
                &Gate::OPEN,
                Places::HEAP,
                Places::BLOCK_MEMBER
                    .or(Places::IMAGE)
                    .or(Places::HEAP_MEMBER),
            ),
            Storage::Shared => (&SHARED, Places::BLOCK, Places::BLOCK_MEMBER),
            Storage::None | Storage::InOut | Storage::TaskPayload | Storage::TileImage => {
                self.error(
                    Code::Declaration,
                    span,
                    "a block must be `in`, `out`, `uniform` or `buffer`",
                );
                (&Gate::OPEN, Places::BLOCK, Places::BLOCK_MEMBER)
            }
            _ => (&Gate::OPEN, Places::LOCATED, Places::NOWHERE),
        };
        if stage != Stage::Mesh {
            self.require(gate, span, "this kind of block");
        }
        self.check_layout(qualifiers, place);
        self.check_packing(qualifiers, span);
        self.check_flags(qualifiers, span, "this block", |flag| match storage {
            Storage::In | Storage::Out => {
                flag.is_varying()
                    && !matches!(flag, Flag::Centroid | Flag::Sample | Flag::Invariant)
                    && flag.rank() != Rank::Interpolation
            }
            _ => flag.is_memory() || flag == Flag::NonUniform,
        });
        if storage == Storage::Uniform
            && qualifiers
                .flags()
                .any(|flag| flag.is_memory() && flag != Flag::NonPrivate)
        {
            self.pedantic(
                Code::Qualifier,
                span,
                "a uniform block takes no memory qualifier",
            );
        }
        self.forbid(
            Code::Precision,
            qualifiers.precision.is_some(),
            span,
            "a block takes no precision qualifier",
        );
        self.forbid(
            Code::Declaration,
            (storage, stage) == (Storage::In, Stage::Vertex),
            span,
            "a vertex shader has no input blocks",
        );
        self.forbid(
            Code::Declaration,
            (storage, stage) == (Storage::Out, Stage::Fragment),
            span,
            "a fragment shader has no output blocks",
        );
        if storage == Storage::Shared {
            let atom = Atom::extension(Extension::SPV_KHR_workgroup_memory_explicit_layout);
            self.program
                .mention(atom, EXT_shared_memory_block.name(), span);
        }
        for item in &qualifiers.layout {
            let needed = match item.id {
                Layout::PushConstant => Storage::Uniform,
                Layout::ShaderRecord
                | Layout::HitObjectRecord
                | Layout::HitObjectRecordNv
                | Layout::BufferReference => Storage::Buffer,
                _ => storage,
            };
            self.forbid(
                Code::Layout,
                needed != storage,
                item.span,
                format_args!(
                    "`{}` does not apply to this kind of block",
                    item.id.row().name
                ),
            );
        }
        let is_banked = qualifiers
            .last_of(&[Layout::Bank, Layout::MemberOffset])
            .is_some();
        self.forbid(
            Code::Layout,
            is_banked && qualifiers.layout(Layout::PushConstant).is_none(),
            span,
            "only push constants have banks",
        );
        member_place.or(image)
    }

    pub(super) fn check_packing(&mut self, qualifiers: &Qualifiers, span: Span) {
        if qualifiers.storage == Storage::Uniform
            && qualifiers.last_of(Layout::PACKINGS) == Some(Layout::Std430)
            && qualifiers.layout(Layout::PushConstant).is_none()
        {
            self.require(
                &Gate::extension(&[EXT_scalar_block_layout]),
                span,
                "`std430` for uniform blocks",
            );
        }
    }

    fn check_member(
        &mut self,
        block: &Qualifiers,
        field: &mut Field,
        is_last: bool,
        is_built_in: bool,
    ) {
        if matches!(block.storage, Storage::ResourceHeap | Storage::SamplerHeap) {
            return self.check_heap_member(block.storage, field, is_last);
        }
        self.forbid_buffer_type(field.ty, field.span);
        let span = field.span;
        let is_varying = matches!(block.storage, Storage::In | Storage::Out);
        if field.qualifiers.has(Flag::PerView) || block.has(Flag::PerView) {
            field.qualifiers.set(Flag::PerView);
            field.ty = self.layouts().fit_views(field.ty, false, span);
        }
        let qualifiers = &field.qualifiers;
        let ty = field.ty;
        if !is_built_in {
            self.check_name(Some(field.name), span);
        }
        if let Some(array) = self.program.types.as_array(ty)
            && !is_built_in
        {
            self.forbid(
                Code::ArraySize,
                self.program.types.has_unsized_array(array.element),
                span,
                "only an array's first size may be left out",
            );
            match block.storage {
                _ if array.length.is_some() => {}
                Storage::Buffer if is_last => {}
                Storage::Uniform
                    if is_last
                        && self.allows(&Gate::extension(&[EXT_uniform_buffer_unsized_array])) => {}

                _ => self.forbid(
                    Code::ArraySize,
                    self.is_es(),
                    span,
                    "this array needs a size",
                ),
            }
        }
        self.forbid(
            Code::Qualifier,
            ![Storage::None, block.storage].contains(&qualifiers.storage),
            span,
            "a member's storage qualifier must be its block's",
        );
        let has_opaque = self.program.types.has_opaque(ty);
        let is_counter = |ty| ty == Ty::Opaque(Opaque::AtomicCounter);
        let is_bindless = self.allows(&BINDLESS) && !self.program.types.contains(ty, &is_counter);
        self.forbid(
            Code::OpaqueType,
            has_opaque && !is_bindless,
            span,
            "a block cannot hold an opaque type",
        );
        self.forbid(
            Code::Declaration,
            self.program.types.has_cooperative_matrix(ty),
            span,
            "a block cannot hold a cooperative matrix",
        );
        self.check_flags(qualifiers, span, "this member", |flag| match flag {
            Flag::Precise => true,
            _ if flag.is_memory() => {
                block.storage != Storage::Uniform && !is_varying
                    || has_opaque
                    || matches!(ty, Ty::Reference(_))
            }
            _ => is_varying && flag.is_varying(),
        });
        if has_opaque {
            self.check_image(qualifiers, ty, span);
        }
        if is_varying && !block.has(Flag::PerTask) {
            let mut merged = Qualifiers {
                storage: block.storage,
                ..qualifiers.clone()
            };
            for flag in block.flags() {
                merged.set(flag);
            }
            if !is_built_in {
                self.check_varying(&merged, ty, span);
            }
        }
        let placed = qualifiers
            .last_of(&[Layout::Offset, Layout::Align])
            .or(block.last_of(&[Layout::Align]));
        if let Some(id) = placed
            && self.program.dialect.client.is_none()
        {
            self.require(
                &Gate::since(440, NEVER).or(&[ARB_enhanced_layouts]),
                span,
                format_args!("`{}` in a block", id.row().name),
            );
            let is_standard = matches!(
                block.last_of(Layout::PACKINGS),
                Some(Layout::Std140 | Layout::Std430)
            );
            self.forbid(
                Code::Declaration,
                !is_standard,
                span,
                format_args!("`{}` needs a `std140` or `std430` block", id.row().name),
            );
        }
    }

    fn check_instance(&mut self, var: &Var, span: Span) {
        let qualifiers = &var.qualifiers;
        self.check_array(var, span);
        if matches!(
            qualifiers.storage,
            Storage::ResourceHeap | Storage::SamplerHeap
        ) {
            return self.forbid(
                Code::Declaration,
                matches!(var.ty, Ty::Array(_)),
                span,
                "a heap block cannot be an array",
            );
        }
        if matches!(qualifiers.storage, Storage::In | Storage::Out) {
            self.check_stage_variable(var, span);
        }
        let Some(kind) = qualifiers.last_of(&[
            Layout::PushConstant,
            Layout::ShaderRecord,
            Layout::HitObjectRecord,
            Layout::HitObjectRecordNv,
        ]) else {
            return self.check_binding(var);
        };
        let name = kind.row().name;
        self.forbid(
            Code::Layout,
            qualifiers
                .last_of(&[Layout::Binding, Layout::Set])
                .is_some(),
            var.span,
            format_args!("a `{name}` block has no set or binding"),
        );
        self.forbid(
            Code::Declaration,
            kind == Layout::PushConstant && matches!(var.ty, Ty::Array(_)),
            span,
            "push constants cannot be an array",
        );
    }
}
