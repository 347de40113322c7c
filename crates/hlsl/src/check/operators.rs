//! Unary, binary and conditional operators.

use glisten_base::{Code, Span};
use glisten_ir::{self as ir, ConstructKind, Op, Target, Value};
use glisten_preprocess::Punct;

use super::{Cast, Checker, Form, Term};
use crate::syntax::ExprId;
use crate::types::*;
use crate::{Checked, Edition};

/// The op for floats, for signed and for unsigned integers, and for bools. `Nop` stands for none.
fn ops_of(punct: Punct) -> [Op; 4] {
    let none = Op::Nop;
    match punct {
        Punct::Plus => [Op::FAdd, Op::IAdd, Op::IAdd, none],
        Punct::Minus => [Op::FSub, Op::ISub, Op::ISub, none],
        Punct::Star => [Op::FMul, Op::IMul, Op::IMul, none],
        Punct::Slash => [Op::FDiv, Op::SDiv, Op::UDiv, none],
        Punct::Percent => [Op::FRem, Op::SRem, Op::UMod, none],
        Punct::Shl => [none, Op::ShiftLeftLogical, Op::ShiftLeftLogical, none],
        Punct::Shr => [none, Op::ShiftRightArithmetic, Op::ShiftRightLogical, none],
        Punct::And => [none, Op::BitwiseAnd, Op::BitwiseAnd, none],
        Punct::Or => [none, Op::BitwiseOr, Op::BitwiseOr, none],
        Punct::Xor => [none, Op::BitwiseXor, Op::BitwiseXor, none],
        Punct::Less => [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan, none],
        Punct::LessEqual => [
            Op::FOrdLessThanEqual,
            Op::SLessThanEqual,
            Op::ULessThanEqual,
            none,
        ],
        Punct::Greater => [
            Op::FOrdGreaterThan,
            Op::SGreaterThan,
            Op::UGreaterThan,
            none,
        ],
        Punct::GreaterEqual => [
            Op::FOrdGreaterThanEqual,
            Op::SGreaterThanEqual,
            Op::UGreaterThanEqual,
            none,
        ],
        Punct::Equal => [Op::FOrdEqual, Op::IEqual, Op::IEqual, Op::LogicalEqual],
        Punct::NotEqual => [
            Op::FUnordNotEqual,
            Op::INotEqual,
            Op::INotEqual,
            Op::LogicalNotEqual,
        ],
        Punct::AndAnd => [none, none, none, Op::LogicalAnd],
        Punct::OrOr => [none, none, none, Op::LogicalOr],
        _ => [none; 4],
    }
}

