//! Instances. Each has one physical device.

use std::ffi::c_char;

use ash::vk;

use crate::abi::{Outcome, enumerate, enumerate_with, list, optional, text};
use crate::object::{Allocator, Object, Out, create};
use crate::physical::{self, Offer, PhysicalDevice};
use crate::registry::REGISTRY;
use crate::report::{Messengers, print_error};
use crate::settings::Settings;

pub struct Instance {
    pub physical: Box<Object<PhysicalDevice>>,
}

pub fn enumerate_version(version: &mut u32) -> Outcome {
    *version = physical::api_version();
    Ok(())
}

pub fn enumerate_extensions(
    layer: *const c_char,
    count: &mut u32,
    array: *mut vk::ExtensionProperties,
) -> Outcome {
    list_extensions(&physical::instance_extensions(), layer, count, array)
}

pub fn list_extensions(
    names: &[&str],
    layer: *const c_char,
    count: &mut u32,
    array: *mut vk::ExtensionProperties,
) -> Outcome {
    if !layer.is_null() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT);
    }
    enumerate_with(names, count, array, |place, name| {
        place.spec_version = REGISTRY.extension_revisions[name];
        place.extension_name = [0; _];
        for (letter, byte) in place.extension_name.iter_mut().zip(name.bytes()) {
            *letter = byte as c_char;
        }
    })
}

/// Our own spelling of each name that the program asks for.
pub fn enable_extensions(
    offered: &[&'static str],
    asked: &[*const c_char],
) -> Outcome<Vec<&'static str>> {
    let find = |&name: &*const c_char| offered.iter().copied().find(|&each| each == text(name));
    let found: Option<_> = asked.iter().map(find).collect();
    found.ok_or(vk::Result::ERROR_EXTENSION_NOT_PRESENT)
}

pub fn create_instance(info: &vk::InstanceCreateInfo, _: Allocator, out: Out<Instance>) -> Outcome {
    let asked = list(
        info.pp_enabled_extension_names,
        info.enabled_extension_count,
    );
    let instance_extensions = enable_extensions(&physical::instance_extensions(), asked)?;
    let refuse = |problem: String| {
        print_error(&format!("glisten: error: {problem}"));
        vk::Result::ERROR_INITIALIZATION_FAILED
    };
    let settings = Settings::from_environment().map_err(refuse)?;
    if let Some(witness) = &settings.witness {
        // A sandbox may forbid this, and `glisten vulkan` then warns.
        _ = std::fs::write(witness, "");
    }
    let physical = Object::new(PhysicalDevice {
        offer: Offer::new(&settings).map_err(refuse)?,
        settings,
        messengers: Messengers::default(),
        instance_extensions,
        program_version: optional(info.p_application_info).map_or(0, |program| program.api_version),
    });
    create(out, Instance { physical })
}

pub fn destroy_instance(_: Option<Box<Object<Instance>>>, _: Allocator) {}

pub fn enumerate_physical_devices(
    instance: &Object<Instance>,
    count: &mut u32,
    array: *mut vk::PhysicalDevice,
) -> Outcome {
    enumerate(&[instance.physical.handle()], count, array)
}

pub fn enumerate_physical_device_groups(
    instance: &Object<Instance>,
    count: &mut u32,
    array: *mut vk::PhysicalDeviceGroupProperties,
) -> Outcome {
    enumerate_with(
        &[instance.physical.handle()],
        count,
        array,
        |group, device| {
            group.physical_device_count = 1;
            group.physical_devices = Default::default();
            group.physical_devices[0] = device;
            group.subset_allocation = vk::FALSE;
        },
    )
}
