//! The entry point with its execution modes, and the module's header.

use glisten_caps::{Atom, AtomSet, Client, GlslExtension, Stage, Stages};
use glisten_grammar::{
    BuiltIn, Capability, ExecutionMode, ExecutionModel, Extension, Kind, SourceLanguage,
};
use glisten_ir::{Attributes, EntryPoint, FuncId, GlobalId, Module, Scalar};

use super::Shared;
use crate::gates::RAY_STAGES;
use crate::tree::numeric_types::arithmetic_gate;
use crate::tree::*;

pub(super) fn describe(
    shared: &Shared,
    module: &mut Module,
    function: FuncId,
    interface: Vec<GlobalId>,
) {
    let program = shared.program;
    let stage = shared.program.dialect.stage;
    let has_tile_rate = program.stage_layout.last_of(&Layout::TILE_RATES).is_some();
    let workgroup_size = (Stages::WORKGROUP.contains(stage) && !has_tile_rate)
        .then(|| program.workgroup.map(|mut axis| axis.constant(module)));
    let name = module.names.intern(&shared.options.entry_name);
    module.functions[function].name = Some(name);
    let model = match stage {
        Stage::Task
            if !program
                .extensions_used
                .contains(GlslExtension::EXT_mesh_shader) =>
        {
            ExecutionModel::TaskNV
        }
        Stage::Mesh
            if !program
                .extensions_used
                .contains(GlslExtension::EXT_mesh_shader) =>
        {
            ExecutionModel::MeshNV
        }
        _ => stage.model(),
    };
    module.entry_points.push(EntryPoint {
        name,
        stage,
        model,
        function,
        modes: modes(program),
        workgroup_size,
        interface,
    });
    if program
        .stage_layout
        .layout(Layout::PrimitiveCulling)
        .is_some()
    {
        module.header.declared.insert(Atom::capability(
            Capability::RayTraversalPrimitiveCullingKHR,
        ));
    }
}

pub(super) fn describe_source(program: &Program, module: &mut Module) {
    let dialect = program.dialect;
    module.header.preferred = preferred(program);
    let narrow = [
        Scalar::I8,
        Scalar::U8,
        Scalar::I16,
        Scalar::U16,
        Scalar::F16,
    ]
    .into_iter();
    module.header.only_stored = narrow
        .filter(|&scalar| !dialect.allows(arithmetic_gate(scalar)))
        .collect();
    let language = if dialect.version.is_es() {
        SourceLanguage::ESSL
    } else {
        SourceLanguage::GLSL
    };
    module.header.language = Some((language, dialect.version.number.into()));
    module.header.source_extensions = program
        .extensions_used
        .iter()
        .map(|e| module.names.intern(e.name()))
        .collect();
}

/// Where SPIR-V offers a feature under several names, a shader gets the one that goes with the
/// extension that it enabled, since that is the one its application has asked the driver for.
fn preferred(program: &Program) -> AtomSet {
    use GlslExtension::*;
    let mut atoms = AtomSet::EMPTY;
    let mut prefer = |extension: Extension| {
        atoms.insert(Atom::extension(extension));
        let rows = Kind::Capability
            .enumerants()
            .iter()
            .filter(|row| row.availability.extensions.contains(&extension));
        for row in rows {
            atoms.insert_with_implied(Atom::capability(Capability(row.value)));
        }
    };
    if RAY_STAGES.contains(program.dialect.stage)
        && !program.extensions_used.contains(NV_ray_tracing)
    {
        prefer(Extension::SPV_KHR_ray_tracing);
    }
    if program.use_storage_buffer || program.extensions_used.contains(EXT_descriptor_heap) {
        prefer(Extension::SPV_KHR_storage_buffer_storage_class);
    }
    let mut core = Vec::new();
    for extension in program.extensions_used.iter() {
        match extension {
            EXT_ray_tracing => prefer(Extension::SPV_KHR_ray_tracing),
            EXT_ray_query => prefer(Extension::SPV_KHR_ray_query),
            EXT_fragment_shader_barycentric => {
                prefer(Extension::SPV_KHR_fragment_shader_barycentric)
            }
            ARB_shader_ballot => prefer(Extension::SPV_KHR_shader_ballot),
            ARB_shader_viewport_layer_array => {
                prefer(Extension::SPV_EXT_shader_viewport_index_layer)
            }
            NV_shading_rate_image => prefer(Extension::SPV_NV_shading_rate),
            KHR_shader_subgroup_basic => core.extend([
                Capability::GroupNonUniform,
                Capability::GroupNonUniformBallot,
            ]),
            _ => {
                if let Some(namesake) =
                    Extension::from_name(&extension.name().replacen("GL", "SPV", 1))
                {
                    prefer(namesake);
                }
            }
        }
    }
    let core = core
        .into_iter()
        .chain([Capability::ShaderLayer, Capability::ShaderViewportIndex]);
    for capability in core {
        atoms.insert(Atom::capability(capability));
    }
    atoms
}

