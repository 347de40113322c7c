//! Lowers a linked program to IR: the functions that the entry point reaches, and all globals.

pub(crate) mod builtin;
mod calls;
mod choices;
mod construct;
mod depth_textures;
mod entry_point;
mod expression;
mod facts;

mod globals;
mod handles;
mod heap_layout;
mod heaps;
mod intrinsic;
mod linkage;
mod marks;
mod memory_model;
mod operation;
mod place;
mod references;
mod statement;

pub use calls::Call;

use glisten_base::{Diagnostic, HashMap, SideTable, has_errors};
use glisten_ir::{self as ir, Builder, ConstId, FuncId, GlobalId, Module, Target, Value};

use crate::memory_layout::MemoryLayout;
use crate::tree::*;

/// The functions that are lowered beside those that the entry point reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Roots {
    #[default]
    None,
    /// Those with a `[[require]]`.
    Promised,
    All,
}

#[derive(Clone, Debug, Default)]
pub struct LowerOptions {
    pub roots: Roots,

    /// What the entry point is called in the module.
    pub entry_name: String,
    /// Gives every local a variable, so that a debugger can show it.
    pub debug: bool,
    /// Adds [marks](ir::marks) for statements and variables. It needs `debug`.
    pub marks: bool,
}

/// Lowers a program that was linked without errors.
pub fn lower(
    program: &Program,
    options: &LowerOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Module {
    lower_onto(program.module.clone(), program, options, diagnostics)
}

/// The same for a program that is not lowered again, whose types and constants then need no copy.
pub fn lower_last(
    mut program: Program,
    options: &LowerOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Module {
    let only_names = Module {
        names: program.module.names.clone(),
        ..Module::default()
    };
    lower_onto(
        std::mem::replace(&mut program.module, only_names),
        &program,
        options,
        diagnostics,
    )
}

/// `module` has the program's types and constants, which are not looked for in `program`.
fn lower_onto(
    mut module: Module,
    program: &Program,
    options: &LowerOptions,
    diagnostics: &mut Vec<Diagnostic>,
) -> Module {
    let mut shared = Shared {
        program,
        options,
        diagnostics,
        bindings: program.vars.table(None),
        functions: HashMap::default(),
        facts: facts::Facts::of(program),
        pending: Vec::new(),
        current: module.functions.next_id(),
        memory_layout: MemoryLayout::new(&program.types, &program.dialect, program.hlsl_offsets),
        heap_blocks: HashMap::default(),
        heaps: Default::default(),
        tables: HashMap::default(),
        needs_inlining: false,
    };
    if program.uses_capabilities() {
        module.capabilities = Some(Box::new(choices::table(program)));
    }
    shared.define_references(&mut module);
    let interface = globals::declare(&mut shared, &mut module);

    globals::locate(&shared, &mut module);
    globals::number(&mut shared, &mut module);
    depth_textures::mark(&shared, &mut module);
    let entry = program
        .entry
        .map(|id| shared.function(&mut module, id, &[]));
    if entry.is_none() {
        shared.add_exports(&mut module);
    }
    match options.roots {
        Roots::None => {}
        Roots::Promised => {
            for &id in program.capabilities.promises.keys() {
                shared.add_root(&mut module, id);
            }
        }
        Roots::All => {
            for id in program.functions.ids() {
                shared.add_root(&mut module, id);
            }
        }
    }
    while let Some(((source, handles), id)) = shared.pending.pop() {
        shared.current = id;
        module.functions[id] =
            statement::lower_function(&mut shared, &mut module, source, &handles);
    }
    if let Some(function) = entry {
        entry_point::describe(&shared, &mut module, function, interface);
    }
    if entry.is_none() || program.has_imports {
        shared.declare_linkage(&mut module);
    }
    if options.marks {
        ir::marks::mark_calls(&mut module);
    }
    if shared.needs_inlining && !has_errors(shared.diagnostics) {
        handles::inline_takers(&mut module, shared.diagnostics);
    }
    heaps::redirect(&mut shared, &mut module);
    entry_point::describe_source(program, &mut module);
    globals::fit_memory_model(&mut module);

    if options.debug {
        module.header.scopes = program.scopes.clone();
    }
    module
}

/// Where a variable is.
#[derive(Clone, Copy, Debug)]
enum Binding {
    Pointer(Value),
    /// A variable that is never written after its declaration is just its value.
    Value(Value),
}

/// A function with the pointer types of its opaque arguments. These hold storage classes and image
/// formats, which GLSL's types do not, so a function is lowered once for each list of them.
type Instance = (FunctionId, ir::SmallVec<[ir::Type; 2]>);

/// What the lowering of all functions shares.
struct Shared<'a> {
    program: &'a Program,
    options: &'a LowerOptions,
    diagnostics: &'a mut Vec<Diagnostic>,
    bindings: SideTable<VarId, Option<Binding>>,
    functions: HashMap<Instance, FuncId>,
    facts: facts::Facts,
    /// Functions that are called and not yet lowered.
    pending: Vec<(Instance, FuncId)>,
    /// The function that is being lowered.
    current: FuncId,
    memory_layout: MemoryLayout<'a>,
    /// For the type of each heap block's global, what lies in the heap.
    heap_blocks: HashMap<ir::Type, ir::Type>,
    heaps: ir::passes::heaps::Heaps,
    /// The variable that holds a constant, so that it can be indexed at run time.
    tables: HashMap<ConstId, GlobalId>,
    /// Some opaque argument cannot be passed in SPIR-V.
    needs_inlining: bool,
}

impl Shared<'_> {
    /// The value of what a shader leaves uninitialized, if it has one. Browsers promise zeros.
    fn implied_value(&self, module: &mut Module, ty: Ty) -> Option<ConstId> {
        let types = &self.program.types;
        if self.program.dialect.webgl.is_none() || types.has_opaque(ty) {
            return None;
        }
        let plain = types.plain(module, ty);
        Some(module.zero(plain))
    }

    fn lay_out_block(
        &mut self,
        module: &mut Module,
        id: StructId,
        block: &Qualifiers,
    ) -> ir::Struct {
        self.memory_layout
            .block(module, id, block, self.diagnostics)
    }

    fn function(
        &mut self,
        module: &mut Module,
        source: FunctionId,
        handles: &[ir::Type],
    ) -> FuncId {
        *self
            .functions
            .entry((source, handles.into()))
            .or_insert_with_key(|instance| {
                let id = module.functions.push(ir::Function::default());
                self.pending.push((instance.clone(), id));
                id
            })
    }
}

/// The lowering of one function.
pub struct Lowering<'a, 's> {
    shared: &'a mut Shared<'s>,
    pub program: &'s Program,
    pub b: Builder<'a>,
    break_to: Target,
    continue_to: Target,
    /// How many scopes are open.
    depth: u32,
    /// How many expressions are being evaluated.
    operand_depth: u32,
    /// Arguments that are evaluated once for all the definitions of a function.
    evaluated: Vec<(ExprId, Value)>,
}

impl Lowering<'_, '_> {
    pub fn plain(&mut self, ty: Ty) -> ir::Type {
        self.program.types.plain(self.b.module, ty)
    }

    pub fn u32(&mut self, value: u32) -> Value {
        self.b.module.u32(value).into()
    }
}
