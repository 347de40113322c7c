//! The kernel of a fragment shader: it interpolates, runs the shader, blends and encodes.

use std::ops::Range;

use glisten_base::Diagnostic;
use glisten_exec::Kernel;
use glisten_grammar::{BuiltIn, ExecutionMode};
use glisten_ir::{Function, Scalar};

use super::code::{Code, Exchange, Word};
use super::inputs::Inputs;
use super::interface::{Interface, Key};
use super::probe::Probe;
use super::{OpenShader, blend, discard, helpers, interlock};
use crate::state::{ColorTarget, StaticState};
use crate::{attachment, exchange};

/// The rows that come before those of the varyings and the colours.
pub mod row {
    /// The samples that are to be drawn, and the bits of [`super::state`].
    pub const STATE: usize = 0;
    pub const SAMPLE_MASK: usize = 1;
    /// The pixel's row, then its column in the lower half.
    pub const PIXEL: usize = 2;
    /// The shader's own depth replaces it.
    pub const DEPTH: usize = 3;
    /// From the kernel: the samples that the shader keeps, and its stencil reference.
    pub const KEPT: usize = 4;
    pub const STENCIL: usize = 5;
    pub const PRIMITIVE: usize = 6;
    /// These three hold a triangle's [`crate::setup::Interpolation`].
    pub const ORIGIN: usize = 7;
    pub const PLANES: usize = 9;
    pub const W: usize = 18;
    /// These are the same for all of a draw's part of a tile.
    pub const VIEW: usize = 20;
    pub const LAYER: usize = 21;
    pub const BLEND_CONSTANTS: usize = 22;
    pub const END: usize = 26;
}

/// The parts of [`row::STATE`] above its 16 samples.
pub mod state {
    pub const SAMPLE_SHIFT: u32 = 16;
    pub const FRONT: u32 = 1 << 20;
    pub const IN_USE: u32 = 1 << 21;
    /// Whether the primitive is a point.
    pub const POINT: u32 = 1 << 22;
    /// Whether conservative rasterization found all of the pixel covered.
    pub const FULLY_COVERED: u32 = 1 << 23;
}

/// Where the texels of a colour attachment pass.
pub struct ColorRows {
    /// Its position among the colour attachments.
    pub target: usize,
    /// Those of one texel.
    pub words: usize,
    /// Whether the kernel needs the old texels.
    pub is_read: bool,
    first: usize,
    /// The rows from one sample's texel to the next. It is zero if the kernel has one texel for all.
    step: usize,
}

impl ColorRows {
    #[inline]
    pub fn row(&self, sample: usize) -> usize {
        self.first + sample * self.step
    }
}

pub struct FragmentKernel {
    pub kernel: Kernel,
    /// The words that it reads of each vertex, with those that are interpolated first.
    pub varyings: Vec<Key>,
    /// Those of the interpolated words at each vertex of a primitive, and those of the other words.
    pub varying_rows: [Range<usize>; 3],
    pub flat_rows: Range<usize>,
    /// An attachment that the shader has no output for is left alone.
    pub colors: Vec<ColorRows>,
    pub reads_colors: bool,
    /// Whether two fragments of one pixel must not be shaded together.
    pub is_interlocked: bool,
    pub asks_if_fully_covered: bool,
    pub shades_samples: bool,
    pub writes_depth: bool,
    pub writes_stencil: bool,
    /// Whether [`row::KEPT`] matters.
    pub drops_samples: bool,
    /// Whether depth and stencil are tested before it runs, as it asks or because nobody can tell.
    pub tests_early: bool,
    pub sees_tested_coverage: bool,
    /// Whether a fragment that will fail the depth test need not be shaded, though the test has to wait for a discard.
    pub skips_hidden: bool,
    /// Whether a fragment that a later one covers need not be shaded.
    pub is_opaque: bool,
    /// Whether it need not run at all, as in a pass that draws only depth.
    pub is_idle: bool,
}

