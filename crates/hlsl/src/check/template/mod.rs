//! Templates of structs, functions, aliases and variables.
//!
//! An instance is made by visiting the template's syntax in a scope that binds its parameters, once for each list of
//! arguments.

mod deduce;

use glisten_base::{Arena, Code, HashMap, Note, Span, id_type, limits};
use glisten_ir::Number;

use super::function::have_same_parameters;
use super::{Checker, Context, Term};
use crate::predeclared::ObjectKind;
use crate::scope::{Callee, Entity, Entry, FunctionId, ScopeId, TemplateId};
use crate::syntax::{
    self, Argument, Declaration, ExprId, ExprKind, Name, Segment, TemplateParameter, TypeKind,
    TypeSyntax,
};
use crate::types::*;
use crate::{Checked, Reported};

id_type! {
    pub struct InstantiationId;
}

/// How many links of a chain of instantiations a message shows at each end.
const SHOWN_LINKS: usize = 5;

pub(crate) struct Template<'a> {
    pub name: Name,
    /// The definition, once there is one.
    syntax: &'a syntax::Template,
    /// The first declaration, which has the defaults.
    first: &'a syntax::Template,
    scope: ScopeId,
    specializations: Vec<&'a syntax::Template>,
    /// The specializations of a struct or a variable that have no parameters, by their arguments.
    exact: HashMap<Vec<TemplateArgument>, &'a syntax::Template>,
    /// The methods that are defined outside a struct.
    definitions: Vec<&'a syntax::Template>,
}

impl<'a> Template<'a> {
    pub fn function(&self) -> Option<&'a syntax::Function> {
        match &self.first.declaration {
            Declaration::Function(function) => Some(function),
            _ => None,
        }
    }
}

struct Instantiation {
    name: Name,
    arguments: Vec<TemplateArgument>,
    span: Span,
    parent: Option<InstantiationId>,
    depth: u32,
}

#[derive(Default)]
pub(crate) struct Templates<'a> {
    pub all: Arena<TemplateId, Template<'a>>,
    instances: HashMap<(TemplateId, Vec<TemplateArgument>), Entity>,
    instantiations: Arena<InstantiationId, Instantiation>,
    /// A limit has been reported, so nothing more is instantiated.
    is_exhausted: bool,
    /// How many lists of arguments are being completed, one within another.
    completing: u32,
}

type Deduced = Vec<Option<TemplateArgument>>;

