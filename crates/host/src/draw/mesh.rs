//! Triangles from a Wavefront OBJ file, and which inputs of a vertex shader take their attributes.

use glam::{DVec3, Vec3};
use glisten_base::HashMap;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::{Global, Module};
use glisten_raster::state::{Attribute, Rate};

use super::uniforms::plain_name;
use crate::Result;

/// For each attribute, by its usual location: what its name may contain, its offset and its format.
const ATTRIBUTES: [(&[&str], usize, &str); 4] = [
    (&["pos"], 0, "R32G32B32_SFLOAT"),
    (&["norm"], 12, "R32G32B32_SFLOAT"),
    (&["uv", "tex"], 24, "R32G32_SFLOAT"),
    (&["col"], 32, "R32G32B32_SFLOAT"),
];

type Vertex = [f32; 11];

#[derive(Clone, Debug)]
pub struct Mesh {
    vertices: Vec<Vertex>,
    pub(super) indices: Vec<u32>,
    /// The centre and the radius of a sphere around it.
    pub(super) bounds: (DVec3, f64),
}

impl Mesh {
    /// Materials, points and lines are left out. Normals that the file lacks are made smooth.
    pub fn from_obj(text: &str) -> Result<Mesh> {
        let mut vertices = Vec::new();
        let mut indices = Vec::new();
        for tobj::Model { mesh, .. } in load(text)? {
            indices.extend(
                mesh.indices
                    .iter()
                    .map(|index| index + vertices.len() as u32),
            );
            let positions: Vec<Vec3> = mesh
                .positions
                .as_chunks()
                .0
                .iter()
                .map(|&position| position.into())
                .collect();
            let normals = if mesh.normals.len() == mesh.positions.len() {
                mesh.normals
            } else {
                smooth_normals(&positions, &mesh.indices)
            };
            vertices.extend(positions.iter().enumerate().map(|(at, &Vec3 { x, y, z })| {
                let triple = |all: &[f32]| all.as_chunks().0.get(at).copied().unwrap_or([1.0; 3]);
                let [nx, ny, nz] = triple(&normals);
                let [r, g, b] = triple(&mesh.vertex_color);
                // The format counts v from the bottom of a picture, and Vulkan from its top.
                let [u, v] = mesh
                    .texcoords
                    .as_chunks()
                    .0
                    .get(at)
                    .map_or([0.0; 2], |&[u, v]| [u, 1.0 - v]);
                [x, y, z, nx, ny, nz, u, v, r, g, b]
            }));
        }
        let points = || {
            vertices
                .iter()
                .map(|vertex: &Vertex| Vec3::from_slice(vertex).as_dvec3())
        };
        if !points().all(DVec3::is_finite) {
            return Err("a position is not a finite number".into());
        }
        let corners = points().reduce(DVec3::min).zip(points().reduce(DVec3::max));
        let centre = corners
            .map(|(least, most)| least.midpoint(most))
            .ok_or("the OBJ file has no faces")?;
        let radius = points()
            .map(|point| point.distance(centre))
            .fold(f64::from(f32::MIN_POSITIVE), f64::max);
        Ok(Mesh {
            vertices,
            indices,
            bounds: (centre, radius),
        })
    }

    pub(super) fn vertex_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.vertices)
    }
}

/// The parser's errors have no place, so the line is the first after which the text fails in that way.
fn load(text: &str) -> Result<Vec<tobj::Model>> {
    let options = tobj::LoadOptions {
        single_index: true,
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
    };
    let parse =
        |text: &str| tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(Default::default()));
    parse(text).map(|(models, _)| models).map_err(|error| {
        let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        format!(
            "line {}: {error}",
            1 + ends.partition_point(|&end| parse(&text[..end]).err() != Some(error))
        )
    })
}

/// Each face counts by its area, at every vertex that shares the position of a corner.
fn smooth_normals(positions: &[Vec3], indices: &[u32]) -> Vec<f32> {
    let mut sums = HashMap::<_, Vec3>::default();
    let key = |position: Vec3| position.to_array().map(f32::to_bits);
    for face in indices.as_chunks().0 {
        let corners @ [a, b, c] = face.map(|index| positions[index as usize]);
        for corner in corners {
            *sums.entry(key(corner)).or_default() += (b - a).cross(c - a);
        }
    }
    let normal = |&position| {
        sums.get(&key(position))
            .map_or(Vec3::Y, |sum| sum.normalize_or(Vec3::Y))
    };
    positions
        .iter()
        .flat_map(|position| normal(position).to_array())
        .collect()
}

/// The location of the attribute that a name suggests. `vertex` alone is the position.
pub fn usual_location(name: &str) -> Option<u32> {
    let name = plain_name(name).replace("vertex", "");
    ATTRIBUTES
        .iter()
        .position(|row| name.is_empty() || row.0.iter().any(|part| name.contains(part)))
        .map(|at| at as u32)
}

/// An input takes the attribute that its name suggests, or else the one that is usual at its location.
pub fn attributes(module: &Module) -> Vec<Attribute> {
    let attribute = |global: &Global| {
        let location = global
            .decorations
            .literal(Decoration::Location)
            .filter(|_| global.class == StorageClass::Input)?;
        let named = global
            .name
            .and_then(|name| usual_location(&module.names[name]));
        let &(_, offset, format) = ATTRIBUTES.get(named.unwrap_or(location) as usize)?;
        Some(Attribute {
            location,
            format: super::format(format),
            buffer: 0,
            offset,
            stride: size_of::<Vertex>(),
            rate: Rate::Vertex,
        })
    };
    module
        .globals
        .iter()
        .filter_map(|(_, global)| attribute(global))
        .collect()
}
