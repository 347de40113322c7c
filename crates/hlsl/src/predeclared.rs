//! The types and constants that every shader has. They are looked up when a name is not otherwise declared.

use glisten_grammar::{Dim, ExecutionMode};

use crate::parse::Role;
use crate::types::{Base, Numeric, Shape};

/// A predeclared class.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Object {
    pub name: &'static str,
    pub kind: ObjectKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
    /// Pixels at one place take turns at it, in the order of their primitives.
    Ordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texture {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    /// It brings its sampler.
    pub is_combined: bool,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectKind {
    /// Also typed buffers and subpass inputs.
    Texture(Texture),
    Sampler,
    ComparisonSampler,
    Structured(Access),
    Append,
    Consume,
    Bytes(Access),
    AccelerationStructure,
    ConstantBuffer,
    TextureBuffer,
    ParameterBlock,
    InputPatch,
    OutputPatch,
    Stream(ExecutionMode),
    RayQuery,
    HitObject,
    Pointer,
    /// `vk::integral_constant`
    Constant,
    /// `vk::Literal`
    Literal,
    /// A descriptor heap, or an element of one that has yet to be given a type.
    Heap,
    HeapElement,
    /// `texture.mips` or `texture.sample`, and the same with its first index.
    Levels,
    Level,
}

impl ObjectKind {
    /// Whether its values are handles.
    pub fn is_resource(self) -> bool {
        use ObjectKind::*;
        matches!(
            self,
            Texture(_)
                | Sampler
                | ComparisonSampler
                | Structured(_)
                | Append
                | Consume
                | Bytes(_)
                | AccelerationStructure
        )
    }

    /// Whether it stands for the value that it holds.
    pub fn is_block(self) -> bool {
        matches!(
            self,
            ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer | ObjectKind::ParameterBlock
        )
    }

    pub fn is_sampler(self) -> bool {
        matches!(self, ObjectKind::Sampler | ObjectKind::ComparisonSampler)
    }

    pub fn access(self) -> Access {
        match self {
            ObjectKind::Texture(Texture { access, .. })
            | ObjectKind::Structured(access)
            | ObjectKind::Bytes(access) => access,
            ObjectKind::Append | ObjectKind::Consume => Access::Write,
            _ => Access::Read,
        }
    }

    pub fn has_counter(self) -> bool {
        matches!(
            self,
            ObjectKind::Structured(Access::Write | Access::Ordered)
                | ObjectKind::Append
                | ObjectKind::Consume
        )
    }

    /// The letter of the registers that it is bound to.
    pub fn register_class(self) -> char {
        match self {
            ObjectKind::ConstantBuffer => 'b',
            _ if self.is_sampler() => 's',
            _ if self.access() == Access::Read => 't',
            _ => 'u',
        }
    }
}

const fn object(name: &'static str, kind: ObjectKind) -> Object {
    Object { name, kind }
}

const ARRAYED: u8 = 1;
const MULTISAMPLED: u8 = 2;
const COMBINED: u8 = 4;

const fn texture(name: &'static str, dim: Dim, traits: u8, access: Access) -> Object {
    let is_arrayed = traits & ARRAYED != 0;
    let is_multisampled = traits & MULTISAMPLED != 0;
    object(
        name,
        ObjectKind::Texture(Texture {
            dim,
            is_arrayed,
            is_multisampled,
            access,
            is_combined: traits & COMBINED != 0,
        }),
    )
}

static OBJECTS: &[Object] = {
    use Access::*;
    use ObjectKind::*;
    &[
        texture("Buffer", Dim::Buffer, 0, Read),
        texture("Texture1D", Dim::D1, 0, Read),
        texture("Texture1DArray", Dim::D1, ARRAYED, Read),
        texture("Texture2D", Dim::D2, 0, Read),
        texture("Texture2DArray", Dim::D2, ARRAYED, Read),
        texture("Texture2DMS", Dim::D2, MULTISAMPLED, Read),
        texture("Texture2DMSArray", Dim::D2, MULTISAMPLED | ARRAYED, Read),
        texture("Texture3D", Dim::D3, 0, Read),
        texture("TextureCube", Dim::Cube, 0, Read),
        texture("TextureCubeArray", Dim::Cube, ARRAYED, Read),
        texture("RWBuffer", Dim::Buffer, 0, Write),
        texture("RWTexture1D", Dim::D1, 0, Write),
        texture("RWTexture1DArray", Dim::D1, ARRAYED, Write),
        texture("RWTexture2D", Dim::D2, 0, Write),
        texture("RWTexture2DArray", Dim::D2, ARRAYED, Write),
        texture("RWTexture2DMS", Dim::D2, MULTISAMPLED, Write),
        texture("RWTexture2DMSArray", Dim::D2, MULTISAMPLED | ARRAYED, Write),
        texture("RWTexture3D", Dim::D3, 0, Write),
        texture("RasterizerOrderedBuffer", Dim::Buffer, 0, Ordered),
        texture("RasterizerOrderedTexture1D", Dim::D1, 0, Ordered),
        texture("RasterizerOrderedTexture1DArray", Dim::D1, ARRAYED, Ordered),
        texture("RasterizerOrderedTexture2D", Dim::D2, 0, Ordered),
        texture("RasterizerOrderedTexture2DArray", Dim::D2, ARRAYED, Ordered),
        texture("RasterizerOrderedTexture3D", Dim::D3, 0, Ordered),
        texture("SubpassInput", Dim::SubpassData, 0, Read),
        texture("SubpassInputMS", Dim::SubpassData, MULTISAMPLED, Read),
        object("SamplerState", Sampler),
        object("SamplerComparisonState", ComparisonSampler),
        object("StructuredBuffer", Structured(Read)),
        object("RWStructuredBuffer", Structured(Write)),
        object("RasterizerOrderedStructuredBuffer", Structured(Ordered)),
        object("AppendStructuredBuffer", Append),
        object("ConsumeStructuredBuffer", Consume),
        object("ByteAddressBuffer", Bytes(Read)),
        object("RWByteAddressBuffer", Bytes(Write)),
        object("RasterizerOrderedByteAddressBuffer", Bytes(Ordered)),
        object("RaytracingAccelerationStructure", AccelerationStructure),
        object("ConstantBuffer", ConstantBuffer),
        object("TextureBuffer", TextureBuffer),
        object("InputPatch", InputPatch),
        object("OutputPatch", OutputPatch),
        object("PointStream", Stream(ExecutionMode::OutputPoints)),
        object("LineStream", Stream(ExecutionMode::OutputLineStrip)),
        object("TriangleStream", Stream(ExecutionMode::OutputTriangleStrip)),
        object("RayQuery", RayQuery),
    ]
};

static VULKAN_OBJECTS: &[Object] = &[
    object("BufferPointer", ObjectKind::Pointer),
    object("integral_constant", ObjectKind::Constant),
    object("Literal", ObjectKind::Literal),
];

static SLANG_OBJECTS: &[Object] = {
    use Access::*;
    &[
        texture("Sampler1D", Dim::D1, COMBINED, Read),
        texture("Sampler1DArray", Dim::D1, COMBINED | ARRAYED, Read),
        texture("Sampler2D", Dim::D2, COMBINED, Read),
        texture("Sampler2DArray", Dim::D2, COMBINED | ARRAYED, Read),
        texture("Sampler2DMS", Dim::D2, COMBINED | MULTISAMPLED, Read),
        texture(
            "Sampler2DMSArray",
            Dim::D2,
            COMBINED | MULTISAMPLED | ARRAYED,
            Read,
        ),
        texture("Sampler3D", Dim::D3, COMBINED, Read),
        texture("SamplerCube", Dim::Cube, COMBINED, Read),
        texture("SamplerCubeArray", Dim::Cube, COMBINED | ARRAYED, Read),
        object("ParameterBlock", ObjectKind::ParameterBlock),
        object("HitObject", ObjectKind::HitObject),
    ]
};

pub static POINTER: Object = object("Ptr", ObjectKind::Pointer);
pub static HEAP: Object = object("descriptor heap", ObjectKind::Heap);
pub static HEAP_ELEMENT: Object = object("element of a descriptor heap", ObjectKind::HeapElement);
pub static LEVELS: Object = object("levels of a texture", ObjectKind::Levels);
pub static LEVEL: Object = object("level of a texture", ObjectKind::Level);

/// A predeclared name that takes template arguments, or may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generic {
    Vector,
    Matrix,
    Object(&'static Object),
    /// With a size and an alignment before the operands.
    SpirvType,
    SpirvOpaqueType,
    ResultId,
}

pub fn generic(name: &str) -> Option<Generic> {
    let name = match name {
        "vector" => return Some(Generic::Vector),
        "matrix" => return Some(Generic::Matrix),
        "sampler" => "SamplerState",
        _ if name.starts_with(|first: char| first.is_ascii_uppercase()) => name,
        _ => return None,
    };
    OBJECTS
        .iter()
        .find(|object| object.name == name)
        .map(Generic::Object)
}

/// The same for the names that only Slang has.
pub fn slang_generic(name: &str) -> Option<Generic> {
    if let Some(plain) = name.strip_suffix("Shadow") {
        return slang_generic(plain);
    }
    if let Some(written) = name.strip_prefix("WTexture") {
        return generic(&format!("RWTexture{written}"));
    }
    if let Some(depth) = name.strip_prefix("DepthTexture") {
        return generic(&format!("Texture{depth}"));
    }
    SLANG_OBJECTS
        .iter()
        .chain([&POINTER])
        .find(|object| object.name == name)
        .map(Generic::Object)
}

pub fn slang_numeric(name: &str) -> Option<Numeric> {
    let scalars = [
        ("int8_t", Base::Int8),
        ("uint8_t", Base::Uint8),
        ("intptr_t", Base::Int64),
        ("uintptr_t", Base::Uint64),
        ("size_t", Base::Uint64),
        ("usize_t", Base::Uint64),
        ("ssize_t", Base::Int64),
    ];
    let (stem, shape) = split_shape(name);
    scalars
        .iter()
        .find(|entry| entry.0.as_bytes() == stem)
        .map(|entry| entry.1.shaped(shape))
}

/// The number of the rules that a type of Slang's library names; 0 for the usual ones.
pub fn data_layout(name: &str) -> Option<u32> {
    let names = ["Default", "Std140", "Std430", "Scalar", "C"];
    let stem = name.strip_suffix("DataLayout")?;
    names
        .iter()
        .position(|&own| own == stem)
        .map(|number| number as u32)
}

/// The feature that a name of Slang's library belongs to, if glisten lacks that.
pub fn missing_in_slang(name: &str) -> Option<&'static str> {
    let features: [(&str, &[&str]); 5] = [
        (
            "automatic differentiation",
            &[
                "fwd_diff",
                "bwd_diff",
                "__fwd_diff",
                "__bwd_diff",
                "DifferentialPair",
                "DifferentialPtrPair",
                "diffPair",
                "dzero",
                "dadd",
                "dmul",
                "IDifferentiablePtrType",
                "IDifferentiableFunc",
                "IDifferentiableMutatingFunc",
                "IForwardDifferentiable",
                "IBackwardDifferentiable",
                "__apply",
                "__func_extension",
            ],
        ),
        (
            "cooperative vectors and matrices in Slang",
            &["CoopVec", "CoopMat", "linalg"],
        ),
        (
            "floats of fewer than 16 bits, or `BFloat16`, in Slang",
            &["FloatE4M3", "FloatE5M2", "BFloat16"],
        ),
        ("strings at run time", &["NativeString"]),
        (
            "targets on the CPU",
            &[
                "TensorView",
                "TorchTensor",
                "DiffTensorView",
                "NativeRef",
                "ComPtr",
            ],
        ),
    ];
    features
        .iter()
        .find(|feature| feature.1.contains(&name))
        .map(|feature| feature.0)
}

