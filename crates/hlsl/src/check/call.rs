//! Calls: of functions, methods, intrinsics and constructors.

use glisten_base::{Code, Span, limits};
use glisten_grammar::StorageClass;
use glisten_ir::{self as ir, Op, Operand, Value};

use super::record::Owner;
use super::{Cast, Checker, Direction, Form, Passing, Term};
use crate::intrinsics::{self, Arguments};
use crate::scope::{Entity, FunctionId, Overloads};
use crate::syntax::{ExprId, ExprKind, Path};
use crate::types::{Shape, TemplateArgument, Ty};
use crate::{Checked, Reported};

/// The arguments of a call.
struct Given {
    terms: Vec<Term>,
    /// Each as it was before the later ones were computed, where those could change it.
    earlier: Vec<Term>,
    stated: Option<Vec<TemplateArgument>>,
}

/// What is passed to a function, and the copies to write back afterwards.
#[derive(Default)]
pub(super) struct Passed {
    pub ways: Vec<Passing>,
    pub operands: ir::Operands,
    pub copies: Vec<(Term, Term)>,
}

impl<'a> Checker<'a> {
    pub(super) fn call(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        span: Span,
    ) -> Checked<Term> {
        match &self.tree.exprs[callee].kind {
            ExprKind::Path(path) => match self.find(path)? {
                Some(Entity::Type(ty, _)) => self.construct_type(ty, arguments, span),
                Some(Entity::Functions(overloads)) => {
                    let this = self.frame.this.clone();
                    self.call_named(path, &overloads, this.as_ref(), arguments, span)
                }
                None => self.call_named(path, &Overloads::new(), None, arguments, span),
                Some(Entity::Faulty) => Err(Reported),
                Some(entity) => {
                    let object = self.entity_term(entity, path)?;
                    // A variable may have the name of an intrinsic, such as `distance`, and be given its result.
                    if !matches!(object.ty, Ty::Struct(_))
                        && intrinsics::find(self.text(path.last.name.symbol), false).is_some()
                    {
                        return self.call_named(path, &Overloads::new(), None, arguments, span);
                    }
                    self.call_object(&object, arguments, span)
                }
            },
            ExprKind::Member(object, path) => {
                let object = self.expression(*object)?;
                self.note_dot(object.span, path.last.name, Owner::Value(object.ty));
                let Ty::Struct(id) = object.ty else {
                    let given = self.given(path, arguments)?;
                    let name = self.text(path.last.name.symbol);
                    let result = self.call_method(&object, &given.as_arguments(name, span));
                    return self.noting_call(path.last.name, &given.terms, result);
                };
                if let Entity::Functions(overloads) = self.find_in_struct(id, path)? {
                    let given = self.given(path, arguments)?;
                    let candidates =
                        self.candidates(&overloads, given.stated.as_deref(), &given.terms, span);
                    let function = self.best(
                        self.text(path.last.name.symbol),
                        &overloads,
                        &candidates,
                        &given.terms,
                        span,
                    )?;
                    self.note_callee(path.last.name, function);
                    return self.call_given(function, Some(&object), given, span);
                }
                let member = self.member(&object, path)?;
                self.call_object(&member, arguments, span)
            }
            _ => {
                let object = self.expression(callee)?;
                self.call_object(&object, arguments, span)
            }
        }
    }

    fn construct_type(&mut self, ty: Ty, arguments: &[ExprId], span: Span) -> Checked<Term> {
        let mut items = Vec::new();
        for &argument in arguments {
            self.list_items(argument, &mut items)?;
        }
        match &items[..] {
            [only] if !self.must_fill(only.ty, ty) => self.cast(only, ty),
            _ => self.construct_from(ty, items, span),
        }
    }

    /// Whether a constructor with one argument takes its components one by one, as that of a vector or a matrix does.
    fn must_fill(&self, from: Ty, to: Ty) -> bool {
        matches!((from, to), (Ty::Numeric(from), Ty::Numeric(to)) if to.shape != Shape::Scalar && from.shape != to.shape)
    }

    fn call_object(&mut self, object: &Term, arguments: &[ExprId], span: Span) -> Checked<Term> {
        let arguments = arguments
            .iter()
            .map(|&argument| self.expression(argument))
            .collect::<Checked<Vec<Term>>>()?;
        match self.overloaded_operator("()", object, &arguments, span) {
            Some(result) => result,
            None => self.fail(
                Code::Function,
                object.span,
                format!("a `{}` cannot be called", self.spell(object.ty)),
            ),
        }
    }

