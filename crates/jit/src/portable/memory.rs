//! Loads, stores and atomics. Cranelift has no gathers or masked stores, so each lane has its own access,
//! and a store that is masked off goes elsewhere.

use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, Value, types};

use super::Translator;
use super::scalar::integer_type;
use crate::*;

pub(super) const ALIGNED: MemFlagsData = MemFlagsData::trusted();
const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

impl Translator<'_> {
    /// Without the mode's offset.
    fn address(&mut self, mode: Mode, args: &[Val]) -> Value {
        let base = self.value(args[0]);
        let Some(index) = args.get(1).map(|&index| self.value(index)) else {
            return base;
        };
        self.indexed(base, index, mode)
    }

    fn indexed(&mut self, base: Value, index: Value, mode: Mode) -> Value {
        let count = self
            .at
            .ins()
            .iconst(types::I64, i64::from(mode.scale.ilog2()));
        let scaled = self.at.ins().ishl(index, count);
        self.at.ins().iadd(base, scaled)
    }

    /// For each lane: its address if the mask has it. The mode's offset is still to be added.
    fn masked(&mut self, mask: Val, mode: Mode, addresses: [Value; 4]) -> [Value; 4] {
        if self.func.as_splat(mask) == Some(u32::MAX) {
            return addresses;
        }
        let mask = self.vector(mask, types::I32X4);
        let elsewhere = self.plus(self.elsewhere, -i64::from(mode.offset));
        [0, 1, 2, 3].map(|lane| {
            let is_active = self.at.ins().extractlane(mask, lane);
            self.at
                .ins()
                .select(is_active, addresses[usize::from(lane)], elsewhere)
        })
    }

    /// A misaligned atomic would be a fault on Arm, so it goes elsewhere.
    fn atomic_address(&mut self, width: Width, mode: Mode, args: &[Val]) -> Value {
        let address = self.address(mode, args);
        let address = self.plus(address, mode.offset.into());
        let low_bits = self.at.ins().iconst(types::I64, width as i64 - 1);
        let excess = self.at.ins().band(address, low_bits);
        self.at.ins().select(excess, self.elsewhere, address)
    }

    pub(super) fn memory(&mut self, op: Op, args: &[Val]) -> Option<Value> {
        match op {
            Op::Load { access, mode, .. } => {
                let ty = match access {
                    Access::Int(width) => integer_type(width),
                    Access::Splat => types::I32,
                    Access::Vector | Access::Quad(_) => types::I32X4,
                };
                let address = self.address(mode, args);
                let loaded = self.at.ins().load(ty, UNALIGNED, address, mode.offset);
                Some(match access {
                    Access::Int(_) => self.widen(loaded),
                    Access::Splat => self.at.ins().splat(types::I32X4, loaded),
                    _ => loaded,
                })
            }
            Op::LoadLanes(mode) => {
                let base = self.value(args[0]);
                let indices = self.vector(args[1], types::I32X4);
                let mut words = None;
                for lane in 0..4 {
                    let index = self.at.ins().extractlane(indices, lane);
                    let index = self.widen(index);
                    let address = self.indexed(base, index, mode);
                    let word = self
                        .at
                        .ins()
                        .load(types::I32, UNALIGNED, address, mode.offset);
                    words = Some(match words {
                        Some(words) => self.at.ins().insertlane(words, word, lane),
                        None => self.at.ins().scalar_to_vector(types::I32X4, word),
                    });
                }
                words
            }
            Op::Store(access, mode) => {
                let value = match access {
                    Access::Int(width) => self.narrow(args[0], width),
                    Access::Splat => {
                        let vector = self.vector(args[0], types::I32X4);
                        self.at.ins().extractlane(vector, 0)
                    }
                    Access::Vector | Access::Quad(_) => self.value(args[0]),
                };
                let address = self.address(mode, &args[1..]);
                self.at.ins().store(UNALIGNED, value, address, mode.offset);
                None
            }
            Op::StoreMasked(mode) => {
                let words = self.vector(args[0], types::I32X4);
                let first = self.address(mode, &args[2..]);
                let addresses = [0, 4, 8, 12].map(|offset| self.plus(first, offset));
                for (lane, address) in (0..).zip(self.masked(args[1], mode, addresses)) {
                    let word = self.at.ins().extractlane(words, lane);
                    self.at.ins().store(UNALIGNED, word, address, mode.offset);
                }
                None
            }
            Op::AtomicAdd(width, mode) => {
                let value = self.narrow(args[0], width);
                let address = self.atomic_address(width, mode, &args[1..]);
                let old = self.at.ins().atomic_rmw(
                    integer_type(width),
                    ALIGNED,
                    AtomicRmwOp::Add,
                    address,
                    value,
                );
                Some(self.widen(old))
            }
            Op::CompareExchange(width, mode) => {
                let [expected, value] = [0, 1].map(|index| self.narrow(args[index], width));
                let address = self.atomic_address(width, mode, &args[2..]);
                let old = self.at.ins().atomic_cas(ALIGNED, address, expected, value);
                Some(self.widen(old))
            }
            _ => unreachable!("{op:?} is no memory op"),
        }
    }
}
