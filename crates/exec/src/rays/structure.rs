//! The bytes of an acceleration structure: a header, the primitives in the order of their leaves, and the nodes.
//!
//! Nothing in it depends on where it lies, so a copy of its bytes is a copy of it. The root is the first node, and
//! every node comes before its children.
//!
//! A leaf of `n` primitives is rows of `n` words: the primitives' indices, their geometries' indices, and for triangles
//! each coordinate of each corner. Only triangles share a leaf.

use bytemuck::{Pod, Zeroable};

use super::bounds::Bounds;
use crate::memory::Bytes;

/// The most children of a node.
pub const WIDTH: usize = 8;
pub const HEADER_BYTES: usize = 64;
pub const NODE_BYTES: usize = size_of::<Node>();
/// In the word of a geometry's index.
pub const OPAQUE_BIT: u32 = 1 << 31;

/// What a structure holds. The numbers are unlikely to be found in memory that holds none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Triangles = 0x6873_7401,
    Boxes,
    Instances,
}

impl Kind {
    pub(super) fn leaf_size(self) -> usize {
        if self == Kind::Triangles { 4 } else { 1 }
    }

    #[inline]
    fn primitive_bytes(self) -> usize {
        match self {
            Kind::Triangles => 4 * (2 + 9),
            Kind::Boxes => 4 * 2,
            Kind::Instances => size_of::<Instance>(),
        }
    }

    #[inline]
    pub(super) fn nodes_offset(self, primitives: usize) -> usize {
        (HEADER_BYTES + primitives * self.primitive_bytes()).next_multiple_of(64)
    }

    /// The most bytes that a structure of so many primitives can take.
    ///
    /// A node below the root has more primitives than fit in a leaf, and one that has a node as a child is full. With
    /// `b` nodes at the bottom and `l` other leaves, there are then at most `(b + l) / 7` full nodes.
    pub fn most_bytes(self, primitives: usize) -> usize {
        let bottom = primitives / (self.leaf_size() + 1);
        let others = primitives % (self.leaf_size() + 1);
        let nodes = 1 + bottom + (bottom + others) / (WIDTH - 1);
        self.nodes_offset(primitives) + nodes * NODE_BYTES
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    pub kind: u32,
    pub primitives: u32,
    pub nodes: u32,
    pub corners: [[f32; 3]; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// For each axis, the lower and the upper plane of each child.
    pub planes: [[[f32; WIDTH]; 2]; 3],
    pub links: [Link; WIDTH],
}

impl Node {
    pub fn bounds(&self, child: usize) -> Bounds {
        Bounds::from_corners([0, 1].map(|side| self.planes.map(|axis| axis[side][child])))
    }

    pub fn set_bounds(&mut self, child: usize, bounds: Bounds) {
        for (side, corner) in bounds.corners().into_iter().enumerate() {
            for (axis, plane) in self.planes.iter_mut().zip(corner) {
                axis[side][child] = plane;
            }
        }
    }
}

/// The index of a node, or a leaf's first primitive and their number.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Link(pub u32);

impl Link {
    /// No node has the root as a child, so there this stands for none.
    pub const ROOT: Link = Link(0);
    const LEAF: u32 = 1 << 31;

    pub fn leaf(first: usize, count: usize) -> Link {
        Link(Link::LEAF | (first as u32) << 2 | (count as u32 - 1))
    }

    #[inline]
    pub fn is_leaf(self) -> bool {
        self.0 & Link::LEAF != 0
    }

    #[inline]
    pub fn first(self) -> usize {
        ((self.0 & !Link::LEAF) >> 2) as usize
    }

    #[inline]
    pub fn count(self) -> usize {
        (self.0 & 3) as usize + 1
    }
}

/// An affine map, as the four columns of a `mat4x3`.
pub type Transform = [[f32; 3]; 4];

#[inline]
pub fn map_direction([x, y, z, _]: &Transform, direction: [f32; 3]) -> [f32; 3] {
    let [a, b, c] = direction;
    let along = |axis: usize| x[axis] * a + y[axis] * b + z[axis] * c;
    [along(0), along(1), along(2)]
}

#[inline]
pub fn map_point(transform: &Transform, point: [f32; 3]) -> [f32; 3] {
    let [x, y, z] = map_direction(transform, point);
    [
        x + transform[3][0],
        y + transform[3][1],
        z + transform[3][2],
    ]
}

/// A leaf of the top level.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    pub index: u32,
    pub geometry: u32,
    /// The address of the structure at the bottom level.
    pub structure: u64,
    pub custom_index: u32,
    pub mask: u32,
    pub record_offset: u32,
    pub flags: u32,
    pub to_object: Transform,
    pub to_world: Transform,
}

/// A structure whose header fits its memory. Nothing else of it has been checked.
#[derive(Clone, Copy)]
pub struct Structure<'a> {
    /// No more than it takes.
    pub bytes: Bytes<'a>,
    pub kind: Kind,
    pub primitives: usize,
    pub node_count: u32,
    pub nodes: Bytes<'a>,
}

impl<'a> Structure<'a> {
    #[inline]
    pub fn open(bytes: Bytes<'a>) -> Option<Structure<'a>> {
        let header: Header = bytes.get(0)?;
        let kind = [Kind::Triangles, Kind::Boxes, Kind::Instances]
            .into_iter()
            .find(|&kind| kind as u32 == header.kind)?;
        let primitives = header.primitives as usize;
        let nodes_offset = kind.nodes_offset(primitives);
        let nodes = bytes.part(nodes_offset, header.nodes as usize * NODE_BYTES)?;
        Some(Structure {
            bytes: bytes.part(0, nodes_offset + nodes.size())?,
            kind,
            primitives,
            node_count: header.nodes,
            nodes,
        })
    }

    pub fn bounds(&self) -> Bounds {
        let corners = self.bytes.get::<Header>(0).map(|header| header.corners);
        match corners {
            Some(corners) if !Bounds::from_corners(corners).is_empty() => Bounds::around(&corners),
            _ => Bounds::EMPTY,
        }
    }

    /// Where a row of a leaf starts.
    #[inline]
    pub fn row(&self, leaf: Link, row: usize) -> usize {
        HEADER_BYTES + leaf.first() * self.kind.primitive_bytes() + 4 * row * leaf.count()
    }

    /// The index of a primitive, and that of its geometry with the [`OPAQUE_BIT`].
    #[inline]
    pub fn indices(&self, leaf: Link, position: usize) -> Option<[u32; 2]> {
        let word = |row| self.bytes.get(self.row(leaf, row) + 4 * position);
        Some([word(0)?, word(1)?])
    }

    pub fn set_indices(&self, leaf: Link, position: usize, indices: [u32; 2]) {
        for (row, index) in indices.into_iter().enumerate() {
            self.bytes.set(self.row(leaf, row) + 4 * position, index);
        }
    }

    #[inline]
    pub fn coordinate_row(&self, leaf: Link, corner: usize, axis: usize) -> usize {
        self.row(leaf, 2 + 3 * corner + axis)
    }

    #[inline]
    pub fn instance(&self, leaf: Link) -> Option<Instance> {
        self.bytes.get(self.row(leaf, 0))
    }

    /// Each leaf of a top level; none of a bottom level.
    pub fn instances(&self) -> impl Iterator<Item = (Link, Instance)> {
        let count = match self.kind {
            Kind::Instances => self.primitives,
            _ => 0,
        };
        let leaves = (0..count).map(|first| Link::leaf(first, 1));
        leaves.filter_map(|leaf| Some((leaf, self.instance(leaf)?)))
    }
}
