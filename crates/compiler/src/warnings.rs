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
        match self {
            Warnings::Hidden => {
                diagnostics.retain(|diagnostic| diagnostic.severity != Severity::Warning)
            }
            Warnings::Fatal => {
                for diagnostic in diagnostics {
                    diagnostic.severity = diagnostic.severity.max(Severity::Error);
                }
            }
            Warnings::Shown => {}
        }
    }
}
