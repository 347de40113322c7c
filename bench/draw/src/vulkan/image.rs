//! The images of a scene.

use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Use};
use glisten_vulkan_host::{Device, Image, ImageShape, Result};

use crate::scene::Format;

/// An attachment, which can be sampled too if it holds colours.
pub fn new_image(
    device: &Device,
    format: Format,
    [width, height]: [u32; 2],
    levels: u32,
    samples: u32,
) -> Result<Image> {
    let mut aspects = Aspect::NONE;
    for (channel, aspect) in [
        ('R', Aspect::COLOR),
        ('D', Aspect::DEPTH),
        ('S', Aspect::STENCIL),
    ] {
        if format.ours().channel(channel).is_some() {
            aspects |= aspect;
        }
    }
    let usage = if aspects == Aspect::COLOR {
        Use::COLOR_ATTACHMENT | Use::SAMPLED
    } else {
        Use::DEPTH_STENCIL_ATTACHMENT
    };
    let shape = ImageShape {
        view_type: vk::ImageViewType::TYPE_2D,
        format: format.0,
        aspects,
        extent: [width, height, 1],
        layers: 1,
        levels,
        samples,
    };
    device.image(shape, usage)
}
