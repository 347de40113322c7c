//! Completes a linked stage's interface: what only the whole stage can check or size.

mod gathered;

pub use gathered::unify_gathered_blocks;

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::{GlslExtension, Stage};

use glisten_grammar::BuiltIn;

use crate::Options;
use crate::limits::Limit;
use crate::tree::*;

pub fn finish(program: &mut Program, options: &Options, diagnostics: &mut Vec<Diagnostic>) {
    size_arrays(program);
    let mut problems = Vec::new();
    if !options.is_library {
        check_stage_layout(program, &mut problems);
    }
    check_singletons(program, &mut problems);
    check_captures(program, options, &mut problems);
    check_outputs(program, options, &mut problems, diagnostics);
    let entry = program
        .entry
        .map_or(Span::NONE, |id| program.functions[id].span);
    diagnostics.extend(problems.into_iter().map(|(span, message)| {
        Code::Link.error(if span.is_none() { entry } else { span }, message)
    }));
}

type Problems = Vec<(Span, String)>;

/// An array declared without a size is as long as its constant indices need.
fn size_arrays(program: &mut Program) {
    fn sized(program: &mut Program, ty: Ty, length: u32) -> Ty {
        let Some(array) = program.types.as_array(ty) else {
            return ty;
        };
        let element = sized(program, array.element, length);
        let length = array.length.unwrap_or_else(|| {
            program.module.u32(if length == RUN_TIME_LENGTH {
                1
            } else {
                length.max(1)
            })
        });
        program.types.array(element, Some(length))
    }
    for id in program.vars.ids() {
        let Var {
            ty,
            implicit_length,
            qualifiers: Qualifiers { storage, .. },
            ..
        } = program.vars[id];
        let may_run = |length| {
            length == RUN_TIME_LENGTH && matches!(storage, Storage::Uniform | Storage::Buffer)
        };
        let is_heap = program.vars[id]
            .qualifiers
            .layout(Layout::DescriptorHeap)
            .is_some();
        if matches!(ty, Ty::Array(_)) && !may_run(implicit_length) && !is_heap {
            program.vars[id].ty = sized(program, ty, implicit_length);
        }
        let Ty::Struct(block) = program.types.without_arrays(ty) else {
            continue;
        };
        let count = if program.types.structs[block].is_block {
            program.types.structs[block].fields.len()
        } else {
            0
        };
        for index in 0..count {
            let Field {
                ty,
                implicit_length,
                ..
            } = program.types.structs[block].fields[index];
            if !(index + 1 == count && (storage.is_open_ended() || may_run(implicit_length))) {
                let ty = sized(program, ty, implicit_length);
                program.types.structs[block].fields[index].ty = ty;
                let plain = program.plain(ty);
                if let glisten_ir::TypeKind::Struct(id) = program
                    .module
                    .types
                    .kind(program.types.structs[block].plain)
                {
                    program.module.types.structs[id].members[index].ty = plain;
                }
            }
        }
    }
}

fn check_stage_layout(program: &Program, problems: &mut Problems) {
    const INPUT: (&[Layout], &str) = (Layout::INPUT_PRIMITIVES, "an input primitive");
    const OUTPUT: (&[Layout], &str) = (Layout::OUTPUT_PRIMITIVES, "an output primitive");
    const VERTICES: (&[Layout], &str) = (&[Layout::MaxVertices], "`max_vertices`");
    let stage = program.dialect.stage;
    let needed: &[(&[Layout], &str)] = match stage {
        Stage::TessControl => &[(&[Layout::Vertices], "`vertices`")],
        Stage::TessEvaluation => &[INPUT],
        Stage::Geometry if program.is_passthrough() => &[INPUT],
        Stage::Geometry => &[INPUT, OUTPUT, VERTICES],
        Stage::Fragment
            if program
                .stage_layout
                .layout(Layout::PostDepthCoverage)
                .is_some()
                && !program
                    .extensions_used
                    .contains(GlslExtension::ARB_post_depth_coverage) =>
        {
            &[(
                &[Layout::EarlyFragmentTests],
                "`early_fragment_tests` beside `post_depth_coverage`",
            )]
        }
        Stage::Mesh => &[
            OUTPUT,
            VERTICES,
            (&[Layout::MaxPrimitives], "`max_primitives`"),
        ],
        _ => &[],
    };
    for (_, what) in needed
        .iter()
        .filter(|(ids, _)| program.stage_layout.last_of(ids).is_none())
    {
        problems.push((
            Span::NONE,
            format!("the {} stage needs a layout with {what}", stage.name()),
        ));
    }
    let primitive = program.stage_layout.last_of(Layout::OUTPUT_PRIMITIVES);
    for var in program
        .globals
        .iter()
        .map(|&id| &program.vars[id])
        .filter(|var| var.used)
    {
        let wanted = match var.qualifiers.built_in.and_then(|row| row.built_in) {
            Some(BuiltIn::PrimitivePointIndicesEXT) => Layout::OutputPoints,
            Some(BuiltIn::PrimitiveLineIndicesEXT) => Layout::OutputLines,
            Some(BuiltIn::PrimitiveTriangleIndicesEXT) => Layout::OutputTriangles,
            _ => continue,
        };
        if primitive.is_some_and(|primitive| primitive != wanted) {
            problems.push((
                var.span,
                format!(
                    "these indices need the output primitive `{}`",
                    wanted.row().name
                ),
            ));
        }
    }
}

