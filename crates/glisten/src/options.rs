//! What a caller can ask for.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use glisten_caps::Client;

use crate::Error;

/// How a shader is compiled and run. Start from the default, and set fields.
///
/// ```
/// let mut options = glisten::Options::default();
/// options.defines.push(("SAMPLES".into(), "16".into()));
/// options.environment = Some(glisten::Environment::Vulkan1_2);
/// options.optimize = true;
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Macros and their definitions.
    pub defines: Vec<(String, String)>,
    /// Where includes are looked for, after the folder of the file that has a quoted one.
    pub include_folders: Vec<PathBuf>,
    /// Takes the place of the file system for includes.
    pub resolver: Option<Resolver>,
    /// By default Vulkan 1.0 for compiling, as in glslc, and Vulkan 1.3 for reflecting and running.
    pub environment: Option<Environment>,
    /// What the output is for, as `--profile` takes it: `vulkan1.1+float64`, `sm_6_2`, `essl_300`, or the
    /// path of a Vulkan Profiles file. A shader that needs more raises it, with a warning.
    pub profile: Option<String>,
    /// Makes it an error to need more than the profile has.
    pub strict_profile: bool,
    /// The function at which a shader in HLSL or Slang starts; by default `main`.
    pub entry_point: Option<String>,
    /// Optimizes, and leaves out names unless `debug` is set.
    pub optimize: bool,
    /// Keeps source text, lines and local variables.
    pub debug: bool,
    /// Numbers the resources that have no binding, and the inputs and outputs that have no location.
    pub auto_numbering: bool,
    /// Takes a shader of WebGL or Shadertoy too; [`is_webgl`](crate::is_webgl) says whether a source is one. Its loose
    /// uniforms become the block `Uniforms`, at set 0 and binding 0. The functions for pipelines refuse this option.
    pub webgl: bool,
    /// Where resources are bound in the output.
    pub slots: crate::Slots,
    /// For HLSL: how many vertices a draw gives each patch; by default as many as the control shader makes.
    pub patch_size: Option<u32>,
    /// Decorates each descriptor access whose index can diverge.
    pub auto_nonuniform: bool,
    /// Warns of a missing `nonuniformEXT`, a barrier or derivative in divergent control flow, and a read of
    /// an uninitialized variable. [`check`](crate::check) always does.
    pub lints: bool,
    /// Fails on any warning.
    pub warnings_are_errors: bool,
    /// When running: fails on accesses out of bounds, data races, uninitialized reads and divergent
    /// barriers. It is many times slower.
    pub sanitize: bool,
    /// When running: a power of two from 4 to 64; by default 8.
    pub subgroup_size: Option<u32>,
    /// When running: fails once a dispatch has taken this long.
    pub timeout: Option<Duration>,
}

/// The API that SPIR-V is made for. The SPIR-V version is the newest that it always accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Environment {
    /// SPIR-V 1.0.
    Vulkan1_0,
    /// SPIR-V 1.3.
    Vulkan1_1,
    /// SPIR-V 1.5.
    Vulkan1_2,
    /// SPIR-V 1.6.
    Vulkan1_3,
    /// SPIR-V 1.6.
    Vulkan1_4,
    /// OpenGL 4.5 with `GL_ARB_gl_spirv`, and SPIR-V 1.0.
    OpenGl,
}

impl std::str::FromStr for Environment {
    type Err = Error;

    /// Takes `vulkan1.0` to `vulkan1.4`, or `opengl`.
    fn from_str(name: &str) -> Result<Environment, Error> {
        use Environment::*;
        let mut all = [
            Vulkan1_0, Vulkan1_1, Vulkan1_2, Vulkan1_3, Vulkan1_4, OpenGl,
        ]
        .into_iter();
        let found = all.find(|each| {
            format!("{each:?}")
                .replace('_', ".")
                .eq_ignore_ascii_case(name)
        });
        found.ok_or_else(|| {
            Error::usage(format!("`{name}` is not vulkan1.0 to vulkan1.4, or opengl"))
        })
    }
}

impl Options {
    pub(crate) fn inner(&self, default: Environment) -> Result<glisten_compiler::Options, Error> {
        let platforms = self
            .profile
            .as_deref()
            .map(glisten_compiler::platforms)
            .transpose()
            .map_err(Error::usage)?;
        let mut inner = glisten_compiler::Options {
            debug: self.debug,
            optimize: self.optimize,
            platform: platforms.into_iter().flatten().next(),
            strict: self.strict_profile,
            auto_non_uniform: self.auto_nonuniform,
            slots: self.slots.0.clone(),
            patch_size: self.patch_size,
            ..Default::default()
        };
        inner.hlsl.entry.clone_from(&self.entry_point);
        inner.strip_if_optimizing(true);
        inner.lints = if self.lints {
            inner.lints.on_by_default()
        } else {
            inner.lints
        };
        inner.glsl.client = Some(match self.environment.unwrap_or(default) {
            Environment::OpenGl => Client::OpenGl,
            vulkan => Client::Vulkan {
                minor: vulkan as u8,
            },
        });
        inner.glsl.macros = self
            .defines
            .iter()
            .map(|(name, value)| (name.clone(), Some(value.clone())))
            .collect();
        (
            inner.glsl.numbering.auto_bindings,
            inner.glsl.numbering.auto_locations,
        ) = (self.auto_numbering, self.auto_numbering);
        Ok(inner)
    }
}

/// An `#include` directive.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Include<'a> {
    /// What stands between the quotes or brackets.
    pub name: &'a str,
    /// The name of the source that has the directive.
    pub from: &'a str,
    /// Whether it is `<name>` rather than `"name"`.
    pub is_angled: bool,
}

type Resolve = dyn Fn(Include) -> Result<crate::Source, String> + Send + Sync;

/// Finds included files.
///
/// ```
/// use glisten::{Options, Resolver, Source};
///
/// let mut options = Options::default();
/// options.resolver = Some(Resolver::new(|include| match include.name {
///     "size.glsl" => Ok(Source::new(include.name, "layout(local_size_x = 64) in;")),
///     _ => Err("it is not in the archive".into()),
/// }));
/// let source = Source::new("a.comp", "#version 450\n#include \"size.glsl\"\nvoid main() {}");
/// assert_eq!(glisten::compile(&source, &options)?.includes, ["size.glsl"]);
/// # Ok::<(), glisten::Error>(())
/// ```
#[derive(Clone)]
pub struct Resolver(pub(crate) Arc<Resolve>);

impl Resolver {
    /// `resolve` gives source, or says why it cannot. Sources of one name are one file to `#pragma once`.
    pub fn new(
        resolve: impl Fn(Include) -> Result<crate::Source, String> + Send + Sync + 'static,
    ) -> Resolver {
        Resolver(Arc::new(resolve))
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver").finish_non_exhaustive()
    }
}
