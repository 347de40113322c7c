//! The names of opaque and parameterized types, and where each is legal.

use glisten_caps::GlslExtension::*;
use glisten_ir::Scalar;

use super::numeric_types;
use super::{Extent, Image, ImageKind, Opaque, Template, Ty};
use crate::dialect::{Apis, Gate, NEVER};
use crate::gates::VULKAN;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeName {
    Type(Ty),
    /// Parameters follow it.
    Template(Template),
}

const TEXELS: [(&str, Scalar); 6] = [
    ("f16", Scalar::F16),
    ("i64", Scalar::I64),
    ("u64", Scalar::U64),
    ("", Scalar::F32),
    ("i", Scalar::I32),
    ("u", Scalar::U32),
];
const KINDS: [(&str, ImageKind); 5] = [
    ("sampler", ImageKind::Combined),
    ("texture", ImageKind::Texture),
    ("image", ImageKind::Storage),
    ("subpassInput", ImageKind::Subpass),
    ("attachmentEXT", ImageKind::Attachment),
];
const EXTENTS: [(&str, Extent); 6] = [
    ("2DRect", Extent::Rect),
    ("1D", Extent::D1),
    ("2D", Extent::D2),
    ("3D", Extent::D3),
    ("Cube", Extent::Cube),
    ("Buffer", Extent::Buffer),
];

const fn opaque(opaque: Opaque) -> TypeName {
    TypeName::Type(Ty::Opaque(opaque))
}

const fn external(extent: Extent) -> TypeName {
    opaque(Opaque::Image(Image {
        kind: ImageKind::Combined,
        texel: Scalar::F32,
        extent,
        arrayed: false,
        multisampled: false,
        shadow: false,
    }))
}

macro_rules! names {
    ($($name:literal => $word:expr, $gate:expr;)*) => {
        static FIXED_NAMES: &[&str] = &[$($name),*];

        fn fixed(name: &str) -> Option<(TypeName, &'static Gate)> {
            match name {
                $($name => Some(($word, &const { $gate })),)*
                _ => None,
            }
        }

        /// The name of a type that has one of its own.
        pub fn fixed_name(word: TypeName) -> Option<&'static str> {
            [$(($name, $word)),*].into_iter().find(|row| row.1 == word).map(|row| row.0)
        }
    };
}

names! {
    "sampler" => opaque(Opaque::Sampler { shadow: false }), VULKAN;
    "samplerShadow" => opaque(Opaque::Sampler { shadow: true }), VULKAN;
    "samplerExternalOES" => external(Extent::External), Gate::extension(&[OES_EGL_image_external, OES_EGL_image_external_essl3]);
    "__samplerExternal2DY2YEXT" => external(Extent::Yuv), Gate::extension(&[EXT_YUV_target]);
    "atomic_uint" => opaque(Opaque::AtomicCounter), Gate::since(420, 310).or(&[ARB_shader_atomic_counters]);
    "accelerationStructureEXT" => opaque(Opaque::AccelerationStructure), Gate::extension(&[EXT_ray_tracing, EXT_ray_query, NV_displacement_micromap]);
    "accelerationStructureNV" => opaque(Opaque::AccelerationStructure), Gate::extension(&[NV_ray_tracing]);
    "rayQueryEXT" => opaque(Opaque::RayQuery), Gate::extension(&[EXT_ray_query]);
    "hitObjectNV" => opaque(Opaque::HitObjectNv), Gate::extension(&[NV_shader_invocation_reorder]);
    "hitObjectEXT" => opaque(Opaque::HitObjectExt), Gate::extension(&[EXT_shader_invocation_reorder]);
    "coopmat" => TypeName::Template(Template::Matrix), Gate::extension(&[KHR_cooperative_matrix, NV_cooperative_matrix2]);
    "fcoopmatNV" => TypeName::Template(Template::FloatMatrixNv), Gate::extension(&[NV_cooperative_matrix]);
    "icoopmatNV" => TypeName::Template(Template::SignedMatrixNv), Gate::extension(&[NV_integer_cooperative_matrix]);
    "ucoopmatNV" => TypeName::Template(Template::UnsignedMatrixNv), Gate::extension(&[NV_integer_cooperative_matrix]);
    "coopvecNV" => TypeName::Template(Template::CooperativeVector), Gate::extension(&[NV_cooperative_vector]);
    "vector" => TypeName::Template(Template::LongVector), Gate::extension(&[EXT_long_vector]);
    "tensorARM" => TypeName::Template(Template::Tensor), Gate::extension(&[ARM_tensors]);
    "tensorLayoutNV" => TypeName::Template(Template::TensorLayout), Gate::extension(&[NV_cooperative_matrix2]);
    "tensorViewNV" => TypeName::Template(Template::TensorView), Gate::extension(&[NV_cooperative_matrix2]);
    "spirv_type" => TypeName::Template(Template::Spirv), Gate::extension(&[EXT_spirv_intrinsics]);
}

