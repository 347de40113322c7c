//! Runs a shader that the build script compiled, through wgpu.

const SPIRV: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/squares.comp.spv"));
const BYTES: u64 = 32;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let source = wgpu::util::make_spirv(SPIRV);
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source,
        }),
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });

    use wgpu::BufferUsages as Use;
    let [results, readable] =
        [Use::STORAGE | Use::COPY_SRC, Use::MAP_READ | Use::COPY_DST].map(|usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size: BYTES,
                usage,
                mapped_at_creation: false,
            })
        });
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry {
            binding: 0,
            resource: results.as_entire_binding(),
        }],
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&results, 0, &readable, 0, BYTES);
    queue.submit([encoder.finish()]);

    readable.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    println!(
        "{:?}",
        bytemuck::cast_slice::<u8, u32>(&readable.get_mapped_range(..)?)
    );
    Ok(())
}
