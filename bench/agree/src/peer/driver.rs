//! Runs programs on a Vulkan driver, all with one device and one set of buffers.
#![allow(unsafe_code)]

use ash::vk;
use glisten_agree::program::{BINDINGS, GROUPS, Memory, Program, UNIFORM_BINDING};
use glisten_vulkan_host::{Buffer, Device, Result};

const BUFFER_BYTES: usize = 1 << 18;
const PUSH_BYTES: u32 = 256;
const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub struct Driver {
    device: Device,
    buffers: Vec<Buffer>,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
}

fn kind(binding: usize) -> vk::DescriptorType {
    if binding == UNIFORM_BINDING {
        vk::DescriptorType::UNIFORM_BUFFER
    } else {
        vk::DescriptorType::STORAGE_BUFFER
    }
}

impl Driver {
    pub fn open() -> Result<Driver> {
        let device = Device::open()?;
        let buffers = (0..BINDINGS)
            .map(|_| device.buffer(&vec![0; BUFFER_BYTES]))
            .collect::<Result<_>>()?;
        let bindings: [_; BINDINGS] = std::array::from_fn(|at| {
            let binding = vk::DescriptorSetLayoutBinding::default()
                .binding(at as u32)
                .stage_flags(COMPUTE);
            binding.descriptor_type(kind(at)).descriptor_count(1)
        });
        let sizes = bindings.map(|each| vk::DescriptorPoolSize {
            ty: each.descriptor_type,
            descriptor_count: 1,
        });
        let pushed = [vk::PushConstantRange {
            stage_flags: COMPUTE,
            offset: 0,
            size: PUSH_BYTES,
        }];
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.vk.create_descriptor_set_layout(&info, None)?];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(&pushed);
            let layout = device.vk.create_pipeline_layout(&info, None)?;
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes);
            let pool = device.vk.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&sets);
            let set = device.vk.allocate_descriptor_sets(&info)?[0];
            Ok(Driver {
                device,
                buffers,
                layout,
                set,
            })
        }
    }

    pub fn run(&mut self, program: &Program, words: &[u32]) -> Result<Memory> {
        for (binding, bytes) in program.memory.iter().enumerate() {
            self.bind(binding, bytes);
        }
        let (pipeline, vk, point) = (
            self.pipeline(program, words)?,
            &self.device.vk,
            vk::PipelineBindPoint::COMPUTE,
        );
        // SAFETY: the handles are this device's and live, and the pipeline is idle when it is destroyed.
        unsafe {
            self.device.run(self.device.record(|commands| {
                vk.cmd_bind_pipeline(commands, point, pipeline);
                vk.cmd_bind_descriptor_sets(commands, point, self.layout, 0, &[self.set], &[]);
                vk.cmd_push_constants(commands, self.layout, COMPUTE, 0, &program.push_constants);
                vk.cmd_dispatch(commands, GROUPS, 1, 1);
            })?)?;
            vk.destroy_pipeline(pipeline, None);
        }
        Ok(std::array::from_fn(|binding| {
            self.buffers[binding].bytes[..program.memory[binding].len()].to_vec()
        }))
    }

    fn bind(&mut self, binding: usize, bytes: &[u8]) {
        let buffer = &mut self.buffers[binding];
        buffer.bytes[..bytes.len()].copy_from_slice(bytes);
        let range = [vk::DescriptorBufferInfo {
            buffer: buffer.handle,
            offset: 0,
            range: bytes.len() as u64,
        }];
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.set)
            .dst_binding(binding as u32);
        // SAFETY: the handles are this device's and live, and no command uses the set.
        unsafe {
            self.device.vk.update_descriptor_sets(
                &[write.descriptor_type(kind(binding)).buffer_info(&range)],
                &[],
            )
        }
    }

    fn pipeline(&self, program: &Program, words: &[u32]) -> Result<vk::Pipeline> {
        let constants = &program.specialization;
        let vk = &self.device.vk;
        let values: Vec<u8> = constants
            .iter()
            .flat_map(|constant| constant.1.to_le_bytes())
            .collect();
        let entry = |(at, &(constant_id, _, size)): (u32, _)| vk::SpecializationMapEntry {
            constant_id,
            offset: 8 * at,
            size,
        };
        let entries: Vec<_> = (0u32..).zip(constants).map(entry).collect();
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&values);
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let module =
                vk.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(COMPUTE)
                .module(module)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage.specialization_info(&specialization));
            let made = vk.create_compute_pipelines(
                vk::PipelineCache::null(),
                &[info.layout(self.layout)],
                None,
            );
            vk.destroy_shader_module(module, None);
            Ok(made.map_err(|(_, error)| error)?[0])
        }
    }
}
