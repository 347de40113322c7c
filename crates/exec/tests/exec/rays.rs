//! Acceleration structures, as ray queries see them.

use glisten_device::image::Format;
use glisten_device::rays::{
    Build, Geometry, InstanceDescription, Primitives, Range, Ranges, StructureCommand, Triangles,
};

use crate::*;

type Triangle = [[f32; 3]; 3];
/// An origin and a direction.
type Ray = [[f32; 3]; 2];

/// For each ray: the nearest primitive and the bits of its distance, then how many triangles there are along it.
const SHADER: &str = "#version 460
#extension GL_EXT_ray_query : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = 20) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1, scalar) buffer Rays { vec3 rays[][2]; };
layout(binding = 2, scalar) buffer Out { uvec3 result[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id >= rays.length()) return;
    rayQueryEXT queries[2];
    for (uint i = 0; i < 2; i++)
        rayQueryInitializeEXT(queries[i], scene, i + 1, 0xff, rays[id][0], 0.0, rays[id][1], 1e6);
    uint count = 0;
    while (rayQueryProceedEXT(queries[1])) {
        count++;
        rayQueryProceedEXT(queries[0]);
    }
    result[id] = uvec3(~0u, 0, count);
    if (rayQueryGetIntersectionTypeEXT(queries[0], true) != 0) {
        result[id].x = rayQueryGetIntersectionPrimitiveIndexEXT(queries[0], true);
        result[id].y = floatBitsToUint(rayQueryGetIntersectionTEXT(queries[0], true));
    }
}";

/// From -1 to 1.
fn random(seed: u64) -> impl FnMut() -> f32 {
    let mut state = seed;
    move || {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    }
}

fn soup(count: usize, seed: u64) -> Vec<Triangle> {
    let mut next = random(seed);
    let mut triangle = || {
        let centre = [(); 3].map(|()| next());
        [(); 3].map(|()| centre.map(|axis| axis + 0.2 * next()))
    };
    (0..count).map(|_| triangle()).collect()
}

fn random_rays(count: usize) -> Vec<Ray> {
    let mut next = random(99);
    (0..count)
        .map(|_| [(); 2].map(|()| [(); 3].map(|()| next())))
        .collect()
}

fn geometry(vertices: u64) -> Geometry {
    let triangles = Triangles {
        format: Format::R32G32B32_SFLOAT,
        vertices,
        stride: 12,
        indices: 0,
        index_bytes: 0,
        transform: 0,
    };
    Geometry {
        primitives: Primitives::Triangles(triangles),
        is_opaque: true,
    }
}

fn bottom_level(device: &Device, triangles: &[Triangle]) -> Memory {
    let (_memory, vertices) = device.upload(triangles).unwrap();
    device
        .build_structure(&[(geometry(vertices), triangles.len() as u32)])
        .unwrap()
}

fn top_level(device: &Device, bottom: &Memory) -> Memory {
    let instance = InstanceDescription::of(bottom.address().unwrap());
    device.build_top_level(&[instance]).unwrap()
}

fn perform(device: &Device, command: StructureCommand) -> Result<(), DispatchError> {
    let mut commands = CommandList::default();
    commands.structure_command(command);
    device.queue().run(&commands, &mut Log::default())
}

fn cast(device: &Device, top: &Memory, rays: &[Ray], backend: Backend) -> Vec<[u32; 3]> {
    let output = device.adopt(vec![0; 12 * rays.len()]);
    let memories = [top.clone(), device.upload(rays).unwrap().0, output.clone()];
    let sets = sets_of(device, (0..).zip(memories.map(Descriptor::Buffer)));
    let pipeline = compile(&to_ir(SHADER), &sets.options(&on(backend)));
    dispatch(device, &sets, &pipeline, rays.len().div_ceil(20) as u32).unwrap();
    words_of(&output).as_chunks().0.into()
}