/// The same for the namespace `vk`.
pub fn vulkan_generic(name: &str) -> Option<Generic> {
    match name {
        "SpirvType" => Some(Generic::SpirvType),
        "SpirvOpaqueType" => Some(Generic::SpirvOpaqueType),
        "ext_result_id" => Some(Generic::ResultId),
        "SubpassInput" | "SubpassInputMS" => generic(name),
        _ => VULKAN_OBJECTS
            .iter()
            .find(|object| object.name == name)
            .map(Generic::Object),
    }
}

/// Each name of a scalar type, its meaning, and its meaning where 16-bit types are enabled.
static SCALARS: &[(&str, Option<Base>, Base)] = &[
    ("float", Some(Base::Float), Base::Float),
    ("int", Some(Base::Int), Base::Int),
    ("uint", Some(Base::Uint), Base::Uint),
    ("bool", Some(Base::Bool), Base::Bool),
    ("half", Some(Base::WideHalf), Base::Float16),
    ("double", Some(Base::Double), Base::Double),
    ("dword", Some(Base::Uint), Base::Uint),
    ("min10float", Some(Base::Min10Float), Base::Float16),
    ("min16float", Some(Base::Min16Float), Base::Float16),
    ("min12int", Some(Base::Min12Int), Base::Int16),
    ("min16int", Some(Base::Min16Int), Base::Int16),
    ("min16uint", Some(Base::Min16Uint), Base::Uint16),
    ("int16_t", None, Base::Int16),
    ("uint16_t", None, Base::Uint16),
    ("float16_t", None, Base::Float16),
    ("int32_t", Some(Base::Int), Base::Int),
    ("uint32_t", Some(Base::Uint), Base::Uint),
    ("float32_t", Some(Base::Float), Base::Float),
    ("int64_t", Some(Base::Int64), Base::Int64),
    ("uint64_t", Some(Base::Uint64), Base::Uint64),
    ("float64_t", Some(Base::Double), Base::Double),
    ("int8_t4_packed", Some(Base::Uint), Base::Uint),
    ("uint8_t4_packed", Some(Base::Uint), Base::Uint),
];

