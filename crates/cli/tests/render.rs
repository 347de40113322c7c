//! `glisten render`, and the pictures that `glisten test` leaves.

mod common;

use common::Folder;
use glisten_host::{Array, Contents, npy};

/// The rows of a PNG file.
fn pixels(folder: &Folder, name: &str) -> Vec<Vec<[u8; 4]>> {
    let Array { shape, bytes, .. } =
        Array::from_png(&std::fs::read(folder.path(name)).unwrap()).unwrap();
    bytes
        .as_chunks()
        .0
        .chunks(shape[1])
        .map(<[_]>::to_vec)
        .collect()
}

const PLAIN: &str = "#version 450
#extension GL_EXT_debug_printf : enable
layout(push_constant) uniform Constants { vec2 resolution; float time, gain; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    debugPrintfEXT(\"width %g\", resolution.x);
    if (uv.x > 0.5 && uv.y > 0.5) discard;
    color = vec4(floor(2.0 * uv), time, gain);
}";

#[test]
fn a_fragment_shader_fills_the_picture_and_gets_its_uniforms() {
    let folder = Folder::with(&[("plain.frag", PLAIN)]);
    folder.ok(
        "render plain.frag --size 2x2 --time 0.2 --set gain=0.4 --background 0,0,1,0 -o out.png",
    );
    let expected = [
        [[0, 0, 51, 102], [255, 0, 51, 102]],
        [[0, 255, 51, 102], [0, 0, 255, 0]],
    ];
    assert_eq!(pixels(&folder, "out.png"), expected);
    folder.ok("compile plain.frag -o plain.spv");
    folder.ok("render plain.spv --size 2x2 --frames 2 --fps 5 --samples 4 --set gain=1 -o out.png");
    assert_eq!(
        ["out-0000.png", "out-0001.png"].map(|name| pixels(&folder, name)[0][0][2]),
        [0, 51]
    );
    folder.ok("render plain.frag --size 2x2 --time 7 -o out.npy");
    let Ok(Contents::Array(floats)) = npy::read(std::fs::read(folder.path("out.npy")).unwrap())
    else {
        panic!("no array was saved");
    };
    assert_eq!(
        (&floats.shape[..], &floats.bytes[8..12]),
        (&[2, 2, 4][..], &7f32.to_le_bytes()[..])
    );
}

#[test]
fn a_pixel_tells_its_story() {
    let folder = Folder::with(&[("plain.frag", PLAIN)]);
    let heading = "fragment of primitive 0, at depth 0\n";
    let drawn = format!("{heading}  in uv = 0.625, 0.25\nwidth 4\n  out color = 1, 0, 0, 0\n");
    assert_eq!(folder.ok("render plain.frag --size 4x2 --pixel 2,0"), drawn);
    assert_eq!(
        folder.ok("render plain.frag --size 4x2 --pixel 2,1"),
        format!("{heading}  in uv = 0.625, 0.75\nwidth 4\n  discarded\n")
    );
    folder.fails(
        "render plain.frag --size 4x2 --pixel 4,0",
        2,
        "outside the picture",
    );
    folder.fails(
        "render plain.frag --samples 3 -o out.png",
        2,
        "1, 2, 4, 8 or 16 samples",
    );
}

#[test]
fn shadertoy_has_y_up_in_the_picture_and_its_channels() {
    let rows = "// The main (and only) function.\nvoid mainImage(out vec4 c, in vec2 p) { c = vec4(p.y > 1.0, iMouse.x / 10.0, 0, 0); }";
    let copy = "void mainImage(out vec4 c, vec2 p) {
        c = texture(iChannel2, p / iResolution.xy) + texture(iChannel0, p);
        c.b = p.y > 1.0 ? texelFetch(iChannel2, ivec2(0, 1), 0).r : iChannelResolution[2].y / 10.0;
    }";
    let folder = Folder::with(&[
        ("rows.glsl", rows),
        ("copy.glsl", copy),
        (
            "wrong.glsl",
            "\nvoid mainImage(out vec4 c, vec2 p) { c = q; }",
        ),
    ]);
    folder.ok("render rows.glsl --size 1x2 --mouse 2,0 -o rows.png");
    assert_eq!(
        pixels(&folder, "rows.png"),
        [[[255, 51, 0, 255]], [[0, 51, 0, 255]]]
    );
    folder.ok("render copy.glsl --size 1x2 --bind iChannel2=rows.png -o copy.png");
    assert_eq!(
        pixels(&folder, "copy.png"),
        [[[255, 51, 255, 255]], [[0, 51, 51, 255]]]
    );
    folder.fails("render wrong.glsl -o out.png", 1, "wrong.glsl:2:42: error");
}

