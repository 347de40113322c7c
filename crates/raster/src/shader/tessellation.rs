//! The kernels of the two tessellation shaders.
//!
//! A workgroup of the control shader has as many patches as fit, or just one if it has barriers. One of the evaluation
//! shader has vertices of a single patch, so that all its lanes read the same inputs.
//!
//! Between the two, a patch is one record: the six levels, the words of the patch, and those of each vertex.

use glisten_base::{Diagnostic, limits};
use glisten_exec::Kernel;
use glisten_grammar::{BuiltIn, ExecutionMode as Mode};
use glisten_ir::{Function, Op, Scalar};

use super::OpenShader;
use super::code::{Code, Exchange, has_inst};
use super::interface::{Key, Leaf, set_inputs, write_record};
use super::tables::{SharedOutputs, Tabled, move_to_table};
use crate::exchange::{LANES, Table, uniform};
use crate::limits::MAX_PATCH_SIZE;
use crate::tessellator::{Domain, Spacing, Subdivision};

/// Either shader may state any of these.
#[derive(Clone, Copy)]
pub struct PatchModes {
    pub subdivision: Subdivision,
    pub is_clockwise: bool,
    /// Of a patch that leaves the control shader.
    pub vertices: usize,
}

impl PatchModes {
    pub fn of<'a>(
        shaders: impl Iterator<Item = &'a OpenShader> + Clone,
    ) -> Result<PatchModes, Diagnostic> {
        let domains = [
            (Mode::Triangles, Domain::Triangles),
            (Mode::Quads, Domain::Quads),
            (Mode::Isolines, Domain::Isolines),
        ];
        let spacings = [
            (Mode::SpacingEqual, Spacing::Equal),
            (Mode::SpacingFractionalEven, Spacing::FractionalEven),
            (Mode::SpacingFractionalOdd, Spacing::FractionalOdd),
        ];
        let has = |mode| shaders.clone().any(|shader| shader.entry.modes.has(mode));
        let domain = shaders.clone().find_map(|shader| shader.choice(&domains));
        let spacing = shaders.clone().find_map(|shader| shader.choice(&spacings));
        let mut vertices = None;
        for shader in shaders.clone() {
            vertices = vertices.or(shader.count(Mode::OutputVertices, limits::PATCH_VERTICES)?);
        }
        Ok(PatchModes {
            subdivision: Subdivision {
                domain: domain.unwrap_or(Domain::Triangles),
                spacing: spacing.unwrap_or(Spacing::Equal),
                makes_points: has(Mode::PointMode),
            },
            is_clockwise: has(Mode::VertexOrderCw),
            vertices: vertices.unwrap_or(MAX_PATCH_SIZE as usize).max(1),
        })
    }
}

/// Those that start a patch's record.
fn level_keys() -> impl Iterator<Item = Key> {
    let outer = (0..4).map(|index| Key::BuiltIn(BuiltIn::TessLevelOuter, index));
    outer.chain((0..2).map(|index| Key::BuiltIn(BuiltIn::TessLevelInner, index)))
}

fn split(leaves: &[Leaf], is_first: impl Fn(&Leaf) -> bool) -> (Vec<Leaf>, Vec<Leaf>) {
    leaves.iter().cloned().partition(is_first)
}

pub struct ControlKernel {
    pub kernel: Kernel,
    /// Those of a workgroup.
    pub patches: usize,
    /// Of each patch that it makes.
    pub vertices: usize,
    pub inputs: Tabled,
    /// One word for each patch.
    pub primitive_ids: Table,
    pub patch_outputs: SharedOutputs,
    pub vertex_outputs: SharedOutputs,
}

