//! The words, functions, variables and constants that the language predeclares, as static tables. Nothing is
//! built at start-up; a name is looked up when a shader first mentions it.
//!
//! The shape of an entry is part of `tree`, which points to entries. An entry only names how its calls are
//! lowered, so these tables know nothing of `lower`.

mod constants;
mod functions;
mod keywords;
mod variables;

pub use constants::{CONSTANTS, constant};
pub use functions::{Slot, all_functions, derivatives_gate, overloads};
pub use keywords::{
    CapabilityWord, Intrinsic, KEYWORDS, Keyword, Word, classify, is_name_in_webgl, is_reserved,
};
pub use variables::{all_variables, block_instances, members, redeclaration_gate, variable};
