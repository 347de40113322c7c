//! The filters and block matches of `GL_QCOM_image_processing`.

use super::*;

const QCOM: &Gate = &Gate::extension(&[QCOM_image_processing]);
const QCOM2: &Gate = &Gate::extension(&[QCOM_image_processing2]);

pub const ROWS: &[Builtin] = &[
    processing(
        "textureWeightedQCOM",
        &[SAMPLER_2D, VEC2, sampler(Extent::D2, true)],
        Op::ImageSampleWeightedQCOM,
        QCOM,
    ),
    processing(
        "textureWeightedQCOM",
        &[SAMPLER_2D, VEC2, sampler(Extent::D1, true)],
        Op::ImageSampleWeightedQCOM,
        QCOM,
    ),
    processing(
        "textureBoxFilterQCOM",
        &[SAMPLER_2D, VEC2, VEC2],
        Op::ImageBoxFilterQCOM,
        QCOM,
    ),
    block_match("textureBlockMatchSADQCOM", Op::ImageBlockMatchSADQCOM, QCOM),
    block_match("textureBlockMatchSSDQCOM", Op::ImageBlockMatchSSDQCOM, QCOM),
    block_match(
        "textureBlockMatchWindowSADQCOM",
        Op::ImageBlockMatchWindowSADQCOM,
        QCOM2,
    ),
    block_match(
        "textureBlockMatchWindowSSDQCOM",
        Op::ImageBlockMatchWindowSSDQCOM,
        QCOM2,
    ),
    block_match(
        "textureBlockMatchGatherSADQCOM",
        Op::ImageBlockMatchGatherSADQCOM,
        QCOM2,
    ),
    block_match(
        "textureBlockMatchGatherSSDQCOM",
        Op::ImageBlockMatchGatherSSDQCOM,
        QCOM2,
    ),
];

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

const fn processing(
    name: &'static str,
    params: &'static [Pattern],
    op: Op,
    gate: &'static Gate,
) -> Builtin {
    Builtin::fixed(name, VEC4, params, op, gate).custom(Custom::ImageProcessing)
}

const fn block_match(name: &'static str, op: Op, gate: &'static Gate) -> Builtin {
    processing(
        name,
        &[SAMPLER_2D, UVEC2, SAMPLER_2D, UVEC2, UVEC2],
        op,
        gate,
    )
}
