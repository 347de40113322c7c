//! What the checker notes for an editor. Without an index to make, each note costs one test.
//!
//! Declarations need no notes, since scopes are kept. A use is noted by the place of its declaration, so that all
//! instances of a template mention the same items.

mod items;
mod lists;

use glisten_base::{HashSet, Span, Symbol};
use glisten_index::{Item, ItemKind, Signature};

pub(crate) use items::Instances;

use super::{Checker, Term};
use crate::Checked;
use crate::scope::{Callee, Entity, FunctionId, ScopeId};
use crate::syntax::{self, Name};
use crate::types::Ty;

#[derive(Default)]
pub(crate) struct Record<'a> {
    uses: Vec<Use>,
    /// The place, the name and the declaration of each use, and whether it is settled.
    seen: HashSet<(Span, Symbol, Span, bool)>,
    /// From the start of what stands before a `.` or a `::` to the start of the name after it.
    dots: Vec<(Span, Owner)>,
    /// The prototypes and definitions of HLSL.
    headers: Vec<&'a syntax::Function>,
}

struct Use {
    name: Name,
    target: Target,
    /// The context has chosen among the meanings of the name, so that what the lookup found no longer counts.
    is_settled: bool,
}

enum Target {
    Declared(Span),
    /// Its definition may be yet to come.
    Function(FunctionId),
    BuiltIn(Box<Item>),
}

/// What has members.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Value(Ty),
    Type(Ty),
    Scope(ScopeId),
}

impl<'a> Checker<'a> {
    /// Notes what a lookup has found in a scope or in one around that.
    #[inline]
    pub fn note_entity(&mut self, name: Name, entity: &Entity, scope: ScopeId) {
        if self.record.is_some() {
            self.add_entity(name, entity, scope, false);
        }
    }

    /// Notes that a name stands for a type, although a variable hides that.
    pub fn note_hidden_type(&mut self, name: Name, entity: &Entity) {
        if self.record.is_some() {
            self.add_entity(name, entity, self.at.scope, true);
        }
    }

    #[inline]
    pub fn note_declaration(&mut self, name: Name, declared_at: Span) {
        if self.record.is_some() {
            self.add_use(name, declared_at, false, |_| Target::Declared(declared_at));
        }
    }

    /// Notes that a name is declared again in a scope that already has it.
    pub fn note_redeclaration(&mut self, name: Name, scope: ScopeId) {
        if self.record.is_some()
            && let Some(entry) = self.scopes.0[scope].entries.get(&name.symbol)
        {
            self.note_declaration(name, entry.span);
        }
    }

    pub fn note_header(&mut self, syntax: &'a syntax::Function) {
        if let Some(record) = &mut self.record {
            record.headers.push(syntax);
        }
    }

    #[inline]
    pub fn note_callee(&mut self, name: Name, function: FunctionId) {
        if self.record.is_some() {
            let span = self.functions.all[function].syntax.path.last.name.span;
            self.add_use(name, span, true, |_| Target::Function(function));
        }
    }

    /// Notes the call of an intrinsic or of a built-in method, and passes on its result.
    #[inline]
    pub fn noting_call(
        &mut self,
        name: Name,
        arguments: &[Term],
        result: Checked<Term>,
    ) -> Checked<Term> {
        if self.record.is_some()
            && let Ok(Term { ty, .. }) = result
        {
            self.add_use(name, Span::NONE, true, |this| {
                let text = this.text(name.symbol);
                let spell = |term: &Term| this.spell(term.ty).replace("literal ", "");
                let signature = Signature {
                    head: format!("{} {text}", this.spell(ty)),
                    params: arguments.iter().map(spell).collect(),
                };
                let item = Item::function(text, ItemKind::Function, signature, Span::NONE);
                Target::BuiltIn(Box::new(item))
            });
        }
        result
    }

    /// The same for a swizzle, or another member that no shader declares.
    #[inline]
    pub fn noting_part(&mut self, name: Name, result: Checked<Term>) -> Checked<Term> {
        if self.record.is_some()
            && let Ok(Term { ty, .. }) = result
        {
            self.add_use(name, Span::NONE, true, |this| {
                let text = this.text(name.symbol);
                let declaration = format!("{} {text}", this.spell(ty));
                let item = Item::new(text, ItemKind::Member, declaration, Span::NONE);
                Target::BuiltIn(Box::new(item))
            });
        }
        result
    }

    #[inline]
    pub fn note_dot(&mut self, whole: Span, name: Name, owner: Owner) {
        if let Some(record) = &mut self.record {
            let gap = Span {
                start: whole.start,
                end: name.span.start,
            };
            record.dots.push((gap, owner));
        }
    }

    #[cold]
    fn add_entity(&mut self, name: Name, entity: &Entity, scope: ScopeId, is_settled: bool) {
        if let Entity::Functions(overloads) = entity {
            for &(callee, _) in overloads {
                let declared = match callee {
                    Callee::Function(id) => self.functions.all[id].syntax.path.last.name,
                    Callee::Template(id) => self.templates.all[id].name,
                };
                self.note_declaration(name, declared.span);
            }
            return;
        }
        let span = self.scopes.declaration_of(scope, name.symbol, entity);
        self.add_use(name, span, is_settled, |this| {
            if span.is_none() {
                Target::BuiltIn(Box::new(this.entity_item(name.symbol, entity, span)))
            } else {
                Target::Declared(span)
            }
        });
    }

    #[cold]
    fn add_use(
        &mut self,
        name: Name,
        declared_at: Span,
        is_settled: bool,
        target: impl FnOnce(&Self) -> Target,
    ) {
        let Some(mut record) = self.record.take() else {
            return;
        };
        let key = (name.span, name.symbol, declared_at, is_settled);
        if record.seen.insert(key) {
            record.uses.push(Use {
                name,
                target: target(self),
                is_settled,
            });
        }
        self.record = Some(record);
    }
}
