//! `glisten run`, as a user calls it.

use std::process::Command;

const SHADER: &str = "#version 450
layout(local_size_x = 2) in;
layout(constant_id = 4) const int BIAS = 1;
layout(push_constant) uniform Params { float scale; ivec2 start; };
layout(binding = 3) buffer Out { vec2 pair; int items[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    pair[i] = scale * float(i + 1);
    items[i] = start[i] + BIAS;
}";

/// The exit status, and all that was printed.
fn run(flags: &str) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.comp"), SHADER).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_glisten"));
    let output =
        command.args(["run", "a.comp"]).args(flags.split(' ')).current_dir(&folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn buffers_and_constants_go_by_name() {
    let flags = "--bind items=zeros:16 --set scale=0.5 --set start=-7,20 --spec BIAS=2 --print Out";
    assert_eq!(run(flags), (0, "pair = (0.5, 1.0)\nitems = [-5, 22]\n".into()));
}

#[test]
fn faults_in_the_bindings_are_named() {
    for (flags, message) in [
        ("--set scale=1", "binding 0.3 (`Out`) is missing"),
        ("--bind 0.3=zeros:4 --set scale=1", "has 4 bytes, but needs at least 8"),
        ("--bind 0.3=zeros:16", "push constant block (`Params`) is missing"),
        ("--bind Outt=zeros:16", "the shader has: Out (0.3)"),
        ("--bind Out=zeros:16 --bind 0.3=zeros:16", "bound twice"),
        ("--bind Out=data.npy", ".npy files are not supported"),
        ("--set start=1", "`start` takes 2 values, not 1"),
        ("--spec 4=0.5", "no value for `4`"),
    ] {
        let (status, text) = run(flags);
        assert!(status == 2 && text.contains(message), "{flags}: {status}, {text}");
    }
}
