//! Calls: overload resolution (GLSL 4.60 section 6.1.1) and argument passing.

use glisten_base::{Diagnostic, Span, Symbol};
use glisten_ir::{Shape, SmallVec};

use super::Checker;
use super::scope::Entity;
use crate::builtins::{self, Arg, Builtin, Conversion, Form, Mode};
use crate::tree::*;

#[derive(Clone, Copy)]
enum Callee {
    User(FunctionId),
    Builtin(&'static Builtin),
}

struct Candidate {
    callee: Callee,
    result: Ty,
    params: SmallVec<[(Ty, Mode); 4]>,
}

type Ranks = SmallVec<[Conversion; 4]>;

impl Checker<'_> {
    pub(super) fn call(&mut self, name: Symbol, args: &[ExprId], span: Span) -> ExprId {
        let rows = builtins::overloads(self.name(name));
        match self.scopes.lookup(name) {
            Some(Entity::Functions) => {}
            Some(Entity::Var(var)) if self.program.vars[var].ty == Ty::Error => return self.poison(span),
            Some(_) => return self.fail(span, format!("`{}` is not a function", self.name(name))),
            None if rows.is_empty() => {
                self.undeclared(name, span);
                return self.poison(span);
            }
            None => {}
        }
        if self.any_poisoned(args) {
            return self.poison(span);
        }
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        match self.resolve(name, rows, &types, span) {
            Ok(chosen) => self.finish_call(&chosen, args, span),
            Err(error) => {
                self.diagnostics.push(error);
                self.poison(span)
            }
        }
    }

    fn user_candidate(&self, id: FunctionId) -> Candidate {
        let function = &self.program.functions[id];
        let param = |&id: &VarId| {
            let var = &self.program.vars[id];
            let mode = match var.qualifiers.storage {
                Storage::Out => Mode::Out,
                Storage::InOut => Mode::InOut,
                _ => Mode::In,
            };
            (var.ty, mode)
        };
        Candidate {
            callee: Callee::User(id),
            result: function.result,
            params: function.params.iter().map(param).collect(),
        }
    }

    fn instance(row: &'static Builtin, generic: Shape) -> Option<Candidate> {
        let params = row.params.iter().map(|pattern| Some((pattern.instantiate(generic)?, pattern.mode)));
        Some(Candidate {
            callee: Callee::Builtin(row),
            params: params.collect::<Option<_>>()?,
            result: row.result.instantiate(generic)?,
        })
    }

    /// The overloads of a row that have the arguments' dimensions.
    fn instances(&self, row: &'static Builtin, args: &[Ty]) -> impl Iterator<Item = Candidate> {
        let generic = row.infer(args);
        let usable = |&scalar: &_| self.program.dialect.allows(builtins::arithmetic_gate(scalar));
        row.scalars.iter().filter(usable).filter_map(move |scalar| Self::instance(row, generic.with(scalar)))
    }

    fn ranks(&self, candidate: &Candidate, args: &[Ty]) -> Option<Ranks> {
        let rank = |(&(param, mode), &arg): (&(Ty, Mode), &Ty)| match mode {
            _ if param == Ty::Error => Some(Conversion::Exact),
            Mode::In | Mode::Constant => self.conversion(arg, param),
            Mode::Out => self.conversion(param, arg),
            Mode::InOut | Mode::Memory => (arg == param).then_some(Conversion::Exact),
        };
        (candidate.params.len() == args.len())
            .then(|| candidate.params.iter().zip(args).map(rank).collect())?
    }

