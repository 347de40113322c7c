//! The limits of a Vulkan device that a shader alone can exceed.

use crate::Stages;

macro_rules! limits {
    ($($limit:ident $name:literal $([$axis:literal])? $least:literal $least_in_1_4:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Limit { $($limit),* }

        impl Limit {
            pub const ALL: &[Limit] = &[$(Limit::$limit),*];

            /// The member that holds the limit, and its index there if the member is an array.
            pub fn member(self) -> (&'static str, Option<usize>) {
                [$(($name, None$(.or(Some($axis)))?)),*][self as usize]
            }

            /// From the table "Required Limits" of the Vulkan specification.
            fn least(self, minor: u8) -> u64 {
                [$([$least, $least_in_1_4]),*][self as usize][usize::from(minor >= 4)]
            }
        }
    };
}

limits! {
    ComputeInvocations "maxComputeWorkGroupInvocations" 128 256;
    ComputeWidth "maxComputeWorkGroupSize" [0] 128 256;
    ComputeHeight "maxComputeWorkGroupSize" [1] 128 256;
    ComputeDepth "maxComputeWorkGroupSize" [2] 64 64;
    ComputeSharedBytes "maxComputeSharedMemorySize" 16384 16384;
    TaskInvocations "maxTaskWorkGroupInvocations" 128 128;
    TaskWidth "maxTaskWorkGroupSize" [0] 128 128;
    TaskHeight "maxTaskWorkGroupSize" [1] 128 128;
    TaskDepth "maxTaskWorkGroupSize" [2] 128 128;
    TaskSharedBytes "maxTaskSharedMemorySize" 32768 32768;
    MeshInvocations "maxMeshWorkGroupInvocations" 128 128;
    MeshWidth "maxMeshWorkGroupSize" [0] 128 128;
    MeshHeight "maxMeshWorkGroupSize" [1] 128 128;
    MeshDepth "maxMeshWorkGroupSize" [2] 128 128;
    MeshSharedBytes "maxMeshSharedMemorySize" 28672 28672;
    PushConstantBytes "maxPushConstantsSize" 128 256;
    UniformBufferBytes "maxUniformBufferRange" 16384 65536;
    Sets "maxBoundDescriptorSets" 4 7;
    Samplers "maxPerStageDescriptorSamplers" 16 16;
    UniformBuffers "maxPerStageDescriptorUniformBuffers" 12 15;
    StorageBuffers "maxPerStageDescriptorStorageBuffers" 4 4;
    SampledImages "maxPerStageDescriptorSampledImages" 16 16;
    StorageImages "maxPerStageDescriptorStorageImages" 4 4;
    InputAttachments "maxPerStageDescriptorInputAttachments" 4 4;
    Resources "maxPerStageResources" 128 200;
}

impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.member() {
            (name, Some(axis)) => write!(f, "{name}[{axis}]"),
            (name, None) => f.write_str(name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Vulkan 1.`minor`, whose least values stand for those that a profile leaves out.
    pub minor: u8,
    pub stated: [Option<u64>; Limit::ALL.len()],
    /// The stages that have subgroup operations.
    pub subgroup_stages: Stages,
}

impl Limits {
    pub fn unstated() -> Limits {
        Limits {
            minor: 0,
            stated: [None; _],
            subgroup_stages: Stages::Compute,
        }
    }

    pub fn get(&self, limit: Limit) -> u64 {
        self.stated[limit as usize].unwrap_or(limit.least(self.minor))
    }
}
