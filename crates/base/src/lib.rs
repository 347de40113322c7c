//! Arenas, interning, sources and diagnostics. Internal to glisten: not a stable API.

mod arena;
mod bits;
mod code;
mod diagnostic;
mod intern;
pub mod limits;
mod source;

pub use arena::{Arena, Id, SideTable};
pub use bits::set_bits;
pub use code::Code;
pub use diagnostic::{Diagnostic, Edit, Note, Severity, has_errors};
pub use intern::{Interner, Symbol, UniqueArena};
pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};
pub use source::{Expansion, File, FileId, Location, Sources, Span, decode};
