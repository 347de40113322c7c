//! What `NonSemantic.Shader.DebugInfo` says of scopes and variables.

use glisten_base::HashMap;
use glisten_grammar::SourceLanguage;
use glisten_ir::Op;
use glisten_ir::marks::PARAMETER_DEPTH;

use super::lines::Described;
use crate::binary::{self, Instruction};
use crate::write::Debug;

#[derive(Default)]
pub(super) struct Scopes {
    pub described: Described,
    pub language: Option<SourceLanguage>,
    /// Of each function and lexical block. For a place where a call was inlined, that of the call.
    depths: HashMap<u32, u32>,
    /// Of functions, variables and members.
    names: HashMap<u32, String>,
    /// The scope of each variable.
    parents: HashMap<u32, u32>,
    /// Of each variable and member, and of the elements of each array, vector and matrix.
    types: HashMap<u32, u32>,
    members: HashMap<u32, Vec<u32>>,
}

impl Scopes {
    pub fn collect(instructions: &[Instruction]) -> Scopes {
        let described = Described::collect(instructions);
        let mut scopes = Scopes::default();
        let mut strings = HashMap::default();
        for inst in instructions {
            let id = inst.result;
            let operands = |what| described.operands(inst, what);
            let mut name = None;
            if inst.op == Op::String {
                strings.insert(id, inst.words);
            } else if let Some([_, _, _, language]) = operands(Debug::CompilationUnit) {
                scopes.language = described.numbers.get(language).copied().map(SourceLanguage);
            } else if let Some([text, ..]) = operands(Debug::Function) {
                name = Some(text);
                scopes.depths.insert(id, PARAMETER_DEPTH);
            } else if let Some([_, _, _, parent, ..]) = operands(Debug::LexicalBlock) {
                scopes.depths.insert(id, scopes.depth(*parent) + 1);
            } else if let Some([_, scope, outer @ ..]) = operands(Debug::InlinedAt) {
                let outer = outer.first().map_or(0, |&outer| scopes.depth(outer));
                let depth = scopes.depth(*scope).saturating_add(outer);
                scopes.depths.insert(id, depth.min(u32::MAX / 4));
            } else if let Some([text, ty, _, _, _, parent, ..]) = operands(Debug::LocalVariable) {
                name = Some(text);
                scopes.types.insert(id, *ty);
                scopes.parents.insert(id, *parent);
            } else if let Some([text, ty, ..]) = operands(Debug::TypeMember) {
                name = Some(text);
                scopes.types.insert(id, *ty);
            } else if let Some(composite) = operands(Debug::TypeComposite) {
                let members = composite.get(9..).unwrap_or_default();
                scopes.members.insert(id, members.into());
            } else if let Some([element, ..]) = operands(Debug::TypeArray) {
                scopes.types.insert(id, *element);
            }
            if let Some(text) = name.and_then(|name| strings.get(name)) {
                scopes.names.insert(id, binary::text(text));
            }
        }
        Scopes {
            described,
            ..scopes
        }
    }

    pub fn has_variables(&self) -> bool {
        !self.parents.is_empty()
    }

    pub fn depth(&self, scope: u32) -> u32 {
        self.depths.get(&scope).copied().unwrap_or(0)
    }

    pub fn depth_of_variable(&self, variable: u32) -> Option<u32> {
        Some(self.depth(*self.parents.get(&variable)?))
    }

    /// The name of a function or a variable, or of the part of one that the constants `indices` lead to.
    pub fn name(&self, id: u32, indices: &[u32]) -> Option<String> {
        let mut path = self.names.get(&id)?.clone();
        let mut ty = self.types.get(&id);
        for index in indices {
            let index = *self.described.numbers.get(index)?;
            match ty.and_then(|ty| self.members.get(ty)) {
                Some(members) => {
                    let member = members.get(index as usize)?;
                    path = format!("{path}.{}", self.names.get(member)?);
                    ty = self.types.get(member);
                }
                None => {
                    path = format!("{path}[{index}]");
                    ty = ty.and_then(|ty| self.types.get(ty));
                }
            }
        }
        Some(path)
    }
}
