//! Where resources are bound in the target's API.

use glisten_compiler::{Pin, Resource, SlotApi, SlotMap};

use crate::{Error, Stage};

/// A rule for all resources, and the places of some. By default a slot follows from the set and the binding.
///
/// ```
/// use glisten::{Api, Scheme, Slot, Slots};
///
/// let mut options = glisten::Options::default();
/// options.slots = Slots::new(Scheme::Compact).place(Api::Metal, 1, 0, Slot::at(7).with_sampler(2));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Slots(pub(crate) SlotMap);

/// How the resources are numbered that are not placed one by one. A preset changes only the APIs that it is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// A slot follows from the set and the binding.
    Bindings,
    /// Each range of slots counts from zero, without gaps.
    Compact,
    /// The conventions of SDL's GPU API, for SPIR-V, HLSL and MSL.
    Sdl,
    /// For WGSL: compact, in at most four groups, and with push constants as a uniform buffer.
    WebGpu,
    /// For MSL: each descriptor set is an argument buffer.
    ArgumentBuffers,
}

/// An API that numbers resources in a manner of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// SPIR-V, and GLSL for Vulkan. A slot's space is the new set, and its index the new binding.
    Vulkan,
    /// GLSL and ESSL.
    OpenGl,
    /// HLSL for shader model 5.0.
    Direct3d11,
    /// HLSL from shader model 5.1 on.
    Direct3d12,
    /// MSL.
    Metal,
    /// WGSL.
    WebGpu,
}

/// One place in an API.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    space: u32,
    index: u32,
    sampler: Option<u32>,
    stage: Option<Stage>,
}

impl Slot {
    /// A register, a unit or a binding, in space 0 and in every stage.
    pub fn at(index: u32) -> Slot {
        Slot {
            space: 0,
            index,
            sampler: None,
            stage: None,
        }
    }

    /// In this register space, bind group or descriptor set.
    #[must_use]
    pub fn in_space(self, space: u32) -> Slot {
        Slot { space, ..self }
    }

    /// With the index for the sampler of a combined sampler.
    #[must_use]
    pub fn with_sampler(self, index: u32) -> Slot {
        Slot {
            sampler: Some(index),
            ..self
        }
    }

    /// For one stage only.
    #[must_use]
    pub fn in_stage(self, stage: Stage) -> Slot {
        Slot {
            stage: Some(stage),
            ..self
        }
    }
}

impl Slots {
    /// With no resource placed yet.
    pub fn new(scheme: Scheme) -> Slots {
        let scheme = glisten_compiler::Scheme::NAMES[scheme as usize].1;
        Slots(SlotMap {
            scheme,
            ..SlotMap::default()
        })
    }

    /// Reads what a file for `--slots` holds.
    pub fn from_json(text: &str) -> Result<Slots, Error> {
        let mut map = SlotMap::default();
        glisten_compiler::read_slot_map(text, &mut map).map_err(Error::usage)?;
        Ok(Slots(map))
    }

    /// Places the resource at a set and a binding.
    #[must_use]
    pub fn place(self, api: Api, set: u32, binding: u32, slot: Slot) -> Slots {
        self.pin(api, Resource::Bound { set, binding }, slot)
    }

    /// Places the buffer that stands for the push constants.
    #[must_use]
    pub fn place_push_constants(self, api: Api, slot: Slot) -> Slots {
        self.pin(api, Resource::PushConstants, slot)
    }

    /// Places the buffer for the values that the application supplies.
    #[must_use]
    pub fn place_host_buffer(self, api: Api, slot: Slot) -> Slots {
        self.pin(api, Resource::HostBuffer, slot)
    }

    /// Gives the vertex input at a location its semantic in HLSL, such as `POSITION`.
    pub fn semantic(mut self, location: u32, name: &str) -> Result<Slots, Error> {
        self.0.add_semantic(location, name).map_err(Error::usage)?;
        Ok(self)
    }

    fn pin(mut self, api: Api, resource: Resource, slot: Slot) -> Slots {
        self.0.pins.push(Pin {
            api: SlotApi::ALL[api as usize],
            resource,
            name: None,
            stage: slot.stage.map(Stage::inner),
            space: slot.space,
            index: slot.index,
            sampler: slot.sampler,
        });
        self
    }
}
