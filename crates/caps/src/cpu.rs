//! What glisten's executor runs: the `cpu` profile. `tools/check_profiles.py` holds the two together.

use glisten_grammar::Capability;

use crate::{Api, Atom, AtomSet, Limit, Limits, Profile, Stages};

pub const STAGES: Stages = DRAWING.or(Stages::Compute).or(RAY_STAGES);

const DRAWING: Stages = Stages::Vertex
    .or(Stages::TessControl)
    .or(Stages::TessEvaluation)
    .or(Stages::Geometry)
    .or(Stages::Task)
    .or(Stages::Mesh)
    .or(Stages::Fragment);

const RAY_STAGES: Stages = Stages::Raygen
    .or(Stages::Intersection)
    .or(Stages::AnyHit)
    .or(Stages::ClosestHit)
    .or(Stages::Miss)
    .or(Stages::Callable);

macro_rules! capabilities {
    ($($name:ident)*) => { &[$(Capability::$name),*] };
}

const CAPABILITIES: &[Capability] = capabilities! {
    Int8 Int16 Int64 Float16 Float64
    StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess StoragePushConstant8
    StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16
    WorkgroupMemoryExplicitLayoutKHR WorkgroupMemoryExplicitLayout8BitAccessKHR
    WorkgroupMemoryExplicitLayout16BitAccessKHR
    VariablePointers PhysicalStorageBufferAddresses VulkanMemoryModel VulkanMemoryModelDeviceScope

    Int64Atomics AtomicFloat16AddEXT AtomicFloat32AddEXT AtomicFloat64AddEXT
    AtomicFloat16MinMaxEXT AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT

    GroupNonUniformVote GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle
    GroupNonUniformShuffleRelative GroupNonUniformClustered GroupNonUniformQuad GroupNonUniformRotateKHR
    SubgroupBallotKHR SubgroupVoteKHR QuadControlKHR

    DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked
    CooperativeMatrixKHR BFloat16TypeKHR BFloat16DotProductKHR BFloat16CooperativeMatrixKHR
    ExpectAssumeKHR ReplicatedCompositesEXT FMAKHR FloatControls2 DenormPreserve SignedZeroInfNanPreserve
    RoundingModeRTE ComputeDerivativeGroupQuadsKHR ComputeDerivativeGroupLinearKHR

    RayQueryKHR RayTracingKHR RayTraversalPrimitiveCullingKHR RayCullMaskKHR RayQueryPositionFetchKHR
    RayTracingPositionFetchKHR

    Image1D ImageBuffer ImageCubeArray ImageQuery ImageGatherExtended MinLod InputAttachment
    StorageImageMultisample ImageMSArray StorageImageExtendedFormats Int64ImageEXT
    StorageImageReadWithoutFormat StorageImageWriteWithoutFormat

    RuntimeDescriptorArray UniformBufferArrayDynamicIndexing SampledImageArrayDynamicIndexing
    StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing InputAttachmentArrayDynamicIndexing
    UniformTexelBufferArrayDynamicIndexing StorageTexelBufferArrayDynamicIndexing
    UniformBufferArrayNonUniformIndexing SampledImageArrayNonUniformIndexing
    StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing
    InputAttachmentArrayNonUniformIndexing UniformTexelBufferArrayNonUniformIndexing
    StorageTexelBufferArrayNonUniformIndexing

    DeviceGroup DrawParameters DerivativeControl DemoteToHelperInvocation ClipDistance CullDistance
    SampleRateShading InterpolationFunction StencilExportEXT SampleMaskPostDepthCoverage
    MultiView MultiViewport ShaderLayer ShaderViewportIndex ShaderViewportIndexLayerEXT
    Tessellation TessellationPointSize Geometry GeometryPointSize GeometryStreams TransformFeedback MeshShadingEXT
    FragmentBarycentricKHR FragmentFullyCoveredEXT FragmentShaderPixelInterlockEXT FragmentShaderSampleInterlockEXT
};

/// The extensions that offer instructions or modes without a capability.
const EXTENSIONS: &[&str] = &[
    "SPV_AMD_shader_trinary_minmax",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_KHR_maximal_reconvergence",
    "SPV_KHR_non_semantic_info",
    "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_subgroup_uniform_control_flow",
    "SPV_KHR_terminate_invocation",
];

pub fn limits() -> Limits {
    let mut limits = Limits {
        stated: Box::new([Some(u64::MAX); _]),
        subgroup_stages: STAGES,
        ..Limits::of(Api::Vulkan { minor: 4 })
    };
    limits.stated[Limit::ComputeInvocations as usize] =
        Some(glisten_base::limits::INVOCATIONS.most);
    limits
}

pub fn profile() -> Profile {
    let mut profile = Profile::spirv(6);
    profile.add(Atom::vulkan);
    for &capability in CAPABILITIES {
        profile.add(Atom::capability(capability));
    }
    let entries = profile
        .atoms
        .iter()
        .filter_map(|atom| atom.as_capability()?.info());
    let offering = entries
        .flat_map(|entry| entry.availability.extensions)
        .map(|&extension| Atom::extension(extension));
    for atom in offering.chain(EXTENSIONS.iter().filter_map(|name| Atom::from_name(name))) {
        profile.add(atom);
    }
    profile.atoms = profile.atoms.union(&AtomSet::vulkan_features());
    profile
}
