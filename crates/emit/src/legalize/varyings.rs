//! Lays the inputs or outputs of a stage out as a struct with one scalar or vector for each location.

use glisten_base::limits;
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;
use glisten_targets::languages::interface::INTERPOLATION;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse};

/// In the order of members. Direct3D matches stages by order, so what only one may have comes last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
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
        (leaf.place, leaf.component) = (Place::Location(*location, index), component);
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

/// The struct, and for each leaf its member and, if it shares that or starts late, its first component.
pub fn gather(
    shader: &mut Shader,
    leaves: &[&Leaf],
    class: StorageClass,
) -> (Type, Vec<(u32, Option<u32>)>) {
    let stage = shader.support.stage;
    let language = shader.support.language;
    let module = &mut shader.module;
    let is_interpolated = (stage == Stage::Fragment) == (class == StorageClass::Input);
    let mut places: Vec<Place> = leaves.iter().map(|leaf| leaf.place).collect();
    places.sort();
    places.dedup();
    let has_two_sources = places
        .iter()
        .any(|place| matches!(place, Place::Location(_, 1..)));
    let member_at = |&place: &Place| {
        let sharing: Vec<&&Leaf> = leaves.iter().filter(|leaf| leaf.place == place).collect();
        let end = sharing
            .iter()
            .map(|leaf| leaf.component as u8 + leaf.ty.shape().map_or(0, |shape| shape.rows))
            .max();
        let first = sharing[0];
        let ty = first
            .ty
            .component()
            .zip(end)
            .map_or(first.ty, |(scalar, rows)| Type::vector(scalar, rows));
        let mut member = member(module, &first.name, ty);
        let Place::Location(location, index) = place else {
            return Member {
                decorations: first.decorations.clone(),
                ..member
            };
        };
        member.decorations.add(Decoration::Location, &[location]);
        if has_two_sources {
            member.decorations.add(Decoration::Index, &[index]);
        }
        // Metal's vertex functions say nothing of interpolation.
        for &(kind, _) in INTERPOLATION
            .iter()
            .filter(|_| is_interpolated && (language != Language::Msl || stage == Stage::Fragment))
        {
            if first.decorations.has(kind)
                || kind == Decoration::Flat && ty.component().is_some_and(Scalar::is_integer)
            {
                member.decorations.add(kind, &[]);
            }
        }
        member
    };
    let members: Vec<Member> = places.iter().map(member_at).collect();
    let position = |leaf: &&Leaf| {
        let index = places
            .binary_search(&leaf.place)
            .expect("every place has a member");
        (
            index as u32,
            (members[index].ty != leaf.ty).then_some(leaf.component),
        )
    };
    let positions = leaves.iter().map(position).collect();
    let stage_name = if stage == Stage::Vertex {
        "Vertex"
    } else {
        "Fragment"
    };
    (
        add_struct(module, &format!("{stage_name}{class:?}"), members),
        positions,
    )
}
