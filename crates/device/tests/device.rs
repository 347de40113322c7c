//! One pipeline, and whatever is bound to it.

mod common;

use common::*;
use glisten_device::image::*;
use glisten_device::*;

struct Bench {
    device: Device,
    sets: FittedSets,
    /// At binding 0.
    results: Memory,
}

const RESULTS: &str = "layout(binding = 0) buffer Results { float results[]; };";

impl Bench {
    /// `counts` are those of the null descriptors at the bindings from 1 on.
    fn new(results: usize, counts: &[usize]) -> Bench {
        let device = Device::default();
        let results = device.adopt(vec![0; 4 * results]);
        let nulls = (1..)
            .zip(counts)
            .flat_map(|(binding, &count)| vec![(binding, Descriptor::Null); count]);
        let sets = sets_of(
            &device,
            nulls.chain([(0, Descriptor::Buffer(results.clone()))]),
        );
        Bench {
            device,
            sets,
            results,
        }
    }

    fn write(&self, binding: u32, element: u32, descriptor: Descriptor) {
        self.sets
            .set(0)
            .unwrap()
            .write(binding, element, descriptor)
            .unwrap();
    }

    fn image(&self, info: ImageInfo, texels: &[impl bytemuck::Pod]) -> Image {
        Image::new(info, self.device.adopt(bytemuck::cast_slice(texels).into())).unwrap()
    }

    /// One for each back end, made for what is bound now.
    fn pipelines(&self, text: &str) -> Vec<ComputePipeline> {
        let options = |backend| {
            self.sets.options(&Options {
                backend,
                ..Options::default()
            })
        };
        Backend::available()
            .map(|backend| compute(&format!("{RESULTS}{text}"), &options(backend)))
            .collect()
    }

    fn dispatch(&self, pipeline: &ComputePipeline, groups: u32, push_constants: &[u8]) -> Log {
        let mut commands = CommandList::default();
        self.sets.bind(&mut commands);
        commands.push_constants(push_constants);
        commands.dispatch(pipeline, [groups, 1, 1]);
        let mut log = Log::default();
        self.device.queue().run(&commands, &mut log).unwrap();
        log
    }

    #[track_caller]
    fn expect(&self, pipelines: &[ComputePipeline], push_constants: &[u8], expected: &[f32]) {
        for pipeline in pipelines {
            self.results.write().fill(0xff);
            self.dispatch(pipeline, 1, push_constants);
            let found: Vec<f32> = bytemuck::pod_collect_to_vec(&self.results.read());
            assert_eq!(found, expected, "{:?}", pipeline.kernel().options().backend);
        }
    }
}

fn linear(mode: AddressMode) -> Sampler {
    Sampler {
        mag_filter: Filter::Linear,
        min_filter: Filter::Linear,
        address_modes: [mode; 3],
        ..Sampler::default()
    }
}

#[test]
fn an_image_changes_its_format_size_and_sampler_with_no_new_kernel() {
    let bench = Bench::new(3, &[1]);
    let pipelines = bench.pipelines(
        "layout(binding = 1) uniform sampler2D picture;
        void main() {
            results[0] = textureLod(picture, vec2(0.5, 0.25), 0).r;
            results[1] = textureLod(picture, vec2(1.125, 0.25), 0).r;
            results[2] = textureSize(picture, 0).x;
        }",
    );
    bench.expect(&pipelines, &[], &[0.0; 3]);

    let bytes = bench.image(ImageInfo::flat(Format::R8_UNORM, [2, 1]), &[0u8, 255]);
    bench.write(
        1,
        0,
        Descriptor::CombinedImageSampler(bytes.whole(), Sampler::default()),
    );
    bench.expect(&pipelines, &[], &[1.0, 0.0, 2.0]);

    let floats = bench.image(
        ImageInfo::flat(Format::R32_SFLOAT, [4, 2]),
        &[1f32, 2., 3., 4., 5., 6., 7., 8.],
    );
    bench.write(
        1,
        0,
        Descriptor::CombinedImageSampler(floats.whole(), linear(AddressMode::ClampToEdge)),
    );
    bench.expect(&pipelines, &[], &[2.5, 4.0, 4.0]);
    assert!(
        pipelines
            .iter()
            .all(|pipeline| pipeline.kernel().variant_count() == 1)
    );
}

