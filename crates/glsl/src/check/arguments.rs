//! Passes the arguments of a resolved call, and checks what their parameters ask beyond a type.

use glisten_base::{Code, Span};
use glisten_caps::{Atom, GlslExtension::*};
use glisten_grammar::Capability;
use glisten_ir::{ConstId, Op, Scalar, SmallVec};

use super::Checker;
use super::overloads::{Callee, Candidate};
use crate::dialect::{Gate, NEVER};
use crate::limits::Limit;
use crate::tree::signature::{Arg, Form, Mode};
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn finish_call(
        &mut self,
        chosen: &Candidate,
        args: &[ExprId],
        span: Span,
    ) -> ExprId {
        let pass = |(&arg, &(ty, mode))| self.pass(chosen.callee, arg, ty, mode);
        let passed: SmallVec<[ExprId; 4]> = args.iter().zip(&chosen.params).map(pass).collect();
        match chosen.callee {
            Callee::User(id) => {
                if self.program.functions[id]
                    .qualifiers
                    .spirv()
                    .instruction
                    .is_some()
                {
                    self.check_intrinsic_operands(id, &passed);
                } else {
                    self.check_handles(id, args);
                    self.body.calls.push((id, span));
                }
                let list = self.program.add_list(&passed);
                self.add(ExprKind::Call(id, list), chosen.result, span)
            }
            Callee::Builtin(_) if self.any_poisoned(&passed) => self.poison(span),
            Callee::Builtin(row)
                if chosen
                    .params
                    .first()
                    .is_some_and(|param| param.1 == Mode::Interpolant) =>
            {
                self.interpolate(row, args[0], &passed[1..], span)
            }
            Callee::Builtin(row) => {
                self.check_builtin(row, &passed, span);
                let constant = self.fold_builtin(row, chosen, &passed);
                let list = self.program.add_list(&passed);
                self.folded(constant, ExprKind::Builtin(row, list), chosen.result, span)
            }
        }
    }

    fn pass(&mut self, callee: Callee, arg: ExprId, ty: Ty, mode: Mode) -> ExprId {
        let span = self.expr(arg).span;
        let passing = match mode {
            Mode::In => return self.hand_over(arg, ty),
            Mode::Out | Mode::InOut => {
                if mode == Mode::InOut {
                    self.expect_readable(arg);
                }
                if matches!(ty, Ty::Array(_)) {
                    self.require(
                        &Gate::since(120, 100),
                        span,
                        "an array as an `out` argument",
                    );
                }
                if !self.program.types.has_opaque(ty) {
                    self.require_writable(arg);
                }
                if mode == Mode::Out {
                    Passing::Out
                } else {
                    Passing::InOut
                }
            }
            Mode::Memory | Mode::ReadMemory => {
                self.check_memory(arg, mode);
                Passing::Reference
            }
            Mode::Handle if self.program.root(arg).is_none() && !self.is_bindless() => {
                return self.fail(Code::Argument, span, "this argument must be a variable");
            }
            Mode::Handle => Passing::Reference,
            Mode::Interpolant => return arg,
            _ if self.constant(arg).is_none() => {
                return self.fail(
                    Code::NotConstant,
                    span,
                    "this argument must be a constant expression",
                );
            }
            Mode::Location(storages) => return self.variable_at_location(arg, storages),
            Mode::Committed => return self.cast(arg, Scalar::I32),
            Mode::Constant | Mode::Range(..) | Mode::Offset | Mode::ClusterSize => {
                self.check_bounds(arg, mode);
                return self.coerce(arg, ty);
            }
        };
        if matches!(callee, Callee::User(_)) {
            arg
        } else {
            self.add(ExprKind::Passed(passing, arg), ty, span)
        }
    }

    fn check_memory(&mut self, arg: ExprId, mode: Mode) {
        let Expr { kind, span, .. } = *self.expr(arg);
        let storage = self
            .program
            .qualifiers_of(arg)
            .last()
            .map(|qualifiers| qualifiers.storage);
        if !matches!(
            storage,
            Some(Storage::Buffer | Storage::Shared | Storage::TaskPayload)
        ) {
            return self.error(
                Code::Argument,
                span,
                "this argument must be a buffer or shared variable",
            );
        }
        if matches!(kind, ExprKind::Swizzle(_, swizzle) if swizzle.components().len() > 1) {
            return self.error(
                Code::Argument,
                span,
                "a swizzle of several components has no address",
            );
        }
        // The specification forbids it, but shipped shaders do it and glslc accepts it.
        if self.ty(arg).shape().is_some() && self.program.is_qualified(arg, Flag::WriteOnly) {
            self.warn(
                Code::Argument,
                span,
                "an atomic function reads this `writeonly` variable",
            );
        }
        if mode == Mode::Memory {
            self.require_writable(arg);
        }
    }

    fn check_bounds(&mut self, arg: ExprId, mode: Mode) {
        let Some(whole) = self.constant(arg) else {
            return;
        };
        let span = self.expr(arg).span;
        let module = &mut self.program.module;
        let parts: SmallVec<[ConstId; 4]> = (0..)
            .map_while(|index| module.const_part(whole, index))
            .collect();
        let mut values = parts
            .iter()
            .chain([&whole])
            .filter_map(|&part| module.as_number(part))
            .map(|number| number.as_i128());
        let (least, greatest) = match mode {
            Mode::Range(least, greatest) => (least.into(), greatest.into()),
            Mode::Offset => (
                self.options.resource_limits[Limit::MinProgramTexelOffset],
                self.options.resource_limits[Limit::MaxProgramTexelOffset],
            ),
            Mode::ClusterSize if values.any(|size| size.count_ones() != 1) => {
                return self.error(
                    Code::Argument,
                    span,
                    "a cluster's size must be a power of two",
                );
            }
            _ => return,
        };
        if values.any(|value| value < least.into() || value > greatest.into()) {
            self.error(
                Code::Argument,
                span,
                format!("this argument must be from {least} to {greatest}"),
            );
        }
    }

    fn variable_at_location(&mut self, arg: ExprId, storages: &[Storage]) -> ExprId {
        let span = self.expr(arg).span;
        let Some(location) = self.natural(arg, "a location") else {
            return self.poison(span);
        };
        let found = self.program.globals.iter().copied().find(|&id| {
            let qualifiers = &self.program.vars[id].qualifiers;
            storages.contains(&qualifiers.storage)
                && qualifiers.layout(Layout::Location) == Some(location)
        });
        let Some(id) = found else {
            return self.fail(
                Code::Argument,
                span,
                format!("no variable for this function is declared at location {location}"),
            );
        };
        let variable = self.variable(id, span);
        self.add(
            ExprKind::Passed(Passing::Reference, variable),
            self.ty(variable),
            span,
        )
    }

    /// Interpolates the whole vector that `place` is in, and then picks the components that it names.
    fn interpolate(
        &mut self,
        row: &'static Builtin,
        place: ExprId,
        rest: &[ExprId],
        span: Span,
    ) -> ExprId {
        let Expr { kind, ty, span: at } = *self.expr(place);
        let kind = match kind {
            ExprKind::Swizzle(base, swizzle) => {
                self.require(
                    &const { Gate::since(440, NEVER) },
                    at,
                    "interpolating a swizzle",
                );
                ExprKind::Swizzle(self.interpolate(row, base, rest, span), swizzle)
            }
            ExprKind::Index(base, index)
                if self.ty(base).shape().is_some_and(|shape| shape.is_vector()) =>
            {
                ExprKind::Index(self.interpolate(row, base, rest, span), index)
            }
            _ => {
                if !self.root(place).is_some_and(|var| {
                    var.qualifiers.storage == Storage::In && var.role != Role::Parameter
                }) {
                    return self.fail(
                        Code::Argument,
                        at,
                        "only a shader input can be interpolated",
                    );
                }
                let in_struct = |kind| matches!(kind, ExprKind::Member(base, _) if self.program.types.as_struct(self.ty(base)).is_some_and(|s| !s.is_block));
                if self.program.dialect.version.is_es()
                    && self.program.containers(place).any(in_struct)
                {
                    self.error(
                        Code::Argument,
                        at,
                        "in ESSL, a struct's member cannot be interpolated",
                    );
                }
                if row.ops[0] == Op::InterpolateAtVertexAMD
                    && !self.program.is_qualified(place, Flag::ExplicitInterp)
                {
                    self.error(
                        Code::Argument,
                        at,
                        "this input must be declared `__explicitInterpAMD`",
                    );
                }
                let args = [
                    &[self.add(ExprKind::Passed(Passing::Reference, place), ty, at)],
                    rest,
                ]
                .concat();
                ExprKind::Builtin(row, self.program.add_list(&args))
            }
        };
        self.add(kind, ty, span)
    }

    fn check_intrinsic_operands(&mut self, function: FunctionId, args: &[ExprId]) {
        for (index, &arg) in args.iter().enumerate() {
            let param =
                &self.program.vars[self.program.functions[function].params[index]].qualifiers;
            let is_literal = param.has(Flag::Literal);
            let by_reference = param.has(Flag::ByReference);
            let Expr { kind, span, .. } = *self.expr(arg);
            self.forbid(
                Code::NotConstant,
                is_literal && self.known(arg).is_none(),
                span,
                "a `spirv_literal` argument must be a scalar constant",
            );
            let has_address =
                !matches!(kind, ExprKind::Swizzle(_, swizzle) if swizzle.components().len() > 1);
            match self.program.containers(arg).last() {
                Some(ExprKind::Var(var)) if has_address && by_reference => {
                    self.program.vars[var].written |= self.program.vars[var].role != Role::Global
                }
                Some(ExprKind::Deref(_)) if has_address => {}
                _ => self.forbid(
                    Code::Argument,
                    by_reference,
                    span,
                    "a `spirv_by_reference` argument must be a variable",
                ),
            }
        }
    }

    /// A parameter may add memory qualifiers to its argument, but may drop only `restrict`.
    fn check_handles(&mut self, function: FunctionId, args: &[ExprId]) {
        for (index, &arg) in args.iter().enumerate() {
            let Expr { ty, span, .. } = *self.expr(arg);
            if !self.program.types.has_opaque(ty) {
                continue;
            }
            let param =
                &self.program.vars[self.program.functions[function].params[index]].qualifiers;
            let kept = [
                Flag::Coherent,
                Flag::Volatile,
                Flag::ReadOnly,
                Flag::WriteOnly,
            ];
            if let Some(flag) = kept
                .into_iter()
                .find(|&flag| self.program.is_qualified(arg, flag) && !param.has(flag))
            {
                self.error(
                    Code::Argument,
                    span,
                    format!(
                        "the parameter for this argument must be `{}` too",
                        flag.name()
                    ),
                );
            }
            if self.program.root(arg).is_none()
                && !self.is_bindless()
                && !matches!(ty, Ty::Opaque(Opaque::AccelerationStructure))
            {
                self.error(
                    Code::Argument,
                    span,
                    "a constructed sampler can be passed only to a built-in function",
                );
            }
        }
    }

    /// The rules of a built-in function that go beyond single arguments.
    fn check_builtin(&mut self, row: &Builtin, args: &[ExprId], span: Span) {
        if !row.name.starts_with("subgroup") {
            return;
        }
        let gate = match args
            .first()
            .and_then(|&arg| self.program.types.component(self.ty(arg)))
        {
            Some(Scalar::I8 | Scalar::U8) => {
                &const { Gate::extension(&[EXT_shader_subgroup_extended_types_int8]) }
            }
            Some(Scalar::I16 | Scalar::U16) => {
                &const { Gate::extension(&[EXT_shader_subgroup_extended_types_int16]) }
            }
            Some(Scalar::I64 | Scalar::U64) => {
                &const { Gate::extension(&[EXT_shader_subgroup_extended_types_int64]) }
            }
            Some(Scalar::F16) => {
                &const { Gate::extension(&[EXT_shader_subgroup_extended_types_float16]) }
            }
            _ => &Gate::OPEN,
        };
        self.require(gate, span, format_args!("`{}` on this type", row.name));
        self.program.mention(
            Atom::capability(Capability::GroupNonUniform),
            row.name,
            span,
        );
        let broadcasts = matches!(
            row.ops[0],
            Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
        );
        if broadcasts && self.program.dialect.client.is_none() && self.constant(args[1]).is_none() {
            self.error(
                Code::NotConstant,
                self.expr(args[1]).span,
                "without SPIR-V, the invocation to broadcast from must be a constant",
            );
        }
    }

    fn fold_builtin(
        &mut self,
        row: &Builtin,
        chosen: &Candidate,
        args: &[ExprId],
    ) -> Option<ConstId> {
        // GLSL 1.10 has no calls in constant expressions. Lowering leaves the call for the optimizer.
        if self.constant(*args.first()?).is_none() || !self.allows(&Gate::since(120, 100)) {
            return None;
        }
        if (Op::DPdx..=Op::FwidthCoarse).contains(&row.ops[0]) {
            let ty = self.program.plain(chosen.result);
            return Some(self.program.module.zero(ty));
        }
        let given = |arg: &Arg| {
            if let Arg::Given(at) = arg {
                Some(args[*at])
            } else {
                None
            }
        };
        let operands: SmallVec<[ExprId; 4]> = match row.form {
            Form::Plain => args.into(),
            Form::Operands(listed) => listed.iter().map(given).collect::<Option<_>>()?,
            _ => return None,
        };
        let types: SmallVec<[Ty; 4]> = chosen.params.iter().map(|param| param.0).collect();
        let op = row.op_for(&self.program.types, &types);
        self.fold(op, chosen.result, &operands, &[])
    }
}
