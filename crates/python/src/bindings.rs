//! Lends Python's buffers to a run.
#![allow(unsafe_code)]

use glisten::{Foreign, Log};
use glisten_host::{Form, Loan, Resources, Sharing, npy, parse_sampler};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;

use crate::diagnostics::{self, Diagnostics, OrRaise};

/// What the class `Bindings` of `_bindings.py` holds.
#[derive(FromPyObject, Debug)]
pub struct Bindings {
    arrays: Vec<Array>,
    /// The pairs are names and text, as the command's flags take it.
    values: Vec<(String, String)>,
    images: Vec<(String, String)>,
    samplers: Vec<(String, String)>,
}

#[derive(FromPyObject, Debug)]
struct Array {
    name: String,
    /// That of a `.npy` file; raw bytes have none.
    header: Option<Vec<u8>>,
    #[pyo3(from_py_with = PyUntypedBuffer::get)]
    data: PyUntypedBuffer,
}

impl Array {
    fn form(&self) -> glisten_host::Result<Form> {
        let form = match &self.header {
            _ if !self.data.is_c_contiguous() => Err("the bytes are not contiguous".into()),
            Some(header) => npy::form(header),
            None => Ok(Form::Bytes),
        };
        form.map_err(|problem| format!("`{}`: {problem}", self.name))
    }
}

/// What was printed, the warnings, and the new bytes of each array that was copied and then changed.
pub type Outcome<'py> = (String, Diagnostics<'py>, Vec<Option<Vec<u8>>>);

/// One run's use of some bindings.
#[derive(Debug)]
pub struct Lender {
    given: Bindings,
    forms: Vec<Form>,
    loans: Vec<Loan>,
    changes: Vec<Option<Vec<u8>>>,
}

impl Lender {
    /// Headers are read here, since their parser measures the thread's own stack and a run has another.
    pub fn new(py: Python, given: Bindings) -> PyResult<Lender> {
        let forms: glisten_host::Result<_> = given.arrays.iter().map(Array::form).collect();
        Ok(Lender {
            forms: forms.or_raise(py)?,
            given,
            loans: Vec::new(),
            changes: Vec::new(),
        })
    }

    pub fn bindings(&mut self, constants: &[(String, String)]) -> glisten::Bindings<'_> {
        let mut bindings = specialized(constants);
        for (name, scalars) in &self.given.values {
            bindings = bindings.set(name, [scalars]);
        }
        bindings.foreign(self)
    }

    pub fn outcome(self, py: Python<'_>, log: Log) -> PyResult<Outcome<'_>> {
        let warnings = diagnostics::to_python(py, &log.warnings)?;
        Ok((log.printed, warnings, self.changes))
    }
}

pub fn specialized<'a>(constants: &[(String, String)]) -> glisten::Bindings<'a> {
    let mut bindings = glisten::Bindings::new();
    for (name, value) in constants {
        bindings = bindings.specialize(name, value);
    }
    bindings
}

impl Foreign for Lender {
    fn give(&mut self, resources: &mut Resources) -> glisten_host::Result {
        for (name, words) in &self.given.images {
            resources.describe_image(name, words.parse()?)?;
        }
        for (name, words) in &self.given.samplers {
            resources.set_sampler(name, parse_sampler(words)?)?;
        }
        for (Array { name, data, .. }, form) in self.given.arrays.iter().zip(&self.forms) {
            let sharing = if data.readonly() {
                Sharing::Never
            } else {
                Sharing::WhereLayoutsAgree
            };
            let heap = resources.device().heap();
            // SAFETY: the bytes have a form, so they are contiguous. They stay in place while the buffer is held,
            // which is longer than the run's resources live. The run writes only what is shared. Python's threads
            // must leave an array alone during a call, as for numpy's own functions.
            let memory = unsafe { heap.borrow(data.buf_ptr().cast(), data.len_bytes()) };
            self.loans
                .push(resources.lend(name, form, memory, sharing)?);
        }
        Ok(())
    }

    fn take(&mut self, resources: &Resources) -> glisten_host::Result {
        for loan in self.loans.drain(..) {
            self.changes.push(resources.changes(loan)?);
        }
        Ok(())
    }
}
