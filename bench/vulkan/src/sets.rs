//! Descriptor sets, with the pipeline layout that holds them.

use ash::vk;

use crate::{Buffer, Device, Image, Result};

/// A binding of one descriptor, which all stages see.
#[derive(Clone, Copy)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub ty: vk::DescriptorType,
}

pub struct Sets {
    pub layout: vk::PipelineLayout,
    pub handles: Vec<vk::DescriptorSet>,
}

impl Device {
    pub fn sets(&self, bindings: &[Binding], push_bytes: u32) -> Result<Sets> {
        let count = bindings
            .iter()
            .map(|binding| binding.set + 1)
            .max()
            .unwrap_or(0);
        let mut layouts = Vec::new();
        let mut handles = Vec::new();
        for set in 0..count {
            let members: Vec<_> = bindings
                .iter()
                .filter(|binding| binding.set == set)
                .collect();
            let (layout, handle) = self.set(&members)?;
            layouts.push(layout);
            handles.push(handle);
        }
        let pushed = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(push_bytes)];
        let mut info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
        if push_bytes > 0 {
            info = info.push_constant_ranges(&pushed);
        }
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        let layout = unsafe { self.vk.create_pipeline_layout(&info, None) }?;
        Ok(Sets { layout, handles })
    }

    fn set(&self, members: &[&Binding]) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
        let mut bindings = Vec::new();
        let mut sizes = Vec::new();
        for member in members {
            bindings.push(
                vk::DescriptorSetLayoutBinding::default()
                    .binding(member.binding)
                    .descriptor_type(member.ty)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::ALL),
            );
            sizes.push(
                vk::DescriptorPoolSize::default()
                    .ty(member.ty)
                    .descriptor_count(1),
            );
        }
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layouts = [self.vk.create_descriptor_set_layout(&info, None)?];
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes);
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(self.vk.create_descriptor_pool(&info, None)?)
                .set_layouts(&layouts);
            Ok((layouts[0], self.vk.allocate_descriptor_sets(&info)?[0]))
        }
    }

    /// Binds the first `bytes` of a buffer.
    pub fn bind_buffer(&self, sets: &Sets, binding: Binding, buffer: &Buffer, bytes: usize) {
        let ranges = [vk::DescriptorBufferInfo::default()
            .buffer(buffer.handle)
            .range(bytes as u64)];
        self.write(
            sets,
            binding,
            vk::WriteDescriptorSet::default().buffer_info(&ranges),
        );
    }

    pub fn bind_texture(
        &self,
        sets: &Sets,
        binding: Binding,
        image: &Image,
        sampler: &vk::SamplerCreateInfo,
    ) -> Result<()> {
        let images = [vk::DescriptorImageInfo {
            // SAFETY: the structure outlives the call.
            sampler: unsafe { self.vk.create_sampler(sampler, None) }?,
            image_view: image.view,
            image_layout: vk::ImageLayout::GENERAL,
        }];
        self.write(
            sets,
            binding,
            vk::WriteDescriptorSet::default().image_info(&images),
        );
        Ok(())
    }

    pub(crate) fn write(&self, sets: &Sets, binding: Binding, write: vk::WriteDescriptorSet) {
        let write = write
            .dst_set(sets.handles[binding.set as usize])
            .dst_binding(binding.binding)
            .descriptor_type(binding.ty);
        // SAFETY: the handles are this device's and live, and no command uses the set, since `run` waits.
        unsafe { self.vk.update_descriptor_sets(&[write], &[]) }
    }
}
