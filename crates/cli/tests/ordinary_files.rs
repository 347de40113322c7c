//! Files as editors and other tools save them, and names as people choose them.

mod common;

use common::Folder;

const EMPTY: &str = "#version 450\nvoid main() {}\n";

fn write(folder: &Folder, name: &str, bytes: impl AsRef<[u8]>) {
    std::fs::write(folder.path(name), bytes).unwrap();
}

#[test]
fn every_way_to_save_text_gives_the_same_result_and_lines() {
    let files = [
        (
            "good.comp",
            "#version 450\n// café\n#define A \\\n 2\nlayout(local_size_x = A) in;\nvoid main() {}\n",
        ),
        (
            "bad.comp",
            "#version 450\n/* café\n*/\n#include \"bad.glsl\"\nvoid main() {}\n",
        ),
        ("bad.glsl", "// café\n\nint x = y;\n"),
        ("list", "# café\n\ngood.comp -S -o -\n--bad\n"),
        (
            "a.amber",
            "#!amber\n# café\nBUFFER b DATA_TYPE int32 DATA 1 END\nEXPECT b IDX 0 EQ 2\n",
        ),
        ("a.spvasm", "; café\nOpCapability Shader\nOpNothing\n"),
        (
            "a.json",
            "{\"capabilities\": {},\n\"profiles\": {\"p\": {\"label\": \"café\", \"api-version\": \"1.1.0\", \"capabilities\": []}}}\n",
        ),
        ("bad.json", "{\"label\": \"café\",\n\n!}\n"),
    ];
    let commands = [
        ("compile good.comp -S -o -", "LocalSize 2 1 1"),
        (
            "compile bad.comp",
            "bad.glsl:3:9: error: `y` is not declared\nbad.comp:4:10: note",
        ),
        ("compile --batch list -j 1", "list:4: unknown argument"),
        ("test a.amber", "a.amber:4:1: error"),
        ("compile a.spvasm", "a.spvasm:3:1: error"),
        ("compile good.comp --profile a.json -S -o -", "Version: 1.3"),
        ("check good.comp --profile bad.json", "line 3"),
    ];
    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    }
    let savings: [fn(&str) -> Vec<u8>; 9] = [
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(text, u16::to_le_bytes),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_be_bytes),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.chars().map(|letter| letter as u8).collect(),
        |text| text.trim_end().into(),
        |text| format!("{text}\0").into(),
        |text| format!("{text}\x1a").into(),
    ];
    let folder = Folder::with(&files);
    let results = || {
        commands
            .map(|(line, _)| folder.run(line))
            .map(|ran| (ran.status, ran.out + &ran.err))
    };
    let clean = results();
    for ((_, log), (_, wanted)) in clean.iter().zip(commands) {
        assert!(log.contains(wanted), "{log}");
    }
    for (index, save) in savings.iter().enumerate() {
        for (name, text) in &files {
            write(&folder, name, save(text));
        }
        assert_eq!(results(), clean, "saving {index}");
    }
}

#[test]
fn a_comment_in_shift_jis_does_not_swallow_the_next_line() {
    let folder = Folder::with(&[
        (
            "a.comp",
            "#version 450\n#include \"a.h\"\nlayout(local_size_x = SIZE) in;\nvoid main() {}",
        ),
        (
            "a.hlsl",
            "#include \"a.h\"\n[numthreads(SIZE, 1, 1)] void main() {}",
        ),
        (
            "a.slang",
            "#include \"a.h\"\n[numthreads(SIZE, 1, 1)] void main() {}",
        ),
        ("list", &"a.comp -S -o -\n".repeat(3)),
    ]);
    // The second byte of the last character is a backslash.
    write(
        &folder,
        "a.h",
        b"// \x90\x46\x82\xcc\x95\x5c\r\n#define SIZE \\\r\n 2\r\n",
    );
    for input in ["a.comp", "a.hlsl", "a.slang"] {
        assert!(
            folder
                .ok(&format!("compile {input} -S -o -"))
                .contains("LocalSize 2 1 1")
        );
    }
    let batch = folder.ok("compile --batch list -j 1");
    assert_eq!(batch.matches("LocalSize 2 1 1").count(), 3);
}

