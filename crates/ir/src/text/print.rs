//! Prints the text form. It copes with invalid IR, which is when it is most wanted.

use std::fmt;

use glisten_base::{HashMap, HashSet, Id, SideTable, Symbol};
use glisten_grammar::{Category, Decoration, ExecutionMode, Kind, OperandKinds, Quantifier};

use super::lexer::quote;
use crate::*;

impl fmt::Display for Module {
    /// With `{:#}`, values carry the numbers that the validator's messages use.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(self, f.alternate());
        printer.declarations();
        for (id, func) in self.functions.iter() {
            printer.out += if printer.out.is_empty() { "" } else { "\n" };
            printer.function(&printer.functions[id].clone(), func);
        }
        f.write_str(&printer.out)
    }
}

/// Makes names distinct.
#[derive(Default)]
struct Namer(HashMap<Option<Symbol>, u32>);

impl Namer {
    fn name(&mut self, module: &Module, sigil: char, name: Option<Symbol>) -> String {
        let count = self.0.entry(name).or_default();
        *count += 1;
        match name.map(|name| spell(&module.names[name])) {
            None => format!("{sigil}{count}"),
            Some(name) if *count == 1 => format!("{sigil}{name}"),
            Some(name) => format!("{sigil}{name}.{count}"),
        }
    }
}

fn spell(name: &str) -> String {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if plain && name.starts_with(|c: char| !c.is_ascii_digit()) {
        name.into()
    } else {
        quote(name)
    }
}

fn list<T>(items: impl IntoIterator<Item = T>, print: impl FnMut(T) -> String) -> String {
    items.into_iter().map(print).collect::<Vec<_>>().join(", ")
}

/// `text` between two marks, or nothing if it is empty.
fn around(before: &str, text: &str, after: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        format!("{before}{text}{after}")
    }
}

fn number(number: Number) -> String {
    let digits = match number.scalar {
        Scalar::Bool => return (number.bits != 0).to_string(),
        Scalar::U32 => return format!("{}u", number.bits),
        scalar if !scalar.is_float() => number.as_i128().to_string(),
        scalar if !number.as_f64().is_finite() => {
            return format!("{}({:#x})", scalar.name(), number.bits);
        }
        Scalar::F32 => format!("{:?}", number.as_f64() as f32),
        _ => format!("{:?}", number.as_f64()),
    };
    if matches!(number.scalar, Scalar::I32 | Scalar::F32) {
        digits
    } else {
        format!("{}({digits})", number.scalar.name())
    }
}

fn op_name(op: Op) -> String {
    ops::name(op).map_or_else(|| format!("#{}", op.0), String::from)
}

