//! Buffer references: the blocks that they point to, and their place in other blocks.

use glisten_grammar::Decoration;
use glisten_ir::layout::{Layout as Extent, Packing};
use glisten_ir::{self as ir, Module, Scalar, TypeKind};

use super::Shared;
use crate::tree::*;

impl Shared<'_> {
    /// Fills in the struct that each reference type points to.
    pub(super) fn define_references(&mut self, module: &mut Module) {
        for reference in self.program.types.references.values() {
            let pointee = module
                .types
                .as_pointer(reference.plain)
                .map(|(_, ty)| module.types.kind(ty));
            if let (Some(block), Some(TypeKind::Struct(target))) = (reference.block, pointee) {
                let mut definition = self.lay_out_block(module, block, &reference.qualifiers);
                definition.decorations.add(Decoration::Block, &[]);
                module.types.structs[target] = definition;
            }
        }
    }
}
impl super::MemoryLayout<'_> {
    /// The layout of a block's member that is neither numeric nor an aggregate.
    pub(super) fn lay_out_leaf(
        &mut self,
        module: &mut Module,
        ty: Ty,
        packing: Packing,
    ) -> (ir::Type, Extent) {
        let types = self.types;
        // As for a short vector, a `uint` stands for each boolean.
        let is_boolean =
            |generic: &&Generic| generic.is_vector() && generic.component == Some(Scalar::Bool);
        let stored = types
            .as_generic(ty)
            .filter(is_boolean)
            .map(|generic| Generic {
                component: Some(Scalar::U32),
                ..generic.clone()
            });
        let vector = stored
            .as_ref()
            .or(types.as_generic(ty))
            .filter(|generic| generic.is_vector());
        let extent = match vector
            .and_then(|vector| vector.component.zip(module.default_number(vector.args[0])))
        {
            Some((scalar, count)) => {
                let bytes = u64::from(scalar.bytes());
                let aligned = if packing == Packing::Scalar {
                    1
                } else {
                    count.bits.clamp(1, 4).next_power_of_two()
                };
                Extent {
                    size: bytes * count.bits,
                    align: bytes * aligned,
                }
            }
            None if ty == Ty::Opaque(Opaque::AtomicCounter) => Extent { size: 4, align: 4 },
            None => Extent { size: 8, align: 8 },
        };
        match stored {
            Some(stored) => (stored.ir_type(module), extent),
            None => (types.plain(module, ty), extent),
        }
    }
}
