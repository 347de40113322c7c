//! Functions: their signatures, and the IR functions that are made of their bodies.
//!
//! A body is lowered once for each way in which its parameters are passed. An `inout` parameter is as a rule a copy in
//! a local variable; but memory that invocations share is passed by reference, so that atomics work on it and so that
//! what a callee leaves alone is not written back.

use std::collections::VecDeque;

use glisten_base::{Arena, Code, HashMap, Id, Span};
use glisten_grammar::{FunctionControl, StorageClass};
use glisten_ir::{self as ir, FuncId, GlobalId, Op, Target, Value};

use super::attributes::Site;
use super::{Checker, Context, Form, Reach, Term};
use crate::Checked;
use crate::interface::VaryingId;
use crate::scope::{Callee, Entity, Entry, FunctionId, VariableId};
use crate::syntax::{self, ExprId, Modifier, Name};
use crate::types::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    In,
    Out,
    InOut,
}

impl Direction {
    pub fn of(modifiers: syntax::Modifiers) -> Direction {
        match (modifiers.has(Modifier::In), modifiers.has(Modifier::Out)) {
            _ if modifiers.has(Modifier::InOut) => Direction::InOut,
            (true, true) => Direction::InOut,
            (false, true) => Direction::Out,
            _ => Direction::In,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Parameter {
    pub ty: Ty,
    pub direction: Direction,
    /// It is never a copy.
    pub is_reference: bool,
    pub default: Option<ExprId>,
}

#[derive(Clone)]
pub(crate) struct Function<'a> {
    /// The definition, once there is one.
    pub syntax: &'a syntax::Function,
    pub context: Context,
    /// The type of `this`.
    pub owner: Option<Ty>,
    pub parameters: Vec<Parameter>,
    pub result: Ty,
    /// Its body has been queued.
    pub is_used: bool,
    pub slang: Option<super::slang::Callable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Passing {
    Value,
    /// As a pointer of this type.
    Pointer(ir::Type),
    /// The callee names the variable itself.
    Global(GlobalId),
    Vertices(VaryingId),
}

pub(super) enum Job {
    /// The first way of passing is that of `this`, if there is one.
    Body(FunctionId, Vec<Passing>),
    Initializer(VariableId, super::globals::Start, Context),
}

#[derive(Default)]
pub(crate) struct Functions<'a> {
    pub all: Arena<FunctionId, Function<'a>>,
    lowered: HashMap<(FunctionId, Vec<Passing>), FuncId>,
    queue: VecDeque<(FuncId, Job)>,
    /// The default arguments that are being computed, one within another.
    pub open_defaults: Vec<ExprId>,
}

/// The function whose body is being checked.
pub(crate) struct Frame {
    pub this: Option<Term>,
    pub result: Ty,
    pub break_to: Option<Target>,
    pub continue_to: Option<Target>,
    /// A condition so far is constant or covers an enum, so code that seems to be reached may never be.
    pub has_hidden_exits: bool,
    /// A constant condition of Slang's rules this code out.
    pub is_dead: bool,
    /// How many scopes are open.
    pub depth: u32,
    first_variable: usize,
}

impl Default for Frame {
    fn default() -> Self {
        Frame {
            this: None,
            result: Ty::Void,
            break_to: None,
            continue_to: None,
            has_hidden_exits: false,
            is_dead: false,
            depth: ir::marks::PARAMETER_DEPTH,
            first_variable: 0,
        }
    }
}

impl Functions<'_> {
    pub fn forget_lowered(&mut self) {
        self.lowered.clear();
    }
}

impl Frame {
    /// The frame of a lambda's body, which is visited within this one.
    pub fn nested(&self) -> Frame {
        Frame {
            first_variable: self.first_variable,
            ..Frame::default()
        }
    }

    pub fn owns(&self, variable: VariableId) -> bool {
        variable.index() >= self.first_variable
    }
}

impl<'a> Checker<'a> {
    pub(super) fn declare_function(&mut self, syntax: &'a syntax::Function) -> Checked<()> {
        self.note_header(syntax);
        let name = syntax.path.last.name;
        let scope = self
            .qualifying_scope(&syntax.path)?
            .unwrap_or(self.at.scope);
        if self.scopes.0[scope].is_block {
            return self.declare_local_prototype(syntax);
        }
        self.in_scope(scope, |this| {
            let function = this.signature(syntax).inspect_err(|_| {
                this.scopes.0[scope].entries.remove(&name.symbol);
                this.declare_faulty(name);
            })?;
            match this.earlier_declaration(name, &function) {
                Some(earlier) => {
                    let first = this.functions.all[earlier].syntax.path.last.name;
                    this.note_declaration(name, first.span);
                    this.redeclare_function(earlier, function)
                }
                None if syntax.path.is_qualified() => this.fail(
                    Code::Function,
                    name.span,
                    "this definition matches no declaration",
                ),
                None => {
                    let id = this.functions.all.push(function);
                    this.add_overload(name, Callee::Function(id))
                }
            }
        })
    }

