//! What a caller can ask about the numbers of a shader's interface. They are given out by
//! [`number_bindings`](crate::passes::number_bindings) and [`number_locations`](crate::passes::number_locations).

use glisten_caps::Stage;

/// How sets, bindings and locations are given out and moved.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    pub auto_bindings: bool,
    pub auto_locations: bool,
    /// In the order given.
    pub shifts: Vec<Shift>,
    /// The set of resources that name none, for one stage or for all. The last that applies wins.
    pub default_sets: Vec<(Option<Stage>, u32)>,
    /// Each class of resource counts its bindings from zero, as in OpenGL.
    pub bindings_per_class: bool,
    /// Sets and bindings may be as large as SPIR-V allows.
    pub unlimited: bool,
    /// The first automatic location of an OpenGL uniform.
    pub uniform_base: u32,
    /// Locations for OpenGL uniforms, by name.
    pub uniform_locations: Vec<(String, u32)>,
}

impl Numbering {
    /// Whether the shader's own sets and bindings are all there is.
    pub fn is_idle(&self) -> bool {
        !self.auto_bindings
            && !self.auto_locations
            && self.shifts.is_empty()
            && self.default_sets.is_empty()
    }

    /// The set of the resources that name none.
    pub fn default_set(&self, stage: Stage) -> u32 {
        let applies = |entry: &&(Option<Stage>, u32)| entry.0.is_none_or(|only| only == stage);
        self.default_sets
            .iter()
            .rfind(applies)
            .map_or(0, |entry| entry.1)
    }

    /// What is added to a binding. A shift for the set wins over one for every set.
    pub fn shift(&self, class: ResourceClass, stage: Stage, set: u32) -> Option<u32> {
        let applies =
            |shift: &&Shift| shift.class == class && shift.stage.is_none_or(|only| only == stage);
        let last = |set| {
            self.shifts
                .iter()
                .filter(applies)
                .rfind(|shift| shift.set == set)
        };
        last(Some(set)).or(last(None)).map(|shift| shift.amount)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub class: ResourceClass,
    pub stage: Option<Stage>,
    pub set: Option<u32>,
    pub amount: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceClass {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    /// HLSL's unordered access views; GLSL has none.
    Uav,
    CombinedSampler,
    AccelerationStructure,
}