impl FragmentKernel {
    pub fn compile(open: OpenShader, state: &StaticState) -> Result<Self, Diagnostic> {
        let OpenShader {
            mut shader,
            entry,
            interface,
            ..
        } = open;
        let exchange = Exchange::declare(&mut shader.module, 1);
        let is_interlocked = interlock::remove(&mut shader, exchange);
        let module = &mut shader.module;
        let inputs = Inputs::new(&interface, state);
        let helper = helpers::variable(module, &interface);
        let probe = state.probe.map(|pixel| Probe { pixel });
        inputs.rewrite(module, exchange);
        if let Some(probe) = &probe {
            probe.rewrite(module, exchange);
        }
        discard::keep_derivatives(module, exchange, helper);
        let behaviour = helpers::restrain(module, exchange, helper);

        // Without these, helpers are of no use, and a loop around an atomic would never end for them.
        let needs_helpers = helpers::takes_derivatives(module) || helpers::uses_subgroups(module);
        let code = Code::new(module, Function::default(), exchange);
        let flags = code.read(row::STATE);
        code.return_if(if needs_helpers { flags } else { flags & 0xffff }.equals(0));
        code.write(row::KEPT, flags.like(0));
        code.store(helper, &[], (flags & 0xffff).equals(0));
        inputs.set(&code)?;
        if let Some(probe) = &probe {
            probe.print_heading(&code);
            probe.print_all(&code, "in", &interface.inputs);
        }
        let built_in = |which| interface.output(Key::BuiltIn(which, 0));
        let [depth, stencil, mask] = [
            BuiltIn::FragDepth,
            BuiltIn::FragStencilRefEXT,
            BuiltIn::SampleMask,
        ]
        .map(built_in);
        // These are undefined on a path that does not write them. Leaving things as they were is kindest.
        if let Some(leaf) = &depth {
            leaf.store(&code, code.read_float(row::DEPTH));
        }
        if let Some(leaf) = &mask {
            leaf.store(&code, flags.like(-1));
        }
        code.call(entry.function);
        code.return_if(code.load(helper, &[]));
        if let Some(probe) = &probe {
            probe.print_all(&code, "out", &interface.outputs);
        }

        let mut kept = mask.map_or(flags.like(-1), |leaf| leaf.load(&code).as_unsigned());
        if state.alpha_to_coverage
            && let Some(alpha) = interface.output(Key::Located(3))
        {
            let count =
                alpha.load(&code).convert(Scalar::F32).clamp(0, 1) * i64::from(state.samples) + 0.5;
            kept = kept & ((flags.like(1) << count.convert(Scalar::U32)) - 1);
        }
        code.write(row::KEPT, kept);
        if let Some(leaf) = &depth {
            code.write(row::DEPTH, leaf.load(&code).convert(Scalar::F32));
        }
        if let Some(leaf) = &stencil {
            code.write(row::STENCIL, leaf.load(&code).convert(Scalar::U32));
        }
        let mut rows = inputs.flat_rows.end;
        let mut colors = Vec::new();
        for (index, target) in state.colors.iter().enumerate() {
            let Some(target) = target else { continue };
            let Some(source) = color(&code, &interface, Key::Located, target) else {
                continue;
            };
            attachment::check_writable(target.format)?;
            let second = color(&code, &interface, Key::SecondSource, target).unwrap_or(source);
            let mut sources = [source, second];
            if state.alpha_to_one && !target.format.is_integer() {
                for source in &mut sources {
                    source[3] = source[3].like(1);
                }
            }
            let is_read = blend::reads_destination(target, state);
            let words = exchange::words(target.format.bytes());
            let copies = if is_read && !inputs.shades_samples {
                state.samples
            } else {
                1
            };
            let step = if copies > 1 { words } else { 0 };
            colors.push(ColorRows {
                target: index,
                words,
                is_read,
                first: rows,
                step,
            });
            for _ in 0..copies {
                code.write_all(
                    rows,
                    &blend::merge(target, state, sources, &code.read_all(rows, words)),
                );
                rows += words;
            }
        }
        let function = code.finish();
        exchange.resize(module, rows);

        let drops_samples = behaviour.discards || mask.is_some() || state.alpha_to_coverage;
        let is_observable = drops_samples || behaviour.has_effects || depth.or(stencil).is_some();
        let reads_colors = colors.iter().any(|color| color.is_read);
        Ok(FragmentKernel {
            is_opaque: !is_observable && !reads_colors,
            is_idle: !is_observable && colors.is_empty(),
            kernel: shader.compile(function)?,
            is_interlocked,
            asks_if_fully_covered: (interface.inputs.iter())
                .any(|leaf| leaf.built_in() == Some(BuiltIn::FullyCoveredEXT)),
            reads_colors,
            colors,
            shades_samples: inputs.shades_samples,
            varyings: inputs.varyings,
            varying_rows: inputs.rows,
            flat_rows: inputs.flat_rows,
            writes_depth: depth.is_some(),
            writes_stencil: stencil.is_some(),
            drops_samples,
            tests_early: entry.modes.has(ExecutionMode::EarlyFragmentTests) || !is_observable,
            skips_hidden: !behaviour.has_effects && depth.is_none(),
            sees_tested_coverage: entry.modes.has(ExecutionMode::PostDepthCoverage),
        })
    }
}

/// What the shader gives for an attachment, if anything. Components that it lacks are 0, or 1 for alpha.
fn color<'a, 'm>(
    code: &'a Code<'m>,
    interface: &Interface,
    key: fn(u32) -> Key,
    target: &ColorTarget,
) -> Option<[Word<'a, 'm>; 4]> {
    let word = |index: u32| interface.output(key(target.location.checked_mul(4)? + index));
    let given =
        [0, 1, 2, 3].map(|index| word(index).map(|leaf| leaf.load(code).convert(leaf.carrier())));
    let any = given.into_iter().flatten().next()?;
    Some([0, 1, 2, 3].map(|index| {
        given[index].map_or(any.like(i64::from(index == 3)), |word| {
            word.convert(any.scalar())
        })
    }))
}
