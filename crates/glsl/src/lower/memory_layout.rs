//! Gives the types in uniform and buffer blocks their offsets and strides.

use glisten_base::Diagnostic;
use glisten_grammar::Decoration;
use glisten_ir::layout::{Layout as Extent, Major, Packing, round_up};
use glisten_ir::{self as ir, Decorations, Module, Scalar, TypeKind};

use super::Shared;
use super::globals::decorate;
use crate::tree::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Rules {
    packing: Packing,
    major: Major,
}

impl Rules {
    fn overridden_by(self, qualifiers: &Qualifiers) -> Rules {
        let packing = match qualifiers.last_of(Layout::PACKINGS) {
            Some(Layout::Std140) => Packing::Std140,
            Some(Layout::Std430) => Packing::Std430,
            Some(Layout::Scalar) => Packing::Scalar,
            _ => self.packing,
        };
        let major = qualifiers
            .last_of(Layout::MAJORS)
            .map(|id| if id == Layout::RowMajor { Major::Row } else { Major::Column });
        Rules { packing, major: major.unwrap_or(self.major) }
    }
}

impl Shared<'_> {
    pub(super) fn lay_out_block(
        &mut self,
        module: &mut Module,
        id: StructId,
        block: &Qualifiers,
    ) -> ir::Struct {
        let is_uniform_buffer =
            block.storage == Storage::Uniform && block.layout(Layout::PushConstant).is_none();
        let defaults = Rules {
            packing: if is_uniform_buffer { Packing::Std140 } else { Packing::Std430 },
            major: Major::Column,
        };
        self.lay_out_struct(module, id, defaults.overridden_by(block), block).0
    }

    fn lay_out(&mut self, module: &mut Module, ty: Ty, rules: Rules) -> (ir::Type, Extent) {
        match ty {
            Ty::Numeric(shape) => {
                // A boolean has no defined bits, so blocks hold a `uint` in its place.
                let shape = if shape.scalar == Scalar::Bool { shape.with(Scalar::U32) } else { shape };
                (shape.ty(), rules.packing.numeric(shape, rules.major))
            }
            Ty::Array(id) => {
                let Array { element, length } = self.program.types.arrays[id];
                let (element, extent) = self.lay_out(module, element, rules);
                let count =
                    length.and_then(|length| module.default_number(length)).map_or(0, |count| count.bits);
                let stride = Some(rules.packing.stride(extent) as u32);
                (
                    module.types.intern(TypeKind::Array { element, length, stride }),
                    rules.packing.array(extent, count),
                )
            }
            Ty::Struct(id) => self.laid_out.get(&(id, rules)).copied().unwrap_or_else(|| {
                let (definition, extent) = self.lay_out_struct(module, id, rules, &Qualifiers::default());
                *self.laid_out.entry((id, rules)).or_insert((module.types.add_struct(definition), extent))
            }),
            _ => self.lay_out_leaf(module, ty, rules.packing),
        }
    }

    fn lay_out_struct(
        &mut self,
        module: &mut Module,
        id: StructId,
        rules: Rules,
        block: &Qualifiers,
    ) -> (ir::Struct, Extent) {
        let source = &self.program.types.structs[id];
        let (mut members, mut end, mut strictest) = (Vec::with_capacity(source.fields.len()), 0u64, 1);
        for field in &source.fields {
            let rules = rules.overridden_by(&field.qualifiers);
            let (ty, extent) = self.lay_out(module, field.ty, rules);
            let offset = self.place_member(field, block, end, extent);
            (end, strictest) = (offset.saturating_add(extent.size), strictest.max(extent.align));
            let mut decorations = Decorations::default();
            decorations.add(Decoration::Offset, &[offset as u32]);
            if let Some(shape) =
                self.program.types.without_arrays(field.ty).shape().filter(|shape| shape.is_matrix())
            {
                decorations.add(
                    if rules.major == Major::Row { Decoration::RowMajor } else { Decoration::ColMajor },
                    &[],
                );
                decorations
                    .add(Decoration::MatrixStride, &[rules.packing.matrix_stride(shape, rules.major) as u32]);
            }
            decorate(&field.qualifiers, &mut decorations);
            block
                .flags()
                .flat_map(Flag::decorations)
                .for_each(|&decoration| decorations.add(decoration, &[]));
            members.push(ir::Member { name: Some(field.name), ty, decorations });
        }
        (
            ir::Struct { name: source.name, members, ..ir::Struct::default() },
            rules.packing.structure(end, strictest),
        )
    }

    /// The offset of a member that follows others which end at `end`.
    fn place_member(&mut self, field: &Field, block: &Qualifiers, end: u64, extent: Extent) -> u64 {
        let given = field.qualifiers.layout(Layout::Offset).map(u64::from);
        let align =
            field.qualifiers.layout(Layout::Align).or(block.layout(Layout::Align)).map_or(1, u64::from);
        let offset = round_up(given.unwrap_or(end), align.max(extent.align));
        let problem = match given {
            Some(given) if given % extent.align != 0 => {
                format!("the offset must be a multiple of {}", extent.align)
            }
            Some(given) if given < end && !self.program.dialect.is_vulkan() => {
                format!("the previous member ends at offset {end}")
            }
            _ if end <= u32::MAX.into() && offset.saturating_add(extent.size) > u32::MAX.into() => {
                "this member ends past the limit of 4 GiB".into()
            }
            _ => return offset,
        };
        self.diagnostics.push(Diagnostic::error(field.span, problem));
        offset
    }
}
