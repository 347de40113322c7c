//! The expressions that differ from HLSL's, and the types among them.

use glisten_preprocess::Punct;

use super::*;
use crate::predeclared::{self, Generic, ObjectKind};
use crate::syntax::Major;

impl<'a> Checker<'a> {
    /// `shared` visits an expression that is as in HLSL.
    pub fn slang_expression(
        &mut self,
        id: ExprId,
        shared: impl FnOnce(&mut Self) -> Checked<Term>,
    ) -> Checked<Term> {
        let site = self.slang.site.replace(id);
        let term = self
            .own_expression(id)
            .transpose()
            .unwrap_or_else(|| shared(self));
        self.slang.site = site;
        self.accounted_for(term, self.span_of(id))
    }

    fn own_expression(&mut self, id: ExprId) -> Checked<Option<Term>> {
        let span = self.span_of(id);
        let term = match self.tree.exprs[id].kind {
            ExprKind::Path(ref path) => self.path_term(path, Usage::Value),
            ExprKind::Member(whole, ref path) => self.member_expression(whole, path, Usage::Value),
            ExprKind::Call(callee, ref arguments) => {
                if self
                    .names
                    .get("__requireCapability")
                    .is_some_and(|name| self.tree.is_name(callee, name))
                {
                    return self.require_late(arguments, span).map(Some);
                }
                match self.pack_function(callee, arguments, span)? {
                    Some(result) => Ok(result),
                    None => self.slang_call(callee, arguments, span),
                }
            }
            ExprKind::Unary(Punct::Minus, operand) if self.is_least_integer(operand) => {
                let least = self
                    .b
                    .module
                    .number(ir::Number::int(ir::Scalar::I64, i64::MIN));
                Ok(Term::value(Base::Int64.ty(), least.into(), span))
            }

            ExprKind::Cast(ref syntax, operand) => {
                if let Some(callee) = self.function_in_parentheses(syntax) {
                    return self.slang_call(callee, &[operand], span).map(Some);
                }
                let ty = self.value_type(syntax, &[])?;
                let operand = self.expression(operand)?;
                if ty == Ty::Void {
                    Ok(Term::void(span))
                } else {
                    self.coerce(&operand, ty, Cast::Explicit)
                }
            }
            ExprKind::List(ref items) => {
                let (_, items) = self.call_arguments(items)?;
                Ok(Term::named(Named::List(items), span))
            }
            ExprKind::Unary(Punct::Star, operand) => {
                let operand = self.expression(operand)?;
                self.slang_operator("*", &operand, &[], span)
                    .unwrap_or_else(|| self.dereference(&operand))
            }
            ExprKind::Unary(Punct::And, operand) => {
                let place = self.expression(operand)?;
                self.address_of(&place)
            }
            ExprKind::Unary(op @ (Punct::Increment | Punct::Decrement), operand) => {
                self.slang_step(op, operand, true, span)
            }
            ExprKind::Postfix(op, operand) => self.slang_step(op, operand, false, span),
            ExprKind::Slang(ref operation) => self.operation(operation, span),
            _ => return Ok(None),
        };
        term.map(Some)
    }

    /// Whether this is 2⁶³, which is signed after a minus.
    fn is_least_integer(&self, id: ExprId) -> bool {
        matches!(
            self.tree.exprs[id].kind,
            ExprKind::Literal(syntax::Literal::Integer {
                value: 0x8000_0000_0000_0000,
                is_unsigned: false,
                is_decimal: true,
                ..
            })
        )
    }

    /// The parser takes `(a::f)(x)` for a cast.
    fn function_in_parentheses(&mut self, syntax: &syntax::TypeSyntax) -> Option<ExprId> {
        let syntax::TypeKind::Expr(id) = syntax.kind else {
            return None;
        };
        let term = self.attempt(|this| this.expression(id)).ok()??;
        matches!(term.as_named(), Some(Named::Callees(_))).then_some(id)
    }

