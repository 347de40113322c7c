//! `[[...]]` before statements and around function headers.

use glisten_base::{Code, Span};
use glisten_caps::GlslExtension::*;
use glisten_grammar::{ExecutionMode, FunctionControl, LoopControl, SelectionControl};

use super::{Checker, Parsed};
use crate::dialect::Gate;
use crate::preprocess::Punct;
use crate::tree::*;

#[derive(Clone, Copy)]
enum Effect {
    Selection(SelectionControl),
    Loop(LoopControl),
    /// With its least value.
    LoopCount(LoopControl, u32),
    Function(FunctionControl),
    Mode(ExecutionMode),
}

const FLOW: Gate = Gate::extension(&[EXT_control_flow_attributes, EXT_control_flow_attributes2]);
const FUNCTION: Gate = Gate::extension(&[EXT_function_control_attributes]);

fn row(name: &str) -> Option<(Effect, Gate)> {
    use Effect::*;
    Some(match name {
        "flatten" => (Selection(SelectionControl::Flatten), FLOW),
        "dont_flatten" | "branch" => (Selection(SelectionControl::DontFlatten), FLOW),
        "unroll" => (Loop(LoopControl::Unroll), FLOW),
        "dont_unroll" | "loop" => (Loop(LoopControl::DontUnroll), FLOW),
        "dependency_infinite" => (Loop(LoopControl::DependencyInfinite), FLOW),
        "dependency_length" => (LoopCount(LoopControl::DependencyLength, 1), FLOW),
        "min_iterations" => (LoopCount(LoopControl::MinIterations, 0), FLOW),
        "max_iterations" => (LoopCount(LoopControl::MaxIterations, 0), FLOW),
        "iteration_multiple" => (LoopCount(LoopControl::IterationMultiple, 1), FLOW),
        "peel_count" => (LoopCount(LoopControl::PeelCount, 0), FLOW),
        "partial_count" => (LoopCount(LoopControl::PartialCount, 0), FLOW),
        "inline" => (Function(FunctionControl::Inline), FUNCTION),
        "noinline" | "dont_inline" => (Function(FunctionControl::DontInline), FUNCTION),
        "subgroup_uniform_control_flow" => (
            Mode(ExecutionMode::SubgroupUniformControlFlowKHR),
            Gate::extension(&[EXT_subgroup_uniform_control_flow]),
        ),
        "maximally_reconverges" => (
            Mode(ExecutionMode::MaximallyReconvergesKHR),
            Gate::extension(&[EXT_maximal_reconvergence]),
        ),
        _ => return None,
    })
}

#[derive(Default)]
pub(super) struct Attributes(Vec<(Effect, u32, Span)>);

impl Attributes {
    pub fn selection(&self) -> Control {
        let last = self.0.iter().rev().find_map(|item| {
            if let Effect::Selection(mask) = item.0 {
                Some(mask.0)
            } else {
                None
            }
        });
        last.into_iter().collect()
    }

    /// A loop's mask and its parameters.
    pub fn repeat(&self) -> Control {
        let hint = |&(effect, value, _): &(Effect, u32, Span)| match effect {
            Effect::Loop(bit) => Some((bit, None)),
            Effect::LoopCount(bit, _) => Some((bit, Some(value))),
            _ => None,
        };
        let mut hints: std::collections::BTreeMap<_, _> = self.0.iter().filter_map(hint).collect();
        // SPIR-V forbids contrary hints. The one that promises less stays.
        for (kept, dropped) in [
            (LoopControl::DontUnroll, LoopControl::Unroll),
            (LoopControl::DontUnroll, LoopControl::PeelCount),
            (LoopControl::DontUnroll, LoopControl::PartialCount),
            (
                LoopControl::DependencyLength,
                LoopControl::DependencyInfinite,
            ),
        ] {
            if hints.contains_key(&kept) {
                hints.remove(&dropped);
            }
        }
        let mask = hints.keys().map(|bit| bit.0).reduce(|a, b| a | b);
        mask.into_iter()
            .chain(hints.into_values().flatten())
            .collect()
    }
}

impl Checker<'_> {
    #[inline]
    pub(super) fn attributes(&mut self, found: &mut Attributes) -> Parsed<()> {
        loop {
            while self.has_capabilities() && self.mark()? {}
            if !self.peek().is(Punct::LeftBracket) || !self.peek_ahead(1).is(Punct::LeftBracket) {
                return Ok(());
            }
            self.advance();
            self.advance();
            self.separated(Punct::RightBracket, |this| this.attribute(found))?;
            self.expect(Punct::RightBracket)?;
        }
    }

    fn attribute(&mut self, found: &mut Attributes) -> Parsed<()> {
        if self.require_attribute()? {
            return Ok(());
        }
        let Some(name) = self.peek().word() else {
            return Err(self.unexpected("an attribute"));
        };
        let span = self.advance().span;
        let mut args = Vec::new();
        if self.eat(Punct::LeftParen) {
            self.separated(Punct::RightParen, |this| {
                this.conditional().map(|arg| args.push(arg))
            })?;
        }
        let what = format!("the attribute `{}`", self.name(name));
        match (row(self.name(name)), &args[..]) {
            (Some((effect @ Effect::LoopCount(_, least), gate)), &[arg]) => {
                self.require(&gate, span, &what);
                let value = self.natural(arg, &what).unwrap_or(least);
                self.forbid(
                    Code::Attribute,
                    value < least,
                    span,
                    format_args!("{what} must be at least {least}"),
                );
                found.0.push((effect, value, span));
            }
            (Some((effect, gate)), []) if !matches!(effect, Effect::LoopCount(..)) => {
                self.require(&gate, span, what);
                found.0.push((effect, 0, span));
            }
            _ => self.warn(Code::Attribute, span, format!("{what} is ignored")),
        }
        Ok(())
    }

    pub(super) fn apply_to_function(&mut self, attributes: &Attributes, id: FunctionId) {
        for &(effect, _, span) in &attributes.0 {
            match effect {
                Effect::Mode(mode) => self.program.modes.add(mode, &[]),
                Effect::Function(bit) => {
                    let control = &mut self.program.functions[id].control;
                    let is_contrary = control.0 & !bit.0 != 0;
                    control.0 |= bit.0;
                    self.forbid(
                        Code::Attribute,
                        is_contrary,
                        span,
                        "a function cannot be both inlined and not",
                    );
                }
                _ => self.warn(
                    Code::Attribute,
                    span,
                    "this attribute does not apply to a function",
                ),
            }
        }
    }
}
