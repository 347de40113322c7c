//! A unit that is compiled without linking: it exports what it defines and imports the rest.

use glisten_base::Code;
use glisten_ir::{Linkage, Module};

use super::Shared;
use crate::tree::*;

impl Shared<'_> {
    /// Queues every function that has a body.
    pub(super) fn add_exports(&mut self, module: &mut Module) {
        let program = self.program;
        for (id, function) in program.functions.iter() {
            if function.body.is_some() {
                self.function_for_any_caller(module, id);
            }
        }
        for &id in &program.globals {
            let var = &program.vars[id];
            if var
                .initializer
                .is_some_and(|value| !matches!(program.exprs[value].kind, ExprKind::Const(_)))
            {
                let message = "without an entry point, nothing would run this initializer";
                self.diagnostics.push(Code::Link.error(var.span, message));
            }
        }
    }

    /// Names the lowered functions for the linker. Overloads are told apart by their parameters.
    pub(super) fn declare_linkage(&self, module: &mut Module) {
        let program = self.program;
        let mut overloads = glisten_base::HashMap::<_, u32>::default();
        for function in program.functions.values() {
            *overloads.entry(function.name).or_default() += 1;
        }
        // A function has a copy for each kind of image that it is called with. The first is exported.
        let mut copies: Vec<_> = self
            .functions
            .iter()
            .map(|(instance, &id)| (instance.0, id))
            .collect();
        copies.sort_unstable();
        copies.dedup_by_key(|copy| copy.0);
        for (source, id) in copies {
            let function = &program.functions[source];
            let mut name = program.name(function.name).to_owned();
            if overloads[&function.name] > 1 {
                let types: Vec<_> = function
                    .params
                    .iter()
                    .map(|&param| program.spell(program.vars[param].ty))
                    .collect();
                name += &format!("({})", types.join(","));
            }
            let name = module.names.intern(&name);
            let linkage = match function.body {
                None => Linkage::Import(name),
                Some(_) if program.entry.is_none() => Linkage::Export(name),
                Some(_) => continue,
            };
            linkage.decorate(&mut module.functions[id].decorations);
        }
    }
}
