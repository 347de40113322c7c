//! A tile's copy of an attachment, in which one word of the four pixels of a quad is one vector.

use glisten_exec::image::ImageView;
use glisten_exec::memory::{Bytes, Turn};
use wide::i32x4;

use crate::coverage::Rectangle;
use crate::tile::TILE;

const QUADS_ACROSS: usize = TILE as usize / 2;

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
    /// One bit for each pair of rows that has been copied in.
    loaded: u64,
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
        words.resize(
            words.len().max(QUADS_ACROSS * QUADS_ACROSS * each),
            i32x4::ZERO,
        );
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

    /// The words of the quad at a position in the framebuffer: by sample, then by word.
    #[inline]
    pub fn quad(&mut self, [x, y]: [u32; 2]) -> &mut [i32x4] {
        let column = (x % TILE / 2) as usize;
        let pair = (y % TILE / 2) as usize;
        let each = self.samples * self.bytes.div_ceil(4);
        if self.loaded >> pair & 1 == 0 {
            self.loaded |= 1 << pair;
            self.load(pair);
        }
        &mut self.words[(pair * QUADS_ACROSS + column) * each..][..each]
    }

    /// Copies back what was copied in.
    pub fn close(&mut self) {
        if self.is_written {
            for pair in glisten_base::set_bits(self.loaded) {
                self.store(pair);
            }
        }
    }

    #[inline(never)]
    fn load(&mut self, pair: usize) {
        self.copy_rows(pair, |texels, offset, bytes| texels.read(offset, bytes));
        self.pair_up(pair, |vector, words| {
            *vector = bytemuck::cast(words.map(|word| *word))
        });
    }

    #[inline(never)]
    fn store(&mut self, pair: usize) {
        self.pair_up(pair, |vector, words| {
            for (word, lane) in words.into_iter().zip(vector.to_array()) {
                *word = lane as u32;
            }
        });
        self.copy_rows(pair, |texels, offset, bytes| texels.write(offset, bytes));
    }

    /// Shows `copy` each run of bytes in a pair of rows: its offset among the texels, and its place in `rows`.
    #[inline(always)]
    fn copy_rows(&mut self, pair: usize, copy: impl Fn(Bytes, usize, &mut [u8])) {
        let [width, height] = self.size;
        let count = width * self.samples;
        let half = self.rows.len() / 2;
        for (y, row) in (2 * pair..height).zip(self.rows.chunks_mut(half)) {
            let start = self.start + y * self.pitch;
            let row: &mut [u8] = bytemuck::cast_slice_mut(row);
            if self.bytes.is_multiple_of(4) {
                copy(self.texels, start, &mut row[..count * self.bytes]);
                continue;
            }
            let padded = row.chunks_exact_mut(self.bytes.next_multiple_of(4));
            for (index, texel) in padded.take(count).enumerate() {
                let offset = start + index * self.bytes;
                // A length that is a constant needs no call of `memcpy`.
                match self.bytes {
                    1 => copy(self.texels, offset, &mut texel[..1]),
                    2 => copy(self.texels, offset, &mut texel[..2]),
                    bytes => copy(self.texels, offset, &mut texel[..bytes]),
                }
            }
        }
    }

    /// Shows `copy` each vector of a pair of rows, with the places of its lanes in `rows`.
    #[inline(always)]
    fn pair_up(&mut self, pair: usize, copy: impl Fn(&mut i32x4, [&mut u32; 4])) {
        let each = self.samples * self.bytes.div_ceil(4);
        let quads = &mut self.words[pair * QUADS_ACROSS * each..][..QUADS_ACROSS * each];
        // With a constant, the loops become shuffles.
        match each {
            1 => transpose(1, quads, self.rows, copy),
            2 => transpose(2, quads, self.rows, copy),
            4 => transpose(4, quads, self.rows, copy),
            _ => transpose(each, quads, self.rows, copy),
        }
    }
}

/// A pixel has `each` words.
#[inline(always)]
fn transpose(
    each: usize,
    quads: &mut [i32x4],
    rows: &mut [u32],
    copy: impl Fn(&mut i32x4, [&mut u32; 4]),
) {
    let (upper, lower) = rows.split_at_mut(rows.len() / 2);
    let pixels = upper
        .chunks_exact_mut(2 * each)
        .zip(lower.chunks_exact_mut(2 * each));
    for (quad, (upper, lower)) in quads.chunks_exact_mut(each).zip(pixels) {
        let (a, b) = upper.split_at_mut(each);
        let (c, d) = lower.split_at_mut(each);
        for (word, vector) in quad.iter_mut().enumerate() {
            copy(
                vector,
                [&mut a[word], &mut b[word], &mut c[word], &mut d[word]],
            );
        }
    }
}
