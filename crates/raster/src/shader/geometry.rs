//! The kernel of a geometry shader. Each lane is one invocation for one primitive, and has room for all the vertices
//! that it may emit. The host joins those into primitives.

use glisten_base::{Diagnostic, limits};
use glisten_exec::Kernel;
use glisten_grammar::{BuiltIn, ExecutionMode as Mode, StorageClass};
use glisten_ir::*;

use super::code::{Code, Exchange, rewrite_insts};
use super::interface::{Key, Leaf, set_inputs, write_record};
use super::tables::{Tabled, move_to_table};
use super::{OpenShader, unsupported};
use crate::exchange::{LANES, Table, uniform};
use crate::limits::MAX_STREAMS;
use crate::state::Topology;

/// The rows after the first.
pub mod row {
    pub const PRIMITIVE: usize = 1;
    pub const INVOCATION: usize = 2;
    /// From the kernel: how many vertices it emitted.
    pub const EMITTED: usize = 3;
    pub const END: usize = 4;
}

pub struct GeometryKernel {
    pub kernel: Kernel,
    pub invocations: usize,
    /// The vertices of a primitive that it takes, and the most that an invocation emits.
    pub input_size: usize,
    pub most_vertices: usize,
    pub topology: Topology,
    pub inputs: Tabled,
    pub outputs: Table,
    /// One word for each vertex: twice its stream, plus one if it starts a strip.
    pub marks: Table,
}

impl GeometryKernel {
    pub fn compile(open: OpenShader, keys: &[Key]) -> Result<Self, Diagnostic> {
        let input_size = open.choice(&[
            (Mode::InputPoints, 1),
            (Mode::InputLines, 2),
            (Mode::Triangles, 3),
            (Mode::InputLinesAdjacency, 4),
            (Mode::InputTrianglesAdjacency, 6),
        ]);
        let topology = open.choice(&[
            (Mode::OutputPoints, Topology::PointList),
            (Mode::OutputLineStrip, Topology::LineStrip),
            (Mode::OutputTriangleStrip, Topology::TriangleStrip),
        ]);
        let most_vertices = open.count(Mode::OutputVertices, limits::EMITTED_VERTICES)?;
        let (Some(input_size), Some(topology), Some(most_vertices)) =
            (input_size, topology, most_vertices)
        else {
            let what =
                "a geometry shader that does not state its input, its output and its most vertices";
            return Err(unsupported(open.span(), what));
        };
        let invocations = open.count(Mode::Invocations, limits::GEOMETRY_INVOCATIONS)?;
        if !limits::EMITTED_SCALARS.allows((most_vertices * keys.len()) as u64) {
            return Err(glisten_base::Code::TooLarge.refusal(open.span(), limits::EMITTED_SCALARS));
        }
        let OpenShader {
            mut shader,
            entry,
            interface,
            ..
        } = open;
        let module = &mut shader.module;
        let exchange = Exchange::declare(module, row::END);
        let (arrayed, built_ins): (Vec<Leaf>, Vec<Leaf>) = interface
            .inputs
            .into_iter()
            .partition(|leaf| leaf.is_arrayed);
        let inputs = move_to_table(module, exchange, &arrayed, LANES * input_size, |code| {
            code.lane() * input_size as i64
        });
        let emitter = Emitter {
            leaves: &interface.outputs,
            keys,
            most_vertices,
            outputs: exchange.add_table(module, LANES * most_vertices, keys.len()),
            marks: exchange.add_table(module, LANES * most_vertices, 1),
            emitted: Value::Global(module.add_global(StorageClass::Private, Type::U32)),
            open_strips: Value::Global(module.add_global(StorageClass::Private, Type::U32)),
        };
        emitter.rewrite(module, exchange);

        let code = Code::new(module, Function::default(), exchange);
        code.return_if(code.lane().ge(code.read_uniform(uniform::IN_USE)));
        set_inputs(&code, &built_ins, |built_in, _| {
            Some(match built_in {
                BuiltIn::PrimitiveId => code.read(row::PRIMITIVE),
                BuiltIn::InvocationId => code.read(row::INVOCATION),
                BuiltIn::ViewIndex => code.read_uniform(uniform::VIEW),
                _ => return None,
            })
        })?;
        code.store(emitter.emitted, &[], code.index(0));
        code.store(emitter.open_strips, &[], code.index(0));
        code.call(entry.function);
        code.write(row::EMITTED, code.load(emitter.emitted, &[]));
        let function = code.finish();
        Ok(GeometryKernel {
            kernel: shader.compile(function)?,
            invocations: invocations.unwrap_or(1).max(1),
            input_size,
            most_vertices,
            topology,
            inputs,
            outputs: emitter.outputs,
            marks: emitter.marks,
        })
    }
}

struct Emitter<'a> {
    leaves: &'a [Leaf],
    keys: &'a [Key],
    most_vertices: usize,
    outputs: Table,
    marks: Table,
    /// Variables: a count of vertices, and a bit for each stream whose strip has begun.
    emitted: Value,
    open_strips: Value,
}

impl Emitter<'_> {
    fn rewrite(&self, module: &mut Module, exchange: Exchange) {
        let emits = |op| matches!(op, Op::EmitVertex | Op::EmitStreamVertex);
        let ends = |op| matches!(op, Op::EndPrimitive | Op::EndStreamPrimitive);
        let chosen = |_: &Module, _: &Function, inst: &Inst| emits(inst.op) || ends(inst.op);
        rewrite_insts(module, exchange, chosen, |code, inst| {
            let operand = inst.values().next();
            let stream = operand.and_then(|value| code.b().module.as_u32(value));
            let stream = stream.unwrap_or(0);
            if stream as usize >= MAX_STREAMS {
                return None;
            }
            let open_strips = code.load(self.open_strips, &[]);
            if ends(inst.op) {
                code.store(self.open_strips, &[], open_strips & !(1 << stream));
                return None;
            }
            let emitted = code.load(self.emitted, &[]);
            code.only_if(emitted.lt(self.most_vertices as i64), Type::VOID, || {
                let record = code.lane() * self.most_vertices as i64 + emitted;
                let mut leaves = self.leaves.to_vec();
                leaves.retain(|leaf| leaf.qualifiers.stream == stream);
                write_record(code, &leaves, self.keys, self.outputs, record);
                let mark = !open_strips >> i64::from(stream) & 1 | i64::from(2 * stream);
                code.write_table(self.marks, record, code.index(0), mark);
                code.store(self.emitted, &[], emitted + 1);
                code.store(self.open_strips, &[], open_strips | 1 << stream);
                None
            })
        });
    }
}
