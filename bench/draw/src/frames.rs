//! The scenes that are raced.

use std::f32::consts::TAU;

use ash::vk::Format as F;
use glisten_caps::Stage;
use glisten_device::Viewport;
use glisten_device::image::{CompareOp, Filter, Sampler};
use glisten_device::state::*;

use crate::Result;
use crate::scene::{Format, Pass, Scene, Texture, compile};

type Maker = fn() -> Result<Scene>;

pub const ALL: [(&str, Maker); 4] = [
    ("ray-march", ray_march),
    ("mesh", mesh),
    ("terrain", terrain),
    ("meshlets", meshlets),
];

const SIZE: [u32; 2] = [1920, 1080];
/// The quads along and around the knot, which make 100,000 triangles.
const GRID: [u32; 2] = [1000, 50];

const LIT: (Stage, &str) = (Stage::Fragment, include_str!("../shaders/mesh.frag"));

fn scene(sources: &[(Stage, &str)], indices: Vec<u32>) -> Result<Scene> {
    let linear = Filter::Linear;
    let sampler = Sampler {
        mag_filter: linear,
        min_filter: linear,
        mip_filter: linear,
        max_lod: 16.0,
        ..Sampler::default()
    };
    let mut scene = Scene::new(SIZE, Texture::new([512; 2], sampler, tiles));
    let colors = vec![ColorTarget::new(0, scene.colors[0].ours())];
    scene.passes.push(Pass {
        shaders: compile(sources)?,
        summary: String::new(),
        state: State {
            colors,
            ..State::default()
        },
        attribute_formats: Vec::new(),
        topology: Topology::TriangleList,
        vertices: Vec::new(),
        indices,
        instances: 0..1,
        groups: None,
        viewport: Viewport::whole(SIZE),
        scissor: SIZE.map(|length| 0..length),
    });
    Ok(scene)
}

/// Glazed tiles of several shades, with soft joints.
fn tiles(x: u32, y: u32) -> [u8; 4] {
    let joint = [x, y].map(|at| ((at % 64).min(63 - at % 64) as f32 / 6.0).min(1.0));
    let shade = fastrand::Rng::with_seed((x / 64 * 8 + y / 64).into()).f32();
    let [r, g, b] = [0.9 - 0.6 * shade, 0.55, 0.25 + 0.6 * shade]
        .map(|part| (255.0 * (0.35 + (part - 0.35) * joint[0] * joint[1])) as u8);
    [r, g, b, 255]
}

fn ray_march() -> Result<Scene> {
    let sources = [
        (Stage::Vertex, include_str!("../shaders/screen.vert")),
        (Stage::Fragment, include_str!("../shaders/ray_march.frag")),
    ];
    scene(&sources, vec![0, 1, 2])
}

fn with_depth(mut scene: Scene) -> Scene {
    let format = Format(F::D32_SFLOAT);
    let state = &mut scene.passes[0].state;
    state.depth = Depth {
        test: true,
        write: true,
        compare_op: CompareOp::Less,
        ..Depth::default()
    };
    state.depth_stencil_format = Some(format.ours());
    scene.depth_stencil = Some(format);
    scene
}

/// Patches that are cut more finely the nearer they are.
fn terrain() -> Result<Scene> {
    const SIDE: u32 = 48;
    let sources = [
        (Stage::Vertex, include_str!("../shaders/terrain.vert")),
        (Stage::TessControl, include_str!("../shaders/terrain.tesc")),
        (
            Stage::TessEvaluation,
            include_str!("../shaders/terrain.tese"),
        ),
        LIT,
    ];
    // With many more patches in an instance, lavapipe draws the finely cut ones wrongly.
    const TOGETHER: u32 = 8;
    let mut scene = scene(&sources, (0..Pass::PATCH_SIZE * TOGETHER).collect())?;
    scene.passes[0].instances = 0..SIDE * SIDE / TOGETHER;
    scene.passes[0].topology = Topology::PatchList;
    Ok(with_depth(scene))
}

/// A million triangles in 10,752 meshlets, of which a task shader culls some. Back faces are culled too.
fn meshlets() -> Result<Scene> {
    let sources = [
        (Stage::Task, include_str!("../shaders/meshlets.task")),
        (Stage::Mesh, include_str!("../shaders/meshlets.mesh")),
        LIT,
    ];
    let mut scene = scene(&sources, Vec::new())?;
    let pass = &mut scene.passes[0];
    pass.groups = Some(12 * 7 * 128 / 32);
    pass.state.cull_mode = CullMode::Front;
    Ok(with_depth(scene))
}

/// A tube along a (3, 5) torus knot, which hides parts of itself. Nothing is culled.
fn mesh() -> Result<Scene> {
    let [along, around] = GRID;
    let quad = |at: u32| {
        [0, 1, around + 1, around + 1, 1, around + 2]
            .map(|step| at / around * (around + 1) + at % around + step)
    };
    let indices = (0..along * around).flat_map(quad).collect();
    let sources = [(Stage::Vertex, include_str!("../shaders/mesh.vert")), LIT];
    let mut scene = scene(&sources, indices)?;
    let vertex = |at: u32| {
        knot(
            (at / (around + 1)) as f32 / along as f32,
            (at % (around + 1)) as f32 / around as f32,
        )
    };
    let pass = &mut scene.passes[0];
    pass.vertices = (0..(along + 1) * (around + 1))
        .flat_map(vertex)
        .flat_map(f32::to_le_bytes)
        .collect();
    pass.attribute_formats = [F::R32G32B32_SFLOAT, F::R32G32B32_SFLOAT, F::R32G32_SFLOAT]
        .map(Format)
        .into();
    let attribute = |(location, format): (u32, &Format)| Attribute {
        location,
        format: format.ours(),
        buffer: 0,
        offset: 12 * location as usize,
        stride: 32,
        rate: Rate::Vertex,
    };
    pass.state.attributes = (0..).zip(&pass.attribute_formats).map(attribute).collect();
    Ok(with_depth(scene))
}

/// A position, a normal and a texture coordinate, for fractions of the way along and around the tube.
fn knot(along: f32, around: f32) -> [f32; 8] {
    let (sin_p, cos_p) = (3.0 * TAU * along).sin_cos();
    let (sin_q, cos_q) = (5.0 * TAU * along).sin_cos();
    let radius = 2.0 + cos_q;
    let outward = [cos_q * cos_p, cos_q * sin_p, sin_q];
    let [parallel, meridian] = [
        [-sin_p, cos_p, 0.0],
        [-sin_q * cos_p, -sin_q * sin_p, cos_q],
    ];
    let speed = (3.0 * radius).hypot(5.0);
    let (sin, cos) = (TAU * around).sin_cos();
    let [x, y, z] = [0, 1, 2].map(|axis| {
        cos * outward[axis] + sin * (3.0 * radius * meridian[axis] - 5.0 * parallel[axis]) / speed
    });
    [
        radius * cos_p + 0.42 * x,
        radius * sin_p + 0.42 * y,
        sin_q + 0.42 * z,
        x,
        y,
        z,
        30.0 * along,
        2.0 * around,
    ]
}