fn is_comparison(punct: Punct) -> bool {
    use Punct::*;
    matches!(
        punct,
        Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual
    )
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, punct: Punct, operand: &Term, span: Span) -> Checked<Term> {
        if let Some(result) = self.overloaded_operator(punct.text(), operand, &[], span) {
            return result;
        }
        let operand = &self.settled(operand)?;
        let own = self.numeric(operand)?;
        let ty = match own.base {
            _ if punct == Punct::Bang => own.with(Base::Bool),
            Base::Bool => own.with(Base::Int),
            _ => own,
        };
        let op = match punct {
            Punct::Plus => return self.converted(operand, ty.ty()),
            Punct::Bang => Op::LogicalNot,
            Punct::Minus if ty.base.is_float() => Op::FNegate,
            Punct::Minus => Op::SNegate,
            _ if ty.base.is_float() => {
                return self.fail(Code::TypeMismatch, span, "`~` takes an integer");
            }
            _ => Op::Not,
        };
        let value = self.implicit(operand, ty)?;
        let keeps_enum =
            self.is_slang() && punct == Punct::Tilde && matches!(operand.ty, Ty::Enum(_));
        let result = self.by_rows(ty, &[value], |this, rows| this.alike(op, rows));
        Ok(Term::value(
            if keeps_enum { operand.ty } else { ty.ty() },
            result,
            span,
        ))
    }

    /// Only a constant may keep the type of a literal, which has 64 bits.
    fn settled(&mut self, term: &Term) -> Checked<Term> {
        if term.as_const().is_some() {
            Ok(term.clone())
        } else {
            self.concrete(term)
        }
    }

    /// The type to which all of some numeric terms are converted. It is a literal's only if all are literals.
    pub fn common_type(&mut self, terms: &[&Term], span: Span) -> Checked<Numeric> {
        let mut common = self.numeric(terms[0])?;
        for term in &terms[1..] {
            let own = self.numeric(term)?;
            let Some(shape) = common.shape.join(own.shape) else {
                let message = format!(
                    "`{}` and `{}` have no common type",
                    self.spell(common.ty()),
                    self.spell(term.ty)
                );
                return self.fail(Code::TypeMismatch, span, message);
            };
            common = self.join_bases(common.base, own.base).shaped(shape);
        }
        Ok(common)
    }

    /// The same, but never a literal's.
    pub fn concrete_common_type(&mut self, terms: &[&Term], span: Span) -> Checked<Numeric> {
        let mut common = self.common_type(terms, span)?;
        if common.base == Base::LiteralFloat {
            common.base = Base::Float;
        } else if common.base == Base::LiteralInt {
            for term in terms {
                let ty = self.concrete_type(term);
                common.base = self
                    .types
                    .numeric(ty)
                    .map_or(common.base, |own| common.base.join(own.base));
            }
        }
        Ok(common)
    }

    pub fn binary(&mut self, punct: Punct, left: &Term, right: &Term, span: Span) -> Checked<Term> {
        if let Some(result) =
            self.overloaded_operator(punct.text(), left, std::slice::from_ref(right), span)
        {
            return result;
        }
        let (Some(first), Some(second)) =
            (self.types.numeric(left.ty), self.types.numeric(right.ty))
        else {
            return self.wrong_operands(punct, left, right, span);
        };
        let are_literals = [left, right].iter().all(|term| {
            term.as_const()
                .is_some_and(|id| !self.b.module.is_specialized(id))
        });
        let mut ty = if are_literals {
            self.common_type(&[left, right], span)?
        } else {
            self.concrete_common_type(&[left, right], span)?
        };
        let is_shift = matches!(punct, Punct::Shl | Punct::Shr);
        if is_shift && !second.base.is_float() {
            ty.base = first.base;
            // A literal that fits 32 bits takes the type of the count, as it would that of any other operand.
            if first.base == Base::LiteralInt && !(are_literals && second.base.is_literal()) {
                ty.base = match self.concrete_type(left) {
                    Ty::Numeric(own) if own.base == Base::Int64 => own.base,
                    _ if second.base.rank() >= Base::Int.rank() => second.base,
                    _ => Base::Int,
                };
            }
        }
        let [float, signed, unsigned, mut logical] = ops_of(punct);
        if self.is_slang() {
            if first.count() > 1 && second.count() > 1 && first.shape != second.shape {
                return self.wrong_operands(punct, left, right, span);
            }
            logical = match punct {
                Punct::And => Op::LogicalAnd,
                Punct::Or => Op::LogicalOr,
                Punct::Xor => Op::LogicalNotEqual,
                _ => logical,
            };
        }
        let op = match ty.base {
            _ if signed == Op::Nop => {
                ty.base = Base::Bool;
                logical
            }
            Base::Bool if logical != Op::Nop => logical,
            Base::Bool => {
                ty.base = Base::Int;
                signed
            }
            base if base.is_float() => float,
            base if base.is_unsigned() => unsigned,
            _ => signed,
        };
        if op == Op::Nop {
            return self.wrong_operands(punct, left, right, span);
        }
        if op == Op::FMul
            && let Some(product) = self.scaled(left, right, ty)?
        {
            return Ok(Term::value(ty.ty(), product, span));
        }
        let operands = [self.implicit(left, ty)?, self.implicit(right, ty)?];
        let result = if is_comparison(punct) {
            ty.with(Base::Bool)
        } else {
            ty
        };
        let value = self.by_rows(result, &operands, |this, rows| {
            // slangc folds a shift as if the value had more bits.
            if is_shift
                && are_literals
                && this.is_slang()
                && let Some(count) = this.b.module.as_number(rows[1])
                && count.as_i128() >= ty.base.bits().into()
            {
                let nearly = this.with_number(op, rows[0], (ty.base.bits() - 1).into());
                return this.with_number(op, nearly, 1.0);
            }
            // Only the low bits of a shift's count matter.
            let second = if is_shift {
                this.with_number(Op::BitwiseAnd, rows[1], (ty.base.bits() - 1).into())
            } else {
                rows[1]
            };
            this.op(op, result.row(), &[rows[0], second])
        });
        let keeps_enum = matches!(left.ty, Ty::Enum(_)) && left.ty == right.ty && result == first;
        Ok(Term::value(
            if keeps_enum { left.ty } else { result.ty() },
            value,
            span,
        ))
    }

    /// The product of a scalar and a vector or matrix of floats, if that is what these are.
    fn scaled(&mut self, left: &Term, right: &Term, ty: Numeric) -> Checked<Option<Value>> {
        let is_scalar = |term: &Term| {
            self.types
                .numeric(term.ty)
                .is_some_and(|numeric| numeric.count() == 1)
        };
        let (whole, factor) = match (is_scalar(left), is_scalar(right)) {
            (false, true) => (left, right),
            (true, false) => (right, left),
            _ => return Ok(None),
        };
        let operands = [
            self.implicit(whole, ty)?,
            self.implicit(factor, ty.base.vector(1))?,
        ];
        let op = if ty.shape.as_grid().is_some() {
            Op::MatrixTimesScalar
        } else {
            Op::VectorTimesScalar
        };
        Ok(Some(self.alike(op, &operands)))
    }

    fn wrong_operands<T>(
        &mut self,
        punct: Punct,
        left: &Term,
        right: &Term,
        span: Span,
    ) -> Checked<T> {
        let message = format!(
            "`{}` cannot be applied to `{}` and `{}`",
            punct.text(),
            self.spell(left.ty),
            self.spell(right.ty)
        );
        self.fail(Code::TypeMismatch, span, message)
    }

    /// A scalar that decides which code runs.
    pub(super) fn truth(&mut self, term: &Term, advice: &str) -> Checked<Value> {
        if self
            .types
            .numeric(term.ty)
            .is_some_and(|numeric| numeric.count() > 1)
        {
            let message = format!(
                "a condition must be a scalar, but this is `{}`; use {advice}",
                self.spell(term.ty)
            );
            return self.fail(Code::TypeMismatch, term.span, message);
        }
        self.convert(term, Ty::BOOL, Cast::Implicit)
    }

    pub(super) fn short_circuits(&self) -> bool {
        self.options.edition >= Edition::Hlsl2021 && !self.options.never_short_circuits
    }

    pub(super) fn short_circuit(
        &mut self,
        punct: Punct,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Checked<Term> {
        let is_and = punct == Punct::AndAnd;
        let advice = if is_and { "`and`" } else { "`or`" };
        let left = self.expression(left)?;
        let is_whole = self.is_slang() && self.types.leaf_count(left.ty) > 1;
        if is_whole
            || (matches!(left.ty, Ty::Struct(_))
                && self.conversion_cost(left.ty, Ty::BOOL).is_none())
        {
            let right = self.expression(right)?;
            return self.binary(punct, &left, &right, span);
        }
        let first = self.truth(&left, advice)?;
        let second = |this: &mut Self| {
            let right = this.expression(right)?;
            this.truth(&right, advice)
        };
        if let Some(known) = self.b.module.as_u32(first) {
            let value = if (known != 0) == is_and {
                second(self)?
            } else {
                self.without_code(second).and(Ok(first))?
            };
            return Ok(Term::value(Ty::BOOL, value, span));
        }
        let construct = self.b.open(ConstructKind::If(first));
        let after = Target::After(construct);
        self.b.enter(usize::from(!is_and));
        let value = second(self);
        self.b.exit(after, &[value.unwrap_or(first)]);
        self.b.enter(usize::from(is_and));
        self.b.exit(after, &[first]);
        self.b.close();
        value?;
        Ok(Term::value(
            Ty::BOOL,
            Value::Inst(self.b.func.add_param(after, ir::Type::BOOL, None)),
            span,
        ))
    }

    pub(super) fn conditional(
        &mut self,
        condition: ExprId,
        yes: ExprId,
        no: ExprId,
        span: Span,
    ) -> Checked<Term> {
        let condition = self.operand_before(condition, &[yes, no])?;
        if !self.short_circuits()
            || (self.is_slang()
                && self.types.leaf_count(condition.ty) > 1
                && self.types.numeric(condition.ty).is_some())
        {
            let yes = self.operand_before(yes, &[no])?;
            let no = self.expression(no)?;
            return self.choose(&condition, &yes, &no, span);
        }
        let condition = self.truth(&condition, "`select`")?;
        if let Some(known) = self.b.module.as_u32(condition) {
            let (taken, other) = if known != 0 { (yes, no) } else { (no, yes) };
            let taken = self.expression(taken)?;
            let other = self.without_code(|this| this.expression(other))?;
            let ty = self.type_of_choice(&taken, &other, span)?;
            return if ty == taken.ty {
                Ok(taken)
            } else {
                self.converted(&taken, ty)
            };
        }
        let construct = self.b.open(ConstructKind::If(condition));
        let result = self.arms(construct, yes, no, span);
        self.b.close();
        let (ty, values) = result?;
        let is_idle = self.b.func.constructs[construct]
            .arms
            .iter()
            .all(|&arm| self.b.func.regions[arm].nodes.is_empty());
        let form = match values {
            None => Form::Nothing,
            Some([Value::Const(yes), Value::Const(no)]) if is_literal(ty) => {
                Form::Choice(condition, yes, no)
            }
            Some([yes, no])
                if is_idle
                    && self
                        .b
                        .type_of(yes)
                        .shape()
                        .is_some_and(|shape| !shape.is_matrix()) =>
            {
                Form::Value(self.select(condition, yes, no))
            }
            Some(values) => {
                for (arm, value) in values.into_iter().enumerate() {
                    let region = self.b.arm(construct, arm);
                    self.b.func.regions[region].exit.args.push(value);
                }
                let lowered = self.lower(ty);
                return Ok(Term::value(
                    ty,
                    Value::Inst(
                        self.b
                            .func
                            .add_param(Target::After(construct), lowered, None),
                    ),
                    span,
                ));
            }
        };
        if is_idle && let Some(region) = self.b.region() {
            let nodes = &mut self.b.func.regions[region].nodes;
            if let Some(at) = nodes
                .iter()
                .rposition(|&node| node == ir::Node::Construct(construct))
            {
                nodes.remove(at);
            }
        }
        Ok(Term::new(ty, form, span))
    }

    /// Fills the arms of `?:`. Each is converted once the types of both are known.
    fn arms(
        &mut self,
        construct: ir::ConstructId,
        yes: ExprId,
        no: ExprId,
        span: Span,
    ) -> Checked<(Ty, Option<[Value; 2]>)> {
        self.b.enter(0);
        let yes = self.expression(yes);
        let first_end = self.b.region();
        self.b.enter(1);
        let no = self.expression(no)?;
        let second_end = self.b.region();
        let yes = yes?;
        let ty = self.type_of_choice(&yes, &no, span)?;
        let mut values = Vec::new();
        for (end, term) in [(first_end, &yes), (second_end, &no)] {
            self.b.move_to(end);
            if ty != Ty::Void {
                values.push(self.convert(term, ty, Cast::Implicit)?);
            }
            self.b.exit(Target::After(construct), &[]);
        }
        Ok((ty, values.try_into().ok()))
    }

    fn type_of_choice(&mut self, yes: &Term, no: &Term, span: Span) -> Checked<Ty> {
        if self.is_slang()
            && [yes, no]
                .iter()
                .any(|term| self.types.numeric(term.ty).is_none())
        {
            return self.common_supertype(yes, no);
        }
        if self.types.numeric(yes.ty).is_none() || matches!(yes.ty, Ty::Enum(_) if yes.ty == no.ty)
        {
            if self.conversion_cost(no.ty, yes.ty).is_none() {
                return self.cannot_convert(no.ty, yes.ty, no.span);
            }
            return Ok(yes.ty);
        }
        let common = self.common_type(&[yes, no], span)?;
        if yes.as_const().is_some() && no.as_const().is_some() && common.shape == Shape::Scalar {
            return Ok(common.ty());
        }
        Ok(self.concrete_common_type(&[yes, no], span)?.ty())
    }

    /// `select`, and the `?:` of older editions: both sides are computed, and each component is chosen by itself.
    pub fn choose(&mut self, condition: &Term, yes: &Term, no: &Term, span: Span) -> Checked<Term> {
        let mut ty = self.type_of_choice(yes, no, span)?;
        let tested = self.numeric(condition)?;
        if ty == Ty::Void {
            return Ok(Term::void(span));
        }
        if let Ty::Numeric(own) = ty
            && tested.shape != Shape::Scalar
        {
            let shape = self.common_type(&[condition, yes, no], span)?.shape;
            let base = if own.base.is_literal() {
                self.concrete_common_type(&[yes, no], span)?.base
            } else {
                own.base
            };
            ty = base.shaped(shape).ty();
        }
        let yes = self.convert(yes, ty, Cast::Implicit)?;
        let no = self.convert(no, ty, Cast::Implicit)?;
        let shape = self
            .types
            .numeric(ty)
            .map_or(Shape::Scalar, |numeric| numeric.shape);
        let condition = self.implicit(condition, Base::Bool.shaped(shape))?;
        let form = match (self.b.module.as_u32(condition), yes, no) {
            (Some(known), ..) => Form::Value(if known != 0 { yes } else { no }),
            (_, Value::Const(yes), Value::Const(no)) if is_literal(ty) => {
                Form::Choice(condition, yes, no)
            }
            _ => Form::Value(match self.types.numeric(ty) {
                Some(numeric) => self.by_rows(numeric, &[condition, yes, no], |this, rows| {
                    this.select(rows[0], rows[1], rows[2])
                }),
                None => {
                    let variable = self.temporary(no);
                    self.when(condition, |this| this.b.store(variable, yes));
                    self.b.load(variable)
                }
            }),
        };
        Ok(Term::new(ty, form, span))
    }
}

fn is_literal(ty: Ty) -> bool {
    matches!(ty, Ty::Numeric(numeric) if numeric.base.is_literal())
}
