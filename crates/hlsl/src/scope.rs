//! Scopes, and what names stand for in them.
//!
//! Scopes are never removed, since a body is checked after the whole unit is declared and a template whenever it is
//! used. Each name has the position of its declaration, so that a function does not see what comes after it.

use glisten_base::{Arena, HashMap, HashSet, Span, Symbol, id_type};
use glisten_ir::SmallVec;

use crate::check::DeclId;
use crate::predeclared::Generic;
use crate::syntax::Major;
use crate::types::{StructId, Ty};

id_type! {
    pub struct ScopeId;
    pub struct VariableId;
    pub struct FunctionId;
    pub struct TemplateId;
}

/// Counts the declarations outside structs and functions.
pub type Position = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Function(FunctionId),
    Template(TemplateId),
}

pub type Overloads = SmallVec<[(Callee, Position); 2]>;

#[derive(Clone, Debug, PartialEq)]
pub enum Entity {
    /// With the order that an alias gives its matrices.
    Type(Ty, Option<Major>),
    Generic(Generic),
    /// Of a struct, an alias or a variable.
    Template(TemplateId),
    Variable(VariableId),
    Field(StructId, usize),
    Functions(Overloads),
    Namespace(ScopeId),
    /// Declarations of Slang, which get their meanings when they are used.
    Items(SmallVec<[DeclId; 2]>),
    /// Its declaration has an error.
    Faulty,
}

pub struct Entry {
    pub entity: Entity,
    pub span: Span,
    pub position: Position,
}

#[derive(Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// A struct's bases, or the namespaces that are used here.
    pub imports: Vec<ScopeId>,
    /// The struct whose members these are.
    pub owner: Option<StructId>,
    /// It is in the body of a function.
    pub is_block: bool,
    /// It is a namespace or a struct, whose functions go before the intrinsics of their names.
    pub hides_intrinsics: bool,
    pub entries: HashMap<Symbol, Entry>,
}

#[derive(Default)]
pub struct Scopes(pub Arena<ScopeId, Scope>);

impl Scopes {
    pub fn open(&mut self, parent: Option<ScopeId>) -> ScopeId {
        self.0.push(Scope {
            parent,
            ..Scope::default()
        })
    }

    pub fn open_block(&mut self, parent: ScopeId) -> ScopeId {
        self.0.push(Scope {
            parent: Some(parent),
            is_block: true,
            ..Scope::default()
        })
    }

    /// What a name means in a scope or in those that enclose it.
    pub fn find(&self, scope: ScopeId, name: Symbol, horizon: Position) -> Option<Entity> {
        self.enclosing(scope)
            .find_map(|scope| self.find_member(scope, name, horizon))
    }

    /// What a name means in a scope or in those that it imports.
    pub fn find_member(&self, id: ScopeId, name: Symbol, horizon: Position) -> Option<Entity> {
        let scope = &self.0[id];
        let mut found = self.own(id, name, horizon);
        let is_open = |found: &Option<Entity>| match found {
            // A method hides those of a base, but the functions of namespaces overload each other.
            Some(Entity::Functions(_)) => scope.owner.is_none(),
            other => other.is_none(),
        };
        if scope.imports.is_empty() || !is_open(&found) {
            return found;
        }
        let mut imports = scope.imports.clone();
        let mut seen = HashSet::default();
        let mut next = 0;
        while next < imports.len() && is_open(&found) {
            let import = imports[next];
            next += 1;
            match (&mut found, self.own(import, name, horizon)) {
                (Some(Entity::Functions(known)), Some(Entity::Functions(more))) if import != id => {
                    known.extend(more)
                }
                (None, entity) => found = entity,
                _ => {}
            }
            for &further in &self.0[import].imports {
                if seen.insert(further) && !scope.imports.contains(&further) {
                    imports.push(further);
                }
            }
        }
        found
    }

    fn own(&self, scope: ScopeId, name: Symbol, horizon: Position) -> Option<Entity> {
        let entry = self.0[scope].entries.get(&name)?;
        if entry.position > horizon {
            return None;
        }
        let mut entity = entry.entity.clone();
        if let Entity::Functions(overloads) = &mut entity {
            overloads.retain(|overload| overload.1 <= horizon);
        }
        Some(entity)
    }

    /// The place of the declaration through which a name has a meaning in a scope; none if it is predeclared.
    pub fn declaration_of(&self, scope: ScopeId, name: Symbol, entity: &Entity) -> Span {
        let scopes = self
            .enclosing(scope)
            .flat_map(|scope| self.with_imports(scope));
        let mut entries = scopes.filter_map(|scope| self.0[scope].entries.get(&name));
        let entry = entries.find(|entry| entry.entity == *entity);
        entry.map_or(Span::NONE, |entry| entry.span)
    }

    /// A scope, and all that it imports directly or not.
    pub fn with_imports(&self, scope: ScopeId) -> Vec<ScopeId> {
        let mut scopes = vec![scope];
        let mut next = 0;
        while let Some(&scope) = scopes.get(next) {
            next += 1;
            for &import in &self.0[scope].imports {
                if !scopes.contains(&import) {
                    scopes.push(import);
                }
            }
        }
        scopes
    }

    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.0[scope].parent)
    }
}
