//! What paths and the syntax of types stand for.

use glisten_base::{Code, Span, Symbol, limits};
use glisten_ir::{self as ir, Op, Operand};

use super::expression::TypeOrTerm;
use super::record::Owner;
use super::{Checker, Form, Term};
use crate::predeclared::{self, Generic, Object, ObjectKind};
use crate::scope::{Entity, Entry, ScopeId};
use crate::syntax::{Argument, ExprId, Major, Modifier, Name, Path, Segment, TypeKind, TypeSyntax};
use crate::types::*;
use crate::{Checked, Reported};

impl<'a> Checker<'a> {
    pub(super) fn resolve(&mut self, path: &'a Path) -> Checked<Entity> {
        match self.find(path)? {
            Some(entity) => Ok(entity),
            None => self.undeclared(path),
        }
    }

    pub(super) fn undeclared<T>(&mut self, path: &Path) -> Checked<T> {
        let name = path.last.name;
        let text = self.text(name.symbol);
        if predeclared::numeric(text, true).is_some() && !path.is_qualified() {
            return self.fail(
                Code::Unavailable,
                name.span,
                format!("`{text}` needs `-enable-16bit-types`"),
            );
        }
        if let Some(qualifier) = path.qualifiers.last() {
            return self.fail(
                Code::NoMember,
                name.span,
                format!(
                    "`{}` has no member `{text}`",
                    self.text(qualifier.name.symbol)
                ),
            );
        }
        let mut error = Code::Undeclared.error(name.span, format!("`{text}` is not declared"));
        let scopes: Vec<ScopeId> = self.scopes.enclosing(self.at.scope).collect();
        if let Some(later) = scopes
            .iter()
            .find_map(|&scope| self.scopes.0[scope].entries.get(&name.symbol))
        {
            error = error.note(later.span, "it is declared here, after its use");
        } else if let Some(other) = self.nearest_name(text, &scopes, crate::intrinsics::names()) {
            error = error.suggest(name.span, other);
        }
        Err(self.report(error))
    }