#[test]
fn a_mesh_is_drawn_with_a_depth_test() {
    let mesh = "v -1 -1 1\nv 1 -1 1\nv 0 1 1\nv -1 -1 -1\nv 0 1 -1\nv 1 -1 -1\nf 1 2 3\nf 4 5 6\n";
    let vertex = "uniform mat4 u_mvp; in vec3 a_normal; in vec3 a_position; out vec3 normal;
        void main() { normal = a_normal; gl_Position = u_mvp * vec4(a_position, 1); }";
    let fragment = "in vec3 normal; out vec4 color; uniform float alpha; void main() { color = vec4(normal, alpha); }";
    let alone = "#version 450\nlayout(location = 1) in vec3 normal; layout(location = 0) out vec3 color; void main() { color = -normal; }";
    let folder = Folder::with(&[
        ("two.obj", mesh),
        ("a.vert", vertex),
        ("a.frag", fragment),
        ("b.frag", alone),
        ("bad.obj", "v 0 0 0\nf 1 2 9\nv 1 1 1\n"),
    ]);
    folder.ok("render a.frag --vertex a.vert --mesh two.obj --size 9x9 --eye 0,0,4 --set alpha=1 -o out.png");
    assert_eq!(
        [4, 0].map(|at| pixels(&folder, "out.png")[at][at]),
        [[0, 0, 255, 255], [0, 0, 0, 255]]
    );
    folder.ok("render b.frag --mesh two.obj --size 9x9 --eye 0,0,-4 -o out.png");
    assert_eq!(pixels(&folder, "out.png")[4][4], [0, 0, 255, 255]);
    folder.fails(
        "render b.frag --mesh bad.obj -o out.png",
        2,
        "bad.obj: line 2: ",
    );
}

#[test]
fn a_mesh_is_traced_where_the_model_matrix_puts_it() {
    let shader = |inputs: &str, origin: &str| {
        format!(
            "#extension GL_EXT_ray_query : require
            uniform accelerationStructureEXT mesh; {inputs} out vec4 color;
            void main() {{
                rayQueryEXT query;
                rayQueryInitializeEXT(query, mesh, 0, 255, {origin}, 0.0, vec3(0, 0, -1), 4.0);
                while (rayQueryProceedEXT(query)) {{}}
                color = vec4(rayQueryGetIntersectionTEXT(query, true) / 5.0, 1, 0, 1);
            }}"
        )
    };
    let folder = Folder::with(&[
        ("one.obj", "v -9 -9 7\nv 9 -9 7\nv 0 9 7\nf 1 2 3\n"),
        (
            "screen.frag",
            &shader("in vec2 uv;", "vec3(2.0 * uv - 1.0, 2)"),
        ),
        (
            "surface.frag",
            &shader("in vec3 position;", "position + vec3(0, 0, 1)"),
        ),
    ]);
    let mut pictures = Vec::new();
    for name in ["screen", "surface"] {
        folder.ok(&format!(
            "render {name}.frag --mesh one.obj --size 9x9 --eye 0,0,4 -o out.png"
        ));
        pictures.push([4, 0].map(|at| pixels(&folder, "out.png")[at][at]));
    }
    assert_eq!(pictures[0], [[102, 255, 0, 255], [204, 255, 0, 255]]);
    assert_eq!(pictures[1], [[51, 255, 0, 255], [0, 0, 0, 255]]);
    folder.fails(
        "render screen.frag -o out.png",
        2,
        "(`mesh`) needs an acceleration structure",
    );
}

