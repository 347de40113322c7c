//! Turns the shader of any stage of drawing into a compute shader over the exchange.
//!
//! The shader's inputs and outputs become private variables. A new entry point sets the inputs, calls
//! the old one, and passes the outputs on; the executor's passes then dissolve all three. Those that have an element
//! for each vertex, or that invocations share, stay in tables of the exchange instead.
//!
//! Stages are compiled from the last to the first. Each says which words it reads, and those are the record that the
//! stage before it gives for a vertex.

mod advanced_blend;
mod blend;
mod code;
mod discard;
mod fragment;
mod geometry;
mod helpers;
mod inputs;
mod interface;
mod interlock;
mod mesh;
mod neighbours;
mod probe;
mod record;
mod tables;
mod tessellation;
mod triangle;
mod vertex;

use code::{Code, Exchange};
pub use fragment::{FragmentKernel, row as fragment_row};
pub use geometry::{GeometryKernel, row as geometry_row};
use glisten_base::limits::Limit;
use glisten_base::{Diagnostic, Span};
use glisten_caps::Stage;
use glisten_exec::{Kernel, Options};
use glisten_grammar::{ExecutionMode, ExecutionModel};
use glisten_ir::*;
use interface::Interface;
pub use interface::Key;
pub use mesh::{MeshKernel, TaskKernel};
pub use record::Record;
pub use tessellation::{ControlKernel, EvaluationKernel, PatchModes};
pub use triangle::word as triangle_word;
pub use vertex::{VertexKernel, row as vertex_row};

use crate::exchange::{LANES, Table};

/// A module, with the entry point, specialization and descriptors that it is to run with.
pub struct Shader {
    pub module: Module,
    pub options: Options,
}

impl Shader {
    pub(crate) fn empty_fragment(options: &Options) -> Shader {
        let mut module = Module::default();
        let mut b = Builder::new(&mut module, Function::default());
        b.exit(Target::Return, &[]);
        let function = b.finish();
        set_entry_point(
            &mut module,
            function,
            Stage::Fragment,
            ExecutionModel::Fragment,
            [1; 3],
        );
        Shader {
            module,
            options: Options {
                entry_point: None,
                ..options.clone()
            },
        }
    }

    /// Removes its calls of `debugPrintfEXT`.
    pub(crate) fn silence(&mut self) {
        for Function { regions, insts, .. } in self.module.functions.values_mut() {
            let prints =
                |node: &Node| matches!(*node, Node::Inst(id) if insts[id].op == Op::DebugPrintf);
            for region in regions.values_mut() {
                region.nodes.retain(|node| !prints(node));
            }
        }
    }

    /// Specializes the module, leaves it one entry point, and takes that one's interface apart.
    pub(crate) fn open(mut self, stage: Stage) -> Result<OpenShader, Diagnostic> {
        glisten_exec::select(&mut self.module, stage, &self.options)?;
        let entry = self.module.entry_points[0].clone();
        let declared = record::Declared::of(&self.module);
        let interface = Interface::take_from(&mut self.module)?;
        Ok(OpenShader {
            shader: self,
            entry,
            interface,
            declared,
        })
    }

    /// For a workgroup of [`LANES`] invocations.
    fn compile(self, entry: Function) -> Result<Kernel, Diagnostic> {
        self.compile_for(entry, [LANES as u32, 1, 1])
    }

    fn compile_for(self, entry: Function, workgroup: [u32; 3]) -> Result<Kernel, Diagnostic> {
        self.compile_with(entry, workgroup, |_| {})
    }

    /// `adjust` sees the module once it is inlined.
    fn compile_with(
        mut self,
        entry: Function,
        workgroup: [u32; 3],
        adjust: impl FnOnce(&mut Module),
    ) -> Result<Kernel, Diagnostic> {
        set_entry_point(
            &mut self.module,
            entry,
            Stage::Compute,
            ExecutionModel::GLCompute,
            workgroup,
        );
        self.options.runner.inspect("wrap_stage", &self.module);
        let options = Options {
            entry_point: None,
            ..self.options
        };
        Kernel::compile_with(self.module, &options, adjust)
    }
}

/// A shader that is ready to become a kernel.
pub struct OpenShader {
    shader: Shader,
    entry: EntryPoint,
    interface: Interface,
    declared: record::Declared,
}

impl OpenShader {
    pub fn stage(&self) -> Stage {
        self.entry.stage
    }

    /// All the words that it writes.
    pub fn output_keys(&self) -> Vec<Key> {
        interface::keys_of(&self.interface.outputs)
    }

    pub fn span(&self) -> Span {
        self.shader.module.functions[self.entry.function].span
    }

    /// The first of some modes that the entry point has, by the value that stands beside it.
    fn choice<T: Copy>(&self, modes: &[(ExecutionMode, T)]) -> Option<T> {
        let found = modes.iter().find(|each| self.entry.modes.has(each.0));
        found.map(|each| each.1)
    }

    /// The number that a mode states, if that is at most `most`.
    fn count(&self, mode: ExecutionMode, limit: Limit) -> Result<Option<usize>, Diagnostic> {
        match self.entry.modes.literal(mode) {
            Some(count) if !limit.allows(count) => {
                Err(glisten_base::Code::TooLarge.refusal(self.span(), limit))
            }
            count => Ok(count.map(|count| count as usize)),
        }
    }
}

/// A kernel that does nothing but what `body` says, with tables of a record for each lane. Those have these strides.
pub fn kernel_of<const TABLES: usize>(
    options: &Options,
    strides: [usize; TABLES],
    body: impl FnOnce(&Code, [Table; TABLES]),
) -> Result<(Kernel, [Table; TABLES]), Diagnostic> {
    let mut shader = Shader {
        module: Module::default(),
        options: Options {
            layout: Default::default(),
            ..options.clone()
        },
    };
    let exchange = Exchange::declare(&mut shader.module, 1);
    let tables = strides.map(|stride| exchange.add_table(&mut shader.module, LANES, stride));
    let code = Code::new(&mut shader.module, Function::default(), exchange);
    body(&code, tables);
    let entry = code.finish();
    Ok((shader.compile(entry)?, tables))
}

fn set_entry_point(
    module: &mut Module,
    function: Function,
    stage: Stage,
    model: ExecutionModel,
    workgroup: [u32; 3],
) {
    let workgroup_size = Some(workgroup.map(|length| module.u32(length)));
    let name = module.names.intern("main");
    let function = module.functions.push(function);
    // Such modes as those of floats hold in any stage.
    let modes = module
        .entry_points
        .pop()
        .map(|old| old.modes)
        .unwrap_or_default();
    let interface = Vec::new();
    module.entry_points = vec![EntryPoint {
        name,
        stage,
        model,
        function,
        modes,
        workgroup_size,
        interface,
    }];
}

fn unsupported(span: Span, what: impl std::fmt::Display) -> Diagnostic {
    glisten_base::Code::Unsupported.refusal(span, format!("the rasterizer does not support {what}"))
}
