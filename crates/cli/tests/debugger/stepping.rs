//! Where the debugger stops.

use super::*;

#[test]
fn it_stops_in_a_called_function_of_one_invocation_in_each_language() {
    let folder = scales();
    folder.ok("compile -g scale.comp -o lines.spv");
    folder.ok("compile -gVS scale.comp -o described.spv");
    for (program, source, vector) in [
        ("scale.comp", "scale.comp", "vec2"),
        ("scale.hlsl", "scale.hlsl", "float2"),
        ("scale.slang", "scale.slang", "float2"),
        ("lines.spv", "scale.comp", "vec2"),
        ("described.spv", "scale.comp", "vec2"),
    ] {
        let mut client = debug(&folder, program, source, sixth(), json!([{ "line": 9 }]));
        assert_eq!(client.stopped(), "scale:9 main:14", "{program}");
        let mut locals = client.locals(0);
        // Without scopes, the loop's variable stays.
        locals.retain(|it| program != "lines.spv" || it != "int i = 6");
        let v = format!("{vector} v = (6.0, 0.5)");
        assert_eq!(
            locals,
            [&v, "int times = 6", "float sum = 3.0"],
            "{program}"
        );
        assert!(
            client.locals(1).ends_with(&["uint id = 6".into(), v]),
            "{program}"
        );
        client.resume("continue");
        assert_eq!(client.exit_code(), 0);
        assert!(
            client
                .output
                .contains("[0.0, 3.0, 6.0, 9.0, 12.0, 15.0, 18.0, 21.0]"),
            "{}",
            client.output
        );
    }
}

#[test]
fn steps_go_in_over_and_out() {
    let folder = scales();
    for file in ["scale.comp", "scale.hlsl", "scale.slang"] {
        let configuration = json!({ "workgroup": [0], "invocation": [1], "stopOnEntry": true });
        let mut client = debug(&folder, file, file, configuration, json!([]));
        assert_eq!(client.stopped(), "main:12");
        for (command, stack) in [
            ("next", "main:13"),
            ("stepIn", "main:14"),
            ("stepIn", "scale:5 main:14"),
            ("next", "scale:6 main:14"),
            ("next", "scale:7 main:14"),
            ("next", "scale:6 main:14"),
            // Its neighbours have more turns to take.
            ("next", "scale:9 main:14"),
            ("stepOut", "main:14"),
            ("next", "main:15"),
            ("next", "main:15"),
        ] {
            assert_eq!(client.step(command), stack, "{file}");
        }
        assert_eq!(client.stop["description"], "The shader ends here.");
        assert_eq!(client.watch("data[id]"), "3.0");
        client.resume("next");
        assert_eq!(client.exit_code(), 0);
    }
}

#[test]
fn the_other_invocations_are_threads() {
    let folder = scales();
    let breakpoint = json!([{ "line": 7, "condition": "i == 2 && times < 4" }]);
    let mut client = debug(&folder, "scale.comp", "scale.comp", json!({}), breakpoint);
    assert_eq!(client.stopped(), "scale:7 main:14");
    let threads = client.ask("threads", json!({}))["threads"].clone();
    assert_eq!(threads.as_array().unwrap().len(), 4);
    assert_eq!(
        threads[3],
        json!({ "id": client.stop["threadId"], "name": "invocation (3, 0, 0) of workgroup (0, 0, 0)" })
    );
    // This one waits for the others to leave the loop.
    client.stop["threadId"] = threads[1]["id"].clone();
    assert_eq!(client.stack(), "scale:6 main:14");
    assert_eq!(client.watch("sum"), "0.5");
    assert_eq!(client.step("next"), "scale:9 main:14");
    assert_eq!(client.watch("times"), "1");
}

#[test]
fn a_breakpoint_may_count_log_and_move() {
    let folder = scales();
    let breakpoints = json!([
        { "line": 1 },
        { "line": 7, "hitCondition": "6" },
        { "line": 8, "logMessage": "{times} make {sum * 2}" },
    ]);
    let mut client = debug(&folder, "scale.comp", "scale.comp", sixth(), breakpoints);
    let moved = [(); 2].map(|()| client.event("breakpoint")["breakpoint"]["line"].clone());
    assert_eq!(moved, [7, 9]);
    client.stopped();
    assert_eq!(client.watch("i"), "5");
    client.resume("continue");
    assert_eq!(client.exit_code(), 0);
    assert!(client.output.contains("6 make 6.0\n"), "{}", client.output);
}

