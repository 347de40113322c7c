//! Turns assembly into words. It checks the syntax alone.

use glisten_base::{Code, Diagnostic, HashMap, Span, limits};
use glisten_grammar::{Category, INSTRUCTIONS, Kind, Op, OperandKinds};

use super::{Context, number};
use crate::binary::{self, Instruction, Result};

/// Assembles for a minor version of SPIR-V. Spans count from 1, as for the first file of a `Sources`.
pub fn assemble(text: &str, version: u8) -> Result<Vec<u32>> {
    let words = vec![crate::MAGIC, 0x1_0000 | u32::from(version) << 8, 0, 0, 0];
    let mut assembler = Assembler {
        ids: Default::default(),
        ops: Default::default(),
        context: Default::default(),
        words,
    };
    let tokens = tokens(text)?;
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let head = if rest.get(1).is_some_and(|token| token.text == "=") {
            3
        } else {
            1
        };
        let end = (head..rest.len())
            .find(|&at| starts_instruction(&rest[at..]))
            .unwrap_or(rest.len());
        assembler.instruction(&rest[..end])?;
        rest = &rest[end..];
    }
    assembler.words[3] = assembler.ids.len() as u32 + 1;
    Ok(assembler.words)
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    start: usize,
}

impl Token<'_> {
    fn error(self, message: String) -> Diagnostic {
        Code::Assembly.error(
            Span {
                start: self.start as u32 + 1,
                end: (self.start + self.text.len()) as u32 + 1,
            },
            message,
        )
    }

    fn is_not(self, what: impl std::fmt::Display) -> Diagnostic {
        self.error(format!("`{}` is not {what}", self.text))
    }
}

fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let length = if rest.starts_with(';') {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(string) = rest.strip_prefix('"') {
            let mut escaped = false;
            let end = string.find(|c| {
                let ends = c == '"' && !escaped;
                escaped = c == '\\' && !escaped;
                ends
            });
            2 + end
                .ok_or_else(|| Token { text: "\"", start }.error("the string has no end".into()))?
        } else {
            rest.find(|c: char| c.is_whitespace() || c == ';')
                .unwrap_or(rest.len())
        };
        tokens.extend((!rest.starts_with(';')).then(|| Token {
            text: &rest[..length],
            start,
        }));
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn starts_instruction(tokens: &[Token]) -> bool {
    let is_opcode = tokens[0]
        .text
        .strip_prefix("Op")
        .is_some_and(|name| name.starts_with(char::is_uppercase));
    is_opcode || tokens.get(1).is_some_and(|token| token.text == "=")
}

fn unquote(token: &str) -> Option<String> {
    let mut chars = token.strip_prefix('"')?.strip_suffix('"')?.chars();
    Some(
        std::iter::from_fn(|| {
            chars
                .next()
                .and_then(|c| if c == '\\' { chars.next() } else { Some(c) })
        })
        .collect(),
    )
}

/// An instruction of the core or of an extended set.
fn op_named(set: Option<&str>, name: &str) -> Option<Op> {
    let row = INSTRUCTIONS
        .iter()
        .find(|row| (row.name == name || row.aliases.contains(&name)) && row.op.set() == set);
    row.map(|row| row.op)
}

struct Assembler<'a> {
    ids: HashMap<&'a str, u32>,
    /// The opcodes met so far: a search of the grammar is slow.
    ops: HashMap<&'a str, Option<Op>>,
    context: Context,
    words: Vec<u32>,
}

impl<'a> Assembler<'a> {
    fn id(&mut self, token: Token<'a>) -> Result<u32> {
        let next = self.ids.len() as u32 + 1;
        let name = token.text.strip_prefix('%').filter(|name| !name.is_empty());
        Ok(*self
            .ids
            .entry(name.ok_or_else(|| token.is_not("an id"))?)
            .or_insert(next))
    }

