//! Acceleration structures and ray tracing pipelines.

use ash::vk;

use crate::{Binding, Buffer, Device, Result, Sets};

/// The commands of the two extensions.
pub(crate) struct RayCommands {
    pub structures: ash::khr::acceleration_structure::Device,
    pub pipelines: ash::khr::ray_tracing_pipeline::Device,
    pub handle_bytes: usize,
}

#[derive(Clone, Copy)]
pub struct Structure {
    pub handle: vk::AccelerationStructureKHR,
    pub address: u64,
}

/// A pipeline, and its tables for ray generation, misses and hits.
pub struct RayPipeline {
    handle: vk::Pipeline,
    tables: [vk::StridedDeviceAddressRegionKHR; 3],
}

/// No driver asks for more of an address or a stride.
const ALIGNMENT: usize = 256;

impl Device {
    fn ray_commands(&self) -> Result<&RayCommands> {
        Ok(self.rays.as_ref().ok_or("the device does not trace rays")?)
    }

    pub fn address(&self, buffer: &Buffer) -> u64 {
        let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.handle);
        // SAFETY: the buffer is this device's and live.
        unsafe { self.vk.get_buffer_device_address(&info) }
    }

    /// A copy of the bytes, at an address that is aligned for any use.
    fn aligned(&self, contents: &[u8]) -> Result<u64> {
        let buffer = self.buffer(&vec![0; contents.len() + ALIGNMENT])?;
        let skipped = (self.address(&buffer) as usize).wrapping_neg() % ALIGNMENT;
        buffer.bytes[skipped..][..contents.len()].copy_from_slice(contents);
        Ok(self.address(&buffer) + skipped as u64)
    }

    /// Gives a structure of one geometry, and the commands that build it.
    pub fn record_build(
        &self,
        geometry: vk::AccelerationStructureGeometryKHR,
        primitives: u32,
    ) -> Result<(Structure, vk::CommandBuffer)> {
        let api = &self.ray_commands()?.structures;
        let level = match geometry.geometry_type {
            vk::GeometryTypeKHR::INSTANCES => vk::AccelerationStructureTypeKHR::TOP_LEVEL,
            _ => vk::AccelerationStructureTypeKHR::BOTTOM_LEVEL,
        };
        let geometries = [geometry];
        let mut info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .flags(vk::BuildAccelerationStructureFlagsKHR::PREFER_FAST_TRACE)
            .geometries(&geometries);
        let range =
            vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(primitives);
        let mut sizes = Default::default();
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
            api.get_acceleration_structure_build_sizes(on_device, &info, &[primitives], &mut sizes);
            let buffer = self.buffer(&vec![0; sizes.acceleration_structure_size as usize])?;
            let creation = vk::AccelerationStructureCreateInfoKHR::default()
                .ty(level)
                .buffer(buffer.handle)
                .size(sizes.acceleration_structure_size);
            let handle = api.create_acceleration_structure(&creation, None)?;
            info.dst_acceleration_structure = handle;
            info.scratch_data.device_address =
                self.aligned(&vec![0; sizes.build_scratch_size as usize])?;
            let question = vk::AccelerationStructureDeviceAddressInfoKHR::default()
                .acceleration_structure(handle);
            let address = api.get_acceleration_structure_device_address(&question);
            let commands = self.record(|commands| {
                api.cmd_build_acceleration_structures(commands, &[info], &[&[range]])
            })?;
            Ok((Structure { handle, address }, commands))
        }
    }

    pub fn bind_structure(&self, sets: &Sets, binding: Binding, structure: Structure) {
        let handles = [structure.handle];
        let mut given = vk::WriteDescriptorSetAccelerationStructureKHR::default()
            .acceleration_structures(&handles);
        let write = vk::WriteDescriptorSet::default().descriptor_count(1);
        self.write(sets, binding, write.push_next(&mut given));
    }

    /// From the SPIR-V of a ray generation, a miss and a closest-hit shader.
    pub fn ray_pipeline(&self, shaders: [&[u32]; 3], sets: &Sets) -> Result<RayPipeline> {
        use vk::RayTracingShaderGroupTypeKHR as GroupType;
        use vk::ShaderStageFlags as Stage;
        let RayCommands {
            pipelines: api,
            handle_bytes,
            ..
        } = self.ray_commands()?;
        let mut stages = Vec::new();
        for (words, stage) in
            shaders
                .into_iter()
                .zip([Stage::RAYGEN_KHR, Stage::MISS_KHR, Stage::CLOSEST_HIT_KHR])
        {
            let info = vk::ShaderModuleCreateInfo::default().code(words);
            // SAFETY: the structure outlives the call.
            let module = unsafe { self.vk.create_shader_module(&info, None) }?;
            stages.push(
                vk::PipelineShaderStageCreateInfo::default()
                    .stage(stage)
                    .module(module)
                    .name(c"main"),
            );
        }
        let empty = vk::RayTracingShaderGroupCreateInfoKHR::default()
            .ty(GroupType::GENERAL)
            .general_shader(vk::SHADER_UNUSED_KHR)
            .closest_hit_shader(vk::SHADER_UNUSED_KHR)
            .any_hit_shader(vk::SHADER_UNUSED_KHR)
            .intersection_shader(vk::SHADER_UNUSED_KHR);
        let groups = [
            empty.general_shader(0),
            empty.general_shader(1),
            empty
                .ty(GroupType::TRIANGLES_HIT_GROUP)
                .closest_hit_shader(2),
        ];
        let info = vk::RayTracingPipelineCreateInfoKHR::default()
            .stages(&stages)
            .groups(&groups)
            .max_pipeline_ray_recursion_depth(1)
            .layout(sets.layout);
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let made = api.create_ray_tracing_pipelines(
                Default::default(),
                Default::default(),
                &[info],
                None,
            );
            let handle = made.map_err(|(_, error)| error)?[0];
            let table = |group| -> Result<_> {
                let record =
                    api.get_ray_tracing_shader_group_handles(handle, group, 1, *handle_bytes)?;
                Ok(vk::StridedDeviceAddressRegionKHR {
                    device_address: self.aligned(&record)?,
                    stride: record.len() as u64,
                    size: record.len() as u64,
                })
            };
            let tables = [table(0)?, table(1)?, table(2)?];
            Ok(RayPipeline { handle, tables })
        }
    }

    pub fn record_trace(
        &self,
        pipeline: &RayPipeline,
        sets: &Sets,
        push_constants: &[u8],
        [width, height]: [u32; 2],
    ) -> Result<vk::CommandBuffer> {
        let api = &self.ray_commands()?.pipelines;
        let point = vk::PipelineBindPoint::RAY_TRACING_KHR;
        let [raygen, miss, hit] = &pipeline.tables;
        // SAFETY: the handles are this device's and live.
        self.record(|commands| unsafe {
            self.vk.cmd_bind_pipeline(commands, point, pipeline.handle);
            self.vk
                .cmd_bind_descriptor_sets(commands, point, sets.layout, 0, &sets.handles, &[]);
            self.vk.cmd_push_constants(
                commands,
                sets.layout,
                vk::ShaderStageFlags::ALL,
                0,
                push_constants,
            );
            api.cmd_trace_rays(
                commands,
                raygen,
                miss,
                hit,
                &Default::default(),
                width,
                height,
                1,
            );
        })
    }
}
