//! Runs one expression against a file of GLSL, which needs no entry point.
//!
//! The expression becomes the body of a function after the file's last line. A shader of one invocation
//! calls that function, and stores its value in a buffer that no shader can name.

use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, Options};
use glisten_glsl::{Includer, Profile, Version};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::layout::Placed;
use glisten_ir::*;

use crate::{Contents, Resources, Result};

const FUNCTION: &str = "glisten_call";
const RESULT: &str = "4294967295.4294967295";

/// A compute shader that evaluates `expression` at the end of the first unit. Statements may come before
/// the expression. Messages about it name the file `origin`.
pub fn compile(
    compilation: &mut Compilation,
    mut units: Vec<Input>,
    [expression, origin]: [&str; 2],
    stage: Stage,
    options: &Options,
    includer: &dyn Includer,
) -> Option<Module> {
    let mut options = options.clone();
    options.glsl.entry_function = Some(FUNCTION.into());
    // A library has no `#version` of its own.
    options.glsl.default_version = Version {
        number: 460,
        profile: Profile::Core,
    };
    let head = format!("{}\n\nvoid {FUNCTION}() {{\n", units[0].text);
    units[0].text = format!(
        "{head}{}\n; }}\n",
        expression.trim_end().trim_end_matches(';')
    )
    .into();
    let file = compilation.sources.files.next_id();
    let program = compilation.parse(&units, stage, &options, includer);
    if file < compilation.sources.files.next_id() {
        let start = compilation.sources.files[file].start + head.len() as u32;
        compilation
            .sources
            .renumber(file, start, 1, Some(origin.into()));
    }
    let mut programs = [program?];
    compilation.link(&mut programs, &options)?;
    programs[0].return_last_value();
    let mut module = compilation.lower(&programs[0], &options)?;
    store_result(&mut module);
    Some(module)
}

fn store_result(module: &mut Module) {
    let callee = module.entry_points[0].function;
    let one = module.u32(1);
    let ty = module.functions[callee].result;
    let mut b = Builder::new(module, Function::default());
    let value = b.inst(Op::FunctionCall, ty, smallvec![Operand::Func(callee)]);
    if ty != Type::VOID {
        let block = b.module.types.tuple(&[ty]);
        let global = b.module.add_global(StorageClass::StorageBuffer, block);
        for kind in [Decoration::DescriptorSet, Decoration::Binding] {
            b.module.globals[global].decorations.add(kind, &[u32::MAX]);
        }
        let whole = b.op(Op::CompositeConstruct, block, &[value]);
        b.store(Value::Global(global), whole);
    }
    b.exit(Target::Return, &[]);
    let function = b.finish();
    let function = module.functions.push(function);
    let stage = Stage::Compute;
    let entry = &mut module.entry_points[0];
    entry.function = function;
    entry.stage = stage;
    entry.model = stage.model();
    entry.workgroup_size = Some([one; 3]);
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
