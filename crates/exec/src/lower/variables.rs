//! Gives each variable its memory.

use glisten_base::{Diagnostic, SideTable, limits};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::layout::Placed;
use glisten_ir::*;

use super::pointer::{Pointer, Space, own_size};
use super::{Lowered, Lowering};
use crate::kernel::Memory;
use crate::{Resource, Slot};

/// Calls `visit` with the variable behind each use of a pointer that is not a load or a chain, and with
/// the value if the use is a store of the whole.
fn for_each_write(func: &Function, mut visit: impl FnMut(Value, Option<Value>)) {
    for region in func.live_regions() {
        for inst in func.regions[region]
            .params
            .iter()
            .copied()
            .chain(func.insts_in(region))
            .map(|id| &func.insts[id])
        {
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

pub(super) fn written_globals(module: &Module, functions: &[FuncId]) -> SideTable<GlobalId, bool> {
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

impl Lowering<'_, '_> {
    pub(super) fn add_own(&mut self, ty: Type) -> Lowered<u32> {
        self.check_lengths(ty)?;
        let size = own_size(&self.s.module(), ty);
        let all = size.saturating_add(self.shared.map.own_bytes().into());
        self.within(limits::INVOCATION_BYTES, all)?;
        self.within(
            limits::WORKGROUP_OWN_BYTES,
            all * u64::from(self.shared.workgroup_size.iter().product::<u32>()),
        )?;
        Ok(self.shared.map.add_own(size as u32))
    }

    /// A variable whose array has lost all its elements is an error only if the specialized code still uses it.
    fn check_lengths(&self, ty: Type) -> Lowered<()> {
        let Some(length) = missing_length(&self.s.module(), ty) else {
            return Ok(());
        };
        let message = format!(
            "with these specialization constants, an array that is used here has the length {length}"
        );
        Err(Diagnostic::error(self.s.folder().b.span, message))
    }

    fn add_to_context(&mut self, size: u64, is_shared: bool) -> Lowered<u32> {
        self.within(
            limits::SHARED_BYTES,
            size.saturating_add(self.shared.map.context.len() as u64),
        )?;
        Ok(self.shared.map.add_to_context(size as u32, is_shared))
    }

    /// The memory that holds a constant, laid out like own memory.
    pub(super) fn table(&mut self, constant: ConstId) -> Lowered<u32> {
        if let Some(&memory) = self.shared.tables.get(&constant) {
            return Ok(memory);
        }
        let size = own_size(&self.s.module(), self.type_of(constant.into()));
        let memory = self.add_to_context(size, false)?;
        self.fill_table(constant, self.shared.map.range(memory).start)?;
        self.shared.tables.insert(constant, memory);
        Ok(memory)
    }

    /// Writes a constant at an offset in the context, and gives the offset after it.
    fn fill_table(&mut self, constant: ConstId, mut offset: usize) -> Lowered<usize> {
        let Const { ty, kind } = self.s.module().consts[constant].clone();
        match kind {
            ConstKind::Composite(parts) => {
                for &part in parts.iter() {
                    offset = self.fill_table(part, offset)?;
                }
            }
            ConstKind::Null | ConstKind::Undef => offset += own_size(&self.s.module(), ty) as usize,
            _ => {
                for leaf in self.constant(constant)? {
                    let number = self
                        .s
                        .module()
                        .as_number(leaf)
                        .expect("a constant is made of numbers");
                    let bytes = &number.bits.to_le_bytes()[..number.scalar.bytes().max(4) as usize];
                    self.shared.map.context[offset..][..bytes.len()].copy_from_slice(bytes);
                    offset += bytes.len();
                }
            }
        }
        Ok(offset)
    }

    /// A local that only ever holds one constant becomes a table that all invocations read.
    pub(super) fn declare_locals(&mut self) -> Lowered<()> {
        let source = self.source;
        let mut contents: SideTable<InstId, Option<Option<ConstId>>> = SideTable::default();
        if !source.locals.is_empty() {
            for_each_write(source, |root, stored| {
                let stored = stored.and_then(Value::as_const);
                if let Some(local) = root.as_inst() {
                    contents[local] = Some(if contents[local].is_none_or(|old| old == stored) {
                        stored
                    } else {
                        None
                    })
                }
            });
        }
        for &local in &source.locals {
            self.s.folder().b.span = source.insts[local].span;
            let (_, ty) = self
                .s
                .module()
                .types
                .as_pointer(source.insts[local].ty)
                .expect("a variable is a pointer");
            self.pointers[local] = Some(match contents[local].flatten() {
                Some(constant) => Pointer::new(self.s, Space::Table, self.table(constant)?, ty),
                None => Pointer::to_own(self.s, self.add_own(ty)?, ty),
            });
        }
        Ok(())
    }

    pub(super) fn initialize_private_globals(&mut self) -> Lowered<()> {
        let initializer = |(id, global): (GlobalId, &Global)| {
            Some((
                id,
                global
                    .initializer
                    .filter(|_| global.class == StorageClass::Private)?,
            ))
        };
        let initializers: Vec<_> = self
            .s
            .module()
            .globals
            .iter()
            .filter_map(initializer)
            .filter(|&(id, _)| self.shared.written[id])
            .collect();
        for (id, constant) in initializers {
            let pointer = self.global(id)?;
            self.store_constant(&pointer, constant)?;
        }
        Ok(())
    }

    pub(super) fn global(&mut self, id: GlobalId) -> Lowered<Pointer> {
        let (ty, space) = {
            let module = self.s.module();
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
                    })
                }
                StorageClass::Uniform | StorageClass::PushConstant => Ok(Space::Fixed),
                StorageClass::StorageBuffer | StorageClass::Workgroup | StorageClass::Output => {
                    Ok(Space::Shared)
                }
                StorageClass::Private
                    if global.initializer.is_some() && !self.shared.written[id] =>
                {
                    Ok(Space::Table)
                }
                StorageClass::Private => Ok(Space::Own),
                other => Err(other),
            };
            (ty, space)
        };
        let space = space.map_err(|class| match class {
            StorageClass::UniformConstant => {
                self.unsupported("a pointer to a descriptor as a value")
            }
            _ => self.unsupported(format_args!("variables of the storage class {class:?}")),
        })?;
        let memory = match self.shared.globals.get(&id) {
            Some(&memory) => memory,
            None => self.allot(id, space, ty)?,
        };
        self.shared.globals.insert(id, memory);
        Ok(Pointer::new(self.s, space, memory, ty))
    }

    fn allot(&mut self, id: GlobalId, space: Space, ty: Type) -> Lowered<u32> {
        let global = self.s.module().globals[id].clone();
        let name = self.s.module().global_name(id).to_string();
        let block = self.s.module().types.without_arrays(ty);
        let size = |this: &Self, ty| Placed::new(ty).layout(&this.s.module()).size;
        match (space, global.class, global.initializer) {
            (Space::BuiltIn(_), ..) => Ok(crate::kernel::NOWHERE),
            (Space::Table, _, Some(constant)) => self.table(constant),
            (Space::Own, ..) => self.add_own(ty),
            (_, StorageClass::Workgroup, initializer) => {
                self.check_lengths(ty)?;
                let memory = self.workgroup_memory(ty)?;
                self.shared.map.zeroed.extend(initializer.map(|_| memory));
                Ok(memory)
            }
            (_, StorageClass::Output, _) => {
                let memory = self.add_to_context(size(self, ty).next_multiple_of(4), true)?;
                Ok(*self.shared.map.exchange.insert(memory))
            }
            (_, StorageClass::PushConstant, _) => {
                let memory = self.add_to_context(size(self, ty), false)?;
                self.shared.map.push_constants.push(memory);
                self.shared.map.resources.push(Resource {
                    slot: None,
                    name,
                    least_bytes: size(self, ty),
                    elements: 1,
                });
                Ok(memory)
            }
            _ => {
                let (set, binding) = global.set_and_binding().unwrap_or((0, 0));
                let slot = Slot { set, binding };
                self.shared.map.resources.push(Resource {
                    slot: Some(slot),
                    name,
                    least_bytes: size(self, block),
                    elements: self
                        .s
                        .module()
                        .part_count(ty)
                        .filter(|_| block != ty)
                        .unwrap_or(1),
                });
                if block == ty {
                    return Ok(self.shared.map.add(Memory::Buffer(slot)));
                }
                let run = self.add_to_context(8, false)?;
                self.shared.map.arrays.push((slot, run));
                Ok(run)
            }
        }
    }

    /// Workgroup variables that are blocks all start at one address.
    fn workgroup_memory(&mut self, ty: Type) -> Lowered<u32> {
        let size = |ty| Placed::new(ty).layout(&self.s.module()).size;
        let is_block = |&ty: &Type| {
            let types = &self.s.module().types;
            let definition = types.as_struct(types.without_arrays(ty));
            definition.is_some_and(|block| block.decorations.has(Decoration::Block))
        };
        if !is_block(&ty) {
            return self.add_to_context(size(ty), true);
        } else if let Some(memory) = self.shared.aliased {
            return Ok(memory);
        }
        let module = self.s.module();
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
        let memory = self.add_to_context(largest.unwrap_or(0), true)?;
        Ok(*self.shared.aliased.insert(memory))
    }
}
