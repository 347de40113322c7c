//! From IR to GLSL, HLSL, MSL or WGSL.
//!
//! The capability check has passed by then. What only a whole shader can show, such as a layout that the
//! language cannot declare, is found here, and `check` comes here too so that the two agree.

use glisten_base::{Code, Diagnostic, Severity, Span};
use glisten_caps::{AtomSet, Client, Vocabulary};
use glisten_emit::{Api, Language};
use glisten_ir::Module;
use glisten_targets::uses::Site;

use crate::fit::{Chains, Goal};
use crate::{Compilation, Options};

impl Compilation {
    /// Writes a module that has been checked for a source language.
    pub fn ir_to_source(&mut self, module: Module, options: &Options) -> Option<String> {
        let entry = self.report(chosen_entry(&module, options))?;
        let module = options.optimized(module);
        let goal = self.report(Goal::of(options, Vocabulary::BUILT_IN))?;
        let text = goal.express(&module, entry, options, &mut self.diagnostics);
        self.unless_failed(text?)
    }
}

fn chosen_entry(module: &Module, options: &Options) -> Result<usize, Diagnostic> {
    let names: Vec<&str> = module
        .entry_points
        .iter()
        .map(|entry| &module.names[entry.name])
        .collect();
    let message = match (options.chosen_entry.as_deref(), &names[..]) {
        (_, []) => "the module has no entry point".into(),
        (None, [_]) => return Ok(0),
        (None, _) => format!("choose an entry point with --entry: {}", names.join(", ")),
        (Some(wanted), _) => match names.iter().position(|&name| name == wanted) {
            Some(index) => return Ok(index),
            None => format!(
                "there is no entry point '{wanted}', only: {}",
                names.join(", ")
            ),
        },
    };
    Err(Code::Usage.refusal(Span::NONE, message))
}

/// What writing an entry point takes beyond a profile that it has been checked for; `None` if nothing would do.
pub(crate) fn further_needs(module: &Module, entry: usize, profile: AtomSet) -> Option<AtomSet> {
    let Some(language) = Language::of(&profile) else {
        return Some(AtomSet::EMPTY);
    };
    let output = glisten_emit::emit(
        module.clone(),
        &glisten_emit::Options {
            language,
            profile,
            entry,
            depth: None,
            source_api: Api::Vulkan,
            runner: Default::default(),
        },
    )
    .ok()?;
    if output.losses.iter().any(|loss| loss.changes_results) {
        return None;
    }
    Some(
        output
            .upgrades
            .iter()
            .fold(AtomSet::EMPTY, |all, upgrade| all.union(&upgrade.missing)),
    )
}

impl Goal<'_> {
    /// The text of an entry point of a module that fits, if this is a source language and can express it.
    pub fn express(
        &self,
        module: &Module,
        entry: usize,
        options: &Options,
        found: &mut Vec<Diagnostic>,
    ) -> Option<String> {
        let profile = module.header.profile?;
        let options = glisten_emit::Options {
            language: Language::of(&profile)?,
            profile,
            entry,
            depth: options.clip_depth,
            runner: options.runner.clone(),
            source_api: match options.client() {
                Client::Vulkan { .. } => Api::Vulkan,
                Client::OpenGl => Api::OpenGl,
            },
        };
        let inexpressible = |what: &str, advice: Option<&str>| match advice {
            Some(advice) => format!("{} has no way to express {what}; {advice}", self.name),
            None => format!("{} has no way to express {what}", self.name),
        };
        let trace = |diagnostic: Diagnostic| {
            let chains = Chains::from(module, module.entry_points[entry].function, |_, _| true);
            let span = diagnostic.span;
            let function = chains.functions().find(|&id| {
                module.functions[id]
                    .insts
                    .values()
                    .any(|inst| inst.span == span)
            });
            chains.trace(
                diagnostic,
                Site {
                    function: if span.is_none() { None } else { function },
                    span,
                    global: None,
                },
            )
        };
        match glisten_emit::emit(module.clone(), &options) {
            Ok(output) => {
                for upgrade in &output.upgrades {
                    let reported = self.lacking(&upgrade.missing, &upgrade.what, "");
                    found.extend(reported.map(|(severity, message)| {
                        trace(Code::Capability.diagnostic(severity, upgrade.span, message))
                    }));
                }
                for loss in &output.losses {
                    let severity = if loss.changes_results {
                        Severity::Error
                    } else {
                        Severity::Warning
                    };
                    let message = inexpressible(&loss.what, Some(loss.advice));
                    found.push(trace(
                        Code::Inexpressible.diagnostic(severity, loss.span, message),
                    ));
                }
                Some(output.text)
            }
            Err(refusal) => {
                let message = inexpressible(&refusal.what, refusal.advice);
                found.push(trace(Code::Inexpressible.error(refusal.span, message)));
                None
            }
        }
    }
}
