//! Sampling of cubes, layers and levels, against values worked out from the Vulkan specification.

use glisten_exec::image::*;

use crate::*;

fn linear() -> Sampler {
    let filter = Filter::Linear;
    Sampler {
        mag_filter: filter,
        min_filter: filter,
        mip_filter: filter,
        max_lod: 16.0,
        ..Sampler::default()
    }
}

/// A square image of floats.
fn image(size: u32, layers: u32, levels: u32) -> ImageInfo {
    ImageInfo {
        format: Format::R32_SFLOAT,
        extent: [size, size, 1],
        layers,
        levels,
        samples: 1,
    }
}

/// Evaluates each expression on `t`, an image whose texels hold their own positions.
#[track_caller]
fn check(ty: &str, image: ImageInfo, sampler: Sampler, cases: &[(&str, f32)]) {
    let texels = (0..image.bytes() / 4).flat_map(|at| (at as f32).to_le_bytes());
    check_texels(ty, image, texels.collect(), sampler, cases);
}

#[track_caller]
fn check_texels(
    ty: &str,
    image: ImageInfo,
    texels: Vec<u8>,
    sampler: Sampler,
    cases: &[(&str, f32)],
) {
    let stores: String = cases
        .iter()
        .enumerate()
        .map(|(at, case)| format!("results[{at}] = float({});", case.0))
        .collect();
    let text = format!(
        "#version 450\nlayout(binding = 0) uniform {ty} t; layout(binding = 1) buffer B {{ float results[]; }}; void main() {{ {stores} }}"
    );
    let module = to_ir(&text);
    let device = Device::default();
    let view = Image::new(image, device.adopt(texels)).unwrap().whole();
    let results = device.adopt(vec![0; 4 * cases.len()]);
    let descriptors = [
        Descriptor::CombinedImageSampler(view, sampler),
        Descriptor::Buffer(results.clone()),
    ];
    let sets = sets_of(&device, (0..).zip(descriptors));
    for backend in Backend::available() {
        let [inlined, general] = inlined_and_general(&sets, backend).map(|options| {
            results.write().fill(0xff);
            dispatch(&device, &sets, &compile(&module, &options), 1).unwrap();
            words_of(&results)
        });
        assert_eq!(inlined, general, "{backend:?}");
        for (bits, (expression, expected)) in inlined.into_iter().zip(cases) {
            let found = f32::from_bits(bits);
            assert!(
                (found - expected).abs() < 1e-4,
                "{expression} is {found} on {backend:?}, not {expected}"
            );
        }
    }
}

#[test]
fn cubes_filter_across_edges_and_corners() {
    let cases = [
        ("textureLod(t, vec3(1, 0.5, -0.5), 0)", 1.0),
        ("textureLod(t, vec3(0.5, -1, -0.5), 0)", 15.0),
        ("textureLod(t, vec3(1, 0.5, 1), 0)", (0.0 + 17.0) / 2.0),
        ("textureLod(t, vec3(1, 1, 1), 0)", (0.0 + 11.0 + 17.0) / 3.0),
    ];
    check("samplerCube", image(2, 6, 1), linear(), &cases);
    let cases = [
        ("textureLod(t, vec4(0, 0, -1, 1), 0)", 11.0),
        ("textureSize(t, 0).z", 2.0),
    ];
    check(
        "samplerCubeArray",
        image(1, 12, 1),
        Sampler::default(),
        &cases,
    );
}

#[test]
fn levels_blend_by_lod_or_gradient() {
    let cases = [
        ("textureLod(t, vec2(0.5), 0.25)", 0.75 * 1.5 + 0.25 * 4.0),
        ("textureGrad(t, vec2(0.5), vec2(0, 1), vec2(0.1, 0))", 4.0),
        ("textureProjLod(t, vec3(1.5, 0.5, 2), -3.0)", 1.0),
        ("texelFetch(t, ivec2(0), 1)", 4.0),
        ("texelFetch(t, ivec2(1), 1)", 0.0),
        ("textureQueryLevels(t)", 2.0),
    ];
    check("sampler2D", image(2, 1, 2), linear(), &cases);
}

