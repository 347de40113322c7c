//! Seeded scenes of a few draws each, with random geometry, shaders and state.

use ash::vk::Format as F;
use fastrand::Rng;
use glisten_caps::Stage;
use glisten_device::Viewport;
use glisten_device::image::{AddressMode, BorderColor, CompareOp, Filter, Sampler};
use glisten_device::state::*;

use crate::Result;
use crate::scene::{Format, Pass, Scene, Shaders, Texture, compile};

const SIZE: [u32; 2] = [128, 96];
const VERTICES: u32 = 12;
/// A position, a colour in any format, a texture coordinate and an instance's shift.
const STRIDE: usize = 16 + 16 + 8 + 8;

const COLORS: [F; 7] = [
    F::R8G8B8A8_UNORM,
    F::B8G8R8A8_UNORM,
    F::R8G8B8A8_SRGB,
    F::R5G6B5_UNORM_PACK16,
    F::A2B10G10R10_UNORM_PACK32,
    F::R16G16B16A16_SFLOAT,
    F::R32G32B32A32_SFLOAT,
];
const DEPTHS: [F; 4] = [
    F::D24_UNORM_S8_UINT,
    F::D32_SFLOAT_S8_UINT,
    F::D16_UNORM,
    F::D32_SFLOAT,
];
const VERTEX_COLORS: [F; 5] = [
    F::R8G8B8A8_UNORM,
    F::B8G8R8A8_UNORM,
    F::R16G16B16A16_UNORM,
    F::A2B10G10R10_UNORM_PACK32,
    F::R16G16_SNORM,
];

struct Dice(Rng);

impl Dice {
    fn one_in(&mut self, count: u32) -> bool {
        self.0.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.0.f32()
    }
}

pub fn scene(seed: u64) -> Result<Scene> {
    let mut dice = Dice(Rng::with_seed(seed));
    let filter = dice.pick(Filter::ALL);
    let sampler = Sampler {
        mag_filter: filter,
        min_filter: filter,
        // Where nearest levels change, a small difference in the level of detail would show.
        mip_filter: Filter::Linear,
        address_modes: [(); 3].map(|()| dice.pick(&AddressMode::ALL[..4])),
        border_color: dice.pick(&[BorderColor::FloatOpaqueBlack, BorderColor::FloatOpaqueWhite]),
        max_lod: dice.pick(&[0.0, 8.0]),
        ..Sampler::default()
    };
    let wave = |at: u32, period: u32| {
        (127.0 + 60.0 * (std::f32::consts::TAU * at as f32 / period as f32).sin()) as u8
    };
    let texture = Texture::new([64, 32], sampler, |x, y| {
        [
            wave(x, 64),
            wave(y, 32),
            wave(x + y, 32),
            wave(x + 64 - y, 32),
        ]
    });
    let mut scene = Scene {
        samples: dice.pick(&[1, 1, 4]),
        colors: (0..dice.0.u32(1..=2))
            .map(|_| Format(dice.pick(&COLORS)))
            .collect(),
        depth_stencil: (!dice.one_in(5)).then(|| Format(dice.pick(&DEPTHS))),
        clear_color: [(); 4].map(|()| dice.0.f32()),
        clear_depth_stencil: (dice.between(0.4, 1.0), dice.pick(&[0, 1, 128, 255])),
        ..Scene::new(SIZE, texture)
    };
    scene.passes = (0..3)
        .map(|_| pass(&mut dice, &scene))
        .collect::<Result<_>>()?;
    Ok(scene)
}

