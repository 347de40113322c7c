//! Slot maps, applied to a pipeline with every kind of resource. The first byte is the options, and the rest the map.
#![no_main]

use std::sync::LazyLock;

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, read_slot_map, reflect_pipeline};
use glisten_fuzz::Names;
use glisten_ir::Module;

const VERTEX: &str = "#version 450
layout(set = 0, binding = 0) uniform Camera { mat4 view; };
layout(push_constant) uniform Push { vec4 shift; };
layout(location = 0) in vec4 position;
layout(location = 1) in vec2 corner;
layout(location = 0) out vec2 uv;
void main() { uv = corner; gl_Position = view * position + shift; }";

const FRAGMENT: &str = "#version 450
layout(set = 0, binding = 0) uniform Camera { mat4 view; };
layout(set = 0, binding = 1) readonly buffer Lights { vec4 lights[]; };
layout(set = 1, binding = 0) uniform texture2D layers[2];
layout(set = 1, binding = 1) uniform sampler nearest;
layout(set = 1, binding = 2, r32f) uniform image2D mask;
layout(set = 1, binding = 4) uniform sampler2D albedo;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    color = view * lights[1] + texture(albedo, uv) + texture(sampler2D(layers[1], nearest), uv);
    imageStore(mask, ivec2(uv), color);
}";

static STAGES: LazyLock<Vec<Module>> = LazyLock::new(|| {
    let options = glisten_fuzz::options(0).for_stage_of_pipeline();
    let compile = |(text, stage): (&str, Stage)| {
        let units = [Input {
            name: "a".into(),
            text: text.into(),
        }];
        Compilation::default()
            .source_to_ir(&units, stage, &options, &Names)
            .unwrap()
    };
    [(VERTEX, Stage::Vertex), (FRAGMENT, Stage::Fragment)]
        .map(compile)
        .into()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&bits, text)) = data.split_first() else {
        return;
    };
    let mut options = glisten_fuzz::options(bits);
    if read_slot_map(&glisten_base::decode(text), &mut options.slots).is_err() {
        return;
    }
    let mut compilation = Compilation::default();
    let Some(pipeline) = compilation.pipeline(STAGES.clone(), &options) else {
        return;
    };
    _ = reflect_pipeline(&pipeline, 6, &options.slots);
    if options.language.is_some() {
        compilation.pipeline_to_source(pipeline, &options);
    } else {
        compilation.pipeline_to_spirv(pipeline, &options);
    }
});
