//! Expressions to watch, and the conditions of breakpoints: the syntax that GLSL, HLSL and Slang share.

mod arithmetic;
mod functions;
mod identity;
mod parse;

use glisten_device::observe::Variable;
use glisten_ir::expand::{Operand, Part};
use glisten_ir::{Number, Scalar, Shape, SmallVec};
pub use parse::parse;

use crate::variables::{Named, Numbers, View};

pub type Evaluated<T> = Result<T, String>;

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Literal(Number),
    Name(String),
    Member(Box<Expression>, String),
    Index(Box<[Expression; 2]>),
    Call(String, Vec<Expression>),
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    Choice(Box<[Expression; 3]>),
}

pub enum Found {
    Variable(Named),
    Numbers(Numbers),
}

impl View<'_, '_, '_, '_> {
    pub fn evaluate(&mut self, expression: &Expression) -> Evaluated<Found> {
        Ok(Found::Numbers(match expression {
            Expression::Literal(number) => arithmetic::scalar(*number),
            Expression::Name(name) => {
                let found = self.find(name).map(Found::Variable);
                let found = found.or_else(|| self.built_in(name).map(Found::Numbers));
                return found.ok_or_else(|| format!("there is no variable `{name}` here"));
            }
            Expression::Member(whole, name) => return self.member(whole, name),
            Expression::Index(operands) => return self.element(&operands[0], &operands[1]),
            Expression::Call(name, arguments) => {
                let arguments = arguments.iter().map(|argument| self.compute(argument));
                let arguments = arguments.collect::<Evaluated<Vec<_>>>()?;
                functions::call(name, arguments)?
            }
            Expression::Unary(operator, operand) => {
                arithmetic::unary(operator, &self.compute(operand)?)?
            }
            Expression::Binary(operator @ ("&&" | "||"), operands) => {
                let holds = if *operator == "||" {
                    self.holds(&operands[0])? || self.holds(&operands[1])?
                } else {
                    self.holds(&operands[0])? && self.holds(&operands[1])?
                };
                arithmetic::scalar(Number::new(Scalar::Bool, holds.into()))
            }
            Expression::Binary(operator, operands) => {
                let left = self.compute(&operands[0])?;
                let right = self.compute(&operands[1])?;
                arithmetic::binary(operator, left, right, self.language())?
            }
            Expression::Choice(operands) => {
                let chosen = if self.holds(&operands[0])? { 1 } else { 2 };
                return self.evaluate(&operands[chosen]);
            }
        }))
    }

    pub fn compute(&mut self, expression: &Expression) -> Evaluated<Numbers> {
        match self.evaluate(expression)? {
            Found::Variable(named) => self.numbers(named.variable),
            Found::Numbers(numbers) => Ok(numbers),
        }
    }

    /// A vector holds if all of its components do.
    pub fn holds(&mut self, condition: &Expression) -> Evaluated<bool> {
        let numbers = arithmetic::convert(&self.compute(condition)?, Scalar::Bool);
        Ok(numbers.parts.iter().all(|part| part.value.bits != 0))
    }

    pub fn text_of(&mut self, found: &Found) -> String {
        match found {
            Found::Variable(named) => self.summary(named.variable),
            Found::Numbers(numbers) => crate::variables::spell(numbers),
        }
    }

    /// Gives a variable a value, converted as a constructor would.
    pub fn assign(&mut self, variable: Variable, value: &Expression) -> Evaluated<()> {
        let shape = variable
            .ty()
            .shape()
            .ok_or("only scalars, vectors and matrices can be set")?;
        let value = functions::construct(shape, &[self.compute(value)?])?;
        self.store(variable, &value.parts)
            .ok_or_else(|| "that variable cannot be set".into())
    }

    fn store(&mut self, variable: Variable, parts: &[Part<Number>]) -> Option<()> {
        let Some(count) = self.workgroup.part_count(variable) else {
            return self
                .workgroup
                .write(variable, self.invocation, parts[0].value.bits);
        };
        for (index, parts) in (0..).zip(parts.chunks(parts.len() / count as usize)) {
            let part = self.workgroup.part(variable, index)?;
            self.store(part, parts)?;
        }
        Some(())
    }

    fn member(&mut self, whole: &Expression, name: &str) -> Evaluated<Found> {
        let no_component = || format!("there is no component `{name}`");
        let named = match self.evaluate(whole)? {
            Found::Variable(named) => named,
            Found::Numbers(Operand { shape, parts }) => {
                let indices = swizzle(shape, name).ok_or_else(no_component)?;
                return Ok(vector(
                    indices.iter().map(|&index| parts[index as usize]).collect(),
                ));
            }
        };
        let Some(shape) = named.variable.ty().shape() else {
            let mut members = self.members(named.variable).into_iter();
            let member = members.find(|member| member.name == name);
            let missing = || format!("`{}` has no member `{name}`", named.name);
            return member.map(Found::Variable).ok_or_else(missing);
        };
        // The other components may be uninitialized.
        let mut parts = SmallVec::new();
        for index in swizzle(shape, name).ok_or_else(no_component)? {
            let part = self.workgroup.part(named.variable, index);
            parts.extend(self.numbers(part.unwrap_or(named.variable))?.parts);
        }
        Ok(vector(parts))
    }

    fn element(&mut self, whole: &Expression, index: &Expression) -> Evaluated<Found> {
        let whole = self.evaluate(whole)?;
        let index = match &self.compute(index)?.parts[..] {
            [only] if only.scalar.is_integer() => only.value.as_i128(),
            _ => return Err("an index is an integer".into()),
        };
        let position = u32::try_from(index).ok();
        let found = position.and_then(|position| match whole {
            Found::Variable(named) => {
                let whole = self.followed(named.variable);
                self.part(whole, position).map(Found::Variable)
            }
            Found::Numbers(Operand { shape, parts }) => {
                let shape = shape.element();
                let parts = parts
                    .chunks(shape.rows.into())
                    .nth(position as usize)?
                    .into();
                Some(Found::Numbers(Operand { shape, parts }))
            }
        });
        found.ok_or_else(|| format!("there is no element {index}"))
    }
}

/// The components that some letters name.
fn swizzle(shape: Shape, letters: &str) -> Option<Vec<u32>> {
    if shape.is_matrix() || letters.len() > 4 {
        return None;
    }
    let pick = |letter| {
        let index = ["xyzw", "rgba", "stpq"]
            .iter()
            .find_map(|set| set.find(letter))?;
        (index < shape.rows.into()).then_some(index as u32)
    };
    letters.chars().map(pick).collect()
}

fn vector(parts: SmallVec<[Part<Number>; 4]>) -> Found {
    let shape = Shape::vector(parts[0].scalar, parts.len() as u8);
    Found::Numbers(Operand { shape, parts })
}
