//! Calls one function of a file of GLSL for each element of some arrays.
//!
//! Each parameter, and the result, is a *column*: a buffer with an element for each call, under scalar rules. As in
//! [`call`](crate::call), GLSL after the file's last line calls the function, with a private variable for each column. An
//! entry point around that loads the variables from the buffers, and stores those that the function writes.

use glisten_base::{Code, Span};
use glisten_caps::Stage;
use glisten_compiler::{Compilation, Input, Options};
pub use glisten_glsl::Parameter;
use glisten_glsl::{Callable, Includer, Program};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::layout::{Packing, Placed};
use glisten_ir::*;

use crate::interface::OWN_SET;
use crate::{Interface, Result, call, npy};

/// The buffer with one `uint`: how many calls to make. Those of the columns follow it.
pub const COUNT: &str = "4294967295.0";
const WORKGROUP_SIZE: u32 = 64;

pub struct Column {
    pub parameter: Parameter,
    /// The name to bind its bytes to.
    pub buffer: String,
    pub element: Element,
}

/// A type as it lies in a column. Vectors and matrices are arrays.
pub enum Element {
    /// By NumPy's name. A `bool` has four bytes.
    Scalar(String),
    Array(Box<Element>, u32),
    Struct {
        /// With their names and offsets.
        members: Vec<(String, Element, u64)>,
        /// Up to the next element of an array.
        bytes: u64,
    },
}

/// A compute shader that calls the function of a name or a signature, and the parameters of its columns. The shader's
/// own faults are left in `compilation`, and give `None`.
pub fn compile(
    compilation: &mut Compilation,
    unit: &Input,
    name: &str,
    stage: Stage,
    options: &Options,
    includer: &dyn Includer,
) -> Result<Option<(Module, Vec<Parameter>)>> {
    let options = &call::for_library(options);
    let known = compilation.diagnostics.len();
    let Some(program) = compilation.parse(std::slice::from_ref(unit), stage, options, includer)
    else {
        return Ok(None);
    };
    // The file is read again below.
    compilation.diagnostics.truncate(known);
    let (name, callable) = choose(&program, name)?;
    if !callable.takes_values {
        let message = format!(
            "`{name}` takes a sampler, an image or the like; call a function that passes it a uniform"
        );
        let refusal = Code::Unsupported.refusal(Span::NONE, message);
        return Ok(compilation.report(Err(refusal)));
    }

    let arguments: Vec<String> = (0..callable.parameters.len()).map(variable_name).collect();
    let mut statement = format!("{name}({})", arguments.join(", "));
    if callable.result.is_some() {
        statement = format!("{} = {statement}", variable_name(arguments.len()));
    }
    let mut parameters = callable.parameters;
    parameters.extend(callable.result);
    let mut unit = unit.clone();
    // The lints do not see the entry point that sets the variables.
    let mut text = format!("{}\n\n#pragma glisten disable(uninitialized)\n", unit.text);
    for (index, parameter) in parameters.iter().enumerate() {
        text += &format!("{} {};\n", parameter.ty, variable_name(index));
    }
    unit.text = text.into();
    let texts = [&statement[..], "<call>"];
    let module = call::linked(compilation, vec![unit], texts, stage, options, includer)
        .and_then(|program| compilation.lower(&program, options));
    Ok(module.map(|mut module| {
        add_entry_point(&mut module, &parameters);
        (module, parameters)
    }))
}

fn variable_name(column: usize) -> String {
    format!("glisten_column{column}")
}

fn choose<'a>(program: &'a Program, wanted: &str) -> Result<(&'a str, Callable)> {
    let without_spaces = |text: &str| text.replace(' ', "");
    let (mut matches, others): (Vec<_>, Vec<_>) = program.callables().partition(|(name, each)| {
        *name == wanted || without_spaces(&each.signature) == without_spaces(wanted)
    });
    let list = |functions: &[(&str, Callable)]| {
        let signatures = functions.iter().map(|each| &each.1.signature[..]);
        signatures.collect::<Vec<_>>().join(", ")
    };
    match matches.len() {
        0 if others.is_empty() => Err(format!("the shader has no function `{wanted}`")),
        0 => Err(format!(
            "the shader has no function `{wanted}`; it has: {}",
            list(&others)
        )),
        1 => Ok(matches.remove(0)),
        _ => Err(format!(
            "several functions are called `{wanted}`; name one of: {}",
            list(&matches)
        )),
    }
}

