//! Paths and types, and the looking ahead that tells them from expressions.

use super::declaration::Place;
use super::*;

/// A path that lies ahead.
pub(super) struct Lookahead {
    /// How many tokens ahead it ends.
    pub end: usize,
    pub is_type: bool,
}

impl Parser<'_> {
    pub(super) fn path(&mut self) -> Parsed<Path> {
        let start = self.span();
        let is_rooted = self.eat_scope();
        let mut qualifiers = Vec::new();
        let mut last = self.segment()?;
        while (self.peek(2).word().is_some() || self.notes.is_some()) && self.eat_scope() {
            qualifiers.push(std::mem::replace(&mut last, self.segment()?));
        }
        Ok(Path {
            is_rooted,
            qualifiers,
            last,
            span: self.since(start),
        })
    }

    pub(super) fn segment(&mut self) -> Parsed<Segment> {
        let is_marked = self.eat_word("template");
        if self.word() == "operator" {
            return Ok(Segment {
                name: self.operator_name()?,
                arguments: None,
            });
        }
        let name = self.name()?;
        let mut arguments = None;
        if self.is(Punct::Less)
            && (is_marked || self.role(name.symbol).is_template)
            && self.after_arguments(0).is_some()
        {
            arguments = Some(self.angled(Self::argument)?);
        }
        Ok(Segment { name, arguments })
    }

    pub(super) fn operator_name(&mut self) -> Parsed<Name> {
        self.require_2021("overloaded operators")?;
        let start = self.advance();
        let TokenKind::Punct(punct) = self.token().kind else {
            return Err(self.unexpected("an operator"));
        };
        self.advance();
        let mut text = format!("operator{}", punct.text());
        for (opener, closer) in [
            (Punct::LeftParen, Punct::RightParen),
            (Punct::LeftBracket, Punct::RightBracket),
        ] {
            if punct == opener {
                self.expect(closer)?;
                text += closer.text();
            }
        }
        Ok(Name {
            symbol: self.names.intern(&text),
            span: self.since(start),
        })
    }

    /// Items between `<` and `>`.
    pub(super) fn angled<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(Punct::Less)?;
        let outer = std::mem::replace(&mut self.ends_at_greater, true);
        let mut items = Vec::new();
        if !self.is(Punct::Greater) && !self.is(Punct::Shr) {
            items.push(self.nested(item)?);
            while self.eat(Punct::Comma) {
                items.push(self.nested(item)?);
            }
        }
        self.ends_at_greater = outer;
        if !self.is(Punct::Shr) {
            self.expect(Punct::Greater)?;
        } else if self.is_shift_split {
            self.advance();
        } else {
            self.is_shift_split = true;
        }
        Ok(items)
    }

    pub(super) fn argument(&mut self) -> Parsed<Argument> {
        let is_type = self.starts_with_keyword_of_type(0)
            || self.look_at_path(0).is_some_and(|path| {
                let next = self.peek(path.end);
                let closers = [Punct::Comma, Punct::Greater, Punct::Shr, Punct::RightParen];
                closers.into_iter().any(|closer| next.is(closer))
                    || (path.is_type && next.is(Punct::LeftBracket))
            });
        if is_type {
            self.abstract_type().map(Argument::Type)
        } else {
            self.conditional().map(Argument::Value)
        }
    }

    /// How far ahead the list of template arguments that opens at `ahead` ends, if it can be one. A `>>` of which it
    /// takes only half is not passed.
    fn after_arguments(&self, mut ahead: usize) -> Option<usize> {
        let mut angles = 0;
        let mut brackets = 0;
        loop {
            match self.peek(ahead).kind {
                TokenKind::End
                | TokenKind::Punct(Punct::Semicolon | Punct::LeftBrace | Punct::RightBrace) => {
                    return None;
                }
                TokenKind::Punct(Punct::LeftParen | Punct::LeftBracket) => brackets += 1,
                TokenKind::Punct(Punct::RightParen | Punct::RightBracket) if brackets == 0 => {
                    return None;
                }
                TokenKind::Punct(Punct::RightParen | Punct::RightBracket) => brackets -= 1,
                _ if brackets > 0 => {}
                TokenKind::Punct(Punct::Less) if angles == 0 || self.may_be_template(ahead - 1) => {
                    angles += 1
                }
                TokenKind::Punct(Punct::Greater) => angles -= 1,
                TokenKind::Punct(Punct::Shr) if angles == 1 => return Some(ahead),
                TokenKind::Punct(Punct::Shr) => angles -= 2,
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

    fn may_be_template(&self, ahead: usize) -> bool {
        self.peek(ahead).word().is_some_and(|symbol| {
            self.roles[symbol]
                .unwrap_or_else(|| predeclared::role(&self.names[symbol]))
                .is_template
        })
    }

    pub(super) fn look_at_path(&mut self, mut ahead: usize) -> Option<Lookahead> {
        if self.is_scope_at(ahead) {
            ahead += 2;
        }
        loop {
            let is_marked = self.word_at(ahead) == "template";
            ahead += usize::from(is_marked);
            let symbol = self.peek(ahead).word()?;
            if is_reserved(&self.names[symbol]) {
                return None;
            }
            let role = self.role(symbol);
            ahead += 1;
            if (is_marked || role.is_template) && self.peek(ahead).is(Punct::Less) {
                ahead = self.after_arguments(ahead).unwrap_or(ahead);
            }
            if !self.is_scope_at(ahead) {
                return Some(Lookahead {
                    end: ahead,
                    is_type: role.is_type,
                });
            }
            ahead += 2;
        }
    }

    fn modifier_at(&self, ahead: usize) -> Option<Modifier> {
        let modifier =
            Modifier::from_word(self.word_at(ahead)).filter(|&known| known < Modifier::Public)?;
        if !modifier.is_contextual() {
            return Some(modifier);
        }
        // A type and a name must follow: `line` is itself the type in `line a;`.
        let after = self.peek(ahead + 2);
        let goes_on =
            after.word().is_some() || after.is(Punct::Less) || self.is_scope_at(ahead + 2);
        (self.peek(ahead + 1).word().is_some() && goes_on).then_some(modifier)
    }

    pub(super) fn starts_with_keyword_of_type(&self, ahead: usize) -> bool {
        self.modifier_at(ahead).is_some()
            || matches!(
                self.word_at(ahead),
                "struct" | "class" | "enum" | "typename" | "__decltype"
            )
    }

    fn modifiers(&mut self, modifiers: &mut Modifiers) {
        while let Some(modifier) = self.modifier_at(0) {
            modifiers.add(modifier);
            self.advance();
        }
    }

    pub(super) fn ty(&mut self) -> Parsed<TypeSyntax> {
        let start = self.span();
        let mut modifiers = Modifiers::default();
        self.modifiers(&mut modifiers);
        let pragmas = &self.unit.majors[..self
            .unit
            .majors
            .partition_point(|pragma| pragma.0 <= self.at)];
        let default_major = pragmas.last().map(|pragma| pragma.1);
        let has_sign = modifiers.has(Modifier::Unsigned) || modifiers.has(Modifier::Signed);
        let is_sign_alone = has_sign && !self.look_at_path(0).is_some_and(|path| path.is_type);
        let kind = match self.word() {
            "struct" | "class" => self.nested(Self::structure)?,
            "interface" if self.peek(2).is(Punct::LeftBrace) => self.nested(Self::structure)?,
            "enum" => self.enumeration()?,
            "__decltype" => {
                self.advance();
                self.expect(Punct::LeftParen)?;
                let value = self.enclosed_expression()?;
                self.expect(Punct::RightParen)?;
                TypeKind::Of(value)
            }
            _ if is_sign_alone => TypeKind::Named(Path::of(Name {
                symbol: self.names.intern("int"),
                span: start,
            })),
            _ => {
                self.eat_word("typename");
                if !self.is_name() && !self.is_scope_at(0) {
                    return Err(self.unexpected("a type"));
                }
                TypeKind::Named(self.path()?)
            }
        };
        while self.word() == "const" {
            modifiers.add(Modifier::Const);
            self.advance();
        }
        Ok(TypeSyntax {
            modifiers,
            kind,
            dimensions: Dimensions::new(),
            default_major,
            span: self.since(start),
        })
    }

    /// A type that no name follows, and so has its own dimensions.
    pub(super) fn abstract_type(&mut self) -> Parsed<TypeSyntax> {
        let mut ty = self.ty()?;
        ty.dimensions = self.dimensions()?;
        Ok(ty)
    }

    pub(super) fn dimensions(&mut self) -> Parsed<Dimensions> {
        let mut dimensions = Dimensions::new();
        let depth = self.depth;
        while self.eat(Punct::LeftBracket) {
            self.deepen()?;
            dimensions.push(if self.is(Punct::RightBracket) {
                None
            } else {
                Some(self.enclosed_expression()?)
            });
            self.expect(Punct::RightBracket)?;
        }
        self.depth = depth;
        Ok(dimensions)
    }

    fn structure(&mut self) -> Parsed<TypeKind> {
        let is_interface = self.word() == "interface";
        let mut span = self.advance();
        // Only payload qualifiers stand here, and SPIR-V has no use for them.
        self.attributes()?;
        let mut name = None;
        if self.is_name() {
            let path = self.path()?;
            if ![Punct::LeftBrace, Punct::Colon, Punct::Semicolon]
                .into_iter()
                .any(|punct| self.is(punct))
            {
                return Ok(TypeKind::Named(path));
            }
            self.declare(path.last.name, Role::TYPE);
            span = path.last.name.span;
            name = Some(path.last);
        }
        let mut bases = Vec::new();
        while self.eat(if bases.is_empty() {
            Punct::Colon
        } else {
            Punct::Comma
        }) {
            self.eat_word("public");
            bases.push(self.ty()?);
        }
        let members = if self.is(Punct::Semicolon) {
            None
        } else {
            Some(self.braced(Place::Struct)?)
        };
        Ok(TypeKind::Struct(Box::new(Struct {
            name,
            is_interface,
            bases,
            members,
            span,
        })))
    }

    fn enumeration(&mut self) -> Parsed<TypeKind> {
        self.advance();
        let is_scoped = self.eat_word("class") || self.eat_word("struct");
        let name = self.optional_name();
        if let Some(name) = name {
            if self.is_name() {
                return Ok(TypeKind::Named(Path::of(name)));
            }
            self.declare(name, Role::TYPE);
        }
        let base = if self.eat(Punct::Colon) {
            Some(self.nested(Self::ty)?)
        } else {
            None
        };
        self.expect(Punct::LeftBrace)?;
        let enumerators = self.separated(Punct::RightBrace, |this| {
            let name = this.name()?;
            let value = if this.eat(Punct::Assign) {
                Some(this.conditional()?)
            } else {
                None
            };
            Ok((name, value))
        })?;
        Ok(TypeKind::Enum(Box::new(Enum {
            name,
            is_scoped,
            base,
            enumerators,
        })))
    }
}
