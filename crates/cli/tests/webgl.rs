//! The shaders of WebGL and Shadertoy, in `render`, `check` and `reflect`. `tools/compare_webgl.py` holds the same rules
//! to a browser.

mod common;

use common::Folder;
use glisten_host::{Contents, npy};

/// The pixels that `render` draws, from the top left.
#[track_caller]
fn drawn(folder: &Folder, line: &str) -> Vec<[f32; 4]> {
    folder.ok(&format!("render {line} -o out.npy"));
    let file = std::fs::read(folder.path("out.npy")).unwrap();
    let Ok(Contents::Array(array)) = npy::read(file) else {
        panic!("no array was saved");
    };
    let values = array.bytes.as_chunks().0.iter();
    let values: Vec<f32> = values.map(|&bytes| f32::from_le_bytes(bytes)).collect();
    values.as_chunks().0.into()
}

/// The one pixel of a shader, which `check` accepts too.
#[track_caller]
fn pixel(source: &str) -> [f32; 4] {
    let folder = Folder::with(&[("a.glsl", source)]);
    folder.ok("check a.glsl");
    folder.ok("reflect a.glsl");
    drawn(&folder, "a.glsl --size 1x1 --time 2")[0]
}

#[test]
fn each_version_has_y_up_and_its_own_macros() {
    let body = "vec4(gl_FragCoord.y, uv.y, float(__VERSION__), gl_FragCoord.z)";
    let old = format!("varying vec2 uv; void main() {{ gl_FragColor = {body}; }}");
    let new = format!("in vec2 uv; out vec4 color; void main() {{ color = {body}; }}");
    let data = old.replace("gl_FragColor", "gl_FragData[0]");
    let precision = "#ifdef GL_ES\nprecision mediump float;\n#endif\n";
    for (head, rest, version) in [
        ("", &old, 100.0),
        ("// #version 330\n", &new, 100.0),
        ("#extension GL_EXT_draw_buffers : require\n", &data, 100.0),
        ("#version 100\n", &old, 100.0),
        ("/* Old. */ #version 120\n", &old, 120.0),
        ("#version 300 es\r\n", &new, 300.0),
    ] {
        let folder = Folder::with(&[("a.frag", &format!("{head}{precision}{rest}"))]);
        let expected = [[1.5, 0.75, version, 0.5], [0.5, 0.25, version, 0.5]];
        assert_eq!(drawn(&folder, "a.frag --size 1x2"), expected, "{head}");
        folder.ok("check a.frag");
    }
}

#[test]
fn a_stated_version_keeps_its_rules() {
    let folder = Folder::with(&[
        (
            "a.frag",
            "#version 300 es\nprecision highp float; out vec4 c;\nvoid main() { float x = 1; }",
        ),
        (
            "b.frag",
            "#version 450\nvoid main() { gl_FragColor = vec4(1); }",
        ),
        (
            "c.frag",
            "#version 120\nvoid main() { gl_FragColor = vec4(1); }",
        ),
    ]);
    folder.fails("check a.frag", 1, "a.frag:3:");
    folder.fails("render b.frag -o out.png", 1, "was removed in version 420");
    folder.fails("check c.frag", 0, "`glisten compile` does not");
    folder.fails("compile c.frag", 1, "Vulkan needs at least");
}

#[test]
fn the_fixed_function_pipeline_is_refused_by_name() {
    let folder = Folder::with(&[("a.frag", "void main() { gl_FragColor = gl_TexCoord[0]; }")]);
    folder.fails("check a.frag", 1, "`gl_TexCoord` is not available");
}

#[test]
fn later_keywords_and_built_ins_are_names() {
    let source = "uniform sampler2D texture, sampler;
        float round(float x) { float x = 3.0; return x; }
        float smooth(float sample) { return sample; }
        void main() {
            float buffer = 1.0, filter = 2.0, patch = 3.0, shared = 4.0, active = 5.0;
            gl_FragColor = texture2D(texture, vec2(0)) + texture2DLodEXT(sampler, vec2(0), 0.0);
            gl_FragColor.xy = vec2(buffer + filter + patch + shared + active, smooth(round(0.0)));
        }";
    assert_eq!(pixel(source), [15.0, 3.0, 0.0, 2.0]);
}

