//! Which memory each instruction may read and write, calls included.

use glisten_base::SideTable;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::ops::Effect;
use glisten_ir::*;

use crate::edit::DEFINE;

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
    pub fn of(module: &Module) -> Effects {
        let mut effects = Effects(SideTable::default());
        for id in module.live_functions() {
            let func = &module.functions[id];
            let mut whole = Access::default();
            for inst in func.live_insts() {
                let Access { reads, writes } = effects.access(module, func, inst);
                for (all, own) in [(&mut whole.reads, reads), (&mut whole.writes, writes)] {
                    for memory in own
                        .into_iter()
                        .filter(|memory| !matches!(memory, Memory::Local(_)))
                    {
                        add(all, memory);
                    }
                }
            }
            effects.0[id] = whole;
        }
        effects
    }

    pub fn access(&self, module: &Module, func: &Function, id: InstId) -> Access {
        let inst = &func.insts[id];
        let mut access = Access::default();
        let pointers = || {
            inst.values()
                .filter_map(|value| memory(module, func, value))
        };
        match (inst.op, ops::row(inst.op).effect) {
            (_, Effect::Pure) | (DEFINE, _) => {}
            (Op::Load, _) => access.reads.extend(pointers()),
            (Op::Store, _) => access.writes.extend(pointers()),
            (_, Effect::Reads) => access.reads.extend(pointers().chain([Memory::Shared])),
            _ => {
                let anything = || Access {
                    reads: smallvec![Memory::Shared],
                    writes: smallvec![Memory::Shared],
                };
                access = inst
                    .callee()
                    .map_or_else(anything, |callee| self.0[callee].clone());
                access.reads.extend(pointers());
                access.writes.extend(pointers());
            }
        }
        access
    }
}

fn add(all: &mut SmallVec<[Memory; 2]>, memory: Memory) {
    if !all.contains(&memory) {
        all.push(memory);
    }
}

fn memory(module: &Module, func: &Function, pointer: Value) -> Option<Memory> {
    let (_, held) = module.types.as_pointer(module.type_of(func, pointer))?;
    match func.root_pointer(pointer) {
        Value::Inst(local) if func.insts[local].op == Op::Variable => Some(Memory::Local(local)),
        Value::Global(id) => match module.globals[id].class {
            _ if module.globals[id].decorations.has(Decoration::NonWritable) => None,
            StorageClass::Private | StorageClass::Output => Some(Memory::Outer),
            StorageClass::StorageBuffer | StorageClass::Workgroup => Some(Memory::Shared),
            _ => None,
        },
        _ if module
            .types
            .as_image(module.types.without_arrays(held))
            .is_some()
            || module.types.kind(held) == TypeKind::Sampler =>
        {
            None
        }
        _ => Some(Memory::Outer),
    }
}
