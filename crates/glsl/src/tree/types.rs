//! GLSL's types. Unlike IR types they say nothing of layout.

use glisten_base::{Arena, Span, Symbol, UniqueArena, id_type};
use glisten_ir::{self as ir, ConstId, Module, Scalar, Shape, TypeKind};

use glisten_grammar::{ImageFormat, StorageClass};

use super::numeric_types::spell_numeric;
use super::type_names::{TypeName, fixed_name, spell_opaque};
use super::{Generic, Image, Opaque, Program, Qualifiers, Template};

id_type! {
    pub struct ArrayId;
    pub struct StructId;
    pub struct ReferenceId;
    pub struct GenericId;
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
    Opaque(Opaque),
    /// The address of a `buffer_reference` block.
    Reference(ReferenceId),
    Generic(GenericId),
    /// Spelled out by `spirv_type`.
    Spirv(ir::Type),
    /// Holds any function with the signature of this one, which has no body.
    Subroutine(super::FunctionId),
    /// Of a string literal.
    String,
    /// Of a function's name as an argument.
    Function,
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
        if let Ty::Numeric(shape) = self {
            Some(shape)
        } else {
            None
        }
    }

    pub const fn image(self) -> Option<Image> {
        if let Ty::Opaque(Opaque::Image(image)) = self {
            Some(image)
        } else {
            None
        }
    }

    pub fn is_integer_scalar(self) -> bool {
        self.shape()
            .is_some_and(|shape| shape.is_scalar() && shape.scalar.is_integer())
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
    pub used: bool,
    /// As for a variable.
    pub implicit_length: u32,
}

impl Field {
    pub fn new(name: Symbol, ty: Ty, qualifiers: Qualifiers, span: Span) -> Field {
        Field {
            name,
            ty,
            qualifiers,
            span,
            used: false,
            implicit_length: 0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub name: Symbol,
    /// `None` while it is only declared forward.
    pub block: Option<StructId>,
    pub qualifiers: Qualifiers,
    /// A pointer to a struct whose members lowering fills in.
    pub plain: ir::Type,
}

impl Reference {
    /// What every address of this type is a multiple of.
    pub fn align(&self) -> u32 {
        self.qualifiers
            .layout(super::Layout::BufferReferenceAlign)
            .unwrap_or(16)
            .max(1)
    }
}

#[derive(Default)]
pub struct Types {
    pub references: Arena<ReferenceId, Reference>,
    pub generics: UniqueArena<GenericId, Generic>,
    pub arrays: UniqueArena<ArrayId, Array>,
    pub structs: Arena<StructId, Struct>,
}

impl Types {
    pub fn array(&mut self, element: Ty, length: Option<ConstId>) -> Ty {
        if element == Ty::Error {
            element
        } else {
            Ty::Array(self.arrays.intern(Array { element, length }))
        }
    }

    pub fn as_array(&self, ty: Ty) -> Option<Array> {
        if let Ty::Array(id) = ty {
            Some(self.arrays[id])
        } else {
            None
        }
    }

    pub fn as_struct(&self, ty: Ty) -> Option<&Struct> {
        if let Ty::Struct(id) = ty {
            Some(&self.structs[id])
        } else {
            None
        }
    }

    pub fn as_generic(&self, ty: Ty) -> Option<&Generic> {
        if let Ty::Generic(id) = ty {
            Some(&self.generics[id])
        } else {
            None
        }
    }

    /// The type of the components of a scalar, vector or matrix of any kind.
    #[inline]
    pub fn component(&self, ty: Ty) -> Option<Scalar> {
        ty.shape()
            .map(|shape| shape.scalar)
            .or_else(|| self.as_generic(ty)?.element())
    }

    pub fn with_component(&mut self, ty: Ty, scalar: Scalar) -> Ty {
        match ty {
            Ty::Numeric(shape) => Ty::Numeric(shape.with(scalar)),
            Ty::Generic(id) => Ty::Generic(self.generics.intern(Generic {
                component: Some(scalar),
                ..self.generics[id].clone()
            })),
            _ => ty,
        }
    }

    /// A numeric type's shape. A long vector or a cooperative type follows the rules of a `vec4`.
    #[inline]
    pub fn acting_shape(&self, ty: Ty) -> Option<Shape> {
        ty.shape()
            .or_else(|| Some(Shape::vector(self.component(ty)?, 4)))
    }

    /// Whether the type itself names a resource, and so has no value that could be copied.
    pub fn is_opaque(&self, ty: Ty) -> bool {
        matches!(ty, Ty::Opaque(_) | Ty::Subroutine(_))
            || self
                .as_generic(ty)
                .is_some_and(|generic| generic.template == Template::Tensor)
    }

    #[inline]
    pub fn has_opaque(&self, ty: Ty) -> bool {
        ty.shape().is_none() && self.contains(ty, &|ty| self.is_opaque(ty))
    }

    pub fn has_cooperative_matrix(&self, ty: Ty) -> bool {
        self.contains(ty, &|ty| {
            self.as_generic(ty).is_some_and(Generic::is_matrix)
        })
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
                Ty::Struct(id) => self.structs[id]
                    .fields
                    .iter()
                    .any(|field| self.contains(field.ty, test)),
                _ => false,
            }
    }

    pub fn has_unsized_array(&self, ty: Ty) -> bool {
        self.contains(ty, &|ty| {
            self.as_array(ty)
                .is_some_and(|array| array.length.is_none())
        })
    }

    /// The type of part `index`. Only a struct looks at the index.
    pub fn part(&self, ty: Ty, index: usize) -> Option<Ty> {
        match ty {
            Ty::Numeric(shape) if !shape.is_scalar() => Some(Ty::Numeric(shape.element())),
            Ty::Array(id) => Some(self.arrays[id].element),
            Ty::Struct(id) => self.structs[id].fields.get(index).map(|field| field.ty),
            Ty::Generic(id) => self.generics[id].element().map(Ty::scalar),
            _ => None,
        }
    }

    /// The IR type of values of `ty`.
    #[inline]
    pub fn plain(&self, module: &mut Module, ty: Ty) -> ir::Type {
        ty.shape().map_or_else(
            || self.with_format(module, ty, ImageFormat::Unknown),
            Shape::ty,
        )
    }

    /// The IR type of a variable whose layout gives its storage images a format.
    pub fn with_format(&self, module: &mut Module, ty: Ty, format: ImageFormat) -> ir::Type {
        match ty {
            Ty::Error | Ty::Void | Ty::String | Ty::Function | Ty::Subroutine(_) => ir::Type::VOID,
            Ty::Opaque(opaque) => opaque.ir_type(&mut module.types, format),
            Ty::Reference(id) => self.references[id].plain,
            Ty::Generic(id) => self.generics[id].ir_type(module),
            Ty::Spirv(ty) => ty,
            Ty::Numeric(shape) => shape.ty(),
            Ty::Array(id) => {
                let element = self.with_format(module, self.arrays[id].element, format);
                module.types.intern(TypeKind::Array {
                    element,
                    length: self.arrays[id].length,
                    stride: None,
                })
            }
            Ty::Struct(id) => self.structs[id].plain,
        }
    }
}

impl Program {
    pub(crate) fn plain(&mut self, ty: Ty) -> ir::Type {
        self.types.plain(&mut self.module, ty)
    }

