//! Arenas, interning, sources and diagnostics. Internal to glisten: not a stable API.
//!
//! Nodes live in an [`Arena`] and name each other by typed ids, and analyses answer in a [`SideTable`]. A [`Span`]
//! points into [`Sources`], and a [`Diagnostic`] is a problem at a span. Nothing here knows of shaders.

mod arena;
mod bits;
mod code;
mod diagnostic;
mod intern;
pub mod limits;
mod locks;
mod paths;
mod source;
pub mod template;

pub use arena::{Arena, Id, SideTable};
pub use bits::set_bits;
pub use code::Code;
pub use diagnostic::{Diagnostic, Edit, Note, Severity, has_errors};
pub use intern::{Interner, Symbol, UniqueArena};
pub use locks::unpoisoned;
pub use paths::canonical_path;
pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
pub use source::{Expansion, File, FileId, Location, Sources, Span, decode};
