//! What `GL_GLISTEN_capabilities` adds to a program, and the choices that a profile makes among it.

use glisten_base::{Arena, Id, Span, Symbol, id_type};
use glisten_caps::{AtomSet, Choice, Requirement, Stage, Stages, Vocabulary, choose};
use glisten_ir::Op;

use super::{FunctionId, Program};

id_type! {
    pub struct ChoiceId;
}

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

/// The outcome of every choice of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection(Vec<Choice>);

impl std::ops::Index<ChoiceId> for Selection {
    type Output = Choice;

    fn index(&self, id: ChoiceId) -> &Choice {
        &self.0[id.index()]
    }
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
    pub fn uses_capabilities(&self) -> bool {
        self.extensions_used
            .contains(glisten_caps::GlslExtension::GLISTEN_capabilities)
            || !self.capabilities.choices.is_empty()
    }

    pub fn stage(&self) -> Stage {
        self.dialect.stage
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        &self.capabilities.vocabulary
    }

    pub fn promises(&self) -> impl Iterator<Item = &Requirement> {
        self.capabilities
            .promises
            .values()
            .map(|promise| &promise.0)
    }

    pub fn lint_pragmas(&self) -> &[LintPragma] {
        &self.capabilities.lint_pragmas
    }

    /// Makes every choice of a linked program. A tie matters only if lowering comes to it.
    pub fn select(&self, atoms: &AtomSet, stage: Stage) -> Selection {
        let outcome = |choice: &Alternatives| {
            let labels: Vec<_> = choice
                .labels
                .iter()
                .map(|label| &label.requirement)
                .collect();
            choose(&labels, choice.default.is_some(), atoms, stage)
        };
        Selection(self.capabilities.choices.values().map(outcome).collect())
    }
}
