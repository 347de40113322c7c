//! The signatures and the bodies of functions, constructors and accessors.

use glisten_grammar::FunctionControl;
use glisten_ir::Target;

use super::super::Passing;
use super::super::function::{Function, Parameter};
use super::nominal::Kind;
use super::*;
use crate::syntax::TypeKind;

/// What Slang knows of a function beyond its types.
#[derive(Clone)]
pub(crate) struct Callable {
    pub(super) decl: DeclId,
    pub(super) arguments: Vec<TemplateArgument>,
    pub(super) role: Role,
    pub(super) is_mutating: bool,
    pub(super) thrown: Option<Ty>,
    /// For each declared parameter that is a pack, how many parameters it has become.
    pub(super) packs: Vec<Option<usize>>,
    /// The types that the body sees. A parameter may be passed as something more particular.
    pub(super) declared: Vec<Ty>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Constructor,
    /// With the header of its property.
    Accessor(FunctionId),
}

/// The call that meets a requirement.
pub(super) struct Forwarded {
    pub result: Term,
    pub witness: Option<FunctionId>,
}

impl<'a> Checker<'a> {
    pub(super) fn callable(&self, function: FunctionId) -> &Callable {
        self.functions.all[function]
            .slang
            .as_ref()
            .expect("the function is Slang's")
    }

    pub(super) fn slang_signature(
        &mut self,
        decl: DeclId,
        syntax: &'a syntax::Function,
        arguments: &[TemplateArgument],
    ) -> Checked<FunctionId> {
        let Decl {
            item,
            owner,
            interface,
            ..
        } = self.slang.decls[decl];
        let is_constructor = self.text(item.name.symbol) == "__init";
        let result = self.value_type(&syntax.result, &syntax.result_dimensions)?;
        let mut parameters = Vec::new();
        let mut packs = Vec::new();
        for parameter in &syntax.parameters {
            let has = |modifier| parameter.ty.modifiers.has(modifier);
            let is_reference = has(Modifier::Reference) || has(Modifier::GroupShared);
            let direction = if is_reference {
                Direction::InOut
            } else {
                Direction::of(parameter.ty.modifiers)
            };
            let pack = if let TypeKind::Expr(ty) = parameter.ty.kind {
                self.pack_of_types(ty)?
            } else {
                None
            };
            packs.push(pack.as_ref().map(Vec::len));
            let types = match pack {
                Some(types) => types,
                None => vec![self.value_type(&parameter.ty, &parameter.dimensions)?],
            };
            for ty in types {
                if ty == Ty::Void {
                    return self.fail(
                        Code::Declaration,
                        parameter.span(),
                        "a parameter cannot have the type `void`",
                    );
                }
                parameters.push(Parameter {
                    ty,
                    direction,
                    is_reference,
                    default: parameter.default,
                });
            }
        }
        // Only a value tells which type a static requirement of an interface is called for.
        let is_dispatched =
            interface.is_some() && owner.is_some_and(|owner| self.is_kind(owner, Kind::Interface));
        let is_static = is_constructor || (item.modifiers.has(Modifier::Static) && !is_dispatched);
        let has = |name| self.attribute(&syntax.attributes, name).is_some();
        let is_setter = self.text(syntax.path.last.name.symbol) == "set"
            && matches!(item.kind, ItemKind::Property(..));
        let is_mutating = has("mutating") || has("__ref") || (is_setter && !has("nonmutating"));
        let thrown = match item.kind {
            ItemKind::Function(_, Some(ty)) => Some(self.declared_type(ty)?),
            _ => None,
        };
        let callable = Callable {
            decl,
            arguments: arguments.to_vec(),
            role: if is_constructor {
                Role::Constructor
            } else {
                Role::Plain
            },
            is_mutating,
            thrown,
            packs,
            declared: parameters.iter().map(|parameter| parameter.ty).collect(),
        };
        Ok(self.functions.all.push(Function {
            syntax,
            context: self.at,
            owner: if is_static { None } else { owner },
            parameters,
            result,
            is_used: true,
            slang: Some(callable),
        }))
    }

