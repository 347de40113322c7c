//! Follows values that come from uninitialized memory.
//!
//! Reading such a value is no fault in itself: a shader may copy a vector of which it has set two
//! components, or fill a word a few bits at a time. So the value carries a *taint*, which says what bits are
//! undefined and why, and is reported once something depends on those.

use glisten_base::{HashMap, Span, Symbol};
use glisten_ir::{Inst, Op, Scalar, SmallVec, ops};

use super::Touch;
use super::definedness::{Partial, undefined_bits};
use crate::kernel::{Code, update_of};

/// The position of an [`Origin`].
type OriginId = u32;

/// In memory: what has never been stored to.
const UNWRITTEN: OriginId = OriginId::MAX;

/// A scalar in one invocation.
#[derive(Clone, Copy, Default)]
pub struct Datum {
    pub bits: u64,
    undefined: u64,
    /// Of one of the undefined bits, if there are any.
    origin: OriginId,
}

impl From<u64> for Datum {
    fn from(bits: u64) -> Datum {
        Datum {
            bits,
            ..Datum::default()
        }
    }
}

impl Datum {
    pub fn is_tainted(&self) -> bool {
        self.undefined != 0
    }

    /// What a store of so many bytes takes of it.
    pub fn low_bytes(self, count: usize) -> Datum {
        Datum {
            undefined: self.undefined & u64::MAX >> (64 - 8 * count),
            ..self
        }
    }

    fn partial(self) -> Partial {
        Partial {
            bits: self.bits,
            undefined: self.undefined,
        }
    }
}

/// The taint of a word of own memory, or of a byte of the context.
#[derive(Clone, Copy)]
struct Cell {
    undefined: u32,
    origin: OriginId,
}

impl Cell {
    const fn unwritten(undefined: u32) -> Cell {
        Cell {
            undefined,
            origin: UNWRITTEN,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub variable: Option<Symbol>,
    /// A variable that became an SSA value has no load, so this is the first instruction that takes it.
    pub read_at: Span,
}

/// A scalar in memory.
pub enum Cells {
    /// Its offset in the own memory of all invocations.
    Own(usize),
    Context(std::ops::Range<usize>),
}

#[derive(Default)]
pub struct Taints {
    origins: Vec<Origin>,
    known: HashMap<Origin, OriginId>,
    /// For each word of each invocation's own memory.
    own: Vec<Cell>,
    /// For each byte of the context.
    shared: Vec<Cell>,
}

impl Taints {
    pub fn start_workgroup(&mut self, code: &Code) {
        let map = &code.memory;
        let own_words = code.invocations() * (map.own_bytes() / 4);
        self.own.clear();
        self.own
            .resize(own_words as usize, Cell::unwritten(u32::MAX));
        self.shared.clear();
        self.shared
            .resize(map.context.len(), Cell::unwritten(u8::MAX.into()));
        for &memory in &map.zeroed {
            self.shared[map.range(memory)].fill(Cell::unwritten(0));
        }
    }

    /// Whether none of a scalar's bits is defined. Those above a narrow one always are.
    pub fn is_undefined(&self, cells: Cells) -> bool {
        let first = match cells {
            Cells::Own(offset) => self.own.get(offset / 4),
            Cells::Context(bytes) => self.shared.get(bytes.start),
        };
        first.is_some_and(|cell| {
            cell.undefined & 1 != 0 && (cell.undefined as u64 + 1).is_power_of_two()
        })
    }

    /// The scalar has been written from outside the shader.
    pub fn define(&mut self, cells: Cells) {
        match cells {
            Cells::Own(offset) => self.own[offset / 4].undefined = 0,
            Cells::Context(bytes) => self.shared[bytes].fill(Cell::unwritten(0)),
        }
    }

    #[inline]
    pub fn origin(&self, datum: Datum) -> Option<Origin> {
        datum
            .is_tainted()
            .then(|| self.origins[datum.origin as usize])
    }

    fn intern(&mut self, origin: Origin) -> OriginId {
        *self.known.entry(origin).or_insert_with(|| {
            self.origins.push(origin);
            self.origins.len() as OriginId - 1
        })
    }

    pub fn undefined(&mut self, scalar: Scalar, origin: Origin) -> Datum {
        Datum {
            bits: 0,
            undefined: scalar.mask(),
            origin: self.intern(origin),
        }
    }

    /// The origin of a value once `inst` has taken it.
    fn taken(&mut self, id: OriginId, inst: &Inst) -> OriginId {
        let origin = self.origins[id as usize];
        if origin.read_at.is_none() {
            self.intern(Origin {
                read_at: inst.span,
                ..origin
            })
        } else {
            id
        }
    }

    /// Some operand is tainted.
    pub fn propagate(
        &mut self,
        inst: &Inst,
        first: Scalar,
        operands: &[Datum],
        result: &mut Datum,
    ) {
        if matches!(inst.op, Op::BitwiseXor | Op::ISub) && inst.value(0) == inst.value(1) {
            return;
        }
        let scalar = inst.ty.component().expect("kernels compute with scalars");
        let partials: SmallVec<[Partial; 3]> =
            operands.iter().map(|datum| datum.partial()).collect();
        result.undefined = undefined_bits(inst.op, first, scalar, &partials);
        if inst.op == Op::Select && !operands[0].is_tainted() {
            result.origin = operands[2 - operands[0].bits as usize].origin;
        } else if let Some(cause) = operands.iter().find(|operand| operand.is_tainted()) {
            result.origin = self.taken(cause.origin, inst);
        }
    }

    /// An access to own or workgroup memory. `stored` counts only for a store or an atomic.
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
        let cell_bits = 8 * place.length / cells.len();
        let mut old = *result;
        for (index, cell) in cells
            .iter()
            .enumerate()
            .filter(|(_, cell)| cell.undefined != 0)
        {
            old.undefined |= u64::from(cell.undefined) << (index * cell_bits);
            old.origin = old.origin.max(cell.origin);
        }
        let new = match (inst.op, update_of(inst)) {
            (ops::STORE_OWN | ops::STORE_SHARED, _) => stored,
            (ops::ATOMIC, op @ (Op::BitwiseAnd | Op::BitwiseOr)) => {
                let operands = [old.partial(), stored.partial()];
                Datum {
                    undefined: undefined_bits(op, Scalar::U64, Scalar::U64, &operands),
                    ..old
                }
            }
            (ops::ATOMIC, _) => Datum::default(),
            _ => old,
        };
        if !matches!(inst.op, ops::LOAD_OWN | ops::LOAD_SHARED) {
            for (index, cell) in cells.iter_mut().enumerate() {
                cell.undefined =
                    (new.undefined >> (index * cell_bits)) as u32 & u32::MAX >> (32 - cell_bits);
                cell.origin = new.origin;
            }
        }
        if old.is_tainted() && !matches!(inst.op, ops::STORE_OWN | ops::STORE_SHARED) {
            result.undefined = old.undefined;
            result.origin = match old.origin {
                UNWRITTEN => self.intern(Origin {
                    variable: inst.name,
                    read_at: inst.span,
                }),
                // A load without a name only passes an argument or a result.
                origin if inst.name.is_none() => origin,
                origin => self.taken(origin, inst),
            };
        }
    }
}
