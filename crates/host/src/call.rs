//! Runs one expression against a file of GLSL, which needs no entry point.
//!
//! The expression becomes the body of a function after the file's last line. A shader of one invocation
//! calls that function, and stores its value in a buffer that no shader can name.

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, Options};
use glisten_glsl::{Includer, Profile, Program, Version};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::layout::Placed;
use glisten_ir::*;

use crate::interface::OWN_SET;
use crate::{Contents, Resources, Result};

const FUNCTION: &str = "glisten_call";
const RESULT: &str = "4294967295.4294967295";

/// A compute shader that evaluates an expression at the end of the first unit. Statements may come before
/// the expression. `texts` has it, and the file that messages about it name.
pub fn compile(
    compilation: &mut Compilation,
    units: Vec<Input>,
    texts: [&str; 2],
    stage: Stage,
    options: &Options,
    includer: &dyn Includer,
) -> Option<Module> {
    let options = &for_library(options);
    let mut program = linked(compilation, units, texts, stage, options, includer)?;
    program.return_last_value();
    let mut module = compilation.lower(&program, options)?;
    store_result(&mut module);
    Some(module)
}

pub(crate) fn for_library(options: &Options) -> Options {
    let mut options = options.clone();
    options.glsl.entry_function = Some(FUNCTION.into());
    // A library has no `#version` of its own.
    options.glsl.default_version = Version {
        number: 460,
        profile: Profile::Core,
    };
    options
}

/// The units, with an entry function that ends in the expression. The options are from [`for_library`].
pub(crate) fn linked(
    compilation: &mut Compilation,
    mut units: Vec<Input>,
    [expression, origin]: [&str; 2],
    stage: Stage,
    options: &Options,
    includer: &dyn Includer,
) -> Option<Program> {
    let head = format!("{}\n\nvoid {FUNCTION}() {{\n", units[0].text);
    units[0].text = format!(
        "{head}{}\n; }}\n",
        expression.trim_end().trim_end_matches(';')
    )
    .into();
    let file = compilation.sources.files.next_id();
    let program = compilation.parse(&units, stage, options, includer);
    if file < compilation.sources.files.next_id() {
        let start = compilation.sources.files[file].start + head.len() as u32;
        compilation
            .sources
            .renumber(file, start, 1, Some(origin.into()));
    }
    let mut programs = [program?];
    compilation.link(&mut programs, options)?;
    programs.into_iter().next()
}

fn store_result(module: &mut Module) {
    let callee = module.entry_points[0].function;
    let ty = module.functions[callee].result;
    let mut b = Builder::new(module, Function::default());
    let value = b.inst(Op::FunctionCall, ty, smallvec![Operand::Func(callee)]);
    if ty != Type::VOID {
        let global = add_buffer(b.module, u32::MAX, ty);
        let block = b.module.global_type(global);
        let whole = b.op(Op::CompositeConstruct, block, &[value]);
        b.store(Value::Global(global), whole);
    }
    b.exit(Target::Return, &[]);
    let function = b.finish();
    replace_entry_point(module, function, 1);
}

/// A block with one member, in the set that no shader can name.
pub(crate) fn add_buffer(module: &mut Module, binding: u32, member: Type) -> GlobalId {
    let block = module.types.tuple(&[member]);
    let global = module.add_global(StorageClass::StorageBuffer, block);
    let decorations = &mut module.globals[global].decorations;
    decorations.add(Decoration::DescriptorSet, &[OWN_SET]);
    decorations.add(Decoration::Binding, &[binding]);
    global
}

/// Makes the module a compute shader that starts at `function`, in workgroups of one row.
pub(crate) fn replace_entry_point(module: &mut Module, function: Function, invocations: u32) {
    let size = [invocations, 1, 1].map(|length| module.u32(length));
    let function = module.functions.push(function);
    let stage = Stage::Compute;
    let entry = &mut module.entry_points[0];
    entry.function = function;
    entry.stage = stage;
    entry.model = stage.model();
    entry.workgroup_size = Some(size);
}

/// Makes room for the value of a module from [`compile`].
pub fn bind_result(interface: &crate::Interface, resources: &mut Resources) -> Result {
    let Some(global) = interface.find(RESULT)?.global else {
        return Ok(());
    };
    resources.bind(
        RESULT,
        Contents::Zeros(vec![
            Placed::new(interface.element_type(global))
                .layout(&interface.0)
                .size as usize,
        ]),
    )
}

/// The scalars of the value, once the module has run.
pub fn scalars(resources: &Resources) -> Vec<f64> {
    resources.scalars(RESULT).unwrap_or_default()
}

/// The value as text, once the module has run. `None` if the expression has none.
pub fn result(resources: &Resources) -> Option<String> {
    resources.show_value(RESULT)
}
