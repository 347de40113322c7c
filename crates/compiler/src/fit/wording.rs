//! Names a use in the words of its source, and traces it to the entry point.

use glisten_base::{Diagnostic, SideTable, Sources, Span};
use glisten_caps::{AtomSet, Need, Stage};
use glisten_ir::{FuncId, Module, Shape, ops};
use glisten_targets::languages::{self, Language};
use glisten_targets::uses::{Ask, Site};
use glisten_targets::{FeatureUse, Usage, spirv};

use super::inference::{Inference, Use, What};

/// The shortest chain of calls from one function to each that it reaches.
pub struct Chains<'m> {
    module: &'m Module,
    /// Nearest first.
    order: Vec<FuncId>,
    callers: SideTable<FuncId, Option<(FuncId, Span)>>,
}

impl<'m> Chains<'m> {
    /// Follows only the calls, each a caller and a place, that `follows` accepts.
    pub fn from(module: &'m Module, root: FuncId, follows: impl Fn(FuncId, Span) -> bool) -> Self {
        let mut chains = Chains {
            module,
            order: vec![root],
            callers: SideTable::new(None),
        };
        for at in 0.. {
            let Some(&caller) = chains.order.get(at) else {
                break;
            };
            let mut calls = Vec::new();
            module.functions[caller]
                .for_each_callee(|callee, span| calls.push((span.start, callee, span)));
            calls.sort_by_key(|call| call.0);
            for (_, callee, span) in calls {
                if chains.callers[callee].is_none() && follows(caller, span) {
                    chains.callers[callee] = Some((caller, span));
                    chains.order.push(callee);
                }
            }
        }
        chains
    }

    pub fn functions(&self) -> impl Iterator<Item = FuncId> {
        self.order.iter().copied()
    }

    /// Adds a note for the variable at fault, and one for each call from the root down to the site.
    pub fn trace(&self, mut diagnostic: Diagnostic, site: Site) -> Diagnostic {
        let module = self.module;
        if let Some(global) = site.global.filter(|&id| {
            module.globals[id].span != site.span && !module.globals[id].span.is_none()
        }) {
            diagnostic = diagnostic.note(
                module.globals[global].span,
                format!("{} is declared here", global_name(module, global)),
            );
        }
        let step = |&(callee, ..): &(FuncId, FuncId, Span)| self.call_of(self.callers[callee]?.0);
        let mut calls: Vec<_> =
            std::iter::successors(site.function.and_then(|id| self.call_of(id)), step).collect();
        calls.reverse();
        calls
            .into_iter()
            .fold(diagnostic, |diagnostic, (callee, caller, span)| {
                diagnostic.note(
                    span,
                    format!(
                        "{} calls {} here",
                        function_name(module, caller),
                        function_name(module, callee)
                    ),
                )
            })
    }

    fn call_of(&self, callee: FuncId) -> Option<(FuncId, FuncId, Span)> {
        self.callers[callee].map(|(caller, span)| (callee, caller, span))
    }
}

pub(crate) fn function_name(module: &Module, id: FuncId) -> String {
    // glslang's names end in the types of the parameters.
    let name = module.functions[id]
        .name
        .and_then(|name| module.names[name].split('(').next());
    name.map_or("a function without a name".into(), |name| {
        format!("`{name}`")
    })
}

pub(crate) fn global_name(module: &Module, id: glisten_ir::GlobalId) -> String {
    match module.global_name(id) {
        "" => "a variable without a name".into(),
        name => format!("`{name}`"),
    }
}

/// The function that the text under `span` calls, if that text is one call.
pub(crate) fn called_name(sources: &Sources, span: Span) -> Option<&str> {
    let (name, rest) = sources.text(span).split_once('(')?;
    let is_name = !name.is_empty()
        && name
            .trim_end()
            .chars()
            .all(|c| c.is_alphanumeric() || c == '_');
    let mut depths = rest.chars().scan(1, |depth: &mut i32, c| {
        *depth += i32::from(c == '(') - i32::from(c == ')');
        Some(*depth)
    });
    (is_name && depths.any(|depth| depth == 0) && depths.next().is_none()).then(|| name.trim_end())
}

