//! The IR types of values.
//!
//! A matrix's rows are the IR's columns. A matrix of one row or column is a vector there, and one that is not of
//! floats is an array of its rows. A resource's value is a handle: see `resolve_resources` in the IR's passes.

use super::*;

/// A resource's variable and its index there.
pub const HANDLE: ir::Type = ir::Type::vector(Scalar::U32, 2);

impl Types<'_> {
    /// The IR's type for a value, which has no layout.
    pub fn lower(&mut self, module: &mut Module, ty: Ty) -> ir::Type {
        if let Some(numeric) = self.numeric(ty) {
            return lower_numeric(module, numeric);
        }
        if let Some(array) = self.as_array(ty) {
            // Only resources come in arrays without a length. Such an array is the handle of its first element.
            let Some(length) = array.length else {
                return HANDLE;
            };
            let element = self.lower(module, array.element);
            return array_type(module, element, Some(length), None);
        }
        match ty {
            Ty::Struct(id) => self.lower_struct(module, id),
            Ty::Spirv(ty) => ty,
            Ty::Object(id) => match self.objects[id].class.kind {
                ObjectKind::RayQuery => module.types.other(Op::TypeRayQueryKHR, Vec::new()),
                ObjectKind::HitObject => {
                    module.types.other(Op(self.objects[id].number), Vec::new())
                }
                ObjectKind::Pointer => ir::Type::U64,
                kind if kind.is_block() => self.lower(module, self.objects[id].element),
                kind if kind.is_resource() => HANDLE,
                _ => ir::Type::U32,
            },
            Ty::String => ir::Type::U32,
            _ => ir::Type::VOID,
        }
    }

    fn lower_struct(&mut self, module: &mut Module, id: StructId) -> ir::Type {
        if let Some(&ty) = self.lowered.get(&id) {
            return ty;
        }
        let mut members = Vec::new();
        for member in self.structs[id].members.clone() {
            let ty = self.lower(module, member.ty);
            members.push(ir::Member {
                name: member.name.map(|name| name.symbol),
                ty,
                decorations: Default::default(),
            });
        }
        let ty = module.types.add_struct(ir::Struct {
            name: self.structs[id].name,
            members,
            ..Default::default()
        });
        if self.structs[id].state != Definition::Pending {
            self.lowered.insert(id, ty);
        }
        ty
    }
}

pub fn lower_numeric(module: &mut Module, numeric: Numeric) -> ir::Type {
    match numeric.shape.as_grid() {
        None => numeric.row(),
        Some((rows, columns)) if numeric.base.is_float() => ir::Shape {
            scalar: numeric.base.scalar(),
            rows: columns,
            columns: rows,
        }
        .ty(),
        Some((rows, _)) => array_type(module, numeric.row(), Some(rows.into()), None),
    }
}

pub fn array_type(
    module: &mut Module,
    element: ir::Type,
    length: Option<u32>,
    stride: Option<u32>,
) -> ir::Type {
    // SPIR-V has no empty arrays.
    if length == Some(0) {
        return module.types.tuple(&[]);
    }
    let length: Option<ConstId> = length.map(|length| module.u32(length));
    module.types.intern(ir::TypeKind::Array {
        element,
        length,
        stride,
    })
}
