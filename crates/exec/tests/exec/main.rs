//! Runs shaders on the interpreter and the JIT.

mod accesses;
mod behaviour;
// Windows would commit memory for the 16 GiB of guard pages around each buffer.
#[cfg(unix)]
mod containment;
mod debugging;
mod floats;
mod matrices;
mod operations;
mod precision;
mod random;
mod rays;
mod sampling;
mod synchronization;

use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input};
use glisten_device::{CommandList, ComputePipeline, Device, FittedSets};
use glisten_exec::memory::Memory;
use glisten_exec::{Backend, Descriptor, DispatchError, Kernel, Log, Options, Slot};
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
    let module = compilation.source_to_ir(
        &[unit],
        Stage::Compute,
        &compiler_options(),
        &FileIncluder::default(),
    );
    module.unwrap_or_else(|| panic!("{:?}\n{source}", compilation.diagnostics))
}

/// Binds each descriptor at its binding of set 0.
fn sets_of(
    device: &Device,
    descriptors: impl IntoIterator<Item = (u32, Descriptor)>,
) -> FittedSets {
    let slotted = descriptors
        .into_iter()
        .map(|(binding, descriptor)| (Slot { set: 0, binding }, descriptor));
    FittedSets::new(device, slotted).unwrap()
}

fn compile(module: &Module, options: &Options) -> ComputePipeline {
    let pipeline = ComputePipeline::compile(module.clone(), options).unwrap();
    assert_eq!(glisten_ir::validate(pipeline.kernel().ir()), [""; 0]);
    pipeline
}

/// With every byte of the push constants 1.
fn dispatch(
    device: &Device,
    sets: &FittedSets,
    pipeline: &ComputePipeline,
    groups: u32,
) -> Result<Log, DispatchError> {
    let mut commands = CommandList::default();
    sets.bind(&mut commands);
    commands.push_constants(&[1; 32]);
    commands.dispatch(pipeline, [groups, 1, 1]);
    let mut log = Log::default();
    device.queue().run(&commands, &mut log)?;
    Ok(log)
}

fn words_of(memory: &Memory) -> Vec<u32> {
    let bytes = memory.read();
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

/// Runs with `input` at binding 0, and returns the `outputs` words at binding 1.
fn run(module: &Module, options: &Options, groups: u32, input: &[u32], outputs: usize) -> Vec<u32> {
    let device = Device::default();
    let input = device.adopt(bytemuck::cast_slice(input).into());
    let output = device.adopt(vec![0; 4 * outputs]);
    let sets = sets_of(
        &device,
        (0..).zip([input, output.clone()].map(Descriptor::Buffer)),
    );
    dispatch(
        &device,
        &sets,
        &compile(module, &sets.options(options)),
        groups,
    )
    .unwrap();
    words_of(&output)
}

/// The same options for a first variant that has its routines inlined, and for one that calls them.
fn inlined_and_general(sets: &FittedSets, backend: Backend) -> [Options; 2] {
    let inlined = sets.options(&on(backend));
    let general = Options {
        expected: Vec::new(),
        ..inlined.clone()
    };
    [inlined, general]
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
