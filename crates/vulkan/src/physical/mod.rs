//! The physical device, and the commands that ask what it can do.

pub mod formats;
pub mod limits;
pub mod matrices;
mod offer;
mod profile;

use std::ffi::c_char;

use ash::vk;
pub use offer::{Offer, api_version, instance_extensions};

use crate::abi::{
    Outcome, chain, enumerate, enumerate_with, find_mut, list, list_mut, optional_mut, read_at,
};
use crate::instance::list_extensions;
use crate::newer;
use crate::object::Object;
use crate::registry::{Member, REGISTRY};
use crate::report::Messengers;
use crate::settings::Settings;

pub struct PhysicalDevice {
    pub offer: Offer,
    pub settings: Settings,
    pub messengers: Messengers,
    pub instance_extensions: Vec<&'static str>,
    /// The highest version of Vulkan that the program says it uses.
    pub program_version: u32,
}

type Physical<'a> = &'a Object<PhysicalDevice>;

const HEADER_BYTES: usize = size_of::<vk::BaseOutStructure>();

impl PhysicalDevice {
    /// The first feature that a chain of structures asks for and the device lacks.
    pub fn missing_feature(&self, first: *const std::ffi::c_void) -> Option<&'static str> {
        chain(first).find_map(|(tag, structure)| {
            let names = REGISTRY.features.get(&tag)?;
            let asked = list(
                structure.wrapping_add(HEADER_BYTES).cast::<vk::Bool32>(),
                names.len(),
            );
            let mut features = names.iter().zip(asked);
            let (name, _) = features
                .find(|&(name, &is_on)| is_on != 0 && !self.offer.features.contains(name))?;
            Some(*name)
        })
    }
}

pub fn get_features2(physical: Physical, first: *mut vk::PhysicalDeviceFeatures2) {
    for (tag, structure) in chain(first.cast()) {
        let names = REGISTRY.features.get(&tag).map_or(&[][..], Vec::as_slice);
        let members = list_mut(
            structure.wrapping_add(HEADER_BYTES).cast::<vk::Bool32>(),
            names.len(),
        );
        for (member, name) in members.iter_mut().zip(names) {
            *member = physical.offer.features.contains(name).into();
        }
    }
}

pub fn get_features(physical: Physical, out: &mut vk::PhysicalDeviceFeatures) {
    let mut newer = vk::PhysicalDeviceFeatures2::default();
    get_features2(physical, &mut newer);
    *out = newer.features;
}

pub fn get_properties2(physical: Physical, first: *mut vk::PhysicalDeviceProperties2) {
    let offer = &physical.offer;
    for (tag, structure) in chain(first.cast()) {
        let mut count = None;
        for member in REGISTRY.properties.get(&tag).into_iter().flatten() {
            let place = structure.wrapping_add(member.offset);
            let values = offer.properties.get(member.name).map(Vec::as_slice);
            match member.scalar {
                "count" => count = optional_mut(place.cast::<u32>()),
                "list" => {
                    let count = count.take().expect("a list follows its count");
                    let array: *mut u32 = read_at(place.cast(), 0);
                    _ = enumerate_with(values.unwrap_or_default(), count, array, |word, value| {
                        *word = value as u32
                    });
                }
                _ => {
                    let truth = [f64::from(offer.features.contains(member.name))];
                    let bytes = encode(member, values.unwrap_or(&truth));
                    list_mut(place, bytes.len()).copy_from_slice(&bytes);
                }
            }
        }
    }
}

