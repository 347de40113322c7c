//! Chooses among the functions that have one name: the one whose arguments cost least to convert.

use glisten_base::{Code, Span};

use super::{Checker, Direction, Term};
use crate::Checked;
use crate::scope::{Callee, Entity, FunctionId, Overloads};
use crate::syntax::Path;
use crate::types::{TemplateArgument, Ty};

/// Less is better, field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub cost: u64,
    /// 0 for a function that is no template.
    generality: u32,
    lacks_body: bool,
}

pub(super) struct Candidate {
    pub function: FunctionId,
    pub rank: Rank,
}

impl<'a> Checker<'a> {
    /// The functions that can take some arguments, the best first.
    pub(super) fn candidates(
        &mut self,
        overloads: &Overloads,
        stated: Option<&[TemplateArgument]>,
        arguments: &[Term],
        span: Span,
    ) -> Vec<Candidate> {
        let mut found: Vec<Candidate> = Vec::new();
        for &(callee, _) in overloads {
            let (function, generality) = match callee {
                Callee::Function(_) if stated.is_some() => continue,
                Callee::Function(function) => (function, 0),
                Callee::Template(template) => {
                    match self.deduce_call(template, stated.unwrap_or_default(), arguments, span) {
                        Some(function) => (function, u32::MAX - self.specificity(template)),
                        None => continue,
                    }
                }
            };
            if let Some(cost) = self.call_cost(function, arguments)
                && found.iter().all(|other| other.function != function)
            {
                let lacks_body =
                    self.functions.all[function].syntax.body.is_none() && generality > 0;
                found.push(Candidate {
                    function,
                    rank: Rank {
                        cost,
                        generality,
                        lacks_body,
                    },
                });
            }
        }
        found.sort_by_key(|candidate| candidate.rank);
        found
    }

    /// Adds the functions of a name in the namespaces of the arguments' types, unless the name is a method's.
    pub(super) fn with_associated(
        &self,
        overloads: &Overloads,
        path: &Path,
        arguments: &[Term],
    ) -> Overloads {
        let mut all = overloads.clone();
        let is_method = |overload: &(Callee, u32)| {
            let Callee::Function(id) = overload.0 else {
                return false;
            };
            let home = self.functions.all[id].context.scope;
            self.scopes.0[home].owner.is_some()
        };
        if path.is_qualified() || overloads.iter().any(is_method) {
            return all;
        }
        for argument in arguments {
            let home = match argument.ty {
                Ty::Struct(id) => self.types.structs[id].scope,
                Ty::Enum(id) => self.types.enums[id].scope,
                _ => continue,
            };
            for scope in self
                .scopes
                .enclosing(home)
                .filter(|&scope| scope != self.root && self.scopes.0[scope].owner.is_none())
            {
                if let Some(Entity::Functions(more)) =
                    self.scopes
                        .find_member(scope, path.last.name.symbol, self.at.horizon)
                {
                    all.extend(more);
                    break;
                }
            }
        }
        all
    }

    fn call_cost(&self, function: FunctionId, arguments: &[Term]) -> Option<u64> {
        let parameters = &self.functions.all[function].parameters;
        if parameters
            .get(arguments.len()..)?
            .iter()
            .any(|parameter| parameter.default.is_none())
        {
            return None;
        }
        let mut sum = 0u64;
        for (parameter, argument) in parameters.iter().zip(arguments) {
            if parameter.direction != Direction::Out {
                sum = sum.saturating_add(self.conversion_cost(argument.ty, parameter.ty)?);
            }
            if parameter.direction != Direction::In {
                // A derived struct is passed as its base, so nothing is converted on the way back.
                let is_base = match (argument.ty, parameter.ty) {
                    (Ty::Struct(own), Ty::Struct(base)) => {
                        self.types.path_to_base(own, base).is_some()
                    }
                    _ => false,
                };
                sum = sum.saturating_add(if is_base {
                    0
                } else {
                    self.conversion_cost(parameter.ty, argument.ty)?
                });
            }
        }
        Some(sum)
    }

