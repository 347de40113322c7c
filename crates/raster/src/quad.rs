//! The quads of a tile on their way from coverage to the shader.
//!
//! They are a list that each step runs through as a whole, and shortens. Whether a quad of a fine mesh survives a step is
//! as good as random, so no step branches on that: it writes each quad, and counts only those that it keeps.

use crate::coverage::Coverage;
use crate::tile::TILE;

/// The quads in a row of a tile, and in all of it.
pub const ACROSS: usize = TILE as usize / 2;
pub const IN_TILE: usize = ACROSS * ACROSS;
/// Eight layers of a whole tile.
const CAPACITY: usize = 8 * IN_TILE;

/// Two by two pixels of one triangle.
#[derive(Clone, Copy, Default)]
pub struct Quad {
    /// The samples that are still to be drawn.
    pub coverage: Coverage,
    /// Those that the shader is told of.
    pub seen: Coverage,
    pub triangle: TriangleId,
    /// Its position among the quads of the tile, row by row.
    pub place: u32,
}

/// The position of a share in its wave, and that of a triangle in the share.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct TriangleId(u32);

impl TriangleId {
    /// A wave has fewer shares than this.
    pub const SHARES: usize = 1 << 10;

    #[inline]
    pub fn new(share: u16, position: u32) -> TriangleId {
        TriangleId(position * Self::SHARES as u32 + u32::from(share))
    }

    #[inline]
    pub fn share(self) -> u16 {
        (self.0 % Self::SHARES as u32) as u16
    }

    #[inline]
    pub fn position(self) -> usize {
        self.0 as usize / Self::SHARES
    }
}

impl Quad {
    #[inline]
    pub fn place(&self) -> usize {
        self.place as usize % IN_TILE
    }

    /// Its first pixel, in a tile that starts at `origin`.
    #[inline]
    pub fn corner(&self, origin: [u32; 2]) -> [u32; 2] {
        [
            origin[0] + 2 * (self.place() % ACROSS) as u32,
            origin[1] + 2 * (self.place() / ACROSS) as u32,
        ]
    }
}

/// The place of the quad that holds a pixel.
#[inline]
pub fn place_of([x, y]: [u32; 2]) -> u32 {
    y % TILE / 2 * ACROSS as u32 + x % TILE / 2
}

/// One bit for each row of a tile's quads.
pub type QuadRows = u32;

pub fn rows_of(quads: &[Quad]) -> QuadRows {
    quads
        .iter()
        .fold(0, |rows, quad| rows | 1 << (quad.place() / ACROSS))
}

pub struct Quads {
    all: Box<[Quad]>,
    length: usize,
}

impl Default for Quads {
    fn default() -> Quads {
        Quads {
            all: vec![Quad::default(); CAPACITY].into(),
            length: 0,
        }
    }
}

impl Quads {
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether the quads of one more triangle may not fit.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.length > CAPACITY - IN_TILE
    }

    pub fn from(&mut self, start: usize) -> &mut [Quad] {
        &mut self.all[start..self.length]
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = length;
    }

    /// `write` fills some of the room for a triangle's quads, and says how much.
    #[inline(always)]
    pub fn append(&mut self, write: impl FnOnce(&mut [Quad; IN_TILE]) -> usize) {
        let room = self.all[self.length..].first_chunk_mut();
        self.length += write(room.expect("the list is not full"));
    }

    /// Changes the quads from `start` on, and drops those that are left without coverage.
    #[inline(always)]
    pub fn refine(&mut self, start: usize, mut change: impl FnMut(&mut Quad)) {
        let quads = &mut self.all[start..self.length];
        let mut kept = 0;
        for index in 0..quads.len() {
            let mut quad = quads[index];
            change(&mut quad);
            quads[kept] = quad;
            kept += usize::from(quad.coverage != 0);
        }
        self.length = start + kept;
    }

    /// Empties the list, and gives each sample only to the last quad that covers it. It also gives the rows in which all
    /// pixels are covered, for which they must have `whole`.
    pub fn take_visible(&mut self, whole: Coverage) -> (&[Quad], QuadRows) {
        let quads = &mut self.all[..std::mem::take(&mut self.length)];
        let mut hidden: [Coverage; IN_TILE] = [0; _];
        let mut first = quads.len();
        for index in (0..quads.len()).rev() {
            let mut quad = quads[index];
            let covered = hidden[quad.place()];
            hidden[quad.place()] |= quad.coverage;
            quad.coverage &= !covered;
            quads[first - 1] = quad;
            first -= usize::from(quad.coverage != 0);
        }
        let mut whole_rows = 0;
        for (index, row) in hidden.chunks(ACROSS).enumerate() {
            whole_rows |= u32::from(row.iter().all(|&covered| covered == whole)) << index;
        }
        (&quads[first..], whole_rows)
    }

    pub fn take_all(&mut self) -> &[Quad] {
        &self.all[..std::mem::take(&mut self.length)]
    }
}
