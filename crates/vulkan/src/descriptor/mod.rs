//! Layouts, pools and sets of descriptors.

mod update;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use ash::vk::{self, DescriptorType as Type};
use glisten_base::limits;
use glisten_device::image::Sampler;
use glisten_device::{Descriptor, DescriptorSet};
pub use update::{Template, create_template, update_sets, update_with_template};

use crate::abi::{Outcome, find, find_mut, list, list_mut};
use crate::device::Device;
use crate::object::{Allocator, Handle, Object, Out, Pool, create};
use crate::reserve::check_room;

#[derive(PartialEq)]
struct Binding {
    ty: Type,
    /// Of an inline uniform block, the bytes. It is then one descriptor.
    count: u32,
    /// Empty unless they are immutable.
    samplers: Vec<Sampler>,
}

impl Binding {
    fn of(info: &vk::DescriptorSetLayoutBinding) -> Binding {
        let mut samplers = Vec::new();
        if [Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER].contains(&info.descriptor_type) {
            let handles = list(info.p_immutable_samplers, info.descriptor_count);
            samplers.extend(handles.iter().map(|sampler| **sampler.get()));
        }
        Binding {
            ty: info.descriptor_type,
            count: info.descriptor_count,
            samplers,
        }
    }

    fn descriptor_count(&self) -> u32 {
        match self.ty {
            Type::INLINE_UNIFORM_BLOCK => self.count.min(1),
            _ => self.count,
        }
    }
}

pub struct SetLayout {
    pub core: glisten_device::SetLayout,
    bindings: BTreeMap<u32, Binding>,
    /// The binding and the element that each dynamic offset is for.
    pub dynamic_buffers: Vec<(u32, u32)>,
}

impl SetLayout {
    /// Whether a set of the one can serve as a set of the other.
    pub fn is_compatible(&self, other: &SetLayout) -> bool {
        self.bindings == other.bindings
    }

    fn new(info: &vk::DescriptorSetLayoutCreateInfo) -> Result<SetLayout, String> {
        let given = list(info.p_bindings, info.binding_count).iter();
        let bindings: BTreeMap<_, _> = given
            .map(|binding| (binding.binding, Binding::of(binding)))
            .collect();
        let core = glisten_device::SetLayout::new(
            bindings
                .iter()
                .map(|(&number, each)| (number, each.descriptor_count())),
        )?;
        let mut dynamic_buffers = Vec::new();
        for (&number, binding) in &bindings {
            if [Type::UNIFORM_BUFFER_DYNAMIC, Type::STORAGE_BUFFER_DYNAMIC].contains(&binding.ty) {
                dynamic_buffers.extend((0..binding.count).map(|element| (number, element)));
            }
        }
        Ok(SetLayout {
            core,
            bindings,
            dynamic_buffers,
        })
    }
}

pub fn create_set_layout(
    device: &Object<Device>,
    info: &vk::DescriptorSetLayoutCreateInfo,
    _: Allocator,
    out: Out<Arc<SetLayout>>,
) -> Outcome {
    let layout = SetLayout::new(info)
        .map_err(|reason| device.failure(vk::Result::ERROR_OUT_OF_HOST_MEMORY, &reason))?;
    create(out, Arc::new(layout))
}

pub fn get_set_layout_support(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: &mut vk::DescriptorSetLayoutSupport,
) {
    let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let flags = flags.map_or(&[][..], |flags| {
        list(flags.p_binding_flags, flags.binding_count)
    });
    let bindings = list(info.p_bindings, info.binding_count);
    let total: u64 = bindings
        .iter()
        .map(|each| u64::from(Binding::of(each).descriptor_count()))
        .sum();
    out.supported = limits::DESCRIPTORS.allows(total).into();
    if let Some(variable) =
        find_mut::<vk::DescriptorSetVariableDescriptorCountLayoutSupport>(out.p_next)
    {
        let is_variable = |flags: &vk::DescriptorBindingFlags| {
            flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT)
        };
        variable.max_variable_descriptor_count =
            match flags.iter().position(is_variable).map(|at| &bindings[at]) {
                None => 0,
                Some(binding) if binding.descriptor_type == Type::INLINE_UNIFORM_BLOCK => {
                    crate::physical::limits::MAX_INLINE_BYTES
                }
                Some(binding) => limits::DESCRIPTORS
                    .most
                    .saturating_sub(total - u64::from(binding.descriptor_count))
                    as u32,
            };
    }
}

