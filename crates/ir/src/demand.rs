//! What source code asks of its target by name, beside what its instructions need.

use glisten_base::{Note, Span};
use glisten_caps::{Atom, Requirement};

use crate::FuncId;

/// The first place where the source names a feature, whether or not that code is reached.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub atom: Atom,
    pub span: Span,
    /// What the source calls it.
    pub name: &'static str,
}

/// Made by lowering, and checked before any pass runs.
#[derive(Clone, Debug)]
pub struct Demand {
    pub function: FuncId,
    pub span: Span,
    /// What asks, in words that can start a message.
    pub subject: String,
    pub kind: DemandKind,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub enum DemandKind {
    /// A construct of some stages only, the label that was chosen, or the labels of which none could be.
    Requirement(Requirement),
    /// The declaration of the function that is called here.
    Declaration(Requirement),
    /// Asks nothing. The function was lowered for its own sake: this is the place of its name, and its promise.
    Root(Span, Option<Requirement>),
    /// Two labels are supported, and neither is more specific.
    Tie([Requirement; 2]),
}
