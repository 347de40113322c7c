//! The intermediate representation in which front ends and back ends meet.
//! Internal to glisten: not a stable API.
//!
//! A function is a tree of regions over SSA values; `function.rs` states its rules. Instructions are
//! SPIR-V's, with operands in SPIR-V's order, so that an extension's instruction needs no code to be
//! read, kept and written. `ops.rs` adds what the grammar does not say of them.
//!
//! A [`Builder`] adds code to a [`Module`], [`passes`] change it, and [`validate()`] checks it. A module prints as text,
//! which [`parse`] reads. This crate knows no source language, no version of SPIR-V and no target's spelling.

pub mod analysis;
mod builder;
mod capabilities;
mod demand;
mod descriptor;
mod eval;
pub mod expand;
mod fold;
mod folder;
mod function;
pub mod interface;
pub mod layout;
mod link;
pub mod marks;
mod module;
mod numbering;
pub mod ops;
pub mod passes;
mod text;
mod types;
mod validate;
mod value;

pub use builder::{Builder, Draft, operands};
pub use capabilities::*;
pub use demand::{Demand, DemandKind, Mention};
pub use descriptor::Descriptor;
pub use eval::Number;
pub use fold::{Evaluator, fold_constant};
pub use folder::{Folder, ScopeMark};
pub use function::*;
pub use glisten_grammar::Op;
pub use link::{Linkage, link};
pub use module::*;
pub use numbering::{Numbering, ResourceClass, Shift};
pub use smallvec::{SmallVec, smallvec};
pub use text::parse;
pub use types::*;
pub use validate::{is_well_typed, validate};
pub use value::*;
