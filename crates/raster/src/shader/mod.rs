//! Turns a vertex or fragment shader into a compute shader over the exchange.
//!
//! The shader's inputs and outputs become private variables. A new entry point sets the inputs, calls
//! the old one, and passes the outputs on; the executor's passes then dissolve all three.

mod blend;
mod code;
mod discard;
mod fragment;
mod helpers;
mod inputs;
mod interface;
mod probe;
mod vertex;

use code::{Code, Exchange};
pub use fragment::{FragmentKernel, row as fragment_row, state as fragment_state};
use glisten_base::{Diagnostic, Span};
use glisten_caps::Stage;
use glisten_exec::{Kernel, Options};
use glisten_grammar::ExecutionModel;
use glisten_ir::*;
pub use vertex::{VertexKernel, row as vertex_row};

use crate::exchange::LANES;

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

    /// Specializes the module, and leaves it one entry point.
    fn choose(&mut self, stage: Stage) -> Result<EntryPoint, Diagnostic> {
        glisten_exec::select(&mut self.module, stage, &self.options)?;
        Ok(self.module.entry_points[0].clone())
    }

    /// `rows` is how many the exchange has.
    fn compile(
        mut self,
        entry: Function,
        exchange: Exchange,
        rows: usize,
    ) -> Result<Kernel, Diagnostic> {
        exchange.resize(&mut self.module, rows);
        set_entry_point(
            &mut self.module,
            entry,
            Stage::Compute,
            ExecutionModel::GLCompute,
        );
        self.options.runner.inspect("wrap_stage", &self.module);
        Kernel::compile(
            self.module,
            &Options {
                entry_point: None,
                ..self.options
            },
        )
    }
}

/// A kernel that does nothing but what `body` says.
pub fn kernel_of(
    options: &Options,
    rows: usize,
    body: impl FnOnce(&Code),
) -> Result<Kernel, Diagnostic> {
    let mut shader = Shader {
        module: Module::default(),
        options: Options {
            layout: Default::default(),
            ..options.clone()
        },
    };
    let exchange = Exchange::declare(&mut shader.module);
    let code = Code::new(&mut shader.module, Function::default(), exchange);
    body(&code);
    let entry = code.finish();
    shader.compile(entry, exchange, rows)
}

fn set_entry_point(module: &mut Module, function: Function, stage: Stage, model: ExecutionModel) {
    let workgroup_size = Some([LANES as u32, 1, 1].map(|length| module.u32(length)));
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
