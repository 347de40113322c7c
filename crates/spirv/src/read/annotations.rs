//! Names and decorations, gathered by the id that they are about.

use glisten_base::{HashMap, Symbol};
use glisten_grammar::{Decoration, Kind, Quantifier};
use glisten_ir::*;

use super::Reader;
use crate::binary::{self, Instruction, Result};

/// An id, and one of its members.
type Subject = (u32, Option<u32>);

#[derive(Default)]
pub(super) struct Annotations<'a> {
    names: HashMap<Subject, &'a [u32]>,
    /// The words of each, starting with its kind.
    decorations: HashMap<Subject, Vec<&'a [u32]>>,
}

pub(super) fn is_annotation(op: Op) -> bool {
    (Op::Decorate..=Op::GroupMemberDecorate).contains(&op)
        || matches!(
            op,
            Op::Name | Op::MemberName | Op::DecorateId | Op::DecorateString
        )
        || matches!(op, Op::MemberDecorateString | Op::MemberDecorateIdEXT)
}

impl<'a> Annotations<'a> {
    pub fn collect(instructions: &[Instruction<'a>]) -> Self {
        let mut all = Self::default();
        for &Instruction { op, words, .. } in instructions {
            match op {
                Op::Name => _ = all.names.insert((words[0], None), &words[1..]),
                Op::MemberName => _ = all.names.insert((words[0], Some(words[1])), &words[2..]),
                Op::Decorate | Op::DecorateId | Op::DecorateString => {
                    all.add((words[0], None), &[&words[1..]])
                }
                Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                    all.add((words[0], Some(words[1])), &[&words[2..]]);
                }
                Op::GroupDecorate | Op::GroupMemberDecorate => {
                    let group = all.of((words[0], None)).to_vec();
                    for subject in words[1..].chunks(if op == Op::GroupDecorate { 1 } else { 2 }) {
                        all.add((subject[0], subject.get(1).copied()), &group);
                    }
                }
                _ => {}
            }
        }
        all
    }

    fn add(&mut self, subject: Subject, decorations: &[&'a [u32]]) {
        let known = self.decorations.entry(subject).or_default();
        for decoration in decorations {
            if !known.contains(decoration) {
                known.push(decoration);
            }
        }
    }

    fn of(&self, subject: Subject) -> &[&'a [u32]] {
        self.decorations.get(&subject).map_or(&[], Vec::as_slice)
    }

    /// The first operand of one of an id's decorations.
    pub fn literal(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.of((id, None))
            .iter()
            .find(|words| words[0] == kind.0)?
            .get(1)
            .copied()
    }

    pub fn name(&self, module: &mut Module, id: u32, member: Option<u32>) -> Option<Symbol> {
        Some(
            module
                .names
                .intern(&binary::text(self.names.get(&(id, member))?)),
        )
    }
}

impl Reader<'_> {
    pub(super) fn decorations(
        &self,
        module: &mut Module,
        id: u32,
        member: Option<u32>,
    ) -> Result<Decorations> {
        let decoration = |words: &&[u32]| {
            let operands = self.operands(module, &[(Kind::Decoration, Quantifier::One)], words)?;
            Ok(Attribute {
                kind: Decoration(words[0]),
                args: operands[1..].into(),
            })
        };
        self.annotations
            .of((id, member))
            .iter()
            .map(decoration)
            .collect::<Result<_>>()
            .map(Attributes)
    }
}
