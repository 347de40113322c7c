//! Structs, with their bases, bit-fields and methods, and enums.

use glisten_base::{Code, Span, Symbol, limits};
use glisten_ir::Number;

use super::attributes::Site;
use super::declaration::Declared;
use super::{Checker, Term};
use crate::Checked;
use crate::scope::{Entity, Entry};
use crate::syntax::{self, Declaration, Modifier, Name};
use crate::types::*;

impl<'a> Checker<'a> {
    pub(super) fn declare_struct(&mut self, syntax: &'a syntax::Struct) -> Checked<Ty> {
        let name = syntax.name.as_ref().map(|segment| segment.name);
        if let Some(name) = name {
            self.note_redeclaration(name, self.at.scope);
        }
        let earlier = name.and_then(|name| self.scopes.0[self.at.scope].entries.get(&name.symbol));
        let id = match earlier {
            Some(&Entry {
                entity: Entity::Type(Ty::Struct(id), _),
                ..
            }) if syntax.members.is_none()
                || self.types.structs[id].state == Definition::Pending =>
            {
                id
            }
            _ => {
                let id = self.new_struct(name.map(|name| name.symbol), syntax.span);
                if let Some(name) = name {
                    self.declare(name, Entity::Type(Ty::Struct(id), None))?;
                }
                id
            }
        };
        self.define_struct(id, syntax);
        Ok(Ty::Struct(id))
    }

    pub(super) fn new_struct(&mut self, name: Option<Symbol>, span: Span) -> StructId {
        let scope = self.scopes.open(Some(self.at.scope));
        let definition = Struct {
            name,
            span,
            scope,
            fields: Vec::new(),
            bases: 0,
            members: Vec::new(),
            state: Definition::Pending,
            origin: None,
            arguments: Vec::new(),
            is_interface: false,
            used_bits: 0,
        };
        let id = self.types.structs.push(definition);
        self.scopes.0[scope].owner = Some(id);
        self.scopes.0[scope].hides_intrinsics = true;
        id
    }

    pub(super) fn define_struct(&mut self, id: StructId, syntax: &'a syntax::Struct) {
        let Some(members) = &syntax.members else {
            return;
        };
        let mut outcome = Ok(());
        for base in &syntax.bases {
            outcome = outcome.and(self.add_base(id, base));
        }
        self.in_scope(self.types.structs[id].scope, |this| {
            for member in members {
                match member {
                    Declaration::Variables(variables)
                        if !variables.ty.modifiers.has(Modifier::Static) =>
                    {
                        outcome = outcome.and(this.each_declared(variables, |this, declared| {
                            this.add_field(id, declared)
                        }));
                    }
                    _ => this.declaration(member, Self::declare_static_member),
                }
            }
        });
        if syntax.is_interface {
            self.types.structs[id].is_interface = true;
        }
        self.types.structs[id].state = if outcome.is_ok() {
            Definition::Complete
        } else {
            Definition::Faulty
        };
        if outcome.is_ok() {
            let lowered = self.lower(Ty::Struct(id));
            if let Some(limit) = self.b.module.types.passed_limit(lowered) {
                self.report(Code::TooLarge.error(syntax.span, limit));
                self.types.structs[id].state = Definition::Faulty;
            }
        }
    }

    fn add_base(&mut self, id: StructId, syntax: &'a syntax::TypeSyntax) -> Checked<()> {
        let ty = self.value_type(syntax, &[])?;
        let Ty::Struct(base) = ty else {
            return self.fail(
                Code::Declaration,
                syntax.span,
                format!("`{}` cannot be a base", self.spell(ty)),
            );
        };
        self.require_complete(ty, syntax.span)?;
        if self.types.structs[base].is_interface {
            return Ok(());
        }
        let inherited = self.types.structs[base].scope;
        let definition = &mut self.types.structs[id];
        self.scopes.0[definition.scope].imports.push(inherited);
        definition.bases += 1;
        push_member(definition, Member::plain(None, ty), None);
        Ok(())
    }

