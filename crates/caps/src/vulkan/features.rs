//! The Vulkan features that a shader can need although no SPIR-V capability says so.
//!
//! Each is an atom. A profile that is not a Vulkan device's has them all.

pub const FEATURES: &[&str] = &[
    "fragmentStoresAndAtomics",
    "vertexPipelineStoresAndAtomics",
    "scalarBlockLayout",
    "uniformBufferStandardLayout",
    "shaderSubgroupExtendedTypes",
    "shaderZeroInitializeWorkgroupMemory",
    // One capability covers atomics in all three kinds of memory, but a device may have only some.
    "shaderBufferInt64Atomics",
    "shaderSharedInt64Atomics",
    "shaderImageInt64Atomics",
    "shaderBufferFloat16Atomics",
    "shaderBufferFloat16AtomicAdd",
    "shaderBufferFloat16AtomicMinMax",
    "shaderBufferFloat32Atomics",
    "shaderBufferFloat32AtomicAdd",
    "shaderBufferFloat32AtomicMinMax",
    "shaderBufferFloat64Atomics",
    "shaderBufferFloat64AtomicAdd",
    "shaderBufferFloat64AtomicMinMax",
    "shaderSharedFloat16Atomics",
    "shaderSharedFloat16AtomicAdd",
    "shaderSharedFloat16AtomicMinMax",
    "shaderSharedFloat32Atomics",
    "shaderSharedFloat32AtomicAdd",
    "shaderSharedFloat32AtomicMinMax",
    "shaderSharedFloat64Atomics",
    "shaderSharedFloat64AtomicAdd",
    "shaderSharedFloat64AtomicMinMax",
    "shaderImageFloat32Atomics",
    "shaderImageFloat32AtomicAdd",
    "shaderImageFloat32AtomicMinMax",
];
