//! What shader code requires and what a target supports, as values of one type.
//! Internal to glisten: not a stable API.
//!
//! An [`Atom`] is one feature. A [`Requirement`] is an OR of ANDs of atoms. Static entries elsewhere
//! state one as a [`Formula`] or a [`Need`]. A [`Profile`] is what a target supports, and a [`Platform`]
//! is a profile as a user names it.
#![allow(non_upper_case_globals, non_camel_case_types)]

mod atom;
mod choice;
pub mod cpu;
mod feature;
mod formula;
mod glsl_extension;
mod limits;
mod need;
mod platform;
mod pool;
mod profile;
mod requirement;
mod stage;
mod vocabulary;
pub mod vulkan;

pub use atom::{Atom, AtomSet};
pub use choice::{Choice, choose};
pub use feature::Feature;
pub use formula::{Formula, Term};
#[doc(hidden)]
pub use glisten_grammar::{Capability, Extension};
pub use glsl_extension::GlslExtension;
pub use limits::{Api, Limit, Limits};
pub use need::Need;
pub use platform::Platform;
pub use pool::{Pool, RequirementId};
pub use profile::{Client, Profile};
pub use requirement::{Conjunction, Requirement};
pub use stage::{Stage, Stages};
pub use vocabulary::Vocabulary;
