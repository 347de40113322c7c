//! The first walk: checks each definition once, whether or not anything uses it.

use super::function::Role;
use super::*;
use crate::syntax::slang::Relation;

impl<'a> Checker<'a> {
    pub(super) fn check_definitions(&mut self) {
        let mut next = 0;
        while let Some(&decl) = self.slang.unchecked.get(next) {
            next += 1;
            let context = self.slang.decls[decl].context;
            // An error has been reported, and the next definition may well be right.
            _ = self.within(context, |this| this.check_definition(decl));
            while let Some((generic, context, span)) = self.slang.conformances.postponed.pop() {
                _ = self.aside(context, |this| {
                    this.hold_to_constraints(this.slang.decls[generic].item, span)
                });
            }
        }
    }

    fn check_definition(&mut self, decl: DeclId) -> Checked<()> {
        let Decl {
            item,
            owner,
            interface,
            ..
        } = self.slang.decls[decl];
        let span = item.name.span;
        self.check_placement(decl)?;
        match &item.kind {
            ItemKind::Namespace(_)
            | ItemKind::Using(_)
            | ItemKind::Shorthand(_)
            | ItemKind::Link(..) => return Ok(()),
            &ItemKind::Assertion(call) => {
                return self.without_code(|this| this.expression(call)).map(drop);
            }
            ItemKind::Associated(_) if self.text(item.name.symbol).is_empty() => return Ok(()),
            ItemKind::Associated(_) => return self.meaning(decl, &[], span).map(drop),
            _ => {}
        }
        self.check_parameter_list(item)?;
        let arguments = self.archetypes(decl)?;
        self.check_constraints(decl, &arguments)?;
        if let &ItemKind::Extension(target, _) = &item.kind {
            let context = self.instance_context(decl, &arguments, span)?;
            let ty = self.aside(context, |this| this.declared_type(target))?;
            self.check_extended_type(ty, item, self.span_of(target))?;
            let applied = self.apply_extension(decl, ty, context);
            self.slang.unchecked.extend(applied.members.iter());
            return self.check_conformances(ty, &applied.interfaces);
        }
        match (self.meaning(decl, &arguments, span)?, &item.kind) {
            (Meaning::Type(ty @ Ty::Struct(id)), ItemKind::Interface(_)) => {
                let name = Name {
                    symbol: self.b.module.names.intern("This"),
                    span,
                };
                let this = self.archetype(name);
                self.add_interface(this, id, span);
                let (_, members) = self.view(id, this);
                self.slang.unchecked.extend(members.iter());
                self.note_inheritance(ty);
                self.check_interface_attributes(item, id)?;
            }
            (Meaning::Type(ty), ItemKind::Struct(_) | ItemKind::Enum(..))
                if self.decl_of(ty) == Some(decl) =>
            {
                let nominal = self.nominal_mut(ty).clone();
                self.slang.unchecked.extend(nominal.members);
                self.note_inheritance(ty);
                if !item.modifiers.has(Modifier::Extern) {
                    self.check_conformances(ty, &nominal.interfaces)?;
                }
            }
            (Meaning::Type(ty), ItemKind::Alias(_, bases)) => {
                for (base, span) in self.base_types(bases) {
                    if !self.is_subtype(ty, base) {
                        return self.fail(
                            Code::TypeMismatch,
                            span,
                            format!(
                                "`{}` does not conform to `{}`",
                                self.spell(ty),
                                self.spell(base)
                            ),
                        );
                    }
                }
                self.require_as_visible(decl, ty)?;
            }
            (Meaning::Function(header), ItemKind::Property(_, accessors)) => {
                for accessor in accessors {
                    self.check_accessor(header, accessor)?;
                }
            }
            (Meaning::Function(function), _) => self.check_function(decl, function)?,
            (Meaning::Field(id, index, None), ItemKind::Variable(variables)) => {
                let ty = self.types.structs[id].fields[index].ty;
                self.require_as_visible(decl, ty)?;
                if variables.declarators[0].initializer.is_some()
                    && owner.is_some()
                    && interface.is_none()
                {
                    self.define(span, |this| {
                        this.initial_fields(id, &[], false, span).map(drop)
                    });
                }
            }
            (Meaning::Bound(_, ty), ItemKind::Variable(variables)) => {
                self.require_as_visible(decl, ty)?;
                if let Some(initializer) = variables.declarators[0].initializer {
                    self.without_code(|this| this.initial_value(ty, initializer))?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn check_accessor(
        &mut self,
        header: FunctionId,
        accessor: &'a syntax::Function,
    ) -> Checked<()> {
        let name = self.text(accessor.path.last.name.symbol);
        let function = self.accessor(header, name)?.expect("the accessor is there");
        if name == "ref" {
            self.forbid_reference(self.functions.all[function].result, accessor.path.span)?;
        }
        self.check_body(function);
        Ok(())
    }

    fn check_function(&mut self, decl: DeclId, function: FunctionId) -> Checked<()> {
        self.check_overloads(decl, function)?;
        let item = self.slang.decls[decl].item;
        if self.text(item.name.symbol) == "getDescriptorFromHandle"
            && item.modifiers.has(Modifier::Export)
        {
            return self.refuse(
                item.name.span,
                "`getDescriptorFromHandle` cannot be replaced",
            );
        }
        let signature = self.functions.all[function].clone();
        self.require_as_visible(decl, signature.result)?;
        for parameter in signature.parameters {
            self.require_as_visible(decl, parameter.ty)?;
            if let Some(default) = parameter.default {
                // It may depend on a value parameter, and the body is still to be checked.
                _ = self.aside(signature.context, |this| {
                    this.default_argument(parameter.ty, default)
                });
            }
        }
        self.check_body(function);
        Ok(())
    }

    fn check_body(&mut self, function: FunctionId) {
        if self.functions.all[function].syntax.body.is_none() {
            return;
        }
        let passing = self.plain_slang_passing(function);
        self.begin_uses();
        self.note_signature(function);
        self.within(self.functions.all[function].context, |this| {
            this.slang_body(function, &passing)
        });
        self.end_uses(self.slang.decls[self.callable(function).decl].item);
    }

    fn check_overloads(&mut self, decl: DeclId, function: FunctionId) -> Checked<()> {
        let Decl { item, context, .. } = self.slang.decls[decl];
        let is_definition = |item: &'a Item| {
            matches!(&item.kind, ItemKind::Function(syntax, _) if syntax.body.is_some())
                && item.generics.parameters.is_empty()
                && item.generics.constraints.is_empty()
                && item.attributes.is_empty()
                && !item.modifiers.has(Modifier::Extern)
        };
        let rivals: Vec<DeclId> = self
            .entered(context.scope, item.name.symbol, 0)
            .map(|hit| hit.decl)
            .filter(|&other| {
                other < decl && is_definition(item) && is_definition(self.slang.decls[other].item)
            })
            .collect();
        for rival in rivals {
            if let Ok(Meaning::Function(other)) = self.meaning(rival, &[], item.name.span)
                && super::super::function::have_same_parameters(
                    &self.functions.all[other],
                    &self.functions.all[function],
                )
                && self.functions.all[other].owner == self.functions.all[function].owner
            {
                let error = Code::Redeclared.error(
                    item.name.span,
                    format!("`{}` is already defined", self.text(item.name.symbol)),
                );
                return Err(self.report(error.note(
                    self.slang.decls[rival].item.name.span,
                    "the earlier definition",
                )));
            }
        }
        Ok(())
    }

    fn check_conformances(&mut self, ty: Ty, interfaces: &[(StructId, Span)]) -> Checked<()> {
        let mut outcome = Ok(());
        for &(named, span) in interfaces {
            let mut requirements = Vec::new();
            for interface in self.inherited(named) {
                requirements.extend(self.view(interface, ty).1.iter().copied());
            }
            // The signatures of the others mention the associated types.
            let (types, others): (Vec<DeclId>, Vec<DeclId>) =
                requirements.into_iter().partition(|&decl| {
                    matches!(self.slang.decls[decl].item.kind, ItemKind::Associated(_))
                });
            for group in [types, others] {
                let mut is_met = true;
                for requirement in group {
                    is_met &= self.check_requirement(requirement, span).is_ok();
                }
                if !is_met {
                    outcome = Err(Reported);
                    break;
                }
            }
        }
        outcome
    }

    fn check_requirement(&mut self, requirement: DeclId, span: Span) -> Checked<()> {
        let Decl {
            item,
            owner,
            interface,
            context,
            ..
        } = self.slang.decls[requirement];
        let (Some(ty), Some(interface)) = (owner, interface) else {
            return Ok(());
        };
        let own: Vec<Hit> = self
            .all_members(ty, item.name.symbol)
            .into_iter()
            .filter(|hit| self.slang.decls[hit.decl].interface.is_none())
            .collect();
        let is_met = match &item.kind {
            ItemKind::Associated(default)
                if own.is_empty()
                    && default.is_none()
                    && !self.text(item.name.symbol).is_empty() =>
            {
                false
            }
            ItemKind::Associated(_) => {
                let place = own
                    .first()
                    .map_or(span, |hit| self.slang.decls[hit.decl].item.name.span);
                return self.aside(context, |this| this.hold_to_constraints(item, place));
            }
            ItemKind::Variable(variables) => {
                self.has_default(item)
                    || self.within(context, |this| this.has_constant(&own, variables))?
            }
            ItemKind::Function(..) | ItemKind::Property(..) => self.can_forward(requirement)?,
            _ => true,
        };
        if is_met {
            return Ok(());
        }
        let name = self.text(item.name.symbol);
        let failure = format!(
            "`{}` does not conform to `{}`",
            self.spell(ty),
            self.spell(Ty::Struct(interface))
        );
        let error = match own
            .first()
            .map(|hit| self.slang.decls[hit.decl].item.name.span)
        {
            Some(member) => Code::TypeMismatch
                .error(member, format!("this `{name}` does not fit, so {failure}"))
                .note(span, "the conformance"),
            None => Code::TypeMismatch.error(span, format!("{failure}: it lacks `{name}`")),
        };
        Err(self.report(error.note(item.name.span, "the requirement")))
    }

    fn has_constant(&mut self, own: &[Hit], variables: &'a syntax::Variables) -> Checked<bool> {
        let Some(hit) = own.first() else {
            return Ok(false);
        };
        let wanted = self.declared_variable(variables)?.ty;
        let Meaning::Variable(id) = self.meaning(hit.decl, &[], variables.ty.span)? else {
            return Ok(false);
        };
        Ok(self.variables[id].ty == wanted && !self.variables[id].is_writable)
    }

    fn can_forward(&mut self, requirement: DeclId) -> Checked<bool> {
        let item = self.slang.decls[requirement].item;
        let arguments = self.archetypes(requirement)?;
        let Meaning::Function(header) = self.meaning(requirement, &arguments, item.name.span)?
        else {
            return Ok(true);
        };
        let mut functions = vec![header];
        if let ItemKind::Property(_, accessors) = &item.kind {
            functions.clear();
            for accessor in accessors {
                functions.extend(self.accessor(header, self.text(accessor.path.last.name.symbol))?);
            }
        }
        for function in functions {
            let signature = &self.functions.all[function];
            let has_default = signature.syntax.body.is_some();
            let context = signature.context;
            let forwarded = self.within(context, |this| {
                this.attempt(|this| {
                    let (receiver, arguments) = this.stand_in_arguments(function);
                    this.forward(function, receiver.as_ref(), &arguments)
                })
            })?;
            match forwarded {
                Some(Some(forwarded)) => {
                    self.check_witness(requirement, function, forwarded.witness)?
                }
                Some(None) if has_default => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn stand_in_arguments(&mut self, function: FunctionId) -> (Option<Term>, Vec<Term>) {
        let signature = &self.functions.all[function];
        let owner = signature.owner;
        let parameters = signature.parameters.clone();
        let is_writable = self.callable(function).is_mutating;
        let receiver = owner.map(|owner| Term {
            is_writable,
            ..self.local(owner, None)
        });
        (
            receiver,
            parameters
                .iter()
                .map(|parameter| self.local(parameter.ty, None))
                .collect(),
        )
    }

    fn check_witness(
        &mut self,
        requirement: DeclId,
        function: FunctionId,
        witness: Option<FunctionId>,
    ) -> Checked<()> {
        let Some(witness) = witness else {
            return Ok(());
        };
        let Decl {
            item,
            interface,
            module,
            ..
        } = self.slang.decls[self.callable(witness).decl];
        let required = self.slang.decls[requirement];
        self.note_witness(required.item, item);
        let mut pairs = self.functions.all[witness]
            .parameters
            .iter()
            .zip(&self.functions.all[function].parameters);
        if pairs.any(|(own, wanted)| {
            own.direction != Direction::In && wanted.direction == Direction::In
        }) {
            let error = Code::TypeMismatch.error(
                item.name.span,
                "this writes a parameter that the requirement only reads",
            );
            return Err(self.report(error.note(required.item.name.span, "the requirement")));
        }
        let conditions = |item: &Item| {
            item.generics
                .constraints
                .iter()
                .filter(|constraint| matches!(constraint.relation, Relation::Holds))
                .count()
        };
        if conditions(item) > conditions(required.item) {
            let error = Code::TypeMismatch.error(
                item.name.span,
                "this asks more of its generic arguments than the requirement does",
            );
            return Err(self.report(error.note(required.item.name.span, "the requirement")));
        }
        let overrides = self.functions.all[function].syntax.body.is_some()
            && self.callable(function).role == Role::Plain;
        if overrides
            && interface.is_none()
            && module.is_some()
            && required.module.is_some()
            && !item.modifiers.has(Modifier::Override)
        {
            let error = Code::Declaration.error(
                item.name.span,
                format!(
                    "`{}` replaces a default, and so must be marked `override`",
                    self.text(item.name.symbol)
                ),
            );
            return Err(self.report(error.note(required.item.name.span, "the default")));
        }
        Ok(())
    }
}
