//! The macros that the language defines.

use glisten_caps::{Client, GlslExtension, Stage};

use crate::dialect::{Dialect, Gate, NEVER};
use crate::{Profile, WebGl};

/// Only WebGL has this extension. It opens nothing here, since `gl_FragData` always has all its elements.
pub(super) const WEBGL_DRAW_BUFFERS: &str = "GL_EXT_draw_buffers";

pub(super) fn value(dialect: &Dialect, name: &str) -> Option<u32> {
    // Every name of a shader comes here, and few go further.
    if !matches!(
        name.as_bytes(),
        [b'G', b'L', b'_', ..] | b"__VERSION__" | b"VULKAN"
    ) {
        return None;
    }
    let dialect = &match dialect.webgl {
        Some(WebGl::Lenient(number)) => dialect.as_essl(number),
        _ => *dialect,
    };
    let version = dialect.version;
    match name {
        "__VERSION__" => Some(version.number.into()),
        "VULKAN" if dialect.webgl.is_some() => None,
        WEBGL_DRAW_BUFFERS => dialect.webgl.map(|_| 1),
        "VULKAN" => dialect.is_vulkan().then_some(100),
        "GL_SPIRV" => (dialect.client == Some(Client::OpenGl)).then_some(100),
        "GL_ES" => version.is_es().then_some(1),
        "GL_es_profile" => {
            (version.is_es() && version.number >= 300 && dialect.client.is_none()).then_some(1)
        }
        "GL_FRAGMENT_PRECISION_HIGH" => (version.is_es() || version.number >= 130).then_some(1),
        "GL_core_profile" => (!version.is_es() && version.number >= 150).then_some(1),
        "GL_compatibility_profile" => {
            (version.profile == Profile::Compatibility && version.number >= 150).then_some(1)
        }
        _ if name == stage_macro(dialect.stage) => (!version.is_es()).then_some(1),
        _ => has_macro(dialect, GlslExtension::from_name(name)?).then_some(1),
    }
}

/// The macros whose values are fixed, apart from the names of extensions.
pub(crate) fn predefined_macros(dialect: &Dialect) -> Vec<(&'static str, u32)> {
    let names = [
        "__VERSION__",
        "VULKAN",
        "GL_SPIRV",
        "GL_ES",
        "GL_es_profile",
        "GL_FRAGMENT_PRECISION_HIGH",
        "GL_core_profile",
        "GL_compatibility_profile",
        stage_macro(dialect.stage),
    ];
    let defined = |name| Some((name, value(dialect, name)?));
    names.into_iter().filter_map(defined).collect()
}

/// Whether an extension's name is a macro. Shaders choose their code by these, so they are glslang's
/// even where that accepts an extension without defining its macro.
fn has_macro(dialect: &Dialect, extension: GlslExtension) -> bool {
    use GlslExtension::*;
    let gate = match extension {
        // A driver defines these, and a shader that is only checked is meant for one.
        AMD_shader_early_and_late_fragment_tests
        | ARB_arrays_of_arrays
        | ARB_draw_buffers
        | ARB_shader_atomic_counter_ops
        | ARB_shader_clock
        | ARB_shader_subroutine
        | ARB_shader_viewport_layer_array
        | ARB_shading_language_include
            if dialect.client.is_some() =>
        {
            return false;
        }
        ARM_shader_core_builtins
        | EXT_draw_instanced
        | EXT_expect_assume
        | EXT_long_vector
        | EXT_opacity_micromap
        | EXT_opacity_micromap_ray_query_mode
        | EXT_shader_tile_image
        | EXT_texture_shadow_lod
        | KHR_memory_scope_semantics
        | KHR_shader_subgroup_rotate
        | NVX_multiview_per_view_attributes
        | NV_cluster_acceleration_structure
        | NV_cooperative_vector
        | NV_displacement_micromap
        | NV_linear_swept_spheres
        | NV_push_constant_bank
        | NV_shader_atomic_fp16_vector
        | NV_stereo_view_rendering => return false,
        ARM_tensors | ARM_tensors_bfloat16 | ARM_tensors_float_e4m3 | ARM_tensors_float_e5m2 => {
            Gate::since(460, NEVER)
        }
        EXT_nontemporal_keyword => Gate::since(460, 320),
        EXT_device_group
        | EXT_maximal_reconvergence
        | EXT_multiview
        | EXT_null_initializer
        | EXT_subgroup_uniform_control_flow
        | NV_shader_sm_builtins => Gate::since(140, 310),
        OVR_multiview | OVR_multiview2 => Gate::since(330, 300),
        EXT_optional_input_attachment_index => Gate::since(140, 300),
        EXT_texture_offset_non_const => Gate::since(130, 300),
        NV_shader_noperspective_interpolation => Gate::since(NEVER, 300),
        EXT_descriptor_heap
        | EXT_fragment_shading_rate
        | EXT_shader_integer_mix
        | EXT_shader_non_constant_global_initializers
        | EXT_split_barrier
        | EXT_structured_descriptor_heap
        | EXT_terminate_invocation
        | GLISTEN_capabilities
        | GOOGLE_cpp_style_line_directive
        | GOOGLE_include_directive
        | KHR_blend_equation_advanced
        | QCOM_cooperative_matrix_conversion
        | QCOM_image_processing
        | QCOM_image_processing2
        | QCOM_image_processing3
        | QCOM_multiple_wait_queues
        | QCOM_tile_shading => Gate::OPEN,
        ARB_bindless_texture if dialect.client.is_some() => return false,
        ANDROID_extension_pack_es31a
        | EXT_YUV_target
        | EXT_blend_func_extended
        | EXT_conservative_depth
        | EXT_frag_depth
        | EXT_geometry_point_size
        | EXT_geometry_shader
        | EXT_gpu_shader5
        | EXT_primitive_bounding_box
        | EXT_shader_implicit_conversions
        | EXT_shader_io_blocks
        | EXT_shader_texture_lod
        | EXT_shadow_samplers
        | EXT_tessellation_point_size
        | EXT_tessellation_shader
        | EXT_texture_buffer
        | EXT_texture_cube_map_array => Gate::since(NEVER, 100),
        _ if extension.name().starts_with("GL_OES_") => Gate::since(NEVER, 100),
        _ => Gate::since(110, NEVER),
    };
    dialect.allows(&gate)
}

/// No specification has these, but shaders written for glslang test them.
fn stage_macro(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "GL_VERTEX_SHADER",
        Stage::TessControl => "GL_TESSELLATION_CONTROL_SHADER",
        Stage::TessEvaluation => "GL_TESSELLATION_EVALUATION_SHADER",
        Stage::Geometry => "GL_GEOMETRY_SHADER",
        Stage::Task => "GL_TASK_SHADER_EXT",
        Stage::Mesh => "GL_MESH_SHADER_EXT",
        Stage::Fragment => "GL_FRAGMENT_SHADER",
        Stage::Compute => "GL_COMPUTE_SHADER",
        Stage::Raygen => "GL_RAY_GENERATION_SHADER_EXT",
        Stage::Intersection => "GL_INTERSECTION_SHADER_EXT",
        Stage::AnyHit => "GL_ANY_HIT_SHADER_EXT",
        Stage::ClosestHit => "GL_CLOSEST_HIT_SHADER_EXT",
        Stage::Miss => "GL_MISS_SHADER_EXT",
        Stage::Callable => "GL_CALLABLE_SHADER_EXT",
    }
}