#[test]
fn what_is_not_initialized_is_zero() {
    let source = "uniform float time;
        float total, twice = 2.0 * time;
        void add(out float sum) { sum += 1.0; }
        float partial(float x) { if (x > 9.0) return x; }
        void main() {
            float given = 7.0;
            add(given);
            for (float i; i < 3.0; i++) { float each[2]; each[int(i) / 2] += 1.0; total += each[0]; }
            gl_FragColor += vec4(total, twice, given, partial(time));
        }";
    assert_eq!(pixel(source), [2.0, 4.0, 1.0, 0.0]);
    Folder::with(&[("a.frag", source)]).ok("render a.frag --size 1x1 --sanitize");
}

#[test]
fn varyings_without_a_vertex_shader_go_by_their_names() {
    let source = "invariant varying vec4 v_position; varying vec2 surfacePosition, v_texcoord, st;
        void main() { gl_FragColor = vec4(v_position.x, surfacePosition.x, v_texcoord.x, st.x); }";
    let folder = Folder::with(&[("a.frag", source)]);
    assert_eq!(
        drawn(&folder, "a.frag --size 2x1")[0],
        [-0.5, -0.5, 0.25, 0.25]
    );
}

#[test]
fn a_vertex_shader_has_the_clip_space_of_opengl() {
    let vertex = "attribute vec3 position; attribute vec2 uv; uniform mat4 projectionMatrix, modelViewMatrix;
        varying vec2 vUv;
        void main() { vUv = uv; gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1); }";
    let fragment = "#version 100\nvarying mediump vec2 vUv;
        void main() { gl_FragColor = vec4(vUv.y > 0.5, gl_FrontFacing, gl_FragCoord.z > 0.75, 1); }";
    let square = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 0 1\nf 1/1 2/1 3/2 4/2\n";
    let folder = Folder::with(&[("a.vert", vertex), ("a.frag", fragment), ("a.obj", square)]);
    let without_mesh = drawn(&folder, "a.frag --vertex a.vert --size 1x2");
    assert_eq!(without_mesh, [[1.0, 1.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]]);
    for vertex in ["", "--vertex a.vert"] {
        let with_mesh = drawn(
            &folder,
            &format!("a.frag {vertex} --mesh a.obj --eye 0,0,1 --size 1x2"),
        );
        assert_eq!(with_mesh, [[1.0; 4], [0.0, 1.0, 1.0, 1.0]]);
    }
}

#[test]
fn the_backbuffer_and_the_buffers_of_glslviewer_have_feedback() {
    let sandbox = "uniform sampler2D backbuffer; void main() { gl_FragColor = texture2D(backbuffer, vec2(0)) + 1.0; }";
    let viewer = "uniform sampler2D u_buffer0, u_doubleBuffer0; uniform vec2 u_buffer0Resolution;
        void main() {
        #if defined(BUFFER_0)
            gl_FragColor = vec4(2);
        #elif defined(DOUBLE_BUFFER_0)
            gl_FragColor = texture2D(u_doubleBuffer0, vec2(0)) + texture2D(u_buffer0, vec2(0));
        #else
            gl_FragColor = vec4(texture2D(u_doubleBuffer0, vec2(0)).xy, u_buffer0Resolution);
        #endif
        }";
    let folder = Folder::with(&[("sandbox.frag", sandbox), ("viewer.frag", viewer)]);
    assert_eq!(
        drawn(&folder, "sandbox.frag --size 1x1 --skip 2"),
        [[3.0; 4]]
    );
    assert_eq!(
        drawn(&folder, "viewer.frag --size 2x1 --skip 2")[0],
        [6.0, 6.0, 2.0, 1.0]
    );
}

