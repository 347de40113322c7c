//! The kernels of task and mesh shaders. Their workgroups are the shader's own, and the payload lies in the exchange.

use glisten_base::{Diagnostic, limits};
use glisten_exec::Kernel;
use glisten_grammar::{BuiltIn, ExecutionMode as Mode, StorageClass};
use glisten_ir::*;

use super::code::{Code, Exchange, rewrite_insts};
use super::interface::{Key, Leaf, set_inputs};
use super::tables::{SharedOutputs, move_to_table};
use super::{OpenShader, unsupported};
use crate::exchange::{Table, uniform};

pub struct TaskKernel {
    pub kernel: Kernel,
    pub payload: Option<Table>,
}

impl TaskKernel {
    pub fn compile(mut open: OpenShader) -> Result<Self, Diagnostic> {
        let module = &mut open.shader.module;
        let exchange = Exchange::declare(module, 1);
        rewrite_counts(module, exchange, Op::EmitMeshTasksEXT);
        let payload = move_payload(module, exchange);
        Ok(TaskKernel {
            kernel: finish(open, exchange)?,
            payload,
        })
    }
}

pub struct MeshKernel {
    pub kernel: Kernel,
    pub payload: Option<Table>,
    /// The vertices of a primitive.
    pub corners: usize,
    pub most_vertices: usize,
    pub most_primitives: usize,
    pub vertex_outputs: SharedOutputs,
    pub primitive_outputs: SharedOutputs,
    /// Where a primitive has its first index, and the flag that culls it.
    pub indices: Option<usize>,
    pub culled: Option<usize>,
}

impl MeshKernel {
    pub fn compile(mut open: OpenShader, keys: &[Key]) -> Result<Self, Diagnostic> {
        let shape = open.choice(&[
            (Mode::OutputPoints, (1, BuiltIn::PrimitivePointIndicesEXT)),
            (Mode::OutputLinesEXT, (2, BuiltIn::PrimitiveLineIndicesEXT)),
            (
                Mode::OutputTrianglesEXT,
                (3, BuiltIn::PrimitiveTriangleIndicesEXT),
            ),
        ]);
        let most_vertices = open.count(Mode::OutputVertices, limits::MESH_OUTPUTS)?;
        let most_primitives = open.count(Mode::OutputPrimitivesEXT, limits::MESH_OUTPUTS)?;
        let (Some((corners, indices)), Some(most_vertices), Some(most_primitives)) =
            (shape, most_vertices, most_primitives)
        else {
            let what = "a mesh shader that does not state its output, and its most vertices and primitives";
            return Err(unsupported(open.span(), what));
        };
        let is_per_primitive = |leaf: &Leaf| {
            let built_ins = [
                indices,
                BuiltIn::PrimitiveId,
                BuiltIn::Layer,
                BuiltIn::ViewportIndex,
                BuiltIn::CullPrimitiveEXT,
            ];
            leaf.qualifiers.per_primitive
                || leaf.built_in().is_some_and(|it| built_ins.contains(&it))
        };
        let outputs = open.interface.outputs.iter().cloned();
        let (of_primitives, of_vertices): (Vec<Leaf>, Vec<Leaf>) =
            outputs.partition(is_per_primitive);

        let module = &mut open.shader.module;
        let exchange = Exchange::declare(module, 1);
        rewrite_counts(module, exchange, Op::SetMeshOutputsEXT);
        let payload = move_payload(module, exchange);
        let vertices = move_to_table(module, exchange, &of_vertices, most_vertices, |code| {
            code.index(0)
        });
        let primitives = move_to_table(module, exchange, &of_primitives, most_primitives, |code| {
            code.index(0)
        });
        let position = |built_in| primitives.position(Key::BuiltIn(built_in, 0));
        Ok(MeshKernel {
            indices: position(indices),
            culled: position(BuiltIn::CullPrimitiveEXT),
            vertex_outputs: vertices.into_outputs(module, &of_vertices, usize::MAX, keys),
            primitive_outputs: primitives.into_outputs(module, &of_primitives, usize::MAX, keys),
            kernel: finish(open, exchange)?,
            payload,
            corners,
            most_vertices,
            most_primitives,
        })
    }
}

/// Has an instruction pass its counts to the host. Those of the first invocation count.
fn rewrite_counts(module: &mut Module, exchange: Exchange, op: Op) {
    let chosen = |_: &Module, _: &Function, inst: &Inst| inst.op == op;
    rewrite_insts(module, exchange, chosen, |code, inst| {
        code.only_if(code.lane().equals(0), Type::VOID, || {
            for (word, count) in (uniform::COUNTS..).zip(inst.values().take(3)) {
                code.write_uniform(word, code.word(count));
            }
            None
        });
        if op == Op::EmitMeshTasksEXT {
            code.b().op(Op::TerminateInvocation, Type::VOID, &[]);
        }
        None
    });
}

/// Both stages lay a payload of one type out alike, so the host passes it on as words.
fn move_payload(module: &mut Module, exchange: Exchange) -> Option<Table> {
    let is_used = module.globals_used_by(module.live_functions());
    let mut globals = module.globals.ids();
    let payload = globals.find(|&id| {
        is_used[id] && module.globals[id].class == StorageClass::TaskPayloadWorkgroupEXT
    })?;
    let table = exchange.add_member(module, module.global_type(payload));
    let name = module.globals[payload].name;
    module.move_global(payload, StorageClass::Output);
    let variable = Value::Global(payload);
    let names_it = |_: &Module, _: &Function, inst: &Inst| inst.values().any(|it| it == variable);
    rewrite_insts(module, exchange, names_it, |code, mut inst| {
        let pointer = code.in_exchange(table.member, &[]);
        if let Value::Inst(chain) = pointer {
            code.b().func.insts[chain].name = name;
        }
        for operand in &mut inst.args {
            if operand.as_value() == Some(variable) {
                *operand = pointer.into();
            }
        }
        Some(Value::Inst(code.b().push(inst)))
    });
    Some(table)
}

fn finish(open: OpenShader, exchange: Exchange) -> Result<Kernel, Diagnostic> {
    let OpenShader {
        mut shader,
        entry,
        interface,
        ..
    } = open;
    let module = &mut shader.module;
    let length = |id| module.as_u32(id).unwrap_or(0);
    let workgroup = entry.workgroup_size.map_or([1; 3], |size| size.map(length));
    let code = Code::new(module, Function::default(), exchange);
    code.write_uniform(uniform::SPARE, code.index(0));
    set_inputs(&code, &interface.inputs, |built_in, axis| {
        Some(match built_in {
            BuiltIn::NumWorkgroups => code.read_uniform(uniform::GROUPS + axis),
            BuiltIn::DrawIndex => code.read_uniform(uniform::DRAW),
            BuiltIn::ViewIndex => code.read_uniform(uniform::VIEW),
            _ => return None,
        })
    })?;
    code.call(entry.function);
    let function = code.finish();
    shader.compile_for(function, workgroup)
}
