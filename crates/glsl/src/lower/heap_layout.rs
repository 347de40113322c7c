//! Lays out `resourceheap` and `samplerheap` blocks: by scalar rules, with descriptors whose sizes are
//! known only when the shader is specialized.

use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::layout::{Major, Packing};
use glisten_ir::passes::heaps::{size_of, strided};
use glisten_ir::{
    self as ir, Attribute, ConstId, ConstKind, Decorations, Module, Op, Operand, Scalar, Type,
    TypeKind, smallvec,
};

use super::Shared;
use crate::memory_layout::decorate_matrix;
use crate::tree::*;

pub(super) struct InHeap {
    /// The type that code sees, with each buffer's block in place of its descriptor.
    pub seen: Type,
    pub stored: Type,
    size: ConstId,
    align: ConstId,
}

fn apply(module: &mut Module, op: Op, a: ConstId, b: ConstId) -> ConstId {
    match (op, module.as_u32(a).zip(module.as_u32(b))) {
        (Op::IAdd, Some((a, b))) => module.u32(a.wrapping_add(b)),
        (Op::ISub, Some((a, b))) => module.u32(a.wrapping_sub(b)),
        (Op::IMul, Some((a, b))) => module.u32(a.wrapping_mul(b)),
        (Op::UMod, Some((a, b))) => module.u32(a.checked_rem(b).unwrap_or(0)),
        _ => module.constant(
            Type::U32,
            ConstKind::SpecOp(op, [a.into(), b.into()].into()),
        ),
    }
}

fn round_up(module: &mut Module, size: ConstId, align: ConstId) -> ConstId {
    let over = apply(module, Op::UMod, size, align);
    let short = apply(module, Op::ISub, align, over);
    let padding = apply(module, Op::UMod, short, align);
    apply(module, Op::IAdd, size, padding)
}

fn larger(module: &mut Module, a: ConstId, b: ConstId) -> ConstId {
    if let Some((a, b)) = module.as_u32(a).zip(module.as_u32(b)) {
        return module.u32(a.max(b));
    }
    let is_first = module.constant(
        Type::BOOL,
        ConstKind::SpecOp(Op::UGreaterThan, [a.into(), b.into()].into()),
    );
    module.constant(
        Type::U32,
        ConstKind::SpecOp(Op::Select, [is_first.into(), a.into(), b.into()].into()),
    )
}

impl Shared<'_> {
    /// `qualifiers` are those of the member or block that has the type.
    pub(super) fn lay_out_in_heap(
        &mut self,
        module: &mut Module,
        ty: Ty,
        qualifiers: &Qualifiers,
        major: Major,
    ) -> InHeap {
        let program = self.program;
        let descriptor = |module: &mut Module, seen, stored| {
            let align = size_of(module, stored);
            InHeap {
                seen,
                stored,
                size: qualifiers
                    .layout(Layout::DescriptorSize)
                    .map_or(align, |size| module.u32(size)),
                align,
            }
        };
        match ty {
            Ty::Array(id) => {
                let Array { element, length } = program.types.arrays[id];
                let element = self.lay_out_in_heap(module, element, qualifiers, major);
                let stride = round_up(module, element.size, element.align);
                let count = length.unwrap_or_else(|| module.u32(0));
                let stored = match module.as_u32(stride) {
                    None => strided(module, element.stored, length, stride),
                    stride => module.types.intern(TypeKind::Array {
                        element: element.stored,
                        length,
                        stride,
                    }),
                };
                let seen = module.types.intern(TypeKind::Array {
                    element: element.seen,
                    length,
                    stride: None,
                });
                InHeap {
                    seen,
                    stored,
                    size: apply(module, Op::IMul, stride, count),
                    align: element.align,
                }
            }
            Ty::Struct(id) => {
                let Some(buffer) = program.buffer_types.get(&id) else {
                    return self.lay_out_heap_struct(module, id, qualifiers.major(major));
                };
                let class = if buffer.storage == Storage::Buffer {
                    StorageClass::StorageBuffer
                } else {
                    StorageClass::Uniform
                };
                let mut block = self.lay_out_block(module, id, buffer);
                block.decorations.add(Decoration::Block, &[]);
                let seen = module.types.add_struct(block);
                let stored = module
                    .types
                    .other(Op::TypeBufferEXT, vec![Operand::Literal(class.0)]);
                self.heaps.buffers.insert(seen, class);
                descriptor(module, seen, stored)
            }
            _ if program.types.is_opaque(ty) => {
                let ty = program.types.with_format(module, ty, qualifiers.format());
                descriptor(module, ty, ty)
            }
            _ => {
                let (ty, extent) = match ty.shape() {
                    Some(shape) => {
                        let shape = if shape.scalar == Scalar::Bool {
                            shape.with(Scalar::U32)
                        } else {
                            shape
                        };
                        (shape.ty(), Packing::Scalar.numeric(shape, major))
                    }
                    None => self.memory_layout.lay_out_leaf(module, ty, Packing::Scalar),
                };
                InHeap {
                    seen: ty,
                    stored: ty,
                    size: module.u32(extent.size as u32),
                    align: module.u32(extent.align as u32),
                }
            }
        }
    }

    fn lay_out_heap_struct(&mut self, module: &mut Module, id: StructId, major: Major) -> InHeap {
        let types = &self.program.types;
        let [mut seen, mut stored] = [(); 2].map(|()| ir::Struct {
            name: types.structs[id].name,
            ..Default::default()
        });
        let mut end = module.u32(0);
        let mut align = module.u32(1);
        for field in &types.structs[id].fields {
            let major = field.qualifiers.major(major);
            let member = self.lay_out_in_heap(module, field.ty, &field.qualifiers, major);
            let offset = match field.qualifiers.layout(Layout::Offset) {
                Some(offset) => module.u32(offset),
                None => round_up(module, end, member.align),
            };
            end = apply(module, Op::IAdd, offset, member.size);
            align = larger(module, align, member.align);
            let mut decorations = ir::Attributes(vec![Attribute {
                kind: Decoration::OffsetIdEXT,
                args: smallvec![offset.into()],
            }]);
            let element = types.without_arrays(field.ty);
            decorate_matrix(&mut decorations, element, Packing::Scalar, major);
            seen.members.push(ir::Member {
                name: Some(field.name),
                ty: member.seen,
                decorations: Decorations::default(),
            });
            stored.members.push(ir::Member {
                name: Some(field.name),
                ty: member.stored,
                decorations,
            });
        }
        // Only a struct that holds a descriptor may have offsets that are ids.
        if module.as_u32(align).is_some() {
            for Attribute { kind, args } in stored
                .members
                .iter_mut()
                .map(|member| &mut member.decorations.0[0])
            {
                if let Some(offset) = args[0].as_value().and_then(|offset| module.as_u32(offset)) {
                    *kind = Decoration::Offset;
                    args[0] = Operand::Literal(offset);
                }
            }
        }
        InHeap {
            seen: module.types.add_struct(seen),
            stored: module.types.add_struct(stored),
            size: end,
            align,
        }
    }
}
