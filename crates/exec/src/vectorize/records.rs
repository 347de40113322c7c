//! Accesses to neighbouring words of records, as in an array of `vec4`.
//!
//! Each lane's words are moved together, 16 bytes at a time, and transposed in registers.

use glisten_ir::ops::Effect;
use glisten_ir::{InstId, Node, Op, SmallVec, Value};
use glisten_jit::{self as jit, Address, Val};

use super::scatter::Spread;
use super::{Rows, Vectorizer};
use crate::kernel::Access;

/// How many nodes ahead a neighbour is looked for.
const WINDOW: usize = 48;

type Members = SmallVec<[(InstId, usize); 4]>;

impl Vectorizer<'_> {
    /// An index as a value plus a constant.
    fn as_sum(&self, index: Value) -> (Value, u32) {
        let sum = self
            .func
            .defined_by(index, Op::IAdd)
            .and_then(|sum| Some((sum.value(0), self.module.as_u32(sum.value(1))?)));
        sum.unwrap_or((index, 0))
    }

    /// Which word of the 16 bytes at `first` the instruction `other` accesses in the same way.
    fn word_beside(&self, first: InstId, other: InstId) -> Option<usize> {
        let [first, other] = [first, other].map(|id| &self.func.insts[id]);
        let [a, b] = [first, other].map(|inst| (inst.op == first.op).then(|| Access::of(inst)));
        let (a, b) = a.zip(b).filter(|(a, b)| {
            (a.memory(), a.bytes(), a.terms().count()) == (b.memory(), b.bytes(), b.terms().count())
        })?;
        let mut distance = b.offset().checked_sub(a.offset())?;
        for ((x, stride), (y, same_stride)) in a.terms().zip(b.terms()) {
            let (x, from) = self.as_sum(x);
            let (y, to) = self.as_sum(y);
            if x != y || stride != same_stride {
                return None;
            }
            distance = to
                .checked_sub(from)?
                .checked_mul(stride)?
                .checked_add(distance)?;
        }
        (distance < 16 && distance % 4 == 0).then_some(distance as usize / 4)
    }

    /// The instructions ahead, up to the first construct.
    fn ahead(following: &[Node]) -> impl Iterator<Item = InstId> {
        following.iter().take(WINDOW).map_while(|node| {
            if let Node::Inst(id) = node {
                Some(*id)
            } else {
                None
            }
        })
    }

    fn effect(&self, id: InstId) -> Effect {
        glisten_ir::ops::row(self.func.insts[id].op).effect
    }

    /// The load and its neighbours ahead, each with the word that it takes.
    pub(super) fn record_members(&self, id: InstId, following: &[Node]) -> Members {
        let unchanged =
            Self::ahead(following).take_while(|&other| self.effect(other) < Effect::Writes);
        [(id, 0)]
            .into_iter()
            .chain(unchanged.filter_map(|other| Some((other, self.word_beside(id, other)?))))
            .collect()
    }

    /// Loads records that lie `distance` apart.
    pub(super) fn load_records(&mut self, members: &Members, distance: u32) {
        let access = Access::of(&self.func.insts[members[0].0]);
        let (regular, rows) =
            self.regular_rows(access, u64::from((self.lanes - 1) * distance + 16));
        self.load_members(
            members,
            regular,
            self.has_sure_steps(access),
            |_, row, lane| rows[row].plus(lane * distance),
        );
    }

    /// Loads records from anywhere in one memory. Inactive lanes take the first.
    pub(super) fn gather_records(&mut self, members: &Members) {
        let access = Access::of(&self.func.insts[members[0].0]);
        let Spread {
            start,
            offsets,
            inside,
        } = self.spread_of(access, 16);
        let zero = self.b.words(0);
        let offsets = self.each_row(|this, row| this.b.blend(this.mask[row], offsets[row], zero));
        self.put_in_scratch(0, &offsets);
        let memory = self.scalar(access.memory(), 0);
        let first = self.b.int(0u32);
        let extent = self.extent(memory);
        let has_first = self.fits(extent, first, u64::from(access.offset()) + 16);
        let has_all = self.all_active(&inside);
        let holds = self.int(jit::IntOp::And, has_first, has_all);
        self.load_members(members, holds, true, |this, row, lane| {
            let frame = this.b.frame();
            let word = this
                .row_address(frame, this.batches.array(0), row)
                .plus(4 * lane);
            start.indexed(this.b.load(jit::Access::Int(jit::Width::W32), word), 1)
        });
    }

    /// Does a load along with its neighbours ahead, whose own turns then find them done. If the condition
    /// holds, 16 bytes can be read at each lane's `address`.
    fn load_members(
        &mut self,
        members: &Members,
        condition: Val,
        is_sure: bool,
        address: impl Fn(&mut Self, usize, u32) -> Address,
    ) {
        let func = self.func;
        let rows = self.rows;
        for (index, _) in members
            .iter()
            .flat_map(|&(member, _)| Access::of(&func.insts[member]).terms())
        {
            if let Some(sum) = index.as_inst().filter(|&sum| self.values[sum].is_empty()) {
                self.values[sum] = self.arithmetic(sum);
            }
        }
        let loaded = self.either(condition, is_sure, |this, holds| {
            if !holds {
                return members
                    .iter()
                    .flat_map(|&(member, _)| this.scattered(&func.insts[member]))
                    .collect();
            }
            let transposed = |row: usize| {
                // Register `k` holds the whole records of lanes `k`, `k + 4` and so on.
                let [a, b, c, d] = [0, 1, 2, 3].map(|first| {
                    let addresses: Vec<Address> = (first..this.lanes)
                        .step_by(4)
                        .map(|lane| address(this, row, lane))
                        .collect();
                    this.b.load_quads(&addresses)
                });
                let [xz0, yw0] = this.split([a, b]);
                let [xz1, yw1] = this.split([c, d]);
                let [x, z] = this.split([xz0, xz1]);
                let [y, w] = this.split([yw0, yw1]);
                [x, y, z, w]
            };
            let words: Vec<[Val; 4]> = (0..rows).map(transposed).collect();
            members
                .iter()
                .flat_map(|&(_, word)| words.iter().map(move |row| row[word]))
                .collect()
        });
        for (&(member, _), rows) in members.iter().zip(loaded.chunks(rows)) {
            self.values[member] = Rows::from(rows);
        }
    }

    /// Holds a store back while the next access stores the word after it, then does them all.
    pub(super) fn store_records(&mut self, id: InstId, distance: u32, following: &[Node]) {
        let func = self.func;
        self.held_stores.push(id);
        let first = self.held_stores[0];
        let count = self.held_stores.len();
        let next = Self::ahead(following).find(|&other| self.effect(other) != Effect::Pure);
        if 4 * (count as u32 + 1) <= distance
            && next.is_some_and(|next| self.word_beside(first, next) == Some(count))
        {
            return;
        }
        let stores = std::mem::take(&mut self.held_stores);
        let one_by_one = |this: &mut Self| {
            stores
                .iter()
                .flat_map(|&store| this.scattered(&func.insts[store]))
                .collect()
        };
        if count != 4 && (count, distance) != (2, 8) {
            let _: Vec<Val> = one_by_one(self);
            return;
        }
        let (regular, rows) = self.regular_rows(
            Access::of(&func.insts[first]),
            u64::from((self.lanes - 1) * distance) + 4 * count as u64,
        );
        let full = self.all(&self.mask.clone());
        let whole = self.int(jit::IntOp::And, regular, full);
        self.either(
            whole,
            self.has_sure_steps(Access::of(&func.insts[first])),
            |this, whole| {
                if !whole {
                    return one_by_one(this);
                }
                for (row, &address) in rows.iter().enumerate() {
                    let words: Rows = stores
                        .iter()
                        .map(|&store| this.vector(func.insts[store].value(0), row))
                        .collect();
                    let (registers, step): (Rows, _) = match words[..] {
                        [x, y, z, w] => {
                            let [xz0, xz1] = this.join([x, z]);
                            let [yw0, yw1] = this.join([y, w]);
                            (
                                [this.join([xz0, yw0]), this.join([xz1, yw1])]
                                    .as_flattened()
                                    .into(),
                                distance,
                            )
                        }
                        _ => (this.join([words[0], words[1]])[..].into(), 16),
                    };
                    for (first, register) in (0..).zip(registers) {
                        for quad in 0..this.lanes / 4 {
                            this.b.store(
                                jit::Access::Quad(quad as u8),
                                register,
                                address.plus(first * step + quad * 4 * distance),
                            );
                        }
                    }
                }
                Vec::new()
            },
        );
    }
}
