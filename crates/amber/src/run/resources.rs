//! A script's buffers in the device's memory, and the descriptors that its pipelines make of them.

use glisten_base::{Arena, Code, Diagnostic, HashSet, Span, limits};
use glisten_device::image::{Image, ImageInfo, ImageView, ViewInfo};
use glisten_device::{Device, FittedSets, Memory};

use crate::rays::StructureId;
use crate::script::*;

pub(super) struct Buffers {
    pub device: Device,
    /// Their bytes are copies for expectations to read, made by [`Self::read_back`].
    described: Arena<BufferId, Buffer>,
    memories: Arena<BufferId, Memory>,
    /// A failure to build them is reported where one is bound.
    structures: Result<Arena<StructureId, Memory>, String>,
    /// Those whose copies are up to date.
    copied: HashSet<BufferId>,
}

pub(super) fn error(message: impl ToString) -> Diagnostic {
    Code::Script.error(Span::NONE, message.to_string())
}

impl Buffers {
    pub fn new(script: &Script, mut described: Arena<BufferId, Buffer>) -> Buffers {
        for id in script.pipelines.values().flat_map(images_of) {
            // A script need not give every level and sample. What is no image is reported where it is used as one.
            let buffer = &mut described[id];
            if let Ok(info) = describe(buffer, buffer.extent, buffer.bytes.len())
                && limits::BUFFER_BYTES.allows(info.bytes())
            {
                buffer.extent.get_or_insert(info.extent);
                buffer
                    .bytes
                    .resize(buffer.bytes.len().max(info.bytes() as usize), 0);
            }
        }
        size_targets_of_copies(&script.commands, &mut described);
        let device = Device::default();
        let mut memories = Arena::default();
        for buffer in described.values_mut() {
            memories.push(device.adopt(std::mem::take(&mut buffer.bytes)));
        }
        Buffers {
            structures: super::rays::build_all(&device, &script.structures),
            device,
            described,
            memories,
            copied: HashSet::default(),
        }
    }

    pub fn describe(&self, id: BufferId) -> &Buffer {
        &self.described[id]
    }

    pub fn memory(&self, id: BufferId) -> &Memory {
        &self.memories[id]
    }

    /// Comes after anything that may have written to them.
    pub fn forget_copies(&mut self) {
        self.copied.clear();
    }

    /// All buffers, of which these have their bytes.
    pub fn read_back(
        &mut self,
        ids: impl IntoIterator<Item = BufferId>,
    ) -> &Arena<BufferId, Buffer> {
        for id in ids {
            if self.copied.insert(id) {
                self.memories[id]
                    .read()
                    .clone_into(&mut self.described[id].bytes);
            }
        }
        &self.described
    }

    pub fn copy(&self, from: BufferId, to: BufferId) -> Result<(), Diagnostic> {
        if self.memories[from].size() != self.memories[to].size() {
            return Err(error("the buffers differ in size"));
        } else if from != to {
            self.memories[to]
                .write()
                .copy_from_slice(&self.memories[from].read());
        }
        Ok(())
    }

    /// Without an extent, the buffer is one row of texels.
    fn image(&self, id: BufferId, extent: Option<[u32; 3]>) -> Result<Image, Diagnostic> {
        let info = describe(&self.described[id], extent, self.memories[id].size())?;
        Image::new(info, self.memories[id].clone()).map_err(error)
    }

    /// The levels of an image from `first` on, but no more than `count`.
    pub fn levels(&self, id: BufferId, first: u32, count: u32) -> Result<ImageView, Diagnostic> {
        let image = self.image(id, self.described[id].extent)?;
        let view = ViewInfo {
            levels: first..image.info().levels.min(first.saturating_add(count)),
            ..ViewInfo::whole(image.info())
        };
        image.view(&view).map_err(|_| {
            error(format!(
                "`{}` has no level {first}",
                self.described[id].name
            ))
        })
    }

    pub fn sets(&self, pipeline: &Pipeline) -> Result<FittedSets, Diagnostic> {
        let mut descriptors = Vec::new();
        for Descriptor { slot, resource } in &pipeline.descriptors {
            descriptors.push((*slot, self.descriptor(resource)?));
        }
        FittedSets::new(&self.device, descriptors).map_err(error)
    }

    fn descriptor(&self, resource: &Resource) -> Result<glisten_device::Descriptor, Diagnostic> {
        use glisten_device::Descriptor;
        Ok(match *resource {
            Resource::Buffer {
                buffer,
                offset,
                range,
            } => {
                let end = offset.saturating_add(range.unwrap_or(usize::MAX));
                Descriptor::Buffer(self.memories[buffer].slice(offset..end))
            }
            Resource::TexelBuffer(buffer) => Descriptor::Image(self.image(buffer, None)?.whole()),
            Resource::Image {
                image,
                base_level,
                sampler,
            } => {
                let view = self.levels(image, base_level, u32::MAX)?;
                match sampler {
                    Some(sampler) => Descriptor::CombinedImageSampler(view, sampler),
                    None => Descriptor::Image(view),
                }
            }
            Resource::Structure(id) => {
                Descriptor::Buffer(self.structures.as_ref().map_err(error)?[id].clone())
            }
            Resource::Sampler(sampler) => Descriptor::Sampler(sampler),
        })
    }
}

/// The buffers that a pipeline binds as images, or draws to.
fn images_of(pipeline: &Pipeline) -> Vec<BufferId> {
    let mut images = Vec::new();
    for descriptor in &pipeline.descriptors {
        if let Resource::Image { image, .. } = descriptor.resource {
            images.push(image);
        }
    }
    if let Some(state) = &pipeline.graphics {
        images.extend(state.colors.iter().map(|color| color.image));
        images.extend(state.resolves.iter().chain(&state.depth_stencil));
    }
    images
}

/// An empty buffer takes the size of what is copied to it.
fn size_targets_of_copies(commands: &[Command], buffers: &mut Arena<BufferId, Buffer>) {
    for command in commands {
        match command.action {
            Action::Copy { from, to } => {
                buffers[to].extent = buffers[to].extent.or(buffers[from].extent);
                if buffers[to].bytes.is_empty() {
                    buffers[to].bytes = vec![0; buffers[from].bytes.len()];
                }
            }
            Action::Repeat(_, ref commands) => size_targets_of_copies(commands, buffers),
            _ => {}
        }
    }
}

fn describe(
    buffer: &Buffer,
    extent: Option<[u32; 3]>,
    size: usize,
) -> Result<ImageInfo, Diagnostic> {
    match buffer.format.texel {
        Some(format) if format.bytes() as usize == buffer.format.stride => Ok(ImageInfo {
            format,
            extent: extent.unwrap_or([(size / buffer.format.stride) as u32, 1, 1]),
            layers: 1,
            levels: buffer.mip_levels,
            samples: buffer.samples,
        }),
        _ => Err(error(format!(
            "the type of `{}` is not a format of texels",
            buffer.name
        ))),
    }
}
