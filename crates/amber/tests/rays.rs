//! Printing and the sanitizer, across the shaders of a ray tracing pipeline.

use std::path::Path;

use glisten_amber::{Options, Report, Verdict, run};

/// Traces two rays, which miss.
fn trace(raygen: &str, miss: &str, sanitize: bool) -> Report {
    let head = "GLSL TARGET_ENV vulkan1.2
#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_debug_printf : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Out { uint words[]; };
#define TRACE(index, t_max) traceRayEXT(scene, 0, 255, 0, 0, index, vec3(0), 1.0, vec3(1), t_max, 0)";
    let script = format!(
        "#!amber
SHADER ray_generation rays {head}
layout(location = 0) rayPayloadEXT uint payload;
void main() {{ uint id = gl_LaunchIDEXT.x; {raygen} }}
END
SHADER miss sky {head}
layout(location = 0) rayPayloadInEXT uint payload;
void main() {{ uint id = gl_LaunchIDEXT.x; {miss} }}
END
ACCELERATION_STRUCTURE TOP_LEVEL scene
END
BUFFER words DATA_TYPE uint32 SIZE 2 FILL 0
PIPELINE raytracing whole
  BIND ACCELERATION_STRUCTURE scene DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 1
  SHADER_GROUP start rays
  SHADER_GROUP misses sky
  SHADER_BINDING_TABLE raygen start END
  SHADER_BINDING_TABLE miss misses END
END
RUN whole RAYGEN raygen MISS miss 2 1 1
"
    );
    let mut options = Options::default();
    options.executor.sanitize = sanitize;
    run(Path::new("rays.amber"), script.into(), &options)
}

#[test]
fn an_invocation_prints_in_order_through_its_shaders() {
    let raygen =
        r#"debugPrintfEXT("from %u", id); TRACE(0, 2.0); debugPrintfEXT("got %u", payload);"#;
    let miss = r#"payload = 7 + id; debugPrintfEXT("miss at %.1f", gl_RayTmaxEXT);"#;
    for sanitize in [false, true] {
        let report = trace(raygen, miss, sanitize);
        assert_eq!(report.verdict, Verdict::Passed, "{:?}", report.diagnostics);
        assert_eq!(
            report.printed,
            "from 0\nmiss at 2.0\ngot 7\nfrom 1\nmiss at 2.0\ngot 8\n"
        );
    }
}

#[test]
fn the_sanitizer_sees_through_calls() {
    let cases = [
        ("words[id] = 1; TRACE(0, 2.0);", "words[id]++;", ""),
        (
            "words[id] = 1; TRACE(0, 2.0);",
            "payload = words[1 - id];",
            "data race on `words`",
        ),
        (
            "TRACE(0, 2.0);",
            "words[id + 1] = 1;",
            "in the invocation with the launch id (1, 0, 0)",
        ),
        ("TRACE(0, 0.5);", "", "tMin <= tMax"),
        (
            "TRACE(id, 2.0);",
            "",
            "past the end of its shader binding table",
        ),
        (
            "payload = 0; TRACE(0, 2.0);",
            "if (payload++ == 0) TRACE(0, 2.0);",
            "recurses more deeply",
        ),
    ];
    for (raygen, miss, expected) in cases {
        let found = trace(raygen, miss, true).diagnostics;
        assert_eq!(found.len(), usize::from(!expected.is_empty()), "{found:?}");
        assert!(
            found.iter().all(|each| each.message.contains(expected)),
            "{found:?}"
        );
    }
}

#[test]
fn endless_recursion_is_an_error() {
    let report = trace("TRACE(0, 2.0);", "TRACE(0, 2.0); TRACE(0, 2.0);", false);
    assert!(report.diagnostics[0].message.contains("the limit is 256"));
}
