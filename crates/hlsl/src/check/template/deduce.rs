//! Deduces the arguments of templates, and chooses among specializations.
//!
//! Arguments are deduced by laying a pattern of syntax over a type. That only proposes them: they stand if the pattern,
//! with them in place, then yields the type or one that it converts to.

use super::*;

impl<'a> Checker<'a> {
    /// The instance of a function template that a call would use. An error in its signature only rules it out.
    pub(in crate::check) fn deduce_call(
        &mut self,
        id: TemplateId,
        stated: &[TemplateArgument],
        arguments: &[Term],
        span: Span,
    ) -> Option<FunctionId> {
        let syntax = self.templates.all[id].syntax;
        let Declaration::Function(function) = &syntax.declaration else {
            return None;
        };
        let mut deduced = vec![None; syntax.parameters.len()];
        for (slot, &argument) in deduced.get_mut(..stated.len())?.iter_mut().zip(stated) {
            *slot = Some(argument);
        }
        // A literal has a say only where nothing else has.
        for takes_literals in [false, true] {
            for (parameter, argument) in function.parameters.iter().zip(arguments) {
                let ty = self.concrete_type(argument);
                if (ty != argument.ty) == takes_literals {
                    self.deduce(
                        &syntax.parameters,
                        &parameter.ty,
                        &parameter.dimensions,
                        ty,
                        &mut deduced,
                    );
                }
            }
        }
        self.muted(true, |this| {
            this.instantiate_function(id, function, &deduced, span)
        })
        .ok()
    }

    /// Records `template<> struct S<int>`. A definition takes the place of a declaration.
    pub(super) fn declare_exact(
        &mut self,
        id: TemplateId,
        syntax: &'a syntax::Template,
        segment: &'a Segment,
        is_defined: bool,
    ) -> Checked<()> {
        let span = segment.name.span;
        let stated = self.template_arguments(segment.arguments.as_deref().unwrap_or_default())?;
        let stated: Deduced = stated.into_iter().map(Some).collect();
        let arguments = self.complete(id, &stated, span)?;
        let known = self.templates.all[id]
            .exact
            .entry(arguments)
            .or_insert(syntax);
        if !is_defined || std::ptr::eq(*known, syntax) {
            return Ok(());
        }
        if subject(known).is_some_and(|(_, is_defined)| is_defined) {
            return self.fail(
                Code::Redeclared,
                span,
                "this specialization is already defined",
            );
        }
        *known = syntax;
        Ok(())
    }