fn pass(dice: &mut Dice, scene: &Scene) -> Result<Pass> {
    let topology = if dice.one_in(3) {
        // Patches would need tessellation shaders.
        dice.pick(&Topology::ALL[..Topology::PatchList as usize])
    } else {
        dice.pick(&Topology::ALL[3..6])
    };
    let attribute_formats = [
        F::R32G32B32A32_SFLOAT,
        dice.pick(&VERTEX_COLORS),
        F::R32G32_SFLOAT,
        F::R32G32_SFLOAT,
    ]
    .map(Format);
    let attribute = |location: usize| Attribute {
        location: location as u32,
        format: attribute_formats[location].ours(),
        buffer: 0,
        offset: [0, 16, 32, 40][location],
        stride: STRIDE,
        rate: if location == 3 {
            Rate::Instance
        } else {
            Rate::Vertex
        },
    };
    let mut state = State {
        attributes: (0..4).map(attribute).collect(),
        ..state(dice, scene)
    };
    if state.polygon_mode != PolygonMode::Fill {
        // Lavapipe tests the lines and points of every polygon with the state for front faces.
        state.stencil[1] = state.stencil[0];
        // Vulkan gives a polygon's edges no order, which would show where wide ones overlap.
        state.line_width = 1.0;
    }
    let is_filled =
        state.polygon_mode == PolygonMode::Fill && format!("{topology:?}").starts_with("Triangle");
    let mut indices: Vec<u32> = (0..VERTICES).collect();
    dice.0.shuffle(&mut indices);
    if !format!("{topology:?}").contains("List") && dice.one_in(2) {
        indices.insert(dice.0.usize(3..9), u32::MAX);
    }
    let mut viewport = Viewport::whole(SIZE);
    if is_filled && dice.one_in(3) {
        viewport = Viewport {
            corner: [16.0, 80.0],
            size: [96.0, -64.0],
            depth: [dice.0.f32(), dice.0.f32()],
        };
    }
    let first = dice.0.u32(..3);
    // Lavapipe gives black for a `noperspective` input on some triangles that it clips.
    let is_linear = dice.one_in(6);
    let (shaders, summary) = shaders(dice, scene, &state, is_filled, is_linear)?;
    Ok(Pass {
        shaders,
        summary,
        state,
        attribute_formats: attribute_formats.into(),
        topology,
        vertices: (0..VERTICES)
            .flat_map(|_| vertex(dice, is_filled && !is_linear))
            .collect(),
        indices,
        groups: None,
        instances: first..first + dice.0.u32(1..=2),
        viewport,
        scissor: SIZE.map(|length| {
            if dice.one_in(4) {
                dice.0.u32(..30)..length - dice.0.u32(..30)
            } else {
                0..length
            }
        }),
    })
}

/// Only filled triangles reach outside the view volume: Vulkan lets drivers clip points and lines in several ways.
fn vertex(dice: &mut Dice, reaches_out: bool) -> Vec<u8> {
    let reach = if reaches_out { 1.4 } else { 0.8 };
    let w = dice.pick(&[1.0, 1.0, 2.0, 4.0]);
    let depth = if reaches_out {
        dice.between(-0.1, 1.1)
    } else {
        dice.0.f32()
    };
    let position = [
        dice.between(-reach, reach),
        dice.between(-reach, reach),
        depth,
        1.0,
    ]
    .map(|part| part * w);
    let rest = [
        dice.between(-0.5, 1.5),
        dice.between(-0.5, 1.5),
        dice.between(-0.1, 0.1),
        dice.between(-0.1, 0.1),
    ];
    let color: [u8; 16] = std::array::from_fn(|_| dice.0.u8(..));
    [bytemuck::cast(position), color, bytemuck::cast(rest)].concat()
}

fn state(dice: &mut Dice, scene: &Scene) -> State {
    let blend = |dice: &mut Dice| Blend {
        source: dice.pick(&BlendFactor::ALL[..15]),
        destination: dice.pick(&BlendFactor::ALL[..14]),
        op: dice.pick(BlendOp::ALL),
    };
    let color = |(location, format): (u32, &Format)| ColorTarget {
        blend: (!dice.one_in(3)).then(|| [blend(dice), blend(dice)]),
        write_mask: [(); 4].map(|()| !dice.one_in(8)),
        ..ColorTarget::new(location, format.ours())
    };
    let colors = (0..).zip(&scene.colors).map(color).collect();
    let test = !dice.one_in(3);
    let stencil = [(); 2].map(|()| Stencil {
        test,
        fail_op: dice.pick(StencilOp::ALL),
        pass_op: dice.pick(StencilOp::ALL),
        depth_fail_op: dice.pick(StencilOp::ALL),
        compare_op: if dice.one_in(3) {
            CompareOp::Always
        } else {
            dice.pick(CompareOp::ALL)
        },
        compare_mask: dice.pick(&[0xff, 0xff, 0x0f, 0x81]),
        write_mask: dice.pick(&[0xff, 0xff, 0x33]),
        reference: dice.pick(&[0, 1, 2, 128, 255]),
    });
    let depth = Depth {
        test: !dice.one_in(4),
        write: !dice.one_in(4),
        clamp: dice.one_in(5),
        compare_op: dice.pick(&[
            CompareOp::Less,
            CompareOp::LessOrEqual,
            CompareOp::Greater,
            CompareOp::Always,
        ]),
        bounds: None,
        bias: dice.one_in(4).then(|| DepthBias {
            unit: Default::default(),
            is_exact: false,
            constant: 2.0,
            clamp: dice.pick(&[0.0, 0.02]),
            slope: dice.between(-4.0, 4.0),
        }),
    };
    State {
        polygon_mode: if dice.one_in(5) {
            dice.pick(PolygonMode::ALL)
        } else {
            PolygonMode::Fill
        },
        cull_mode: if dice.one_in(3) {
            dice.pick(CullMode::ALL)
        } else {
            CullMode::None
        },
        front_face: dice.pick(FrontFace::ALL),
        line_width: dice.pick(&[1.0, 3.0]),
        samples: scene.samples,
        sample_shading: dice.one_in(5),
        sample_mask: dice.pick(&[u32::MAX, u32::MAX, 0b1011]),
        depth_stencil_format: scene.depth_stencil.map(Format::ours),
        depth,
        stencil,
        colors,
        blend_constants: [(); 4].map(|()| dice.0.f32()),
        ..State::default()
    }
}

