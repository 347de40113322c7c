//! What one job makes of a piece of a draw, on the way from one stage to the next.

use crate::assemble::Assembly;
use crate::limits::MAX_STREAMS;
use crate::setup::Stroke;
use crate::state::ProvokingVertex;
use crate::tile::Bins;
use crate::triangle::Triangle;

#[derive(Default)]
pub struct Share {
    /// Its position among the calls.
    pub call: usize,
    /// Only before the vertex shader.
    pub assembly: Assembly,
    /// One for each vertex, patch or grid of workgroups, as the next stage reads it.
    pub records: Records,
    /// For each grid: how many workgroups it has, with all those before it.
    pub grid_ends: Vec<u64>,
    /// Only a geometry shader uses any but the first.
    pub streams: [Primitives; MAX_STREAMS],
    /// Only after the last stage.
    pub triangles: Vec<Triangle>,
    pub strokes: Vec<Stroke>,
    pub bins: Bins,
}

impl Share {
    /// Empties it, for records of so many words and primitives of so many vertices.
    pub fn reset(&mut self, stride: usize, corners: usize) {
        self.records.words.clear();
        self.records.stride = stride;
        self.grid_ends.clear();
        for primitives in &mut self.streams {
            primitives.corners = corners;
            primitives.vertices.clear();
            primitives.heads.clear();
        }
    }
}

#[derive(Default)]
pub struct Records {
    words: Vec<u32>,
    /// At least one.
    stride: usize,
}

impl Records {
    #[inline]
    pub fn get(&self, index: u32) -> &[u32] {
        &self.words[index as usize * self.stride..][..self.stride]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.words.chunks_exact(self.stride)
    }

    pub fn count(&self) -> u32 {
        (self.words.len() / self.stride) as u32
    }

    /// Adds words, which in the end make whole records.
    #[inline]
    pub fn extend(&mut self, words: &[u32]) {
        self.words.extend_from_slice(words);
    }

    /// Adds the word at each position of a record, and zero for a position that is missing.
    #[inline]
    pub fn gather(&mut self, record: &[u32], positions: &[Option<usize>]) {
        let word = |position: &Option<usize>| position.map_or(0, |at| record[at]);
        self.words.extend(positions.iter().map(word));
    }

    /// Adds a copy of a record, and gives that.
    pub fn duplicate(&mut self, index: u32) -> &mut [u32] {
        let start = index as usize * self.stride;
        let end = self.words.len();
        self.words.extend_from_within(start..start + self.stride);
        &mut self.words[end..]
    }
}

/// Points, lines, triangles or patches, in order.
#[derive(Default)]
pub struct Primitives {
    /// How many vertices each has.
    pub corners: usize,
    /// Positions among the records, in the order in which Vulkan numbers a primitive's vertices.
    pub vertices: Vec<u32>,
    pub heads: Vec<Head>,
}

#[derive(Clone, Copy)]
pub struct Head {
    pub id: u32,
    /// The record that has all that is not interpolated.
    pub provoking: u32,
    /// Whether it is a line that goes on from the one before, in a strip.
    pub is_joined: bool,
}

impl Primitives {
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    #[inline]
    pub fn vertices_of(&self, primitive: usize) -> &[u32] {
        &self.vertices[primitive * self.corners..][..self.corners]
    }

    /// Makes a primitive of the first vertices that are not yet in one.
    #[inline]
    pub fn close(&mut self, id: u32, provoking: ProvokingVertex, is_joined: bool) {
        let corner = match provoking {
            ProvokingVertex::First => 0,
            ProvokingVertex::Last => self.corners - 1,
        };
        self.heads.push(Head {
            id,
            provoking: self.vertices[self.heads.len() * self.corners + corner],
            is_joined,
        });
    }
}
