//! Generic arguments: binding them, holding them to their constraints, and standing in for them with archetypes.

use glisten_ir::Number;

use super::nominal::Kind;
use super::*;
use crate::scope::Entry;
use crate::syntax::Argument;
use crate::syntax::slang::{Constraint, GenericParameter, Relation};

/// An argument for each parameter, as far as they are known.
pub(super) type Given = Vec<Option<TemplateArgument>>;

/// How many archetypes stand in for a pack.
const PACK_LENGTH: usize = 2;

impl<'a> Checker<'a> {
    pub(super) fn pack(&mut self, elements: Vec<TemplateArgument>) -> TemplateArgument {
        TemplateArgument::Pack(self.types.packs.intern(elements))
    }

    pub(super) fn flattened(&self, arguments: &[TemplateArgument]) -> Vec<TemplateArgument> {
        let mut flat = Vec::new();
        for &argument in arguments {
            match argument {
                TemplateArgument::Pack(id) => flat.extend(self.flattened(&self.types.packs[id])),
                single => flat.push(single),
            }
        }
        flat
    }

    pub(super) fn stated_arguments(
        &mut self,
        segment: &'a syntax::Segment,
    ) -> Checked<Option<Vec<TemplateArgument>>> {
        let Some(stated) = &segment.arguments else {
            return Ok(None);
        };
        let mut arguments = Vec::new();
        for argument in stated {
            let &Argument::Value(id) = argument else {
                unreachable!("Slang's types are expressions")
            };
            arguments.push(self.generic_argument(id)?);
        }
        Ok(Some(arguments))
    }

    pub(super) fn generic_argument(&mut self, id: ExprId) -> Checked<TemplateArgument> {
        self.without_code(|this| {
            let term = this.expression(id)?;
            this.as_argument(&term)
        })
    }

    fn as_argument(&mut self, term: &Term) -> Checked<TemplateArgument> {
        if let Some(elements) = term.as_pack() {
            let elements = elements
                .iter()
                .map(|element| self.as_argument(element))
                .collect::<Checked<_>>()?;
            return Ok(self.pack(elements));
        }
        if term.as_named().is_some() {
            return self.type_of_term(term).map(TemplateArgument::Type);
        }
        let value = self.loaded(term)?;
        self.constant_integer(&value).map(TemplateArgument::Value)
    }

    /// Gives stated arguments to parameters in order. The packs share what the others leave.
    pub(super) fn distribute(
        &mut self,
        parameters: &[GenericParameter],
        stated: &[TemplateArgument],
        span: Span,
    ) -> Checked<Given> {
        let is_pack = |argument: &TemplateArgument| matches!(argument, TemplateArgument::Pack(_));
        let are_aligned = stated.len() <= parameters.len()
            && stated
                .iter()
                .zip(parameters)
                .all(|(argument, parameter)| is_pack(argument) == parameter.is_pack);
        let mut given = vec![None; parameters.len()];
        let singles = parameters
            .iter()
            .take_while(|parameter| !parameter.is_pack)
            .count();
        let mut flat = if are_aligned {
            stated.to_vec()
        } else {
            self.flattened(stated)
        };
        if !are_aligned && flat.len() > singles {
            let rest = flat.split_off(singles);
            let packs = parameters.len() - singles;
            if packs == 0 {
                return self.fail(Code::Argument, span, "too many generic arguments");
            }
            if rest.len() % packs != 0 {
                return self.fail(
                    Code::Argument,
                    span,
                    "each pack must get as many arguments as the others",
                );
            }
            for share in rest.chunks(rest.len() / packs) {
                flat.push(self.pack(share.to_vec()));
            }
        }
        for (slot, argument) in given.iter_mut().zip(flat) {
            *slot = Some(argument);
        }
        Ok(given)
    }

