//! The code through which a stage calls its entry point: it reads the inputs, calls, and writes the outputs.

use super::plan::{Plan, Source};
use super::*;
use crate::check::Direction;

impl Checker<'_> {
    /// Each invocation of a hull shader makes one control point. Then the first computes the patch constants.
    pub(super) fn call_plans(&mut self, plans: &[Plan]) -> Checked<()> {
        let [control_point, constants] = plans else {
            return self.call_plan(&plans[0], None);
        };
        let invocation = self.read_built_in(BuiltIn::InvocationId, Base::Uint.vector(1));
        self.call_plan(control_point, Some(invocation))?;
        let barrier = [
            glisten_grammar::Scope::Workgroup.0,
            glisten_grammar::Scope::Invocation.0,
            0,
        ]
        .map(|number| self.uint(number));
        self.b.op(Op::ControlBarrier, ir::Type::VOID, &barrier);
        let is_first = self.compare_with(Op::IEqual, invocation, 0.0);
        self.when(is_first, |this| this.call_plan(constants, None))
    }

    fn call_plan(&mut self, plan: &Plan, vertex: Option<Value>) -> Checked<()> {
        let function = &self.functions.all[plan.function];
        let span = function.syntax.path.span;
        let mut arguments = Vec::new();
        for (parameter, source) in function.parameters.clone().iter().zip(&plan.sources) {
            let ty = parameter.ty;
            let first = match *source {
                Source::Varyings {
                    input: Some(input), ..
                } => Some(self.read_varying(input, ty, None)?),
                Source::Vertices(input) => Some(self.read_vertices(input, ty)?),
                Source::Copy(variable) => Some(self.b.load(variable)),
                Source::Stream(number) => Some(self.uint(number)),
                _ => None,
            };
            arguments.push(match (source, first) {
                (&Source::Uniform(node), _) => self.bound_term(node, ty, None, None, span),
                (Source::Place(form), _) => Term {
                    ty,
                    form: form.clone(),
                    is_writable: true,
                    span,
                },
                (_, Some(value)) if parameter.direction == Direction::In => {
                    Term::value(ty, value, span)
                }
                (_, Some(value)) => Term::variable(ty, self.temporary(value), span),
                (_, None) => {
                    let lowered = self.lower(ty);
                    Term::variable(ty, self.b.local(lowered, None), span)
                }
            });
        }
        let result = self.call_function(plan.function, None, &arguments, span)?;
        if let Some(output) = plan.result {
            self.write_varying(output, &result, vertex)?;
        }
        for (argument, source) in arguments.iter().zip(&plan.sources) {
            match *source {
                Source::Varyings {
                    output: Some(output),
                    ..
                } => self.write_varying(output, argument, vertex)?,
                Source::Copy(variable) if argument.is_writable => {
                    let value = self.load(argument)?;
                    self.b.store(variable, value);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
