//! Images and samplers as lists of words, such as `256x256,levels=all` and `nearest,wrap=repeat`.

use std::str::FromStr;

use glisten_device::image::{AddressMode, Filter, Format, MAX_LEVELS, Sampler};

use crate::Result;

/// What the shader and the data do not say of an image.
#[derive(Clone, Debug, Default)]
pub struct ImageSettings {
    /// Width first; may be empty.
    pub size: Vec<usize>,
    pub format: Option<Format>,
    pub layers: Option<u32>,
    /// No more are made than the size has.
    pub levels: Option<u32>,
    pub samples: Option<u32>,
}

/// `WIDTH[xHEIGHT[x...]]`
pub fn parse_size(text: &str) -> Option<Vec<usize>> {
    text.split('x')
        .map(|length| length.parse::<u32>().ok().map(|length| length as usize))
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split(',')
        .filter(|word| !word.is_empty())
        .map(|word| word.split_once('=').unwrap_or(("", word)))
}

impl FromStr for ImageSettings {
    type Err = String;

    fn from_str(text: &str) -> Result<Self> {
        let mut settings = ImageSettings::default();
        for (key, value) in words(text) {
            let count = || {
                value
                    .parse()
                    .ok()
                    .filter(|&count| count > 0)
                    .map(Some)
                    .ok_or_else(|| format!("`{value}` is no number of {key}"))
            };
            match (key, parse_size(value)) {
                ("" | "size", Some(size)) if size.len() <= 3 => settings.size = size,
                ("" | "format", _) => {
                    let format =
                        Format::from_name(value.to_uppercase().trim_start_matches("VK_FORMAT_"))
                            .or_else(|| Format::from_layout(value));
                    settings.format = Some(format.ok_or_else(|| format!("`{value}` is neither a size such as 64x64 nor a format such as R8G8B8A8_SRGB or rgba16f"))?)
                }
                ("layers", _) => settings.layers = count()?,
                ("levels", _) => {
                    settings.levels = if value == "all" {
                        Some(MAX_LEVELS)
                    } else {
                        count()?
                    }
                }
                ("samples", _) => settings.samples = count()?,
                _ => {
                    return Err(format!(
                        "`{key}={value}`: an image takes a size, format, layers, levels and samples"
                    ));
                }
            }
        }
        Ok(settings)
    }
}

/// Without words: linear filters, all levels, and coordinates that repeat.
pub fn parse_sampler(text: &str) -> Result<Sampler> {
    let linear = Filter::Linear;
    let mut sampler = Sampler {
        mag_filter: linear,
        min_filter: linear,
        mip_filter: linear,
        max_lod: MAX_LEVELS as f32,
        ..Sampler::default()
    };
    sampler.compare_op = glisten_device::image::CompareOp::LessOrEqual;
    for (key, value) in words(text) {
        fn parsed<T: FromStr>(value: &str, expected: &str) -> Result<T> {
            value
                .replace('-', "_")
                .parse()
                .or_else(|_| value.parse())
                .map_err(|_| format!("`{value}` is not {expected}"))
        }
        let filter = parsed::<Filter>(value, "nearest or linear");
        let number = parsed::<f32>(value, "a number");
        let mode = parsed::<AddressMode>(
            value,
            "repeat, mirrored_repeat, clamp_to_edge, clamp_to_border or mirrored_clamp_to_edge",
        );
        match key {
            "" if value == "unnormalized" => {
                sampler.unnormalized = true;
                sampler.max_lod = 0.0;
            }
            "" | "filter" if filter.is_ok() || key == "filter" => {
                [sampler.mag_filter, sampler.min_filter, sampler.mip_filter] = [filter?; 3]
            }
            "" | "wrap" => sampler.address_modes = [mode?; 3],
            "mag" => sampler.mag_filter = filter?,
            "min" => sampler.min_filter = filter?,
            "mip" => sampler.mip_filter = filter?,
            "u" => sampler.address_modes[0] = mode?,
            "v" => sampler.address_modes[1] = mode?,
            "w" => sampler.address_modes[2] = mode?,
            "border" => {
                sampler.border_color = parsed(value, "a border colour such as float_opaque_white")?
            }
            "compare" => sampler.compare_op = parsed(value, "a comparison such as less_or_equal")?,
            "bias" => sampler.lod_bias = number?,
            "min_lod" => sampler.min_lod = number?,
            "max_lod" => sampler.max_lod = number?,
            _ => {
                return Err(format!(
                    "`{key}`: a sampler takes filter, mag, min, mip, wrap, u, v, w, border, compare, bias, min_lod and max_lod"
                ));
            }
        }
    }
    Ok(sampler)
}
