//! Several stages as one pipeline.

use glisten_caps::Atom;
use glisten_compiler::Pipeline;

use crate::compile::{check_all, require_target};
use crate::session::{Session, Step, Stop, session};
use crate::source::Code;
use crate::{Diagnostic, Environment, Error, Language, Options, Output, Reflection, Source};

/// WebGL matches the stages' variables by name, and each stage would be numbered by itself.
fn refuse_webgl(options: &Options) -> Result<(), Error> {
    if options.webgl {
        return Err(Error::usage(
            "the option `webgl` is for single shaders, not for pipelines",
        ));
    }
    Ok(())
}

fn read(session: &mut Session, stages: &[Source]) -> Step<Pipeline> {
    let mut modules = Vec::new();
    for source in stages {
        modules.push(match &source.code {
            Code::Glsl(_) => session.module(source, None)?,
            Code::Spirv(bytes) => {
                let words = session.report(glisten_spirv::words(bytes))?;
                let module = session
                    .compilation
                    .spirv_stage_to_ir(&words, &session.options);
                module.ok_or(Stop::Reported)?
            }
        });
    }
    session
        .compilation
        .pipeline(modules, &session.options)
        .ok_or(Stop::Reported)
}

/// Compiles the stages of a pipeline to SPIR-V, and gives the modules in the order of the sources. With
/// [`Options::optimize`], the outputs that nothing reads are removed.
pub fn compile_pipeline(
    stages: &[Source],
    options: &Options,
) -> Result<Output<Vec<Vec<u32>>>, Error> {
    refuse_webgl(options)?;
    session(options, Environment::Vulkan1_0, |session| {
        require_target(&session.options, Atom::spirv)?;
        let pipeline = read(session, stages)?;
        let modules = session
            .compilation
            .pipeline_to_spirv(pipeline, &session.options);
        modules.ok_or(Stop::Reported)
    })
}

/// Translates the stages of a pipeline, so that their interfaces and slots match.
///
/// ```
/// use glisten::{Language, Options, Source};
///
/// let vertex = Source::new("a.vert", "#version 450
///     layout(location = 0) out vec4 tint;
///     void main() { tint = vec4(1); gl_Position = vec4(0); }");
/// let fragment = Source::new("a.frag", "#version 450
///     layout(location = 0) flat in vec3 shade;
///     layout(location = 0) out vec4 color;
///     void main() { color = vec4(shade, 1); }");
/// let mut options = Options::default();
/// options.profile = Some("essl_300".into());
/// let texts = glisten::translate_pipeline(&[vertex, fragment], Language::Glsl, &options)?.code;
/// assert!(texts[0].contains("flat out vec4 tint;") && texts[1].contains("flat in vec4 tint;"));
/// # Ok::<(), glisten::Error>(())
/// ```
pub fn translate_pipeline(
    stages: &[Source],
    language: Language,
    options: &Options,
) -> Result<Output<Vec<String>>, Error> {
    refuse_webgl(options)?;
    session(options, Environment::Vulkan1_0, |session| {
        session.options.language = Some(language.atom());
        require_target(&session.options, language.atom())?;
        let pipeline = read(session, stages)?;
        let texts = session
            .compilation
            .pipeline_to_source(pipeline, &session.options);
        texts.ok_or(Stop::Reported)
    })
}

/// Does what [`check`](crate::check) does for each stage, and holds the stages to one another.
pub fn check_pipeline(
    stages: &[Source],
    profile: &str,
    options: &Options,
) -> Result<Vec<Diagnostic>, Error> {
    refuse_webgl(options)?;
    check_all(stages, profile, options, |session, shaders, platform| {
        session
            .compilation
            .check_stages(shaders, Some(platform), &session.options);
    })
}

/// Describes the layout of a pipeline: each resource once, with the stages that use it.
pub fn reflect_pipeline(stages: &[Source], options: &Options) -> Result<Reflection, Error> {
    refuse_webgl(options)?;
    let described = session(options, Environment::Vulkan1_3, |session| {
        let pipeline = read(session, stages)?;
        let version = session.options.version_to_reflect(&pipeline.modules);
        let described =
            glisten_compiler::reflect_pipeline(&pipeline, version, &session.options.slots);
        session.report(described)
    });
    Reflection::of(described?)
}
