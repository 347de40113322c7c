//! Hands the resources to the device, and runs work on them.

use std::collections::BTreeMap;

use glisten_base::limits;
use glisten_device::image::Image;
use glisten_device::{
    CommandList, ComputePipeline, Descriptor, Device, DispatchError, FittedSets, Log, Options,
    Resource, Slot,
};
use glisten_ir::TypeKind;

use super::{Key, Resources, chosen};
use crate::{Result, parse_sampler};

/// The bytes of every resource at one time.
pub struct Snapshot(Vec<Vec<u8>>);

impl Resources<'_> {
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Puts the device address of a bound buffer in place of each `@NAME` in a list of values.
    pub fn with_addresses(&mut self, values: &str) -> Result<String> {
        let resolve = |value: &str| match value.trim().strip_prefix('@') {
            Some(buffer) => Ok(self.address(buffer)?.to_string()),
            None => Ok(value.into()),
        };
        Ok(values
            .split(',')
            .map(resolve)
            .collect::<Result<Vec<String>>>()?
            .join(","))
    }

    /// Moves a buffer to memory that has an address, the first time.
    fn address(&mut self, name: &str) -> Result<u64> {
        let (named, bound) = self.get(name)?;
        if let Some(address) = bound.memory.address() {
            return Ok(address);
        }
        let memory = self.device.allocate(bound.memory.size())?;
        memory.write().copy_from_slice(&bound.memory.read());
        self.bound
            .entry((named.slot, named.element.unwrap_or(0)))
            .and_modify(|bound| bound.memory = memory);
        self.sets = None;
        self.address(name)
    }

    /// Adds the layout of the resources to the options of a pipeline.
    pub fn options(&mut self, options: &Options) -> Result<Options> {
        Ok(self.sets()?.options(options))
    }

    /// On the current rayon thread pool. What the shader prints and the sanitizer finds is added to `log`.
    pub fn dispatch(
        &mut self,
        pipeline: &ComputePipeline,
        groups: [u32; 3],
        log: &mut Log,
    ) -> std::result::Result<(), DispatchError> {
        let mut commands = self.begin(pipeline.resources())?;
        commands.dispatch(pipeline, groups);
        self.run(&commands, log)
    }

    /// A list that has everything bound, if nothing is missing of what some shaders use.
    pub(crate) fn begin<'r>(
        &mut self,
        used: impl Iterator<Item = &'r Resource>,
    ) -> std::result::Result<CommandList, DispatchError> {
        let mut commands = CommandList::default();
        let push_constants = self.push_constants.clone();
        let sets = self
            .sets()
            .map_err(|problem| DispatchError::Bindings(vec![problem]))?;
        sets.check(used, &push_constants)?;
        sets.bind(&mut commands);
        commands.push_constants(&push_constants);
        Ok(commands)
    }

    pub(crate) fn run(
        &mut self,
        commands: &CommandList,
        log: &mut Log,
    ) -> std::result::Result<(), DispatchError> {
        self.queue.run(commands, log)
    }

    fn sets(&mut self) -> Result<&FittedSets> {
        let sets = match self.sets.take() {
            Some(sets) => sets,
            None => {
                let mut descriptors = Vec::new();
                for (slot, count) in self.descriptor_counts()? {
                    for element in 0..count {
                        descriptors.push((slot, self.descriptor((slot, element))?));
                    }
                }
                FittedSets::new(&self.device, descriptors)?
            }
        };
        Ok(self.sets.insert(sets))
    }

    /// Each slot that the shader declares has at least one, so that a block which gets its bytes later changes no layout.
    fn descriptor_counts(&self) -> Result<BTreeMap<Slot, usize>> {
        let module = &self.interface.0;
        let mut counts = BTreeMap::new();
        for (slot, global) in self.interface.resources() {
            let count = match module.leaf_count(module.global_type(global)) {
                _ if module.types.kind(self.interface.element_type(global))
                    != TypeKind::Sampler =>
                {
                    1
                }
                // An array without a length has the samplers that were named.
                u32::MAX => {
                    let named = self.samplers.iter().filter(|(named, _)| named.slot == slot);
                    named
                        .filter_map(|(named, _)| named.element)
                        .max()
                        .unwrap_or(0)
                        .saturating_add(1)
                }
                count => count as usize,
            };
            limits::DESCRIPTORS.check(count)?;
            let most = counts.entry(slot).or_default();
            *most = count.max(*most);
        }
        counts.extend(
            self.bound
                .keys()
                .map(|&(slot, element)| (slot, element + 1)),
        );
        Ok(counts)
    }

    /// A sampler that was not set has the defaults of [`parse_sampler`].
    fn descriptor(&self, key: Key) -> Result<Descriptor> {
        let sampler = || {
            chosen(&self.samplers, key)
                .copied()
                .map_or_else(|| parse_sampler(""), Ok)
        };
        let Some(bound) = self.bound.get(&key) else {
            return Ok(Descriptor::Sampler(sampler()?));
        };
        let memory = bound.memory.clone();
        Ok(match bound.image {
            Some(info) => {
                Descriptor::CombinedImageSampler(Image::new(info, memory)?.whole(), sampler()?)
            }
            None => Descriptor::Buffer(memory),
        })
    }

    pub fn snapshot(&self) -> Snapshot {
        Snapshot(
            self.bound
                .values()
                .map(|bound| bound.memory.read().to_vec())
                .collect(),
        )
    }

    /// Nothing must have been bound since the snapshot.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        for (bound, bytes) in self.bound.values().zip(&snapshot.0) {
            bound.memory.write().copy_from_slice(bytes);
        }
    }
}
