//! What both test programs need.

use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input};
use glisten_device::state::{ColorTarget, State};
use glisten_device::*;

const PRELUDE: &str = "#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_image_load_formatted : require
";

pub fn shader(stage: Stage, text: &str, options: &Options) -> Shader {
    let mut compilation = Compilation::default();
    let mut compiler_options = glisten_compiler::Options::default();
    compiler_options.glsl.client = Some(Client::Vulkan { minor: 3 });
    let input = Input {
        name: "test".into(),
        text: format!("{PRELUDE}{text}").into(),
    };
    let module =
        compilation.source_to_ir(&[input], stage, &compiler_options, &FileIncluder::default());
    Shader {
        module: module.unwrap_or_else(|| panic!("{:?}", compilation.diagnostics)),
        options: options.clone(),
    }
}

pub fn compute(text: &str, options: &Options) -> ComputePipeline {
    ComputePipeline::compile(shader(Stage::Compute, text, options).module, options).unwrap()
}

/// Its three vertices cover the viewport, and are clipped at the near plane outside it.
pub fn graphics(
    fragment: &str,
    format: image::Format,
    samples: u32,
    options: &Options,
) -> GraphicsPipeline {
    let vertex = "void main() { vec2 p = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 8.0 - 1.0;
        gl_Position = vec4(p, gl_VertexIndex == 1 ? -0.5 : 0.5, 1); }";
    let state = State {
        colors: vec![ColorTarget::new(0, format)],
        samples,
        ..State::default()
    };
    let fragment = shader(Stage::Fragment, fragment, options);
    GraphicsPipeline::compile(
        shader(Stage::Vertex, vertex, options),
        Some(fragment),
        state,
    )
    .unwrap()
}

/// Binds each descriptor at its binding of set 0.
pub fn sets_of(
    device: &Device,
    descriptors: impl IntoIterator<Item = (u32, Descriptor)>,
) -> FittedSets {
    let slotted = descriptors
        .into_iter()
        .map(|(binding, descriptor)| (Slot { set: 0, binding }, descriptor));
    FittedSets::new(device, slotted).unwrap()
}
