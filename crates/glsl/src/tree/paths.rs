//! Walks from an expression to its operands, and from a part to the variable that holds it.

use glisten_base::SideTable;
use glisten_ir::{SmallVec, smallvec};

use super::*;

impl Stmt {
    /// Calls `visit` with the value of each `return` within the statement.
    pub(crate) fn for_each_return(&self, visit: &mut dyn FnMut(Option<ExprId>)) {
        let mut within = |body: &[Stmt]| {
            for statement in body {
                statement.for_each_return(visit);
            }
        };
        match self {
            Stmt::Block(body) => within(body),
            Stmt::If {
                branches,
                otherwise,
            } => {
                for body in branches
                    .iter()
                    .map(|branch| &branch.body)
                    .chain([otherwise])
                {
                    within(body);
                }
            }
            Stmt::Loop(repeat) => within(&repeat.body),
            Stmt::Switch { cases, .. } => {
                for case in cases {
                    within(&case.body);
                }
            }
            Stmt::Choice { cases, .. } => {
                for body in cases {
                    within(body);
                }
            }
            Stmt::Return(value, _) => visit(*value),
            _ => {}
        }
    }
}

impl Program {
    pub(crate) fn operands(&self, id: ExprId) -> SmallVec<[ExprId; 4]> {
        self.operands_of(self.exprs[id].kind)
    }

    pub(crate) fn operands_of(&self, kind: ExprKind) -> SmallVec<[ExprId; 4]> {
        use ExprKind::*;
        match kind {
            Member(a, _)
            | Swizzle(a, _)
            | Unary(_, a)
            | Convert(a)
            | RuntimeLength(a)
            | Deref(a)
            | NonUniform(a)
            | Passed(_, a) => {
                smallvec![a]
            }
            Index(a, b)
            | Binary(_, a, b)
            | Sequence(a, b)
            | Equal {
                left: a, right: b, ..
            }
            | ShortCircuit {
                left: a, right: b, ..
            }
            | Assign {
                target: a,
                value: b,
                ..
            } => smallvec![a, b],
            Conditional { condition, yes, no } => smallvec![condition, yes, no],
            Construct(args) | Call(_, args) | Builtin(_, args) => self.list(args).into(),
            Error | Const(_) | Var(_) | String(_) | Function(_) => SmallVec::new(),
        }
    }

    /// The globals that the entry point can reach, and the gathered blocks, which all stages share.
    pub(crate) fn live_globals(&self) -> SideTable<VarId, bool> {
        let mut live = self.vars.table(self.entry.is_none());
        let mut seen = self.functions.table(false);
        for &id in self.initializer_uses.iter().chain(&self.gathered) {
            live[id] = true;
        }
        let mut work: Vec<_> = self.initializer_calls.iter().map(|call| call.0).collect();
        work.extend(self.entry);
        while let Some(id) = work.pop() {
            if !std::mem::replace(&mut seen[id], true) {
                for &var in &self.functions[id].uses {
                    live[var] = true;
                }
                work.extend(self.functions[id].calls.iter().map(|call| call.0));
            }
        }
        live
    }

    /// An expression, then each one that it is a part of.
    pub(crate) fn containers(&self, id: ExprId) -> impl Iterator<Item = ExprKind> + '_ {
        std::iter::successors(Some(self.exprs[id].kind), |kind| match *kind {
            ExprKind::Member(base, _)
            | ExprKind::Index(base, _)
            | ExprKind::Swizzle(base, _)
            | ExprKind::NonUniform(base) => Some(self.exprs[base].kind),
            _ => None,
        })
    }

    /// The variable that an expression is a part of.
    pub(crate) fn root(&self, id: ExprId) -> Option<VarId> {
        if let ExprKind::Var(var) = self.containers(id).last()? {
            Some(var)
        } else {
            None
        }
    }

    /// The qualifiers of each member on the way to an expression, then of its variable or referenced block.
    pub(crate) fn qualifiers_of(&self, id: ExprId) -> impl Iterator<Item = &Qualifiers> {
        self.containers(id).filter_map(|kind| match kind {
            ExprKind::Var(var) => Some(&self.vars[var].qualifiers),
            ExprKind::Member(base, index) => {
                Some(&self.types.as_struct(self.exprs[base].ty)?.fields[index as usize].qualifiers)
            }
            ExprKind::Deref(pointer) => match self.exprs[pointer].ty {
                Ty::Reference(reference) => Some(&self.types.references[reference].qualifiers),
                _ => None,
            },
            _ => None,
        })
    }

    pub(crate) fn is_qualified(&self, id: ExprId, flag: Flag) -> bool {
        self.qualifiers_of(id)
            .any(|qualifiers| qualifiers.has(flag))
    }
}