/// Values that are missing are zeros.
fn encode(member: &Member, values: &[f64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for index in 0..member.length {
        let value = values.get(index).copied().unwrap_or(0.0);
        match member.scalar {
            "u8" => bytes.push(value as u8),
            "u32" => bytes.extend((value as u32).to_ne_bytes()),
            "i32" => bytes.extend((value as i32).to_ne_bytes()),
            "f32" => bytes.extend((value as f32).to_ne_bytes()),
            _ => bytes.extend((value as u64).to_ne_bytes()),
        }
    }
    bytes
}

pub fn get_properties(physical: Physical, out: &mut vk::PhysicalDeviceProperties) {
    let mut newer = vk::PhysicalDeviceProperties2::default();
    get_properties2(physical, &mut newer);
    *out = newer.properties;
}

pub fn enumerate_extensions(
    physical: Physical,
    layer: *const c_char,
    count: &mut u32,
    array: *mut vk::ExtensionProperties,
) -> Outcome {
    list_extensions(&physical.offer.extensions, layer, count, array)
}

/// One queue does everything. More would only take turns at the same cores.
fn queue_family() -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        queue_count: 1,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D::default().width(1).height(1).depth(1),
    }
}

pub fn get_queue_families2(_: Physical, count: &mut u32, array: *mut vk::QueueFamilyProperties2) {
    _ = enumerate_with(&[queue_family()], count, array, |place, family| {
        place.queue_family_properties = family;
        // A priority is a hint, which changes nothing here.
        if let Some(global) = find_mut::<vk::QueueFamilyGlobalPriorityPropertiesKHR>(place.p_next) {
            use vk::QueueGlobalPriorityKHR as Priority;
            *global = global.priorities(&[
                Priority::LOW,
                Priority::MEDIUM,
                Priority::HIGH,
                Priority::REALTIME,
            ]);
        }
        if let Some(transfers) =
            find_mut::<newer::QueueFamilyOwnershipTransferProperties>(place.p_next)
        {
            transfers.optimal_image_transfer_to_queue_families = 1;
        }
    });
}

pub fn get_queue_families(_: Physical, count: &mut u32, array: *mut vk::QueueFamilyProperties) {
    _ = enumerate(&[queue_family()], count, array);
}

pub fn get_memory_properties(_: Physical, out: &mut vk::PhysicalDeviceMemoryProperties) {
    use vk::MemoryPropertyFlags as Flags;
    let ty = vk::MemoryType {
        property_flags: Flags::DEVICE_LOCAL
            | Flags::HOST_VISIBLE
            | Flags::HOST_COHERENT
            | Flags::HOST_CACHED,
        heap_index: 0,
    };
    let heap = vk::MemoryHeap {
        size: *crate::memory::HEAP_BYTES,
        flags: vk::MemoryHeapFlags::DEVICE_LOCAL,
    };
    *out = vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[ty])
        .memory_heaps(&[heap]);
}

pub fn get_memory_properties2(physical: Physical, out: &mut vk::PhysicalDeviceMemoryProperties2) {
    get_memory_properties(physical, &mut out.memory_properties);
    if let Some(budget) = find_mut::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>(out.p_next) {
        budget.heap_budget = Default::default();
        budget.heap_usage = Default::default();
        budget.heap_budget[0] = *crate::memory::HEAP_BYTES;
        budget.heap_usage[0] = crate::memory::allocated_bytes();
    }
}

/// All pixels have their samples at the same locations.
pub fn get_multisample_properties(
    physical: Physical,
    samples: u32,
    out: &mut vk::MultisamplePropertiesEXT,
) {
    let side = u32::from(physical.offer.limit("sampleLocationSampleCounts") & samples != 0);
    out.max_sample_location_grid_size = vk::Extent2D::default().width(side).height(side);
}

// Nothing can be shared with another process or API.

pub fn get_external_buffer_properties(
    _: Physical,
    info: &vk::PhysicalDeviceExternalBufferInfo,
    out: &mut vk::ExternalBufferProperties,
) {
    out.external_memory_properties =
        vk::ExternalMemoryProperties::default().compatible_handle_types(info.handle_type);
}

pub fn get_external_fence_properties(_: Physical, _: usize, out: &mut vk::ExternalFenceProperties) {
    *out = vk::ExternalFenceProperties {
        p_next: out.p_next,
        ..Default::default()
    };
}

pub fn get_external_semaphore_properties(
    _: Physical,
    _: usize,
    out: &mut vk::ExternalSemaphoreProperties,
) {
    *out = vk::ExternalSemaphoreProperties {
        p_next: out.p_next,
        ..Default::default()
    };
}
