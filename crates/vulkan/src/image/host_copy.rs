//! Copies that the program's own thread makes. The form in which `VK_HOST_IMAGE_COPY_MEMCPY_BIT` leaves texels is ours
//! to choose, and is the ordinary one.

use ash::vk;

use super::side::Ends;
use crate::abi::{Outcome, copy_at_once, list, program_memory};
use crate::device::Device;
use crate::object::{Handle, Object};

/// The host's regions, as those of a buffer.
macro_rules! as_of_buffer {
    ($region:expr) => {
        vk::BufferImageCopy2::default()
            .buffer_row_length($region.memory_row_length)
            .buffer_image_height($region.memory_image_height)
            .image_subresource($region.image_subresource)
            .image_offset($region.image_offset)
            .image_extent($region.image_extent)
    };
}

fn copy(device: &Device, ends: Result<Ends, String>) -> Outcome {
    let copied = ends.and_then(|([from, to], extent)| copy_at_once(&device.core, from, to, extent));
    copied.map_err(|reason| device.failure(vk::Result::ERROR_UNKNOWN, &reason))
}

pub fn copy_memory_to_image(
    device: &Object<Device>,
    info: &vk::CopyMemoryToImageInfoEXT,
) -> Outcome {
    for region in list(info.p_regions, info.region_count) {
        let memory = program_memory(&device.core, region.p_host_pointer);
        let ends = info
            .dst_image
            .get()
            .pair_with_memory(memory, &as_of_buffer!(region));
        copy(
            device,
            ends.map(|([to, from], extent)| ([from, to], extent)),
        )?;
    }
    Ok(())
}

pub fn copy_image_to_memory(
    device: &Object<Device>,
    info: &vk::CopyImageToMemoryInfoEXT,
) -> Outcome {
    for region in list(info.p_regions, info.region_count) {
        let memory = program_memory(&device.core, region.p_host_pointer);
        copy(
            device,
            info.src_image
                .get()
                .pair_with_memory(memory, &as_of_buffer!(region)),
        )?;
    }
    Ok(())
}

pub fn copy_image_to_image(device: &Object<Device>, info: &vk::CopyImageToImageInfoEXT) -> Outcome {
    for region in list(info.p_regions, info.region_count) {
        copy(
            device,
            info.src_image
                .get()
                .pair_with_image(info.dst_image.get(), region),
        )?;
    }
    Ok(())
}
