//! The preprocessor's output, and its rules for each version.

mod common;

use common::Folder;

#[test]
fn a_listing_keeps_lines_and_directives() {
    let source = "#version 450\n#define NEG(x) -x\n#include \"one.glsl\"\n#pragma debug(on)\n\nint a = -NEG(ONE), b = __LINE__;\n";
    let folder = Folder::with(&[("a.frag", source), ("one.glsl", "#define ONE 1\nint c;\n")]);
    let listing = "#version 450\n#extension GL_GOOGLE_cpp_style_line_directive : enable\n#line 1 \"one.glsl\"\n\nint c;\n#line 4 \"a.frag\"\n#pragma debug(on)\n\nint a = - -1, b = 6;\n";
    assert_eq!(folder.ok("compile -E a.frag"), listing);
}

#[test]
fn macros_expand() {
    for (source, last_line) in [
        (
            "#version 450\n#define Q(x) #x\n#define N 3\nQ(N  + 1)",
            "\"3 + 1\"",
        ),
        ("#version 450\n#define J(a, b) a##b\nJ(ve, c4)", "vec4"),
        (
            "#version 310 es\nGL_ES GL_OES_texture_3D GL_ARB_gpu_shader5",
            "1 1 GL_ARB_gpu_shader5",
        ),
        (
            "#version 150\nGL_core_profile GL_OES_texture_3D GL_FRAGMENT_SHADER",
            "1 GL_OES_texture_3D 1",
        ),
        (
            "#version 450\n#extension GL_GOOGLE_include_directive : enable\n#line 9 \"x.h\"\n__FILE__ __LINE__",
            "\"x.h\" 9",
        ),
        ("#version 450\n#define L(x) __LINE__\nL(\n1\n)", "5"),
        (
            "#version 450\n#define M __LINE__\n#define L(x) M\nL(\n1\n)",
            "6",
        ),
        ("#version 450\nEARLY", "7"),
    ] {
        let listing =
            Folder::with(&[("a.frag", source)]).ok("glslang -E '-P#define EARLY 7' a.frag");
        assert_eq!(listing.lines().last(), Some(last_line), "{source}");
    }
}

#[test]
fn rules_depend_on_the_version_and_the_target() {
    for (flags, source, message) in [
        (
            "",
            "#version 300 es\n#define __LINE__ 1",
            ":2: a predefined macro cannot be changed",
        ),
        (
            "",
            "#version 300 es\n#define D defined(X)\n#if D\n#endif",
            ":3: in ESSL, `defined` cannot come from a macro",
        ),
        (
            "",
            "#version 330\nint a\\\n;",
            ":2: a line continuation needs `#version 420`",
        ),
        (
            "",
            "#version 450\n#include \"x\"",
            ":2: `#include` needs `#extension",
        ),
        (
            "",
            "int a;\n#version 450",
            ":2: `#version` must come before",
        ),
        (
            "",
            "#version 450\n#extension GL_EXT_ray_qeury : require",
            "did you mean `GL_EXT_ray_query`?",
        ),
        (
            "-S geom",
            "#version 140",
            "the geometry stage needs `#version 150`",
        ),
        ("-V", "#version 300 es", "Vulkan needs at least"),
        (
            "-V",
            "#version 450 compatibility",
            "Vulkan has no compatibility profile",
        ),
        (
            "-V",
            "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}",
            "needs SPIR-V 1.4",
        ),
    ] {
        Folder::with(&[("a.frag", source)]).fails(&format!("glslang {flags} a.frag"), 2, message);
    }
}

#[test]
fn an_extension_set_to_warn_works_and_warns() {
    let source = "#version 330\n#extension GL_ARB_shading_language_420pack : warn\nlayout(binding = 1) uniform B { int b; };";
    Folder::with(&[("a.frag", source)]).fails("glslang a.frag", 0, "WARNING: a.frag:3: ");
}

#[test]
fn a_missing_include_does_not_cascade() {
    let ran = Folder::with(&[(
        "a.frag",
        "#version 450\n#include \"gone\"\nvoid main() { from_gone(); }",
    )])
    .run("compile a.frag");
    assert_eq!(
        ran.err,
        "a.frag:2:10: error: cannot include `gone`: no such file\n"
    );
}

#[test]
fn a_misspelled_name_gets_a_suggestion() {
    let source = "#version 450\nfloat shade(float x) { return x; }\nvoid main() { float albedo; albdeo; shaed(1.0); normalise(1.0); gl_FragCord; vce4 v; }\nlayout(locaton = 0) out int i;";
    let folder = Folder::with(&[("a.frag", source)]);
    for name in [
        "albedo",
        "shade",
        "normalize",
        "gl_FragCoord",
        "vec4",
        "location",
    ] {
        folder.fails("compile a.frag", 1, &format!("did you mean `{name}`?"));
    }
}

/// From its second reading on, a batch takes a file from its tokens.
#[test]
fn a_batch_reads_its_files_as_single_compiles_do() {
    let headers = [
        "",
        "#if N == 0\nzero\n#elif N == 1\n#if 0\n#else\none\n#endif\n#else\n  /* */ # ifdef N\nmore\n#endif\n#endif",
        "#define F(a, b) a ## b \\\n + __LINE__\nF(x,\n#if N\ny\n#endif\n) 1.e+2 \"s\" @ ## #\n#\nend",
        "#if 0\n\"/*\" \" // /*\n#include <a/*b>\nx /*\n*/ #endif\n#el\\\nse\nread\n#endif\n",
        "#line 40 \"other\"\n__LINE__ __FILE__\n#include \"inner.h\" extra\n__LINE__\n#error here\n",
        "#else\n#endif\n#if N\n#else\n#elif 1\n#if 1\nopen\n",
        "#pragma once\n#include\n#include \"open\nlast /* open",
    ];
    for (header, version) in headers
        .into_iter()
        .flat_map(|header| [(header, 450), (header, 330)])
    {
        let main = format!(
            "// first\n#version {version}\n#include \"a.h\"\nmiddle\n#include \"a.h\"\n__LINE__"
        );
        let lines = [0, 1, 2, 0].map(|n| format!("-E -DN={n} a.vert"));
        let folder = Folder::with(&[
            ("a.vert", &main),
            ("a.h", header),
            ("inner.h", "inner"),
            ("list", &lines.join("\n")),
        ]);
        let alone = lines.map(|line| folder.run(&format!("compile {line}")));
        let together = folder.run("compile --batch list -j1");
        assert_eq!(
            together.out,
            alone.iter().map(|ran| &ran.out[..]).collect::<String>(),
            "{header}"
        );
        let messages = together
            .err
            .split_inclusive('\n')
            .filter(|line| !line.starts_with("list:"));
        assert_eq!(
            messages.collect::<String>(),
            alone.iter().map(|ran| &ran.err[..]).collect::<String>(),
            "{header}"
        );
    }
}
