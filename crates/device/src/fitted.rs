//! Sets whose layout follows from their descriptors, for a user who has resources and no layout.

use std::collections::BTreeMap;

use crate::{
    CommandList, Descriptor, DescriptorSet, Device, DispatchError, Options, PipelineLayout,
    Resource, ResourceType, SetLayout, Slot,
};

#[derive(Clone)]
pub struct FittedSets {
    layout: PipelineLayout,
    sets: BTreeMap<u32, DescriptorSet>,
    slots: Vec<Slot>,
}

impl FittedSets {
    /// Naming a slot again adds an element to its array.
    pub fn new(
        device: &Device,
        descriptors: impl IntoIterator<Item = (Slot, Descriptor)>,
    ) -> Result<FittedSets, String> {
        let mut given = BTreeMap::<u32, BTreeMap<u32, Vec<Descriptor>>>::new();
        for (Slot { set, binding }, descriptor) in descriptors {
            given
                .entry(set)
                .or_default()
                .entry(binding)
                .or_default()
                .push(descriptor);
        }
        let mut layouts = Vec::new();
        let mut sets = BTreeMap::new();
        let mut slots = Vec::new();
        for (number, bindings) in given {
            let counts = bindings
                .iter()
                .map(|(&binding, elements)| (binding, elements.len() as u32));
            let layout = SetLayout::new(counts)?;
            let set = device.descriptor_set(&layout);
            for (binding, elements) in bindings {
                slots.push(Slot {
                    set: number,
                    binding,
                });
                for (element, descriptor) in (0..).zip(elements) {
                    set.write(binding, element, descriptor)?;
                }
            }
            layouts.push((number, layout));
            sets.insert(number, set);
        }
        Ok(FittedSets {
            layout: PipelineLayout::new(layouts)?,
            sets,
            slots,
        })
    }

    /// Adds the layout to some options, and has them expect the images and samplers that the sets hold now.
    pub fn options(&self, options: &Options) -> Options {
        let kind = |&slot: &Slot| (slot, self.sets[&slot.set].table().common_kind(slot.binding));
        Options {
            layout: self.layout.clone(),
            expected: self.slots.iter().map(kind).collect(),
            ..options.clone()
        }
    }

    pub fn set(&self, number: u32) -> Option<&DescriptorSet> {
        self.sets.get(&number)
    }

    pub fn bind(&self, commands: &mut CommandList) {
        for (&number, set) in &self.sets {
            commands.bind_set(number, set);
        }
    }

    /// Names each resource that is missing or too small. A shader would read zeros from it.
    pub fn check<'a>(
        &self,
        resources: impl Iterator<Item = &'a Resource>,
        push_constants: &[u8],
    ) -> Result<(), DispatchError> {
        let mut problems = Vec::new();
        for resource in resources {
            let name = &resource.name;
            let problem = match resource.slot {
                Some(slot) => self
                    .problem(slot, resource)
                    .map(|problem| format!("binding {slot} (`{name}`) {problem}")),
                None => {
                    let size = (!push_constants.is_empty()).then_some(push_constants.len());
                    size_problem(size, resource)
                        .map(|problem| format!("the push constant block (`{name}`) {problem}"))
                }
            };
            if let Some(problem) = problem
                && !problems.contains(&problem)
            {
                problems.push(problem);
            }
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(DispatchError::Bindings(problems))
        }
    }

    fn problem(&self, slot: Slot, resource: &Resource) -> Option<String> {
        let table = self.sets.get(&slot.set).map(DescriptorSet::table);
        let elements = table.map_or(Vec::new(), |table| table.binding(slot.binding));
        let (needs, is_enough): (_, fn(&Descriptor) -> bool) = match resource.ty {
            ResourceType::Block { .. } => {
                let sizes = elements
                    .iter()
                    .map(|element| Some(element.memory()?.size()));
                let least = sizes.min().flatten();
                if least.is_some() && elements.len() < resource.elements as usize {
                    return Some(format!(
                        "has {} of its {} buffers",
                        elements.len(),
                        resource.elements
                    ));
                }
                return size_problem(least, resource);
            }
            ResourceType::Image => ("an image", |each| each.view().is_some()),
            ResourceType::AccelerationStructure => ("an acceleration structure", |each| {
                matches!(each, Descriptor::Buffer(_))
            }),
            ResourceType::Sampler => ("a sampler", |each| each.sampler().is_some()),
            ResourceType::CombinedImageSampler => ("an image and a sampler", |each| {
                matches!(each, Descriptor::CombinedImageSampler(..))
            }),
        };
        (elements.is_empty() || !elements.iter().all(is_enough)).then(|| format!("needs {needs}"))
    }
}

fn size_problem(size: Option<usize>, block: &Resource) -> Option<String> {
    match (size, block.ty) {
        (None, _) => Some("is missing".into()),
        (Some(size), ResourceType::Block { least_bytes }) if (size as u64) < least_bytes => Some(
            format!("has {size} bytes, but needs at least {least_bytes}"),
        ),
        _ => None,
    }
}