    pub(super) fn add_field(&mut self, id: StructId, declared: &Declared<'a>) -> Checked<()> {
        let Declared {
            name,
            major,
            modifiers,
            attributes,
            declarator,
            ..
        } = *declared;
        let ty = self.types.without_buffers(declared.ty);
        // In Slang a struct in a buffer may end in an array without a length.
        if !self.is_slang() || ty == Ty::Void {
            self.require_storable(ty, name)?;
        }
        self.check_attributes(attributes, Site::Member)?;
        if declarator.initializer.is_some() && !self.is_slang() {
            return self.fail(
                Code::Declaration,
                name.span,
                "only a static member can have an initializer",
            );
        }
        if !limits::TYPE_MEMBERS.allows(self.types.structs[id].fields.len()) {
            return self.fail(Code::TooLarge, name.span, limits::TYPE_MEMBERS);
        }
        let mut offset = self.attribute_number(attributes, "vk::offset")?;
        if self.is_slang() {
            offset = offset.or(declarator.annotations.pack_offset);
        }
        let semantic = declarator.annotations.semantic;
        let member = Member {
            name: Some(name),
            ty,
            major,
            offset,
            modifiers,
            semantic,
            attributes,
        };
        match declarator.annotations.bit_width {
            Some(width) if self.text(name.symbol).is_empty() => {
                return self.add_bit_field(
                    id,
                    Member {
                        name: None,
                        ..member
                    },
                    width,
                );
            }
            Some(width) => self.add_bit_field(id, member, width)?,
            None => push_member(&mut self.types.structs[id], member, None),
        }
        self.declare(
            name,
            Entity::Field(id, self.types.structs[id].fields.len() - 1),
        )
    }

    /// A bit-field shares the member of the one before it, if they have one type and both fit.
    fn add_bit_field(
        &mut self,
        id: StructId,
        member: Member<'a>,
        width: syntax::ExprId,
    ) -> Checked<()> {
        let span = self.tree.exprs[width].span;
        let width = self.evaluate_u32(width)?;
        let base = match self.types.numeric(member.ty) {
            Some(Numeric {
                base: Base::Bool,
                shape: Shape::Scalar,
            }) => Base::Uint,
            Some(Numeric {
                base,
                shape: Shape::Scalar,
            }) if base.is_integer() => base,
            _ => {
                return self.fail(
                    Code::Declaration,
                    span,
                    "a bit-field must be an integer or an enum",
                );
            }
        };
        let is_padding = member.name.is_none();
        if width > base.bits() || (width == 0 && !is_padding && !self.is_slang()) {
            return self.fail(
                Code::Declaration,
                span,
                format!("a bit-field of this type has 1 to {} bits", base.bits()),
            );
        }
        if self.is_slang() {
            self.pack_bit_field(id, member, base, width);
            return Ok(());
        }
        let definition = &mut self.types.structs[id];
        let offset = definition.used_bits;
        let shared = definition.fields.last().filter(|last| {
            last.bits.is_some() && last.ty == member.ty && offset + width <= base.bits()
        });
        match shared.map(|last| last.member) {
            _ if width == 0 => definition.used_bits = u64::BITS,
            Some(_) if is_padding => definition.used_bits += width,
            None if is_padding => {
                return self.refuse(
                    span,
                    "a bit-field without a name must follow another in the same integer",
                );
            }
            Some(index) => {
                definition.fields.push(Field {
                    ty: member.ty,
                    member: index,
                    bits: Some(Bits { offset, width }),
                });
                definition.used_bits += width;
            }
            None => {
                push_member(definition, member, Some(Bits { offset: 0, width }));
                definition.members.last_mut().expect("it was just added").ty = base.ty();
                definition.used_bits = width;
            }
        }
        Ok(())
    }

