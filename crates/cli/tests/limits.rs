//! Inputs that are past a limit get its error, and those that only look hopeless compile.

mod common;

use common::Folder;
use glisten_base::Span;
use glisten_base::limits::{self, Limit};
use glisten_compiler::{Compilation, FileIncluder, Input, Options};

fn shader(before: &str, body: &str) -> String {
    let head = "#version 450\nlayout(binding = 0) buffer B { uint w[]; };";
    format!("{head}\n{before}\nvoid main() {{ uint x = w[1];\n{body}\nw[0] = x; }}\n")
}

/// Lines in which `@` is a number from 1 to `count`, and `$` the one before it.
fn lines(count: u64, line: &str) -> String {
    (1..=count)
        .map(|at| {
            line.replace('@', &at.to_string())
                .replace('$', &(at - 1).to_string())
                + "\n"
        })
        .collect()
}

#[track_caller]
fn refused(limit: Limit, command: &str, status: i32, text: &str) {
    let folder = Folder::with(&[
        ("a.comp", text),
        ("a.spvasm", text),
        ("a.amber", text),
        ("a.frag", text),
        ("a.hlsl", text),
        ("a.slang", text),
        ("0.glsl", ""),
    ]);
    for at in 1..=40 {
        std::fs::write(
            folder.path(&format!("{at}.glsl")),
            format!("#include \"{}.glsl\"\n", at - 1).repeat(2),
        )
        .unwrap();
    }
    if command.contains("a.spv ") {
        folder.ok("compile a.spvasm -o a.spv");
    }
    folder.fails(command, status, &limit.to_string());
}

#[test]
fn the_compiler_names_its_limits() {
    let deep = limits::NESTING.most as usize + 1;
    let parentheses = format!("{}1{}", "(".repeat(deep), ")".repeat(deep));
    let cases = [
        (limits::INCLUDE_DEPTH, "#include \"a.comp\"".into()),
        (limits::INCLUDES, shader("#include \"40.glsl\"", "")),
        (
            limits::OWN_CAPABILITIES,
            shader(
                &format!(
                    "#extension GL_GLISTEN_capabilities : require\n{}",
                    lines(129, "__capability own@;")
                ),
                "",
            ),
        ),
        (
            limits::MACRO_TOKENS,
            shader(&lines(8, &format!("#define M@{}", " M$".repeat(64))), "M8"),
        ),
        (limits::NESTING, shader("", &format!("x = {parentheses};"))),
        (
            limits::NESTING,
            shader(&format!("#if {parentheses}\n#endif"), ""),
        ),
        (limits::NESTING, shader("", &"{".repeat(deep))),
        (
            limits::NESTING,
            shader("", &format!("uint a{};", "[1]".repeat(deep))),
        ),
        (
            limits::NESTING,
            shader(
                &format!(
                    "#define S0 uint\n{}",
                    lines(deep as u64, "struct S@ { S$ a; };")
                ),
                "",
            ),
        ),
        (
            limits::TYPE_MEMBERS,
            shader(
                &format!("#define S0 uint\n{}", lines(60, "struct S@ { S$ a, b; };")),
                "S60 s;",
            ),
        ),
        (
            limits::BLOCK_BYTES,
            shader("layout(binding = 1) buffer C { vec4 a[300000000]; };", ""),
        ),
        (
            limits::INSTRUCTION_WORDS,
            shader(
                &format!("const uint T[] = {{{}}};", "1, ".repeat(65_533)),
                "x = T[x];",
            ),
        ),
    ];
    for (limit, text) in &cases {
        refused(*limit, "compile a.comp", 1, text);
    }
    let structs = lines(60, "%s@ = OpTypeStruct %s$ %s$");
    refused(
        limits::TYPE_MEMBERS,
        "check a.spv ",
        1,
        &format!("%s0 = OpTypeInt 32 0\n{structs}"),
    );
}

#[test]
fn source_has_four_gibibytes() {
    let unit = Input {
        name: "a.hlsl".into(),
        text: " ".repeat(1 << 24).into(),
    };
    let mut compilation = Compilation::default();
    // All of these share one text.
    for _ in 0..255 {
        compilation
            .sources
            .add(unit.name.clone(), unit.text.clone(), Span::NONE)
            .unwrap();
    }
    compilation.read_hlsl(&unit, &Options::default(), &FileIncluder::default());
    assert_eq!(
        compilation.diagnostics[0].message,
        limits::SOURCE_BYTES.to_string()
    );
}

