//! Reads SPIR-V into IR.
//!
//! Before: any bytes. After: IR that passes `validate`, whose exits may target any enclosing construct.
//! Non-semantic instructions other than `DebugPrintf` are dropped.

mod annotations;
mod code;
mod declarations;
mod flow;
mod lines;
mod scopes;

use glisten_base::{Code, Diagnostic, HashMap, Sources, Span, Symbol};
use glisten_caps::{Atom, Stage};
use glisten_grammar::{
    AddressingModel, Capability, Category, ExecutionMode, ExecutionModel, Extension, Kind,
    MemoryModel, Quantifier, SourceLanguage,
};
use glisten_ir::*;

use crate::binary::{self, Binary, Instruction, Result, invalid};
use annotations::Annotations;
pub use lines::Debugging;
use lines::Lines;
use scopes::Scopes;

/// Reads a module. With `sources`, the files that it names are added there, and `OpLine` gives spans.
pub fn read_words(words: &[u32], sources: Option<&mut Sources>) -> Result<Module> {
    read(words, sources, false)
}

/// The same. With `marks`, the module's debug information becomes [marks](glisten_ir::marks).
pub fn read_to_run(words: &[u32], sources: &mut Sources, marks: bool) -> Result<Module> {
    read(words, Some(sources), marks)
}

fn read(words: &[u32], sources: Option<&mut Sources>, marks: bool) -> Result<Module> {
    let Binary {
        bound,
        instructions,
        ..
    } = Binary::parse(words)?;
    let mut module = Module::default();
    let mut reader = Reader {
        ids: vec![Entity::Undefined; bound as usize],
        annotations: Annotations::collect(&instructions),
        lines: sources
            .map(|sources| Lines::collect(&instructions, sources))
            .unwrap_or_default(),
        scopes: marks.then(|| Scopes::collect(&instructions)),
        pointees: HashMap::default(),
        forward_structs: HashMap::default(),
        workgroup_size: None,
    };
    for inst in &instructions {
        match inst.op {
            Op::Function => {
                let id = module.functions.push(Function::default());
                reader.define(inst.result, Entity::Operand(Operand::Func(id)))?;
            }
            Op::TypePointer => _ = reader.pointees.insert(inst.result, inst.words[1]),
            _ => {}
        }
    }
    let mut rest = &instructions[..];
    let mut span = Span::NONE;
    let mut temporaries = Vec::new();
    while let Some(inst) = rest.first() {
        let mut length = 1;
        match inst.op {
            Op::Line | Op::NoLine => span = reader.lines.span(inst).unwrap_or_default(),
            Op::Function => {
                let end = rest.iter().position(|inst| inst.op == Op::FunctionEnd);
                length += end.ok_or_else(|| invalid("the last function has no end"))?;
                let (func, made) =
                    code::read_function(&reader, &mut module, &rest[..length - 1], span)?;
                module.functions[glisten_base::Id::new(temporaries.len())] = func;
                temporaries.push(made);
            }
            _ => reader
                .outside_functions(&mut module, inst, span)
                .map_err(|error| at(error, inst, span))?,
        }
        rest = &rest[length..];
    }
    for inst in &instructions {
        reader
            .after_declarations(&mut module, inst)
            .map_err(|error| at(error, inst, Span::NONE))?;
    }
    if let Some(problem) = validate(&module).first() {
        // The number at the end of a message is the IR's, and would be taken for an id of the module.
        return Err(invalid(problem.split(" (%").next().unwrap_or(problem)));
    }
    for (id, made) in module
        .functions
        .ids()
        .zip(temporaries)
        .filter(|(_, made)| !made.is_empty())
    {
        module.with_function(id, |module, func| {
            code::promote_temporaries(module, func, made)
        });
    }
    if let Some(scopes) = &reader.scopes {
        let described = scopes.language.map(|language| (language, 0));
        module.header.language = module.header.language.or(described);
        marks::mark_calls(&mut module);
    }
    Ok(module)
}

/// Says which instruction an error is about.
fn at(mut error: Diagnostic, inst: &Instruction, span: Span) -> Diagnostic {
    error.message += &format!(" (Op{:?} at word {})", inst.op, inst.offset);
    Diagnostic { span, ..error }
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Code::Unsupported.refusal(Span::NONE, format!("{what} is not supported"))
}

