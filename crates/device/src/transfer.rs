//! Moves bytes between buffers and images, without looking into them.
//!
//! Both are seen as [`Texels`]: a grid of elements with three strides. One copy then serves every pair of them, any
//! aspect of a depth and stencil format, compressed blocks, and the first sample of each pixel.

use std::ops::Range;

use glisten_exec::image::{Image, ImageInfo, ImageView, Pitches};
use glisten_exec::memory::Turn;
use rayon::prelude::*;

use crate::Memory;

/// About the bytes of one job.
const JOB_BYTES: usize = 1 << 18;

/// A box within the first level of an uncompressed view, as an array of flat images. The third axis counts the layers,
/// or the slices of a volume. What lies outside the view is left out.
pub fn crop(view: &ImageView, within: &[Range<u32>; 3]) -> Result<ImageView, String> {
    let info = view.info();
    let Pitches { row, slice } = view.pitches();
    let size = [info.extent[0], info.extent[1], info.extent[2] * info.layers];
    let [x, y, z] = [0, 1, 2].map(|axis| within[axis].start..within[axis].end.min(size[axis]));
    if x.is_empty() || y.is_empty() || z.is_empty() {
        return Err("the region has no texel of the image".into());
    }
    let first = z.start * slice + y.start * row + x.start * info.samples;
    let start = first as usize * info.format.bytes() as usize;
    let info = ImageInfo {
        extent: [x.len() as u32, y.len() as u32, 1],
        layers: z.len() as u32,
        levels: 1,
        ..*info
    };
    let memory = view.memory().slice(start..usize::MAX);
    Ok(Image::with_pitches(info, view.pitches(), memory)?.whole())
}

/// Which bytes of a texel are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aspect {
    Whole,
    Depth,
    Stencil,
}

/// A grid of elements in memory. An element is a texel with all its samples, a part of one, or a compressed block.
#[derive(Clone)]
pub struct Texels {
    /// From the first element on.
    memory: Memory,
    /// The bytes of one sample that count.
    bytes: usize,
    samples: usize,
    /// In bytes: from one sample to the next, and from one element to the next along each axis.
    sample_stride: usize,
    strides: [usize; 3],
}

impl Texels {
    /// The first level of a view, from a position in texels on. The third axis counts layers or slices.
    pub fn of_image(view: &ImageView, aspect: Aspect, [x, y, z]: [u32; 3]) -> Texels {
        let ImageInfo {
            format, samples, ..
        } = *view.info();
        let whole = format.bytes() as usize;
        let channel = match aspect {
            Aspect::Whole => None,
            Aspect::Depth => format.channel('D'),
            Aspect::Stencil => format.channel('S'),
        };
        let Pitches { row, slice } = view.pitches();
        let strides = [samples, row, slice].map(|texels| texels as usize * whole);
        let [across, down] = format.block_extent();
        let position = [x / across, y / down, z];
        let start: usize = (0..3)
            .map(|axis| position[axis] as usize * strides[axis])
            .sum();
        let within = channel.map_or(0, |channel| channel.shift as usize / 8);
        Texels {
            memory: view.memory().slice(start + within..usize::MAX),
            bytes: channel.map_or(whole, |channel| channel.bits as usize / 8),
            samples: samples as usize,
            sample_stride: whole,
            strides,
        }
    }

    /// Memory that holds elements like these in rows and slices of so many. Depths of 24 bits take 32.
    pub fn in_buffer(&self, memory: Memory, aspect: Aspect, [across, down]: [u32; 2]) -> Texels {
        let step = match aspect {
            Aspect::Depth => self.bytes.next_power_of_two(),
            _ => self.bytes,
        };
        let row = step * across as usize;
        Texels {
            memory,
            bytes: self.bytes,
            samples: 1,
            sample_stride: step,
            strides: [step, row, row.saturating_mul(down as usize)],
        }
    }

    pub fn first_samples(self) -> Texels {
        Texels { samples: 1, ..self }
    }

    /// Copies on this thread alone. The extent counts elements.
    pub fn copy_to(self, to: Texels, extent: [u32; 3], turn: &Turn) -> Result<(), String> {
        let (ends, [width, height, depth]) = matched(self, to, extent)?;
        for z in 0..depth {
            for y in 0..height {
                copy_row(turn, &ends, width, [y, z]);
            }
        }
        Ok(())
    }

    fn offset(&self, position: [usize; 3]) -> usize {
        (0..3).map(|axis| position[axis] * self.strides[axis]).sum()
    }

    fn holds(&self, extent: [usize; 3]) -> bool {
        let mut end = (self.samples - 1) * self.sample_stride + self.bytes;
        for (length, stride) in extent.into_iter().zip(self.strides) {
            end = end.saturating_add(length.saturating_sub(1).saturating_mul(stride));
        }
        end <= self.memory.size()
    }

    fn has_no_gaps(&self) -> bool {
        self.sample_stride == self.bytes && self.strides[0] == self.samples * self.bytes
    }
}

