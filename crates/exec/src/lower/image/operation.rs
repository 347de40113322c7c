//! What an image instruction asks for, apart from the shader that it stands in.

use std::ops::{Index, IndexMut};

use glisten_grammar::Dim;
use glisten_ir::Scalar;

use super::texel::Place;
use crate::Kind;
use crate::lower::pointer::{halves, joined};
use crate::lower::scalars::{Scalars, Word};
use crate::lower::{Lowered, Words};
use crate::routine::row;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Action {
    /// Also a fetch.
    Read,
    Write,
    Sample,
    Gather,
    QueryLod,
}

#[derive(Clone, Copy)]
pub enum Role {
    /// Within a layer, and after any projection. To sample a cube, a direction.
    Coordinates,
    Layer,
    Lod,
    Sample,
    /// One for each axis, or for a gather perhaps four pairs.
    Offsets,
    Reference,
    /// The change of each coordinate across the quad, and then down it.
    Gradients,
    Bias,
    MinLod,
    /// The one to gather.
    Component,
    /// The one to write.
    Texel,
}

const ROLES: usize = Role::Texel as usize + 1;

/// All that the code of an instruction depends on, but for the kinds of its view and sampler.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operation {
    pub(super) action: Action,
    pub(super) dim: Dim,
    /// The type of each component of the result.
    pub(super) result: Scalar,
    /// For each role: how many scalars it has, and their type.
    shapes: [(u8, Scalar); ROLES],
}

impl Operation {
    pub(super) fn new(action: Action, dim: Dim, result: Scalar, operands: &Operands) -> Operation {
        let shape = |words: &Words| {
            (
                words.len() as u8,
                words.first().map_or(Scalar::U32, |word| word.scalar()),
            )
        };
        Operation {
            action,
            dim,
            result,
            shapes: operands.0.each_ref().map(shape),
        }
    }

    pub(super) fn axes(&self) -> usize {
        axes(self.dim)
    }

    pub fn is_served_by(&self, kind: Kind) -> bool {
        kind.view.is_some()
            && (kind.sampler.is_some() || matches!(self.action, Action::Read | Action::Write))
    }

    /// Refuses what cannot be done to a kind of view.
    pub(super) fn check(&self, s: &Scalars, kind: Kind) -> Lowered<()> {
        if self.action == Action::Write
            && let Some(view) = kind.view
        {
            if view.format.channel('E').is_some() {
                return Err(s.unsupported("writing to an image with a shared exponent"));
            } else if view.format.is_compressed() {
                return Err(s.unsupported("writing to a compressed image"));
            }
        }
        Ok(())
    }

    pub fn result_rows(&self) -> usize {
        match self.action {
            Action::Write => 0,
            _ => 4 * rows_of(self.result),
        }
    }

    /// All those of a call.
    pub fn rows(&self) -> usize {
        let operand_rows = |&(count, scalar): &(u8, Scalar)| usize::from(count) * rows_of(scalar);
        row::OPERANDS
            + self
                .result_rows()
                .max(self.shapes.iter().map(operand_rows).sum())
    }
}

/// How many coordinates name a texel within one layer.
pub fn axes(dim: Dim) -> usize {
    match dim {
        Dim::D1 | Dim::Buffer => 1,
        Dim::D3 => 3,
        _ => 2,
    }
}

/// The scalars in each [`Role`]; none where the instruction lacks it.
#[derive(Clone, Default)]
pub struct Operands<'a, 'm>([Words<'a, 'm>; ROLES]);

impl<'a, 'm> Operands<'a, 'm> {
    pub fn get(&self, role: Role) -> Option<Word<'a, 'm>> {
        self[role].first().copied()
    }

    /// Entry `index` of the offsets, as an `i32`. It is zero where there is none.
    pub fn offset(&self, s: &'a Scalars<'m>, index: usize) -> Word<'a, 'm> {
        let given = self[Role::Offsets].get(index).copied();
        given.unwrap_or_else(|| s.number(Scalar::I32, 0))
    }

    /// The texel that integer coordinates name.
    pub fn place(&self, s: &'a Scalars<'m>) -> Place<'a, 'm> {
        let zero = s.u32(0);
        let mut position = [zero; 3];
        for (axis, &coordinate) in self[Role::Coordinates].iter().enumerate() {
            position[axis] = coordinate + self.offset(s, axis).as_unsigned();
        }
        Place {
            position,
            layer: self.get(Role::Layer).unwrap_or(zero),
            level: self.get(Role::Lod).unwrap_or(zero),
            sample: self.get(Role::Sample).unwrap_or(zero),
        }
    }

    pub fn to_rows(&self) -> impl Iterator<Item = Word<'a, 'm>> {
        self.0.iter().flatten().copied().flat_map(to_rows)
    }

    pub fn from_rows(operation: &Operation, mut rows: impl Iterator<Item = Word<'a, 'm>>) -> Self {
        Operands(
            operation
                .shapes
                .map(|(count, scalar)| (0..count).map(|_| from_rows(scalar, &mut rows)).collect()),
        )
    }
}

impl<'a, 'm> Index<Role> for Operands<'a, 'm> {
    type Output = Words<'a, 'm>;

    fn index(&self, role: Role) -> &Self::Output {
        &self.0[role as usize]
    }
}

impl IndexMut<Role> for Operands<'_, '_> {
    fn index_mut(&mut self, role: Role) -> &mut Self::Output {
        &mut self.0[role as usize]
    }
}

fn rows_of(scalar: Scalar) -> usize {
    scalar.bits().div_ceil(32) as usize
}

/// The bits of a scalar, as one `u32` or two.
pub fn to_rows<'a, 'm>(word: Word<'a, 'm>) -> Words<'a, 'm> {
    match rows_of(word.scalar()) {
        1 => [word.as_unsigned().convert(Scalar::U32)][..].into(),
        _ => halves(word.as_unsigned())[..].into(),
    }
}

pub fn from_rows<'a, 'm: 'a>(
    scalar: Scalar,
    rows: &mut impl Iterator<Item = Word<'a, 'm>>,
) -> Word<'a, 'm> {
    let mut next = || rows.next().expect("the call has the rows of its operation");
    match rows_of(scalar) {
        1 => next().convert(scalar.unsigned()).bitcast(scalar),
        _ => joined([next(), next()]).bitcast(scalar),
    }
}