    pub(crate) fn add_struct(
        &mut self,
        name: Option<Symbol>,
        fields: Vec<Field>,
        is_block: bool,
    ) -> Ty {
        if !is_block && let Some(same) = self.earlier_struct(name, &fields) {
            return same;
        }
        let member = |field: &Field| ir::Member {
            name: Some(field.name),
            ty: self.plain(field.ty),
            decorations: Default::default(),
        };
        let members = fields.iter().map(member).collect();
        let plain = self.module.types.add_struct(ir::Struct {
            name,
            members,
            ..Default::default()
        });
        Ty::Struct(self.types.structs.push(Struct {
            name,
            fields,
            is_block,
            plain,
        }))
    }

    /// A reference type whose block is yet to be defined.
    pub(crate) fn add_reference(&mut self, name: Symbol, qualifiers: Qualifiers) -> ReferenceId {
        let pointee = self.module.types.add_struct(ir::Struct {
            name: Some(name),
            ..Default::default()
        });
        let plain = self
            .module
            .types
            .pointer(StorageClass::PhysicalStorageBuffer, pointee);
        self.use_storage_buffer = true;
        self.types.references.push(Reference {
            name,
            block: None,
            qualifiers,
            plain,
        })
    }

    fn spell_generic(&self, generic: &Generic) -> String {
        let component = generic
            .component
            .map(|scalar| self.spell(Ty::scalar(scalar)));
        let args = generic.args.iter().map(|&arg| {
            self.module
                .default_number(arg)
                .map_or("?".into(), |n| n.to_string())
        });
        let name = fixed_name(TypeName::Template(generic.template)).unwrap_or_default();
        format!(
            "{name}<{}>",
            component
                .into_iter()
                .chain(args)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    /// A type as GLSL spells it.
    pub(crate) fn spell(&self, ty: Ty) -> String {
        let mut text = match self.types.without_arrays(ty) {
            Ty::Numeric(shape) => spell_numeric(shape),
            Ty::Opaque(opaque) => spell_opaque(opaque),
            Ty::Reference(id) => self.name(self.types.references[id].name).into(),
            Ty::Generic(id) => self.spell_generic(&self.types.generics[id]),
            Ty::Spirv(_) => "spirv_type".into(),
            Ty::Subroutine(id) => self.name(self.functions[id].name).into(),
            Ty::String => "string".into(),
            Ty::Function => "function".into(),
            Ty::Struct(id) => self.types.structs[id]
                .name
                .map_or("struct", |name| self.name(name))
                .into(),
            Ty::Void => "void".into(),
            Ty::Error | Ty::Array(_) => "?".into(),
        };
        for array in std::iter::successors(self.types.as_array(ty), |array| {
            self.types.as_array(array.element)
        }) {
            let length = array
                .length
                .and_then(|length| self.module.default_number(length));
            text += &format!(
                "[{}]",
                length.map_or(String::new(), |length| length.to_string())
            );
        }
        text
    }
}