#[test]
fn a_combination_that_keeps_coming_is_inlined_and_gives_the_same_bits() {
    let bench = Bench::new(64, &[1]);
    let text = "layout(local_size_x = 64) in; layout(binding = 1) uniform sampler2D picture;
        void main() {
            float x = float(gl_LocalInvocationIndex) * 0.0371;
            vec4 texel = textureLod(picture, vec2(x, x * x), 0);
            if (gl_WorkGroupID.x == 0u) results[gl_LocalInvocationIndex] = texel.r * 0.3 + texel.g;
        }";
    let pipeline = compute(
        &format!("{RESULTS}{text}"),
        &bench.sets.options(&Options::default()),
    );
    let texels: Vec<u8> = (0..30).map(|at: u8| at.wrapping_mul(97)).collect();
    let image = bench.image(ImageInfo::flat(Format::R8G8_SRGB, [5, 3]), &texels);
    bench.write(
        1,
        0,
        Descriptor::CombinedImageSampler(image.whole(), linear(AddressMode::MirroredRepeat)),
    );
    bench.dispatch(&pipeline, 13_000, &[]);
    assert_eq!(pipeline.kernel().variant_count(), 1);
    let called = bench.results.read().to_vec();
    bench.results.write().fill(0);
    bench.dispatch(&pipeline, 1, &[]);
    assert_eq!(pipeline.kernel().variant_count(), 2);
    assert_eq!(*bench.results.read(), called);
}

#[test]
fn an_array_may_be_partly_bound_and_of_several_formats() {
    let bench = Bench::new(5, &[4, 1]);
    let text = "layout(local_size_x = 5) in;
        layout(binding = 1) uniform texture2D pictures[]; layout(binding = 2) uniform sampler nearest;
        void main() {
            uint i = gl_LocalInvocationIndex;
            vec4 texel = textureLod(nonuniformEXT(sampler2D(pictures[nonuniformEXT(i)], nearest)), vec2(0), 0);
            results[i] = texel.r + texel.a;
        }";
    let float = |value: f32| {
        Descriptor::Image(
            bench
                .image(ImageInfo::flat(Format::R32_SFLOAT, [1, 1]), &[value])
                .whole(),
        )
    };
    bench.write(1, 0, float(2.0));
    bench.write(1, 3, float(5.0));
    bench.write(2, 0, Descriptor::Sampler(Sampler::default()));
    let pipelines = bench.pipelines(text);
    bench.expect(&pipelines, &[], &[3.0, 0.0, 0.0, 6.0, 0.0]);
    let scaled = bench.image(ImageInfo::flat(Format::R8_USCALED, [1, 1]), &[9u8]);
    bench.write(1, 1, Descriptor::Image(scaled.whole()));
    bench.expect(&pipelines, &[], &[3.0, 10.0, 0.0, 6.0, 0.0]);
    bench.write(2, 0, Descriptor::Null);
    bench.expect(&pipelines, &[], &[0.0; 5]);
}

#[test]
fn a_view_chooses_levels_layers_format_and_swizzle() {
    let bench = Bench::new(7, &[1]);
    let text = "layout(binding = 1) uniform sampler2DArray picture;
        void main() {
            vec4 texel = texelFetch(picture, ivec3(1, 1, 0), 0);
            for (int k = 0; k < 4; k++) results[k] = texel[k];
            results[4] = textureLod(picture, vec3(0, 0, 1), 1).g;
            results[5] = textureGather(picture, vec3(0.5, 0.5, 0), 1).w;
            results[6] = dot(textureSize(picture, 0), vec3(100, 10, 1));
        }";
    let general = bench.pipelines(text);
    let info = ImageInfo {
        layers: 3,
        levels: 3,
        ..ImageInfo::flat(Format::R16_UINT, [4, 4])
    };
    let texels: Vec<[u8; 2]> = (0..63).map(|at| [at, 100 + at]).collect();
    let view = ViewInfo {
        format: Format::R8G8_USCALED,
        swizzle: [Swizzle::G, Swizzle::R, Swizzle::One, Swizzle::Zero],
        levels: 1..3,
        layers: 1..3,
    };
    let image = bench.image(info, &texels);
    let sampler = Sampler {
        max_lod: 8.0,
        ..Sampler::default()
    };
    bench.write(
        1,
        0,
        Descriptor::CombinedImageSampler(image.view(&view).unwrap(), sampler),
    );
    for pipelines in [general, bench.pipelines(text)] {
        bench.expect(&pipelines, &[], &[155.0, 55.0, 1.0, 0.0, 62.0, 52.0, 222.0]);
    }
    assert!(
        image
            .view(&ViewInfo {
                levels: 2..4,
                ..view.clone()
            })
            .is_err()
    );
    assert!(
        image
            .view(&ViewInfo {
                format: Format::R8_UINT,
                ..view
            })
            .is_err()
    );
}

