//! What a structure is built from, as Vulkan describes it. Bytes that no allocation holds give an inactive primitive.

use bytemuck::{Pod, Zeroable};

use super::bounds::{Bounds, SLACK};
use super::structure::{Instance, Kind, Structure, Transform, map_point};
use crate::image::Format;
use crate::memory::{AddressSpace, Bytes};

#[derive(Clone, Copy)]
pub struct Geometry {
    pub primitives: Primitives,
    pub is_opaque: bool,
}

/// Each `u64` but a stride is a device address.
#[derive(Clone, Copy)]
pub enum Primitives {
    Triangles(Triangles),
    /// Each is its lower corner and its upper.
    Boxes {
        address: u64,
        stride: u64,
    },
    /// An array of [`InstanceDescription`]s, or of their addresses.
    Instances {
        address: u64,
        are_pointers: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Triangles {
    pub format: Format,
    pub vertices: u64,
    pub stride: u64,
    pub indices: u64,
    /// 2 or 4, or 0 without indices.
    pub index_bytes: usize,
    /// Of three rows of four floats; 0 for none.
    pub transform: u64,
}

impl Primitives {
    pub fn kind(&self) -> Kind {
        match self {
            Primitives::Triangles(_) => Kind::Triangles,
            Primitives::Boxes { .. } => Kind::Boxes,
            Primitives::Instances { .. } => Kind::Instances,
        }
    }
}

/// The part of a geometry that is built: `VkAccelerationStructureBuildRangeInfoKHR`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Range {
    pub count: u32,
    /// In bytes, into the indices if there are any, and else into the primitives.
    pub offset: u32,
    pub first_vertex: u32,
    pub transform_offset: u32,
}

type Rows = [[f32; 4]; 3];

/// `VkAccelerationStructureInstanceKHR`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceDescription {
    pub transform: Rows,
    /// Each has 24 bits and then 8.
    pub custom_index_and_mask: u32,
    pub record_offset_and_flags: u32,
    pub structure: u64,
}

impl InstanceDescription {
    /// One that every ray sees, where it is.
    pub fn of(structure: u64) -> InstanceDescription {
        InstanceDescription {
            transform: [0, 1, 2].map(|row| [0, 1, 2, 3].map(|column| f32::from(row == column))),
            custom_index_and_mask: 0xff << 24,
            record_offset_and_flags: 0,
            structure,
        }
    }
}

fn columns(rows: Rows) -> Transform {
    [0, 1, 2, 3].map(|column| rows.map(|row| row[column]))
}

/// By Cramer's rule. A singular map gives numbers that are not finite, and no ray can be moved by those.
fn inverse(transform: &Transform) -> Transform {
    let [x, y, z, shift] = transform.map(|column| column.map(f64::from));
    let cross =
        |a: [f64; 3], b: [f64; 3]| [[1, 2], [2, 0], [0, 1]].map(|[i, j]| a[i] * b[j] - a[j] * b[i]);
    let dot = |a: [f64; 3], b: [f64; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let determinant = dot(x, cross(y, z));
    columns([cross(y, z), cross(z, x), cross(x, y)].map(|row| {
        // Adding zero takes the sign from a zero.
        [row[0], row[1], row[2], -dot(row, shift)].map(|each| (each / determinant + 0.0) as f32)
    }))
}

pub enum Primitive {
    Triangle([[f32; 3]; 3]),
    Box(Bounds),
    Instance(Instance, Bounds),
}

impl Primitive {
    /// Empty if no ray can hit it.
    pub fn bounds(&self) -> Bounds {
        match self {
            Primitive::Triangle(corners) => Bounds::around(corners),
            Primitive::Box(bounds) | Primitive::Instance(_, bounds) => *bounds,
        }
    }
}

/// A geometry whose addresses have been looked up.
pub struct Reader<'a> {
    addresses: &'a AddressSpace<'a>,
    pub geometry: Geometry,
    pub range: Range,
    /// The vertices, boxes or instances.
    data: Bytes<'a>,
    indices: Bytes<'a>,
    transform: Option<Transform>,
}