/// What an id outside functions stands for.
#[derive(Clone, Copy, PartialEq)]
enum Entity {
    Undefined,
    Operand(Operand),
    /// An extended instruction set.
    Set(Symbol),
    /// Has no form in the IR: a function type, or a set of debug instructions.
    Dropped,
}

struct Reader<'a> {
    ids: Vec<Entity>,
    annotations: Annotations<'a>,
    lines: Lines,
    /// Only if the module is to get marks.
    scopes: Option<Scopes>,
    /// For each pointer type, what it points to.
    pointees: HashMap<u32, u32>,
    /// Structs that a forward pointer has named, and that are still to be filled in.
    forward_structs: HashMap<u32, StructId>,
    /// The constant decorated `WorkgroupSize`, which overrides execution modes.
    workgroup_size: Option<ConstId>,
}

impl Reader<'_> {
    fn entity(&self, id: u32) -> Entity {
        self.ids
            .get(id as usize)
            .copied()
            .unwrap_or(Entity::Undefined)
    }

    fn define(&mut self, id: u32, entity: Entity) -> Result<()> {
        match self.ids.get_mut(id as usize) {
            Some(slot @ Entity::Undefined) => *slot = entity,
            _ => return Err(invalid(format_args!("%{id} is defined twice"))),
        }
        Ok(())
    }

    fn operand(&self, id: u32) -> Result<Operand> {
        match self.entity(id) {
            Entity::Operand(operand) => Ok(operand),
            _ => Err(invalid(format_args!(
                "%{id} is not defined where it is used"
            ))),
        }
    }

    fn ty(&self, id: u32) -> Result<Type> {
        match self.operand(id)? {
            Operand::Type(ty) => Ok(ty),
            _ => Err(invalid(format_args!("%{id} is not a type"))),
        }
    }

    fn constant(&self, id: u32) -> Result<ConstId> {
        let constant = self.operand(id)?.as_value().and_then(Value::as_const);
        constant.ok_or_else(|| invalid(format_args!("%{id} is not a constant")))
    }

    /// Operands whose ids are all defined outside functions.
    fn operands(
        &self,
        module: &mut Module,
        grammar: &'static [(Kind, Quantifier)],
        words: &[u32],
    ) -> Result<Operands> {
        let operand = |(kind, words): (Kind, &[u32])| match kind.category() {
            Category::Id => self.operand(words[0]),
            _ => Ok(literal(module, kind, words)),
        };
        binary::operands(grammar, words).map(operand).collect()
    }

    fn outside_functions(
        &mut self,
        module: &mut Module,
        inst: &Instruction,
        span: Span,
    ) -> Result<()> {
        let header = &mut module.header;
        let words = inst.words;
        match inst.op {
            Op::Capability => match Atom::try_capability(Capability(words[0])) {
                Some(atom) => header.declared.insert(atom),
                None => header.foreign_capabilities.push(Capability(words[0])),
            },
            Op::Extension => match Extension::from_name(&binary::text(words)) {
                Some(extension) => header.declared.insert(Atom::extension(extension)),
                None => header
                    .foreign_extensions
                    .push(module.names.intern(&binary::text(words))),
            },
            Op::MemoryModel => {
                let addressing = AddressingModel(words[0]);
                if !matches!(
                    addressing,
                    AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64
                ) {
                    return Err(unsupported(format_args!(
                        "the addressing model {addressing:?}"
                    )));
                }
                header.memory_model =
                    Some(MemoryModel(words[1])).filter(|&model| model != MemoryModel::GLSL450);
            }
            Op::Source => {
                _ = header
                    .language
                    .get_or_insert((SourceLanguage(words[0]), words[1]))
            }
            Op::SourceExtension => header
                .source_extensions
                .push(module.names.intern(&binary::text(words))),
            Op::ModuleProcessed => header.processes.push(binary::text(words)),
            Op::String => {
                let text = module.names.intern(&binary::text(words));
                self.define(inst.result, Entity::Operand(Operand::String(text)))?;
            }
            Op::ExtInstImport => {
                let name = binary::text(words);
                let is_debug = name.starts_with("NonSemantic.") || name.contains("DebugInfo");
                let kept = !is_debug || Op::DebugPrintf.set() == Some(&name);
                self.define(
                    inst.result,
                    if kept {
                        Entity::Set(module.names.intern(&name))
                    } else {
                        Entity::Dropped
                    },
                )?;
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if self.entity(words[0]) == Entity::Dropped => {}
            Op::Nop
            | Op::SourceContinued
            | Op::EntryPoint
            | Op::ExecutionMode
            | Op::ExecutionModeId => {}
            op if annotations::is_annotation(op) => {}
            _ => self.declaration(module, inst, span)?,
        }
        Ok(())
    }

    /// What may name things that come later in the module.
    fn after_declarations(&self, module: &mut Module, inst: &Instruction) -> Result<()> {
        match (inst.op, self.entity(inst.result)) {
            (Op::EntryPoint, _) => self.entry_point(module, inst.words)?,
            (Op::ExecutionMode | Op::ExecutionModeId, _) => {
                self.execution_mode(module, inst.words)?
            }
            (
                Op::Variable | Op::UntypedVariableKHR,
                Entity::Operand(Operand::Value(Value::Global(id))),
            ) => {
                module.globals[id].decorations = self.decorations(module, inst.result, None)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn entry_point(&self, module: &mut Module, words: &[u32]) -> Result<()> {
        let model = ExecutionModel(words[0]);
        let stage = Stage::from_model(model)
            .ok_or_else(|| unsupported(format_args!("the execution model {model:?}")))?;
        let operands = self.operands(module, binary::inputs(Op::EntryPoint), words)?;
        let [
            _,
            Operand::Func(function),
            Operand::Text(name),
            ref listed @ ..,
        ] = operands[..]
        else {
            return Err(invalid("an entry point must be a function"));
        };
        let global = |operand: &Operand| match *operand {
            Operand::Value(Value::Global(id)) => Ok(id),
            _ => Err(invalid("an interface must list variables")),
        };
        let interface = listed.iter().map(global).collect::<Result<_>>()?;
        let size = if glisten_caps::Stages::WORKGROUP.contains(stage) {
            self.workgroup_size
        } else {
            None
        };
        let workgroup_size = size.map(|size| {
            [0, 1, 2].map(|index| {
                let part = module.const_part(size, index).unwrap_or_else(|| {
                    let ty = module
                        .types
                        .part(module.consts[size].ty, index)
                        .unwrap_or(Type::U32);
                    module.constant(
                        ty,
                        ConstKind::SpecOp(
                            Op::CompositeExtract,
                            [size.into(), Operand::Literal(index)].into(),
                        ),
                    )
                });
                unsigned(module, part)
            })
        });
        let modes = Attributes::default();
        module.entry_points.push(EntryPoint {
            name,
            stage,
            model,
            function,
            modes,
            workgroup_size,
            interface,
        });
        Ok(())
    }

    fn execution_mode(&self, module: &mut Module, words: &[u32]) -> Result<()> {
        let operands = self.operands(module, binary::inputs(Op::ExecutionMode), words)?;
        let kind = ExecutionMode(words[1]);
        let args = &operands[2..];
        let size = match (kind, &words[2..]) {
            (ExecutionMode::LocalSize, &[x, y, z]) => {
                Some([x, y, z].map(|count| module.u32(count)))
            }
            (ExecutionMode::LocalSizeId, &[x, y, z]) => Some(
                [self.constant(x)?, self.constant(y)?, self.constant(z)?]
                    .map(|id| unsigned(module, id)),
            ),
            _ => None,
        };
        for entry in module
            .entry_points
            .iter_mut()
            .filter(|entry| Operand::Func(entry.function) == operands[0])
        {
            match size {
                Some(size) => _ = entry.workgroup_size.get_or_insert(size),
                None => entry.modes.0.push(Attribute {
                    kind,
                    args: args.into(),
                }),
            }
        }
        Ok(())
    }
}

fn literal(module: &mut Module, kind: Kind, words: &[u32]) -> Operand {
    match kind {
        Kind::LiteralString => Operand::Text(module.names.intern(&binary::text(words))),
        _ => Operand::Literal(words[0]),
    }
}

/// An integer constant as a `u32`.
fn unsigned(module: &mut Module, id: ConstId) -> ConstId {
    let scalar = module.consts[id]
        .ty
        .as_scalar()
        .filter(|scalar| scalar.is_integer());
    match (scalar, module.as_u32(id)) {
        (None | Some(Scalar::U32), _) => id,
        (_, Some(count)) => module.u32(count),
        (Some(Scalar::I32), _) => {
            let args = [id.into(), module.u32(0).into()];
            module.constant(Type::U32, ConstKind::SpecOp(Op::IAdd, args.into()))
        }
        _ => module.constant(
            Type::U32,
            ConstKind::SpecOp(Op::UConvert, [id.into()].into()),
        ),
    }
}
