//! Transform feedback from a geometry shader with two streams, through shader objects and through libraries.

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as Stages};

use crate::gpu::{Gpu, alone, make, spirv};

const VERTEX: &str =
    "layout(location = 0) out uint number; void main() { number = gl_VertexIndex; }";
const GEOMETRY: &str = "
    layout(points) in;
    layout(points, max_vertices = 3) out;
    layout(location = 0) in uint number[];
    layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 4, xfb_stride = 8) out uint square;
    layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 0) out uint odd;
    void main() {
        if (number[0] % 2 == 1) {
            odd = number[0];
            EmitStreamVertex(1);
        }
        square = number[0] * number[0];
        EmitStreamVertex(0);
    }";
/// Enough for several pieces.
const POINTS: u32 = 3000;
/// The second buffer is too small.
const ROOM: u32 = 1000;

fn words(bytes: Vec<u8>) -> Vec<u32> {
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| u32::from_ne_bytes(word)).collect()
}

/// Draws the points in two halves, with a pause between them, after `bind` has set the shaders and the state.
fn check_capture(gpu: &Gpu, bind: impl Fn(vk::CommandBuffer)) {
    let device = &gpu.device;
    let feedback = ash::ext::transform_feedback::Device::new(&gpu.instance, device);
    let feedback = feedback.fp();
    let (squares, read_squares) = gpu.buffer(8 * POINTS as usize);
    let (odds, read_odds) = gpu.buffer(4 * ROOM as usize);
    let (counters, read_counters) = gpu.buffer(8);
    let pass = vk::RenderingInfo::default()
        .render_area(vk::Extent2D::default().width(1).height(1).into())
        .layer_count(1);
    let mut counts = [[0u32; 2]];
    unsafe {
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT)
            .query_count(1);
        let pool = make!(gpu, create_query_pool, destroy_query_pool, info);
        let record = |commands| {
            device.cmd_fill_buffer(commands, counters, 0, 8, 0);
            device.cmd_begin_rendering(commands, &pass);
            bind(commands);
            let buffers = [squares, odds];
            let bind_buffers = feedback.cmd_bind_transform_feedback_buffers_ext;
            bind_buffers(
                commands,
                0,
                2,
                buffers.as_ptr(),
                [0; 2].as_ptr(),
                std::ptr::null(),
            );
            (feedback.cmd_begin_query_indexed_ext)(commands, pool, 0, Default::default(), 1);
            let both = [counters; 2];
            let offsets = [0, 4];
            for first in [0, POINTS / 2] {
                (feedback.cmd_begin_transform_feedback_ext)(
                    commands,
                    0,
                    2,
                    both.as_ptr(),
                    offsets.as_ptr(),
                );
                device.cmd_draw(commands, POINTS / 2, 1, first, 0);
                (feedback.cmd_end_transform_feedback_ext)(
                    commands,
                    0,
                    2,
                    both.as_ptr(),
                    offsets.as_ptr(),
                );
            }
            (feedback.cmd_end_query_indexed_ext)(commands, pool, 0, 1);
            device.cmd_end_rendering(commands);
        };
        gpu.run(record).unwrap();
        device
            .get_query_pool_results(pool, 0, &mut counts, Default::default())
            .unwrap();
    }
    let expected: Vec<u32> = (0..POINTS).flat_map(|at| [0, at * at]).collect();
    assert_eq!(words(read_squares()), expected);
    let expected: Vec<u32> = (0..ROOM).map(|at| 2 * at + 1).collect();
    assert_eq!(words(read_odds()), expected);
    assert_eq!(words(read_counters()), [8 * POINTS, 4 * ROOM]);
    assert_eq!(counts, [[ROOM, POINTS / 2]]);
}

#[test]
fn shader_objects_from_binaries_capture_two_streams() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    let objects = ash::ext::shader_object::Device::new(&gpu.instance, &gpu.device);
    let create = |stage, code_type, code: &[u8]| {
        let info = vk::ShaderCreateInfoEXT::default()
            .stage(stage)
            .code_type(code_type)
            .code(code)
            .name(c"main");
        let made = unsafe { objects.create_shaders(&[info], None) };
        made.map(|shaders| shaders[0]).map_err(|failure| failure.1)
    };
    let sources = [
        (Stages::VERTEX, "vert", VERTEX),
        (Stages::GEOMETRY, "geom", GEOMETRY),
    ];
    let shaders = sources.map(|(stage, extension, text)| unsafe {
        let code = spirv(extension, text);
        let first = create(stage, vk::ShaderCodeTypeEXT::SPIRV, code.align_to().1).unwrap();
        let binary = objects.get_shader_binary_data(first).unwrap();
        objects.destroy_shader(first, None);
        let cut_short = create(
            stage,
            vk::ShaderCodeTypeEXT::BINARY,
            &binary[..binary.len() - 4],
        );
        assert_eq!(cut_short, Err(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT));
        create(stage, vk::ShaderCodeTypeEXT::BINARY, &binary).unwrap()
    });
    check_capture(&gpu, |commands| unsafe {
        objects.cmd_bind_shaders(commands, &sources.map(|source| source.0), &shaders);
        objects.cmd_set_primitive_topology(commands, vk::PrimitiveTopology::POINT_LIST);
        objects.cmd_set_rasterizer_discard_enable(commands, true);
    });
    for shader in shaders {
        unsafe { objects.destroy_shader(shader, None) };
    }
}

#[test]
fn a_pipeline_outlives_the_libraries_that_it_links() {
    let _alone = alone();
    let gpu = Gpu::new(&[]);
    let device = &gpu.device;
    let (_, layout) = gpu.layout(&[]);
    let stages = [
        gpu.stage(Stages::VERTEX, &spirv("vert", VERTEX)),
        gpu.stage(Stages::GEOMETRY, &spirv("geom", GEOMETRY)),
    ];
    let create = |info: vk::GraphicsPipelineCreateInfo| unsafe {
        let made = device.create_graphics_pipelines(Default::default(), &[info], None);
        made.unwrap()[0]
    };
    // Each library is given state of the other part too, which it must pass over.
    let libraries = [
        Parts::VERTEX_INPUT_INTERFACE,
        Parts::PRE_RASTERIZATION_SHADERS,
    ]
    .map(|part| {
        let has_input = part == Parts::VERTEX_INPUT_INTERFACE;
        let topology = if has_input {
            vk::PrimitiveTopology::POINT_LIST
        } else {
            vk::PrimitiveTopology::LINE_LIST
        };
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default()
            .rasterizer_discard_enable(!has_input);
        let mut parts = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
        create(
            vk::GraphicsPipelineCreateInfo::default()
                .flags(vk::PipelineCreateFlags::LIBRARY_KHR)
                .stages(&stages)
                .vertex_input_state(&input)
                .input_assembly_state(&assembly)
                .rasterization_state(&rasterization)
                .layout(layout)
                .push_next(&mut parts),
        )
    });
    let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(&libraries);
    let pipeline = create(
        vk::GraphicsPipelineCreateInfo::default()
            .layout(layout)
            .push_next(&mut linked),
    );
    unsafe {
        for library in libraries {
            device.destroy_pipeline(library, None);
        }
        check_capture(&gpu, |commands| {
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline)
        });
        device.destroy_pipeline(pipeline, None);
    }
}
