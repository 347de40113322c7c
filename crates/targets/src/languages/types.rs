//! Numeric types, images and texel formats.

use glisten_caps::{Formula, Need, formula};
use glisten_grammar::{Capability, Dim, ImageFormat};

use super::{Language, arithmetic, joined, present, stages};
use glisten_ir::{Image, Op, Scalar, Shape};

/// A scalar's name in each language, the prefix of its GLSL vectors, and its need.
type ScalarEntry = (Scalar, [&'static str; 4], &'static str, Formula);

#[rustfmt::skip]
const SCALARS: &[ScalarEntry] = &[
    (Scalar::Bool, ["bool", "bool", "bool", "bool"], "b", Formula::ALWAYS),
    (Scalar::I32, ["int", "int", "int", "i32"], "i", Formula::ALWAYS),
    (Scalar::U32, ["uint", "uint", "uint", "u32"], "u", Formula::ALWAYS),
    (Scalar::F32, ["float", "float", "float", "f32"], "", Formula::ALWAYS),
    (Scalar::F16, ["float16_t", "float16_t", "half", "f16"], "f16", formula![float16]),
    (Scalar::F64, ["double", "double", "", ""], "d", formula![float64]),
    (Scalar::I8, ["int8_t", "", "char", ""], "i8", formula![int8]),
    (Scalar::U8, ["uint8_t", "", "uchar", ""], "u8", formula![int8]),
    (Scalar::I16, ["int16_t", "int16_t", "short", ""], "i16", formula![int16]),
    (Scalar::U16, ["uint16_t", "uint16_t", "ushort", ""], "u16", formula![int16]),
    (Scalar::I64, ["int64_t", "int64_t", "long", ""], "i64", formula![int64]),
    (Scalar::U64, ["uint64_t", "uint64_t", "ulong", ""], "u64", formula![int64]),
    (Scalar::BF16, ["bfloat16_t", "", "", ""], "bf16", formula![(GL EXT_bfloat16) & glsl_450 & vulkan]),
    (Scalar::E4M3, ["floate4m3_t", "", "", ""], "fe4m3", formula![(GL EXT_float_e4m3) & glsl_450 & vulkan]),
    (Scalar::E5M2, ["floate5m2_t", "", "", ""], "fe5m2", formula![(GL EXT_float_e5m2) & glsl_450 & vulkan]),
    (Scalar::E2M1, ["floate2m1_t", "", "", ""], "fe2m1", formula![(GL EXT_float_e2m1) & glsl_450 & vulkan]),
    (Scalar::E2M3, ["floate2m3_t", "", "", ""], "fe2m3", formula![(GL EXT_float_e2m3) & glsl_450 & vulkan]),
    (Scalar::E3M2, ["floate3m2_t", "", "", ""], "fe3m2", formula![(GL EXT_float_e3m2) & glsl_450 & vulkan]),
    (Scalar::UE8M0, ["floatue8m0_t", "", "", ""], "fue8m0", formula![(GL EXT_float_ue8m0) & glsl_450 & vulkan]),
    (Scalar::MXInt8, ["floatmxint8_t", "", "", ""], "fmxint8", formula![(GL EXT_float_mxint8) & glsl_450 & vulkan]),
];

pub fn scalar_need(scalar: Scalar) -> Formula {
    scalar_entry(scalar).map_or(Formula::NEVER, |&(.., need)| need)
}

/// SPIR-V has one type for these and for long vectors, and a capability tells them apart.
pub const COOPERATIVE_VECTORS: Formula = formula![(GL NV_cooperative_vector) & glsl_450 & vulkan];

/// For the types that the IR knows only by their ops.
pub fn other_need(op: Op) -> Formula {
    match op {
        Op::TypeRayQueryKHR => stages::RAY_QUERY,
        Op::TypeAccelerationStructureKHR => stages::ACCELERATION_STRUCTURE,
        Op::TypeHitObjectEXT => stages::HIT_OBJECTS,
        Op::TypeHitObjectNV => stages::NV_HIT_OBJECTS,
        Op::TypeCooperativeMatrixKHR => arithmetic::COOPERATIVE_MATRICES,
        Op::TypeTensorARM => arithmetic::TENSORS,
        Op::TypeVector | Op::TypeVectorIdEXT => formula![(GL EXT_long_vector) & glsl_450 & vulkan],
        Op::TypeCooperativeMatrixNV => formula![
            (GL NV_cooperative_matrix) & (GL NV_integer_cooperative_matrix) & (GL KHR_memory_scope_semantics)
                & glsl_450 & vulkan
        ],
        Op::TypeTensorLayoutNV | Op::TypeTensorViewNV => {
            formula![(GL NV_cooperative_matrix2) & glsl_450 & vulkan]
        }
        _ => Formula::NEVER,
    }
}

/// For what SPIR-V has a capability for, beside those of the types that it is made of.
pub fn variant_need(need: Need) -> Formula {
    const VARIANTS: [(Capability, Formula); 4] = [
        (Capability::LongVectorEXT, formula![glsl]),
        (Capability::BFloat16CooperativeMatrixKHR, formula![glsl]),
        (Capability::Float8CooperativeMatrixEXT, formula![glsl]),
        (
            Capability::WorkgroupMemoryExplicitLayoutKHR,
            formula![(GL EXT_shared_memory_block) & glsl_450 & vulkan],
        ),
    ];
    let found = VARIANTS
        .iter()
        .find(|entry| need == Need::capability(entry.0));
    found.map_or(Formula::NEVER, |entry| entry.1)
}

pub fn scalar_name(language: Language, scalar: Scalar) -> &'static str {
    scalar_entry(scalar).map_or("", |&(_, names, ..)| language.pick(names))
}