    pub(super) fn nearest_name(
        &self,
        text: &str,
        scopes: &[ScopeId],
        more: impl Iterator<Item = &'static str>,
    ) -> Option<&'a str> {
        let reach = (text.len() / 3).min(3);
        let lower = text.to_ascii_lowercase();
        let declared = scopes
            .iter()
            .flat_map(|&scope| self.scopes.0[scope].entries.keys())
            .map(|&symbol| self.text(symbol));
        let candidates = declared
            .chain(more.map(|name| -> &'a str { name }))
            .filter(|other| other.len().abs_diff(text.len()) <= reach);
        let (distance, nearest) = candidates
            .map(|other| {
                (
                    strsim::osa_distance(&lower, &other.to_ascii_lowercase()),
                    other,
                )
            })
            .min()?;
        (distance <= reach && nearest != text).then_some(nearest)
    }

    /// Whether a path is `vk::name`, for a name that the shader has not itself put in such a namespace.
    pub(super) fn is_vulkan(&self, path: &Path) -> bool {
        matches!(&path.qualifiers[..], [only] if self.text(only.name.symbol) == "vk")
    }

    /// `None` if the last name is not declared. The arguments of a function template are left to the call.
    pub(super) fn find(&mut self, path: &'a Path) -> Checked<Option<Entity>> {
        let symbol = path.last.name.symbol;
        let horizon = self.at.horizon;
        let mut from = self.at.scope;
        let found = if self.is_vulkan(path) {
            let own = match self
                .scopes
                .find(self.at.scope, path.qualifiers[0].name.symbol, horizon)
            {
                Some(Entity::Namespace(scope)) => self.scopes.find_member(scope, symbol, horizon),
                _ => None,
            };
            own.or_else(|| self.predeclared_in_vulkan(symbol))
        } else {
            let qualifying = self.qualifying_scope(path)?;
            if let Some(scope) = qualifying {
                from = scope;
                self.note_dot(path.span, path.last.name, Owner::Scope(scope));
            }
            match qualifying {
                Some(scope) if scope != self.root => self.find_member(scope, symbol),
                Some(root) => self
                    .scopes
                    .find(root, symbol, horizon)
                    .or_else(|| self.predeclared(symbol)),
                None => self
                    .scopes
                    .find(self.at.scope, symbol, horizon)
                    .or_else(|| self.predeclared(symbol)),
            }
        };
        if let Some(entity) = &found {
            self.note_entity(path.last.name, entity, from);
        }
        found
            .map(|entity| self.apply_arguments(entity, &path.last))
            .transpose()
    }

    /// The members of a struct are all visible, wherever it was declared or instantiated.
    fn find_member(&self, scope: ScopeId, symbol: Symbol) -> Option<Entity> {
        let horizon = if self.scopes.0[scope].owner.is_some() {
            u32::MAX
        } else {
            self.at.horizon
        };
        self.scopes.find_member(scope, symbol, horizon)
    }

    pub(super) fn qualifying_scope(&mut self, path: &'a Path) -> Checked<Option<ScopeId>> {
        let mut scope = path.is_rooted.then_some(self.root);
        for segment in &path.qualifiers {
            let name = segment.name;
            let found = match scope {
                Some(scope) => self.find_member(scope, name.symbol),
                None => self.find_type_or_namespace(name.symbol),
            };
            let Some(entity) = found else {
                return self.fail(
                    Code::Undeclared,
                    name.span,
                    format!("`{}` is not declared", self.text(name.symbol)),
                );
            };
            self.note_entity(name, &entity, scope.unwrap_or(self.at.scope));
            scope = Some(match self.apply_arguments(entity, segment)? {
                Entity::Namespace(inner) => inner,
                Entity::Type(Ty::Struct(id), _) => self.types.structs[id].scope,
                Entity::Type(Ty::Enum(id), _) => self.types.enums[id].scope,
                Entity::Faulty => return Err(Reported),
                _ => {
                    return self.fail(
                        Code::NoMember,
                        name.span,
                        format!("`{}` has no members", self.text(name.symbol)),
                    );
                }
            });
        }
        Ok(scope)
    }

    /// Looks past the variables that have a name, as in `Light Light;`.
    fn find_type_or_namespace(&self, symbol: Symbol) -> Option<Entity> {
        let mut found = self
            .scopes
            .enclosing(self.at.scope)
            .filter_map(|scope| self.scopes.find_member(scope, symbol, self.at.horizon));
        found.find(|entity| {
            !matches!(
                entity,
                Entity::Variable(_) | Entity::Field(..) | Entity::Functions(_)
            )
        })
    }

    /// What `object.path` names.
    pub(super) fn find_in_struct(&mut self, id: StructId, path: &'a Path) -> Checked<Entity> {
        let scope = self.types.structs[id].scope;
        if path.is_qualified() {
            let is_visible = self
                .find_type_or_namespace(path.qualifiers.first().unwrap_or(&path.last).name.symbol)
                .is_some();
            return self.in_scope(if is_visible { self.at.scope } else { scope }, |this| {
                this.resolve(path)
            });
        }
        let name = path.last.name;
        if let Some(entity) = self.find_member(scope, name.symbol) {
            self.note_entity(name, &entity, scope);
            return self.apply_arguments(entity, &path.last);
        }
        self.require_complete(Ty::Struct(id), name.span)?;
        let text = self.text(name.symbol);
        let mut error = Code::NoMember.error(
            name.span,
            format!("`{}` has no member `{text}`", self.spell(Ty::Struct(id))),
        );
        if let Some(other) = self.nearest_name(text, &[scope], std::iter::empty()) {
            error = error.suggest(name.span, other);
        }
        Err(self.report(error))
    }

    /// Declares a predeclared name at its first use.
    pub(super) fn predeclared(&mut self, symbol: Symbol) -> Option<Entity> {
        let text = self.text(symbol);
        let is_slang = self.is_slang();
        let entity = if let Some(numeric) =
            predeclared::numeric(text, self.options.has_16_bit_types || is_slang)
        {
            Entity::Type(numeric.ty(), None)
        } else if is_slang && let Some(generic) = predeclared::slang_generic(text) {
            Entity::Generic(generic)
        } else if is_slang && let Some(numeric) = predeclared::slang_numeric(text) {
            Entity::Type(numeric.ty(), None)
        } else if let Some(generic) = predeclared::generic(text) {
            Entity::Generic(generic)
        } else if let Some(members) = predeclared::structure(text) {
            Entity::Type(self.predeclared_struct(text, members), None)
        } else if let Some(value) = predeclared::constant(text) {
            self.uint_entity(value)
        } else {
            match text {
                "void" => Entity::Type(Ty::Void, None),
                "string" => Entity::Type(Ty::String, None),
                "String" if is_slang => Entity::Type(Ty::String, None),
                "ResourceDescriptorHeap" | "SamplerDescriptorHeap" => {
                    let ty = self.types.object(&predeclared::HEAP, Ty::Void, 0);
                    Entity::Variable(
                        self.variables
                            .push(Term::new(ty, Form::Nothing, Span::NONE)),
                    )
                }
                _ if predeclared::is_flag_type(text) => Entity::Type(Ty::UINT, None),
                _ => return None,
            }
        };
        let entry = Entry {
            entity: entity.clone(),
            span: Span::NONE,
            position: 0,
        };
        self.scopes.0[self.root]
            .entries
            .entry(symbol)
            .or_insert(entry);
        Some(entity)
    }

    fn predeclared_in_vulkan(&mut self, symbol: Symbol) -> Option<Entity> {
        let text = self.text(symbol);
        match predeclared::vulkan_constant(text) {
            Some(value) => Some(self.uint_entity(value)),
            None => predeclared::vulkan_generic(text).map(Entity::Generic),
        }
    }

    fn uint_entity(&mut self, value: u32) -> Entity {
        let value = self.uint(value);
        Entity::Variable(
            self.variables
                .push(Term::value(Ty::UINT, value, Span::NONE)),
        )
    }

    fn apply_arguments(&mut self, entity: Entity, segment: &'a Segment) -> Checked<Entity> {
        let span = segment.name.span;
        let template = match (&entity, &segment.arguments) {
            (&Entity::Generic(generic), arguments) => {
                let ty =
                    self.generic_type(generic, arguments.as_deref().unwrap_or_default(), span)?;
                return Ok(Entity::Type(ty, None));
            }
            (Entity::Template(_), None) => {
                return self.fail(
                    Code::Argument,
                    span,
                    format!(
                        "the template `{}` needs arguments",
                        self.text(segment.name.symbol)
                    ),
                );
            }
            (_, None) | (Entity::Functions(_) | Entity::Faulty, _) => return Ok(entity),
            (&Entity::Template(template), _) => Some(template),
            // Within a template, its name alone stands for the instance.
            (&Entity::Type(Ty::Struct(id), _), _) => self.types.structs[id].origin,
            _ => None,
        };
        let Some(template) = template else {
            return self.fail(
                Code::Argument,
                span,
                format!("`{}` is not a template", self.text(segment.name.symbol)),
            );
        };
        let arguments =
            self.template_arguments(segment.arguments.as_deref().unwrap_or_default())?;
        self.instantiate(template, &arguments, span)
    }

    pub fn template_arguments(
        &mut self,
        arguments: &'a [Argument],
    ) -> Checked<Vec<TemplateArgument>> {
        let evaluate = |argument| {
            self.without_code(|this| match this.type_or_term(argument)? {
                TypeOrTerm::Type(ty) => Ok(TemplateArgument::Type(ty)),
                TypeOrTerm::Term(term) => this.constant_integer(&term).map(TemplateArgument::Value),
            })
        };
        arguments.iter().map(evaluate).collect()
    }

    fn generic_type(
        &mut self,
        generic: Generic,
        syntax: &'a [Argument],
        span: Span,
    ) -> Checked<Ty> {
        let arguments = self.template_arguments(syntax)?;
        if let (
            Generic::Object(class),
            &[TemplateArgument::Type(element)],
            [Argument::Type(syntax)],
        ) = (generic, &arguments[..], syntax)
            && matches!(
                class.kind,
                ObjectKind::Structured(_) | ObjectKind::Append | ObjectKind::Consume
            )
            && matches!(
                self.types.without_arrays(element),
                Ty::Numeric(Numeric {
                    shape: Shape::Matrix(..),
                    ..
                })
            )
        {
            let (_, stated) = self.base_type(syntax)?;
            return Ok(self.types.object(
                class,
                element,
                self.major_or_default(stated, syntax) as u32,
            ));
        }
        self.predeclared_type(generic, &arguments, span)
    }

    pub(super) fn predeclared_type(
        &mut self,
        generic: Generic,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Ty> {
        use TemplateArgument::{Type, Value};
        let base = |ty| {
            if let Ty::Numeric(Numeric {
                base,
                shape: Shape::Scalar,
            }) = ty
            {
                Some(base)
            } else {
                None
            }
        };
        let ty = match (generic, arguments) {
            (Generic::Vector, []) => Some(Base::Float.vector(4).ty()),
            (Generic::Vector, &[Type(ty)]) => base(ty).map(|base| base.vector(4).ty()),
            (Generic::Vector, &[Type(ty), Value(count @ 1..=4)]) => {
                base(ty).map(|base| base.shaped(Shape::Vector(count as u8)).ty())
            }
            (Generic::Matrix, []) => Some(Base::Float.shaped(Shape::Matrix(4, 4)).ty()),
            (Generic::Matrix, &[Type(ty)]) => {
                base(ty).map(|base| base.shaped(Shape::Matrix(4, 4)).ty())
            }
            (Generic::Matrix, &[Type(ty), Value(rows @ 1..=4), Value(columns @ 1..=4)]) => {
                base(ty).map(|base| base.shaped(Shape::Matrix(rows as u8, columns as u8)).ty())
            }
            (Generic::ResultId, &[Type(ty)]) => Some(ty),
            (Generic::SpirvOpaqueType, [Value(opcode), operands @ ..])
            | (Generic::SpirvType, [Value(opcode), Value(_), Value(_), operands @ ..]) => {
                Some(self.spirv_type(Op(*opcode as u16 as u32), operands, span)?)
            }
            (Generic::Object(class), _) => self.object_type(class, arguments, span)?,
            _ => None,
        };
        match ty {
            Some(ty) => Ok(ty),
            None => {
                let message = format!(
                    "this type does not take the arguments `{}`",
                    self.types.spell_arguments(arguments, &self.b.module.names)
                );
                self.fail(Code::Argument, span, message)
            }
        }
    }

    fn object_type(
        &mut self,
        class: &'static Object,
        arguments: &[TemplateArgument],
        span: Span,
    ) -> Checked<Option<Ty>> {
        use ObjectKind::*;
        use TemplateArgument::{Type, Value};
        let (element, number) = match (class.kind, arguments) {
            (Texture(_), []) => (Base::Float.vector(4).ty(), 0),
            (Texture(texture), &[Type(ty)] | &[Type(ty), Value(_)])
                if texture.is_multisampled || arguments.len() == 1 =>
            {
                self.check_texel_type(ty, texture, span)?;
                (ty, 0)
            }
            (Sampler | ComparisonSampler | Bytes(_) | AccelerationStructure, []) => (Ty::Void, 0),
            (ConstantBuffer | TextureBuffer, &[Type(ty @ Ty::Struct(_))])
            | (Structured(_) | Append | Consume | Stream(_), &[Type(ty)]) => {
                self.require_data(ty, span)?;
                (ty, 0)
            }
            (InputPatch | OutputPatch, &[Type(ty), Value(count @ 1..=32)]) => {
                self.require_data(ty, span)?;
                (ty, count as u32)
            }
            (RayQuery, &[Value(flags)] | &[Value(flags), Value(_)]) => (Ty::Void, flags as u32),
            (HitObject, []) => (Ty::Void, self.reordering_op("TypeHitObject").0),
            (Pointer, &[Type(ty)]) => (ty, 0),
            (Pointer | Constant, &[Type(ty), Value(number)]) => (ty, number as u32),
            (Literal, &[Type(ty)]) => (ty, 0),
            _ => return Ok(None),
        };
        Ok(Some(self.types.object(class, element, number)))
    }

    /// Fails unless a type can lie in a buffer.
    pub fn require_data(&mut self, ty: Ty, span: Span) -> Checked<()> {
        self.require_complete(ty, span)?;
        let is_data = |leaf| {
            self.types.numeric(leaf).is_some()
                || self.types.object_kind(leaf) == Some(ObjectKind::Pointer)
        };
        if self.types.holds(ty, &|leaf| !is_data(leaf)) {
            return self.fail(
                Code::OpaqueType,
                span,
                format!(
                    "`{}` cannot be stored in a buffer or passed between stages",
                    self.spell(ty)
                ),
            );
        }
        if !limits::BLOCK_BYTES.allows(
            crate::layout::extent(&self.types, ty, crate::layout::Rules::Std140, Major::Column)
                .size,
        ) {
            return self.fail(Code::TooLarge, span, limits::BLOCK_BYTES);
        }
        Ok(())
    }

    fn spirv_type(&mut self, op: Op, arguments: &[TemplateArgument], span: Span) -> Checked<Ty> {
        let mut operands = Vec::new();
        for argument in arguments {
            let TemplateArgument::Type(ty) = *argument else {
                return self.fail(
                    Code::Argument,
                    span,
                    "the operands of a SPIR-V type are types, `vk::integral_constant` or `vk::Literal`",
                );
            };
            operands.push(match self.types.as_object(ty) {
                Some(literal) if literal.class.kind == ObjectKind::Literal => {
                    match self.types.as_object(literal.element) {
                        Some(constant) if constant.class.kind == ObjectKind::Constant => {
                            Operand::Literal(constant.number)
                        }
                        _ => {
                            return self.fail(
                                Code::Argument,
                                span,
                                "the argument of `vk::Literal` must be a `vk::integral_constant`",
                            );
                        }
                    }
                }
                Some(constant) if constant.class.kind == ObjectKind::Constant => {
                    let scalar = self
                        .lower(constant.element)
                        .as_scalar()
                        .unwrap_or(ir::Scalar::U32);
                    self.b
                        .module
                        .number(ir::Number::new(scalar, constant.number.into()))
                        .into()
                }
                _ => Operand::Type(self.lower(ty)),
            });
        }
        Ok(Ty::Spirv(self.type_of_instruction(op, operands)))
    }

    pub(super) fn type_of_instruction(&mut self, op: Op, operands: Vec<Operand>) -> ir::Type {
        let types = &mut self.b.module.types;
        let known = match (op, &operands[..]) {
            (Op::TypeInt, &[Operand::Literal(bits), Operand::Literal(sign)]) => ir::Scalar::of(
                if sign == 0 {
                    ir::Class::Unsigned
                } else {
                    ir::Class::Signed
                },
                bits,
            )
            .map(ir::Type::scalar),
            (Op::TypeFloat, &[Operand::Literal(bits)]) => {
                ir::Scalar::of(ir::Class::Float, bits).map(ir::Type::scalar)
            }
            (Op::TypeVector, &[Operand::Type(ty), Operand::Literal(count @ 2..=4)]) => ty
                .as_scalar()
                .map(|scalar| ir::Type::vector(scalar, count as u8)),
            (Op::TypeArray, &[Operand::Type(element), Operand::Value(length)]) => {
                Some(types.intern(ir::TypeKind::Array {
                    element,
                    length: length.as_const(),
                    stride: None,
                }))
            }
            (Op::TypePointer, &[Operand::Literal(class), Operand::Type(pointee)]) => {
                Some(types.pointer(glisten_grammar::StorageClass(class), pointee))
            }
            _ => None,
        };
        known.unwrap_or_else(|| types.other(op, operands))
    }

    /// A type without its dimensions, and the order of its matrices if it or an alias states one. A struct or an enum
    /// that is defined in place is declared.
    pub(super) fn base_type(&mut self, syntax: &'a TypeSyntax) -> Checked<(Ty, Option<Major>)> {
        let (mut ty, mut major) = match &syntax.kind {
            TypeKind::Struct(definition) => (self.declare_struct(definition)?, None),
            TypeKind::Enum(definition) => (self.declare_enum(definition)?, None),
            TypeKind::Named(path) => self.named_type(path)?,
            &TypeKind::Expr(id) => (self.declared_type(id)?, self.stated_major(id)),
            TypeKind::Inferred => unreachable!("the initializer has told the type"),
            &TypeKind::Of(value) => {
                let term = self.without_code(|this| this.expression(value))?;
                (self.concrete_type(&term), None)
            }
        };
        let modifiers = syntax.modifiers;
        if modifiers.has(Modifier::Unsigned) {
            ty = match ty {
                Ty::Numeric(numeric) if numeric.base.is_integer() => {
                    numeric.with(numeric.base.unsigned()).ty()
                }
                _ => {
                    return self.fail(
                        Code::Qualifier,
                        syntax.span,
                        format!("`{}` cannot be unsigned", self.spell(ty)),
                    );
                }
            };
        }
        if modifiers.has(Modifier::RowMajor) {
            major = Some(Major::Row);
        } else if modifiers.has(Modifier::ColumnMajor) {
            major = Some(Major::Column);
        }
        Ok((ty, major))
    }

    fn named_type(&mut self, path: &'a Path) -> Checked<(Ty, Option<Major>)> {
        let mut entity = self.resolve(path)?;
        if let (
            Entity::Variable(_) | Entity::Field(..) | Entity::Functions(_),
            Some(Name { symbol, .. }),
        ) = (&entity, path.as_name())
            && let Some(hidden) = self
                .find_type_or_namespace(symbol)
                .or_else(|| self.predeclared(symbol))
        {
            self.note_hidden_type(path.last.name, &hidden);
            entity = self.apply_arguments(hidden, &path.last)?;
        }
        match entity {
            Entity::Type(ty, major) => Ok((ty, major)),
            Entity::Faulty => Err(Reported),
            _ => self.fail(
                Code::TypeMismatch,
                path.span,
                format!("`{}` is not a type", self.text(path.last.name.symbol)),
            ),
        }
    }

    pub(super) fn major_or_default(&self, stated: Option<Major>, syntax: &TypeSyntax) -> Major {
        stated
            .or(syntax.default_major)
            .unwrap_or(self.default_major())
    }

    /// slangc makes a matrix that is not of floats an array of its rows, whatever order is asked for.
    pub fn major_in_slang(&self, ty: Ty, major: Major) -> Major {
        let is_of_floats = self
            .types
            .numeric(self.types.without_arrays(ty))
            .is_none_or(|own| own.base.is_float());
        if self.is_slang() && !is_of_floats {
            Major::Row
        } else {
            major
        }
    }

    pub fn major_under(&self, modifiers: crate::syntax::Modifiers) -> Major {
        if modifiers.has(Modifier::RowMajor) {
            Major::Row
        } else if modifiers.has(Modifier::ColumnMajor) {
            Major::Column
        } else {
            self.default_major()
        }
    }

    pub fn default_major(&self) -> Major {
        if self.options.is_row_major {
            Major::Row
        } else {
            Major::Column
        }
    }

    pub(super) fn with_dimensions(
        &mut self,
        mut ty: Ty,
        dimensions: &[Option<ExprId>],
        span: Span,
    ) -> Checked<Ty> {
        for &dimension in dimensions.iter().rev() {
            if ty == Ty::Void
                || self
                    .types
                    .as_array(ty)
                    .is_some_and(|array| array.length.is_none())
            {
                return self.fail(
                    Code::ArraySize,
                    span,
                    format!("there are no arrays of `{}`", self.spell(ty)),
                );
            }
            let length = dimension.map(|id| self.array_length(id)).transpose()?;
            ty = self.types.array(ty, length);
        }
        Ok(ty)
    }

    fn array_length(&mut self, id: ExprId) -> Checked<u32> {
        match self.evaluate_integer(id)? {
            length @ 1..=0x7fff_ffff => Ok(length as u32),
            0 if self.is_slang() => Ok(0),
            length => self.fail(
                Code::ArraySize,
                self.tree.exprs[id].span,
                format!("an array cannot have the length {length}"),
            ),
        }
    }

    /// The type of anything but a global, with the dimensions that follow its name.
    pub(super) fn value_type(
        &mut self,
        syntax: &'a TypeSyntax,
        dimensions: &[Option<ExprId>],
    ) -> Checked<Ty> {
        let (base, _) = self.base_type(syntax)?;
        let inner = self.with_dimensions(base, &syntax.dimensions, syntax.span)?;
        let whole = self.with_dimensions(inner, dimensions, syntax.span)?;
        Ok(self.types.without_buffers(whole))
    }
}
