//! Capabilities and lints. Each file in `capabilities/` holds shaders, each under a line `=== NAME ARGUMENTS`
//! with the arguments of `glisten`. A line `--- NAME` starts another file of the same case.
//!
//! A line that ends in `// error: TEXT` or `// warning: TEXT` must draw such a message, and no other line may
//! draw one. `// note: TEXT` must be there too. `//+ TEXT` must be in the output, and `//- TEXT` must not.

mod common;

use std::collections::BTreeSet;

use common::Folder;

const PRELUDE: &str = "#version 460\n#extension GL_EXT_nonuniform_qualifier : enable\n\
                       #extension GL_KHR_shader_subgroup_arithmetic : enable\n\
                       #extension GL_KHR_shader_subgroup_ballot : enable\n";

fn check(case: &str, extension: &str) {
    let (header, rest) = case.split_once('\n').unwrap();
    let (name, arguments) = header.split_once(' ').unwrap();
    let mut parts = rest.split("--- ");
    let source = parts.next().unwrap();
    let files: Vec<_> = [(name, source)]
        .into_iter()
        .chain(parts.map(|part| part.split_once('\n').unwrap()))
        .collect();
    let prelude = |file: &str| {
        if file.ends_with(".json") {
            String::new()
        } else {
            format!("{PRELUDE}{extension}#line 1\n")
        }
    };
    let texts: Vec<_> = files
        .iter()
        .map(|(file, text)| prelude(file) + text)
        .collect();
    let folder = Folder::with(
        &files
            .iter()
            .zip(&texts)
            .map(|(file, text)| (file.0, &text[..]))
            .collect::<Vec<_>>(),
    );
    let ran = folder.run(&format!(
        "{arguments} {name}{}",
        if arguments.starts_with("compile") {
            " -S -o -"
        } else {
            ""
        }
    ));

    let prefix = format!("{name}:");
    let messages: Vec<(u32, &str)> = (ran
        .err
        .lines()
        .filter_map(|line| line.strip_prefix(&prefix)?.split_once(':')))
    .filter_map(|(line, rest)| Some((line.parse().ok()?, rest.split_once(": ")?.1)))
    .collect();
    let mut wanted = BTreeSet::new();
    let log = &ran.err;
    let out = ran.out.split_whitespace().collect::<Vec<_>>().join(" ");
    for (number, line) in (1..).zip(source.lines()) {
        for (kind, text) in line
            .split(" // ")
            .skip(1)
            .filter_map(|comment| comment.split_once(": "))
        {
            if kind != "note" {
                wanted.insert(number);
            }
            let is_it = |&(at, message): &(u32, &str)| {
                at == number && message.starts_with(kind) && message.contains(text)
            };
            assert!(
                messages.iter().any(is_it),
                "{header}: line {number} has no {kind} `{text}` in:\n{log}"
            );
        }
        if let Some((sign @ ("//+" | "//-"), text)) = line.split_once(' ') {
            assert_eq!(
                out.contains(text),
                sign == "//+",
                "{header}: {line}\n{}",
                ran.out
            );
        }
    }
    let blamed: BTreeSet<_> = messages
        .iter()
        .filter(|message| !message.1.starts_with("note"))
        .map(|message| message.0)
        .collect();
    assert_eq!(
        (blamed, ran.status),
        (wanted, source.contains("// error").into()),
        "{header}:\n{log}"
    );
}

macro_rules! files {
    ($($name:ident $extension:literal;)*) => {$(
        #[test]
        fn $name() {
            let cases = include_str!(concat!("capabilities/", stringify!($name), ".txt")).split("=== ").skip(1);
            for case in cases {
                check(case, $extension);
            }
        }
    )*};
}

files! {
    selection "#extension GL_GLISTEN_capabilities : require\n";
    promises "#extension GL_GLISTEN_capabilities : require\n";
    profiles "";
    uniformity "";
    lints "";
}

