//! Boxes that are aligned with the axes.

use wide::f32x4;

/// The share of a length that covers the rounding errors of the few operations between a vertex and a hit.
pub const SLACK: f32 = 1.0 / (1 << 20) as f32;

/// The fourth lanes mean nothing. No lane is NaN.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: f32x4,
    pub high: f32x4,
}

#[inline]
pub fn vector([x, y, z]: [f32; 3]) -> f32x4 {
    f32x4::from_array([x, y, z, 0.0])
}

#[inline]
fn axes(vector: f32x4) -> [f32; 3] {
    let [x, y, z, _] = vector.to_array();
    [x, y, z]
}

impl Bounds {
    pub const EMPTY: Bounds = Bounds {
        low: f32x4::from_array([f32::INFINITY; 4]),
        high: f32x4::from_array([f32::NEG_INFINITY; 4]),
    };

    #[inline]
    pub fn point(point: f32x4) -> Bounds {
        Bounds {
            low: point,
            high: point,
        }
    }

    /// Empty if a coordinate is NaN, which is how Vulkan marks a primitive as inactive.
    #[inline]
    pub fn around(points: &[[f32; 3]]) -> Bounds {
        if points.as_flattened().iter().any(|each| each.is_nan()) {
            return Bounds::EMPTY;
        }
        let each = points.iter().map(|&point| Bounds::point(vector(point)));
        each.fold(Bounds::EMPTY, Bounds::union)
    }

    #[inline]
    pub fn from_corners([low, high]: [[f32; 3]; 2]) -> Bounds {
        Bounds {
            low: vector(low),
            high: vector(high),
        }
    }

    #[inline]
    pub fn corners(self) -> [[f32; 3]; 2] {
        [axes(self.low), axes(self.high)]
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.low.simd_le(self.high).to_bitmask() & 0b111 != 0b111
    }

    #[inline]
    pub fn union(self, other: Bounds) -> Bounds {
        Bounds {
            low: self.low.fast_min(other.low),
            high: self.high.fast_max(other.high),
        }
    }

    /// Twice the centre.
    #[inline]
    pub fn centre(self) -> f32x4 {
        self.low + self.high
    }

    #[inline]
    pub fn sides(self) -> [f32; 3] {
        axes(self.high - self.low)
    }

    /// Half the surface, to which the chance that a ray meets the box is proportional.
    #[inline]
    pub fn area(self) -> f32 {
        let [x, y, z] = self.sides();
        x * y + y * z + z * x
    }

    /// Within a range where no area overflows.
    pub fn tamed(self) -> Bounds {
        let most = f32x4::splat(1e15);
        let [low, high] = [self.low, self.high].map(|side| side.fast_min(most).fast_max(-most));
        Bounds { low, high }
    }

    /// A little larger, so that no ray that hits what is inside can be found to miss the box.
    pub fn padded(self) -> Bounds {
        if self.is_empty() {
            return Bounds::EMPTY;
        }
        let margin = self.tamed().sides().into_iter().fold(0.0, f32::max) * SLACK;
        let [low, high] = self.corners();
        Bounds::from_corners([
            low.map(|each| (each - margin).next_down()),
            high.map(|each| (each + margin).next_up()),
        ])
    }
}
