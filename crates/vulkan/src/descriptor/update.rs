//! Writes and copies descriptors. A write is spelled as one entry of a template.

use std::ffi::c_void;

use ash::vk::{self, AccelerationStructureKHR as Structure, DescriptorType as Type};
use glisten_base::unpoisoned;
use glisten_device::Descriptor;

use super::{Set, SetLayout};
use crate::abi::{Outcome, find, list, list_mut, read_at};
use crate::device::Device;
use crate::object::{Allocator, Handle, Object, Out, create};

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    /// Only for pushing.
    pub bind_point: vk::PipelineBindPoint,
}

impl SetLayout {
    /// Each binding and element from one on. An update that passes the end of a binding goes on in the next.
    fn places(&self, binding: u32, element: u32) -> impl Iterator<Item = (u32, u32)> {
        let mut skipped = element;
        self.bindings
            .range(binding..)
            .flat_map(move |(&number, binding)| {
                let first = skipped.min(binding.count);
                skipped -= first;
                (first..binding.count).map(move |element| (number, element))
            })
    }
}

impl Set {
    pub fn write(&self, device: &Device, write: &vk::WriteDescriptorSet) {
        let (data, stride): (*const c_void, _) = match write.descriptor_type {
            Type::INLINE_UNIFORM_BLOCK => {
                match find::<vk::WriteDescriptorSetInlineUniformBlock>(write.p_next) {
                    Some(block) => (block.p_data, 1),
                    None => return,
                }
            }
            Type::ACCELERATION_STRUCTURE_KHR => {
                match find::<vk::WriteDescriptorSetAccelerationStructureKHR>(write.p_next) {
                    Some(given) => (
                        given.p_acceleration_structures.cast(),
                        size_of::<Structure>(),
                    ),
                    None => return,
                }
            }
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => (
                write.p_texel_buffer_view.cast(),
                size_of::<vk::BufferView>(),
            ),
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => (
                write.p_buffer_info.cast(),
                size_of::<vk::DescriptorBufferInfo>(),
            ),
            _ => (
                write.p_image_info.cast(),
                size_of::<vk::DescriptorImageInfo>(),
            ),
        };
        let entry = vk::DescriptorUpdateTemplateEntry {
            dst_binding: write.dst_binding,
            dst_array_element: write.dst_array_element,
            descriptor_count: write.descriptor_count,
            descriptor_type: write.descriptor_type,
            offset: 0,
            stride,
        };
        self.write_entry(device, &entry, data);
    }

    pub fn write_template(&self, device: &Device, template: &Template, data: *const c_void) {
        for entry in &template.entries {
            self.write_entry(device, entry, data);
        }
    }

    fn write_entry(
        &self,
        device: &Device,
        entry: &vk::DescriptorUpdateTemplateEntry,
        data: *const c_void,
    ) {
        let layout = &self.layout;
        let places = layout.places(entry.dst_binding, entry.dst_array_element);
        for (index, place) in places.take(entry.descriptor_count as usize).enumerate() {
            if entry.descriptor_type == Type::INLINE_UNIFORM_BLOCK {
                *self.inline_byte(place) = read_at(data, entry.offset + index);
                continue;
            }
            let source = Source {
                ty: entry.descriptor_type,
                data,
                offset: entry.offset + index * entry.stride,
            };
            let has_sampler = !layout.bindings[&place.0].samplers.is_empty();
            self.replace(device, place, source.descriptor(has_sampler));
            if device.options.sanitize {
                self.set_name(place, source.name());
            }
        }
    }

    /// An immutable sampler stays.
    fn replace(
        &self,
        device: &Device,
        place @ (binding, element): (u32, u32),
        descriptor: Descriptor,
    ) {
        let immutable = self.layout.bindings[&binding]
            .samplers
            .get(element as usize);
        let descriptor = match (immutable, descriptor.view()) {
            (Some(&sampler), Some(view)) => Descriptor::CombinedImageSampler(view.clone(), sampler),
            (Some(&sampler), None) => Descriptor::Sampler(sampler),
            (None, _) => descriptor,
        };
        self.put(device, place, descriptor);
    }

    fn set_name(&self, place: (u32, u32), name: Option<Box<str>>) {
        let mut names = unpoisoned(self.names.lock());
        match name {
            Some(name) => names.insert(place, name),
            None => names.remove(&place),
        };
    }

    /// The program may not update a block that running work reads.
    fn inline_byte<'a>(&self, (binding, offset): (u32, u32)) -> &'a mut u8 {
        let block = self.core.read(binding, 0);
        let memory = block.memory().expect("an inline uniform block has memory");
        &mut list_mut(memory.start(), memory.size())[offset as usize]
    }
}

