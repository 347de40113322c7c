//! `spirv_asm`

use super::*;

impl Parser<'_> {
    pub(super) fn assembly(&mut self) -> Parsed<Vec<Instruction>> {
        self.advance();
        self.expect(Punct::LeftBrace)?;
        let mut instructions = Vec::new();
        while !self.eat(Punct::RightBrace) {
            if !self.eat(Punct::Semicolon) {
                instructions.push(self.instruction()?);
            }
        }
        Ok(instructions)
    }

    fn instruction(&mut self) -> Parsed<Instruction> {
        let mut operands = Vec::new();
        if self.is(Punct::Percent) || self.word() == "result" {
            operands.push(self.assembly_operand()?);
            if self.eat(Punct::Colon) {
                operands.insert(0, self.assembly_operand()?);
            }
            self.expect(Punct::Assign)?;
        }
        let opcode = self.name()?;
        // In `%id = Op $$Type ...` too, the type comes first.
        if operands.len() == 1
            && self.peek(1).kind == TokenKind::Stray('$')
            && self.token().kind == TokenKind::Stray('$')
        {
            operands.insert(0, self.assembly_operand()?);
        }
        while !self.is(Punct::Semicolon) && !self.is(Punct::RightBrace) {
            operands.push(self.assembly_operand()?);
        }
        Ok(Instruction { opcode, operands })
    }

    fn eat_dollar(&mut self) -> bool {
        let is_there = self.token().kind == TokenKind::Stray('$');
        if is_there {
            self.advance();
        }
        is_there
    }

    /// Any word or number, reserved or not.
    fn assembly_word(&mut self) -> Parsed<Name> {
        match self.token().kind {
            TokenKind::Word(symbol) | TokenKind::Number(symbol) => Ok(Name {
                symbol,
                span: self.advance(),
            }),
            _ => Err(self.unexpected("an operand")),
        }
    }

    fn assembly_operand(&mut self) -> Parsed<AssemblyOperand> {
        if self.eat(Punct::Percent) || self.word() == "result" {
            return self.assembly_word().map(AssemblyOperand::Id);
        }
        if self.eat_dollar() {
            let expr = if self.eat_dollar() {
                self.type_expression()?
            } else {
                self.slang_primary()?
            };
            return Ok(AssemblyOperand::Expr(expr));
        }
        if self.eat(Punct::And) {
            return self.slang_primary().map(AssemblyOperand::Address);
        }
        let is_literal = matches!(
            self.token().kind,
            TokenKind::Number(_) | TokenKind::String(_)
        );
        if self.eat(Punct::Bang) || (is_literal && !self.peek(1).is(Punct::Or)) {
            return self.slang_primary().map(AssemblyOperand::Literal);
        }
        if self.eat_word("builtin") {
            self.expect(Punct::LeftParen)?;
            let name = self.name()?;
            self.expect(Punct::Colon)?;
            let ty = self.type_expression()?;
            self.expect(Punct::RightParen)?;
            return Ok(AssemblyOperand::BuiltIn(name, ty));
        }
        let mut words = vec![self.assembly_word()?];
        while self.eat(Punct::Or) {
            words.push(self.assembly_word()?);
        }
        Ok(AssemblyOperand::Words(words))
    }
}
