//! Gives a unit's globals their places, and holds its layouts to one another.
//!
//! The parser hands over each declaration whose own qualifiers are legal. What is checked here depends on the
//! declarations before it: defaults, overlaps, and the sizes that the stage's layout gives to arrays.

mod claims;
mod slots;
mod stage;

use std::fmt::Display;

use glisten_base::{Code, Diagnostic, Severity, Span};

use crate::limits::Limits;
use crate::tree::*;

/// What the layouts of a unit have settled so far.
#[derive(Default)]
pub(super) struct Layouts {
    defaults: Defaults,
    claims: claims::Claims,
    /// The size of the first per-vertex array, until a layout says what it must be.
    arrayed_length: Option<u32>,
}

/// What later declarations of a unit inherit.
#[derive(Default)]
struct Defaults {
    uniform: Vec<LayoutItem>,
    buffer: Vec<LayoutItem>,
    shared: Vec<LayoutItem>,
    stream: u32,
    xfb_buffer: u32,
}

impl Layouts {
    pub fn inherit_block_defaults(&self, qualifiers: &mut Qualifiers) {
        let defaults = match qualifiers.storage {
            Storage::Uniform => &self.defaults.uniform,
            Storage::Buffer => &self.defaults.buffer,
            Storage::Shared => &self.defaults.shared,
            _ => return,
        };
        let has_own_packing = qualifiers
            .last_of(&[Layout::PushConstant, Layout::ShaderRecord])
            .is_some();
        let inherited = defaults
            .iter()
            .filter(|item| !has_own_packing || !Layout::PACKINGS.contains(&item.id));
        qualifiers.layout.splice(..0, inherited.copied());
    }
}

/// A unit's layouts at work on a program. It sees no token and no scope.
pub(super) struct LayoutChecker<'a> {
    pub unit: &'a mut Layouts,
    pub program: &'a mut Program,
    pub limits: &'a Limits,
    /// How grave it is to break a rule that glslang does not enforce.
    pub pedantry: Severity,
    pub diagnostics: &'a mut Vec<Diagnostic>,
}

impl LayoutChecker<'_> {
    #[cold]
    fn error(&mut self, code: Code, span: Span, message: impl Display) {
        self.diagnostics.push(code.error(span, message.to_string()));
    }

    fn forbid(&mut self, code: Code, condition: bool, span: Span, message: impl Display) {
        if condition {
            self.error(code, span, message);
        }
    }
}
