//! The lints: their names, which are on where, and their messages.

use glisten_base::{Diagnostic, HashMap, Note, Sources, Span};
use glisten_caps::{Client, Stage};
use glisten_glsl::{LintPragma, nearest};
use glisten_ir::analysis::uniformity::{
    Cause, Divergence, Fault, Finding, State, Step, divergence,
};
use glisten_ir::{Flags, Module, Op, Value};

use crate::binding_conflicts::binding_conflicts;
use crate::fit::{called_name, function_name, global_name};
use crate::{Compilation, Options};

macro_rules! lints {
    ($($lint:ident $name:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        enum Lint { $($lint),* }

        const NAMES: &[&str] = &[$($name),*];
    };
}

lints! {
    MissingNonUniform "missing-nonuniform";
    DivergentBarrier "divergent-barrier";
    DivergentDerivative "divergent-derivative";
    Uninitialized "uninitialized";
    MaybeUninitialized "maybe-uninitialized";
    BindingConflict "binding-conflict";
}

impl Lint {
    fn mark(self, mut warning: Diagnostic) -> Diagnostic {
        let name = NAMES[self as usize];
        warning.message += &format!(" [-W{name}]");
        warning.lint = Some(name);
        warning
    }
}

/// Which lints the flags turn on or off. One that is named keeps its setting, wherever `all` stands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lints {
    all: Option<bool>,
    named: [Option<bool>; NAMES.len()],
}

impl Lints {
    /// Carries out `all` or a lint's name, either of which may follow `no-`.
    pub fn apply(&mut self, flag: &str) -> Result<(), String> {
        let (name, is_on) = flag
            .strip_prefix("no-")
            .map_or((flag, true), |name| (name, false));
        *self.setting(name)? = Some(is_on);
        Ok(())
    }

    /// With every lint on that no flag has turned off.
    #[must_use]
    pub fn on_by_default(self) -> Lints {
        Lints {
            all: self.all.or(Some(true)),
            ..self
        }
    }

    fn setting(&mut self, name: &str) -> Result<&mut Option<bool>, String> {
        match NAMES.iter().position(|&known| known == name) {
            Some(index) => Ok(&mut self.named[index]),
            None if name == "all" => Ok(&mut self.all),
            None => Err(match nearest(name, NAMES.iter().copied()) {
                Some(near) => format!("there is no lint `{name}`; did you mean `{near}`?"),
                None => format!("there is no lint `{name}`, only {}", NAMES.join(", ")),
            }),
        }
    }

    fn is_on(&self, index: usize) -> bool {
        // In real shaders, nearly all that this one finds is set on every path that can be taken.
        let is_in_all = index != Lint::MaybeUninitialized as usize;
        self.named[index]
            .or(self.all.filter(|_| is_in_all))
            .unwrap_or(false)
    }

    /// Whether a lint is on at a place. A pragma can turn back on only what the flags have on.
    fn is_on_at(&self, lint: Lint, span: Span, pragmas: &[LintPragma], sources: &Sources) -> bool {
        let applies = |pragma: &&LintPragma| {
            ["all", NAMES[lint as usize]].contains(&&pragma.name[..])
                && sources.reading_order(pragma.span) <= sources.reading_order(span)
        };
        self.is_on(lint as usize)
            && pragmas
                .iter()
                .rfind(applies)
                .is_none_or(|pragma| pragma.is_on)
    }
}

impl Compilation {
    /// Decorates divergent descriptors and reports lints, as far as the options ask for either.
    pub(crate) fn lint(&mut self, module: &mut Module, pragmas: &[LintPragma], options: &Options) {
        let lints = options.lints;
        let mut found = Vec::new();
        if !options.auto_non_uniform && !(0..NAMES.len()).any(|index| lints.is_on(index)) {
            return;
        }
        let unknown = |pragma: &LintPragma| {
            Some(Diagnostic::warning(
                pragma.span,
                Lints::default().setting(&pragma.name).err()?,
            ))
        };
        found.extend(pragmas.iter().filter_map(unknown));
        for index in 0..module.entry_points.len() {
            // OpenGL numbers each kind of resource by itself.
            if options.client() != Client::OpenGl {
                for conflict in binding_conflicts(module, &module.entry_points[index]) {
                    if lints.is_on_at(Lint::BindingConflict, conflict.span, pragmas, &self.sources)
                    {
                        found.push(Lint::BindingConflict.mark(conflict));
                    }
                }
            }
            let result = divergence(module, &module.entry_points[index]);
            let stage = module.entry_points[index].stage;
            let mut barriers = HashMap::default();
            for finding in &result.findings {
                let (lint, message) = describe(module, finding, &result, &self.sources);
                // The barriers of a patch have their own rule, in the front end.
                let is_moot = (lint == Lint::MissingNonUniform && options.auto_non_uniform)
                    || (lint == Lint::DivergentBarrier && stage == Stage::TessControl);
                // Another stage's built-in is never set, and has an error of its own.
                let is_foreign = matches!(finding.fault, Fault::Uninitialized { name: Some(name), .. } if module.names[name].starts_with("gl_"));
                if is_moot
                    || is_foreign
                    || !lints.is_on_at(lint, finding.span, pragmas, &self.sources)
                {
                    continue;
                }
                // One branch can put every later barrier of a kernel at fault, and is fixed once.
                let branch = finding
                    .causes
                    .iter()
                    .rfind(|cause| cause.step == Step::Branch)
                    .filter(|cause| lint == Lint::DivergentBarrier && !cause.span.is_none());
                match branch
                    .map(|cause| *barriers.entry(cause.span).or_insert(found.len()))
                    .and_then(|first| found.get_mut(first))
                {
                    Some(first) => first.notes.push(Note {
                        span: finding.span,
                        message: "the same holds for this barrier".into(),
                    }),
                    None => found.push(warning(module, finding, lint, &message, &self.sources)),
                }
            }
            if options.auto_non_uniform {
                for (function, inst) in result.non_uniform {
                    module.functions[function].insts[inst].flags |= Flags::NON_UNIFORM;
                }
            }
        }
        found.sort_by_cached_key(|warning| self.sources.reading_order(warning.span));
        // A compound assignment accesses its descriptor twice.
        found.dedup_by(|a, b| !a.span.is_none() && (a.span, a.lint) == (b.span, b.lint));
        self.diagnostics.extend(found);
    }
}

