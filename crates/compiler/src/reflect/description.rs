//! What reflection tells. `docs/reflection.md` describes its JSON, which only ever grows.

use std::collections::BTreeMap;

use glisten_caps::Stage;
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, Serialize)]
pub struct Reflection {
    pub entry_points: Vec<EntryPoint>,
    pub resources: Vec<Variable>,
    pub push_constants: Vec<Variable>,
    /// The blocks that buffer references point to.
    pub references: Vec<Variable>,
    pub host_buffer: Slots,
    pub specialization_constants: Vec<SpecializationConstant>,
    pub requirements: Requirements,
}

impl Reflection {
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string")
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct EntryPoint {
    pub name: String,
    #[serde(serialize_with = "stage_name")]
    pub stage: Stage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size: Option<[Option<u32>; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_size_ids: Option<[Option<u32>; 3]>,
    pub modes: Vec<Mode>,
    pub inputs: Vec<Variable>,
    pub outputs: Vec<Variable>,
}

fn stage_name<S: Serializer>(stage: &Stage, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(stage.name())
}

#[derive(Clone, Debug, Serialize)]
pub struct Mode {
    pub name: String,
    pub operands: Vec<Option<Number>>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(untagged)]
pub enum Number {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

/// A resource, an input, an output, or a member of one.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Variable {
    pub name: Option<String>,
    /// Vulkan's descriptor type, where there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<bool>,
    /// In a pipeline: the stages whose code uses it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stages: Option<Vec<&'static str>>,
    /// In a pipeline: what each stage that uses it makes of it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by_stage: BTreeMap<&'static str, InStage>,
    /// HLSL's, for a vertex input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub semantic: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub binding: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub component: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_attachment_index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix_stride: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub built_in: Option<String>,
    /// Such as `readonly`. In JSON each is a key whose value is `true`.
    #[serde(flatten, serialize_with = "true_keys")]
    pub qualifiers: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub array: Vec<Dimension>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<Image>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<Vec<Variable>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points_to: Option<String>,
    /// The index in [`Reflection::references`] of what a buffer reference points to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<Slots>,
}

#[derive(Clone, Debug, Serialize)]
pub struct InStage {
    pub slots: Slots,
    /// The name of its block or sampler, by which old versions of OpenGL bind it.
    pub opengl_name: Option<String>,
}

fn true_keys<S: Serializer>(keys: &[&str], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(keys.iter().map(|key| (key, true)))
}

#[derive(Clone, Debug, Serialize)]
pub struct Dimension {
    pub length: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length_id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stride: Option<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Image {
    pub dimension: String,
    pub arrayed: bool,
    pub multisampled: bool,
    pub depth: bool,
    pub texel: String,
    pub format: String,
}

/// By the name of an API that numbers resources in its own way.
pub type Slots = BTreeMap<&'static str, Slot>;

#[derive(Clone, Debug, Serialize)]
pub struct Slot {
    pub range: &'static str,
    pub space: u32,
    pub index: u32,
    /// The second half of a combined image sampler.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampler: Option<Box<Slot>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SpecializationConstant {
    pub id: u32,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub type_name: String,
    pub default: Option<Number>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Requirements {
    pub spirv: String,
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
}