const DOUBLE: &str =
    "#version 450\nlayout(binding = 0) buffer B { double d; };\nvoid main() { d *= 2.0; }\n";

#[test]
fn a_bad_profile_is_refused_with_its_cause() {
    let profile = |block: &str, profile: &str| {
        format!(r#"{{"capabilities": {{"b": {block}}}, "profiles": {{"P": {profile}}}}}"#)
    };
    let good = r#"{"api-version": "1.1.0", "capabilities": ["b"]}"#;
    for (text, cause) in [
        ("{".into(), "it is not JSON"),
        ("[]".into(), "`profiles` is missing"),
        (
            profile("{}", r#"{"capabilities": []}"#),
            "`api-version` of `P`",
        ),
        (
            profile("{}", r#"{"api-version": "1.1.0", "capabilities": ["c"]}"#),
            "no block `c`",
        ),
        (
            profile(
                "{}",
                r#"{"api-version": "1.1.0", "capabilities": [], "profiles": ["P"]}"#,
            ),
            "builds on itself",
        ),
        (
            profile(
                "{}",
                r#"{"api-version": "1.1.0", "capabilities": [], "profiles": ["Q"]}"#,
            ),
            "builds on `Q`",
        ),
        (
            profile(r#"{"features": {"S": {"shaderInt64": 1}}}"#, good),
            "`shaderInt64` in `b` must be true or false",
        ),
        (
            profile(
                r#"{"properties": {"S": {"limits": {"maxComputeWorkGroupSize": [1]}}}}"#,
                good,
            ),
            "maxComputeWorkGroupSize[1]",
        ),
    ] {
        Folder::with(&[("a.comp", DOUBLE), ("p.json", &text)]).fails(
            "check a.comp --profile p.json",
            2,
            cause,
        );
    }
    let folder = Folder::with(&[("a.comp", DOUBLE)]);
    folder.fails(
        "compile a.comp --profile spirv_1_33",
        2,
        "did you mean `spirv_1_3`",
    );
    folder.fails(
        "compile a.comp --profile spirv_1_3+flaot64",
        2,
        "did you mean `float64`",
    );
    folder.fails(
        "check a.comp --profile spirv_1_3+flaot64",
        2,
        "did you mean `float64`",
    );
    folder.fails(
        "check a.comp --profile metal+float64",
        2,
        "cannot have `float64`",
    );
    folder.fails(
        "check a.comp --profile spirv+hlsl",
        2,
        "`spirv` and `hlsl` exclude each other",
    );
    folder.fails(
        "check a.comp --profile vulkan1.1+fragment",
        2,
        "the stage is the shader's",
    );
    assert_eq!(
        folder
            .run("check a.comp --profile wgsl+unheard_of")
            .err
            .lines()
            .count(),
        1
    );
    folder.fails("check a.comp --profile gone.json", 2, "gone.json");
    folder.fails(
        "check a.comp -Wno-uninitialised",
        2,
        "did you mean `uninitialized`",
    );
}

#[test]
fn spirv_is_checked_as_a_driver_would_load_it() {
    let folder = Folder::with(&[("a.comp", DOUBLE)]);
    folder.ok("compile a.comp -g --target-env=vulkan1.1 -o a.spv");
    folder.ok("check a.spv --profile vulkan1.1+shaderFloat64 --profile sm_5_0");
    folder.fails(
        "check a.spv --profile vulkan1.0+shaderFloat64",
        1,
        "version needs spirv_1_3",
    );
    folder.fails(
        "check a.spv --profile metal",
        1,
        "a.comp:3:1: error: the type `double`",
    );
}

#[test]
fn many_shaders_end_in_a_table_or_in_json() {
    let folder = Folder::with(&[
        ("a.comp", DOUBLE),
        ("b.vert", "#version 450\nvoid main() {}"),
        ("c.frag", "#version 450\nbad"),
    ]);
    let ran = folder.run("check a.comp b.vert c.frag --profile hlsl --profile wgsl");
    assert_eq!(
        (ran.status, &ran.out[..]),
        (
            1,
            "shader  hlsl   wgsl\na.comp  ok     no\nb.vert  ok     ok\nc.frag  error  error\n"
        )
    );

    let ran = folder.run("check a.comp --profile wgsl --requirements --format json");
    let shader = &serde_json::from_str::<serde_json::Value>(&ran.out).unwrap()["shaders"][0];
    assert_eq!((ran.status, &ran.err[..]), (1, ""));
    assert_eq!(shader["profiles"]["wgsl"], false);
    assert_eq!(shader["diagnostics"][0]["line"], 3);
    assert_eq!(
        shader["entry_points"][0]["least_profiles"]["spirv"],
        "spirv_1_0+spvFloat64"
    );
    assert_eq!(
        shader["entry_points"][0]["vulkan"]["features"][0],
        "shaderFloat64"
    );

    let ran = folder.run("check gone.comp a.comp --format json");
    let shader = &serde_json::from_str::<serde_json::Value>(&ran.out).unwrap()["shaders"][0];
    assert_eq!((ran.status, &ran.err[..]), (2, ""));
    assert_eq!(shader["file"], "gone.comp");
    assert_eq!(shader["diagnostics"][0]["severity"], "error");
}

#[test]
fn a_deep_call_tree_is_not_expanded() {
    let level = |n: u32| {
        format!(
            "uint f{n}(uint x) {{ return f{0}(x) + f{0}(x + 1u); }}\n",
            n - 1
        )
    };
    let source = format!(
        "#version 450\nlayout(binding = 0) buffer B {{ uint w; }} b[2];\nuint f0(uint x) {{ return x; }}\n{}\
         void main() {{ b[f60(gl_LocalInvocationIndex)].w = b[f60(1u)].w; }}",
        (1..=60).map(level).collect::<String>()
    );
    assert_eq!(
        Folder::with(&[("a.comp", &source)])
            .run("check a.comp")
            .err
            .matches("warning")
            .count(),
        1
    );
}

#[test]
fn calls_that_all_differ_are_not_analysed_one_by_one() {
    let mut source = String::from("#version 450\nlayout(binding = 0) buffer B { uint w; } b[2];\n");
    let mut sum = String::from("0u");
    for n in 1..=40 {
        source += &format!("uint g{n};\n");
        sum += &format!(" + g{n}");
    }
    source += &format!("void f0() {{ b[{sum}].w = 1u; }}\n");
    for n in 1..=40 {
        let callee = n - 1;
        source += &format!(
            "void f{n}() {{ g{n} = 0u; f{callee}(); g{n} = gl_LocalInvocationIndex; f{callee}(); }}\n"
        );
    }
    source += "void main() { f40(); }";
    let ran = Folder::with(&[("a.comp", &source)]).run("check a.comp");
    assert_eq!(ran.err.matches("[-Wmissing-nonuniform]").count(), 1);
}

#[test]
fn the_guide_prints_what_it_shows() {
    let folder = Folder::with(&[(
        "examples/total.comp",
        include_str!("../../../examples/total.comp"),
    )]);
    let guide = include_str!("../../../docs/capabilities.md");
    let examples: Vec<_> = guide
        .split("$ glisten ")
        .skip(1)
        .filter_map(|text| text.split_once('\n'))
        .collect();
    assert_eq!(examples.len(), 2);
    for (line, rest) in examples {
        let ran = folder.run(line);
        assert_eq!(ran.err + &ran.out, rest.split_once("```").unwrap().0);
    }
    let line = guide
        .lines()
        .find_map(|line| line.strip_prefix("    glisten "))
        .unwrap();
    assert!(
        folder
            .ok(&format!("{line} -S -o -"))
            .contains("OpGroupNonUniformIAdd")
    );
}
