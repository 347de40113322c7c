//! Finds the entry points and a library's exports, and adds each to the module.

use glisten_grammar::{ExecutionModel, LinkageType};
use glisten_ir::{FuncId, Inst, Node, Operand};

use super::plan::Ports;
use super::signature::Signature;
use super::*;
use crate::check::Reach;
use crate::scope::{Callee, Entity, FunctionId};
use crate::syntax::{self, Modifier};
use crate::{Reported, Vendor};

impl<'a> Checker<'a> {
    pub fn lower_entry_points(&mut self) -> Checked<()> {
        let mut outcome = Ok(());
        let mut exports = Vec::new();
        if self.options.is_library {
            for id in self.functions.all.ids() {
                let function = &self.functions.all[id];
                let syntax = function.syntax;
                if syntax.body.is_none() || function.context.instantiation.is_some() {
                    continue;
                }
                if self.attribute(&syntax.attributes, "shader").is_some() {
                    outcome = outcome.and(self.lower_entry_point(
                        id,
                        self.text(syntax.path.last.name.symbol),
                        None,
                    ));
                } else if syntax.result.modifiers.has(Modifier::Export) {
                    exports.push(id);
                }
            }
        } else {
            let name = self.options.entry.as_deref().unwrap_or("main");
            let id = self.function_named(name, Span::NONE)?;
            outcome = self.lower_entry_point(
                id,
                self.options.entry_name.as_deref().unwrap_or(name),
                None,
            );
        }
        for id in exports {
            outcome = outcome.and(self.export(id));
        }
        self.call_initializers();
        outcome
    }

    pub fn call_initializers(&mut self) {
        for entry in self.b.module.entry_points.clone() {
            for func in self.globals.initializers.clone().into_iter().rev() {
                self.surround(
                    entry.function,
                    Some((Op::FunctionCall, ir::smallvec![Operand::Func(func)])),
                    None,
                );
            }
        }
    }

    /// The function that a flag or an attribute names, perhaps through namespaces.
    pub(super) fn function_named(&mut self, name: &str, span: Span) -> Checked<FunctionId> {
        if self.is_slang() {
            return self.slang_function_named(name, span);
        }
        let mut entity = Some(Entity::Namespace(self.root));
        for part in name.split("::") {
            entity = match (entity, self.names.get(part)) {
                (Some(Entity::Namespace(scope)), Some(symbol)) => {
                    self.scopes.find_member(scope, symbol, u32::MAX)
                }
                _ => None,
            };
        }
        let overloads = match entity {
            Some(Entity::Functions(overloads)) => overloads,
            Some(Entity::Faulty) => return Err(Reported),
            _ => Default::default(),
        };
        let mut defined = Vec::new();
        for (callee, _) in overloads {
            if let Callee::Function(id) = callee
                && self.functions.all[id].syntax.body.is_some()
            {
                defined.push(id);
            }
        }
        match defined[..] {
            [only] => Ok(only),
            [] => self.fail(
                Code::Link,
                span,
                format!("the entry point `{name}` is not defined"),
            ),
            [.., last] => self.fail(
                Code::Link,
                self.functions.all[last].syntax.path.span,
                format!("the entry point `{name}` cannot be overloaded"),
            ),
        }
    }

    fn export(&mut self, id: FunctionId) -> Checked<()> {
        let name = self.functions.all[id].syntax.path.last.name;
        self.reach = Reach::Export;
        let passing = self.plain_passing(id);
        let func = self.request(id, passing);
        self.drain_queue();
        let args = ir::smallvec![
            Operand::Text(name.symbol),
            Operand::Literal(LinkageType::Export.0)
        ];
        self.b.module.functions[func]
            .decorations
            .0
            .push(ir::Attribute {
                kind: Decoration::LinkageAttributes,
                args,
            });
        if !self.globals.initializers.is_empty() {
            let message = "a library cannot export functions if it has statics whose initializers are not constant";
            return self.refuse(name.span, message);
        }
        Ok(())
    }

    fn stage_of(&mut self, syntax: &'a syntax::Function) -> Checked<Stage> {
        match self
            .options
            .stage
            .or_else(|| stated_stage(syntax, self.tree, self.names))
        {
            Some(stage) => Ok(stage),
            None => self.refuse(
                syntax.path.span,
                "this entry point names no stage that Vulkan has",
            ),
        }
    }

