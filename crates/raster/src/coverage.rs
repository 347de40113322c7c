//! Which samples a triangle covers, in exact integer arithmetic and by the top-left rule.

use std::ops::Range;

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
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        16 => &SIXTEEN,
        _ => &[],
    }
}

/// The pixels whose columns and rows lie in these ranges.
pub type Rectangle = [Range<u32>; 2];

pub fn intersection(a: &Rectangle, b: &Rectangle) -> Rectangle {
    [0, 1].map(|axis| a[axis].start.max(b[axis].start)..a[axis].end.min(b[axis].end))
}

/// A sample is inside where `x * self.x + y * self.y + constant` is not negative.
#[derive(Clone, Copy)]
struct Edge {
    x: i64,
    y: i64,
    constant: i64,
}

pub struct Edges([Edge; 3]);

impl Edges {
    /// The corners go clockwise on the screen.
    pub fn new(corners: &[[i32; 2]; 3]) -> Edges {
        Edges([0, 1, 2].map(|index| {
            let [from, to] = [index, (index + 1) % 3].map(|at| corners[at].map(i64::from));
            let (x, y) = (from[1] - to[1], to[0] - from[0]);
            let is_top_left = x > 0 || (x == 0 && y > 0);
            Edge { x, y, constant: -x * from[0] - y * from[1] - i64::from(!is_top_left) }
        }))
    }

    /// False only if no sample in the rectangle is covered.
    pub fn may_touch(&self, [columns, rows]: &Rectangle) -> bool {
        let most = |step: i64, range: &Range<u32>| {
            step * STEPS * i64::from(if step > 0 { range.end } else { range.start })
        };
        self.0.iter().all(|edge| most(edge.x, columns) + most(edge.y, rows) + edge.constant >= 0)
    }

    /// Those of `columns` whose pixel in `row` has the sample at `position` covered.
    #[inline]
    pub fn span(&self, columns: &Range<u32>, row: u32, position: [u8; 2]) -> Range<u32> {
        let [x, y] = position.map(|sixteenths| i64::from(sixteenths) * (STEPS / 16));
        let (mut start, mut end) = (i64::from(columns.start), i64::from(columns.end));
        for edge in &self.0 {
            let (first, step) =
                (edge.x * x + edge.y * (i64::from(row) * STEPS + y) + edge.constant, edge.x * STEPS);
            match [start, end - 1].map(|column| first + column * step >= 0) {
                [true, true] => {}
                [false, false] => return 0..0,
                [false, true] => start = -first.div_euclid(step),
                [true, false] => end = first.div_euclid(-step) + 1,
            }
        }
        start as u32..end as u32
    }
}
