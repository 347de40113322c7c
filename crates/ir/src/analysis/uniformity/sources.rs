//! Where differences between invocations start, and which indices choose a descriptor.

use glisten_grammar::{BuiltIn, Decoration, StorageClass};

use crate::ops::Scope;
use crate::*;

/// The invocations that read one value through one pointer.
pub fn memory(module: &Module, func: &Function, pointer: Value) -> Scope {
    use StorageClass as Class;
    match module
        .types
        .as_pointer(module.type_of(func, pointer))
        .map(|(class, _)| class)
    {
        Some(Class::Input) => input(module, func, pointer),
        Some(Class::Workgroup | Class::TaskPayloadWorkgroupEXT) => Scope::Workgroup,
        Some(
            Class::Uniform
            | Class::UniformConstant
            | Class::PushConstant
            | Class::StorageBuffer
            | Class::PhysicalStorageBuffer,
        ) => Scope::Dispatch,
        _ => Scope::Invocation,
    }
}

/// The axes along which a workgroup is one invocation wide. One of a single invocation has none: it most
/// likely has yet to get its size.
pub fn flat_axes(module: &Module, entry: &EntryPoint) -> [bool; 3] {
    let axes = entry
        .workgroup_size
        .map(|size| size.map(|length| module.as_u32(length) == Some(1)));
    axes.filter(|&axes| axes != [true; 3]).unwrap_or_default()
}

/// If a global is an invocation id, the invocations that share its component along a flat axis.
pub fn along_flat_axis(global: &Global) -> Option<Scope> {
    match BuiltIn(global.decorations.literal(Decoration::BuiltIn)?) {
        BuiltIn::LocalInvocationId => Some(Scope::Dispatch),
        BuiltIn::GlobalInvocationId => Some(Scope::Workgroup),
        _ => None,
    }
}

fn input(module: &Module, func: &Function, pointer: Value) -> Scope {
    let Value::Global(global) = func.root_pointer(pointer) else {
        return Scope::Invocation;
    };
    let member = func
        .defined_by(pointer, Op::AccessChain)
        .filter(|chain| chain.value(0) == Value::Global(global))
        .and_then(|chain| {
            module
                .types
                .as_struct(module.global_type(global))?
                .members
                .get(module.as_u32(chain.values().nth(1)?)? as usize)
        });
    let scope =
        |decorations: &Decorations| match decorations.literal(Decoration::BuiltIn).map(BuiltIn) {
            Some(
                BuiltIn::NumWorkgroups
                | BuiltIn::WorkgroupSize
                | BuiltIn::NumSubgroups
                | BuiltIn::SubgroupSize,
            ) => Scope::Dispatch,
            Some(
                BuiltIn::DrawIndex
                | BuiltIn::BaseVertex
                | BuiltIn::BaseInstance
                | BuiltIn::DeviceIndex
                | BuiltIn::LaunchSizeKHR,
            ) => Scope::Dispatch,
            Some(BuiltIn::WorkgroupId) => Scope::Workgroup,
            Some(BuiltIn::SubgroupId) => Scope::Subgroup,
            // A quad lies within one primitive.
            Some(
                BuiltIn::FrontFacing
                | BuiltIn::PrimitiveId
                | BuiltIn::Layer
                | BuiltIn::ViewportIndex
                | BuiltIn::ViewIndex
                | BuiltIn::SampleId,
            ) => Scope::Quad,
            None if decorations.has(Decoration::Flat)
                || decorations.has(Decoration::PerPrimitiveEXT) =>
            {
                Scope::Quad
            }
            _ => Scope::Invocation,
        };
    scope(&module.globals[global].decorations)
        .max(member.map_or(Scope::Invocation, |member| scope(&member.decorations)))
}

/// The indices of an access chain that choose a descriptor.
pub fn descriptor_indices<'a>(
    module: &Module,
    func: &Function,
    inst: &'a Inst,
) -> impl Iterator<Item = Value> + 'a {
    let types = &module.types;
    let mut count = 0;
    if matches!(inst.op, Op::AccessChain | Op::InBoundsAccessChain)
        && let Some((class, mut ty)) = types.as_pointer(module.type_of(func, inst.value(0)))
    {
        let is_block = |block: &Struct| {
            [Decoration::Block, Decoration::BufferBlock]
                .iter()
                .any(|&d| block.decorations.has(d))
        };
        let holds_descriptors = match class {
            StorageClass::UniformConstant => true,
            StorageClass::Uniform | StorageClass::StorageBuffer => types
                .as_struct(types.without_arrays(ty))
                .is_some_and(is_block),
            _ => false,
        };
        while holds_descriptors && let TypeKind::Array { element, .. } = types.kind(ty) {
            ty = element;
            count += 1;
        }
    }
    inst.values().skip(1).take(count)
}
