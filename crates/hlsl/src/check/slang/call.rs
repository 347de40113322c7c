//! Calls, from the callee's expression to the instruction.

use glisten_grammar::StorageClass;
use glisten_ir::Operand;

use super::super::Passing;
use super::super::call::Passed;
use super::super::function::Function;
use super::nominal::Kind;
use super::*;
use crate::intrinsics::{self, Arguments};

#[derive(Default)]
pub(super) struct Calls {
    pub accessors: HashMap<(FunctionId, Symbol), FunctionId>,
    /// The copies of functions that take more particular types than they declare.
    narrowed: HashMap<(FunctionId, Vec<Ty>), FunctionId>,
    /// How many implicit conversions by a constructor are being weighed, one within another.
    pub open_conversions: u32,
}

impl<'a> Checker<'a> {
    pub(super) fn slang_call(
        &mut self,
        callee: ExprId,
        ids: &[ExprId],
        span: Span,
    ) -> Checked<Term> {
        let target = self.callee_expression(callee)?;
        let (arguments, earlier) = self.call_arguments(ids)?;
        match target.as_named() {
            Some(Named::Callees(callees)) => {
                self.call_in_order(callees, &arguments, &earlier, span)
            }
            Some(&Named::Generic(decl)) => self.construct_generic(decl, &earlier, span),
            Some(_) => {
                let ty = self.type_of_term(&target)?;
                self.construct_value(ty, &earlier, span)
            }
            None => {
                let name = self.names.get("operator()").map(|symbol| Name {
                    symbol,
                    span: target.span,
                });
                let hits =
                    name.map_or(Vec::new(), |name| self.find_members(target.ty, name.symbol));
                let name = match name {
                    Some(name) if !hits.is_empty() => name,
                    _ => {
                        let message = format!("a `{}` cannot be called", self.spell(target.ty));
                        return self.fail(Code::Function, target.span, message);
                    }
                };
                self.call_in_order(
                    &Callees {
                        name,
                        hits,
                        receiver: Some(target),
                        stated: None,
                        may_be_built_in: false,
                    },
                    &arguments,
                    &earlier,
                    span,
                )
            }
        }
    }

    /// The arguments with their packs spread out, and each as it was before the later ones were computed.
    pub(super) fn call_arguments(&mut self, ids: &[ExprId]) -> Checked<(Vec<Term>, Vec<Term>)> {
        let last_with_effects = ids
            .iter()
            .rposition(|&id| self.tree.exprs[id].has_effects)
            .unwrap_or(0);
        let mut terms = Vec::new();
        let mut earlier = Vec::new();
        for (index, &id) in ids.iter().enumerate() {
            let term = self.expression(id)?;
            let mut elements = term
                .as_pack()
                .map_or_else(|| vec![term.clone()], <[Term]>::to_vec);
            // A pack of calls without results is there for its effects.
            elements.retain(|element| {
                term.as_pack().is_none() || !matches!(element.form, Form::Nothing)
            });
            for term in elements {
                let term = self.as_function_value(term)?;
                earlier.push(if index < last_with_effects {
                    self.snapshot(&term)?
                } else {
                    term.clone()
                });
                terms.push(term);
            }
        }
        Ok((terms, earlier))
    }

    /// A term that later code cannot change, if that is cheap to make.
    pub(super) fn snapshot(&mut self, term: &Term) -> Checked<Term> {
        if let Some(Indirect::Boxed(inner)) = term.as_indirect() {
            return Ok(Term::indirect(
                term.ty,
                Indirect::Boxed(self.snapshot(inner)?),
                false,
                term.span,
            ));
        }
        let is_data = !self
            .types
            .holds(term.ty, &|leaf| self.types.numeric(leaf).is_none());
        let is_small = self.types.leaf_count(term.ty) <= 1 << 10
            && self
                .types
                .as_array(term.ty)
                .is_none_or(|array| array.length.is_some());
        let may_change =
            term.is_writable || matches!(term.as_indirect(), Some(Indirect::Accessor(..)));
        if may_change
            && is_data
            && is_small
            && !matches!(
                term.form,
                Form::Texel(_) | Form::Varying(..) | Form::Vertices(_)
            )
        {
            self.loaded(term)
        } else {
            Ok(term.clone())
        }
    }

