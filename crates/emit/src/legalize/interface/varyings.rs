//! Lays the inputs or outputs of a stage out as a struct with one scalar or vector for each location.

use glisten_base::limits;
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;
use glisten_targets::languages::interface::INTERPOLATION;

use crate::edit::*;
use crate::legalize::hull::is_per_patch;
use crate::pipeline::Agreed;
use crate::shader::{Shader, is_between_stages};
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
    /// Its index, where its member is an array of which it is one element.
    pub element: Option<u32>,
}

/// How often a stage has a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rate {
    Vertex,
    Patch,
    Primitive,
}

impl Rate {
    pub fn of(shader: &Shader, variable: GlobalId) -> Rate {
        let module = &shader.module;
        let is_of_primitive =
            matches!(
                built_in(&module.globals[variable].decorations),
                Some(
                    BuiltIn::PrimitiveId
                        | BuiltIn::Layer
                        | BuiltIn::ViewportIndex
                        | BuiltIn::CullPrimitiveEXT
                        | BuiltIn::PrimitiveShadingRateKHR
                )
            ) || interface::has_throughout(module, variable, Decoration::PerPrimitiveEXT);
        if shader.support.stage == Stage::Mesh && is_of_primitive {
            Rate::Primitive
        } else if is_per_patch(module, variable) {
            Rate::Patch
        } else {
            Rate::Vertex
        }
    }
}

pub fn flatten(shader: &Shader, variable: GlobalId, leaves: &mut Vec<Leaf>) -> Legal {
    let module = &shader.module;
    let global = &module.globals[variable];
    let name = global.name.map_or("", |name| &module.names[name]).into();
    let ty = super::per_vertex_type(shader, variable);
    let decorations = global.decorations.clone();
    let whole = Leaf {
        variable,
        path: Vec::new(),
        ty,
        name,
        place: Place::Location(0, 0),
        component: 0,
        decorations,
        element: None,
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

/// Where a leaf is in the struct.
pub struct Position {
    pub member: u32,
    /// The leaf's first component, if it is not the whole member.
    pub component: Option<u32>,
}

/// The struct, and the position of each leaf.
///
/// Direct3D packs a stage's members into registers in order, and matches stages by register. So in HLSL each
/// location up to the last is a member with four components, whatever the other stage declares. In a pipeline, each
/// that the two have agreed on is. `other_rates` are the locations that are in another struct.
pub fn gather(
    shader: &mut Shader,
    leaves: &[&Leaf],
    class: StorageClass,
    rate: Rate,
    other_rates: &[u32],
) -> Legal<(Type, Vec<Position>)> {
    let stage = shader.support.stage;
    let language = shader.language();
    let module = &mut shader.module;
    let neighbours = &shader.neighbours;
    let is_passed_on = is_between_stages(stage, class);
    let fills_registers = language == Language::Hlsl && is_passed_on;
    let rate_of = |agreed: &Agreed| {
        if agreed.decorations.has(Decoration::Patch) {
            Rate::Patch
        } else if stage == Stage::Mesh && agreed.decorations.has(Decoration::PerPrimitiveEXT) {
            Rate::Primitive
        } else {
            Rate::Vertex
        }
    };
    let agreed = neighbours.agreed(class);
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
            if agreed.is_none() && rate == Rate::Vertex {
                let gaps = (0..location).filter(|earlier| !other_rates.contains(earlier));
                places.extend(gaps.map(|earlier| Place::Location(earlier, 0)));
            }
        }
    }
    if fills_registers {
        let own = agreed
            .into_iter()
            .flatten()
            .filter(|agreed| rate_of(agreed) == rate);
        places.extend(own.map(|agreed| Place::Location(agreed.location, 0)));
    }
    places.sort();
    places.dedup();
    let has_two_sources = places
        .iter()
        .any(|place| matches!(place, Place::Location(_, 1..)));
    // Metal's vertex functions say nothing of interpolation.
    let says_interpolation = is_passed_on
        && rate != Rate::Patch
        && (language != Language::Msl || stage == Stage::Fragment);

    let mut members = Vec::new();
    for &place in &places {
        let sharing: Vec<&Leaf> = leaves
            .iter()
            .copied()
            .filter(|leaf| leaf.place == place)
            .collect();
        let mut member = shared_member(module, &sharing);
        if let Place::Location(location, index) = place {
            let mut own = std::mem::take(&mut member.decorations);
            let is_per_vertex = own.has(Decoration::PerVertexKHR);
            if let Some(agreed) = neighbours.at(class, location) {
                member.ty = agreed.ty;
                own = agreed.decorations.clone();
            }
            if is_per_vertex || own.has(Decoration::PerPrimitiveEXT) {
                own = Decorations::default();
                own.add(Decoration::Flat, &[]);
            }
            let scalar = member.ty.component().expect("a location holds numbers");
            if fills_registers && agreed.is_none() {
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
    let owner = match (rate, stage) {
        (Rate::Patch, _) => "Patch",
        (Rate::Primitive, _) => "Primitive",
        (_, Stage::Vertex) => "Vertex",
        (_, Stage::TessControl) => "Hull",
        (_, Stage::TessEvaluation) => "Domain",
        (_, Stage::Geometry) => "Geometry",
        (_, Stage::Mesh) => "Mesh",
        _ => "Fragment",
    };
    let ty = add_struct(module, &format!("{owner}{class:?}"), members);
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
