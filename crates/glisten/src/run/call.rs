//! Evaluating one expression.

use std::fmt;

use glisten_caps::Stage;
use glisten_host::{Interface, Resources, call as inner};

use super::{Bindings, Log};
use crate::session::{Stop, session};
use crate::source::Code;
use crate::{Environment, Error, Options, Source};

/// The value of an expression. It prints with its structure: `{ hit = true, at = (0.5, 1.0) }`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Value {
    /// Its scalars in order, with a matrix column by column and a `bool` as 0 or 1. Only the printed form has
    /// all digits of a 64-bit integer.
    pub scalars: Vec<f64>,
    /// What the functions printed.
    pub log: Log,
    text: String,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Evaluates an expression at the end of some GLSL, which needs no entry point, stage or `#version`.
/// Statements may come before the expression.
///
/// ```
/// use glisten::{Bindings, Options, Source};
///
/// let source = Source::new("color.glsl", "vec3 darken(vec3 color) { return color * color; }");
/// let value = glisten::call(&source, "darken(vec3(0.5, 1, 0))", Bindings::new(), &Options::default())?;
/// assert_eq!(value.scalars, [0.25, 1.0, 0.0]);
/// # Ok::<(), glisten::Error>(())
/// ```
pub fn call(
    source: &Source,
    expression: &str,
    mut bindings: Bindings,
    options: &Options,
) -> Result<Value, Error> {
    let Code::Glsl(unit) = &source.code else {
        return Err(Error::usage("only GLSL can be called, not SPIR-V"));
    };
    let called = session(options, Environment::Vulkan1_3, |session| {
        let stage = session.stage(source, unit, Some(Stage::Compute))?;
        let units = vec![unit.clone()];
        let module = inner::compile(
            &mut session.compilation,
            units,
            [expression, "<expression>"],
            stage,
            &session.options,
            &session.includes,
        );
        let module = module.ok_or(Stop::Reported)?;
        let mut interface = Interface::of(&module);
        let options = bindings.options(&mut interface, options)?;
        let mut resources = Resources::new(&interface);
        bindings.copy_to(&mut resources)?;
        inner::bind_result(&interface, &mut resources).map_err(Error::usage)?;
        let options = resources.options(&options).map_err(Error::usage)?;
        let pipeline =
            session.report(glisten_device::ComputePipeline::compile(module, &options))?;
        let mut log = Default::default();
        let ran = resources.dispatch(&pipeline, [1; 3], &mut log);
        let ((), log) = session.conclude(ran, log)?;
        bindings.copy_from(&resources)?;
        Ok(Value {
            scalars: inner::scalars(&resources),
            log,
            text: inner::result(&resources).unwrap_or_default(),
        })
    });
    called.map(|output| output.code)
}