/// By Cramer's rule, in doubles.
fn distance(triangle: &Triangle, ray: &Ray) -> Option<f64> {
    let from_first = |point: [f32; 3]| {
        [0, 1, 2].map(|axis| f64::from(point[axis]) - f64::from(triangle[0][axis]))
    };
    let volume = |a: [f64; 3], b: [f64; 3], c: [f64; 3]| {
        let term =
            |i: usize| a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]);
        term(0) + term(1) + term(2)
    };
    let [b, c, origin] = [triangle[1], triangle[2], ray[0]].map(from_first);
    let back = ray[1].map(|axis| -f64::from(axis));
    let [u, v, t] = [
        volume(origin, c, back),
        volume(b, origin, back),
        volume(b, c, origin),
    ]
    .map(|each| each / volume(b, c, back));
    (u > 0.0 && v > 0.0 && u + v < 1.0 && t > 0.0).then_some(t)
}

fn check(triangles: &[Triangle], rays: &[Ray], found: &[[u32; 3]]) {
    for (ray, &[primitive, t, count]) in rays.iter().zip(found) {
        let hits = (0..)
            .zip(triangles)
            .filter_map(|(index, each)| Some((index, distance(each, ray)?)));
        let hits: Vec<(u32, f64)> = hits.collect();
        let nearest = hits.iter().copied().min_by(|a, b| a.1.total_cmp(&b.1));
        let (expected, expected_t) = nearest.unwrap_or((u32::MAX, 0.0));
        assert_eq!(
            (primitive, count as usize),
            (expected, hits.len()),
            "{ray:?}"
        );
        assert!((f64::from(f32::from_bits(t)) - expected_t).abs() < 1e-4);
    }
}

#[test]
fn every_back_end_finds_what_trying_each_triangle_finds() {
    let device = Device::default();
    let rays = random_rays(150);
    for count in [0, 1, 5, 1500] {
        let mut triangles = soup(count, 1);
        for inactive in triangles.iter_mut().skip(3).step_by(7) {
            inactive[1][0] = f32::NAN;
        }
        let bottom = bottom_level(&device, &triangles);
        let top = top_level(&device, &bottom);
        let found = cast(&device, &top, &rays, Backend::Interpreter);
        check(&triangles, &rays, &found);
        for backend in Backend::available().skip(1) {
            assert_eq!(cast(&device, &top, &rays, backend), found, "{backend:?}");
        }
    }
}

#[test]
fn a_ray_through_an_edge_or_a_vertex_meets_one_triangle() {
    let device = Device::default();
    let mut next = random(2);
    let heights: Vec<f32> = (0..144).map(|_| 0.05 * next()).collect();
    let point = |x: usize, y: usize| {
        [
            x as f32 * 0.3 - 1.5,
            y as f32 * 0.3 - 1.5,
            heights[12 * y + x],
        ]
    };
    let mut triangles = Vec::new();
    let mut rays = Vec::new();
    for [x, y] in (0..121).map(|cell| [cell % 11, cell / 11]) {
        let [a, b, c, d] = [
            point(x, y),
            point(x + 1, y),
            point(x, y + 1),
            point(x + 1, y + 1),
        ];
        triangles.extend([[a, b, c], [b, d, c]]);
        if x > 0 && y > 0 {
            for [p, q] in [[a, a], [a, b], [a, c], [b, c]] {
                let target = [0, 1, 2].map(|axis| 0.5 * (p[axis] + q[axis]));
                let eye = [next(), next(), 4.0];
                rays.push([eye, [0, 1, 2].map(|axis| target[axis] - eye[axis])]);
                rays.push([[target[0], target[1], -1.0], [0.0, -0.0, 1.0]]);
            }
        }
    }
    let bottom = bottom_level(&device, &triangles);
    for (ray, found) in rays.iter().zip(cast(
        &device,
        &top_level(&device, &bottom),
        &rays,
        Backend::Auto,
    )) {
        assert_eq!(found[2], 1, "{ray:?}");
    }
}