    fn resolve(
        &self,
        name: Symbol,
        rows: &[&'static Builtin],
        args: &[Ty],
        span: Span,
    ) -> Result<Candidate, Diagnostic> {
        let users = || self.scopes.overloads[name].iter().map(|&id| self.user_candidate(id));
        let legal = || {
            rows.iter()
                .copied()
                .filter(|row| row.params.len() == args.len() && self.program.dialect.allows(row.gate))
        };
        let likely = legal().filter_map(|row| {
            let generic = row.infer(args);
            row.scalars.contains(generic.scalar).then(|| Self::instance(row, generic))?
        });
        if let Some(exact) =
            users().chain(likely).find(|c| c.params.iter().map(|param| param.0).eq(args.iter().copied()))
        {
            return Ok(exact);
        }
        let all = users().chain(legal().flat_map(|row| self.instances(row, args)));
        let mut viable: Vec<(Ranks, Candidate)> =
            all.filter_map(|c| Some((self.ranks(&c, args)?, c))).collect();
        // Of two matches as good as each other, the one that needs narrower types converts less.
        let key = |(ranks, candidate): &(Ranks, Candidate), at: usize| {
            let is_builtin = matches!(candidate.callee, Callee::Builtin(_));
            (ranks[at], candidate.params[at].0.shape().filter(|_| is_builtin).map(|shape| shape.scalar))
        };
        let beats = |a: &(Ranks, Candidate), b: &(Ranks, Candidate)| {
            a.1.params == b.1.params
                || (a.0 != b.0 && a.0.iter().zip(&b.0).all(|(a, b)| a <= b))
                || (matches!(a.1.callee, Callee::Builtin(_))
                    && (0..args.len()).all(|at| key(a, at) <= key(b, at)))
        };
        if let Some(best) = viable.iter().position(|a| viable.iter().all(|b| beats(a, b))) {
            return Ok(viable.swap_remove(best).1);
        }
        let call = format!(
            "{}({})",
            self.name(name),
            args.iter().map(|&ty| self.spell(ty)).collect::<Vec<_>>().join(", ")
        );
        let fits =
            |row: &&&'static Builtin| self.instances(row, args).any(|c| self.ranks(&c, args).is_some());
        let (message, shown): (_, Vec<Candidate>) = match rows.iter().find(fits) {
            _ if !viable.is_empty() => (
                format!("`{call}` matches several overloads equally well"),
                viable.into_iter().map(|v| v.1).collect(),
            ),
            Some(row) => (format!("`{call}` {}", self.program.dialect.obstacle(row.gate)), Vec::new()),
            None => (
                format!("no overload matches `{call}`"),
                users().chain(legal().flat_map(|row| self.instances(row, args))).collect(),
            ),
        };
        Err(shown.iter().fold(Diagnostic::error(span, message), |error, candidate| {
            let params: Vec<_> = candidate.params.iter().map(|&(ty, _)| self.spell(ty)).collect();
            let place =
                if let Callee::User(id) = candidate.callee { self.program.functions[id].span } else { span };
            error.note(
                place,
                format!(
                    "candidate: {} {}({})",
                    self.spell(candidate.result),
                    self.name(name),
                    params.join(", ")
                ),
            )
        }))
    }

    fn finish_call(&mut self, chosen: &Candidate, args: &[ExprId], span: Span) -> ExprId {
        let pass = |(&arg, &(ty, mode))| self.pass(arg, ty, mode);
        let args: SmallVec<[ExprId; 4]> = args.iter().zip(&chosen.params).map(pass).collect();
        let list = self.program.add_list(&args);
        match chosen.callee {
            Callee::User(id) => {
                self.body.calls.push((id, span));
                self.add(ExprKind::Call(id, list), chosen.result, span)
            }
            Callee::Builtin(row) => {
                let constant = self.fold_builtin(row, chosen, &args);
                self.folded(constant, ExprKind::Builtin(row, list), chosen.result, span)
            }
        }
    }

    fn pass(&mut self, arg: ExprId, ty: Ty, mode: Mode) -> ExprId {
        let span = self.expr(arg).span;
        match mode {
            Mode::In => return self.coerce(arg, ty),
            Mode::Constant if self.constant(arg).is_some() => return self.coerce(arg, ty),
            Mode::Constant => return self.fail(span, "this argument must be a constant expression"),
            Mode::Out | Mode::InOut => {}
            Mode::Memory
                if !self.root(arg).is_some_and(|var| {
                    matches!(var.qualifiers.storage, Storage::Buffer | Storage::Shared)
                }) =>
            {
                return self.fail(span, "an atomic function needs a buffer or shared variable");
            }
            // The specification forbids it, but shipped shaders do it and glslc accepts it.
            Mode::Memory if self.is_qualified(arg, Flag::WriteOnly) => {
                self.warn(span, "an atomic function reads this `writeonly` variable")
            }
            Mode::Memory => {}
        }
        self.require_writable(arg);
        arg
    }

    fn fold_builtin(
        &mut self,
        row: &Builtin,
        chosen: &Candidate,
        args: &[ExprId],
    ) -> Option<glisten_ir::ConstId> {
        self.constant(*args.first()?)?;
        let operands: SmallVec<[ExprId; 4]> = match row.form {
            Form::Plain => args.into(),
            Form::Operands(listed) => listed
                .iter()
                .map(|arg| if let Arg::Given(at) = arg { Some(args[*at]) } else { None })
                .collect::<Option<_>>()?,
            Form::Pair(_) | Form::Custom(_) => return None,
        };
        let types: SmallVec<[Ty; 4]> = chosen.params.iter().map(|param| param.0).collect();
        self.fold(row.op_for(&types), chosen.result, &operands, &[])
    }
}
