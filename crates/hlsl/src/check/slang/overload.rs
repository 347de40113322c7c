//! Chooses among the functions that have one name.

use super::*;

#[derive(Clone, Copy)]
pub(super) struct Best {
    pub function: FunctionId,
    pub cost: u32,
    rank: Rank,
}

/// Less is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    cost: u32,
    distance: u32,
    generality: Generality,
    defaults: usize,
    /// From `[OverloadRank]`, negated.
    priority: i128,
    /// A declaration gives way to its definition, and an `extern` to its `export`.
    is_placeholder: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Generality {
    packs: usize,
    is_generic: bool,
    /// How many parameters have a generic parameter as their whole type.
    bare_parameters: usize,
    parameters: usize,
    /// How many interfaces the constraints bring, negated.
    constraints: isize,
}

/// What it costs for an `out` argument to be an integer of the other sign.
const SIGN_OF_PLACE: u32 = 800;

impl<'a> Checker<'a> {
    pub(super) fn pinned(&self, name: Symbol) -> Option<&'a Item> {
        if self.slang.is_checking {
            return None;
        }
        self.slang.pins.get(&(self.slang.site?, name)).copied()
    }

    /// `None` if no function takes the arguments.
    pub(super) fn choose_callee(
        &mut self,
        callees: &Callees,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Option<Best>> {
        let name = callees.name.symbol;
        let mut hits = callees.hits.clone();
        if let Some(pinned) = self.pinned(name) {
            let is_pinned = |hit: &Hit| std::ptr::eq(self.slang.decls[hit.decl].item, pinned);
            if hits.iter().any(is_pinned) {
                hits.retain(is_pinned);
            }
        }
        let mut found: Vec<Best> = Vec::new();
        for hit in hits {
            if let Some(function) =
                self.candidate(hit.decl, callees.stated.as_deref(), arguments, span)?
                && let Some(cost) = self.cost_of_call(function, arguments)?
                && found.iter().all(|other| other.function != function)
            {
                let rank = self.rank(function, cost, hit.distance, arguments.len())?;
                found.push(Best {
                    function,
                    cost,
                    rank,
                });
            }
        }
        found.sort_by_key(|candidate| candidate.rank);
        let decl_of = |best: &Best| self.slang.decls[self.callable(best.function).decl];
        if let [first, second, ..] = &found[..]
            && first.rank == second.rank
            && !first.rank.is_placeholder
        {
            let [first, second] = [first, second].map(decl_of);
            // Two interfaces may require one thing, and the same member then meets both.
            if first.interface.is_none()
                || second.interface.is_none()
                || (self.has_default(first.item)
                    && self.has_default(second.item)
                    && !std::ptr::eq(first.item, second.item))
            {
                let message = format!(
                    "the call `{}({})` is ambiguous",
                    self.text(name),
                    self.spell_types(arguments)
                );
                let error = Code::NoOverload
                    .error(span, message)
                    .note(first.item.name.span, "it may mean this");
                return Err(self.report(error.note(second.item.name.span, "or this")));
            }
        }
        Ok(found.first().copied())
    }

    /// Records a choice that the instances of a generic must make too.
    pub(super) fn pin(&mut self, name: Symbol, function: FunctionId) {
        if let Some(site) = self.slang.site
            && self.slang.is_checking
            && self.is_in_abstract_scope()
        {
            let item = self.slang.decls[self.callable(function).decl].item;
            self.slang.pins.insert((site, name), item);
        }
    }

    /// The instance that a call would use, if there is one that meets its constraints.
    fn candidate(
        &mut self,
        decl: DeclId,
        stated: Option<&[TemplateArgument]>,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Option<FunctionId>> {
        let item = self.slang.decls[decl].item;
        let as_function = |meaning| {
            if let Meaning::Function(function) = meaning {
                Some(function)
            } else {
                None
            }
        };
        if item.generics.parameters.is_empty() && stated.is_some_and(|stated| !stated.is_empty()) {
            return Ok(None);
        }
        if item.generics.parameters.is_empty() && item.generics.constraints.is_empty() {
            return self.meaning(decl, &[], span).map(as_function);
        }
        Ok(self
            .attempt(|this| this.instance_for_call(decl, stated, arguments, span))?
            .and_then(as_function))
    }

    fn instance_for_call(
        &mut self,
        decl: DeclId,
        stated: Option<&[TemplateArgument]>,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Meaning> {
        let item = self.slang.decls[decl].item;
        let (ItemKind::Function(syntax, _) | ItemKind::Property(syntax, _)) = &item.kind else {
            return self.fail(Code::Function, span, "this cannot be called");
        };
        let given = self.distribute(&item.generics.parameters, stated.unwrap_or_default(), span)?;
        let mut deduction = self.deduction(decl, Some(given.clone()));
        self.deduce_from_call(&mut deduction, syntax, arguments);
        // An integer becomes a float where only that meets the constraints, as in `sqrt(2)`.
        let widen =
            |(found, stated): (&Option<TemplateArgument>, &Option<TemplateArgument>)| match found {
                Some(TemplateArgument::Type(Ty::Numeric(own)))
                    if stated.is_none() && own.base.is_integer() =>
                {
                    Some(TemplateArgument::Type(own.with(Base::Float).ty()))
                }
                other => *other,
            };
        let widened: Vec<_> = deduction.found.iter().zip(&given).map(widen).collect();
        let mut found = deduction.found;
        // The library says so with an attribute, since a constraint would need all of its interfaces to be read.
        if self.has_attribute(item, "__takesFloats")
            || widened != found
                && self
                    .attempt(|this| this.complete_arguments(decl, &found, span))?
                    .is_none()
                && self
                    .attempt(|this| this.complete_arguments(decl, &widened, span))?
                    .is_some()
        {
            found = widened;
        }
        let complete = self.complete_arguments(decl, &found, span)?;
        self.meaning(decl, &complete, span)
    }

    fn cost_of_call(&mut self, function: FunctionId, arguments: &[Term]) -> Checked<Option<u32>> {
        let parameters = self.functions.all[function].parameters.clone();
        if parameters
            .get(arguments.len()..)
            .is_none_or(|rest| rest.iter().any(|parameter| parameter.default.is_none()))
        {
            return Ok(None);
        }
        let mut sum = 0;
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let cost = match (
                self.types.numeric(argument.ty),
                self.types.numeric(parameter.ty),
            ) {
                (Some(own), Some(wanted))
                    if parameter.direction != Direction::In && own != wanted =>
                {
                    (own.shape == wanted.shape && own.base.is_integer() && wanted.base.is_integer())
                        .then_some(SIGN_OF_PLACE)
                }
                _ => self.coercion_cost(argument, parameter.ty)?,
            };
            let Some(cost) = cost else {
                return Ok(None);
            };
            sum += cost;
        }
        Ok(Some(sum))
    }

    fn rank(
        &mut self,
        function: FunctionId,
        cost: u32,
        distance: u32,
        given: usize,
    ) -> Checked<Rank> {
        let signature = &self.functions.all[function];
        let syntax = signature.syntax;
        let context = signature.context;
        let defaults = signature.parameters.len() - given;
        let item = self.slang.decls[self.callable(function).decl].item;
        let generics = &item.generics;
        let is_bare = |parameter: &&syntax::Parameter| {
            if let syntax::TypeKind::Expr(id) = parameter.ty.kind
                && let ExprKind::Path(path) = &self.tree.exprs[id].kind
                && parameter.dimensions.is_empty()
            {
                let name = path.last.name.symbol;
                generics
                    .parameters
                    .iter()
                    .any(|own| own.name.symbol == name)
            } else {
                false
            }
        };
        let bare_parameters = syntax.parameters.iter().filter(is_bare).count();
        let home = self.slang.decls[self.callable(function).decl].context.scope;
        let extension = self
            .slang
            .conformances
            .origins
            .get(&home)
            .map(|&decl| self.slang.decls[decl].item);
        let outer = extension
            .into_iter()
            .flat_map(|extension| &extension.generics.constraints);
        let mut constraints = 0;
        for constraint in generics.constraints.iter().chain(outer) {
            constraints -= match constraint.relation {
                syntax::slang::Relation::Conforms(bound) => match self.aside(context, |this| {
                    this.attempt(|this| this.declared_type(bound))
                }) {
                    Ok(Some(Ty::Struct(interface))) => self.inherited(interface).len() as isize,
                    _ => 1,
                },
                _ => 1 << 8,
            };
        }
        let mut priority = 0;
        if let Some(&argument) = self
            .attribute(&item.attributes, "OverloadRank")
            .and_then(|attribute| attribute.arguments.first())
        {
            priority = -self.evaluate_integer(argument)?;
        }
        let generality = Generality {
            packs: generics
                .parameters
                .iter()
                .filter(|parameter| parameter.is_pack)
                .count(),
            is_generic: !generics.parameters.is_empty(),
            bare_parameters,
            parameters: generics.parameters.len(),
            constraints,
        };
        let is_placeholder = matches!(item.kind, ItemKind::Function(..))
            && (syntax.body.is_none() || item.modifiers.has(Modifier::Extern));
        Ok(Rank {
            cost,
            distance,
            generality,
            defaults,
            priority,
            is_placeholder,
        })
    }

    /// A lone generic says which of its constraints fails.
    pub(super) fn no_callee<T>(
        &mut self,
        callees: &Callees,
        arguments: &[Term],
        span: Span,
    ) -> Checked<T> {
        if arguments.iter().any(|argument| self.is_vague(argument.ty)) {
            return Err(Reported);
        }
        if let [only] = callees.hits[..]
            && !self.slang.decls[only.decl]
                .item
                .generics
                .parameters
                .is_empty()
        {
            self.instance_for_call(only.decl, callees.stated.as_deref(), arguments, span)?;
        }
        let message = format!(
            "no overload of `{}` takes `({})`",
            self.text(callees.name.symbol),
            self.spell_types(arguments)
        );
        let mut error = Code::NoOverload.error(span, message);
        for hit in callees.hits.iter().take(8) {
            error = error.note(self.slang.decls[hit.decl].item.name.span, "a candidate");
        }
        Err(self.report(error))
    }
}