#[test]
fn hlsl_may_have_the_blanks_that_dxc_forgives() {
    let text =
        "\u{a0}#include\u{a0}\"a\u{3000}b.h\"\n[numthreads(SIZE,\u{3000}1, 1)] void main() {}";
    let folder = Folder::with(&[
        ("a.hlsl", text),
        ("a\u{3000}b.h", "#define SIZE \\ \t\n 2\n"),
    ]);
    assert!(
        folder
            .ok("compile a.hlsl -S -o -")
            .contains("LocalSize 2 1 1")
    );
}

#[test]
fn what_cannot_be_seen_is_named() {
    let cases = [
        ("void main() {\n\u{a0}}", "the special space U+00A0"),
        ("void main() {}\u{200b}", "the invisible character U+200B"),
        (
            "#define A \\ \n 2\n",
            "this backslash does not continue the macro",
        ),
        ("v\0o\0i\0d\0", "UTF-16 without a byte order mark"),
    ];
    for (text, cause) in cases {
        for name in ["a.comp", "a.slang"] {
            Folder::with(&[(name, text)]).fails(&format!("compile {name}"), 1, cause);
        }
    }
}

#[test]
fn a_folder_in_a_file_of_arguments_may_end_in_a_backslash() {
    let folder = Folder::with(&[
        (
            "flags",
            "-spirv -I one\\\r\n-DY=3 -I two\\ -DZ=4 \\\r\n-T cs_6_0 a\\ -\\ b.hlsl",
        ),
        (
            "a - b.hlsl",
            "#include <x.h>\n[numthreads(X, Y, Z)] void main() {}",
        ),
        ("one/x.h", "#define X 2"),
    ]);
    assert!(folder.ok("dxc @flags").contains("LocalSize 2 3 4"));
}

#[test]
fn a_file_is_included_once_by_any_spelling_of_its_path() {
    let folder = Folder::with(&[
        (
            "my lib/été.glsl",
            "\u{feff}#pragma once\r\nconst int ONE = 1;",
        ),
        (
            "a.comp",
            "#version 450\n#include \"my lib\\été.glsl\"\n#include \"./my lib/../my lib/été.glsl\"\nvoid main() { ONE; }",
        ),
    ]);
    folder.ok("compile a.comp -o a.spv -MD");
    assert_eq!(folder.text("a.spv.d"), "a.spv: a.comp my\\ lib/été.glsl\n");
}

#[cfg(unix)]
#[test]
fn a_path_is_one_word_of_a_dependency_file() {
    let names = [
        ("a b", r"a\ b"),
        ("a\tb", "a\\\tb"),
        ("#a$(b)", r"\#a$$(b)"),
        ("a:b;c|d", r"a\:b\;c\|d"),
        (r"a\b\ c", r"a\b\\\ c"),
    ];
    for (name, spelled) in names {
        let folder = Folder::with(&[(&format!("{name}.comp"), EMPTY)]);
        let rule = format!("{spelled}.spv: {spelled}.comp\n");
        folder.ok(&format!(
            "compile '{name}.comp' -o '{name}.spv' -MD -MF one.d"
        ));
        folder.ok(&format!(
            "glslang -V '{name}.comp' -o '{name}.spv' --depfile other.d"
        ));
        assert_eq!(
            [folder.text("one.d"), folder.text("other.d")],
            [rule.clone(), rule]
        );
    }
    Folder::with(&[("a\nb.comp", EMPTY)]).fails("compile -M 'a\nb.comp'", 2, "line break");
}

#[test]
fn a_header_takes_only_an_identifier() {
    let folder = Folder::with(&[("a.comp", EMPTY)]);
    folder.ok("glslang -V a.comp --vn shaders::blur_2 -o a.h");
    assert!(
        folder
            .text("a.h")
            .contains("const uint32_t shaders::blur_2[] = {")
    );
    for name in ["blur.comp", "2d", "'a; int b'", "''"] {
        folder.fails(
            &format!("glslang -V a.comp --vn {name} -o b.h"),
            1,
            "is not an identifier",
        );
    }
}