    fn instruction(&mut self, tokens: &[Token<'a>]) -> Result<()> {
        let (mut result, opcode, operands) = match tokens {
            [result, Token { text: "=", .. }, opcode, operands @ ..] => {
                (Some(*result), *opcode, operands)
            }
            _ => (None, tokens[0], &tokens[1..]),
        };
        let op = *self
            .ops
            .entry(opcode.text)
            .or_insert_with(|| op_named(None, opcode.text.strip_prefix("Op")?));
        let info = op
            .and_then(Op::info)
            .ok_or_else(|| opcode.is_not("an instruction"))?;
        if info.has_result() != result.is_some() {
            return Err(opcode.error(format!(
                "{} has {} result id",
                opcode.text,
                if info.has_result() { "a" } else { "no" }
            )));
        }
        let offset = self.words.len();
        let mut kinds = OperandKinds::new(info.operands);
        self.words.push(0);
        let mut operands = operands.iter().copied();
        loop {
            let may_end = kinds.may_end();
            let kind = kinds.next();
            let token = if kind == Some(Kind::IdResult) {
                result.take()
            } else {
                operands.next()
            };
            match (kind, token) {
                (_, None) if may_end => break,
                (_, None) => {
                    return Err(opcode.error(format!("{} has too few operands", opcode.text)));
                }
                (_, Some(token)) if token.text.starts_with('!') => {
                    let word = number::parse(glisten_ir::Scalar::U32, &token.text[1..]);
                    self.words
                        .push(word.ok_or_else(|| token.is_not("a word"))?.bits as u32);
                }
                (None, Some(token)) => {
                    return Err(token.error(format!("{} has too many operands", opcode.text)));
                }
                (Some(kind), Some(token)) => {
                    self.operand(info.op, offset, kind, token, &mut kinds)?
                }
            }
        }
        let count = u16::try_from(self.words.len() - offset);
        self.words[offset] =
            u32::from(count.map_err(|_| opcode.error(limits::INSTRUCTION_WORDS.into()))?) << 16
                | info.op.0;
        self.context
            .record(&Instruction::split(info, &self.words[offset + 1..], offset));
        Ok(())
    }

    /// Appends an operand to the instruction that starts at `offset`.
    fn operand(
        &mut self,
        op: Op,
        offset: usize,
        kind: Kind,
        token: Token<'a>,
        kinds: &mut OperandKinds,
    ) -> Result<()> {
        let word = match (kind, kind.category()) {
            (_, Category::Id) => self.id(token)?,
            (_, Category::BitEnum | Category::ValueEnum) => {
                let word = token
                    .text
                    .split('|')
                    .try_fold(0, |all, name| Some(all | kind.enumerant_named(name)?.value));
                word.inspect(|&word| kinds.saw(kind, word))
                    .ok_or_else(|| token.is_not(format_args!("a known {kind:?}")))?
            }
            (Kind::LiteralString, _) => {
                binary::encode_text(
                    &unquote(token.text).ok_or_else(|| token.is_not("a string"))?,
                    &mut self.words,
                );
                return Ok(());
            }
            (Kind::LiteralExtInstInteger, _) if token.text.parse::<u32>().is_ok() => {
                token.text.parse().unwrap_or(0)
            }
            (Kind::LiteralExtInstInteger | Kind::LiteralSpecConstantOpInteger, _) => {
                let set = self
                    .words
                    .last()
                    .and_then(|id| self.context.sets.get(id))
                    .map(String::as_str);
                let inner =
                    op_named(set, token.text).ok_or_else(|| token.is_not("a known instruction"))?;
                *kinds = OperandKinds::new(binary::inputs(inner));
                inner.opcode()
            }
            _ => {
                let scalar = self.context.literal_type(
                    op,
                    kind,
                    self.words.get(offset + 1).copied().unwrap_or(0),
                );
                let scalar = scalar
                    .ok_or_else(|| token.error("the number's type is not a scalar type".into()))?;
                let number = number::parse(scalar, token.text);
                binary::encode_number(
                    number.ok_or_else(|| {
                        token.is_not(format_args!("a number of type {}", scalar.name()))
                    })?,
                    &mut self.words,
                );
                return Ok(());
            }
        };
        self.words.push(word);
        Ok(())
    }
}
