//! Loads a record for each lane, with as few wide loads as its lanes' offsets allow, and sorts the bytes in registers.

use glisten_ir::{InstId, Node, SmallVec};
use glisten_jit::{Access, Address, UnaryOp, Val, VectorOp};

use super::memory::Certainty;
use super::neighbours::{RECORD_BYTES, Record};
use super::scatter::Spread;
use super::{Rows, Vectorizer};
use crate::kernel::{self, Memory};

/// The bytes that four lanes take of a vector.
const QUAD_BYTES: u32 = 16;

/// How a row is loaded.
enum Plan {
    /// All lanes have one record.
    Same,
    /// Each word is a whole vector in memory.
    Consecutive,
    ConsecutiveHalves,
    /// The bytes of every four lanes lie in one or two windows. These are their starts, by window and then by quad.
    Windows(Vec<Vec<u32>>),
    /// Each lane is loaded by itself.
    Apart,
}

impl Plan {
    fn new(offsets: &[u32], lengths: &[u32]) -> Plan {
        let has_step = |step: u32| (0..).zip(offsets).all(|(lane, &at)| at == lane * step);
        if has_step(0) {
            return Plan::Same;
        } else if has_step(4) {
            return Plan::Consecutive;
        } else if has_step(2) && lengths == [2] {
            return Plan::ConsecutiveHalves;
        }
        let quads: Vec<_> = offsets.chunks(4).map(|quad| cover(quad, lengths)).collect();
        let count = quads.iter().map(Vec::len).max().unwrap_or(0);
        if count > 2 {
            return Plan::Apart;
        }
        let window = |at: usize| {
            quads
                .iter()
                .map(|quad| quad[at.min(quad.len() - 1)])
                .collect()
        };
        Plan::Windows((0..count).map(window).collect())
    }

    /// The bytes that it reads from the row's start.
    fn reach(&self, offsets: &[u32], words: u32) -> u32 {
        let last = offsets.iter().copied().max().unwrap_or(0);
        match self {
            Plan::Same | Plan::Consecutive => last + 4 * words,
            Plan::ConsecutiveHalves => (last + 2).max(QUAD_BYTES),
            Plan::Windows(starts) => starts.iter().flatten().max().unwrap_or(&0) + QUAD_BYTES,
            Plan::Apart => last + RECORD_BYTES,
        }
    }
}

/// The starts of the fewest windows such that each word of each lane lies in one.
fn cover(offsets: &[u32], lengths: &[u32]) -> Vec<u32> {
    let mut words = Vec::new();
    for offset in offsets {
        let needed = (0..).zip(lengths).filter(|word| *word.1 > 0);
        words.extend(needed.map(|(word, &length)| (offset + 4 * word, length)));
    }
    words.sort_unstable();
    let mut starts: Vec<u32> = Vec::new();
    for (start, length) in words {
        if starts
            .last()
            .is_none_or(|last| start + length > last + QUAD_BYTES)
        {
            starts.push(start);
        }
    }
    starts
}

