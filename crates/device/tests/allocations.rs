//! Running a list again allocates nothing. This is a program of its own with one test, so that nothing else allocates.
#![allow(unsafe_code)]

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use common::*;
use glisten_caps::Stage;
use glisten_device::image::*;
use glisten_device::*;

struct Counting;

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static ALLOCATED_BYTES: AtomicUsize = AtomicUsize::new(0);

// SAFETY: each call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Relaxed);
        ALLOCATED_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are those that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn work_allocates_nothing_once_scratch_memory_fits() {
    dispatches_draws_clears_and_resolves_allocate_nothing();
    more_amplification_takes_no_more_memory();
}

/// Each patch makes 4,225 points, and each point two more.
fn more_amplification_takes_no_more_memory() {
    let sources = [
        (Stage::Vertex, "void main() {}"),
        (
            Stage::TessControl,
            "layout(vertices = 1) out;
             void main() { gl_TessLevelOuter = float[](64, 64, 64, 64); gl_TessLevelInner = float[](64, 64); }",
        ),
        (Stage::TessEvaluation, "layout(quads, point_mode) in; void main() {}"),
        (
            Stage::Geometry,
            "layout(points) in; layout(points, max_vertices = 2) out;
             void main() { gl_Position = vec4(2, 2, 0, 1); EmitVertex(); EmitVertex(); }",
        ),
    ];
    let shaders = sources.map(|(stage, text)| (stage, shader(stage, text, &Options::default())));
    let pipeline = GraphicsPipeline::of_stages(shaders.into(), Default::default()).unwrap();
    let generated = QueryPool::new(1, QueryKind::Generated);
    let mut queue = Device::default().queue();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let [_, bytes] = [200, 600].map(|patches| {
        let mut commands = CommandList::default();
        commands.set_attachments(Attachments::default());
        commands.begin_query(&generated, 0, 0);
        let draw = Draw {
            topology: state::Topology::PatchList,
            ..Draw::new(0..3 * patches, Viewport::whole([1; 2]))
        };
        commands.draw(&pipeline, draw);
        commands.end_query(&generated, 0);
        pool.install(|| {
            let before = ALLOCATED_BYTES.load(Relaxed);
            queue.run(&commands, &mut Log::default()).unwrap();
            ALLOCATED_BYTES.load(Relaxed) - before
        })
    });
    let format = QueryFormat {
        bytes: 4,
        with_availability: false,
        is_partial: false,
    };
    assert!(generated.write(0, format, |_, count| assert_eq!(
        count,
        (600 * 4225 * 2u32).to_le_bytes()
    )));
    // The further 3.4 million points would take 100 MB.
    assert!(bytes < 4 << 20, "{bytes} more bytes");
}

fn dispatches_draws_clears_and_resolves_allocate_nothing() {
    const FORMAT: Format = Format::R8G8B8A8_UNORM;
    const SIZE: [u32; 2] = [70, 70];
    let device = Device::default();
    let image = |samples| {
        device
            .image(ImageInfo {
                samples,
                ..ImageInfo::flat(FORMAT, SIZE)
            })
            .unwrap()
            .whole()
    };
    let [texture, target, resolved] = [1, 4, 1].map(image);
    let descriptors = [
        Descriptor::Image(texture.clone()),
        Descriptor::CombinedImageSampler(texture, Sampler::default()),
    ];
    let sets = sets_of(&device, (0..).zip(descriptors));
    let inlined = sets.options(&Options {
        timeout: Some(std::time::Duration::from_secs(600)),
        ..Options::default()
    });
    let general = Options {
        expected: Vec::new(),
        ..inlined.clone()
    };
    let fill = "layout(local_size_x = 70) in; layout(binding = 0) uniform image2D picture;
        void main() { imageStore(picture, ivec2(gl_LocalInvocationID.x, gl_WorkGroupID.x), vec4(1)); }";
    let show = "layout(binding = 1) uniform sampler2D picture; layout(location = 0) out vec4 color;
        void main() { color = texture(picture, gl_FragCoord.xy / 70.0); }";

    let mut commands = CommandList::default();
    sets.bind(&mut commands);
    commands.dispatch(&compute(fill, &general), [70, 1, 1]);
    commands
        .clear(&target, ClearValue::Color([0.0; 4]))
        .unwrap();
    commands.set_framebuffer(&Framebuffer {
        size: SIZE,
        colors: vec![target.clone()],
        depth_stencil: None,
    });
    commands.draw(
        &graphics(show, FORMAT, 4, &inlined),
        Draw::new(0..3, Viewport::whole(SIZE)),
    );
    commands.resolve(
        &ResolvePipeline::compile(FORMAT, 4, &inlined).unwrap(),
        &target,
        &resolved,
    );

    let mut queue = device.queue();
    let mut log = Log::default();
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let mut count_in_run = || {
            let before = ALLOCATIONS.load(Relaxed);
            queue.run(&commands, &mut log).unwrap();
            ALLOCATIONS.load(Relaxed) - before
        };
        // A worker's scratch grows when it first gets each kind of job, and which jobs it gets is up to chance.
        let allocating_runs = pool.install(|| (0..40).filter(|_| count_in_run() > 0).count());
        assert!(
            allocating_runs <= 6 * threads - 4,
            "{allocating_runs} runs allocate on {threads} threads"
        );
    }
    assert!(resolved.memory().read().iter().all(|&byte| byte == 255));
}
