//! The statements that HLSL lacks, and what they add to the ways of leaving a block.
//!
//! A `defer` is visited again at each exit from its block. A `throw` leaves its error in a private variable and sets a
//! flag, which the caller tests after each `try`.

use glisten_base::Id;
use glisten_grammar::StorageClass;
use glisten_ir::{ConstructId, ConstructKind, GlobalId, Target};

use super::*;
use crate::syntax::Statement;
use crate::syntax::slang::{Control, Handler};

/// What is open in the body that is being visited.
#[derive(Default)]
pub(super) struct Flow<'a> {
    pub function: Option<FunctionId>,
    pub is_constructor: bool,
    /// What the function may throw.
    pub thrown: Option<Ty>,
    /// The current element of each pack that is being expanded.
    pub elements: Vec<(ExprId, Term)>,
    /// The parameters whose types are interfaces. No two of them are known to have one type.
    pub erased: Vec<Value>,
    deferred: Vec<Deferred<'a>>,
    labels: Vec<(Symbol, Target)>,
    /// The innermost is the last.
    handlers: Vec<OpenHandler>,
    /// A call may throw here.
    is_trying: bool,
    /// A `defer` is running, which cannot leave the constructs that were there before it.
    floor: Option<Stamp>,
    /// In a lambda, the type of the first `return`.
    inferred: Option<Checked<Option<Ty>>>,
    /// The flag for `None`, and the variable for each type of error.
    errors: HashMap<Option<Ty>, GlobalId>,
}

struct OpenHandler {
    caught: Option<Ty>,
    start: Target,
    /// For each throw that it catches, the outermost `defer` that runs on the way.
    passed: Vec<Option<Span>>,
}

#[derive(Clone, Copy)]
struct Deferred<'a> {
    body: &'a Statement,
    scope: ScopeId,
    stamp: Stamp,
}

/// How many constructs and regions the function had at some time.
#[derive(Clone, Copy)]
struct Stamp {
    constructs: usize,
    regions: usize,
}

impl Stamp {
    /// Whether an exit that is made later leaves the place of the stamp.
    fn is_left_by(self, target: Target) -> bool {
        match target {
            Target::After(construct) => construct.index() < self.constructs,
            Target::Enter(region) => region.index() < self.regions,
            _ => true,
        }
    }
}

impl<'a> Flow<'a> {
    pub fn restart(&mut self, function: FunctionId) {
        *self = Flow {
            function: Some(function),
            errors: std::mem::take(&mut self.errors),
            ..Flow::default()
        };
    }

    /// Gives the flow of the function around it.
    pub fn enter_lambda(&mut self) -> Flow<'a> {
        let inner = Flow {
            inferred: Some(Ok(None)),
            elements: self.elements.clone(),
            errors: self.errors.clone(),
            ..Flow::default()
        };
        std::mem::replace(self, inner)
    }

    pub fn inferred_result(&self) -> Checked<Ty> {
        Ok(self.inferred.transpose()?.flatten().unwrap_or(Ty::Void))
    }
}

impl<'a> Checker<'a> {
    pub fn control(&mut self, control: &'a Control, span: Span) -> Checked<()> {
        match control {
            Control::IfLet(name, optional, then, otherwise) => {
                self.if_let(*name, *optional, then, otherwise.as_ref())
            }
            Control::Defer(body) => {
                let scope = self.scopes.open_block(self.at.scope);
                self.slang.flow.deferred.push(Deferred {
                    body,
                    scope,
                    stamp: self.stamp(),
                });
                // It must not see what is declared after it.
                self.at.scope = self.scopes.open_block(self.at.scope);
                Ok(())
            }
            &Control::Throw(error) => {
                let error = self.expression(error)?;
                let ty = self.error_target(error.ty).map_or(error.ty, |(ty, _)| ty);
                let variable = Term::variable(ty, self.error_variable(Some(ty)), span);
                self.assign(&variable, &error)?;
                self.raise(ty, span)
            }
            Control::Catch(body, handlers) => self.catch(body, handlers),
            Control::Labelled(label, body) => {
                let block = self.begin_block();
                self.slang
                    .flow
                    .labels
                    .push((label.symbol, Target::After(block)));
                self.nested(body);
                self.slang.flow.labels.pop();
                self.close_block_at(Target::After(block));
                Ok(())
            }
            Control::BreakTo(label) => {
                let target = self
                    .slang
                    .flow
                    .labels
                    .iter()
                    .rfind(|known| known.0 == label.symbol)
                    .map(|known| known.1);
                self.jump(target, "no statement around this has that label", span)
            }
            Control::Unrolled(name, bounds, body) => self.unrolled(*name, bounds, body, span),
            Control::TargetSwitch(cases) => self.target_switch(cases, span),
            Control::ForeignText => {
                if !self.slang.is_checking {
                    self.b.remark(ir::Remark::Error(
                        Code::Unsupported
                            .refusal(span, "`__intrinsic_asm` is not supported; use `spirv_asm`"),
                    ));
                }
                self.b.exit(Target::Unreachable, &[]);
                Ok(())
            }
        }
    }