    /// The most specific definition for some arguments, and the arguments of that.
    pub(super) fn specialization(
        &mut self,
        id: TemplateId,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<(&'a syntax::Template, Deduced)> {
        if let Some(&syntax) = self.templates.all[id].exact.get(arguments) {
            return Ok((syntax, Vec::new()));
        }
        let mut matches = Vec::new();
        for syntax in self.templates.all[id].specializations.clone() {
            let pattern = pattern_of(syntax).unwrap_or_default();
            let mut deduced = vec![None; syntax.parameters.len()];
            self.deduce_arguments(&syntax.parameters, pattern, arguments, &mut deduced);
            let yielded = self.muted(true, |this| {
                this.within(this.at, |this| {
                    this.bind(&syntax.parameters, &[], &deduced, span)?;
                    let stated: Deduced = this
                        .template_arguments(pattern)?
                        .into_iter()
                        .map(Some)
                        .collect();
                    this.complete(id, &stated, span)
                })
            });
            if yielded.is_ok_and(|yielded| yielded == arguments) {
                let size: usize = pattern.iter().map(pattern_size).sum();
                let weight = size.saturating_sub(syntax.parameters.len());
                matches.push((weight, syntax, deduced));
            }
        }
        matches.sort_by_key(|found| found.0);
        match (matches.pop(), matches.pop()) {
            (Some(best), Some(next)) if best.0 == next.0 => self.fail(
                Code::NoOverload,
                span,
                "two specializations of this template fit equally well",
            ),
            (Some((_, syntax, deduced)), _) => Ok((syntax, deduced)),
            _ => Ok((
                self.templates.all[id].syntax,
                arguments.iter().copied().map(Some).collect(),
            )),
        }
    }

    /// How much the parameters of a function template demand of their arguments.
    pub(in crate::check) fn specificity(&self, id: TemplateId) -> u32 {
        let syntax = self.templates.all[id].syntax;
        let Declaration::Function(function) = &syntax.declaration else {
            return 0;
        };
        let size: usize = function
            .parameters
            .iter()
            .map(|parameter| type_size(&parameter.ty) + 2 * parameter.dimensions.len())
            .sum();
        (size + 1024).saturating_sub(syntax.parameters.len()) as u32
    }

    fn deduce(
        &self,
        parameters: &[TemplateParameter],
        pattern: &TypeSyntax,
        dimensions: &[Option<ExprId>],
        mut ty: Ty,
        deduced: &mut Deduced,
    ) {
        for dimension in dimensions.iter().chain(&pattern.dimensions) {
            let Some(array) = self.types.as_array(ty) else {
                return;
            };
            if let (Some(id), Some(length)) = (dimension, array.length)
                && let ExprKind::Path(path) = &self.tree.exprs[*id].kind
            {
                propose(
                    parameters,
                    path,
                    TemplateArgument::Value(length.into()),
                    deduced,
                );
            }
            ty = array.element;
        }
        let TypeKind::Named(path) = &pattern.kind else {
            return;
        };
        match &path.last.arguments {
            Some(inner) => {
                self.deduce_arguments(parameters, inner, &self.arguments_of(ty), deduced)
            }
            None => propose(parameters, path, TemplateArgument::Type(ty), deduced),
        }
    }

    fn deduce_arguments(
        &self,
        parameters: &[TemplateParameter],
        patterns: &[Argument],
        arguments: &[TemplateArgument],
        deduced: &mut Deduced,
    ) {
        for (pattern, &argument) in patterns.iter().zip(arguments) {
            match (pattern, argument) {
                (Argument::Type(pattern), TemplateArgument::Type(ty)) => {
                    self.deduce(parameters, pattern, &[], ty, deduced)
                }
                (
                    Argument::Type(TypeSyntax {
                        kind: TypeKind::Named(path),
                        ..
                    }),
                    _,
                ) => propose(parameters, path, argument, deduced),
                _ => {}
            }
        }
    }

    /// The template arguments that a type was made from.
    pub(in crate::check) fn arguments_of(&self, ty: Ty) -> Vec<TemplateArgument> {
        use TemplateArgument::{Type, Value};
        match ty {
            Ty::Numeric(Numeric {
                base,
                shape: Shape::Vector(count),
            }) => vec![Type(base.ty()), Value(count.into())],
            Ty::Numeric(Numeric {
                base,
                shape: Shape::Matrix(rows, columns),
            }) => vec![Type(base.ty()), Value(rows.into()), Value(columns.into())],
            Ty::Struct(id) => self.types.structs[id].arguments.clone(),
            Ty::Object(id) => match self.types.objects[id] {
                Instance { class, number, .. } if class.kind == ObjectKind::RayQuery => {
                    vec![Value(number.into())]
                }
                Instance {
                    element, number, ..
                } => vec![Type(element), Value(number.into())],
            },
            _ => Vec::new(),
        }
    }
}

/// Gives an argument to the parameter that a path names, if it names one that has none yet.
fn propose(
    parameters: &[TemplateParameter],
    path: &syntax::Path,
    argument: TemplateArgument,
    deduced: &mut Deduced,
) {
    let Some(name) = path.as_name() else { return };
    if let Some(index) = parameters
        .iter()
        .position(|parameter| parameter.name.is_some_and(|own| own.symbol == name.symbol))
    {
        deduced[index].get_or_insert(argument);
    }
}

/// How many names and values a pattern has. Less its parameters, that tells how specific it is.
fn pattern_size(pattern: &Argument) -> usize {
    match pattern {
        Argument::Type(syntax) => type_size(syntax),
        Argument::Value(_) => 1,
    }
}

fn type_size(syntax: &TypeSyntax) -> usize {
    let inner = match &syntax.kind {
        TypeKind::Named(path) => path.last.arguments.iter().flatten().map(pattern_size).sum(),
        _ => 0,
    };
    1 + inner + 2 * syntax.dimensions.len()
}
