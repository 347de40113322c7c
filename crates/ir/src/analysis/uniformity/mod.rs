//! Finds among which invocations each value is the same, and where invocations part ways.
//!
//! `walk` follows control flow, and `sources` says where differences start. Two sets of facts run on them:
//! `values` gives one function's SSA values a scope each, which is all that the vectorizer needs and is
//! fast; `program` also follows memory, members and calls, and remembers causes, for NonUniform and lints.

mod calls;
mod causes;
mod fact;
mod frame;
mod instructions;
mod memory;
mod open_targets;
mod program;
mod sources;
mod values;
mod walk;

pub use causes::{Cause, Step};
pub use fact::State;
pub use program::{Divergence, Fault, Finding, divergence};
pub use sources::descriptor_indices;
pub use values::{Uniformity, uniformity};
