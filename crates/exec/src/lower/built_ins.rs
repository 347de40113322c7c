//! The built-in inputs of a compute shader, from the invocation's index and the dispatch's parameters.

use glisten_grammar::{BuiltIn, ExecutionMode};
use glisten_ir::*;

use super::Lowered;
use super::pointer::{Pointer, fixed_word};
use super::scalars::{Scalars, Word};
use crate::kernel::{PARAMETERS, parameter};

/// An invocation's place in its workgroup, subgroup and quad.
#[derive(Clone, Copy)]
pub struct Invocation<'a, 'm> {
    pub s: &'a Scalars<'m>,
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
}

impl<'a, 'm> Invocation<'a, 'm> {
    pub(super) fn index(&self) -> Word<'a, 'm> {
        self.s.word(
            Scalar::U32,
            self.s
                .inst(ops::INVOCATION_INDEX, Type::U32, Operands::new()),
        )
    }

    /// Its index in the workgroup's grid. Where derivatives are taken in squares, each quad is dealt one.
    fn local_index(&self) -> Word<'a, 'm> {
        let index = self.index();
        let width = i64::from(self.workgroup_size[0]);
        if !self.s.module().entry_points[0]
            .modes
            .has(ExecutionMode::DerivativeGroupQuadsKHR)
        {
            return index;
        }
        let within = index % (2 * width);
        let first = index / (2 * width) * (2 * width);
        first + (within >> 1 & 1) * width + (within >> 2) * 2 + (within & 1)
    }

    /// The invocation's index within its subgroup.
    pub(super) fn lane(&self) -> Word<'a, 'm> {
        self.index() % i64::from(self.subgroup_size)
    }

    /// One word of a ballot of the subgroup's lanes below `limit`.
    pub(super) fn lanes_below(&self, limit: Word<'a, 'm>, word: u32) -> Word<'a, 'm> {
        let count = (limit.as_signed().min(i64::from(self.subgroup_size)) - i64::from(32 * word))
            .clamp(0, 32);
        count
            .equals(32)
            .select(self.s.u32(u32::MAX), (self.s.u32(1) << count) - 1)
    }

    /// The component that `pointer` points to.
    pub(super) fn built_in(&self, built_in: BuiltIn, pointer: &Pointer) -> Lowered<Word<'a, 'm>> {
        let component = |index| {
            self.component(built_in, index).ok_or_else(|| {
                self.s
                    .unsupported(format_args!("the built-in {built_in:?}"))
            })
        };
        let Some(&(index, _)) = pointer.terms.first() else {
            return component((pointer.offset / 4).min(3) as u32);
        };
        (1..4).try_fold(component(0)?, |chosen, at| {
            Ok(self
                .s
                .word(Scalar::U32, index)
                .equals(i64::from(at))
                .select(component(at)?, chosen))
        })
    }

    fn component(&self, built_in: BuiltIn, index: u32) -> Option<Word<'a, 'm>> {
        let sizes = self.workgroup_size;
        let subgroup_size = self.subgroup_size;
        let axis = index.min(2);
        let size = i64::from(sizes[axis as usize]);
        let [within, above] = [&sizes[..axis as usize], &sizes[axis as usize + 1..]]
            .map(|sizes| i64::from(sizes.iter().product::<u32>()));
        let below = |extra: i64| self.lanes_below(self.lane() + extra, index);
        Some(match built_in {
            BuiltIn::LocalInvocationIndex => self.local_index(),
            BuiltIn::LocalInvocationId if size == 1 => self.s.u32(0),
            BuiltIn::LocalInvocationId if above == 1 => self.local_index() / within,
            BuiltIn::LocalInvocationId => self.local_index() / within % size,
            BuiltIn::WorkgroupId => {
                fixed_word(self.s, PARAMETERS, parameter::WORKGROUP_ID + 4 * axis)
            }
            BuiltIn::NumWorkgroups => {
                fixed_word(self.s, PARAMETERS, parameter::WORKGROUP_COUNT + 4 * axis)
            }
            BuiltIn::WorkgroupSize => self.s.u32(size as u32),
            BuiltIn::GlobalInvocationId => {
                self.component(BuiltIn::WorkgroupId, axis)? * size
                    + self.component(BuiltIn::LocalInvocationId, axis)?
            }
            BuiltIn::SubgroupSize => self.s.u32(subgroup_size),
            BuiltIn::NumSubgroups => self
                .s
                .u32(sizes.iter().product::<u32>().div_ceil(subgroup_size)),
            BuiltIn::SubgroupId => self.index() / i64::from(subgroup_size),
            BuiltIn::SubgroupLocalInvocationId => self.lane(),
            BuiltIn::SubgroupLtMask => below(0),
            BuiltIn::SubgroupLeMask => below(1),
            BuiltIn::SubgroupEqMask => below(0) ^ below(1),
            BuiltIn::SubgroupGeMask => below(0) ^ below(64),
            BuiltIn::SubgroupGtMask => below(1) ^ below(64),
            BuiltIn::DeviceIndex => self.s.u32(0),
            _ => return None,
        })
    }
}