#[test]
fn layers_are_rounded_and_edges_follow_the_address_mode() {
    let address_modes = [
        AddressMode::MirroredRepeat,
        AddressMode::ClampToBorder,
        AddressMode::Repeat,
    ];
    let sampler = Sampler {
        address_modes,
        border_color: BorderColor::FloatOpaqueWhite,
        ..Sampler::default()
    };
    let cases = [
        ("textureLod(t, vec3(1.25, 0.75, 0.6), 0)", 7.0),
        ("textureLod(t, vec3(-0.25, 0.75, 9), 0)", 6.0),
        ("textureLod(t, vec3(0.25, 1.25, 1), 0)", 1.0),
    ];
    check("sampler2DArray", image(2, 2, 1), sampler, &cases);
}

#[test]
fn depths_are_compared_before_filtering() {
    let sampler = Sampler {
        compare_op: CompareOp::Less,
        ..linear()
    };
    check(
        "sampler2DShadow",
        image(2, 1, 1),
        sampler,
        &[("textureLod(t, vec3(0.5, 0.5, 0.5), 0)", 0.75)],
    );
}

#[test]
fn blocks_are_found_on_levels_that_do_not_fill_them() {
    // The levels are 6, 3 and 1 texels a side, in 4, 1 and 1 blocks. Each block has one value, but for its second
    // texel in the second row, which is 1.
    let info = ImageInfo {
        format: Format::BC4_UNORM_BLOCK,
        ..image(6, 1, 3)
    };
    let blocks = (0..6).flat_map(|index: u8| [51 * index, 255, 0, 0x80, 0, 0, 0, 0]);
    let cases = [
        ("texelFetch(t, ivec2(4, 0), 0)", 0.2),
        ("texelFetch(t, ivec2(3, 5), 0)", 0.4),
        ("texelFetch(t, ivec2(5, 5), 0)", 1.0),
        ("texelFetch(t, ivec2(2, 2), 1)", 0.8),
        ("texelFetch(t, ivec2(3, 0), 1)", 0.0),
        ("textureLod(t, vec2(4, 4) / 6, 0)", 0.3),
        ("textureLod(t, vec2(0.5), 2).a", 1.0),
        ("textureSize(t, 1).x", 3.0),
    ];
    check_texels("sampler2D", info, blocks.collect(), linear(), &cases);
}

#[test]
fn a_stretched_footprint_is_probed_on_a_finer_level() {
    let sampler = Sampler {
        max_anisotropy: 4.0,
        ..linear()
    };
    let cases = [
        // One texel wide and four long: probes on the first level, around a texel whose neighbours have its mean.
        (
            "textureGrad(t, vec2(3.5, 2.5) / 8, vec2(0.5, 0), vec2(0, 0.125))",
            19.0,
        ),
        // At the edge, the probes at -1.2 and -0.4 wrap around.
        (
            "textureGrad(t, vec2(0.5, 2.5) / 8, vec2(0.5, 0), vec2(0, 0.125))",
            16.0 + (6.8 + 2.8 + 0.4 + 1.2) / 4.0,
        ),
        // A round footprint of two texels takes one probe on the second level.
        (
            "textureGrad(t, vec2(1.5, 2) / 4, vec2(0.25, 0), vec2(0, 0.25))",
            64.0 + 7.0,
        ),
        ("textureGrad(t, vec2(3.5, 2.5) / 8, vec2(0), vec2(0))", 19.0),
    ];
    check("sampler2D", image(8, 1, 2), sampler, &cases);
}

#[test]
fn a_reduction_takes_the_texels_that_have_weight() {
    let cases = |middle, edge| {
        [
            ("textureLod(t, vec2(0.5), 0)", middle),
            ("textureLod(t, vec2(0.25, 0.5), 0)", edge),
        ]
    };
    for (reduction, cases) in [
        (Reduction::Min, cases(0.0, 0.0)),
        (Reduction::Max, cases(3.0, 2.0)),
    ] {
        check(
            "sampler2D",
            image(2, 1, 1),
            Sampler {
                reduction,
                ..linear()
            },
            &cases,
        );
    }
}

#[test]
fn a_face_that_is_sampled_alone_has_a_border() {
    let sampler = Sampler {
        address_modes: [AddressMode::ClampToBorder; 3],
        border_color: BorderColor::FloatCustom,
        custom_border: [9f32.to_bits(); 4],
        non_seamless_cube: true,
        ..linear()
    };
    let cases = [("textureLod(t, vec3(1, 0.5, 0.99999), 0)", (0.0 + 9.0) / 2.0)];
    check("samplerCube", image(2, 6, 1), sampler, &cases);
}
