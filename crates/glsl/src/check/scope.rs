//! What each name means at the current point.

use glisten_base::{Diagnostic, SideTable, Span, Symbol};
use glisten_grammar::BuiltIn;
use glisten_ir::SmallVec;

use super::Checker;
use crate::builtins::{self, Word};
use crate::tree::*;

#[derive(Clone, Copy, Debug)]
pub(super) enum Entity {
    Var(VarId),
    /// A member of a block that has no instance name.
    Field(VarId, u32),
    Type(Ty),
    Functions,
}

#[derive(Clone, Copy)]
struct Binding {
    entity: Entity,
    depth: u32,
    span: Span,
}

#[derive(Default)]
pub(super) struct Scopes {
    bindings: SideTable<Symbol, Option<Binding>>,
    /// What each declaration in an open inner scope hid.
    hidden: Vec<(Symbol, Option<Binding>)>,
    depth: u32,
    pub overloads: SideTable<Symbol, SmallVec<[FunctionId; 2]>>,
}

impl Scopes {
    pub fn is_global(&self) -> bool {
        self.depth == 0
    }

    pub fn lookup(&self, name: Symbol) -> Option<Entity> {
        self.bindings[name].map(|binding| binding.entity)
    }

    /// What the name means in the innermost scope itself.
    pub fn lookup_here(&self, name: Symbol) -> Option<Entity> {
        self.bindings[name].filter(|binding| binding.depth == self.depth).map(|binding| binding.entity)
    }

    fn bind_globally(&mut self, name: Symbol, entity: Entity, span: Span) {
        self.bindings[name] = Some(Binding { entity, depth: 0, span });
    }
}

impl Checker<'_> {
    pub(super) fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scopes.hidden.len();
        self.scopes.depth += 1;
        let result = rule(self);
        self.scopes.depth -= 1;
        for (name, binding) in self.scopes.hidden.drain(mark..).rev() {
            self.scopes.bindings[name] = binding;
        }
        result
    }

    pub(super) fn declare(&mut self, name: Symbol, entity: Entity, span: Span) {
        if self.name(name).starts_with("gl_") {
            self.error(span, format!("`{}`: names that start with `gl_` are reserved", self.name(name)));
        }
        let (depth, previous) = (self.scopes.depth, self.scopes.bindings[name]);
        match previous.filter(|previous| previous.depth == depth) {
            Some(Binding { entity: Entity::Functions, .. }) if matches!(entity, Entity::Functions) => {}
            Some(previous) => {
                let error = Diagnostic::error(
                    span,
                    format!("`{}` is already declared in this scope", self.name(name)),
                );
                self.diagnostics.push(error.note(previous.span, "the earlier declaration"));
            }
            None => {
                if depth > 0 {
                    self.scopes.hidden.push((name, previous));
                }
                self.scopes.bindings[name] = Some(Binding { entity, depth, span });
            }
        }
    }

    /// The expression that a name stands for.
    pub(super) fn named_value(&mut self, name: Symbol, span: Span) -> ExprId {
        match self.scopes.lookup(name).unwrap_or_else(|| self.predeclare(name, span)) {
            Entity::Var(id) => self.variable(id, span),
            Entity::Field(block, index) => {
                let block = self.variable(block, span);
                self.member(block, index, span)
            }
            Entity::Type(_) | Entity::Functions => {
                self.fail(span, format!("`{}` is not a value", self.name(name)))
            }
        }
    }

    pub(super) fn variable(&mut self, id: VarId, span: Span) -> ExprId {
        let var = &mut self.program.vars[id];
        var.used = true;
        let (kind, ty) = (var.constant.map_or(ExprKind::Var(id), ExprKind::Const), var.ty);
        self.add(kind, ty, span)
    }

    /// Brings a `gl_*` variable into being. Any other name is reported, once.
    fn predeclare(&mut self, name: Symbol, span: Span) -> Entity {
        let dialect = self.program.dialect;
        let row = builtins::variable(self.name(name)).min_by_key(|row| !dialect.allows(&row.gate));
        let mut var = Var::new(Some(name), Ty::Error, Qualifiers::default(), Role::Local, span);
        match row {
            Some(row) => {
                self.require(&row.gate, span, format_args!("`{}`", row.name));
                var = Var {
                    ty: row.ty,
                    qualifiers: Qualifiers::of(row.storage),
                    role: Role::BuiltIn(row.built_in),
                    ..var
                };
            }
            None => self.undeclared(name, span),
        }
        if var.role == Role::BuiltIn(BuiltIn::WorkgroupSize) {
            let (size, ty) = (self.program.workgroup_size(), self.program.plain(var.ty));
            var.constant = Some(self.program.module.composite(ty, &size));
        }
        let id = self.program.vars.push(var);
        if row.is_some() {
            self.program.globals.push(id);
        }
        self.scopes.bind_globally(name, Entity::Var(id), span);
        Entity::Var(id)
    }

    pub(super) fn undeclared(&mut self, name: Symbol, span: Span) {
        let what = format!("`{}`", self.name(name));
        match self.word_row(name) {
            (Word::Identifier | Word::Reserved, _) => self.error(span, format!("{what} is not declared")),
            (_, gate) => drop(self.require(gate, span, what)),
        }
    }
}
