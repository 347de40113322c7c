//! Compute shaders, and functions that are called over arrays.

use glisten_host::map::{self, Column, Element};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::bindings::{Bindings, Lender, Outcome, specialized};
use crate::compile::Source;
use crate::diagnostics::OrRaise;
use crate::{options, threads};

#[pyclass(frozen, module = "glisten._native")]
pub struct Kernel {
    inner: glisten::Kernel,
    constants: Vec<(String, String)>,
    #[pyo3(get)]
    workgroup_size: [u32; 3],
    columns: Vec<Column>,
}

#[pymethods]
impl Kernel {
    /// With `function`, the kernel calls that once in each invocation.
    #[new]
    fn new(
        source: Source,
        function: Option<&str>,
        constants: Vec<(String, String)>,
        options: &Bound<PyDict>,
    ) -> PyResult<Kernel> {
        let py = options.py();
        let options = options::extract(options)?;
        let compiled = py.detach(|| match function {
            Some(name) => glisten::Kernel::of_function(&source.0, name, &options),
            None => Ok((glisten::Kernel::new(&source.0, &options)?, Vec::new())),
        });
        let (inner, parameters) = compiled.or_raise(py)?;
        let interface = inner.interface(&specialized(&constants)).or_raise(py)?;
        Ok(Kernel {
            inner,
            constants,
            workgroup_size: interface.workgroup_size().or_raise(py)?,
            columns: map::columns(&interface, parameters).or_raise(py)?,
        })
    }

    /// The name of the buffer that says how often a function is called.
    #[classattr]
    const COUNT: &str = map::COUNT;

    /// For a function's result, and then for each parameter: the name, the buffer, whether it is read and
    /// written, and the element.
    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let list = PyList::empty(py);
        for column in &self.columns {
            let parameter = &column.parameter;
            list.append((
                &parameter.name,
                &column.buffer,
                parameter.is_read,
                parameter.is_written,
                dtype(py, &column.element)?,
            ))?;
        }
        Ok(list)
    }

    fn dispatch<'py>(
        &self,
        py: Python<'py>,
        groups: [u32; 3],
        bindings: Bindings,
    ) -> PyResult<Outcome<'py>> {
        let mut lender = Lender::new(py, bindings)?;
        let bindings = lender.bindings(&self.constants);
        let log = threads::run(py, || self.inner.dispatch(groups, bindings))?;
        lender.outcome(py, log.or_raise(py)?)
    }
}

/// numpy's type for an element as it lies in its buffer.
fn dtype<'py>(py: Python<'py>, element: &Element) -> PyResult<Bound<'py, PyAny>> {
    let functions = py.import("glisten._dtypes")?;
    match element {
        Element::Scalar(name) => functions.call_method1("scalar", (name,)),
        Element::Array(part, length) => functions.call_method1("array", (dtype(py, part)?, length)),
        Element::Struct { members, bytes } => {
            let mut fields = Vec::new();
            for (name, part, offset) in members {
                fields.push((name, dtype(py, part)?, offset));
            }
            functions.call_method1("record", (fields, bytes))
        }
    }
}