struct Printer<'a> {
    module: &'a Module,
    raw_ids: bool,
    structs: SideTable<StructId, String>,
    specs: SideTable<ConstId, String>,
    globals: SideTable<GlobalId, String>,
    functions: SideTable<FuncId, String>,
    values: SideTable<InstId, String>,
    locals: Namer,
    /// Targets that an exit names from within a nested construct.
    far: HashSet<Target>,
    /// Each enclosing construct and its label.
    open: Vec<(ConstructId, String)>,
    out: String,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, raw_ids: bool) -> Self {
        let (structs, specs, globals, functions, values, locals, far, open, out) =
            Default::default();
        let mut printer = Printer {
            module,
            raw_ids,
            structs,
            specs,
            globals,
            functions,
            values,
            locals,
            far,
            open,
            out,
        };
        let mut types = Namer::default();
        let mut outer = Namer::default();
        for (id, definition) in module.types.structs.iter() {
            printer.structs[id] = types.name(module, '$', definition.name);
        }
        for (id, _) in module
            .consts
            .items()
            .iter()
            .filter(|(_, c)| matches!(c.kind, ConstKind::Spec { .. }))
        {
            printer.specs[id] = outer.name(module, '@', module.const_names.get(&id).copied());
        }
        for (id, global) in module.globals.iter() {
            printer.globals[id] = outer.name(module, '@', global.name);
        }
        for (id, func) in module.functions.iter() {
            printer.functions[id] = outer.name(module, '@', func.name);
        }
        printer
    }

    fn line(&mut self, depth: usize, text: String) {
        self.out += &format!("{:1$}{text}\n", "", depth * 2);
    }

    fn ty(&self, ty: Type) -> String {
        let stride =
            |stride: Option<u32>| stride.map_or(String::new(), |bytes| format!(" stride {bytes}"));
        match self.module.types.kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::Numeric(Shape {
                scalar,
                rows,
                columns,
            }) => [rows, columns]
                .iter()
                .filter(|&&n| n > 1)
                .fold(scalar.name().into(), |text, n| format!("{text}x{n}")),
            TypeKind::Array {
                element,
                length,
                stride: bytes,
            } => {
                let length = length.map_or(String::new(), |length| {
                    format!("; {}", self.constant(length))
                });
                format!("[{}{length}{}]", self.ty(element), stride(bytes))
            }
            TypeKind::Struct(id) => self.structs[id].clone(),
            TypeKind::Pointer {
                class,
                pointee,
                stride: bytes,
            } => {
                format!("*{class:?}{} {}", stride(bytes), self.ty(pointee))
            }
            TypeKind::Image(Image {
                texel,
                dim,
                depth,
                arrayed,
                multisampled,
                storage,
                format,
            }) => {
                let words = [
                    " depth",
                    " maybe_depth",
                    " arrayed",
                    " multisampled",
                    " storage",
                ];
                let marks =
                    words
                        .iter()
                        .zip([depth == 1, depth == 2, arrayed, multisampled, storage]);
                let marks: String = marks.filter(|mark| mark.1).map(|mark| *mark.0).collect();
                format!("image<{} {dim:?} {format:?}{marks}>", texel.name())
            }
            TypeKind::Sampler => "sampler".into(),
            TypeKind::SampledImage(image) => format!("sampled<{}>", self.ty(image)),
            TypeKind::Other(id) => {
                let OtherType {
                    op,
                    args,
                    decorations,
                } = &self.module.types.others[id];
                format!(
                    "type<{}{}>",
                    self.operation(*op, args),
                    self.decorations(decorations)
                )
            }
        }
    }

    fn constant(&self, id: ConstId) -> String {
        let Const { ty, kind } = &self.module.consts[id];
        let inner = match kind {
            ConstKind::Scalar(bits) => {
                return number(Number::new(ty.component().unwrap_or(Scalar::U64), *bits));
            }
            ConstKind::Spec { .. } => return self.specs[id].clone(),
            ConstKind::Composite(parts) | ConstKind::SpecComposite(parts) => {
                list(parts, |&part| self.constant(part))
            }
            ConstKind::Null => "null".into(),
            ConstKind::Undef => "undef".into(),
            ConstKind::SpecOp(op, args) | ConstKind::Other(op, args) => self.operation(*op, args),
        };
        format!("{}({inner})", self.ty(*ty))
    }

    fn value(&self, value: Value) -> String {
        match value {
            Value::Inst(id) if self.values[id].is_empty() => format!("%undefined.{}", id.index()),
            Value::Inst(id) => self.values[id].clone(),
            Value::Global(id) => self.globals[id].clone(),
            Value::Const(id) => self.constant(id),
        }
    }

    fn operands(&self, grammar: &'static [(Kind, Quantifier)], args: &[Operand]) -> String {
        let mut kinds = OperandKinds::new(grammar);
        list(args, |&arg| match (arg, kinds.next()) {
            (Operand::Literal(word), kind) => {
                for &kind in kind.iter().filter(|kind| kind.category() != Category::Id) {
                    kinds.saw(kind, word);
                }
                kind.and_then(|kind| kind.spell(word))
                    .unwrap_or_else(|| format!("#{word}"))
            }
            (Operand::Value(value), _) => self.value(value),
            (Operand::Type(ty), _) => self.ty(ty),
            (Operand::Text(text), _) => quote(&self.module.names[text]),
            (Operand::String(text), _) => format!("@{}!", quote(&self.module.names[text])),
            (Operand::Func(id), _) => self.functions[id].clone(),
        })
    }

    fn operation(&self, op: Op, args: &[Operand]) -> String {
        op_name(op)
            + &around(
                " ",
                &self.operands(op.info().map_or(&[], |info| info.inputs()), args),
                "",
            )
    }

    fn attribute(&self, kind: Kind, value: u32, args: &[Operand]) -> String {
        let row = kind.enumerant(value);
        let args = self.operands(row.map_or(&[], |row| row.parameters), args);
        format!(
            " +{}{}",
            row.map_or(value.to_string(), |row| row.name.into()),
            around("(", &args, ")")
        )
    }

    fn decorations(&self, decorations: &Decorations) -> String {
        decorations
            .0
            .iter()
            .map(|each| self.attribute(Kind::Decoration, each.kind.0, &each.args))
            .collect()
    }

    fn declarations(&mut self) {
        let module = self.module;
        for atom in module.header.declared.iter() {
            self.line(0, format!("declare {atom}"));
        }
        if let Some(model) = &module.header.memory_model {
            self.line(0, format!("memory_model {model:?}"));
        }
        for (id, Const { ty, kind }) in module.consts.items().iter() {
            if let (
                &ConstKind::Spec {
                    id: spec_id,
                    default,
                    ..
                },
                Some(scalar),
            ) = (kind, ty.component())
            {
                let spec_id = spec_id.map_or(String::new(), |n| {
                    format!(" +{:?}(#{n})", Decoration::SpecId)
                });
                self.line(
                    0,
                    format!(
                        "spec {} = {}{spec_id}",
                        self.specs[id],
                        number(Number::new(scalar, default))
                    ),
                );
            }
        }
        for (
            id,
            Struct {
                members,
                decorations,
                ..
            },
        ) in module.types.structs.iter()
        {
            let members = list(members.iter().enumerate(), |(index, member)| {
                let name = member
                    .name
                    .map_or(index.to_string(), |name| spell(&module.names[name]));
                format!(
                    "{name}: {}{}",
                    self.ty(member.ty),
                    self.decorations(&member.decorations)
                )
            });
            self.line(
                0,
                format!(
                    "struct {}{} {{ {members} }}",
                    self.structs[id],
                    self.decorations(decorations)
                ),
            );
        }
        for (id, global) in module.globals.iter() {
            let initializer = global.initializer.map_or(String::new(), |value| {
                format!(" = {}", self.constant(value))
            });
            let kept = if global.kept { " kept" } else { "" };
            let decorations = self.decorations(&global.decorations);
            self.line(
                0,
                format!(
                    "global {}: {}{initializer}{kept}{decorations}",
                    self.globals[id],
                    self.ty(global.ty)
                ),
            );
        }
        for EntryPoint {
            name,
            model,
            function,
            modes,
            workgroup_size,
            interface,
            ..
        } in &module.entry_points
        {
            let size = around(
                " size(",
                &list(workgroup_size.iter().flatten(), |&id| self.constant(id)),
                ")",
            );
            let interface = around(
                " interface(",
                &list(interface, |&id| self.globals[id].clone()),
                ")",
            );
            let mode = |mode: &Attribute<ExecutionMode>| {
                self.attribute(Kind::ExecutionMode, mode.kind.0, &mode.args)
            };
            let name = quote(&module.names[*name]);
            let modes = modes.0.iter().map(mode).collect::<String>();
            self.line(
                0,
                format!(
                    "entry {model:?} {name} {}{size}{interface}{modes}",
                    self.functions[*function]
                ),
            );
        }
    }

    /// `%name: type +decorations`, with the type that is given.
    fn definition(&mut self, func: &Function, id: InstId, ty: Type) -> String {
        let inst = &func.insts[id];
        self.values[id] = match (self.raw_ids, inst.name) {
            (true, Some(name)) => format!("%{}.{}", spell(&self.module.names[name]), id.index()),
            (true, None) => format!("%{}", id.index()),
            (false, name) => self.locals.name(self.module, '%', name),
        };
        let flags = Flags::DECORATIONS
            .iter()
            .filter(|(flag, _)| inst.flags.has(*flag));
        let others = func
            .inst_decorations
            .iter()
            .filter(|(owner, _)| *owner == id);
        let marks = flags
            .map(|(_, kind)| format!(" +{kind:?}"))
            .chain(others.map(|(_, all)| self.decorations(all)));
        format!(
            "{}: {}{}",
            self.values[id],
            self.ty(ty),
            marks.collect::<String>()
        )
    }

    fn params(&mut self, func: &Function, params: &[InstId]) -> String {
        list(params, |&id| {
            let initial = around(
                " = ",
                &list(func.insts[id].values(), |value| self.value(value)),
                "",
            );
            self.definition(func, id, func.insts[id].ty) + &initial
        })
    }

    fn function(&mut self, name: &str, func: &Function) {
        (self.values, self.locals, self.far) = Default::default();
        let regions = func.live_regions();
        for id in regions
            .iter()
            .flat_map(|&region| func.constructs_in(region))
        {
            let arms = &func.constructs[id].arms;
            let near = |target| {
                target == Target::After(id) || arms.iter().any(|&arm| target == Target::Enter(arm))
            };
            self.far.extend(
                arms.iter()
                    .map(|&arm| func.regions[arm].exit.target)
                    .filter(|&target| !near(target)),
            );
        }
        let params = if regions.is_empty() {
            String::new()
        } else {
            self.params(func, func.params())
        };
        let result = if func.result == Type::VOID {
            String::new()
        } else {
            format!(" -> {}", self.ty(func.result))
        };
        let control = if func.control.0 == 0 {
            String::new()
        } else {
            format!(" control(#{})", func.control.0)
        };
        let head = format!(
            "fn {name}({params}){result}{control}{}",
            self.decorations(&func.decorations)
        );
        if regions.is_empty() {
            return self.line(0, head);
        }
        self.line(0, head + " {");
        for &local in &func.locals {
            let ty = self
                .module
                .types
                .as_pointer(func.insts[local].ty)
                .map_or(Type::VOID, |(_, ty)| ty);
            let text = format!("var {}", self.definition(func, local, ty));
            self.line(1, text);
        }
        self.region(func, func.body(), 1);
        self.line(0, "}".into());
    }

    fn region(&mut self, func: &Function, id: RegionId, depth: usize) {
        for &node in &func.regions[id].nodes {
            match node {
                Node::Construct(id) => self.construct(func, id, depth),
                Node::Inst(id) => {
                    let inst = &func.insts[id];
                    let operation = self.operation(inst.op, &inst.args);
                    let result =
                        (inst.ty != Type::VOID).then(|| self.definition(func, id, inst.ty) + " = ");
                    self.line(depth, result.unwrap_or_default() + &operation);
                }
            }
        }
        let Exit { target, args } = &func.regions[id].exit;
        let owner = self.open.iter().rposition(|&(id, _)| match *target {
            Target::Enter(arm) => func.constructs[id].arms.contains(&arm),
            _ => *target == Target::After(id),
        });
        let construct = owner.map(|owner| &func.constructs[self.open[owner].0]);
        let is_loop =
            construct.is_some_and(|construct| matches!(construct.kind, ConstructKind::Loop));
        let word = match (*target, construct) {
            (Target::Return, _) => "return",
            (Target::Unreachable, _) => "unreachable",
            (_, None) => "stray",
            (Target::After(_), _) => "break",
            (Target::Enter(_), _) if !is_loop => "fall",
            (Target::Enter(arm), Some(construct)) => {
                ["continue", "repeat"][usize::from(arm == construct.arms[0])]
            }
        };
        let label = owner
            .filter(|&owner| owner + 1 < self.open.len())
            .map_or("", |owner| &self.open[owner].1);
        let text = format!(
            "{word}{label}{}",
            around(" ", &list(args, |&value| self.value(value)), "")
        );
        if is_loop
            || text
                != if self.open.is_empty() {
                    "return"
                } else {
                    "break"
                }
        {
            self.line(depth, text);
        }
    }

    fn construct(&mut self, func: &Function, id: ConstructId, depth: usize) {
        let Construct {
            kind,
            arms,
            results,
            control,
            ..
        } = &func.constructs[id];
        let mut targets = arms
            .iter()
            .map(|&arm| Target::Enter(arm))
            .chain([Target::After(id)]);
        let outer = self
            .open
            .iter()
            .filter(|(_, label)| !label.is_empty())
            .count();
        let label = if targets.any(|target| self.far.contains(&target)) {
            format!(
                " '{}{}",
                char::from(b'a' + (outer % 26) as u8),
                "_".repeat(outer / 26)
            )
        } else {
            String::new()
        };
        let (word, second) = match kind {
            ConstructKind::Block => ("block", ""),
            ConstructKind::If(_) => ("if", "else"),
            ConstructKind::Loop => ("loop", "continuing"),
            ConstructKind::Switch(..) => ("switch", ""),
        };
        let results = around("", &self.params(func, results), " = ");
        let selector = kind
            .selector()
            .map_or(String::new(), |value| format!(" {}", self.value(value)));
        let control = if control[..] == [0] {
            String::new()
        } else {
            list(control, |word| format!("#{word}"))
        };
        let head = format!(
            "{results}{word}{label}{}{selector}",
            around(" control(", &control, ")")
        );
        self.open.push((id, label));
        if let ConstructKind::Switch(_, cases) = kind {
            self.line(depth, head + " {");
            for (case, &arm) in cases.iter().zip(arms) {
                let values = case
                    .values
                    .iter()
                    .map(u64::to_string)
                    .chain(case.is_default.then(|| "default".into()));
                self.arm(
                    func,
                    arm,
                    format!("case {}", list(values, |text| text)),
                    depth + 1,
                );
                self.line(depth + 1, "}".into());
            }
        } else {
            self.arm(func, arms[0], head, depth);
            for &arm in &arms[1..] {
                let Region { nodes, exit, .. } = &func.regions[arm];
                if second != "else"
                    || !nodes.is_empty()
                    || exit.target != Target::After(id)
                    || !exit.args.is_empty()
                {
                    self.arm(func, arm, format!("}} {second}"), depth);
                }
            }
        }
        self.line(depth, "}".into());
        self.open.pop();
    }

    fn arm(&mut self, func: &Function, arm: RegionId, head: String, depth: usize) {
        let params = around(" (", &self.params(func, &func.regions[arm].params), ")");
        self.line(depth, format!("{head}{params} {{"));
        self.region(func, arm, depth + 1);
    }
}
