//! What a script says of acceleration structures and ray tracing pipelines.

use glisten_base::id_type;
use glisten_device::rays::{Group, InstanceDescription};

id_type! {
    pub struct StructureId;
}

#[derive(Clone, Debug)]
pub enum Structure {
    Bottom(Vec<Geometry>),
    /// Each description lacks the address of its structure, which comes earlier in the script.
    Top(Vec<(StructureId, InstanceDescription)>),
}

#[derive(Clone, Debug)]
pub struct Geometry {
    pub shape: Shape,
    pub coordinates: Vec<f32>,
    pub is_opaque: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Triangles,
    Boxes,
}

impl Shape {
    /// In one primitive.
    pub fn coordinates(self) -> usize {
        match self {
            Shape::Triangles => 9,
            Shape::Boxes => 6,
        }
    }
}

/// A library's shaders and groups have been added to those of the pipeline that uses it.
#[derive(Clone, Debug, Default)]
pub struct RayState {
    /// The indices are among the pipeline's shaders.
    pub groups: Vec<(String, Group)>,
    /// Each with the indices of its groups.
    pub tables: Vec<(String, Vec<usize>)>,
    pub recursion_depth: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The groups of the tables for ray generation, misses, hits and callable shaders.
    pub tables: [Vec<usize>; 4],
    pub size: [u32; 3],
}
