//! Diagnostics and errors, as the classes of `glisten._diagnostics`.

use glisten::{Diagnostic, Error, ErrorKind};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

/// Objects of the class `Diagnostic`.
pub type Diagnostics<'py> = Vec<Bound<'py, PyAny>>;

fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("glisten._diagnostics")?.getattr(name)
}

pub fn to_python<'py>(py: Python<'py>, all: &[Diagnostic]) -> PyResult<Diagnostics<'py>> {
    let convert = |diagnostic: &Diagnostic| {
        let location = match &diagnostic.location {
            Some(at) => Some(class(py, "Location")?.call1((&at.file, at.line, at.column))?),
            None => None,
        };
        class(py, "Diagnostic")?.call1((
            format!("{:?}", diagnostic.severity).to_lowercase(),
            diagnostic.code,
            &diagnostic.message,
            location,
            to_python(py, &diagnostic.notes)?,
        ))
    };
    all.iter().map(convert).collect()
}

pub trait OrRaise<T> {
    fn or_raise(self, py: Python) -> PyResult<T>;
}

impl<T> OrRaise<T> for Result<T, Error> {
    fn or_raise(self, py: Python) -> PyResult<T> {
        self.or_else(|error| {
            let name = match error.kind {
                ErrorKind::Io => return Err(PyOSError::new_err(error.to_string())),
                ErrorKind::Usage => "UsageError",
                ErrorKind::Unsupported => "UnsupportedError",
                _ => "ShaderError",
            };
            let diagnostics = to_python(py, &error.diagnostics)?;
            let exception = class(py, name)?.call1((diagnostics, error.printed))?;
            Err(PyErr::from_value(exception))
        })
    }
}

/// An error of `host`'s, which is about what the caller gave.
impl<T> OrRaise<T> for Result<T, String> {
    fn or_raise(self, py: Python) -> PyResult<T> {
        self.or_else(|message| {
            let exception = class(py, "usage_error")?.call1((message,))?;
            Err(PyErr::from_value(exception))
        })
    }
}