fn describe(
    module: &Module,
    finding: &Finding,
    all: &Divergence,
    sources: &Sources,
) -> (Lint, String) {
    let call = |op: Op| {
        called_name(sources, finding.span)
            .map_or_else(|| format!("`Op{op:?}`"), |name| format!("`{name}`"))
    };
    match finding.fault {
        Fault::Undecorated(handle) => {
            let func = &module.functions[finding.function];
            let diverges = |part: &Value| {
                part.as_inst()
                    .is_some_and(|id| all.non_uniform.contains(&(finding.function, id)))
            };
            let makers = std::iter::successors(Some(Value::Inst(handle)), |value| {
                let maker = &func.insts[value.as_inst()?];
                let blamed = maker
                    .values()
                    .find(diverges)
                    .filter(|_| maker.op == Op::SampledImage);
                blamed.or(maker.values().next())
            });
            let array = makers.last().map_or(String::new(), |root| match root {
                Value::Global(id)
                    if matches!(
                        module.types.kind(module.global_type(id)),
                        glisten_ir::TypeKind::Array { .. }
                    ) =>
                {
                    format!(" from {}", global_name(module, id))
                }
                _ => String::new(),
            });
            let is_marked = func.insts[handle]
                .values()
                .filter_map(Value::as_inst)
                .any(|part| func.insts[part].flags.has(Flags::NON_UNIFORM));
            let message = if is_marked && func.insts[handle].op == Op::SampledImage {
                format!(
                    "the sampled image{array} lacks NonUniform, although a part of it has it; with glslang, put `nonuniformEXT` around the constructor"
                )
            } else {
                format!(
                    "the descriptor{array} can differ between invocations, but its index lacks `nonuniformEXT` (NonUniform)"
                )
            };
            (Lint::MissingNonUniform, message)
        }
        Fault::NoResult => {
            let name = function_name(module, finding.function);
            (
                Lint::Uninitialized,
                format!("{name} can reach its end without returning a value"),
            )
        }
        Fault::Barrier => (
            Lint::DivergentBarrier,
            "this barrier is in divergent control flow: part of the workgroup may not reach it"
                .into(),
        ),
        Fault::Derivative(op) => {
            let what = if (Op::DPdx..=Op::FwidthCoarse).contains(&op) {
                "a derivative"
            } else {
                "its level of detail from derivatives"
            };
            (
                Lint::DivergentDerivative,
                format!(
                    "{} takes {what} in divergent control flow, where part of the quad may be missing",
                    call(op)
                ),
            )
        }
        Fault::Uninitialized {
            name,
            state,
            is_whole,
        } => {
            let name = name.map_or("a variable".into(), |name| {
                format!("`{}`", &module.names[name])
            });
            let (lint, predicate) = match state {
                State::Maybe => (
                    Lint::MaybeUninitialized,
                    "may be uninitialized when it is read here",
                ),
                State::Skipped => (
                    Lint::Uninitialized,
                    "is uninitialized here if the `if` that sets it is not taken",
                ),
                State::AfterFirstIteration => (
                    Lint::Uninitialized,
                    "is uninitialized when the first iteration reads it here",
                ),
                _ => (Lint::Uninitialized, "is uninitialized when it is read here"),
            };
            (
                lint,
                format!(
                    "{}{name} {predicate}",
                    if is_whole { "" } else { "part of " }
                ),
            )
        }
    }
}

fn warning(
    module: &Module,
    finding: &Finding,
    lint: Lint,
    message: &str,
    sources: &Sources,
) -> Diagnostic {
    let place = if finding.span.is_none() {
        format!("in {}, ", function_name(module, finding.function))
    } else {
        String::new()
    };
    let mut warning = lint.mark(Diagnostic::warning(finding.span, place + message));
    for &(caller, callee, span) in &finding.calls {
        warning = warning.note(
            span,
            format!(
                "{} calls {} here",
                function_name(module, caller),
                function_name(module, callee)
            ),
        );
    }
    finding.causes.iter().fold(warning, |warning, cause| {
        warning.note(cause.span, explain(module, cause, sources))
    })
}

fn explain(module: &Module, cause: &Cause, sources: &Sources) -> String {
    match cause.step {
        Step::Read(Some(global)) => format!(
            "the divergence starts at {}, which differs between invocations",
            global_name(module, global)
        ),
        Step::Read(None) => {
            "the divergence starts at this read, whose memory differs between invocations".into()
        }
        Step::Result(op) => {
            let name =
                called_name(sources, cause.span).map_or_else(|| format!("Op{op:?}"), String::from);
            format!("the divergence starts at `{name}`, whose result differs between invocations")
        }
        Step::Assigned(name) => format!("`{}` gets a divergent value here", &module.names[name]),
        Step::Passed(Some(name)) => format!(
            "a divergent value is passed as `{}` here",
            &module.names[name]
        ),
        Step::Passed(None) => "a divergent value is passed here".into(),
        Step::Branch => "invocations go different ways on this condition".into(),
    }
}
