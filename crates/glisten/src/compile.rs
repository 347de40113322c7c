//! Compiling, translating and checking.

use glisten_caps::{Atom, Platform};
use glisten_compiler::Shader;

use crate::session::{Session, Stop, session};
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

impl Language {
    pub(crate) fn atom(self) -> Atom {
        [Atom::glsl, Atom::hlsl, Atom::metal, Atom::wgsl][self as usize]
    }
}

/// Compiles source to SPIR-V. With the default options, a module from GLSL is one that glslc could have made.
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

/// Writes a module of SPIR-V as text, in the syntax of SPIRV-Tools.
///
/// ```
/// let source = glisten::Source::new("a.comp", "#version 450\nvoid main() {}");
/// let words = glisten::compile(&source, &Default::default())?.code;
/// assert!(glisten::disassemble(&words)?.contains("OpEntryPoint GLCompute"));
/// assert!(glisten::disassemble(&words[..3]).is_err());
/// # Ok::<(), glisten::Error>(())
/// ```
pub fn disassemble(words: &[u32]) -> Result<String, Error> {
    let text = session(&Options::default(), Environment::Vulkan1_0, |session| {
        session.report(glisten_spirv::disassemble(words))
    });
    Ok(text?.code)
}

/// Whether a source is written for WebGL or Shadertoy, and so needs [`Options::webgl`]. In such a shader y points up.
///
/// ```
/// use glisten::{Options, Source};
///
/// let source = Source::new("pulse.glsl", "void mainImage(out vec4 color, vec2 pixel) { color = vec4(iTime); }");
/// let mut options = Options::default();
/// assert!(glisten::is_webgl(&source, &options)?);
/// assert!(glisten::compile(&source, &options).is_err());
/// options.webgl = true;
/// glisten::check(&source, "wgsl", &options)?;
/// assert_eq!(glisten::reflect(&source, &options)?.resources[0].set, Some(0));
/// # Ok::<(), glisten::Error>(())
/// ```
pub fn is_webgl(source: &Source, options: &Options) -> Result<bool, Error> {
    let Code::Glsl(unit) = &source.code else {
        return Ok(false);
    };
    let sketch = session(options, Environment::Vulkan1_0, |session| {
        Ok(unit.sketch(&session.options, &session.includes))
    });
    Ok(sketch?.code.is_some())
}

/// Translates source or SPIR-V to another language. What that cannot express is an error.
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
        let target = language.atom();
        session.options.language = Some(target);
        require_target(&session.options, target)?;
        let module = session.module(source, None)?;
        session
            .compilation
            .ir_to_source(module, &session.options)
            .ok_or(Stop::Reported)
    })
}

pub(crate) fn require_target(
    options: &glisten_compiler::Options,
    target: Atom,
) -> Result<(), Error> {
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

/// Checks that source or SPIR-V will run on a profile, and gives the warnings of the lints. The error names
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
    check_all(
        std::slice::from_ref(source),
        profile,
        options,
        |session, shaders, platform| {
            session
                .compilation
                .check(&shaders[0], Some(platform), &session.options);
        },
    )
}

/// Reads sources once, and has them checked for each profile that `profile` stands for.
pub(crate) fn check_all(
    sources: &[Source],
    profile: &str,
    options: &Options,
    check: fn(&mut Session, &[Shader], &Platform),
) -> Result<Vec<Diagnostic>, Error> {
    let checked = session(options, Environment::Vulkan1_0, |session| {
        let platforms = glisten_compiler::platforms(profile).map_err(Error::usage)?;
        session.options.platform = None;
        session.options.lints = session.options.lints.on_by_default();
        let mut shaders = Vec::new();
        for source in sources {
            let shader = match &source.code {
                Code::Spirv(bytes) => session.compilation.read_spirv(bytes),
                Code::Glsl(unit) => {
                    let stage = session.prepare(source, unit, None)?;
                    session.compilation.read_source(
                        std::slice::from_ref(unit),
                        stage,
                        &session.options,
                        &session.includes,
                    )
                }
            };
            shaders.push(shader.ok_or(Stop::Reported)?);
        }
        let vocabularies: Vec<_> = shaders.iter().map(Shader::vocabulary).collect();
        for platform in &platforms {
            if let Some(unknown) = glisten_compiler::unknown_atoms(platform, &vocabularies)
                .into_iter()
                .next()
            {
                return Err(Error::usage(unknown.message).into());
            }
            check(session, &shaders, platform);
        }
        Ok(())
    });
    checked.map(|output| output.warnings)
}
