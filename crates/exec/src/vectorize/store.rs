//! Stores a record for each lane. Its words are put in the order of memory first, so that whole runs go at once.

use glisten_ir::ops::Effect;
use glisten_ir::{InstId, Node, SmallVec};
use glisten_jit::{Access, Address, IntOp, Val, Width};

use super::memory::{Certainty, width_of};
use super::neighbours::{RECORD_BYTES, Record};
use super::{Rows, Vectorizer};
use crate::kernel::{self, Memory};

/// The least distance between two lanes.
fn gap(offsets: &[u32]) -> u32 {
    let mut sorted = offsets.to_vec();
    sorted.sort_unstable();
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]);
    gaps.min().unwrap_or(0)
}

impl Vectorizer<'_> {
    /// Holds a store back while the next access stores the bytes after it, then does them all.
    pub(super) fn store_record(&mut self, id: InstId, following: &[Node]) {
        let inst = &self.func.insts[id];
        let mut record = self.held_stores.take().unwrap_or(Record {
            members: SmallVec::new(),
            member_bytes: kernel::Access::of(inst).bytes(),
        });
        let distance = record.members.len() as u32 * record.member_bytes;
        record.members.push((id, distance));
        let offsets = self.lane_offsets(self.access_of(&record));
        let room = offsets.as_deref().map_or(0, gap).min(RECORD_BYTES);
        let offsets = match offsets {
            Some(offsets) if room >= record.bytes() => offsets,
            _ => {
                self.scattered(inst);
                return;
            }
        };
        let next = self.ahead(following).find(|next| next.1 != Effect::Pure);
        let distance = next.and_then(|next| self.distance_between(record.members[0].0, next.0));
        if distance == Some(record.bytes()) && record.bytes() + record.member_bytes <= room {
            self.held_stores = Some(record);
        } else {
            self.store_patterned(&record, &offsets);
        }
    }

    fn store_patterned(&mut self, record: &Record, offsets: &[u32]) {
        let access = self.access_of(record);
        let bytes = record.bytes();
        let footprint = self.footprint(access, bytes, offsets.iter().max().unwrap_or(&0) + bytes);
        let is_row = bytes == 4 && (0..).zip(offsets).all(|(lane, &at)| at == 4 * lane);
        let mut holds = footprint.holds;
        if !is_row {
            let is_full = self.all(&self.mask.clone());
            holds = self.both(holds, is_full);
        }
        self.either(
            holds,
            footprint.certainty != Certainty::Guessed,
            |this, holds| {
                if !holds {
                    for &(id, _) in &record.members {
                        this.scattered(&this.func.insts[id]);
                    }
                    return Vec::new();
                }
                let words = this.words_from(record, |this, id| {
                    this.vectors(this.func.insts[id].value(0))
                });
                if is_row {
                    this.store_rows(access, &words, &footprint.starts);
                    return Vec::new();
                }
                for (row, &start) in footprint.starts.iter().enumerate() {
                    let words: Rows = words.iter().copied().skip(row).step_by(this.rows).collect();
                    this.store_runs(&words, bytes, start, offsets);
                }
                Vec::new()
            },
        );
    }

    fn store_rows(&mut self, access: kernel::Access, rows: &[Val], addresses: &[Address]) {
        if let Some(Memory::Context { .. }) = self.known_memory(access) {
            self.each_row(|this, row| this.store_over(rows[row], row, addresses[row]));
            return;
        }
        // A masked store is many times slower than a plain one on some CPUs.
        let is_full = self.all(&self.mask.clone());
        self.either(is_full, false, |this, is_full| {
            for (row, &address) in addresses.iter().enumerate() {
                let mask = if is_full {
                    this.b.mask(true)
                } else {
                    this.mask[row]
                };
                this.b.store_masked(rows[row], mask, address);
            }
            Vec::new()
        });
    }

    /// Registers whose quads hold, one after another, the records of each four lanes at a power of two apart.
    fn in_memory_order(&mut self, words: &[Val], pitch: u32) -> Rows {
        match *words {
            [word] => {
                let source = |byte: u32| {
                    (byte % 16 < 4 * pitch).then(|| (byte % 16 / pitch * 4 + byte % pitch) as u8)
                };
                SmallVec::from_elem(self.b.shuffle_bytes(word, source), 1)
            }
            [x, y] => self.b.join([x, y])[..].into(),
            _ => {
                let [xz0, xz1] = self.b.join([words[0], words[2]]);
                let [yw0, yw1] = self.b.join([words[1], words[words.len() - 1]]);
                [self.b.join([xz0, yw0]), self.b.join([xz1, yw1])]
                    .as_flattened()
                    .into()
            }
        }
    }

    /// Stores so many `bytes` for every lane of a row.
    fn store_runs(&mut self, words: &[Val], bytes: u32, start: Address, offsets: &[u32]) {
        let pitch = bytes.next_power_of_two();
        let registers = self.in_memory_order(words, pitch);
        let together = 4 / registers.len();
        for (index, lanes) in offsets.chunks(together).enumerate() {
            let register = registers[index % registers.len()];
            let quad = (index / registers.len()) as u32;
            if bytes == pitch && lanes.windows(2).all(|pair| pair[1] == pair[0] + bytes) {
                let length = bytes * together as u32;
                self.store_run(register, 16 * quad, length, start.plus(lanes[0]));
                continue;
            }
            for (lane, &offset) in (0..).zip(lanes) {
                self.store_run(
                    register,
                    16 * quad + lane * pitch,
                    bytes,
                    start.plus(offset),
                );
            }
        }
    }

    /// Stores `length` bytes of a register from `first` on, which is a multiple of any power of two up to `length`.
    fn store_run(&mut self, register: Val, first: u32, length: u32, address: Address) {
        if length == 16 {
            return self
                .b
                .store(Access::Quad(first as u8 / 16), register, address);
        }
        let mut done = 0;
        while done < length {
            let bytes = 1 << (length - done).ilog2();
            let at = first + done;
            let pair = self.b.pair(register, at / 8);
            let piece = self
                .b
                .scalar_with(IntOp::Shr, Width::W64, pair, (at % 8 * 8).into());
            self.b
                .store(Access::Int(width_of(bytes)), piece, address.plus(done));
            done += bytes;
        }
    }
}
