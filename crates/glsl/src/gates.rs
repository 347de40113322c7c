//! Gates and sets of stages that the keywords, layout ids, variables and their checks share.

use glisten_caps::{GlslExtension::*, Stages};

use crate::dialect::{Apis, Gate, NEVER};

pub const TESSELLATION_STAGES: Stages = Stages::TessControl.or(Stages::TessEvaluation);
/// The stages whose outputs can be captured or rasterized one vertex at a time.
pub const LAST_VERTEX_STAGES: Stages = Stages::Vertex
    .or(Stages::TessEvaluation)
    .or(Stages::Geometry);
pub const VERTEX_STAGES: Stages = LAST_VERTEX_STAGES.or(Stages::TessControl);
pub const MESH_STAGES: Stages = Stages::Task.or(Stages::Mesh);
pub const HIT_STAGES: Stages = Stages::AnyHit.or(Stages::ClosestHit);
pub const OBJECT_STAGES: Stages = HIT_STAGES.or(Stages::Intersection);
pub const TRAVERSAL_STAGES: Stages = OBJECT_STAGES.or(Stages::Miss);
pub const TRACING_STAGES: Stages = Stages::Raygen.or(Stages::ClosestHit).or(Stages::Miss);
pub const RAY_STAGES: Stages = TRAVERSAL_STAGES.or(Stages::Raygen).or(Stages::Callable);

pub const DESKTOP: Gate = Gate::since(110, NEVER);
pub const MODERN: Gate = Gate::since(450, 310);
/// What only the compatibility profile has kept.
pub const LEGACY: Gate = DESKTOP.until(140, NEVER);
pub const VULKAN: Gate = Gate::OPEN.for_apis(Apis::Vulkan);
pub const CAPABILITIES: Gate = Gate::extension(&[GLISTEN_capabilities]);
pub const FRAGMENT: Gate = Gate::OPEN.in_stages(Stages::Fragment);
pub const GEOMETRY: Gate = Gate::OPEN.in_stages(Stages::Geometry);
pub const WORKGROUP: Gate = Gate::since(430, 310)
    .or(&[ARB_compute_shader])
    .in_stages(Stages::WORKGROUP);
pub const PACK_420: Gate = Gate::since(420, NEVER).or(&[ARB_shading_language_420pack]);
/// Qualifiers in any order, several `layout`s on one declaration, and `binding`.
pub const FREE_QUALIFIERS: Gate = Gate::since(420, 310).or(&[ARB_shading_language_420pack]);
pub const ENHANCED_LAYOUTS: Gate = Gate::since(440, NEVER).or(&[ARB_enhanced_layouts]);
pub const IO_BLOCKS: Gate = Gate::since(150, 320).or(&[
    EXT_shader_io_blocks,
    OES_shader_io_blocks,
    EXT_geometry_shader,
    OES_geometry_shader,
    EXT_tessellation_shader,
    OES_tessellation_shader,
]);
pub const FRAGMENT_COORDINATES: Gate = Gate::since(150, NEVER)
    .or(&[ARB_fragment_coord_conventions])
    .in_stages(Stages::Fragment);
pub const CONSERVATIVE_DEPTH: Gate = Gate::since(420, NEVER)
    .or(&[ARB_conservative_depth, EXT_conservative_depth])
    .in_stages(Stages::Fragment);
pub const BINDLESS: Gate = Gate::extension(&[ARB_bindless_texture]);
pub const MESH_NV: Gate = Gate::extension(&[NV_mesh_shader]);
pub const MESH_EXT: Gate = Gate::extension(&[EXT_mesh_shader]);
pub const RAY_NV: Gate = Gate::extension(&[NV_ray_tracing]);
pub const RAY_EXT: Gate = Gate::extension(&[EXT_ray_tracing]);
pub const STRUCTURED_HEAP: Gate =
    Gate::extension(&[EXT_structured_descriptor_heap]).for_apis(Apis::Vulkan);
/// Functions as arguments, and conversions that change what a cooperative matrix is for.
pub const MATRIX_OPERATIONS: Gate =
    Gate::extension(&[NV_cooperative_matrix2, EXT_cooperative_matrix_maintenance1]);
pub const INTRINSICS: Gate = Gate::extension(&[EXT_spirv_intrinsics]);
