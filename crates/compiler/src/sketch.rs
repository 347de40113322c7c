//! Shaders that leave out what a build would demand: those of Shadertoy, and others that `render` draws.

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::{Client, Stage};
use glisten_glsl::{Includer, Profile, RelaxedVulkan, Version};

use crate::{Compilation, Input, Options};

const SHADERTOY: &str = include_str!("shadertoy.glsl");
/// The set of the uniforms that are in no block, which is beyond those that engines use.
const LOOSE_SET: u32 = 31;

impl Options {
    /// Lets GLSL go without `#version`, bindings, locations and blocks.
    pub fn allow_sketches(&mut self) {
        self.glsl.relaxed_vulkan = Some(RelaxedVulkan {
            uniform_block: Some(("Uniforms".into(), LOOSE_SET, 0)),
            ..RelaxedVulkan::default()
        });
        self.glsl.numbering.auto_bindings = true;
        self.glsl.numbering.auto_locations = true;
        self.glsl.default_version = Version {
            number: 460,
            profile: Profile::Core,
        };
    }

    /// Allows a sketch if the unit can be nothing else, since Vulkan has no GLSL 1.10. Gives a warning that says so.
    pub fn allow_if_sketch(&mut self, unit: &Input, stage: Stage) -> Option<Diagnostic> {
        let is_sketch = matches!(stage, Stage::Vertex | Stage::Fragment)
            && matches!(self.glsl.client, Some(Client::Vulkan { .. }))
            && self.glsl.forced_version.is_none()
            && !unit.is_hlsl(self)
            && !unit.has_version();
        if !is_sketch {
            return None;
        }
        self.allow_sketches();
        let message = "without #version, this is read as `glisten render` reads it; `glisten compile` needs one";
        Some(Code::Version.warning(Span::NONE, message))
    }

    /// Declares Shadertoy's inputs, and an entry point that calls `mainImage`.
    pub fn add_shadertoy(&mut self) {
        self.allow_sketches();
        self.glsl.preamble += SHADERTOY;
    }
}

impl Input {
    pub fn has_version(&self) -> bool {
        self.text
            .match_indices("version")
            .any(|(at, _)| self.text[..at].trim_end_matches([' ', '\t']).ends_with('#'))
    }

    /// Whether it declares Shadertoy's entry point, and not GLSL's.
    pub fn is_shadertoy(&self, options: &Options, includer: &dyn Includer) -> bool {
        if self.is_hlsl(options) || (self.has_version() && !self.text.contains("mainImage")) {
            return false;
        }
        let listing = Compilation::default().preprocess(self, Stage::Fragment, options, includer);
        let text = listing
            .as_ref()
            .map_or(&*self.text, |listing| &listing.text);
        declares(text, "mainImage") && !declares(text, "main")
    }
}

/// Whether a text has `void NAME(`.
fn declares(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        let before = &text[..at];
        before.ends_with(char::is_whitespace)
            && before.trim_end().ends_with("void")
            && text[at + name.len()..].trim_start().starts_with('(')
    })
}