    /// What a parameter yields in an expression. A value is given the type of the parameter.
    fn argument_term(
        &mut self,
        parameter: &GenericParameter,
        argument: &mut TemplateArgument,
        span: Span,
    ) -> Checked<Option<Term>> {
        let name = self.text(parameter.name.symbol);
        Ok(Some(match (*argument, parameter.ty) {
            (TemplateArgument::Unknown, _) => return Ok(None),
            (TemplateArgument::Pack(id), _) => {
                let mut terms = Vec::new();
                for mut element in self.types.packs[id].clone() {
                    terms.extend(self.argument_term(parameter, &mut element, span)?);
                }
                Term::named(Named::Pack(terms), span)
            }
            (TemplateArgument::Type(ty), None) => Term::of_type(ty, span),
            (TemplateArgument::Value(value), Some(syntax)) => {
                let ty = self.declared_type(syntax)?;
                let Some(own) = self
                    .types
                    .numeric(ty)
                    .filter(|own| own.count() == 1 && !own.base.is_float())
                else {
                    if self.is_some_number(ty) {
                        return Ok(None);
                    }
                    return self.fail(
                        Code::Declaration,
                        self.span_of(syntax),
                        "a generic value must be an integer, a `bool` or an enum",
                    );
                };
                let number = Number::int(
                    own.base.scalar(),
                    if own.base == Base::Bool {
                        (value != 0).into()
                    } else {
                        value as i64
                    },
                );
                *argument = TemplateArgument::Value(number.as_i128());
                Term::value(ty, self.b.module.number(number).into(), span)
            }
            (_, None) => {
                return self.fail(
                    Code::Argument,
                    span,
                    format!("the argument for `{name}` must be a type"),
                );
            }
            _ => {
                return self.fail(
                    Code::Argument,
                    span,
                    format!("the argument for `{name}` must be a value"),
                );
            }
        }))
    }

    pub(super) fn is_abstract_argument(&self, argument: TemplateArgument) -> bool {
        self.flattened(&[argument])
            .into_iter()
            .any(|each| match each {
                TemplateArgument::Type(ty) => self.is_abstract(ty),
                other => other == TemplateArgument::Unknown,
            })
    }

    /// Binds a parameter in the current scope.
    pub(super) fn bind_parameter(
        &mut self,
        parameter: &GenericParameter,
        argument: &mut TemplateArgument,
        span: Span,
    ) -> Checked<()> {
        let term = self.argument_term(parameter, argument, span)?;
        if term.is_none() || self.is_abstract_argument(*argument) {
            self.slang.abstract_scopes.insert(self.at.scope);
        }
        let entity = term.map_or(Entity::Faulty, |term| {
            Entity::Variable(self.variables.push(term))
        });
        self.scopes.0[self.at.scope].entries.insert(
            parameter.name.symbol,
            Entry {
                entity,
                span: parameter.name.span,
                position: 0,
            },
        );
        Ok(())
    }

    /// Visits something in a new scope beside a generic's declaration.
    pub(super) fn beside<T>(&mut self, decl: DeclId, check: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scopes.open(Some(self.slang.decls[decl].context.scope));
        self.aside(Context { scope, ..self.at }, check)
    }

