//! A tile's copy of an attachment, in which one word of the four pixels of a quad is one vector.

use glisten_exec::image::ImageView;
use glisten_exec::memory::{Bytes, Turn};
use wide::i32x4;

use crate::coverage::Rectangle;
use crate::tile::TILE;

const QUADS_ACROSS: usize = TILE as usize / 2;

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
    /// One bit for each pair of rows that has been copied in.
    loaded: u64,
}

impl<'a> Surface<'a> {
    /// `pixels` lie within the view, and `scratch` is where the copy is kept.
    pub fn open(
        view: &'a ImageView,
        turn: &'a Turn,
        pixels: &Rectangle,
        scratch: &'a mut Vec<i32x4>,
    ) -> Self {
        let samples = view.info().samples as usize;
        let bytes = view.info().format.bytes() as usize;
        let pitch = view.pitches().row as usize * bytes;
        let words = QUADS_ACROSS * QUADS_ACROSS * samples * bytes.div_ceil(4);
        scratch.resize(scratch.len().max(words), i32x4::ZERO);
        Surface {
            texels: turn.bytes(view.memory()),
            start: pixels[1].start as usize * pitch + pixels[0].start as usize * samples * bytes,
            pitch,
            size: pixels.each_ref().map(|range| range.len()),
            samples,
            bytes,
            words: scratch,
            loaded: 0,
        }
    }

    /// The words of one sample of the quad at a position in the framebuffer.
    #[inline]
    pub fn quad(&mut self, [x, y]: [u32; 2], sample: usize) -> &mut [i32x4] {
        let column = (x % TILE / 2) as usize;
        let pair = (y % TILE / 2) as usize;
        let words = self.bytes.div_ceil(4);
        if self.loaded >> pair & 1 == 0 {
            self.loaded |= 1 << pair;
            self.pair_up(pair, |texels, offset, word| texels.read(offset, word));
        }
        &mut self.words[((pair * QUADS_ACROSS + column) * self.samples + sample) * words..][..words]
    }

    /// Copies back what was copied in.
    pub fn close(&mut self) {
        for pair in glisten_base::set_bits(self.loaded) {
            self.pair_up(pair, |texels, offset, word| texels.write(offset, word));
        }
    }

    /// Shows `copy` each run of bytes in a pair of rows: its offset among the texels, and its place among the words.
    #[inline(never)]
    fn pair_up(&mut self, pair: usize, copy: impl Fn(Bytes, usize, &mut [u8])) {
        let Surface {
            texels,
            samples,
            bytes,
            size: [width, height],
            ..
        } = *self;
        let words = bytes.div_ceil(4);
        let each = samples * words;
        let quads: &mut [[u8; 16]] =
            bytemuck::cast_slice_mut(&mut self.words[pair * QUADS_ACROSS * each..]);
        for y in 2 * pair..height.min(2 * pair + 2) {
            let row = self.start + y * self.pitch;
            if samples == 1 && bytes == 4 && width.is_multiple_of(2) {
                for (index, quad) in quads[..width / 2].iter_mut().enumerate() {
                    copy(texels, row + 8 * index, &mut quad[8 * (y % 2)..][..8]);
                }
                continue;
            }
            for x in 0..width {
                let lane = 4 * (2 * (y % 2) + x % 2);
                for (sample, vectors) in quads[x / 2 * each..][..each].chunks_mut(words).enumerate()
                {
                    let texel = row + (x * samples + sample) * bytes;
                    for (word, vector) in vectors.iter_mut().enumerate() {
                        // A length that is a constant needs no call of `memcpy`.
                        match bytes - 4 * word {
                            4.. => copy(texels, texel + 4 * word, &mut vector[lane..][..4]),
                            rest => copy(texels, texel + 4 * word, &mut vector[lane..][..rest]),
                        }
                    }
                }
            }
        }
    }
}