pub(crate) enum Transfer {
    Copy(Memory, Memory),
    /// Repeats a word.
    Fill(Memory, u32),
    Write(Memory, Vec<u8>),
    CopyTexels([Texels; 2], [usize; 3]),
    /// For each axis of the target, the position in the source that each of its elements comes from.
    Pick([Texels; 2], [Vec<usize>; 3]),
}

impl Transfer {
    pub fn copy_texels(from: Texels, to: Texels, extent: [u32; 3]) -> Result<Transfer, String> {
        let (ends, extent) = matched(from, to, extent)?;
        Ok(Transfer::CopyTexels(ends, extent))
    }

    pub fn pick(from: Texels, to: Texels, sources: [Vec<usize>; 3]) -> Result<Transfer, String> {
        let reach = sources
            .each_ref()
            .map(|axis| axis.iter().max().map_or(0, |last| last + 1));
        check(&from, reach, &to, sources.each_ref().map(Vec::len))?;
        Ok(Transfer::Pick([from, to], sources))
    }

    /// On the current rayon thread pool.
    pub fn run(&self, turn: &Turn) {
        match self {
            Transfer::Copy(from, to) => {
                let length = from.size().min(to.size());
                let [from, to] = [from, to].map(|memory| turn.bytes(memory));
                in_jobs(length, |part| {
                    from.copy(part.start, to, part.start, part.len())
                });
            }
            Transfer::Fill(memory, word) => {
                let pattern = [word.to_le_bytes(); 1024];
                let pattern = pattern.as_flattened();
                let to = turn.bytes(memory);
                in_jobs(memory.size() / 4 * 4, |part| {
                    for start in part.clone().step_by(pattern.len()) {
                        to.write(start, &pattern[..pattern.len().min(part.end - start)]);
                    }
                });
            }
            Transfer::Write(memory, bytes) => {
                turn.bytes(memory)
                    .write(0, &bytes[..bytes.len().min(memory.size())]);
            }
            Transfer::CopyTexels(ends, extent) => {
                for_each_row(&ends[1], *extent, |y, z| {
                    copy_row(turn, ends, extent[0], [y, z])
                });
            }
            Transfer::Pick(ends, sources @ [columns, rows, slices]) => {
                for_each_row(&ends[1], sources.each_ref().map(Vec::len), |y, z| {
                    for (x, &column) in columns.iter().enumerate() {
                        copy_element(turn, ends, [column, rows[y], slices[z]], [x, y, z]);
                    }
                });
            }
        }
    }
}

/// The checked ends of a copy. A depth of 24 bits pairs with the low bytes of a word.
fn matched(
    from: Texels,
    to: Texels,
    extent: [u32; 3],
) -> Result<([Texels; 2], [usize; 3]), String> {
    let mut ends = [from, to];
    if let [3, 4] | [4, 3] = ends.each_ref().map(|texels| texels.bytes) {
        ends = ends.map(|texels| Texels { bytes: 3, ..texels });
    }
    let extent = extent.map(|length| length as usize);
    check(&ends[0], extent, &ends[1], extent)?;
    Ok((ends, extent))
}

fn check(from: &Texels, read: [usize; 3], to: &Texels, written: [usize; 3]) -> Result<(), String> {
    if from.bytes != to.bytes || from.samples != to.samples {
        Err("a copy needs texels of one size, with the same number of samples".into())
    } else if !from.holds(read) || !to.holds(written) {
        Err("a copy reaches outside its buffer or image".into())
    } else {
        Ok(())
    }
}

fn in_jobs(length: usize, work: impl Fn(Range<usize>) + Sync) {
    let jobs = (0..length.div_ceil(JOB_BYTES)).into_par_iter();
    jobs.for_each(|job| work(job * JOB_BYTES..length.min((job + 1) * JOB_BYTES)));
}

fn for_each_row(
    texels: &Texels,
    [width, height, depth]: [usize; 3],
    work: impl Fn(usize, usize) + Sync,
) {
    let rows = (0..height * depth).into_par_iter();
    rows.with_min_len(JOB_BYTES / (width * texels.strides[0]).max(1))
        .for_each(|row| work(row % height, row / height));
}

fn copy_row(turn: &Turn, ends @ [from, to]: &[Texels; 2], width: usize, [y, z]: [usize; 2]) {
    if from.has_no_gaps() && to.has_no_gaps() {
        let [source, target] = [from, to].map(|texels| turn.bytes(&texels.memory));
        let [start, place] = [from, to].map(|texels| texels.offset([0, y, z]));
        return source.copy(start, target, place, width * to.strides[0]);
    }
    for x in 0..width {
        copy_element(turn, ends, [x, y, z], [x, y, z]);
    }
}

#[inline]
fn copy_element(turn: &Turn, [from, to]: &[Texels; 2], read: [usize; 3], written: [usize; 3]) {
    let [source, target] = [from, to].map(|texels| turn.bytes(&texels.memory));
    for sample in 0..to.samples {
        let start = from.offset(read) + sample * from.sample_stride;
        let place = to.offset(written) + sample * to.sample_stride;
        source.copy(start, target, place, to.bytes);
    }
}
