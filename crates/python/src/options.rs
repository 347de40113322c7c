//! Keyword arguments as options. `_options.py` declares them, and has made text of the values that need it.

use std::time::Duration;

use glisten::{Environment, Options, Slots};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::diagnostics::OrRaise;

pub fn extract(given: &Bound<PyDict>) -> PyResult<Options> {
    let mut options = Options::default();
    for (name, value) in given {
        let name: String = name.extract()?;
        if let Err(error) = set(&mut options, &name, &value) {
            error.add_note(given.py(), format!("in the option `{name}`"))?;
            return Err(error);
        }
    }
    Ok(options)
}

fn set(options: &mut Options, name: &str, value: &Bound<PyAny>) -> PyResult<()> {
    let py = value.py();
    let text = || value.extract::<String>();
    match name {
        "defines" => options.defines = value.extract()?,
        "include_folders" => options.include_folders = value.extract()?,
        "environment" => options.environment = Some(text()?.parse::<Environment>().or_raise(py)?),
        "profile" => options.profile = Some(text()?),
        "strict_profile" => options.strict_profile = value.extract()?,
        "entry_point" => options.entry_point = Some(text()?),
        "optimize" => options.optimize = value.extract()?,
        "debug" => options.debug = value.extract()?,
        "auto_numbering" => options.auto_numbering = value.extract()?,
        "webgl" => options.webgl = value.extract()?,
        "slots" => options.slots = Slots::from_json(&text()?).or_raise(py)?,
        "patch_size" => options.patch_size = Some(value.extract()?),
        "auto_nonuniform" => options.auto_nonuniform = value.extract()?,
        "lints" => options.lints = value.extract()?,
        "warnings_are_errors" => options.warnings_are_errors = value.extract()?,
        "sanitize" => options.sanitize = value.extract()?,
        "subgroup_size" => options.subgroup_size = Some(value.extract()?),
        "timeout" => {
            let limit = Duration::try_from_secs_f64(value.extract()?);
            let limit = limit.map_err(|_| "`timeout` is a number of seconds".to_string());
            options.timeout = Some(limit.or_raise(py)?);
        }
        _ => return Err(PyTypeError::new_err(format!("there is no option `{name}`"))),
    }
    Ok(())
}
