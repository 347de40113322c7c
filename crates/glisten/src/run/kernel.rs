//! Dispatching a compute shader.

use std::sync::Mutex;

use glisten_base::{Sources, unpoisoned};
use glisten_caps::Stage;
use glisten_device::ComputePipeline;
use glisten_host::{Interface, Resources, map};
use glisten_ir::Module;

use super::{Bindings, Log};
use crate::session::{Session, Stop, session};
use crate::source::Code;
use crate::{Environment, Error, ErrorKind, Options, Source};

/// A compute shader that can be dispatched on the CPU, any number of times and from any thread.
///
/// ```
/// use glisten::{Bindings, Kernel, Options, Source};
///
/// let source = Source::new("scale.comp", "#version 450
///     layout(binding = 0) buffer Data { float values[]; };
///     layout(push_constant) uniform Constants { float factor; };
///     void main() { values[gl_GlobalInvocationID.x] *= factor; }");
/// let mut values = [1.0f32, 2.0, 3.0];
/// let kernel = Kernel::new(&source, &Options::default())?;
/// kernel.dispatch([3, 1, 1], Bindings::new().buffer("Data", &mut values).set("factor", [2.5]))?;
/// assert_eq!(values, [2.5, 5.0, 7.5]);
/// # Ok::<(), glisten::Error>(())
/// ```
pub struct Kernel {
    module: Module,
    sources: Sources,
    warnings: Vec<glisten_base::Diagnostic>,
    options: Options,
    /// That of the last dispatch. It serves any other with the same specialization constants and lengths of arrays.
    latest: Mutex<Option<ComputePipeline>>,
}

impl Kernel {
    /// Compiles GLSL or reads SPIR-V. GLSL that names no stage is taken for a compute shader.
    pub fn new(source: &Source, options: &Options) -> Result<Kernel, Error> {
        let compiled = session(options, Environment::Vulkan1_3, |session| {
            let module = session.module(source, Some(Stage::Compute))?;
            Ok(Kernel::of_module(module, session, options))
        });
        compiled.map(|output| output.code)
    }

    /// One that calls a function for each element of some buffers, and that function's parameters.
    #[doc(hidden)]
    pub fn of_function(
        source: &Source,
        name: &str,
        options: &Options,
    ) -> Result<(Kernel, Vec<map::Parameter>), Error> {
        let compiled = session(options, Environment::Vulkan1_3, |session| {
            let unit = match &source.code {
                Code::Glsl(unit) if !unit.is_hlsl(&session.options) => unit,
                _ => {
                    let message =
                        "only a function in GLSL can be called, not one in HLSL, Slang or SPIR-V";
                    return Err(Error::new(ErrorKind::Unsupported, message).into());
                }
            };
            let stage = session.stage(source, unit, Some(Stage::Compute))?;
            let compiled = map::compile(
                &mut session.compilation,
                unit,
                name,
                stage,
                &session.options,
                &session.includes,
            );
            let (module, parameters) = compiled.map_err(Error::usage)?.ok_or(Stop::Reported)?;
            Ok((Kernel::of_module(module, session, options), parameters))
        });
        compiled.map(|output| output.code)
    }

    fn of_module(module: Module, session: &Session, options: &Options) -> Kernel {
        Kernel {
            module,
            sources: session.compilation.sources.clone(),
            warnings: session.compilation.diagnostics.clone(),
            options: Options {
                profile: None,
                ..options.clone()
            },
            latest: Mutex::default(),
        }
    }

    /// With the specialization constants of some bindings.
    #[doc(hidden)]
    pub fn interface(&self, bindings: &Bindings) -> Result<Interface, Error> {
        let described = session(&self.options, Environment::Vulkan1_3, |_| {
            let mut interface = Interface::of(&self.module);
            bindings.options(&mut interface, &self.options)?;
            Ok(interface)
        });
        described.map(|output| output.code)
    }

    /// Runs so many workgroups along x, y and z. Whatever the shader does, it touches no other memory: a
    /// read outside a buffer gives zero, and such a write is dropped.
    pub fn dispatch(&self, groups: [u32; 3], mut bindings: Bindings) -> Result<Log, Error> {
        let ran = session(&self.options, Environment::Vulkan1_3, |session| {
            session.compilation.sources = self.sources.clone();
            session.compilation.diagnostics.clone_from(&self.warnings);
            let mut interface = Interface::of(&self.module);
            let options = bindings.options(&mut interface, &self.options)?;
            let mut resources = Resources::new(&interface);
            bindings.copy_to(&mut resources)?;
            let options = resources.options(&options).map_err(Error::usage)?;
            let pipeline = session.report(self.pipeline_for(&options))?;
            let mut log = Default::default();
            let ran = resources.dispatch(&pipeline, groups, &mut log);
            let ((), log) = session.conclude(ran, log)?;
            bindings.copy_from(&resources)?;
            Ok(log)
        });
        ran.map(|output| output.code)
    }

    fn pipeline_for(
        &self,
        options: &glisten_device::Options,
    ) -> Result<ComputePipeline, glisten_base::Diagnostic> {
        let mut latest = unpoisoned(self.latest.lock());
        if let Some(pipeline) = &*latest
            && pipeline.kernel().options().specialization == options.specialization
            && pipeline.kernel().options().layout == options.layout
        {
            return Ok(pipeline.clone());
        }
        let pipeline = ComputePipeline::compile(self.module.clone(), options)?;
        Ok(latest.insert(pipeline).clone())
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Kernel")
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