/// Derivatives are taken only on filled triangles, since Vulkan says little of them across a line.
fn shaders(
    dice: &mut Dice,
    scene: &Scene,
    state: &State,
    is_filled: bool,
    is_linear: bool,
) -> Result<(Shaders, String)> {
    let distances = [
        "",
        "",
        "gl_ClipDistance[0] = uv.x - 0.2;",
        "gl_CullDistance[0] = uv.y - 0.5;",
    ];
    let distance = dice.pick(&distances[..if is_filled && !is_linear { 4 } else { 1 }]);
    let qualifier =
        dice.pick(&["", "", "flat", "centroid", "sample"][..if is_filled { 5 } else { 3 }]);
    let qualifier = if is_linear {
        "noperspective"
    } else {
        qualifier
    };
    // Where the pipeline asks for sample shading, Vulkan lets other inputs be taken anywhere in the pixel.
    let (qualifier, of_place) = if !state.sample_shading {
        (qualifier, "")
    } else if is_filled && qualifier != "flat" {
        ("sample", "sample")
    } else {
        ("flat", "flat")
    };
    let colors = [
        "tint",
        "vec4(fract(gl_FragCoord.xy / 40.0), gl_FragCoord.zw)",
        "gl_FrontFacing ? tint : tint.abgr",
        "textureLod(image, place, 1.5 * tint.r)",
        "texture(image, place)",
        "texture(image, 2.0 * place) * tint",
        "vec4(20.0 * fwidthFine(place), 0.5 + 20.0 * dFdxFine(place.x), 1)",
        "interpolateAtOffset(tint, vec2(0.25, -0.375))",
    ];
    let colors = [(); 2].map(|()| {
        format!(
            "clamp({}, 0.0, 1.0)",
            dice.pick(&colors[..if is_filled { 8 } else { 4 }])
        )
    });
    let endings = [
        "",
        "",
        "",
        "if (place.x > 0.7) discard;",
        "gl_FragDepth = 0.1 + 0.8 * tint.g;",
        "gl_SampleMask[0] = 7;",
    ];
    let ending = dice.pick(&endings);
    let second = if scene.colors.len() > 1 {
        "layout(location = 1) out"
    } else {
        ""
    };
    let vertex = format!(
        "#version 450
        layout(location = 0) in vec4 position;
        layout(location = 1) in vec4 color;
        layout(location = 2) in vec2 uv;
        layout(location = 3) in vec2 shift;
        layout(location = 0) out vec4 tint;
        layout(location = 1) out vec2 place;
        void main() {{
            gl_Position = position + vec4(shift, 0.01 * gl_InstanceIndex, 0) * position.w;
            gl_PointSize = 5.0;
            tint = abs(color);
            place = uv;
            {distance}
        }}"
    );
    let fragment = format!(
        "#version 450
        layout(binding = 0) uniform sampler2D image;
        layout(location = 0) {qualifier} in vec4 tint;
        layout(location = 1) {of_place} in vec2 place;
        layout(location = 0) out vec4 first;
        {second} vec4 second;
        void main() {{ first = {}; second = {}; {ending} }}",
        colors[0], colors[1]
    );
    Ok((
        compile(&[(Stage::Vertex, &vertex), (Stage::Fragment, &fragment)])?,
        format!("{distance} {qualifier} {colors:?} {ending}"),
    ))
}