fn split_shape(name: &str) -> (&[u8], Shape) {
    match *name.as_bytes() {
        [
            ref stem @ ..,
            rows @ b'1'..=b'4',
            b'x',
            columns @ b'1'..=b'4',
        ] => (stem, Shape::Matrix(rows - b'0', columns - b'0')),
        [ref stem @ .., count @ b'1'..=b'4'] => (stem, Shape::Vector(count - b'0')),
        ref stem => (stem, Shape::Scalar),
    }
}

/// The type of a name such as `float3x4`.
pub fn numeric(name: &str, has_16_bit_types: bool) -> Option<Numeric> {
    let (stem, shape) = split_shape(name);
    let row = SCALARS.iter().find(|row| row.0.as_bytes() == stem)?;
    let base = if has_16_bit_types { row.2 } else { row.1? };
    Some(base.shaped(shape))
}

/// The names of the types that need no qualifier, without the rarer spellings.
pub fn type_names(is_slang: bool, has_16_bit_types: bool) -> Vec<String> {
    let mut names = ["void", "vector", "matrix", "RayDesc"]
        .map(String::from)
        .to_vec();
    for &(scalar, meaning, _) in SCALARS {
        if meaning.is_none() && !has_16_bit_types && !is_slang {
            continue;
        }
        names.push(scalar.into());
        for rows in 2..=4 {
            names.push(format!("{scalar}{rows}"));
            names.extend((2..=4).map(|columns| format!("{scalar}{rows}x{columns}")));
        }
    }
    let own = if is_slang { SLANG_OBJECTS } else { &[] };
    names.extend(OBJECTS.iter().chain(own).map(|object| object.name.into()));
    names
}