    fn given(&mut self, path: &'a Path, arguments: &[ExprId]) -> Checked<Given> {
        let stated = path
            .last
            .arguments
            .as_deref()
            .map(|stated| self.template_arguments(stated))
            .transpose()?;
        let last_with_effects = arguments
            .iter()
            .rposition(|&id| self.tree.exprs[id].has_effects)
            .unwrap_or(0);
        let mut given = Given {
            terms: Vec::new(),
            earlier: Vec::new(),
            stated,
        };
        for (index, &argument) in arguments.iter().enumerate() {
            let term = self.expression(argument)?;
            if index < last_with_effects {
                let is_data = !self
                    .types
                    .holds(term.ty, &|leaf| self.types.numeric(leaf).is_none());
                let is_small = limits::VALUE_SCALARS.allows(self.types.leaf_count(term.ty));
                let may_change = term.is_writable
                    && is_data
                    && is_small
                    && self.types.as_array(term.ty).is_none()
                    && !matches!(term.form, Form::Texel(_) | Form::Varying(..));
                given.earlier.push(if may_change {
                    self.loaded(&term)?
                } else {
                    term.clone()
                });
            }
            given.terms.push(term);
        }
        Ok(given)
    }

    pub(super) fn takes(
        &mut self,
        intrinsic: &intrinsics::Intrinsic,
        arguments: &Arguments,
    ) -> bool {
        self.muted(true, |this| {
            this.without_code(|this| this.call_intrinsic(intrinsic, arguments))
        })
        .is_ok()
    }

    /// As in DXC, an intrinsic that takes the arguments wins over a global function of its name, but not over a method or
    /// a function in a namespace.
    fn call_named(
        &mut self,
        path: &'a Path,
        overloads: &Overloads,
        this: Option<&Term>,
        arguments: &[ExprId],
        span: Span,
    ) -> Checked<Term> {
        let name = self.text(path.last.name.symbol);
        let is_vulkan = self.is_vulkan(path);
        let intrinsic = if is_vulkan || path.qualifiers.is_empty() {
            intrinsics::find(name, is_vulkan)
        } else {
            None
        };
        let mut given = self.given(path, arguments)?;
        let overloads = &self.with_associated(overloads, path, &given.terms);
        if intrinsic.is_none() && overloads.is_empty() {
            return self.undeclared(path);
        }
        let candidates = self.candidates(overloads, given.stated.as_deref(), &given.terms, span);
        let is_hidden = candidates.first().is_some_and(|best| {
            let mut scopes = self
                .scopes
                .enclosing(self.functions.all[best.function].context.scope);
            scopes.any(|scope| self.scopes.0[scope].hides_intrinsics)
        });
        if let Some(intrinsic) = intrinsic
            && !is_hidden
            && (overloads.is_empty() || self.takes(intrinsic, &given.as_arguments(name, span)))
        {
            for (index, earlier) in std::mem::take(&mut given.earlier).into_iter().enumerate() {
                if intrinsic.only_reads(index) {
                    given.terms[index] = earlier;
                }
            }
            let result = self.call_intrinsic(intrinsic, &given.as_arguments(name, span));
            return self.noting_call(path.last.name, &given.terms, result);
        }
        let function = self.best(name, overloads, &candidates, &given.terms, span)?;
        self.note_callee(path.last.name, function);
        self.call_given(function, this, given, span)
    }

    fn call_given(
        &mut self,
        function: FunctionId,
        this: Option<&Term>,
        mut given: Given,
        span: Span,
    ) -> Checked<Term> {
        let callee = &self.functions.all[function];
        for (index, earlier) in given.earlier.into_iter().enumerate() {
            if callee.parameters[index].direction == Direction::In
                && self
                    .attribute(
                        &callee.syntax.parameters[index].attributes,
                        "vk::ext_reference",
                    )
                    .is_none()
            {
                given.terms[index] = earlier;
            }
        }
        self.call_function(function, this, &given.terms, span)
    }

