//! Gives each variable its memory.

use glisten_base::{Code, HashMap, SideTable, limits};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::layout::Placed;
use glisten_ir::*;

use super::pointer::{Pointer, Space, own_size};
use super::scalars::Scalars;
use super::{Lowered, slot_of};
use crate::kernel::{MemoryMap, NOWHERE};
use crate::observe::{Home, Variable};
use crate::{PipelineLayout, Resource, ResourceType};

pub struct Variables {
    pub map: MemoryMap,
    layout: PipelineLayout,
    invocations: u32,
    /// Whether anything but a load touches each global.
    written: SideTable<GlobalId, bool>,
    /// The memory of each global that has been met.
    globals: HashMap<GlobalId, u32>,
    /// The memory of each constant that is read as a table.
    tables: HashMap<ConstId, u32>,
    /// The memory that all workgroup blocks share.
    pub aliased: Option<u32>,
}

/// Calls `visit` with the variable behind each use of a pointer that is not a load or a chain, and with
/// the value if the use is a store of the whole.
fn for_each_write(func: &Function, mut visit: impl FnMut(Value, Option<Value>)) {
    for region in func.live_regions() {
        for inst in func.params_and_insts_in(region) {
            for (index, value) in inst
                .values()
                .enumerate()
                .skip(usize::from(inst.op == Op::Load || ops::is_chain(inst.op)))
            {
                let root = func.root_pointer(value);
                visit(
                    root,
                    (inst.op == Op::Store && index == 0 && root == value).then(|| inst.value(1)),
                );
            }
        }
        for &value in &func.regions[region].exit.args {
            visit(func.root_pointer(value), None);
        }
    }
}

fn written_globals(module: &Module, functions: &[FuncId]) -> SideTable<GlobalId, bool> {
    let mut written = module.globals.table(false);
    for &id in functions {
        for_each_write(&module.functions[id], |root, _| {
            if let Value::Global(global) = root {
                written[global] = true;
            }
        });
    }
    written
}

/// For each local that only ever holds one constant: that constant.
pub fn constant_locals(func: &Function) -> SideTable<InstId, Option<ConstId>> {
    let mut constants = SideTable::new(None);
    let mut is_written = SideTable::new(false);
    if func.locals.is_empty() {
        return constants;
    }
    for_each_write(func, |root, stored| {
        let Some(local) = root.as_inst() else { return };
        let stored = stored.and_then(Value::as_const);
        let agrees = !is_written[local] || constants[local] == stored;
        constants[local] = if agrees { stored } else { None };
        is_written[local] = true;
    });
    constants
}

/// The first length below 1 of an array within a type.
fn missing_length(module: &Module, ty: Type) -> Option<i128> {
    match module.types.kind(ty) {
        TypeKind::Array {
            element, length, ..
        } => {
            let length = module.as_number(length?)?.as_i128();
            if length < 1 {
                Some(length)
            } else {
                missing_length(module, element)
            }
        }
        TypeKind::Struct(id) => {
            let mut members = module.types.structs[id].members.iter();
            members.find_map(|member| missing_length(module, member.ty))
        }
        _ => None,
    }
}

/// A variable whose array has lost all its elements is an error only if the specialized code still uses it.
fn check_lengths(s: &Scalars, ty: Type) -> Lowered<()> {
    let Some(length) = missing_length(&s.module(), ty) else {
        return Ok(());
    };
    let message = format!(
        "with these specialization constants, an array that is used here has the length {length}"
    );
    Err(Code::Declaration.error(s.folder().b.span, message))
}

impl Variables {
    pub fn new(
        module: &Module,
        functions: &[FuncId],
        layout: &PipelineLayout,
        workgroup_size: [u32; 3],
    ) -> Variables {
        Variables {
            map: MemoryMap::new(layout.sets().len()),
            layout: layout.clone(),
            invocations: workgroup_size.iter().product(),
            written: written_globals(module, functions),
            globals: HashMap::default(),
            tables: HashMap::default(),
            aliased: None,
        }
    }