pub struct PipelineLayout {
    pub core: glisten_device::PipelineLayout,
    pub sets: Vec<Option<Arc<SetLayout>>>,
}

pub fn create_pipeline_layout(
    device: &Object<Device>,
    info: &vk::PipelineLayoutCreateInfo,
    _: Allocator,
    out: Out<PipelineLayout>,
) -> Outcome {
    let handles = list(info.p_set_layouts, info.set_layout_count).iter();
    let sets: Vec<_> = handles
        .map(|layout| layout.optional().map(|layout| Arc::clone(layout)))
        .collect();
    let numbered = (0..)
        .zip(&sets)
        .filter_map(|(number, set)| Some((number, set.as_ref()?.core.clone())));
    let core = glisten_device::PipelineLayout::new(numbered);
    let core =
        core.map_err(|reason| device.failure(vk::Result::ERROR_OUT_OF_HOST_MEMORY, &reason))?;
    create(out, PipelineLayout { core, sets })
}

type Names = BTreeMap<(u32, u32), Box<str>>;

/// A clone shares its descriptors. Several threads may update a set at once.
#[derive(Clone)]
pub struct Set {
    pub core: DescriptorSet,
    pub layout: Arc<SetLayout>,
    /// For the sanitizer: the debug name of what each binding and element holds.
    pub names: Arc<Mutex<Names>>,
}

impl Set {
    /// A variable count needs no care, since a descriptor that is never written takes no memory.
    pub fn new(device: &Device, layout: &Arc<SetLayout>) -> Set {
        let set = Set {
            core: device.core.descriptor_set(&layout.core),
            layout: layout.clone(),
            names: Arc::default(),
        };
        for (&number, binding) in &layout.bindings {
            if binding.ty == Type::INLINE_UNIFORM_BLOCK && binding.count > 0 {
                let bytes = device.core.adopt(vec![0; binding.count as usize]);
                set.put(device, (number, 0), Descriptor::Buffer(bytes));
            }
            for (element, &sampler) in (0..).zip(&binding.samplers) {
                set.put(device, (number, element), Descriptor::Sampler(sampler));
            }
        }
        set
    }

    fn put(&self, device: &Device, (binding, element): (u32, u32), descriptor: Descriptor) {
        if let Err(reason) = self.core.write(binding, element, descriptor) {
            device.messengers.error(&reason);
        }
    }
}

type SetPool = Pool<vk::DescriptorSet>;

pub fn create_pool(
    _: vk::Device,
    _: &vk::DescriptorPoolCreateInfo,
    _: Allocator,
    out: Out<SetPool>,
) -> Outcome {
    create(out, Pool::new())
}

pub fn reset_pool(_: vk::Device, pool: &mut Object<SetPool>) -> Outcome {
    pool.free_all();
    Ok(())
}

pub fn allocate_sets(
    device: &Object<Device>,
    info: &vk::DescriptorSetAllocateInfo,
    out: *mut vk::DescriptorSet,
) -> Outcome {
    let layouts = list(info.p_set_layouts, info.descriptor_set_count);
    let places = list_mut(out, layouts.len());
    info.descriptor_pool.get_mut().allocate(places, |position| {
        let layout = layouts[position].get();
        check_room(layout.core.set_bytes())?;
        Ok(Set::new(device, layout))
    })
}

pub fn free_sets(
    _: vk::Device,
    pool: &mut Object<SetPool>,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> Outcome {
    pool.free(list(sets, count));
    Ok(())
}
