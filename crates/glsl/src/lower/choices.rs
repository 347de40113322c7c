//! Lowers only what a selection chose, and records what the source demands of its target on the way.

use glisten_base::{Code, Note, Span};
use glisten_caps::{Choice, Requirement};
use glisten_grammar::{ImageFormat, StorageClass};
use glisten_ir::{self as ir, Demand, DemandKind, FuncId, Module, Scalar, Target};

use super::{Lowering, Shared};
use crate::tree::*;

fn note(span: Span, message: impl Into<String>) -> Note {
    Note {
        span,
        message: message.into(),
    }
}

impl Shared<'_> {
    /// What was chosen, if anything was, and what that demands of `function` at `span`.
    fn outcome(
        &self,
        id: ChoiceId,
        function: FuncId,
        span: Span,
    ) -> (Option<Definition>, Option<Demand>) {
        let Alternatives {
            subject,
            labels,
            default,
        } = &self.program.capabilities.choices[id];
        let (definition, kind, notes) = match self.options.selection[id] {
            Choice::Default => return (*default, None),
            Choice::Label(index) => {
                let Label {
                    requirement,
                    span,
                    definition,
                } = labels[index].clone();
                (
                    Some(definition),
                    DemandKind::Requirement(requirement),
                    vec![note(span, "this is the nearest choice")],
                )
            }
            Choice::Tie(a, b) => {
                let notes = [a, b].map(|index| note(labels[index].span, "one of the two"));
                (
                    None,
                    DemandKind::Tie([a, b].map(|index| labels[index].requirement.clone())),
                    notes.into(),
                )
            }
            Choice::Nothing => {
                let any = Requirement::any(labels.iter().map(|label| label.requirement.clone()));
                (None, DemandKind::Requirement(any), Vec::new())
            }
        };
        (
            definition,
            Some(Demand {
                function,
                span,
                subject: subject.clone(),
                kind,
                notes,
            }),
        )
    }

    /// The definition that stands for a function, and what choosing it demands of `caller`.
    fn definition(
        &self,
        id: FunctionId,
        caller: FuncId,
        span: Span,
    ) -> (Option<Definition>, Option<Demand>) {
        match self.program.capabilities.choice_of.get(&id) {
            Some(&choice) => self.outcome(choice, caller, span),
            None => (Some(Definition::Body(id)), None),
        }
    }

    /// The functions whose promises bind `definition`. Those on a general body are for that body alone.
    fn promisers(
        &self,
        id: FunctionId,
        definition: Option<Definition>,
    ) -> impl Iterator<Item = FunctionId> + use<> {
        let other = match definition {
            Some(Definition::Body(body)) if body != id => Some(body),
            _ => None,
        };
        let is_bound = other.is_none() || self.program.functions[id].body.is_none();
        is_bound.then_some(id).into_iter().chain(other)
    }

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

    /// Lowers a function as if something called it, and records its promise or the lack of one.
    pub(super) fn add_root(&mut self, module: &mut Module, id: FunctionId) {
        let program = self.program;
        let function = &self.program.functions[id];
        let (definition, demand) = self.definition(id, module.functions.next_id(), function.span);
        let is_bound = self.promisers(id, definition).any(|it| it == id);
        let promise = if is_bound {
            program.capabilities.promises.get(&id)
        } else {
            None
        };
        let root = match definition {
            Some(Definition::Body(body)) => self.function_for_any_caller(module, body),
            _ => module.functions.push(ir::Function {
                name: Some(function.name),
                span: function.span,
                ..Default::default()
            }),
        };
        module.header.demands.extend(demand.map(|demand| Demand {
            function: root,
            ..demand
        }));
        let span = promise.map_or(function.span, |promise| promise.1);
        let subject = format!("`{}`", program.name(function.name));
        let kind = DemandKind::Root(function.span, promise.map(|promise| promise.0.clone()));
        module.header.demands.push(Demand {
            function: root,
            span,
            subject,
            kind,
            notes: Vec::new(),
        });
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
    fn demand(&mut self, demand: Option<Demand>) {
        if self.b.region().is_some() {
            self.b.module.header.demands.extend(demand);
        }
    }

    pub(super) fn stage_limit(&mut self, limit: &StageLimit) {
        let subject = limit.subject.clone();
        let kind = DemandKind::Requirement(Requirement::stages(limit.stages));
        self.demand(Some(Demand {
            function: self.shared.current,
            span: limit.span,
            subject,
            kind,
            notes: Vec::new(),
        }));
    }

    /// The chosen case, in a block that `break` leaves.
    pub(super) fn choice(&mut self, id: ChoiceId, cases: &[Vec<Stmt>], span: Span) {
        let (definition, demand) = self.shared.outcome(id, self.shared.current, span);
        self.demand(demand);
        let Some(Definition::Case(index)) = definition else {
            return;
        };
        self.b.span = span;
        let draft = self.b.draft();
        let outer = std::mem::replace(&mut self.break_to, Target::After(draft.block));
        self.statements(&cases[index]);
        if self.b.arrivals(self.break_to) == 0 {
            self.b.dissolve(draft);
        } else {
            self.b.keep(draft);
            self.b.exit(self.break_to, &[]);
            self.b.close();
        }
        self.break_to = outer;
    }

    /// The opcode of a `__target_intrinsic` is the user's word, so its types are checked here.
    pub(super) fn target_opcode(
        &mut self,
        function: &Function,
        op: ir::Op,
        args: &[ExprId],
    ) -> Option<ir::Value> {
        let value = self.opcode(function, op, ir::Operands::new(), args);
        let made = self
            .b
            .func
            .insts
            .values()
            .next_back()
            .filter(|inst| inst.op == op);
        if made.is_some_and(|inst| !ir::is_well_typed(self.b.module, &self.b.func, inst)) {
            let error = Code::Argument.error(
                self.b.span,
                format!(
                    "`Op{op:?}` does not take the types of `{}`",
                    self.program.name(function.name)
                ),
            );
            self.shared
                .diagnostics
                .push(error.note(function.span, "the intrinsic is declared here"));
        }
        value
    }

    /// What a call at `span` stands for. If nothing does, that is demanded, and the call is an empty template.
    #[inline]
    pub(super) fn callee(&mut self, id: FunctionId, span: Span) -> Definition {
        let capabilities = &self.program.capabilities;
        if capabilities.choices.is_empty() && capabilities.promises.is_empty() {
            return Definition::Body(id);
        }
        let function = self.shared.current;
        let (definition, demand) = self.shared.definition(id, self.shared.current, span);
        self.demand(demand);
        for (requirement, place) in self
            .shared
            .promisers(id, definition)
            .filter_map(|id| capabilities.promises.get(&id))
        {
            let subject = format!("`{}`", self.program.name(self.program.functions[id].name));
            let notes = vec![note(
                *place,
                format!("{subject} declares its requirement here"),
            )];
            self.demand(Some(Demand {
                function,
                span,
                subject,
                kind: DemandKind::Declaration(requirement.clone()),
                notes,
            }));
        }
        definition.unwrap_or_else(|| Definition::Template(self.b.module.names.intern("")))
    }
}
