//! `glisten run`, as a user calls it.

mod common;

use common::Folder;
use glisten_host::{Array, Contents, npy};
use glisten_ir::Scalar;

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

fn shader(text: &str) -> Folder {
    Folder::with(&[("a.comp", &format!("#version 450\n{text}"))])
}

fn floats(shape: &[usize], values: &[f32]) -> Array {
    Array {
        scalar: Scalar::F32,
        shape: shape.into(),
        bytes: values
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect(),
    }
}

fn saved(folder: &Folder, name: &str) -> Array {
    let bytes = std::fs::read(folder.path(name)).unwrap();
    if name.ends_with("png") {
        return Array::from_png(&bytes).unwrap();
    }
    match npy::read(bytes).unwrap() {
        Contents::Array(array) => array,
        _ => panic!("{name} holds records"),
    }
}

#[test]
fn buffers_and_constants_go_by_name() {
    let flags = "--bind items=zeros:16 --set scale=0.5 --set start=-7,20 --spec BIAS=2 --print Out";
    assert_eq!(
        Folder::with(&[("a.comp", SHADER)]).ok(&format!("run a.comp {flags}")),
        "pair = (0.5, 1.0)\nitems = [-5, 22]\n"
    );
}

#[test]
fn faults_in_the_bindings_are_named() {
    let folder = Folder::with(&[
        ("a.comp", SHADER),
        ("text.npy", "text"),
        ("text.png", "text"),
    ]);
    std::fs::write(
        folder.path("f.npy"),
        npy::write(floats(&[3], &[0.0; 3])).unwrap(),
    )
    .unwrap();
    for (flags, message) in [
        ("--set scale=1", "binding 0.3 (`Out`) is missing"),
        (
            "--bind 0.3=zeros:4 --set scale=1",
            "has 4 bytes, but needs at least 8",
        ),
        (
            "--bind 0.3=zeros:16",
            "push constant block (`Params`) is missing",
        ),
        ("--bind Outt=zeros:16", "the shader has: Out (0.3)"),
        ("--bind Out=zeros:16 --bind 0.3=zeros:16", "bound twice"),
        ("--bind Out=text.npy", "text.npy: not a .npy file"),
        ("--bind Out=text.png", "text.png: not a readable PNG"),
        (
            "--bind items=f.npy",
            "holds float32, but the shader declares int32",
        ),
        ("--bind pair=f.npy", "no whole number of elements of 2"),
        (
            "--bind Out=zeros:16 --set scale=1 --save Out=a.png",
            "has no width and height",
        ),
        ("--sampler Out=nearest", "`Out` has no sampler"),
        ("--set start=1", "`start` takes 2 values, not 1"),
        ("--spec 4=0.5", "no value for `4`"),
    ] {
        folder.fails(&format!("run a.comp {flags}"), 2, message);
    }
}

#[test]
fn arrays_follow_the_layout_of_their_member() {
    let folder = shader(
        "layout(binding = 0) buffer Data { float scale; vec3 points[]; };
         void main() { points[gl_WorkGroupID.x] *= scale; }",
    );
    std::fs::write(
        folder.path("p.npy"),
        npy::write(floats(&[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])).unwrap(),
    )
    .unwrap();
    std::fs::write(
        folder.path("s.npy"),
        npy::write(floats(&[], &[2.0])).unwrap(),
    )
    .unwrap();
    let printed = folder.ok(
        "run a.comp --groups 2 --bind points=p.npy --bind scale=s.npy --save points=out.npy --print Data",
    );
    assert_eq!(
        printed,
        "scale = 2.0\npoints = [(2.0, 4.0, 6.0), (8.0, 10.0, 12.0)]\n"
    );
    assert_eq!(
        saved(&folder, "out.npy"),
        floats(&[2, 3], &[2.0, 4.0, 6.0, 8.0, 10.0, 12.0])
    );
}

#[test]
fn elements_of_buffer_arrays_and_aliased_blocks_have_their_own_names() {
    let folder = shader(
        "layout(binding = 0) buffer Words { uint word; } words[2];
         layout(binding = 0) buffer Floats { float number; } floats[2];
         void main() { floats[1].number = 2.0; words[0].word = 7u; }",
    );
    let printed = folder.ok("run a.comp --bind words=zeros:4 --bind words=zeros:4 --print words --print floats[1] --save words[1]=b");
    assert_eq!(
        printed,
        "words[0]:\nword = 7\nwords[1]:\nword = 1073741824\nnumber = 2.0\n"
    );
    assert_eq!(std::fs::read(folder.path("b")).unwrap(), 2f32.to_le_bytes());
}

#[test]
fn push_constants_take_addresses_and_booleans() {
    let folder = shader(
        "#extension GL_EXT_buffer_reference : require
         layout(buffer_reference) buffer Word { uint word; };
         layout(push_constant) uniform Params { Word target; bool on; };
         layout(binding = 0) buffer Out { uint copy; };
         void main() { if (on) copy = ++target.word; }",
    );
    let flags = "--bind Out=zeros:4 --bind 9.0=zeros:4 --set target=@9.0 --set on=true --print Out --save 9.0=word";
    assert_eq!(folder.ok(&format!("run a.comp {flags}")), "copy = 1\n");
    assert_eq!(std::fs::read(folder.path("word")).unwrap(), [1, 0, 0, 0]);
}

