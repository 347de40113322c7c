//! Why a value differs between invocations: a chain of steps back to a source.

use glisten_base::{HashMap, Span, Symbol, UniqueArena, id_type};

use super::walk::Level;
use crate::ops::Scope;
use crate::{GlobalId, Op};

/// Of a longer chain, only the latest steps and the source are told.
const MOST_STEPS: usize = 32;

id_type! {
    pub struct CauseId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// A source: memory is read, that of a known variable or not.
    Read(Option<GlobalId>),
    /// A source: the op's result differs whatever its operands are.
    Result(Op),
    Assigned(Symbol),
    /// To a parameter, which may have a name.
    Passed(Option<Symbol>),
    Branch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub step: Step,
    pub span: Span,
    earlier: Option<CauseId>,
    /// The first step of the chain, unless this is it.
    source: Option<CauseId>,
}

/// A scope and, unless that is the widest, the last step that led to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Traced {
    scope: Scope,
    cause: Option<CauseId>,
}

impl Level for Traced {
    const UNIFORM: Traced = Traced {
        scope: Scope::Dispatch,
        cause: None,
    };

    fn scope(self) -> Scope {
        self.scope
    }
}

impl Traced {
    pub fn without_cause(self) -> Traced {
        Traced {
            cause: None,
            ..self
        }
    }
}

#[derive(Default)]
pub struct Causes(UniqueArena<CauseId, Cause>);

impl Causes {
    pub fn source(&mut self, scope: Scope, step: Step, span: Span) -> Traced {
        let cause = (scope < Scope::Dispatch).then(|| {
            self.0.intern(Cause {
                step,
                span,
                earlier: None,
                source: None,
            })
        });
        Traced { scope, cause }
    }

    pub fn after(&mut self, level: Traced, step: Step, span: Span) -> Traced {
        let source = self.only_source(level).cause;
        Traced {
            cause: level.cause.map(|_| {
                self.0.intern(Cause {
                    step,
                    span,
                    earlier: level.cause,
                    source,
                })
            }),
            ..level
        }
    }

    /// The level without the steps after its source.
    pub fn only_source(&self, level: Traced) -> Traced {
        Traced {
            cause: level.cause.map(|id| self.0[id].source.unwrap_or(id)),
            ..level
        }
    }

    /// From the last step back to the source. A loop repeats steps, and each is given once.
    pub fn chain(&self, level: Traced) -> Vec<Cause> {
        let mut chain = Vec::<Cause>::new();
        let mut positions = HashMap::default();
        let latest = std::iter::successors(level.cause, |&id| self.0[id].earlier).take(MOST_STEPS);
        for id in latest.chain(self.only_source(level).cause) {
            let cause = self.0[id];
            if let Some(&position) = positions.get(&(cause.step, cause.span)) {
                for repeated in chain.drain(position..) {
                    positions.remove(&(repeated.step, repeated.span));
                }
            }
            positions.insert((cause.step, cause.span), chain.len());
            chain.push(cause);
        }
        chain
    }
}
