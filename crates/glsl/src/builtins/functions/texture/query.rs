//! Functions that ask about a texture, or about the fragments of a multisampled one.

use super::*;

const FRAGMENT_MASK: &Gate = &Gate::extension(&[AMD_shader_fragment_mask]);

pub const ROWS: &[Builtin] = &[
    query("textureSize", size, Op::ImageQuerySize, V130),
    query(
        "textureQueryLod",
        level_of_detail,
        Op::ImageQueryLod,
        &Gate::since(400, NEVER).or(&[ARB_texture_query_lod]),
    ),
    query(
        "textureQueryLOD",
        level_of_detail,
        Op::ImageQueryLod,
        &Gate::extension(&[ARB_texture_query_lod]),
    ),
    query(
        "textureQueryLevels",
        |_, site| queried(site, has_levels).map(|_| Ty::INT),
        Op::ImageQueryLevels,
        &Gate::since(430, NEVER),
    ),
    query(
        "textureSamples",
        |_, site| queried(site, |image| image.multisampled).map(|_| Ty::INT),
        Op::ImageQuerySamples,
        image::SAMPLES,
    ),
    query(
        "fragmentMaskFetchAMD",
        fragment_fetch,
        Op::FragmentMaskFetchAMD,
        FRAGMENT_MASK,
    ),
    query(
        "fragmentFetchAMD",
        fragment_fetch,
        Op::FragmentFetchAMD,
        FRAGMENT_MASK,
    ),
];

/// The first argument of a query, which needs no sampler.
fn queried(site: &mut Site, suits: fn(Image) -> bool) -> Option<Image> {
    let is_texture = |image: &Image| matches!(image.kind, ImageKind::Combined | ImageKind::Texture);
    let image = site
        .accept(Mode::In)
        .image()
        .filter(|image| is_texture(image) && suits(*image));
    let image = site.some(image, "does not apply to this kind of sampler")?;
    require_for_shape(Lookup(0), image, site);
    Some(image)
}

fn has_levels(image: Image) -> bool {
    !image.multisampled && !matches!(image.extent, Extent::Rect | Extent::Buffer)
}

pub fn size_type(image: Image) -> Ty {
    let axes = if image.extent == Extent::Cube {
        2
    } else {
        image.extent.coordinates()
    };
    Ty::vector(I32, axes + u8::from(image.arrayed))
}

fn size(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let image = queried(site, |_| true)?;
    if image.kind == ImageKind::Texture {
        site.require(SAMPLERLESS);
    }
    if has_levels(image) {
        site.param(Ty::INT, Mode::In);
    }
    Some(size_type(image))
}

fn level_of_detail(_: &Builtin, site: &mut Site) -> Option<Ty> {
    let image = queried(site, |image| {
        has_levels(image) && image.kind == ImageKind::Combined
    })?;
    let is_half = image.texel == F16 && site.program.types.component(site.next()) == Some(F16);
    site.require(derivatives_gate(site.program.dialect.stage));
    site.param(
        Ty::vector(if is_half { F16 } else { F32 }, image.extent.coordinates()),
        Mode::In,
    );
    Some(Ty::vector(F32, 2))
}

fn fragment_fetch(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let image = site
        .accept(Mode::In)
        .image()
        .filter(|image| image.multisampled && image.kind != ImageKind::Storage);
    let image = site.some(image, "takes a multisampled sampler or subpass input")?;
    if image.kind != ImageKind::Subpass {
        site.param(size_type(image), Mode::In);
    }
    if row.ops[0] == Op::FragmentMaskFetchAMD {
        return Some(Ty::UINT);
    }
    site.param(Ty::UINT, Mode::In);
    Some(Ty::vector(image.texel, 4))
}

const fn query(name: &'static str, rule: Rule, op: Op, gate: &'static Gate) -> Builtin {
    Builtin::by_rule(name, rule, Form::Custom(Custom::ImageQuery), gate).op(op)
}
