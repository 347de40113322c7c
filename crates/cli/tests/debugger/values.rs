//! What the debugger shows.

use super::*;

const GLSL: &str = "#version 450
layout(local_size_x = 2) in;
struct Light { vec3 color; bool is_on; };
layout(binding = 0) buffer Data { uint count; float rest[]; } data;
const int LIGHTS = 2;
shared int tile[2];
void dim(inout Light light) {
    light.color *= 0.5;
    light.is_on = false;
}
void main() {
    Light lights[LIGHTS];
    lights[1] = Light(vec3(2, 4, 6), true);
    mat2 turn = mat2(0, 1, -1, 0);
    tile[gl_LocalInvocationIndex] = 10 + int(gl_LocalInvocationIndex);
    int x = 1;
    {
        float x = 2.5;
        dim(lights[1]);
    }
    if (gl_GlobalInvocationID.x == 0) data.count = x;
}
";

#[test]
fn variables_have_their_types_scopes_and_parts() {
    let folder = Folder::with(&[("a.comp", GLSL)]);
    let mut client = debug(
        &folder,
        "a.comp",
        "a.comp",
        json!({}),
        json!([{ "line": 9 }]),
    );
    assert_eq!(client.stopped(), "dim:9 main:19");
    assert_eq!(
        client.locals(0),
        ["Light light = { color = (1.0, 2.0, 3.0), is_on = true }"]
    );
    let unwritten =
        "{ color = (<uninitialized>, <uninitialized>, <uninitialized>), is_on = <uninitialized> }";
    assert_eq!(
        client.locals(1),
        [
            &format!(
                "Light[2] lights = [{unwritten}, {{ color = (2.0, 4.0, 6.0), is_on = true }}]"
            ),
            "mat2 turn = ((0.0, 1.0), (-1.0, 0.0))",
            "float x = 2.5",
        ]
    );
    client.step("stepOut");
    assert_eq!(client.step("next"), "main:21");
    assert_eq!(client.watch("x"), "1");

    let globals = client.scope(0, 1);
    let globals = client.list(json!({ "variablesReference": globals }));
    for global in [
        "int LIGHTS = 2",
        "int[2] tile = [10, 11]",
        "uint gl_LocalInvocationIndex = 0",
    ] {
        assert!(
            globals.iter().any(|it| it == global),
            "{global} is not in {globals:?}"
        );
    }
    let rest = client.ask("evaluate", json!({ "expression": "data.rest" }));
    assert_eq!(rest["indexedVariables"], 7);
    let page = json!({ "variablesReference": rest["variablesReference"], "filter": "indexed", "start": 5, "count": 9 });
    assert_eq!(client.list(page), ["float [5] = 0.0", "float [6] = 0.0"]);
}

#[test]
fn expressions_follow_the_language() {
    let folder = Folder::with(&[("a.comp", GLSL)]);
    let mut client = debug(
        &folder,
        "a.comp",
        "a.comp",
        json!({}),
        json!([{ "line": 21 }]),
    );
    client.stopped();
    for (expression, result) in [
        ("lights[LIGHTS - x].color.zx", "(3.0, 1.0)"),
        ("turn * vec2(1, 2)", "(-2.0, 1.0)"),
        ("turn[1][0] / 2", "-0.5"),
        ("7 / 2 + (1 << 4) % 5", "4"),
        ("x - 2u", "4294967295"),
        ("length(vec2(3, 4)) + dot(ivec2(1), vec2(0.5))", "6.0"),
        ("lights[1].color == vec3(1, 2, 3) ? tile[1] : nothing", "11"),
        ("any(isnan(vec2(1, 0.0 / 0.0)))", "true"),
        ("floatBitsToUint(1.0) == 0x3f800000", "true"),
        ("x / 0 * 0", "0"),
        ("(float)x / 4 + saturate(7.5)", "1.25"),
        ("gl_WorkGroupID.x + gl_LocalInvocationID.y", "0"),
        (
            "lights[0].color.x + 1",
            "that takes a value which is uninitialized",
        ),
        ("tile[2]", "there is no element 2"),
        ("tile[0.5]", "an index is an integer"),
        ("lights[0].glow", "`[0]` has no member `glow`"),
        ("vec2(1).z", "there is no component `z`"),
        ("vec2(1) + vec3(1)", "the operands differ in size"),
        ("turn * vec3(1)", "the factors differ in size"),
        ("cross(1, 2)", "`cross` does not take that type"),
        ("1.5 & 1", "`&` takes integers"),
        ("lights + 1", "a `Light[2]` is no number"),
        ("dim(x)", "the debugger has no function `dim` that takes 1"),
    ] {
        assert_eq!(client.watch(expression), result, "{expression}");
    }
}

