//! The depth bounds, stencil and depth tests, on one sample of each pixel of a quad.

use bytemuck::cast;
use glisten_base::{Code, Diagnostic, Span};
use glisten_exec::image::{CompareOp, Encoding, Format};
use wide::{f32x4, i32x4};

use crate::Attachments;
use crate::state::{BiasUnit, DepthBias, DynamicState, Stencil, StencilOp};

/// Where a texel holds depth and stencil. Depth is in the low bits of its first word.
#[derive(Clone, Copy)]
pub struct Layout {
    /// Zero without depth.
    depth_mask: i32,
    is_float: bool,
    stencil_shift: Option<u32>,
}

impl Layout {
    pub fn of(format: Format) -> Result<Layout, Diagnostic> {
        let depth = format.channel('D');
        let stencil = format.channel('S');
        let is_float =
            depth.is_some_and(|depth| (depth.encoding, depth.bits) == (Encoding::Float, 32));
        let is_usual = depth.is_none_or(|depth| depth.shift == 0 && (is_float || depth.bits <= 24))
            && stencil.is_none_or(|stencil| stencil.bits == 8 && stencil.shift % 8 == 0);
        if !is_usual || depth.or(stencil).is_none() || format.bytes() > 8 {
            return Err(Code::Usage.error(
                Span::NONE,
                "the depth attachment lacks a depth or stencil format",
            ));
        }
        let depth_mask = depth.map_or(0, |depth| depth.mask() as i32);
        let stencil_shift = stencil.map(|stencil| stencil.shift);
        Ok(Layout {
            depth_mask,
            is_float,
            stencil_shift,
        })
    }

    /// Without the aspects that the pass leaves out.
    pub fn of_pass(attachments: &Attachments) -> Result<Option<Layout>, Diagnostic> {
        let Some(view) = attachments.depth_stencil() else {
            return Ok(None);
        };
        let mut layout = Layout::of(view.info().format)?;
        if attachments.depth.is_none() {
            layout.depth_mask = 0;
        }
        if attachments.stencil.is_none() {
            layout.stencil_shift = None;
        }
        Ok(Some(layout))
    }

    /// What the constant of a bias counts, among depths of at most `deepest`.
    pub fn bias_unit(self, bias: &DepthBias, deepest: f32) -> f32 {
        let bits = if self.is_float {
            f32::MANTISSA_DIGITS
        } else {
            self.depth_mask.count_ones()
        };
        let steps = (1u32 << bits) as f32;
        match bias.unit {
            BiasUnit::Float => 1.0,
            BiasUnit::OfFormat if self.is_float => {
                f32::from_bits(deepest.to_bits() & f32::INFINITY.to_bits()) * f32::EPSILON
            }
            _ if bias.is_exact => steps.recip(),
            // Interpolating in `f32` can lose one step of 24 bits, and Vulkan allows two.
            _ => (steps - 1.0).max(1.0).recip().max(f32::EPSILON),
        }
    }

    /// The bits of depths, which are ordered as depths are.
    #[inline]
    fn encode_depths(self, depths: f32x4) -> i32x4 {
        let depths = (depths & depths.simd_gt(f32x4::ZERO)).fast_min(f32x4::ONE);
        if self.is_float {
            cast(depths)
        } else {
            (depths * self.depth_mask as f32).fast_round_int()
        }
    }

    fn encode_depth(self, depth: f32) -> i32 {
        self.encode_depths(f32x4::splat(depth)).to_array()[0]
    }

    pub fn encode(self, depth: f32, stencil: u32) -> u64 {
        self.encode_depth(depth) as u64
            | self
                .stencil_shift
                .map_or(0, |shift| u64::from(stencil as u8) << shift)
    }
}

/// The state of a draw, with what the attachment lacks turned off.
#[derive(Clone, Copy)]
pub struct Tests {
    layout: Layout,
    compare_op: CompareOp,
    comparison: Comparison,
    writes_depth: bool,
    bounds: Option<[i32; 2]>,
    /// The shift of its byte, and the state for front and back faces.
    stencil: Option<(u32, [Stencil; 2])>,
}

/// One sample of a quad's fragments.
pub struct Samples {
    pub covered: i32x4,
    pub depths: f32x4,
    pub is_front: bool,
    /// If the shader gives its own for the stencil test.
    pub references: Option<i32x4>,
}

