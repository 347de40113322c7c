//! Lowers every case that a profile may select, and leaves the choice to the IR.

use glisten_base::{Code, Diagnostic, Span};
use glisten_caps::Requirement;
use glisten_grammar::{ImageFormat, StorageClass};
use glisten_ir::{self as ir, Case, FuncId, Module, Remark, Scalar, Target, Type, Value};

use super::{Lowering, Shared};
use crate::tree::*;

/// The IR's table of choices, which have the same ids there.
pub(super) fn table(program: &Program) -> ir::Capabilities {
    let mut table = ir::Capabilities {
        vocabulary: program.capabilities.vocabulary.clone(),
        ..ir::Capabilities::default()
    };
    for choice in program.capabilities.choices.values() {
        let labels = choice.labels.iter().map(|label| ir::Label {
            requirement: label.requirement.clone(),
            span: label.span,
        });
        table.choices.push(ir::Alternatives {
            subject: choice.subject.clone(),
            labels: labels.collect(),
            has_default: choice.default.is_some(),
        });
    }
    table
}

/// What may stand for a function: a definition for each label of its choice, and then the general one.
fn definitions(program: &Program, id: FunctionId) -> Vec<Option<Definition>> {
    let Some(&choice) = program.capabilities.choice_of.get(&id) else {
        return vec![Some(Definition::Body(id))];
    };
    let choice = &program.capabilities.choices[choice];
    let labelled = choice.labels.iter().map(|label| Some(label.definition));
    labelled.chain([choice.default]).collect()
}

fn own_promise(program: &Program, id: FunctionId) -> Option<ir::Label> {
    let (requirement, span) = program.capabilities.promises.get(&id)?.clone();
    Some(ir::Label { requirement, span })
}

/// The body of a definition of `id`, if that is a specialization.
fn specialization(id: FunctionId, definition: Option<Definition>) -> Option<FunctionId> {
    match definition {
        Some(Definition::Body(body)) if body != id => Some(body),
        _ => None,
    }
}

/// The promise of a function, if it binds a definition. One on a general body is for that body alone.
fn general_promise(
    program: &Program,
    id: FunctionId,
    definition: Option<Definition>,
) -> Option<ir::Label> {
    if specialization(id, definition).is_some() && program.functions[id].body.is_some() {
        return None;
    }
    own_promise(program, id)
}

impl Shared<'_> {
    /// The copy of a function whose opaque arguments ask least of a target.
    pub(super) fn function_for_any_caller(
        &mut self,
        module: &mut Module,
        id: FunctionId,
    ) -> FuncId {
        let program = self.program;
        let params = program.functions[id]
            .params
            .iter()
            .map(|&param| &program.vars[param]);
        let handles: Vec<_> = params
            .filter(|var| program.types.has_opaque(var.ty))
            .map(|var| any_handle(program, module, var))
            .collect();
        self.function(module, id, &handles)
    }

    /// Lowers a function as if something called it.
    pub(super) fn add_root(&mut self, module: &mut Module, id: FunctionId) {
        let program = self.program;
        let mut root = ir::Root {
            name: program.functions[id].name,
            span: program.functions[id].span,
            choice: program.capabilities.choice_of.get(&id).copied(),
            definitions: Vec::new(),
        };
        for definition in definitions(program, id) {
            let function = match definition {
                Some(Definition::Body(body)) => Some(self.function_for_any_caller(module, body)),
                _ => None,
            };
            let promise = general_promise(program, id, definition);
            root.definitions.push(ir::Definition { function, promise });
        }
        module.capabilities.get_or_insert_default().roots.push(root);
    }
}

/// The type of an opaque argument that asks least of a target.
fn any_handle(program: &Program, module: &mut Module, param: &Var) -> ir::Type {
    let element = program.types.without_arrays(param.ty);
    let format = match element
        .image()
        .filter(|image| image.kind == ImageKind::Storage)
        .map(|image| image.texel)
    {
        Some(_) if param.qualifiers.format() != ImageFormat::Unknown => param.qualifiers.format(),
        Some(Scalar::I32) => ImageFormat::R32i,
        Some(Scalar::U32) => ImageFormat::R32ui,
        Some(Scalar::F32) => ImageFormat::R32f,
        _ => ImageFormat::Unknown,
    };
    let is_local = matches!(element, Ty::Opaque(opaque) if opaque.is_local());
    let pointee = program.types.with_format(module, param.ty, format);
    module.types.pointer(
        if is_local {
            StorageClass::Function
        } else {
            StorageClass::UniformConstant
        },
        pointee,
    )
}

impl Lowering<'_, '_> {
    /// Says something of the code here: at once, or if a profile may leave this code out, to selection.
    pub fn remark(&mut self, remark: Remark) {
        if self.b.module.capabilities.is_some() {
            return self.b.remark(remark);
        }
        let header = &mut self.b.module.header;
        let error = header.heed(remark, self.shared.current, self.b.span);
        self.shared.diagnostics.extend(error);
    }

    pub fn report(&mut self, error: Diagnostic) {
        self.remark(Remark::Error(error));
    }

    pub(super) fn stage_limit(&mut self, limit: &StageLimit) {
        let outer = std::mem::replace(&mut self.b.span, limit.span);
        self.remark(Remark::Requires {
            subject: limit.subject.clone(),
            requirement: Requirement::stages(limit.stages),
        });
        self.b.span = outer;
    }

