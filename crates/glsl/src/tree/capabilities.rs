//! What `GL_GLISTEN_capabilities` adds to a program. The choices among it are made on the IR.

use glisten_base::{Arena, Span, Symbol};
use glisten_caps::{Requirement, Stage, Stages, Vocabulary};
pub use glisten_ir::ChoiceId;
use glisten_ir::Op;

use super::{FunctionId, Program};

#[derive(Default)]
pub struct Capabilities {
    pub vocabulary: Vocabulary,
    pub choices: Arena<ChoiceId, Alternatives>,
    /// The specializations and intrinsics, each with the function that its unit declares it for.
    pub variants: Vec<(FunctionId, Label)>,
    /// Set by linking: the variants of each function that has some, from all units.
    pub choice_of: glisten_base::HashMap<FunctionId, ChoiceId>,
    /// The `[[require]]` attributes of each function, as one label.
    pub promises: std::collections::BTreeMap<FunctionId, (Requirement, Span)>,
    pub lint_pragmas: Vec<LintPragma>,
}

/// The cases of a switch, or the definitions of a function.
#[derive(Clone, Debug)]
pub struct Alternatives {
    /// What is chosen for, in words that can start a message.
    pub subject: String,
    pub labels: Vec<Label>,
    pub default: Option<Definition>,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub requirement: Requirement,
    pub span: Span,
    pub definition: Definition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// By its index in the switch.
    Case(usize),
    Body(FunctionId),
    Template(Symbol),
    Opcode(Op),
}

/// The mention of something that only some stages have.
#[derive(Clone, Debug)]
pub struct StageLimit {
    pub stages: Stages,
    pub span: Span,
    pub subject: String,
}

/// `#pragma glisten enable(name)` or `#pragma glisten disable(name)`.
#[derive(Clone, Debug)]
pub struct LintPragma {
    pub name: String,
    pub is_on: bool,
    pub span: Span,
}

impl Capabilities {
    pub fn is_specialization(&self, id: FunctionId) -> bool {
        self.variants
            .iter()
            .any(|(_, label)| label.definition == Definition::Body(id))
    }
}

impl Program {
    /// Whether the program has anything to choose or any promise to keep.
    pub(crate) fn uses_capabilities(&self) -> bool {
        self.extensions_used
            .contains(glisten_caps::GlslExtension::GLISTEN_capabilities)
            || !self.capabilities.choices.is_empty()
    }

    pub fn stage(&self) -> Stage {
        self.dialect.stage
    }

    pub fn has_promises(&self) -> bool {
        !self.capabilities.promises.is_empty()
    }

    pub fn lint_pragmas(&self) -> &[LintPragma] {
        &self.capabilities.lint_pragmas
    }
}
