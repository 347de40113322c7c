//! The kinds of descriptor that a global can be.

use glisten_grammar::{Dim, StorageClass};

use crate::*;

/// The kinds of descriptor, as Vulkan tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    Tensor,
}

impl Module {
    /// What kind of descriptor a global is, or is an array of.
    pub fn descriptor_kind(&self, global: GlobalId) -> Option<Descriptor> {
        self.descriptor_in(self.effective_class(global), self.global_type(global))
    }

    /// The same for a variable of any class and type.
    pub fn descriptor_in(&self, class: StorageClass, ty: Type) -> Option<Descriptor> {
        let element = self.types.without_arrays(ty);
        Some(
            match (
                class,
                self.types.kind(element),
                self.types.as_image(element),
            ) {
                (StorageClass::Uniform, ..) => Descriptor::UniformBuffer,
                (StorageClass::StorageBuffer, ..) => Descriptor::StorageBuffer,
                (class, ..) if class != StorageClass::UniformConstant => return None,
                (
                    ..,
                    Some(Image {
                        dim: Dim::SubpassData,
                        ..
                    }),
                ) => Descriptor::InputAttachment,
                (
                    ..,
                    Some(Image {
                        dim: Dim::Buffer,
                        storage: true,
                        ..
                    }),
                ) => Descriptor::StorageTexelBuffer,
                (
                    ..,
                    Some(Image {
                        dim: Dim::Buffer, ..
                    }),
                ) => Descriptor::UniformTexelBuffer,
                (.., Some(Image { storage: true, .. })) => Descriptor::StorageImage,
                (_, TypeKind::SampledImage(_), _) => Descriptor::CombinedImageSampler,
                (_, TypeKind::Image(_), _) => Descriptor::SampledImage,
                (_, TypeKind::Sampler, _) => Descriptor::Sampler,
                (_, TypeKind::Other(id), _) => match self.types.others[id].op {
                    Op::TypeTensorARM => Descriptor::Tensor,
                    Op::TypeAccelerationStructureKHR => Descriptor::AccelerationStructure,
                    _ => return None,
                },
                _ => return None,
            },
        )
    }
}
