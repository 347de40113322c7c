//! Gives a line its outline, and works out what stippling and smoothing need of it.

use super::window::Corner;
use crate::limits::MAX_WIDTH;
use crate::state::{DynamicState, LineMode, Stipple};

/// A line that is stippled or smooth.
#[derive(Clone, Copy)]
pub struct Stroke {
    start: [f64; 2],
    /// A step of one pixel along it, which for Bresenham's lines is along the major axis.
    direction: [f64; 2],
    length: f64,
    width: f64,
    /// Whether its stipple goes on from that of the stroke before.
    is_joined: bool,
    /// Vulkan's stipple counter at its start.
    counter: f64,
}

impl Stroke {
    /// Takes the stipple counter that the stroke before left, and leaves it for the next.
    pub fn count(&mut self, counter: &mut f64) {
        if self.is_joined {
            self.counter = *counter;
        }
        *counter = self.counter + self.length;
    }

    /// How far a point lies along it, and to its side.
    fn distances(&self, point: [f64; 2]) -> [f64; 2] {
        let [x, y] = [0, 1].map(|axis| point[axis] - self.start[axis]);
        let [across, down] = self.direction;
        [x * across + y * down, x * down - y * across]
    }

    pub fn is_drawn_at(&self, point: [f64; 2], stipple: Stipple) -> bool {
        let [along, _] = self.distances(point);
        let bit = (self.counter + along.max(0.0)) as u64 / u64::from(stipple.factor.max(1));
        stipple.pattern >> (bit % 16) & 1 != 0
    }

    /// About the share of a pixel that it covers: exactly that of a square which is turned as the line is.
    pub fn area_at(&self, centre: [f64; 2]) -> f32 {
        let [along, aside] = self.distances(centre);
        let overlap =
            |at: f64, length: f64| ((at + 0.5).min(length) - (at - 0.5).max(0.0)).max(0.0);
        (overlap(along, self.length) * overlap(aside + self.width / 2.0, self.width)) as f32
    }
}

/// The four corners of a line in order, and its stroke. `None` if it has no length.
pub fn outline(
    state: &DynamicState,
    ends: [Corner; 2],
    is_joined: bool,
) -> Option<([Corner; 4], Stroke)> {
    let change = [0, 1].map(|axis| ends[1].position[axis] - ends[0].position[axis]);
    let length = change[0].hypot(change[1]);
    if length < 1e-9 {
        return None;
    }
    let mut stroke = Stroke {
        start: ends[0].position,
        direction: change.map(|part| part / length),
        length,
        width: f64::from(state.line_width).clamp(0.0, MAX_WIDTH),
        is_joined,
        counter: 0.0,
    };
    // The outline's ends, as fractions of the way from the first end to the second.
    let mut fractions = [0.0, 1.0];
    let mut reach = stroke.width / 2.0;
    match state.line_mode {
        LineMode::Rectangular => {}
        LineMode::Smooth => {
            fractions = [-0.5 / length, 1.0 + 0.5 / length];
            reach += 0.5;
        }
        // Its pixels are those of a parallelogram whose ends lie between pixels.
        LineMode::Bresenham => {
            let major = usize::from(change[0].abs() < change[1].abs());
            let sign = change[major].signum();
            let width = stroke.width.round().max(1.0);
            let borders = ends.map(|end| border_before_exit(end.position, major, sign, width));
            fractions = borders.map(|border| (border - ends[0].position[major]) / change[major]);
            reach = width / 2.0;
            stroke.start[major] = borders[0];
            stroke.direction = [0.0; 2];
            stroke.direction[major] = sign;
            stroke.length = (borders[1] - borders[0]) * sign;
        }
    }
    let [from, to] = fractions.map(|fraction| Corner {
        values: ends[0].values + (ends[1].values - ends[0].values) * fraction,
        ..ends[0].moved(change.map(|part| part * fraction))
    });
    let left = [stroke.direction[1] * reach, -stroke.direction[0] * reach];
    let right = left.map(|part| -part);
    let corners = [
        from.moved(left),
        to.moved(left),
        to.moved(right),
        from.moved(right),
    ];
    (stroke.length > 0.0 && reach.is_finite()).then_some((corners, stroke))
}

/// The diamond-exit rule. Of the pixels along the major axis, this finds the first whose diamond a line has yet to leave
/// at a point, and gives the border at which the line enters that pixel.
fn border_before_exit(mut point: [f64; 2], major: usize, sign: f64, width: f64) -> f64 {
    // A wide line repeats the pixels of a thin one at its edge.
    point[1 - major] -= (width - 1.0) / 2.0;
    // A diamond lacks its outline, so a line that is clipped at the viewport's edge keeps its last pixel.
    let centre = point.map(|at| at.ceil() - 0.5);
    let is_within = (point[0] - centre[0]).abs() + (point[1] - centre[1]).abs() < 0.5 - 1e-6;
    let has_left = !is_within && (point[major] - centre[major]) * sign > 0.0;
    centre[major] + sign * if has_left { 0.5 } else { -0.5 }
}
