//! Passes. Each is one file with one entry function, and says what holds before and after it.

mod contract;
mod dead_code;
mod inline;
mod localize;
mod narrow_exits;
mod optimize;
mod promote;
mod simplify;
mod specialize;
mod trip_count;

pub use contract::contract;
pub use dead_code::remove_dead_code;
pub use inline::{Inlining, MAX_NODES, inline};
pub use localize::localize;
pub use narrow_exits::narrow_exits;
pub use optimize::{for_each_function, optimize, tidy};
pub use promote::promote;
pub use simplify::{Policy, simplify};
pub use specialize::specialize;