    fn stamp(&self) -> Stamp {
        Stamp {
            constructs: self.b.func.constructs.len(),
            regions: self.b.func.regions.len(),
        }
    }

    fn begin_block(&mut self) -> ConstructId {
        let block = self.b.open(ConstructKind::Block);
        self.b.enter(0);
        block
    }

    fn close_block_at(&mut self, target: Target) {
        self.b.exit(target, &[]);
        self.b.close();
    }

    pub fn deferred_count(&self) -> usize {
        self.slang.flow.deferred.len()
    }

    /// Runs the deferred statements from some number on, the latest first, and forgets them.
    pub fn run_deferred(&mut self, first: usize) {
        while self.slang.flow.deferred.len() > first {
            let deferred = self.slang.flow.deferred.pop().expect("there is one");
            let floor = self.slang.flow.floor.replace(self.stamp());
            self.in_scope(deferred.scope, |this| this.nested(deferred.body));
            self.slang.flow.floor = floor;
        }
    }

    /// Runs the deferred statements that an exit passes.
    pub fn unwind(&mut self, target: Target, span: Span) -> Checked<()> {
        if self
            .slang
            .flow
            .floor
            .is_some_and(|floor| floor.is_left_by(target))
        {
            return self.fail(Code::ControlFlow, span, "control cannot leave a `defer`");
        }
        let all = self.slang.flow.deferred.clone();
        self.run_deferred(
            all.iter()
                .take_while(|deferred| !deferred.stamp.is_left_by(target))
                .count(),
        );
        self.slang.flow.deferred = all;
        Ok(())
    }

    pub fn slang_return(&mut self, value: Option<ExprId>, span: Span) -> Checked<()> {
        let result = self.returned_value(value, span);
        let unwound = self.unwind(Target::Return, span);
        self.b
            .exit(Target::Return, result.unwrap_or_default().as_slice());
        if result.is_err() && self.slang.flow.inferred.is_some() {
            self.slang.flow.inferred = Some(Err(Reported));
        }
        result.and(unwound)
    }

    fn returned_value(&mut self, value: Option<ExprId>, span: Span) -> Checked<Option<Value>> {
        let term = match (value, &self.frame.this) {
            (Some(id), _) => self.expression_for(id, self.frame.result)?,
            (None, Some(this)) if self.slang.flow.is_constructor => this.clone(),
            (None, _) => Term::void(span),
        };
        if let Some(Ok(first)) = &mut self.slang.flow.inferred {
            let first = *first.get_or_insert(term.ty);
            if first != term.ty {
                return self.fail(
                    Code::TypeMismatch,
                    span,
                    format!("this lambda has returned a `{}` before", self.spell(first)),
                );
            }
            self.frame.result = first;
        }
        match self.frame.result {
            Ty::Void if term.ty == Ty::Void => Ok(None),
            wanted if value.is_none() && term.ty == Ty::Void => self.fail(
                Code::Function,
                span,
                format!("this function must return a `{}`", self.spell(wanted)),
            ),
            wanted => self.convert(&term, wanted, Cast::Implicit).map(Some),
        }
    }

    fn if_let(
        &mut self,
        name: Name,
        optional: ExprId,
        then: &'a Statement,
        otherwise: Option<&'a Statement>,
    ) -> Checked<()> {
        let mut optional = self.expression(optional)?;
        if let Some(&[element, _]) = self.library_arguments(optional.ty, "Conditional") {
            let ty = self.library_type("Optional", &[element], optional.span)?;
            optional = self.coerce(&optional, ty, Cast::Implicit)?;
        }
        if self.library_arguments(optional.ty, "Optional").is_none() {
            return self.fail(
                Code::TypeMismatch,
                optional.span,
                format!(
                    "`if let` takes an `Optional`, but this is `{}`",
                    self.spell(optional.ty)
                ),
            );
        }
        let optional = self.loaded(&optional)?;
        let test = self.field(&optional, 0)?;
        let test = self.load(&test)?;
        let value = self.field(&optional, 1)?;
        self.arms_of_if(test, &[], |this, index| match (index, otherwise) {
            (0, _) => this.in_new_scope(|this| {
                _ = this.declare_variable(name, value.clone());
                this.nested(then);
            }),
            (_, Some(otherwise)) => this.nested(otherwise),
            (_, None) => {}
        });
        Ok(())
    }

    fn unrolled(
        &mut self,
        name: Name,
        bounds: &[ExprId],
        body: &'a Statement,
        span: Span,
    ) -> Checked<()> {
        let (start, end) = match *bounds {
            [end] => (0, self.evaluate_integer(end)?),
            [start, end] => (self.evaluate_integer(start)?, self.evaluate_integer(end)?),
            _ => {
                return self.fail(
                    Code::Argument,
                    span,
                    "`Range` takes an end, or a start and an end",
                );
            }
        };
        if let Err(message) = glisten_base::limits::INSTANTIATIONS.check((end - start).max(0)) {
            return self.fail(Code::TooLarge, span, message);
        }
        for index in start..end {
            self.in_new_scope(|this| {
                let value = this.int_term(index as usize, name.span);
                _ = this.declare_variable(name, value);
                this.nested(body);
            });
        }
        Ok(())
    }

