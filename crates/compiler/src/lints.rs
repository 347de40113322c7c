//! The lints: their names, which are on where, and their messages.

use glisten_base::{Code, Diagnostic, Edit, HashMap, HashSet, Note, Sources, Span};
use glisten_caps::{Client, Stage};
use glisten_glsl::{LintPragma, nearest};
use glisten_grammar::SourceLanguage;
use glisten_ir::analysis::uniformity::{
    Cause, Divergence, Fault, Finding, State, Step, divergence,
};
use glisten_ir::{Flags, FuncId, InstId, Module, Op, Value};

use crate::binding_conflicts::binding_conflicts;
use crate::fit::{called_name, function_name, global_name};
use crate::{Compilation, Options};

/// Which lints the flags turn on or off. One that is named keeps its setting, wherever `all` stands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lints {
    all: Option<bool>,
    named: [Option<bool>; Code::LINTS.len()],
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

    /// Whether the user wants to hear of all that is doubtful.
    pub(crate) fn is_checking(&self) -> bool {
        self.all == Some(true)
    }

    fn setting(&mut self, name: &str) -> Result<&mut Option<bool>, String> {
        let names = Code::LINTS.map(Code::name);
        match names.iter().position(|&known| known == name) {
            Some(index) => Ok(&mut self.named[index]),
            None if name == "all" => Ok(&mut self.all),
            None => Err(match nearest(name, names.iter().copied()) {
                Some(near) => format!("there is no lint `{name}`; did you mean `{near}`?"),
                None => format!("there is no lint `{name}`, only {}", names.join(", ")),
            }),
        }
    }

    fn is_on(&self, lint: Code) -> bool {
        let index = Code::LINTS.iter().position(|&known| known == lint);
        match index.and_then(|index| self.named[index]) {
            Some(is_on) => is_on,
            // In real shaders, nearly all that this one finds is set on every path that can be taken.
            None => lint != Code::MaybeUninitialized && self.all == Some(true),
        }
    }

    /// Whether a lint is on at a place. A pragma can turn back on only what the flags have on.
    fn is_on_at(&self, lint: Code, span: Span, pragmas: &[LintPragma], sources: &Sources) -> bool {
        let applies = |pragma: &&LintPragma| {
            ["all", lint.name()].contains(&&pragma.name[..])
                && sources.reading_order(pragma.span) <= sources.reading_order(span)
        };
        self.is_on(lint)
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
        if !options.auto_non_uniform && !Code::LINTS.into_iter().any(|lint| lints.is_on(lint)) {
            return;
        }
        let sources = &self.sources;
        let is_wanted = |lint: Code, span: Span| {
            let is_solved = lint == Code::MissingNonuniform && options.auto_non_uniform;
            !is_solved && lints.is_on_at(lint, span, pragmas, sources)
        };
        let mut found = Vec::new();
        for index in 0..module.entry_points.len() {
            let entry = &module.entry_points[index];
            // OpenGL numbers each kind of resource by itself.
            if options.client() != Client::OpenGl {
                let conflicts = binding_conflicts(module, entry).into_iter();
                found.extend(conflicts.filter(|conflict| is_wanted(conflict.code, conflict.span)));
            }
            let result = options
                .runner
                .time("divergence", || divergence(module, entry));
            found.extend(warnings(module, entry.stage, &result, sources, is_wanted));
            if options.auto_non_uniform {
                for (function, inst) in result.non_uniform {
                    module.functions[function].insts[inst].flags |= Flags::NON_UNIFORM;
                }
            }
        }
        for warning in &mut found {
            warning.message += &format!(" [-W{}]", warning.code.name());
        }
        for pragma in pragmas {
            if let Err(why) = Lints::default().setting(&pragma.name) {
                found.push(Code::Directive.warning(pragma.span, why));
            }
        }
        found.sort_by_cached_key(|warning| sources.reading_order(warning.span));
        // A compound assignment accesses its descriptor twice.
        found.dedup_by(|a, b| !a.span.is_none() && a.span == b.span && a.code == b.code);
        self.diagnostics.extend(found);
    }
}

fn warnings(
    module: &Module,
    stage: Stage,
    divergence: &Divergence,
    sources: &Sources,
    is_wanted: impl Fn(Code, Span) -> bool,
) -> Vec<Diagnostic> {
    let non_uniform = divergence.non_uniform.iter().copied().collect();
    let mut found = Vec::<Diagnostic>::new();
    let mut barriers = HashMap::default();
    for finding in &divergence.findings {
        let (lint, message) = describe(module, finding, &non_uniform, sources);
        let has_own_error = match finding.fault {
            // The barriers of a patch have their own rule, in the front end.
            Fault::Barrier => stage == Stage::TessControl,
            // Another stage's built-in is never set.
            Fault::Uninitialized {
                name: Some(name), ..
            } => module.names[name].starts_with("gl_"),
            _ => false,
        };
        if has_own_error || !is_wanted(lint, finding.span) {
            continue;
        }
        // One branch can put every later barrier of a kernel at fault, and is fixed once.
        if lint == Code::DivergentBarrier
            && let Some(branch) = finding
                .causes
                .iter()
                .rfind(|cause| cause.step == Step::Branch)
            && !branch.span.is_none()
        {
            let first = *barriers.entry(branch.span).or_insert(found.len());
            if let Some(first) = found.get_mut(first) {
                first.notes.push(Note {
                    span: finding.span,
                    message: "the same holds for this barrier".into(),
                });
                continue;
            }
        }
        let mut warning = warning(module, finding, lint, &message, sources);
        if let Fault::Undecorated(handle) = finding.fault {
            warning.edit =
                marked_index(module, finding, handle, &non_uniform, sources).map(Box::new);
        }
        found.push(warning);
    }
    found
}

