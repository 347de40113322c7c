//! Everything that the language predeclares, as static rows. Nothing is built at start-up; a name is
//! looked up when a shader first mentions it.

mod constants;
mod functions;
pub mod gates;
mod keywords;
mod layouts;
mod numeric_types;
mod opaque_types;
mod signature;
mod variables;

pub use constants::constant;
pub use functions::{Lookup, Slot, all_functions, derivatives_gate, overloads};
pub use keywords::{CapabilityWord, Flag, Intrinsic, Keyword, Rank, Word, classify, is_reserved};
pub use layouts::{Layout, LayoutEffect, Places};
pub use numeric_types::{
    Conversion, EXPLICIT, arithmetic_gate, conversion, literal_suffix, spell_numeric,
};
pub use opaque_types::{fixed_name, spell_opaque};
pub use signature::{Arg, Builtin, Form, Mode, Params, Pattern, Site};
pub use variables::{
    Variable, all_variables, block_instances, members, redeclaration_gate, variable,
};
