//! Which samples a triangle covers, exactly and by the top-left rule.

use std::hint::select_unpredictable;
use std::ops::Range;

use wide::i32x4;

use crate::quad::{ACROSS, IN_TILE, Quad, TriangleId, place_of};
use crate::tile::TILE;

/// Positions are snapped to this many steps a pixel.
pub const STEPS: i64 = 256;

/// Vulkan's standard sample locations, in sixteenths of a pixel; none if it has none for the count.
pub fn sample_positions(samples: u32) -> &'static [[u8; 2]] {
    #[rustfmt::skip]
    const SIXTEEN: [[u8; 2]; 16] = [
        [9, 9], [7, 5], [5, 10], [12, 7], [3, 6], [10, 13], [13, 11], [11, 3],
        [6, 14], [8, 1], [4, 2], [2, 12], [0, 8], [15, 4], [14, 15], [1, 0],
    ];
    match samples {
        1 => &[[8, 8]],
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[
            [9, 5],
            [7, 11],
            [13, 9],
            [5, 3],
            [3, 13],
            [1, 7],
            [11, 15],
            [15, 1],
        ],
        16 => &SIXTEEN,
        _ => &[],
    }
}

/// The pixels whose columns and rows lie in these ranges.
pub type Rectangle = [Range<u32>; 2];

#[inline]
pub fn intersection(a: &Rectangle, b: &Rectangle) -> Rectangle {
    let along = |axis: usize| a[axis].start.max(b[axis].start)..a[axis].end.min(b[axis].end);
    [along(0), along(1)]
}

/// Four bits for each sample: one for each pixel of a quad.
pub type Coverage = u64;

/// One bit for each pixel that has any sample covered.
#[inline]
pub fn pixels(coverage: Coverage, samples: usize) -> Coverage {
    (0..samples.ilog2()).fold(coverage, |all, step| all | all >> (4 << step)) & 0xf
}

/// All ones for each pixel that has a sample covered.
#[inline]
pub fn lanes(coverage: Coverage, sample: usize) -> i32x4 {
    static MASKS: [i32x4; 16] = {
        let mut masks = [i32x4::ZERO; 16];
        let mut bits = 0;
        while bits < 16 {
            let lanes = [
                -(bits & 1),
                -(bits >> 1 & 1),
                -(bits >> 2 & 1),
                -(bits >> 3),
            ];
            masks[bits as usize] = i32x4::from_array(lanes);
            bits += 1;
        }
        masks
    };
    MASKS[(coverage >> (4 * sample)) as usize & 0xf]
}

/// All pixels of the samples in a mask.
pub fn of_samples(mask: u32, samples: usize) -> Coverage {
    (0..samples).fold(0, |all, sample| {
        all | (u64::from(mask >> sample & 1) * 0xf) << (4 * sample)
    })
}

#[inline]
pub fn of_lanes(lanes: i32x4, sample: usize) -> Coverage {
    u64::from(lanes.to_bitmask()) << (4 * sample)
}

/// For each pixel, a mask of its samples.
#[inline]
pub fn by_pixel(coverage: Coverage, samples: usize) -> i32x4 {
    (1..samples).fold(-lanes(coverage, 0), |masks, sample| {
        masks | (lanes(coverage, sample) & i32x4::splat(1 << sample))
    })
}

#[inline]
pub fn of_pixels(masks: i32x4, samples: usize) -> Coverage {
    (0..samples).fold(0, |all, sample| {
        all | of_lanes(masks << (31 - sample as u32), sample)
    })
}

/// Where the triangles of a draw are sampled.
#[derive(Clone, Copy)]
pub struct Pattern<const SAMPLES: usize> {
    /// In sixteenths of a pixel.
    pub positions: [[u8; 2]; SAMPLES],
    /// The samples that the draw's mask lets through.
    pub enabled: Coverage,
    /// Each edge is moved so far out that it passes a square of this many steps to each side of a sample, or if that is
    /// negative, so far in.
    pub outset: i32,
}

impl<const SAMPLES: usize> Pattern<SAMPLES> {
    /// Lists the quads that a triangle touches in a rectangle of one tile, and gives their number. The corners go
    /// clockwise on the screen. A quad is taken whole even if the rectangle has only a part of it.
    #[inline(always)]
    pub fn list_quads(
        &self,
        corners: &[[i32; 2]; 3],
        within: &Rectangle,
        triangle: TriangleId,
        quads: &mut [Quad; IN_TILE],
    ) -> usize {
        let mut count = 0;
        let add = |place, coverage| {
            quads[count % IN_TILE] = Quad {
                coverage,
                seen: coverage,
                triangle,
                place,
            };
            count += usize::from(coverage != 0);
        };
        let [a, b, c] = corners;
        let distance = |to: &[i32; 2]| (to[0] - a[0]).abs() | (to[1] - a[1]).abs();
        let widened = |range: &Range<u32>| range.start & !1..(range.end + 1) & !1;
        let within = [widened(&within[0]), widened(&within[1])];
        if (distance(b) | distance(c)) < SHORT && within[0].len() * within[1].len() <= FEW_PIXELS {
            self.test_quads(corners, &within, add);
        } else {
            self.scan_rows(&Edges::new(corners, self.outset), &within, add);
        }
        count
    }