    pub(super) fn call_callees(
        &mut self,
        callees: &Callees,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Term> {
        self.call_in_order(callees, arguments, arguments, span)
    }

    /// The shader's own function wins over an intrinsic that takes the arguments only if it takes them as they are.
    fn call_in_order(
        &mut self,
        callees: &Callees,
        places: &[Term],
        values: &[Term],
        span: Span,
    ) -> Checked<Term> {
        let name = self.text(callees.name.symbol);
        let stated = callees.stated.as_deref().unwrap_or_default();
        let may_be_intrinsic =
            callees.may_be_built_in && (callees.receiver.is_none() || !callees.hits.is_empty());
        let intrinsic = if may_be_intrinsic {
            intrinsics::find_in_slang(name)
        } else {
            None
        };
        let is_method = callees.may_be_built_in
            && callees
                .receiver
                .as_ref()
                .is_some_and(|receiver| !matches!(receiver.ty, Ty::Struct(_)));
        let read = |only_reads: &dyn Fn(usize) -> bool| -> Vec<Term> {
            (0..places.len())
                .map(|index| {
                    if only_reads(index) {
                        &values[index]
                    } else {
                        &places[index]
                    }
                    .clone()
                })
                .collect()
        };
        let terms = read(&|index| intrinsic.is_some_and(|intrinsic| intrinsic.only_reads(index)));
        let given = Arguments {
            name,
            terms: &terms,
            stated,
            span,
        };
        let mut best = self.choose_callee(callees, places, span)?;
        if let (Some(own), Some(intrinsic), None) =
            (best, intrinsic, self.pinned(callees.name.symbol))
        {
            let decl = self.slang.decls[self.callable(own.function).decl];
            let is_weak = own.cost > 0
                || (decl.module.is_none() && !decl.item.generics.parameters.is_empty());
            if is_weak && decl.owner.is_none() && self.takes(intrinsic, &given) {
                best = None;
            }
        }
        if let Some(best) = best {
            self.pin(callees.name.symbol, best.function);
            self.note_callee(callees.name, best.function);
            self.check_interface_arguments(best.function, callees, places, span)?;
            let parameters = &self.functions.all[best.function].parameters;
            let arguments = read(&|index| parameters[index].direction == Direction::In);
            return self.invoke(best.function, callees.receiver.as_ref(), &arguments, span);
        }
        // The methods of a ray query have the names of intrinsics that only a ray's shaders have.
        if callees.receiver.is_none() || name.starts_with("Trace") || !is_method {
            self.note_built_in(name, span);
        }
        let result = match (intrinsic, &callees.receiver) {
            (Some(intrinsic), _) => {
                for term in &terms {
                    if !intrinsic.takes_anything() && self.is_some_number(term.ty) {
                        return Err(Reported);
                    }
                }
                self.call_intrinsic(intrinsic, &given)
            }
            (None, Some(receiver)) if is_method => self.built_in_method(receiver, &given),
            _ => self.no_callee(callees, places, span),
        };
        self.noting_call(callees.name, &terms, result)
    }

    fn built_in_method(&mut self, receiver: &Term, given: &Arguments) -> Checked<Term> {
        if let Some(array) = self.elements_of(receiver.ty)
            && given.name == "getCount"
            && given.terms.is_empty()
        {
            return self.count_of(receiver, array, given.span);
        }
        // An archetype has no layout.
        let is_abstract = given.terms.iter().any(|term| self.is_abstract(term.ty))
            || given
                .stated
                .iter()
                .any(|&argument| self.is_abstract_argument(argument));
        if is_abstract
            && self
                .attempt(|this| this.call_method(receiver, given))?
                .is_none()
        {
            return Err(Reported);
        }
        self.call_method(receiver, given)
    }

    /// An array that seems to have no length may have one that a specialization constant gives.
    fn count_of(&mut self, whole: &Term, array: Array, span: Span) -> Checked<Term> {
        if let Some(length) = array.length {
            return Ok(self.int_term(length as usize, span));
        }
        if let Form::Pointer(pointer) = whole.form
            && let ir::TypeKind::Array {
                length: Some(length),
                ..
            } = self.b.module.types.kind(self.b.pointee(pointer).1)
        {
            return Ok(Term::value(
                Ty::INT,
                self.convert_scalars(length.into(), ir::Scalar::I32),
                span,
            ));
        }
        if self.slang.is_checking {
            return Ok(self.unknown(Ty::INT, span));
        }
        self.fail(Code::ArraySize, span, "this array has no length")
    }

    pub fn invoke(
        &mut self,
        id: FunctionId,
        receiver: Option<&Term>,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Term> {
        let Function {
            owner,
            context,
            result,
            ..
        } = self.functions.all[id];
        let mut arguments = arguments.to_vec();
        for parameter in self.functions.all[id]
            .parameters
            .clone()
            .into_iter()
            .skip(arguments.len())
        {
            let default = parameter.default.expect("the call has enough arguments");
            arguments
                .push(self.within(context, |this| this.default_argument(parameter.ty, default))?);
        }
        let receiver = match (owner, receiver) {
            (None, _) => None,
            (Some(owner), Some(receiver)) => Some(self.as_receiver(id, receiver, owner)?),
            (Some(owner), None) if self.is_kind(owner, Kind::Interface) => {
                return self.fail(
                    Code::Function,
                    span,
                    format!(
                        "only a value of `{}` tells which type this is called for",
                        self.spell(owner)
                    ),
                );
            }
            (Some(_), None) => {
                return self.fail(Code::Function, span, "this method needs an object");
            }
        };
        self.note_call(id, span);
        if let Some(result) = self.call_known_variant(id, receiver.as_ref(), &arguments, span)? {
            return Ok(result);
        }
        let id = self.narrowed(id, &mut arguments);
        let mut passed = Passed::default();
        if let Some(receiver) = &receiver {
            self.pass_receiver(id, receiver, &mut passed)?;
        }
        for (parameter, argument) in self.functions.all[id]
            .parameters
            .clone()
            .iter()
            .zip(&arguments)
        {
            match argument.form {
                Form::Pointer(pointer) if parameter.is_reference && argument.ty == parameter.ty => {
                    self.pass_pointer(pointer, &mut passed)
                }
                _ => self.pass(argument, parameter.ty, parameter.direction, &mut passed)?,
            }
        }
        let value = if self.slang.is_checking {
            self.unknown(result, span)
        } else {
            let func = self.request(id, passed.ways);
            passed.operands.insert(0, Operand::Func(func));
            let lowered = self.lower(result);
            let value = self.b.inst(Op::FunctionCall, lowered, passed.operands);
            if result == Ty::Void {
                Term::void(span)
            } else {
                Term::value(result, value, span)
            }
        };
        for (place, copy) in passed.copies {
            self.assign(&place, &copy)?;
        }
        if let Some(thrown) = self.callable(id).thrown {
            self.catch_after_call(thrown, span)?;
        }
        Ok(value)
    }

    fn as_receiver(&mut self, id: FunctionId, receiver: &Term, owner: Ty) -> Checked<Term> {
        if self.callable(id).is_mutating
            && !receiver.is_writable
            && self
                .attribute(&self.functions.all[id].syntax.attributes, "__ref")
                .is_none()
        {
            let name = self.slang.decls[self.callable(id).decl].item.name;
            return self.fail(
                Code::NotAssignable,
                receiver.span,
                format!(
                    "`{}` changes its object, but this is read-only",
                    self.text(name.symbol)
                ),
            );
        }
        match owner {
            Ty::Struct(base) if receiver.ty != owner => self.upcast(receiver, base),
            _ => Ok(receiver.clone()),
        }
    }

    /// Memory that invocations share is never copied, so that atomics work on it.
    fn pass_receiver(
        &mut self,
        id: FunctionId,
        receiver: &Term,
        passed: &mut Passed,
    ) -> Checked<()> {
        match receiver.form {
            Form::Pointer(pointer)
                if !matches!(
                    self.b.pointee(pointer).0,
                    StorageClass::Function | StorageClass::Private
                ) && matches!(receiver.ty, Ty::Struct(_)) =>
            {
                self.pass_pointer(pointer, passed)
            }
            _ if self.callable(id).is_mutating || self.is_ray_query(receiver.ty) => {
                self.pass_object(receiver, passed)?
            }
            _ => {
                passed.ways.push(Passing::Value);
                passed.operands.push(self.load(receiver)?.into());
            }
        }
        Ok(())
    }

    /// A copy of a function for what is known of its arguments: the type behind an interface, the length of an array, or
    /// the place that a pointer points to.
    fn narrowed(&mut self, id: FunctionId, arguments: &mut [Term]) -> FunctionId {
        let function = &self.functions.all[id];
        let mut parameters = function.parameters.clone();
        let is_assigned = |parameter: &syntax::Parameter| {
            parameter
                .name
                .is_some_and(|name| self.tree.program.assigned.contains(&name.symbol))
        };
        let assigned: Vec<bool> = function
            .syntax
            .parameters
            .iter()
            .zip(&self.callable(id).packs)
            .flat_map(|(parameter, pack)| {
                std::iter::repeat_n(is_assigned(parameter), pack.unwrap_or(1))
            })
            .collect();
        let opened = self.opened_operand(id);
        let mut is_changed = false;
        for (index, (parameter, argument)) in parameters.iter_mut().zip(arguments).enumerate() {
            let is_open_array = self.types.is_open_array(parameter.ty)
                && self
                    .types
                    .as_array(argument.ty)
                    .is_some_and(|array| array.length.is_some())
                && !matches!(argument.form, Form::Descriptor(..));
            let inner = argument.unboxed();
            let is_concrete = self.is_kind(parameter.ty, Kind::Interface)
                && !self.is_kind(inner.ty, Kind::Interface)
                && inner.as_named().is_none()
                && opened != Some(Some(index));
            if let Some(Indirect::Address(place)) = argument.as_indirect()
                && argument.ty == parameter.ty
                && parameter.direction == Direction::In
                && !assigned[index]
                && !self.has_device_address(place)
            {
                *argument = place.clone();
                parameter.direction = Direction::InOut;
                parameter.is_reference = true;
            } else if is_open_array
                || (is_concrete && (!assigned[index] || parameter.direction != Direction::In))
            {
                *argument = inner.clone();
            } else {
                continue;
            }
            parameter.ty = argument.ty;
            is_changed = true;
        }
        if !is_changed {
            return id;
        }
        let key = (
            id,
            parameters.iter().map(|parameter| parameter.ty).collect(),
        );
        if let Some(&known) = self.slang.calls.narrowed.get(&key) {
            return known;
        }
        let copy = self.functions.all.push(Function {
            parameters,
            ..self.functions.all[id].clone()
        });
        self.slang.calls.narrowed.insert(key, copy);
        copy
    }
}