    /// `__target_switch` or `__stage_switch`, which `break` leaves.
    pub(super) fn choice(&mut self, id: ChoiceId, bodies: &[Vec<Stmt>], span: Span) {
        let choice = &self.program.capabilities.choices[id];
        let mut cases = vec![Case::default(); bodies.len()];
        for (value, label) in (0..).zip(&choice.labels) {
            if let Definition::Case(index) = label.definition {
                cases[index].values.push(value);
            }
        }
        match choice.default {
            Some(Definition::Case(index)) => cases[index].is_default = true,
            _ => cases.push(Case {
                is_default: true,
                ..Case::default()
            }),
        }
        let count = cases.len();
        self.b.span = span;
        let after = Target::After(self.b.open_target_switch(id, cases));
        let outer = std::mem::replace(&mut self.break_to, after);
        for index in 0..count {
            self.b.enter(index);
            self.statements(bodies.get(index).map_or(&[], Vec::as_slice));
            self.b.exit(after, &[]);
        }
        self.b.close();
        self.break_to = outer;
    }

    /// A call in a program that speaks of capabilities. Where the function has several definitions, it is a
    /// target switch with a call of each.
    pub(super) fn call_for_any_target(&mut self, id: FunctionId, args: &[ExprId]) -> Option<Value> {
        let program = self.program;
        let Some(&choice) = program.capabilities.choice_of.get(&id) else {
            return self.call_as_promised(id, Some(Definition::Body(id)), args);
        };
        let function = &program.functions[id];
        let known = self.evaluated.len();
        for (&arg, &param) in args.iter().zip(&function.params) {
            let param = &program.vars[param];
            let is_place = param.qualifiers.storage != Storage::In
                || param.qualifiers.has(Flag::ByReference)
                || program.types.has_opaque(param.ty);
            self.evaluate_ahead(arg, is_place);
        }
        let definitions = definitions(program, id);
        let mut cases = vec![Case::default(); definitions.len()];
        for (value, case) in cases.iter_mut().enumerate() {
            case.values.push(value as u64);
            case.is_default = value + 1 == definitions.len();
        }
        let after = Target::After(self.b.open_target_switch(choice, cases));
        for (index, definition) in definitions.into_iter().enumerate() {
            self.b.enter(index);
            let value = self.call_as_promised(id, definition, args);
            self.b.exit(after, value.as_slice());
        }
        self.b.close();
        self.evaluated.truncate(known);
        let ty = self.plain(function.result);
        (ty != Type::VOID).then(|| Value::Inst(self.b.func.add_param(after, ty, None)))
    }

    /// Each definition takes its arguments in its own manner. What is common to all is evaluated once, or
    /// nested calls would take exponential space: the value, or of a place, the indices.
    fn evaluate_ahead(&mut self, id: ExprId, is_place: bool) {
        let program = self.program;
        match program.exprs[id].kind {
            ExprKind::Const(_) | ExprKind::String(_) | ExprKind::Function(_) => {}
            ExprKind::Var(_) if is_place => {}
            ExprKind::Member(base, _) | ExprKind::Swizzle(base, _) | ExprKind::NonUniform(base)
                if is_place =>
            {
                self.evaluate_ahead(base, true)
            }
            ExprKind::Index(base, index) if is_place => {
                self.evaluate_ahead(base, true);
                self.evaluate_ahead(index, false);
            }
            ExprKind::Deref(pointer) if is_place => self.evaluate_ahead(pointer, false),
            ExprKind::Construct(parts) if is_place => {
                for &part in program.list(parts) {
                    self.evaluate_ahead(part, program.types.has_opaque(program.exprs[part].ty));
                }
            }
            _ => {
                let value = self.value(id);
                self.evaluated.push((id, value));
            }
        }
    }

    /// Calls one definition of a function, and notes the promises that the caller relies on.
    fn call_as_promised(
        &mut self,
        id: FunctionId,
        definition: Option<Definition>,
        args: &[ExprId],
    ) -> Option<Value> {
        let program = self.program;
        let function = &program.functions[id];
        let special = specialization(id, definition).and_then(|body| own_promise(program, body));
        for promise in [general_promise(program, id, definition), special]
            .into_iter()
            .flatten()
        {
            let subject = format!("`{}`", program.name(function.name));
            self.remark(Remark::Calls { subject, promise });
        }
        match definition {
            Some(Definition::Opcode(op)) => self.target_opcode(function, op, args),
            Some(definition) => self.call_definition(function, definition, args),
            // To select this is an error. An empty template keeps the lints quiet until it is reported.
            None => {
                let template = Definition::Template(self.b.module.names.intern(""));
                self.call_definition(function, template, args)
            }
        }
    }

    /// The opcode of a `__target_intrinsic` is the user's word, so its types are checked here.
    fn target_opcode(&mut self, function: &Function, op: ir::Op, args: &[ExprId]) -> Option<Value> {
        let value = self.opcode(function, op, ir::Operands::new(), args);
        let Some((id, made)) = self.b.func.insts.iter().next_back() else {
            return value;
        };
        if made.op != op || ir::is_well_typed(self.b.module, &self.b.func, made) {
            return value;
        }
        // The IR must stay valid, since a profile may never select this.
        self.b.func.insts[id].op = ir::ops::NATIVE_WRITE;
        let name = self.program.name(function.name);
        let message = format!("`Op{op:?}` does not take the types of `{name}`");
        let error = Code::Argument.error(self.b.span, message);
        self.report(error.note(function.span, "the intrinsic is declared here"));
        value
    }
}
