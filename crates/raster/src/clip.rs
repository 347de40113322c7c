//! Cuts primitives to the view volume and to their clip distances.
//!
//! No new vertex gets outputs of its own: it says how much of each original vertex it is made of.

use std::ops::Range;

/// A corner of what is left of a primitive.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub position: [f64; 4],
    pub weights: [f64; 3],
}

pub struct Volume {
    /// How many times as wide and as high as the viewport it is.
    pub reach: [f64; 2],
    pub clips_depth: bool,
    /// Whether the near plane is at `z = -w`.
    pub is_depth_signed: bool,
    /// Where in a vertex's record its distances are. The second kind follows the first.
    pub clip_distances: Range<usize>,
    pub cull_distances: Range<usize>,
}

impl Volume {
    /// Fills `points` with the corners that are left, in order. They may be too few for the primitive.
    pub fn clip(&self, records: &[&[u32]], points: &mut Vec<Point>) {
        let number = |vertex: usize, word: usize| f64::from(f32::from_bits(records[vertex][word]));
        points.clear();
        if self
            .cull_distances
            .clone()
            .any(|word| (0..records.len()).all(|at| number(at, word) < 0.0))
        {
            return;
        }
        points.extend((0..records.len()).map(|vertex| Point {
            position: [0, 1, 2, 3].map(|word| number(vertex, word)),
            weights: [0, 1, 2].map(|other| f64::from(other == vertex)),
        }));
        let outside = points
            .iter()
            .map(|point| self.planes_outside(point.position));
        let crossed = outside.fold(0, |all, planes| all | planes);
        for plane in glisten_base::set_bits(crossed.into()) {
            cut(points, records.len(), |point| {
                self.distances(point.position)[plane]
            });
        }
        for word in self.clip_distances.clone() {
            let part = |point: &Point, vertex: usize| match point.weights[vertex] {
                0.0 => 0.0,
                weight => weight * number(vertex, word),
            };
            cut(points, records.len(), |point| {
                (0..records.len()).map(|vertex| part(point, vertex)).sum()
            });
        }
    }

    /// One bit for each plane that a position lies outside of, clip distances aside.
    #[inline]
    pub fn planes_outside(&self, position: [f64; 4]) -> u32 {
        let mut planes = 0;
        for (plane, distance) in self.distances(position).into_iter().enumerate() {
            planes |= u32::from(distance < 0.0) << plane;
        }
        if self.clips_depth {
            planes
        } else {
            planes & 0xf
        }
    }

    #[inline]
    fn distances(&self, [x, y, z, w]: [f64; 4]) -> [f64; 6] {
        let [across, down] = self.reach;
        [
            across * w + x,
            across * w - x,
            down * w + y,
            down * w - y,
            if self.is_depth_signed { z + w } else { z },
            w - z,
        ]
    }
}

/// Sutherland and Hodgman's step for one plane. Only a triangle's outline is closed.
fn cut(points: &mut Vec<Point>, corners: usize, distance: impl Fn(&Point) -> f64) {
    if points.iter().all(|point| distance(point) >= 0.0) {
        return;
    }
    // The new outline grows behind the old one.
    let count = points.len();
    for index in 0..count {
        let [here, next] =
            [index, (index + 1) % count].map(|at| (points[at], distance(&points[at])));
        if here.1 >= 0.0 {
            points.push(here.0);
        }
        let has_edge = index + 1 < count || corners == 3;
        if has_edge && here.1 > 0.0 && next.1 < 0.0 {
            points.push(crossing(here, next));
        } else if has_edge && here.1 < 0.0 && next.1 > 0.0 {
            points.push(crossing(next, here));
        }
    }
    points.drain(..count);
}

/// Always measured from the inside, so that two triangles cut the edge that they share at one point.
fn crossing((inside, near): (Point, f64), (outside, far): (Point, f64)) -> Point {
    let mix = |from: f64, to: f64| from + near / (near - far) * (to - from);
    Point {
        position: std::array::from_fn(|at| mix(inside.position[at], outside.position[at])),
        weights: std::array::from_fn(|at| mix(inside.weights[at], outside.weights[at])),
    }
}