impl Vectorizer<'_> {
    /// Does a load along with its neighbours ahead, whose own turns then find them done.
    pub(super) fn load_record(&mut self, id: InstId, following: &[Node]) {
        let inst = &self.func.insts[id];
        let access = kernel::Access::of(inst);
        let offsets = self.lane_offsets(access);
        let is_word = access.bytes() == 4;
        // A row of words is one load by itself.
        let is_row =
            |offsets: &[u32]| is_word && matches!(Plan::new(offsets, &[4]), Plan::Consecutive);
        let is_alone = offsets.as_deref().is_some_and(is_row);
        let record = self.record_from(id, if is_alone { &[] } else { following });
        let words = match offsets {
            _ if self.step(access.memory()) != Some(0) => {
                self.in_likely_memory(access, |this| this.load_anywhere(&record))
            }
            Some(offsets)
                if is_word && record.bytes() == 4 && offsets.iter().all(|&at| at == 0) =>
            {
                self.nearby(inst).to_vec()
            }
            Some(offsets) => self.load_patterned(&record, &offsets),
            None => self.load_anywhere(&record),
        };
        self.define_members(&record, &words);
    }

    fn load_patterned(&mut self, record: &Record, offsets: &[u32]) -> Vec<Val> {
        let access = self.access_of(record);
        let lengths = record.word_lengths();
        let plan = Plan::new(offsets, &lengths);
        let reach = match self.known_memory(access) {
            Some(Memory::Context { .. }) => offsets.iter().max().unwrap_or(&0) + record.bytes(),
            _ => plan.reach(offsets, lengths.len() as u32),
        };
        let footprint = self.footprint(access, record.bytes(), reach);
        let is_rare = footprint.certainty != Certainty::Guessed;
        self.either(footprint.holds, is_rare, |this, holds| {
            if !holds && footprint.certainty == Certainty::Proven {
                return this.load_members(record);
            } else if !holds {
                return this.load_anywhere(record);
            }
            let mut rows: Vec<Rows> = Vec::new();
            for start in &footprint.starts {
                let twin = footprint.starts.iter().position(|other| other == start);
                let known = twin.and_then(|row| rows.get(row)).cloned();
                rows.push(known.unwrap_or_else(|| this.load_row(&plan, *start, offsets, &lengths)));
            }
            by_word(&rows)
        })
    }

    fn load_members(&mut self, record: &Record) -> Vec<Val> {
        self.words_from(record, |this, id| this.scattered(&this.func.insts[id]))
    }

    /// Inactive lanes take the memory's first record.
    fn load_anywhere(&mut self, record: &Record) -> Vec<Val> {
        let access = self.access_of(record);
        let lengths = record.word_lengths();
        let is_word = lengths.len() == 1;
        if (is_word && record.member_bytes == 4) || !self.is_uniform(access.memory()) {
            return self.load_members(record);
        }
        let reach = match self.known_memory(access) {
            _ if is_word => 4,
            Some(Memory::Context { .. }) => record.bytes(),
            _ => RECORD_BYTES,
        };
        let Spread {
            start,
            offsets,
            inside,
        } = self.spread_of(access, reach);
        let holds = self.all_active(&inside);
        self.either(holds, true, |this, holds| {
            if !holds {
                return this.load_members(record);
            }
            let row = |row: usize| {
                let words = if is_word {
                    SmallVec::from_elem(this.gather(access, row), 1)
                } else {
                    let zero = this.b.words(0);
                    let offsets = this.b.blend(this.mask[row], offsets[row], zero);
                    let start = this.readable_start(access, start, reach);
                    this.load_apart(|this, lane| start.indexed(this.b.lane(offsets, lane), 1))
                };
                this.cut_to(&lengths, &words)
            };
            by_word(&(0..offsets.len()).map(row).collect::<Vec<_>>())
        })
    }

    fn load_row(&mut self, plan: &Plan, start: Address, offsets: &[u32], lengths: &[u32]) -> Rows {
        let each_word = |this: &mut Self, access| {
            let words = 0..lengths.len() as u32;
            words
                .map(|word| this.b.load(access, start.plus(4 * word)))
                .collect()
        };
        let words: Rows = match plan {
            Plan::Same => each_word(self, Access::Splat),
            Plan::Consecutive => each_word(self, Access::Vector),
            Plan::Apart => self.load_apart(|_, lane| start.plus(offsets[lane as usize])),
            Plan::ConsecutiveHalves => {
                let quads = 0..self.lanes.div_ceil(8);
                let quads: Vec<_> = quads.map(|quad| start.plus(quad * QUAD_BYTES)).collect();
                let packed = self.b.load_quads(&quads);
                return SmallVec::from_elem(self.b.unary(UnaryOp::Unpack, packed), 1);
            }
            Plan::Windows(starts) => return self.load_windows(start, starts, offsets, lengths),
        };
        self.cut_to(lengths, &words)
    }

    fn cut_to(&mut self, lengths: &[u32], words: &[Val]) -> Rows {
        let cut = |(&length, &word): (&u32, &Val)| self.low_bytes(word, length);
        lengths.iter().zip(words).map(cut).collect()
    }

    /// Four words from each lane's address, transposed.
    fn load_apart(&mut self, address: impl Fn(&mut Self, u32) -> Address) -> Rows {
        // Register `k` holds the whole records of lanes `k`, `k + 4` and so on.
        let [a, b, c, d] = [0, 1, 2, 3].map(|first| {
            let lanes = (first..self.lanes).step_by(4);
            let addresses: Vec<Address> = lanes.map(|lane| address(self, lane)).collect();
            self.b.load_quads(&addresses)
        });
        let [xz0, yw0] = self.b.split([a, b]);
        let [xz1, yw1] = self.b.split([c, d]);
        let [x, z] = self.b.split([xz0, xz1]);
        let [y, w] = self.b.split([yw0, yw1]);
        [x, y, z, w].into()
    }

    fn load_windows(
        &mut self,
        start: Address,
        windows: &[Vec<u32>],
        offsets: &[u32],
        lengths: &[u32],
    ) -> Rows {
        let mut loaded = Rows::new();
        for starts in windows {
            let is_whole = starts
                .windows(2)
                .all(|pair| pair[1] == pair[0] + QUAD_BYTES);
            let addresses: Vec<Address> = starts.iter().map(|&at| start.plus(at)).collect();
            loaded.push(if is_whole {
                self.b.load(Access::Vector, addresses[0])
            } else {
                self.b.load_quads(&addresses)
            });
        }
        let mut words = Rows::new();
        for (word, &length) in (0..).zip(lengths) {
            // The window that has a lane's word, and where in it that is.
            let place = |lane: u32| {
                let offset = offsets[lane as usize] + 4 * word;
                (0..).zip(windows).find_map(|(window, starts)| {
                    let within = offset.checked_sub(starts[lane as usize / 4])?;
                    (within + length <= QUAD_BYTES).then_some((window, within))
                })
            };
            let is_of_pair =
                |lane: u32| place(lane) == Some((lane / 2 % 2, lane % 2 * 8 + 4 * word));
            if length == 4 && word < 2 && (0..self.lanes).all(is_of_pair) {
                words.push(self.b.split([loaded[0], loaded[1]])[word as usize]);
                continue;
            }
            let mut value = self.b.words(0);
            for (window, &bytes) in (0..).zip(&loaded) {
                let part = self.b.shuffle_bytes(bytes, |byte| {
                    let (from, within) = place(byte / 4)?;
                    (from == window && byte % 4 < length).then_some((within + byte % 4) as u8)
                });
                value = self.b.binary(VectorOp::Or, value, part);
            }
            words.push(value);
        }
        words
    }
}

/// From the words of each row to the rows of each word.
fn by_word(rows: &[Rows]) -> Vec<Val> {
    let words = 0..rows[0].len();
    words
        .flat_map(|word| rows.iter().map(move |row| row[word]))
        .collect()
}
