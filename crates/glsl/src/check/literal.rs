//! Number literals.

use glisten_base::{Code, Span, Symbol};
use glisten_ir::{ConstId, Number, Scalar};
use glisten_preprocess::parse_integer;

use super::Checker;
use crate::tree::numeric_types::literal_suffix;
use crate::tree::*;

#[derive(Clone, Copy)]
pub(super) struct Literal {
    value: ConstId,
    scalar: Scalar,
    /// As a `double`, for a `float` that has more digits than it can hold.
    unrounded: Option<ConstId>,
}

fn parse_float(text: &str) -> Option<(f64, &str)> {
    let number = &text[..text
        .find(|c: char| c.is_ascii_alphabetic() && !matches!(c, 'e' | 'E'))
        .unwrap_or(text.len())];
    Some((number.parse().ok()?, &text[number.len()..]))
}

impl Checker<'_> {
    #[inline]
    pub(super) fn number(&mut self, text: Symbol, span: Span) -> ExprId {
        match self.literals[text] {
            Some(literal) => self.known_literal(literal, span),
            None => self.new_number(text, span),
        }
    }

    #[inline]
    fn known_literal(&mut self, literal: Literal, span: Span) -> ExprId {
        let id = self.add(
            ExprKind::Const(literal.value),
            Ty::scalar(literal.scalar),
            span,
        );
        if let Some(value) = literal.unrounded {
            self.unrounded.insert(id, value);
        }
        id
    }

    #[inline(never)]
    fn new_number(&mut self, symbol: Symbol, span: Span) -> ExprId {
        let text = self.program.name(symbol);
        let is_float = !matches!(text.as_bytes(), [b'0', b'x' | b'X', ..])
            && text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
        let mut unrounded = None;
        let parsed = if is_float {
            parse_float(text).and_then(|(value, suffix)| {
                let (scalar, gate) = literal_suffix(suffix, true)?;
                if scalar == Scalar::F32 && f64::from(value as f32) != value {
                    unrounded = Some(Number::float(Scalar::F64, value));
                }
                Some((Number::float(scalar, value), gate, true))
            })
        } else {
            parse_integer(text).and_then(|(value, suffix)| {
                let (scalar, gate) = literal_suffix(suffix, false)?;
                Some((Number::new(scalar, value), gate, value <= scalar.mask()))
            })
        };
        match parsed {
            None => self.fail(
                Code::Literal,
                span,
                format!("`{text}` is not a valid number"),
            ),
            Some((number, _, false)) => self.fail(
                Code::Literal,
                span,
                format!("`{text}` does not fit in {} bits", number.scalar.bits()),
            ),
            Some((number, gate, true)) => {
                if !self.allows(gate) {
                    self.require(gate, span, format!("the literal `{text}`"));
                    return self.literal(number, span);
                }
                let module = &mut self.program.module;
                let literal = Literal {
                    value: module.number(number),
                    scalar: number.scalar,
                    unrounded: unrounded.map(|number| module.number(number)),
                };
                self.literals[symbol] = Some(literal);
                self.known_literal(literal, span)
            }
        }
    }

    /// A string literal with C's escapes replaced.
    pub(super) fn unescaped(&mut self, text: Symbol, span: Span) -> Symbol {
        let mut rest = self.name(text);
        let mut plain = String::new();
        let mut is_valid = true;
        while let Some((before, after)) = rest.split_once('\\') {
            let (radix, digits, most) = after
                .strip_prefix('x')
                .map_or((8, after, 3), |digits| (16, digits, 2));
            let count = digits
                .chars()
                .take(most)
                .take_while(|c| c.is_digit(radix))
                .count();
            let first = after.chars().next().unwrap_or('\\');
            let named = "abfnrtv"
                .find(first)
                .map_or(first, |at| b"\x07\x08\x0c\n\r\t\x0b"[at].into());
            is_valid &= count > 0 || "abfnrtv\\\"'?".contains(first);
            plain += before;
            plain.push(u8::from_str_radix(&digits[..count], radix).map_or(named, char::from));
            rest = if count > 0 {
                &digits[count..]
            } else {
                after.strip_prefix(first).unwrap_or("")
            };
        }
        plain += rest;
        self.forbid(
            Code::Literal,
            !is_valid,
            span,
            "this string has an unknown escape sequence",
        );
        self.program.module.names.intern(&plain)
    }

    pub(super) fn literal(&mut self, number: Number, span: Span) -> ExprId {
        let constant = self.program.module.number(number);
        self.add(ExprKind::Const(constant), Ty::scalar(number.scalar), span)
    }

    pub(super) fn boolean(&mut self, value: bool, span: Span) -> ExprId {
        self.literal(Number::new(Scalar::Bool, value.into()), span)
    }
}