/// What GLSL puts before `vec`, `mat` and `sampler`.
fn glsl_prefix(scalar: Scalar) -> &'static str {
    scalar_entry(scalar).map_or("", |&(.., prefix, _)| prefix)
}

fn scalar_entry(scalar: Scalar) -> Option<&'static ScalarEntry> {
    SCALARS.iter().find(|&&(other, ..)| other == scalar)
}

/// `usampler2DArray` and its like.
pub fn glsl_image_name(image: Image, is_combined: bool, is_shadow: bool) -> String {
    let kind = match image.dim {
        Dim::SubpassData => "subpassInput",
        _ if image.storage => "image",
        _ if is_combined => "sampler",
        _ => "texture",
    };
    let dimensions = match image.dim {
        Dim::D1 => "1D",
        Dim::D2 => "2D",
        Dim::D3 => "3D",
        Dim::Cube => "Cube",
        Dim::Rect => "2DRect",
        Dim::Buffer => "Buffer",
        _ => "",
    };
    let endings = [
        (image.multisampled, "MS"),
        (image.arrayed, "Array"),
        (is_shadow && is_combined, "Shadow"),
    ];
    format!(
        "{}{kind}{dimensions}{}",
        glsl_prefix(image.texel),
        joined(&endings, "")
    )
}

pub fn numeric_name(language: Language, shape: Shape) -> String {
    let Shape {
        scalar,
        rows,
        columns,
    } = shape;
    let name = scalar_name(language, scalar);
    let size = if shape.is_matrix() {
        format!("{columns}x{rows}")
    } else {
        rows.to_string()
    };
    let kind = if shape.is_matrix() { "mat" } else { "vec" };
    match (language, scalar) {
        _ if shape.is_scalar() => name.into(),
        (Language::Glsl, _) if rows == columns => format!("{}mat{rows}", glsl_prefix(scalar)),
        (Language::Glsl, _) => format!("{}{kind}{size}", glsl_prefix(scalar)),
        (Language::Hlsl | Language::Msl, _) => format!("{name}{size}"),
        (Language::Wgsl, Scalar::Bool) => format!("vec{rows}<bool>"),
        (Language::Wgsl, Scalar::F16) => format!("{kind}{size}h"),
        (Language::Wgsl, _) => format!("{kind}{size}{}", &name[..1]),
    }
}

