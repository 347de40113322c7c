//! Which memory each instruction may read and write, calls included.

use glisten_base::SideTable;
use glisten_caps::Stage;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::ops::Effect;
use glisten_ir::*;

use crate::native::{Natives, Role};

/// Memory that no access to other memory can change. What never changes is none of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Local(InstId),
    /// The invocation's own globals, and what its pointer parameters point to.
    Outer,
    /// What other invocations see or decide, which includes whether this one is a helper.
    Shared,
}

#[derive(Clone, Debug, Default)]
pub struct Access {
    pub reads: SmallVec<[Memory; 2]>,
    pub writes: SmallVec<[Memory; 2]>,
}

/// What each function does to memory that is not its arguments.
pub struct Effects(SideTable<FuncId, Access>);

impl Effects {
    pub fn of(module: &Module, natives: &Natives) -> Effects {
        let mut effects = Effects(SideTable::default());
        for id in module.live_functions() {
            let func = &module.functions[id];
            let mut whole = Access::default();
            for inst in func.live_insts() {
                let access = effects.access(module, natives, func, inst);
                add_outside(&mut whole.reads, &access.reads);
                add_outside(&mut whole.writes, &access.writes);
            }
            effects.0[id] = whole;
        }
        effects
    }

    pub fn access(
        &self,
        module: &Module,
        natives: &Natives,
        func: &Function,
        id: InstId,
    ) -> Access {
        let inst = &func.insts[id];
        let pointees = || {
            inst.values()
                .filter_map(|value| memory(module, func, value))
        };
        let mut access = Access::default();
        match ops::row(inst.op).effect {
            Effect::Pure => {}
            _ if is_load(natives, inst) => access.reads.extend(pointees()),
            _ if inst.op == Op::Store || natives.role(inst) == Some(Role::Store) => {
                access.writes.extend(pointees());
            }
            Effect::Reads => access.reads.extend(pointees().chain([Memory::Shared])),
            Effect::Writes | Effect::Ends => {
                access = match inst.callee() {
                    Some(callee) => self.0[callee].clone(),
                    None => Access {
                        reads: smallvec![Memory::Shared],
                        writes: smallvec![Memory::Shared],
                    },
                };
                access.reads.extend(pointees());
                access.writes.extend(pointees());
            }
        }
        access
    }
}

/// Whether an instruction only reads what it points to, and so can be skipped or done needlessly.
pub fn is_load(natives: &Natives, inst: &Inst) -> bool {
    inst.op == Op::Load || natives.role(inst) == Some(Role::Load)
}

/// Adds the memory that a caller can see.
fn add_outside(all: &mut SmallVec<[Memory; 2]>, more: &[Memory]) {
    for &memory in more {
        if !matches!(memory, Memory::Local(_)) && !all.contains(&memory) {
            all.push(memory);
        }
    }
}

fn memory(module: &Module, func: &Function, pointer: Value) -> Option<Memory> {
    let types = &module.types;
    let (_, held) = types.as_pointer(module.type_of(func, pointer))?;
    match func.root_pointer(pointer) {
        Value::Inst(local) if func.insts[local].op == Op::Variable => Some(Memory::Local(local)),
        Value::Global(id) => match module.globals[id].class {
            _ if module.globals[id].decorations.has(Decoration::NonWritable) => None,
            StorageClass::Private => Some(Memory::Outer),
            StorageClass::Output if hands_on_at_end(module) => Some(Memory::Outer),
            StorageClass::Input if module.globals[id].decorations.has(Decoration::Volatile) => {
                Some(Memory::Shared)
            }
            StorageClass::Input
            | StorageClass::Uniform
            | StorageClass::UniformConstant
            | StorageClass::PushConstant => None,
            _ => Some(Memory::Shared),
        },
        _ if types.as_image(types.without_arrays(held)).is_some() => None,
        _ if types.kind(held) == TypeKind::Sampler => None,
        _ => Some(Memory::Outer),
    }
}

/// In the other stages, other invocations or an `EmitVertex` see the outputs.
fn hands_on_at_end(module: &Module) -> bool {
    let stage = module.entry_points[0].stage;
    !matches!(stage, Stage::TessControl | Stage::Geometry | Stage::Mesh)
}