/// Each `NAME` is a place for the user's text.
const MODULE: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "NAME"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "NAME"
OpSourceExtension "NAME"
OpName %main "NAME"
OpName %helper "NAME"
OpName %block "NAME"
OpMemberName %block 0 "NAME"
OpName %buffer "NAME"
OpName %constant "NAME"
OpName %old "NAME"
OpDecorate %block BufferBlock
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
OpDecorateString %buffer UserSemantic "NAME"
OpDecorate %constant SpecId 1
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%constant = OpSpecConstant %uint 3
%block = OpTypeStruct %uint
%to_block = OpTypePointer Uniform %block
%to_uint = OpTypePointer Uniform %uint
%buffer = OpVariable %to_block Uniform
%helper = OpFunction %void None %signature
%1 = OpLabel
OpLine %file 1 1
%place = OpAccessChain %to_uint %buffer %zero
%old = OpLoad %uint %place
OpStore %place %constant
OpStore %place %old
OpReturn
OpFunctionEnd
%main = OpFunction %void None %signature
%2 = OpLabel
%3 = OpFunctionCall %void %helper
OpReturn
OpFunctionEnd
"#;

#[test]
fn names_stay_data_in_source_and_json() {
    let name = "x*/ \"§\\\n#error $0 {x}; é";
    let quoted = name.replace('\\', "\\\\").replace('"', "\\\"");
    let folder = Folder::with(&[("a.spvasm", &MODULE.replace("NAME", &quoted))]);
    folder.ok("compile a.spvasm -o a.spv");
    for language in ["glsl", "hlsl", "msl", "wgsl"] {
        let text = folder.ok(&format!("compile a.spv --emit {language} -o -"));
        assert!(text.contains("x_error_0_x"), "{text}");
        assert!(
            text.is_ascii()
                && !["*/", "#error", "$", "{x}"]
                    .iter()
                    .any(|part| text.contains(part)),
            "{text}"
        );
    }
    let json = |line| {
        serde_json::from_str::<serde_json::Value>(&folder.run(line).out)
            .unwrap()
            .to_string()
    };
    let in_json = serde_json::Value::from(name).to_string();
    assert!(json("reflect a.spv").contains(&in_json));
    assert!(json("check a.spv --format json").contains(&in_json));
}

#[test]
fn a_module_may_be_big_endian() {
    let folder = Folder::with(&[("a.spvasm", MODULE)]);
    folder.ok("compile a.spvasm -o little.spv");
    let mut bytes = std::fs::read(folder.path("little.spv")).unwrap();
    for word in bytes.chunks_mut(4) {
        word.reverse();
    }
    write(&folder, "big.spv", bytes);
    for line in [
        "reflect FILE",
        "compile FILE --emit wgsl -o -",
        "run FILE --bind 0.0=zeros:4 --print 0.0",
    ] {
        assert_eq!(
            folder.ok(&line.replace("FILE", "big.spv")),
            folder.ok(&line.replace("FILE", "little.spv"))
        );
    }
}