/// The members of a predeclared struct.
pub fn structure(name: &str) -> Option<&'static [(&'static str, u8)]> {
    match name {
        "RayDesc" => Some(&[("Origin", 3), ("TMin", 1), ("Direction", 3), ("TMax", 1)]),
        "BuiltInTriangleIntersectionAttributes" => Some(&[("barycentrics", 2)]),
        _ => None,
    }
}

/// Whether a name is another for `uint`.
pub fn is_flag_type(name: &str) -> bool {
    matches!(name, "RAY_FLAG" | "COMMITTED_STATUS" | "CANDIDATE_TYPE")
}

pub static CONSTANTS: &[(&str, u32)] = &[
    ("RAY_FLAG_NONE", 0),
    ("RAY_FLAG_FORCE_OPAQUE", 1),
    ("RAY_FLAG_FORCE_NON_OPAQUE", 2),
    ("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 0x4),
    ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 0x8),
    ("RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10),
    ("RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40),
    ("RAY_FLAG_CULL_NON_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("COMMITTED_NOTHING", 0),
    ("COMMITTED_TRIANGLE_HIT", 1),
    ("COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2),
    ("CANDIDATE_NON_OPAQUE_TRIANGLE", 0),
    ("CANDIDATE_PROCEDURAL_PRIMITIVE", 1),
    ("HIT_KIND_TRIANGLE_FRONT_FACE", 0xfe),
    ("HIT_KIND_TRIANGLE_BACK_FACE", 0xff),
];

pub fn constant(name: &str) -> Option<u32> {
    let entry = CONSTANTS.iter().find(|entry| entry.0 == name)?;
    Some(entry.1)
}

/// The same for the namespace `vk`.
pub fn vulkan_constant(name: &str) -> Option<u32> {
    let scopes = [
        "CrossDeviceScope",
        "DeviceScope",
        "WorkgroupScope",
        "SubgroupScope",
        "InvocationScope",
        "QueueFamilyScope",
    ];
    scopes
        .iter()
        .position(|&scope| scope == name)
        .map(|index| index as u32)
}

pub(crate) fn role(name: &str) -> Role {
    if generic(name).or_else(|| vulkan_generic(name)).is_some() {
        return Role {
            is_type: true,
            is_template: true,
            is_local: false,
        };
    }
    Role {
        is_type: numeric(name, true).or(slang_numeric(name)).is_some()
            || structure(name).is_some()
            || is_flag_type(name)
            || name == "void",
        is_local: false,
        is_template: matches!(
            name,
            "Load"
                | "Store"
                | "RawBufferLoad"
                | "RawBufferStore"
                | "static_pointer_cast"
                | "reinterpret_pointer_cast"
        ),
    }
}
