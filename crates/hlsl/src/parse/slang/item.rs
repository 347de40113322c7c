//! Declarations, wherever they stand.

use super::*;

/// What comes before the keyword or the type of a declaration.
#[derive(Clone, Default)]
pub(super) struct Head {
    pub attributes: Vec<Attribute>,
    pub modifiers: Modifiers,
    pub generics: Generics,
}

impl Head {
    pub fn item(self, name: Name, kind: ItemKind) -> Item {
        Item {
            name,
            attributes: self.attributes,
            modifiers: self.modifiers,
            generics: self.generics,
            kind,
        }
    }
}

/// The words that start only declarations.
pub(super) fn is_item_keyword(word: &str) -> bool {
    matches!(
        word,
        "struct"
            | "class"
            | "interface"
            | "enum"
            | "typedef"
            | "typealias"
            | "using"
            | "let"
            | "var"
            | "func"
            | "extension"
            | "__generic"
    )
}

impl Parser<'_> {
    pub(super) fn head(&mut self, attributes: Vec<Attribute>) -> Parsed<Head> {
        let mut head = Head {
            attributes,
            ..Head::default()
        };
        loop {
            self.slang_modifiers(&mut head.modifiers);
            if head.modifiers.has(Modifier::Constexpr) {
                head.modifiers.add(Modifier::Const);
            }
            match self.word() {
                "" if self.is(Punct::LeftBracket) => head.attributes.extend(self.attributes()?),
                "__generic" => {
                    self.advance();
                    self.generic_parameters(&mut head.generics)?;
                }
                "__implicit_conversion"
                | "__target_intrinsic"
                | "__specialized_for_target"
                | "__intrinsic_op"
                | "__prefix"
                | "__postfix"
                | "__glsl_extension"
                | "__glsl_version"
                | "__spirv_version" => head.attributes.push(self.attribute()?),
                "layout" if self.peek(1).is(Punct::LeftParen) => {
                    self.layout(&mut head.attributes)?
                }
                _ => return Ok(head),
            }
        }
    }

    /// GLSL's `layout(set = 1, binding = 2)`, as attributes.
    fn layout(&mut self, attributes: &mut Vec<Attribute>) -> Parsed<()> {
        self.at += 2;
        let mut listed = self.separated(Punct::RightParen, |this| {
            let mut attribute = this.attribute()?;
            if this.eat(Punct::Assign) {
                attribute.arguments.push(this.conditional()?);
            }
            Ok(attribute)
        })?;
        let position = |text: &str| {
            listed
                .iter()
                .position(|attribute| &self.names[attribute.name.symbol] == text)
        };
        if let (Some(binding), Some(set)) = (position("binding"), position("set")) {
            let number = listed[set].arguments.clone();
            listed[binding].arguments.extend(number);
        }
        attributes.extend(listed);
        Ok(())
    }

    pub(super) fn listed_item(&mut self, place: Place, items: &mut Vec<Item>) -> Parsed<()> {
        let parsed = self.recovering(|this| {
            let attributes = this.attributes()?;
            this.item(attributes, place, items)
        });
        parsed.map(drop)
    }

    /// One declaration, which may declare several names.
    pub(super) fn item(
        &mut self,
        attributes: Vec<Attribute>,
        place: Place,
        items: &mut Vec<Item>,
    ) -> Parsed<()> {
        if self.eat(Punct::Semicolon) {
            return Ok(());
        }
        let first = items.len();
        self.scoped(|this| {
            let head = this.head(attributes)?;
            this.item_after(head, place, items)
        })?;
        for item in &items[first..] {
            match item.kind {
                ItemKind::Variable(_) if place == Place::Function => {
                    self.shadow(item.name, Role::VALUE)
                }
                ItemKind::Alias(..) => self.declare(item.name, Role::TYPE),
                _ => {}
            }
        }
        Ok(())
    }

    fn item_after(&mut self, mut head: Head, place: Place, items: &mut Vec<Item>) -> Parsed<()> {
        let is_outermost = place == Place::Namespace;
        let item = match self.word() {
            "struct" | "class" | "interface" | "enum" => return self.type_item(head, place, items),
            "__transparent_block" | "__file_decl" => {
                self.advance();
                items.extend(self.braced_items(place)?);
                return Ok(());
            }
            "__func_extension" if self.unit.is_experimental => {
                let message =
                    "`__func_extension` is not supported: glisten has no automatic differentiation";
                return Err(Box::new(Code::Unsupported.refusal(self.span(), message)));
            }
            "__ignored_block" | "__func_extension" => {
                while !self.is(Punct::LeftBrace) && self.token().kind != TokenKind::End {
                    self.advance();
                }
                return self.skip_brackets(Punct::LeftBrace, Punct::RightBrace);
            }
            "cbuffer" | "tbuffer" if is_outermost => return self.buffer_items(head, items),
            "typedef" => {
                self.advance();
                return self.typedefs(&head, items);
            }
            "module" if is_outermost => self.link(head, Link::Module)?,
            "implementing" if is_outermost => self.link(head, Link::Implementing)?,
            "import" | "__import" if is_outermost => self.link(head, Link::Import)?,
            "__include" if is_outermost => self.link(head, Link::Include)?,
            "namespace" if is_outermost => {
                self.advance();
                self.namespace(head)?
            }
            "using" => {
                let span = self.advance();
                self.eat_word("namespace");
                let namespace = self.type_expression()?;
                self.expect(Punct::Semicolon)?;
                head.item(self.implied("", span), ItemKind::Using(namespace))
            }
            "static_assert" => {
                let name = self.implied("", self.span());
                let call = self.expression()?;
                self.expect(Punct::Semicolon)?;
                head.item(name, ItemKind::Assertion(call))
            }
            "extension" | "__extension" => {
                let span = self.advance();
                self.generic_parameters(&mut head.generics)?;
                let target = self.type_expression()?;
                let aggregate = self.aggregate(&mut head.generics, true)?;
                head.item(
                    self.implied("", span),
                    ItemKind::Extension(target, aggregate),
                )
            }
            "typealias" | "associatedtype" => self.alias(head)?,
            "__constraint" => {
                let span = self.advance();
                self.constraint(&mut head.generics)?;
                self.expect(Punct::Semicolon)?;
                head.item(self.implied("", span), ItemKind::Associated(None))
            }
            "func" if !self.is_any_at(2, &[Punct::Assign, Punct::Semicolon]) => {
                self.advance();
                let name = self.declared_name()?;
                self.function_item(head, name, None)?
            }
            "__init" => {
                let name = self.name()?;
                self.function_item(head, name, None)?
            }
            "property" if place == Place::Struct || is_outermost => self.property(head)?,
            "__subscript" => self.subscript(head)?,
            keyword @ ("let" | "var") => {
                if keyword == "let" {
                    head.modifiers.add(Modifier::Const);
                }
                self.advance();
                return self.variables(&head, None, place, items);
            }
            _ => {
                let ty = self.type_expression()?;
                self.slang_modifiers(&mut head.modifiers);
                let is_function = self.word() == "operator"
                    || self.is_any_at(1, &[Punct::LeftParen, Punct::Less]);
                if !is_function {
                    return self.variables(&head, Some(ty), place, items);
                }
                let name = self.declared_name()?;
                self.function_item(head, name, Some(ty))?
            }
        };
        items.push(item);
        Ok(())
    }

    fn braced_items(&mut self, place: Place) -> Parsed<Vec<Item>> {
        self.expect(Punct::LeftBrace)?;
        let mut items = Vec::new();
        while !self.is(Punct::RightBrace) && self.token().kind != TokenKind::End {
            self.listed_item(place, &mut items)?;
        }
        self.expect(Punct::RightBrace)?;
        Ok(items)
    }

    /// `namespace a.b` is one within another.
    fn namespace(&mut self, head: Head) -> Parsed<Item> {
        let name = self.name()?;
        let members = if self.eat_scope() || self.eat(Punct::Dot) {
            vec![self.nested(|this| this.namespace(head.clone()))?]
        } else {
            self.braced_items(Place::Namespace)?
        };
        Ok(head.item(name, ItemKind::Namespace(members)))
    }

    /// The path is a string, or names between dots.
    fn link(&mut self, head: Head, link: Link) -> Parsed<Item> {
        self.advance();
        let start = self.span();
        let mut path = String::new();
        if let TokenKind::String(text) = self.token().kind {
            path += &self.names[text];
            self.advance();
        } else if link != Link::Module || !self.is(Punct::Semicolon) {
            loop {
                path += self.word();
                self.note_label();
                self.name()?;
                if !self.eat(Punct::Dot) {
                    break;
                }
                path.push('/');
            }
        }
        let name = self.implied("", self.since(start));
        self.expect(Punct::Semicolon)?;
        Ok(head.item(name, ItemKind::Link(link, path)))
    }

    fn alias(&mut self, mut head: Head) -> Parsed<Item> {
        let is_associated = self.word() == "associatedtype";
        self.advance();
        let name = self.name()?;
        self.generic_parameters(&mut head.generics)?;
        for bound in self.bases()? {
            self.constrain(name, bound, &mut head.generics);
        }
        self.where_clauses(&mut head.generics)?;
        let kind = if is_associated {
            ItemKind::Associated(if self.eat(Punct::Assign) {
                Some(self.type_expression()?)
            } else {
                None
            })
        } else {
            self.expect(Punct::Assign)?;
            ItemKind::Alias(self.type_expression()?, Vec::new())
        };
        self.where_clauses(&mut head.generics)?;
        self.expect(Punct::Semicolon)?;
        Ok(head.item(name, kind))
    }

    fn typedefs(&mut self, head: &Head, items: &mut Vec<Item>) -> Parsed<()> {
        let base = if self.word() == "struct" {
            self.definition(Head::default(), items)?
        } else {
            self.type_expression()?
        };
        loop {
            let name = self.name()?;
            let mut ty = self.ordered(base, head.modifiers);
            for length in self.dimensions()?.into_iter().rev() {
                ty = self.operation(
                    Operation::Subscript(ty, length.into_iter().collect()),
                    name.span,
                );
            }
            items.push(head.clone().item(name, ItemKind::Alias(ty, Vec::new())));
            // slangc asks for no semicolon here.
            if !self.eat(Punct::Comma) {
                return Ok(());
            }
        }
    }

    /// The bases, the constraints and the members, which it may lend to other types.
    fn aggregate(&mut self, generics: &mut Generics, lends: bool) -> Parsed<Aggregate> {
        let bases = self.bases()?;
        self.where_clauses(generics)?;
        let members = self.braced_items(Place::Struct)?;
        if lends {
            self.program
                .lent
                .extend(members.iter().map(|member| member.name.symbol));
        }
        Ok(Aggregate { bases, members })
    }

    /// A struct, an interface or an enum, and the variables that follow it on its last line.
    fn type_item(&mut self, head: Head, place: Place, items: &mut Vec<Item>) -> Parsed<()> {
        let ty = self.definition(head.clone(), items)?;
        let is_closed = self.unit.tokens[self.at - 1].is(Punct::RightBrace);
        if is_closed
            && self.is_name()
            && self.is_any_at(1, &[Punct::Semicolon, Punct::Assign, Punct::Comma])
        {
            return self.variables(&head, Some(ty), place, items);
        }
        Ok(())
    }

    /// Gives an expression for the type that it adds.
    fn definition(&mut self, mut head: Head, items: &mut Vec<Item>) -> Parsed<ExprId> {
        let keyword = self.word().to_string();
        let span = self.advance();
        let is_class = keyword == "enum" && self.eat_word("class");
        head.attributes.extend(self.attributes()?);
        if keyword == "class" {
            let name = self.implied("__class", span);
            head.attributes.push(Attribute {
                namespace: None,
                name,
                arguments: Vec::new(),
            });
        }
        let stated = self.optional_name();
        let name =
            stated.unwrap_or_else(|| self.implied(&format!("(anonymous {})", self.at), span));
        self.generic_parameters(&mut head.generics)?;
        let kind = if keyword == "enum" {
            if is_class || stated.is_none() {
                let scoping = self.implied(
                    if is_class {
                        "ScopedEnum"
                    } else {
                        "UnscopedEnum"
                    },
                    span,
                );
                head.attributes.push(Attribute {
                    namespace: None,
                    name: scoping,
                    arguments: Vec::new(),
                });
            }
            let bases = self.bases()?;
            self.where_clauses(&mut head.generics)?;
            self.expect(Punct::LeftBrace)?;
            let cases = self.separated(Punct::RightBrace, |this| {
                this.attributes()?;
                let name = this.name()?;
                Ok((
                    name,
                    if this.eat(Punct::Assign) {
                        Some(this.conditional()?)
                    } else {
                        None
                    },
                ))
            })?;
            ItemKind::Enum(bases, cases)
        } else if keyword == "interface" {
            ItemKind::Interface(self.aggregate(&mut head.generics, true)?)
        } else {
            let bases = self.bases()?;
            self.where_clauses(&mut head.generics)?;
            if self.eat(Punct::Assign) {
                let ty = self.type_expression()?;
                self.expect(Punct::Semicolon)?;
                ItemKind::Alias(ty, bases)
            } else if self.eat(Punct::Semicolon) {
                ItemKind::Struct(Aggregate {
                    bases,
                    members: Vec::new(),
                })
            } else {
                ItemKind::Struct(Aggregate {
                    bases,
                    members: self.braced_items(Place::Struct)?,
                })
            }
        };
        items.push(head.item(name, kind));
        Ok(self.mention(name))
    }

    /// Without a type before them, each may have one after a colon.
    fn variables(
        &mut self,
        head: &Head,
        base: Option<ExprId>,
        place: Place,
        items: &mut Vec<Item>,
    ) -> Parsed<()> {
        loop {
            let mut ty = base;
            while let Some(pointee) = ty
                && self.eat(Punct::Star)
            {
                ty = Some(self.extend(pointee, ExprKind::Slang(Operation::PointerTo(pointee))));
            }
            let name = self.name()?;
            if base.is_none() && self.eat(Punct::Colon) {
                ty = Some(self.type_expression()?);
            }
            let declarator = self.declarator(Path::of(name), place)?;
            items.push(self.variable(head.clone(), ty, declarator));
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    fn variable(&mut self, head: Head, ty: Option<ExprId>, declarator: Declarator) -> Item {
        let name = declarator.name();
        let ty = match ty {
            Some(ty) => self.type_syntax(ty, head.modifiers),
            None => TypeSyntax::new(TypeKind::Inferred, head.modifiers, name.span),
        };
        let variables = Variables {
            attributes: head.attributes.clone(),
            ty,
            declarators: vec![declarator],
        };
        head.item(name, ItemKind::Variable(Box::new(variables)))
    }

    /// A `cbuffer` is a struct, a `ConstantBuffer` of that, and a shorthand for each member.
    fn buffer_items(&mut self, head: Head, items: &mut Vec<Item>) -> Parsed<()> {
        let class = if self.word() == "cbuffer" {
            "ConstantBuffer"
        } else {
            "TextureBuffer"
        };
        let span = self.advance();
        self.note_label();
        let stated = self
            .optional_name()
            .map_or(String::new(), |name| self.names[name.symbol].into());
        let annotations = self.annotations(Place::Namespace)?;
        let members = self.braced_items(Place::Struct)?;
        let [struct_name, variable] = [format!("type.{stated}"), format!("cbuffer.{stated}")]
            .map(|text| self.implied(&text, span));
        let plain = Head {
            modifiers: head.modifiers,
            ..Head::default()
        };
        for member in &members {
            let whole = self.mention(variable);
            let part = self.add(
                ExprKind::Member(whole, Path::of(member.name)),
                member.name.span,
            );
            items.push(Item {
                modifiers: member.modifiers.union(head.modifiers),
                ..plain.clone().item(member.name, ItemKind::Shorthand(part))
            });
        }
        items.push(plain.item(
            struct_name,
            ItemKind::Struct(Aggregate {
                bases: Vec::new(),
                members,
            }),
        ));
        let mut path = Path::of(self.implied(class, span));
        path.last.arguments = Some(vec![Argument::Value(self.mention(struct_name))]);
        let ty = self.add(ExprKind::Path(path), span);
        let declarator = Declarator {
            path: Path::of(variable),
            dimensions: Dimensions::new(),
            annotations,
            initializer: None,
        };
        items.push(self.variable(head, Some(ty), declarator));
        Ok(())
    }
}