#[test]
fn rows_have_a_pitch_when_they_are_cleared_drawn_and_written() {
    let bench = Bench::new(1, &[1]);
    let memory = bench.device.adopt(vec![7; 8]);
    let info = ImageInfo::flat(Format::R8_UINT, [3, 2]);
    let view = Image::with_pitches(info, Pitches { row: 5, slice: 10 }, memory.clone())
        .unwrap()
        .whole();
    let text =
        "layout(location = 0) out uint value; void main() { value = uint(gl_FragCoord.x) + 10u; }";
    let mut commands = CommandList::default();
    commands.clear(&view, ClearValue::Color([1.0; 4])).unwrap();
    commands.set_framebuffer(&Framebuffer {
        size: [2, 2],
        colors: vec![view.clone()],
        depth_stencil: None,
    });
    commands.draw(
        &graphics(text, info.format, 1, &Options::default()),
        Draw::new(0..3, Viewport::whole([2, 2])),
    );
    bench
        .device
        .queue()
        .run(&commands, &mut Log::default())
        .unwrap();
    assert_eq!(*memory.read(), [10, 11, 1, 7, 7, 10, 11, 1]);

    let pipelines = bench.pipelines(
        "layout(local_size_x = 4) in; layout(binding = 1) uniform uimage2D picture;
        void main() {
            int x = int(gl_LocalInvocationIndex);
            if (x != 1) imageStore(picture, ivec2(x, 1), imageLoad(picture, ivec2(x, 0)) + 20u);
        }",
    );
    bench.write(1, 0, Descriptor::Image(view));
    for pipeline in &pipelines {
        memory.write()[5..].fill(0);
        bench.dispatch(pipeline, 1, &[]);
        assert_eq!(*memory.read(), [10, 11, 1, 7, 7, 30, 0, 21]);
    }
}

#[test]
fn the_sanitizer_finds_a_race_on_an_image_that_a_routine_writes() {
    let bench = Bench::new(1, &[1]);
    let text = "layout(local_size_x = 2) in; layout(binding = 1) uniform image2D picture;
        void main() { imageStore(picture, ivec2(0), vec4(gl_LocalInvocationIndex)); }";
    let pipeline = compute(
        text,
        &bench.sets.options(&Options {
            sanitize: true,
            ..Options::default()
        }),
    );
    bench.write(
        1,
        0,
        Descriptor::Image(
            bench
                .image(ImageInfo::flat(Format::R32_SFLOAT, [1, 1]), &[0f32])
                .whole(),
        ),
    );
    let findings = bench.dispatch(&pipeline, 1, &[]).findings;
    assert!(
        findings.len() == 1 && findings[0].message.starts_with("data race on `picture`"),
        "{findings:?}"
    );
}

#[test]
fn an_address_leads_to_its_allocation_while_that_lives() {
    let bench = Bench::new(3, &[]);
    let pipelines = bench.pipelines(
        "layout(buffer_reference) buffer Floats { float values[]; };
        layout(buffer_reference) buffer Node { Floats next; };
        layout(push_constant) uniform Start { Node start; };
        void main() {
            results[0] = start.next.values[0];
            results[1] = Floats(uint64_t(start.next) + 200000ul).values[0];
            results[2] = start.next.values[50001];
        }",
    );
    let floats = bench.device.allocate(200_004).unwrap();
    floats.write()[..4].copy_from_slice(&3f32.to_le_bytes());
    floats.write()[200_000..].copy_from_slice(&4f32.to_le_bytes());
    assert_eq!(floats.address(), Some(floats.read().as_ptr().addr() as u64));
    let node = bench.device.allocate(8).unwrap();
    node.write()
        .copy_from_slice(&floats.address().unwrap().to_le_bytes());
    let start = node.address().unwrap().to_le_bytes();
    bench.expect(&pipelines, &start, &[3.0, 4.0, 0.0]);
    drop(floats);
    bench.expect(&pipelines, &start, &[0.0; 3]);
}

