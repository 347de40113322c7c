//! From IR to GLSL, HLSL, MSL or WGSL.
//!
//! The capability check has passed by then. What only a whole shader can show, such as a layout that the
//! language cannot declare, is found here, and `check` comes here too so that the two agree.

use glisten_base::{Code, Diagnostic, Severity, Span};
use glisten_caps::{AtomSet, Client, Vocabulary};
use glisten_emit::{Api, Language, Output, Refusal};
use glisten_ir::{FuncId, Module};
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
    let options = Options::default().emitting(language, profile, entry);
    let output = glisten_emit::emit(module.clone(), &options).ok()?;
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

impl Options {
    /// `None` unless the module has been checked for a source language.
    pub(crate) fn for_emitting(
        &self,
        module: &Module,
        entry: usize,
    ) -> Option<glisten_emit::Options> {
        let profile = module.header.profile?;
        Some(self.emitting(Language::of(&profile)?, profile, entry))
    }

    fn emitting(
        &self,
        language: Language,
        profile: AtomSet,
        entry: usize,
    ) -> glisten_emit::Options {
        glisten_emit::Options {
            language,
            profile,
            entry,
            depth: self.clip_depth,
            runner: self.runner.clone(),
            source_api: match self.client() {
                Client::Vulkan { .. } => Api::Vulkan,
                Client::OpenGl => Api::OpenGl,
            },
            slots: self.slots.clone(),
            patch_size: self.patch_size,
        }
    }
}

fn inexpressible(target: &str, what: &str, advice: Option<&str>) -> String {
    match advice {
        Some(advice) => format!("{target} has no way to express {what}; {advice}"),
        None => format!("{target} has no way to express {what}"),
    }
}

pub(crate) fn refused(target: &str, refusal: &Refusal) -> Diagnostic {
    Code::Inexpressible.error(
        refusal.span,
        inexpressible(target, &refusal.what, refusal.advice),
    )
}

/// Adds the calls that lead from an entry point to a diagnostic's place.
pub(crate) fn trace(module: &Module, entry: usize, diagnostic: Diagnostic) -> Diagnostic {
    let chains = Chains::from(module, module.entry_points[entry].function, |_, _| true);
    let span = diagnostic.span;
    let holds_it = |&id: &FuncId| {
        let mut insts = module.functions[id].insts.values();
        !span.is_none() && insts.any(|inst| inst.span == span)
    };
    let site = Site {
        function: chains.functions().find(holds_it),
        span,
        global: None,
    };
    chains.trace(diagnostic, site)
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
        match glisten_emit::emit(module.clone(), &options.for_emitting(module, entry)?) {
            Ok(output) => Some(self.text_of(module, entry, output, found)),
            Err(refusal) => {
                found.push(trace(module, entry, refused(&self.name, &refusal)));
                None
            }
        }
    }

    /// Reports what an output needs beyond the profile, and what it has lost.
    pub fn text_of(
        &self,
        module: &Module,
        entry: usize,
        output: Output,
        found: &mut Vec<Diagnostic>,
    ) -> String {
        for upgrade in &output.upgrades {
            if let Some((severity, message)) = self.lacking(&upgrade.missing, &upgrade.what, "") {
                let diagnostic = Code::Capability.diagnostic(severity, upgrade.span, message);
                found.push(trace(module, entry, diagnostic));
            }
        }
        for loss in &output.losses {
            let severity = if loss.changes_results {
                Severity::Error
            } else {
                Severity::Warning
            };
            let message = inexpressible(&self.name, &loss.what, Some(loss.advice));
            let diagnostic = Code::Inexpressible.diagnostic(severity, loss.span, message);
            found.push(trace(module, entry, diagnostic));
        }
        output.text
    }
}
