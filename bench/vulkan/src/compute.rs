//! Compute pipelines and their dispatches.

use std::ffi::CStr;

use ash::vk;

use crate::{Device, Result, Sets};

/// The value of a specialization constant.
pub struct Constant {
    pub id: u32,
    pub bits: u64,
    pub bytes: usize,
}

pub struct Dispatch<'a> {
    pub pipeline: vk::Pipeline,
    pub sets: &'a Sets,
    pub push_constants: &'a [u8],
    pub groups: [u32; 3],
}

impl Device {
    pub fn compute_pipeline(
        &self,
        words: &[u32],
        entry_point: &CStr,
        constants: &[Constant],
        sets: &Sets,
    ) -> Result<vk::Pipeline> {
        let mut entries = Vec::new();
        let mut values = Vec::new();
        for constant in constants {
            entries.push(vk::SpecializationMapEntry {
                constant_id: constant.id,
                offset: values.len() as u32,
                size: constant.bytes,
            });
            values.extend(constant.bits.to_le_bytes());
        }
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&values);
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let info = vk::ShaderModuleCreateInfo::default().code(words);
            let module = self.vk.create_shader_module(&info, None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(entry_point)
                .specialization_info(&specialization);
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage)
                .layout(sets.layout);
            let made = self
                .vk
                .create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            self.vk.destroy_shader_module(module, None);
            Ok(made.map_err(|(_, error)| error)?[0])
        }
    }

    pub fn record_dispatch(&self, dispatch: &Dispatch) -> Result<vk::CommandBuffer> {
        let point = vk::PipelineBindPoint::COMPUTE;
        let Sets { layout, handles } = dispatch.sets;
        let [x, y, z] = dispatch.groups;
        // SAFETY: the handles are this device's and live.
        self.record(|commands| unsafe {
            self.vk
                .cmd_bind_pipeline(commands, point, dispatch.pipeline);
            if !handles.is_empty() {
                self.vk
                    .cmd_bind_descriptor_sets(commands, point, *layout, 0, handles, &[]);
            }
            if !dispatch.push_constants.is_empty() {
                let stages = vk::ShaderStageFlags::ALL;
                self.vk
                    .cmd_push_constants(commands, *layout, stages, 0, dispatch.push_constants);
            }
            self.vk.cmd_dispatch(commands, x, y, z);
        })
    }
}
