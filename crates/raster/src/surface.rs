//! A tile's copy of an attachment, in which one word of the four pixels of a quad is one vector.

use glisten_exec::image::ImageView;
use glisten_exec::memory::{Bytes, Turn};
use wide::i32x4;

use crate::coverage::Rectangle;
use crate::quad::{ACROSS, IN_TILE, QuadRows};
use crate::tile::TILE;

/// Where a surface keeps its copy.
#[derive(Default)]
pub struct Scratch {
    words: Vec<i32x4>,
    rows: Vec<u32>,
}

pub struct Surface<'a> {
    texels: Bytes<'a>,
    /// In bytes: where the tile starts, and the distance between its rows.
    start: usize,
    pitch: usize,
    /// The tile's pixels that lie in the framebuffer, across and down.
    size: [usize; 2],
    samples: usize,
    /// Those of one sample.
    bytes: usize,
    /// By quad, then sample, then word.
    words: &'a mut [i32x4],
    /// A pair of rows as the texels have them, with each sample padded to whole words.
    rows: &'a mut [u32],
    /// The pairs of rows that it holds.
    loaded: QuadRows,
    /// Whether a draw may have changed it.
    pub is_written: bool,
}

impl<'a> Surface<'a> {
    /// `pixels` and `layer` lie within the view.
    pub fn open(
        view: &'a ImageView,
        turn: &'a Turn,
        pixels: &Rectangle,
        layer: u32,
        scratch: &'a mut Scratch,
    ) -> Self {
        let samples = view.info().samples as usize;
        let bytes = view.info().format.bytes() as usize;
        let pitch = view.pitches().row as usize * bytes;
        let each = samples * bytes.div_ceil(4);
        let Scratch { words, rows } = scratch;
        words.resize(words.len().max(IN_TILE * each), i32x4::ZERO);
        rows.resize(2 * TILE as usize * each, 0);
        Surface {
            texels: turn.bytes(view.memory()),
            start: layer as usize * view.pitches().slice as usize * bytes
                + pixels[1].start as usize * pitch
                + pixels[0].start as usize * samples * bytes,
            pitch,
            size: pixels.each_ref().map(|range| range.len()),
            samples,
            bytes,
            words,
            rows,
            loaded: 0,
            is_written: false,
        }
    }

    /// Copies in those of some pairs of rows that it lacks.
    #[inline]
    pub fn need(&mut self, pairs: QuadRows) {
        for pair in glisten_base::set_bits((pairs & !self.loaded).into()) {
            self.load(pair);
        }
        self.loaded |= pairs;
    }

    /// For pairs of rows of which every sample is about to be written.
    pub fn forget(&mut self, pairs: QuadRows) {
        self.loaded |= pairs;
    }

    /// Those of one sample.
    #[inline]
    pub fn texel_words(&self) -> usize {
        self.bytes.div_ceil(4)
    }

    /// By quad, then sample, then word. Only the rows that were needed hold anything.
    #[inline]
    pub fn words(&mut self) -> &mut [i32x4] {
        self.words
    }

    /// Copies back what was copied in.
    pub fn close(&mut self) {
        if self.is_written {
            for pair in glisten_base::set_bits(self.loaded.into()) {
                self.store(pair);
            }
        }
    }

    #[inline(never)]
    fn load(&mut self, pair: usize) {
        self.copy_rows(pair, |texels, offset, bytes| texels.read(offset, bytes));
        self.pair_up(pair, |lane, word| *lane = *word);
    }

    #[inline(never)]
    fn store(&mut self, pair: usize) {
        self.pair_up(pair, |lane, word| *word = *lane);
        self.copy_rows(pair, |texels, offset, bytes| texels.write(offset, bytes));
    }

    /// Shows `copy` each run of bytes in a pair of rows: its offset among the texels, and its place in `rows`.
    #[inline(always)]
    fn copy_rows(&mut self, pair: usize, copy: impl Fn(Bytes<'a>, usize, &mut [u8]) + Copy) {
        let [width, height] = self.size;
        let count = width * self.samples * self.texel_words();
        let half = self.rows.len() / 2;
        for (y, row) in (2 * pair..height).zip(self.rows.chunks_mut(half)) {
            copy_texels(
                self.texels,
                self.start + y * self.pitch,
                self.bytes,
                &mut row[..count],
                copy,
            );
        }
    }

    /// Shows `copy` each lane of each vector of a pair of rows, with its place in `rows`.
    #[inline(always)]
    fn pair_up(&mut self, pair: usize, copy: impl Fn(&mut u32, &mut u32)) {
        let each = self.samples * self.bytes.div_ceil(4);
        let quads = &mut self.words[pair * ACROSS * each..][..ACROSS * each];
        let quads = bytemuck::cast_slice_mut(quads);
        let (upper, lower) = self.rows.split_at_mut(self.rows.len() / 2);
        match each {
            1 => transpose::<1>(each, quads, upper, lower, copy),
            2 => transpose::<2>(each, quads, upper, lower, copy),
            4 => transpose::<4>(each, quads, upper, lower, copy),
            _ => transpose::<0>(each, quads, upper, lower, copy),
        }
    }
}

/// For consecutive texels of so many bytes, which `words` has padded to whole words. It shows `copy` each run of bytes:
/// its offset among the texels, and its place in the words.
#[inline(always)]
pub fn copy_texels<'a>(
    texels: Bytes<'a>,
    start: usize,
    bytes: usize,
    words: &mut [u32],
    copy: impl Fn(Bytes<'a>, usize, &mut [u8]),
) {
    let padded: &mut [u8] = bytemuck::cast_slice_mut(words);
    if bytes.is_multiple_of(4) {
        return copy(texels, start, padded);
    }
    for (index, texel) in padded
        .chunks_exact_mut(bytes.next_multiple_of(4))
        .enumerate()
    {
        let offset = start + index * bytes;
        // A length that is a constant needs no call of `memcpy`.
        match bytes {
            1 => copy(texels, offset, &mut texel[..1]),
            2 => copy(texels, offset, &mut texel[..2]),
            _ => copy(texels, offset, &mut texel[..bytes]),
        }
    }
}

/// A pixel has `each` words. Where `EACH` says so too, the loops become shuffles. Each slice is a parameter of its own, so
/// that the compiler knows them apart.
#[inline(never)]
fn transpose<const EACH: usize>(
    each: usize,
    quads: &mut [[u32; 4]],
    upper: &mut [u32],
    lower: &mut [u32],
    copy: impl Fn(&mut u32, &mut u32),
) {
    let each = if EACH == 0 { each } else { EACH };
    let quads = &mut quads[..ACROSS * each];
    let upper = &mut upper[..2 * ACROSS * each];
    let lower = &mut lower[..2 * ACROSS * each];
    for quad in 0..ACROSS {
        for word in 0..each {
            let [a, b, c, d] = &mut quads[quad * each + word];
            let left = 2 * quad * each + word;
            copy(a, &mut upper[left]);
            copy(b, &mut upper[left + each]);
            copy(c, &mut lower[left]);
            copy(d, &mut lower[left + each]);
        }
    }
}