#[test]
fn shadertoy_has_its_inputs_of_every_age() {
    let old = "uniform float iTime; // As a port declares it.
        void mainImage(out vec4 c, vec2 p) {
            vec4 sample = texture2D(iChannel0, p) + textureCube(iChannel1, p.xyx);
            c = vec4(iGlobalTime + iTime, sample.a, __VERSION__ + GL_ES + HW_PERFORMANCE, 0);
        };";
    assert_eq!(pixel(old), [4.0, 2.0, 301.0, 1.0]);
    let failing =
        "void mainImage(out vec4 c, vec2 p) { st_assert(true); st_assert(p.x > 1.0, 2); }";
    assert_eq!(pixel(failing), [0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn main_image_has_the_forms_of_short_shaders() {
    let wrapped = "#define mainImage inner(out vec4, vec2); \\
            void mainImage(out vec4 c, vec2 p) { inner(c, p); c *= 2.0; } void inner
        void mainImage(out vec4 c, vec2 p) { c = vec4(0.25); }";
    for source in [
        "void mainImage(inout vec4 c, vec2 p) { c += p.x; }",
        "#define mainImage(O, U) O += U.x // The end.",
        wrapped,
    ] {
        assert_eq!(pixel(source), [0.5, 0.5, 0.5, 1.0]);
    }
}

#[test]
fn a_channel_has_the_type_that_its_uses_need() {
    let source = "vec3 sky(samplerCube cube) { return texture(cube, vec3(1)).rgb; }
        void mainImage(out vec4 c, vec2 p) {
            c = texture(iChannel0, texture(iChannel1, sky(iChannel1)).xyz);
            c += texelFetch(iChannel2, ivec3(0), 0) + texture(iChannel2, vec3(0)) + texture(iChannel3, p);
        }";
    let wrong = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, 1.0); }";
    assert_eq!(pixel(source), [0.0, 0.0, 0.0, 1.0]);
    let folder = Folder::with(&[("a.glsl", wrong)]);
    folder.fails("check a.glsl", 1, "texture(sampler2D, float)");
}

#[test]
fn a_cube_is_six_squares_from_the_top_down() {
    let faces = "in vec2 uv; out vec4 c; void main() { c = vec4(floor(12.0 * uv.y) / 255.0); }";
    let source = "void mainImage(out vec4 c, vec2 p) {
        c.r = texture(iChannel0, vec3(1, 0.5, 0)).r;
        c.g = texture(iChannel0, vec3(0, -0.5, -1)).r;
        c = round(255.0 * c);
    }";
    let folder = Folder::with(&[("faces.frag", faces), ("a.glsl", source)]);
    folder.ok("render faces.frag --size 2x12 -o faces.png");
    let pixels = drawn(&folder, "a.glsl --size 1x1 --bind iChannel0=faces.png");
    assert_eq!(pixels, [[0.0, 11.0, 0.0, 1.0]]);
}

const TABS: [(&str, &str); 4] = [
    (
        "common.glsl",
        "#define AT(channel) texelFetch(channel, ivec2(0), 0)\nuniform float gain;",
    ),
    (
        "a.glsl",
        "void mainImage(out vec4 c, vec2 p) { c = vec4(AT(iChannel0).x + 1.0, AT(iChannel1).x, 0, -gain); }",
    ),
    (
        "b.glsl",
        "void mainImage(out vec4 c, vec2 p) { c = 10.0 * AT(iChannel0); }",
    ),
    (
        "image.glsl",
        "void mainImage(out vec4 c, vec2 p) { c = vec4(AT(iChannel0).yw, AT(iChannel1).x, 0); }",
    ),
];

#[test]
fn a_buffer_reads_this_frame_of_earlier_ones_and_the_last_of_the_others() {
    let folder = Folder::with(&TABS);
    let tabs =
        "image.glsl --common common.glsl --buffer B=b.glsl --buffer A=a.glsl --size 1x1 --skip 2";
    let usual = drawn(&folder, &format!("{tabs} --set gain=5"));
    assert_eq!(usual, [[20.0, -5.0, 30.0, 1.0]]);
    let rewired = drawn(
        &folder,
        &format!("{tabs} --bind A.iChannel0=B --bind iChannel1=A"),
    );
    assert_eq!(rewired, [[110.0, 0.0, 111.0, 1.0]]);
    let printed = folder.ok(&format!("render {tabs} --pixel 0,0"));
    let headings: Vec<_> = printed.lines().filter(|line| line.ends_with(':')).collect();
    assert_eq!(headings, ["pass A:", "pass B:", "picture:"]);
}