    fn error_variable(&mut self, ty: Option<Ty>) -> Value {
        let global = match self.slang.flow.errors.get(&ty) {
            Some(&known) => known,
            None => {
                let lowered = self.lower(ty.unwrap_or(Ty::BOOL));
                let global = self.b.module.add_global(StorageClass::Private, lowered);
                self.b.module.globals[global].initializer = Some(self.b.module.zero(lowered));
                *self.slang.flow.errors.entry(ty).or_insert(global)
            }
        };
        Value::Global(global)
    }

    /// The type as which an error is caught or passed on, and where control goes for that.
    fn error_target(&mut self, ty: Ty) -> Option<(Ty, Target)> {
        let handler = self
            .slang
            .flow
            .handlers
            .iter()
            .rfind(|handler| handler.caught.is_none_or(|caught| caught == ty));
        handler.map(|handler| (ty, handler.start)).or(self
            .slang
            .flow
            .thrown
            .map(|thrown| (thrown, Target::Return)))
    }

    /// Goes to the handler of an error that is in its variable, or else to the caller.
    fn raise(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let Some((_, target)) = self.error_target(ty).filter(|found| found.0 == ty) else {
            let message = format!(
                "nothing catches this `{}`, and the function does not declare that it throws one",
                self.spell(ty)
            );
            return self.fail(Code::ControlFlow, span, message);
        };
        let Flow {
            handlers, deferred, ..
        } = &mut self.slang.flow;
        if let Some(handler) = handlers.iter_mut().find(|handler| handler.start == target) {
            let outermost = deferred.iter().find(|own| own.stamp.is_left_by(target));
            handler.passed.push(outermost.map(|own| own.body.span));
        }
        self.unwind(target, span)?;
        let flag = self.error_variable(None);
        let is_passed_on = self.b.module.bool(target == Target::Return);
        self.b.store(flag, is_passed_on.into());
        let result = self.b.func.result;
        let nothing = (target == Target::Return && result != ir::Type::VOID)
            .then(|| self.b.module.undef(result).into());
        self.b.exit(target, nothing.as_slice());
        Ok(())
    }

    pub(super) fn passing_errors<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.slang.flow.is_trying, true);
        let result = code(self);
        self.slang.flow.is_trying = outer;
        result
    }

    pub(super) fn try_call(&mut self, call: ExprId) -> Checked<Term> {
        self.passing_errors(|this| this.expression(call))
    }

    pub(super) fn catch_after_call(&mut self, thrown: Ty, span: Span) -> Checked<()> {
        if !self.slang.flow.is_trying {
            return self.fail(
                Code::ControlFlow,
                span,
                "this call may throw, and so needs `try`",
            );
        }
        if !self.b.is_reachable() && self.messages.is_muted {
            return Ok(());
        }
        let flag = self.error_variable(None);
        let has_thrown = self.b.load(flag);
        self.when(has_thrown, |this| this.raise(thrown, span))
    }

    /// Each handler follows a block that holds the body and the handlers before it.
    fn catch(&mut self, body: &'a Statement, handlers: &'a [Handler]) -> Checked<()> {
        let types = handlers
            .iter()
            .map(|handler| {
                handler
                    .caught
                    .map(|(_, ty)| self.declared_type(ty))
                    .transpose()
            })
            .collect::<Checked<Vec<_>>>()?;
        let done = Target::After(self.begin_block());
        let outer = self.slang.flow.handlers.len();
        for &ty in types.iter().rev() {
            let block = self.begin_block();
            self.slang.flow.handlers.push(OpenHandler {
                caught: ty,
                start: Target::After(block),
                passed: Vec::new(),
            });
        }
        self.nested(body);
        for handler in self.slang.flow.handlers.split_off(outer) {
            _ = self.refuse_late_defer(&handler);
        }
        for (handler, ty) in handlers.iter().zip(types) {
            self.close_block_at(done);
            self.in_new_scope(|this| {
                if let (Some((name, _)), Some(ty)) = (handler.caught, ty) {
                    let variable = this.error_variable(Some(ty));
                    let error = Term::value(ty, this.b.load(variable), name.span);
                    _ = this.declare_variable(name, error);
                }
                this.nested(&handler.body);
            });
        }
        self.close_block_at(done);
        Ok(())
    }

    /// A `defer` is to run as control leaves its block. But where every throw to a handler passes it, slangc runs it
    /// after the handler or not at all, so a shader that has one has no single meaning.
    fn refuse_late_defer(&mut self, handler: &OpenHandler) -> Checked<()> {
        if let [Some(first), rest @ ..] = &handler.passed[..]
            && rest.iter().all(|other| *other == Some(*first))
        {
            let message = "a `defer` that every throw of its `do` block passes is not supported, since slangc runs it after the handler; put it before the `do`";
            return self.refuse(*first, message);
        }
        Ok(())
    }
}
