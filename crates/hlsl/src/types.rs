//! HLSL's types, and the IR types of their values.
//!
//! A matrix's rows are the IR's columns. A matrix of one row or column is a vector there, and one that is not of
//! floats is an array of its rows. A resource's value is a handle: see `resolve_resources` in the IR's passes.

use glisten_base::{Arena, HashMap, Interner, Span, Symbol, UniqueArena, id_type};
use glisten_ir::{self as ir, ConstId, Module, Op, Scalar};

use crate::layout::Rules;
use crate::predeclared::{Object, ObjectKind};
use crate::scope::{ScopeId, TemplateId};
use crate::syntax::{Attribute, Major, Modifiers, Name};

id_type! {
    pub struct ArrayId;
    pub struct StructId;
    pub struct EnumId;
    pub struct ObjectId; pub struct PackId;
}

macro_rules! bases {
    ($($base:ident $name:literal $scalar:ident $rank:literal;)*) => {
        /// The type of a component.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Base { $($base),* }

        impl Base {
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn scalar(self) -> Scalar {
                [$(Scalar::$scalar),*][self as usize]
            }

            /// Orders the types of one class by their precision.
            pub fn rank(self) -> u8 {
                [$($rank),*][self as usize]
            }
        }
    };
}

// A literal without a suffix takes the type of what it meets, and until then is as precise as any.
bases! {
    Bool "bool" Bool 0;
    LiteralInt "literal int" I64 0;
    Min12Int "min12int" I32 1;
    Min16Int "min16int" I32 2;
    Min16Uint "min16uint" U32 2;
    Int8 "int8_t" I8 3;
    Uint8 "uint8_t" U8 3;
    Int16 "int16_t" I16 4;
    Uint16 "uint16_t" U16 4;
    Int "int" I32 6;
    Uint "uint" U32 6;
    Int64 "int64_t" I64 7;
    Uint64 "uint64_t" U64 7;
    LiteralFloat "literal float" F64 0;
    Min10Float "min10float" F32 1;
    Min16Float "min16float" F32 2;
    Float16 "half" F16 4;
    WideHalf "half" F32 5;
    Float "float" F32 6;
    Double "double" F64 7;
}

impl Base {
    pub fn is_float(self) -> bool {
        self.scalar().is_float()
    }

    pub fn is_integer(self) -> bool {
        self.scalar().is_integer()
    }

    pub fn is_unsigned(self) -> bool {
        self.is_integer() && !self.scalar().is_signed()
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Base::LiteralInt | Base::LiteralFloat)
    }

    pub fn is_minimum_precision(self) -> bool {
        matches!(self.rank(), 1 | 2)
    }

    pub fn bits(self) -> u32 {
        self.scalar().bytes() * 8
    }

    pub fn unsigned(self) -> Base {
        match self {
            Base::Min12Int | Base::Min16Int => Base::Min16Uint,
            Base::Int8 => Base::Uint8,
            Base::Int16 => Base::Uint16,
            Base::Int => Base::Uint,
            Base::Int64 => Base::Uint64,
            other => other,
        }
    }

    /// The type in which an operator works on the two.
    pub fn join(self, other: Base) -> Base {
        if self == other || other == Base::Bool {
            return self;
        }
        if self == Base::Bool {
            return other;
        }
        if self.is_float() != other.is_float() {
            return if self.is_float() { self } else { other };
        }
        let wider = if self.rank() >= other.rank() {
            self
        } else {
            other
        };
        if self.is_unsigned() || other.is_unsigned() {
            wider.unsigned()
        } else {
            wider
        }
    }

    pub fn ty(self) -> Ty {
        self.shaped(Shape::Scalar).ty()
    }

    /// A scalar if the count is 1.
    pub fn vector(self, count: u8) -> Numeric {
        self.shaped(if count == 1 {
            Shape::Scalar
        } else {
            Shape::Vector(count)
        })
    }

    pub const fn shaped(self, shape: Shape) -> Numeric {
        Numeric { base: self, shape }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(u8),
    /// Rows and columns.
    Matrix(u8, u8),
}