    pub fn add_own(&mut self, s: &Scalars, ty: Type) -> Lowered<u32> {
        check_lengths(s, ty)?;
        let size = own_size(&s.module(), ty);
        let all = size.saturating_add(self.map.own_bytes().into());
        s.within(limits::INVOCATION_BYTES, all)?;
        s.within(
            limits::WORKGROUP_OWN_BYTES,
            all * u64::from(self.invocations),
        )?;
        Ok(self.map.add_own(size as u32))
    }

    fn add_to_context(&mut self, s: &Scalars, size: u64, is_shared: bool) -> Lowered<u32> {
        s.within(
            limits::SHARED_BYTES,
            size.saturating_add(self.map.context.len() as u64),
        )?;
        Ok(self.map.add_to_context(size as u32, is_shared))
    }

    /// A memory with so many bytes for each subgroup, which holds nothing from one instruction to the next.
    pub fn staging(&mut self, s: &Scalars, bytes: u32, subgroup_size: u32) -> Lowered<u32> {
        let size = u64::from(bytes) * u64::from(self.invocations.div_ceil(subgroup_size));
        let fits = |&&memory: &&u32| self.map.range(memory).len() as u64 >= size;
        if let Some(&memory) = self.map.staging.iter().find(fits) {
            return Ok(memory);
        }
        let memory = self.add_to_context(s, size, false)?;
        self.map.staging.push(memory);
        Ok(memory)
    }

    /// The memory that holds a constant, laid out like own memory.
    pub fn table(&mut self, s: &Scalars, constant: ConstId) -> Lowered<u32> {
        if let Some(&memory) = self.tables.get(&constant) {
            return Ok(memory);
        }
        let size = own_size(&s.module(), s.module().consts[constant].ty);
        let memory = self.add_to_context(s, size, false)?;
        self.fill_table(s, constant, self.map.range(memory).start)?;
        self.tables.insert(constant, memory);
        Ok(memory)
    }

    /// Writes a constant at an offset in the context, and gives the offset after it.
    fn fill_table(&mut self, s: &Scalars, constant: ConstId, mut offset: usize) -> Lowered<usize> {
        let Const { ty, kind } = s.module().consts[constant].clone();
        match kind {
            ConstKind::Composite(parts) => {
                for &part in parts.iter() {
                    offset = self.fill_table(s, part, offset)?;
                }
            }
            ConstKind::Null | ConstKind::Undef => offset += own_size(&s.module(), ty) as usize,
            _ => {
                for leaf in s.constant_leaves(constant)? {
                    let number = s
                        .module()
                        .as_number(leaf)
                        .expect("a constant is made of numbers");
                    let bytes = &number.bits.to_le_bytes()[..number.scalar.bytes().max(4) as usize];
                    self.map.context[offset..][..bytes.len()].copy_from_slice(bytes);
                    offset += bytes.len();
                }
            }
        }
        Ok(offset)
    }

    /// The private variables that are written, each with what it holds at first.
    pub fn initializers(&self, module: &Module) -> Vec<(GlobalId, ConstId)> {
        let mut initializers = Vec::new();
        for (id, global) in module.globals.iter() {
            if global.class == StorageClass::Private && self.written[id] {
                initializers.extend(global.initializer.map(|constant| (id, constant)));
            }
        }
        initializers
    }

    pub fn global(&mut self, s: &Scalars, id: GlobalId) -> Lowered<Pointer> {
        let (ty, space) = {
            let module = s.module();
            let global = &module.globals[id];
            let ty = module.global_type(id);
            let is_array = matches!(module.types.kind(ty), TypeKind::Array { .. });
            let space = match module.effective_class(id) {
                StorageClass::Input => global
                    .decorations
                    .literal(Decoration::BuiltIn)
                    .map(|number| Space::BuiltIn(BuiltIn(number)))
                    .ok_or(global.class),
                class @ (StorageClass::Uniform | StorageClass::StorageBuffer) if is_array => {
                    Ok(Space::Descriptors {
                        fixed: class == StorageClass::Uniform,
                        count: self.layout.memories(slot_of(global)).len() as u32,
                    })
                }
                StorageClass::Uniform | StorageClass::PushConstant => Ok(Space::Fixed),
                StorageClass::StorageBuffer | StorageClass::Workgroup | StorageClass::Output => {
                    Ok(Space::Shared)
                }
                StorageClass::Private if global.initializer.is_some() && !self.written[id] => {
                    Ok(Space::Table)
                }
                StorageClass::Private => Ok(Space::Own),
                other => Err(other),
            };
            (ty, space)
        };
        let space = space.map_err(|class| match class {
            StorageClass::UniformConstant => s.unsupported("a pointer to a descriptor as a value"),
            _ => s.unsupported(format_args!("variables of the storage class {class:?}")),
        })?;
        let memory = match self.globals.get(&id) {
            Some(&memory) => memory,
            None => {
                let memory = self.allot(s, id, space, ty)?;
                self.globals.insert(id, memory);
                self.show(id, space, memory, ty);
                memory
            }
        };
        Ok(Pointer::new(s, space, memory, ty))
    }

