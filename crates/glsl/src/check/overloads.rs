//! Overload resolution (GLSL 4.60 section 6.1.1).
//!
//! Nearly every call matches exactly, which is tried without making any other candidate. Otherwise each
//! row is instantiated for each of its component types, and the candidate that beats all others wins.

use glisten_base::{Code, Diagnostic, Span, Symbol};
use glisten_caps::GlslExtension::*;
use glisten_ir::{Shape, SmallVec};

use super::gates::Gates;
use crate::dialect::{Gate, NEVER};
use crate::tree::numeric_types::Conversion;
use crate::tree::signature::{Mode, Params, Site};
use crate::tree::*;

/// Where one inexact match can be better than another.
const RANKING: Gate = Gate::since(400, NEVER).or(&[
    ARB_gpu_shader5,
    ARB_gpu_shader_fp64,
    NV_gpu_shader5,
    EXT_shader_explicit_arithmetic_types,
    EXT_shader_implicit_conversions,
]);

#[derive(Clone, Copy)]
pub(super) enum Callee {
    User(FunctionId),
    Builtin(&'static Builtin),
}

pub(super) struct Candidate {
    pub callee: Callee,
    pub result: Ty,
    pub params: Params,
    /// A gate that keeps this overload from being used.
    shut: Option<&'static Gate>,
}

type Ranks = SmallVec<[Conversion; 4]>;

/// The functions of one name, and the arguments of a call to it.
pub(super) struct Overloads<'a> {
    pub program: &'a mut Program,
    pub gates: &'a Gates<'a>,
    pub name: Symbol,
    /// The shader's own.
    pub declared: &'a [FunctionId],
    pub rows: &'a [&'static Builtin],
    pub args: &'a [ExprId],
    pub types: &'a [Ty],
}