#[test]
fn a_module_has_a_bound_on_its_ids() {
    let folder = Folder::with(&[]);
    let header = [0x0723_0203, 0x0001_0000, 0, limits::IDS.most as u32 + 1, 0];
    std::fs::write(
        folder.path("a.spv"),
        header.map(u32::to_le_bytes).as_flattened(),
    )
    .unwrap();
    folder.fails("check a.spv", 1, &limits::IDS.to_string());
}

#[test]
fn hlsl_and_slang_name_their_limits() {
    let shader = |before: &str, body: &str| {
        format!(
            "RWStructuredBuffer<uint> w;\n{before}\n[numthreads(1, 1, 1)] void main() {{ uint x = w[1];\n{body}\nw[0] = x; }}\n"
        )
    };
    let endless = "template<uint N> uint f() { return f<N + 1>(); }";
    refused(
        limits::INSTANTIATION_DEPTH,
        "compile a.hlsl",
        1,
        &shader(endless, "x = f<0>();"),
    );
    let unrolled = shader("", "$for(i in Range(70000)) { x += i; }");
    refused(limits::INSTANTIATIONS, "compile a.slang", 1, &unrolled);
    let choices = format!(
        "RWStructuredBuffer<uint> chosen = w;\nswitch (x) {{ {} }}\nx = chosen[0];",
        lines(256, "case @: chosen = other@; break;")
    );
    let others = lines(256, "RWStructuredBuffer<uint> other@;");
    refused(
        limits::CHOSEN_RESOURCES,
        "compile a.hlsl",
        1,
        &shader(&others, &choices),
    );
}

#[test]
fn slang_has_limits_on_what_is_declared_out_of_order() {
    let main = "[numthreads(1, 1, 1)] void main() {}";
    let deep = limits::NESTING.most + 1;
    let aliases = format!(
        "{}typealias T{deep} = int;",
        lines(deep, "typealias T$ = T@;")
    );
    let structs = format!(
        "struct S0 {{ int a; }}\n{}",
        lines(60, "struct S@ { S$ a, b; }")
    );
    for (limit, text) in [(limits::NESTING, aliases), (limits::TYPE_MEMBERS, structs)] {
        refused(limit, "compile a.slang", 1, &(text + main));
    }
    let folder = Folder::with(&[]);
    for at in 0..=200 {
        let text = format!("import m{};", at + 1);
        std::fs::write(folder.path(&format!("m{at}.slang")), text).unwrap();
    }
    let located = format!("m199.slang:1:8: error: {}", limits::INCLUDE_DEPTH);
    folder.fails("compile m0.slang", 1, &located);
}

#[test]
fn nested_types_and_braces_are_visited_once() {
    let main = "[numthreads(1, 1, 1)] void main()";
    let templates = format!(
        "template<typename T> struct S {{ T a; }};
        template<> struct S<S<int> > {{ int b; }};
        {main} {{ S<S<int> > two; two.b = 1; {}int{} many; }}",
        "S<".repeat(60),
        " >".repeat(60)
    );
    let diamonds = format!(
        "interface I0 {{ int f(); }}\n{}struct S : I40 {{ int f() {{ return 1; }} }}
        {main} {{ int x = {}S().f(){}; }}",
        lines(
            40,
            "interface A@ : I$ {} interface B@ : I$ {} interface I@ : A@, B@ {}"
        ),
        "{".repeat(60),
        "}".repeat(60)
    );
    let folder = Folder::with(&[("a.hlsl", &templates), ("a.slang", &diamonds)]);
    folder.ok("compile a.hlsl");
    folder.ok("compile a.slang");
}

#[test]
fn a_language_without_arrays_of_resources_has_a_limit_on_them() {
    let buffers = "layout(binding = 1) buffer C { uint a; } many[129];";
    let folder = Folder::with(&[("a.comp", &shader(buffers, "x = many[x].a;"))]);
    let message = "a run-time index into 129 resources: the limit is 128";
    folder.fails("compile a.comp --emit wgsl", 1, message);
}

