//! What is done to a whole attachment: clearing it, and resolving its samples.

use glisten_base::{Diagnostic, Span};
use glisten_exec::image::{Encoding, Format};
use glisten_exec::{Bindings, DispatchError, Kernel, Options, Stop};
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

/// Gives every texel one value.
pub fn clear(texels: &mut [u8], format: &Format, value: ClearValue) -> Result<(), Diagnostic> {
    let texel: Vec<u8> = match value {
        ClearValue::DepthStencil(depth, stencil) => depth_stencil::Layout::of(format)?
            .encode(depth, stencil)
            .to_le_bytes()
            .into(),
        ClearValue::Color(color) => {
            check_writable(format)?;
            let components = color.map(|value| {
                let number = if is_integer(format) {
                    Number::int(Scalar::I64, value as i64)
                } else {
                    Number::float(Scalar::F64, value)
                };
                Term::constant(&Evaluator, number)
            });
            format
                .pack(&components, Scalar::U32)
                .iter()
                .flat_map(|word| (word.part.value.bits as u32).to_le_bytes())
                .collect()
        }
    };
    let run = texel[..format.bytes() as usize].repeat(1024);
    texels
        .par_chunks_mut(run.len())
        .with_min_len(64)
        .for_each(|part| part.copy_from_slice(&run[..part.len()]));
    Ok(())
}

pub(crate) fn is_integer(format: &Format) -> bool {
    format
        .channels()
        .iter()
        .all(|channel| matches!(channel.encoding, Encoding::Uint | Encoding::Sint))
}

pub(crate) fn check_writable(format: &Format) -> Result<(), Diagnostic> {
    match format.channel('E') {
        Some(_) => Err(Diagnostic::unsupported(
            Span::NONE,
            "a format with a shared exponent cannot be drawn to",
        )),
        None => Ok(()),
    }
}

/// Takes the mean of each pixel's samples, in linear light. Of integers it takes the first.
pub struct Resolver {
    kernel: Kernel,
    bytes: u32,
    samples: usize,
}

impl Resolver {
    pub fn compile(
        format: &Format,
        samples: u32,
        options: &Options,
    ) -> Result<Resolver, Diagnostic> {
        check_writable(format)?;
        let words = exchange::words(format.bytes());
        let samples = samples as usize;
        let kernel = shader::kernel_of(options, samples * words, |code| {
            let sample =
                |index: usize| format.unpack(&code.read_all(index * words, words), Scalar::U32);
            let count = if is_integer(format) { 1 } else { samples };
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
            bytes: format.bytes(),
            samples,
        })
    }

    /// `to` has one texel for each pixel of `from`.
    pub fn resolve(&self, from: &[u8], to: &mut [u8]) -> Result<(), DispatchError> {
        let bytes = self.bytes as usize;
        let words = exchange::words(self.bytes);
        let [pixels, share] = [LANES * bytes, 256 * LANES * bytes];
        let jobs = from.chunks(share * self.samples).zip(to.chunks_mut(share));
        self.kernel.drive(
            &mut Bindings::default(),
            &Stop::default(),
            jobs,
            |worker, (from, to)| {
                for (from, to) in from
                    .chunks(pixels * self.samples)
                    .zip(to.chunks_mut(pixels))
                {
                    let rows = exchange::rows(worker);
                    for (lane, pixel) in from.chunks(bytes * self.samples).enumerate() {
                        let samples = pixel.chunks(bytes).zip(rows.chunks_mut(words));
                        for (texel, rows) in samples {
                            exchange::put_bytes(rows, lane, texel);
                        }
                    }
                    worker.run([0; 3]);
                    let rows = exchange::rows(worker);
                    for (lane, texel) in to.chunks_mut(bytes).enumerate() {
                        exchange::take_bytes(rows, lane, texel);
                    }
                }
            },
        )
    }
}
