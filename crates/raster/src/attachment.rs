//! What is done to a whole attachment: clearing it, and resolving its samples.

use glisten_base::{Code, Diagnostic, Span};
use glisten_exec::image::{Format, ImageView};
use glisten_exec::memory::Turn;
use glisten_exec::{Bindings, DispatchError, Execution, Kernel, Options};
use glisten_ir::expand::Term;
use glisten_ir::{Evaluator, Number, Scalar};
use rayon::prelude::*;

use crate::exchange::{self, LANES};
use crate::{depth_stencil, shader};

#[derive(Clone, Copy, Debug)]
pub enum ClearValue {
    Color([f64; 4]),
    DepthStencil(f32, u32),
}

/// The bytes that one copy fills, and about those of one job.
const RUN_BYTES: usize = 1 << 12;
const JOB_BYTES: usize = 1 << 18;

/// Gives every texel in the first level of a view one value.
#[derive(Clone)]
pub struct Clear {
    view: ImageView,
    /// Many copies of the texel.
    run: Vec<u8>,
}

impl Clear {
    pub fn new(view: &ImageView, value: ClearValue) -> Result<Clear, Diagnostic> {
        let format = view.info().format;
        let texel: Vec<u8> = match value {
            ClearValue::DepthStencil(depth, stencil) => depth_stencil::Layout::of(format)?
                .encode(depth, stencil)
                .to_le_bytes()
                .into(),
            ClearValue::Color(color) => encode_color(format, color)?,
        };
        let bytes = format.bytes() as usize;
        Ok(Clear {
            view: view.clone(),
            run: texel[..bytes].repeat(RUN_BYTES / bytes),
        })
    }

    /// On the current rayon thread pool.
    pub fn run(&self, turn: &Turn) {
        let texels = turn.bytes(self.view.memory());
        let info = self.view.info();
        let length = info.extent[0] as usize * (info.samples * info.format.bytes()) as usize;
        let rows = (0..row_count(&self.view)).into_par_iter();
        rows.with_min_len(JOB_BYTES / length.max(1))
            .for_each(|row| {
                let start = row_start(&self.view, row);
                for done in (0..length).step_by(self.run.len()) {
                    texels.write(start + done, &self.run[..self.run.len().min(length - done)]);
                }
            });
    }
}

/// The rows in all slices and layers of a view's first level.
fn row_count(view: &ImageView) -> usize {
    let [_, height, depth] = view.info().extent.map(|length| length as usize);
    height * depth * view.info().layers as usize
}

/// In bytes.
fn row_start(view: &ImageView, row: usize) -> usize {
    let height = view.info().extent[1] as usize;
    let pitches = view.pitches();
    (row / height * pitches.slice as usize + row % height * pitches.row as usize)
        * view.info().format.bytes() as usize
}

fn encode_color(format: Format, color: [f64; 4]) -> Result<Vec<u8>, Diagnostic> {
    check_writable(format)?;
    let components = color.map(|value| {
        let number = if format.is_integer() {
            Number::int(Scalar::I64, value as i64)
        } else {
            Number::float(Scalar::F64, value)
        };
        Term::constant(&Evaluator, number)
    });
    let words = format.pack(&components, Scalar::U32);
    Ok(words
        .iter()
        .flat_map(|word| (word.part.value.bits as u32).to_le_bytes())
        .collect())
}

pub(crate) fn check_writable(format: Format) -> Result<(), Diagnostic> {
    match format.channel('E') {
        Some(_) => Err(Code::Unsupported.refusal(
            Span::NONE,
            "a format with a shared exponent cannot be drawn to",
        )),
        None => Ok(()),
    }
}

/// Takes the mean of each pixel's samples, in linear light. Of integers it takes the first.
pub struct Resolver {
    kernel: Kernel,
    format: Format,
    samples: usize,
}

impl Resolver {
    pub fn compile(
        format: Format,
        samples: u32,
        options: &Options,
    ) -> Result<Resolver, Diagnostic> {
        check_writable(format)?;
        let words = exchange::words(format.bytes());
        let samples = samples as usize;
        let kernel = shader::kernel_of(options, samples * words, |code| {
            let sample =
                |index: usize| format.unpack(&code.read_all(index * words, words), Scalar::U32);
            let count = if format.is_integer() { 1 } else { samples };
            let sum = (1..count).map(sample).fold(sample(0), |sum, next| {
                std::array::from_fn(|at| sum[at] + next[at])
            });
            code.write_all(
                0,
                &format.pack(&sum.map(|part| part / count as i64), Scalar::U32),
            );
        })?;
        Ok(Resolver {
            kernel,
            format,
            samples,
        })
    }

    /// On the current rayon thread pool. `to` has one texel for each pixel of `from`.
    pub fn resolve(
        &self,
        from: &ImageView,
        to: &ImageView,
        execution: &mut Execution,
    ) -> Result<(), DispatchError> {
        let shape = |view: &ImageView| (view.info().format, view.info().extent, view.info().layers);
        let samples = [from, to].map(|view| view.info().samples as usize);
        if shape(from) != shape(to)
            || to.info().format != self.format
            || samples != [self.samples, 1]
        {
            let problem =
                "a resolve needs two images of one format and size, the second with one sample";
            return Err(DispatchError::Bindings(vec![problem.into()]));
        }
        let [source, target] = [from, to].map(|view| execution.turn.bytes(view.memory()));
        let bytes = self.format.bytes() as usize;
        let words = bytes.div_ceil(4);
        let width = to.info().extent[0] as usize;
        self.kernel.drive(
            Bindings::default(),
            execution,
            0..row_count(to),
            |worker, row| {
                let [read_row, written_row] = [from, to].map(|view| row_start(view, row));
                for first in (0..width).step_by(LANES) {
                    let columns = first..width.min(first + LANES);
                    let rows = exchange::rows(worker);
                    for (lane, x) in columns.clone().enumerate() {
                        for (sample, rows) in rows.chunks_mut(words).take(self.samples).enumerate()
                        {
                            exchange::put_bytes(
                                rows,
                                lane,
                                source,
                                read_row + (x * self.samples + sample) * bytes,
                                bytes,
                            );
                        }
                    }
                    worker.run([0; 3]);
                    let rows = exchange::rows(worker);
                    for (lane, x) in columns.enumerate() {
                        exchange::take_bytes(rows, lane, target, written_row + x * bytes, bytes);
                    }
                }
            },
        )
    }
}
