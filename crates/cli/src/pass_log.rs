//! `--print-ir-after` and `--time-passes`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use glisten_base::unpoisoned;
use glisten_ir::Module;
use glisten_ir::passes::{Observer, Runner};

use crate::report::print_error;

/// What the flags ask for.
#[derive(Clone, Debug, Default)]
pub struct PassFlags {
    /// Names of passes, or `all`.
    pub print_after: Vec<String>,
    pub prints_times: bool,
}

impl PassFlags {
    /// A runner that prints the IR as it goes, and the times when its last copy is dropped.
    pub fn runner(&self) -> Runner {
        if self.print_after.is_empty() && !self.prints_times {
            return Runner::default();
        }
        let log = PassLog {
            flags: self.clone(),
            steps: Mutex::default(),
        };
        Runner {
            observer: Some(Arc::new(log)),
        }
    }
}

#[derive(Debug)]
struct PassLog {
    flags: PassFlags,
    /// In the order of their first runs.
    steps: Mutex<Vec<Step>>,
}

#[derive(Debug)]
struct Step {
    name: &'static str,
    time: Duration,
    makes_ir: bool,
}

impl PassLog {
    fn update(&self, name: &'static str, change: impl FnOnce(&mut Step)) {
        let mut steps = unpoisoned(self.steps.lock());
        let index = steps
            .iter()
            .position(|step| step.name == name)
            .unwrap_or(steps.len());
        if index == steps.len() {
            steps.push(Step {
                name,
                time: Duration::ZERO,
                makes_ir: false,
            });
        }
        change(&mut steps[index]);
    }
}

impl Observer for PassLog {
    fn took(&self, name: &'static str, time: Duration) {
        self.update(name, |step| step.time += time);
    }

    fn made(&self, name: &'static str, module: &Module) {
        self.update(name, |step| step.makes_ir = true);
        if self
            .flags
            .print_after
            .iter()
            .any(|wanted| wanted == name || wanted == "all")
        {
            print_error(&format!("// ---- after {name}\n{module}"));
        }
    }
}

impl Drop for PassLog {
    fn drop(&mut self) {
        let steps = unpoisoned(self.steps.get_mut());
        let passes: Vec<_> = steps
            .iter()
            .filter(|step| step.makes_ir)
            .map(|step| step.name)
            .collect();
        let mut text = String::new();
        for wanted in &self.flags.print_after {
            if wanted != "all" && !passes.is_empty() && !passes.contains(&wanted.as_str()) {
                text += &format!(
                    "glisten: warning: no pass `{wanted}` ran, only {}\n",
                    passes.join(", ")
                );
            }
        }
        if self.flags.prints_times {
            for step in steps.iter() {
                text += &format!("{:9.3} ms  {}\n", step.time.as_secs_f64() * 1e3, step.name);
            }
        }
        print_error(&text);
    }
}
