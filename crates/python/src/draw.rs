//! Drawing a picture.

use glisten_device::image::Format;
use glisten_host::Array;
use glisten_ir::Scalar;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};

use crate::bindings::{Bindings, Lender, Outcome};
use crate::compile::Source;
use crate::diagnostics::OrRaise;
use crate::{options, threads};

/// What the class `Scene` of `_render.py` holds.
#[derive(FromPyObject)]
pub struct Scene {
    size: [u32; 2],
    samples: u32,
    time: f64,
    format: String,
    vertex_shader: Option<Source>,
    mesh: Option<Vec<u8>>,
    vertices: Option<u32>,
    eye: Option<[f64; 3]>,
    background: Option<[f64; 4]>,
    mouse: Option<[f64; 2]>,
}

/// Gives the texels, with the top row first.
#[pyfunction]
pub fn draw<'py>(
    source: Source,
    scene: Scene,
    bindings: Bindings,
    constants: Vec<(String, String)>,
    options: &Bound<'py, PyDict>,
) -> PyResult<(Bound<'py, PyByteArray>, Outcome<'py>)> {
    let py = options.py();
    let options = options::extract(options)?;
    let format = Format::from_name(&scene.format)
        .ok_or_else(|| format!("there is no format `{}`", scene.format))
        .or_raise(py)?;
    let mut basics = glisten::Scene::new(scene.size[0], scene.size[1]);
    basics.samples = scene.samples;
    basics.time = scene.time;
    basics.vertex_shader = scene.vertex_shader.map(|source| source.0);
    basics.mesh = scene
        .mesh
        .map(|file| glisten_base::decode(&file).to_string());
    let adjust = |inner: &mut glisten_host::draw::Scene| {
        inner.format = format;
        inner.vertices = scene.vertices.unwrap_or(inner.vertices);
        inner.eye = scene.eye.unwrap_or(inner.eye);
        inner.background = scene.background.unwrap_or(inner.background);
        if let Some([x, y]) = scene.mouse {
            inner.mouse = [x, y, x, y];
        }
    };
    let mut lender = Lender::new(py, bindings)?;
    let bindings = lender.bindings(&constants);
    let drawn = threads::run(py, || {
        glisten::draw_texels(&source.0, &basics, adjust, bindings, &options)
    })?;
    let (frame, log) = drawn.or_raise(py)?;
    Ok((
        PyByteArray::new(py, &frame.texels),
        lender.outcome(py, log)?,
    ))
}

/// From rows of grey, RGB or RGBA pixels in 8 bits.
#[pyfunction]
pub fn encode_png(py: Python, pixels: &[u8], shape: [usize; 3]) -> PyResult<Vec<u8>> {
    let array = Array {
        scalar: Scalar::U8,
        shape: shape.into(),
        bytes: pixels.into(),
    };
    py.detach(|| array.to_png()).or_raise(py)
}
