//! The entry points of HLSL's geometry, tessellation, mesh and ray tracing stages.

use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, ExecutionMode as Mode, StorageClass as Class};
use glisten_ir::*;

use super::Group;
use super::varyings::Rate;
use crate::edit::*;
use crate::legalize::hull::{Domain, Tessellation};
use crate::shader::{Shader, Signature};
use crate::support::{Legal, refuse};

/// A geometry shader's input primitives, each with its word and its count of vertices.
const PRIMITIVES: [(Mode, &str, u32); 5] = [
    (Mode::InputPoints, "point", 1),
    (Mode::InputLines, "line", 2),
    (Mode::Triangles, "triangle", 3),
    (Mode::InputLinesAdjacency, "lineadj", 4),
    (Mode::InputTrianglesAdjacency, "triangleadj", 6),
];

fn input_primitive(shader: &Shader) -> (&'static str, u32) {
    let found = PRIMITIVES
        .iter()
        .find(|entry| shader.entry().modes.has(entry.0));
    found.map_or(("point", 1), |entry| (entry.1, entry.2))
}

/// How many elements the struct of some inputs or outputs has, if it is an array.
pub fn length(shader: &Shader, class: Class, rate: Rate) -> Legal<Option<u32>> {
    let modes = &shader.entry().modes;
    Ok(match (shader.support.stage, class, rate) {
        (Stage::Geometry, Class::Input, _) => Some(input_primitive(shader).1),
        (Stage::TessControl | Stage::TessEvaluation, Class::Input, Rate::Vertex) => {
            Some(Tessellation::of(shader)?.inputs)
        }
        (Stage::Mesh, Class::Output, Rate::Primitive) => modes.literal(Mode::OutputPrimitivesEXT),
        (Stage::Mesh, Class::Output, _) => modes.literal(Mode::OutputVertices),
        _ => None,
    })
}

/// Settles the signatures, and returns the outputs. `alone` are the built-ins that are in no struct.
pub fn finish(shader: &mut Shader, groups: &[Group], alone: &[GlobalId]) -> Legal {
    let stage = shader.support.stage;
    let group = |class, rate| {
        let found = groups
            .iter()
            .find(|group| (group.class, group.rate) == (class, rate));
        found.map(|group| group.global)
    };
    let mut main = Signature {
        attributes: attributes(shader)?,
        ..Signature::default()
    };
    for group in groups {
        let count = length(shader, group.class, group.rate)?.unwrap_or(0);
        let declaration = match (stage, group.class, group.rate) {
            (Stage::Geometry, Class::Input, _) => {
                format!("{} $T $N[{count}]", input_primitive(shader).0)
            }
            (Stage::TessControl, Class::Input, _) => format!("InputPatch<$T, {count}> $N"),
            (_, Class::Input, Rate::Vertex) => format!("const OutputPatch<$T, {count}> $N"),
            (_, Class::Input, _) => "$T $N".into(),
            (Stage::Mesh, _, Rate::Primitive) => format!("out primitives $T $N[{count}]"),
            (Stage::Mesh, ..) => format!("out vertices $T $N[{count}]"),
            _ => continue,
        };
        main.parameters.push((group.global, declaration));
    }
    let module = &shader.module;
    for &id in alone.iter().chain(&shader.entry().interface) {
        let global = &module.globals[id];
        let declaration = match (global.class, semantic(module, &global.decorations)) {
            (Class::Input, Some(semantic)) => format!("$T $N : {semantic}"),
            (Class::Output, Some(_)) => {
                format!(
                    "out indices $T $N[{}]",
                    default_count(module, module.global_type(id)).unwrap_or(1)
                )
            }
            (Class::IncomingRayPayloadKHR | Class::IncomingCallableDataKHR, _) => {
                "inout $T $N".into()
            }
            (Class::HitAttributeKHR, _) if stage != Stage::Intersection => "$T $N".into(),
            (Class::TaskPayloadWorkgroupEXT, _) if stage == Stage::Mesh => {
                "in payload $T $N".into()
            }
            _ => continue,
        };
        if main.parameters.iter().all(|known| known.0 != id) {
            main.parameters.push((id, declaration));
        }
    }
    main.parameters
        .sort_by_key(|&(id, _)| module.globals[id].class == Class::HitAttributeKHR);

    let entry = shader.entry().function;
    if let Some(function) = shader.patch_function {
        let mut parameters = main.parameters.clone();
        parameters.retain(|&(id, _)| {
            built_in(&module.globals[id].decorations) != Some(BuiltIn::InvocationId)
        });
        let output = group(Class::Output, Rate::Patch);
        return_output(&mut shader.module, function, output);
        let signature = Signature {
            attributes: Vec::new(),
            parameters,
            output,
        };
        shader.signatures.insert(function, signature);
    }
    if stage != Stage::Mesh {
        main.output = group(Class::Output, Rate::Vertex);
    }
    match main.output {
        Some(output) if stage == Stage::Geometry => {
            main.parameters.push(append_to_stream(shader, output)?)
        }
        output => return_output(&mut shader.module, entry, output),
    }
    let declared = main.parameters.iter().map(|&(id, _)| id);
    shader.module.entry_points[0].interface.extend(declared);
    shader.signatures.insert(entry, main);
    Ok(())
}

