//! Surfaces: windows of X11 or of Windows, and the headless one that shows nothing.

#[cfg_attr(x11, path = "x11.rs")]
#[cfg_attr(windows, path = "win32.rs")]
#[cfg_attr(not(any(x11, windows)), path = "headless.rs")]
pub mod native;
pub mod swapchain;

use std::sync::Arc;

use ash::vk;
use native::Window;
pub use swapchain::Swapchain;

use crate::abi::{Outcome, enumerate, enumerate_with, find, find_mut};
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::PhysicalDevice;

type Physical<'a> = &'a Object<PhysicalDevice>;

/// All are the same: each picture is sent to the window, in order, as soon as it is drawn.
const PRESENT_MODES: [vk::PresentModeKHR; 4] = {
    use vk::PresentModeKHR as Mode;
    [
        Mode::IMMEDIATE,
        Mode::MAILBOX,
        Mode::FIFO,
        Mode::FIFO_RELAXED,
    ]
};

pub struct Surface {
    window: Option<Arc<Window>>,
}

impl Surface {
    #[cfg(any(x11, windows))]
    fn create_for(
        instance: &crate::instance::Instance,
        window: Result<Window, String>,
        out: Out<Surface>,
    ) -> Outcome {
        let window = window.map_err(|reason| {
            let messengers = &instance.physical.messengers;
            messengers.error(&format!("cannot draw to the window: {reason}"));
            vk::Result::ERROR_UNKNOWN
        })?;
        let window = Some(Arc::new(window));
        create(out, Surface { window })
    }

    /// `None` if the swapchain chooses it.
    fn size(&self) -> Outcome<Option<vk::Extent2D>> {
        let size = self.window.as_ref().map(|window| window.size()).transpose();
        size.map_err(|_| vk::Result::ERROR_SURFACE_LOST_KHR)
    }

    fn formats(&self) -> Vec<vk::SurfaceFormatKHR> {
        let mut formats = vec![vk::Format::B8G8R8A8_SRGB, vk::Format::B8G8R8A8_UNORM];
        if self.window.is_none() {
            formats.extend([vk::Format::R8G8B8A8_SRGB, vk::Format::R8G8B8A8_UNORM]);
        }
        let color_space = vk::ColorSpaceKHR::SRGB_NONLINEAR;
        formats
            .into_iter()
            .map(|format| vk::SurfaceFormatKHR {
                format,
                color_space,
            })
            .collect()
    }
}

pub fn create_headless_surface(
    _: vk::Instance,
    _: &vk::HeadlessSurfaceCreateInfoEXT,
    _: Allocator,
    out: Out<Surface>,
) -> Outcome {
    create(out, Surface { window: None })
}

pub fn get_support(
    _: Physical,
    _family: u32,
    surface: &Object<Surface>,
    out: &mut vk::Bool32,
) -> Outcome {
    *out = surface
        .window
        .as_ref()
        .is_none_or(|window| window.has_true_color())
        .into();
    Ok(())
}

pub fn get_capabilities(
    physical: Physical,
    surface: &Object<Surface>,
    out: &mut vk::SurfaceCapabilitiesKHR,
) -> Outcome {
    use vk::ImageUsageFlags as Usage;
    let square = |side| vk::Extent2D {
        width: side,
        height: side,
    };
    let size = surface.size()?;
    *out = vk::SurfaceCapabilitiesKHR {
        min_image_count: 2,
        max_image_count: 0,
        current_extent: size.unwrap_or(square(u32::MAX)),
        min_image_extent: size.unwrap_or(square(1)),
        max_image_extent: size.unwrap_or(square(physical.offer.limit("maxImageDimension2D"))),
        max_image_array_layers: 1,
        supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
        current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
        supported_composite_alpha: vk::CompositeAlphaFlagsKHR::OPAQUE
            | vk::CompositeAlphaFlagsKHR::INHERIT,
        supported_usage_flags: Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST
            | Usage::SAMPLED
            | Usage::STORAGE
            | Usage::COLOR_ATTACHMENT
            | Usage::INPUT_ATTACHMENT,
    };
    Ok(())
}

pub fn get_capabilities2(
    physical: Physical,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    out: &mut vk::SurfaceCapabilities2KHR,
) -> Outcome {
    get_capabilities(physical, info.surface.get(), &mut out.surface_capabilities)?;
    if let Some(modes) = find_mut::<vk::SurfacePresentModeCompatibilityEXT>(out.p_next) {
        // A list that is cut short must still have the mode that was asked about.
        let asked = find::<vk::SurfacePresentModeEXT>(info.p_next).map(|asked| asked.present_mode);
        let mut all = PRESENT_MODES;
        all.sort_by_key(|&mode| Some(mode) != asked);
        _ = enumerate(&all, &mut modes.present_mode_count, modes.p_present_modes);
    }
    if let Some(scaling) = find_mut::<vk::SurfacePresentScalingCapabilitiesEXT>(out.p_next) {
        *scaling = vk::SurfacePresentScalingCapabilitiesEXT {
            p_next: scaling.p_next,
            min_scaled_image_extent: out.surface_capabilities.min_image_extent,
            max_scaled_image_extent: out.surface_capabilities.max_image_extent,
            ..Default::default()
        };
    }
    Ok(())
}

pub fn get_formats(
    _: Physical,
    surface: &Object<Surface>,
    count: &mut u32,
    array: *mut vk::SurfaceFormatKHR,
) -> Outcome {
    enumerate(&surface.formats(), count, array)
}

pub fn get_formats2(
    _: Physical,
    info: &vk::PhysicalDeviceSurfaceInfo2KHR,
    count: &mut u32,
    array: *mut vk::SurfaceFormat2KHR,
) -> Outcome {
    enumerate_with(
        &info.surface.get().formats(),
        count,
        array,
        |place, format| place.surface_format = format,
    )
}

pub fn get_present_modes(
    _: Physical,
    _: vk::SurfaceKHR,
    count: &mut u32,
    array: *mut vk::PresentModeKHR,
) -> Outcome {
    enumerate(&PRESENT_MODES, count, array)
}

pub fn get_present_rectangles(
    physical: Physical,
    surface: &Object<Surface>,
    count: &mut u32,
    array: *mut vk::Rect2D,
) -> Outcome {
    let mut capabilities = vk::SurfaceCapabilitiesKHR::default();
    get_capabilities(physical, surface, &mut capabilities)?;
    enumerate(&[capabilities.max_image_extent.into()], count, array)
}

pub fn get_group_capabilities(
    _: vk::Device,
    out: &mut vk::DeviceGroupPresentCapabilitiesKHR,
) -> Outcome {
    out.present_mask = std::array::from_fn(|device| (device == 0).into());
    out.modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}

pub fn get_group_modes(
    _: vk::Device,
    _: vk::SurfaceKHR,
    out: &mut vk::DeviceGroupPresentModeFlagsKHR,
) -> Outcome {
    *out = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}