/// All that an image type needs. A subpass input that is not Vulkan's becomes a texture.
pub fn image_needs(language: Language, image: Image) -> impl Iterator<Item = Formula> {
    let Image {
        dim,
        arrayed,
        multisampled,
        ..
    } = image;
    let storage = image.storage && dim != Dim::SubpassData;
    let format = format(image.format);
    let needs = [
        (dim == Dim::D1, formula![glsl_330 | hlsl | metal | wgsl]),
        (dim == Dim::D1 && arrayed, formula![glsl | hlsl | metal]),
        (dim == Dim::Rect, formula![glsl_330]),
        (
            dim == Dim::Buffer,
            formula![glsl_330 | essl_320 | (GL EXT_texture_buffer) & essl_310 | hlsl | metal_2_1],
        ),
        (dim > Dim::SubpassData, Formula::NEVER),
        (
            dim == Dim::Cube && arrayed,
            formula![glsl_400 | essl_320 | (GL EXT_texture_cube_map_array) & essl_310 | hlsl | metal | wgsl],
        ),
        (
            multisampled,
            formula![glsl_330 | essl_310 | hlsl | metal | wgsl],
        ),
        (
            multisampled && arrayed,
            formula![glsl_330 | essl_320 | hlsl | metal],
        ),
        (storage, formula![glsl_420 | essl_310 | hlsl | metal | wgsl]),
        (storage && multisampled, formula![glsl_420]),
        (storage && dim == Dim::Cube, formula![glsl | hlsl | metal]),
        (
            storage && !format.is_some_and(|entry| entry.in_essl),
            formula![glsl_420 | hlsl | metal | wgsl],
        ),
        (
            storage
                && language == Language::Wgsl
                && format.is_none_or(|entry| entry.wgsl.is_empty()),
            Formula::NEVER,
        ),
        (
            image.texel.bits() == 64,
            formula![(GL EXT_shader_image_int64) & glsl_450 & vulkan | sm_6_6],
        ),
        (
            image.texel.bits() < 32 || image.texel.bits() == 64 && !storage,
            Formula::NEVER,
        ),
    ];
    present(needs)
}

pub struct Format {
    format: ImageFormat,
    pub glsl: &'static str,
    /// Empty if WGSL lacks it.
    pub wgsl: &'static str,
    in_essl: bool,
}

impl Format {
    /// Whether a texel is one number of 32 or 64 bits, as atomics need it.
    pub fn is_word(&self) -> bool {
        self.glsl.starts_with("r32") || self.glsl.starts_with("r64")
    }

    /// What HLSL puts before the type of a texel.
    pub fn hlsl_range(&self) -> &'static str {
        match self.glsl.as_bytes().last() {
            Some(b'm') => "snorm ",
            Some(b'0'..=b'9') => "unorm ",
            _ => "",
        }
    }
}

pub fn format(format: ImageFormat) -> Option<&'static Format> {
    macro_rules! formats {
        ($($format:ident $glsl:literal $wgsl:literal $essl:literal;)*) => {
            &[$(Format { format: ImageFormat::$format, glsl: $glsl, wgsl: $wgsl, in_essl: $essl }),*]
        };
    }
    static FORMATS: &[Format] = formats! {
        Rgba32f "rgba32f" "rgba32float" true; Rg32f "rg32f" "rg32float" false; R32f "r32f" "r32float" true;
        Rgba32i "rgba32i" "rgba32sint" true; Rg32i "rg32i" "rg32sint" false; R32i "r32i" "r32sint" true;
        Rgba32ui "rgba32ui" "rgba32uint" true; Rg32ui "rg32ui" "rg32uint" false; R32ui "r32ui" "r32uint" true;
        Rgba16f "rgba16f" "rgba16float" true; Rg16f "rg16f" "rg16float" false; R16f "r16f" "r16float" false;
        Rgba16i "rgba16i" "rgba16sint" true; Rg16i "rg16i" "rg16sint" false; R16i "r16i" "r16sint" false;
        Rgba16ui "rgba16ui" "rgba16uint" true; Rg16ui "rg16ui" "rg16uint" false; R16ui "r16ui" "r16uint" false;
        Rgba16 "rgba16" "rgba16unorm" false; Rg16 "rg16" "rg16unorm" false; R16 "r16" "r16unorm" false;
        Rgba16Snorm "rgba16_snorm" "rgba16snorm" false; Rg16Snorm "rg16_snorm" "rg16snorm" false;
        R16Snorm "r16_snorm" "r16snorm" false;
        Rgba8i "rgba8i" "rgba8sint" true; Rg8i "rg8i" "rg8sint" false; R8i "r8i" "r8sint" false;
        Rgba8ui "rgba8ui" "rgba8uint" true; Rg8ui "rg8ui" "rg8uint" false; R8ui "r8ui" "r8uint" false;
        Rgba8 "rgba8" "rgba8unorm" true; Rg8 "rg8" "rg8unorm" false; R8 "r8" "r8unorm" false;
        Rgba8Snorm "rgba8_snorm" "rgba8snorm" true; Rg8Snorm "rg8_snorm" "rg8snorm" false;
        R8Snorm "r8_snorm" "r8snorm" false;
        R11fG11fB10f "r11f_g11f_b10f" "rg11b10ufloat" false; Rgb10A2 "rgb10_a2" "rgb10a2unorm" false;
        Rgb10a2ui "rgb10_a2ui" "rgb10a2uint" false; R64i "r64i" "" false; R64ui "r64ui" "" false;
    };
    FORMATS.iter().find(|entry| entry.format == format)
}