    /// The order that a type, or an alias in it, states for its matrices.
    pub fn stated_major(&mut self, id: ExprId) -> Option<Major> {
        self.names
            .get("row_major")
            .or(self.names.get("column_major"))?;
        let hits = match &self.tree.exprs[id].kind {
            &ExprKind::Slang(Operation::Ordered(major, _)) => return Some(major),
            &ExprKind::Slang(Operation::Subscript(element, _)) => {
                return self.stated_major(element);
            }
            ExprKind::Path(path) => match self.look_up(path.last.name, true).ok()? {
                super::names::Found::Hits(hits) => hits,
                _ => return None,
            },
            ExprKind::Member(whole, path) => match *self
                .without_code(|this| this.expression(*whole))
                .ok()?
                .as_named()?
            {
                Named::Namespace(scope) => self.hits_in(scope, path.last.name.symbol),
                Named::Type(ty) => self.find_members(ty, path.last.name.symbol),
                _ => return None,
            },
            _ => return None,
        };
        let Decl { item, context, .. } = self.slang.decls[hits.first()?.decl];
        let ItemKind::Alias(target, _) = item.kind else {
            return None;
        };
        self.muted(true, |this| {
            this.within(context, |this| this.stated_major(target))
        })
    }

    fn operation(&mut self, operation: &'a Operation, span: Span) -> Checked<Term> {
        match *operation {
            Operation::Subscript(whole, ref indices) => {
                let whole = self.expression(whole)?;
                if matches!(whole.as_named(), Some(Named::Type(_) | Named::Generic(_))) {
                    return self.array_type_term(&whole, indices, span);
                }
                let (_, indices) = self.call_arguments(indices)?;
                self.slang_subscript(&whole, &indices, span)
            }
            Operation::Ordered(_, ty) => self.expression(ty),
            Operation::PointerTo(pointee) => {
                let pointee = self.declared_type(pointee)?;
                Ok(Term::of_type(self.pointer_to(pointee), span))
            }
            Operation::FunctionType(ref types) => {
                let arguments = types
                    .iter()
                    .map(|&ty| self.generic_argument(ty))
                    .collect::<Checked<Vec<_>>>()?;
                Ok(Term::of_type(
                    self.library_type("IFunc", &arguments, span)?,
                    span,
                ))
            }
            Operation::Tuple(ref items) => {
                let (_, items) = self.call_arguments(items)?;
                self.tuple_of(items, span)
            }
            Operation::Is(operand, ty) | Operation::As(operand, ty) => {
                let subject = self.expression(operand)?;
                let ty = self.declared_type(ty)?;
                if matches!(operation, Operation::Is(..)) {
                    self.test_type(&subject, ty, span)
                } else {
                    self.downcast(&subject, ty, span)
                }
            }
            Operation::Expand(pattern, ref packs) => self.expand(pattern, packs, span),
            Operation::Each(pack) => self.each(pack, span),
            Operation::Try(call) => self.try_call(call),
            Operation::Lambda(ref item, ref mentioned) => self.lambda(item, mentioned, span),
            Operation::Assembly(ref instructions) => self.assembly(instructions, Ty::Void, span),
        }
    }

    /// An expression whose place tells its type, which only `spirv_asm` needs.
    pub fn expression_for(&mut self, id: ExprId, ty: Ty) -> Checked<Term> {
        match &self.tree.exprs[id].kind {
            ExprKind::Slang(Operation::Assembly(instructions)) => {
                self.assembly(instructions, ty, self.span_of(id))
            }
            _ => self.expression(id),
        }
    }

    fn expression_as(&mut self, id: ExprId, usage: Usage) -> Checked<Term> {
        let term = match &self.tree.exprs[id].kind {
            ExprKind::Path(path) => self.path_term(path, usage),
            ExprKind::Member(whole, path) => self.member_expression(*whole, path, usage),
            _ => self.expression(id),
        };
        Ok(Term {
            span: self.span_of(id),
            ..term?
        })
    }