    /// Evaluates the edges at every sample of a rectangle of whole quads. One loop runs through all rows, since the end of
    /// each loop is a branch that the CPU cannot foresee.
    #[inline(always)]
    fn test_quads(
        &self,
        corners: &[[i32; 2]; 3],
        [columns, rows]: &Rectangle,
        mut visit: impl FnMut(u32, Coverage),
    ) {
        const PIXEL: i32 = STEPS as i32;
        let width = (columns.end - columns.start) / 2;
        let back = width as i32 - 1;
        // For each edge: its values in the current quad, and what is added to them for each sample, for the next quad
        // in a row, and for the first of the next row.
        let mut values = [i32x4::ZERO; 3];
        let mut offsets = [[i32x4::ZERO; 3]; SAMPLES];
        let mut steps = [[i32x4::ZERO; 3]; 2];
        for edge in 0..3 {
            let [from, to] = [corners[edge], corners[(edge + 1) % 3]];
            let x = from[1] - to[1];
            let y = to[0] - from[0];
            let at = |[across, down]: [u8; 2]| {
                (x * i32::from(across) + y * i32::from(down)) * (PIXEL / 16)
            };
            let first = x * (columns.start as i32 * PIXEL - from[0])
                + y * (rows.start as i32 * PIXEL - from[1])
                + at(self.positions[0])
                + bias(x, y, self.outset) as i32;
            values[edge] = i32x4::from_array([0, x * PIXEL, y * PIXEL, (x + y) * PIXEL]) + first;
            for (offset, &position) in offsets.iter_mut().zip(&self.positions) {
                offset[edge] = i32x4::splat(at(position) - at(self.positions[0]));
            }
            steps[0][edge] = i32x4::splat(2 * PIXEL * x);
            steps[1][edge] = i32x4::splat(2 * PIXEL * (y - back * x));
        }
        let mut place = place_of([columns.start, rows.start]);
        let mut column = 0;
        for _ in 0..width * (rows.end - rows.start) / 2 {
            let mut outside = 0;
            for (sample, offset) in offsets.iter().enumerate() {
                let signs =
                    (values[0] + offset[0]) | (values[1] + offset[1]) | (values[2] + offset[2]);
                outside |= of_lanes(signs, sample);
            }
            visit(place, self.enabled & !outside);
            let ends_row = column == back;
            column = select_unpredictable(ends_row, 0, column + 1);
            place += select_unpredictable(ends_row, ACROSS as u32 - back as u32, 1);
            let step = &steps[usize::from(ends_row)];
            values = [
                values[0] + step[0],
                values[1] + step[1],
                values[2] + step[2],
            ];
        }
    }

    /// Finds where each edge crosses each row, which costs the same for any width.
    #[inline(always)]
    fn scan_rows(
        &self,
        edges: &Edges,
        [columns, rows]: &Rectangle,
        mut visit: impl FnMut(u32, Coverage),
    ) {
        let left = columns.start / TILE * TILE;
        let all = below(columns.end - left) & !below(columns.start - left);
        let is_whole = edges.hold_all(&[columns.clone(), rows.clone()]);
        // Two rows of quads go together, since the invocations of a square agree more often than those of a strip.
        for top in rows.clone().step_by(4) {
            let mut spans = [[0; 4]; SAMPLES];
            let mut any = 0;
            for (four, &position) in spans.iter_mut().zip(&self.positions) {
                for y in top..rows.end.min(top + 4) {
                    let span = if is_whole {
                        all
                    } else {
                        edges.span([left, y], position) & all
                    };
                    four[(y - top) as usize % 4] = span;
                    any |= ((span | span >> 1) & 0x5555_5555_5555_5555) << ((y - top) / 2);
                }
            }
            let first = place_of([left, top]);
            for bit in glisten_base::set_bits(any) {
                let x = bit & !1;
                let y = (bit & 1) * 2;
                let add = |all, four: &[u64; 4]| {
                    all << 4 | four[y] >> x & 3 | (four[y + 1] >> x & 3) << 2
                };
                let coverage = if is_whole {
                    Coverage::MAX
                } else {
                    spans.iter().rfold(0, add)
                };
                visit(
                    first + (y / 2 * ACROSS + x / 2) as u32,
                    self.enabled & coverage,
                );
            }
        }
    }
}

/// All samples of the pixels of a quad that lie in a rectangle.
pub fn of_rectangle([columns, rows]: &Rectangle, [x, y]: [u32; 2]) -> Coverage {
    let inside = |range: &Range<u32>, at: u32, [first, second]: [u64; 2]| {
        (u64::from(range.contains(&at)) * first) | (u64::from(range.contains(&(at + 1))) * second)
    };
    (inside(columns, x, [0b0101, 0b1010]) & inside(rows, y, [0b0011, 0b1100]))
        * 0x1111_1111_1111_1111
}

