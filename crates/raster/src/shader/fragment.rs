//! The kernel of a fragment shader: it interpolates, runs the shader, blends and encodes.

use glisten_base::Diagnostic;
use glisten_exec::Kernel;
use glisten_grammar::{BuiltIn, ExecutionMode};
use glisten_ir::{Function, Module, Scalar};

use super::code::{Code, Exchange, Word, has_inst};
use super::inputs::{Inputs, pixel};
use super::interface::{Interface, Key, Leaf};
use super::neighbours::compute_neighbours;
use super::probe::Probe;
use super::triangle::TriangleReader;
use super::{OpenShader, blend, discard, helpers, interlock};
use crate::exchange::{LANES, Table, uniform};
use crate::state::{ColorTarget, StaticState};
use crate::{attachment, exchange};

/// The rows that come before those of the colours.
pub mod row {
    pub const UNIFORMS: usize = 0;
    /// What the pixels of a quad share: the position of their triangle's record, and above that their sample.
    pub const QUAD: usize = 1;
    pub const SAMPLE_SHIFT: u32 = 8;
    /// The pixel's row, then its column in the lower half.
    pub const PIXEL: usize = 2;
    /// The shader's `SampleMask`, then in the lower half the samples that are to be drawn.
    pub const SAMPLES: usize = 3;
    /// The shader's own depth replaces it.
    pub const DEPTH: usize = 4;
    /// The share of the pixel that is covered.
    pub const AREA: usize = 5;
    /// From the kernel: the samples that the shader keeps, and its stencil reference.
    pub const KEPT: usize = 6;
    pub const STENCIL: usize = 7;
    pub const END: usize = 8;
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
    /// The words that it reads of each vertex. The first so many fours are interpolated.
    pub varyings: Vec<Key>,
    pub smooth_fours: usize,
    pub triangles: Table,
    /// Whether its lanes may hold any pixels. Otherwise each four are a quad.
    pub packs_pixels: bool,
    /// An attachment that the shader has no output for is left alone.
    pub colors: Vec<ColorRows>,
    /// One bit for each of those.
    pub targets: u32,
    pub reads_colors: bool,
    /// Whether two fragments of one pixel must not be shaded together.
    pub is_interlocked: bool,
    /// Whether the host has to fill [`row::DEPTH`], and [`row::AREA`].
    pub reads_depth: bool,
    pub reads_area: bool,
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
        let inputs = Inputs::new(&interface, state);
        let (colors, rows) = color_rows(&interface, state, inputs.shades_samples)?;
        let exchange = Exchange::declare(&mut shader.module, rows);
        // With a spare record, four words can be loaded from any word of the others.
        let triangles = exchange.add_table(&mut shader.module, LANES + 1, inputs.record_words());
        let is_interlocked = interlock::remove(&mut shader, exchange);
        let module = &mut shader.module;
        let helper = helpers::variable(module, &interface);
        let probe = state.probe.map(|pixel| Probe { pixel });
        inputs.rewrite(module, exchange, triangles);
        if let Some(probe) = &probe {
            probe.rewrite(module, exchange);
        }
        discard::keep_derivatives(module, exchange, helper);
        let behaviour = helpers::restrain(module, exchange, helper);
        let uses_subgroups = helpers::uses_subgroups(module);
        let takes_derivatives = helpers::takes_derivatives(module);
        let built_in = |which| interface.output(Key::BuiltIn(which, 0));
        let [depth, stencil, mask] = [
            BuiltIn::FragDepth,
            BuiltIn::FragStencilRefEXT,
            BuiltIn::SampleMask,
        ]
        .map(built_in);
        let drops_samples = behaviour.discards || mask.is_some() || state.alpha_to_coverage;

        let code = Code::new(module, Function::default(), exchange);
        code.return_if(code.lane().ge(code.read_uniform(uniform::IN_USE)));
        if drops_samples {
            code.write(row::KEPT, code.index(0));
        }
        let is_helper = if uses_subgroups || takes_derivatives {
            (code.read(row::SAMPLES) & 0xffff).equals(0)
        } else {
            code.number(Scalar::Bool, 0)
        };
        code.store(helper, &[], is_helper);
        let triangle = TriangleReader::new(&code, triangles);
        inputs.set(&triangle)?;
        if let Some(probe) = &probe {
            probe.print_heading(&triangle);
            probe.print_all(&code, "in", &interface.inputs);
        }
        // These are undefined on a path that does not write them. Leaving things as they were is kindest.
        if let Some(leaf) = depth {
            leaf.store(&code, code.read_float(row::DEPTH));
        }
        if let Some(leaf) = mask {
            leaf.store(&code, code.number(Scalar::U32, -1));
        }
        code.call(entry.function);
        code.return_if(code.load(helper, &[]));
        if let Some(probe) = &probe {
            probe.print_all(&code, "out", &interface.outputs);
        }
        if drops_samples {
            code.write(row::KEPT, kept_samples(&code, &interface, state));
        }
        if let Some(leaf) = depth {
            code.write(row::DEPTH, leaf.load(&code).convert(Scalar::F32));
        }
        if let Some(leaf) = stencil {
            code.write(row::STENCIL, leaf.load(&code).convert(Scalar::U32));
        }
        for rows in &colors {
            write_color(&code, &interface, state, rows);
        }
        drop(triangle);
        let function = code.finish();