impl TypeName {
    /// What a word names where its gate is open.
    pub fn of(name: &str) -> Option<(TypeName, &'static Gate)> {
        let numeric = numeric_types::parse(name)
            .map(|(shape, gate)| (TypeName::Type(Ty::Numeric(shape)), gate));
        numeric.or_else(|| fixed(name)).or_else(|| {
            parse_image(name).map(|image| (opaque(Opaque::Image(image)), image_gate(image)))
        })
    }
}

/// Words among which are the names of all opaque and parameterized types.
pub fn candidates() -> Vec<String> {
    let mut names: Vec<String> = FIXED_NAMES.iter().map(|&name| name.into()).collect();
    for (texel, _) in TEXELS {
        for (kind, _) in KINDS {
            for extent in EXTENTS.map(|row| row.0).into_iter().chain([""]) {
                let endings = ["", "Array", "Shadow", "ArrayShadow", "MS", "MSArray"];
                names.extend(endings.map(|ending| [texel, kind, extent, ending].concat()));
            }
        }
    }
    names
}

fn parse_image(name: &str) -> Option<Image> {
    if name.len() <= 6 {
        return None;
    }
    let (texel, kind, mut rest) = TEXELS.iter().find_map(|&(prefix, texel)| {
        let rest = name.strip_prefix(prefix)?;
        KINDS
            .iter()
            .find_map(|&(word, kind)| Some((texel, kind, rest.strip_prefix(word)?)))
    })?;
    let mut eat = |word: &str| rest.strip_prefix(word).map(|after| rest = after).is_some();
    let is_input = matches!(kind, ImageKind::Subpass | ImageKind::Attachment);
    let extent = if is_input {
        Extent::D2
    } else {
        EXTENTS.iter().find(|row| eat(row.0))?.1
    };
    let multisampled = eat("MS");
    let arrayed = eat("Array");
    let shadow = eat("Shadow");
    let exists = rest.is_empty()
        && (!multisampled || (extent == Extent::D2 && kind != ImageKind::Attachment))
        && (!arrayed || (!is_input && matches!(extent, Extent::D1 | Extent::D2 | Extent::Cube)))
        && (!shadow
            || (kind == ImageKind::Combined
                && texel.is_float()
                && !multisampled
                && !matches!(extent, Extent::D3 | Extent::Buffer)))
        && (texel.bits() < 64 || kind == ImageKind::Storage);
    exists.then_some(Image {
        kind,
        texel,
        extent,
        arrayed,
        multisampled,
        shadow,
    })
}

