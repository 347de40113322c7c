//! The types of HLSL and Slang.

mod lower;
mod numeric;

use glisten_base::{Arena, HashMap, Interner, Span, Symbol, UniqueArena, id_type};
use glisten_ir::{self as ir, ConstId, Module, Op, Scalar};

use crate::layout::Rules;
use crate::predeclared::{Object, ObjectKind};
use crate::scope::{ScopeId, TemplateId};
use crate::syntax::{Attribute, Major, Modifiers, Name};

pub use lower::{HANDLE, array_type, lower_numeric};
pub use numeric::{Base, Numeric, Shape};

id_type! {
    pub struct ArrayId;
    pub struct StructId;
    pub struct EnumId;
    pub struct ObjectId;
    pub struct PackId;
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
    /// The length of a patch, the flags of a ray query, the op of a hit object's type, the alignment of a pointer, or
    /// the value of a constant. For a buffer of matrices, their [`Major`]; the bits above that number the rules of its
    /// layout, if it states any.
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

    /// Whether it is an array without a length.
    pub fn is_open_array(&self, ty: Ty) -> bool {
        self.as_array(ty)
            .is_some_and(|array| array.length.is_none())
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
