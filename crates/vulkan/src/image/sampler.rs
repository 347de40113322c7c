//! Samplers. The conversion that one names is also that of its views, which apply it.

use ash::vk;
use glisten_device::image::{AddressMode, BorderColor, CompareOp, Filter, Reduction, Sampler};

use super::variant;
use crate::abi::{Outcome, clear_words, find};
use crate::object::{Allocator, Out, create};

pub fn create_sampler(
    _: vk::Device,
    info: &vk::SamplerCreateInfo,
    _: Allocator,
    out: Out<Sampler>,
) -> Outcome {
    let address_modes = [
        info.address_mode_u,
        info.address_mode_v,
        info.address_mode_w,
    ];
    let custom = find::<vk::SamplerCustomBorderColorCreateInfoEXT>(info.p_next);
    let reduction = find::<vk::SamplerReductionModeCreateInfo>(info.p_next);
    let sampler = Sampler {
        mag_filter: variant(Filter::ALL, info.mag_filter.as_raw()),
        min_filter: variant(Filter::ALL, info.min_filter.as_raw()),
        mip_filter: variant(Filter::ALL, info.mipmap_mode.as_raw()),
        address_modes: address_modes.map(|mode| variant(AddressMode::ALL, mode.as_raw())),
        border_color: match info.border_color {
            vk::BorderColor::FLOAT_CUSTOM_EXT => BorderColor::FloatCustom,
            vk::BorderColor::INT_CUSTOM_EXT => BorderColor::IntCustom,
            usual => variant(BorderColor::ALL, usual.as_raw()),
        },
        custom_border: custom
            .map(|custom| {
                clear_words(&vk::ClearValue {
                    color: custom.custom_border_color,
                })
            })
            .unwrap_or_default(),
        max_anisotropy: if info.anisotropy_enable != 0 {
            info.max_anisotropy
        } else {
            1.0
        },
        reduction: variant(
            Reduction::ALL,
            reduction.map_or(0, |given| given.reduction_mode.as_raw()),
        ),
        non_seamless_cube: info
            .flags
            .contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT),
        lod_bias: info.mip_lod_bias,
        min_lod: info.min_lod,
        max_lod: info.max_lod,
        unnormalized: info.unnormalized_coordinates != 0,
        compare_op: variant(CompareOp::ALL, info.compare_op.as_raw()),
    };
    create(out, sampler)
}