fn modes(program: &Program) -> Attributes<ExecutionMode> {
    let mut modes = program.modes.clone();
    let layout = &program.stage_layout;
    for item in layout
        .layout
        .iter()
        .filter(|item| item.id != Layout::DepthAny)
    {
        if let LayoutEffect::Mode(mode) | LayoutEffect::ModeOf(_, mode) = item.id.row().effect {
            modes.add(mode, &[item.value][..item.id.row().takes_value.into()]);
        }
    }
    let lacks = |ids| layout.last_of(ids).is_none();
    let writes = |built_in| {
        let mut globals = program.globals.iter().map(|&id| &program.vars[id]);
        globals.any(|var| {
            var.written
                && var
                    .qualifiers
                    .built_in
                    .is_some_and(|row| row.built_in == Some(built_in))
        })
    };
    let mut add = |condition: bool, mode, values: &[u32]| {
        if condition {
            modes.add(mode, values);
        }
    };
    add(!program.captures.is_empty(), ExecutionMode::Xfb, &[]);
    match program.dialect.stage {
        Stage::TessEvaluation => {
            add(lacks(Layout::SPACINGS), ExecutionMode::SpacingEqual, &[]);
            add(lacks(Layout::WINDINGS), ExecutionMode::VertexOrderCcw, &[]);
        }
        Stage::Geometry => {
            add(
                lacks(&[Layout::Invocations]),
                ExecutionMode::Invocations,
                &[1],
            );
            // A passthrough shader emits the primitive that it is given.
            let count = layout
                .last_of(Layout::INPUT_PRIMITIVES)
                .map_or(1, Layout::vertex_count);
            let (primitive, count) = match count {
                1 => (ExecutionMode::OutputPoints, 1),
                2 | 4 => (ExecutionMode::OutputLineStrip, 2),
                _ => (ExecutionMode::OutputTriangleStrip, 3),
            };
            add(lacks(Layout::OUTPUT_PRIMITIVES), primitive, &[]);
            add(
                lacks(&[Layout::MaxVertices]),
                ExecutionMode::OutputVertices,
                &[count],
            );
        }
        Stage::Fragment => {
            let is_lower =
                program.dialect.client == Some(Client::OpenGl) && lacks(&[Layout::OriginUpperLeft]);
            add(
                true,
                if is_lower {
                    ExecutionMode::OriginLowerLeft
                } else {
                    ExecutionMode::OriginUpperLeft
                },
                &[],
            );
            add(
                writes(BuiltIn::FragDepth),
                ExecutionMode::DepthReplacing,
                &[],
            );
            add(
                writes(BuiltIn::FragStencilRefEXT),
                ExecutionMode::StencilRefReplacingEXT,
                &[],
            );
            let implies_early = program
                .extensions_used
                .contains(GlslExtension::ARB_post_depth_coverage);
            add(
                implies_early && !lacks(&[Layout::PostDepthCoverage]),
                ExecutionMode::EarlyFragmentTests,
                &[],
            );
        }
        _ => {
            let rates = Layout::TILE_RATES.map(|id| layout.layout(id).unwrap_or(1));
            add(
                !lacks(&Layout::TILE_RATES),
                ExecutionMode::TileShadingRateQCOM,
                &rates,
            );
        }
    }
    modes
}