    /// The `get`, `set` or `ref` of a property, if it has that.
    pub(super) fn accessor(
        &mut self,
        header: FunctionId,
        name: &'a str,
    ) -> Checked<Option<FunctionId>> {
        let Callable {
            decl, arguments, ..
        } = self.callable(header).clone();
        let ItemKind::Property(_, accessors) = &self.slang.decls[decl].item.kind else {
            return Ok(None);
        };
        let Some(syntax) = accessors
            .iter()
            .find(|accessor| self.text(accessor.path.last.name.symbol) == name)
        else {
            return Ok(None);
        };
        let key = (header, syntax.path.last.name.symbol);
        if let Some(&known) = self.slang.calls.accessors.get(&key) {
            return Ok(Some(known));
        }
        let function = self.aside(self.functions.all[header].context, |this| {
            this.slang_signature(decl, syntax, &arguments)
        })?;
        if let Some(callable) = &mut self.functions.all[function].slang {
            callable.role = Role::Accessor(header);
        }
        self.slang.calls.accessors.insert(key, function);
        Ok(Some(function))
    }

    pub(super) fn plain_slang_passing(&mut self, id: FunctionId) -> Vec<Passing> {
        let mut passing = self.plain_passing(id);
        if self.functions.all[id].owner.is_some() && !self.callable(id).is_mutating {
            passing[0] = Passing::Value;
        }
        passing
    }

    pub fn slang_body(&mut self, id: FunctionId, passing: &[Passing]) -> ir::Function {
        let Function {
            syntax,
            owner,
            result,
            ..
        } = self.functions.all[id];
        let name = syntax.path.last.name;
        self.slang.flow.restart(id);
        self.slang.site = None;
        self.define(name.span, |this| {
            let parameters = this.functions.all[id].parameters.clone();
            this.b.func.name = Some(name.symbol);
            this.b.func.result = this.lower(result);
            this.frame.result = result;
            if this.attribute(&syntax.attributes, "noinline").is_some() {
                this.b.func.control = FunctionControl::DontInline;
            }
            let mut types = parameters
                .iter()
                .map(|parameter| parameter.ty)
                .chain(owner)
                .chain([result]);
            if types.any(|ty| this.types.holds_resource(ty))
                || parameters.iter().any(|parameter| parameter.is_reference)
            {
                this.b.func.control = FunctionControl::Inline;
            }
            let mut passing = passing.iter().copied();
            let mut receiver = owner
                .map(|owner| this.receive(owner, None, passing.next().expect("`this` is passed")));
            if let Some(receiver) = &mut receiver {
                receiver.is_writable &= this.callable(id).is_mutating;
            }
            let names = this.parameter_names(id);
            let mut arguments = Vec::new();
            for (index, (parameter, passing)) in parameters.iter().zip(passing).enumerate() {
                let received = this.receive(parameter.ty, names[index], passing);
                arguments.push(this.as_declared(received, this.callable(id).declared[index]));
            }
            this.run_body(id, receiver, &arguments)
        })
    }

    fn parameter_names(&self, id: FunctionId) -> Vec<Option<Name>> {
        let declared = self.functions.all[id]
            .syntax
            .parameters
            .iter()
            .zip(&self.callable(id).packs);
        declared
            .flat_map(|(parameter, pack)| std::iter::repeat_n(parameter.name, pack.unwrap_or(1)))
            .collect()
    }

    /// A parameter that was passed as something more particular than its declared type.
    fn as_declared(&self, received: Term, declared: Ty) -> Term {
        let Term {
            is_writable, span, ..
        } = received;
        match declared {
            _ if received.ty == declared => received,
            Ty::Struct(_) => Term::indirect(declared, Indirect::Boxed(received), is_writable, span),
            Ty::Object(_) => Term::indirect(declared, Indirect::Address(received), false, span),
            _ => received,
        }
    }

