//! Texture functions (GLSL 4.60 section 8.9). A name says which parts a lookup has; those and the
//! sampler's shape give its parameters.

use super::*;
use crate::dialect::Apis;
use crate::tree::{ExprKind, Extent, Image, ImageKind};

/// The parts of a texture function's name.
#[derive(Clone, Copy, Debug)]
pub struct Lookup(u16);

/// What an argument after the sampler is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Point,
    Compare,
    Lod,
    Sample,
    Gradient,
    Offset,
    Offsets,
    Clamp,
    /// Where a sparse lookup puts its texel.
    Texel,
    Granularity,
    Coarse,
    Footprint,
    Component,
    Bias,
}

impl Lookup {
    pub const PROJ: u16 = 1;
    pub const LOD: u16 = 2;
    pub const GRAD: u16 = 4;
    pub const OFFSET: u16 = 8;
    pub const OFFSETS: u16 = 16;
    pub const FETCH: u16 = 32;
    pub const GATHER: u16 = 64;
    pub const SPARSE: u16 = 128;
    pub const CLAMP: u16 = 256;
    pub const FOOTPRINT: u16 = 512;
    /// A comparison's result fills a `vec4`.
    pub const WIDE: u16 = 1024;

    /// The lowest bit of a field that holds one more than the mode of `OpImageGatherQCOM`.
    const PATTERN: u16 = 2048;

    /// Which four texels a gather takes, if not the usual square.
    pub fn pattern(self) -> Option<u32> {
        u32::from(self.0 / Self::PATTERN).checked_sub(1)
    }

    pub fn has(self, parts: u16) -> bool {
        self.0 & parts != 0
    }

    /// Whether a shadow lookup has its reference value in an argument of its own, and not in the point.
    fn compares_apart(self, image: Image, point: Ty) -> bool {
        let is_half = image.texel == F16 && point.shape().is_some_and(|shape| shape.scalar == F16);
        image.shadow && (self.has(GATHER) || is_half || (image.extent == Extent::Cube && image.arrayed))
    }

    /// All the arguments that a lookup may take, in order. A component and a bias are optional.
    pub fn slots(self, image: Image, point: Ty) -> impl Iterator<Item = Slot> {
        let has_levels = !image.multisampled && !matches!(image.extent, Extent::Rect | Extent::Buffer);
        let all = [
            (Slot::Point, true),
            (Slot::Compare, self.compares_apart(image, point)),
            (Slot::Lod, self.has(LOD) || (self.has(FETCH) && has_levels)),
            (Slot::Sample, image.multisampled),
            (Slot::Gradient, self.has(GRAD)),
            (Slot::Gradient, self.has(GRAD)),
            (Slot::Offset, self.has(OFFSET)),
            (Slot::Offsets, self.has(OFFSETS)),
            (Slot::Clamp, self.has(CLAMP)),
            (Slot::Texel, self.has(SPARSE)),
            (Slot::Granularity, self.has(FOOTPRINT)),
            (Slot::Coarse, self.has(FOOTPRINT)),
            (Slot::Footprint, self.has(FOOTPRINT)),
            (Slot::Component, self.has(GATHER) && !image.shadow),
            (Slot::Bias, has_levels && !self.has(LOD | GRAD | FETCH) && !(self.has(GATHER) && image.shadow)),
        ];
        all.into_iter().filter(|slot| slot.1).map(|slot| slot.0)
    }

