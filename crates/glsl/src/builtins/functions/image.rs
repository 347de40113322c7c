//! Storage images (GLSL 4.60 section 8.12), subpass inputs and tile images.

use glisten_grammar::ImageFormat;

use super::memory::{AtomicOps, atomic_operands, atomic_ops};
use super::*;
use crate::dialect::Apis;
use crate::tree::{Extent, Flag, Image, ImageKind};

const IMAGES: &Gate = &Gate::since(420, 310).or(&[ARB_shader_image_load_store]);
const ATOMICS: &Gate =
    &Gate::since(420, 320).or(&[ARB_shader_image_load_store, OES_shader_image_atomic]);
const LEVELS: &Gate = &Gate::extension(&[AMD_shader_image_load_store_lod]);
const TILES: &Gate = &Gate::extension(&[EXT_shader_tile_image]).in_stages(Stages::Fragment);
pub(super) const SAMPLES: &Gate = &Gate::since(450, NEVER).or(&[ARB_shader_texture_image_samples]);

fn of_kind(site: &mut Site, kind: ImageKind, mode: Mode) -> Option<Image> {
    let image = site.accept(mode).image().filter(|image| image.kind == kind);
    site.some(image, "does not apply to this kind of image")
}

/// The parameters that pick a texel.
fn texel(site: &mut Site, mode: Mode, [reads, writes]: [bool; 2]) -> Option<Image> {
    let image = of_kind(site, ImageKind::Storage, mode)?;
    site.ensure(
        !(reads && site.program.is_qualified(site.args[0], Flag::WriteOnly)),
        "cannot read a `writeonly` image",
    )?;
    site.ensure(
        !(writes && site.program.is_qualified(site.args[0], Flag::ReadOnly)),
        "cannot write to a `readonly` image",
    )?;
    site.param(
        Ty::vector(
            I32,
            (image.extent.coordinates() + u8::from(image.arrayed)).min(3),
        ),
        Mode::In,
    );
    if image.multisampled {
        site.param(Ty::INT, Mode::In);
    }
    Some(image)
}

fn transfer<const LEVEL: bool>(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let writes = row.ops[0] == Op::ImageWrite;
    let image = texel(site, Mode::In, [!writes, writes])?;
    if LEVEL {
        site.ensure(
            !image.multisampled && !matches!(image.extent, Extent::Rect | Extent::Buffer),
            "takes an image that has levels",
        )?;
        site.param(Ty::INT, Mode::In);
    }
    let value = Ty::vector(image.texel, 4);
    match row.ops[0] {
        Op::ImageRead => return Some(value),
        Op::ImageWrite => site.param(value, Mode::In),
        _ => site.param(value, Mode::Out),
    }
    Some(if writes { Ty::Void } else { Ty::INT })
}

fn atomic(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let image = texel(
        site,
        Mode::Handle,
        [row.ops[1] != Op::AtomicStore, row.ops[1] != Op::AtomicLoad],
    )?;
    let given = site
        .next()
        .shape()
        .filter(|shape| shape.scalar == F16 && shape.is_vector());
    let value = given.unwrap_or(Shape::vector(image.texel, 1));
    let formats: &[_] = match (value.scalar, value.rows) {
        (I32 | U32, _) => &[ImageFormat::R32i, ImageFormat::R32ui],
        (I64 | U64, _) => &[ImageFormat::R64i, ImageFormat::R64ui],
        (_, 1) => &[ImageFormat::R32f],
        (_, 2) => &[ImageFormat::Rg16f],
        _ => &[ImageFormat::Rgba16f],
    };
    // A parameter has the format of its argument.
    let is_parameter = site
        .program
        .root(site.args[0])
        .is_none_or(|var| site.program.vars[var].role == crate::tree::Role::Parameter);
    let format = site
        .program
        .qualifiers_of(site.args[0])
        .find_map(|qualifiers| Some(qualifiers.format_item()?.1));
    site.ensure(
        format.map_or(is_parameter, |format| formats.contains(&format)),
        "needs an image whose format has one channel of its type",
    )?;
    atomic_operands(
        row,
        site,
        value,
        value.scalar == F32 && row.ops[0] == Op::AtomicExchange || value.scalar.is_integer(),
    )
}

