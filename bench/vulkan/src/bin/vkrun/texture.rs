//! What `--sample` says of an image and its sampler.

use std::str::FromStr;

use ash::vk;
use glisten_vulkan_host::{Binding, Device, ImageShape, Result, Sets};
use serde::Deserialize;

/// Each enumerant has Vulkan's value.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Texture {
    view_type: i32,
    format: i32,
    extent: [u32; 3],
    layers: u32,
    /// In bytes, one for each level.
    level_starts: Vec<u64>,
    /// For magnifying, for minifying, and between levels.
    filters: [i32; 3],
    address_modes: [i32; 3],
    border_color: i32,
    /// Only a depth image has one.
    compare_op: Option<i32>,
    /// The bias, the least LOD and the greatest.
    lods: [f32; 3],
}

impl FromStr for Texture {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Texture> {
        serde_json::from_str(text)
    }
}

impl Texture {
    pub fn bind(
        &self,
        device: &Device,
        sets: &Sets,
        binding: Binding,
        texels: &[u8],
    ) -> Result<()> {
        let shape = ImageShape {
            view_type: vk::ImageViewType::from_raw(self.view_type),
            format: vk::Format::from_raw(self.format),
            aspects: match self.compare_op {
                Some(_) => vk::ImageAspectFlags::DEPTH,
                None => vk::ImageAspectFlags::COLOR,
            },
            extent: self.extent,
            layers: self.layers,
            levels: self.level_starts.len() as u32,
            samples: 1,
        };
        let image = device.image(shape, vk::ImageUsageFlags::SAMPLED)?;
        device.upload(&image, texels, &self.level_starts)?;
        device.bind_texture(sets, binding, &image, &self.sampler())
    }

    fn sampler(&self) -> vk::SamplerCreateInfo<'static> {
        let [mag, min, mip] = self.filters;
        let [u, v, w] = self.address_modes.map(vk::SamplerAddressMode::from_raw);
        let [bias, min_lod, max_lod] = self.lods;
        vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::from_raw(mag))
            .min_filter(vk::Filter::from_raw(min))
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(mip))
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .border_color(vk::BorderColor::from_raw(self.border_color))
            .compare_enable(self.compare_op.is_some())
            .compare_op(vk::CompareOp::from_raw(self.compare_op.unwrap_or(0)))
            .mip_lod_bias(bias)
            .min_lod(min_lod)
            .max_lod(max_lod)
    }
}
