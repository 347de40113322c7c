//! A triangle on the screen, as set-up leaves it for the tiles.

use wide::{f32x4, f64x4};

use crate::coverage::{Rectangle, STEPS};

#[derive(Clone, Copy)]
pub struct Triangle {
    /// The [`Values`] at the first corner, and their changes for each pixel across and down.
    pub planes: [f32x4; 3],
    /// Snapped, and clockwise on the screen.
    pub corners: [[i32; 2]; 3],
    /// The start and the end of its columns, and of its rows.
    pub bounds: [[u16; 2]; 2],
    pub primitive: Primitive,
    pub layer: u16,
    pub viewport: u8,
    pub is_front: bool,
    /// Whether samples outside the bounds may lie within the edges.
    pub is_cut: bool,
    /// For half of a line that is stippled or smooth: the position of that among the share's strokes.
    pub stroke: u32,
}

impl Triangle {
    #[inline]
    pub fn pixels(&self) -> Rectangle {
        let [columns, rows] = self.bounds;
        [
            columns[0].into()..columns[1].into(),
            rows[0].into()..rows[1].into(),
        ]
    }

    /// The first corner, in pixels.
    #[inline]
    pub fn origin(&self) -> [f32; 2] {
        let [x, y] = self.corners[0];
        [x as f32 / STEPS as f32, y as f32 / STEPS as f32]
    }
}

#[derive(Clone, Copy)]
pub struct Primitive {
    /// Positions among the share's records. A line or a point repeats its last.
    pub vertices: [u32; 3],
    pub provoking: u32,
    pub id: u32,
}

/// All that is linear on the screen: depth, `1 / w`, and `b / w` for the weights `b` of the primitive's second and third
/// vertex. For a point, those are its coordinates.
pub type Values = f64x4;

/// Twice the area in steps, positive if the corners go clockwise on the screen.
#[inline]
pub fn area([a, b, c]: [[i32; 2]; 3]) -> i64 {
    let side = |to: [i32; 2], axis: usize| i64::from(to[axis]) - i64::from(a[axis]);
    side(b, 0) * side(c, 1) - side(c, 0) * side(b, 1)
}

/// The values at the first corner, and their changes across and down. The corners do not lie on a line.
#[inline(always)]
pub fn planes(
    corners @ [a, b, c]: [[i32; 2]; 3],
    [first, second, third]: [Values; 3],
) -> [Values; 3] {
    let scale = STEPS as f64 / area(corners) as f64;
    let side = |to: [i32; 2], axis: usize| f64::from(to[axis] - a[axis]) * scale;
    let to_second = second - first;
    let to_third = third - first;
    [
        first,
        to_second * side(c, 1) - to_third * side(b, 1),
        to_third * side(b, 0) - to_second * side(c, 0),
    ]
}

#[inline(always)]
pub fn narrow(values: Values) -> f32x4 {
    let [a, b, c, d] = values.to_array();
    f32x4::from_array([a as f32, b as f32, c as f32, d as f32])
}
