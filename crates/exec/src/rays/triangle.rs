//! Intersects a ray with the triangles of a leaf, so that it meets a closed mesh exactly once where it passes through.
//!
//! The triangles are sheared so that the ray runs along an axis through the origin (Woop, Benthin and Wald, "Watertight
//! ray/triangle intersection", 2013). Two triangles then compute the same number for the edge that they share, but for
//! its sign. Where that is zero, the ray counts as moved aside by an infinitely small step, so that it is inside just one.

use wide::{f32x4, i32x4};

use super::structure::{Link, Structure};

/// A ray, ready for triangles.
pub struct Shear {
    /// The ray is longest along the last.
    axes: [usize; 3],
    origin: [f32x4; 3],
    slopes: [f32x4; 2],
    speed: f32,
}

impl Shear {
    #[inline]
    pub fn new(origin: [f32; 3], direction: [f32; 3]) -> Shear {
        let [x, y, z] = [direction[0].abs(), direction[1].abs(), direction[2].abs()];
        let longest = usize::from(y > x).max(2 * usize::from(z > x && z > y));
        let axes @ [across, up, along] = [[1, 2, 0], [2, 0, 1], [0, 1, 2]][longest];
        let speed = direction[along];
        let start = |axis: usize| f32x4::splat(origin[axis]);
        let slope = |axis: usize| f32x4::splat(direction[axis] / speed);
        Shear {
            axes,
            origin: [start(across), start(up), start(along)],
            slopes: [slope(across), slope(up)],
            speed,
        }
    }

    /// `None` if the ray's line meets none of them.
    #[inline(always)]
    pub fn intersect(&self, structure: &Structure, leaf: Link) -> Option<Crossings> {
        // The other lanes hold the next row, whose bits may be numbers that are slow to multiply.
        let present = i32x4::from_array([0, 1, 2, 3]).simd_lt(i32x4::splat(leaf.count() as i32));
        let present: f32x4 = bytemuck::cast(present);
        let corner = |corner: usize| {
            let coordinate = |at: usize| {
                let row = structure.coordinate_row(leaf, corner, self.axes[at]);
                Some((structure.bytes.get::<f32x4>(row)? & present) - self.origin[at])
            };
            let z = coordinate(2)?;
            let x = coordinate(0)? - self.slopes[0] * z;
            let y = coordinate(1)? - self.slopes[1] * z;
            Some([x, y, z])
        };
        let corners @ [a, b, c] = [corner(0)?, corner(1)?, corner(2)?];
        let cross = |p: [f32x4; 3], q: [f32x4; 3]| p[0] * q[1] - p[1] * q[0];
        let edges @ [u, v, w] = [cross(b, c), cross(c, a), cross(a, b)];
        let zero = f32x4::ZERO;
        let is_left = u.simd_ge(zero) & v.simd_ge(zero) & w.simd_ge(zero);
        let is_right = u.simd_le(zero) & v.simd_le(zero) & w.simd_le(zero);
        let lanes = ((is_left | is_right) & present).to_bitmask();
        if lanes == 0 {
            return None;
        }
        let area = u + v + w;
        let [v, w] = [(v / area).abs(), (w / area).abs()];
        // In this form a triangle across the ray's axis gives its own distance, without rounding.
        let depth = a[2] + (v * (b[2] - a[2]) + w * (c[2] - a[2]));
        Some(Crossings {
            lanes,
            t: (depth / self.speed).to_array(),
            barycentrics: [v.to_array(), w.to_array()],
            front_facing: (area * self.speed.signum()).simd_lt(zero).to_bitmask(),
            on_edge: (edges[0].simd_eq(zero) | edges[1].simd_eq(zero) | edges[2].simd_eq(zero))
                .to_bitmask(),
            corners,
        })
    }
}

/// Where a ray's line meets the triangles of a leaf. Each mask has a bit for each triangle.
pub struct Crossings {
    pub lanes: u32,
    pub t: [f32; 4],
    pub barycentrics: [[f32; 4]; 2],
    pub front_facing: u32,
    on_edge: u32,
    corners: [[f32x4; 3]; 3],
}

impl Crossings {
    /// Whether a triangle among the `lanes` keeps the ray from its neighbours.
    #[inline]
    pub fn owns(&self, lane: usize) -> bool {
        self.on_edge >> lane & 1 == 0 || self.owns_edge(lane)
    }

    /// Products of two floats are exact in doubles, and so is the sign of their difference.
    #[cold]
    fn owns_edge(&self, lane: usize) -> bool {
        let [a, b, c] = self
            .corners
            .map(|corner| corner.map(|axis| f64::from(axis.to_array()[lane])));
        let side = |p: [f64; 3], q: [f64; 3]| {
            let terms = [p[0] * q[1] - p[1] * q[0], p[1] - q[1], q[0] - p[0]];
            let decisive = terms.into_iter().find(|&term| term != 0.0);
            decisive.map(|term| term > 0.0)
        };
        let first = side(b, c);
        first.is_some() && first == side(c, a) && first == side(a, b)
    }
}
