//! Global variables and their decorations.

use glisten_caps::{Client, GlslExtension, Stage};
use glisten_grammar::{BuiltIn, Decoration, MemoryModel, StorageClass};
use glisten_ir::passes::{Resource, number_bindings, number_locations};
use glisten_ir::{self as ir, Decorations, Global, GlobalId, Module, TypeKind, Value};

use super::{Binding, Shared};
use crate::gates::RAY_STAGES;
use crate::tree::*;

/// What an input or output block passes to its members and does not have itself.
const ON_MEMBERS: [Decoration; 4] = [
    Decoration::Patch,
    Decoration::PerPrimitiveEXT,
    Decoration::PerViewNV,
    Decoration::PerTaskNV,
];

/// Declares every global, and returns those that belong to the interface even if nothing uses them.
pub(super) fn declare(shared: &mut Shared, module: &mut Module) -> Vec<GlobalId> {
    let program = shared.program;
    let mut interface = Vec::new();
    for (id, var) in program
        .globals
        .iter()
        .map(|&id| (id, &program.vars[id]))
        .filter(|(_, var)| var.constant.is_none())
    {
        let class = storage_class(shared, var);
        let pointee = pointee(shared, module, var, var.ty, class);
        let mut initializer = var
            .initializer
            .and_then(|value| match program.exprs[value].kind {
                ExprKind::Const(constant) => Some(constant),
                _ => None,
            });
        if matches!(class, StorageClass::Private | StorageClass::Output)
            && !program.is_block(var.ty)
        {
            initializer = initializer.or_else(|| shared.implied_value(module, var.ty));
        }
        let is_passed_on = program.passes_through(var);
        let mut decorations = variable_decorations(shared, var, class);
        for &(index, position, other) in &var.qualifiers.spirv().named_variables {
            if let Some(Binding::Pointer(pointer)) = shared.bindings[other]
                && let Some(decoration) = decorations
                    .0
                    .iter_mut()
                    .find(|it| **it == var.qualifiers.spirv().decorations.0[index])
            {
                decoration.args[position] = pointer.into();
            }
        }
        let global = Global {
            name: Some(var.name.unwrap_or_else(|| module.names.intern(""))),
            ty: module.types.pointer(class, pointee),
            class,
            initializer,
            decorations,
            span: var.span,
            kept: (var.role == Role::Global || is_passed_on)
                && !program.is_dropped(var)
                && var
                    .qualifiers
                    .storage
                    .stages()
                    .contains(program.dialect.stage)
                && var.qualifiers.storage != Storage::None,
        };
        let is_interface =
            global.kept && matches!(class, StorageClass::Input | StorageClass::Output);
        let global = module.globals.push(global);
        if is_interface {
            interface.push(global);
        }
        shared.bindings[id] = Some(Binding::Pointer(Value::Global(global)));
    }
    interface
}

/// Has locations given to the variables that may take one, if they are automatic.
pub(super) fn locate(shared: &Shared, module: &mut Module) {
    let program = shared.program;
    if !program.numbering.auto_locations {
        return;
    }
    let mut variables = Vec::new();
    for &id in &program.globals {
        let var = &program.vars[id];
        let element = program.types.without_arrays(var.ty);
        let block = program.types.as_struct(element);
        let fields = block.into_iter().flat_map(|block| &block.fields);
        // `spirv_decorate` may make it a built-in.
        let mut all = fields
            .map(|field| &field.qualifiers)
            .chain([&var.qualifiers]);
        let is_decorated = all.any(|qualifiers| !qualifiers.spirv().decorations.0.is_empty());
        let takes_location = match var.qualifiers.storage {
            Storage::In | Storage::Out => true,
            Storage::Uniform => !program.dialect.is_vulkan(),
            _ => false,
        };
        if var.role == Role::Global
            && takes_location
            && !is_decorated
            && let Some(Binding::Pointer(Value::Global(global))) = shared.bindings[id]
        {
            variables.push(global);
        }
    }
    number_locations(module, variables, &program.numbering, program.stage());
}

/// Gives each resource its set and its binding. What the shader and the options leave open is 0.
pub(super) fn number(shared: &mut Shared, module: &mut Module) {
    let program = shared.program;
    let client = program.dialect.client.unwrap_or(Client::OpenGl);
    let descriptors = || {
        program
            .globals
            .iter()
            .filter_map(|&id| match shared.bindings[id] {
                Some(Binding::Pointer(Value::Global(global)))
                    if program.vars[id].qualifiers.is_descriptor() =>
                {
                    Some((id, global))
                }
                _ => None,
            })
    };
    if !program.numbering.is_idle() {
        let live = program.live_globals();
        let resources = descriptors()
            .filter(|&(id, _)| !program.is_dropped(&program.vars[id]))
            .map(|(id, global)| Resource {
                global,
                is_live: live[id],
            });
        let numbered = number_bindings(
            module,
            resources.collect(),
            &program.numbering,
            program.stage(),
            client,
        );
        shared.diagnostics.extend(numbered.err());
    }
    for (id, global) in descriptors() {
        let ty = program.vars[id].ty;
        let is_resource = program.is_block(ty)
            || program.types.has_opaque(ty)
            || matches!(program.types.without_arrays(ty), Ty::Spirv(_));
        let Global {
            class, decorations, ..
        } = &mut module.globals[global];
        let has_sets = client != Client::OpenGl || *class != StorageClass::AtomicCounter;
        if is_resource && has_sets && !decorations.has(Decoration::DescriptorSet) {
            decorations.add(Decoration::DescriptorSet, &[0]);
        }
        if is_resource && !decorations.has(Decoration::Binding) {
            decorations.add(Decoration::Binding, &[0]);
        }
    }
}