impl ControlKernel {
    /// `next` is missing only where the shader is merely checked.
    pub fn compile(
        open: OpenShader,
        modes: PatchModes,
        next: Option<&EvaluationKernel>,
    ) -> Result<Self, Diagnostic> {
        let OpenShader {
            mut shader,
            entry,
            interface,
            ..
        } = open;
        let module = &mut shader.module;
        // A barrier may depend on what differs from patch to patch.
        let has_barriers = has_inst(module, |_, inst| inst.op == Op::ControlBarrier);
        let vertices = modes.vertices;
        let patches = if has_barriers { 1 } else { LANES / vertices };
        let per_patch = vertices as i64;

        let exchange = Exchange::declare(module, 1);
        let primitive_ids = exchange.add_table(module, patches, 1);
        let (arrayed, built_ins) = split(&interface.inputs, |leaf| leaf.is_arrayed);
        let count = patches * MAX_PATCH_SIZE as usize;
        let inputs = move_to_table(module, exchange, &arrayed, count, |code| {
            code.lane() / per_patch * code.read_uniform(uniform::PATCH_SIZE)
        });
        let (of_vertices, of_patch) = split(&interface.outputs, |leaf| leaf.is_arrayed);
        let patch_outputs = move_to_table(module, exchange, &of_patch, patches, |code| {
            code.lane() / per_patch
        });
        let vertex_outputs =
            move_to_table(module, exchange, &of_vertices, patches * vertices, |code| {
                code.lane() / per_patch * per_patch
            });

        let code = Code::new(module, Function::default(), exchange);
        if patches == 1 {
            code.write_uniform(uniform::SPARE, code.index(0));
        } else {
            code.return_if(code.lane().ge(code.read_uniform(uniform::IN_USE)));
        }
        set_inputs(&code, &built_ins, |built_in, _| {
            Some(match built_in {
                BuiltIn::InvocationId => code.lane() % per_patch,
                BuiltIn::PatchVertices => code.read_uniform(uniform::PATCH_SIZE),
                BuiltIn::PrimitiveId => {
                    code.read_table(primitive_ids, code.lane() / per_patch, code.index(0))
                }
                BuiltIn::ViewIndex => code.read_uniform(uniform::VIEW),
                _ => return None,
            })
        })?;
        code.call(entry.function);
        let function = code.finish();

        let mut patch_keys: Vec<Key> = level_keys().collect();
        let mut vertex_keys = Vec::new();
        if let Some(next) = next {
            patch_keys.extend(&next.patch_inputs.keys);
            vertex_keys.extend(&next.vertex_inputs.keys);
        }
        Ok(ControlKernel {
            patch_outputs: patch_outputs.into_outputs(module, &of_patch, 1, &patch_keys),
            vertex_outputs: vertex_outputs.into_outputs(
                module,
                &of_vertices,
                vertices,
                &vertex_keys,
            ),
            kernel: shader.compile_for(function, [(patches * vertices) as u32, 1, 1])?,
            patches,
            vertices,
            inputs,
            primitive_ids,
        })
    }
}

pub struct EvaluationKernel {
    pub kernel: Kernel,
    pub modes: PatchModes,
    pub patch_inputs: Tabled,
    pub vertex_inputs: Tabled,
    pub outputs: Table,
}

impl EvaluationKernel {
    /// The rows of `u` and of `v`.
    pub const COORDINATE_ROWS: [usize; 2] = [1, 2];

    pub fn compile(open: OpenShader, modes: PatchModes, keys: &[Key]) -> Result<Self, Diagnostic> {
        let OpenShader {
            mut shader,
            entry,
            interface,
            ..
        } = open;
        let module = &mut shader.module;
        let exchange = Exchange::declare(module, 3);
        let (of_vertices, others) = split(&interface.inputs, |leaf| leaf.is_arrayed);
        let (of_patch, built_ins) = split(&others, |leaf| {
            leaf.built_in().is_none() || level_keys().any(|key| key == leaf.key)
        });
        let patch_inputs = move_to_table(module, exchange, &of_patch, 1, |code| code.index(0));
        let vertex_inputs = move_to_table(module, exchange, &of_vertices, modes.vertices, |code| {
            code.index(0)
        });
        let outputs = exchange.add_table(module, LANES, keys.len());

        let code = Code::new(module, Function::default(), exchange);
        code.return_if(code.lane().ge(code.read_uniform(uniform::IN_USE)));
        set_inputs(&code, &built_ins, |built_in, index| {
            Some(match built_in {
                BuiltIn::TessCoord => {
                    let [u, v] = Self::COORDINATE_ROWS.map(|row| code.read_float(row));
                    // The tessellator's coordinates have so few bits that this is exact.
                    let w = match modes.subdivision.domain {
                        Domain::Triangles => u.like(1) - u - v,
                        _ => code.number(Scalar::F32, 0),
                    };
                    *[u, v, w].get(index)?
                }
                BuiltIn::PatchVertices => code.index(modes.vertices),
                BuiltIn::PrimitiveId => code.read_uniform(uniform::PRIMITIVE),
                BuiltIn::ViewIndex => code.read_uniform(uniform::VIEW),
                _ => return None,
            })
        })?;
        code.call(entry.function);
        write_record(&code, &interface.outputs, keys, outputs, code.lane());
        let function = code.finish();
        Ok(EvaluationKernel {
            kernel: shader.compile(function)?,
            modes,
            patch_inputs,
            vertex_inputs,
            outputs,
        })
    }
}