    fn run_body(
        &mut self,
        id: FunctionId,
        receiver: Option<Term>,
        arguments: &[Term],
    ) -> Checked<()> {
        let Function { syntax, result, .. } = self.functions.all[id];
        let Callable {
            decl, role, thrown, ..
        } = *self.callable(id);
        let name = syntax.path.last.name;
        self.slang.flow.thrown = thrown;
        if !self.slang.is_checking {
            for (parameter, argument) in syntax.parameters.iter().zip(arguments) {
                let modifiers = parameter.ty.modifiers;
                if modifiers.has(Modifier::Reference) || modifiers.has(Modifier::ConstReference) {
                    self.forbid_reference(argument.ty, parameter.span())?;
                }
            }
            if let Some(position) = self.opened_operand(id) {
                return self.dispatch(id, position, receiver.as_ref(), arguments);
            }
            if self.slang.decls[decl].interface.is_some()
                && let Some(forwarded) = self.forward(id, receiver.as_ref(), arguments)?
            {
                return self.give_back(&forwarded.result);
            }
            if let Some(definition) = self.definition_elsewhere(id)? {
                let value = self.passing_errors(|this| {
                    this.invoke(definition, receiver.as_ref(), arguments, name.span)
                })?;
                return self.give_back(&value);
            }
        }
        let Some(body) = &syntax.body else {
            return self.fail(
                Code::Link,
                name.span,
                format!("`{}` is called, but never defined", self.text(name.symbol)),
            );
        };
        self.enter_body(id, receiver, arguments)?;
        if let (Role::Constructor, span) = (role, name.span) {
            let made = self.local(result, None);
            let first = match result {
                Ty::Struct(own) if self.is_kind(result, Kind::Struct) => {
                    self.initial_fields(own, &[], false, span)
                }
                _ => self.zero_term(result, span),
            };
            if let Ok(first) = first {
                self.assign(&made, &first)?;
            }
            self.frame.this = Some(made);
            self.slang.flow.is_constructor = true;
        }
        let mut named_result = None;
        if let Some(symbol) = self.names.get("__return_val")
            && self.type_has_attribute(result, "__NonCopyableType")
        {
            let made = named_result.insert(self.local(result, None)).clone();
            self.declare_variable(Name { symbol, ..name }, made)?;
        }
        self.in_new_scope(|this| {
            this.mark_this();
            this.statements(&body.statements);
        });
        self.b.span = Span {
            start: body.span.end.saturating_sub(1).max(body.span.start),
            end: body.span.end,
        };
        if role == Role::Constructor {
            return self.slang_return(None, self.b.span);
        }
        if let Some(made) = named_result {
            return self.give_back(&made);
        }
        if result != Ty::Void
            && self.b.is_reachable()
            && self.slang.is_checking
            && !self.messages.has_errors
            && !self.frame.has_hidden_exits
        {
            self.report(Code::Function.warning(
                self.b.span,
                format!(
                    "control may reach the end of `{}` without a `return`",
                    self.text(name.symbol)
                ),
            ));
        }
        Ok(())
    }

    /// Opens the scope of a body, and declares `this` and the parameters there.
    pub(super) fn enter_body(
        &mut self,
        id: FunctionId,
        receiver: Option<Term>,
        arguments: &[Term],
    ) -> Checked<()> {
        self.at.scope = self.scopes.open_block(self.at.scope);
        self.frame.this = receiver.clone();
        if let Some(closure) = receiver.filter(|receiver| self.is_kind(receiver.ty, Kind::Closure))
        {
            self.declare_captures(&closure)?;
        }
        let mut rest = arguments;
        for (parameter, pack) in self.functions.all[id]
            .syntax
            .parameters
            .iter()
            .zip(self.callable(id).packs.clone())
        {
            let (own, later) = rest.split_at(pack.unwrap_or(1));
            rest = later;
            let mut term = if pack.is_some() {
                Term::named(Named::Pack(own.to_vec()), parameter.span())
            } else {
                own[0].clone()
            };
            term.is_writable &= ![Modifier::Const, Modifier::ConstReference]
                .into_iter()
                .any(|modifier| parameter.ty.modifiers.has(modifier));
            if let Form::Pointer(pointer) = term.form
                && self.is_interface(term.ty)
            {
                self.slang.flow.erased.push(pointer);
            }
            if let Some(name) = parameter.name {
                self.declare_variable(name, term)?;
            }
        }
        Ok(())
    }

    /// Returns the result of generated code.
    pub(super) fn give_back(&mut self, value: &Term) -> Checked<()> {
        let result = match self.frame.result {
            Ty::Void => None,
            ty => Some(self.convert(value, ty, Cast::Implicit)?),
        };
        self.b.exit(Target::Return, result.as_slice());
        Ok(())
    }

