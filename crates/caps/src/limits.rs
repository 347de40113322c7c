//! The limits of an API or a device that shaders alone can exceed.

use crate::{Stage, Stages};

/// Vulkan has every one of these, and [`VULKAN`] lists them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    ComputeInvocations,
    ComputeWidth,
    ComputeHeight,
    ComputeDepth,
    ComputeSharedBytes,
    TaskInvocations,
    TaskWidth,
    TaskHeight,
    TaskDepth,
    TaskSharedBytes,
    MeshInvocations,
    MeshWidth,
    MeshHeight,
    MeshDepth,
    MeshSharedBytes,
    PushConstantBytes,
    UniformBufferBytes,
    Sets,
    Samplers,
    UniformBuffers,
    StorageBuffers,
    SampledImages,
    StorageImages,
    InputAttachments,
    Resources,
    /// From here to `PipelineInputAttachments`: in all stages together.
    PipelineSamplers,
    PipelineUniformBuffers,
    PipelineStorageBuffers,
    PipelineSampledImages,
    PipelineStorageImages,
    PipelineInputAttachments,
    VertexInputs,
    VertexOutputs,
    FragmentInputs,
    FragmentOutputs,
}

impl Limit {
    pub const COUNT: usize = VULKAN.len();
}

/// A limit, its name in an API, and the value that every device has at least.
type Entry = (Limit, &'static str, u64);

use Limit::*;

/// From the table "Required Limits" of the Vulkan specification.
const VULKAN: &[Entry] = &[
    (ComputeInvocations, "maxComputeWorkGroupInvocations", 128),
    (ComputeWidth, "maxComputeWorkGroupSize[0]", 128),
    (ComputeHeight, "maxComputeWorkGroupSize[1]", 128),
    (ComputeDepth, "maxComputeWorkGroupSize[2]", 64),
    (ComputeSharedBytes, "maxComputeSharedMemorySize", 16384),
    (TaskInvocations, "maxTaskWorkGroupInvocations", 128),
    (TaskWidth, "maxTaskWorkGroupSize[0]", 128),
    (TaskHeight, "maxTaskWorkGroupSize[1]", 128),
    (TaskDepth, "maxTaskWorkGroupSize[2]", 128),
    (TaskSharedBytes, "maxTaskSharedMemorySize", 32768),
    (MeshInvocations, "maxMeshWorkGroupInvocations", 128),
    (MeshWidth, "maxMeshWorkGroupSize[0]", 128),
    (MeshHeight, "maxMeshWorkGroupSize[1]", 128),
    (MeshDepth, "maxMeshWorkGroupSize[2]", 128),
    (MeshSharedBytes, "maxMeshSharedMemorySize", 28672),
    (PushConstantBytes, "maxPushConstantsSize", 128),
    (UniformBufferBytes, "maxUniformBufferRange", 16384),
    (Sets, "maxBoundDescriptorSets", 4),
    (Samplers, "maxPerStageDescriptorSamplers", 16),
    (UniformBuffers, "maxPerStageDescriptorUniformBuffers", 12),
    (StorageBuffers, "maxPerStageDescriptorStorageBuffers", 4),
    (SampledImages, "maxPerStageDescriptorSampledImages", 16),
    (StorageImages, "maxPerStageDescriptorStorageImages", 4),
    (InputAttachments, "maxPerStageDescriptorInputAttachments", 4),
    (Resources, "maxPerStageResources", 128),
    (PipelineSamplers, "maxDescriptorSetSamplers", 96),
    (PipelineUniformBuffers, "maxDescriptorSetUniformBuffers", 72),
    (PipelineStorageBuffers, "maxDescriptorSetStorageBuffers", 24),
    (PipelineSampledImages, "maxDescriptorSetSampledImages", 96),
    (PipelineStorageImages, "maxDescriptorSetStorageImages", 24),
    (
        PipelineInputAttachments,
        "maxDescriptorSetInputAttachments",
        4,
    ),
    (VertexInputs, "maxVertexInputAttributes", 16),
    (VertexOutputs, "maxVertexOutputComponents", 64),
    (FragmentInputs, "maxFragmentInputComponents", 64),
    (FragmentOutputs, "maxFragmentOutputAttachments", 4),
];

const RAISED_IN_VULKAN_1_4: &[(Limit, u64)] = &[
    (ComputeInvocations, 256),
    (ComputeWidth, 256),
    (ComputeHeight, 256),
    (PushConstantBytes, 256),
    (UniformBufferBytes, 65536),
    (Sets, 7),
    (UniformBuffers, 15),
    (Resources, 200),
    (PipelineUniformBuffers, 90),
    (PipelineStorageBuffers, 96),
    (PipelineStorageImages, 144),
];

/// The defaults of a device, from the WebGPU specification.
const WEBGPU: &[Entry] = &[
    (ComputeInvocations, "maxComputeInvocationsPerWorkgroup", 256),
    (ComputeWidth, "maxComputeWorkgroupSizeX", 256),
    (ComputeHeight, "maxComputeWorkgroupSizeY", 256),
    (ComputeDepth, "maxComputeWorkgroupSizeZ", 64),
    (ComputeSharedBytes, "maxComputeWorkgroupStorageSize", 16384),
    (UniformBufferBytes, "maxUniformBufferBindingSize", 65536),
    (Sets, "maxBindGroups", 4),
    (Samplers, "maxSamplersPerShaderStage", 16),
    (UniformBuffers, "maxUniformBuffersPerShaderStage", 12),
    (StorageBuffers, "maxStorageBuffersPerShaderStage", 8),
    (SampledImages, "maxSampledTexturesPerShaderStage", 16),
    (StorageImages, "maxStorageTexturesPerShaderStage", 4),
    (VertexInputs, "maxVertexAttributes", 16),
    (VertexOutputs, "maxInterStageShaderVariables", 16),
    (FragmentInputs, "maxInterStageShaderVariables", 16),
    (FragmentOutputs, "maxColorAttachments", 8),
];

/// Those of every shader model. The counts of resources depend on the binding tier.
const DIRECT3D: &[Entry] = &[
    (
        ComputeInvocations,
        "CS_THREAD_GROUP_MAX_THREADS_PER_GROUP",
        1024,
    ),
    (ComputeWidth, "CS_THREAD_GROUP_MAX_X", 1024),
    (ComputeHeight, "CS_THREAD_GROUP_MAX_Y", 1024),
    (ComputeDepth, "CS_THREAD_GROUP_MAX_Z", 64),
    (ComputeSharedBytes, "maxGroupSharedBytes", 32768),
    (UniformBufferBytes, "maxConstantBufferBytes", 65536),
    (VertexInputs, "VS_INPUT_REGISTER_COUNT", 32),
    (VertexOutputs, "VS_OUTPUT_REGISTER_COUNT", 32),
    (FragmentInputs, "PS_INPUT_REGISTER_COUNT", 32),
    (FragmentOutputs, "SIMULTANEOUS_RENDER_TARGET_COUNT", 8),
];

/// From Apple's feature set tables, for the families since Apple4 and Mac2.
const METAL: &[Entry] = &[
    (ComputeInvocations, "maxThreadsPerThreadgroup", 1024),
    (ComputeSharedBytes, "maxThreadgroupMemoryLength", 32768),
    (Samplers, "maxSamplerArguments", 16),
    (SampledImages, "maxTextureArguments", 128),
    (VertexInputs, "maxVertexAttributes", 31),
    (FragmentOutputs, "maxColorRenderTargets", 8),
];

/// From the state tables of the OpenGL 4.6 specification.
const OPENGL: &[Entry] = &[
    (
        ComputeInvocations,
        "MAX_COMPUTE_WORK_GROUP_INVOCATIONS",
        1024,
    ),
    (ComputeWidth, "MAX_COMPUTE_WORK_GROUP_SIZE[0]", 1024),
    (ComputeHeight, "MAX_COMPUTE_WORK_GROUP_SIZE[1]", 1024),
    (ComputeDepth, "MAX_COMPUTE_WORK_GROUP_SIZE[2]", 64),
    (ComputeSharedBytes, "MAX_COMPUTE_SHARED_MEMORY_SIZE", 32768),
    (UniformBufferBytes, "MAX_UNIFORM_BLOCK_SIZE", 16384),
    (UniformBuffers, "MAX_UNIFORM_BLOCKS", 12),
    (StorageBuffers, "MAX_SHADER_STORAGE_BLOCKS", 8),
    (SampledImages, "MAX_TEXTURE_IMAGE_UNITS", 16),
    (StorageImages, "MAX_IMAGE_UNIFORMS", 8),
    (VertexInputs, "MAX_VERTEX_ATTRIBS", 16),
    (VertexOutputs, "MAX_VERTEX_OUTPUT_COMPONENTS", 64),
    (FragmentInputs, "MAX_FRAGMENT_INPUT_COMPONENTS", 128),
    (FragmentOutputs, "MAX_DRAW_BUFFERS", 8),
];

const LOWER_IN_OPENGL_ES: &[(Limit, u64)] = &[
    (ComputeInvocations, 128),
    (ComputeWidth, 128),
    (ComputeHeight, 128),
    (ComputeSharedBytes, 16384),
    (StorageBuffers, 4),
    (StorageImages, 4),
    (FragmentInputs, 60),
    (FragmentOutputs, 4),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Vulkan { minor: u8 },
    WebGpu,
    Direct3d,
    Metal,
    OpenGl,
    OpenGlEs,
}

impl Api {
    fn entries(self) -> &'static [Entry] {
        match self {
            Api::Vulkan { .. } => VULKAN,
            Api::WebGpu => WEBGPU,
            Api::Direct3d => DIRECT3D,
            Api::Metal => METAL,
            Api::OpenGl | Api::OpenGlEs => OPENGL,
        }
    }

    /// Each limit of the API, with its name.
    pub fn limits(self) -> impl Iterator<Item = (Limit, &'static str)> {
        self.entries().iter().map(|&(limit, name, _)| (limit, name))
    }

    fn least(self, limit: Limit) -> Option<u64> {
        let changes = match self {
            Api::Vulkan { minor: 4.. } => RAISED_IN_VULKAN_1_4,
            Api::OpenGlEs => LOWER_IN_OPENGL_ES,
            _ => &[],
        };
        match changes.iter().find(|change| change.0 == limit) {
            Some(&(_, value)) => Some(value),
            None => Some(self.entries().iter().find(|entry| entry.0 == limit)?.2),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Its least values stand for those that are not stated.
    pub api: Api,
    pub stated: Box<[Option<u64>; Limit::COUNT]>,
    /// What a Vulkan device allows instead in sets that are made for updates after binding.
    pub after_bind: Box<[Option<u64>; Limit::COUNT]>,
    /// The stages that have subgroup operations.
    pub subgroup_stages: Stages,
}

impl Limits {
    /// What every device has.
    pub fn of(api: Api) -> Limits {
        Limits {
            api,
            stated: Box::new([None; _]),
            after_bind: Box::new([None; _]),
            subgroup_stages: match api {
                Api::Vulkan { .. } => Stages::Compute,
                _ => Stages::ALL,
            },
        }
    }

    pub fn get(&self, limit: Limit) -> u64 {
        self.stated[limit as usize]
            .or(self.api.least(limit))
            .unwrap_or(u64::MAX)
    }

    /// Empty for a limit that the API does not have.
    pub fn name(&self, limit: Limit) -> &'static str {
        let mut limits = self.api.limits();
        limits
            .find(|entry| entry.0 == limit)
            .map_or("", |entry| entry.1)
    }

    /// How much of a limit one location takes. Vulkan and OpenGL count what passes between stages in components.
    pub fn per_location(&self, limit: Limit) -> u64 {
        match (self.api, limit) {
            (Api::Vulkan { .. } | Api::OpenGl | Api::OpenGlEs, VertexOutputs | FragmentInputs) => 4,
            _ => 1,
        }
    }

    /// Takes the greater limits of sets that are updated after binding.
    pub fn update_after_bind(&mut self) {
        for (limit, _) in self.api.limits() {
            let after_bind = self.after_bind[limit as usize].unwrap_or(0);
            self.stated[limit as usize] = Some(self.get(limit).max(after_bind));
        }
    }

    /// Carries out `NAME=VALUE` of a profile.
    pub fn state(&mut self, name: &str, value: &str) -> Result<(), String> {
        if name == "subgroupSupportedStages" {
            let stage =
                Stage::from_word(value).ok_or_else(|| format!("there is no stage `{value}`"))?;
            self.subgroup_stages = self.subgroup_stages.or(Stages::of(stage));
            return Ok(());
        }
        if !self.api.limits().any(|entry| entry.1 == name) {
            let names: Vec<_> = self.api.limits().map(|entry| entry.1).collect();
            return Err(format!(
                "there is no limit `{name}`, only {}",
                names.join(", ")
            ));
        }
        let value = value
            .parse()
            .map_err(|_| format!("`{name}` takes a whole number, not `{value}`"))?;
        for (limit, _) in self.api.limits().filter(|entry| entry.1 == name) {
            self.stated[limit as usize] = Some(value);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vulkan_lists_every_limit_in_order() {
        for (index, entry) in VULKAN.iter().enumerate() {
            assert_eq!(entry.0 as usize, index);
        }
        assert_eq!(FragmentOutputs as usize + 1, Limit::COUNT);
    }

    #[test]
    fn a_version_or_a_statement_changes_a_limit() {
        let invocations = |api| Limits::of(api).get(ComputeInvocations);
        assert_eq!(invocations(Api::Vulkan { minor: 3 }), 128);
        assert_eq!(invocations(Api::Vulkan { minor: 4 }), 256);
        assert_eq!(invocations(Api::OpenGlEs), 128);
        let mut limits = Limits::of(Api::WebGpu);
        limits.state("maxBindGroups", "8").unwrap();
        assert_eq!(
            (limits.get(Sets), limits.get(PushConstantBytes)),
            (8, u64::MAX)
        );
    }
}