    fn suits(self, image: Image) -> bool {
        let Image { extent, arrayed, multisampled, shadow, .. } = image;
        let (cube, flat) = (extent == Extent::Cube, multisampled || extent == Extent::Buffer);
        let rules = [
            (FETCH, !cube && !shadow),
            (PROJ, !cube && !arrayed),
            (LOD, extent != Extent::Rect),
            (OFFSET | OFFSETS, !cube && !flat),
            (GRAD, !(shadow && cube && arrayed)),
            (GATHER, matches!(extent, Extent::D2 | Extent::Cube | Extent::Rect)),
            (SPARSE, !matches!(extent, Extent::D1 | Extent::Buffer)),
            (FOOTPRINT, matches!(extent, Extent::D2 | Extent::D3) && !arrayed && !shadow),
            (7 * Self::PATTERN, extent == Extent::D2 && !shadow),
            (!(PROJ | FETCH), !matches!(extent, Extent::External | Extent::Yuv)),
        ];
        let has_sampler = image.kind == ImageKind::Combined;
        (if self.has(FETCH) { has_sampler || image.kind == ImageKind::Texture } else { has_sampler && !flat })
            && rules.iter().all(|&(parts, holds)| holds || !self.has(parts))
    }
}

const PROJ: u16 = Lookup::PROJ;
const LOD: u16 = Lookup::LOD;
const GRAD: u16 = Lookup::GRAD;
const OFFSET: u16 = Lookup::OFFSET;
const OFFSETS: u16 = Lookup::OFFSETS;
const FETCH: u16 = Lookup::FETCH;
const GATHER: u16 = Lookup::GATHER;
const SPARSE: u16 = Lookup::SPARSE;
const CLAMP: u16 = Lookup::CLAMP;
const FOOTPRINT: u16 = Lookup::FOOTPRINT;
const WIDE: u16 = Lookup::WIDE;

const V130: &Gate = &Gate::since(130, 300);
const GATHERS: &Gate = &Gate::since(400, 310).or(&[ARB_texture_gather, ARB_gpu_shader5, NV_gpu_shader5]);
const RICH_GATHERS: &Gate = &Gate::since(400, 310).or(&[ARB_gpu_shader5, NV_gpu_shader5]);
const SHADER5: &Gate = &Gate::since(400, 320).or(&[
    QCOM_image_processing3,
    ARB_gpu_shader5,
    EXT_gpu_shader5,
    OES_gpu_shader5,
    NV_gpu_shader5,
]);
const ANY_OFFSET: Gate = Gate::extension(&[EXT_texture_offset_non_const, NV_gpu_shader5]);
const SHADOW_LOD: &Gate = &Gate::extension(&[EXT_texture_shadow_lod]);
const SAMPLERLESS: &Gate = &Gate::extension(&[EXT_samplerless_texture_functions]);
const SPARSE2: &Gate = &Gate::extension(&[ARB_sparse_texture2]);
const CLAMPS: &Gate = &Gate::extension(&[ARB_sparse_texture_clamp]);
const GATHER_LOD: &Gate = &Gate::extension(&[AMD_texture_gather_bias_lod]);
const FOOTPRINTS: &Gate = &Gate::extension(&[NV_shader_texture_footprint]);
const FRAGMENT_MASK: &Gate = &Gate::extension(&[AMD_shader_fragment_mask]);
const OLD: &Gate = &Gate::OPEN.until(420, 300).for_apis(Apis::NotVulkan);
const OLD_DESKTOP: &Gate = &Gate::since(110, NEVER).until(420, NEVER).for_apis(Apis::NotVulkan);
const OLD_ARRAYS: &Gate = &Gate::extension(&[EXT_texture_array]).for_apis(Apis::NotVulkan);
const ARB_LOD: &Gate = &Gate::extension(&[ARB_shader_texture_lod]);
const EXT_LOD: &Gate = &Gate::extension(&[EXT_shader_texture_lod]);
const EXT_SHADOW: &Gate = &Gate::extension(&[EXT_shadow_samplers]);
const QCOM: &Gate = &Gate::extension(&[QCOM_image_processing]);
const QCOM2: &Gate = &Gate::extension(&[QCOM_image_processing2]);

