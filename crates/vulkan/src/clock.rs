//! Timestamps that the host reads, of the device's clock beside the system's.

use ash::vk::{self, TimeDomainKHR as Domain};
use glisten_device::timestamp;

use crate::abi::{Outcome, enumerate, list, list_mut};
use crate::system::{CLOCK, read_clock};

pub fn get_time_domains(_: vk::PhysicalDevice, count: &mut u32, array: *mut Domain) -> Outcome {
    enumerate(&[Domain::DEVICE, CLOCK], count, array)
}

pub fn get_timestamps(
    _: vk::Device,
    count: u32,
    infos: *const vk::CalibratedTimestampInfoKHR,
    out: *mut u64,
    deviation: &mut u64,
) -> Outcome {
    let start = timestamp();
    for (place, info) in list_mut(out, count).iter_mut().zip(list(infos, count)) {
        *place = match info.time_domain {
            Domain::DEVICE => timestamp(),
            _ => read_clock(),
        };
    }
    *deviation = timestamp() - start + 1;
    Ok(())
}
