//! Passes. Each is one file with one entry function, and says what holds before and after it.

mod carry_non_uniform;
mod contract;
mod dead_code;
mod inline;
mod invert_y;
mod localize;
mod narrow_exits;
mod optimize;
mod promote;
mod simplify;
mod specialize;
mod trip_count;

pub use carry_non_uniform::carry_non_uniform;
pub use contract::contract;
pub use dead_code::remove_dead_code;
pub use inline::{Inlining, MAX_NODES, inline};
pub use invert_y::invert_y;
pub use localize::localize;
pub use narrow_exits::{Exits, narrow_exits, narrow_exits_to};
pub use optimize::{for_each_function, optimize, tidy};
pub use promote::promote;
pub use simplify::{Policy, simplify};
pub use specialize::specialize;