/// Where the program describes one descriptor.
struct Source {
    ty: Type,
    data: *const c_void,
    offset: usize,
}

impl Source {
    fn read<T: Copy>(&self) -> T {
        read_at(self.data, self.offset)
    }

    /// If the binding `has_sampler`, the handle that is given for one may be anything.
    fn descriptor(&self, has_sampler: bool) -> Descriptor {
        match self.ty {
            Type::ACCELERATION_STRUCTURE_KHR => {
                let structure = self.read::<Structure>().optional();
                structure.map_or(Descriptor::Null, |structure| {
                    Descriptor::Buffer(structure.memory())
                })
            }
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
                let view = self.read::<vk::BufferView>().optional();
                view.map_or(Descriptor::Null, |view| Descriptor::Image((**view).clone()))
            }
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => {
                let vk::DescriptorBufferInfo {
                    buffer,
                    offset,
                    range,
                } = self.read();
                match (buffer.optional(), self.ty) {
                    (None, _) => Descriptor::Null,
                    (Some(buffer), Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER) => {
                        Descriptor::Buffer(buffer.part(offset, range))
                    }
                    (Some(buffer), _) => {
                        Descriptor::DynamicBuffer(buffer.from(offset), range as usize)
                    }
                }
            }
            _ => {
                let info: vk::DescriptorImageInfo = self.read();
                let takes_sampler = !has_sampler
                    && [Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER].contains(&self.ty);
                let sampler = if takes_sampler {
                    info.sampler.optional()
                } else {
                    None
                };
                let view = if self.ty == Type::SAMPLER {
                    None
                } else {
                    info.image_view.optional()
                };
                match (view, sampler) {
                    (Some(view), Some(sampler)) => {
                        Descriptor::CombinedImageSampler(view.sampled.clone(), **sampler)
                    }
                    (Some(view), None) => Descriptor::Image(view.sampled.clone()),
                    (None, Some(sampler)) => Descriptor::Sampler(**sampler),
                    (None, None) => Descriptor::Null,
                }
            }
        }
    }

    fn name(&self) -> Option<Box<str>> {
        match self.ty {
            Type::SAMPLER => None,
            Type::ACCELERATION_STRUCTURE_KHR => self.read::<Structure>().optional()?.name(),
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
                self.read::<vk::BufferView>().optional()?.name()
            }
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => self
                .read::<vk::DescriptorBufferInfo>()
                .buffer
                .optional()?
                .name(),
            _ => {
                let view = self
                    .read::<vk::DescriptorImageInfo>()
                    .image_view
                    .optional()?;
                view.name().or_else(|| view.image_name.clone())
            }
        }
    }
}

fn copy(device: &Device, info: &vk::CopyDescriptorSet) {
    let source = info.src_set.get();
    let target = info.dst_set.get();
    let layout = &target.layout;
    let reads = source
        .layout
        .places(info.src_binding, info.src_array_element);
    let writes = layout.places(info.dst_binding, info.dst_array_element);
    for (from, to) in reads.zip(writes).take(info.descriptor_count as usize) {
        if layout.bindings[&to.0].ty == Type::INLINE_UNIFORM_BLOCK {
            let byte = *source.inline_byte(from);
            *target.inline_byte(to) = byte;
        } else {
            target.replace(device, to, source.core.read(from.0, from.1));
            let name = unpoisoned(source.names.lock()).get(&from).cloned();
            target.set_name(to, name);
        }
    }
}

pub fn update_sets(
    device: &Object<Device>,
    write_count: u32,
    writes: *const vk::WriteDescriptorSet,
    copy_count: u32,
    copies: *const vk::CopyDescriptorSet,
) {
    for write in list(writes, write_count) {
        write.dst_set.get().write(device, write);
    }
    for info in list(copies, copy_count) {
        copy(device, info);
    }
}

pub fn create_template(
    _: vk::Device,
    info: &vk::DescriptorUpdateTemplateCreateInfo,
    _: Allocator,
    out: Out<Template>,
) -> Outcome {
    let template = Template {
        entries: list(
            info.p_descriptor_update_entries,
            info.descriptor_update_entry_count,
        )
        .into(),
        bind_point: info.pipeline_bind_point,
    };
    create(out, template)
}

pub fn update_with_template(
    device: &Object<Device>,
    set: &Object<Set>,
    template: &Object<Template>,
    data: *const c_void,
) {
    set.write_template(device, template, data);
}
