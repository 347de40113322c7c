//! Promotes, simplifies and removes dead code.
//!
//! Before: valid IR. After: the same behaviour, with variables as values where they can be, and constants folded.

use glisten_base::SideTable;

use super::{Policy, promote, remove_dead_code, simplify};
use crate::{Function, Module};

pub fn tidy(module: &mut Module, func: &mut Function, unroll_budget: usize) {
    promote(module, func);
    *func = simplify(
        module,
        func,
        Policy {
            inlined: &SideTable::new(None),
            unroll_budget,
        },
    );
    remove_dead_code(func);
}