    pub(super) fn instance_context(
        &mut self,
        decl: DeclId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Context> {
        let Decl { item, context, .. } = self.slang.decls[decl];
        let scope = self.scopes.open(Some(context.scope));
        let mut context = Context { scope, ..context };
        // A definition is no instance, and so its messages have no notes.
        if span != item.name.span {
            context = self.enter_instance(item.name, scope, arguments, span)?;
        }
        self.within(context, |this| {
            for (parameter, &argument) in item.generics.parameters.iter().zip(arguments) {
                this.bind_parameter(parameter, &mut { argument }, span)?;
            }
            Ok(context)
        })
    }

    /// Adds the defaults, and holds the arguments to the constraints.
    pub(super) fn complete_arguments(
        &mut self,
        decl: DeclId,
        given: &[Option<TemplateArgument>],
        span: Span,
    ) -> Checked<Vec<TemplateArgument>> {
        let item = self.slang.decls[decl].item;
        let stated: Vec<TemplateArgument> = given.iter().flatten().copied().collect();
        let is_whole = stated.len() == item.generics.parameters.len();
        if is_whole
            && (item.generics.constraints.is_empty()
                || self
                    .slang
                    .conformances
                    .satisfied
                    .contains(&(decl, stated.clone())))
            && self.slang.meanings.contains_key(&(decl, stated.clone()))
        {
            return Ok(stated);
        }
        self.deeper(span, |this| {
            this.beside(decl, |this| {
                let mut arguments = Vec::new();
                for (parameter, &argument) in item.generics.parameters.iter().zip(given) {
                    let mut argument = match (argument, parameter.default) {
                        (Some(argument), _) => argument,
                        (None, Some(default)) => this.generic_argument(default)?,
                        (None, None) if parameter.is_pack => this.pack(Vec::new()),
                        (None, None) => {
                            return this.fail(
                                Code::Argument,
                                span,
                                format!(
                                    "`{}` needs an argument for `{}`",
                                    this.text(item.name.symbol),
                                    this.text(parameter.name.symbol)
                                ),
                            );
                        }
                    };
                    this.bind_parameter(parameter, &mut argument, span)?;
                    arguments.push(argument);
                }
                if this.slang.nominals.open_bases > 0 && !this.messages.is_muted {
                    this.slang
                        .conformances
                        .postponed
                        .push((decl, this.at, span));
                } else {
                    this.hold_to_constraints(item, span)?;
                    this.slang
                        .conformances
                        .satisfied
                        .insert((decl, arguments.clone()));
                }
                Ok(arguments)
            })
        })
    }

    pub(super) fn instance(
        &mut self,
        decl: DeclId,
        stated: &[TemplateArgument],
        span: Span,
    ) -> Checked<Meaning> {
        let given = self.distribute(
            &self.slang.decls[decl].item.generics.parameters,
            stated,
            span,
        )?;
        let arguments = self.complete_arguments(decl, &given, span)?;
        self.meaning(decl, &arguments, span)
    }

    /// An instance of one of the standard library's types, whose part the parser has asked for.
    pub(super) fn library_type(
        &mut self,
        name: &str,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Ty> {
        let decl = self
            .library(name)
            .expect("the part of the library has been read");
        match self.instance(decl, arguments, span)? {
            Meaning::Type(ty) => Ok(ty),
            _ => unreachable!("`{name}` is a type"),
        }
    }

    /// The types that one side of a constraint stands for: one, or those of a pack.
    fn constrained_types(&mut self, id: ExprId) -> Checked<Vec<Ty>> {
        match self.pack_of_types(id)? {
            Some(types) => Ok(types),
            None => Ok(vec![self.declared_type(id)?]),
        }
    }

    /// Each type of the subject with its counterpart. One type on the right serves a whole pack.
    fn constrained_pairs(
        &mut self,
        subject: ExprId,
        other: ExprId,
        span: Span,
    ) -> Checked<Vec<(Ty, Ty)>> {
        let subjects = self.constrained_types(subject)?;
        let others = match self.pack_of_types(other)? {
            Some(types) if types.len() != subjects.len() => {
                return self.fail(
                    Code::Argument,
                    span,
                    "the packs of a constraint differ in length",
                );
            }
            Some(types) => types,
            None => vec![self.declared_type(other)?; subjects.len()],
        };
        Ok(subjects.into_iter().zip(others).collect())
    }

    pub(super) fn hold_to_constraints(&mut self, item: &'a Item, span: Span) -> Checked<()> {
        for constraint in &item.generics.constraints {
            if constraint.is_optional {
                continue;
            }
            let before = self.messages.muted_errors;
            let complaint = match self.violation(constraint, span) {
                // It depends on a value parameter, or has been reported.
                Err(Reported) if self.messages.muted_errors == before => continue,
                other => other?,
            };
            if let Some(complaint) = complaint {
                let error = Code::Argument.error(span, complaint);
                return Err(self.report(
                    error.note(self.span_of(constraint.subject), "the constraint is here"),
                ));
            }
        }
        Ok(())
    }

    fn violation(&mut self, constraint: &Constraint, span: Span) -> Checked<Option<String>> {
        let (other, verb) = match constraint.relation {
            Relation::Holds => {
                return Ok((self.evaluate_integer(constraint.subject)? == 0)
                    .then(|| "these generic arguments do not meet a constraint".into()));
            }
            Relation::Conforms(other) => (other, "does not conform to"),
            Relation::Equals(other) => (other, "is not"),
            Relation::ConvertsFrom(other, _) => (other, "cannot be made from"),
        };
        for (ty, other) in self.constrained_pairs(constraint.subject, other, span)? {
            if self.is_vague(ty) {
                return Err(Reported);
            }
            let holds = match constraint.relation {
                Relation::Conforms(_) => self.is_subtype(ty, other),
                Relation::ConvertsFrom(_, is_implicit) => {
                    let source = self.unknown(other, span);
                    let cast = if is_implicit {
                        Cast::Implicit
                    } else {
                        Cast::Explicit
                    };
                    self.attempt(|this| this.coerce(&source, ty, cast))?
                        .is_some()
                }
                _ => ty == other,
            };
            if !holds {
                return Ok(Some(format!(
                    "`{}` {verb} `{}`",
                    self.spell(ty),
                    self.spell(other)
                )));
            }
        }
        Ok(None)
    }

    /// Arguments of which only what the constraints say is known.
    pub(super) fn archetypes(&mut self, decl: DeclId) -> Checked<Vec<TemplateArgument>> {
        let item = self.slang.decls[decl].item;
        let parameters = &item.generics.parameters;
        self.beside(decl, |this| {
            let mut arguments = Vec::new();
            for parameter in parameters {
                let mut argument = match parameter.ty {
                    Some(ty) => {
                        this.argument_term(
                            parameter,
                            &mut TemplateArgument::Value(0),
                            this.span_of(ty),
                        )?;
                        TemplateArgument::Unknown
                    }
                    None if parameter.is_pack => {
                        let elements = (0..PACK_LENGTH)
                            .map(|_| TemplateArgument::Type(this.archetype(parameter.name)))
                            .collect();
                        this.pack(elements)
                    }
                    None => TemplateArgument::Type(this.archetype(parameter.name)),
                };
                this.bind_parameter(parameter, &mut argument, parameter.name.span)?;
                arguments.push(argument);
            }
            for constraint in &item.generics.constraints {
                for (archetype, same) in this.assume(constraint).unwrap_or_default() {
                    for (parameter, argument) in parameters.iter().zip(&mut arguments) {
                        *argument = this.substituted(*argument, archetype, same);
                        this.bind_parameter(parameter, argument, parameter.name.span)?;
                    }
                }
            }
            Ok(arguments)
        })
    }

    pub(super) fn substituted(
        &mut self,
        argument: TemplateArgument,
        old: Ty,
        new: Ty,
    ) -> TemplateArgument {
        match argument {
            TemplateArgument::Type(ty) if ty == old => TemplateArgument::Type(new),
            TemplateArgument::Pack(id) => {
                let elements = self.types.packs[id]
                    .clone()
                    .into_iter()
                    .map(|element| self.substituted(element, old, new))
                    .collect();
                self.pack(elements)
            }
            other => other,
        }
    }

    /// Makes a constraint true of its archetypes. Gives those that turn out to be other types.
    pub(super) fn assume(&mut self, constraint: &Constraint) -> Checked<Vec<(Ty, Ty)>> {
        let Some(other) = constraint.relation.other() else {
            return Ok(Vec::new());
        };
        let span = self.span_of(other);
        self.slang.nominals.open_bases += 1;
        let pairs = self.constrained_pairs(constraint.subject, other, span);
        self.slang.nominals.open_bases -= 1;
        if pairs.is_err() {
            for ty in self.constrained_types(constraint.subject)? {
                if self.is_kind(ty, Kind::Archetype) {
                    self.nominal_mut(ty).is_partial = true;
                }
            }
        }
        let mut equal = Vec::new();
        for (ty, other) in pairs? {
            match (constraint.relation, self.as_interface(other)) {
                (Relation::ConvertsFrom(_, is_implicit), _) => self
                    .slang
                    .conformances
                    .conversions
                    .push((other, ty, is_implicit)),
                (Relation::Conforms(_), Some(interface))
                    if constraint.is_optional && self.is_kind(ty, Kind::Archetype) =>
                {
                    self.slang.conformances.optional.push((ty, interface))
                }
                (Relation::Conforms(_), Some(interface)) if self.is_abstract(ty) => {
                    self.add_interface(ty, interface, span)
                }
                (Relation::Conforms(_), None) if !matches!(other, Ty::Struct(_)) => {
                    return self.fail(
                        Code::Declaration,
                        span,
                        format!("`{}` is not an interface", self.spell(other)),
                    );
                }
                (Relation::Conforms(_), Some(_)) => {}
                _ if ty == other => {}
                _ if self.is_kind(ty, Kind::Archetype) => equal.push((ty, other)),
                _ if self.is_kind(other, Kind::Archetype) => equal.push((other, ty)),
                _ => {}
            }
        }
        for &(archetype, same) in &equal {
            self.identify(archetype, same);
        }
        Ok(equal)
    }
}
