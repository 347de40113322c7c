//! `debugPrintfEXT` and the sanitizer in the stages between vertices and fragments.

use glisten_caps::Stage::{self, *};
use glisten_device::state::Topology;
use glisten_device::{Descriptor, Log};

use crate::Canvas;

/// In each, `@` stands for a statement that has the `uint` called `own`.
const PATCHES: &[(Stage, &str)] = &[
    (Vertex, "void main() { gl_Position = vec4(0, 0, 0, 1); }"),
    (
        TessControl,
        "layout(vertices = 2) out;
        void main() { gl_TessLevelOuter = float[](1, 1, 1, 1); uint own = gl_InvocationID; @ }",
    ),
    (
        TessEvaluation,
        "layout(isolines) in;
        void main() { gl_Position = vec4(0, 0, 0, 1); uint own = uint(gl_TessCoord.x); @ }",
    ),
    (
        Geometry,
        "layout(lines, invocations = 2) in; layout(points, max_vertices = 1) out;
        void main() { uint own = gl_InvocationID; @ }",
    ),
];
const MESHES: &[(Stage, &str)] = &[
    (
        Task,
        "layout(local_size_x = 2) in;
        void main() { uint own = gl_LocalInvocationIndex; @ EmitMeshTasksEXT(1, 1, 1); }",
    ),
    (
        Mesh,
        "layout(local_size_x = 2) in; layout(points, max_vertices = 1, max_primitives = 1) out;
        void main() { uint own = gl_LocalInvocationIndex; @ SetMeshOutputsEXT(0, 0); }",
    ),
];

/// Has one stage run a statement, for two invocations.
fn run(stage: Stage, statement: &str, sanitize: bool) -> Log {
    let chain = if matches!(stage, Task | Mesh) {
        MESHES
    } else {
        PATCHES
    };
    let fill = |&(own, text): &(Stage, &str)| {
        let body = text.replace('@', if own == stage { statement } else { "" });
        let extension = match own {
            Task | Mesh => "#extension GL_EXT_mesh_shader : require",
            _ => "",
        };
        format!("{extension}\nlayout(binding = 0) buffer Words {{ uint words[]; }};\n{body}")
    };
    let texts: Vec<String> = chain.iter().map(fill).collect();
    let sources: Vec<(Stage, &str)> = chain
        .iter()
        .zip(&texts)
        .map(|(each, text)| (each.0, &text[..]))
        .collect();
    let mut canvas = Canvas::new(1, Topology::PatchList);
    canvas.options.sanitize = sanitize;
    canvas.descriptor = Some(Descriptor::Buffer(canvas.device.adopt(vec![0; 4])));
    canvas.draw(&sources, 1).1
}

/// Each with what the sanitizer calls its second invocation.
const STAGES: [(Stage, &str); 5] = [
    (TessControl, "invocation 1 of patch 0"),
    (TessEvaluation, "vertex 1 of tessellated patch 0"),
    (Geometry, "invocation 1 for primitive 0"),
    (Task, "invocation (1, 0, 0)"),
    (Mesh, "invocation (1, 0, 0)"),
];

#[test]
fn each_stage_prints() {
    for (stage, _) in STAGES {
        for sanitize in [false, true] {
            let log = run(stage, r#"debugPrintfEXT("number %u", own);"#, sanitize);
            assert_eq!(log.printed, "number 0\nnumber 1\n", "{stage:?}");
            assert!(log.findings.is_empty(), "{stage:?}: {:?}", log.findings);
        }
    }
}

#[test]
fn the_sanitizer_names_the_invocation_at_fault_in_each_stage() {
    let faults = [
        ("words[own] = 1;", "out of bounds"),
        (
            "uint unset; if (own == 1 && unset > 0) words[0] = 1;",
            "uninitialized",
        ),
        ("words[0] = own;", "data race"),
    ];
    for (stage, name) in STAGES {
        for (statement, kind) in faults {
            let findings = run(stage, statement, true).findings;
            let said = format!("{findings:?}");
            assert!(
                findings.len() == 1 && said.contains(kind) && said.contains(name),
                "{stage:?}: {said}"
            );
        }
    }
}
