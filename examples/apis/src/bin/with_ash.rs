//! Runs a shader that the macro compiled, through ash. The end of the process frees its objects.

use ash::vk;

const SPIRV: &[u32] = glisten_macros::include_spirv!(
    "../../shaders/squares.comp",
    optimize,
    profile = "vulkan1.0"
);
const COUNT: usize = 8;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: every handle is live and of this one device, each structure outlives its call, and the mapped
    // memory is read only after the queue is idle.
    unsafe {
        let entry = ash::Entry::load()?;
        let instance = entry.create_instance(&Default::default(), None)?;
        let physical = *instance
            .enumerate_physical_devices()?
            .first()
            .ok_or("there is no device")?;
        let families = instance.get_physical_device_queue_family_properties(physical);
        let family = families
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let family = family.ok_or("no queue can compute")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let device = instance.create_device(
            physical,
            &vk::DeviceCreateInfo::default().queue_create_infos(&queues),
            None,
        )?;

        let ty = vk::DescriptorType::STORAGE_BUFFER;
        let stage = vk::ShaderStageFlags::COMPUTE;
        let bindings = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(ty)
            .descriptor_count(1)
            .stage_flags(stage)];
        let set_layouts = [device.create_descriptor_set_layout(
            &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
            None,
        )?];
        let layout = device.create_pipeline_layout(
            &vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts),
            None,
        )?;
        let module = device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(SPIRV), None)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(module)
            .name(c"main");
        let infos = [vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(layout)];
        let pipeline = device
            .create_compute_pipelines(vk::PipelineCache::null(), &infos, None)
            .map_err(|failure| failure.1)?[0];

        let info = vk::BufferCreateInfo::default()
            .size(4 * COUNT as u64)
            .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        let buffer = device.create_buffer(&info, None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let memories = instance.get_physical_device_memory_properties(physical);
        let visible =
            vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let serves = |&index: &u32| {
            needs.memory_type_bits >> index & 1 != 0
                && memories.memory_types[index as usize]
                    .property_flags
                    .contains(visible)
        };
        let index = (0..memories.memory_type_count)
            .find(serves)
            .ok_or("no memory is visible to the host")?;
        let memory = device.allocate_memory(
            &vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index),
            None,
        )?;
        device.bind_buffer_memory(buffer, memory, 0)?;

        let sizes = [vk::DescriptorPoolSize {
            ty,
            descriptor_count: 1,
        }];
        let pool = device.create_descriptor_pool(
            &vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes),
            None,
        )?;
        let sets = device.allocate_descriptor_sets(
            &vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&set_layouts),
        )?;
        let ranges = [vk::DescriptorBufferInfo {
            buffer,
            offset: 0,
            range: vk::WHOLE_SIZE,
        }];
        device.update_descriptor_sets(
            &[vk::WriteDescriptorSet::default()
                .dst_set(sets[0])
                .descriptor_type(ty)
                .buffer_info(&ranges)],
            &[],
        );

        let pool = device.create_command_pool(
            &vk::CommandPoolCreateInfo::default().queue_family_index(family),
            None,
        )?;
        let commands = device.allocate_command_buffers(
            &vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1),
        )?[0];
        device.begin_command_buffer(commands, &Default::default())?;
        device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        device.cmd_bind_descriptor_sets(
            commands,
            vk::PipelineBindPoint::COMPUTE,
            layout,
            0,
            &sets,
            &[],
        );
        device.cmd_dispatch(commands, 1, 1, 1);
        let barriers = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::SHADER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ)];
        let [from, to] = [
            vk::PipelineStageFlags::COMPUTE_SHADER,
            vk::PipelineStageFlags::HOST,
        ];
        device.cmd_pipeline_barrier(commands, from, to, Default::default(), &barriers, &[], &[]);
        device.end_command_buffer(commands)?;

        let queue = device.get_device_queue(family, 0);
        device.queue_submit(
            queue,
            &[vk::SubmitInfo::default().command_buffers(&[commands])],
            vk::Fence::null(),
        )?;
        device.queue_wait_idle(queue)?;
        let results = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?;
        println!("{:?}", *results.cast::<[u32; COUNT]>());
    }
    Ok(())
}
