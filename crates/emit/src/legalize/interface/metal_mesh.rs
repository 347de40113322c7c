//! The entry points of Metal's object and mesh stages.
//!
//! Metal takes each vertex whole, through a method, where a SPIR-V shader writes any part of any. So the outputs are
//! arrays in threadgroup memory. A new entry point calls the shader, waits for all invocations, and hands the arrays on.

use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, ExecutionMode as Mode, StorageClass as Class};
use glisten_ir::*;

use super::Group;
use super::links::invocations_for;
use super::varyings::Rate;
use crate::edit::*;
use crate::native::{Natives, Role};
use crate::shader::{Shader, Signature};
use crate::support::Legal;

/// `alone` are the built-ins that are in no struct.
pub fn finish(shader: &mut Shader, groups: &[Group], alone: &[GlobalId]) -> Legal {
    let globals = &shader.module.globals;
    let is_index =
        |&id: &GlobalId| built_in(&globals[id].decorations) == Some(BuiltIn::LocalInvocationIndex);
    let invocation = alone
        .iter()
        .copied()
        .find(is_index)
        .expect("the stage was given it");
    if shader.support.stage == Stage::Task {
        return finish_object(shader, invocation);
    }
    let of_rate = |rate| {
        groups
            .iter()
            .find(|group| group.rate == rate)
            .map(|group| group.global)
    };
    let outputs = Outputs {
        vertices: of_rate(Rate::Vertex).expect("the stage was given a position"),
        primitives: of_rate(Rate::Primitive),
        indices: alone
            .iter()
            .copied()
            .find(|&id| globals[id].class == Class::Output),
        counts: add_global(
            &mut shader.module,
            "mesh_counts",
            Class::Workgroup,
            Type::vector(Scalar::U32, 2),
        ),
    };
    finish_mesh(shader, &outputs, invocation)
}

/// Gives each instruction of one op two more operands: a variable, and the invocation's index.
fn add_operands(
    module: &mut Module,
    op: Op,
    kept: usize,
    variable: GlobalId,
    invocation: GlobalId,
) -> Legal {
    rewrite_all(module, |b, id| {
        if b.func.insts[id].op == op {
            let index = b.load(Value::Global(invocation));
            let args = &mut b.func.insts[id].args;
            args.truncate(kept);
            args.extend(operands(&[Value::Global(variable), index]));
        }
        Ok(Edit::Keep)
    })
}

fn finish_object(shader: &mut Shader, invocation: GlobalId) -> Legal {
    let grid = add_global(&mut shader.module, "grid", Class::Output, Type::U32);
    let signature = Signature {
        parameters: vec![(grid, "mesh_grid_properties $N".into())],
        ..Signature::default()
    };
    shader.signatures.insert(shader.entry().function, signature);
    add_operands(
        &mut shader.module,
        Op::EmitMeshTasksEXT,
        3,
        grid,
        invocation,
    )
}

struct Outputs {
    vertices: GlobalId,
    primitives: Option<GlobalId>,
    indices: Option<GlobalId>,
    /// Of vertices and of primitives.
    counts: GlobalId,
}

fn finish_mesh(shader: &mut Shader, outputs: &Outputs, invocation: GlobalId) -> Legal {
    let modes = &shader.entry().modes;
    let (topology, corners) = if modes.has(Mode::OutputPoints) {
        ("point", 1)
    } else if modes.has(Mode::OutputLinesEXT) {
        ("line", 2)
    } else {
        ("triangle", 3)
    };
    let [vertices, primitives] = [Mode::OutputVertices, Mode::OutputPrimitivesEXT]
        .map(|mode| modes.literal(mode).unwrap_or(1));
    let workgroup_size = shader.entry().workgroup_size;
    let module = &mut shader.module;
    add_operands(module, Op::SetMeshOutputsEXT, 2, outputs.counts, invocation)?;
    let mesh = add_global(
        module,
        "result",
        Class::Output,
        module.element_type(outputs.vertices),
    );

    let entry = wrap_entry_point(module, "make_mesh", |b, body| {
        let mut writer = Writer {
            natives: &mut shader.natives,
            mesh: Value::Global(mesh),
            counts: Value::Global(outputs.counts),
            invocation: b.load(Value::Global(invocation)),
            invocations: invocations_for(b, workgroup_size),
        };
        writer.statement(b, "if ($2 == 0u) { $1 = uint2(0u); }", None);
        b.inst(Op::FunctionCall, Type::VOID, smallvec![Operand::Func(body)]);
        writer.hand_on(b, outputs, corners);
    });
    let declaration = format!("mesh<$T, $P, {vertices}, {primitives}, topology::{topology}> $N");
    let signature = Signature {
        attributes: Vec::new(),
        parameters: vec![(mesh, declaration)],
        output: outputs.primitives,
    };
    shader.signatures.insert(entry, signature);
    Ok(())
}

/// Its values are the operands `$0` to `$3` of each statement.
struct Writer<'a> {
    natives: &'a mut Natives,
    mesh: Value,
    counts: Value,
    invocation: Value,
    invocations: Value,
}

impl Writer<'_> {
    /// The array is `$4`.
    fn statement(&mut self, b: &mut Builder, template: &str, array: Option<GlobalId>) {
        let mut values = vec![self.mesh, self.counts, self.invocation, self.invocations];
        values.extend(array.map(Value::Global));
        self.natives
            .build(b, Role::Action, Type::VOID, template, &values);
    }

    /// The invocations share the elements of an array. `axis` names their count.
    fn share_out(&mut self, b: &mut Builder, array: GlobalId, axis: char, body: &str) {
        let template = format!("for (uint _at = $2; _at < $1.{axis}; _at = _at + $3) {{ {body} }}");
        self.statement(b, &template, Some(array));
    }

    fn hand_on(&mut self, b: &mut Builder, outputs: &Outputs, corners: u32) {
        self.statement(b, "threadgroup_barrier(mem_flags::mem_threadgroup)", None);
        self.statement(b, "if ($2 == 0u) { $0.set_primitive_count($1.y); }", None);
        self.share_out(b, outputs.vertices, 'x', "$0.set_vertex(_at, $4[_at]);");
        if let Some(primitives) = outputs.primitives {
            self.share_out(b, primitives, 'y', "$0.set_primitive(_at, $4[_at]);");
        }
        let Some(indices) = outputs.indices else {
            return;
        };
        if corners == 1 {
            return self.share_out(b, indices, 'y', "$0.set_index(_at, uchar($4[_at]));");
        }
        for corner in 0..corners {
            let body =
                format!("$0.set_index({corners}u * _at + {corner}u, uchar($4[_at][{corner}]));");
            self.share_out(b, indices, 'y', &body);
        }
    }
}
