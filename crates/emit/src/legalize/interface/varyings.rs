//! Lays the inputs or outputs of a stage out as a struct with one scalar or vector for each location.

use glisten_base::limits;
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;
use glisten_targets::languages::interface::INTERPOLATION;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse, refuse_with};

/// Direct3D has 32 registers between stages, and the first is the position's.
const HLSL_LOCATIONS: u32 = 31;

/// In the order of members. Direct3D matches stages by order, so what only one may have comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    First,
    /// With the index of a dual-source output.
    Location(u32, u32),
    BuiltIn {
        is_last: bool,
        built_in: BuiltIn,
        index: u32,
    },
}

/// A part of a variable that has one place.
pub struct Leaf {
    pub variable: GlobalId,
    pub path: Vec<u32>,
    pub ty: Type,
    pub name: String,
    pub place: Place,
    pub component: u32,
    pub decorations: Decorations,
}

pub fn flatten(module: &Module, variable: GlobalId, leaves: &mut Vec<Leaf>) -> Legal {
    let global = &module.globals[variable];
    let name = global.name.map_or("", |name| &module.names[name]).into();
    let ty = module.global_type(variable);
    let decorations = global.decorations.clone();
    let whole = Leaf {
        variable,
        path: Vec::new(),
        ty,
        name,
        place: Place::Location(0, 0),
        component: 0,
        decorations,
    };
    descend(
        module,
        whole,
        &mut global
            .decorations
            .literal(Decoration::Location)
            .unwrap_or(0),
        leaves,
    )
}

fn descend(module: &Module, mut leaf: Leaf, location: &mut u32, leaves: &mut Vec<Leaf>) -> Legal {
    if let Some(shape) = leaf.ty.shape().filter(|shape| !shape.is_matrix()) {
        if shape.scalar.bits() == 64 {
            return refuse(
                module.globals[leaf.variable].span,
                "a 64-bit input or output",
            );
        }
        let [index, component] = [Decoration::Index, Decoration::Component]
            .map(|kind| leaf.decorations.literal(kind).unwrap_or(0));
        if component.saturating_add(shape.rows.into()) > 4 {
            return refuse(
                module.globals[leaf.variable].span,
                "a component past the end of its location",
            );
        }
        leaf.place = Place::Location(*location, index);
        leaf.component = component;
        if !limits::VARYING_SCALARS.allows(leaves.len()) {
            return refuse(
                module.globals[leaf.variable].span,
                "so many inputs and outputs",
            );
        }
        *location = location.saturating_add(1);
        leaves.push(leaf);
        return Ok(());
    }
    for index in 0..default_count(module, leaf.ty).unwrap_or(0) {
        let member = module
            .types
            .as_struct(leaf.ty)
            .map(|definition| &definition.members[index as usize]);
        let mut decorations = member
            .map(|member| member.decorations.clone())
            .unwrap_or_default();
        *location = decorations
            .literal(Decoration::Location)
            .unwrap_or(*location);
        decorations.0.extend(leaf.decorations.0.iter().cloned());
        let own = member
            .and_then(|member| member.name)
            .map_or_else(|| index.to_string(), |name| module.names[name].into());
        let name = if leaf.name.is_empty() {
            own
        } else {
            format!("{}_{own}", leaf.name)
        };
        let path = [&leaf.path[..], &[index]].concat();
        let ty = module.types.part(leaf.ty, index).expect("it has the part");
        descend(
            module,
            Leaf {
                path,
                ty,
                name,
                decorations,
                ..leaf
            },
            location,
            leaves,
        )?;
    }
    Ok(())
}

/// Whether variables of a class go between stages, and not from vertex buffers or to attachments.
pub fn is_interpolated(stage: Stage, class: StorageClass) -> bool {
    (stage == Stage::Fragment) == (class == StorageClass::Input)
}

/// Where a leaf is in the struct.
pub struct Position {
    pub member: u32,
    /// The leaf's first component, if it is not the whole member.
    pub component: Option<u32>,
}

/// The struct, and the position of each leaf.
///
/// Direct3D packs a stage's members into registers in order, and matches stages by register. So in HLSL each
/// location up to the last is a member with four components, whatever the other stage declares.
pub fn gather(
    shader: &mut Shader,
    leaves: &[&Leaf],
    class: StorageClass,
) -> Legal<(Type, Vec<Position>)> {
    let stage = shader.support.stage;
    let language = shader.language();
    let module = &mut shader.module;
    let fills_registers = language == Language::Hlsl && is_interpolated(stage, class);
    let mut places: Vec<Place> = leaves.iter().map(|leaf| leaf.place).collect();
    for leaf in leaves {
        if fills_registers && let Place::Location(location, _) = leaf.place {
            if location >= HLSL_LOCATIONS {
                return refuse_with(
                    module.globals[leaf.variable].span,
                    format!("location {location} between stages"),
                    "Direct3D has registers for locations 0 to 30",
                );
            }
            places.extend((0..location).map(|earlier| Place::Location(earlier, 0)));
        }
    }
    places.sort();
    places.dedup();
    let has_two_sources = places
        .iter()
        .any(|place| matches!(place, Place::Location(_, 1..)));
    // Metal's vertex functions say nothing of interpolation.
    let says_interpolation =
        is_interpolated(stage, class) && (language != Language::Msl || stage == Stage::Fragment);

    let mut members = Vec::new();
    for &place in &places {
        let sharing: Vec<&Leaf> = leaves
            .iter()
            .copied()
            .filter(|leaf| leaf.place == place)
            .collect();
        let mut member = shared_member(module, &sharing);
        if let Place::Location(location, index) = place {
            let own = std::mem::take(&mut member.decorations);
            let scalar = member.ty.component().expect("a location holds numbers");
            if fills_registers {
                member.ty = Type::vector(scalar, 4);
            }
            member.decorations.add(Decoration::Location, &[location]);
            if has_two_sources {
                member.decorations.add(Decoration::Index, &[index]);
            }
            for &(kind, _) in INTERPOLATION {
                let applies = own.has(kind) || kind == Decoration::Flat && scalar.is_integer();
                if says_interpolation && applies {
                    member.decorations.add(kind, &[]);
                }
            }
        }
        members.push(member);
    }
    let position = |leaf: &&Leaf| {
        let index = places
            .binary_search(&leaf.place)
            .expect("every place has a member");
        Position {
            member: index as u32,
            component: (members[index].ty != leaf.ty).then_some(leaf.component),
        }
    };
    let positions = leaves.iter().map(position).collect();
    let stage_name = if stage == Stage::Vertex {
        "Vertex"
    } else {
        "Fragment"
    };
    let ty = add_struct(module, &format!("{stage_name}{class:?}"), members);
    Ok((ty, positions))
}

/// A member that is wide enough for the leaves of one place, with the first one's name and decorations.
fn shared_member(module: &mut Module, leaves: &[&Leaf]) -> Member {
    let Some(first) = leaves.first() else {
        return member(module, "unused", Type::F32);
    };
    let mut ty = first.ty;
    if let Some(scalar) = first.ty.component() {
        let end =
            |leaf: &&Leaf| leaf.component as u8 + leaf.ty.shape().map_or(0, |shape| shape.rows);
        ty = Type::vector(scalar, leaves.iter().map(end).max().unwrap_or(1));
    }
    Member {
        decorations: first.decorations.clone(),
        ..member(module, &first.name, ty)
    }
}
