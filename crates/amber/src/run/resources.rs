//! Describes a pipeline's buffers, images and samplers to the executor.

use std::collections::BTreeMap;

use glisten_base::{Arena, Code, Diagnostic, Span};
use glisten_exec::image::{self, Image};
use glisten_exec::{Bindings, DispatchError, Log, MAX_BYTES, Slot};

use crate::script::*;

pub(super) type Buffers = Arena<BufferId, Buffer>;

/// What one shader of a pipeline is compiled with.
pub(super) fn options(
    pipeline: &Pipeline,
    attachment: &Attachment,
    buffers: &mut Buffers,
    options: &glisten_exec::Options,
) -> Result<glisten_exec::Options, Diagnostic> {
    let mut descriptors = Vec::new();
    for &Descriptor { slot, ref resource } in &pipeline.descriptors {
        let (image, sampler) = match *resource {
            Resource::Buffer { .. } => continue,
            Resource::Sampler(sampler) => (None, Some(sampler)),
            Resource::TexelBuffer(buffer) => (Some(describe(&buffers[buffer], None)?), None),
            Resource::Image {
                image: id,
                base_level,
                sampler,
            } => {
                let whole = whole_image(&mut buffers[id])?;
                let extent = whole.level_extent(base_level);
                let levels = whole.levels.saturating_sub(base_level);
                (
                    Some(Image {
                        extent,
                        levels,
                        ..whole
                    }),
                    sampler,
                )
            }
        };
        descriptors.push(image::Descriptor {
            slot,
            image,
            sampler,
        });
    }
    Ok(glisten_exec::Options {
        entry_point: Some(attachment.entry_point.clone()),
        specialization: attachment
            .specializations
            .iter()
            .map(|&(id, number)| (id, number.bits))
            .collect(),
        subgroup_size: pipeline.subgroup_size.unwrap_or(options.subgroup_size),
        clamp_indices: pipeline.clamps_indices,
        descriptors,
        ..options.clone()
    })
}

/// Also makes room for every level and sample, which a script need not give.
pub(super) fn whole_image(buffer: &mut Buffer) -> Result<Image, Diagnostic> {
    let whole = describe(buffer, buffer.extent)?;
    buffer.bytes.resize(
        buffer
            .bytes
            .len()
            .max(whole.bytes().min(MAX_BYTES.into()) as usize),
        0,
    );
    Ok(whole)
}

/// Without an extent, the buffer is one row of texels.
fn describe(buffer: &Buffer, extent: Option<[u32; 3]>) -> Result<Image, Diagnostic> {
    let format = buffer
        .format
        .texel
        .clone()
        .filter(|format| format.bytes() as usize == buffer.format.stride);
    let format = format.ok_or_else(|| {
        Code::Script.error(
            Span::NONE,
            format!("the type of `{}` is not a format of texels", buffer.name),
        )
    })?;
    let extent = extent.unwrap_or([(buffer.bytes.len() / buffer.format.stride) as u32, 1, 1]);
    Ok(Image {
        format,
        extent,
        layers: 1,
        levels: buffer.mip_levels,
        samples: buffer.samples,
    })
}

/// Binds the pipeline's resources for `work`, and adds what its shaders have to say to `log`.
pub(super) fn with_bindings(
    pipeline: &Pipeline,
    buffers: &mut Buffers,
    log: &mut Log,
    work: impl FnOnce(&mut Bindings) -> Result<(), DispatchError>,
) -> Result<(), Diagnostic> {
    let mut ranges: Vec<(Slot, BufferId, std::ops::Range<usize>)> = Vec::new();
    for &Descriptor { slot, ref resource } in &pipeline.descriptors {
        ranges.push(match *resource {
            Resource::Buffer {
                buffer,
                offset,
                range,
            } => (
                slot,
                buffer,
                offset..offset.saturating_add(range.unwrap_or(usize::MAX)),
            ),
            Resource::TexelBuffer(buffer) => (slot, buffer, 0..usize::MAX),
            Resource::Image {
                image, base_level, ..
            } => {
                let whole = describe(&buffers[image], buffers[image].extent)?;
                (
                    slot,
                    image,
                    Image {
                        levels: base_level,
                        ..whole
                    }
                    .bytes() as usize..usize::MAX,
                )
            }
            Resource::Sampler(_) => continue,
        });
    }
    let mut bindings = Bindings::default();
    bindings.push_constants = pipeline
        .push_constants
        .map(|id| buffers[id].bytes.clone())
        .unwrap_or_default();
    let added: BTreeMap<BufferId, _> = buffers
        .ids()
        .zip(buffers.values_mut())
        .map(|(id, buffer)| (id, bindings.add_buffer(&mut buffer.bytes)))
        .collect();
    for (slot, buffer, range) in ranges {
        bindings.bind_range(slot, added[&buffer], range);
    }
    bindings.log = std::mem::take(log);
    let done = work(&mut bindings);
    *log = bindings.log;
    done.map_err(|error| Code::Script.error(Span::NONE, error.to_string()))
}