    pub fn call_function(
        &mut self,
        id: FunctionId,
        this: Option<&Term>,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Term> {
        if self.is_slang() {
            return self.invoke(id, this, arguments, span);
        }
        let function = &self.functions.all[id];
        let result = function.result;
        let context = function.context;
        let parameters = function.parameters.clone();
        if self
            .attribute(&function.syntax.attributes, "vk::ext_instruction")
            .is_some()
        {
            return self.inline_instruction(id, arguments, span);
        }
        let mut passed = Passed::default();
        if let Some(Ty::Struct(owner)) = function.owner {
            let Some(this) = this else {
                return self.fail(Code::Function, span, "this method needs an object");
            };
            let object = self.upcast(this, owner)?;
            self.pass_object(&object, &mut passed)?;
        }
        for (index, parameter) in parameters.iter().enumerate() {
            self.require_complete(parameter.ty, span)?;
            let Some(argument) = arguments.get(index) else {
                let default = parameter.default.expect("the call has enough arguments");
                let value =
                    self.within(context, |this| this.default_argument(parameter.ty, default))?;
                self.pass(&value, parameter.ty, parameter.direction, &mut passed)?;
                continue;
            };
            self.pass(argument, parameter.ty, parameter.direction, &mut passed)?;
        }
        self.require_complete(result, span)?;
        let func = self.request(id, passed.ways);
        passed.operands.insert(0, Operand::Func(func));
        let lowered = self.lower(result);
        let value = self.b.inst(Op::FunctionCall, lowered, passed.operands);
        for (place, copy) in passed.copies {
            self.assign(&place, &copy)?;
        }
        Ok(if result == Ty::Void {
            Term::void(span)
        } else {
            Term::value(result, value, span)
        })
    }

    pub fn default_argument(&mut self, ty: Ty, default: ExprId) -> Checked<Term> {
        if self.functions.open_defaults.contains(&default) {
            return self.fail(
                Code::Recursion,
                self.tree.exprs[default].span,
                "this default argument needs itself",
            );
        }
        self.functions.open_defaults.push(default);
        let value = self.initial_value(ty, default);
        self.functions.open_defaults.pop();
        value
    }

    /// `this` is a reference, whatever it refers to.
    pub(super) fn pass_object(&mut self, object: &Term, passed: &mut Passed) -> Checked<()> {
        match object.form {
            Form::Pointer(pointer) if object.is_writable && self.can_refer_to(pointer, passed) => {
                self.pass_pointer(pointer, passed)
            }
            Form::Pointer(pointer) if self.is_read_only_memory(pointer) => {
                self.pass_pointer(pointer, passed)
            }
            _ => self.pass_copy(
                object,
                object.ty,
                if object.is_writable {
                    Direction::InOut
                } else {
                    Direction::In
                },
                passed,
            )?,
        }
        Ok(())
    }

    fn is_read_only_memory(&self, pointer: Value) -> bool {
        matches!(
            self.b.pointee(pointer).0,
            StorageClass::Uniform | StorageClass::PushConstant
        )
    }

    /// A local can be passed only whole, and only once.
    fn can_refer_to(&self, pointer: Value, passed: &Passed) -> bool {
        self.b.pointee(pointer).0 != StorageClass::Function
            || (self.b.func.root_pointer(pointer) == pointer
                && !passed.operands.contains(&pointer.into()))
    }

    pub(super) fn pass(
        &mut self,
        argument: &Term,
        ty: Ty,
        direction: Direction,
        passed: &mut Passed,
    ) -> Checked<()> {
        if let Form::Vertices(varying) = argument.form
            && argument.ty == ty
        {
            passed.ways.push(Passing::Vertices(varying));
            return Ok(());
        }
        // A mesh shader's payload is large, and cannot change.
        if let Form::Pointer(pointer @ Value::Global(_)) = argument.form
            && self.b.pointee(pointer).0 == StorageClass::TaskPayloadWorkgroupEXT
            && argument.ty == ty
            && direction == Direction::In
        {
            self.pass_pointer(pointer, passed);
            return Ok(());
        }
        if self.is_ray_query(ty) {
            let Form::Pointer(pointer) = argument.form else {
                return self.refuse(argument.span, "a `RayQuery` must be a variable");
            };
            self.pass_pointer(pointer, passed);
            return Ok(());
        }
        // A resource that is bound cannot be replaced, but is often declared `inout` because its contents change.
        let is_bound = matches!(argument.form, Form::Descriptor(..) | Form::Descriptors(_));
        if direction == Direction::In {
            passed.ways.push(Passing::Value);
            passed
                .operands
                .push(self.convert(argument, ty, Cast::Implicit)?.into());
            return Ok(());
        } else if is_bound {
            return self.pass_copy(argument, ty, Direction::In, passed);
        }
        self.require_writable(argument)?;
        let mut argument = argument.clone();
        if let (Ty::Struct(own), Ty::Struct(base)) = (argument.ty, ty)
            && self.types.path_to_base(own, base).is_some()
        {
            argument = self.upcast(&argument, base)?;
        }
        match argument.form {
            // The callee may also name a static, and must then see it as it was.
            Form::Pointer(pointer)
                if argument.ty == ty
                    && self.b.pointee(pointer).0 != StorageClass::Private
                    && self.can_refer_to(pointer, passed) =>
            {
                self.pass_pointer(pointer, passed);
                Ok(())
            }
            _ => self.pass_copy(&argument, ty, direction, passed),
        }
    }

    pub(super) fn pass_pointer(&mut self, pointer: Value, passed: &mut Passed) {
        if let Value::Global(global) = pointer {
            passed.ways.push(Passing::Global(global));
        } else {
            passed.ways.push(Passing::Pointer(self.b.type_of(pointer)));
            passed.operands.push(pointer.into());
        }
    }

    fn pass_copy(
        &mut self,
        argument: &Term,
        ty: Ty,
        direction: Direction,
        passed: &mut Passed,
    ) -> Checked<()> {
        let copy = self.local(ty, None);
        if direction != Direction::Out {
            self.assign(&copy, argument)?;
        }
        if let Form::Pointer(pointer) = copy.form {
            self.pass_pointer(pointer, passed);
        }
        if direction != Direction::In {
            passed.copies.push((argument.clone(), copy));
        }
        Ok(())
    }
}

impl Given {
    fn as_arguments<'c>(&'c self, name: &'c str, span: Span) -> Arguments<'c> {
        Arguments {
            name,
            terms: &self.terms,
            stated: self.stated.as_deref().unwrap_or_default(),
            span,
        }
    }
}
