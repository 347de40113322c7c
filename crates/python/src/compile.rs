//! Compiling, translating, checking and reflecting, of one shader or of the stages of a pipeline.

use std::str::FromStr;

use glisten::{Language, Output, Stage};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::diagnostics::{self, Diagnostics, OrRaise};
use crate::options;

const LANGUAGES: [(&str, Language); 4] = [
    ("glsl", Language::Glsl),
    ("hlsl", Language::Hlsl),
    ("msl", Language::Msl),
    ("wgsl", Language::Wgsl),
];

#[pyclass(frozen, from_py_object, module = "glisten._native")]
#[derive(Clone)]
pub struct Source(pub glisten::Source);

#[pymethods]
impl Source {
    #[new]
    fn new(py: Python, name: &str, code: &[u8], stage: Option<&str>) -> PyResult<Source> {
        let source = glisten::Source::from_bytes(name, code);
        Ok(Source(match stage {
            Some(stage) => source.with_stage(Stage::from_str(stage).or_raise(py)?),
            None => source,
        }))
    }
}

#[derive(FromPyObject)]
pub enum Shaders {
    One(Source),
    Pipeline(Vec<Source>),
}

fn stages(sources: Vec<Source>) -> Vec<glisten::Source> {
    sources.into_iter().map(|source| source.0).collect()
}

fn alone<T>(output: Output<T>) -> (Vec<T>, Vec<glisten::Diagnostic>) {
    (vec![output.code], output.warnings)
}

fn together<T>(output: Output<Vec<T>>) -> (Vec<T>, Vec<glisten::Diagnostic>) {
    (output.code, output.warnings)
}

#[pyfunction]
pub fn compile<'py>(
    shaders: Shaders,
    options: &Bound<'py, PyDict>,
) -> PyResult<(Vec<Vec<u8>>, Diagnostics<'py>)> {
    let py = options.py();
    let options = options::extract(options)?;
    let compiled = py.detach(|| match shaders {
        Shaders::One(source) => glisten::compile(&source.0, &options).map(alone),
        Shaders::Pipeline(all) => glisten::compile_pipeline(&stages(all), &options).map(together),
    });
    let (modules, warnings) = compiled.or_raise(py)?;
    let to_bytes = |words: Vec<u32>| words.into_iter().flat_map(u32::to_le_bytes).collect();
    let modules = modules.into_iter().map(to_bytes).collect();
    Ok((modules, diagnostics::to_python(py, &warnings)?))
}

#[pyfunction]
pub fn translate<'py>(
    shaders: Shaders,
    language: &str,
    options: &Bound<'py, PyDict>,
) -> PyResult<(Vec<String>, Diagnostics<'py>)> {
    let py = options.py();
    let options = options::extract(options)?;
    let (_, language) = LANGUAGES
        .into_iter()
        .find(|entry| entry.0 == language)
        .ok_or_else(|| format!("`{language}` is not glsl, hlsl, msl or wgsl"))
        .or_raise(py)?;
    let translated = py.detach(|| match shaders {
        Shaders::One(source) => glisten::translate(&source.0, language, &options).map(alone),
        Shaders::Pipeline(all) => {
            glisten::translate_pipeline(&stages(all), language, &options).map(together)
        }
    });
    let (texts, warnings) = translated.or_raise(py)?;
    Ok((texts, diagnostics::to_python(py, &warnings)?))
}

#[pyfunction]
pub fn check<'py>(
    shaders: Shaders,
    profile: &str,
    options: &Bound<'py, PyDict>,
) -> PyResult<Diagnostics<'py>> {
    let py = options.py();
    let options = options::extract(options)?;
    let checked = py.detach(|| match shaders {
        Shaders::One(source) => glisten::check(&source.0, profile, &options),
        Shaders::Pipeline(all) => glisten::check_pipeline(&stages(all), profile, &options),
    });
    diagnostics::to_python(py, &checked.or_raise(py)?)
}

#[pyfunction]
pub fn reflect<'py>(
    shaders: Shaders,
    options: &Bound<'py, PyDict>,
) -> PyResult<(String, Diagnostics<'py>)> {
    let py = options.py();
    let options = options::extract(options)?;
    let reflected = py.detach(|| match shaders {
        Shaders::One(source) => glisten::reflect(&source.0, &options),
        Shaders::Pipeline(all) => glisten::reflect_pipeline(&stages(all), &options),
    });
    let reflection = reflected.or_raise(py)?;
    let warnings = diagnostics::to_python(py, &reflection.warnings)?;
    Ok((reflection.json, warnings))
}
