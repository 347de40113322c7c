//! Takes types and constants apart into scalars.

use glisten_base::limits;
use glisten_ir::*;

use super::scalars::Scalars;
use super::{Leaves, Lowered};

impl Scalars<'_> {
    /// The type of each leaf of a type.
    pub fn leaf_types(&self, ty: Type) -> Lowered<SmallVec<[Scalar; 8]>> {
        fn collect(
            module: &Module,
            ty: Type,
            out: &mut SmallVec<[Scalar; 8]>,
        ) -> Result<(), String> {
            match module.types.kind(ty) {
                TypeKind::Void => {}
                TypeKind::Numeric(Shape { scalar, .. })
                    if scalar.encoding().is_some() && scalar != Scalar::BF16 =>
                {
                    return Err(format!("the type {}", scalar.name()));
                }
                TypeKind::Numeric(shape) => {
                    out.extend((0..shape.components()).map(|_| shape.scalar))
                }
                TypeKind::Pointer { .. } => out.push(Scalar::U64),
                TypeKind::Array { .. } | TypeKind::Struct(_) => {
                    let parts = (0..module.part_count(ty).unwrap_or(0))
                        .filter_map(|index| module.types.part(ty, index));
                    for part in parts {
                        collect(module, part, out)?;
                    }
                }
                TypeKind::Image(_) | TypeKind::Sampler => out.push(Scalar::U32),
                TypeKind::SampledImage(_) => out.push(Scalar::U64),
                _ if module.types.other_op(ty) == Some(Op::TypeAccelerationStructureKHR) => {
                    out.push(Scalar::U64)
                }
                _ if module.types.other_op(ty) == Some(Op::TypeCooperativeMatrixKHR) => {
                    return Err(crate::matrix::UNSUPPORTED.into());
                }
                TypeKind::Other(id) => return Err(format!("Op{:?}", module.types.others[id].op)),
            }
            Ok(())
        }
        let mut types = SmallVec::new();
        let count = self.module().leaf_count(ty);
        self.within(limits::VALUE_SCALARS, count.into())?;
        let collected = collect(&self.module(), ty, &mut types);
        collected
            .map(|()| types)
            .map_err(|what| self.unsupported(what))
    }

    pub fn constant_leaves(&self, id: ConstId) -> Lowered<Leaves> {
        let Const { ty, kind } = self.module().consts[id].clone();
        let types = self.leaf_types(ty)?.into_iter();
        match kind {
            ConstKind::Scalar(bits) => Ok(types
                .map(|scalar| self.number(scalar, bits).part.value)
                .collect()),
            ConstKind::Null | ConstKind::Undef => Ok(types
                .map(|scalar| self.number(scalar, 0).part.value)
                .collect()),
            ConstKind::Composite(parts) => {
                parts.iter().try_fold(Leaves::new(), |mut all, &part| {
                    all.extend(self.constant_leaves(part)?);
                    Ok(all)
                })
            }
            ConstKind::SpecOp(op, _) | ConstKind::Other(op, _) => {
                Err(self.unsupported(format_args!("Op{op:?} in a constant")))
            }
            ConstKind::Spec { .. } | ConstKind::SpecComposite(_) => {
                unreachable!("the module is specialized")
            }
        }
    }
}
