//! What a unit takes over from the units before it as it is checked, so that their types are equal.

use glisten_base::{Id, Symbol};
use glisten_ir::{ConstId, ConstKind, Number};

use super::matching::{Comparison, Strictness};
use crate::tree::*;

impl Program {
    /// A struct that an earlier unit defined alike, and that is therefore the same type.
    pub(crate) fn earlier_struct(&self, name: Option<Symbol>, fields: &[Field]) -> Option<Ty> {
        let same_field = |(a, b): (&Field, &Field)| a.name == b.name && a.ty == b.ty;
        let mut earlier = self
            .types
            .structs
            .iter()
            .take(self.units.last()?.first_struct);
        let found = earlier.find(|(_, other)| {
            !other.is_block
                && other.name == name
                && other.fields.len() == fields.len()
                && other.fields.iter().zip(fields).all(same_field)
        });
        found.map(|(id, _)| Ty::Struct(id))
    }

    /// A `buffer_reference` type whose name the current unit has not declared.
    pub(crate) fn earlier_reference(&self, name: Symbol) -> Option<ReferenceId> {
        if self.units.len() < 2 {
            return None;
        }
        let mut earlier = self.types.references.iter();
        earlier
            .find(|(_, reference)| reference.name == name)
            .map(|(id, _)| id)
    }

    /// Whether `known` is from an earlier unit, and `block` says the same.
    pub(crate) fn repeats_earlier_block(&self, block: StructId, known: StructId) -> bool {
        let comparison = Comparison {
            left: self,
            right: self,
            strictness: Strictness::Same,
        };
        self.units
            .last()
            .is_some_and(|unit| known.index() < unit.first_struct)
            && comparison
                .types(Ty::Struct(known), Ty::Struct(block))
                .is_ok()
    }

    /// The specialization constant with this id and default, unless its name is in the current unit.
    pub(crate) fn earlier_spec_constant(
        &self,
        id: u32,
        default: Number,
        is_in_unit: impl Fn(Symbol) -> bool,
    ) -> Option<ConstId> {
        if self.units.len() < 2 {
            return None;
        }
        let module = &self.module;
        module.kept_consts.iter().copied().find(|&known| {
            matches!(module.consts[known].kind, ConstKind::Spec { id: Some(used), .. } if used == id)
                && module.default_number(known) == Some(default)
                && module.const_names.get(&known).is_some_and(|&name| !is_in_unit(name))
        })
    }
}