impl<'a> Reader<'a> {
    pub fn new(addresses: &'a AddressSpace<'a>, geometry: Geometry, range: Range) -> Reader<'a> {
        let moved = |address: u64, offset: u32| addresses.at(address.wrapping_add(offset.into()));
        let mut reader = Reader {
            addresses,
            geometry,
            range,
            data: Bytes::default(),
            indices: Bytes::default(),
            transform: None,
        };
        match geometry.primitives {
            Primitives::Boxes { address, .. } | Primitives::Instances { address, .. } => {
                reader.data = moved(address, range.offset);
            }
            Primitives::Triangles(triangles) => {
                // The geometry's own address need not lie in any allocation.
                let skipped = triangles.stride.wrapping_mul(range.first_vertex.into());
                let first = triangles.vertices.wrapping_add(skipped);
                if triangles.index_bytes == 0 {
                    reader.data = moved(first, range.offset);
                } else {
                    reader.data = addresses.at(first);
                    reader.indices = moved(triangles.indices, range.offset);
                }
                if triangles.transform != 0 {
                    let rows = moved(triangles.transform, range.transform_offset).get(0);
                    reader.transform = rows.map(columns);
                }
            }
        }
        reader
    }

    pub fn read(&self, index: u32) -> Primitive {
        let at = index as usize;
        match self.geometry.primitives {
            Primitives::Triangles(triangles) => Primitive::Triangle([0, 1, 2].map(|corner| {
                self.vertex(&triangles, 3 * at + corner)
                    .unwrap_or([f32::NAN; 3])
            })),
            Primitives::Boxes { stride, .. } => {
                let corners = self.data.get(at.wrapping_mul(stride as usize));
                let bounds = corners.map_or(Bounds::EMPTY, Bounds::from_corners);
                Primitive::Box(if bounds.is_empty() {
                    Bounds::EMPTY
                } else {
                    bounds
                })
            }
            Primitives::Instances { are_pointers, .. } => {
                let description = if are_pointers {
                    self.addresses.at(self.data.get(8 * at).unwrap_or(0)).get(0)
                } else {
                    self.data.get(size_of::<InstanceDescription>() * at)
                };
                self.instance(index, description.unwrap_or(InstanceDescription::of(0)))
            }
        }
    }

    fn vertex(&self, triangles: &Triangles, position: usize) -> Option<[f32; 3]> {
        let index = match triangles.index_bytes {
            0 => position,
            2 => self.indices.get::<u16>(2 * position)?.into(),
            _ => self.indices.get::<u32>(4 * position)? as usize,
        };
        let offset = index.checked_mul(triangles.stride as usize)?;
        let point = match triangles.format {
            Format::R32G32B32_SFLOAT | Format::R32G32B32A32_SFLOAT => self.data.get(offset)?,
            format => {
                let mut bytes = [0; 32];
                let texel = &mut bytes[..format.bytes() as usize];
                self.data.part(offset, texel.len())?.read(0, texel);
                let [x, y, z, _] = format.decode(texel).map(|each| each.unwrap_or(0.0) as f32);
                [x, y, z]
            }
        };
        Some(self.transform.map_or(point, |map| map_point(&map, point)))
    }

    fn instance(&self, index: u32, description: InstanceDescription) -> Primitive {
        let to_world = columns(description.transform);
        let instance = Instance {
            index,
            geometry: 0,
            structure: description.structure,
            custom_index: description.custom_index_and_mask & 0xff_ffff,
            mask: description.custom_index_and_mask >> 24,
            record_offset: description.record_offset_and_flags & 0xff_ffff,
            flags: description.record_offset_and_flags >> 24,
            to_object: inverse(&to_world),
            to_world,
        };
        let bottom = Structure::open(self.addresses.at(description.structure));
        let bounds = bottom.map_or(Bounds::EMPTY, |bottom| bottom.bounds());
        Primitive::Instance(instance, moved_bounds(bounds, &to_world))
    }
}

fn moved_bounds(bounds: Bounds, transform: &Transform) -> Bounds {
    if bounds.is_empty() {
        return Bounds::EMPTY;
    }
    // An infinite side times a zero of the map would be NaN.
    let finite = |corner: [f32; 3]| corner.map(|each| each.clamp(f32::MIN, f32::MAX));
    let sides = bounds.corners().map(finite);
    let corners: [_; 8] = std::array::from_fn(|corner| {
        let point = [0, 1, 2].map(|axis| sides[corner >> axis & 1][axis]);
        map_point(transform, point)
    });
    let moved = Bounds::around(&corners);
    if moved.is_empty() {
        return Bounds::EMPTY;
    }
    // Moving a ray into the instance rounds in proportion to how far that lies from the origin.
    let Bounds { low, high } = moved.tamed();
    let margin = low.abs().fast_max(high.abs()) * SLACK;
    Bounds {
        low: moved.low - margin,
        high: moved.high + margin,
    }
}
