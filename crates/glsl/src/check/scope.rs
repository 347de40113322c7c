//! What each name means at the current point.

use glisten_base::{Code, HashMap, SideTable, Span, Symbol};

use glisten_ir::SmallVec;

use super::Checker;
use crate::builtins::Word;
use crate::index::Target;
use crate::preprocess::{Punct, TokenKind};
use crate::tree::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entity {
    Var(VarId),
    /// A member of a block that has no instance name.
    Field(VarId, u32),
    Type(Ty),
    Functions,
    /// The name of an interface block.
    Block,
}

pub(super) struct Slot<'a> {
    pub ty: &'a mut Ty,
    pub qualifiers: &'a mut Qualifiers,
    pub used: bool,
    pub implicit_length: u32,
}

#[derive(Clone, Copy)]
struct Binding {
    entity: Entity,
    depth: u32,
    span: Span,
}

/// How much the scopes around an open one hold.
struct Mark {
    hidden: usize,
    precisions: usize,
}

pub(super) struct Scopes {
    bindings: SideTable<Symbol, Option<Binding>>,
    /// What each declaration in an open inner scope hid.
    hidden: Vec<(Symbol, Option<Binding>)>,
    depth: u32,
    /// The default precisions that are declared in open scopes.
    pub precisions: Vec<(Ty, Precision)>,
    overloads: HashMap<Symbol, SmallVec<[FunctionId; 2]>>,
}

impl Scopes {
    pub fn for_symbols(count: usize) -> Scopes {
        let bindings = SideTable::with_length(None, count);
        let hidden = Vec::with_capacity(32);
        Scopes {
            bindings,
            hidden,
            depth: 0,
            precisions: Vec::new(),
            overloads: HashMap::default(),
        }
    }

    pub fn overloads(&self, name: Symbol) -> &[FunctionId] {
        self.overloads.get(&name).map_or(&[], |list| list)
    }

    pub fn add_overload(&mut self, name: Symbol, id: FunctionId) {
        self.overloads.entry(name).or_default().push(id);
    }
    pub fn is_global(&self) -> bool {
        self.depth == 0
    }

    pub fn lookup(&self, name: Symbol) -> Option<Entity> {
        self.bindings[name].map(|binding| binding.entity)
    }

    /// What the name means in the innermost scope itself.
    pub fn lookup_here(&self, name: Symbol) -> Option<Entity> {
        self.bindings[name]
            .filter(|binding| binding.depth == self.depth)
            .map(|binding| binding.entity)
    }

    fn open(&mut self) -> Mark {
        self.depth += 1;
        Mark {
            hidden: self.hidden.len(),
            precisions: self.precisions.len(),
        }
    }

    fn close(&mut self, mark: Mark) {
        self.depth -= 1;
        self.precisions.truncate(mark.precisions);
        for (name, binding) in self.hidden.drain(mark.hidden..).rev() {
            self.bindings[name] = binding;
        }
    }

    /// Binds a name in the innermost scope, or gives the place where that scope has declared it.
    fn bind(&mut self, name: Symbol, entity: Entity, span: Span) -> Result<(), Span> {
        let depth = self.depth;
        let previous = self.bindings[name];
        if let Some(previous) = previous
            && previous.depth == depth
            && previous.span != Span::NONE
        {
            return match (previous.entity, entity) {
                (Entity::Functions, Entity::Functions) => Ok(()),
                _ => Err(previous.span),
            };
        }
        if depth > 0 {
            self.hidden.push((name, previous));
        }
        self.bindings[name] = Some(Binding {
            entity,
            depth,
            span,
        });
        Ok(())
    }

    pub fn bind_globally(&mut self, name: Symbol, entity: Entity, span: Span) {
        self.bindings[name] = Some(Binding {
            entity,
            depth: 0,
            span,
        });
    }
}