/// What is added to an edge that grows by `x` and `y` for a step across and down, so that zero counts as inside.
#[inline(always)]
fn bias(x: i32, y: i32, outset: i32) -> i64 {
    let is_top_left = (x > 0) | ((x == 0) & (y > 0));
    match outset {
        0 => -i64::from(!is_top_left),
        _ => i64::from(x.abs() + y.abs()) * i64::from(outset),
    }
}

/// In steps. If a triangle's other corners are nearer to its first along both axes, the values of its edges fit 32 bits.
const SHORT: i32 = 32 * STEPS as i32;
/// Up to this many, testing every quad is faster than scanning rows.
const FEW_PIXELS: usize = 768;

/// A sample is inside where `x * self.x + y * self.y + constant` is not negative. All are integers, and
/// as corners have at most 26 bits, no sum passes the 53 that are exact.
#[derive(Clone, Copy)]
struct Edge {
    x: f64,
    y: f64,
    constant: f64,
}

pub struct Edges([Edge; 3]);

impl Edges {
    /// The corners go clockwise on the screen.
    #[inline]
    pub fn new([a, b, c]: &[[i32; 2]; 3], outset: i32) -> Edges {
        let edge = |from: &[i32; 2], to: &[i32; 2]| {
            let [x, y] = [from[1] - to[1], to[0] - from[0]];
            let bias = bias(x, y, outset) as f64;
            let [x, y] = [x, y].map(f64::from);
            Edge {
                x,
                y,
                constant: bias - x * f64::from(from[0]) - y * f64::from(from[1]),
            }
        };
        Edges([edge(a, b), edge(b, c), edge(c, a)])
    }

    pub fn holds_centre(&self, pixel: [u32; 2]) -> bool {
        self.span(pixel, [8; 2]) & 1 != 0
    }

    /// False only if no sample in the rectangle is covered.
    pub fn may_touch(&self, [columns, rows]: &Rectangle) -> bool {
        let most = |step: f64, range: &Range<u32>| {
            step * STEPS as f64 * f64::from(if step > 0.0 { range.end } else { range.start })
        };
        self.0
            .iter()
            .all(|edge| most(edge.x, columns) + most(edge.y, rows) + edge.constant >= 0.0)
    }

    /// True only if every sample in the rectangle is covered.
    fn hold_all(&self, [columns, rows]: &Rectangle) -> bool {
        let least = |step: f64, range: &Range<u32>| {
            step * STEPS as f64 * f64::from(if step > 0.0 { range.start } else { range.end })
        };
        self.0
            .iter()
            .all(|edge| least(edge.x, columns) + least(edge.y, rows) + edge.constant >= 0.0)
    }

    /// One bit for each pixel from `first` on to the right: whether its sample at `position` is covered.
    #[inline]
    fn span(&self, first: [u32; 2], position: [u8; 2]) -> u64 {
        let at = |axis: usize| {
            f64::from(first[axis] * STEPS as u32 + u32::from(position[axis]) * (STEPS as u32 / 16))
        };
        self.0.iter().fold(u64::MAX, |span, edge| {
            // How many pixels the edge lies to the right. A quotient that is no integer is at least 2⁻³⁴
            // from one, so rounding never makes it one. A level edge counts as almost level.
            let value = edge.x * at(0) + edge.y * at(1) + edge.constant;
            let reach = value
                / (edge.x.abs() * STEPS as f64 + if edge.x == 0.0 { f64::EPSILON } else { 0.0 });
            let limit = f64::from(TILE + 1);
            let whole = (reach.clamp(-limit, limit) + limit) as i32 - limit as i32;
            span & if edge.x >= 0.0 {
                !below((-whole).max(0) as u32)
            } else {
                below((whole + 1).max(0) as u32)
            }
        })
    }
}

/// The lowest `count` bits.
#[inline]
fn below(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_find_the_same_samples() {
        let mut state = 1u32;
        // Many corners and edges fall exactly on samples.
        let mut coordinate = || {
            state = state.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
            (state >> 24) as i32 % 120 * 32
        };
        let mut covered = 0;
        for round in 0..2000 {
            let corners = [(); 3].map(|()| [coordinate(), coordinate()]);
            let pattern = Pattern::<8> {
                positions: sample_positions(8).try_into().unwrap(),
                enabled: of_samples(!2, 8),
                outset: [0, 0, 0, 128, -128][round as usize % 5],
            };
            let within = [
                round % 3 * 2..16 - round % 4 * 2,
                round % 2 * 2..16 - round % 7 * 2,
            ];
            let mut tested = Vec::new();
            let mut scanned = Vec::new();
            pattern.test_quads(&corners, &within, |place, coverage| {
                tested.push((place, coverage))
            });
            let edges = Edges::new(&corners, pattern.outset);
            pattern.scan_rows(&edges, &within, |place, coverage| {
                scanned.push((place, coverage))
            });
            for quads in [&mut tested, &mut scanned] {
                quads.retain(|&(_, coverage)| coverage != 0);
                quads.sort();
            }
            assert_eq!(tested, scanned, "{corners:?}");
            covered += tested.len();
        }
        assert!(covered > 2000);
    }
}