fn add_entry_point(module: &mut Module, parameters: &[Parameter]) {
    let callee = module.entry_points[0].function;
    let count = call::add_buffer(module, 0, Type::U32);
    let mut columns = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let name = variable_name(index);
        let mut globals = module.globals.ids();
        let variable = globals.find(|&id| module.global_name(id) == name);
        let variable = variable.expect("the call names each variable");
        let elements = module.types.intern(TypeKind::Array {
            element: module.global_type(variable),
            length: None,
            stride: None,
        });
        let buffer = call::add_buffer(module, index as u32 + 1, elements);
        columns.push((parameter, Value::Global(variable), Value::Global(buffer)));
    }
    let id = module.add_global(StorageClass::Input, Type::vector(Scalar::U32, 3));
    module.globals[id]
        .decorations
        .add(Decoration::BuiltIn, &[BuiltIn::GlobalInvocationId.0]);
    let zero = Value::Const(module.u32(0));

    let mut b = Builder::new(module, Function::default());
    let id = b.load(Value::Global(id));
    let index = b.extract(id, 0);
    let count = b.access(Value::Global(count), &[zero]);
    let count = b.load(count);
    let is_wanted = b.op(Op::ULessThan, Type::BOOL, &[index, count]);
    b.exit_if(is_wanted, false, Target::Return, &[]);
    for &(parameter, variable, buffer) in &columns {
        if parameter.is_read {
            let element = b.access(buffer, &[zero, index]);
            let value = b.load(element);
            b.store(variable, value);
        }
    }
    b.inst(
        Op::FunctionCall,
        Type::VOID,
        smallvec![Operand::Func(callee)],
    );
    for &(parameter, variable, buffer) in &columns {
        if parameter.is_written {
            let value = b.load(variable);
            let element = b.access(buffer, &[zero, index]);
            b.store(element, value);
        }
    }
    b.exit(Target::Return, &[]);
    let function = b.finish();
    call::replace_entry_point(module, function, WORKGROUP_SIZE);
}

/// Those of a module from [`compile`], once its interface is specialized. The result's comes first.
pub fn columns(interface: &Interface, parameters: Vec<Parameter>) -> Result<Vec<Column>> {
    let module = &interface.0;
    let mut columns = Vec::new();
    for (index, parameter) in parameters.into_iter().enumerate() {
        let buffer = format!("{OWN_SET}.{}", index + 1);
        let block = interface.find(&buffer)?.global;
        let element = block
            .and_then(|block| module.types.part(module.global_type(block), 0))
            .and_then(|elements| element(module, module.types.part(elements, 0)?))
            .ok_or_else(|| format!("NumPy has no type like `{}`", parameter.ty))?;
        columns.push(Column {
            parameter,
            buffer,
            element,
        });
    }
    columns.sort_by_key(|column| !column.parameter.name.is_empty());
    Ok(columns)
}

fn element(module: &Module, ty: Type) -> Option<Element> {
    if let Some(scalar) = ty.as_scalar() {
        let is_known = scalar.encoding().is_none();
        return is_known.then(|| Element::Scalar(npy::dtype_name(scalar)));
    }
    let Some(definition) = module.types.as_struct(ty) else {
        let length = module.part_count(ty)?;
        let part = element(module, module.types.part(ty, 0)?)?;
        return Some(Element::Array(Box::new(part), length));
    };
    let whole = Placed::new(ty);
    let mut members = Vec::new();
    for (member, (_, offset)) in definition.members.iter().zip(whole.members(module)) {
        let name = module.names[member.name?].into();
        members.push((name, element(module, member.ty)?, offset));
    }
    Some(Element::Struct {
        members,
        bytes: Packing::Scalar.stride(whole.layout(module)),
    })
}
