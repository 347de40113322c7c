//! Spells every pure numeric op in terms of primitive ops on scalars: those whose row has an `eval`.
//!
//! Constant folding and the executor both go through here, so each op is defined once.

mod bits;
mod componentwise;
mod linear;
mod term;

use glisten_grammar::Op;
use smallvec::SmallVec;
pub use term::Term;

use crate::{Number, Scalar, Shape, ops};

/// Receives the primitive ops: an evaluator, or a builder of code.
pub trait Emit {
    type Value: Copy;
    fn constant(&self, number: Number) -> Self::Value;
    fn primitive(&self, op: Op, result: Scalar, args: &[Part<Self::Value>]) -> Self::Value;
}

#[derive(Clone, Copy, Debug)]
pub struct Part<V> {
    pub scalar: Scalar,
    pub value: V,
}

/// A numeric value's components, column by column.
#[derive(Clone, Debug)]
pub struct Operand<V> {
    pub shape: Shape,
    pub parts: SmallVec<[Part<V>; 4]>,
}

impl<V> Operand<V> {
    pub fn scalar(part: Part<V>) -> Self {
        Operand {
            shape: Shape::vector(part.scalar, 1),
            parts: smallvec::smallvec![part],
        }
    }
}

type Terms<'a, E> = SmallVec<[Term<'a, E>; 4]>;

/// The components of an op's result, or `None` if it is not a pure numeric op.
///
/// For an op that returns a struct, `result` is the shape of its first member.
pub fn expand<E: Emit>(
    emit: &E,
    op: Op,
    result: Shape,
    args: &[Operand<E::Value>],
) -> Option<SmallVec<[Part<E::Value>; 4]>> {
    let terms: SmallVec<[Terms<E>; 3]> = args
        .iter()
        .map(|arg| arg.parts.iter().map(|&part| Term { emit, part }).collect())
        .collect();
    let results: Terms<E> = if ops::row(op).componentwise {
        let component = |index: usize| {
            let pick = |arg: &Terms<'_, E>| {
                arg.get(if arg.len() == 1 { 0 } else { index })
                    .map(|term| term.part)
            };
            let args = terms
                .iter()
                .map(|arg| {
                    Some(Term {
                        emit,
                        part: pick(arg)?,
                    })
                })
                .collect::<Option<Terms<E>>>()?;
            componentwise::expand(op, result.scalar, &args)
        };
        (0..result.components() as usize)
            .map(component)
            .collect::<Option<_>>()?
    } else {
        let shapes: SmallVec<[Shape; 3]> = args.iter().map(|arg| arg.shape).collect();
        linear::expand(op, &shapes, &terms).or_else(|| bits::expand(op, result, &terms))?
    };
    Some(results.into_iter().map(|term| term.part).collect())
}
