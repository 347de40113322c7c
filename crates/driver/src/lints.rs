//! Lints.

use glisten_glsl::LintPragma;
use glisten_ir::Module;

use crate::{Compilation, Options};

impl Compilation {
    pub(crate) fn lint(&mut self, _: &mut Module, _: &[LintPragma], _: &Options) {}
}
