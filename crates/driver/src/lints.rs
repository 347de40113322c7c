//! Lints.

use glisten_glsl::LintPragma;
use glisten_ir::Module;

use crate::{Compilation, Options};

impl Compilation {
    pub(crate) fn lint(&mut self, _: &mut Module, _: &[LintPragma], _: &Options) {}
}

#[derive(Clone, Debug, Default)]
pub struct Lints;

impl Lints {
    pub fn apply(&mut self, _: &str) -> Result<(), String> {
        Err("this option is not supported".into())
    }
}
