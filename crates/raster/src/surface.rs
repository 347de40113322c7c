//! A tile's copy of an attachment, in which one word of the four pixels of a quad is one vector.

use wide::i32x4;

use crate::exchange;
use crate::tile::TILE;

const QUADS_ACROSS: usize = TILE as usize / 2;

#[derive(Default)]
pub struct Surface<'a> {
    /// The tile's part of each row of the attachment.
    pub rows: Vec<&'a mut [u8]>,
    samples: usize,
    bytes: usize,
    /// By quad, then sample, then word.
    words: Vec<i32x4>,
    /// One bit for each pair of rows that has been copied in.
    loaded: u64,
}

impl Surface<'_> {
    /// `bytes` are those of one sample.
    pub fn open(&mut self, samples: usize, bytes: usize) {
        let words = vec![
            i32x4::ZERO;
            QUADS_ACROSS * QUADS_ACROSS * samples * exchange::words(bytes as u32)
        ];
        (self.samples, self.bytes, self.words) = (samples, bytes, words);
    }

    /// The words of one sample of the quad at a position in the framebuffer.
    #[inline]
    pub fn quad(&mut self, [x, y]: [u32; 2], sample: usize) -> &mut [i32x4] {
        let column = (x % TILE / 2) as usize;
        let pair = (y % TILE / 2) as usize;
        let words = self.bytes.div_ceil(4);
        if self.loaded >> pair & 1 == 0 {
            self.loaded |= 1 << pair;
            self.pair_up(pair, |word, bytes| word.copy_from_slice(bytes));
        }
        &mut self.words[((pair * QUADS_ACROSS + column) * self.samples + sample) * words..][..words]
    }

    /// Copies back what was copied in.
    pub fn close(&mut self) {
        for pair in glisten_base::set_bits(self.loaded) {
            self.pair_up(pair, |word, bytes| bytes.copy_from_slice(word));
        }
    }

    /// Shows `copy` each run of bytes in a pair of rows, after its place among the words.
    #[inline(never)]
    fn pair_up(&mut self, pair: usize, copy: impl Fn(&mut [u8], &mut [u8])) {
        let each = self.samples * self.bytes.div_ceil(4);
        let quads: &mut [[u8; 16]] =
            bytemuck::cast_slice_mut(&mut self.words[pair * QUADS_ACROSS * each..]);
        for (lower, row) in self.rows[2 * pair..].iter_mut().take(2).enumerate() {
            if (self.samples, self.bytes, row.len() % 8) == (1, 4, 0) {
                let pairs = quads.iter_mut().zip(row.as_chunks_mut::<8>().0);
                for (quad, two) in pairs {
                    copy(&mut quad[8 * lower..][..8], two);
                }
                continue;
            }
            for (x, pixel) in row.chunks_mut(self.samples * self.bytes).enumerate() {
                let words = &mut quads[x / 2 * each..];
                let lane = 4 * (2 * lower + x % 2);
                for (word, bytes) in words.iter_mut().zip(
                    pixel
                        .chunks_mut(self.bytes)
                        .flat_map(|texel| texel.chunks_mut(4)),
                ) {
                    match <&mut [u8; 4]>::try_from(&mut *bytes) {
                        Ok(whole) => copy(&mut word[lane..][..4], whole),
                        Err(_) => copy(&mut word[lane..][..bytes.len()], bytes),
                    }
                }
            }
        }
    }
}