impl Checker<'_> {
    pub(super) fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let indexed = self
            .program
            .index
            .as_ref()
            .map_or(0, |index| index.declarations.len());
        let mark = self.scopes.open();
        let result = rule(self);
        if let Some(index) = &mut self.program.index {
            // A scope that the file ends in is still being typed.
            let last = self.tokens[self.at.saturating_sub(1)];
            let is_closed =
                self.tokens[self.at].kind != TokenKind::End || last.is(Punct::RightBrace);
            let end = if is_closed { last.span.start } else { u32::MAX };
            for declared in &mut index.declarations[indexed..] {
                declared.until.get_or_insert(end);
            }
        }
        self.scopes.close(mark);
        result
    }

    pub(super) fn declare(&mut self, name: Symbol, entity: Entity, span: Span) {
        self.check_name(Some(name), span);
        if let Some(index) = &mut self.program.index {
            index.declarations.push(crate::index::Declaration {
                name,
                entity,
                span,
                until: None,
            });
        }
        if let Err(earlier) = self.scopes.bind(name, entity, span) {
            let error = Code::Redeclared.error(
                span,
                format!("`{}` is already declared in this scope", self.name(name)),
            );
            self.diagnostics
                .push(error.note(earlier, "the earlier declaration"));
        }
    }

    /// Gives the latest declaration the place of its own name, where messages point to that of its block.
    pub(super) fn move_declaration(&mut self, span: Span) {
        if let Some(index) = &mut self.program.index
            && let Some(latest) = index.declarations.last_mut()
        {
            latest.span = span;
        }
    }

    /// A variable whose uses draw no further errors.
    pub(super) fn faulty_var(&mut self, name: Symbol, span: Span) -> VarId {
        self.program.vars.push(Var::new(
            Some(name),
            Ty::Error,
            Qualifiers::default(),
            Role::Local,
            span,
        ))
    }

    /// What a name means. One that is not declared is reported, once.
    pub(super) fn entity(&mut self, name: Symbol, span: Span) -> Entity {
        let entity = self
            .scopes
            .lookup(name)
            .or_else(|| self.predeclare(name, span))
            .unwrap_or_else(|| {
                if !self.explain_built_in(name, span) {
                    self.undeclared(name, span);
                }
                let id = self.faulty_var(name, span);
                if !self.name(name).starts_with("gl_") {
                    self.scopes.bind_globally(name, Entity::Var(id), Span::NONE);
                }
                Entity::Var(id)
            });
        self.program.note(name, span, || Target::Entity(entity));
        entity
    }

    /// The expression that a name stands for.
    pub(super) fn named_value(&mut self, name: Symbol, span: Span) -> ExprId {
        if self.sees_all_stages() {
            self.mention_in_any_stage(name, span);
        }
        match self.entity(name, span) {
            Entity::Var(id) => self.variable(id, span),
            Entity::Field(block, index) => {
                let block = self.variable(block, span);
                self.member(block, index, span)
            }
            _ => self.fail(
                Code::Undeclared,
                span,
                format!("`{}` is not a value", self.name(name)),
            ),
        }
    }

    pub(super) fn variable(&mut self, id: VarId, span: Span) -> ExprId {
        let var = &mut self.program.vars[id];
        var.used = true;
        let mut kind = var.constant.map_or(ExprKind::Var(id), ExprKind::Const);
        let ty = var.ty;
        let initializer = var.initializer;
        if let Some(row) = var.qualifiers.built_in {
            kind = var
                .initializer
                .map_or(kind, |derived| self.program.exprs[derived].kind);
            self.check_available(row, span);
        } else if var.role == Role::Global && var.qualifiers.storage != Storage::None {
            self.body.uses.push(id);
            if var.qualifiers.storage == Storage::Shared && self.has_capabilities() {
                self.limit_to(Storage::Shared.stages(), span, "a `shared` variable");
            }
        }
        let variable = self.add(kind, ty, span);
        if let ExprKind::Const(constant) = kind
            && let Some(value) = initializer.and_then(|value| self.unrounded.get(value))
            && !self.program.module.is_specialized(constant)
        {
            self.unrounded.insert(variable, value);
        }
        self.follow_split(variable)
    }

    /// The variable or member that a name stands for.
    pub(super) fn slot(&mut self, entity: Entity) -> Option<Slot<'_>> {
        match entity {
            Entity::Var(id) => {
                let Var {
                    ty,
                    qualifiers,
                    used,
                    implicit_length,
                    ..
                } = &mut self.program.vars[id];
                Some(Slot {
                    ty,
                    qualifiers,
                    used: *used,
                    implicit_length: *implicit_length,
                })
            }
            Entity::Field(block, index) => {
                let Ty::Struct(id) = self.program.vars[block].ty else {
                    return None;
                };
                let Field {
                    ty,
                    qualifiers,
                    used,
                    implicit_length,
                    ..
                } = &mut self.program.types.structs[id].fields[index as usize];
                Some(Slot {
                    ty,
                    qualifiers,
                    used: *used,
                    implicit_length: *implicit_length,
                })
            }
            _ => None,
        }
    }

    pub(super) fn undeclared(&mut self, name: Symbol, span: Span) {
        let what = format!("`{}`", self.name(name));
        match self.word_row(name) {
            (Word::Identifier | Word::Reserved, _) => {
                self.error(Code::Undeclared, span, format!("{what} is not declared"));
                self.suggest_name(name, span);
            }
            (_, gate) => drop(self.require(gate, span, what)),
        }
    }
}