impl Shape {
    pub fn count(self) -> u8 {
        match self {
            Shape::Scalar => 1,
            Shape::Vector(count) => count,
            Shape::Matrix(rows, columns) => rows * columns,
        }
    }

    /// The rows and columns of a matrix that is not a vector in the IR.
    pub fn as_grid(self) -> Option<(u8, u8)> {
        match self {
            Shape::Matrix(rows @ 2.., columns @ 2..) => Some((rows, columns)),
            _ => None,
        }
    }

    /// Whether a value of this shape converts to the other, by spreading one component or by dropping some.
    pub fn converts_to(self, to: Shape) -> bool {
        match (self, to) {
            _ if self.count() == 1 || to.count() == 1 => true,
            (Shape::Matrix(rows, columns), Shape::Matrix(fewer_rows, fewer_columns)) => {
                fewer_rows <= rows && fewer_columns <= columns
            }
            _ if self.as_grid().or(to.as_grid()).is_some() => self.count() == to.count(),
            _ => self.count() >= to.count(),
        }
    }

    /// The shape in which an operator works on the two.
    pub fn join(self, other: Shape) -> Option<Shape> {
        match (self, other) {
            (_, Shape::Scalar) => Some(self),
            _ if self.count() == 1 => Some(other),
            _ if other.count() == 1 || other.converts_to(self) => Some(self),
            _ if self.converts_to(other) => Some(other),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub base: Base,
    pub shape: Shape,
}

impl Numeric {
    pub fn ty(self) -> Ty {
        Ty::Numeric(self)
    }

    pub fn with(self, base: Base) -> Numeric {
        base.shaped(self.shape)
    }

    pub fn count(self) -> u8 {
        self.shape.count()
    }

    /// The IR's type of one row of a grid, or of the whole of anything else.
    pub fn row(self) -> ir::Type {
        let count = self
            .shape
            .as_grid()
            .map_or(self.count(), |(_, columns)| columns);
        ir::Type::vector(self.base.scalar(), count)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Numeric(Numeric),
    Array(ArrayId),
    Struct(StructId),
    Enum(EnumId),
    /// An instance of one of the predeclared classes, such as a texture.
    Object(ObjectId),
    String,
    /// A type that inline SPIR-V declares.
    Spirv(ir::Type),
}

impl Ty {
    pub const BOOL: Ty = Ty::Numeric(Base::Bool.shaped(Shape::Scalar));
    pub const INT: Ty = Ty::Numeric(Base::Int.shaped(Shape::Scalar));
    pub const UINT: Ty = Ty::Numeric(Base::Uint.shaped(Shape::Scalar));
    pub const FLOAT: Ty = Ty::Numeric(Base::Float.shaped(Shape::Scalar));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Ty,
    pub length: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub class: &'static Object,
    pub element: Ty,
    /// The length of a patch, the flags of a ray query, the op of a hit object's type, the alignment of a pointer, or the value of a constant. For a buffer
    /// of matrices, their [`Major`]; the bits above that number the rules of its layout, if it states any.
    pub number: u32,
}

impl Instance {
    pub fn rules(self, default: Rules) -> Rules {
        Rules::numbered(self.number >> 1).unwrap_or(default)
    }

    pub fn major(self) -> Major {
        if self.number & 1 == Major::Row as u32 {
            Major::Row
        } else {
            Major::Column
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TemplateArgument {
    Type(Ty),
    Value(i128),
    Pack(PackId),
    /// A value parameter of Slang, while its generic is checked.
    Unknown,
}

pub struct Struct<'a> {
    pub name: Option<Symbol>,
    pub span: Span,
    pub scope: ScopeId,
    /// The bases come first.
    pub fields: Vec<Field>,
    pub bases: usize,
    /// What the IR's struct holds. Bit-fields share a member.
    pub members: Vec<Member<'a>>,
    pub state: Definition,
    pub is_interface: bool,
    /// How much of the last member its bit-fields have taken.
    pub used_bits: u32,
    pub origin: Option<TemplateId>,
    /// Those of the template or the generic that it is an instance of.
    pub arguments: Vec<TemplateArgument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Pending,
    Complete,
    /// A member's error has been reported.
    Faulty,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub ty: Ty,
    pub member: u32,
    pub bits: Option<Bits>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bits {
    pub offset: u32,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub name: Option<Name>,
    pub ty: Ty,
    pub major: Major,
    /// Where the source places it.
    pub offset: Option<u32>,
    pub modifiers: Modifiers,
    pub semantic: Option<Name>,
    pub attributes: &'a [Attribute],
}

impl Member<'_> {
    pub fn plain(name: Option<Name>, ty: Ty) -> Self {
        Member {
            name,
            ty,
            major: Major::Column,
            offset: None,
            modifiers: Modifiers::default(),
            semantic: None,
            attributes: &[],
        }
    }
}

pub struct Enum {
    pub name: Option<Symbol>,
    /// Only a cast makes a number of it.
    pub is_scoped: bool,
    pub base: Base,
    pub scope: ScopeId,
}

#[derive(Default)]
pub struct Types<'a> {
    pub arrays: UniqueArena<ArrayId, Array>,
    pub objects: UniqueArena<ObjectId, Instance>,
    pub packs: UniqueArena<PackId, Vec<TemplateArgument>>,
    pub structs: Arena<StructId, Struct<'a>>,
    pub enums: Arena<EnumId, Enum>,
    lowered: HashMap<StructId, ir::Type>,
}

/// A resource's variable and its index there.
pub const HANDLE: ir::Type = ir::Type::vector(Scalar::U32, 2);

impl Types<'_> {
    pub fn array(&mut self, element: Ty, length: Option<u32>) -> Ty {
        Ty::Array(self.arrays.intern(Array { element, length }))
    }

    pub fn object(&mut self, class: &'static Object, element: Ty, number: u32) -> Ty {
        Ty::Object(self.objects.intern(Instance {
            class,
            element,
            number,
        }))
    }

    /// An enum counts as the integer under it.
    pub fn numeric(&self, ty: Ty) -> Option<Numeric> {
        match ty {
            Ty::Numeric(numeric) => Some(numeric),
            Ty::Enum(id) => Some(self.enums[id].base.shaped(Shape::Scalar)),
            _ => None,
        }
    }

    /// A patch counts as an array of its control points.
    pub fn as_array(&self, ty: Ty) -> Option<Array> {
        if let Ty::Array(id) = ty {
            return Some(self.arrays[id]);
        }
        let instance = self.as_object(ty)?;
        let is_patch = matches!(
            instance.class.kind,
            ObjectKind::InputPatch | ObjectKind::OutputPatch
        );
        is_patch.then_some(Array {
            element: instance.element,
            length: Some(instance.number),
        })
    }

    pub fn as_object(&self, ty: Ty) -> Option<Instance> {
        if let Ty::Object(id) = ty {
            Some(self.objects[id])
        } else {
            None
        }
    }

    pub fn object_kind(&self, ty: Ty) -> Option<ObjectKind> {
        self.as_object(ty).map(|instance| instance.class.kind)
    }

    pub fn as_resource(&self, ty: Ty) -> Option<Instance> {
        self.as_object(ty)
            .filter(|instance| instance.class.kind.is_resource())
    }

    /// A `ConstantBuffer<T>` is a `T` wherever it is not being bound.
    pub fn without_buffers(&mut self, ty: Ty) -> Ty {
        match ty {
            Ty::Array(id) => {
                let Array { element, length } = self.arrays[id];
                let element = self.without_buffers(element);
                self.array(element, length)
            }
            Ty::Object(id) if self.objects[id].class.kind.is_block() => {
                self.without_buffers(self.objects[id].element)
            }
            _ => ty,
        }
    }

    pub fn without_arrays(&self, mut ty: Ty) -> Ty {
        while let Ty::Array(id) = ty {
            ty = self.arrays[id].element;
        }
        ty
    }

    /// Whether any part that is neither an array nor a struct passes a test.
    pub fn holds(&self, ty: Ty, test: &impl Fn(Ty) -> bool) -> bool {
        match self.without_arrays(ty) {
            Ty::Struct(id) => self.structs[id]
                .members
                .iter()
                .any(|member| self.holds(member.ty, test)),
            leaf => test(leaf),
        }
    }

    pub fn holds_resource(&self, ty: Ty) -> bool {
        self.holds(ty, &|leaf| self.as_resource(leaf).is_some())
    }

    /// How many scalars and objects a value flattens to; saturates.
    pub fn leaf_count(&self, ty: Ty) -> u32 {
        if let Some(array) = self.as_array(ty) {
            return self
                .leaf_count(array.element)
                .saturating_mul(array.length.unwrap_or(1));
        }
        match ty {
            Ty::Void => 0,
            Ty::Numeric(numeric) => numeric.count().into(),
            Ty::Struct(id) => self.structs[id].fields.iter().fold(0, |sum, field| {
                sum.saturating_add(self.leaf_count(field.ty))
            }),
            _ => 1,
        }
    }

    /// The same, where the bit-fields that share an integer count as one.
    pub fn word_count(&self, ty: Ty) -> u32 {
        match (ty, self.as_array(ty)) {
            (_, Some(array)) => self
                .word_count(array.element)
                .saturating_mul(array.length.unwrap_or(1)),
            (Ty::Struct(id), _) => self.structs[id].members.iter().fold(0, |sum, member| {
                sum.saturating_add(self.word_count(member.ty))
            }),
            _ => self.leaf_count(ty),
        }
    }

    /// The fields that lead from a struct to one of its bases.
    pub fn path_to_base(&self, from: StructId, to: StructId) -> Option<Vec<usize>> {
        if from == to {
            return Some(Vec::new());
        }
        let definition = &self.structs[from];
        definition.fields[..definition.bases]
            .iter()
            .enumerate()
            .find_map(|(index, field)| {
                let Ty::Struct(base) = field.ty else {
                    return None;
                };
                let mut path = self.path_to_base(base, to)?;
                path.insert(0, index);
                Some(path)
            })
    }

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

    pub fn spell(&self, ty: Ty, names: &Interner) -> String {
        let named =
            |name: Option<Symbol>| name.map_or("(anonymous)", |name| &names[name]).to_string();
        match ty {
            Ty::Void => "void".into(),
            Ty::String => "string".into(),
            Ty::Spirv(_) => "vk::SpirvType".into(),
            Ty::Numeric(Numeric { base, shape }) => match shape {
                Shape::Scalar => base.name().into(),
                Shape::Vector(count) => format!("{}{count}", base.name()),
                Shape::Matrix(rows, columns) => format!("{}{rows}x{columns}", base.name()),
            },
            Ty::Array(_) => {
                let mut text = self.spell(self.without_arrays(ty), names);
                let mut inner = ty;
                while let Ty::Array(id) = inner {
                    text += &self.arrays[id]
                        .length
                        .map_or("[]".into(), |length| format!("[{length}]"));
                    inner = self.arrays[id].element;
                }
                text
            }
            Ty::Enum(id) => named(self.enums[id].name),
            Ty::Struct(id) => match &self.structs[id].arguments[..] {
                [] => named(self.structs[id].name),
                arguments => named(self.structs[id].name) + &self.spell_arguments(arguments, names),
            },
            Ty::Object(id) => match self.objects[id] {
                Instance {
                    class,
                    element: Ty::Void,
                    ..
                } => class.name.into(),
                Instance { class, element, .. } => {
                    format!("{}<{}>", class.name, self.spell(element, names))
                }
            },
        }
    }

    /// Arguments that are themselves instances show no arguments of their own: those can grow exponentially.
    pub fn spell_arguments(&self, arguments: &[TemplateArgument], names: &Interner) -> String {
        let spell = |argument: &TemplateArgument| match *argument {
            TemplateArgument::Type(Ty::Struct(id)) if !self.structs[id].arguments.is_empty() => {
                format!(
                    "{}<...>",
                    self.structs[id].name.map_or("", |name| &names[name])
                )
            }
            TemplateArgument::Type(ty) => self.spell(ty, names),
            TemplateArgument::Value(value) => value.to_string(),
            TemplateArgument::Pack(id) => self.spell_arguments(&self.packs[id], names),
            TemplateArgument::Unknown => "_".into(),
        };
        format!(
            "<{}>",
            arguments.iter().map(spell).collect::<Vec<_>>().join(", ")
        )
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