#[test]
fn a_condition_that_fails_says_why() {
    let folder = scales();
    let breakpoint = json!([{ "line": 9, "condition": "i > 1" }]);
    let mut client = debug(&folder, "scale.comp", "scale.comp", sixth(), breakpoint);
    client.stopped();
    assert_eq!(
        client.stop["text"],
        "the condition fails: there is no variable `i` here"
    );
}

#[test]
fn a_missing_folder_is_named() {
    let configuration = json!({ "program": "a.comp", "cwd": "no such folder" });
    let refusal = Client::new().try_ask("launch", configuration).unwrap_err();
    assert_eq!(refusal, "`cwd` is `no such folder`, which is no folder");
}

#[test]
fn it_stops_at_a_finding_and_at_the_first_nan() {
    let shader = "#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { float data[]; };
void main() {
    uint id = gl_GlobalInvocationID.x;
    float root = sqrt(2.0 - float(id));
    float twice = root * 2.0;
    data[id + 1] = twice;
}
";
    let folder = Folder::with(&[("a.comp", shader)]);
    let mut client = debug(&folder, "a.comp", "a.comp", json!({}), json!([]));
    assert_eq!(client.stopped(), "main:6");
    assert_eq!(client.stop["text"], "Sqrt(-1.0) gives NaN");
    assert_eq!(client.watch("id"), "3");
    assert_eq!(client.step("continue"), "main:8");
    let exception = client.ask("exceptionInfo", json!({ "threadId": 4 }));
    assert!(
        exception["description"]
            .as_str()
            .unwrap()
            .contains("`data` is out of bounds"),
        "{exception}"
    );
    assert_eq!(client.watch("id"), "7");
    client.resume("continue");
    assert_eq!(client.exit_code(), 1);
}

#[test]
fn a_pause_stops_a_shader_that_hangs() {
    let shader = "#version 450
layout(binding = 0) buffer Data { uint count; };
void main() {
    while (count == 0) {}
}
";
    let folder = Folder::with(&[("a.comp", shader)]);
    let mut client = debug(&folder, "a.comp", "a.comp", json!({}), json!([]));
    client.ask("pause", json!({ "threadId": 1 }));
    assert_eq!(client.stopped(), "main:4");
    let globals = client.scope(0, 1);
    client.ask(
        "setVariable",
        json!({ "variablesReference": globals, "name": "count", "value": "3 + 4" }),
    );
    client.resume("continue");
    assert_eq!(client.exit_code(), 0);
    assert_eq!(client.output, "count = 7\n");
}

#[test]
fn it_stops_in_a_vertex_and_in_a_pixel_of_a_script() {
    let script = "#!amber
SHADER vertex corners GLSL
#version 450
void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex / 2) * 4.0 - 1.0;
    gl_Position = vec4(corner, 0, 1);
}
END
SHADER fragment paint GLSL
#version 450
layout(location = 0) out vec4 color;
void main() {
    float slope = dFdx(gl_FragCoord.x * 3.0);
    color = vec4(slope);
}
END
BUFFER frame FORMAT B8G8R8A8_UNORM
PIPELINE graphics draw
  ATTACH corners
  ATTACH paint
  FRAMEBUFFER_SIZE 8 8
  BIND BUFFER frame AS color LOCATION 0
END
RUN draw DRAW_ARRAY AS TRIANGLE_LIST START_IDX 0 COUNT 3
EXPECT frame IDX 0 0 SIZE 8 8 EQ_RGBA 255 255 255 255
";
    let folder = Folder::with(&[("a.amber", script)]);
    let configuration = json!({ "program": "a.amber", "vertex": 1, "pixel": [5, 2] });
    let mut client = Client::launch(
        &folder.path(""),
        configuration,
        "a.amber",
        json!([{ "line": 6 }, { "line": 14 }]),
    );
    assert_eq!(client.stopped(), "main:6");
    assert_eq!(client.watch("corner"), "(3.0, -1.0)");
    assert_eq!(client.step("continue"), "main:14");
    assert_eq!(
        client.watch("vec3(gl_FragCoord.xy, slope)"),
        "(5.5, 2.5, 3.0)"
    );
    client.step("next");
    assert_eq!(client.watch("color.a"), "3.0");
    client.resume("continue");
    assert_eq!(client.exit_code(), 0);
    assert_eq!(client.output, "");
}

