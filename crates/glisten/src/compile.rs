//! Compiling, translating and checking.

use glisten_caps::Atom;

use crate::session::{Stop, session};
use crate::source::Code;
use crate::{Diagnostic, Environment, Error, Options, Source};

/// What a compile gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output<T> {
    /// The words of SPIR-V, or the text of another language.
    pub code: T,
    /// In the order of the source.
    pub warnings: Vec<Diagnostic>,
    /// What else the result depends on: the path or name of each file that was included, once, and then that
    /// of a profile's JSON file.
    pub includes: Vec<String>,
}

/// A language that shaders are translated to. [`Options::profile`] chooses its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// For Vulkan by default; for OpenGL, OpenGL ES or WebGL with a profile such as `glsl_330` or `essl_300`.
    Glsl,
    /// For Direct3D.
    Hlsl,
    /// For Metal.
    Msl,
    /// For WebGPU.
    Wgsl,
}

/// Compiles GLSL to SPIR-V. With the default options, the module is one that glslc could have made.
pub fn compile(source: &Source, options: &Options) -> Result<Output<Vec<u32>>, Error> {
    session(options, Environment::Vulkan1_0, |session| {
        if let Code::Spirv(_) = source.code {
            return Err(Error::usage(format!("`{}` is SPIR-V already", source.name)).into());
        }
        require_target(&session.options, Atom::spirv)?;
        let module = session.module(source, None)?;
        session
            .compilation
            .ir_to_spirv(module, &session.options)
            .ok_or(Stop::Reported)
    })
}

/// Translates GLSL or SPIR-V to another language. What that cannot express is an error.
///
/// ```
/// use glisten::{Language, Options, Source};
///
/// let source = Source::new("a.comp", "#version 450
///     layout(binding = 0) buffer Counter { uint count; };
///     void main() { count += 1; }");
/// let wgsl = glisten::translate(&source, Language::Wgsl, &Options::default())?.code;
/// assert!(wgsl.contains("@compute"));
/// # Ok::<(), glisten::Error>(())
/// ```
pub fn translate(
    source: &Source,
    language: Language,
    options: &Options,
) -> Result<Output<String>, Error> {
    session(options, Environment::Vulkan1_0, |session| {
        let target = [Atom::glsl, Atom::hlsl, Atom::metal, Atom::wgsl][language as usize];
        session.options.language = Some(target);
        require_target(&session.options, target)?;
        let module = session.module(source, None)?;
        session
            .compilation
            .ir_to_source(module, &session.options)
            .ok_or(Stop::Reported)
    })
}

fn require_target(options: &glisten_compiler::Options, target: Atom) -> Result<(), Error> {
    let message = || {
        format!(
            "the profile is for {}, but the output is for {target}",
            options.target()
        )
    };
    (options.target() == target)
        .then_some(())
        .ok_or_else(|| Error::usage(message()))
}

/// Checks that GLSL or SPIR-V will run on a profile, and gives the warnings of the lints. The error names
/// what the profile lacks, with the calls that lead to each use.
///
/// `profile` takes the place of [`Options::profile`]. A Vulkan Profiles file stands for all profiles in it.
///
/// ```
/// let source = glisten::Source::new("sum.comp", "#version 450
///     layout(binding = 0) buffer Sums { double sum; };
///     void main() { sum += 1.0; }");
/// let options = glisten::Options::default();
/// assert!(glisten::check(&source, "vulkan1.1", &options).is_err());
/// assert!(glisten::check(&source, "vulkan1.1+float64", &options).is_ok());
/// ```
pub fn check(source: &Source, profile: &str, options: &Options) -> Result<Vec<Diagnostic>, Error> {
    let checked = session(options, Environment::Vulkan1_0, |session| {
        let platforms = glisten_compiler::platforms(profile).map_err(Error::usage)?;
        (session.options.platform, session.options.lints) =
            (None, session.options.lints.on_by_default());
        let shader = match &source.code {
            Code::Spirv(bytes) => session.compilation.read_spirv(bytes),
            Code::Glsl(unit) => {
                let stage = session.stage(source, unit, None)?;
                session.compilation.read_glsl(
                    std::slice::from_ref(unit),
                    stage,
                    &session.options,
                    &session.includes,
                )
            }
        };
        let shader = shader.ok_or(Stop::Reported)?;
        for platform in &platforms {
            if let Some(unknown) = glisten_compiler::unknown_atoms(platform, &[shader.vocabulary()])
                .into_iter()
                .next()
            {
                return Err(Error::usage(unknown.message).into());
            }
            session
                .compilation
                .check(&shader, Some(platform), &session.options);
        }
        Ok(())
    });
    checked.map(|output| output.warnings)
}
