//! Works out an image from the shader's declaration, the settings and the data.

use glisten_device::image::{Format, ImageInfo, MAX_LEVELS};
use glisten_grammar::Dim;
use glisten_ir::Class;

use crate::block::checked_size;
use crate::{Contents, ImageSettings, Result, levels, pixels};

const NO_RECORDS: &str =
    "an image takes a plain array with its channels as the last axis, not records";

/// How many axes one layer has, and whether layers are an axis before those.
fn axes(declared: glisten_ir::Image) -> (usize, bool) {
    let within = match declared.dim {
        Dim::D1 | Dim::Buffer => 1,
        Dim::D3 => 3,
        _ => 2,
    };
    (within, declared.arrayed || declared.dim == Dim::Cube)
}

/// The shape of the first level as an array, without the channels.
pub fn shape(declared: glisten_ir::Image, image: &ImageInfo) -> Vec<usize> {
    let (within, is_layered) = axes(declared);
    let lengths = is_layered
        .then_some(image.layers)
        .into_iter()
        .chain(image.extent[..within].iter().rev().copied());
    lengths
        .chain(declared.multisampled.then_some(image.samples))
        .map(|length| length as usize)
        .collect()
}

/// The image and all its texels.
pub fn load(
    declared: glisten_ir::Image,
    settings: &ImageSettings,
    contents: Contents,
) -> Result<(ImageInfo, Vec<u8>)> {
    let (within, is_layered) = axes(declared);
    let rank = within + usize::from(is_layered);
    let (mut lengths, channels) = suggested_shape(&contents, rank, settings)?;
    let format = texel_format(declared, settings, &contents, rank, channels)?;
    if rank == 1
        && let Contents::Bytes(bytes) = &contents
    {
        lengths = vec![bytes.len() / format.bytes() as usize];
    }
    let size = if settings.size.is_empty() {
        &lengths
    } else {
        &settings.size
    };
    if size.is_empty() && matches!(contents, Contents::Bytes(_)) {
        return Err(
            "a file that is neither .png nor .npy is raw texels, and needs a size: --image NAME=WxH".into()
        );
    } else if size.is_empty() || size.contains(&0) || size.len() > rank {
        return Err(format!(
            "the image needs a size of up to {rank} lengths that are not zero, such as 64x64"
        ));
    }
    let length = |axis: usize| {
        size.get(axis)
            .map(|&length| length.min(u32::MAX as usize) as u32)
    };
    let extent = [0, 1, 2].map(|axis| match length(axis) {
        Some(length) if axis < within => length,
        _ => 1,
    });
    let faces = if declared.dim == Dim::Cube { 6 } else { 1 };
    let layers = settings.layers.or(length(within)).unwrap_or(faces);
    let samples = settings.samples.unwrap_or(1);
    if faces == 6 && (extent[0] != extent[1] || !layers.is_multiple_of(6)) {
        return Err("a cube needs six square layers".into());
    }
    let most = if samples > 1 {
        1
    } else {
        extent.into_iter().max().unwrap_or(1).ilog2() + 1
    };
    let image = ImageInfo {
        format,
        extent,
        layers,
        levels: settings.levels.unwrap_or(1).min(most).min(MAX_LEVELS),
        samples,
    };
    let all = checked_size(image.bytes())?;
    let first = ImageInfo { levels: 1, ..image }.bytes() as usize;
    let mut texels = match contents {
        Contents::Bytes(bytes) => bytes,
        Contents::Records(_) => return Err(NO_RECORDS.into()),
        Contents::Zeros(_) => vec![0; all],
        Contents::Array(array) | Contents::Picture(array) => {
            pixels::to_texels(array, channels, &image.format)?
        }
    };
    if texels.len() == first {
        levels::add_levels(&image, &mut texels)?;
    } else if texels.len() != all {
        let [given, wanted] =
            [texels.len(), first].map(|bytes| bytes / image.format.bytes() as usize);
        return Err(format!(
            "the data has {given} texels, but the image has {wanted} in its first level"
        ));
    }
    Ok((image, texels))
}

/// The lengths that the data suggests, width first, and its channels.
fn suggested_shape(
    contents: &Contents,
    rank: usize,
    settings: &ImageSettings,
) -> Result<(Vec<usize>, usize)> {
    Ok(match contents {
        Contents::Bytes(_) => (Vec::new(), 4),
        Contents::Records(_) => return Err(NO_RECORDS.into()),
        Contents::Zeros(size) => (size.clone(), 4),
        // The layers or slices of a picture are squares, one below another.
        Contents::Picture(picture) => match (rank, &picture.shape[..]) {
            (1, &[height, width, _]) => (vec![width * height], 4),
            (3, &[height, width, _]) if height.is_multiple_of(width) => {
                (vec![width, width, height / width], 4)
            }
            _ => (picture.shape.iter().rev().skip(1).copied().collect(), 4),
        },
        Contents::Array(array) => match array.shape.split_last() {
            Some((&channels, rest))
                if rest.len() >= rank
                    || (!settings.size.is_empty() && !rest.is_empty() && channels <= 4) =>
            {
                (rest.iter().rev().copied().collect(), channels)
            }
            _ => (array.shape.iter().rev().copied().collect(), 1),
        },
    })
}

/// The one that is stated, or else that of the data.
fn texel_format(
    declared: glisten_ir::Image,
    settings: &ImageSettings,
    contents: &Contents,
    rank: usize,
    channels: usize,
) -> Result<Format> {
    let natural = match (contents, declared.texel.class()) {
        (Contents::Array(array) | Contents::Picture(array), _) => {
            pixels::format_of(array.scalar, channels, declared.texel)
        }
        (_, Class::Float) => Some(Format::R8G8B8A8_UNORM),
        _ => pixels::format_of(declared.texel, 4, declared.texel),
    };
    let stated = settings
        .format
        .or_else(|| Format::from_layout(declared.format.info()?.name));
    let (Some(format), 1..=4) = (stated.or(natural), channels) else {
        return Err(format!(
            "the data has {channels} channels; its shape should be {rank} lengths, then 1 to 4 channels"
        ));
    };
    if pixels::is_integer(&format) == declared.texel.is_float() {
        return Err(format!(
            "the shader sees texels of type {}, which the image's format does not hold",
            declared.texel.name()
        ));
    }
    let held = format.components().iter().flatten().count();
    if matches!(contents, Contents::Array(_)) && channels > held {
        return Err(format!(
            "the array has {channels} channels, but the image's format has {held}"
        ));
    }
    Ok(format)
}
