//! Makes IR functions of the bodies that are called, from a queue.
//!
//! A body is lowered once for each way in which its parameters are passed. An `inout` parameter is as a rule a copy in
//! a local variable; but memory that invocations share is passed by reference, so that atomics work on it and so that
//! what a callee leaves alone is not written back.

use glisten_base::{Code, Id, Span};
use glisten_grammar::{FunctionControl, StorageClass};
use glisten_ir::{self as ir, FuncId, Op, Target, Value};

use super::function::{Direction, Frame, Function, Functions, Job, Passing};
use super::{Checker, Form, Reach, Term};
use crate::Checked;
use crate::scope::FunctionId;
use crate::syntax::{Modifier, Name};
use crate::types::Ty;

impl Checker<'_> {
    /// A pointer to a local variable.
    pub fn by_copy(&mut self, ty: Ty) -> Passing {
        let lowered = self.lower(ty);
        Passing::Pointer(self.b.module.types.pointer(StorageClass::Function, lowered))
    }

    /// How the parameters are passed where nothing is shared.
    pub fn plain_passing(&mut self, id: FunctionId) -> Vec<Passing> {
        let mut passing: Vec<Passing> = self.functions.all[id]
            .owner
            .map(|owner| self.by_copy(owner))
            .into_iter()
            .collect();
        for parameter in self.functions.all[id].parameters.clone() {
            let is_value = parameter.direction == Direction::In && !self.is_ray_query(parameter.ty);
            passing.push(if is_value {
                Passing::Value
            } else {
                self.by_copy(parameter.ty)
            });
        }
        passing
    }

    /// The IR function for one way of passing the parameters. Its body is lowered later.
    pub fn request(&mut self, id: FunctionId, passing: Vec<Passing>) -> FuncId {
        let key = (id, passing);
        if let Some(&known) = self.functions.lowered.get(&key) {
            return known;
        }
        self.functions.all[id].is_used = true;
        let func = self.enqueue(Job::Body(id, key.1.clone()));
        self.functions.lowered.insert(key, func);
        func
    }

    pub(super) fn enqueue(&mut self, job: Job) -> FuncId {
        let func = self.b.module.functions.push(ir::Function::default());
        self.functions.queue.push_back((func, job));
        func
    }

    /// When the queue is empty, the functions that switch on the types of an interface may have more to choose from.
    fn next_job(&mut self) -> Option<(FuncId, Job)> {
        if self.functions.queue.is_empty() {
            let stale = self.stale_switches();
            let Functions { lowered, queue, .. } = &mut self.functions;
            let mut again: Vec<_> = lowered
                .iter()
                .filter(|(key, _)| stale.contains(&key.0))
                .collect();
            again.sort_unstable_by_key(|pair| pair.1);
            queue.extend(
                again
                    .into_iter()
                    .map(|((id, passing), &func)| (func, Job::Body(*id, passing.clone()))),
            );
        }
        self.functions.queue.pop_front()
    }

    pub fn drain_queue(&mut self) {
        while let Some((func, job)) = self.next_job() {
            self.b.module.functions[func] = match job {
                Job::Body(id, passing) if self.is_slang() => self
                    .within(self.functions.all[id].context, |this| {
                        this.slang_body(id, &passing)
                    }),
                Job::Body(id, passing) => {
                    self.find_definition_outside(id);
                    self.within(self.functions.all[id].context, |this| {
                        this.body(id, &passing)
                    })
                }
                Job::Initializer(variable, value, context) => self.within(context, |this| {
                    this.define(this.variables[variable].span, |this| {
                        this.initialize(variable, value)
                    })
                }),
            };
        }
    }

    /// Makes a function of some code. It has no result unless the code gives it one.
    pub fn define(
        &mut self,
        span: Span,
        code: impl FnOnce(&mut Self) -> Checked<()>,
    ) -> ir::Function {
        self.b.restart(ir::Function {
            span,
            ..Default::default()
        });
        self.frame = Frame {
            first_variable: self.variables.len(),
            ..Frame::default()
        };
        let outcome = code(self);
        _ = self.accounted_for(outcome, span);
        // Falling off the end of a function that has a result gives an undefined one.
        let result = self.b.func.result;
        let fallback = (result != ir::Type::VOID).then(|| self.b.module.undef(result).into());
        self.b.exit(Target::Return, fallback.as_slice());
        self.b.restart(ir::Function::default())
    }

    fn body(&mut self, id: FunctionId, passing: &[Passing]) -> ir::Function {
        let Function {
            syntax,
            owner,
            result,
            ..
        } = self.functions.all[id];
        let name = syntax.path.last.name;
        self.define(name.span, |this| {
            let Some(body) = &syntax.body else {
                if this.reach == Reach::Unreached {
                    return Ok(());
                }
                return this.fail(
                    Code::Link,
                    name.span,
                    format!("`{}` is called, but never defined", this.text(name.symbol)),
                );
            };
            this.require_complete(result, syntax.result.span)?;
            this.note_extensions(&syntax.attributes)?;
            this.b.func.name = Some(name.symbol);
            this.b.func.result = this.lower(result);
            this.frame.result = result;
            if this.attribute(&syntax.attributes, "noinline").is_some() {
                this.b.func.control = FunctionControl::DontInline;
            }
            let passed = this.functions.all[id]
                .parameters
                .iter()
                .map(|parameter| parameter.ty);
            if passed
                .chain(owner)
                .chain([result])
                .any(|ty| this.types.holds_resource(ty))
            {
                this.b.func.control = FunctionControl::Inline;
            }
            this.at.scope = this.scopes.open_block(this.at.scope);
            let mut passing = passing.iter().copied();
            if let Some(owner) = owner {
                this.frame.this =
                    Some(this.receive(owner, None, passing.next().expect("`this` is passed")));
            }
            for (index, (parameter, passing)) in syntax.parameters.iter().zip(passing).enumerate() {
                let ty = this.functions.all[id].parameters[index].ty;
                this.require_complete(ty, parameter.span())?;
                this.b.span = parameter.span();
                let mut term = this.receive(ty, parameter.name, passing);
                term.is_writable &= !parameter.ty.modifiers.has(Modifier::Const);
                if let Some(name) = parameter.name {
                    this.declare_variable(name, term)?;
                }
            }
            this.mark_this();
            this.statements(&body.statements);
            this.b.span = Span {
                start: body.span.end.saturating_sub(1).max(body.span.start),
                end: body.span.end,
            };
            if result != Ty::Void && this.b.is_reachable() && !this.messages.has_errors {
                let message = format!(
                    "control may reach the end of `{}` without a `return`",
                    this.text(name.symbol)
                );
                if !this.frame.has_hidden_exits {
                    return this.fail(Code::Function, this.b.span, message);
                }
                this.report(Code::Function.warning(this.b.span, message));
            }
            Ok(())
        })
    }

    /// A parameter, as the callee sees it.
    pub(super) fn receive(&mut self, ty: Ty, name: Option<Name>, passing: Passing) -> Term {
        let span = self.b.span;
        let lowered = match passing {
            Passing::Global(global) => return self.place_at(ty, Value::Global(global), span),
            Passing::Vertices(varying) => {
                return Term {
                    ty,
                    form: Form::Vertices(varying),
                    is_writable: true,
                    span,
                };
            }
            Passing::Pointer(pointer) => pointer,
            Passing::Value => self.lower(ty),
        };
        let param = self.b.param(lowered);
        self.b.func.insts[param].name = name.map(|name| name.symbol);
        self.b.func.insts[param].span = span;
        if passing == Passing::Value {
            let local = self.local(ty, name);
            if let Form::Pointer(pointer) = local.form {
                self.b.store(pointer, Value::Inst(param));
            }
            return local;
        }
        // SPIR-V lets a call pass only whole variables.
        if self.b.pointee(Value::Inst(param)).0 != StorageClass::Function {
            self.b.func.control = FunctionControl::Inline;
        }
        self.place_at(ty, Value::Inst(param), span)
    }

    fn place_at(&self, ty: Ty, pointer: Value, span: Span) -> Term {
        let is_writable = !matches!(
            self.b.pointee(pointer).0,
            StorageClass::Uniform
                | StorageClass::PushConstant
                | StorageClass::TaskPayloadWorkgroupEXT
        );
        Term {
            ty,
            form: Form::Pointer(pointer),
            is_writable,
            span,
        }
    }

    /// Checks the functions that nothing has called, and drops their code. Those of templates wait for a call.
    pub(super) fn check_unreached_functions(&mut self) {
        self.reach = Reach::Unreached;
        self.drain_queue();
        self.report_recursion();
        let first_unreached = self.b.module.functions.len();
        let mut next = 0;
        while next < self.functions.all.len() {
            let id = FunctionId::new(next);
            next += 1;
            let function = &self.functions.all[id];
            if !function.is_used
                && function.syntax.body.is_some()
                && function.context.instantiation.is_none()
            {
                let passing = self.plain_passing(id);
                self.request(id, passing);
                self.drain_queue();
            }
        }
        for func in self.b.module.functions.values_mut().skip(first_unreached) {
            *func = ir::Function::default();
        }
    }

    pub(super) fn report_recursion(&mut self) {
        let module = &*self.b.module;
        let mut is_done = module.functions.table(false);
        let mut cycle = None;
        for id in module.call_order(module.functions.ids()) {
            module.functions[id].for_each_callee(|callee, span| {
                if !is_done[callee] {
                    cycle.get_or_insert((callee, span));
                }
            });
            is_done[id] = true;
        }
        if let Some((callee, span)) = cycle {
            let name = module.functions[callee]
                .name
                .map_or("", |name| self.text(name));
            self.report(Code::Recursion.error(span, format!("this call of `{name}` is recursive")));
        }
    }

    /// `precise` reaches back through everything that a value is computed from. Holding for the whole module, it does
    /// no less.
    pub(super) fn forbid_contraction(&mut self) {
        if !self.globals.is_precise && !self.options.is_precise {
            return;
        }
        for inst in self
            .b
            .module
            .functions
            .values_mut()
            .flat_map(|func| func.insts.values_mut())
        {
            if matches!(
                inst.op,
                Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FNegate
            ) || (Op::VectorTimesScalar..=Op::Dot).contains(&inst.op)
            {
                inst.flags |= ir::Flags::NO_CONTRACTION;
            }
        }
    }
}