    /// Notes where an observer finds a global.
    fn show(&mut self, id: GlobalId, space: Space, memory: u32, ty: Type) {
        let (home, offset) = match space {
            Space::Own => (Home::Own, self.map.range(memory).start as u64),
            Space::Table => (Home::Table(memory), 0),
            Space::Fixed => (Home::Fixed(memory), 0),
            Space::Shared if self.map.exchange != Some(memory) => (Home::Shared(memory), 0),
            Space::Descriptors { count, .. } => (
                Home::Descriptors {
                    first: memory,
                    count,
                },
                0,
            ),
            _ => return,
        };
        let placed = Placed::new(ty);
        self.map.globals.push((
            id,
            Variable {
                placed,
                home,
                offset,
                is_copy: false,
            },
        ));
    }

    fn allot(&mut self, s: &Scalars, id: GlobalId, space: Space, ty: Type) -> Lowered<u32> {
        let global = s.module().globals[id].clone();
        let name = s.module().global_name(id).to_string();
        let block = s.module().types.without_arrays(ty);
        let size = |ty| Placed::new(ty).layout(&s.module()).size;
        let resource = |slot| Resource {
            slot,
            name,
            span: global.span,
            ty: ResourceType::Block {
                least_bytes: size(block),
            },
            elements: if block == ty {
                1
            } else {
                s.module().part_count(ty).unwrap_or(1)
            },
        };
        match (space, global.class, global.initializer) {
            (Space::BuiltIn(_), ..) => Ok(NOWHERE),
            (Space::Table, _, Some(constant)) => self.table(s, constant),
            (Space::Own, ..) => self.add_own(s, ty),
            (_, StorageClass::Workgroup, initializer) => {
                check_lengths(s, ty)?;
                let memory = self.workgroup_memory(s, ty)?;
                self.map.zeroed.extend(initializer.map(|_| memory));
                Ok(memory)
            }
            (_, StorageClass::Output, _) => {
                let memory = self.add_to_context(s, size(ty).next_multiple_of(4), true)?;
                Ok(*self.map.exchange.insert(memory))
            }
            (_, StorageClass::PushConstant, _) => {
                let memory = self.add_to_context(s, size(ty), false)?;
                self.map.push_constants.push(memory);
                self.map.resources.push(resource(None));
                Ok(memory)
            }
            _ => {
                let slot = slot_of(&global);
                self.map.resources.push(resource(Some(slot)));
                Ok(self.layout.memories(slot).start)
            }
        }
    }

    /// Workgroup variables that are blocks all start at one address.
    fn workgroup_memory(&mut self, s: &Scalars, ty: Type) -> Lowered<u32> {
        let size = |ty| Placed::new(ty).layout(&s.module()).size;
        let is_block = |&ty: &Type| {
            let types = &s.module().types;
            let definition = types.as_struct(types.without_arrays(ty));
            definition.is_some_and(|block| block.decorations.has(Decoration::Block))
        };
        if !is_block(&ty) {
            return self.add_to_context(s, size(ty), true);
        } else if let Some(memory) = self.aliased {
            return Ok(memory);
        }
        let module = s.module();
        let variables = module
            .globals
            .ids()
            .filter(|&id| module.globals[id].class == StorageClass::Workgroup);
        let largest = variables
            .map(|id| module.global_type(id))
            .filter(is_block)
            .map(size)
            .max();
        drop(module);
        let memory = self.add_to_context(s, largest.unwrap_or(0), true)?;
        Ok(*self.aliased.insert(memory))
    }
}
