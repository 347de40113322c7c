//! The depth bounds, stencil and depth tests of one sample.

use glisten_base::{Diagnostic, Span};
use glisten_exec::image::{Channel, CompareOp, Encoding, Format};

use crate::state::{State, Stencil, StencilOp};

/// Where a texel holds depth and stencil.
#[derive(Clone, Copy)]
pub struct Layout {
    pub bytes: usize,
    depth: Option<Channel>,
    stencil: Option<Channel>,
}

impl Layout {
    pub fn of(format: &Format) -> Result<Layout, Diagnostic> {
        let (depth, stencil) = (format.channel('D'), format.channel('S'));
        let is_usual = depth.is_none_or(|depth| depth.shift == 0 && depth.bits <= 32) && format.bytes() <= 8;
        if !is_usual || depth.or(stencil).is_none() {
            return Err(Diagnostic::error(
                Span::NONE,
                "the depth attachment lacks a depth or stencil format",
            ));
        }
        Ok(Layout { bytes: format.bytes() as usize, depth, stencil })
    }

    /// The least difference that the format keeps among depths of at most `deepest`.
    pub fn resolution(self, deepest: f32) -> f32 {
        match self.depth {
            Some(depth) if depth.encoding != Encoding::Float => depth.greatest().recip() as f32,
            _ => f32::from_bits(deepest.to_bits() & f32::INFINITY.to_bits()) * f32::EPSILON,
        }
    }

    /// The bits of a depth, which are ordered as depths are.
    #[inline]
    fn encode_depth(self, depth: f32) -> u64 {
        let depth = if depth > 0.0 { depth.min(1.0) } else { 0.0 };
        match self.depth {
            Some(channel) if channel.encoding == Encoding::Float => depth.to_bits().into(),
            Some(channel) => (f64::from(depth) * channel.greatest() + 0.5) as i64 as u64,
            None => 0,
        }
    }

    pub fn encode(self, depth: f32, stencil: u32) -> u64 {
        self.encode_depth(depth) | self.stencil.map_or(0, |channel| u64::from(stencil as u8) << channel.shift)
    }
}

/// The state of a draw, with what the attachment lacks turned off.
pub struct Tests {
    pub layout: Layout,
    depth_mask: u64,
    compare_op: CompareOp,
    writes_depth: bool,
    bounds: [u64; 2],
    /// The shift of its byte, and the state for front and back faces.
    stencil: Option<(u32, [Stencil; 2])>,
}

impl Tests {
    /// `None` if every sample passes and none is written.
    pub fn new(layout: Layout, state: &State) -> Option<Tests> {
        let (depth, faces) = (state.depth, state.stencil);
        let (tests_depth, bounds) = (depth.test && layout.depth.is_some(), layout.depth.and(depth.bounds));
        let stencil = layout.stencil.filter(|_| faces.iter().any(|face| face.test));
        (tests_depth || bounds.is_some() || stencil.is_some()).then(|| Tests {
            layout,
            depth_mask: layout.depth.map_or(0, Channel::mask),
            compare_op: if tests_depth { depth.compare_op } else { CompareOp::Always },
            writes_depth: tests_depth && depth.write,
            bounds: bounds.map_or([0, u64::MAX], |bounds| bounds.map(|depth| layout.encode_depth(depth))),
            stencil: stencil.map(|channel| (channel.shift, faces)),
        })
    }

    /// Tests a sample and updates its texel. A shader may give its own stencil `reference`.
    #[inline]
    pub fn apply(&self, texel: &mut u64, depth: f32, is_front: bool, reference: Option<u32>) -> bool {
        let (old, new) = (*texel & self.depth_mask, self.layout.encode_depth(depth));
        if old < self.bounds[0] || old > self.bounds[1] {
            return false;
        }
        let mut passes = holds(self.compare_op, new, old);
        if let Some((shift, faces)) = &self.stencil {
            let (face, stored) = (&faces[usize::from(!is_front)], (*texel >> shift) as u8);
            let reference = reference.unwrap_or(face.reference) as u8;
            let [given, found] = [reference, stored].map(|value| u64::from(value & face.compare_mask as u8));
            let agrees = holds(face.compare_op, given, found);
            let op = if !agrees {
                face.fail_op
            } else if passes {
                face.pass_op
            } else {
                face.depth_fail_op
            };
            *texel ^= u64::from((stored ^ op.apply(stored, reference)) & face.write_mask as u8) << shift;
            passes &= agrees;
        }
        *texel ^= if passes && self.writes_depth { old ^ new } else { 0 };
        passes
    }
}

/// An op's number has one bit each for less, equal and greater.
#[inline]
fn holds(op: CompareOp, a: u64, b: u64) -> bool {
    op as u8 >> (a.cmp(&b) as i8 + 1) & 1 != 0
}

impl StencilOp {
    fn apply(self, stored: u8, reference: u8) -> u8 {
        match self {
            StencilOp::Keep => stored,
            StencilOp::Zero => 0,
            StencilOp::Replace => reference,
            StencilOp::IncrementAndClamp => stored.saturating_add(1),
            StencilOp::DecrementAndClamp => stored.saturating_sub(1),
            StencilOp::Invert => !stored,
            StencilOp::IncrementAndWrap => stored.wrapping_add(1),
            StencilOp::DecrementAndWrap => stored.wrapping_sub(1),
        }
    }
}
