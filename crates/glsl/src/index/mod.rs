//! What an editor asks of a program, which need not be free of errors.
//!
//! The checker forgets its scopes as it goes. With [`crate::Options::indexes`] it leaves a record of them
//! here, so that any place can be asked about afterwards.

mod items;
mod signatures;

use glisten_base::{Span, Symbol};
pub use items::{Item, ItemKind};
pub use signatures::Signature;

use crate::tree::*;

#[derive(Default)]
pub(crate) struct Index {
    /// In the order of declaration.
    pub declarations: Vec<Declaration>,
    /// Each `.` and the type of what stands before it.
    pub dots: Vec<(Span, Ty)>,
    /// Each definition, from its name to its closing brace.
    pub bodies: Vec<(FunctionId, Span)>,
}

pub(crate) struct Declaration {
    pub name: Symbol,
    pub entity: crate::check::Entity,
    pub span: Span,
    /// The address at which its scope ends; `None` for a global.
    pub until: Option<u32>,
}
