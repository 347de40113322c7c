//! Which locations and offsets the declarations of a unit have taken.

use std::ops::Range;

use glisten_base::{Code, Diagnostic, HashMap, Span};
use glisten_ir::Scalar;

use crate::tree::Storage;

/// A space of numbers in which no two claims may overlap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    /// With the index of a fragment output.
    Locations(Storage, u32),
    Subroutines,
    Capture(u32),
    Counters(u32),
}

pub(super) struct Claim {
    pub space: Space,
    pub numbers: Range<u32>,
    pub components: Range<u32>,
    /// What must agree between variables that share a location.
    pub kind: (Option<Scalar>, [bool; 5]),
    pub span: Span,
}

#[derive(Default)]
pub(super) struct Claims {
    taken: Vec<Claim>,
    /// Where the next atomic counter of each binding goes.
    counter_offsets: HashMap<u32, u32>,
}

impl Claims {
    pub fn take(&mut self, new: Claim) -> Result<(), Diagnostic> {
        let Some(old) = self.taken.iter().find(|old| old.clashes_with(&new)) else {
            self.taken.push(new);
            return Ok(());
        };
        let what = match new.space {
            Space::Locations(..) | Space::Subroutines => "location",
            Space::Capture(_) | Space::Counters(_) => "offset",
        };
        let first = old.numbers.start.max(new.numbers.start);
        let error = Code::Numbering.error(new.span, format!("{what} {first} is already in use"));
        Err(error.note(old.span, "the other use"))
    }

    /// The offset of a counter of `size` bytes: the one given, or the end of the counter before it.
    pub fn counter_offset(&mut self, binding: u32, given: Option<u32>, size: u32) -> u32 {
        let next = self.counter_offsets.entry(binding).or_default();
        let offset = given.unwrap_or(*next);
        *next = offset.saturating_add(size);
        offset
    }
}

impl Claim {
    fn clashes_with(&self, other: &Claim) -> bool {
        let overlap = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
        self.space == other.space
            && overlap(&self.numbers, &other.numbers)
            && (overlap(&self.components, &other.components) || self.kind != other.kind)
    }
}
