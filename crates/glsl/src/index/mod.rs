//! What an editor asks of a program, which need not be free of errors.
//!
//! The checker forgets its scopes as it goes. With [`crate::Options::indexes`] it leaves a record of them
//! here, so that any place can be asked about afterwards.

mod items;
mod mentions;
mod offsets;
mod signatures;
mod words;

use glisten_base::{Span, Symbol};
use glisten_index::Index;

use crate::check::Entity;
use crate::tree::*;

#[derive(Default)]
pub(crate) struct Record {
    /// What the preprocessor has found.
    pub macros: Index,
    /// Where an `#extension` line can go.
    pub after_version: Option<Span>,
    /// In the order of declaration.
    pub declarations: Vec<Declaration>,
    pub uses: Vec<(Symbol, Span, Target)>,
    /// Each `.` and the type of what stands before it.
    pub dots: Vec<(Span, Ty)>,
    /// Each definition, from its name to its closing brace.
    pub bodies: Vec<(FunctionId, Span)>,
}

pub(crate) struct Declaration {
    pub name: Symbol,
    pub entity: Entity,
    pub span: Span,
    /// The address at which its scope ends; `None` for a global.
    pub until: Option<u32>,
}

/// What a word stands for.
pub(crate) enum Target {
    Entity(Entity),
    /// By the type of the struct or block.
    Member(Ty, usize),
    /// A swizzle or a method, with the type of its result.
    Part(Ty),
    Function(FunctionId),
    /// The name in a prototype or a definition.
    Header(FunctionId),
    /// With its result and its parameters.
    BuiltIn(Ty, Vec<Ty>),
    Qualifier,
}

impl Program {
    /// Records the meaning of a word, if there is to be an index.
    #[inline]
    pub(crate) fn note(&mut self, name: Symbol, span: Span, target: impl FnOnce() -> Target) {
        if let Some(record) = &mut self.index {
            record.uses.push((name, span, target()));
        }
    }
}
