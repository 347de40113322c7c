//! Which samples a triangle covers, exactly and by the top-left rule.

use std::ops::Range;

use wide::i32x4;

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

pub fn intersection(a: &Rectangle, b: &Rectangle) -> Rectangle {
    [0, 1].map(|axis| a[axis].start.max(b[axis].start)..a[axis].end.min(b[axis].end))
}

/// Four bits for each sample: one for each pixel of a quad.
pub type Coverage = u64;

/// One bit for each pixel that has any sample covered.
#[inline]
pub fn pixels(coverage: Coverage) -> Coverage {
    [32, 16, 8, 4]
        .into_iter()
        .fold(coverage, |all, shift| all | all >> shift)
        & 0xf
}

/// All ones for each pixel that has a sample covered.
#[inline]
pub fn lanes(coverage: Coverage, sample: usize) -> i32x4 {
    (i32x4::splat((coverage >> (4 * sample)) as i32) & i32x4::from_array([1, 2, 4, 8]))
        .simd_gt(i32x4::ZERO)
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

/// The corner of a quad, and its samples that are covered.
pub type CoveredQuad = ([u32; 2], Coverage);

/// Replaces `quads` by those that a triangle touches, in a rectangle within both its bounds and one tile. The corners go
/// clockwise on the screen. Each edge is moved so far out that it passes a square of `outset` steps to each side of a
/// sample, or if that is negative, so far in.
#[inline(always)]
pub fn list_quads(
    corners: &[[i32; 2]; 3],
    outset: i32,
    within: &Rectangle,
    positions: &[[u8; 2]],
    sample_mask: u32,
    quads: &mut Vec<CoveredQuad>,
) {
    quads.clear();
    let add = |corner, coverage| quads.push((corner, coverage));
    let [a, b, c] = corners;
    let is_short =
        |axis: usize| a[axis].max(b[axis]).max(c[axis]) - a[axis].min(b[axis]).min(c[axis]) < SMALL;
    if is_short(0) && is_short(1) {
        test_quads(corners, outset, within, positions, sample_mask, add);
    } else {
        Edges::new(corners, outset).scan_rows(within, positions, sample_mask, add);
    }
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

/// In steps. Below this size, testing every quad is faster than scanning rows, and its sums fit 32 bits.
const SMALL: i32 = 16 * STEPS as i32;

/// Evaluates the edges at every sample of a small triangle's rectangle, a quad at a time.
#[inline(always)]
fn test_quads(
    [a, b, c]: &[[i32; 2]; 3],
    outset: i32,
    [columns, rows]: &Rectangle,
    positions: &[[u8; 2]],
    sample_mask: u32,
    mut visit: impl FnMut([u32; 2], Coverage),
) {
    const PIXEL: i32 = STEPS as i32;
    let origin = [columns.start & !1, rows.start & !1];
    // For each edge: its change for a step across and down, and its values at the corners of the first quad's pixels.
    let edge = |from: &[i32; 2], to: &[i32; 2]| {
        let x = from[1] - to[1];
        let y = to[0] - from[0];
        let first =
            x * (origin[0] as i32 * PIXEL - from[0]) + y * (origin[1] as i32 * PIXEL - from[1]);
        let pixels = i32x4::from_array([0, x * PIXEL, y * PIXEL, (x + y) * PIXEL]);
        (x, y, pixels + (first + bias(x, y, outset) as i32))
    };
    let edges = [edge(a, b), edge(b, c), edge(c, a)];
    let mut samples = [[i32x4::ZERO; 3]; 16];
    let samples = &mut samples[..positions.len()];
    let mut drawn: Coverage = 0;
    for (sample, (values, position)) in samples.iter_mut().zip(positions).enumerate() {
        for (value, &(x, y, pixels)) in values.iter_mut().zip(&edges) {
            *value =
                pixels + (x * i32::from(position[0]) + y * i32::from(position[1])) * (PIXEL / 16);
        }
        drawn |= u64::from(sample_mask >> sample & 1) << (4 * sample);
    }
    // The pixels of a quad that lie in a range, given the bits of its first and its second column or row.
    let inside = |range: &Range<u32>, at: u32, [first, second]: [u64; 2]| {
        (u64::from(at >= range.start) * first) | (u64::from(at + 1 < range.end) * second)
    };
    for top in (origin[1]..rows.end).step_by(2) {
        let in_rows = inside(rows, top, [0b0011, 0b1100]);
        for left in (origin[0]..columns.end).step_by(2) {
            let [across, down] = [
                (left - origin[0]) as i32 * PIXEL,
                (top - origin[1]) as i32 * PIXEL,
            ];
            let moved = |edge: usize| i32x4::splat(edges[edge].0 * across + edges[edge].1 * down);
            let moves = [moved(0), moved(1), moved(2)];
            let mut outside = 0;
            for (sample, values) in samples.iter().enumerate() {
                outside |= of_lanes(
                    (values[0] + moves[0]) | (values[1] + moves[1]) | (values[2] + moves[2]),
                    sample,
                );
            }
            let coverage = !outside & (drawn * (in_rows & inside(columns, left, [0b0101, 0b1010])));
            if coverage != 0 {
                visit([left, top], coverage);
            }
        }
    }
}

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

    /// Finds where each edge crosses each row, which costs the same for any width.
    #[inline(always)]
    fn scan_rows(
        &self,
        [columns, rows]: &Rectangle,
        positions: &[[u8; 2]],
        sample_mask: u32,
        mut visit: impl FnMut([u32; 2], Coverage),
    ) {
        let left = columns.start / TILE * TILE;
        let mut spans = [[0; 4]; 16];
        let spans = &mut spans[..positions.len()];
        let all = below(columns.end - left) & !below(columns.start - left);
        // Two rows of quads go together, since the invocations of a square agree more often than those of a strip.
        for top in (rows.start & !1..rows.end).step_by(4) {
            let mut any = 0;
            for (sample, (four, &position)) in spans.iter_mut().zip(positions).enumerate() {
                *four = [0; 4];
                if sample_mask >> sample & 1 == 0 {
                    continue;
                }
                for y in top.max(rows.start)..rows.end.min(top + 4) {
                    let span = self.span([left, y], position) & all;
                    four[(y - top) as usize % 4] = span;
                    any |= ((span | span >> 1) & 0x5555_5555_5555_5555) << ((y - top) / 2);
                }
            }
            for bit in glisten_base::set_bits(any) {
                let x = bit & !1;
                let y = (bit & 1) * 2;
                let add = |all, four: &[u64; 4]| {
                    all << 4 | four[y] >> x & 3 | (four[y + 1] >> x & 3) << 2
                };
                visit(
                    [left + x as u32, top + y as u32],
                    spans.iter().rfold(0, add),
                );
            }
        }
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
            let positions = sample_positions(1 << (round % 5));
            let within = [round % 3..15 - round % 4, round % 2..15 - round % 7];
            let mut tested = Vec::new();
            let mut scanned = Vec::new();
            let outset = [0, 0, 0, 128, -128][round as usize / 5 % 5];
            test_quads(
                &corners,
                outset,
                &within,
                positions,
                !2,
                |corner, coverage| tested.push((corner, coverage)),
            );
            Edges::new(&corners, outset).scan_rows(&within, positions, !2, |corner, coverage| {
                scanned.push((corner, coverage))
            });
            tested.sort();
            scanned.sort();
            assert_eq!(tested, scanned, "{corners:?}");
            covered += tested.len();
        }
        assert!(covered > 2000);
    }
}
