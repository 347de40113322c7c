//! Types, generic parameters and constraints, and the looking ahead that tells types from other expressions.

use super::*;

impl Parser<'_> {
    pub(super) fn slang_modifier_at(&self, ahead: usize) -> Option<Modifier> {
        let modifier = Modifier::from_word(self.word_at(ahead))?;
        let is_hlsl_word = modifier.is_contextual() && modifier < Modifier::Public;
        let next = self.peek(ahead + 1);
        let goes_on = if is_hlsl_word {
            // A type and a name must follow: `line` is itself the type in `line a;`.
            self.after_type(ahead + 1).is_some_and(|end| {
                self.peek(end).word().is_some() || self.peek(end).is(Punct::Colon)
            })
        } else {
            !modifier.is_contextual()
                || next.word().is_some()
                || (next.is(Punct::LeftBracket) && !self.is_local_at(ahead))
        };
        goes_on.then_some(modifier)
    }

    pub(super) fn slang_modifiers(&mut self, modifiers: &mut Modifiers) {
        while let Some(modifier) = self.slang_modifier_at(0) {
            modifiers.add(modifier);
            self.advance();
        }
    }

    /// How far ahead the generic arguments that open at `ahead` end, if they can be such.
    pub(super) fn after_generic_arguments(&self, mut ahead: usize) -> Option<usize> {
        use Punct::*;
        let mut angles = 0;
        let mut brackets = 0;
        loop {
            match self.peek(ahead).kind {
                TokenKind::End | TokenKind::Punct(Semicolon | LeftBrace | RightBrace) => {
                    return None;
                }
                TokenKind::Punct(LeftParen | LeftBracket) => brackets += 1,
                TokenKind::Punct(RightParen | RightBracket) if brackets == 0 => return None,
                TokenKind::Punct(RightParen | RightBracket) => brackets -= 1,
                _ if brackets > 0 => {}
                TokenKind::Punct(Minus) if self.is_arrow_at(ahead, Minus) => ahead += 1,
                TokenKind::Punct(AndAnd | OrOr | Question)
                    if self.is_local_at(ahead - 1) || self.is_local_at(ahead + 1) =>
                {
                    return None;
                }
                TokenKind::Punct(Less) => angles += 1,
                TokenKind::Punct(Greater) => angles -= 1,
                TokenKind::Punct(Shr) if angles == 1 => {
                    return self.ends_at_greater.then_some(ahead);
                }
                TokenKind::Punct(Shr) => angles -= 2,
                _ => {}
            }
            ahead += 1;
            if !limits::NESTING.allows(angles) {
                return None;
            }
            if angles == 0 {
                return Some(ahead);
            }
        }
    }

    /// How far ahead the type that starts at `ahead` ends, if it can be one.
    pub(super) fn after_type(&self, mut ahead: usize) -> Option<usize> {
        if self.is_scope_at(ahead) {
            ahead += 2;
        }
        let is_local = self.is_local_at(ahead);
        loop {
            self.peek(ahead).word()?;
            ahead += 1;
            if self.peek(ahead).is(Punct::Less) {
                ahead = self.after_generic_arguments(ahead)?;
            }
            loop {
                if self.peek(ahead).is(Punct::LeftBracket) {
                    ahead = self.after_brackets(ahead, Punct::LeftBracket, Punct::RightBracket)?;
                } else if self.peek(ahead).is(Punct::Star) && !is_local {
                    ahead += 1;
                } else {
                    break;
                }
            }
            if self.is_scope_at(ahead) {
                ahead += 2;
            } else if self.peek(ahead).is(Punct::Dot)
                || (self.peek(ahead).is(Punct::And) && !is_local)
            {
                ahead += 1;
            } else {
                return Some(ahead);
            }
        }
    }

    pub(super) fn after_brackets(
        &self,
        mut ahead: usize,
        opener: Punct,
        closer: Punct,
    ) -> Option<usize> {
        let mut open = 0;
        loop {
            let token = self.peek(ahead);
            open += i32::from(token.is(opener)) - i32::from(token.is(closer));
            ahead += 1;
            if token.kind == TokenKind::End {
                return None;
            }
            if open == 0 {
                return Some(ahead);
            }
        }
    }

    /// A name, with the generic arguments that follow it.
    pub(super) fn slang_segment(&mut self, has_arguments: bool) -> Parsed<Segment> {
        let name = self.declared_name()?;
        let arguments = if has_arguments {
            Some(self.angled(|this| this.generic_argument().map(Argument::Value))?)
        } else {
            None
        };
        Ok(Segment { name, arguments })
    }

    fn generic_argument(&mut self) -> Parsed<ExprId> {
        let mut modifiers = Modifiers::default();
        self.slang_modifiers(&mut modifiers);
        let argument = if self.word() == "expand" {
            self.expansion(Self::conditional)?
        } else {
            self.conditional()?
        };
        Ok(self.ordered(argument, modifiers))
    }

    /// A type with the order of its matrices, if the modifiers state one.
    pub(super) fn ordered(&mut self, ty: ExprId, modifiers: Modifiers) -> ExprId {
        let Some(major) = modifiers.major() else {
            return ty;
        };
        self.extend(ty, ExprKind::Slang(Operation::Ordered(major, ty)))
    }

    pub(super) fn segment_path(&mut self, has_arguments: bool) -> Parsed<Path> {
        let start = self.span();
        let last = self.slang_segment(has_arguments)?;
        Ok(Path {
            is_rooted: false,
            qualifiers: Vec::new(),
            last,
            span: self.since(start),
        })
    }

    pub(super) fn type_expression(&mut self) -> Parsed<ExprId> {
        let depth = self.depth;
        let mut ty = self.nested(Self::simple_type)?;
        while self.eat(Punct::And) {
            self.deepen()?;
            let other = self.simple_type()?;
            ty = self.extend(ty, ExprKind::Binary(Punct::And, ty, other));
        }
        self.depth = depth;
        Ok(ty)
    }

    pub(super) fn function_type(&mut self) -> Parsed<ExprId> {
        let start = self.advance();
        self.expect(Punct::LeftParen)?;
        let mut types = self.separated(Punct::RightParen, Self::type_expression)?;
        if !self.eat_arrow(Punct::Minus) {
            return Err(self.unexpected("`->`"));
        }
        types.insert(0, self.type_expression()?);
        Ok(self.operation(Operation::FunctionType(types), start))
    }

    fn simple_type(&mut self) -> Parsed<ExprId> {
        let mut modifiers = Modifiers::default();
        self.slang_modifiers(&mut modifiers);
        let ty = self.unmodified_type()?;
        Ok(self.ordered(ty, modifiers))
    }

    fn unmodified_type(&mut self) -> Parsed<ExprId> {
        let start = self.span();
        match self.word() {
            "expand" => return self.expansion(Self::type_expression),
            "each" if self.peek(1).word().is_some() => return self.each(Self::simple_type),
            "functype" => return self.function_type(),
            _ => {}
        }
        let mut ty = if self.eat(Punct::LeftParen) {
            match self.separated(Punct::RightParen, Self::type_expression)?[..] {
                [only] => only,
                ref types => self.operation(Operation::Tuple(types.to_vec()), start),
            }
        } else {
            let is_rooted = self.eat_scope();
            if !self.is_name() {
                return Err(self.unexpected("a type"));
            }
            // The names that compute a type, such as `__first`, are the library's.
            let is_call = self.word().starts_with("__") && self.peek(1).is(Punct::LeftParen);
            let path = self.segment_path(self.peek(1).is(Punct::Less))?;
            let name = self.add(
                ExprKind::Path(Path { is_rooted, ..path }),
                self.since(start),
            );
            if is_call { self.call(name)? } else { name }
        };
        loop {
            let kind = if self.eat_scope() || self.eat(Punct::Dot) {
                ExprKind::Member(ty, self.segment_path(self.peek(1).is(Punct::Less))?)
            } else if self.eat(Punct::LeftBracket) {
                ExprKind::Slang(Operation::Subscript(
                    ty,
                    self.separated(Punct::RightBracket, Self::assignment)?,
                ))
            } else if self.eat(Punct::Star) {
                ExprKind::Slang(Operation::PointerTo(ty))
            } else {
                return Ok(ty);
            };
            self.deepen()?;
            ty = self.extend(ty, kind);
        }
    }

    pub(super) fn type_syntax(&self, ty: ExprId, modifiers: Modifiers) -> TypeSyntax {
        let pragma = self.unit.majors.iter().rfind(|pragma| pragma.0 <= self.at);
        TypeSyntax {
            default_major: pragma.map(|pragma| pragma.1),
            ..TypeSyntax::new(TypeKind::Expr(ty), modifiers, self.exprs[ty].span)
        }
    }

    pub(super) fn type_list(&mut self) -> Parsed<Vec<ExprId>> {
        let mut types = vec![self.type_expression()?];
        while self.eat(Punct::Comma) {
            types.push(self.type_expression()?);
        }
        Ok(types)
    }

    /// The types after a colon, if there is one.
    pub(super) fn bases(&mut self) -> Parsed<Vec<ExprId>> {
        if self.eat(Punct::Colon) {
            self.type_list()
        } else {
            Ok(Vec::new())
        }
    }

    /// Adds the parameters in angle brackets, if there are any.
    pub(super) fn generic_parameters(&mut self, generics: &mut Generics) -> Parsed<()> {
        if !self.is(Punct::Less) {
            return Ok(());
        }
        for (parameter, bound) in self.angled(Self::generic_parameter)? {
            generics.parameters.push(parameter);
            if let Some(bound) = bound {
                self.constrain(parameter.name, bound, generics);
            }
        }
        Ok(())
    }

    pub(super) fn constrain(&mut self, name: Name, bound: ExprId, generics: &mut Generics) {
        let subject = self.mention(name);
        generics.constraints.push(Constraint {
            subject,
            relation: Relation::Conforms(bound),
            is_optional: false,
        });
    }

    /// With the interface after its colon.
    fn generic_parameter(&mut self) -> Parsed<(GenericParameter, Option<ExprId>)> {
        let is_value = self.eat_word("let");
        let is_pack = self.eat_word("each");
        self.eat_word("typename");
        let is_typed = self
            .after_type(0)
            .is_some_and(|end| self.peek(end).word().is_some());
        let mut ty = if is_typed {
            Some(self.type_expression()?)
        } else {
            None
        };
        let name = self.name()?;
        let mut bound = if self.eat(Punct::Colon) {
            Some(self.type_expression()?)
        } else {
            None
        };
        if is_value && ty.is_none() {
            let message = format!(
                "a generic value needs a type, as in `let {} : int`",
                &self.names[name.symbol]
            );
            ty = Some(
                bound
                    .take()
                    .ok_or_else(|| Code::Declaration.error(name.span, message))?,
            );
        }
        if ty.is_none() {
            self.shadow(name, Role::TYPE);
        }
        let default = if self.eat(Punct::Assign) {
            Some(self.generic_argument()?)
        } else {
            None
        };
        Ok((
            GenericParameter {
                name,
                ty,
                is_pack,
                default,
            },
            bound,
        ))
    }

    pub(super) fn where_clauses(&mut self, generics: &mut Generics) -> Parsed<()> {
        while self.eat_word("where") {
            self.constraint(generics)?;
        }
        Ok(())
    }

    pub(super) fn constraint(&mut self, generics: &mut Generics) -> Parsed<()> {
        let is_optional = self.eat_word("optional");
        let is_predicate =
            matches!(self.word(), "countof" | "nonempty") || self.word().starts_with("__has");
        let subject = if is_predicate {
            self.conditional()?
        } else {
            self.type_expression()?
        };
        let relations = if is_predicate {
            vec![Relation::Holds]
        } else if self.eat(Punct::Equal) {
            vec![Relation::Equals(self.type_expression()?)]
        } else if self.eat(Punct::LeftParen) {
            let from = self.type_expression()?;
            self.expect(Punct::RightParen)?;
            vec![Relation::ConvertsFrom(from, self.eat_word("implicit"))]
        } else {
            self.expect(Punct::Colon)?;
            self.type_list()?
                .into_iter()
                .map(Relation::Conforms)
                .collect()
        };
        for relation in relations {
            generics.constraints.push(Constraint {
                subject,
                relation,
                is_optional,
            });
        }
        Ok(())
    }
}