    pub(super) fn best(
        &mut self,
        name: &str,
        overloads: &Overloads,
        candidates: &[Candidate],
        arguments: &[Term],
        span: Span,
    ) -> Checked<FunctionId> {
        if let [first, rest @ ..] = candidates
            && rest.first().is_none_or(|second| second.rank != first.rank)
        {
            return Ok(first.function);
        }
        let given = self.spell_types(arguments);
        let declared_at = |function: FunctionId| self.functions.all[function].syntax.path.span;
        let error = match candidates {
            [first, second, ..] => {
                let message = format!("the call `{name}({given})` is ambiguous");
                let error = Code::NoOverload
                    .error(span, message)
                    .note(declared_at(first.function), "it may mean this");
                error.note(declared_at(second.function), "or this")
            }
            _ => {
                let mut error = Code::NoOverload
                    .error(span, format!("no overload of `{name}` takes `({given})`"));
                for overload in overloads.iter().take(8) {
                    let place = match overload.0 {
                        Callee::Function(function) => declared_at(function),
                        Callee::Template(template) => self.templates.all[template].name.span,
                    };
                    error = error.note(place, "a candidate");
                }
                error
            }
        };
        Err(self.report(error))
    }

    pub fn spell_types(&mut self, terms: &[Term]) -> String {
        let mut names = Vec::new();
        for term in terms {
            let ty = if let Ty::Numeric(numeric) = term.ty
                && numeric.base.is_literal()
            {
                self.concrete_type(term)
            } else {
                term.ty
            };
            names.push(self.spell(ty));
        }
        names.join(", ")
    }

    fn methods(&self, ty: Ty, name: &str) -> Option<Overloads> {
        let Ty::Struct(id) = ty else { return None };
        match self.scopes.find_member(
            self.types.structs[id].scope,
            self.names.get(name)?,
            u32::MAX,
        )? {
            Entity::Functions(overloads) => Some(overloads),
            _ => None,
        }
    }

    /// The result of an operator that the shader defines for its operands, if it defines one.
    pub(super) fn overloaded_operator(
        &mut self,
        operator: &str,
        first: &Term,
        rest: &[Term],
        span: Span,
    ) -> Option<Checked<Term>> {
        if self.is_slang() {
            return self.slang_operator(operator, first, rest, span);
        }
        if !rest
            .iter()
            .chain([first])
            .any(|term| matches!(term.ty, Ty::Struct(_)))
        {
            return None;
        }
        let name = format!("operator{operator}");
        if let Some(methods) = self.methods(first.ty, &name) {
            let candidates = self.candidates(&methods, None, rest, span);
            let function = self.best(&name, &methods, &candidates, rest, span);
            return Some(
                function.and_then(|function| self.call_function(function, Some(first), rest, span)),
            );
        }
        let Entity::Functions(overloads) =
            self.scopes
                .find(self.at.scope, self.names.get(&name)?, self.at.horizon)?
        else {
            return None;
        };
        let operands = [std::slice::from_ref(first), rest].concat();
        let mut candidates = self.candidates(&overloads, None, &operands, span);
        candidates.retain(|candidate| self.functions.all[candidate.function].owner.is_none());
        candidates.first()?;
        let function = self.best(&name, &overloads, &candidates, &operands, span);
        Some(function.and_then(|function| self.call_function(function, None, &operands, span)))
    }

    /// The method that takes a struct nearest to a type.
    pub(super) fn conversion_operator(&self, from: Ty, to: Ty) -> Option<FunctionId> {
        let cost = |overload: &(Callee, u32)| {
            let Callee::Function(function) = overload.0 else {
                return None;
            };
            let result = self.functions.all[function].result;
            let cost = if matches!(result, Ty::Struct(_)) {
                (result == to).then_some(0)
            } else {
                self.conversion_cost(result, to)
            };
            Some((cost?, function))
        };
        self.methods(from, "operator")?
            .iter()
            .filter_map(cost)
            .min()
            .map(|(_, function)| function)
    }
}
