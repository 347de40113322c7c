//! The kernel of a vertex shader: it decodes attributes, and gives the words of each vertex's record.

use std::ops::Range;

use glisten_base::Diagnostic;
use glisten_caps::Stage;
use glisten_exec::Kernel;
use glisten_exec::image::Format;
use glisten_grammar::BuiltIn;
use glisten_ir::{Function, Scalar};

use super::code::{Code, Exchange};
use super::interface::{Interface, Key, Leaf};
use super::{Shader, unsupported};
use crate::exchange;

/// The rows that come before those of the attributes.
pub mod row {
    pub const IN_USE: usize = 0;
    pub const VERTEX: usize = 1;
    pub const INSTANCE: usize = 2;
    pub const BASE_VERTEX: usize = 3;
    pub const BASE_INSTANCE: usize = 4;
    pub const DRAW: usize = 5;
    pub const VIEW: usize = 6;
    pub const END: usize = 7;
}

/// Where a vertex keeps its outputs, after the four words of its position.
pub struct Record {
    pub point_size: Option<usize>,
    pub layer: Option<usize>,
    pub viewport: Option<usize>,
    pub clip_distances: Range<usize>,
    pub cull_distances: Range<usize>,
    /// The first of the words that the fragment shader reads.
    pub varyings: usize,
    pub words: usize,
}

pub struct VertexKernel {
    pub kernel: Kernel,
    /// Each attribute that the shader reads, with its first row.
    pub attribute_rows: Vec<(usize, usize)>,
    /// The row of the record's first word.
    pub output_row: usize,
    pub record: Record,
}

impl VertexKernel {
    pub fn compile(
        mut shader: Shader,
        attributes: &[(u32, Format)],
        varyings: &[Key],
    ) -> Result<Self, Diagnostic> {
        let main = shader.choose(Stage::Vertex)?.function;
        let interface = Interface::take_from(&mut shader.module)?;
        let exchange = Exchange::declare(&mut shader.module);
        let code = Code::new(&mut shader.module, Function::default(), exchange);
        code.return_if(code.read(row::IN_USE).equals(0));
        let mut attribute_rows = Vec::<(usize, usize)>::new();
        let mut rows = row::END;
        for leaf in &interface.inputs {
            let value = match leaf.key {
                Key::BuiltIn(BuiltIn::VertexIndex | BuiltIn::VertexId, _) => code.read(row::VERTEX),
                Key::BuiltIn(BuiltIn::InstanceIndex, _) => code.read(row::INSTANCE),
                Key::BuiltIn(BuiltIn::BaseVertex, _) => code.read(row::BASE_VERTEX),
                Key::BuiltIn(BuiltIn::BaseInstance, _) => code.read(row::BASE_INSTANCE),
                Key::BuiltIn(BuiltIn::DrawIndex, _) => code.read(row::DRAW),
                Key::BuiltIn(BuiltIn::ViewIndex, _) => code.read(row::VIEW),
                Key::BuiltIn(other, _) => {
                    return Err(unsupported(
                        leaf.span,
                        format_args!("the built-in {other:?}"),
                    ));
                }
                Key::Located(word) | Key::SecondSource(word) => {
                    let (index, component) = find_attribute(attributes, leaf, word)?;
                    let (_, format) = attributes[index];
                    let known = attribute_rows.iter().find(|each| each.0 == index);
                    let first = known.map_or(rows, |each| each.1);
                    let words = exchange::words(format.bytes());
                    if known.is_none() {
                        attribute_rows.push((index, first));
                        rows += words;
                    }
                    format.unpack(&code.read_all(first, words), Scalar::U32)[component]
                }
            };
            leaf.store(&code, value);
        }
        code.call(main);
        let (keys, record) = lay_out(&interface, varyings);
        for (row, &key) in (rows..).zip(&keys) {
            let word = interface
                .outputs
                .iter()
                .find_map(|leaf| leaf.word(&code, key));
            code.write(row, word.unwrap_or(code.number(Scalar::U32, 0)));
        }
        let entry = code.finish();
        let kernel = shader.compile(entry, exchange, rows + keys.len())?;
        Ok(VertexKernel {
            kernel,
            attribute_rows,
            output_row: rows,
            record,
        })
    }
}

/// The attribute that holds a word of the inputs, and which of its components that is.
fn find_attribute(
    attributes: &[(u32, Format)],
    leaf: &Leaf,
    word: u32,
) -> Result<(usize, usize), Diagnostic> {
    let step = leaf.scalar.bits().div_ceil(32);
    let within = |(index, &(location, format)): (usize, &(u32, Format))| {
        let component = word.checked_sub(location.checked_mul(4)?)? / step;
        let locations = if step == 2 {
            format.bytes().div_ceil(16)
        } else {
            1
        };
        (component * step < 4 * locations).then_some((index, component as usize))
    };
    let missing = || {
        glisten_base::Code::Usage.refusal(
            leaf.span,
            format!("no vertex data is given for location {}", word / 4),
        )
    };
    attributes
        .iter()
        .enumerate()
        .find_map(within)
        .ok_or_else(missing)
}

fn lay_out(interface: &Interface, varyings: &[Key]) -> (Vec<Key>, Record) {
    let mut keys: Vec<Key> = (0..4)
        .map(|index| Key::BuiltIn(BuiltIn::Position, index))
        .collect();
    let [point_size, layer, viewport, clip_distances, cull_distances] = [
        BuiltIn::PointSize,
        BuiltIn::Layer,
        BuiltIn::ViewportIndex,
        BuiltIn::ClipDistance,
        BuiltIn::CullDistance,
    ]
    .map(|wanted| {
        let start = keys.len();
        let written = interface.outputs.iter().map(|leaf| leaf.key);
        keys.extend(
            written.filter(|key| matches!(*key, Key::BuiltIn(built_in, _) if built_in == wanted)),
        );
        start..keys.len()
    });
    let first = keys.len();
    keys.extend(varyings);
    let record = Record {
        point_size: point_size.min(),
        layer: layer.min(),
        viewport: viewport.min(),
        clip_distances,
        cull_distances,
        varyings: first,
        words: keys.len(),
    };
    (keys, record)
}
