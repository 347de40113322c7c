//! Under `GL_GLISTEN_capabilities` a function may mention what only other stages have.
//!
//! The mention is checked as it would be in one of those stages, and leaves a [`StageLimit`] in the tree.
//! That becomes an error only if the entry point reaches it, or if a `[[require]]` promises more stages.

use glisten_base::{Span, Symbol};
use glisten_caps::{Stage, Stages};

use super::Checker;
use super::scope::Entity;
use crate::builtins;
use crate::dialect::Gate;
use crate::tree::*;

/// The length of another stage's built-in array whose length a layout of that stage would give.
const ANY_LENGTH: u32 = 256;

impl Checker<'_> {
    #[inline]
    pub(super) fn sees_all_stages(&self) -> bool {
        self.has_capabilities() && self.body.result.is_some()
    }

    /// Something at `span` is only for `stages`.
    pub(super) fn limit_to(&mut self, stages: Stages, span: Span, subject: impl std::fmt::Display) {
        if !self.sees_all_stages() {
            self.require(&Gate::OPEN.in_stages(stages), span, subject);
        } else if stages != Stages::ALL {
            self.body.limits.push(StageLimit {
                stages,
                span,
                subject: subject.to_string(),
            });
        }
    }

    /// The stages in which `probe` succeeds.
    fn stages_where(&mut self, mut probe: impl FnMut(&mut Self) -> bool) -> Stages {
        let home = self.stage();
        let stages = Stage::ALL.iter().fold(Stages::NONE, |stages, &stage| {
            self.program.dialect.stage = stage;
            if probe(self) {
                stages.or(Stages::of(stage))
            } else {
                stages
            }
        });
        self.program.dialect.stage = home;
        stages
    }

    /// Moves to a stage in which a call of `name` resolves, unless it does here. The caller moves back.
    pub(super) fn borrow_stage(
        &mut self,
        name: Symbol,
        span: Span,
        resolves: impl FnMut(&mut Self) -> bool,
    ) {
        let stages = self.stages_where(resolves);
        if let Some(first) = stages.iter().next() {
            self.limit_to(stages, span, format!("`{}`", self.name(name)));
            self.program.dialect.stage = if stages.contains(self.stage()) {
                self.stage()
            } else {
                first
            };
        }
    }

    /// The row that a `gl_*` name has in the current stage.
    fn row_here(&self, name: Symbol) -> Option<&'static Variable> {
        let text = self.name(name);
        let is_open = |row: &&Variable| self.allows(row.gate);
        let blocks = || builtins::block_instances().filter(is_open);
        let members = blocks()
            .filter(|block| block.name == "_")
            .flat_map(|block| builtins::members(block.ty));
        builtins::variable(text)
            .chain(blocks())
            .chain(members)
            .filter(is_open)
            .find(|row| row.name == text)
    }

    /// Notes the stages of a `gl_*` variable. One that this stage lacks is declared as a plain global,
    /// which no module will hold, since to reach it is an error.
    pub(super) fn mention_in_any_stage(&mut self, name: Symbol, span: Span) {
        if !self.name(name).starts_with("gl_") {
            return;
        }
        let mut row = None;
        let stages = self.stages_where(|this| {
            this.row_here(name)
                .inspect(|&found| row = row.or(Some(found)))
                .is_some()
        });
        let Some(row) = row else { return };
        self.limit_to(stages, span, format_args!("`{}`", row.name));
        if !stages.contains(self.stage()) && self.scopes.lookup(name).is_none() {
            let element = self.built_in_type(row.ty).unwrap_or(Ty::Error);
            let element = self.with_any_lengths(element, row);
            let id = self.program.vars.push(Var::new(
                Some(name),
                element,
                Qualifiers::default(),
                Role::Global,
                span,
            ));
            self.program.globals.push(id);
            self.scopes.bind_globally(name, Entity::Var(id), span);
        }
    }

    fn with_any_lengths(&mut self, mut ty: Ty, row: &Variable) -> Ty {
        if matches!(ty, Ty::Struct(_)) {
            let field = |member: &'static Variable| {
                let element = self.built_in_type(member.ty).unwrap_or(Ty::Error);
                let ty = self.with_any_lengths(element, member);
                Field::new(
                    self.program.module.names.intern(member.name),
                    ty,
                    Qualifiers::default(),
                    Span::NONE,
                )
            };
            let fields = builtins::members(row.ty).map(field).collect();
            ty = self.program.add_struct(None, fields, false);
        }
        row.sizes.iter().rfold(ty, |element, size| {
            let length = self.program.module.u32(size.parse().unwrap_or(ANY_LENGTH));
            self.program.types.array(element, Some(length))
        })
    }
}
