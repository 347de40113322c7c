//! Passes. Each is one file with one entry function, and says what holds before and after it.

mod carry_non_uniform;
mod contract;
mod dead_code;
mod drop_outputs;
pub mod heaps;
mod inline;
mod invert_y;
mod localize;
mod narrow_exits;
mod number_bindings;
mod number_locations;
mod optimize;
mod promote;
mod resolve_interpolants;
mod resolve_resources;
mod runner;
mod select;
mod simplify;
mod specialize;
mod strip_non_semantic;
mod tidy;
mod trip_count;
mod unreachable_code;

pub use carry_non_uniform::carry_non_uniform;
pub use contract::contract;
pub use dead_code::remove_dead_code;
pub use drop_outputs::drop_outputs;
pub use inline::{Inlining, MAX_NODES, inline};
pub use invert_y::invert_y;
pub use localize::localize;
pub use narrow_exits::{Exits, narrow_exits, narrow_exits_to};
pub use number_bindings::{Resource, number_bindings};
pub use number_locations::number_locations;
pub use optimize::optimize;
pub use promote::promote;
pub use resolve_interpolants::resolve_interpolants;
pub use resolve_resources::{counter_of, resolve_resources};
pub use runner::{Observer, Runner};
pub use select::select;
pub use simplify::{Policy, simplify};
pub use specialize::specialize;
pub use strip_non_semantic::strip_non_semantic;
pub use tidy::tidy;
pub use unreachable_code::remove_unreachable_code;

use crate::{Function, Module};

/// Runs a pass on each live function that has a body.
pub fn for_each_function(module: &mut Module, mut pass: impl FnMut(&mut Module, &mut Function)) {
    for id in module.live_functions() {
        if !module.functions[id].regions.is_empty() {
            module.with_function(id, &mut pass);
        }
    }
}