    /// In Slang, bit-fields of any types share an integer as wide as the widest of them. One without bits ends the run.
    fn pack_bit_field(&mut self, id: StructId, member: Member<'a>, base: Base, width: u32) {
        let definition = &self.types.structs[id];
        let offset = definition.used_bits;
        let last = definition
            .fields
            .last()
            .filter(|last| last.bits.is_some_and(|bits| bits.width > 0));
        let word = last.and_then(|last| {
            self.types
                .numeric(definition.members[last.member as usize].ty)
        });
        let widened =
            word.map(|word| std::cmp::max_by_key(word.base, base.unsigned(), |base| base.bits()));
        let definition = &mut self.types.structs[id];
        let word = match widened.filter(|word| offset + width <= word.bits()) {
            Some(word) => {
                let index = definition.members.len() as u32 - 1;
                definition.fields.push(Field {
                    ty: member.ty,
                    member: index,
                    bits: Some(Bits { offset, width }),
                });
                definition.used_bits += width;
                word
            }
            None => {
                push_member(definition, member, Some(Bits { offset: 0, width }));
                definition.used_bits = width;
                base.unsigned()
            }
        };
        definition
            .members
            .last_mut()
            .expect("the run has a member")
            .ty = word.ty();
    }

    /// A struct of floats and vectors of them.
    pub(super) fn predeclared_struct(&mut self, name: &str, members: &[(&str, u8)]) -> Ty {
        let id = self.in_scope(self.root, |this| {
            this.new_struct(this.names.get(name), Span::NONE)
        });
        for (index, &(name, count)) in members.iter().enumerate() {
            let name = self.names.get(name).map(|symbol| Name {
                symbol,
                span: Span::NONE,
            });
            let definition = &mut self.types.structs[id];
            push_member(
                definition,
                Member::plain(name, Base::Float.vector(count).ty()),
                None,
            );
            // A name that the source never spells is never looked up.
            if let Some(name) = name {
                let entry = Entry {
                    entity: Entity::Field(id, index),
                    span: Span::NONE,
                    position: 0,
                };
                self.scopes.0[definition.scope]
                    .entries
                    .insert(name.symbol, entry);
            }
        }
        self.types.structs[id].state = Definition::Complete;
        Ty::Struct(id)
    }

    pub(super) fn declare_enum(&mut self, syntax: &'a syntax::Enum) -> Checked<Ty> {
        let mut base = Base::Int;
        if let Some(stated) = &syntax.base {
            base = match self.value_type(stated, &[])? {
                Ty::Numeric(Numeric {
                    base,
                    shape: Shape::Scalar,
                }) if !base.is_float() => base,
                _ => {
                    return self.fail(
                        Code::Declaration,
                        stated.span,
                        "an enum's type must be an integer",
                    );
                }
            };
        }
        let scope = self.scopes.open(Some(self.at.scope));
        let ty = Ty::Enum(self.types.enums.push(Enum {
            name: syntax.name.map(|name| name.symbol),
            base,
            is_scoped: syntax.is_scoped,
            scope,
        }));
        if let Some(name) = syntax.name {
            self.declare(name, Entity::Type(ty, None))?;
        }
        let mut next = 0;
        for &(name, stated) in &syntax.enumerators {
            if let Some(stated) = stated {
                next = self
                    .in_scope(scope, |this| this.evaluate_integer(stated))
                    .unwrap_or(next);
            }
            let value = self
                .b
                .module
                .number(Number::int(base.scalar(), next as i64));
            let entity = Entity::Variable(self.variables.push(Term::value(
                ty,
                value.into(),
                name.span,
            )));
            if !syntax.is_scoped {
                self.declare(name, entity.clone())?;
            }
            self.in_scope(scope, |this| this.declare(name, entity))?;
            next += 1;
        }
        Ok(ty)
    }
}

pub(super) fn push_member<'a>(definition: &mut Struct<'a>, member: Member<'a>, bits: Option<Bits>) {
    definition.fields.push(Field {
        ty: member.ty,
        member: definition.members.len() as u32,
        bits,
    });
    definition.members.push(member);
}
