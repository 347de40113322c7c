//! What source code asks of its target by name, beside what its instructions need.

use glisten_base::{Diagnostic, Note, Span};
use glisten_caps::{Atom, Requirement};

use crate::{FuncId, Header, Remark};

/// The first place where the source names a feature, whether or not that code is reached.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub atom: Atom,
    pub span: Span,
    /// What the source calls it.
    pub name: &'static str,
}

/// Made by selection, and checked before any pass runs.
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

impl Header {
    /// Records a remark that stands in code which is sure to be kept. Gives it back if it is an error.
    pub fn heed(&mut self, remark: Remark, function: FuncId, span: Span) -> Option<Diagnostic> {
        match remark {
            Remark::Requires {
                subject,
                requirement,
            } => self.demands.push(Demand {
                function,
                span,
                subject,
                kind: DemandKind::Requirement(requirement),
                notes: Vec::new(),
            }),
            Remark::Calls { subject, promise } => self.demands.push(Demand {
                function,
                span,
                notes: vec![Note {
                    span: promise.span,
                    message: format!("{subject} declares its requirement here"),
                }],
                subject,
                kind: DemandKind::Declaration(promise.requirement),
            }),
            Remark::Declares(atom) => {
                self.declared.insert(atom);
            }
            Remark::DeclaresForeign(name) => {
                if !self.foreign_extensions.contains(&name) {
                    self.foreign_extensions.push(name);
                }
            }
            Remark::Error(error) => return Some(error),
        }
        None
    }
}
