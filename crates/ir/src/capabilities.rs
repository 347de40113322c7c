//! What a module leaves to its target's profile: target switches, and the functions that stand for one another.
//!
//! A *target switch* is a switch whose selector is [`ops::CHOSEN`], and none of whose cases falls through.
//! A call of a function that has specializations is such a switch too, with a call in each case. Both are
//! ordinary IR, so a front end may inline and simplify before [`select`](crate::passes::select) runs.

use glisten_base::{Arena, Diagnostic, Id, Span, Symbol, id_type};
use glisten_caps::{Atom, AtomSet, Choice, Requirement, Stage, Vocabulary, choose};

use crate::*;

id_type! {
    pub struct ChoiceId;
}

/// A module has this from its front end until selection, if its source speaks of capabilities.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    pub vocabulary: Vocabulary,
    pub choices: Arena<ChoiceId, Alternatives>,
    /// By the operand of [`ops::REMARK`].
    pub remarks: Vec<Remark>,
    pub roots: Vec<Root>,
}

/// The cases of a target switch, or the definitions of a function.
#[derive(Clone, Debug)]
pub struct Alternatives {
    /// What is chosen for, in words that can start a message.
    pub subject: String,
    pub labels: Vec<Label>,
    pub has_default: bool,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub requirement: Requirement,
    pub span: Span,
}

/// What counts only if the code at its place is selected and reached.
#[derive(Clone, Debug)]
pub enum Remark {
    /// Something that only some targets or stages have.
    Requires {
        subject: String,
        requirement: Requirement,
    },
    /// A call of a function that declares its requirement.
    Calls {
        subject: String,
        promise: Label,
    },
    /// An atom that the module must declare, though no instruction shows that.
    Declares(Atom),
    /// The same for an extension that the grammar does not know.
    DeclaresForeign(Symbol),
    Error(Diagnostic),
}

/// A function that is there for its own sake, so that its promise can be checked or its requirement shown.
#[derive(Clone, Debug)]
pub struct Root {
    pub name: Symbol,
    pub span: Span,
    /// Among its definitions, if it has several.
    pub choice: Option<ChoiceId>,
    /// One for each label of the choice, and then the general one.
    pub definitions: Vec<Definition>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// `None` for an intrinsic, and for a declaration alone.
    pub function: Option<FuncId>,
    /// The `[[require]]` that binds it.
    pub promise: Option<Label>,
}

/// The outcome of every choice of a module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection(Vec<Choice>);

impl std::ops::Index<ChoiceId> for Selection {
    type Output = Choice;

    fn index(&self, id: ChoiceId) -> &Choice {
        &self.0[id.index()]
    }
}

impl Module {
    pub fn vocabulary(&self) -> &Vocabulary {
        match &self.capabilities {
            Some(capabilities) => &capabilities.vocabulary,
            None => Vocabulary::BUILT_IN,
        }
    }

    /// Makes every choice for a profile. A tie matters only if selected code comes to it.
    pub fn selection(&self, atoms: &AtomSet, stage: Stage) -> Selection {
        let mut outcomes = Vec::new();
        for choice in self.capabilities.iter().flat_map(|it| it.choices.values()) {
            let labels: Vec<_> = choice.labels.iter().map(|it| &it.requirement).collect();
            outcomes.push(choose(&labels, choice.has_default, atoms, stage));
        }
        Selection(outcomes)
    }
}

impl Builder<'_> {
    /// Opens a target switch. A case's values are indices of labels. One case is the default, which is
    /// also taken when no profile could have any label.
    pub fn open_target_switch(&mut self, choice: ChoiceId, cases: Vec<Case>) -> ConstructId {
        let args = smallvec![Operand::Literal(choice.index() as u32)];
        let selector = self.inst(ops::CHOSEN, Type::U32, args);
        self.open(ConstructKind::Switch(selector, cases))
    }

    /// Leaves a remark here, for selection to find.
    pub fn remark(&mut self, remark: Remark) {
        let remarks = &mut self.module.capabilities.get_or_insert_default().remarks;
        let args = smallvec![Operand::Literal(remarks.len() as u32)];
        remarks.push(remark);
        self.inst(ops::REMARK, Type::VOID, args);
    }
}
