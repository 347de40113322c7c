//! Types. As in SPIR-V, offsets and strides are part of a type; structs are nominal.

use glisten_base::limits::{self, Limit};
use glisten_base::{Arena, Id, Symbol, UniqueArena, id_type};
use glisten_grammar::{Dim, FPEncoding, ImageFormat, Op, StorageClass};

use crate::{ConstId, Decorations, Operand};

id_type! {
    pub struct StructId;
    pub struct OtherId;
    struct KindId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

macro_rules! scalars {
    ($($scalar:ident $constant:ident $name:literal $class:ident $bits:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Scalar { $($scalar),* }

        impl Scalar {
            pub const ALL: &[Scalar] = &[$(Scalar::$scalar),*];

            pub const fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub const fn class(self) -> Class {
                [$(Class::$class),*][self as usize]
            }

            pub const fn bits(self) -> u32 {
                [$($bits),*][self as usize]
            }
        }

        impl Type {
            $(pub const $constant: Type = Type::scalar(Scalar::$scalar);)*
        }
    };
}

scalars! {
    Bool BOOL "bool" Bool 1;
    I8 I8 "i8" Signed 8;
    U8 U8 "u8" Unsigned 8;
    I16 I16 "i16" Signed 16;
    U16 U16 "u16" Unsigned 16;
    I32 I32 "i32" Signed 32;
    U32 U32 "u32" Unsigned 32;
    I64 I64 "i64" Signed 64;
    U64 U64 "u64" Unsigned 64;
    F16 F16 "f16" Float 16;
    F32 F32 "f32" Float 32;
    F64 F64 "f64" Float 64;
    BF16 BF16 "bf16" Float 16;
    E4M3 E4M3 "e4m3" Float 8;
    E5M2 E5M2 "e5m2" Float 8;
    E2M1 E2M1 "e2m1" Float 4;
    E2M3 E2M3 "e2m3" Float 6;
    E3M2 E3M2 "e3m2" Float 6;
    UE8M0 UE8M0 "ue8m0" Float 8;
    MXInt8 MXINT8 "mxint8" Float 8;
}

impl Scalar {
    /// The integer or IEEE float of a class and width.
    pub fn of(class: Class, bits: u32) -> Option<Scalar> {
        Self::ALL
            .iter()
            .copied()
            .find(|scalar| scalar.class() == class && scalar.bits() == bits)
    }

    pub const fn is_float(self) -> bool {
        matches!(self.class(), Class::Float)
    }

    /// How SPIR-V names a float that is not IEEE's.
    pub const fn encoding(self) -> Option<FPEncoding> {
        Some(match self {
            Scalar::BF16 => FPEncoding::BFloat16KHR,
            Scalar::E4M3 => FPEncoding::Float8E4M3EXT,
            Scalar::E5M2 => FPEncoding::Float8E5M2EXT,
            Scalar::E2M3 => FPEncoding::Float6E2M3EXT,
            Scalar::E3M2 => FPEncoding::Float6E3M2EXT,
            Scalar::E2M1 => FPEncoding::Float4E2M1EXT,
            Scalar::UE8M0 => FPEncoding::Float8UnsignedE8M0EXT,
            Scalar::MXInt8 => FPEncoding::MXInt8EXT,
            _ => return None,
        })
    }

    pub const fn is_signed(self) -> bool {
        matches!(self.class(), Class::Signed)
    }

    pub const fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned)
    }

    /// The unsigned integer of the same width; `Bool` for itself.
    pub fn unsigned(self) -> Scalar {
        Scalar::of(Class::Unsigned, self.bits()).unwrap_or(self)
    }

    /// The size in memory. A `bool` takes a word.
    pub const fn bytes(self) -> u32 {
        if matches!(self, Scalar::Bool) {
            4
        } else {
            self.bits().div_ceil(8)
        }
    }

    /// All of the type's bits set.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

/// A scalar, a vector (`columns` is 1) or a matrix. Both counts run from 1 to 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub scalar: Scalar,
    pub rows: u8,
    pub columns: u8,
}

impl Shape {
    pub const fn vector(scalar: Scalar, rows: u8) -> Shape {
        Shape {
            scalar,
            rows,
            columns: 1,
        }
    }

    pub const fn is_scalar(self) -> bool {
        self.rows == 1 && self.columns == 1
    }

    pub const fn is_vector(self) -> bool {
        self.rows > 1 && self.columns == 1
    }

    pub const fn is_matrix(self) -> bool {
        self.columns > 1
    }

    pub const fn components(self) -> u32 {
        self.rows as u32 * self.columns as u32
    }

    pub const fn with(self, scalar: Scalar) -> Shape {
        Shape { scalar, ..self }
    }

