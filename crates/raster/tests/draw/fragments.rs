//! Derivatives without quads, and alpha to coverage.

use glisten_caps::Stage;
use glisten_device::Descriptor;
use glisten_device::image::{Filter, Format, Image, ImageInfo, Sampler};
use glisten_device::state::Topology;

use crate::Canvas;

/// Triangles of a few pixels, in perspective.
const SCATTER: &str = "layout(location = 0) out vec2 point;
    void main() {
        point = vec2(sin(gl_VertexIndex / 3 * 1.7), cos(gl_VertexIndex / 3 * 2.9)) + 0.3 * sin(gl_VertexIndex * vec2(2, 5));
        gl_Position = vec4(point, 0, 1) * (1.5 + sin(gl_VertexIndex));
    }";

#[test]
fn derivatives_are_the_same_with_and_without_quads() {
    let bodies = [
        "color = vec4(dFdxFine(point.x * point.y), dFdyCoarse(point.x), fwidthFine(point.y), dFdxCoarse(1 / point.x));",
        "color = texture(picture, point * 3, 0.5) + textureProjOffset(picture, vec3(point, 2 + point.x), ivec2(1));",
        "color.xy = dFdy(dFdx(point * point) * gl_FragCoord.y);",
        "vec2 p = point; if (gl_FrontFacing) p *= p; color.xy = dFdx(p);",
        "vec2 p = point; for (int i = 0; i <= gl_PrimitiveID % 3; i++) p *= 1.5; color.xy = dFdy(p);",
        "vec2 p = point; if (p.x > 0) p += 1; color.xy = dFdx(p);",
        "if (point.x * point.y > 0.2) discard; color = texture(picture, point);",
    ];
    let mut canvas = Canvas::new(24, Topology::TriangleList);
    let info = ImageInfo {
        levels: 4,
        ..ImageInfo::flat(Format::R8G8B8A8_UNORM, [8, 8])
    };
    let noise = (0..340u32).map(|index| (index.wrapping_mul(0x9e37_79b9) >> 24) as u8);
    let image = Image::new(info, canvas.device.adopt(noise.collect())).unwrap();
    let sampler = Sampler {
        mip_filter: Filter::Linear,
        max_lod: 8.0,
        ..Sampler::default()
    };
    canvas.descriptor = Some(Descriptor::CombinedImageSampler(image.whole(), sampler));
    for body in bodies {
        // The rest of the shader costs enough for quads to be left. A subgroup operation keeps them.
        let [alone, in_quads] = ["true", "subgroupAll(true)"].map(|condition| {
            let fragment = format!(
                "#extension GL_KHR_shader_subgroup_vote : require
                layout(binding = 0) uniform sampler2D picture;
                layout(location = 0) in vec2 point; layout(location = 0) out vec4 color;
                void main() {{
                    color = vec4(0);
                    {body}
                    if ({condition}) color.w += textureLod(picture, point, 0).x + textureLod(picture, point, 1).x;
                }}"
            );
            canvas.draw(&[(Stage::Vertex, SCATTER), (Stage::Fragment, &fragment)], 150).0
        });
        assert!(
            alone.iter().filter(|texel| texel[0] != 0.0).count() > 50,
            "{body}"
        );
        for (a, b) in alone.as_flattened().iter().zip(in_quads.as_flattened()) {
            assert!(
                (a - b).abs() <= 1e-4 * (1.0 + b.abs()),
                "{body}: {a} and {b}"
            );
        }
    }
}

#[test]
fn alpha_to_coverage_is_dithered_over_four_pixels() {
    let vertex = "void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }";
    // Each quad of the first row has a level of its own.
    let fragment = "layout(location = 0) out vec4 color;
        void main() { color = vec4(1, 0, 0, floor(gl_FragCoord.x / 2) / 16); }";
    let mut canvas = Canvas::new(34, Topology::TriangleList);
    canvas.fixed.samples = 4;
    canvas.fixed.alpha_to_coverage = true;
    let (samples, _) = canvas.draw(&[(Stage::Vertex, vertex), (Stage::Fragment, fragment)], 3);
    for level in 0..=16 {
        let quad = [0, 34]
            .map(|row| &samples[4 * (row + 2 * level)..][..8])
            .concat();
        assert_eq!(quad.iter().filter(|sample| sample[0] == 1.0).count(), level);
    }
}
