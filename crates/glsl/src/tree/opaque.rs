//! Types whose values name a resource: samplers, images and the like.

use glisten_grammar::{Dim, ImageFormat};
use glisten_ir::{self as ir, Op, Scalar, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opaque {
    Image(Image),
    /// Vulkan's `sampler` and `samplerShadow`.
    Sampler {
        shadow: bool,
    },
    AtomicCounter,
    AccelerationStructure,
    RayQuery,
    HitObjectNv,
    HitObjectExt,
}

/// Anything that has texels. A storage image's format is in its variable's layout, not in its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub kind: ImageKind,
    pub texel: Scalar,
    pub extent: Extent,
    pub arrayed: bool,
    pub multisampled: bool,
    pub shadow: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    /// `sampler2D`
    Combined,
    /// `texture2D`
    Texture,
    /// `image2D`
    Storage,
    /// `subpassInput`
    Subpass,
    /// `attachmentEXT`
    Attachment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    D1,
    D2,
    D3,
    Cube,
    Rect,
    Buffer,
    /// `samplerExternalOES`
    External,
    /// `__samplerExternal2DY2YEXT`
    Yuv,
}

impl Extent {
    /// How many coordinates pick a point, without the layer.
    pub fn coordinates(self) -> u8 {
        match self {
            Extent::D1 | Extent::Buffer => 1,
            Extent::D3 | Extent::Cube => 3,
            _ => 2,
        }
    }
}

impl Opaque {
    pub fn ir_type(self, types: &mut ir::Types, format: ImageFormat) -> ir::Type {
        let op = match self {
            Opaque::Image(image) => return image.ir_type(types, format),
            Opaque::Sampler { .. } => return types.intern(TypeKind::Sampler),
            Opaque::AtomicCounter => return ir::Type::U32,
            Opaque::AccelerationStructure => Op::TypeAccelerationStructureKHR,
            Opaque::RayQuery => Op::TypeRayQueryKHR,
            Opaque::HitObjectNv => Op::TypeHitObjectNV,
            Opaque::HitObjectExt => Op::TypeHitObjectEXT,
        };
        types.other(op, Vec::new())
    }

    /// Whether it is the state of a computation, held in a plain variable and not in a uniform.
    pub fn is_local(self) -> bool {
        matches!(
            self,
            Opaque::RayQuery | Opaque::HitObjectNv | Opaque::HitObjectExt
        )
    }
}

impl Image {
    fn ir_type(self, types: &mut ir::Types, format: ImageFormat) -> ir::Type {
        let Image {
            kind,
            texel,
            extent,
            arrayed,
            multisampled,
            shadow,
        } = self;
        let dim = match (kind, extent) {
            (ImageKind::Subpass, _) => Dim::SubpassData,
            (ImageKind::Attachment, _) => Dim::TileImageDataEXT,
            (_, Extent::D1) => Dim::D1,
            (_, Extent::D2 | Extent::External | Extent::Yuv) => Dim::D2,
            (_, Extent::D3) => Dim::D3,
            (_, Extent::Cube) => Dim::Cube,
            (_, Extent::Rect) => Dim::Rect,
            (_, Extent::Buffer) => Dim::Buffer,
        };
        let storage = !matches!(kind, ImageKind::Combined | ImageKind::Texture);
        let format = if kind == ImageKind::Storage {
            format
        } else {
            ImageFormat::Unknown
        };
        let image = ir::Image {
            texel,
            dim,
            depth: shadow.into(),
            arrayed,
            multisampled,
            storage,
            format,
        };
        let image = types.intern(TypeKind::Image(image));
        if kind == ImageKind::Combined {
            types.intern(TypeKind::SampledImage(image))
        } else {
            image
        }
    }
}