/// Under the Vulkan memory model, accesses say what these decorations would.
pub(super) fn fit_memory_model(module: &mut Module) {
    if module.header.memory_model == Some(MemoryModel::Vulkan) {
        let members = module
            .types
            .structs
            .values_mut()
            .flat_map(|definition| &mut definition.members);
        let globals = module
            .globals
            .values_mut()
            .map(|global| &mut global.decorations);
        for decorations in members.map(|member| &mut member.decorations).chain(globals) {
            decorations.remove(Decoration::Coherent);
            decorations.remove(Decoration::Volatile);
        }
    }
}

fn storage_class(shared: &Shared, var: &Var) -> StorageClass {
    let program = shared.program;
    let qualifiers = &var.qualifiers;
    let has = |id| qualifiers.layout(id).is_some();
    match qualifiers.storage {
        Storage::Spirv(class) => class,
        Storage::In => StorageClass::Input,
        Storage::Out => StorageClass::Output,
        Storage::Uniform if has(Layout::PushConstant) => StorageClass::PushConstant,
        Storage::Uniform if has(Layout::TileAttachment) => StorageClass::TileAttachmentQCOM,
        Storage::Uniform
            if program.types.without_arrays(var.ty) == Ty::Opaque(Opaque::AtomicCounter) =>
        {
            StorageClass::AtomicCounter
        }
        Storage::Uniform if !program.is_block(var.ty) => StorageClass::UniformConstant,
        Storage::Buffer if has(Layout::ShaderRecord) => StorageClass::ShaderRecordBufferKHR,
        Storage::Buffer => StorageClass::StorageBuffer,
        Storage::Uniform => StorageClass::Uniform,
        Storage::ResourceHeap | Storage::SamplerHeap => StorageClass::UniformConstant,
        Storage::Shared => StorageClass::Workgroup,
        Storage::RayPayload => StorageClass::RayPayloadKHR,
        Storage::RayPayloadIn => StorageClass::IncomingRayPayloadKHR,
        Storage::HitAttribute => StorageClass::HitAttributeKHR,
        Storage::CallableData => StorageClass::CallableDataKHR,
        Storage::CallableDataIn => StorageClass::IncomingCallableDataKHR,
        Storage::HitObjectAttribute => StorageClass::HitObjectAttributeEXT,
        Storage::HitObjectAttributeNv => StorageClass::HitObjectAttributeNV,
        Storage::TaskPayload => StorageClass::TaskPayloadWorkgroupEXT,
        Storage::TileImage => StorageClass::TileImageEXT,
        Storage::None | Storage::InOut => StorageClass::Private,
    }
}

/// The IR type of `ty`, which is the variable's type or an element of it.
fn pointee(
    shared: &mut Shared,
    module: &mut Module,
    var: &Var,
    ty: Ty,
    class: StorageClass,
) -> ir::Type {
    let types = &shared.program.types;
    let qualifiers = &var.qualifiers;
    match ty {
        _ if matches!(
            qualifiers.storage,
            Storage::ResourceHeap | Storage::SamplerHeap
        ) =>
        {
            super::heaps::heap_block(shared, module, var)
        }
        Ty::Array(id) => {
            let element = pointee(shared, module, var, types.arrays[id].element, class);
            module.types.intern(TypeKind::Array {
                element,
                length: types.arrays[id].length,
                stride: None,
            })
        }
        Ty::Struct(id) if types.structs[id].is_block && class != StorageClass::Private => {
            let is_in_memory = matches!(
                qualifiers.storage,
                Storage::Uniform | Storage::Buffer | Storage::Shared
            );
            let mut block = if is_in_memory || qualifiers.has(Flag::PerTask) {
                shared.lay_out_block(module, id, qualifiers)
            } else {
                let mut block = module
                    .types
                    .as_struct(types.structs[id].plain)
                    .cloned()
                    .unwrap_or_default();
                for (member, field) in block.members.iter_mut().zip(&types.structs[id].fields) {
                    field.qualifiers.decorate(&mut member.decorations);
                    let inherited = qualifiers
                        .flags()
                        .flat_map(Flag::decorations)
                        .filter(|decoration| ON_MEMBERS.contains(decoration));
                    for &decoration in inherited {
                        member.decorations.add(decoration, &[]);
                    }
                    if shared.program.is_invariant(qualifiers) {
                        member.decorations.add(Decoration::Invariant, &[]);
                    }
                }
                block
            };
            block.decorations.add(Decoration::Block, &[]);
            module.types.add_struct(block)
        }
        _ => types.with_format(module, ty, qualifiers.format()),
    }
}

