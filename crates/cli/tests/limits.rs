//! Inputs that are past a limit get its error, and those that only look hopeless compile.

mod common;

use common::Folder;
use glisten_base::limits::{self, Limit};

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
