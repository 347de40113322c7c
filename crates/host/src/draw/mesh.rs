//! The vertex buffer of a mesh, and which inputs of a vertex shader take their attributes.

use std::sync::Arc;

use glam::{DMat4, DVec3};
use glisten_base::HashMap;
use glisten_device::image::Format;
use glisten_device::rays::{Geometry, InstanceDescription, Primitives, Triangles};
use glisten_device::state::{Attribute, Rate};
use glisten_device::{Device, Memory};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::{Global, Module};

use super::Row;
use super::obj::{self, Corner};
use super::uniforms::plain_name;
use crate::Result;

/// For each attribute, by its usual location: what its name may contain, its offset and its format.
const ATTRIBUTES: [(&[&str], usize, Format); 4] = [
    (&["pos"], 0, Format::R32G32B32_SFLOAT),
    (&["norm"], 12, Format::R32G32B32_SFLOAT),
    (&["uv", "tex"], 24, Format::R32G32_SFLOAT),
    (&["col"], 32, Format::R32G32B32_SFLOAT),
];

type Vertex = [f32; 11];

/// So many radii from the origin, 32-bit positions have only 14 bits left for a mesh's shape.
const FAR: f64 = 1024.0;

/// Its clones share their buffers.
#[derive(Clone, Debug)]
pub struct Mesh {
    vertices: Arc<[Vertex]>,
    pub(super) indices: Arc<[u32]>,
    /// The centre and the radius of a sphere around it.
    pub(super) bounds: (DVec3, f64),
}

impl Mesh {
    /// Normals that the file lacks are made smooth. A mesh that lies far from the origin is moved there.
    pub fn from_obj(text: &str) -> Result<Mesh> {
        let (corners, indices) = obj::read(text)?;
        let points = || corners.iter().map(|corner| corner.position);
        let (least, most) = points()
            .reduce(DVec3::min)
            .zip(points().reduce(DVec3::max))
            .ok_or("the OBJ file has no faces")?;
        let centre = least.midpoint(most);
        let radius = points()
            .map(|point| point.distance(centre))
            .fold(f64::from(f32::MIN_POSITIVE), f64::max);
        let origin = if centre.length() > FAR * radius {
            centre
        } else {
            DVec3::ZERO
        };

        let smooth = if corners.iter().all(|corner| corner.normal.is_some()) {
            HashMap::default()
        } else {
            smooth_normals(&corners, &indices)
        };
        let vertex = |corner: &Corner| {
            let [x, y, z] = (corner.position - origin).to_array();
            let normal = corner.normal.unwrap_or_else(|| {
                let sum = smooth.get(&key(corner.position));
                sum.map_or(DVec3::Y, |sum| sum.normalize_or(DVec3::Y))
            });
            let [nx, ny, nz] = normal.to_array();
            // The format counts v from the bottom of a picture, and Vulkan from its top.
            let [u, v] = corner.uv.map_or([0.0; 2], |uv| [uv.x, 1.0 - uv.y]);
            let [r, g, b] = corner.color.unwrap_or(DVec3::ONE).to_array();
            [x, y, z, nx, ny, nz, u, v, r, g, b].map(|value| value as f32)
        };
        Ok(Mesh {
            vertices: corners.iter().map(vertex).collect(),
            indices: indices.into(),
            bounds: (centre - origin, radius),
        })
    }

    /// What a web page draws for a shader that fills its canvas.
    pub(super) fn square() -> Mesh {
        let vertex = |[u, v]: [f32; 2]| {
            let [x, y] = [2.0 * u - 1.0, 1.0 - 2.0 * v];
            [x, y, 0.0, 0.0, 0.0, 1.0, u, v, 1.0, 1.0, 1.0]
        };
        Mesh {
            vertices: [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]
                .map(vertex)
                .into(),
            indices: [0, 1, 2, 0, 2, 3].into(),
            bounds: (DVec3::ZERO, std::f64::consts::SQRT_2),
        }
    }

    /// The top level, with one opaque instance that `model` places, and the bottom level.
    pub(super) fn structures(&self, device: &Device, model: DMat4) -> Result<[Memory; 2]> {
        let (_vertices, vertices) = device.upload(&self.vertices)?;
        let (_indices, indices) = device.upload(&self.indices)?;
        let geometry = Geometry {
            primitives: Primitives::Triangles(Triangles {
                format: Format::R32G32B32_SFLOAT,
                vertices,
                stride: size_of::<Vertex>() as u64,
                indices,
                index_bytes: 4,
                transform: 0,
            }),
            is_opaque: true,
        };
        let bottom = device.build_structure(&[(geometry, self.indices.len() as u32 / 3)])?;
        let instance = InstanceDescription {
            transform: [0, 1, 2].map(|row| model.row(row).as_vec4().to_array()),
            ..InstanceDescription::of(bottom.address().unwrap_or(0))
        };
        Ok([device.build_top_level(&[instance])?, bottom])
    }

    pub(super) fn vertex_bytes(&self, first_row: Row) -> Vec<u8> {
        let mut vertices = self.vertices.to_vec();
        if first_row == Row::Bottom {
            for [.., v, _, _, _] in &mut vertices {
                *v = 1.0 - *v;
            }
        }
        bytemuck::cast_slice(&vertices).into()
    }
}

/// For each position, the sum of the normals of the faces that meet there, each weighted by its area.
fn smooth_normals(corners: &[Corner], indices: &[u32]) -> HashMap<[u64; 3], DVec3> {
    let mut sums = HashMap::<_, DVec3>::default();
    for face in indices.as_chunks().0 {
        let positions @ [a, b, c] = face.map(|index| corners[index as usize].position);
        for position in positions {
            *sums.entry(key(position)).or_default() += (b - a).cross(c - a);
        }
    }
    sums
}

/// Adding zero makes the two zeros one.
fn key(position: DVec3) -> [u64; 3] {
    (position + 0.0).to_array().map(f64::to_bits)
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
        if global.class != StorageClass::Input {
            return None;
        }
        let location = global.decorations.literal(Decoration::Location)?;
        let named = global
            .name
            .and_then(|name| usual_location(&module.names[name]));
        let &(_, offset, format) = ATTRIBUTES.get(named.unwrap_or(location) as usize)?;
        Some(Attribute {
            location,
            format,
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
