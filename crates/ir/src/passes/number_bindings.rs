//! Shifts the bindings that are given and gives out the others, with the numbers that glslang would give.
//!
//! Before: valid IR, in which a resource may lack its set or its binding.
//! After: each resource has a set. It has a binding if it had one, or if it is live and bindings are automatic.

use std::collections::BTreeSet;

use glisten_base::{Code, Diagnostic};
use glisten_caps::{Client, Stage};
use glisten_grammar::{Decoration, StorageClass};

use crate::interface::element_count;
use crate::*;

#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub global: GlobalId,
    /// The source mentions it in code that the entry point can reach. That is the front end's to say,
    /// so that no number depends on what a profile selects or a pass removes.
    pub is_live: bool,
}

/// Takes the resources in the order of their declaration.
pub fn number_bindings(
    module: &mut Module,
    mut resources: Vec<Resource>,
    numbering: &Numbering,
    stage: Stage,
    client: Client,
) -> Result<(), Diagnostic> {
    // Those with a binding reserve it first, and those with a set go before those without.
    resources.sort_by_key(|resource| {
        let decorations = &module.globals[resource.global].decorations;
        [Decoration::Binding, Decoration::DescriptorSet].map(|kind| !decorations.has(kind))
    });
    let mut taken = BTreeSet::new();
    for Resource { global, is_live } in resources {
        let decorations = &mut module.globals[global].decorations;
        let given = decorations.literal(Decoration::Binding);
        let set = decorations
            .literal(Decoration::DescriptorSet)
            .unwrap_or(numbering.default_set(stage));
        replace(decorations, Decoration::DescriptorSet, set);
        let Some(class) = class_of(module, global) else {
            continue;
        };

        let base = numbering.shift(class, stage, set).unwrap_or(0);
        // In OpenGL each element of an array takes a binding.
        let count = match client {
            Client::OpenGl => element_count(module, module.global_type(global)).min(1 << 16),
            Client::Vulkan { .. } => 1,
        };
        let space = (set, numbering.bindings_per_class.then_some(class as u8));
        let slots =
            |first: u32| (first..first.saturating_add(count)).map(move |binding| (space, binding));
        let binding = match given {
            Some(given) => given.checked_add(base),
            None if numbering.auto_bindings && is_live => {
                (base..u32::MAX).find(|&first| slots(first).all(|slot| !taken.contains(&slot)))
            }
            None => continue,
        };
        let Some(binding) = binding.filter(|&binding| binding < 0xffff || numbering.unlimited)
        else {
            return Err(Code::Layout.error(
                module.globals[global].span,
                "the shifted binding is too large",
            ));
        };
        taken.extend(slots(binding));
        replace(
            &mut module.globals[global].decorations,
            Decoration::Binding,
            binding,
        );
    }
    Ok(())
}

fn replace(decorations: &mut Decorations, kind: Decoration, value: u32) {
    decorations.remove(kind);
    decorations.add(kind, &[value]);
}

fn class_of(module: &Module, global: GlobalId) -> Option<ResourceClass> {
    Some(match module.types.kind(module.element_type(global)) {
        _ if module.effective_class(global) == StorageClass::StorageBuffer => {
            ResourceClass::StorageBuffer
        }
        // A loose struct of OpenGL's has no use for a binding, but takes one.
        TypeKind::Struct(_) => ResourceClass::UniformBuffer,
        TypeKind::Sampler => ResourceClass::Sampler,
        TypeKind::SampledImage(_) => ResourceClass::CombinedSampler,
        TypeKind::Image(image)
            if image.storage && image.dim != glisten_grammar::Dim::SubpassData =>
        {
            ResourceClass::Image
        }
        TypeKind::Image(_) => ResourceClass::Texture,
        TypeKind::Other(id) => match module.types.others[id].op {
            Op::TypeAccelerationStructureKHR => ResourceClass::AccelerationStructure,
            Op::TypeTensorARM => ResourceClass::Image,
            _ => return None,
        },
        _ => return None,
    })
}