#[test]
fn any_number_of_threads_builds_the_same_bytes() {
    let triangles = soup(17_000, 3);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let memory = pool
            .unwrap()
            .install(|| bottom_level(&Device::default(), &triangles));
        words_of(&memory)
    });
    assert!(one == three);
}

#[test]
fn lopsided_scenes_fit_the_size_that_was_promised() {
    let device = Device::default();
    let places: [fn(usize) -> f32; 3] = [
        |_| 1.0,
        |at| 1.3f32.powi(at as i32),
        |at| 4f32.powi(at as i32 / 5),
    ];
    for place in places {
        for count in (1..60).chain([400]) {
            let triangle = |x: f32| [[x, 0.0, 0.0], [x, x, 0.0], [x, 0.0, x]];
            let triangles: Vec<Triangle> = (0..count).map(place).map(triangle).collect();
            let bottom = bottom_level(&device, &triangles);
            let instance = |at| {
                let mut instance = InstanceDescription::of(bottom.address().unwrap());
                instance.transform[1][3] = place(at * 5 / 2);
                instance
            };
            let instances: Vec<_> = (0..count).map(instance).collect();
            assert!(device.build_top_level(&instances).is_ok());
        }
    }
}

#[test]
fn an_update_follows_the_vertices_and_serializing_keeps_it() {
    let device = Device::default();
    let old = bottom_level(&device, &soup(300, 4));
    let triangles = soup(300, 5);
    let (_memory, vertices) = device.upload(&triangles).unwrap();
    let new = device.allocate(old.size()).unwrap();
    let update = Build {
        source: Some(old.clone()),
        target: new.clone(),
        // Only with its first vertex does this lead into the allocation.
        geometries: vec![geometry(vertices - 5 * 12)],
        ranges: Ranges::Given(vec![Range {
            count: 300,
            first_vertex: 5,
            ..Range::default()
        }]),
    };
    perform(&device, StructureCommand::Build(update)).unwrap();

    let [stored, moved, top] = [(); 3].map(|()| device.allocate(old.size() + 100).unwrap());
    let address = stored.address().unwrap();
    let serialize = |from| perform(&device, StructureCommand::Serialize { from, to: address });
    let deserialize = |to| perform(&device, StructureCommand::Deserialize { from: address, to });
    serialize(new.clone()).unwrap();
    deserialize(moved.clone()).unwrap();
    serialize(top_level(&device, &new)).unwrap();
    assert_eq!(stored.read()[56..64], new.address().unwrap().to_le_bytes());
    stored.write()[56..64].copy_from_slice(&moved.address().unwrap().to_le_bytes());
    drop(new);
    deserialize(top.clone()).unwrap();
    let rays = random_rays(100);
    check(
        &triangles,
        &rays,
        &cast(&device, &top, &rays, Backend::Auto),
    );

    stored.write()[20] ^= 1;
    assert!(deserialize(top).is_err());
}

#[test]
fn a_damaged_structure_ends_its_rays_and_is_not_written() {
    let device = Device::default();
    let bottom = bottom_level(&device, &soup(100, 6));
    let top = top_level(&device, &bottom);
    let rays = random_rays(60);
    let mut next = random(7);
    for (round, memory) in [&bottom, &top].into_iter().cycle().take(12).enumerate() {
        let intact = words_of(memory);
        let mut words = intact.clone();
        // Small numbers are links to other nodes, and so make cycles.
        for word in words.iter_mut().skip(round % 4) {
            match next() {
                0.9.. => *word = next().to_bits().rotate_right(round as u32),
                0.8.. => *word = (next().abs() * 4.0) as u32,
                _ => {}
            }
        }
        memory.write().copy_from_slice(bytemuck::cast_slice(&words));
        for [_, _, count] in cast(&device, &top, &rays, Backend::Auto) {
            assert!((count as usize) < bottom.size());
        }
        assert!(words_of(memory) == words);
        memory
            .write()
            .copy_from_slice(bytemuck::cast_slice(&intact));
    }
}
