//! The kinds of problem that glisten reports.
//!
//! Programs match on a code's name, so a name is never changed or given a new meaning. `cli/src/explanations.md` has
//! the reason for each and an example, which a test runs.

use crate::{Diagnostic, Severity, Span};

macro_rules! codes {
    ($($code:ident $name:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Code { $($code),* }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$code),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Code::$code => $name),*
                }
            }
        }
    };
}

codes! {
    // The preprocessor
    Directive "directive";
    Macro "macro";
    Include "include";
    ErrorDirective "error-directive";
    Version "version";
    Extension "extension";
    // The language
    Syntax "syntax";
    Literal "literal";
    Undeclared "undeclared";
    Redeclared "redeclared";
    ReservedName "reserved-name";
    Unavailable "unavailable";
    TypeMismatch "type-mismatch";
    NoOverload "no-overload";
    Argument "argument";
    Constructor "constructor";
    NoMember "no-member";
    Index "index";
    NotConstant "not-constant";
    NotAssignable "not-assignable";
    Qualifier "qualifier";
    Layout "layout";
    ArraySize "array-size";
    OpaqueType "opaque-type";
    Declaration "declaration";
    Function "function";
    ControlFlow "control-flow";
    Precision "precision";
    Attribute "attribute";
    Recursion "recursion";
    // Linking
    Link "link";
    InterfaceMismatch "interface-mismatch";
    Numbering "numbering";
    // Capabilities
    Capability "capability";
    DeviceLimit "device-limit";
    Profile "profile";
    Promise "promise";
    Inexpressible "inexpressible";
    // Lints
    MissingNonuniform "missing-nonuniform";
    DivergentBarrier "divergent-barrier";
    DivergentDerivative "divergent-derivative";
    Uninitialized "uninitialized";
    MaybeUninitialized "maybe-uninitialized";
    BindingConflict "binding-conflict";
    // Other input
    InvalidSpirv "invalid-spirv";
    Assembly "assembly";
    Script "script";
    // Running
    Expectation "expectation";
    Sanitizer "sanitizer";
    Timeout "timeout";
    // Anywhere
    TooLarge "too-large";
    Unsupported "unsupported";
    Usage "usage";
    Internal "internal";
}

impl Code {
    /// The codes that `-W` flags and pragmas turn on and off.
    pub const LINTS: [Code; 6] = [
        Code::MissingNonuniform,
        Code::DivergentBarrier,
        Code::DivergentDerivative,
        Code::Uninitialized,
        Code::MaybeUninitialized,
        Code::BindingConflict,
    ];

    pub fn lint_name(self) -> Option<&'static str> {
        Code::LINTS.contains(&self).then(|| self.name())
    }

    pub fn diagnostic(
        self,
        severity: Severity,
        span: Span,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic {
            code: self,
            severity,
            span,
            message: message.into(),
            notes: Vec::new(),
            edit: None,
        }
    }

    pub fn error(self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(Severity::Error, span, message)
    }

    pub fn warning(self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(Severity::Warning, span, message)
    }

    /// An error that need not be the shader's fault.
    pub fn refusal(self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.diagnostic(Severity::Unsupported, span, message)
    }
}