#[test]
fn the_sanitizer_names_the_fragment_and_spares_helpers() {
    let shader = "#version 450
        layout(location = 0) out vec4 color;
        void main() {
            float shades[3] = float[](0.0, 0.5, 1.0);
            color = vec4(shades[int(gl_FragCoord.x)]);
        }";
    let folder = Folder::with(&[("table.frag", shader)]);
    folder.ok("render table.frag --size 3x1 --sanitize");
    folder.fails(
        "render table.frag --size 4x1 --sanitize",
        1,
        "`shades`, whose length is 3, in the fragment at (3, 0)",
    );
}

#[test]
fn a_failed_comparison_of_images_leaves_three_pictures() {
    let script =
        "[require]\nfbsize 2 1\n[test]\nclear color 0 0 1 1\nclear\nprobe rgb (1, 0) (0, 1, 0)\n";
    let folder = Folder::with(&[("blue.amber", script)]);
    folder.fails(
        "test blue.amber --pictures seen",
        1,
        "blue-6-{actual,expected,difference}.png",
    );
    let [actual, expected, difference] = ["actual", "expected", "difference"]
        .map(|kind| pixels(&folder, &format!("seen/blue-6-{kind}.png")).concat());
    assert_eq!(
        (&actual[..], &expected[..]),
        (
            &[[0, 0, 255, 255]; 2][..],
            &[[0, 0, 255, 255], [0, 255, 0, 255]][..]
        )
    );
    assert_eq!(difference, [[20, 20, 20, 255], [255, 0, 0, 255]]);
}

#[test]
fn stages_without_numbers_are_matched_by_name() {
    let vertex = "uniform Near { float x; }; uniform Both { float z; }; out vec2 unread; out float first; out float second;
        void main() {
            unread = vec2(9); first = x; second = z;
            gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0, 0.25) - vec4(0.25, 0.25, 0, 0);
        }";
    let fragment = "uniform Far { float y; }; uniform Both { float z; }; in float second; in float first; out vec4 color;
        void main() { color = vec4(first, second, y, z); }";
    let folder = Folder::with(&[("a.vert", vertex), ("a.frag", fragment)]);
    let printed = folder
        .ok("render a.frag --vertex a.vert --size 1x1 --pixel 0,0 --set x=1 --set y=2 --set z=3");
    assert!(printed.ends_with("out color = 1, 3, 2, 3\n"), "{printed}");
}

#[test]
fn a_loop_around_an_atomic_ends_in_a_partial_quad() {
    let shader = "buffer Count { uint n; }; void main() { for (uint seen = n; atomicCompSwap(n, seen, seen + 1) != seen; seen = n); }";
    let folder = Folder::with(&[("count.frag", shader)]);
    assert_eq!(
        folder.ok("render count.frag --size 3x3 --bind Count=zeros:4 --print Count --timeout 20 -o out.png"),
        "n = 9\n"
    );
}

#[test]
fn frames_make_one_animated_picture() {
    let shader = "void mainImage(out vec4 c, vec2 p) { c = vec4(iFrame) / 255.0; }";
    let folder = Folder::with(&[("a.glsl", shader)]);
    let open = |name| std::io::BufReader::new(std::fs::File::open(folder.path(name)).unwrap());

    folder.ok("render a.glsl --size 1x1 --skip 2 --frames 3 -o a.apng");
    let mut apng = png::Decoder::new(open("a.apng")).read_info().unwrap();
    assert_eq!(apng.info().animation_control.unwrap().num_frames, 3);
    for frame in 2..5 {
        let mut pixel = [0; 4];
        apng.next_frame(&mut pixel).unwrap();
        let control = apng.info().frame_control.unwrap();
        assert_eq!(
            (pixel[0], control.delay_num, control.delay_den),
            (frame, 1, 30)
        );
    }

    folder.ok("render a.glsl --size 1x1 --frames 3 -o a.gif");
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let frames = options.read_info(open("a.gif")).unwrap().into_iter();
    let frames: Vec<_> = frames
        .map(|frame| frame.map(|frame| (frame.buffer[0], frame.delay)).unwrap())
        .collect();
    assert_eq!(frames, [(0, 3), (1, 3), (2, 4)]);
    folder.fails("render a.glsl --fps 60 -o b.gif", 2, "up to 50 frames");
    assert!(!folder.path("b.gif").exists());
}
