//! Properties of drawing that hold for any triangles.

use glisten_caps::Stage;
use glisten_device::image::{Format, ImageInfo};
use glisten_device::state::*;
use glisten_device::{
    Backend, CommandList, Device, Draw, Framebuffer, GraphicsPipeline, Log, Options, Viewport,
};
use proptest::prelude::*;

use crate::shader;

const SIZE: [u32; 2] = [70, 67];
const VERTEX: &str = "layout(location = 0) in vec4 position; layout(location = 0) out vec4 tint;
    void main() { gl_Position = position; tint = fract(position * 0.37); }";
const COUNTING: &str = "layout(location = 0) out float count; void main() { count = 1.0; }";

struct Pipeline {
    compiled: GraphicsPipeline,
    target: Format,
}

/// A pipeline that blends into one attachment.
fn pipeline(
    fragment: &str,
    target: Format,
    destination: BlendFactor,
    samples: u32,
    backend: Backend,
) -> Pipeline {
    let options = Options {
        backend,
        ..Options::default()
    };
    let vertex = shader(Stage::Vertex, VERTEX, &options);
    let fragment = shader(Stage::Fragment, fragment, &options);
    let position = Attribute {
        location: 0,
        format: Format::R32G32B32A32_SFLOAT,
        buffer: 0,
        offset: 0,
        stride: 16,
        rate: Rate::Vertex,
    };
    let color = ColorTarget {
        blend: Some(
            [Blend {
                destination,
                ..Blend::default()
            }; 2],
        ),
        ..ColorTarget::new(0, target)
    };
    let state = State {
        attributes: vec![position],
        samples,
        colors: vec![color],
        ..State::default()
    };
    Pipeline {
        compiled: GraphicsPipeline::compile(vertex, Some(fragment), state).unwrap(),
        target,
    }
}

/// Texels of four bytes.
fn draw(pipeline: &Pipeline, samples: u32, positions: &[[f32; 4]], viewport: Viewport) -> Vec<u8> {
    let device = Device::default();
    let target = device
        .image(ImageInfo {
            samples,
            ..ImageInfo::flat(pipeline.target, SIZE)
        })
        .unwrap();
    let draw = Draw {
        vertex_buffers: vec![device.adopt(bytemuck::cast_slice(positions).into())],
        ..Draw::new(0..positions.len() as u32, viewport)
    };
    let mut commands = CommandList::default();
    commands.set_framebuffer(&Framebuffer {
        size: SIZE,
        colors: vec![target.whole()],
        depth_stencil: None,
    });
    commands.draw(&pipeline.compiled, draw);
    device.queue().run(&commands, &mut Log::default()).unwrap();
    target.memory().read().to_vec()
}

/// Cuts a square that holds the view into six by six cells with shaken corners, and each cell in two.
/// With `on_samples`, corners lie on the lattice of the samples, so that edges run through them.
fn mesh(shakes: &[(f32, f32, f32, bool)], on_samples: bool) -> Vec<[f32; 4]> {
    let corner = |column: usize, row: usize| {
        let (x, y, w, _) = shakes[row * 7 + column];
        let place = |line: usize, shake: f32, pixels: u32| {
            let at = (line as f32 + shake - 3.0) / 2.5;
            if on_samples {
                (at * pixels as f32).round() / pixels as f32
            } else {
                at
            }
        };
        [place(column, x, SIZE[0]), place(row, y, SIZE[1]), 0.5, 1.0].map(|part| part * w)
    };
    let cell = |at: usize| {
        let steps = if shakes[at].3 {
            [0, 1, 2, 1, 2, 3]
        } else {
            [0, 3, 1, 0, 3, 2]
        };
        steps.map(|step| corner(at % 6 + step % 2, at / 6 + step / 2))
    };
    (0..36).flat_map(cell).collect()
}

#[test]
fn triangles_that_share_edges_cover_each_sample_once() {
    for samples in [1, 2, 4, 8, 16] {
        let pipeline = pipeline(
            COUNTING,
            Format::R32_SFLOAT,
            BlendFactor::One,
            samples,
            Backend::Auto,
        );
        let shakes = prop::collection::vec(
            (-0.2f32..0.2, -0.2f32..0.2, 0.25f32..8.0, any::<bool>()),
            49,
        );
        // The second is clipped at its fractional edges. The third is upside down.
        let viewports = [
            ([0.0, 0.0], [70.0, 67.0]),
            ([-0.5, -0.25], [71.0, 67.5]),
            ([0.0, 67.0], [70.0, -67.0]),
        ];
        let config = ProptestConfig {
            failure_persistence: None,
            ..ProptestConfig::with_cases(48 / samples)
        };
        proptest!(config, |(shakes in shakes, is_huge: bool, on_samples: bool, viewport in 0..3usize)| {
            let (corner, size) = viewports[viewport];
            let mut positions = mesh(&shakes, on_samples);
            if is_huge {
                // This goes past the guard band.
                for [x, y, ..] in &mut positions {
                    *x *= 2048.0;
                    *y *= 2048.0;
                }
            }
            let counts = draw(&pipeline, samples, &positions, Viewport { corner, size, depth: [0.0, 1.0] });
            let wrong = counts.as_chunks().0.iter().position(|&count| f32::from_le_bytes(count) != 1.0);
            prop_assert_eq!(wrong, None);
        });
    }
}

#[test]
fn the_picture_does_not_depend_on_threads_or_the_back_end() {
    let fragment = "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 color;
        void main() { if (tint.x > 0.9) discard; color = 0.4 * tint + fwidth(tint * tint); }";
    let coordinate = |index: u32| (index.wrapping_mul(2_654_435_761) >> 20) as f32 / 1500.0 - 1.3;
    let positions: Vec<[f32; 4]> = (0..18)
        .map(|at| [coordinate(at * at), coordinate(7 * at + 3), 0.5, 1.0])
        .collect();
    let picture = |backend, threads| {
        let pipeline = pipeline(
            fragment,
            Format::R8G8B8A8_UNORM,
            BlendFactor::OneMinusSrcAlpha,
            1,
            backend,
        );
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| draw(&pipeline, 1, &positions, Viewport::whole(SIZE)))
    };
    let expected = picture(Backend::Interpreter, 1);
    assert!(expected.iter().filter(|&&byte| byte > 0).count() > 2000);
    assert!(
        [1, 2, 5]
            .into_iter()
            .all(|threads| picture(Backend::Auto, threads) == expected)
    );
}

#[test]
fn positions_that_are_no_numbers_or_out_of_range_do_no_harm() {
    let pipeline = pipeline(
        COUNTING,
        Format::R32_SFLOAT,
        BlendFactor::One,
        1,
        Backend::Auto,
    );
    let odd = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        1e-40,
        1e30,
        -1e30,
        f32::MAX,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    let triangle = prop::array::uniform3(prop::array::uniform4(prop::sample::select(odd.to_vec())));
    proptest!(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(200) }, |(triangle in triangle)| {
        let counts = draw(&pipeline, 1, &triangle, Viewport::whole(SIZE));
        prop_assert!(counts.as_chunks().0.iter().all(|&count| (0.0..=8.0).contains(&f32::from_le_bytes(count))));
    });
}
