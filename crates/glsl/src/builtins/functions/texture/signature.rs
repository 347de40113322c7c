//! The parameters of a lookup, from its parts and its sampler's shape.

use super::*;

const RICH_GATHERS: &Gate = &Gate::since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]);
const ANY_OFFSET: Gate = Gate::extension(&[EXT_texture_offset_non_const, NV_gpu_shader5]);
const SHADOW_LOD: &Gate = &Gate::extension(&[EXT_texture_shadow_lod]);
pub(super) const SAMPLERLESS: &Gate = &Gate::extension(&[EXT_samplerless_texture_functions]);

pub(super) fn lookup(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let Form::Lookup(lookup) = row.form else {
        return None;
    };
    let image = site
        .accept(Mode::In)
        .image()
        .filter(|&image| lookup.suits(image));
    let image = site.some(image, "does not apply to this kind of sampler")?;
    let point = site.next();
    let axes = image.extent.coordinates();
    let given = point.shape().unwrap_or(Shape::vector(F32, 1));
    let real = if image.texel == F16 && given.scalar == F16 {
        F16
    } else {
        F32
    };
    let is_single = image.shadow && !lookup.has(GATHER | WIDE);
    let texel = Ty::vector(image.texel, if is_single { 1 } else { 4 });
    require_for_shape(lookup, image, site);
    for slot in lookup.slots(image, point) {
        let (ty, mode) = match slot {
            Slot::Component | Slot::Bias if !site.has_more() => break,
            Slot::Point if lookup.has(FETCH) => {
                (Ty::vector(I32, axes + u8::from(image.arrayed)), Mode::In)
            }
            Slot::Point => {
                // A 1D lookup leaves a gap before its reference value, which is never earlier than third.
                let size = (axes + u8::from(image.arrayed)).max(1 + u8::from(image.shadow));
                let size = size
                    + u8::from(image.shadow && !lookup.compares_apart(image, point))
                    + u8::from(lookup.has(PROJ));
                (
                    Ty::vector(
                        real,
                        if lookup.has(PROJ) && given.rows == 4 {
                            4
                        } else {
                            size
                        },
                    ),
                    Mode::In,
                )
            }
            Slot::Compare => (Ty::scalar(F32), Mode::In),
            Slot::Lod | Slot::Sample if lookup.has(FETCH) => (Ty::INT, Mode::In),
            Slot::Sample | Slot::Granularity => (Ty::INT, Mode::In),
            Slot::Lod | Slot::Clamp => (Ty::scalar(real), Mode::In),
            Slot::Bias => {
                require_for_bias(lookup, image, site);
                (Ty::scalar(real), Mode::In)
            }
            Slot::Gradient => (Ty::vector(real, axes), Mode::In),
            Slot::Offset => {
                let is_constant = site
                    .args
                    .get(site.params.len())
                    .is_some_and(|&arg| matches!(site.program.exprs[arg].kind, ExprKind::Const(_)));
                let mode = if lookup.has(GATHER) {
                    if site.program.dialect.allows(SHADER5) {
                        Mode::In
                    } else {
                        Mode::Constant
                    }
                } else if !is_constant && site.program.dialect.allows(&ANY_OFFSET) {
                    Mode::In
                } else {
                    Mode::Offset
                };
                (Ty::vector(I32, axes), mode)
            }
            Slot::Offsets => {
                let four = site.program.module.u32(4);
                let may_vary = site.program.dialect.extensions.contains(NV_gpu_shader5);
                (
                    site.program.types.array(Ty::vector(I32, 2), Some(four)),
                    if may_vary { Mode::In } else { Mode::Constant },
                )
            }
            Slot::Texel => (texel, Mode::Out),
            Slot::Coarse => (Ty::BOOL, Mode::In),
            Slot::Footprint => {
                let name = site
                    .program
                    .types
                    .as_struct(site.next())
                    .and_then(|given| given.name);
                let fits = name.is_some_and(|name| {
                    site.program.name(name) == format!("gl_TextureFootprint{axes}DNV")
                });
                (
                    site.some(
                        fits.then(|| site.next()),
                        "needs the footprint struct of its sampler's dimensions",
                    )?,
                    Mode::Out,
                )
            }
            Slot::Component => {
                site.require(RICH_GATHERS);
                (Ty::INT, Mode::Range(0, 3))
            }
        };
        site.param(ty, mode);
    }
    Some(if lookup.has(SPARSE) {
        Ty::INT
    } else if lookup.has(FOOTPRINT) {
        Ty::BOOL
    } else {
        texel
    })
}

pub(super) fn require_for_shape(lookup: Lookup, image: Image, site: &mut Site) {
    if image.kind == ImageKind::Texture && image.extent != Extent::Buffer {
        site.require(SAMPLERLESS);
    }
    if lookup.has(GATHER) {
        if image.shadow || image.extent == Extent::Rect {
            site.require(RICH_GATHERS);
        }
    } else if image.shadow
        && (image.extent == Extent::Cube || (image.arrayed && image.extent == Extent::D2))
    {
        if lookup.has(LOD) {
            site.require(SHADOW_LOD);
        } else if lookup.0 == OFFSET {
            site.require(&const { Gate::since(130, NEVER).or(&[EXT_texture_shadow_lod]) });
        }
    }
}

fn require_for_bias(lookup: Lookup, image: Image, site: &mut Site) {
    site.require(derivatives_gate(site.program.dialect.stage));
    if lookup.has(GATHER) {
        site.require(GATHER_LOD);
    } else if image.shadow && image.arrayed && image.extent != Extent::D1 {
        site.require(SHADOW_LOD);
    }
}

/// Before GLSL 1.30, a function's name also says what its sampler is.
pub(super) fn old_lookup(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let Form::Lookup(parts) = row.form else {
        return None;
    };
    let named = site.ty(0).image().filter(|image| {
        let image = if image.extent == Extent::External {
            Image {
                extent: Extent::D2,
                ..*image
            }
        } else {
            *image
        };
        let spelled = crate::tree::type_names::spell_opaque(Opaque::Image(Image {
            shadow: false,
            ..image
        }));
        let stem = row
            .name
            .strip_prefix(if image.shadow { "shadow" } else { "texture" });
        let rest = stem
            .zip(spelled.strip_prefix("sampler"))
            .and_then(|(stem, shape)| stem.strip_prefix(shape));
        rest.is_some_and(|rest| !rest.starts_with("Rect") && !rest.starts_with("Array"))
    });
    site.some(named, "does not apply to this kind of sampler")?;
    if parts.has(LOD)
        && row.name.ends_with("Lod")
        && !row.name.contains("Array")
        && site.program.dialect.stage == glisten_caps::Stage::Fragment
    {
        site.require(&const { Gate::since(130, NEVER).or(&[ARB_shader_texture_lod]) });
    }
    lookup(row, site)
}
