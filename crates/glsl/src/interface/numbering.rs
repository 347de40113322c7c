//! Gives out and shifts sets, bindings and locations, with the numbers that glslang would give.

use std::collections::BTreeSet;
use std::ops::Range;

use glisten_base::{Diagnostic, SideTable};
use glisten_caps::{Client, Stage};

use crate::tree::*;
use crate::{Options, ResourceClass};

pub(super) fn assign(program: &mut Program, options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    let numbering = &options.numbering;
    if program.dialect.client.is_none() {
        return;
    }
    if numbering.auto_bindings
        || numbering.auto_locations
        || !numbering.shifts.is_empty()
        || !numbering.default_sets.is_empty()
    {
        assign_bindings(program, options, diagnostics);
    }
    if numbering.auto_locations {
        assign_locations(program, options);
    }
}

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

fn class_of(program: &Program, var: &Var) -> Option<ResourceClass> {
    let element = program.types.without_arrays(var.ty);
    Some(match (var.qualifiers.storage, element) {
        _ if !var.qualifiers.is_descriptor() || program.is_dropped(var) => return None,
        (Storage::Buffer, _) => ResourceClass::StorageBuffer,
        (_, Ty::Opaque(Opaque::Sampler { .. })) => ResourceClass::Sampler,
        (_, Ty::Opaque(Opaque::AccelerationStructure)) => ResourceClass::AccelerationStructure,
        (_, Ty::Opaque(Opaque::Image(image))) => match image.kind {
            ImageKind::Storage => ResourceClass::Image,
            ImageKind::Combined => ResourceClass::CombinedSampler,
            _ => ResourceClass::Texture,
        },
        (_, Ty::Generic(_)) => ResourceClass::Image,
        // A loose struct of OpenGL's has no use for a binding, but takes one.
        (_, Ty::Struct(_)) => ResourceClass::UniformBuffer,
        _ => return None,
    })
}

/// The globals that the entry point can reach, and the gathered blocks, which all stages share.
pub(crate) fn live_globals(program: &Program) -> SideTable<VarId, bool> {
    let mut live = program.vars.table(false);
    let mut seen = program.functions.table(false);
    for &id in program.initializer_uses.iter().chain(&program.gathered) {
        live[id] = true;
    }
    let mut work: Vec<_> = program
        .entry
        .into_iter()
        .chain(program.initializer_calls.iter().map(|call| call.0))
        .collect();
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut seen[id], true) {
            for &var in &program.functions[id].uses {
                live[var] = true;
            }
            work.extend(program.functions[id].calls.iter().map(|call| call.0));
        }
    }
    live
}

fn assign_bindings(program: &mut Program, options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    let numbering = &options.numbering;
    let stage = program.dialect.stage;
    let live = live_globals(program);
    let default_set = numbering
        .default_sets
        .iter()
        .rfind(|(only, _)| only.is_none_or(|only| only == stage))
        .map(|entry| entry.1);
    let mut taken = BTreeSet::new();
    for id in in_order(program) {
        let var = &program.vars[id];

        let descriptor_set = var
            .qualifiers
            .layout(Layout::Set)
            .or(default_set)
            .unwrap_or(0);
        let Some(class) = class_of(program, var) else {
            if var.qualifiers.is_descriptor() {
                set(&mut program.vars[id], Layout::Set, descriptor_set);
            }
            continue;
        };
        let base = numbering.shift(class, stage, descriptor_set).unwrap_or(0);
        // In OpenGL each element of an array takes a binding.
        let count = if program.dialect.client == Some(Client::OpenGl) {
            program.flat_length(var.ty).min(1 << 16)
        } else {
            1
        };
        let space = (
            descriptor_set,
            numbering.bindings_per_class.then_some(class as u8),
        );
        let slots =
            |first: u32| (first..first.saturating_add(count)).map(move |binding| (space, binding));
        let binding = match var.qualifiers.layout(Layout::Binding) {
            Some(given) => given.checked_add(base),
            None if numbering.auto_bindings && live[id] => {
                (base..u32::MAX).find(|&first| slots(first).all(|slot| !taken.contains(&slot)))
            }
            None => {
                set(&mut program.vars[id], Layout::Set, descriptor_set);
                continue;
            }
        };
        let Some(binding) = binding.filter(|&binding| binding < 0xffff || numbering.unlimited)
        else {
            diagnostics.push(Diagnostic::error(
                var.span,
                "the shifted binding is too large",
            ));
            continue;
        };
        taken.extend(slots(binding));
        set(&mut program.vars[id], Layout::Binding, binding);
        set(&mut program.vars[id], Layout::Set, descriptor_set);
    }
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
fn assign_locations(program: &mut Program, options: &Options) {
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
