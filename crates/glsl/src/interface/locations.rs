//! Gives out locations, with the numbers that glslang would give.

use std::ops::Range;

use glisten_caps::Stage;

use crate::Options;
use crate::tree::*;

impl Program {
    /// Before linking: where the globals are declared that have neither a binding nor a location.
    pub fn unnumbered(&self) -> impl Iterator<Item = glisten_base::Span> {
        let is_open = |var: &&Var| {
            [Layout::Binding, Layout::Location]
                .iter()
                .all(|&id| var.qualifiers.layout(id).is_none())
        };
        self.globals
            .iter()
            .map(|&id| &self.vars[id])
            .filter(is_open)
            .map(|var| var.span)
    }
}

fn set(var: &mut Var, id: Layout, value: u32) {
    var.qualifiers.layout.push(LayoutItem {
        id,
        value,
        span: var.span,
    });
}

/// The globals with a binding come first, then those with a set, each in the order of declaration.
fn in_order(program: &Program) -> Vec<VarId> {
    let mut ids: Vec<_> = program
        .globals
        .iter()
        .copied()
        .filter(|&id| program.vars[id].role == Role::Global)
        .collect();

    ids.sort_by_key(|&id| {
        [Layout::Binding, Layout::Set]
            .map(|item| program.vars[id].qualifiers.layout(item).is_none())
    });
    ids
}

/// The locations that the shader gives itself, by the kind of variable.
fn given_locations(program: &Program) -> Vec<(Storage, Range<u32>)> {
    let mut given = Vec::new();
    for &id in &program.globals {
        let var = &program.vars[id];
        let storage = var.qualifiers.storage;
        let ty = program.per_vertex_type(var);
        let members = program
            .types
            .as_struct(ty)
            .map_or(&[][..], |block| &block.fields);
        let parts = members.iter().map(|field| (&field.qualifiers, field.ty));
        for (qualifiers, ty) in parts.chain([(&var.qualifiers, ty)]) {
            if let Some(first) = qualifiers.layout(Layout::Location) {
                given.push((
                    storage,
                    first..first.saturating_add(location_count(program, storage, ty)),
                ));
            }
        }
    }
    given.sort_by_key(|(_, locations)| locations.start);
    given
}

fn location_count(program: &Program, storage: Storage, ty: Ty) -> u32 {
    match storage {
        Storage::Uniform => program.uniform_location_count(ty),
        _ => program.location_count(
            ty,
            (storage, program.stage()) == (Storage::In, Stage::Vertex),
        ),
    }
}

/// Counts up from zero, and steps over the locations that are given.
pub(super) fn assign(program: &mut Program, options: &Options) {
    let given = given_locations(program);
    let mut input = 0;
    let mut output = 0;
    let mut uniform = options.numbering.uniform_base;
    for id in in_order(program) {
        let var = &program.vars[id];
        let ty = program.per_vertex_type(var);
        let qualifiers = &var.qualifiers;
        let members = program
            .types
            .as_struct(program.types.without_arrays(ty))
            .map_or(&[][..], |block| &block.fields);
        let is_placed = |q: &Qualifiers| {
            q.layout(Layout::Location).is_some() || !q.spirv().decorations.0.is_empty()
        };
        if is_placed(qualifiers)
            || members
                .iter()
                .any(|field| !field.qualifiers.spirv().decorations.0.is_empty())
        {
            continue;
        }
        let has_placed_members = members.iter().any(|field| is_placed(&field.qualifiers));
        let is_loose = !program.is_block(ty)
            && !program.dialect.is_vulkan()
            && program.types.without_arrays(ty) != Ty::Opaque(Opaque::AtomicCounter);
        let storage = qualifiers.storage;
        let next = match storage {
            Storage::In => &mut input,
            Storage::Out => &mut output,
            Storage::Uniform if is_loose => {
                let named = options
                    .numbering
                    .uniform_locations
                    .iter()
                    .find(|entry| var.name.is_some_and(|name| program.name(name) == entry.0));
                if let Some(&(_, location)) = named {
                    set(&mut program.vars[id], Layout::Location, location);
                    continue;
                }
                &mut uniform
            }
            _ => continue,
        };
        let count = location_count(program, storage, ty);
        // A block whose members have locations takes none itself, but still moves the count.
        if !has_placed_members {
            for (other, taken) in &given {
                if *other == storage
                    && *next < taken.end
                    && taken.start < next.saturating_add(count)
                {
                    *next = taken.end;
                }
            }
            set(&mut program.vars[id], Layout::Location, *next);
        }
        *next = next.saturating_add(count);
    }
}
