//! Operators that are functions: the shader's own, and those that the library gives to its interfaces.

use glisten_preprocess::Punct;

use super::names::Found;
use super::nominal::Kind;
use super::overload::Best;
use super::*;

impl<'a> Checker<'a> {
    /// `None` if the built-in operator is left to apply, or to fail.
    pub fn slang_operator(
        &mut self,
        operator: &str,
        first: &Term,
        rest: &[Term],
        span: Span,
    ) -> Option<Checked<Term>> {
        let are_plain = matches!(first.ty, Ty::Numeric(_))
            && rest.iter().all(|term| matches!(term.ty, Ty::Numeric(_)));
        let may_be_pinned = !self.slang.pins.is_empty()
            && self.types.leaf_count(first.ty) > 1
            && matches!(operator, "<" | ">" | "<=" | ">=" | "==" | "!=");
        if are_plain && !self.slang.has_operators && !may_be_pinned {
            return None;
        }
        self.declared_operator(
            operator,
            &[std::slice::from_ref(first), rest].concat(),
            span,
        )
        .transpose()
    }

    fn declared_operator(
        &mut self,
        operator: &str,
        operands: &[Term],
        span: Span,
    ) -> Checked<Option<Term>> {
        if let (Some(left), [_, right], "&") = (operands[0].as_type(), operands, operator) {
            let right = self.type_of_term(right)?;
            let (Some(left), Some(right)) = (self.as_interface(left), self.as_interface(right))
            else {
                return self.fail(
                    Code::TypeMismatch,
                    span,
                    "only interfaces can be joined by `&`",
                );
            };
            return Ok(Some(Term::of_type(
                self.conjunction(vec![left, right], span),
                span,
            )));
        }
        if operator != "="
            && let Some(named) = operands.iter().find(|operand| operand.as_named().is_some())
        {
            return self.not_a_value(named);
        }
        if let Some(symbol) = self.names.get(&format!("operator{operator}"))
            && let Some((best, is_method)) = self.best_operator(Name { symbol, span }, operands)?
        {
            let is_library = self.slang.decls[self.callable(best.function).decl]
                .module
                .is_none();
            let shapes: Option<Vec<Shape>> = operands
                .iter()
                .map(|operand| self.types.numeric(operand.ty).map(|own| own.shape))
                .collect();
            let is_built_in =
                shapes.is_some_and(|shapes| shapes[0].join(shapes[shapes.len() - 1]).is_some());
            let keeps_choice =
                self.pinned(symbol).is_some() && self.types.leaf_count(operands[0].ty) > 1;
            if !is_built_in || keeps_choice || (best.cost == 0 && !is_library) {
                self.pin(symbol, best.function);
                return self
                    .invoke(
                        best.function,
                        is_method.then_some(&operands[0]),
                        &operands[usize::from(is_method)..],
                        span,
                    )
                    .map(Some);
            }
        }
        if let Some(result) = self.pointer_operator(operator, operands, span)? {
            return Ok(Some(result));
        }
        let is_assignment =
            operator.ends_with('=') && !matches!(operator, "==" | "!=" | "<=" | ">=");
        for operand in operands {
            if !is_assignment && self.is_some_number(operand.ty) {
                return Err(Reported);
            }
        }
        Ok(None)
    }

    /// With whether it is a method of the first operand.
    fn best_operator(&mut self, name: Name, operands: &[Term]) -> Checked<Option<(Best, bool)>> {
        let mut functions = match self.look_up(name, false)? {
            Found::Hits(hits) => hits,
            _ => Vec::new(),
        };
        let is_static = |this: &Self, hit: &Hit| {
            this.slang.decls[hit.decl].owner.is_none()
                || this.slang.decls[hit.decl]
                    .item
                    .modifiers
                    .has(Modifier::Static)
        };
        let mut methods = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            for hit in self.find_members(operand.ty, name.symbol) {
                if is_static(self, &hit) {
                    functions.push(hit);
                } else if index == 0 {
                    methods.push(hit);
                }
            }
        }
        functions.retain(|hit| is_static(self, hit));
        // Operators on an archetype that is a built-in scalar wait for its instances.
        if self.is_some_number(operands[0].ty)
            || self.is_some_number(operands[operands.len() - 1].ty)
        {
            functions.retain(|hit| self.slang.decls[hit.decl].module.is_some());
        }
        let callees = |hits| Callees {
            name,
            hits,
            receiver: None,
            stated: None,
            may_be_built_in: false,
        };
        let method = self.choose_callee(&callees(methods), &operands[1..], name.span)?;
        let function = self.choose_callee(&callees(functions), operands, name.span)?;
        Ok(match (method, function) {
            (Some(method), Some(function)) if function.cost < method.cost => {
                Some((function, false))
            }
            (Some(method), _) => Some((method, true)),
            (None, function) => function.map(|function| (function, false)),
        })
    }

    /// `++` and `--`
    pub(super) fn slang_step(
        &mut self,
        op: Punct,
        operand: ExprId,
        is_prefix: bool,
        span: Span,
    ) -> Checked<Term> {
        let place = self.expression(operand)?;
        if matches!(place.ty, Ty::Struct(_))
            && let Some(symbol) = self.names.get(&format!("operator{}", op.text()))
        {
            let name = Name { symbol, span };
            let Found::Hits(mut hits) = self.look_up(name, false)? else {
                return self
                    .step_place(op, place, span)
                    .map(|both| if is_prefix { both.0 } else { both.1 });
            };
            hits.retain(|hit| {
                !self.has_attribute(
                    self.slang.decls[hit.decl].item,
                    if is_prefix { "__postfix" } else { "__prefix" },
                )
            });
            if !self.is_kind(place.ty, Kind::Archetype) {
                return self.call_callees(
                    &Callees {
                        name,
                        hits,
                        receiver: None,
                        stated: None,
                        may_be_built_in: false,
                    },
                    &[place],
                    span,
                );
            }
        }
        let (new, old) = self.step_place(op, place, span)?;
        Ok(if is_prefix { new } else { old })
    }
}
