//! Functions, constructors, properties, subscripts and lambdas.

use super::item::Head;
use super::*;

impl Parser<'_> {
    /// A name, or that of an operator.
    pub(super) fn declared_name(&mut self) -> Parsed<Name> {
        if self.word() == "operator" && matches!(self.peek(1).kind, TokenKind::Punct(_)) {
            self.operator_name()
        } else {
            self.name()
        }
    }

    fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        self.expect(Punct::LeftParen)?;
        if self.word() == "void" && self.peek(1).is(Punct::RightParen) {
            self.advance();
        }
        self.separated(Punct::RightParen, Self::slang_parameter)
    }

    fn slang_parameter(&mut self) -> Parsed<Parameter> {
        let Head {
            attributes,
            mut modifiers,
            ..
        } = self.head(Vec::new())?;
        let mut name = None;
        if self.peek(1).is(Punct::Colon) && !self.is_scope_at(1) {
            name = Some(self.name()?);
            self.advance();
            self.slang_modifiers(&mut modifiers);
        }
        let roles = [
            ("OutputVertices", Modifier::Vertices),
            ("OutputIndices", Modifier::Indices),
            ("OutputPrimitives", Modifier::Primitives),
        ];
        if let Some(&(_, role)) = roles.iter().find(|role| role.0 == self.word()) {
            modifiers.add(role);
            modifiers.add(Modifier::Out);
        }
        let ty = self.type_expression()?;
        let name = name.or_else(|| self.optional_name());
        self.rest_of_parameter(attributes, self.type_syntax(ty, modifiers), name)
    }

    fn header(
        &mut self,
        head: &Head,
        name: Name,
        result: ExprId,
        parameters: Vec<Parameter>,
    ) -> Function {
        Function {
            attributes: head.attributes.clone(),
            result: self.type_syntax(result, head.modifiers),
            result_dimensions: Dimensions::new(),
            path: Path::of(name),
            parameters,
            semantic: None,
            body: None,
        }
    }

    fn named_type(&mut self, text: &str, span: Span) -> ExprId {
        let name = self.implied(text, span);
        self.mention(name)
    }

    fn optional_body(&mut self) -> Parsed<Option<Block>> {
        if self.eat(Punct::Semicolon) {
            Ok(None)
        } else {
            self.block().map(Some)
        }
    }

    /// All that follows the name of a function. Without a result before that, one may follow an arrow.
    pub(super) fn function_item(
        &mut self,
        mut head: Head,
        name: Name,
        result: Option<ExprId>,
    ) -> Parsed<Item> {
        self.generic_parameters(&mut head.generics)?;
        let parameters = self.parameters()?;
        let mut result = result;
        let mut thrown = None;
        loop {
            if self.eat_word("throws") {
                thrown = Some(self.type_expression()?);
            } else if result.is_none() && self.eat_arrow(Punct::Minus) {
                result = Some(self.type_expression()?);
            } else if !self.eat_word("const") {
                break;
            }
        }
        let unstated = if &self.names[name.symbol] == "__init" {
            "This"
        } else {
            "void"
        };
        let result = result.unwrap_or_else(|| self.named_type(unstated, name.span));
        let mut function = self.header(&head, name, result, parameters);
        function.semantic = self.annotations(Place::Namespace)?.semantic;
        self.where_clauses(&mut head.generics)?;
        function.body = self.optional_body()?;
        Ok(head.item(name, ItemKind::Function(Box::new(function), thrown)))
    }

    /// `property T name` or `property name : T`, and the accessors.
    pub(super) fn property(&mut self, head: Head) -> Parsed<Item> {
        self.advance();
        let (name, ty) = self.typed_name()?;
        self.accessors(head, name, ty, Vec::new())
    }

    /// `T name` or `name : T`
    pub(super) fn typed_name(&mut self) -> Parsed<(Name, ExprId)> {
        if self.peek(1).is(Punct::Colon) && !self.is_scope_at(1) {
            let name = self.name()?;
            self.advance();
            return Ok((name, self.type_expression()?));
        }
        let ty = self.type_expression()?;
        Ok((self.name()?, ty))
    }

    pub(super) fn subscript(&mut self, mut head: Head) -> Parsed<Item> {
        let span = self.advance();
        let name = self.implied("operator[]", span);
        self.generic_parameters(&mut head.generics)?;
        let parameters = self.parameters()?;
        if !self.eat_arrow(Punct::Minus) {
            return Err(self.unexpected("`->`"));
        }
        let ty = self.type_expression()?;
        self.where_clauses(&mut head.generics)?;
        self.accessors(head, name, ty, parameters)
    }

    /// Each accessor is a function with the parameters of the header. Without any, there is a `get`.
    fn accessors(
        &mut self,
        head: Head,
        name: Name,
        ty: ExprId,
        parameters: Vec<Parameter>,
    ) -> Parsed<Item> {
        let mut accessors = Vec::new();
        if !self.eat(Punct::Semicolon) {
            self.expect(Punct::LeftBrace)?;
            while !self.eat(Punct::RightBrace) {
                let mut own = self.head(Vec::new())?;
                own.modifiers = own.modifiers.union(head.modifiers);
                if !matches!(self.word(), "get" | "set" | "ref") {
                    return Err(self.unexpected("`get`, `set` or `ref`"));
                }
                accessors.push(self.scoped(|this| this.accessor(&own, ty, &parameters))?);
            }
        }
        if accessors.is_empty() {
            let get = self.implied("get", name.span);
            accessors.push(self.header(&head, get, ty, copied(&parameters)));
        }
        let header = self.header(&head, name, ty, parameters);
        Ok(head.item(name, ItemKind::Property(Box::new(header), accessors)))
    }

    fn accessor(&mut self, head: &Head, ty: ExprId, indices: &[Parameter]) -> Parsed<Function> {
        let is_setter = self.word() == "set";
        let name = self.name()?;
        let mut parameters = copied(indices);
        let stated = if self.is(Punct::LeftParen) {
            self.parameters()?
        } else {
            Vec::new()
        };
        let mut result = ty;
        if is_setter {
            let value = stated.first().and_then(|parameter| parameter.name);
            let value = value.unwrap_or_else(|| self.implied("newValue", name.span));
            self.shadow(value, Role::VALUE);
            parameters.push(Parameter {
                attributes: Vec::new(),
                ty: self.type_syntax(ty, Modifiers::default()),
                name: Some(value),
                dimensions: Dimensions::new(),
                semantic: None,
                default: None,
            });
            result = self.named_type("void", name.span);
        }
        let function = self.header(head, name, result, parameters);
        Ok(Function {
            body: self.optional_body()?,
            ..function
        })
    }

    pub(super) fn lambda(&mut self) -> Parsed<ExprId> {
        self.scoped(|this| {
            let start = this.span();
            let parameters = this.parameters()?;
            this.eat_arrow(Punct::Assign);
            let first = this.at;
            let body = if this.is(Punct::LeftBrace) {
                this.block()?
            } else {
                let value = this.assignment()?;
                let span = this.exprs[value].span;
                Block {
                    statements: vec![Statement {
                        kind: StatementKind::Return(Some(value)),
                        attributes: Vec::new(),
                        span,
                    }],
                    span,
                }
            };
            let mut mentioned: Vec<Symbol> = this.unit.tokens[first..this.at]
                .iter()
                .filter_map(Token::word)
                .collect();
            mentioned.sort_unstable();
            mentioned.dedup();
            let name = this.implied("operator()", start);
            let head = Head::default();
            let result = this.named_type("void", start);
            let function = Function {
                body: Some(body),
                ..this.header(&head, name, result, parameters)
            };
            let item = head.item(name, ItemKind::Function(Box::new(function), None));
            Ok(this.operation(Operation::Lambda(Box::new(item), mentioned), start))
        })
    }
}

fn copied(parameters: &[Parameter]) -> Vec<Parameter> {
    let copy = |parameter: &Parameter| {
        let TypeKind::Expr(ty) = parameter.ty.kind else {
            unreachable!("Slang's types are expressions")
        };
        Parameter {
            attributes: parameter.attributes.clone(),
            ty: TypeSyntax::new(
                TypeKind::Expr(ty),
                parameter.ty.modifiers,
                parameter.ty.span,
            ),
            dimensions: parameter.dimensions.clone(),
            ..*parameter
        }
    };
    parameters.iter().map(copy).collect()
}