/// Only the pages that are touched take memory.
#[test]
fn a_buffer_reaches_four_gibibytes_less_a_page() {
    const WORDS: u32 = (1 << 30) - 1024;
    let bench = Bench::new(16, &[1]);
    let buffer = bench.device.allocate(4 * WORDS as usize).unwrap();
    bench.write(1, 0, Descriptor::Buffer(buffer.clone()));
    let declarations =
        "layout(local_size_x = 16) in; layout(binding = 1) buffer Huge { float huge[]; };
        layout(push_constant) uniform Last { uint last; };";
    // Uniform, consecutive and scattered indices, from the last one on or up to it.
    for (index, is_inside) in [
        ("last - i * i * 3000000u", (|_| true) as fn(u32) -> bool),
        ("last - 15u + i", |_| true),
        ("last - 7u + i", |lane| lane < 8),
        ("last + (i ^ 5u) * 200u", |lane| lane == 5),
    ] {
        let pipelines = bench.pipelines(&format!(
            "{declarations} void main() {{
                uint i = gl_LocalInvocationIndex;
                huge[{index}] = float(i + 1u); barrier();
                results[i] = huge[{index}] + float(uint(huge.length()) - last - 1u); barrier();
                huge[{index}] = 0.0;
            }}"
        ));
        let expected: Vec<f32> = (0..16)
            .map(|lane| {
                if is_inside(lane) {
                    lane as f32 + 1.0
                } else {
                    0.0
                }
            })
            .collect();
        bench.expect(&pipelines, &(WORDS - 1).to_le_bytes(), &expected);
    }
    let last = WORDS - 1;
    let bytes = bench.pipelines(
        "layout(local_size_x = 16) in; layout(binding = 1) buffer Huge { uint8_t huge[]; };
        void main() { uint i = gl_LocalInvocationIndex; results[i] = huge[0xfffff000u - 5u - i * i * 9000000u]; }",
    );
    for lane in 0..16 {
        buffer.write()[0xffff_f000 - 5 - lane * lane * 9_000_000] = 3;
    }
    bench.expect(&bytes, &[], &[3.0; 16]);
    let pipelines = bench.pipelines(&format!(
        "{declarations} void main() {{ uint i = gl_LocalInvocationIndex; results[i] = huge[{last}u] + huge[last]; }}"
    ));
    buffer.write()[4 * last as usize..].copy_from_slice(&2f32.to_le_bytes());
    bench.expect(&pipelines, &last.to_le_bytes(), &[4.0; 16]);
    assert!(bench.device.allocate(4 * WORDS as usize + 1).is_err());
}

#[test]
fn sets_that_do_not_fit_the_pipeline_are_refused() {
    let bench = Bench::new(1, &[]);
    let pipeline = compute(
        &format!("{RESULTS} void main() {{ results[0] = 1.0; }}"),
        &bench.sets.options(&Options::default()),
    );
    let other_layout = bench
        .device
        .descriptor_set(&SetLayout::new([(1, 1)]).unwrap());
    let other_device = Device::default().descriptor_set(&SetLayout::new([(0, 1)]).unwrap());
    assert!(
        other_device
            .write(0, 0, Descriptor::Buffer(bench.results.clone()))
            .is_err()
    );
    for (set, message) in [
        (None, "is not bound"),
        (Some(other_layout), "another layout"),
        (Some(other_device), "another device"),
    ] {
        let mut commands = CommandList::default();
        if let Some(set) = &set {
            commands.bind_set(0, set);
        }
        commands.dispatch(&pipeline, [1; 3]);
        let error = bench
            .device
            .queue()
            .run(&commands, &mut Log::default())
            .unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn a_timeout_ends_a_draw_at_once_and_spares_the_next() {
    let device = Device::default();
    let limit = std::time::Duration::from_millis(500);
    let options = Options {
        timeout: Some(limit),
        ..Options::default()
    };
    let text = "layout(location = 0) out float value; void main() { value = 1.0; }";
    let pipeline = graphics(text, Format::R32_SFLOAT, 1, &options);
    let target = device
        .image(ImageInfo::flat(Format::R32_SFLOAT, [1024; 2]))
        .unwrap();
    let mut queue = device.queue();
    let mut run = |instances, side| {
        let mut commands = CommandList::default();
        commands.set_framebuffer(&Framebuffer {
            size: [side; 2],
            colors: vec![target.whole()],
            depth_stencil: None,
        });
        commands.draw(
            &pipeline,
            Draw {
                instances: 0..instances,
                ..Draw::new(0..3, Viewport::whole([side; 2]))
            },
        );
        queue.run(&commands, &mut Log::default())
    };
    let start = std::time::Instant::now();
    assert_eq!(run(u32::MAX, 1024), Err(DispatchError::TimedOut(limit)));
    assert!(start.elapsed() < 20 * limit);
    assert_eq!(run(1, 2), Ok(()));
}