    /// The `export` that stands for an `extern` function.
    fn definition_elsewhere(&mut self, id: FunctionId) -> Checked<Option<FunctionId>> {
        let Callable {
            decl, arguments, ..
        } = self.callable(id).clone();
        let item = self.slang.decls[decl].item;
        if !item.modifiers.has(Modifier::Extern) {
            return Ok(None);
        }
        for export in self.exports(decl) {
            if self.slang.decls[export].item.generics.parameters.len() == arguments.len()
                && let Meaning::Function(other) =
                    self.meaning(export, &arguments, item.name.span)?
                && self.callable(other).declared == self.callable(id).declared
            {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    /// Calls what the owner of a requirement has for it. `None` if it has nothing, or leaves it to the default.
    pub(super) fn forward(
        &mut self,
        id: FunctionId,
        receiver: Option<&Term>,
        arguments: &[Term],
    ) -> Checked<Option<Forwarded>> {
        let Callable {
            decl,
            role,
            arguments: generic,
            ..
        } = self.callable(id).clone();
        let Decl {
            item,
            owner,
            interface,
            ..
        } = self.slang.decls[decl];
        let Function { syntax, result, .. } = self.functions.all[id];
        let (Some(owner), Some(interface)) = (owner, interface) else {
            return Ok(None);
        };
        let span = item.name.span;
        let has_default = syntax.body.is_some();
        let mut hits = self.all_members(owner, item.name.symbol);
        // An interface may bring a default for what it inherits.
        hits.retain(|hit| match self.slang.decls[hit.decl] {
            Decl {
                interface: Some(other),
                item,
                ..
            } => {
                other != interface
                    && self.has_default(item)
                    && self.inherited(other).contains(&interface)
            }
            _ => true,
        });
        if hits.is_empty() && has_default {
            return Ok(None);
        }
        let mut witness = None;
        let value = self.generated(|this| {
            this.passing_errors(|this| {
                if let Role::Accessor(_) = role {
                    return this
                        .forward_accessor(id, hits, receiver, arguments)
                        .map(Some);
                }
                let mut callees = Callees {
                    name: item.name,
                    hits,
                    receiver: receiver.cloned(),
                    stated: (!generic.is_empty()).then_some(generic),
                    may_be_built_in: true,
                };
                let mut best = this.choose_callee(&callees, arguments, span)?;
                if best.is_none() && callees.stated.take().is_some() {
                    best = this.choose_callee(&callees, arguments, span)?;
                }
                match best {
                    Some(best)
                        if has_default
                            && best.cost > 0
                            && !this.slang.decls[this.callable(best.function).decl]
                                .item
                                .modifiers
                                .has(Modifier::Override) =>
                    {
                        Ok(None)
                    }
                    Some(best) => {
                        witness = Some(best.function);
                        this.invoke(best.function, receiver, arguments, span)
                            .map(Some)
                    }
                    None if has_default => Ok(None),
                    None if role == Role::Constructor => {
                        this.construct_implicitly(owner, arguments, span).map(Some)
                    }
                    None => this
                        .call_callees(
                            &Callees {
                                hits: Vec::new(),
                                ..callees
                            },
                            arguments,
                            span,
                        )
                        .map(Some),
                }
            })
        })?;
        let Some(value) = value else {
            return Ok(None);
        };
        let result = if result == Ty::Void {
            value
        } else {
            self.coerce(&value, result, Cast::Implicit)?
        };
        Ok(Some(Forwarded { result, witness }))
    }

    /// A field meets the requirement of a property, and a built-in subscript that of a subscript.
    fn forward_accessor(
        &mut self,
        id: FunctionId,
        hits: Vec<Hit>,
        receiver: Option<&Term>,
        arguments: &[Term],
    ) -> Checked<Term> {
        let name = self.slang.decls[self.callable(id).decl].item.name;
        let is_setter = self.text(self.functions.all[id].syntax.path.last.name.symbol) == "set";
        let (indices, value) = arguments.split_at(arguments.len() - usize::from(is_setter));
        let place = match receiver {
            Some(whole) if self.text(name.symbol) == "operator[]" => {
                self.subscript_among(hits, whole, indices, name.span)?
            }
            Some(whole) if hits.is_empty() => self.built_in_member(whole, name)?,
            _ if hits.is_empty() => {
                return self.fail(Code::NoMember, name.span, "the type has no such property");
            }
            _ => self.term_of_hits(hits, receiver, name, None)?,
        };
        match value {
            [value] => self.assign(&place, value).map(|_| Term::void(name.span)),
            _ => self.loaded(&place),
        }
    }
}
