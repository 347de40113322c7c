//! Shrinks the offer to what a profile promises. What the profile leaves unsaid falls to what its version requires.

use ash::vk;
use serde_json::Value;

use super::Offer;
use super::limits::LIMITS;
use crate::registry::REGISTRY;

/// Limits that are lower without a feature.
const WITHOUT_FEATURE: &[(&str, &str, &[f64])] = &[
    ("multiViewport", "maxViewports", &[1.0]),
    ("multiDrawIndirect", "maxDrawIndirectCount", &[1.0]),
    (
        "fullDrawIndexUint32",
        "maxDrawIndexedIndexValue",
        &[16_777_215.0],
    ),
    ("dualSrcBlend", "maxFragmentDualSrcAttachments", &[0.0]),
    ("samplerAnisotropy", "maxSamplerAnisotropy", &[1.0]),
    ("largePoints", "pointSizeRange", &[1.0, 1.0]),
    ("wideLines", "lineWidthRange", &[1.0, 1.0]),
    ("shaderClipDistance", "maxClipDistances", &[0.0]),
    ("shaderCullDistance", "maxCullDistances", &[0.0]),
    (
        "shaderStorageImageMultisample",
        "storageImageSampleCounts",
        &[1.0],
    ),
];

/// What Vulkan 1.4 requires beyond the versions before it.
const RAISED_BY_1_4: &[(&str, &[f64])] = &[
    ("maxImageDimension1D", &[8192.0]),
    ("maxImageDimension2D", &[8192.0]),
    ("maxImageDimension3D", &[512.0]),
    ("maxImageDimensionCube", &[8192.0]),
    ("maxImageArrayLayers", &[2048.0]),
    ("maxUniformBufferRange", &[65536.0]),
    ("maxPushConstantsSize", &[256.0]),
    ("bufferImageGranularity", &[4096.0]),
    ("maxBoundDescriptorSets", &[7.0]),
    ("maxPerStageDescriptorUniformBuffers", &[15.0]),
    ("maxPerStageResources", &[200.0]),
    ("maxDescriptorSetUniformBuffers", &[90.0]),
    ("maxDescriptorSetStorageBuffers", &[96.0]),
    ("maxDescriptorSetStorageImages", &[144.0]),
    ("maxFragmentCombinedOutputResources", &[16.0]),
    ("maxComputeWorkGroupInvocations", &[256.0]),
    ("maxComputeWorkGroupSize", &[256.0, 256.0, 64.0]),
    ("maxSamplerLodBias", &[14.0]),
    ("maxViewportDimensions", &[7680.0, 7680.0]),
    ("viewportBoundsRange", &[-15360.0, 15359.0]),
    ("maxFramebufferWidth", &[7680.0]),
    ("maxFramebufferHeight", &[7680.0]),
    ("maxColorAttachments", &[8.0]),
    ("pointSizeRange", &[1.0, 256.0]),
];

/// A program could not show a window without it, and few profiles name it.
const ALWAYS_KEPT: &str = "VK_KHR_swapchain";

pub fn shrink(offer: &mut Offer, name: &str) -> Result<(), String> {
    let profile = glisten_compiler::device_profile(name)?;
    let grants = &profile.device.grants;
    let minor = u32::from(profile.device.minor).min(vk::api_version_minor(offer.api_version));
    offer.api_version = vk::make_api_version(0, 1, minor, vk::api_version_patch(offer.api_version));
    offer
        .extensions
        .retain(|&name| grants.contains(name) || name == ALWAYS_KEPT);
    offer.features.retain(|&name| {
        let is_feature = REGISTRY
            .features
            .values()
            .any(|names| names.contains(&name));
        let mut required = REGISTRY.required_features.iter();
        !is_feature
            || grants.contains(name)
            || required.any(|each| each.0 <= minor && each.1 == name)
    });

    for limit in LIMITS {
        for name in limit.names.split_whitespace() {
            let raised = RAISED_BY_1_4.iter().find(|it| minor >= 4 && it.0 == name);
            let mut promised = raised.map_or(limit.required, |it| it.1).to_vec();
            for (_, value) in profile.properties.iter().filter(|each| each.0 == name) {
                let stated = numbers(value).filter(|numbers| numbers.len() == promised.len());
                let stated =
                    stated.ok_or_else(|| format!("the profile's `{name}` cannot be {value}"))?;
                promised = combine(name, &promised, &stated, Side::Better);
            }
            offer
                .properties
                .insert(name, combine(name, limit.ours, &promised, Side::Worse));
        }
    }
    for &(feature, limit, values) in WITHOUT_FEATURE {
        if !offer.features.contains(feature) {
            offer.properties.insert(limit, values.into());
        }
    }

    let mut operations = vk::SubgroupFeatureFlags::BASIC;
    for flag in (0..11).map(|bit| vk::SubgroupFeatureFlags::from_raw(1 << bit)) {
        let start = format!(
            "VK_SUBGROUP_FEATURE_{}_BIT",
            format!("{flag:?}").trim_end_matches("_KHR")
        );
        if grants.iter().any(|grant| grant.starts_with(&start)) {
            operations |= flag;
        }
    }
    for (feature, flag) in [
        ("shaderSubgroupRotate", vk::SubgroupFeatureFlags::ROTATE_KHR),
        (
            "shaderSubgroupRotateClustered",
            vk::SubgroupFeatureFlags::ROTATE_CLUSTERED_KHR,
        ),
    ] {
        if offer.features.contains(feature) {
            operations |= flag;
        }
    }
    let mut stages = vk::ShaderStageFlags::COMPUTE;
    for (flag, stage) in crate::pipeline::program::GRAPHICS_STAGES {
        if profile.limits.subgroup_stages.contains(stage) {
            stages |= flag;
        }
    }
    for (name, mask) in [
        ("supportedOperations", operations.as_raw()),
        ("subgroupSupportedOperations", operations.as_raw()),
        ("supportedStages", stages.as_raw()),
        ("subgroupSupportedStages", stages.as_raw()),
    ] {
        offer
            .properties
            .insert(name, vec![(offer.limit(name) & mask).into()]);
    }
    Ok(())
}

/// A list of sample counts is one number.
fn numbers(value: &Value) -> Option<Vec<f64>> {
    let Some(items) = value.as_array() else {
        return Some(vec![value.as_f64()?]);
    };
    if items.iter().any(Value::is_number) {
        return items.iter().map(Value::as_f64).collect();
    }
    let mut mask = 0;
    for flag in items {
        let count = flag
            .as_str()?
            .strip_prefix("VK_SAMPLE_COUNT_")?
            .strip_suffix("_BIT")?;
        mask |= count.parse::<u32>().ok()?;
    }
    Some(vec![mask.into()])
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Better,
    Worse,
}

/// Of two values of a limit, the one that allows more, or less.
fn combine(name: &str, first: &[f64], second: &[f64], side: Side) -> Vec<f64> {
    let pick = |(index, (&a, &b)): (usize, (&f64, &f64))| {
        let is_interval = name.ends_with("Range") && first.len() == 2;
        let less_is_better = if is_interval {
            index == 0
        } else {
            !name.starts_with("max")
        };
        match side {
            Side::Better if name.ends_with("SampleCounts") => f64::from(a as u32 | b as u32),
            Side::Worse if name.ends_with("SampleCounts") => f64::from(a as u32 & b as u32),
            _ if less_is_better == (side == Side::Better) => a.min(b),
            _ => a.max(b),
        }
    };
    first.iter().zip(second).enumerate().map(pick).collect()
}