fn lookup(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let Form::Lookup(lookup) = row.form else { return None };
    let image = site.accept(Mode::In).image().filter(|&image| lookup.suits(image));
    let image = site.some(image, "does not apply to this kind of sampler")?;
    let (point, axes) = (site.next(), image.extent.coordinates());
    let given = point.shape().unwrap_or(Shape::vector(F32, 1));
    let real = if image.texel == F16 && given.scalar == F16 { F16 } else { F32 };
    let is_single = image.shadow && !lookup.has(GATHER | WIDE);
    let texel = Ty::vector(image.texel, if is_single { 1 } else { 4 });
    require_for_shape(lookup, image, site);
    for slot in lookup.slots(image, point) {
        let (ty, mode) = match slot {
            Slot::Component | Slot::Bias if !site.has_more() => break,
            Slot::Point if lookup.has(FETCH) => (Ty::vector(I32, axes + u8::from(image.arrayed)), Mode::In),
            Slot::Point => {
                // A 1D lookup leaves a gap before its reference value, which is never earlier than third.
                let size = (axes + u8::from(image.arrayed)).max(1 + u8::from(image.shadow));
                let size = size
                    + u8::from(image.shadow && !lookup.compares_apart(image, point))
                    + u8::from(lookup.has(PROJ));
                (Ty::vector(real, if lookup.has(PROJ) && given.rows == 4 { 4 } else { size }), Mode::In)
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
                let mode = match lookup.has(GATHER) {
                    true if site.program.dialect.allows(SHADER5) => Mode::In,
                    true => Mode::Constant,
                    false if !is_constant && site.program.dialect.allows(&ANY_OFFSET) => Mode::In,
                    false => Mode::Offset,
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
                let name = site.program.types.as_struct(site.next()).and_then(|given| given.name);
                let fits = name
                    .is_some_and(|name| site.program.name(name) == format!("gl_TextureFootprint{axes}DNV"));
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

fn require_for_shape(lookup: Lookup, image: Image, site: &mut Site) {
    if image.kind == ImageKind::Texture && image.extent != Extent::Buffer {
        site.require(SAMPLERLESS);
    }
    if lookup.has(GATHER) {
        if image.shadow || image.extent == Extent::Rect {
            site.require(RICH_GATHERS);
        }
    } else if image.shadow && (image.extent == Extent::Cube || (image.arrayed && image.extent == Extent::D2))
    {
        if lookup.has(LOD) {
            site.require(SHADOW_LOD);
        } else if lookup.0 == OFFSET {
            site.require(&const { Gate::since(130, NEVER).or(&[EXT_texture_shadow_lod]) });
        }
    }
}

fn require_for_bias(lookup: Lookup, image: Image, site: &mut Site) {
    site.require(super::stage::derivatives_gate(site.program.dialect.stage));
    if lookup.has(GATHER) {
        site.require(GATHER_LOD);
    } else if image.shadow && image.arrayed && image.extent != Extent::D1 {
        site.require(SHADOW_LOD);
    }
}

/// Before GLSL 1.30, a function's name also says what its sampler is.
fn old_lookup(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let Form::Lookup(parts) = row.form else { return None };
    let named = site.ty(0).image().filter(|image| {
        let image =
            if image.extent == Extent::External { Image { extent: Extent::D2, ..*image } } else { *image };
        let spelled = crate::builtins::spell_opaque(Opaque::Image(Image { shadow: false, ..image }));
        let stem = row.name.strip_prefix(if image.shadow { "shadow" } else { "texture" });
        let rest =
            stem.zip(spelled.strip_prefix("sampler")).and_then(|(stem, shape)| stem.strip_prefix(shape));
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

/// The first argument of a query, which needs no sampler.
fn queried(site: &mut Site, suits: fn(Image) -> bool) -> Option<Image> {
    let is_texture = |image: &Image| matches!(image.kind, ImageKind::Combined | ImageKind::Texture);
    let image = site.accept(Mode::In).image().filter(|image| is_texture(image) && suits(*image));
    let image = site.some(image, "does not apply to this kind of sampler")?;
    require_for_shape(Lookup(0), image, site);
    Some(image)
}

fn has_levels(image: Image) -> bool {
    !image.multisampled && !matches!(image.extent, Extent::Rect | Extent::Buffer)
}

pub(super) fn size_type(image: Image) -> Ty {
    let axes = if image.extent == Extent::Cube { 2 } else { image.extent.coordinates() };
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
    let image = queried(site, |image| has_levels(image) && image.kind == ImageKind::Combined)?;
    let is_half = image.texel == F16 && site.program.types.component(site.next()) == Some(F16);
    site.require(super::stage::derivatives_gate(site.program.dialect.stage));
    site.param(Ty::vector(if is_half { F16 } else { F32 }, image.extent.coordinates()), Mode::In);
    Some(Ty::vector(F32, 2))
}

fn fragment_fetch(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let image =
        site.accept(Mode::In).image().filter(|image| image.multisampled && image.kind != ImageKind::Storage);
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

const fn row(name: &'static str, parts: u16, gate: &'static Gate) -> Builtin {
    Builtin::by_rule(name, lookup, Form::Lookup(Lookup(parts)), gate)
}

const fn old(name: &'static str, parts: u16, gate: &'static Gate) -> Builtin {
    Builtin { rule: Some(old_lookup), ..row(name, parts, gate) }
}

const fn gather_pattern(name: &'static str, mode: u16, parts: u16) -> Builtin {
    row(
        name,
        GATHER | parts | ((mode + 1) * Lookup::PATTERN),
        &const { Gate::extension(&[QCOM_image_processing3]) },
    )
}

const fn query(name: &'static str, rule: Rule, op: Op, gate: &'static Gate) -> Builtin {
    Builtin::by_rule(name, rule, Form::Custom(lower::image_query), gate).op(op)
}

const fn sampler(extent: Extent, arrayed: bool) -> Pattern {
    exact(Ty::Opaque(Opaque::Image(Image {
        kind: ImageKind::Combined,
        texel: F32,
        extent,
        arrayed,
        multisampled: false,
        shadow: false,
    })))
}

const SAMPLER_2D: Pattern = sampler(Extent::D2, false);
const UVEC2: Pattern = UINT.sized(2);

const fn processing(name: &'static str, params: &'static [Pattern], op: Op, gate: &'static Gate) -> Builtin {
    Builtin::fixed(name, VEC4, params, op, gate).custom(lower::image_processing)
}

const fn block_match(name: &'static str, op: Op, gate: &'static Gate) -> Builtin {
    processing(name, &[SAMPLER_2D, UVEC2, SAMPLER_2D, UVEC2, UVEC2], op, gate)
}

macro_rules! with_old_names {
    ([$($row:expr,)*] [$($stem:literal $parts:expr, $gate:expr;)*] [$($plain:literal $plain_parts:expr, $plain_gate:expr;)*]) => {
        &[$($row,)* $(
            old($stem, $parts, $gate),
            old(concat!($stem, "Lod"), $parts | LOD, $gate),
            old(concat!($stem, "Proj"), $parts | PROJ, $gate),
            old(concat!($stem, "ProjLod"), $parts | PROJ | LOD, $gate),
            old(concat!($stem, "GradARB"), $parts | GRAD, ARB_LOD),
            old(concat!($stem, "ProjGradARB"), $parts | PROJ | GRAD, ARB_LOD),
        )* $(
            old($plain, $plain_parts, $plain_gate),
            old(concat!($plain, "Lod"), $plain_parts | LOD, $plain_gate),
        )*]
    };
}

pub(super) const ROWS: &[Builtin] = with_old_names! {
    [
        row("texture", 0, V130),
        row("textureProj", PROJ, V130),
        row("textureLod", LOD, V130),
        row("textureOffset", OFFSET, V130),
        row("textureProjOffset", PROJ | OFFSET, V130),
        row("textureLodOffset", LOD | OFFSET, V130),
        row("textureProjLod", PROJ | LOD, V130),
        row("textureProjLodOffset", PROJ | LOD | OFFSET, V130),
        row("textureGrad", GRAD, V130),
        row("textureGradOffset", GRAD | OFFSET, V130),
        row("textureProjGrad", PROJ | GRAD, V130),
        row("textureProjGradOffset", PROJ | GRAD | OFFSET, V130),
        row("texelFetch", FETCH, V130),
        row("texelFetchOffset", FETCH | OFFSET, V130),
        row("textureGather", GATHER, GATHERS),
        row("textureGatherOffset", GATHER | OFFSET, GATHERS),
        row("textureGatherOffsets", GATHER | OFFSETS, SHADER5),
        row("textureGatherLodAMD", GATHER | LOD, GATHER_LOD),
        row("textureGatherLodOffsetAMD", GATHER | LOD | OFFSET, GATHER_LOD),
        row("textureGatherLodOffsetsAMD", GATHER | LOD | OFFSETS, GATHER_LOD),
        gather_pattern("textureGather4x1QCOM", 0, 0),
        gather_pattern("textureGatherDQCOM", 1, 0),
        gather_pattern("textureGatherH2QCOM", 2, 0),
        gather_pattern("textureGatherV2QCOM", 3, 0),
        gather_pattern("textureGather4x1OffsetQCOM", 0, OFFSET),
        gather_pattern("textureGatherDOffsetQCOM", 1, OFFSET),
        gather_pattern("textureGatherH2OffsetQCOM", 2, OFFSET),
        gather_pattern("textureGatherV2OffsetQCOM", 3, OFFSET),
        row("textureClampARB", CLAMP, CLAMPS),
        row("textureOffsetClampARB", OFFSET | CLAMP, CLAMPS),
        row("textureGradClampARB", GRAD | CLAMP, CLAMPS),
        row("textureGradOffsetClampARB", GRAD | OFFSET | CLAMP, CLAMPS),
        row("sparseTextureARB", SPARSE, SPARSE2),
        row("sparseTextureLodARB", SPARSE | LOD, SPARSE2),
        row("sparseTextureOffsetARB", SPARSE | OFFSET, SPARSE2),
        row("sparseTextureLodOffsetARB", SPARSE | LOD | OFFSET, SPARSE2),
        row("sparseTextureGradARB", SPARSE | GRAD, SPARSE2),
        row("sparseTextureGradOffsetARB", SPARSE | GRAD | OFFSET, SPARSE2),
        row("sparseTexelFetchARB", SPARSE | FETCH, SPARSE2),
        row("sparseTexelFetchOffsetARB", SPARSE | FETCH | OFFSET, SPARSE2),
        row("sparseTextureGatherARB", SPARSE | GATHER, SPARSE2),
        row("sparseTextureGatherOffsetARB", SPARSE | GATHER | OFFSET, SPARSE2),
        row("sparseTextureGatherOffsetsARB", SPARSE | GATHER | OFFSETS, SPARSE2),
        row("sparseTextureGatherLodAMD", SPARSE | GATHER | LOD, GATHER_LOD),
        row("sparseTextureGatherLodOffsetAMD", SPARSE | GATHER | LOD | OFFSET, GATHER_LOD),
        row("sparseTextureGatherLodOffsetsAMD", SPARSE | GATHER | LOD | OFFSETS, GATHER_LOD),
        row("sparseTextureClampARB", SPARSE | CLAMP, CLAMPS),
        row("sparseTextureOffsetClampARB", SPARSE | OFFSET | CLAMP, CLAMPS),
        row("sparseTextureGradClampARB", SPARSE | GRAD | CLAMP, CLAMPS),
        row("sparseTextureGradOffsetClampARB", SPARSE | GRAD | OFFSET | CLAMP, CLAMPS),
        Builtin::fixed("sparseTexelsResidentARB", BOOL, &[INT], Op::ImageSparseTexelsResident, &Gate::extension(&[ARB_sparse_texture2, ARB_sparse_texture_clamp])),
        row("textureFootprintNV", FOOTPRINT, FOOTPRINTS),
        row("textureFootprintClampNV", FOOTPRINT | CLAMP, FOOTPRINTS),
        row("textureFootprintLodNV", FOOTPRINT | LOD, FOOTPRINTS),
        row("textureFootprintGradNV", FOOTPRINT | GRAD, FOOTPRINTS),
        row("textureFootprintGradClampNV", FOOTPRINT | GRAD | CLAMP, FOOTPRINTS),

        query("textureSize", size, Op::ImageQuerySize, V130),
        query("textureQueryLod", level_of_detail, Op::ImageQueryLod, &Gate::since(400, NEVER).or(&[ARB_texture_query_lod])),
        query("textureQueryLOD", level_of_detail, Op::ImageQueryLod, &Gate::extension(&[ARB_texture_query_lod])),
        query("textureQueryLevels", |_, site| queried(site, has_levels).map(|_| Ty::INT), Op::ImageQueryLevels, &Gate::since(430, NEVER)),
        query("textureSamples", |_, site| queried(site, |image| image.multisampled).map(|_| Ty::INT), Op::ImageQuerySamples, super::image::SAMPLES),
        query("fragmentMaskFetchAMD", fragment_fetch, Op::FragmentMaskFetchAMD, FRAGMENT_MASK),
        query("fragmentFetchAMD", fragment_fetch, Op::FragmentFetchAMD, FRAGMENT_MASK),

        processing("textureWeightedQCOM", &[SAMPLER_2D, VEC2, sampler(Extent::D2, true)], Op::ImageSampleWeightedQCOM, QCOM),
        processing("textureWeightedQCOM", &[SAMPLER_2D, VEC2, sampler(Extent::D1, true)], Op::ImageSampleWeightedQCOM, QCOM),
        processing("textureBoxFilterQCOM", &[SAMPLER_2D, VEC2, VEC2], Op::ImageBoxFilterQCOM, QCOM),
        block_match("textureBlockMatchSADQCOM", Op::ImageBlockMatchSADQCOM, QCOM),
        block_match("textureBlockMatchSSDQCOM", Op::ImageBlockMatchSSDQCOM, QCOM),
        block_match("textureBlockMatchWindowSADQCOM", Op::ImageBlockMatchWindowSADQCOM, QCOM2),
        block_match("textureBlockMatchWindowSSDQCOM", Op::ImageBlockMatchWindowSSDQCOM, QCOM2),
        block_match("textureBlockMatchGatherSADQCOM", Op::ImageBlockMatchGatherSADQCOM, QCOM2),
        block_match("textureBlockMatchGatherSSDQCOM", Op::ImageBlockMatchGatherSSDQCOM, QCOM2),

        old("textureCubeGradARB", GRAD, ARB_LOD),
        old("texture2DLodEXT", LOD, EXT_LOD),
        old("texture2DProjLodEXT", PROJ | LOD, EXT_LOD),
        old("textureCubeLodEXT", LOD, EXT_LOD),
        old("texture2DGradEXT", GRAD, EXT_LOD),
        old("texture2DProjGradEXT", PROJ | GRAD, EXT_LOD),
        old("textureCubeGradEXT", GRAD, EXT_LOD),
        old("shadow2DEXT", 0, EXT_SHADOW),
        old("shadow2DProjEXT", PROJ, EXT_SHADOW),
        old("shadow2DArray", WIDE, OLD_ARRAYS),
    ]
    [
        "texture1D" 0, OLD_DESKTOP;
        "texture2D" 0, OLD;
        "texture3D" 0, OLD;
        "texture2DRect" 0, OLD_DESKTOP;
        "shadow1D" WIDE, OLD_DESKTOP;
        "shadow2D" WIDE, OLD_DESKTOP;
        "shadow2DRect" WIDE, OLD_DESKTOP;
    ]
    [
        "textureCube" 0, OLD;
        "texture1DArray" 0, OLD_ARRAYS;
        "texture2DArray" 0, OLD_ARRAYS;
        "shadow1DArray" WIDE, OLD_ARRAYS;
    ]
};
