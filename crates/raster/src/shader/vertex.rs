//! The kernel of a vertex shader: it decodes attributes, and gives the words of each vertex's record.

use glisten_base::{Diagnostic, HashMap};
use glisten_exec::Kernel;
use glisten_exec::image::Format;
use glisten_grammar::BuiltIn;
use glisten_ir::{Function, Scalar};

use super::OpenShader;
use super::code::{Code, Exchange, Word};
use super::interface::{Key, Leaf, write_record};
use crate::exchange::{self, LANES, Table, uniform};
use crate::state::StaticState;

/// The rows after the first.
pub mod row {
    pub const VERTEX: usize = 1;
    pub const INSTANCE: usize = 2;
    pub const END: usize = 3;
}

pub struct VertexKernel {
    pub kernel: Kernel,
    /// Each attribute that the shader reads, with a table of 1, 4 or 8 words for each vertex.
    pub attributes: Vec<(usize, Table)>,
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
        let exchange = Exchange::declare(&mut shader.module, row::END);
        let mut tables = Vec::<(usize, Table)>::new();
        for leaf in &interface.inputs {
            let (Key::Located(word) | Key::SecondSource(word)) = leaf.key else {
                continue;
            };
            match find_attribute(attributes, leaf, word) {
                Some((index, _)) if tables.iter().all(|each| each.0 != index) => {
                    let stride = match exchange::words(attributes[index].1.bytes()) {
                        1 => 1,
                        words => words.next_multiple_of(4),
                    };
                    tables.push((index, exchange.add_table(&mut shader.module, LANES, stride)));
                }
                None if state.needs_attributes => {
                    let message = format!("no vertex data is given for location {}", word / 4);
                    return Err(glisten_base::Code::Usage.refusal(leaf.span, message));
                }
                _ => {}
            }
        }
        let outputs = exchange.add_table(&mut shader.module, LANES, keys.len());
        let code = Code::new(&mut shader.module, Function::default(), exchange);
        code.return_if(code.lane().ge(code.read_uniform(uniform::IN_USE)));
        let mut decoded = HashMap::default();
        for &(index, table) in &tables {
            let (_, format) = attributes[index];
            let words = code.read_record(table, exchange::words(format.bytes()));
            decoded.insert(index, format.unpack(&words, Scalar::U32));
        }
        for leaf in &interface.inputs {
            let value = match leaf.key {
                Key::BuiltIn(BuiltIn::VertexIndex | BuiltIn::VertexId, _) => code.read(row::VERTEX),
                Key::BuiltIn(BuiltIn::InstanceIndex, _) => code.read(row::INSTANCE),
                Key::BuiltIn(BuiltIn::BaseVertex, _) => code.read_uniform(uniform::BASE_VERTEX),
                Key::BuiltIn(BuiltIn::BaseInstance, _) => code.read_uniform(uniform::BASE_INSTANCE),
                Key::BuiltIn(BuiltIn::DrawIndex, _) => code.read_uniform(uniform::DRAW),
                Key::BuiltIn(BuiltIn::ViewIndex, _) => code.read_uniform(uniform::VIEW),
                Key::BuiltIn(..) => return Err(leaf.refusal()),
                Key::Located(word) | Key::SecondSource(word) => {
                    match find_attribute(attributes, leaf, word) {
                        Some((index, component)) => as_input(decoded[&index][component], leaf),
                        None => code.index(0),
                    }
                }
            };
            leaf.store(&code, value);
        }
        code.call(entry.function);
        write_record(&code, &interface.outputs, keys, outputs, code.lane());
        let function = code.finish();
        Ok(VertexKernel {
            kernel: shader.compile(function)?,
            attributes: tables,
            outputs,
        })
    }
}

/// An input that is a float where its attribute is an integer, or the reverse, gets the bits as they are. Zink passes
/// doubles so.
fn as_input<'a, 'm>(component: Word<'a, 'm>, leaf: &Leaf) -> Word<'a, 'm> {
    let scalar = component.scalar();
    if scalar.is_float() != leaf.scalar.is_float() && scalar.bits() == leaf.scalar.bits() {
        return component.bitcast(leaf.scalar);
    }
    component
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
