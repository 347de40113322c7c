//! Statements.

use glisten_base::{Code, HashSet, Span};
use glisten_caps::Stage;
use glisten_grammar::{LoopControl, SelectionControl};
use glisten_ir::{self as ir, Case, ConstructId, ConstructKind, Op, Target, Value};

use super::{Cast, Checker};
use crate::syntax::*;
use crate::types::{Base, Ty};
use crate::{Checked, Edition};

impl<'a> Checker<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            // The error has been reported, and the next statement may well be right.
            let outcome = self.statement(statement);
            _ = self.accounted_for(outcome, statement.span);
        }
    }

    pub(super) fn in_new_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scopes.open_block(self.at.scope);
        let deferred = self.deferred_count();
        self.frame.depth += 1;
        self.mark_scope();
        let result = self.in_scope(scope, check);
        self.run_deferred(deferred);
        self.frame.depth -= 1;
        result
    }

    pub(super) fn nested(&mut self, statement: &'a Statement) {
        self.in_new_scope(|this| this.statements(std::slice::from_ref(statement)));
    }

    fn statement(&mut self, statement: &'a Statement) -> Checked<()> {
        let span = statement.span;
        self.b.span = span;
        self.mark_statement(statement);
        match &statement.kind {
            StatementKind::Declaration(declaration) => {
                self.declaration(declaration, Self::declare_local)
            }
            StatementKind::Expr(id) => _ = self.expression(*id)?,
            StatementKind::Block(block) => {
                self.in_new_scope(|this| this.statements(&block.statements));
                if self.options.debug && self.reach != super::Reach::Unreached {
                    self.b.module.header.scopes.push(block.span);
                }
            }
            StatementKind::If(branch) => {
                self.in_new_scope(|this| this.branch(branch, &statement.attributes))
            }
            StatementKind::Loop(repeat) => {
                let scope = self.scopes.open_block(self.at.scope);
                let is_scoped = self.options.edition >= Edition::Hlsl2021;
                if is_scoped {
                    self.frame.depth += 1;
                    self.mark_scope();
                }
                self.in_scope(scope, |this| this.repeat(repeat, &statement.attributes));
                self.frame.depth -= u32::from(is_scoped);
                // Before HLSL 2021 a loop's variable lives on after it, until another takes its name.
                if !is_scoped && !self.scopes.0[scope].entries.is_empty() {
                    self.at.scope = self.scopes.open_block(scope);
                }
            }
            StatementKind::Switch(selector, body) => {
                self.in_new_scope(|this| this.switch(selector, body, &statement.attributes))?
            }
            StatementKind::Label(_) => {
                return self.fail(
                    Code::ControlFlow,
                    span,
                    "this label is not directly in a `switch`",
                );
            }
            StatementKind::Break => self.jump(
                self.frame.break_to,
                "`break` is not in a loop or a `switch`",
                span,
            )?,
            StatementKind::Continue => {
                self.jump(self.frame.continue_to, "`continue` is not in a loop", span)?
            }
            StatementKind::Discard => {
                self.note_built_in("discard", span);
                self.discard("`discard`", span)?
            }
            StatementKind::Return(value) if self.is_slang() => self.slang_return(*value, span)?,
            StatementKind::Return(value) => self.leave(*value, span)?,
            StatementKind::Slang(control) => self.control(control, span)?,
        }
        Ok(())
    }

    pub fn discard(&mut self, what: &str, span: Span) -> Checked<()> {
        self.require_stage(&[Stage::Fragment], what, span)?;
        self.frame.has_hidden_exits = true;
        let op = if self.options.discard_demotes {
            Op::DemoteToHelperInvocation
        } else {
            ir::ops::DISCARD
        };
        self.b.op(op, ir::Type::VOID, &[]);
        Ok(())
    }

    pub(super) fn jump(
        &mut self,
        target: Option<Target>,
        complaint: &str,
        span: Span,
    ) -> Checked<()> {
        let Some(target) = target else {
            return self.fail(Code::ControlFlow, span, complaint);
        };
        self.unwind(target, span)?;
        self.b.exit(target, &[]);
        Ok(())
    }

    fn leave(&mut self, value: Option<ExprId>, span: Span) -> Checked<()> {
        let wanted = self.frame.result;
        let value = match value {
            Some(id) => self.expression(id).and_then(|term| match term.ty {
                Ty::Void if wanted == Ty::Void => Ok(None),
                _ => self.convert(&term, wanted, Cast::Implicit).map(Some),
            }),
            None if wanted == Ty::Void => Ok(None),
            None => self.fail(
                Code::Function,
                span,
                format!("this function must return a `{}`", self.spell(wanted)),
            ),
        };
        self.b
            .exit(Target::Return, value.unwrap_or_default().as_slice());
        value.map(drop)
    }

    fn tested(&mut self, condition: &'a Condition) -> Checked<super::Term> {
        self.mark_step(self.tree.exprs[condition.value].span);
        if let Some(declaration) = &condition.declaration {
            self.declaration(declaration, Self::declare_local);
        }
        self.expression(condition.value)
    }

    /// After an error any value serves, so that the code under the condition is checked too.
    fn condition(&mut self, condition: &'a Condition) -> Value {
        let value = self
            .tested(condition)
            .and_then(|term| self.truth(&term, "`any` or `all`"));
        self.accounted_for(value, self.tree.exprs[condition.value].span)
            .unwrap_or_else(|_| self.b.module.undef(ir::Type::BOOL).into())
    }

    fn hint(&mut self, construct: ConstructId, attributes: &'a [Attribute], hints: &[(&str, u32)]) {
        if let Some(hint) = hints
            .iter()
            .find(|hint| self.attribute(attributes, hint.0).is_some())
        {
            self.b.func.constructs[construct].control.push(hint.1);
        }
    }

    fn open_selection(&mut self, kind: ConstructKind, attributes: &'a [Attribute]) -> ConstructId {
        let construct = self.b.open(kind);
        self.hint(
            construct,
            attributes,
            &[
                ("flatten", SelectionControl::Flatten.0),
                ("branch", SelectionControl::DontFlatten.0),
            ],
        );
        construct
    }

    fn branch(&mut self, branch: &'a If, attributes: &'a [Attribute]) {
        let proofs = self.proof_count();
        let condition = self.condition(&branch.condition);
        self.frame.has_hidden_exits |= condition.as_const().is_some();
        let known = self.b.module.as_u32(condition);
        self.arms_of_if(condition, attributes, |this, index| {
            let is_dead =
                this.is_slang() && known.is_some_and(|known| (known == 0) == (index == 0));
            let outer = this.frame.is_dead;
            this.frame.is_dead |= is_dead;
            // An instance of Slang's generics may have an arm that means nothing for its arguments.
            if let Some(arm) = [Some(&branch.then), branch.otherwise.as_ref()][index]
                && !(is_dead && this.is_in_instance())
            {
                this.nested(arm);
            }
            this.frame.is_dead = outer;
            this.forget_proofs(proofs);
        });
    }

    pub(super) fn arms_of_if(
        &mut self,
        condition: Value,
        attributes: &'a [Attribute],
        mut arm: impl FnMut(&mut Self, usize),
    ) {
        let construct = self.open_selection(ConstructKind::If(condition), attributes);
        for index in 0..2 {
            self.b.enter(index);
            arm(self, index);
            self.b.exit(Target::After(construct), &[]);
        }
        self.b.close();
    }

    fn repeat(&mut self, repeat: &'a Loop, attributes: &'a [Attribute]) {
        let span = self.b.span;
        self.statements(repeat.start.as_slice());
        self.b.span = span;
        let construct = self.b.open(ConstructKind::Loop);
        let hints = [
            ("unroll", LoopControl::Unroll.0),
            ("ForceUnroll", LoopControl::Unroll.0),
            ("loop", LoopControl::DontUnroll.0),
            ("fastopt", LoopControl::DontUnroll.0),
        ];
        self.hint(construct, attributes, &hints);
        let after = Target::After(construct);
        let [body, continuing] = [0, 1].map(|arm| Target::Enter(self.b.arm(construct, arm)));
        let test = |this: &mut Self| {
            let Some(condition) = &repeat.condition else {
                return this.mark_step(span);
            };
            let value = this.condition(condition);
            this.frame.has_hidden_exits |= this.b.module.as_u32(value) == Some(0);
            if this.b.module.as_u32(value) != Some(1) {
                this.b.exit_if(value, false, after, &[]);
            }
        };
        self.b.enter(0);
        if !repeat.tests_last {
            test(self);
        }
        let outer_break = self.frame.break_to.replace(after);
        let outer_continue = self.frame.continue_to.replace(continuing);
        self.nested(&repeat.body);
        self.frame.break_to = outer_break;
        self.frame.continue_to = outer_continue;
        self.b.exit(continuing, &[]);

        self.b.enter(1);
        if let Some(step) = repeat.step {
            self.mark_step(self.tree.exprs[step].span);
            _ = self.expression(step);
        }
        if repeat.tests_last {
            test(self);
        }
        self.b.exit(body, &[]);
        self.b.close();
    }

    fn switch(
        &mut self,
        selector: &'a Condition,
        body: &'a Block,
        attributes: &'a [Attribute],
    ) -> Checked<()> {
        let selector = self.tested(selector)?;
        let selector = self.concrete(&selector)?;
        let base = match self.types.numeric(selector.ty) {
            Some(numeric) if numeric.count() == 1 && numeric.base.is_integer() => numeric.base,
            Some(numeric) if numeric.count() == 1 => Base::Int,
            _ => {
                return self.fail(
                    Code::TypeMismatch,
                    selector.span,
                    "a `switch` takes a scalar",
                );
            }
        };
        let value = self.implicit(&selector, base.vector(1))?;
        self.frame.has_hidden_exits |=
            matches!(selector.ty, Ty::Enum(_)) || value.as_const().is_some();
        let mut statements = Vec::new();
        open_blocks_with_labels(&body.statements, &mut statements);
        let is_label = |statement: &&Statement| matches!(statement.kind, StatementKind::Label(_));
        let (unreached, labelled) = statements.split_at(
            statements
                .iter()
                .position(is_label)
                .unwrap_or(statements.len()),
        );
        self.without_code(|this| {
            for &statement in unreached {
                _ = this.statement(statement);
            }
        });
        // Each arm is a run of labels, and the statements up to the next.
        let arms: Vec<&[&Statement]> = labelled
            .chunk_by(|before, next| is_label(before) || !is_label(next))
            .collect();
        let mut cases = self.cases(&arms, base)?;
        if !cases.iter().any(|case| case.is_default) {
            cases.push(Case {
                is_default: true,
                ..Case::default()
            });
        }
        let count = cases.len();
        let construct = self.open_selection(ConstructKind::Switch(value, cases), attributes);
        let after = Target::After(construct);
        let outer = self.frame.break_to.replace(after);
        for index in 0..count {
            let deferred = self.deferred_count();
            self.b.enter(index);
            for &statement in arms.get(index).copied().unwrap_or_default() {
                if !is_label(&statement) {
                    self.statements(std::slice::from_ref(statement));
                }
            }
            self.run_deferred(deferred);
            let next = if index + 1 < arms.len() {
                Target::Enter(self.b.arm(construct, index + 1))
            } else {
                after
            };
            self.b.exit(next, &[]);
        }
        self.frame.break_to = outer;
        self.b.close();
        Ok(())
    }

    fn cases(&mut self, arms: &[&[&Statement]], base: Base) -> Checked<Vec<Case>> {
        let mut seen = HashSet::default();
        let mut cases = Vec::new();
        for arm in arms {
            let mut case = Case::default();
            for statement in *arm {
                let StatementKind::Label(label) = statement.kind else {
                    break;
                };
                let bits = label
                    .map(|id| self.evaluate_integer(id))
                    .transpose()?
                    .map(|value| value as u64 & base.scalar().mask());
                if !seen.insert(bits) {
                    return self.fail(
                        Code::ControlFlow,
                        statement.span,
                        "this label is already in the `switch`",
                    );
                }
                case.is_default |= bits.is_none();
                case.values.extend(bits);
            }
            cases.push(case);
        }
        Ok(cases)
    }
}

/// A label may stand in a block within its `switch`.
fn open_blocks_with_labels<'a>(statements: &'a [Statement], list: &mut Vec<&'a Statement>) -> bool {
    let mut has_labels = false;
    for statement in statements {
        let length = list.len();
        if let StatementKind::Block(block) = &statement.kind
            && open_blocks_with_labels(&block.statements, list)
        {
            has_labels = true;
            continue;
        }
        list.truncate(length);
        list.push(statement);
        has_labels |= matches!(statement.kind, StatementKind::Label(_));
    }
    has_labels
}
