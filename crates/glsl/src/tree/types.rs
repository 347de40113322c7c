//! GLSL's types. Unlike IR types they say nothing of layout.

use glisten_base::{Arena, Span, Symbol, UniqueArena, id_type};
use glisten_ir::{self as ir, ConstId, Module, Scalar, Shape, TypeKind};

use super::{Program, Qualifiers};

id_type! {
    pub struct ArrayId;
    pub struct StructId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// Stands in after an error, and silences what would follow from it.
    Error,
    Void,
    Numeric(Shape),
    Array(ArrayId),
    /// A struct or a block.
    Struct(StructId),
}

impl Ty {
    pub const BOOL: Ty = Ty::scalar(Scalar::Bool);
    pub const INT: Ty = Ty::scalar(Scalar::I32);
    pub const UINT: Ty = Ty::scalar(Scalar::U32);

    pub const fn scalar(scalar: Scalar) -> Ty {
        Ty::vector(scalar, 1)
    }

    pub const fn vector(scalar: Scalar, rows: u8) -> Ty {
        Ty::Numeric(Shape::vector(scalar, rows))
    }

    pub const fn shape(self) -> Option<Shape> {
        if let Ty::Numeric(shape) = self { Some(shape) } else { None }
    }

    pub fn is_integer_scalar(self) -> bool {
        self.shape().is_some_and(|shape| shape.is_scalar() && shape.scalar.is_integer())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Ty,
    /// A `u32` constant, or a specialization constant. `None` where no size is given.
    pub length: Option<ConstId>,
}

#[derive(Clone, Debug)]
pub struct Struct {
    pub name: Option<Symbol>,
    pub fields: Vec<Field>,
    pub is_block: bool,
    /// The IR type of its values: without offsets, and with real booleans.
    pub plain: ir::Type,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Symbol,
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub span: Span,
}

#[derive(Default)]
pub struct Types {
    pub arrays: UniqueArena<ArrayId, Array>,
    pub structs: Arena<StructId, Struct>,
}

impl Types {
    pub fn array(&mut self, element: Ty, length: Option<ConstId>) -> Ty {
        if element == Ty::Error { element } else { Ty::Array(self.arrays.intern(Array { element, length })) }
    }

    pub fn as_array(&self, ty: Ty) -> Option<Array> {
        if let Ty::Array(id) = ty { Some(self.arrays[id]) } else { None }
    }

    pub fn as_struct(&self, ty: Ty) -> Option<&Struct> {
        if let Ty::Struct(id) = ty { Some(&self.structs[id]) } else { None }
    }

    pub fn without_arrays(&self, mut ty: Ty) -> Ty {
        while let Some(array) = self.as_array(ty) {
            ty = array.element;
        }
        ty
    }

    /// Whether `test` holds of the type or of any type within it.
    pub fn contains(&self, ty: Ty, test: &impl Fn(Ty) -> bool) -> bool {
        test(ty)
            || match ty {
                Ty::Array(id) => self.contains(self.arrays[id].element, test),
                Ty::Struct(id) => self.structs[id].fields.iter().any(|field| self.contains(field.ty, test)),
                _ => false,
            }
    }

    pub fn has_unsized_array(&self, ty: Ty) -> bool {
        self.contains(ty, &|ty| self.as_array(ty).is_some_and(|array| array.length.is_none()))
    }

    /// The type of part `index`. Only a struct looks at the index.
    pub fn part(&self, ty: Ty, index: usize) -> Option<Ty> {
        match ty {
            Ty::Numeric(shape) if !shape.is_scalar() => Some(Ty::Numeric(shape.element())),
            Ty::Array(id) => Some(self.arrays[id].element),
            Ty::Struct(id) => self.structs[id].fields.get(index).map(|field| field.ty),
            _ => None,
        }
    }

    /// The IR type of values of `ty`.
    #[inline]
    pub fn plain(&self, module: &mut Module, ty: Ty) -> ir::Type {
        match ty {
            Ty::Error | Ty::Void => ir::Type::VOID,
            Ty::Numeric(shape) => shape.ty(),
            Ty::Array(id) => {
                let element = self.plain(module, self.arrays[id].element);
                module.types.intern(TypeKind::Array { element, length: self.arrays[id].length, stride: None })
            }
            Ty::Struct(id) => self.structs[id].plain,
        }
    }
}

impl Program {
    pub(crate) fn plain(&mut self, ty: Ty) -> ir::Type {
        self.types.plain(&mut self.module, ty)
    }

    pub(crate) fn add_struct(&mut self, name: Option<Symbol>, fields: Vec<Field>, is_block: bool) -> Ty {
        let member = |field: &Field| ir::Member {
            name: Some(field.name),
            ty: self.plain(field.ty),
            decorations: Default::default(),
        };
        let members = fields.iter().map(member).collect();
        let plain = self.module.types.add_struct(ir::Struct { name, members, ..Default::default() });
        Ty::Struct(self.types.structs.push(Struct { name, fields, is_block, plain }))
    }

    /// A type as GLSL spells it.
    pub(crate) fn spell(&self, ty: Ty) -> String {
        let mut text = match self.types.without_arrays(ty) {
            Ty::Numeric(shape) => crate::builtins::spell_numeric(shape),
            Ty::Struct(id) => self.types.structs[id].name.map_or("struct", |name| self.name(name)).into(),
            Ty::Void => "void".into(),
            Ty::Error | Ty::Array(_) => "?".into(),
        };
        for array in
            std::iter::successors(self.types.as_array(ty), |array| self.types.as_array(array.element))
        {
            let length = array.length.and_then(|length| self.module.default_number(length));
            text += &format!("[{}]", length.map_or(String::new(), |length| length.to_string()));
        }
        text
    }
}
