//! Runs every pass of every pipeline, so that each is validated in a debug build and can be watched.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::Module;
use crate::validate::{validate_code, validate_flow};

/// Is told of each step of a pipeline.
pub trait Observer: Debug + Send + Sync {
    fn took(&self, step: &'static str, time: Duration);
    fn made(&self, step: &'static str, module: &Module);
}

#[derive(Clone, Debug, Default)]
pub struct Runner {
    pub observer: Option<Arc<dyn Observer>>,
}

impl Runner {
    pub fn run<R>(
        &self,
        name: &'static str,
        module: &mut Module,
        pass: impl FnOnce(&mut Module) -> R,
    ) -> R {
        let result = self.time(name, || pass(module));
        self.inspect(name, module);
        result
    }

    /// Runs a pass that may refuse the module, and then leaves it in any state.
    pub fn try_run<T, E>(
        &self,
        name: &'static str,
        module: &mut Module,
        pass: impl FnOnce(&mut Module) -> Result<T, E>,
    ) -> Result<T, E> {
        let result = self.time(name, || pass(module))?;
        self.inspect(name, module);
        Ok(result)
    }

    /// Runs a step that changes no module, such as parsing or an analysis.
    pub fn time<R>(&self, name: &'static str, step: impl FnOnce() -> R) -> R {
        let Some(observer) = &self.observer else {
            return step();
        };
        let start = Instant::now();
        let result = step();
        observer.took(name, start.elapsed());
        result
    }

    /// Looks at a module that a step has made or changed.
    pub fn inspect(&self, name: &'static str, module: &Module) {
        self.look(name, module, validate_code);
    }

    /// The same for a module that has a source language's types and ops, of which only the flow can be validated.
    pub fn inspect_flow(&self, name: &'static str, module: &Module) {
        self.look(name, module, validate_flow);
    }

    fn look(&self, name: &'static str, module: &Module, validate: fn(&Module) -> Vec<String>) {
        if let Some(observer) = &self.observer {
            observer.made(name, module);
        }
        if cfg!(debug_assertions) {
            let problems = validate(module);
            assert!(
                problems.is_empty(),
                "`{name}` left invalid IR:\n{}",
                problems.join("\n")
            );
        }
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;
    use crate::{Target, Value};

    #[test]
    #[should_panic = "`careless` left invalid IR"]
    fn a_pass_that_breaks_the_module_is_named() {
        let text = include_str!("../../tests/cases/promote/dynamic_index_stays.ir");
        let mut module = crate::parse(text.split("// ---- result").next().unwrap()).unwrap();
        Runner::default().run("careless", &mut module, |module| {
            for func in module.functions.values_mut() {
                let body = func.body();
                let stray = Value::Inst(func.insts.ids().next().unwrap());
                func.regions[body].exit.target = Target::Return;
                func.regions[body].exit.args.extend([stray, stray]);
            }
        });
    }
}
