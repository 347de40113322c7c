//! Buffer references: the blocks that they point to.

use glisten_grammar::Decoration;
use glisten_ir::{Module, TypeKind};

use super::Shared;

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