        let may_leave_quads = !uses_subgroups && !behaviour.has_effects && !shader.options.sanitize;
        let mut packs_pixels = !uses_subgroups && !takes_derivatives;
        let mut reads_depth = false;
        let mut reads_area = false;
        let runner = shader.options.runner.clone();
        let kernel = shader.compile_with(function, [LANES as u32, 1, 1], |module| {
            if takes_derivatives && may_leave_quads {
                packs_pixels = runner.run("compute_neighbours", module, |module| {
                    compute_neighbours(module, exchange)
                });
            }
            reads_depth = reads_row(module, exchange, row::DEPTH);
            reads_area = reads_row(module, exchange, row::AREA);
        })?;
        let is_observable = drops_samples || behaviour.has_effects || depth.or(stencil).is_some();
        let reads_colors = colors.iter().any(|color| color.is_read);
        Ok(FragmentKernel {
            kernel,
            is_opaque: !is_observable && !reads_colors,
            is_idle: !is_observable && colors.is_empty(),
            is_interlocked,
            packs_pixels,
            reads_depth,
            reads_area,
            reads_colors,
            targets: colors
                .iter()
                .fold(0, |all, color| all | 1 << (color.target % 32)),
            colors,
            shades_samples: inputs.shades_samples,
            varyings: inputs.varyings,
            smooth_fours: inputs.smooth_fours,
            triangles,
            writes_depth: depth.is_some(),
            writes_stencil: stencil.is_some(),
            drops_samples,
            tests_early: entry.modes.has(ExecutionMode::EarlyFragmentTests) || !is_observable,
            skips_hidden: !behaviour.has_effects && depth.is_none(),
            sees_tested_coverage: entry.modes.has(ExecutionMode::PostDepthCoverage),
        })
    }
}

fn reads_row(module: &Module, exchange: Exchange, row: usize) -> bool {
    has_inst(module, |func, inst| {
        exchange.row_read_by(module, func, inst) == Some(row)
    })
}

/// Those of each attachment that the shader has an output for, and the end of all rows.
fn color_rows(
    interface: &Interface,
    state: &StaticState,
    shades_samples: bool,
) -> Result<(Vec<ColorRows>, usize), Diagnostic> {
    let mut rows = row::END;
    let mut colors = Vec::new();
    for (index, target) in state.colors.iter().enumerate() {
        let Some(target) = target else { continue };
        if (0..4).all(|part| output(interface, Key::Located, target, part).is_none()) {
            continue;
        }
        attachment::check_writable(target.format)?;
        let is_read = blend::reads_destination(target, state);
        let words = exchange::words(target.format.bytes());
        let copies = if is_read && !shades_samples {
            state.samples as usize
        } else {
            1
        };
        colors.push(ColorRows {
            target: index,
            words,
            is_read,
            first: rows,
            step: if copies > 1 { words } else { 0 },
        });
        rows += copies * words;
    }
    Ok((colors, rows))
}

/// By the shader's mask, and by its alpha.
fn kept_samples<'a, 'm>(
    code: &'a Code<'m>,
    interface: &Interface,
    state: &StaticState,
) -> Word<'a, 'm> {
    let mask = interface.output(Key::BuiltIn(BuiltIn::SampleMask, 0));
    let kept = mask.map_or(code.number(Scalar::U32, -1), |leaf| {
        leaf.load(code).as_unsigned()
    });
    if !state.alpha_to_coverage {
        return kept;
    }
    let Some(alpha) = interface.output(Key::Located(3)) else {
        return kept;
    };
    // Bayer's dither over two by two pixels gives four times as many levels as there are samples.
    let [x, y] = pixel(code);
    let rank = ((x ^ y) & 1) << 1 | y & 1;
    let threshold = (rank.as_signed().convert(Scalar::F32) + 0.5) * 0.25;
    let count =
        alpha.load(code).convert(Scalar::F32).clamp(0, 1) * i64::from(state.samples) + threshold;
    kept & ((kept.like(1) << count.convert(Scalar::U32)) - 1)
}

fn write_color(code: &Code, interface: &Interface, state: &StaticState, rows: &ColorRows) {
    let target = state.colors[rows.target].as_ref().expect("it has rows");
    let source = color(code, interface, Key::Located, target).expect("it has rows");
    let second = color(code, interface, Key::SecondSource, target).unwrap_or(source);
    let mut sources = [source, second];
    if !target.format.is_integer() {
        if state.alpha_to_one {
            for source in &mut sources {
                source[3] = source[3].like(1);
            }
        }
        if state.smooths_lines && target.location == 0 {
            sources[0][3] = sources[0][3] * code.read_float(row::AREA).convert(source[3].scalar());
        }
    }
    let copies = if rows.step == 0 {
        1
    } else {
        state.samples as usize
    };
    for first in (0..copies).map(|sample| rows.row(sample)) {
        let old = code.read_all(first, rows.words);
        code.write_all(first, &blend::merge(target, state, sources, &old));
    }
}

fn output<'i>(
    interface: &'i Interface,
    key: fn(u32) -> Key,
    target: &ColorTarget,
    component: u32,
) -> Option<&'i Leaf> {
    interface.output(key(target.location.checked_mul(4)? + component))
}

/// What the shader gives for an attachment, if anything. Components that it lacks are 0, or 1 for alpha.
fn color<'a, 'm>(
    code: &'a Code<'m>,
    interface: &Interface,
    key: fn(u32) -> Key,
    target: &ColorTarget,
) -> Option<[Word<'a, 'm>; 4]> {
    let word = |index: u32| output(interface, key, target, index);
    let given =
        [0, 1, 2, 3].map(|index| word(index).map(|leaf| leaf.load(code).convert(leaf.carrier())));
    let any = given.into_iter().flatten().next()?;
    Some([0, 1, 2, 3].map(|index| {
        given[index].map_or(any.like(i64::from(index == 3)), |word| {
            word.convert(any.scalar())
        })
    }))
}
