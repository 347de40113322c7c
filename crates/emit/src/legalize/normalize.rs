//! Where SPIR-V has several forms with one meaning, leaves only one.
//!
//! After: there is one kind of access chain, memory is touched only by loads, stores and atomics, atomics
//! add where they could count or subtract, and hints are gone. Every live function has a body.

use glisten_base::{SideTable, limits};
use glisten_caps::Stages;
use glisten_grammar::{Decoration, ExecutionMode, StorageClass};
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse};

const IN_BLOCKS: [StorageClass; 5] = [
    StorageClass::PhysicalStorageBuffer,
    StorageClass::ShaderRecordBufferKHR,
    StorageClass::Uniform,
    StorageClass::StorageBuffer,
    StorageClass::PushConstant,
];

pub fn normalize(shader: &mut Shader) -> Legal {
    let module = &mut shader.module;
    let entry = &mut module.entry_points[0];
    if !Stages::WORKGROUP.contains(entry.stage) {
        entry.workgroup_size = None;
    } else if entry.workgroup_size.is_none() {
        return refuse(
            module.functions[entry.function].span,
            "a compute shader without a workgroup size",
        );
    }
    // One invocation goes without saying, and old versions of GLSL cannot say it.
    if entry.modes.literal(ExecutionMode::Invocations) == Some(1) {
        entry.modes.remove(ExecutionMode::Invocations);
    }
    refuse_handles_in_blocks(module)?;
    let imported = module
        .live_functions()
        .into_iter()
        .map(|id| &module.functions[id])
        .find(|f| f.regions.is_empty());
    if let Some(func) = imported {
        return refuse(func.span, "a function that is imported");
    }
    // From here on, this decoration holds the language's name for a built-in.
    let members = module
        .types
        .structs
        .values_mut()
        .flat_map(|definition| &mut definition.members);
    let all = members
        .map(|member| &mut member.decorations)
        .chain(module.globals.values_mut().map(|g| &mut g.decorations));
    for decorations in all {
        decorations.remove(Decoration::UserSemantic);
    }
    rewrite_all(module, |b, id| {
        refuse_huge_copy(b, id)?;
        Ok(instruction(b, id))
    })
}

/// A copy between layouts is spelled part by part.
fn refuse_huge_copy(b: &Builder, id: InstId) -> Legal {
    let inst = &b.func.insts[id];
    let in_block = |value| {
        b.module
            .types
            .as_pointer(b.type_of(value))
            .filter(|(class, _)| IN_BLOCKS.contains(class))
    };
    let copied = match inst.op {
        Op::Load | Op::Store | Op::CopyMemory => {
            inst.values().find_map(in_block).map(|(_, pointee)| pointee)
        }
        Op::CopyLogical => Some(inst.ty),
        _ => None,
    };
    match copied {
        Some(ty) if !limits::VALUE_SCALARS.allows(default_scalars(b.module, ty)) => refuse(
            inst.span,
            format!(
                "a copy of more than {} scalars at once",
                limits::VALUE_SCALARS.spelled()
            ),
        ),
        _ => Ok(()),
    }
}

fn refuse_handles_in_blocks(module: &Module) -> Legal {
    let types = &module.types;
    let mut holds = module.types.structs.table(false);
    let is_or_holds =
        |holds: &SideTable<StructId, bool>, ty| match types.kind(types.without_arrays(ty)) {
            TypeKind::Struct(id) => holds[id],
            kind => matches!(
                kind,
                TypeKind::Image(_) | TypeKind::SampledImage(_) | TypeKind::Sampler
            ),
        };
    for (id, definition) in types.structs.iter() {
        holds[id] = definition
            .members
            .iter()
            .any(|member| is_or_holds(&holds, member.ty));
    }
    let mut blocks = module
        .globals
        .iter()
        .filter(|(_, global)| IN_BLOCKS.contains(&global.class));
    let found = blocks.find(|&(id, _)| is_or_holds(&holds, module.global_type(id)));
    found.map_or(Ok(()), |(_, global)| {
        refuse(global.span, "an image or a sampler in a block")
    })
}

fn instruction(b: &mut Builder, id: InstId) -> Edit {
    let inst = b.func.insts[id].clone();
    let values: Vec<Value> = inst.values().collect();
    Edit::Replace(match inst.op {
        Op::InBoundsAccessChain | Op::AccessChain => {
            b.func.insts[id].op = Op::AccessChain;
            return if values.len() == 1 {
                Edit::Replace(values[0])
            } else {
                Edit::Keep
            };
        }
        // The alignment of an address is needed later.
        Op::Load | Op::Store if b.pointee(values[0]).0 == StorageClass::PhysicalStorageBuffer => {
            return Edit::Keep;
        }
        Op::Load | Op::Store => {
            b.func.insts[id]
                .args
                .truncate(1 + usize::from(inst.op == Op::Store));
            return Edit::Keep;
        }
        Op::Nop | Op::AssumeTrueKHR => return Edit::Remove,
        op if op
            .set()
            .is_some_and(|set| set.starts_with("NonSemantic.Shader")) =>
        {
            return Edit::Remove;
        }
        Op::ExpectKHR => values[0],
        Op::CopyObject if !inst.flags.has(Flags::NON_UNIFORM) => values[0],
        Op::CopyMemory => {
            let value = b.load(values[1]);
            b.store(values[0], value);
            return Edit::Remove;
        }
        Op::CompositeConstructReplicateEXT => {
            let count = default_count(b.module, inst.ty).unwrap_or(1);
            b.op(
                Op::CompositeConstruct,
                inst.ty,
                &vec![values[0]; count as usize],
            )
        }
        Op::Modf | Op::Frexp => {
            let pair = b.module.types.tuple(&[inst.ty, b.pointee(values[1]).1]);
            let both = b.op(
                if inst.op == Op::Modf {
                    Op::ModfStruct
                } else {
                    Op::FrexpStruct
                },
                pair,
                &values[..1],
            );
            let second = b.extract(both, 1);
            b.store(values[1], second);
            b.extract(both, 0)
        }
        Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement => {
            let scalar = inst.ty.component().expect("an atomic works on a number");
            let step = match inst.op {
                Op::AtomicISub => b.folded(Op::SNegate, inst.ty, &values[3..]),
                op => b
                    .module
                    .number(Number::int(
                        scalar,
                        if op == Op::AtomicIIncrement { 1 } else { -1 },
                    ))
                    .into(),
            };
            b.op(
                Op::AtomicIAdd,
                inst.ty,
                &[values[0], values[1], values[2], step],
            )
        }
        _ => return Edit::Keep,
    })
}
