//! What a device must have for a module although no capability that the module declares says so.
//!
//! The rules are from the appendix "Vulkan Environment for SPIR-V". Compilers do not declare these, so
//! they are looked for only when there is a profile to check.

use glisten_base::HashSet;
use glisten_caps::{Atom, Need, Stage, Stages};
use glisten_grammar::{Capability, Decoration, StorageClass};

use super::Site;

use glisten_ir::*;

/// Reports each need with words for what has it.
pub fn device_uses(
    module: &Module,
    functions: &[FuncId],
    stage: Stage,
    mut report: impl FnMut(Need, &'static str, Site),
) {
    let mut seen = HashSet::default();
    for &id in functions {
        let func = &module.functions[id];
        for inst in func.live_insts().map(|inst| &func.insts[inst]) {
            let site = Site {
                function: Some(id),
                span: inst.span,
                global: None,
            };
            let found = [
                store(module, func, inst, stage),
                indexing(module, func, inst),
                atomic(module, func, inst),
                subgroup(module, func, inst),
                clock(module, inst),
            ];
            for (atom, what) in found.into_iter().flatten() {
                report(Need::Atom(atom), what, site);
            }
            for value in inst.values() {
                if let Value::Global(global) = value
                    && seen.insert(global)
                    && let Some((atom, what)) = declaration(module, global)
                {
                    report(
                        Need::Atom(atom),
                        what,
                        Site {
                            global: Some(global),
                            ..site
                        },
                    );
                }
            }
        }
    }
}

type Found = Option<(Atom, &'static str)>;

fn feature(name: &str, what: &'static str) -> Found {
    Some((Atom::vulkan_feature(name)?, what))
}

/// The class and the pointee of an instruction's first operand.
fn memory(module: &Module, func: &Function, inst: &Inst) -> Option<(StorageClass, Type)> {
    module
        .types
        .as_pointer(module.type_of(func, inst.values().next()?))
}

fn store(module: &Module, func: &Function, inst: &Inst, stage: Stage) -> Found {
    use StorageClass as Class;
    let writes = matches!(inst.op, Op::Store | Op::CopyMemory)
        || (ops::is_atomic(inst.op) && inst.op != Op::AtomicLoad);
    let is_resource = || {
        matches!(
            memory(module, func, inst),
            Some((
                Class::Uniform | Class::StorageBuffer | Class::PhysicalStorageBuffer | Class::Image,
                _
            ))
        )
    };
    let name = match stage {
        _ if inst.op != Op::ImageWrite && !(writes && is_resource()) => return None,
        Stage::Fragment => "fragmentStoresAndAtomics",
        _ if Stages::BEFORE_RASTERIZER.contains(stage) => "vertexPipelineStoresAndAtomics",
        _ => return None,
    };
    feature(name, "writing to a buffer or image in this stage")
}

fn indexing(module: &Module, func: &Function, inst: &Inst) -> Found {
    let (
        Op::AccessChain | Op::InBoundsAccessChain,
        &[
            Operand::Value(Value::Global(global)),
            Operand::Value(Value::Inst(index)),
            ..,
        ],
    ) = (inst.op, &inst.args[..])
    else {
        return None;
    };
    let is_array = matches!(
        module.types.kind(module.global_type(global)),
        TypeKind::Array { .. }
    );
    let is_non_uniform =
        inst.flags.has(Flags::NON_UNIFORM) || func.insts[index].flags.has(Flags::NON_UNIFORM);
    if !is_array || is_non_uniform {
        return None;
    }
    let capability = match module.descriptor_kind(global)? {
        Descriptor::Sampler | Descriptor::SampledImage | Descriptor::CombinedImageSampler => {
            Capability::SampledImageArrayDynamicIndexing
        }
        Descriptor::StorageImage => Capability::StorageImageArrayDynamicIndexing,
        Descriptor::UniformTexelBuffer => Capability::UniformTexelBufferArrayDynamicIndexing,
        Descriptor::StorageTexelBuffer => Capability::StorageTexelBufferArrayDynamicIndexing,
        Descriptor::UniformBuffer => Capability::UniformBufferArrayDynamicIndexing,
        Descriptor::StorageBuffer => Capability::StorageBufferArrayDynamicIndexing,
        Descriptor::InputAttachment => Capability::InputAttachmentArrayDynamicIndexing,
        Descriptor::Tensor => Capability::StorageTensorArrayDynamicIndexingARM,
        Descriptor::AccelerationStructure => return None,
    };
    Some((
        Atom::capability(capability),
        "choosing a descriptor at run time",
    ))
}

fn atomic(module: &Module, func: &Function, inst: &Inst) -> Found {
    let (class, ty) = ops::is_atomic(inst.op).then(|| memory(module, func, inst))??;
    let memory = match class {
        StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => "Shared",
        StorageClass::Image => "Image",
        _ => "Buffer",
    };
    let scalar = ty.as_scalar()?;
    let operation = match inst.op {
        Op::AtomicFAddEXT => "AtomicAdd",
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
        _ => "Atomics",
    };
    let kind = if scalar.is_float() { "Float" } else { "Int" };
    feature(
        &format!("shader{memory}{kind}{}{operation}", scalar.bits()),
        "this atomic operation",
    )
}

fn subgroup(module: &Module, func: &Function, inst: &Inst) -> Found {
    if !(Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&inst.op) {
        return None;
    }
    let scalar = module.type_of(func, inst.values().nth(1)?).component()?;
    if matches!(
        inst.op,
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
    ) && inst.value(2).as_const().is_none()
    {
        Some((
            Atom::spirv_1_5,
            "a broadcast from an invocation that is no constant",
        ))
    } else if matches!(
        scalar,
        Scalar::Bool | Scalar::I32 | Scalar::U32 | Scalar::F32 | Scalar::F64
    ) {
        None
    } else {
        feature(
            "shaderSubgroupExtendedTypes",
            "a subgroup operation on this type",
        )
    }
}

fn clock(module: &Module, inst: &Inst) -> Found {
    let scope = (inst.op == Op::ReadClockKHR).then(|| module.as_u32(inst.value(0)))??;
    let is_device = scope == glisten_grammar::Scope::Device.0;
    feature(
        if is_device {
            "shaderDeviceClock"
        } else {
            "shaderSubgroupClock"
        },
        "reading this clock",
    )
}

fn declaration(module: &Module, global: GlobalId) -> Found {
    let class = module.effective_class(global);
    let block = module.element_type(global);
    let breaks = |least| alignment(module, block, None, least).is_none();
    match class {
        StorageClass::Workgroup if module.globals[global].initializer.is_some() => {
            feature("shaderZeroInitializeWorkgroupMemory", "the initializer")
        }
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant
            if breaks(1) =>
        {
            feature("scalarBlockLayout", "the layout")
        }
        StorageClass::Output
            if module.globals[global]
                .decorations
                .literal(Decoration::Index)
                == Some(1) =>
        {
            feature("dualSrcBlend", "the index")
        }
        StorageClass::Uniform if breaks(16) => feature("uniformBufferStandardLayout", "the layout"),
        _ => None,
    }
}

/// The alignment of a type under Vulkan's relaxed block layout, or `None` if its offsets or strides break
/// that. Arrays, structs and matrices are aligned to at least `least`. `member` describes a matrix.
fn alignment(module: &Module, ty: Type, member: Option<&Decorations>, least: u32) -> Option<u32> {
    let vector = |scalar: Scalar, count: u8| scalar.bytes() * u32::from(count).next_power_of_two();
    let strided = |align: u32, stride: Option<u32>| {
        Some(align.max(least))
            .filter(|&align| stride.is_none_or(|stride| stride.is_multiple_of(align)))
    };
    match module.types.kind(ty) {
        TypeKind::Numeric(shape) if shape.is_matrix() => {
            let count = if member.is_some_and(|of| of.has(Decoration::RowMajor)) {
                shape.columns
            } else {
                shape.rows
            };
            strided(
                vector(shape.scalar, count),
                member.and_then(|of| of.literal(Decoration::MatrixStride)),
            )
        }
        TypeKind::Numeric(shape) => Some(vector(shape.scalar, shape.rows)),
        TypeKind::Array {
            element, stride, ..
        } => strided(alignment(module, element, member, least)?, stride),
        TypeKind::Struct(id) => {
            module.types.structs[id]
                .members
                .iter()
                .try_fold(least, |widest, member| {
                    let align = alignment(module, member.ty, Some(&member.decorations), least)?;
                    let offset = member.decorations.literal(Decoration::Offset).unwrap_or(0);
                    let fits = match member.ty.shape().filter(|shape| shape.is_vector()) {
                        // A vector may lie anywhere, unless it straddles 16 bytes when it need not.
                        Some(shape) => {
                            offset.is_multiple_of(16)
                                || offset % 16 + shape.scalar.bytes() * shape.components() <= 16
                        }
                        None => offset.is_multiple_of(align),
                    };
                    fits.then_some(widest.max(align))
                })
        }
        _ => Some(1),
    }
}