/// The portable alias for what a use needs, in parentheses after a space; nothing if there is none.
pub fn alias(inference: &Inference, used: &Use) -> String {
    let mut alias = String::new();
    if let What::Ask(Ask::Feature(feature)) = used.what {
        spirv::needs(feature, inference.stage, &mut |need| {
            if let Need::Feature(feature) = need {
                alias = format!(" ({})", feature.name());
            }
        });
    }
    alias
}

/// What to do about a use that a source language lacks, after a semicolon; nothing if there is no advice.
pub fn advice(profile: &AtomSet, used: &Use) -> String {
    let (Some(language), What::Ask(Ask::Feature(feature))) = (Language::of(profile), used.what)
    else {
        return String::new();
    };
    languages::advice(language, feature).map_or(String::new(), |advice| format!("; {advice}"))
}

/// Words that can start a message about a use.
pub fn subject(inference: &Inference, used: &Use, sources: &Sources) -> String {
    let of_global = |words: &str| match used.site.global {
        Some(global) => format!("{words} of {}", global_name(inference.module, global)),
        None => words.into(),
    };
    let feature = match used.what {
        What::Demand(demand) => return demand.subject.clone(),
        What::Device(words) => return of_global(words),
        What::Version => return "the module's version".into(),
        What::Ask(Ask::Spirv(_)) if used.site.global.is_some() => return of_global("the storage"),
        What::Ask(Ask::Spirv(_) | Ask::Feature(FeatureUse::Variant(_)))
            if used.site.function.is_none() =>
        {
            return "the module".into();
        }
        What::Ask(Ask::Spirv(_)) => return "this code".into(),
        What::Ask(Ask::Feature(feature)) => feature,
    };
    let numeric = |shape: Shape| format!("the type `{}`", glisten_glsl::spell_numeric(shape));
    let call = called_name(sources, used.site.span).map(|name| format!("`{name}`"));
    match feature {
        FeatureUse::Op(op, _)
        | FeatureUse::ImageOp(op, ..)
        | FeatureUse::AtomicOp(op, ..)
        | FeatureUse::GroupOp(op, ..) => call.unwrap_or_else(|| {
            format!(
                "the instruction `Op{}`",
                ops::name(op).map_or_else(|| op.0.to_string(), String::from)
            )
        }),
        FeatureUse::Model(model) => format!(
            "the {} stage",
            Stage::from_model(model).map_or("given", Stage::name)
        ),
        FeatureUse::Mode(mode) => format!("the execution mode `{mode:?}`"),
        FeatureUse::MemoryModel(model) => format!("the memory model `{model:?}`"),
        FeatureUse::Scalar(scalar, Usage::Stored(_)) => format!(
            "{} in {}",
            numeric(Shape::vector(scalar, 1)),
            used.site
                .global
                .map_or("memory".into(), |id| global_name(inference.module, id))
        ),
        FeatureUse::Scalar(scalar, _) => numeric(Shape::vector(scalar, 1)),
        FeatureUse::Matrix(scalar) => {
            format!(
                "a matrix of `{}`",
                glisten_glsl::spell_numeric(Shape::vector(scalar, 1))
            )
        }
        FeatureUse::Image(_) => of_global("the image type"),
        FeatureUse::Type(op) => format!("the type `Op{op:?}`"),
        FeatureUse::Storage(class) => of_global(&format!("the storage class `{class:?}`")),
        FeatureUse::Descriptors { sized: true, .. } => of_global("the descriptor array"),
        FeatureUse::Descriptors { .. } => of_global("the unsized descriptor array"),
        FeatureUse::NonUniform(_) => "a non-uniform choice of descriptor".into(),
        FeatureUse::BuiltIn(built_in, _) => format!("the built-in `{built_in:?}`"),
        FeatureUse::Decoration(decoration) => {
            of_global(&format!("the decoration `{decoration:?}`"))
        }
        FeatureUse::Enumerant(kind, value) => {
            format!(
                "the operand `{}`",
                kind.spell(value).unwrap_or_else(|| value.to_string())
            )
        }
        _ => call.unwrap_or_else(|| "this code".into()),
    }
}