/// The kinds of global of which a stage has at most one.
fn check_singletons(program: &Program, problems: &mut Problems) {
    let has_banks = program
        .extensions_used
        .contains(GlslExtension::NV_push_constant_bank);
    let mut seen = Vec::new();
    let mut shared = None;
    for var in program.globals.iter().map(|&id| &program.vars[id]) {
        let qualifiers = &var.qualifiers;
        let kind = match qualifiers.storage {
            Storage::Uniform if qualifiers.layout(Layout::PushConstant).is_some() && !has_banks => {
                "block of push constants"
            }
            Storage::Buffer if qualifiers.layout(Layout::ShaderRecord).is_some() => "shader record",
            Storage::In | Storage::Out if qualifiers.has(Flag::PerTask) => "`taskNV` block",
            Storage::TaskPayload => "task payload",
            Storage::Shared => {
                let is_block = program.is_block(var.ty);
                if *shared.get_or_insert(is_block) != is_block {
                    problems.push((
                        var.span,
                        "`shared` variables must be all inside blocks or all outside".into(),
                    ));
                }
                continue;
            }
            _ => continue,
        };
        if seen.contains(&kind) {
            problems.push((var.span, format!("a stage has at most one {kind}")));
        }
        seen.push(kind);
    }
}

fn check_captures(program: &Program, options: &Options, problems: &mut Problems) {
    let most = options
        .resource_limits
        .count(Limit::MaxTransformFeedbackInterleavedComponents)
        .saturating_mul(4);
    for (buffer, capture) in &program.captures {
        let stride = capture.stride();
        let align = capture.align;
        let problem = match stride {
            _ if stride < capture.end => format!("at least {}, to hold its outputs", capture.end),
            _ if !stride.is_multiple_of(if align == 0 { 4 } else { align }) => {
                format!("a multiple of {}", align.max(4))
            }
            _ if stride > most => format!("at most {most}"),
            _ => continue,
        };
        let span = capture.stride.map_or(Span::NONE, |item| item.span);
        problems.push((
            span,
            format!("the stride of transform feedback buffer {buffer} must be {problem}"),
        ));
    }
}

fn check_outputs(
    program: &Program,
    options: &Options,
    problems: &mut Problems,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let outputs = || {
        program
            .globals
            .iter()
            .map(|&id| &program.vars[id])
            .filter(|var| var.qualifiers.storage == Storage::Out)
    };
    let own = || outputs().filter(|var| var.role == Role::Global);
    if program.dialect.stage == Stage::Fragment
        && program.dialect.version.is_es()
        && own().count() > 1
    {
        let adrift = own().find(|var| var.qualifiers.layout(Layout::Location).is_none());
        problems.extend(adrift.map(|var| {
            (
                var.span,
                "with several fragment outputs, each needs a location".into(),
            )
        }));
    }
    let blocks = outputs().filter_map(|var| {
        program
            .types
            .as_struct(program.types.without_arrays(var.ty))
    });
    let used: Vec<_> = blocks
        .flat_map(|block| &block.fields)
        .filter(|field| field.used && field.qualifiers.built_in.is_some())
        .collect();
    let length = |name| {
        used.iter()
            .find(|field| program.name(field.name) == name)
            .map_or(0, |field| program.flat_length(field.ty))
    };
    let distances = length("gl_ClipDistance") + length("gl_CullDistance");
    if distances > 0 && length("gl_ClipVertex") > 0 {
        problems.push((
            Span::NONE,
            "a shader cannot use both `gl_ClipVertex` and clip or cull distances".into(),
        ));
    }
    let most = options
        .resource_limits
        .count(Limit::MaxCombinedClipAndCullDistances);
    // The device's limit decides, and glslang leaves the matter to it.
    if distances > most
        && let Some(entry) = program.entry
    {
        let message = format!("a device may allow only {most} clip and cull distances together");
        diagnostics.push(Code::DeviceLimit.warning(program.functions[entry].span, message));
    }
}