fn image_gate(image: Image) -> &'static Gate {
    // A texture is legal in Vulkan wherever its sampler is.
    macro_rules! sampled {
        ($gate:expr) => {
            if image.kind == ImageKind::Texture {
                &const { $gate.for_apis(Apis::Vulkan) }
            } else {
                &const { $gate }
            }
        };
    }
    let Image {
        kind,
        texel,
        extent,
        arrayed,
        multisampled,
        shadow,
    } = image;
    match (kind, extent) {
        _ if texel == Scalar::F16 => &const { Gate::extension(&[AMD_gpu_shader_half_float_fetch]) },
        _ if texel.bits() == 64 => &const { Gate::extension(&[EXT_shader_image_int64]) },
        (ImageKind::Subpass, _) => &VULKAN,
        (ImageKind::Attachment, _) => &const { Gate::extension(&[EXT_shader_tile_image]) },
        (ImageKind::Storage, _) => match extent {
            Extent::Buffer => {
                &const {
                    Gate::since(420, 320).or(&[
                        ARB_shader_image_load_store,
                        EXT_texture_buffer,
                        OES_texture_buffer,
                    ])
                }
            }
            Extent::Cube if arrayed => {
                &const {
                    Gate::since(420, 320).or(&[
                        ARB_shader_image_load_store,
                        EXT_texture_cube_map_array,
                        OES_texture_cube_map_array,
                    ])
                }
            }
            Extent::D2 | Extent::D3 | Extent::Cube if !multisampled => {
                &const { Gate::since(420, 310).or(&[ARB_shader_image_load_store]) }
            }
            _ => &const { Gate::since(420, NEVER).or(&[ARB_shader_image_load_store]) },
        },
        _ if multisampled && arrayed => sampled!(Gate::since(150, 320).or(&[
            ARB_texture_multisample,
            OES_texture_storage_multisample_2d_array
        ])),
        _ if multisampled => sampled!(Gate::since(150, 310).or(&[ARB_texture_multisample])),
        (_, Extent::Buffer) => {
            sampled!(Gate::since(140, 320).or(&[EXT_texture_buffer, OES_texture_buffer]))
        }
        (_, Extent::Cube) if arrayed => sampled!(Gate::since(400, 320).or(&[
            ARB_texture_cube_map_array,
            NV_gpu_shader5,
            EXT_texture_cube_map_array,
            OES_texture_cube_map_array
        ])),
        (_, Extent::Rect) if texel.is_float() => {
            sampled!(Gate::since(140, NEVER).or(&[ARB_texture_rectangle]))
        }
        (_, Extent::Rect) => sampled!(Gate::since(140, NEVER)),
        (_, Extent::D1) if texel.is_integer() => sampled!(Gate::since(130, NEVER)),
        (_, Extent::D1) if arrayed => sampled!(Gate::since(130, NEVER).or(&[EXT_texture_array])),
        (_, Extent::D1) => sampled!(Gate::since(110, NEVER)),
        _ if texel.is_integer() || (shadow && extent == Extent::Cube) => {
            sampled!(Gate::since(130, 300))
        }
        _ if arrayed => sampled!(Gate::since(130, 300).or(&[EXT_texture_array])),
        _ if shadow => sampled!(Gate::since(110, 300).or(&[EXT_shadow_samplers])),
        (_, Extent::D3) => sampled!(Gate::since(110, 300).or(&[OES_texture_3D])),
        _ => sampled!(Gate::OPEN),
    }
}

pub fn spell_opaque(ty: Opaque) -> String {
    fn word<T: PartialEq>(table: &[(&'static str, T)], key: T) -> &'static str {
        table
            .iter()
            .find(|row| row.1 == key)
            .map_or("", |row| row.0)
    }
    match (fixed_name(opaque(ty)), ty) {
        (None, Opaque::Image(image)) => {
            let has_extent = !matches!(image.kind, ImageKind::Subpass | ImageKind::Attachment);
            let parts = [
                (true, word(&TEXELS, image.texel)),
                (true, word(&KINDS, image.kind)),
                (has_extent, word(&EXTENTS, image.extent)),
                (image.multisampled, "MS"),
                (image.arrayed, "Array"),
                (image.shadow, "Shadow"),
            ];
            parts
                .iter()
                .filter(|part| part.0)
                .map(|part| part.1)
                .collect()
        }
        (name, _) => name.unwrap_or_default().into(),
    }
}