    /// The site stays that of the call, for which the callee is recorded.
    pub(super) fn callee_expression(&mut self, id: ExprId) -> Checked<Term> {
        self.expression_as(id, Usage::Callee)
    }

    pub fn declared_type(&mut self, id: ExprId) -> Checked<Ty> {
        self.without_code(|this| {
            let term = this.expression_as(id, Usage::Type)?;
            this.type_of_term(&term)
        })
    }

    pub(super) fn type_of_term(&mut self, term: &Term) -> Checked<Ty> {
        match term.as_named() {
            Some(&Named::Type(ty)) => Ok(ty),
            Some(&Named::Generic(decl)) => match self.instance(decl, &[], term.span)? {
                Meaning::Type(ty) => Ok(ty),
                _ => Err(Reported),
            },
            Some(Named::Pack(_)) => self.fail(
                Code::TypeMismatch,
                term.span,
                "expected one type, but this is a pack",
            ),
            _ => self.fail(Code::TypeMismatch, term.span, "expected a type"),
        }
    }

    fn array_type_term(&mut self, element: &Term, lengths: &[ExprId], span: Span) -> Checked<Term> {
        let element = self.type_of_term(element)?;
        if lengths.len() > 1 {
            return self.fail(
                Code::ArraySize,
                span,
                "an array has one length in each pair of brackets",
            );
        }
        Ok(Term::of_type(
            self.with_dimensions(element, &[lengths.first().copied()], span)?,
            span,
        ))
    }

    /// A type that HLSL has too, or one of its kin.
    pub(super) fn built_in_type(
        &mut self,
        generic: Generic,
        arguments: &[TemplateArgument],
        major: Option<Major>,
        span: Span,
    ) -> Checked<Ty> {
        use ObjectKind::*;
        let mut arguments = self.flattened(arguments);
        let mut layout = 0;
        match (generic, &arguments[..]) {
            (Generic::Matrix, [_, _, _, TemplateArgument::Value(1..)]) => {
                return self.refuse(span, "a matrix cannot take its layout as an argument; write `row_major` or `column_major`");
            }
            (Generic::Matrix, [_, _, _, _]) => arguments.truncate(3),
            (Generic::Object(class), &[TemplateArgument::Type(pointee), ..])
                if class.kind == Pointer =>
            {
                return Ok(self.pointer_to(pointee));
            }
            (Generic::Object(class), &[_, TemplateArgument::Type(rules)])
                if matches!(
                    class.kind,
                    Structured(_) | Append | Consume | ConstantBuffer
                ) =>
            {
                let Some(number) = predeclared::data_layout(&self.spell(rules)) else {
                    return self.fail(
                        Code::Argument,
                        span,
                        format!("`{}` is not a layout of data", self.spell(rules)),
                    );
                };
                layout = number;
                arguments.truncate(1);
            }
            (Generic::Object(class), [_, _]) if matches!(class.kind, Texture(_)) => {
                arguments.truncate(1)
            }
            _ => {}
        }
        if let (Generic::Object(class), &[TemplateArgument::Type(element)]) =
            (generic, &arguments[..])
            && matches!(
                class.kind,
                Structured(_) | Append | Consume | ConstantBuffer | ParameterBlock
            )
        {
            let major = u32::from(
                self.major_in_slang(element, major.unwrap_or(self.default_major())) == Major::Row,
            );
            return Ok(self.types.object(class, element, layout << 1 | major));
        }
        // Whether an archetype can be a component is known only of its instances.
        let is_abstract = arguments
            .iter()
            .any(|&argument| self.is_abstract_argument(argument));
        if is_abstract {
            return self
                .attempt(|this| this.predeclared_type(generic, &arguments, span))?
                .ok_or(Reported);
        }
        self.predeclared_type(generic, &arguments, span)
    }
}

/// What the place of an expression asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Value,
    Type,
    Callee,
}
