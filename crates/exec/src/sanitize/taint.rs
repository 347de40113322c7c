//! Follows values that come from uninitialized memory.
//!
//! Reading such a value is no fault in itself: a shader may copy a vector of which it has set two
//! components. So the value carries a *taint*, and is reported once something depends on it.

use glisten_base::{HashMap, Span, Symbol};
use glisten_ir::{Inst, Op, ops};

use super::Touch;
use crate::kernel::Code;

/// The position of an [`Origin`] counted from 1, or 0 for a defined value.
type Taint = u32;

/// In memory: what has never been stored to.
const UNWRITTEN: Taint = Taint::MAX;

/// A scalar in one invocation.
#[derive(Clone, Copy, Default)]
pub struct Datum {
    pub bits: u64,
    taint: Taint,
}

impl From<u64> for Datum {
    fn from(bits: u64) -> Datum {
        Datum { bits, taint: 0 }
    }
}

impl Datum {
    pub fn is_tainted(&self) -> bool {
        self.taint != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub variable: Option<Symbol>,
    /// A variable that became an SSA value has no load, so this is the first instruction that takes it.
    pub read_at: Span,
}

#[derive(Default)]
pub struct Taints {
    origins: Vec<Origin>,
    known: HashMap<Origin, Taint>,
    /// For each word of each invocation's own memory.
    own: Vec<Taint>,
    /// For each byte of the context.
    shared: Vec<Taint>,
}

impl Taints {
    pub fn start_workgroup(&mut self, code: &Code) {
        let map = &code.memory;
        self.own.clear();
        self.own.resize(
            (code.invocations() * (map.own_bytes() / 4)) as usize,
            UNWRITTEN,
        );
        self.shared.clear();
        self.shared.resize(map.context.len(), UNWRITTEN);
        for &memory in &map.zeroed {
            self.shared[map.range(memory)].fill(0);
        }
    }

    #[inline]
    pub fn origin(&self, datum: Datum) -> Option<Origin> {
        datum
            .taint
            .checked_sub(1)
            .map(|index| self.origins[index as usize])
    }

    pub fn undefined(&mut self, origin: Origin) -> Datum {
        let taint = *self.known.entry(origin).or_insert_with(|| {
            self.origins.push(origin);
            self.origins.len() as Taint
        });
        Datum { bits: 0, taint }
    }

    /// The taint of a value once `inst` has taken it.
    fn taken(&mut self, datum: Datum, inst: &Inst) -> Taint {
        match self.origin(datum) {
            Some(origin) if origin.read_at.is_none() => {
                self.undefined(Origin {
                    read_at: inst.span,
                    ..origin
                })
                .taint
            }
            _ => datum.taint,
        }
    }

    pub fn propagate(&mut self, inst: &Inst, operands: &[Datum], result: &mut Datum) {
        let has = |bits: u64| {
            operands
                .iter()
                .any(|operand| !operand.is_tainted() && operand.bits == bits)
        };
        result.taint = match inst.op {
            Op::Select if !operands[0].is_tainted() => {
                operands[2 - operands[0].bits as usize].taint
            }
            Op::LogicalAnd | Op::BitwiseAnd | Op::IMul if has(0) => 0,
            Op::LogicalOr if has(1) => 0,
            _ => operands
                .iter()
                .find(|operand| operand.is_tainted())
                .map_or(0, |&operand| self.taken(operand, inst)),
        };
    }

    /// An access to own or workgroup memory. `stored` counts only for a store.
    pub fn access(&mut self, code: &Code, touch: &Touch, stored: Datum, result: &mut Datum) {
        let &Touch {
            inst,
            invocation,
            place,
            ..
        } = touch;
        let start = code.memory.range(place.memory).start + place.offset as usize;
        let cells = match inst.op {
            ops::LOAD_OWN | ops::STORE_OWN => {
                &mut self.own[(invocation * code.memory.own_bytes() as usize + start) / 4..][..1]
            }
            _ => &mut self.shared[start..][..place.length],
        };
        let found = cells.iter().copied().max().unwrap_or(0);
        match inst.op {
            ops::STORE_OWN | ops::STORE_SHARED => return cells.fill(stored.taint),
            ops::ATOMIC => cells.fill(0),
            _ => {}
        }
        result.taint = match found {
            UNWRITTEN => {
                self.undefined(Origin {
                    variable: inst.name,
                    read_at: inst.span,
                })
                .taint
            }
            // A load without a name only passes an argument or a result.
            taint if inst.name.is_none() => taint,
            taint => self.taken(Datum { bits: 0, taint }, inst),
        };
    }
}
