//! What is done to a whole attachment: clearing it, and resolving its samples.

use std::ops::Range;

use glisten_base::{Code, Diagnostic, Span};
use glisten_exec::image::{Format, ImageView};
use glisten_exec::memory::{Bytes, Turn};
use glisten_exec::{Bindings, DispatchError, Execution, Kernel, Options};
use glisten_ir::expand::Term;
use glisten_ir::{Evaluator, Number, Scalar};
use rayon::prelude::*;

use crate::exchange::{self, LANES, Table};
use crate::surface::copy_texels;
use crate::{depth_stencil, shader};

#[derive(Clone, Copy, Debug)]
pub enum ClearValue {
    Color([f64; 4]),
    /// A colour as floats or integers of 32 bits, whichever the format takes. Integers of 64 bits take two words.
    Words([u32; 4]),
    DepthStencil(f32, u32),
    /// These two leave the other aspect as it is.
    Depth(f32),
    Stencil(u32),
}

/// The bytes that one copy fills, and about those of one job.
const RUN_BYTES: usize = 1 << 12;
const JOB_BYTES: usize = 1 << 18;

/// Gives every texel in the first level of a view one value.
#[derive(Clone)]
pub struct Clear {
    view: ImageView,
    texel: Vec<u8>,
    /// The bytes of each texel that are written.
    written: Range<usize>,
}

impl Clear {
    pub fn new(view: &ImageView, value: ClearValue) -> Result<Clear, Diagnostic> {
        let format = view.info().format;
        let encode = |depth, stencil| {
            let bits = depth_stencil::Layout::of(format)?.encode(depth, stencil);
            Ok::<_, Diagnostic>(bits.to_le_bytes().to_vec())
        };
        let (mut texel, only) = match value {
            ClearValue::Color(color) => (encode_color(format, color), None),
            ClearValue::Words(words) if format.channels()[0].bits == 64 => {
                (bytemuck::bytes_of(&words).repeat(2), None)
            }
            ClearValue::Words(words) => {
                let number = |word| {
                    if format.is_integer() {
                        f64::from(word)
                    } else {
                        f32::from_bits(word).into()
                    }
                };
                (encode_color(format, words.map(number)), None)
            }
            ClearValue::DepthStencil(depth, stencil) => (encode(depth, stencil)?, None),
            ClearValue::Depth(depth) => (encode(depth, 0)?, Some('D')),
            ClearValue::Stencil(stencil) => (encode(0.0, stencil)?, Some('S')),
        };
        texel.truncate(format.bytes() as usize);
        let written = match only.map(|name| format.channel(name)) {
            None => 0..texel.len(),
            Some(None) => 0..0,
            Some(Some(channel)) => {
                channel.shift as usize / 8..(channel.shift + channel.bits) as usize / 8
            }
        };
        Ok(Clear {
            view: view.clone(),
            texel,
            written,
        })
    }

    /// On the current rayon thread pool.
    pub fn run(&self, turn: &Turn) {
        let texels = turn.bytes(self.view.memory());
        let info = self.view.info();
        let bytes = self.texel.len();
        let length = info.extent[0] as usize * info.samples as usize * bytes;
        let run_bytes = length.min(RUN_BYTES / bytes * bytes).max(bytes);
        // Many copies of the texel, and ones in the bytes that are kept.
        let mut pattern = [0; RUN_BYTES];
        let mut kept = [0; RUN_BYTES];
        for start in (0..run_bytes).step_by(bytes) {
            let written = start + self.written.start..start + self.written.end;
            pattern[written.clone()].copy_from_slice(&self.texel[self.written.clone()]);
            kept[start..start + bytes].fill(0xff);
            kept[written].fill(0);
        }
        let rows = (0..row_count(&self.view)).into_par_iter();
        rows.with_min_len(JOB_BYTES / length.max(1))
            .for_each(|row| {
                let start = row_start(&self.view, row);
                for done in (0..length).step_by(run_bytes) {
                    let pattern = &pattern[..run_bytes.min(length - done)];
                    if self.written.len() == bytes {
                        texels.write(start + done, pattern);
                        continue;
                    }
                    let merged = &mut [0; RUN_BYTES][..pattern.len()];
                    texels.read(start + done, merged);
                    for ((old, new), kept) in merged.iter_mut().zip(pattern).zip(&kept) {
                        *old = *old & kept | new;
                    }
                    texels.write(start + done, merged);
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

fn encode_color(format: Format, color: [f64; 4]) -> Vec<u8> {
    if format.channel('E').is_some() {
        return encode_shared_exponent(color).to_le_bytes().into();
    }
    let components = color.map(|value| {
        let number = if format.is_integer() {
            Number::int(Scalar::I64, value as i64)
        } else {
            Number::float(Scalar::F64, value)
        };
        Term::constant(&Evaluator, number)
    });
    let words = format.pack(&components, Scalar::U32);
    words
        .iter()
        .flat_map(|word| (word.part.value.bits as u32).to_le_bytes())
        .collect()
}

/// Three mantissas of 9 bits, under the least exponent that holds the largest.
fn encode_shared_exponent(color: [f64; 4]) -> u32 {
    let mantissas = |exponent: u32| {
        [0, 1, 2].map(|part| (color[part] * 2f64.powi(24 - exponent as i32)).round() as u32)
    };
    let fits = |&exponent: &u32| mantissas(exponent).iter().all(|&mantissa| mantissa < 512);
    let exponent = (0..31).find(fits).unwrap_or(31);
    let [red, green, blue] = mantissas(exponent).map(|mantissa| mantissa.min(511));
    exponent << 27 | blue << 18 | green << 9 | red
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
    /// For each pixel: its samples, and their mean.
    tables: [Table; 2],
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
        let (kernel, tables) =
            shader::kernel_of(options, [samples * words, words], |code, [from, to]| {
                let count = if format.is_integer() { 1 } else { samples };
                let texels = code.read_record(from, count * words);
                let colors = texels
                    .chunks(words)
                    .map(|texel| format.unpack(texel, Scalar::U32));
                let sum = colors.reduce(|sum, next| std::array::from_fn(|at| sum[at] + next[at]));
                let mean = sum
                    .expect("a pixel has a sample")
                    .map(|part| part / count as i64);
                for (index, word) in format.pack(&mean, Scalar::U32).into_iter().enumerate() {
                    code.write_table(to, code.lane(), code.index(index), word);
                }
            })?;
        Ok(Resolver {
            kernel,
            format,
            samples,
            tables,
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
        let width = to.info().extent[0] as usize;
        let [given, means] = self.tables;
        let launch = self.kernel.launch(Bindings::default())?;
        execution.drive(&[launch], 0..row_count(to), |worker, row| {
            let [read_row, written_row] = [from, to].map(|view| row_start(view, row));
            for first in (0..width).step_by(LANES) {
                let count = LANES.min(width - first);
                let words = &mut given.words(worker)[..count * given.stride];
                copy_texels(
                    source,
                    read_row + first * self.samples * bytes,
                    bytes,
                    words,
                    Bytes::read,
                );
                worker.run([0; 3]);
                let words = &mut means.words(worker)[..count * means.stride];
                copy_texels(
                    target,
                    written_row + first * bytes,
                    bytes,
                    words,
                    |to, offset, bytes| to.write(offset, bytes),
                );
            }
        })
    }
}