#[test]
fn arrays_are_converted_or_refused() {
    let source = "#version 450\nlayout(binding = 0) buffer B { int a[]; };
        layout(binding = 1) buffer C { int b; float c; };\nvoid main() {}";
    let folder = Folder::with(&[("a.comp", source)]);
    let save = |descr: &str, order: &str, shape: &str, data: &[u8]| {
        let header =
            format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
        let length = (header.len() as u16).to_le_bytes();
        write(
            &folder,
            "a.npy",
            [&b"\x93NUMPY\x01\x00"[..], &length, header.as_bytes(), data].concat(),
        );
    };
    let line = "run a.comp --bind a=a.npy --print a";
    let wanted = "1 2 3 4 5 6";
    let numbers = || {
        folder
            .ok(line)
            .matches(char::is_numeric)
            .collect::<Vec<_>>()
            .join(" ")
    };
    save(
        "'>i4'",
        "False",
        "(6,)",
        [1, 2, 3, 4, 5, 6].map(i32::to_be_bytes).as_flattened(),
    );
    assert_eq!(numbers(), wanted);
    save(
        "'<i4'",
        "True",
        "(2, 3)",
        [1, 4, 2, 5, 3, 6].map(i32::to_le_bytes).as_flattened(),
    );
    assert_eq!(numbers(), wanted);
    for (descr, cause) in [
        ("'<i8'", "int64"),
        ("'<f4'", "float32"),
        ("'<c8'", "no type like"),
        ("'|O'", "Python objects"),
    ] {
        save(descr, "False", "(1,)", &[0; 8]);
        folder.fails(line, 2, cause);
    }
    save("'<i4'", "False", "(3,)", &[0; 8]);
    folder.fails(line, 2, "shorter than its header");
    save(
        "[('b', '>i4'), ('c', '>f4')]",
        "False",
        "(1,)",
        &[0, 0, 0, 7, 0x40, 0, 0, 0],
    );
    assert_eq!(
        folder.ok("run a.comp --bind C=a.npy --print C"),
        "b = 7\nc = 2.0\n"
    );
    save(
        "'>f4'",
        "False",
        "(2,)",
        [0.0, 2.5].map(f32::to_be_bytes).as_flattened(),
    );
    assert!(
        folder
            .ok("run a.comp --bind C=a.npy --print c")
            .contains("2.5")
    );
}

#[test]
fn pictures_of_every_kind_give_their_colours() {
    use png::{BitDepth::*, ColorType::*};
    let source = "#version 450\nlayout(binding = 0) uniform sampler2D picture;
        layout(binding = 1) buffer B { ivec4 seen; };
        void main() { seen = ivec4(round(texelFetch(picture, ivec2(0), 0) * 65535)); }";
    let folder = Folder::with(&[("a.comp", source)]);
    let kinds: [(_, _, &[u8], [u32; 4]); 7] = [
        (Grayscale, Two, &[0x40], [0x5555, 0x5555, 0x5555, 0xffff]),
        (Grayscale, Eight, &[2], [514, 514, 514, 0xffff]),
        (Grayscale, Sixteen, &[1, 2], [258, 258, 258, 0xffff]),
        (GrayscaleAlpha, Sixteen, &[1, 2, 0, 3], [258, 258, 258, 3]),
        (Rgb, Sixteen, &[1, 0, 0, 2, 0, 3], [256, 2, 3, 0xffff]),
        (Rgba, Eight, &[1, 2, 3, 4], [257, 514, 771, 1028]),
        (Indexed, Four, &[0x10], [257, 514, 771, 1028]),
    ];
    for (color, depth, pixel, wanted) in kinds {
        let mut encoder =
            png::Encoder::new(std::fs::File::create(folder.path("a.png")).unwrap(), 1, 1);
        encoder.set_color(color);
        encoder.set_depth(depth);
        if color == Indexed {
            encoder.set_palette(vec![9, 9, 9, 1, 2, 3]);
            encoder.set_trns(vec![9, 4]);
        }
        encoder
            .write_header()
            .unwrap()
            .write_image_data(pixel)
            .unwrap();
        let printed = folder.ok("run a.comp --bind picture=a.png --bind B=zeros:16 --print seen");
        let seen = printed
            .split(|letter: char| !letter.is_ascii_digit())
            .flat_map(str::parse::<u32>);
        assert_eq!(seen.collect::<Vec<_>>(), wanted, "{color:?} {depth:?}");
    }
}

#[test]
fn a_comment_that_is_continued_across_blanks_draws_a_warning() {
    let text = "// C:\\dir\\ \nhidden\n[numthreads(1, 1, 1)] void main() {}";
    let ran = Folder::with(&[("a.hlsl", text)]).run("compile a.hlsl");
    assert_eq!(ran.status, 0);
    assert!(ran.err.starts_with("a.hlsl:1:10: warning: this backslash"));
}