/// The name that a template declares, with the arguments for which it is specialized, and whether it is defined.
fn subject(template: &syntax::Template) -> Option<(&Segment, bool)> {
    match &template.declaration {
        Declaration::Function(function) => Some((&function.path.last, function.body.is_some())),
        Declaration::Variables(variables) | Declaration::Aliases(variables) => {
            match (&variables.declarators[..], &variables.ty.kind) {
                ([only], _) => Some((&only.path.last, true)),
                ([], TypeKind::Struct(definition)) => {
                    Some((definition.name.as_ref()?, definition.members.is_some()))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

fn pattern_of(template: &syntax::Template) -> Option<&[Argument]> {
    subject(template)?.0.arguments.as_deref()
}

impl<'a> Checker<'a> {
    pub(super) fn declare_template(&mut self, syntax: &'a syntax::Template) -> Checked<()> {
        let Some((segment, is_defined)) = subject(syntax) else {
            let span = syntax
                .parameters
                .iter()
                .find_map(|parameter| parameter.name)
                .map_or(Span::NONE, |name| name.span);
            return self.refuse(
                span,
                "a template must declare one struct, function, alias or variable",
            );
        };
        let name = segment.name;
        let template = Template {
            name,
            syntax,
            first: syntax,
            scope: self.at.scope,
            specializations: Vec::new(),
            exact: HashMap::default(),
            definitions: Vec::new(),
        };
        let is_specialization = segment.arguments.is_some() || syntax.parameters.is_empty();
        let mut scope = self.at.scope;
        let qualified = match &syntax.declaration {
            Declaration::Function(function) => Some(&function.path),
            Declaration::Variables(variables) => variables
                .declarators
                .first()
                .map(|declarator| &declarator.path),
            _ => None,
        };
        if let Some(path) = qualified
            && let Some(owner) = path.qualifiers.last()
        {
            if owner.arguments.is_some()
                && let Some(Entity::Template(owner)) =
                    self.scopes.find(scope, owner.name.symbol, u32::MAX)
            {
                self.templates.all[owner].definitions.push(syntax);
                return Ok(());
            }
            scope = self.qualifying_scope(path)?.unwrap_or(scope);
        }
        let earlier = self.scopes.0[scope]
            .entries
            .get(&name.symbol)
            .map(|entry| entry.entity.clone());
        if let Some(earlier) = &earlier
            && (is_specialization || matches!(earlier, Entity::Template(_)))
        {
            self.note_entity(name, earlier, scope);
        }
        match earlier {
            Some(Entity::Functions(overloads)) if is_specialization => {
                for (callee, _) in overloads {
                    if let Callee::Template(id) = callee {
                        self.templates.all[id].specializations.push(syntax);
                    }
                }
            }
            Some(Entity::Template(id)) if syntax.parameters.is_empty() => {
                self.declare_exact(id, syntax, segment, is_defined)?
            }
            Some(Entity::Template(id)) if is_specialization => {
                self.templates.all[id].specializations.push(syntax)
            }
            _ if is_specialization => {
                return self.fail(
                    Code::Declaration,
                    name.span,
                    format!("`{}` is not a template", self.text(name.symbol)),
                );
            }
            Some(Entity::Template(_)) if !is_defined => {}
            Some(Entity::Template(id))
                if subject(self.templates.all[id].syntax).is_some_and(|earlier| !earlier.1) =>
            {
                self.templates.all[id].syntax = syntax
            }
            _ => {
                let id = self.templates.all.push(Template { scope, ..template });
                return self.in_scope(scope, |this| match syntax.declaration {
                    Declaration::Function(_) => this.add_overload(name, Callee::Template(id)),
                    _ => this.declare(name, Entity::Template(id)),
                });
            }
        }
        Ok(())
    }

    pub(super) fn instantiation_notes(&self) -> Vec<Note> {
        let instantiations = &self.templates.instantiations;
        let chain: Vec<InstantiationId> =
            std::iter::successors(self.at.instantiation, |&id| instantiations[id].parent).collect();
        let shown = chain
            .iter()
            .enumerate()
            .filter(|(index, _)| *index < SHOWN_LINKS || index + SHOWN_LINKS >= chain.len());
        let note = |(_, &id): (usize, &InstantiationId)| {
            let Instantiation {
                name,
                ref arguments,
                span,
                ..
            } = instantiations[id];
            let name = self.text(name.symbol);
            Note {
                span,
                message: format!(
                    "in `{name}{}`, instantiated here",
                    self.types.spell_arguments(arguments, &self.b.module.names)
                ),
            }
        };
        shown.map(note).collect()
    }

    /// The context in which an instance is made, before its parameters are bound.
    fn begin_instantiation(
        &mut self,
        template: TemplateId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Context> {
        let Template { name, scope, .. } = self.templates.all[template];
        self.enter_instance(name, scope, arguments, span)
    }

    pub(super) fn enter_instance(
        &mut self,
        name: Name,
        scope: ScopeId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Context> {
        let parent = self.at.instantiation;
        let depth = parent.map_or(1, |parent| self.templates.instantiations[parent].depth + 1);
        if self.templates.is_exhausted {
            return Err(Reported);
        }
        if let Err(message) = limits::INSTANTIATION_DEPTH
            .check(depth)
            .and(limits::INSTANTIATIONS.check(self.templates.instantiations.len()))
        {
            self.templates.is_exhausted = true;
            return self.muted(false, |this| this.fail(Code::TooLarge, span, message));
        }
        let instantiation = self.templates.instantiations.push(Instantiation {
            name,
            arguments: arguments.to_vec(),
            span,
            parent,
            depth,
        });
        Ok(Context {
            scope,
            horizon: u32::MAX,
            instantiation: Some(instantiation),
        })
    }

    /// Opens a scope that binds parameters, and gives all their arguments. Missing ones are taken from `defaults`.
    fn bind(
        &mut self,
        parameters: &'a [TemplateParameter],
        defaults: &'a [TemplateParameter],
        given: &[Option<TemplateArgument>],
        span: Span,
    ) -> Checked<Vec<TemplateArgument>> {
        if given.len() > parameters.len() {
            return self.fail(Code::Argument, span, "too many template arguments");
        }
        self.at.scope = self.scopes.open(Some(self.at.scope));
        let mut arguments = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let default = parameter
                .default
                .as_ref()
                .or(defaults.get(index).and_then(|first| first.default.as_ref()));
            let mut argument = match (given.get(index).copied().flatten(), default) {
                (Some(argument), _) => argument,
                (None, Some(default)) => self.template_arguments(std::slice::from_ref(default))?[0],
                (None, None) => {
                    return self.fail(Code::Argument, span, "too few template arguments");
                }
            };
            let entity = match (&mut argument, &parameter.ty) {
                (TemplateArgument::Type(ty), None) => Entity::Type(*ty, None),
                (TemplateArgument::Value(value), Some(syntax)) => {
                    let ty = self.value_type(syntax, &[])?;
                    let Some(scalar) = self
                        .lower(ty)
                        .as_scalar()
                        .filter(|scalar| !scalar.is_float())
                    else {
                        return self.fail(
                            Code::Declaration,
                            syntax.span,
                            "a template's value must be an integer, a `bool` or an enum",
                        );
                    };
                    let number = Number::int(scalar, *value as i64);
                    *value = number.as_i128();
                    let constant = self.b.module.number(number);
                    Entity::Variable(self.variables.push(Term::value(ty, constant.into(), span)))
                }
                (_, None) => {
                    return self.fail(
                        Code::Argument,
                        span,
                        format!("template argument {} must be a type", index + 1),
                    );
                }
                _ => {
                    return self.fail(
                        Code::Argument,
                        span,
                        format!("template argument {} must be a value", index + 1),
                    );
                }
            };
            if let Some(name) = parameter.name {
                self.scopes.0[self.at.scope].entries.insert(
                    name.symbol,
                    Entry {
                        entity,
                        span: name.span,
                        position: 0,
                    },
                );
            }
            arguments.push(argument);
        }
        Ok(arguments)
    }

    /// The arguments with their defaults, in the types of their parameters.
    fn complete(
        &mut self,
        id: TemplateId,
        given: &[Option<TemplateArgument>],
        span: Span,
    ) -> Checked<Vec<TemplateArgument>> {
        let Template {
            syntax,
            first,
            scope,
            ..
        } = self.templates.all[id];
        let are_all_types = given
            .iter()
            .zip(&syntax.parameters)
            .all(|(argument, parameter)| {
                matches!(argument, Some(TemplateArgument::Type(_))) && parameter.ty.is_none()
            });
        if are_all_types && given.len() == syntax.parameters.len() {
            return Ok(given.iter().flatten().copied().collect());
        }
        // A default may name the template itself.
        let context = Context {
            scope,
            horizon: u32::MAX,
            ..self.at
        };
        self.deeper(span, |this| {
            this.within(context, |this| {
                this.bind(&syntax.parameters, &first.parameters, given, span)
            })
        })
    }

    /// Does something that may ask for itself again before any instance is made.
    pub(super) fn deeper<T>(
        &mut self,
        span: Span,
        check: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.templates.completing += 1;
        let outcome = match limits::INSTANTIATION_DEPTH.check(self.templates.completing) {
            Ok(()) => check(self),
            Err(message) => self.fail(Code::TooLarge, span, message),
        };
        self.templates.completing -= 1;
        outcome
    }

    /// An instance of the template of a struct, an alias or a variable.
    pub(super) fn instantiate(
        &mut self,
        id: TemplateId,
        given: &[TemplateArgument],
        span: Span,
    ) -> Checked<Entity> {
        let given: Deduced = given.iter().copied().map(Some).collect();
        let key = (id, self.complete(id, &given, span)?);
        if let Some(known) = self.templates.instances.get(&key) {
            return Ok(known.clone());
        }
        let context = self.begin_instantiation(id, &key.1, span)?;
        self.within(context, |this| {
            let (syntax, arguments) = this.specialization(id, &key.1, span)?;
            this.bind(&syntax.parameters, &[], &arguments, span)?;
            let name = this.templates.all[id].name;
            match &syntax.declaration {
                Declaration::Variables(variables) if variables.declarators.is_empty() => {
                    let TypeKind::Struct(definition) = &variables.ty.kind else {
                        unreachable!("`subject` has seen a struct")
                    };
                    let instance = this.new_struct(Some(name.symbol), definition.span);
                    let entity = Entity::Type(Ty::Struct(instance), None);
                    this.types.structs[instance].origin = Some(id);
                    this.types.structs[instance].arguments = key.1.clone();
                    this.declare(name, entity.clone())?;
                    if definition.members.is_some() {
                        this.templates.instances.insert(key, entity.clone());
                        this.muted(false, |this| this.define_struct(instance, definition));
                    }
                    Ok(entity)
                }
                declaration => {
                    this.without_code(|this| this.declaration(declaration, Self::declare_static));
                    match this
                        .scopes
                        .find_member(this.at.scope, name.symbol, u32::MAX)
                    {
                        None | Some(Entity::Faulty) => Err(Reported),
                        Some(entity) => {
                            this.templates.instances.insert(key, entity.clone());
                            Ok(entity)
                        }
                    }
                }
            }
        })
    }

    fn instantiate_function(
        &mut self,
        id: TemplateId,
        function: &'a syntax::Function,
        deduced: &Deduced,
        span: Span,
    ) -> Checked<FunctionId> {
        let key = (id, self.complete(id, deduced, span)?);
        if let Some(Entity::Functions(known)) = self.templates.instances.get(&key)
            && let Callee::Function(function) = known[0].0
        {
            return Ok(function);
        }
        let context = self.begin_instantiation(id, &key.1, span)?;
        let arguments: Deduced = key.1.iter().copied().map(Some).collect();
        let mut instance = self.within(context, |this| {
            this.bind(
                &this.templates.all[id].syntax.parameters,
                &[],
                &arguments,
                span,
            )?;
            this.signature(function)
        })?;
        for syntax in self.templates.all[id].specializations.clone() {
            let Declaration::Function(special) = &syntax.declaration else {
                continue;
            };
            let found = self.within(context, |this| {
                Ok((
                    this.signature(special)?,
                    this.template_arguments(pattern_of(syntax).unwrap_or_default())?,
                ))
            });
            let found: Checked<_> = found;
            if let Ok((special, stated)) = found
                && key.1.starts_with(&stated)
                && have_same_parameters(&special, &instance)
                && special.result == instance.result
            {
                instance.syntax = special.syntax;
                instance.context = special.context;
            }
        }
        let function = self.functions.all.push(instance);
        self.templates.instances.insert(
            key,
            Entity::Functions(glisten_ir::smallvec![(Callee::Function(function), 0)]),
        );
        Ok(function)
    }

    /// The definitions outside its template that an instance has for a name, each with the context for reading it.
    pub(super) fn definitions_outside(
        &mut self,
        scope: ScopeId,
        name: Name,
    ) -> Vec<(&'a Declaration, Context)> {
        let Some((id, arguments)) = self.scopes.0[scope].owner.and_then(|owner| {
            Some((
                self.types.structs[owner].origin?,
                self.types.structs[owner].arguments.clone(),
            ))
        }) else {
            return Vec::new();
        };
        let arguments: Deduced = arguments.into_iter().map(Some).collect();
        let mut found = Vec::new();
        for syntax in self.templates.all[id].definitions.clone() {
            if subject(syntax).is_none_or(|(segment, _)| segment.name.symbol != name.symbol) {
                continue;
            }
            let context = self.muted(true, |this| {
                this.within(Context { scope, ..this.at }, |this| {
                    this.bind(&syntax.parameters, &[], &arguments, name.span)
                        .map(|_| this.at)
                })
            });
            found.extend(context.ok().map(|context| (&syntax.declaration, context)));
        }
        found
    }

    /// Gives the method of an instance the body that it has outside its template.
    pub(super) fn find_definition_outside(&mut self, id: FunctionId) {
        let function = &self.functions.all[id];
        let context = function.context;
        let name = function.syntax.path.last.name;
        if function.syntax.body.is_some() {
            return;
        }
        for (declaration, context) in self.within(context, |this| {
            this.definitions_outside(context.scope, name)
        }) {
            if let Declaration::Function(syntax) = declaration
                && let Ok(defined) = self.within(context, |this| this.signature(syntax))
                && have_same_parameters(&defined, &self.functions.all[id])
            {
                self.functions.all[id].syntax = syntax;
                self.functions.all[id].context = context;
            }
        }
    }
}
