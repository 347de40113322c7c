//! Shaders that a build for Vulkan would refuse, and that `render` draws: those of Shadertoy and of WebGL, and
//! others that leave out versions, bindings or blocks.

mod outline;
mod shadertoy;

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::{Client, Stage};
use glisten_glsl::{Includer, Profile, RelaxedVulkan, Version, WebGl};
use outline::{Outline, stated_version};
pub use shadertoy::Tab;
pub(crate) use shadertoy::WithCommonTab;

use crate::{Compilation, Input, Options};

/// The set of the uniforms that are in no block, which is beyond those that engines use.
pub const LOOSE_SET: u32 = 31;
/// From this version on, only the compatibility profile has `gl_FragColor`, `varying` and `texture2D`.
const WITHOUT_OLD_NAMES: u16 = 420;

/// What a shader was written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sketch {
    /// WebGL, or an OpenGL that is as old.
    WebGl(Stage),
    Shadertoy(Tab),
}

impl Sketch {
    pub fn stage(self) -> Stage {
        match self {
            Sketch::WebGl(stage) => stage,
            Sketch::Shadertoy(_) => Stage::Fragment,
        }
    }
}

impl Options {
    /// Lets GLSL go without `#version`, bindings, locations and blocks.
    pub fn allow_sketches(&mut self) {
        self.glsl.relaxed_vulkan = Some(RelaxedVulkan {
            uniform_block: Some(("Uniforms".into(), self.loose_set(), 0)),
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
            && self.takes_version_for_vulkan()
            && !unit.is_hlsl(self)
            && !unit.has_version();
        if !is_sketch {
            return None;
        }
        self.allow_sketches();
        let message = "without #version, this is read as `glisten render` reads it; `glisten compile` needs one";
        Some(Code::Version.warning(Span::NONE, message))
    }

    /// Has a unit read as what it was written for. Gives a warning if its version might be meant for a build.
    pub fn allow(
        &mut self,
        sketch: Sketch,
        unit: &Input,
        includer: &dyn Includer,
    ) -> Option<Diagnostic> {
        // Such a shader names no set of its own, and few devices have 32.
        self.loose_set.get_or_insert(0);
        if let Sketch::Shadertoy(tab) = sketch {
            self.add_shadertoy(tab, unit, includer);
            return None;
        }
        let Some(version) = stated_version(&unit.text) else {
            self.read_leniently(100);
            return None;
        };
        self.allow_sketches();
        self.glsl.webgl = Some(WebGl::Versioned);
        // Browsers let a global's initializer be any expression.
        self.glsl.relaxed_errors = true;
        let message = "this is OpenGL's old GLSL, which `glisten render` reads and `glisten compile` does not";
        (!version.is_es()).then(|| Code::Version.warning(Span::NONE, message))
    }

    /// A site puts its own `#version` and extensions before a shader, and desktop viewers take the same files. So all
    /// that any of them allows is allowed.
    fn read_leniently(&mut self, essl_version: u16) {
        self.allow_sketches();
        self.glsl.webgl = Some(WebGl::Lenient(essl_version));
        self.glsl.forced_version = Some(Version {
            number: 460,
            profile: Profile::Compatibility,
        });
        self.glsl.preamble += "#extension GL_EXT_shader_texture_lod : enable\n";
        self.glsl.preamble += "#extension GL_EXT_frag_depth : enable\n";
    }

    /// Those under which a unit is preprocessed to find out what it is.
    fn for_outline(&self, version: Option<Version>) -> Options {
        let mut options = self.clone();
        if version.is_none() {
            options.read_leniently(100);
        }
        options.include_common_tab();
        options
    }

    fn loose_set(&self) -> u32 {
        self.loose_set.unwrap_or(LOOSE_SET)
    }

    fn takes_version_for_vulkan(&self) -> bool {
        matches!(self.glsl.client, Some(Client::Vulkan { .. }))
            && self.glsl.forced_version.is_none()
    }
}

impl Input {
    pub fn has_version(&self) -> bool {
        self.text
            .match_indices("version")
            .any(|(at, _)| self.text[..at].trim_end_matches([' ', '\t']).ends_with('#'))
    }

    /// `None` for a shader that shows no sign of Shadertoy or of WebGL.
    pub fn sketch(&self, options: &Options, includer: &dyn Includer) -> Option<Sketch> {
        if self.is_hlsl(options) {
            return None;
        }
        let version = stated_version(&self.text);
        let is_modern = version.is_some_and(|version| {
            !is_unfit_for_vulkan(version)
                && (version.is_es() || version.number >= WITHOUT_OLD_NAMES)
        });
        // Most shaders end here, and are not preprocessed twice.
        if is_modern && !shadertoy::may_be_tab(&self.text) {
            return None;
        }
        let outline = self.outline(options.for_outline(version), includer);
        if let Some(tab) = shadertoy::tab_of(&outline) {
            return Some(Sketch::Shadertoy(tab));
        }
        let is_webgl = match version {
            _ if is_modern || !options.takes_version_for_vulkan() => false,
            Some(version) => is_unfit_for_vulkan(version) || has_old_names(&outline),
            // Without an entry point, it is a header.
            None if !outline.declares("main") => false,
            None => has_old_names(&outline) || tests_for_essl(&self.text),
        };
        if !is_webgl {
            return None;
        }
        let guess = if outline.mentions("gl_Position") {
            Stage::Vertex
        } else {
            Stage::Fragment
        };
        let stage = Stage::from_file_name(&self.name).unwrap_or(guess);
        matches!(stage, Stage::Vertex | Stage::Fragment).then_some(Sketch::WebGl(stage))
    }

    /// Whatever its errors.
    fn outline(&self, mut options: Options, includer: &dyn Includer) -> Outline {
        options.epilogue = Some(shadertoy::MACRO_EXPANSION);
        let listing = Compilation::default().in_session(
            std::slice::from_ref(self),
            &options,
            includer,
            |session, files| glisten_glsl::list(session, Stage::Fragment, files[0]),
        );
        Outline::of(listing.as_ref().map_or("", |listing| &listing.text))
    }
}

fn is_unfit_for_vulkan(version: Version) -> bool {
    match version.profile {
        Profile::Es => version.number < 310,
        Profile::Compatibility => true,
        Profile::Core => false,
    }
}

fn has_old_names(outline: &Outline) -> bool {
    let words = ["gl_FragColor", "gl_FragData", "attribute", "varying"];
    // Vulkan has types of these names.
    let functions = ["texture2D", "textureCube"];
    words.iter().any(|word| outline.mentions(word))
        || functions.iter().any(|name| outline.calls(name))
}

fn tests_for_essl(text: &str) -> bool {
    text.lines()
        .any(|line| line.trim_start().starts_with('#') && line.contains("GL_ES"))
}