fn numbers_payloads(program: &Program) -> bool {
    let takes_number = |expr: &Expr| matches!(expr.kind, ExprKind::Builtin(row, _) if matches!(row.ops[0], ir::Op::TraceNV | ir::Op::TraceMotionNV | ir::Op::ExecuteCallableNV));
    let uses = |extension| program.extensions_used.contains(extension);
    uses(GlslExtension::NV_ray_tracing)
        && (!uses(GlslExtension::NV_shader_invocation_reorder)
            || program.exprs.values().any(takes_number))
}

fn variable_decorations(shared: &Shared, var: &Var, class: StorageClass) -> Decorations {
    let program = shared.program;
    let qualifiers = &var.qualifiers;
    let stage = shared.program.dialect.stage;
    let element = program.types.without_arrays(var.ty);
    let mut decorations = Decorations::default();
    qualifiers.decorate(&mut decorations);
    let mut add = |condition: bool, decoration, values: &[u32]| {
        if condition && !decorations.has(decoration) {
            decorations.add(decoration, values);
        }
    };
    if let Some(built_in) = qualifiers.built_in.and_then(|row| row.built_in) {
        let is_integer = element
            .shape()
            .is_some_and(|shape| shape.scalar.is_integer());
        add(
            is_integer && (stage, class) == (Stage::Fragment, StorageClass::Input),
            Decoration::Flat,
            &[],
        );
        // An invocation may move to another subgroup when it calls a shader, or become a helper.
        let moves = matches!(
            built_in,
            BuiltIn::SubgroupSize
                | BuiltIn::SubgroupLocalInvocationId
                | BuiltIn::WarpIDNV
                | BuiltIn::SMIDNV
        ) || (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in);
        let changes = match built_in {
            BuiltIn::RayTmaxKHR => stage == Stage::Intersection,
            _ => moves && RAY_STAGES.contains(stage),
        };
        add(changes, Decoration::Volatile, &[]);
    }
    add(
        program.is_invariant(qualifiers) && !program.is_block(var.ty),
        Decoration::Invariant,
        &[],
    );

    add(
        class == StorageClass::AtomicCounter,
        Decoration::Offset,
        &[qualifiers.layout(Layout::Offset).unwrap_or(0)],
    );
    if class == StorageClass::Output {
        add(
            qualifiers.built_in.is_some_and(Variable::is_color_output),
            Decoration::Location,
            &[0],
        );
        let stream = qualifiers.layout(Layout::Stream).unwrap_or(0);
        add(program.has_streams(), Decoration::Stream, &[stream]);
        let implied = (var.role == Role::BuiltIn && program.is_block(var.ty)).then_some(0);
        if let Some(buffer) = qualifiers.layout(Layout::XfbBuffer).or(implied)
            && !program.captures.is_empty()
        {
            add(true, Decoration::XfbBuffer, &[buffer]);
            add(
                true,
                Decoration::XfbStride,
                &[program.captures.get(&buffer).map_or(0, Capture::stride)],
            );
        }
    }
    if class == StorageClass::Workgroup && program.is_block(var.ty) {
        let is_shared = |&&id: &&VarId| program.vars[id].qualifiers.storage == Storage::Shared;
        add(
            program.globals.iter().filter(is_shared).count() > 1,
            Decoration::Aliased,
            &[],
        );
    }
    let is_restrict = qualifiers.has(Flag::Restrict);
    add(
        matches!(element, Ty::Reference(_)),
        if is_restrict {
            Decoration::RestrictPointer
        } else {
            Decoration::AliasedPointer
        },
        &[],
    );
    add(
        qualifiers.layout(Layout::HitObjectRecord).is_some(),
        Decoration::HitObjectShaderRecordBufferEXT,
        &[],
    );
    add(
        qualifiers.layout(Layout::HitObjectRecordNv).is_some(),
        Decoration::HitObjectShaderRecordBufferNV,
        &[],
    );
    // These locations only tell calls which variable they mean. NV's instructions still take the number.
    let is_labelled = !matches!(
        qualifiers.storage,
        Storage::In | Storage::Out | Storage::Uniform | Storage::TileImage | Storage::Spirv(_)
    );
    if is_labelled && !numbers_payloads(program) {
        decorations.remove(Decoration::Location);
    }
    if program.is_block(var.ty) {
        for decoration in ON_MEMBERS {
            decorations.remove(decoration);
        }
    }
    if matches!(element, Ty::Reference(_)) {
        decorations.remove(Decoration::Restrict);
    }
    decorations
}
