//! Portable aliases: one name for what each target needs in order to have something.

use crate::{Formula, Requirement, Term, formula};

macro_rules! aliases {
    ($($name:ident = $($($term:tt)&+)|+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Feature { $($name),* }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$name),*];

            pub fn name(self) -> &'static str {
                [$(stringify!($name)),*][self as usize]
            }

            pub fn formula(self) -> Formula {
                static ENTRIES: &[Formula] = &[$(formula![$($($term)&+)|+]),*];
                ENTRIES[self as usize]
            }
        }

        impl Term {
            $(pub const $name: Term = Term::Feature(Feature::$name);)*
        }
    };
}

aliases! {
    float16 = (spv Float16) | (GL EXT_shader_explicit_arithmetic_types_float16) & [glsl_450 | essl_320] | sm_6_2 | metal | wgsl;
    float64 = (spv Float64) | glsl_400 | (GL ARB_gpu_shader_fp64) & glsl_330 | hlsl;
    int8 = (spv Int8) | (GL EXT_shader_explicit_arithmetic_types_int8) & [glsl_450 | essl_320] | metal;
    int16 = (spv Int16) | (GL EXT_shader_explicit_arithmetic_types_int16) & [glsl_450 | essl_320] | sm_6_2 | metal;
    int64 = (spv Int64) | (GL EXT_shader_explicit_arithmetic_types_int64) & glsl_450 | sm_6_0 | metal_2_2;
    atomic_int64 = (spv Int64Atomics) | (GL EXT_shader_atomic_int64) & glsl_450 | sm_6_6;
    fine_derivatives = (spv DerivativeControl) | glsl_450 | hlsl | wgsl;
    subgroup_basic = (spv GroupNonUniform) | (GL KHR_shader_subgroup_basic) & [glsl_330 | essl_310] | sm_6_0 | metal_2_1
        | wgsl_subgroups;
    subgroup_vote = (spv GroupNonUniformVote) | (GL KHR_shader_subgroup_vote) & [glsl_330 | essl_310] | sm_6_0 | metal_2_1
        | wgsl_subgroups;
    subgroup_ballot = (spv GroupNonUniformBallot) | (GL KHR_shader_subgroup_ballot) & [glsl_330 | essl_310] | sm_6_0 | metal_2_1
        | wgsl_subgroups;
    subgroup_shuffle = (spv GroupNonUniformShuffle) | (GL KHR_shader_subgroup_shuffle) & [glsl_330 | essl_310] | sm_6_0 | metal_2_1
        | wgsl_subgroups;
    subgroup_shuffle_relative = (spv GroupNonUniformShuffleRelative)
        | (GL KHR_shader_subgroup_shuffle_relative) & [glsl_330 | essl_310] | sm_6_0 | metal_2_1
        | wgsl_subgroups;
    subgroup_arithmetic = (spv GroupNonUniformArithmetic) | (GL KHR_shader_subgroup_arithmetic) & [glsl_330 | essl_310]
        | sm_6_0 | metal_2_1
        | wgsl_subgroups;
    subgroup_clustered = (spv GroupNonUniformClustered) | (GL KHR_shader_subgroup_clustered) & [glsl_330 | essl_310];
    subgroup_quad = (spv GroupNonUniformQuad) | (GL KHR_shader_subgroup_quad) & [glsl_330 | essl_310] | sm_6_0 | metal_2_1
        | wgsl_subgroups;
    subgroup_rotate = (spv GroupNonUniformRotateKHR) | (GL KHR_shader_subgroup_rotate) & [glsl_330 | essl_310];
    ray_query = (spv RayQueryKHR) | (GL EXT_ray_query) & glsl_460 & vulkan | sm_6_5 | metal_2_4;
    ray_tracing = (spv RayTracingKHR) | (GL EXT_ray_tracing) & glsl_460 & vulkan | sm_6_3;
    mesh_shading = (spv MeshShadingEXT) | (GL EXT_mesh_shader) & glsl_450 | sm_6_5 | metal_3_0;
    cooperative_matrix = (spv CooperativeMatrixKHR) | (GL KHR_cooperative_matrix) & vulkan;
    buffer_address = (spv PhysicalStorageBufferAddresses) | (GL EXT_buffer_reference) & vulkan | hlsl_spirv | metal_2_3;
    atomic_float32_add = (spv AtomicFloat32AddEXT) | (GL EXT_shader_atomic_float) | metal_3_0;
    non_uniform = (spv ShaderNonUniform) | (GL EXT_nonuniform_qualifier) | sm_5_1 | metal;
    atomic_float16_add = (spv AtomicFloat16AddEXT) & (SPV SPV_EXT_shader_atomic_float_add)
        | (GL EXT_shader_atomic_float2);
}

impl Feature {
    pub fn requirement(self) -> Requirement {
        self.formula().requirement()
    }
}
