//! Results and errors as JSON. `web/package/src/types.ts` documents the fields.

use glisten::{Diagnostic, Error, ErrorKind, Location, Output, Severity};
use serde::Serialize;
use serde_json::{Value, json};

pub enum Failure {
    /// An argument has the wrong type, or an unknown field.
    Request(serde_json::Error),
    Compiler(Error),
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Failure {
        Failure::Request(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Compiler(error)
    }
}

pub fn failure(failure: &Failure) -> Value {
    let (kind, message, found) = match failure {
        Failure::Request(error) => ("usage", error.to_string(), &[][..]),
        Failure::Compiler(error) => {
            let kind = match error.kind {
                ErrorKind::Shader => "shader",
                ErrorKind::Unsupported => "unsupported",
                _ => "usage",
            };
            (kind, error.to_string(), &error.diagnostics[..])
        }
    };
    json!({ "kind": kind, "message": message, "diagnostics": diagnostics(found) })
}

pub fn output<T: Serialize>(output: Output<T>) -> Value {
    json!({
        "code": output.code,
        "warnings": diagnostics(&output.warnings),
        "includes": output.includes,
    })
}

pub fn diagnostics(all: &[Diagnostic]) -> Value {
    all.iter().map(diagnostic).collect()
}

fn diagnostic(diagnostic: &Diagnostic) -> Value {
    let severity = match diagnostic.severity {
        Severity::Warning => "warning",
        Severity::Note => "note",
        _ => "error",
    };
    let edit = diagnostic.edit.as_ref().map(|edit| {
        json!({
            "start": location(&edit.start),
            "end": location(&edit.end),
            "replacement": edit.replacement,
        })
    });
    json!({
        "severity": severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "location": diagnostic.location.as_ref().map(location),
        "end": diagnostic.end.as_ref().map(location),
        "notes": diagnostics(&diagnostic.notes),
        "edit": edit,
    })
}

fn location(location: &Location) -> Value {
    json!({ "file": location.file, "line": location.line, "column": location.column })
}