/// The values that a divergent handle is made of, from itself back to its variable.
fn makers(
    module: &Module,
    function: FuncId,
    handle: InstId,
    non_uniform: &HashSet<(FuncId, InstId)>,
) -> Vec<Value> {
    let diverges = |part: &Value| {
        part.as_inst()
            .is_some_and(|id| non_uniform.contains(&(function, id)))
    };
    let makers = std::iter::successors(Some(Value::Inst(handle)), |value| {
        let maker = &module.functions[function].insts[value.as_inst()?];
        let first = maker.values().next();
        match maker.op {
            Op::SampledImage => maker.values().find(diverges).or(first),
            _ => first,
        }
    });
    makers.collect()
}

/// The edit that marks the index of a divergent descriptor, if the source shows that in brackets after the array's name.
fn marked_index(
    module: &Module,
    finding: &Finding,
    handle: InstId,
    non_uniform: &HashSet<(FuncId, InstId)>,
    sources: &Sources,
) -> Option<Edit> {
    let makers = makers(module, finding.function, handle, non_uniform);
    let &Value::Global(array) = makers.last()? else {
        return None;
    };
    let name = &module.names[module.globals[array].name?];
    let mark = match module.header.language {
        Some((SourceLanguage::HLSL | SourceLanguage::Slang, _)) => "NonUniformResourceIndex",
        _ => "nonuniformEXT",
    };
    let func = &module.functions[finding.function];
    let spans = makers
        .iter()
        .rev()
        .filter_map(|value| Some(func.insts[value.as_inst()?].span));
    let brackets = spans
        .chain([finding.span])
        .find_map(|span| brackets_after(name, span, sources))?;
    let text = sources.text(brackets);
    let index = text[1..text.len() - 1].trim();
    (!index.starts_with(mark)).then(|| Edit {
        span: brackets,
        replacement: format!("[{mark}({index})]"),
    })
}

/// The brackets of the first `name[...]` in a span.
fn brackets_after(name: &str, span: Span, sources: &Sources) -> Option<Span> {
    let text = sources.text(span);
    let open = text.match_indices(name).find_map(|(at, _)| {
        let is_whole = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
        let rest = text[at + name.len()..].trim_start();
        (is_whole && rest.starts_with('[')).then_some(text.len() - rest.len())
    })?;
    let mut depth = 0;
    let length = text[open..].bytes().position(|byte| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        depth == 0
    })?;
    Some(Span {
        start: span.start + open as u32,
        end: span.start + (open + length + 1) as u32,
    })
}

fn describe(
    module: &Module,
    finding: &Finding,
    non_uniform: &HashSet<(FuncId, InstId)>,
    sources: &Sources,
) -> (Code, String) {
    let call = |op: Op| {
        called_name(sources, finding.span)
            .map_or_else(|| format!("`Op{op:?}`"), |name| format!("`{name}`"))
    };
    match finding.fault {
        Fault::Undecorated(handle) => {
            let func = &module.functions[finding.function];
            let makers = makers(module, finding.function, handle, non_uniform);
            let array = makers.last().map_or(String::new(), |&root| match root {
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
            (Code::MissingNonuniform, message)
        }
        Fault::NoResult => {
            let name = function_name(module, finding.function);
            (
                Code::Uninitialized,
                format!("{name} can reach its end without returning a value"),
            )
        }
        Fault::Barrier => (
            Code::DivergentBarrier,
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
                Code::DivergentDerivative,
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
                    Code::MaybeUninitialized,
                    "may be uninitialized when it is read here",
                ),
                State::Skipped => (
                    Code::Uninitialized,
                    "is uninitialized here if the `if` that sets it is not taken",
                ),
                State::AfterFirstIteration => (
                    Code::Uninitialized,
                    "is uninitialized when the first iteration reads it here",
                ),
                _ => (Code::Uninitialized, "is uninitialized when it is read here"),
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
    lint: Code,
    message: &str,
    sources: &Sources,
) -> Diagnostic {
    let place = if finding.span.is_none() {
        format!("in {}, ", function_name(module, finding.function))
    } else {
        String::new()
    };
    let mut warning = lint.warning(finding.span, place + message);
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
