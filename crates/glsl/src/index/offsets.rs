//! Where the members of blocks, and of the structs in them, lie.

use glisten_base::{HashSet, Span};
use glisten_grammar::Decoration;
use glisten_ir::{self as ir, Module, TypeKind};

use crate::memory_layout::MemoryLayout;
use crate::tree::*;

struct Offsets<'a> {
    types: &'a Types,
    module: &'a Module,
    /// The structs that have been visited, as they are laid out.
    seen: HashSet<ir::Type>,
    found: Vec<(Span, u64)>,
}

impl Program {
    pub(super) fn member_offsets(&self) -> Vec<(Span, u64)> {
        let mut module = self.module.clone();
        let mut layout = MemoryLayout::new(&self.types, &self.dialect, self.hlsl_offsets);
        let mut blocks = Vec::new();
        for (id, qualifiers) in self.blocks_in_memory() {
            if !self.types.contains(Ty::Struct(id), &|ty| ty == Ty::Error) {
                let block = layout.block(&mut module, id, qualifiers, &mut Vec::new());
                blocks.push((id, block));
            }
        }
        let mut offsets = Offsets {
            types: &self.types,
            module: &module,
            seen: HashSet::default(),
            found: Vec::new(),
        };
        for (id, block) in &blocks {
            offsets.visit(*id, block);
        }
        offsets.found
    }

    fn blocks_in_memory(&self) -> Vec<(StructId, &Qualifiers)> {
        let mut blocks = Vec::new();
        for &global in &self.globals {
            let Var { ty, qualifiers, .. } = &self.vars[global];
            if let Ty::Struct(id) = self.types.without_arrays(*ty)
                && self.types.structs[id].is_block
                && matches!(
                    qualifiers.storage,
                    Storage::Uniform | Storage::Buffer | Storage::Shared
                )
            {
                blocks.push((id, qualifiers));
            }
        }
        for reference in self.types.references.values() {
            blocks.extend(reference.block.map(|id| (id, &reference.qualifiers)));
        }
        // Without SPIR-V, the driver chooses the layout of a block that names none.
        blocks.retain(|(_, qualifiers)| {
            let packing = qualifiers.last_of(Layout::PACKINGS);
            self.dialect.client.is_some()
                || matches!(packing, Some(Layout::Std140 | Layout::Std430))
        });
        blocks
    }
}

impl Offsets<'_> {
    fn visit(&mut self, id: StructId, laid_out: &ir::Struct) {
        for (field, member) in self.types.structs[id].fields.iter().zip(&laid_out.members) {
            if let Some(offset) = member.decorations.literal(Decoration::Offset) {
                self.found.push((field.span, offset.into()));
            }
            let element = self.module.types.without_arrays(member.ty);
            if let Ty::Struct(inner) = self.types.without_arrays(field.ty)
                && let TypeKind::Struct(placed) = self.module.types.kind(element)
                && self.seen.insert(element)
            {
                self.visit(inner, &self.module.types.structs[placed]);
            }
        }
    }
}
