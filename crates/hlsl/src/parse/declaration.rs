//! Declarations, wherever they stand.

use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Namespace,
    Struct,
    Function,
}

impl Parser<'_> {
    pub(super) fn declaration(&mut self, place: Place) -> Parsed<Declaration> {
        let attributes = self.attributes()?;
        self.attributed_declaration(attributes, place)
    }

    pub(super) fn attributed_declaration(
        &mut self,
        attributes: Vec<Attribute>,
        place: Place,
    ) -> Parsed<Declaration> {
        if self.eat(Punct::Semicolon) {
            return Ok(Declaration::Empty);
        }
        let is_outermost = place == Place::Namespace;
        match self.word() {
            "namespace" if is_outermost => {
                self.advance();
                let name = self.optional_name();
                Ok(Declaration::Namespace(name, self.braced(place)?))
            }
            "cbuffer" | "tbuffer" if is_outermost => self.buffer(attributes),
            "template" if place != Place::Function => self.template(attributes, place),
            "using" => self.using(),
            "typedef" => {
                self.advance();
                let ty = self.ty()?;
                let first = Path::of(self.name()?);
                let declarators = self.declarators(first, Place::Namespace)?;
                for declarator in &declarators {
                    self.declare(declarator.name(), Role::TYPE);
                }
                self.expect(Punct::Semicolon)?;
                Ok(Declaration::Aliases(Box::new(Variables {
                    attributes,
                    ty,
                    declarators,
                })))
            }
            "static_assert" | "_Static_assert" => {
                self.advance();
                self.expect(Punct::LeftParen)?;
                let condition = self.assignment()?;
                let message = if self.eat(Punct::Comma) {
                    Some(self.assignment()?)
                } else {
                    None
                };
                self.expect(Punct::RightParen)?;
                self.expect(Punct::Semicolon)?;
                Ok(Declaration::StaticAssert(condition, message))
            }
            // The effects framework's techniques mean nothing to a shader.
            "technique" | "technique10" | "technique11" if is_outermost => {
                self.advance();
                self.optional_name();
                self.skip_brackets(Punct::LeftBrace, Punct::RightBrace)?;
                Ok(Declaration::Empty)
            }
            "operator" if place == Place::Struct => {
                self.require_2021("overloaded operators")?;
                let name = Name {
                    symbol: self.names.intern("operator"),
                    span: self.advance(),
                };
                let result = self.ty()?;
                self.function(attributes, result, Path::of(name))
            }
            _ => self.variables_or_function(attributes, place),
        }
    }

    pub(super) fn braced(&mut self, place: Place) -> Parsed<Vec<Declaration>> {
        self.expect(Punct::LeftBrace)?;
        let mut members = Vec::new();
        while !self.is(Punct::RightBrace) && self.token().kind != TokenKind::End {
            members.extend(self.nested(|this| this.recovering(|this| this.declaration(place)))?);
        }
        self.expect(Punct::RightBrace)?;
        Ok(members)
    }

    fn buffer(&mut self, attributes: Vec<Attribute>) -> Parsed<Declaration> {
        let is_texture = self.word() == "tbuffer";
        let keyword = Name {
            symbol: self.names.intern(""),
            span: self.advance(),
        };
        self.note_label();
        let name = self.optional_name().unwrap_or(keyword);
        let annotations = self.annotations(Place::Namespace)?;
        let members = self.braced(Place::Namespace)?;
        Ok(Declaration::Buffer(Box::new(Buffer {
            attributes,
            is_texture,
            name,
            annotations,
            members,
        })))
    }

    fn using(&mut self) -> Parsed<Declaration> {
        self.advance();
        let declaration = if self.eat_word("namespace") {
            Declaration::UsingNamespace(self.path()?)
        } else if self.peek(1).is(Punct::Assign) {
            let name = self.name()?;
            self.advance();
            let ty = self.abstract_type()?;
            self.declare(name, Role::TYPE);
            let declarator = Declarator {
                path: Path::of(name),
                dimensions: Dimensions::new(),
                annotations: Annotations::default(),
                initializer: None,
            };
            Declaration::Aliases(Box::new(Variables {
                attributes: Vec::new(),
                ty,
                declarators: vec![declarator],
            }))
        } else {
            Declaration::Using(self.path()?)
        };
        self.expect(Punct::Semicolon)?;
        Ok(declaration)
    }

    fn template(&mut self, mut attributes: Vec<Attribute>, place: Place) -> Parsed<Declaration> {
        self.require_2021("templates")?;
        self.advance();
        if !self.is(Punct::Less) {
            // An explicit instantiation changes nothing, since every use instantiates.
            while !self.is(Punct::Semicolon) && self.token().kind != TokenKind::End {
                self.advance();
            }
            return Ok(Declaration::Empty);
        }
        self.scoped(|this| {
            let parameters = this.angled(Self::template_parameter)?;
            attributes.extend(this.attributes()?);
            if let Some(name) = this.name_of_template() {
                this.declare(
                    name,
                    Role {
                        is_type: false,
                        is_template: true,
                        is_local: false,
                    },
                );
            }
            let declaration = this.attributed_declaration(attributes, place)?;
            Ok(Declaration::Template(Box::new(Template {
                parameters,
                declaration,
            })))
        })
    }

    /// The name that the declaration ahead declares. Its own body may use it with arguments.
    fn name_of_template(&mut self) -> Option<Name> {
        let mut ahead = 1;
        if !matches!(self.word(), "struct" | "class" | "using") {
            ahead = 0;
            while self.starts_with_keyword_of_type(ahead) {
                ahead += 1;
            }
            ahead = self.look_at_path(ahead)?.end;
        }
        let token = self.peek(ahead);
        Some(Name {
            symbol: token.word()?,
            span: token.span,
        })
    }

    fn template_parameter(&mut self) -> Parsed<TemplateParameter> {
        let is_dependent_type = self.is_scope_at(2) || self.peek(2).is(Punct::Less);
        let is_type = matches!(self.word(), "typename" | "class") && !is_dependent_type;
        let mut ty = None;
        if is_type {
            self.advance();
        } else {
            ty = Some(self.ty()?);
        }
        let name = self.optional_name();
        if let Some(name) = name {
            self.shadow(name, if is_type { Role::TYPE } else { Role::VALUE });
        }
        let default = if self.eat(Punct::Assign) {
            Some(self.argument()?)
        } else {
            None
        };
        Ok(TemplateParameter { name, ty, default })
    }

    fn variables_or_function(
        &mut self,
        mut attributes: Vec<Attribute>,
        place: Place,
    ) -> Parsed<Declaration> {
        let ty = self.ty()?;
        attributes.extend(self.attributes()?);
        let mut declarators = Vec::new();
        if !self.is(Punct::Semicolon) {
            let path = if place == Place::Struct && self.is(Punct::Colon) {
                Path::of(Name {
                    symbol: self.names.intern(""),
                    span: self.span(),
                })
            } else if place == Place::Function {
                Path::of(self.name()?)
            } else {
                self.path()?
            };
            if self.is(Punct::LeftParen) {
                return self.function(attributes, ty, path);
            }
            declarators = self.declarators(path, place)?;
        }
        self.expect(Punct::Semicolon)?;
        Ok(Declaration::Variables(Box::new(Variables {
            attributes,
            ty,
            declarators,
        })))
    }

    fn declarators(&mut self, first: Path, place: Place) -> Parsed<Vec<Declarator>> {
        let mut declarators = vec![self.declarator(first, place)?];
        while self.eat(Punct::Comma) {
            let path = Path::of(self.name()?);
            declarators.push(self.declarator(path, place)?);
        }
        Ok(declarators)
    }

    pub(super) fn declarator(&mut self, path: Path, place: Place) -> Parsed<Declarator> {
        let dimensions = self.dimensions()?;
        let annotations = self.annotations(place)?;
        // The effects framework's annotations and state blocks.
        if self.is(Punct::Less) {
            self.skip_brackets(Punct::Less, Punct::Greater)?;
        }
        if self.is(Punct::Assign) && self.word_at(1) == "sampler_state" {
            self.at += 2;
        }
        if self.is(Punct::LeftBrace) && place == Place::Namespace {
            self.skip_brackets(Punct::LeftBrace, Punct::RightBrace)?;
        }
        let initializer = if self.eat(Punct::Assign) {
            Some(self.initializer()?)
        } else {
            None
        };
        if place == Place::Function {
            self.shadow(path.last.name, Role::VALUE);
        }
        Ok(Declarator {
            path,
            dimensions,
            annotations,
            initializer,
        })
    }

    pub(super) fn annotations(&mut self, place: Place) -> Parsed<Annotations> {
        let mut annotations = Annotations::default();
        while self.eat(Punct::Colon) {
            self.note_label();
            match self.word() {
                "register" => annotations.registers.push(self.register()?),
                "packoffset" => annotations.pack_offset = Some(self.pack_offset()?),
                "read" | "write" if self.peek(1).is(Punct::LeftParen) => {
                    self.advance();
                    self.skip_brackets(Punct::LeftParen, Punct::RightParen)?;
                }
                "" if place == Place::Struct => {
                    self.require_2021("bit-fields")?;
                    annotations.bit_width = Some(self.conditional()?);
                }
                _ => annotations.semantic = Some(self.name()?),
            }
        }
        Ok(annotations)
    }

    fn register(&mut self) -> Parsed<RegisterSyntax> {
        let span = self.advance();
        self.expect(Punct::LeftParen)?;
        let mut register = RegisterSyntax {
            slot: None,
            space: None,
            profile: None,
            span,
        };
        loop {
            self.note_label();
            let word = self.word().to_ascii_lowercase();
            if let Some(Ok(space)) = word.strip_prefix("space").map(str::parse) {
                register.space = Some(space);
            } else if let Some(Ok(number)) = word.get(1..).map(str::parse) {
                register.slot = word.chars().next().map(|class| (class, number));
            } else if word.get(1..2) == Some("s") && self.peek(1).is(Punct::Comma) {
                register.profile = self.token().word();
            } else {
                return Err(self.unexpected("a register such as `t0`, or a space such as `space1`"));
            }
            self.advance();
            if let (Some((_, number)), TokenKind::Number(text)) =
                (&mut register.slot, self.peek(1).kind)
                && self.eat(Punct::LeftBracket)
            {
                let offset = self.names[text]
                    .parse()
                    .map_err(|_| self.unexpected("an integer"))?;
                *number = number.saturating_add(offset);
                self.advance();
                self.expect(Punct::RightBracket)?;
            }
            if !self.eat(Punct::Comma) {
                self.expect(Punct::RightParen)?;
                return Ok(register);
            }
        }
    }

    fn pack_offset(&mut self) -> Parsed<u32> {
        self.advance();
        self.expect(Punct::LeftParen)?;
        let Some(Ok(register)) = self.word().strip_prefix(['c', 'C']).map(str::parse::<u16>) else {
            return Err(self.unexpected("a register such as `c0`"));
        };
        self.advance();
        let mut component = 0;
        if self.eat(Punct::Dot) {
            component = match self.word() {
                "x" | "r" => 0,
                "y" | "g" => 1,
                "z" | "b" => 2,
                "w" | "a" => 3,
                _ => return Err(self.unexpected("`x`, `y`, `z` or `w`")),
            };
            self.advance();
        }
        self.expect(Punct::RightParen)?;
        Ok(u32::from(register) * 16 + component * 4)
    }

    fn function(
        &mut self,
        attributes: Vec<Attribute>,
        result: TypeSyntax,
        path: Path,
    ) -> Parsed<Declaration> {
        self.scoped(|this| {
            this.expect(Punct::LeftParen)?;
            if this.word() == "void" && this.peek(1).is(Punct::RightParen) {
                this.advance();
            }
            let parameters = this.separated(Punct::RightParen, Self::parameter)?;
            let result_dimensions = this.dimensions()?;
            this.eat_word("const");
            let semantic = this.annotations(Place::Namespace)?.semantic;
            let body = if this.eat(Punct::Semicolon) {
                None
            } else {
                Some(this.block()?)
            };
            let function = Function {
                attributes,
                result,
                result_dimensions,
                path,
                parameters,
                semantic,
                body,
            };
            Ok(Declaration::Function(Box::new(function)))
        })
    }

    fn parameter(&mut self) -> Parsed<Parameter> {
        let mut attributes = self.attributes()?;
        let mut modifiers = Modifiers::default();
        while let Some(modifier) = Modifier::from_word(self.word())
            && self.peek(1).is(Punct::LeftBracket)
        {
            modifiers.add(modifier);
            self.advance();
            attributes.extend(self.attributes()?);
        }
        let mut ty = self.ty()?;
        ty.modifiers = ty.modifiers.union(modifiers);
        let name = self.optional_name();
        self.rest_of_parameter(attributes, ty, name)
    }

    /// The dimensions, the semantic and the default that follow a parameter's name.
    pub(super) fn rest_of_parameter(
        &mut self,
        attributes: Vec<Attribute>,
        ty: TypeSyntax,
        name: Option<Name>,
    ) -> Parsed<Parameter> {
        if let Some(name) = name {
            self.shadow(name, Role::VALUE);
        }
        let dimensions = self.dimensions()?;
        let semantic = self.annotations(Place::Function)?.semantic;
        let default = if self.eat(Punct::Assign) {
            Some(self.initializer()?)
        } else {
            None
        };
        Ok(Parameter {
            attributes,
            ty,
            name,
            dimensions,
            semantic,
            default,
        })
    }
}