    pub fn lower_entry_point(
        &mut self,
        id: FunctionId,
        name: &str,
        stage: Option<Stage>,
    ) -> Checked<()> {
        let syntax = self.functions.all[id].syntax;
        self.within(self.functions.all[id].context, |this| {
            let stage = stage.map_or_else(|| this.stage_of(syntax), Ok)?;
            this.reach = Reach::Entry(stage);
            let is_grouped = matches!(stage, Stage::Compute | Stage::Task | Stage::Mesh);
            // DXC gives a lone compute shader without the attribute one thread.
            let has_size = is_grouped
                && (stage != Stage::Compute
                    || this.options.is_library
                    || this.attribute(&syntax.attributes, "numthreads").is_some());
            let size = if has_size {
                Some(this.workgroup_size(syntax)?)
            } else {
                is_grouped.then(|| [this.b.module.u32(1); 3])
            };
            let mut ports = Ports::default();
            this.interface.streams.clear();
            this.interface.workgroup_size = size;
            this.add_stated_modes(syntax, stage, &mut ports.signature.modes)?;
            let plans = this.plan_entry_point(id, stage, &mut ports)?;
            let mut caller = this.define(syntax.path.span, |this| this.call_plans(&plans));
            let name = this.b.module.names.intern(name);
            caller.name = Some(name);
            let function = this.b.module.functions.push(caller);
            this.drain_queue();

            let Signature {
                mut modes,
                variables,
                ..
            } = this.with_needs(ports.signature, function);
            if let Some(size) = size {
                this.add_derivative_mode(function, &syntax.attributes, size, &mut modes)?;
            }
            let model = match (stage, this.options.mesh_shading) {
                (Stage::Task, Vendor::Nvidia) => ExecutionModel::TaskNV,
                (Stage::Mesh, Vendor::Nvidia) => ExecutionModel::MeshNV,
                _ => stage.model(),
            };
            let is_kept = |&global: &GlobalId| {
                this.options.keeps_varyings
                    || this.b.module.globals[global].class == StorageClass::Output
            };
            let interface: Vec<GlobalId> = variables.into_iter().filter(is_kept).collect();
            for &global in &interface {
                this.b.module.globals[global].kept = true;
            }
            this.b.module.entry_points.push(ir::EntryPoint {
                name,
                stage,
                model,
                function,
                modes,
                workgroup_size: size,
                interface,
            });
            Ok(())
        })
    }

    /// Adds what the entry point's code has asked for.
    fn with_needs(&mut self, mut signature: Signature<'a>, function: FuncId) -> Signature<'a> {
        for mode in std::mem::take(&mut self.interface.needs.modes) {
            if !signature.modes.0.contains(&mode) {
                signature.modes.0.push(mode);
            }
        }
        if self.interface.needs.interlock && self.stage() == Some(Stage::Fragment) {
            let is_by_sample = signature.variables.iter().any(|&id| {
                self.b.module.globals[id]
                    .decorations
                    .has(Decoration::Sample)
            });
            let mode = if is_by_sample || signature.has(BuiltIn::SampleId) {
                ExecutionMode::SampleInterlockOrderedEXT
            } else if signature.has(BuiltIn::ShadingRateKHR) {
                ExecutionMode::ShadingRateInterlockOrderedEXT
            } else {
                ExecutionMode::PixelInterlockOrderedEXT
            };
            signature.modes.add(mode, &[]);
            self.surround(
                function,
                Some((Op::BeginInvocationInterlockEXT, ir::Operands::new())),
                Some(Op::EndInvocationInterlockEXT),
            );
        }
        signature
    }

    /// Adds instructions at the start and the end of a function that is finished.
    fn surround(&mut self, function: FuncId, first: Option<(Op, ir::Operands)>, last: Option<Op>) {
        let func = &mut self.b.module.functions[function];
        let body = func.body();
        if let Some((op, args)) = first {
            let inst = func
                .insts
                .push(Inst::new(op, ir::Type::VOID, args, func.span));
            func.regions[body].nodes.insert(0, Node::Inst(inst));
        }
        if let Some(op) = last {
            let inst = func.insts.push(Inst::new(
                op,
                ir::Type::VOID,
                ir::Operands::new(),
                func.span,
            ));
            func.regions[body].nodes.push(Node::Inst(inst));
        }
    }
}