#[test]
fn a_mistake_with_the_tabs_is_named() {
    let folder = Folder::with(&TABS);
    std::fs::write(folder.path("bad.glsl"), "\nfloat f() { return q; }").unwrap();
    std::fs::write(folder.path("plain.frag"), "void main() {}").unwrap();
    folder.ok("check a.glsl image.glsl --common common.glsl");
    let fails = |flags: &str, status, text| {
        folder.fails(
            &format!("render image.glsl {flags} -o out.png"),
            status,
            text,
        );
    };
    fails("--common bad.glsl", 1, "bad.glsl:2:20: error");
    fails("--buffer E=a.glsl", 2, "a letter from A to D");
    fails(
        "--buffer A=a.glsl --buffer A=b.glsl",
        2,
        "buffer A is given twice",
    );
    fails(
        "--common common.glsl --bind iChannel0=A",
        2,
        "cannot read A",
    );
    folder.fails(
        "render plain.frag --buffer A=a.glsl -o out.png",
        2,
        "must have `mainImage`",
    );
}

#[test]
fn a_buffer_has_levels_if_asked_and_is_saved_upright() {
    let rows = "void mainImage(out vec4 c, vec2 p) { c = vec4(p.y > 1.0); }";
    let image = "void mainImage(out vec4 c, vec2 p) { c = textureLod(iChannel0, vec2(0), 9.0); }";
    let folder = Folder::with(&[("rows.glsl", rows), ("image.glsl", image)]);
    let line = "image.glsl --buffer A=rows.glsl --size 2x2";
    assert_eq!(drawn(&folder, line)[0][0], 0.0);
    let flags = "--bind iChannel0=A --image iChannel0=levels=all --save iChannel0=a.png";
    assert_eq!(drawn(&folder, &format!("{line} {flags}"))[0][0], 0.5);
    let saved = glisten_host::Array::from_png(&std::fs::read(folder.path("a.png")).unwrap());
    assert_eq!(saved.unwrap().bytes, [[255; 8], [0; 8]].concat());
}

#[test]
fn a_cube_is_read_along_the_rays_that_drew_it() {
    let cube = "void mainCubemap(out vec4 c, vec2 p, vec3 origin, vec3 ray) { c = vec4(ray, iResolution.x); }";
    let image = "void mainImage(out vec4 c, vec2 p) {
        vec3 ray = vec3(0.25, -0.5, 0.375);
        ray[int(p.x) / 2] = int(p.x) % 2 == 0 ? 1.0 : -1.0;
        vec4 found = texture(iChannel2, ray);
        c = vec4(distance(found.xyz, normalize(ray)) < 0.01, found.w, iChannelResolution[2].y, 0);
    }";
    let folder = Folder::with(&[("cube.glsl", cube), ("image.glsl", image)]);
    folder.ok("check cube.glsl");
    let pixels = drawn(&folder, "image.glsl --cube cube.glsl --size 6x1");
    assert_eq!(pixels, [[1.0, 1024.0, 1024.0, 1.0]; 6]);
    let middle = drawn(&folder, "cube.glsl --size 1x1")[0];
    assert_eq!(middle.map(f32::round), [0.0, 0.0, -1.0, 1.0]);
}

#[test]
fn the_uniforms_that_a_site_supplies_fit_small_devices() {
    let shader =
        "void mainImage(out vec4 color, vec2 at) { color = texture(iChannel0, at) * iTime; }";
    Folder::with(&[("a.glsl", shader)]).ok("check a.glsl --profile wgsl --profile vulkan1.0");
}
