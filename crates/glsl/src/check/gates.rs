//! Says why a gate is shut, and which line would open it.

use std::fmt::Display;

use glisten_base::{Code, Diagnostic, Sources, Span};
use glisten_caps::GlslExtension;

use crate::dialect::{Behavior, Dialect, Extensions, Gate};
use crate::preprocess::{Directive, Unit};

pub(crate) fn enabling_line(extension: GlslExtension) -> String {
    format!("#extension {} : enable\n", extension.name())
}

pub(super) struct Gates<'a> {
    sources: &'a Sources,
    version_span: Span,
    /// Every extension that a directive of the unit names, before or after the current token.
    pub unit_extensions: Extensions,
}

impl<'a> Gates<'a> {
    pub fn new(unit: &Unit, mut dialect: Dialect, sources: &'a Sources) -> Self {
        for directive in &unit.directives {
            if let Directive::Extension(Some(extension), _) = *directive {
                dialect.set_extension(extension, Behavior::Enable);
            }
        }
        Gates {
            sources,
            version_span: unit.version_span,
            unit_extensions: dialect.extensions,
        }
    }

    /// The error for a gate that is shut.
    #[cold]
    pub fn refusal(
        &self,
        dialect: &Dialect,
        gate: &Gate,
        span: Span,
        what: &dyn Display,
    ) -> Diagnostic {
        let error = Code::Unavailable.error(span, format!("{what} {}", dialect.obstacle(gate)));
        match (dialect.remedy(gate), self.line_after_version()) {
            // An extension that the unit names elsewhere is off here on purpose.
            (Some(extension), Some(place)) if !self.unit_extensions.contains(extension) => {
                error.with_edit(place, enabling_line(extension))
            }
            _ => error,
        }
    }

    /// The warning for a gate that is open only through an extension which is set to `warn`.
    #[cold]
    pub fn warning(
        &self,
        dialect: &Dialect,
        gate: &Gate,
        span: Span,
        what: &dyn Display,
    ) -> Option<Diagnostic> {
        let extension = dialect.warning(gate)?;
        Some(Code::Extension.warning(span, format!("{what} uses `{}`", extension.name())))
    }

    pub fn line_after_version(&self) -> Option<Span> {
        let Span { start, end } = self.version_span;
        if start == end {
            return None;
        }
        let file = &self.sources.files[self.sources.file_of(self.version_span)?];
        let next = end + file.text[(end - file.start) as usize..].find('\n')? as u32 + 1;
        Some(Span {
            start: next,
            end: next,
        })
    }
}