    /// A matrix's column, or a vector's component.
    pub const fn element(self) -> Shape {
        Shape::vector(self.scalar, if self.is_matrix() { self.rows } else { 1 })
    }

    pub const fn elements(self) -> u32 {
        (if self.is_matrix() {
            self.columns
        } else {
            self.rows
        }) as u32
    }

    pub const fn ty(self) -> Type {
        Type((self.scalar as u32) << 4 | (self.columns as u32 - 1) << 2 | (self.rows as u32 - 1))
    }
}

/// An interned type. The id of a numeric type encodes its shape, so it needs no table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type(u32);

impl Id for Type {
    fn new(index: usize) -> Self {
        Type(index as u32)
    }
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl Type {
    pub const VOID: Type = Type(Scalar::ALL.len() as u32 * 16);

    pub const fn scalar(scalar: Scalar) -> Type {
        Type::vector(scalar, 1)
    }

    /// With one row: the scalar itself.
    pub const fn vector(scalar: Scalar, rows: u8) -> Type {
        Shape::vector(scalar, rows).ty()
    }

    #[inline]
    pub fn shape(self) -> Option<Shape> {
        let scalar = *Scalar::ALL.get(self.0 as usize >> 4)?;
        Some(Shape {
            scalar,
            rows: (self.0 & 3) as u8 + 1,
            columns: (self.0 >> 2 & 3) as u8 + 1,
        })
    }

    /// The component type of a numeric type.
    pub fn component(self) -> Option<Scalar> {
        self.shape().map(|shape| shape.scalar)
    }

    pub fn as_scalar(self) -> Option<Scalar> {
        self.shape()
            .filter(|shape| shape.is_scalar())
            .map(|shape| shape.scalar)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    Numeric(Shape),
    /// Without a length: a run-time array.
    Array {
        element: Type,
        length: Option<ConstId>,
        stride: Option<u32>,
    },
    Struct(StructId),
    Pointer {
        class: StorageClass,
        pointee: Type,
        stride: Option<u32>,
    },
    Image(Image),
    Sampler,
    SampledImage(Type),
    /// Any other SPIR-V type, such as a ray query or a cooperative matrix.
    Other(OtherId),
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub texel: Scalar,
    pub dim: Dim,
    /// 0 for no, 1 for yes, 2 for unknown.
    pub depth: u8,
    pub arrayed: bool,
    pub multisampled: bool,
    /// Read and written without a sampler.
    pub storage: bool,
    pub format: ImageFormat,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Struct {
    pub name: Option<Symbol>,
    pub members: Vec<Member>,
    pub decorations: Decorations,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: Option<Symbol>,
    pub ty: Type,
    pub decorations: Decorations,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OtherType {
    pub op: Op,
    pub args: Vec<Operand>,
    pub decorations: Decorations,
}

#[derive(Clone, Debug, Default)]
pub struct Types {
    kinds: UniqueArena<KindId, TypeKind>,
    /// A struct may be filled in after pointers to it are made, which is how types refer to themselves.
    pub structs: Arena<StructId, Struct>,
    pub others: UniqueArena<OtherId, OtherType>,
}

impl Types {
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        match ty.shape() {
            Some(shape) => TypeKind::Numeric(shape),
            None if ty == Type::VOID => TypeKind::Void,
            None => self.kinds[KindId(ty.0 - Type::VOID.0 - 1)],
        }
    }

    /// One more than the greatest index of a type.
    pub fn id_bound(&self) -> usize {
        Type::VOID.index() + 1 + self.kinds.items().len()
    }

    /// Each type that is neither numeric nor `void`.
    pub fn interned(&self) -> impl Iterator<Item = (Type, &TypeKind)> {
        (Type::VOID.0 + 1..)
            .map(Type)
            .zip(self.kinds.items().values())
    }

    pub fn intern(&mut self, kind: TypeKind) -> Type {
        match kind {
            TypeKind::Void => Type::VOID,
            TypeKind::Numeric(shape) => shape.ty(),
            _ => Type(self.kinds.intern(kind).0 + Type::VOID.0 + 1),
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Type) -> Type {
        self.intern(TypeKind::Pointer {
            class,
            pointee,
            stride: None,
        })
    }

    pub fn add_struct(&mut self, definition: Struct) -> Type {
        let id = self.structs.push(definition);
        self.intern(TypeKind::Struct(id))
    }

    /// The nameless struct that instructions such as `IAddCarry` return.
    pub fn tuple(&mut self, types: &[Type]) -> Type {
        let member = |&ty| Member {
            name: None,
            ty,
            decorations: Decorations::default(),
        };
        let wanted = Struct {
            members: types.iter().map(member).collect(),
            ..Struct::default()
        };
        let found = self
            .structs
            .iter()
            .find(|(_, other)| **other == wanted)
            .map(|(id, _)| id);
        match found {
            Some(id) => self.intern(TypeKind::Struct(id)),
            None => self.add_struct(wanted),
        }
    }

    pub fn other(&mut self, op: Op, args: Vec<Operand>) -> Type {
        let id = self.others.intern(OtherType {
            op,
            args,
            decorations: Decorations::default(),
        });
        self.intern(TypeKind::Other(id))
    }

    /// Changes the length of existing array types. Types that thereby become alike stay distinct.
    pub(crate) fn replace_length(&mut self, old: ConstId, new: ConstId) {
        for id in self.kinds.items().ids() {
            if let TypeKind::Array {
                element,
                length: Some(length),
                stride,
            } = self.kinds[id]
                && length == old
            {
                self.kinds.replace(
                    id,
                    TypeKind::Array {
                        element,
                        length: Some(new),
                        stride,
                    },
                );
            }
        }
    }

    /// Gives an existing type that is not numeric another definition. Types that thereby become alike stay distinct.
    pub fn redefine(&mut self, ty: Type, kind: TypeKind) {
        self.kinds.replace(KindId(ty.0 - Type::VOID.0 - 1), kind);
    }

    pub fn as_struct(&self, ty: Type) -> Option<&Struct> {
        if let TypeKind::Struct(id) = self.kind(ty) {
            Some(&self.structs[id])
        } else {
            None
        }
    }

    /// The instruction that declares a type of the kind [`TypeKind::Other`].
    pub fn other_op(&self, ty: Type) -> Option<Op> {
        if let TypeKind::Other(id) = self.kind(ty) {
            Some(self.others[id].op)
        } else {
            None
        }
    }

    pub fn as_pointer(&self, ty: Type) -> Option<(StorageClass, Type)> {
        if let TypeKind::Pointer { class, pointee, .. } = self.kind(ty) {
            Some((class, pointee))
        } else {
            None
        }
    }

    /// The image type of an image or sampled image.
    pub fn as_image(&self, ty: Type) -> Option<Image> {
        match self.kind(ty) {
            TypeKind::Image(image) => Some(image),
            TypeKind::SampledImage(image) => self.as_image(image),
            _ => None,
        }
    }

    /// The type of part `index` of a composite. Only a struct looks at the index.
    pub fn part(&self, ty: Type, index: u32) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Numeric(shape) if !shape.is_scalar() => Some(shape.element().ty()),
            TypeKind::Array { element, .. } => Some(element),
            TypeKind::Struct(id) => self.structs[id]
                .members
                .get(index as usize)
                .map(|member| member.ty),
            TypeKind::Other(id) => match self.others[id].args.first() {
                Some(&Operand::Type(component)) => Some(component),
                _ => None,
            },
            _ => None,
        }
    }

    /// Gives the limit that a type is past, if any. Front ends refuse such a type, so passes may walk any other.
    pub fn passed_limit(&self, ty: Type) -> Option<Limit> {
        fn walk(types: &Types, ty: Type, depth: u32, members: &mut usize) -> Option<Limit> {
            match types.kind(ty) {
                _ if !limits::NESTING.allows(depth) => Some(limits::NESTING),
                _ if !limits::TYPE_MEMBERS.allows(*members) => Some(limits::TYPE_MEMBERS),
                TypeKind::Pointer {
                    class: StorageClass::PhysicalStorageBuffer,
                    ..
                } => None,
                TypeKind::Array { element: inner, .. }
                | TypeKind::Pointer { pointee: inner, .. } => {
                    walk(types, inner, depth + 1, members)
                }
                TypeKind::Struct(id) => {
                    *members += types.structs[id].members.len();
                    types.structs[id]
                        .members
                        .iter()
                        .find_map(|member| walk(types, member.ty, depth + 1, members))
                }
                _ => None,
            }
        }
        walk(self, ty, 0, &mut 0)
    }

    pub fn without_arrays(&self, mut ty: Type) -> Type {
        while let TypeKind::Array { element, .. } = self.kind(ty) {
            ty = element;
        }
        ty
    }

    /// Whether values of the type name a resource or a place, and so cannot be stored or merged.
    pub fn is_handle(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Pointer { class, .. } => class != StorageClass::PhysicalStorageBuffer,
            TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_) => true,
            TypeKind::Other(id) => {
                self.others[id].args.is_empty() || self.others[id].op == Op::TypeTensorARM
            }
            TypeKind::Array { element, .. } => self.is_handle(element),
            _ => false,
        }
    }
}