#[test]
fn pictures_are_sampled_and_saved() {
    let folder = shader(
        "layout(binding = 0) uniform sampler2D source;
         layout(binding = 1, rgba16f) uniform image2D target;
         layout(binding = 2) buffer Pixels { vec3 pixels[]; };
         void main() {
             imageStore(target, ivec2(0), textureLod(source, vec2(1.25, 0.5), 0));
             imageStore(target, ivec2(0, 1), textureLod(source, vec2(0), 1));
             pixels[1] = pixels[0].bgr;
         }",
    );
    let picture = |shape: [usize; 3], bytes: &[u8]| Array {
        scalar: Scalar::U8,
        shape: shape.into(),
        bytes: bytes.into(),
    };
    std::fs::write(
        folder.path("in.png"),
        picture([1, 2, 3], &[255, 0, 0, 1, 0, 102])
            .to_png()
            .unwrap(),
    )
    .unwrap();
    let flags = "run a.comp --bind source=in.png --image source=levels=all --bind target=zeros:1x2 --bind pixels=in.png";
    folder.ok(&format!(
        "{flags} --save target=t.png --save pixels=p.png --save target=t.npy"
    ));
    assert_eq!(
        saved(&folder, "t.png"),
        picture([2, 1, 4], &[255, 0, 0, 255, 128, 0, 51, 255])
    );
    assert_eq!(
        saved(&folder, "p.png"),
        picture([1, 2, 4], &[255, 0, 0, 255, 0, 0, 255, 255])
    );
    assert_eq!(
        (
            saved(&folder, "t.npy").scalar,
            saved(&folder, "t.npy").shape
        ),
        (Scalar::F16, vec![2, 1, 4])
    );
    let printed = folder.ok(&format!(
        "{flags} --sampler source=nearest,clamp_to_border,border=float_opaque_white --print target"
    ));
    assert!(printed.starts_with("[(1.0, 1.0, 1.0, 1.0)]\n"), "{printed}");
    folder.fails(
        &format!("{flags} --image source=3x3"),
        2,
        "the data has 2 texels, but the image has 9",
    );
    folder.fails(
        &format!("{flags} --image source=r32ui"),
        2,
        "sees texels of type f32",
    );
}

#[test]
fn a_call_prints_a_value_of_any_type() {
    let library = "struct Hit { bool found; mat2 basis; };\nfloat halve(float x) { return x / 2.0; }\n\
                   Hit trace(int n) { return Hit(n > 0, mat2(n)); }\nvoid split(float x, out int whole) { whole = int(x); }";
    let folder = Folder::with(&[
        ("lib.glsl", library),
        (
            "a.frag",
            "#version 450\nlayout(location = 0) out vec4 c;\nint one() { return 1; }\nvoid main() { c = vec4(1); }",
        ),
    ]);
    for (expression, value) in [
        ("halve(3.0)", "1.5\n"),
        ("-ivec2(1, 2)", "(-1, -2)\n"),
        (
            "trace(2)",
            "{ found = true, basis = ((2.0, 0.0), (0.0, 2.0)) }\n",
        ),
        ("float[](halve(1.0), 2.0);", "[0.5, 2.0]\n"),
        ("int n; split(7.5, n); n", "7\n"),
        ("int n; split(7.5, n)", ""),
    ] {
        assert_eq!(
            folder.ok(&format!("run lib.glsl --call '{expression}'")),
            value
        );
    }
    assert_eq!(folder.ok("run a.frag --call 'one() // a comment'"), "1\n");
    folder.fails(
        "run lib.glsl --call 'float u; halve(u)' -O --sanitize",
        1,
        "`u` is read while it is uninitialized",
    );
    folder.fails(
        "run lib.glsl --call '1 + halv(2.0)'",
        1,
        "--call:1:5: error:",
    );
}

#[test]
fn reports_name_both_lines_and_the_shader_runs_to_its_end() {
    let folder = shader(
        "#extension GL_EXT_debug_printf : require
         layout(local_size_x = 2) in; shared uint last;
         void main() {
             last = gl_LocalInvocationIndex;
             if (gl_LocalInvocationIndex == 0u) debugPrintfEXT(\"last is %u\", last);
         }",
    );
    folder.ok("compile -g a.comp -o a.spv");
    for input in ["a.comp", "a.spv"] {
        let ran = folder.run(&format!("run {input} --sanitize"));
        assert_eq!((ran.status, &*ran.out), (1, "last is 1\n"));
        let lines: Vec<&str> = ran.err.lines().map(|line| &line[..8]).collect();
        assert_eq!(
            lines,
            ["a.comp:5", "a.comp:5", "a.comp:6", "a.comp:5"],
            "{}",
            ran.err
        );
    }
}
