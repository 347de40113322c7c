//! The kernel of a vertex shader: it decodes attributes, and gives the words of each vertex's record.

use glisten_base::Diagnostic;
use glisten_exec::Kernel;
use glisten_exec::image::Format;
use glisten_grammar::BuiltIn;
use glisten_ir::{Function, Scalar};

use super::OpenShader;
use super::code::{Code, Exchange};
use super::interface::{Key, Leaf, write_record};
use crate::exchange::{self, LANES, Table};
use crate::state::StaticState;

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

pub struct VertexKernel {
    pub kernel: Kernel,
    /// Each attribute that the shader reads, with its first row.
    pub attribute_rows: Vec<(usize, usize)>,
    pub outputs: Table,
}

impl VertexKernel {
    pub fn compile(
        open: OpenShader,
        state: &StaticState,
        keys: &[Key],
    ) -> Result<Self, Diagnostic> {
        let OpenShader {
            mut shader,
            entry,
            interface,
            ..
        } = open;
        let attributes = &state.attributes;
        let mut attribute_rows = Vec::<(usize, usize)>::new();
        let mut rows = row::END;
        for leaf in &interface.inputs {
            let (Key::Located(word) | Key::SecondSource(word)) = leaf.key else {
                continue;
            };
            match find_attribute(attributes, leaf, word) {
                Some((index, _)) if attribute_rows.iter().all(|each| each.0 != index) => {
                    attribute_rows.push((index, rows));
                    rows += exchange::words(attributes[index].1.bytes());
                }
                None if state.needs_attributes => {
                    let message = format!("no vertex data is given for location {}", word / 4);
                    return Err(glisten_base::Code::Usage.refusal(leaf.span, message));
                }
                _ => {}
            }
        }
        let exchange = Exchange::declare(&mut shader.module, rows);
        let outputs = exchange.add_table(&mut shader.module, LANES, keys.len());
        let code = Code::new(&mut shader.module, Function::default(), exchange);
        code.return_if(code.read(row::IN_USE).equals(0));
        for leaf in &interface.inputs {
            let value = match leaf.key {
                Key::BuiltIn(BuiltIn::VertexIndex | BuiltIn::VertexId, _) => code.read(row::VERTEX),
                Key::BuiltIn(BuiltIn::InstanceIndex, _) => code.read(row::INSTANCE),
                Key::BuiltIn(BuiltIn::BaseVertex, _) => code.read(row::BASE_VERTEX),
                Key::BuiltIn(BuiltIn::BaseInstance, _) => code.read(row::BASE_INSTANCE),
                Key::BuiltIn(BuiltIn::DrawIndex, _) => code.read(row::DRAW),
                Key::BuiltIn(BuiltIn::ViewIndex, _) => code.read(row::VIEW),
                Key::BuiltIn(..) => return Err(leaf.refusal()),
                Key::Located(word) | Key::SecondSource(word) => {
                    let Some((index, component)) = find_attribute(attributes, leaf, word) else {
                        leaf.store(&code, code.index(0));
                        continue;
                    };
                    let (_, format) = attributes[index];
                    let known = attribute_rows.iter().find(|each| each.0 == index);
                    let (_, first) = known.expect("each attribute has been given its rows");
                    let words = code.read_all(*first, exchange::words(format.bytes()));
                    format.unpack(&words, Scalar::U32)[component]
                }
            };
            leaf.store(&code, value);
        }
        code.call(entry.function);
        write_record(&code, &interface.outputs, keys, outputs, code.lane());
        let function = code.finish();
        Ok(VertexKernel {
            kernel: shader.compile(function)?,
            attribute_rows,
            outputs,
        })
    }
}

/// The attribute that holds a word of the inputs, and which of its components that is.
fn find_attribute(attributes: &[(u32, Format)], leaf: &Leaf, word: u32) -> Option<(usize, usize)> {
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
    attributes.iter().enumerate().find_map(within)
}