#[test]
fn the_executor_names_its_limits() {
    let cases = [
        (limits::INVOCATIONS, "layout(local_size_x_id = 0) in;", ""),
        (
            limits::SHARED_BYTES,
            "shared uint a[20000000];",
            "x = a[x]++;",
        ),
        (limits::INVOCATION_BYTES, "uint a[300000];", "x = a[x]++;"),
        (
            limits::WORKGROUP_OWN_BYTES,
            "layout(local_size_x = 1024) in; uint a[100000];",
            "x = a[x]++;",
        ),
        (
            limits::VALUE_SCALARS,
            "uint a[70000], b[70000];",
            "a[x]++; b[x]--; x = (x > 1 ? a : b)[w[2]];",
        ),
    ];
    for (limit, before, body) in cases {
        let spec = if limit == limits::INVOCATIONS {
            "--spec 0=5000"
        } else {
            ""
        };
        refused(
            limit,
            &format!("run a.comp --bind B=zeros:16 {spec}"),
            2,
            &shader(before, body),
        );
    }
    refused(
        limits::BUFFER_BYTES,
        "run a.comp --bind B=zeros:4294967295",
        2,
        &shader("", ""),
    );
    let waits = format!(
        "void f0() {{ barrier(); }}\n{}",
        lines(30, "void f@() { f$(); f$(); }")
    );
    refused(
        limits::INLINED_INSTRUCTIONS,
        "run a.comp --bind B=zeros:16",
        2,
        &shader(&waits, "f30();"),
    );
}

#[test]
fn resources_name_their_limits() {
    refused(
        limits::IMAGE_LEVELS,
        "test a.amber",
        2,
        "#!amber
        SHADER compute reader GLSL
        #version 450
        layout(binding = 0) uniform texture1D wide;
        void main() {}\nEND
        IMAGE wide FORMAT R8_UNORM MIP_LEVELS 17 DIM_1D WIDTH 65536 FILL 0
        PIPELINE compute p
        ATTACH reader
        BIND BUFFER wide AS sampled_image DESCRIPTOR_SET 0 BINDING 0
        END
        RUN p 1 1 1",
    );
    refused(
        limits::DESCRIPTORS,
        "run a.comp --bind B=zeros:16 --bind picture=zeros:1x1",
        2,
        &shader(
            "layout(binding = 1) uniform sampler many[2000000]; layout(binding = 2) uniform texture2D picture;",
            "x = uint(textureLod(sampler2D(picture, many[x]), vec2(0), 0).x);",
        ),
    );
    refused(
        limits::DESCRIPTOR_SETS,
        &format!("run a.hlsl {}", lines(251, "--bind a@=zeros:4")),
        2,
        &format!(
            "{}[numthreads(1, 1, 1)] void main() {{ {} }}",
            lines(251, "RWStructuredBuffer<uint> a@ : register(u0, space@);"),
            lines(251, "a@[0] = 1;")
        ),
    );
}

#[test]
fn printing_past_its_limit_is_a_warning() {
    // An argument takes room in the log even if the format does not show it.
    let prints = format!(
        "for (uint i = 0; i < 17000; i++) debugPrintfEXT(\"\"{});",
        ", uvec4(i)".repeat(128)
    );
    let text = shader("#extension GL_EXT_debug_printf : require", &prints);
    refused(
        limits::PRINTED_BYTES,
        "run a.comp --bind B=zeros:16",
        0,
        &text,
    );
}

#[test]
fn a_picture_names_its_limits() {
    let text = "void main() { gl_FragColor = vec4(1); }";
    let folder = Folder::with(&[("a.frag", text)]);
    folder.fails(
        "render a.frag -o a.png --size 16385x1",
        2,
        "1 to 16384 pixels wide and high",
    );
    refused(
        limits::FRAME_BYTES,
        "render a.frag -o a.png --size 16384x16384 --samples 4",
        2,
        text,
    );
}

/// A script that draws with shaders in HLSL. Its fragments read all of an input with `length` vectors.
fn drawing(shaders: &[(&str, &str)], length: u32, command: &str) -> String {
    let vertex = format!("struct V {{ float4 at : SV_Position; float4 v[{length}] : V; }};");
    let fragment = (
        "fragment",
        "float4 main(V v) : SV_Target { return v.v[uint(v.at.x)]; }",
    );
    let mut script = String::from("#!amber\n");
    let mut pipeline = String::from("BUFFER picture FORMAT R8G8B8A8_UNORM\nPIPELINE graphics p\n");
    for (stage, text) in shaders.iter().chain([&fragment]) {
        script +=
            &format!("SHADER {stage} {stage} HLSL TARGET_ENV spv1.4\n{vertex}\n{text}\nEND\n");
        pipeline += &format!("ATTACH {stage}\n");
    }
    format!("{script}{pipeline}BIND BUFFER picture AS color LOCATION 0\nEND\nRUN p {command}\n")
}