impl Overloads<'_> {
    pub fn resolve(&mut self, span: Span) -> Result<Candidate, Diagnostic> {
        match self.exact_match() {
            Some(candidate) => Ok(candidate),
            None => self.best_match(span),
        }
    }

    fn user_candidates(&self) -> impl Iterator<Item = Candidate> {
        self.declared.iter().map(|&id| self.user_candidate(id))
    }

    pub fn user_candidate(&self, id: FunctionId) -> Candidate {
        let param = |&id: &VarId| {
            let var = &self.program.vars[id];
            let mode = match var.qualifiers.storage {
                Storage::Out => Mode::Out,
                Storage::InOut => Mode::InOut,
                _ => Mode::In,
            };
            (var.ty, mode)
        };
        let function = &self.program.functions[id];
        let params = function.params.iter().map(param).collect();
        Candidate {
            callee: Callee::User(id),
            result: function.result,
            params,
            shut: None,
        }
    }

    /// The overload that a row's rule gives for the arguments, or why there is none.
    fn by_rule(&mut self, row: &'static Builtin) -> Option<Result<Candidate, &'static str>> {
        let mut site = Site {
            program: self.program,
            args: self.args,
            params: Params::new(),
            shut: None,
            problem: None,
        };
        site.require(row.gate);
        let result = row.rule?(row, &mut site);
        Some(match result {
            Some(result) => Ok(Candidate {
                callee: Callee::Builtin(row),
                result,
                params: site.params,
                shut: site.shut,
            }),
            None => Err(site.problem.unwrap_or("does not apply to these arguments")),
        })
    }

    /// A row's overload for one choice of its variables. A long vector among the arguments lends its length.
    fn instance(
        &mut self,
        row: &'static Builtin,
        generic: Shape,
        args: &[Ty],
    ) -> Option<Candidate> {
        let long = args.iter().copied().find(|&ty| {
            self.program
                .types
                .as_generic(ty)
                .is_some_and(Generic::is_vector)
        });
        let Program {
            types,
            module,
            dialect,
            ..
        } = &mut *self.program;
        let mut instantiate = |pattern: crate::tree::signature::Pattern| {
            let ty = pattern.instantiate(generic)?;
            Some(match long {
                Some(long) if pattern.follows_length() => {
                    types.with_component(long, ty.shape()?.scalar)
                }
                _ if pattern.length > 0 => types.array(ty, Some(module.u32(pattern.length.into()))),
                _ => ty,
            })
        };
        let params = row
            .params
            .iter()
            .map(|&pattern| Some((instantiate(pattern)?, pattern.mode)))
            .collect::<Option<_>>()?;
        // A row for one type alone is gated by its own extension.
        let arithmetic = (row.scalars.iter().nth(1).is_some())
            .then(|| crate::tree::numeric_types::arithmetic_gate(generic.scalar));
        let shut = [row.gate]
            .into_iter()
            .chain(arithmetic)
            .find(|gate| !dialect.allows(gate));
        Some(Candidate {
            callee: Callee::Builtin(row),
            params,
            result: instantiate(row.result)?,
            shut,
        })
    }

    fn exact_match(&mut self) -> Option<Candidate> {
        let is_exact = |c: &Candidate| {
            c.shut.is_none()
                && c.params
                    .iter()
                    .map(|param| param.0)
                    .eq(self.types.iter().copied())
        };
        if let Some(user) = self.user_candidates().find(is_exact) {
            return Some(user);
        }
        self.rows.iter().find_map(|&row| {
            if let Some(ruled) = self.by_rule(row) {
                return ruled.ok().filter(is_exact);
            }
            let generic = (row.params.len() == self.types.len())
                .then(|| row.infer(&self.program.types, self.types))?;
            row.scalars
                .contains(generic.scalar)
                .then(|| self.instance(row, generic, self.types))?
                .filter(is_exact)
        })
    }

    pub fn ranks(&self, candidate: &Candidate, args: &[Ty]) -> Option<Ranks> {
        let rank = |(&(param, mode), &arg): (&(Ty, Mode), &Ty)| match mode {
            _ if param == Ty::Error => Some(Conversion::Exact),
            Mode::Out => self.program.conversion(param, arg),
            Mode::InOut | Mode::Memory | Mode::ReadMemory | Mode::Handle | Mode::Interpolant => {
                (arg == param).then_some(Conversion::Exact)
            }
            _ => self.program.conversion(arg, param),
        };
        (candidate.params.len() == args.len())
            .then(|| candidate.params.iter().zip(args).map(rank).collect())?
    }

    fn best_match(&mut self, span: Span) -> Result<Candidate, Diagnostic> {
        let mut all: Vec<_> = self.user_candidates().collect();
        let mut problem = None;
        for &row in self.rows {
            match self.by_rule(row) {
                Some(Ok(candidate)) => all.push(candidate),
                Some(Err(reason)) => problem = Some(reason),
                None => {
                    let generic = row.infer(&self.program.types, self.types);
                    all.extend(
                        row.scalars.iter().filter_map(|scalar| {
                            self.instance(row, generic.with(scalar), self.types)
                        }),
                    );
                }
            }
        }
        let fitting: Vec<(Ranks, usize)> = (0..all.len())
            .filter_map(|at| Some((self.ranks(&all[at], self.types)?, at)))
            .collect();
        let viable = || {
            fitting
                .iter()
                .filter(|fit| all[fit.1].shut.is_none())
                .map(|(ranks, at)| (&ranks[..], &all[*at], *at))
        };
        if let Some((_, _, best)) =
            viable().find(|a| viable().all(|b| self.beats((a.0, a.1), (b.0, b.1))))
        {
            return Ok(all.swap_remove(best));
        }
        let call = self.signature(self.types.iter().copied());
        let nearest = fitting
            .iter()
            .min_by_key(|fit| fit.0.iter().max().copied())
            .and_then(|fit| all[fit.1].shut);
        let (message, shown): (_, Vec<&Candidate>) = match (nearest, problem) {
            _ if viable().next().is_some() => (
                format!("`{call}` matches several overloads equally well"),
                viable().map(|fit| fit.1).collect(),
            ),
            (Some(gate), _) => {
                return Err(self.gates.refusal(
                    &self.program.dialect,
                    gate,
                    span,
                    &format_args!("`{call}`"),
                ));
            }
            (_, Some(problem)) => (format!("`{call}` {problem}"), Vec::new()),
            _ => (
                format!("no overload matches `{call}`"),
                all.iter()
                    .filter(|candidate| candidate.shut.is_none())
                    .collect(),
            ),
        };
        let mut error = Code::NoOverload.error(span, message);
        for candidate in shown {
            let place = match candidate.callee {
                Callee::User(id) => self.program.functions[id].span,
                Callee::Builtin(_) => span,
            };
            let signature = self.signature(candidate.params.iter().map(|param| param.0));
            error = error.note(
                place,
                format!(
                    "candidate: {} {signature}",
                    self.program.spell(candidate.result)
                ),
            );
        }
        Err(error)
    }

    /// Whether a call takes `a` rather than `b`. The shader's own functions come first in the list.
    fn beats(
        &self,
        (ranks, a): (&[Conversion], &Candidate),
        (others, b): (&[Conversion], &Candidate),
    ) -> bool {
        let pairs = || ranks.iter().zip(others);
        match a.callee {
            _ if a.params == b.params => true,
            // Of two built-in overloads as good as each other, the one with narrower types converts less.
            Callee::Builtin(_) => {
                let width = |candidate: &Candidate, at: usize| {
                    self.program.types.component(candidate.params[at].0)
                };
                (ranks != others && pairs().all(|(a, b)| a <= b))
                    || pairs()
                        .enumerate()
                        .all(|(at, (x, y))| (x, width(a, at)) <= (y, width(b, at)))
            }
            Callee::User(_) => {
                self.program.dialect.allows(&RANKING)
                    && pairs().any(|(a, b)| a.is_better_than(*b))
                    && !pairs().any(|(a, b)| b.is_better_than(*a))
            }
        }
    }

    pub fn signature(&self, params: impl Iterator<Item = Ty>) -> String {
        format!(
            "{}({})",
            self.program.name(self.name),
            params
                .map(|ty| self.program.spell(ty))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}