#[test]
fn a_function_that_takes_a_resource_keeps_its_frame() {
    let shader = "RWStructuredBuffer<int> data : register(u0);
enum class Side { Left, Right };
struct Counter {
    int count;
    void add(RWStructuredBuffer<int> to, int amount) {
        Side side = Side::Right;
        count += amount;
        to[0] = count;
    }
};
[numthreads(1, 1, 1)] void main() {
    Counter counter = { 3 };
    counter.add(data, 4);
}
";
    let folder = Folder::with(&[("a.hlsl", shader)]);
    let mut client = debug(
        &folder,
        "a.hlsl",
        "a.hlsl",
        json!({}),
        json!([{ "line": 8 }]),
    );
    assert_eq!(client.stopped(), "add:8 main:13");
    assert_eq!(
        client.locals(0),
        [
            "int amount = 4",
            "Counter this = { count = 7 }",
            "Side side = 1"
        ]
    );
    assert_eq!(client.watch("float2(count, amount) == 4"), "(false, true)");
}

#[test]
fn a_module_gives_the_text_of_a_file_that_is_gone() {
    let folder = scales();
    folder.ok("compile -g scale.comp -o a.spv");
    std::fs::remove_file(folder.path("scale.comp")).unwrap();
    let mut client = debug(
        &folder,
        "a.spv",
        "other.comp",
        json!({ "stopOnEntry": true }),
        json!([]),
    );
    client.stopped();
    let source = client.frames()[0]["source"].clone();
    let text = client.ask(
        "source",
        json!({ "sourceReference": source["sourceReference"] }),
    );
    assert_eq!(text["content"], include_str!("shaders/scale.comp"));
    client.ask(
        "setBreakpoints",
        json!({ "source": source, "breakpoints": [{ "line": 9 }] }),
    );
    assert_eq!(client.step("continue"), "scale:9 main:14");
}

#[test]
fn a_variable_ends_with_its_scope() {
    let body = "
    int i = 100;
    for (int i = 0; i < 2; i++) o[i] = 1;
    for (int j = 0; j < 2; j++)
        o[2 + j] = i;
    { int i = 7; o[4] = i; }
    {
        o[5] = i;
    }
}
";
    let glsl =
        format!("#version 450\nlayout(binding = 0) buffer O {{ int o[]; }};\nvoid main() {{{body}");
    let hlsl = format!(
        "RWStructuredBuffer<int> o : register(u0);\n[numthreads(1, 1, 1)]\nvoid main() {{{body}"
    );
    let folder = Folder::with(&[("a.comp", &glsl), ("a.hlsl", &hlsl)]);
    for file in ["a.comp", "a.hlsl"] {
        let mut client = debug(
            &folder,
            file,
            file,
            json!({}),
            json!([{ "line": 7, "hitCondition": "==1" }, { "line": 10 }]),
        );
        client.stopped();
        assert_eq!(client.locals(0), ["int i = 100", "int j = 0"], "{file}");
        assert_eq!(client.step("continue"), "main:10");
        assert_eq!(client.locals(0), ["int i = 100"], "{file}");
    }
}

#[test]
fn statics_show_and_only_what_the_shader_reads_can_be_set() {
    let shader = "RWStructuredBuffer<float> data : register(u0);
static const float step = 0.25;
static float total = 1;
void put(RWStructuredBuffer<float> to) {
    printf(\"total is %.1f\", total);
    to[0] = total + step;
}
[numthreads(1, 1, 1)] void main() { put(data); }
";
    for file in ["a.hlsl", "a.slang"] {
        let folder = Folder::with(&[(file, shader)]);
        let mut client = debug(&folder, file, file, json!({}), json!([{ "line": 6 }]));
        client.stopped();
        assert_eq!(client.output, "total is 1.0\n");
        assert_eq!(client.watch("total + step"), "1.25", "{file}");
        let globals = client.scope(0, 1);
        let mut set = |name| {
            client.try_ask(
                "setVariable",
                json!({ "variablesReference": globals, "name": name, "value": "3" }),
            )
        };
        assert_eq!(set("step"), Err("that variable cannot be set".into()));
        assert_eq!(set("total").unwrap()["value"], "3.0");
        client.step("next");
        assert_eq!(client.watch("data[0]"), "3.25");
    }
}
