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
    let texels = (0..image.bytes() / 4).flat_map(|at| (at as f32).to_le_bytes());
    let view = Image::new(image, device.adopt(texels.collect()))
        .unwrap()
        .whole();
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
