//! Hiding warnings, or making them errors.

use glisten_base::{Diagnostic, Severity};

/// What becomes of warnings. Where several are asked for, the greatest wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Warnings {
    #[default]
    Shown,
    Fatal,
    Hidden,
}

impl Warnings {
    pub fn apply(self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| {
            self != Warnings::Hidden || diagnostic.severity != Severity::Warning
        });
        for diagnostic in diagnostics.iter_mut().filter(|_| self == Warnings::Fatal) {
            diagnostic.severity = diagnostic.severity.max(Severity::Error);
        }
    }
}
