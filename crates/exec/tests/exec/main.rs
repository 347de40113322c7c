//! Runs shaders on the interpreter and the JIT.

mod behaviour;
mod containment;
mod debugging;
mod floats;
mod operations;
mod precision;
mod random;
mod sampling;
mod synchronization;

use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input};
use glisten_exec::{Backend, Bindings, Kernel, Options, Slot};
use glisten_ir::Module;

fn compiler_options() -> glisten_compiler::Options {
    let mut options = glisten_compiler::Options::default();
    options.glsl.client = Some(Client::Vulkan { minor: 3 });
    options
}

fn to_ir(source: &str) -> Module {
    let mut compilation = Compilation::default();
    let unit = Input {
        name: "test.comp".into(),
        text: source.into(),
    };
    let module = compilation.glsl_to_ir(
        &[unit],
        Stage::Compute,
        &compiler_options(),
        &FileIncluder::default(),
    );
    module.unwrap_or_else(|| panic!("{:?}\n{source}", compilation.diagnostics))
}

/// Runs with `input` at binding 0, and returns the `outputs` words at binding 1.
fn run(module: &Module, options: &Options, groups: u32, input: &[u32], outputs: usize) -> Vec<u32> {
    let kernel = Kernel::compile(module.clone(), options).unwrap();
    assert_eq!(glisten_ir::validate(kernel.ir()), [""; 0]);
    let mut input: Vec<u8> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut output = vec![0; 4 * outputs];
    let mut bindings = Bindings::default();
    bindings.bind(Slot { set: 0, binding: 0 }, &mut input);
    bindings.bind(Slot { set: 0, binding: 1 }, &mut output);
    kernel.dispatch([groups, 1, 1], &mut bindings).unwrap();
    output
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

fn on(backend: Backend) -> Options {
    Options {
        backend,
        ..Options::default()
    }
}

const PRELUDE: &str = "#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer In { uint given[]; };
layout(binding = 1) buffer Out { uint result[]; };
";