fn return_output(module: &mut Module, function: FuncId, output: Option<GlobalId>) {
    let Some(output) = output else { return };
    build(module, function, |b| {
        before_returns(b, |b, region| {
            let value = b.load(Value::Global(output));
            b.func.regions[region].exit.args = smallvec![value];
        });
        b.func.result = b.module.global_type(output);
    });
}

/// Gives the stream with its declaration.
fn append_to_stream(shader: &mut Shader, output: GlobalId) -> Legal<(GlobalId, String)> {
    let modes = &shader.entry().modes;
    let kind = if modes.has(Mode::OutputPoints) {
        "Point"
    } else if modes.has(Mode::OutputLineStrip) {
        "Line"
    } else {
        "Triangle"
    };
    let module = &mut shader.module;
    if !live_instructions(module).any(|(_, inst)| inst.op == Op::EmitVertex) {
        // DXIL's validator wants each output written.
        return refuse(
            module.functions[module.entry_points[0].function].span,
            "a geometry shader that emits no vertex",
        );
    }
    let stream = add_global(module, "stream", Class::Output, module.global_type(output));
    rewrite_all(module, |b, id| {
        let inst = &mut b.func.insts[id];
        if matches!(inst.op, Op::EmitVertex | Op::EndPrimitive) {
            inst.args = operands(&[stream, output].map(Value::Global));
        }
        Ok(Edit::Keep)
    })?;
    Ok((stream, format!("inout {kind}Stream<$T> $N")))
}

/// Those that no one execution mode stands for.
fn attributes(shader: &Shader) -> Legal<Vec<String>> {
    let has = |mode| shader.entry().modes.has(mode);
    let attribute = |name: &str, value: &str| format!("[{name}(\"{value}\")]");
    let ray_stage = |name| vec![attribute("shader", name)];
    Ok(match shader.support.stage {
        stage @ (Stage::TessControl | Stage::TessEvaluation) => {
            let domain = Tessellation::of(shader)?.domain;
            let mut all = vec![attribute(
                "domain",
                ["isoline", "tri", "quad"][domain as usize],
            )];
            if stage == Stage::TessControl {
                let spacings = [
                    (Mode::SpacingFractionalEven, "fractional_even"),
                    (Mode::SpacingFractionalOdd, "fractional_odd"),
                ];
                let spacing = spacings.iter().find(|entry| has(entry.0));
                let topology = match domain {
                    _ if has(Mode::PointMode) => "point",
                    Domain::Isolines => "line",
                    _ if has(Mode::VertexOrderCw) => "triangle_cw",
                    _ => "triangle_ccw",
                };
                all.push(attribute(
                    "partitioning",
                    spacing.map_or("integer", |entry| entry.1),
                ));
                all.push(attribute("outputtopology", topology));
                all.push(attribute("patchconstantfunc", "$F"));
            }
            all
        }
        Stage::Mesh if has(Mode::OutputLinesEXT) => vec![attribute("outputtopology", "line")],
        Stage::Mesh => vec![attribute("outputtopology", "triangle")],
        Stage::Raygen => ray_stage("raygeneration"),
        Stage::Intersection => ray_stage("intersection"),
        Stage::AnyHit => ray_stage("anyhit"),
        Stage::ClosestHit => ray_stage("closesthit"),
        Stage::Miss => ray_stage("miss"),
        Stage::Callable => ray_stage("callable"),
        _ => Vec::new(),
    })
}