#[test]
fn the_stages_of_a_draw_name_their_limits() {
    let vertex = ("vertex", "V main() { return (V)0; }");
    let rectangle = "DRAW_RECT POS 0 0 SIZE 1 1";
    let with_geometry = |attributes: &str, length| {
        let text = format!(
            "{attributes} void main(triangle V v[3], inout PointStream<V> points) {{ points.Append(v[0]); }}"
        );
        drawing(&[vertex, ("geometry", &text)], length, rectangle)
    };
    let control =
        "struct P { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };
        P patch() { return (P)1; }
        [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")]
        [outputcontrolpoints(33)] [patchconstantfunc(\"patch\")]
        V main(InputPatch<V, 3> v, uint id : SV_OutputControlPointID) { return v[id]; }";
    let evaluation = "[domain(\"tri\")] V main(OutputPatch<V, 3> v) { return v[0]; }";
    let tessellation = [
        vertex,
        ("tessellation_control", control),
        ("tessellation_evaluation", evaluation),
    ];
    let mesh = "[numthreads(1, 1, 1)] [outputtopology(\"triangle\")]
        void main(out vertices V v[1025], out indices uint3 corners[1]) {
            SetMeshOutputCounts(1, 1); v[0] = (V)0; corners[0] = 0;
        }";
    let cases = [
        (limits::VARYING_SCALARS, drawing(&[vertex], 1025, rectangle)),
        (limits::PATCH_VERTICES, drawing(&tessellation, 1, rectangle)),
        (
            limits::GEOMETRY_INVOCATIONS,
            with_geometry("[maxvertexcount(1)] [instance(128)]", 1),
        ),
        (
            limits::EMITTED_VERTICES,
            with_geometry("[maxvertexcount(1025)]", 1),
        ),
        (
            limits::EMITTED_SCALARS,
            with_geometry("[maxvertexcount(1024)]", 9),
        ),
        (
            limits::MESH_OUTPUTS,
            drawing(&[("mesh", mesh)], 1, "DRAW_MESH_TASKS 1 1 1"),
        ),
        (
            limits::SCRIPT_GRID_CELLS,
            drawing(&[vertex], 1, "DRAW_GRID POS 0 0 SIZE 1 1 CELLS 3000 3000"),
        ),
    ];
    for (limit, text) in &cases {
        refused(*limit, "test a.amber", 2, text);
    }
}

#[test]
fn scripts_name_their_limits() {
    let cases = [
        (
            limits::SCRIPT_BUFFER_BYTES,
            "BUFFER b DATA_TYPE int32 SIZE 300000000 FILL 0".into(),
        ),
        (
            limits::SCRIPT_STRUCT_NUMBERS,
            "STRUCT s\nint32[2000000] a\nEND".into(),
        ),
        (limits::SCRIPT_REPEATS, "REPEAT 1\n".repeat(65)),
        (
            limits::SCRIPT_SHADER_GROUPS,
            format!(
                "PIPELINE raytracing p0\nSHADER_GROUP empty\nEND\n{}",
                lines(17, "PIPELINE raytracing p@\nUSE_LIBRARY p$ p$\nEND")
            ),
        ),
        (
            limits::HIT_ATTRIBUTE_WORDS,
            "SHADER closest_hit hit HLSL TARGET_ENV vulkan1.2
            struct Big { float a[33]; };
            [shader(\"closesthit\")] void main(inout Big payload, Big attributes) { payload = attributes; }\nEND
            SHADER ray_generation rays HLSL TARGET_ENV vulkan1.2
            [shader(\"raygeneration\")] void main() {}\nEND
            PIPELINE raytracing p
            SHADER_GROUP start rays
            SHADER_GROUP hits hit
            SHADER_BINDING_TABLE raygen start END
            END
            RUN p RAYGEN raygen 1 1 1".into(),
        ),
    ];
    for (limit, text) in &cases {
        refused(*limit, "test a.amber", 2, &format!("#!amber\n{text}\n"))
    }
}

#[test]
fn shared_parts_are_not_written_out() {
    let constants = format!(
        "layout(constant_id = 0) const uint c0 = 1;\n{}",
        lines(60, "const uint c@ = c$ * c$;")
    );
    let calls = format!(
        "uint f0(uint x) {{ return w[x]; }}\n{}",
        lines(60, "uint f@(uint x) { return f$(f$(x)); }")
    );
    let folder = Folder::with(&[
        (
            "a.comp",
            &shader(&constants, "uint a[c60]; a[x] = x; x += a[w[2]];"),
        ),
        ("b.comp", &shader(&constants, "x += c60;")),
        ("c.comp", &shader(&calls, "x = f60(x);")),
    ]);
    for name in ["a", "b", "c"] {
        // Optimizing strips the constants of the names by which they would be declared.
        folder.ok(&format!("compile -O {name}.comp -o a.spv"));
        folder.ok("compile a.spv --emit hlsl");
        folder.ok("run a.spv --bind 0.0=zeros:16 --groups 0");
    }
}