impl Tests {
    /// `None` if every sample passes and none is written.
    pub fn new(layout: Layout, state: &DynamicState) -> Option<Tests> {
        let depth = state.depth;
        let faces = state.stencil;
        let has_depth = layout.depth_mask != 0;
        let tests_depth = depth.test && has_depth;
        let bounds = if has_depth { depth.bounds } else { None };
        let tests_stencil = faces.iter().any(|face| face.test);
        let stencil = if tests_stencil {
            layout.stencil_shift
        } else {
            None
        };
        let compare_op = if tests_depth {
            depth.compare_op
        } else {
            CompareOp::Always
        };
        (tests_depth || bounds.is_some() || stencil.is_some()).then(|| Tests {
            layout,
            compare_op,
            comparison: Comparison::of(compare_op),
            writes_depth: tests_depth && depth.write,
            bounds: bounds.map(|bounds| bounds.map(|depth| layout.encode_depth(depth))),
            stencil: stencil.map(|shift| (shift, faces)),
        })
    }

    pub fn is_of_depth_alone(&self) -> bool {
        self.bounds.is_none() && self.stencil.is_none()
    }

    #[inline(always)]
    pub fn of_depth_alone(self) -> Tests {
        Tests {
            bounds: None,
            stencil: None,
            ..self
        }
    }

    pub fn may_write(&self) -> bool {
        self.writes_depth || self.stencil.is_some()
    }

    /// Whether a sample that fails now would fail after any other fragment of the draw too, and have no effect then.
    pub fn failure_is_final(&self) -> bool {
        self.stencil.is_none() && self.compare_op != CompareOp::NotEqual
    }

    /// The samples that pass the depth test as the texels are now.
    #[inline]
    pub fn passes_now(&self, words: &[i32x4], depths: f32x4) -> i32x4 {
        let old = words[0] & i32x4::splat(self.layout.depth_mask);
        self.comparison
            .holds(self.layout.encode_depths(depths), old)
    }

    /// Updates the words of the texels, and gives the samples that pass.
    #[inline(always)]
    pub fn apply(
        &self,
        words: &mut [i32x4],
        Samples {
            mut covered,
            depths,
            is_front,
            references,
        }: Samples,
    ) -> i32x4 {
        let old = words[0] & i32x4::splat(self.layout.depth_mask);
        let new = self.layout.encode_depths(depths);
        if let Some([least, most]) = self.bounds {
            covered &= !(old.simd_lt(i32x4::splat(least)) | old.simd_gt(i32x4::splat(most)));
        }
        let mut passed = covered & self.comparison.holds(new, old);
        if let Some((shift, faces)) = &self.stencil {
            let face = &faces[usize::from(!is_front)];
            let word = &mut words[*shift as usize / 32];
            let [compared, written, own] = [face.compare_mask, face.write_mask, face.reference]
                .map(|byte| i32x4::splat(byte as i32 & 0xff));
            let stored = *word >> (shift % 32) & BYTE;
            let reference = references.map_or(own, |given| given & BYTE);
            let agrees =
                Comparison::of(face.compare_op).holds(reference & compared, stored & compared);
            let [fail, pass, depth_fail] = [face.fail_op, face.pass_op, face.depth_fail_op]
                .map(|op| op.apply(stored, reference));
            *word ^= ((stored ^ select(agrees, select(passed, pass, depth_fail), fail))
                & written
                & covered)
                << (shift % 32);
            passed &= agrees;
        }
        if self.writes_depth {
            words[0] ^= (old ^ new) & passed;
        }
        passed
    }
}

const BYTE: i32x4 = i32x4::splat(0xff);

#[inline]
pub fn select(mask: i32x4, yes: i32x4, no: i32x4) -> i32x4 {
    no ^ (mask & (yes ^ no))
}

/// A compare op as masks: its result for equal values, and whether that for less and that for greater differ from it.
#[derive(Clone, Copy)]
struct Comparison([i32x4; 3]);

impl Comparison {
    /// An op's number has one bit each for less, equal and greater.
    #[inline]
    fn of(op: CompareOp) -> Comparison {
        let counts = |bit: i32| i32x4::splat(-(op as i32 >> bit & 1));
        Comparison([counts(1), counts(0) ^ counts(1), counts(2) ^ counts(1)])
    }

    #[inline]
    fn holds(self, a: i32x4, b: i32x4) -> i32x4 {
        let [equal, less, greater] = self.0;
        equal ^ (a.simd_lt(b) & less) ^ (a.simd_gt(b) & greater)
    }
}

impl StencilOp {
    /// Only the low byte counts.
    fn apply(self, stored: i32x4, reference: i32x4) -> i32x4 {
        match self {
            StencilOp::Keep => stored,
            StencilOp::Zero => i32x4::ZERO,
            StencilOp::Replace => reference,
            StencilOp::IncrementAndClamp => (stored + 1).min(BYTE),
            StencilOp::DecrementAndClamp => (stored - 1).max(i32x4::ZERO),
            StencilOp::Invert => !stored,
            StencilOp::IncrementAndWrap => stored + 1,
            StencilOp::DecrementAndWrap => stored - 1,
        }
    }
}
