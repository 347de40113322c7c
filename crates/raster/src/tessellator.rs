//! Cuts a patch's domain into triangles, lines or points, by the rules of Vulkan's chapter "Tessellation".
//!
//! Coordinates are multiples of 2⁻²², so a float holds `1 - u - v` exactly. The points on an edge depend on its level
//! alone, and its second half mirrors its first. Patches that agree on a level therefore meet without a crack,
//! whichever way each runs along the edge.

use glisten_ir::SmallVec;

use crate::limits::MAX_TESSELLATION_LEVEL;

const ONE: u32 = 1 << 22;
/// No segment is shorter, so that points stay apart even a third of the way along it.
const SHORTEST: u32 = 3;
const MOST_POINTS: usize = MAX_TESSELLATION_LEVEL as usize + 1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    Triangles,
    Quads,
    Isolines,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    Equal,
    FractionalEven,
    FractionalOdd,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subdivision {
    pub domain: Domain,
    pub spacing: Spacing,
    pub makes_points: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levels {
    pub outer: [f32; 4],
    pub inner: [f32; 2],
}

impl Subdivision {
    /// The vertices of each primitive.
    pub fn corners(self) -> usize {
        match self.domain {
            _ if self.makes_points => 1,
            Domain::Isolines => 2,
            _ => 3,
        }
    }

    /// The outer and the inner levels that count, or `None` if the patch is discarded.
    fn relevant(self, levels: &Levels) -> Option<(&[f32], &[f32])> {
        let (outer, inner) = match self.domain {
            Domain::Triangles => (&levels.outer[..3], &levels.inner[..1]),
            Domain::Quads => (&levels.outer[..], &levels.inner[..]),
            Domain::Isolines => (&levels.outer[..2], &[][..]),
        };
        outer
            .iter()
            .all(|&level| level > 0.0)
            .then_some((outer, inner))
    }

    /// A bound that is quick to find.
    pub fn most_primitives(self, levels: &Levels) -> usize {
        let segments = |level: &f32| self.spacing.segments(*level) as usize + 1;
        match self.relevant(levels) {
            None => 0,
            Some((outer, [])) => outer.iter().map(segments).product(),
            Some((outer, inner @ [first, ..])) => {
                let last = inner.last().unwrap_or(first);
                2 * segments(first) * segments(last) + outer.iter().map(segments).sum::<usize>()
            }
        }
    }
}

impl Spacing {
    /// A level that is not a number is the least.
    fn clamp(self, level: f32) -> f32 {
        let most = MAX_TESSELLATION_LEVEL as f32;
        let (least, most) = match self {
            Spacing::Equal => (1.0, most),
            Spacing::FractionalEven => (2.0, most),
            Spacing::FractionalOdd => (1.0, most - 1.0),
        };
        if level > least {
            level.min(most)
        } else {
            least
        }
    }

    fn segments(self, level: f32) -> u32 {
        let whole = self.clamp(level).ceil() as u32;
        match self {
            Spacing::Equal => whole,
            Spacing::FractionalEven => whole.next_multiple_of(2),
            Spacing::FractionalOdd => whole | 1,
        }
    }

    /// Fractional spacing has two short segments next to the middle, which grow from nothing as the level rises.
    fn divide(self, level: f32) -> Stops {
        let count = self.segments(level);
        let length = match self {
            Spacing::Equal => 1.0 / f64::from(count),
            _ => 1.0 / f64::from(self.clamp(level)),
        };
        let fixed = |position: f64| (position * f64::from(ONE)).round() as u32;
        let mut stops = Stops::new();
        stops.push(0);
        for index in 1..=count / 2 {
            let position = if index < count / 2 {
                fixed(f64::from(index) * length)
            } else if count.is_multiple_of(2) {
                ONE / 2
            } else {
                fixed(0.5 - length / 2.0)
            };
            stops.push(position);
        }
        if let [.., before, last] = &mut stops[..]
            && *last < *before + SHORTEST
        {
            if count.is_multiple_of(2) {
                *before = *last - SHORTEST;
            } else {
                *last = *before + SHORTEST;
            }
        }
        for index in count / 2 + 1..=count {
            stops.push(ONE - stops[(count - index) as usize]);
        }
        stops
    }

    /// Within a patch that is cut at all, a level of one counts as a little more. With odd spacing the inner points then lie
    /// on the edges, since the triangles that touch no edge must not depend on the outer levels, and at levels of one there
    /// are none.
    fn divide_inner(self, level: f32) -> Stops {
        if self == Spacing::FractionalOdd && self.segments(level) == 1 {
            return Stops::from_slice(&[0, 0, ONE, ONE]);
        }
        self.divide(self.clamp(level).max(1.0 + f32::EPSILON))
    }
}

/// Where the segments of an edge end, from zero to [`ONE`].
type Stops = SmallVec<[u32; 128]>;
/// The points along one side of a ring, corners included. Each has its index, and how far along the side it is.
type Side = SmallVec<[(u32, u32); 128]>;
const _: () = assert!(MOST_POINTS <= 128);

/// What a patch is cut into.
#[derive(Default)]
pub struct Pattern {
    /// Each one's `u` and `v`.
    pub points: Vec<[f32; 2]>,
    /// Those of each primitive. A triangle goes counter-clockwise, if `u` points right and `v` up.
    pub indices: Vec<u32>,
    made_for: Option<(Subdivision, Levels)>,
}

impl Pattern {
    pub fn fill(&mut self, subdivision: Subdivision, levels: &Levels) {
        if self.made_for.replace((subdivision, *levels)) == Some((subdivision, *levels)) {
            return;
        }
        self.points.clear();
        self.indices.clear();
        let Some((outer, inner)) = subdivision.relevant(levels) else {
            return;
        };
        let spacing = subdivision.spacing;
        let mut all = outer.iter().chain(inner);
        let is_whole = all.all(|&level| spacing.segments(level) == 1);
        match subdivision.domain {
            Domain::Isolines => self.isolines(spacing, levels),
            Domain::Triangles if is_whole => self.polygon(&[[0, 0], [ONE, 0], [0, ONE]]),
            Domain::Quads if is_whole => self.polygon(&[[0, 0], [ONE, 0], [ONE, ONE], [0, ONE]]),
            Domain::Triangles => self.triangles(spacing, levels),
            Domain::Quads => self.quads(spacing, levels),
        }
        if subdivision.makes_points {
            self.indices.clear();
            self.indices.extend(0..self.points.len() as u32);
        }
    }

    fn point(&mut self, at: [u32; 2]) -> u32 {
        self.points.push(at.map(|axis| axis as f32 / ONE as f32));
        self.points.len() as u32 - 1
    }

    fn polygon(&mut self, corners: &[[u32; 2]]) {
        for &corner in corners {
            let index = self.point(corner);
            if index >= 2 {
                self.indices.extend([0, index - 1, index]);
            }
        }
    }

    fn isolines(&mut self, spacing: Spacing, levels: &Levels) {
        let lines = Spacing::Equal.divide(levels.outer[0]);
        let stops = spacing.divide(levels.outer[1]);
        for &v in &lines[..lines.len() - 1] {
            for &u in &stops {
                let index = self.point([u, v]);
                if u > 0 {
                    self.indices.extend([index - 1, index]);
                }
            }
        }
    }

    /// Makes the points of a closed ring. `place` gives a point from its side and how far along that it is.
    fn ring<const SIDES: usize>(
        &mut self,
        stops: [&[u32]; SIDES],
        place: impl Fn(usize, u32) -> [u32; 2],
    ) -> [Side; SIDES] {
        let first = self.points.len() as u32;
        std::array::from_fn(|side| {
            let (&end, before) = stops[side].split_last().expect("a side has an end");
            let mut points = Side::new();
            for &along in before {
                points.push((self.point(place(side, along)), along));
            }
            let next = self.points.len() as u32;
            points.push((if side + 1 == SIDES { first } else { next }, end));
            points
        })
    }

    /// Fills the band between a side and the one within it, taking next whichever segment has the earlier middle.
    fn stitch(&mut self, mut outer: &[(u32, u32)], mut inner: &[(u32, u32)]) {
        loop {
            let takes_outer = match (outer, inner) {
                // A tie is settled one way in the first half and the other way in the second, for symmetry.
                ([a, b, ..], [c, d, ..]) => a.1 + b.1 < c.1 + d.1 + u32::from(a.1 + b.1 < ONE),
                ([_, _, ..], _) => true,
                (_, [_, _, ..]) => false,
                _ => return,
            };
            if takes_outer {
                self.indices.extend([outer[0].0, outer[1].0, inner[0].0]);
                outer = &outer[1..];
            } else {
                self.indices.extend([outer[0].0, inner[1].0, inner[0].0]);
                inner = &inner[1..];
            }
        }
    }

    /// Concentric triangles. Each has the stops of the one around it, but for the first and the last.
    fn triangles(&mut self, spacing: Spacing, levels: &Levels) {
        // The sides are those where `v`, `w` and `u` are least, in that order.
        let place = |start: u32| {
            move |side: usize, along: u32| {
                let least = start / 3 * 2;
                let rising = along - start + least;
                let falling = ONE - least - rising;
                [[rising, least], [falling, rising], [least, falling]][side]
            }
        };
        let edges = [1, 2, 0].map(|edge| spacing.divide(levels.outer[edge]));
        let mut outer = self.ring(edges.each_ref().map(|stops| &stops[..]), place(0));
        let stops = spacing.divide_inner(levels.inner[0]);
        let mut within = &stops[..];
        while let [_, rest @ .., _] = within {
            within = rest;
            let inner = match *within {
                [] => return self.indices.extend(outer.map(|side| side[0].0)),
                [middle] => {
                    let centre = self.point([ONE / 3; 2]);
                    [(); 3].map(|()| Side::from_slice(&[(centre, middle)]))
                }
                [start, ..] => self.ring([within; 3], place(start)),
            };
            for (outer, inner) in outer.iter().zip(&inner) {
                self.stitch(outer, inner);
            }
            outer = inner;
        }
    }

    /// A grid, and a band around it.
    fn quads(&mut self, spacing: Spacing, levels: &Levels) {
        let edges = [1, 2, 3, 0].map(|edge| spacing.divide(levels.outer[edge]));
        let outer = self.ring(edges.each_ref().map(|stops| &stops[..]), |side, along| {
            [
                [along, 0],
                [ONE, along],
                [ONE - along, ONE],
                [0, ONE - along],
            ][side]
        });
        let stops = levels.inner.map(|level| spacing.divide_inner(level));
        let [across, up] = stops.each_ref().map(|stops| &stops[1..stops.len() - 1]);
        let first = self.points.len();
        for &v in up {
            for &u in across {
                self.point([u, v]);
            }
        }
        let [width, height] = [across.len(), up.len()];
        let index = |column: usize, row: usize| (first + row * width + column) as u32;
        for (number, outer) in outer.iter().enumerate() {
            let inner = |step: usize| match number {
                0 => index(step, 0),
                1 => index(width - 1, step),
                2 => index(width - 1 - step, height - 1),
                _ => index(0, height - 1 - step),
            };
            let stops = [across, up][number % 2].iter().enumerate();
            let inner: Side = stops.map(|(step, &along)| (inner(step), along)).collect();
            self.stitch(outer, &inner);
        }
        let is_early = |cell: usize, points: usize| 2 * cell + 1 < points;
        for row in 0..height - 1 {
            for column in 0..width - 1 {
                let [a, b] = [index(column, row), index(column + 1, row)];
                let [d, c] = [index(column, row + 1), index(column + 1, row + 1)];
                // Diagonals point to the centre, so that no direction is favoured.
                if is_early(column, width) == is_early(row, height) {
                    self.indices.extend([a, b, c, a, c, d]);
                } else {
                    self.indices.extend([a, b, d, b, c, d]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    const SPACINGS: [Spacing; 3] = [
        Spacing::Equal,
        Spacing::FractionalEven,
        Spacing::FractionalOdd,
    ];
    const LEVELS: [f32; 10] = [
        0.5,
        1.0,
        1.000_000_1,
        2.0,
        2.000_000_3,
        3.0,
        4.7,
        9.0,
        63.5,
        1e9,
    ];

    #[test]
    fn an_edge_is_its_own_mirror_image() {
        for spacing in SPACINGS {
            for level in LEVELS {
                let stops = spacing.divide(level);
                assert_eq!(stops.len() as u32, spacing.segments(level) + 1);
                assert!(stops.is_sorted_by(|a, b| a < b), "{spacing:?} {level}");
                assert!(
                    stops
                        .iter()
                        .zip(stops.iter().rev())
                        .all(|(a, b)| a + b == ONE)
                );
            }
        }
    }

    /// Checks that no triangle is turned over, that they add up to the domain, and that each inner edge has two.
    fn check_cover(subdivision: Subdivision, levels: Levels) {
        let mut pattern = Pattern::default();
        pattern.fill(subdivision, &levels);
        assert!(pattern.indices.len() / 3 <= subdivision.most_primitives(&levels));
        let mut total = 0.0;
        let mut edges = HashMap::new();
        for &[a, b, c] in pattern.indices.as_chunks().0 {
            let [p, q, r] = [a, b, c].map(|index| pattern.points[index as usize].map(f64::from));
            let area = (q[0] - p[0]) * (r[1] - p[1]) - (r[0] - p[0]) * (q[1] - p[1]);
            let has_flat_band = subdivision.spacing == Spacing::FractionalOdd
                && levels.inner.iter().any(|&level| level <= 1.0);
            assert!(
                area > 0.0 || (area == 0.0 && has_flat_band),
                "{subdivision:?} {levels:?}"
            );
            total += area;
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *edges.entry((from.min(to), from.max(to))).or_insert(0) += 1;
            }
        }
        let sides = if subdivision.domain == Domain::Quads {
            4
        } else {
            3
        };
        assert_eq!(total, (sides - 2) as f64, "{subdivision:?} {levels:?}");
        let segments = |&level: &f32| subdivision.spacing.segments(level) as usize;
        let border: usize = levels.outer[..sides].iter().map(segments).sum();
        assert_eq!(edges.values().filter(|&&count| count != 2).count(), border);
    }

    #[test]
    fn triangles_cover_the_domain_once() {
        for domain in [Domain::Triangles, Domain::Quads] {
            for spacing in SPACINGS {
                for round in 0..40 {
                    let level =
                        |factor: usize| LEVELS[(round * factor + round / 10) % LEVELS.len()];
                    let subdivision = Subdivision {
                        domain,
                        spacing,
                        makes_points: false,
                    };
                    let levels = Levels {
                        outer: [3, 5, 7, 2].map(level),
                        inner: [1, 9].map(level),
                    };
                    check_cover(subdivision, levels);
                }
            }
        }
    }

    #[test]
    fn outer_levels_add_no_inner_triangles() {
        let subdivision = Subdivision {
            domain: Domain::Quads,
            spacing: Spacing::FractionalOdd,
            makes_points: false,
        };
        let mut pattern = Pattern::default();
        pattern.fill(
            subdivision,
            &Levels {
                outer: [4.5; 4],
                inner: [1.0; 2],
            },
        );
        let is_on_edge = |point: &[f32; 2]| point.contains(&0.0) || point.contains(&1.0);
        assert!(pattern.points.iter().all(is_on_edge));
    }

    #[test]
    fn an_outer_level_that_is_not_positive_discards_the_patch() {
        let subdivision = Subdivision {
            domain: Domain::Triangles,
            spacing: Spacing::Equal,
            makes_points: true,
        };
        let points = |outer| {
            let mut pattern = Pattern::default();
            pattern.fill(
                subdivision,
                &Levels {
                    outer,
                    inner: [f32::NAN; 2],
                },
            );
            pattern.indices.len()
        };
        assert_eq!(points([1.0, 1.0, 1.0, 0.0]), 3);
        assert_eq!(points([1.0, 2.0, 1.0, 0.0]), 5);
        assert_eq!(points([1.0, 0.0, 1.0, 1.0]), 0);
        assert_eq!(points([1.0, 1.0, f32::NAN, 1.0]), 0);
    }
}
