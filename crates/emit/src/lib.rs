//! Writes a module as GLSL, HLSL, MSL or WGSL. Internal to glisten: not a stable API.
//!
//! The entry points are [`emit`], [`emit_pipeline`], and [`Slots::assign`] for reflection.
//!
//! The passes in `legalize` leave only what the language has, and turn each instruction into a native op by its entry
//! in [`glisten_targets::languages`]. `print` makes nested expressions and statements of that, alike for all
//! languages, and a dialect spells types and declarations. Keeping the two apart lets the printer make no decisions,
//! and so need no errors.
//!
//! This crate knows no source language, and does not decide whether a raised profile is an error.

mod edit;
mod effects;
mod legalize;
mod native;
mod pipeline;
mod print;
mod shader;
mod slots;
mod support;

use glisten_caps::AtomSet;
use glisten_ir::Module;
use glisten_ir::passes::Runner;
pub use glisten_targets::languages::Language;
pub use pipeline::{emit_pipeline, name_for_opengl};
pub use slots::{Pin, Resource, Scheme, Slot, SlotApi, SlotClass, SlotMap, Slots};
pub use support::{Loss, Refusal, Upgrade};

#[derive(Clone, Debug)]
pub struct Options {
    pub language: Language,
    /// The version, extensions and client to write for.
    pub profile: AtomSet,
    /// The index of the entry point to write.
    pub entry: usize,
    pub depth: Option<DepthRange>,
    pub source_api: Api,
    pub slots: SlotMap,
    /// How many vertices a draw gives each patch; by default as many as the control shader hands on.
    pub patch_size: Option<u32>,
    pub runner: Runner,
}

/// The API whose conventions a shader was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Vulkan,
    OpenGl,
}

/// The range of clip-space depth that a vertex shader's position is converted to, from the other one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthRange {
    /// That of Vulkan, Direct3D, Metal and WebGPU.
    ZeroToOne,
    /// That of OpenGL.
    MinusOneToOne,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub text: String,
    /// What the text needs beyond the profile.
    pub upgrades: Vec<Upgrade>,
    pub losses: Vec<Loss>,
}

/// Writes one entry point of a module whose capabilities have been checked for the language.
pub fn emit(module: Module, options: &Options) -> Result<Output, Refusal> {
    let api = SlotApi::of(options.language, &options.profile);
    let slots = Slots::assign(&[&module], api, &options.slots)?.remove(0);
    let shader = legalize::legalize(module, slots, Default::default(), options)?;
    Ok(output_of(shader, options))
}

fn output_of(shader: shader::Shader, options: &Options) -> Output {
    Output {
        text: options.runner.time("print", || print::print(&shader)),
        upgrades: shader.support.upgrades,
        losses: shader.support.losses,
    }
}
