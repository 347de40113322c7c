//! Output is the same every time, is written whole or not at all, and says so when it cannot be written.
#![cfg(target_os = "linux")]

mod common;

use std::process::{Command, Stdio};

use common::Folder;

const GLISTEN: &str = env!("CARGO_BIN_EXE_glisten");

const FILES: &[(&str, &str)] = &[
    (
        "a.comp",
        "#version 450
        #extension GL_EXT_debug_printf : enable
        layout(local_size_x = 20) in;
        layout(binding = 0) buffer Data { uint total; float values[]; };
        shared float tile[20];
        struct Wave { float height; vec2 speed; };
        float at(Wave wave, float x) { return wave.height * sin(dot(wave.speed, vec2(x, 1))); }
        void main() {
            uint i = gl_GlobalInvocationID.x;
            tile[i % 20u] = at(Wave(2.0, vec2(0.3, 1)), float(i));
            barrier();
            for (uint n = 0u; n < i % 20u; n++) values[i] += tile[n];
            atomicAdd(total, i);
            if (i % 64u == 0u) debugPrintfEXT(\"%u\", i);
        }",
    ),
    (
        "a.frag",
        "#version 450
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(sin(9.0 * uv), dFdx(uv.x * uv.y), 1); }",
    ),
    ("broken.comp", "#version 450\nvoid main() { missing = 1; }"),
    (
        "a.amber",
        "#!amber\nBUFFER b DATA_TYPE int32 DATA 1 END\nEXPECT b IDX 0 EQ 1\n",
    ),
    (
        "request",
        "Content-Length: 58\r\n\r\n{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"initialize\",\"params\":{}}",
    ),
];

/// Runs a line of `sh`, in which `$0` is the command.
fn shell(folder: &Folder, line: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", line, GLISTEN])
        .current_dir(folder.path(""));
    command
}

#[test]
fn output_is_the_same_from_run_to_run_and_for_any_thread_count() {
    let folder = Folder::with(FILES);
    let lines = [
        "compile a.comp -o -",
        "compile -O -g a.comp -o -",
        "compile --emit glsl a.frag -o -",
        "compile --emit hlsl a.frag -o -",
        "compile --emit msl a.frag -o -",
        "compile --emit wgsl a.frag -o -",
        "reflect a.comp",
        "check a.comp a.frag --format json",
        "run a.comp --groups 50 --bind Data=zeros:4004 --print Data --threads $N",
        "render a.frag --size 150x130 -o a.png --threads $N && cat a.png",
    ];
    for line in lines {
        let [first, others @ ..] = ["1", "2", "7"].map(|count| {
            shell(&folder, &format!("$0 {line}"))
                .env("N", count)
                .output()
                .unwrap()
        });
        assert!(
            first.status.success() && !first.stdout.is_empty(),
            "{line}: {first:?}"
        );
        assert!(others.iter().all(|other| *other == first), "{line}");
    }
}

#[test]
fn a_failed_or_interrupted_compile_leaves_the_old_output_or_none() {
    let folder = Folder::with(FILES);
    std::os::unix::fs::symlink("old.spv", folder.path("link.spv")).unwrap();
    // Past the limit on a file's size, a write kills the process, or fails if that signal is ignored.
    let accidents = [
        ("", "broken.comp"),
        ("ulimit -f 1;", "a.comp"),
        ("trap '' XFSZ; ulimit -f 1;", "a.comp"),
    ];
    for (before, input) in accidents {
        for command in ["compile", "glslang -V"] {
            std::fs::write(folder.path("old.spv"), "old").unwrap();
            for output in ["old.spv", "link.spv", "new.spv"] {
                let line = format!("ulimit -c 0; {before} exec $0 {command} {input} -o {output}");
                assert!(
                    !shell(&folder, &line).output().unwrap().status.success(),
                    "{line}"
                );
                assert!(
                    folder.text("old.spv") == "old" && !folder.path("new.spv").exists(),
                    "{line}"
                );
            }
        }
    }
    folder.ok("compile a.comp -o link.spv");
    assert!(
        folder.path("link.spv").is_symlink()
            && std::fs::read(folder.path("old.spv")).unwrap().len() > 512
    );
}

#[test]
fn a_closed_pipe_or_a_full_disk_is_an_error_message() {
    let folder = Folder::with(FILES);
    let fails = |line: &str, output: Stdio, cause: &str| {
        let ran = shell(&folder, &format!("$0 {line}"))
            .stdout(output)
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&ran.stderr);
        assert!(
            matches!(ran.status.code(), Some(1 | 2)) && said.contains(cause),
            "{line}: {ran:?}"
        );
    };
    let printing = [
        "--help",
        "--version",
        "run --help",
        "compile --help",
        "compile a.comp -o -",
        "compile -E a.comp",
        "compile -M a.comp",
        "glslang --version",
        "glslang -V -H a.comp",
        "check a.comp --format json",
        "reflect a.comp",
        "run a.comp --bind Data=zeros:84 --print Data",
        "render a.frag --size 2x2 --pixel 0,0",
        "test a.amber a.amber",
        "link bin",
        "completions bash",
    ];
    for line in printing {
        fails(
            &format!("{line} > /dev/full"),
            Stdio::null(),
            "No space left",
        );
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        fails(line, writer.into(), "Broken pipe");
    }
    let saving = [
        "compile a.comp -o /dev/full",
        "compile a.comp -MD -MF /dev/full",
        "glslang -V a.comp -o /dev/full",
        "reflect a.comp -o /dev/full",
        "run a.comp --bind Data=zeros:84 --save Data=/dev/full",
        "render a.frag --size 2x2 -o full.png",
    ];
    std::os::unix::fs::symlink("/dev/full", folder.path("full.png")).unwrap();
    for line in saving {
        fails(line, Stdio::null(), "No space left");
    }
    fails(
        "lsp < request > /dev/full",
        Stdio::null(),
        "glisten: error: ",
    );
    // With nowhere to say so, the status still tells.
    assert_eq!(
        shell(&folder, "$0 compile broken.comp 2> /dev/full")
            .status()
            .unwrap()
            .code(),
        Some(1)
    );
}

#[test]
fn a_timeout_ends_a_repeat_of_quick_commands() {
    let script = "#!amber\nBUFFER b DATA_TYPE int32 DATA 1 END\nPIPELINE compute p\nATTACH s\nEND\nREPEAT 4000000000\nRUN p 1 1 1\nEND\n";
    let script = script.replace(
        "PIPELINE",
        "SHADER compute s GLSL\n#version 450\nvoid main() {}\nEND\nPIPELINE",
    );
    Folder::with(&[("long.amber", &script)]).fails(
        "test long.amber --timeout 0.2",
        2,
        "did not finish",
    );
}
