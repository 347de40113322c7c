//! The qualifiers of `GL_EXT_spirv_intrinsics`, which spell out pieces of SPIR-V by number.

use glisten_base::{Code, Span, Symbol};
use glisten_caps::Atom;
use glisten_grammar::{Capability, Decoration, ExecutionMode, Extension, StorageClass};
use glisten_ir::{Attribute, Operand, Operands};

use super::{Checker, Parsed};
use crate::builtins::Intrinsic;
use crate::preprocess::{Punct, TokenKind};
use crate::tree::*;

impl Checker<'_> {
    /// The arguments of the qualifier that was just read.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        span: Span,
        qualifiers: &mut Qualifiers,
    ) -> Parsed<()> {
        let word = self.tokens[..self.at]
            .iter()
            .rev()
            .find_map(|token| token.word());
        let takes_ids = word.is_some_and(|word| self.name(word).ends_with("_id"));
        self.expect(Punct::LeftParen)?;
        let mut set = None;
        let mut id = None;
        let mut args = Operands::new();
        self.separated(Punct::RightParen, |this| match this.peek().word() {
            Some(key) if this.peek_ahead(1).is(Punct::Assign) => {
                this.named_argument(key, &mut set, &mut id)
            }
            _ if id.is_none() => this.number_argument().map(|number| id = Some(number)),
            _ => match this.eat_global(takes_ids && intrinsic == Intrinsic::Decorate) {
                Some(var) => {
                    let spirv = qualifiers.spirv_mut();
                    spirv
                        .named_variables
                        .push((spirv.decorations.0.len(), args.len(), var));
                    args.push(this.program.module.undef(glisten_ir::Type::U32).into());
                    Ok(())
                }
                None => this.operand(takes_ids, &mut args),
            },
        })?;
        let Some(id) = id else {
            self.error(Code::Argument, span, "this qualifier needs a number");
            return Ok(());
        };
        match intrinsic {
            Intrinsic::Instruction => {
                qualifiers.spirv_mut().instruction = Some(Instruction { set, id })
            }
            Intrinsic::Mode => self.program.modes.0.push(Attribute {
                kind: ExecutionMode(id),
                args,
            }),
            Intrinsic::Decorate => qualifiers.spirv_mut().decorations.0.push(Attribute {
                kind: Decoration(id),
                args,
            }),
            Intrinsic::StorageClass => qualifiers.storage = Storage::Spirv(StorageClass(id)),
        }
        Ok(())
    }

    /// Reads the name of a global that is no constant, if it is a whole operand and `is_allowed`.
    fn eat_global(&mut self, is_allowed: bool) -> Option<VarId> {
        let is_whole = [Punct::Comma, Punct::RightParen]
            .into_iter()
            .any(|end| self.peek_ahead(1).is(end));
        if !is_allowed || !is_whole || self.in_members {
            return None;
        }
        let name = self.peek().word()?;
        let super::scope::Entity::Var(id) = self.scopes.lookup(name)? else {
            return None;
        };
        let var = &self.program.vars[id];
        if var.role != Role::Global || var.constant.is_some() {
            return None;
        }
        self.advance();
        Some(id)
    }

    fn number_argument(&mut self) -> Parsed<u32> {
        let value = self.conditional()?;
        Ok(self.natural(value, "this argument").unwrap_or(0))
    }

    fn string_argument(&mut self) -> Parsed<Symbol> {
        let TokenKind::String(text) = self.peek().kind else {
            return Err(self.unexpected("a string"));
        };
        self.advance();
        Ok(text)
    }

    /// `extensions = [...]`, `capabilities = [...]`, `set = "..."` or `id = ...`.
    pub(super) fn named_argument(
        &mut self,
        key: Symbol,
        set: &mut Option<Symbol>,
        id: &mut Option<u32>,
    ) -> Parsed<()> {
        let key = self.name(key).to_owned();
        if !matches!(&key[..], "extensions" | "capabilities" | "set" | "id") {
            return Err(self.unexpected("`extensions`, `capabilities`, `set` or `id`"));
        }
        self.advance();
        self.advance();
        match &key[..] {
            "set" => return self.string_argument().map(|text| *set = Some(text)),
            "id" => return self.number_argument().map(|number| *id = Some(number)),
            _ => self.expect(Punct::LeftBracket)?,
        }
        self.separated(Punct::RightBracket, |this| {
            if key == "extensions" {
                let name = this.string_argument()?;
                let known = Extension::from_name(this.name(name));
                let header = &mut this.program.module.header;
                match known {
                    Some(extension) => header.declared.insert(Atom::extension(extension)),
                    None => header.foreign_extensions.push(name),
                }
            } else {
                let capability = Capability(this.number_argument()?);
                this.program
                    .module
                    .header
                    .foreign_capabilities
                    .push(capability);
            }
            Ok(())
        })
    }

    pub(super) fn operand(&mut self, as_id: bool, args: &mut Operands) -> Parsed<()> {
        if matches!(self.peek().kind, TokenKind::String(_)) {
            return self
                .string_argument()
                .map(|text| args.push(Operand::Text(text)));
        }
        let value = self.conditional()?;
        match (self.constant(value), self.known(value)) {
            (Some(constant), _) if as_id => args.push(constant.into()),
            (_, Some(number)) => args.push(Operand::Literal(number.bits as u32)),
            _ => self.forbid(
                Code::NotConstant,
                self.ty(value) != Ty::Error,
                self.expr(value).span,
                "this argument must be a constant",
            ),
        }
        Ok(())
    }
}