    /// A prototype in a block names a function of the namespace, which may come later.
    fn declare_local_prototype(&mut self, syntax: &'a syntax::Function) -> Checked<()> {
        let name = syntax.path.last.name;
        if syntax.body.is_some() {
            return self.fail(
                Code::Function,
                name.span,
                "a function cannot be defined in another",
            );
        }
        let prototype = self.signature(syntax)?;
        let scopes: Vec<_> = self.scopes.enclosing(self.at.scope).collect();
        let known = scopes.into_iter().find_map(|scope| {
            self.in_scope(scope, |this| this.earlier_declaration(name, &prototype))
        });
        let id = known.unwrap_or_else(|| {
            self.functions.all.push(Function {
                owner: None,
                ..prototype
            })
        });
        self.note_callee(name, id);
        self.add_overload(name, Callee::Function(id))
    }

    pub(super) fn signature(&mut self, syntax: &'a syntax::Function) -> Checked<Function<'a>> {
        self.check_attributes(&syntax.attributes, Site::Function)?;
        let result = self.value_type(&syntax.result, &syntax.result_dimensions)?;
        self.globals.is_precise |= syntax.result.modifiers.has(Modifier::Precise);
        let mut parameters = Vec::new();
        for parameter in &syntax.parameters {
            self.check_attributes(&parameter.attributes, Site::Parameter)?;
            let modifiers = parameter.ty.modifiers;
            self.globals.is_precise |= modifiers.has(Modifier::Precise);
            let direction = Direction::of(modifiers);
            let ty = self.value_type(&parameter.ty, &parameter.dimensions)?;
            let is_open = self.types.as_array(ty).is_some_and(|array| {
                array.length.is_none() && self.types.as_resource(array.element).is_none()
            });
            if is_open || matches!(ty, Ty::Void | Ty::String) {
                return self.fail(
                    Code::Declaration,
                    parameter.span(),
                    format!("a parameter cannot have the type `{}`", self.spell(ty)),
                );
            }
            parameters.push(Parameter {
                ty,
                direction,
                default: parameter.default,
                is_reference: false,
            });
        }
        // The scope that binds a method template's parameters lies inside that of its struct.
        let owner = self
            .scopes
            .enclosing(self.at.scope)
            .take(2)
            .find_map(|scope| self.scopes.0[scope].owner);
        let owner = if syntax.result.modifiers.has(Modifier::Static) {
            None
        } else {
            owner.map(Ty::Struct)
        };
        Ok(Function {
            slang: None,
            syntax,
            context: self.at,
            owner,
            parameters,
            result,
            is_used: false,
        })
    }

    fn earlier_declaration(&self, name: Name, function: &Function) -> Option<FunctionId> {
        let Entity::Functions(overloads) = &self.scopes.0[self.at.scope]
            .entries
            .get(&name.symbol)?
            .entity
        else {
            return None;
        };
        let is_conversion = self.text(name.symbol) == "operator";
        overloads.iter().find_map(|overload| {
            let Callee::Function(id) = overload.0 else {
                return None;
            };
            let other = &self.functions.all[id];
            let is_own = other.context.scope == self.at.scope;
            (is_own
                && have_same_parameters(other, function)
                && (!is_conversion || other.result == function.result))
                .then_some(id)
        })
    }

    fn redeclare_function(&mut self, id: FunctionId, later: Function<'a>) -> Checked<()> {
        let earlier = &mut self.functions.all[id];
        let name = later.syntax.path.last.name;
        let complaint = if earlier.syntax.body.is_some() && later.syntax.body.is_some() {
            "is already defined"
        } else if earlier.result != later.result {
            "is already declared with another result"
        } else {
            for (parameter, again) in earlier.parameters.iter_mut().zip(&later.parameters) {
                parameter.default = parameter.default.or(again.default);
            }
            if later.syntax.body.is_some() {
                earlier.syntax = later.syntax;
                earlier.context = later.context;
            }
            return Ok(());
        };
        let first = earlier.syntax.path.span;
        let error = Code::Redeclared.error(
            name.span,
            format!("`{}` {complaint}", self.text(name.symbol)),
        );
        Err(self.report(error.note(first, "the earlier declaration")))
    }

    pub(super) fn add_overload(&mut self, name: Name, callee: Callee) -> Checked<()> {
        // A template's definition may follow its use, and is an overload of its own.
        let position = if matches!(callee, Callee::Template(_)) {
            0
        } else {
            self.position()
        };
        match self.scopes.0[self.at.scope].entries.get_mut(&name.symbol) {
            Some(Entry {
                entity: Entity::Functions(overloads),
                ..
            }) => overloads.push((callee, position)),
            Some(Entry {
                entity: Entity::Faulty,
                ..
            }) => {}
            _ => self.declare(name, Entity::Functions(ir::smallvec![(callee, position)]))?,
        }
        Ok(())
    }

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

pub(super) fn have_same_parameters(a: &Function, b: &Function) -> bool {
    let key = |parameter: &Parameter| (parameter.ty, parameter.direction == Direction::In);
    a.parameters
        .iter()
        .map(key)
        .eq(b.parameters.iter().map(key))
}