fn input(site: &mut Site, kind: ImageKind) -> Option<Ty> {
    let image = of_kind(site, kind, Mode::In)?;
    if image.multisampled || (kind == ImageKind::Attachment && site.has_more()) {
        site.param(Ty::INT, Mode::In);
    }
    Some(Ty::vector(image.texel, 4))
}

fn size(_: &Builtin, site: &mut Site) -> Option<Ty> {
    of_kind(site, ImageKind::Storage, Mode::In).map(super::texture::query::size_type)
}

fn samples(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let image = of_kind(site, ImageKind::Storage, Mode::In)?;
    site.some(
        image.multisampled.then_some(Ty::INT),
        "takes a multisampled image",
    )
}

const fn access(name: &'static str, rule: Rule, op: Op, gate: &'static Gate) -> Builtin {
    Builtin::by_rule(name, rule, Form::Custom(Custom::ImageAccess), gate).op(op)
}

const fn query(name: &'static str, rule: Rule, op: Op, gate: &'static Gate) -> Builtin {
    Builtin::by_rule(name, rule, Form::Plain, gate).op(op)
}

const fn image_atomic(name: &'static str, ops: AtomicOps) -> Builtin {
    Builtin::by_rule(name, atomic, Form::Custom(Custom::ImageAtomic), ATOMICS).ops(ops)
}

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    access("imageLoad", transfer::<false>, Op::ImageRead, IMAGES),
    access("imageStore", transfer::<false>, Op::ImageWrite, IMAGES),
    access("sparseImageLoadARB", transfer::<false>, Op::ImageSparseRead, &Gate::extension(&[ARB_sparse_texture2])),
    access("imageLoadLodAMD", transfer::<true>, Op::ImageRead, LEVELS),
    access("imageStoreLodAMD", transfer::<true>, Op::ImageWrite, LEVELS),
    access("sparseImageLoadLodAMD", transfer::<true>, Op::ImageSparseRead, LEVELS),
    access("subpassLoad", |_, site| input(site, ImageKind::Subpass), Op::ImageRead, &Gate::OPEN.for_apis(Apis::Vulkan).in_stages(Stages::Fragment)),
    query("imageSize", size, Op::ImageQuerySize, &Gate::since(430, 310).or(&[ARB_shader_image_size])),
    query("imageSamples", samples, Op::ImageQuerySamples, SAMPLES),
    image_atomic("imageAtomicAdd", atomic_ops::ADD),
    image_atomic("imageAtomicMin", atomic_ops::MIN),
    image_atomic("imageAtomicMax", atomic_ops::MAX),
    image_atomic("imageAtomicAnd", atomic_ops::AND),
    image_atomic("imageAtomicOr", atomic_ops::OR),
    image_atomic("imageAtomicXor", atomic_ops::XOR),
    image_atomic("imageAtomicExchange", atomic_ops::EXCHANGE),
    image_atomic("imageAtomicCompSwap", atomic_ops::SWAP),
    image_atomic("imageAtomicLoad", atomic_ops::LOAD),
    image_atomic("imageAtomicStore", atomic_ops::STORE),
    query("colorAttachmentReadEXT", |_, site| input(site, ImageKind::Attachment), Op::ColorAttachmentReadEXT, TILES),
    Builtin::fixed("depthAttachmentReadEXT", FLOAT, &[], Op::DepthAttachmentReadEXT, TILES),
    Builtin::fixed("depthAttachmentReadEXT", FLOAT, &[INT], Op::DepthAttachmentReadEXT, TILES),
    Builtin::fixed("stencilAttachmentReadEXT", UINT, &[], Op::StencilAttachmentReadEXT, TILES),
    Builtin::fixed("stencilAttachmentReadEXT", UINT, &[INT], Op::StencilAttachmentReadEXT, TILES),
];