#[test]
fn what_cannot_start_says_why() {
    let folder = Folder::with(&[("a.comp", "#version 450\nvoid main() { oops; }\n")]);
    let launch = |extra: Value| {
        let mut configuration = json!({ "program": folder.path("a.comp") });
        configuration
            .as_object_mut()
            .unwrap()
            .extend(extra.as_object().unwrap().clone());
        Client::new().try_ask("launch", configuration).unwrap_err()
    };
    assert!(launch(json!({ "args": ["--grups"] })).contains("unexpected argument '--grups'"));
    assert_eq!(launch(json!({ "stage": "pixel" })), "`pixel` is no stage");
    assert!(launch(json!({ "pixel": "1,2" })).starts_with("in the arguments of `launch`"));

    let mut client = debug(&folder, "a.comp", "a.comp", json!({}), json!([]));
    assert_eq!(client.exit_code(), 1);
    assert!(
        client.output.starts_with("a.comp:2:15: error"),
        "{}",
        client.output
    );
}

#[cfg(unix)]
#[test]
fn only_its_user_can_attach_and_the_shader_runs_on_afterwards() {
    use std::os::unix::fs::PermissionsExt;
    let folder = scales();
    assert!(
        folder
            .run("run scale.comp --debug scale.hlsl")
            .err
            .contains("another kind of file has that name")
    );

    std::thread::scope(|scope| {
        let run = scope
            .spawn(|| folder.ok("run scale.comp --bind 0.0=zeros:16 --print 0.0 --debug socket"));
        while !folder.path("socket").exists() && !run.is_finished() {
            std::thread::yield_now();
        }
        let mode = folder
            .path("socket")
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o600);
        let mut client = Client::new();
        client.ask("attach", json!({ "socket": folder.path("socket") }));
        client.configure(&folder.path("scale.comp"), json!([{ "line": 15 }]));
        assert_eq!(client.stopped(), "main:15");
        client.ask("disconnect", json!({}));
        assert_eq!(run.join().unwrap(), "data = [0.0, 3.0, 6.0, 9.0]\n");
    });
}

/// As docs/debugger.md tells it.
#[test]
fn the_dark_rim_of_the_example_is_a_nan() {
    let folder = Folder::with(&[("orb.frag", include_str!("../../../../examples/orb.frag"))]);
    let configuration =
        json!({ "program": "orb.frag", "args": ["--size", "240x240"], "pixel": [170, 60] });
    let mut client = Client::launch(&folder.path(""), configuration, "orb.frag", json!([]));
    assert_eq!(client.stopped(), "highlight:5 mainImage:16");
    assert_eq!(client.stop["text"], "Pow(-0.7128778, 12.5) gives NaN");
    assert_eq!(
        client.watch("mirrored"),
        "(0.43982103, -0.54622585, -0.7128778)"
    );
    assert_eq!(client.watch("pow(max(mirrored.z, 0.0), shininess)"), "0.0");
    client.resume("continue");
    assert_eq!(client.exit_code(), 0);
    assert_eq!(client.output, "");
}

#[test]
fn a_step_loses_no_log_and_an_empty_loop_can_be_paused() {
    let folder = scales();
    let breakpoints = json!([{ "line": 12 }, { "line": 13, "logMessage": "{id}" }]);
    let mut client = debug(
        &folder,
        "scale.comp",
        "scale.comp",
        json!({ "workgroup": [1] }),
        breakpoints,
    );
    client.stopped();
    client.step("next");
    assert_eq!(client.output, "4\n5\n6\n7\n");

    let folder = Folder::with(&[(
        "a.comp",
        "#version 450\nvoid main() {\n    for (;;) {}\n}\n",
    )]);
    let mut client = Client::launch(
        &folder.path(""),
        json!({ "program": "a.comp" }),
        "a.comp",
        json!([]),
    );
    client.ask("pause", json!({ "threadId": 1 }));
    assert_eq!(client.stopped(), "main:3");
}

#[test]
fn a_choice_that_never_runs_is_told_of() {
    let folder = scales();
    let mut client = debug(
        &folder,
        "scale.comp",
        "scale.comp",
        json!({ "workgroup": [9] }),
        json!([{ "line": 9 }]),
    );
    assert_eq!(client.exit_code(), 0);
    assert!(
        client
            .output
            .contains("None of the invocations that ran was the chosen one.")
    );
}
