//! Numbers and strings.

use glisten_preprocess::parse_integer;

use super::*;

impl Parser<'_> {
    pub(super) fn number(&mut self, symbol: Symbol) -> Parsed<ExprKind> {
        let span = self.advance();
        if self.is(Punct::Hash) && self.word_at(1) == "INF" && &self.names[symbol] == "1." {
            self.at += 2;
            return Ok(ExprKind::Literal(Literal::Float(f64::INFINITY, None)));
        }
        let text = self.names[symbol].to_ascii_lowercase();
        if let Some(literal) = literal(&text) {
            return Ok(ExprKind::Literal(literal));
        }
        if let Some((number, swizzle)) = text.rsplit_once('.')
            && (1..=4).contains(&swizzle.len())
            && ['x', 'r']
                .into_iter()
                .any(|letter| swizzle.chars().all(|each| each == letter))
            && let Some(literal) = literal(number)
        {
            return Ok(ExprKind::Repeated(literal, swizzle.len() as u8));
        }
        Err(Box::new(Code::Literal.error(
            span,
            format!("`{}` is not a valid number", &self.names[symbol]),
        )))
    }

    /// Strings that stand together are one.
    pub(super) fn string(&mut self) -> ExprKind {
        let mut text = String::new();
        while let TokenKind::String(part) = self.token().kind {
            let mut characters = self.names[part].chars();
            while let Some(character) = characters.next() {
                text.push(match character {
                    '\\' => match characters.next().unwrap_or('\\') {
                        'n' => '\n',
                        'r' => '\r',
                        't' => '\t',
                        other => other,
                    },
                    other => other,
                });
            }
            self.advance();
        }
        ExprKind::String(self.names.intern(&text))
    }
}

fn literal(text: &str) -> Option<Literal> {
    let integer = match text.strip_prefix("0b") {
        Some(bits) => {
            let digits = bits.trim_end_matches(['u', 'l']);
            u64::from_str_radix(digits, 2)
                .ok()
                .map(|value| (value, &bits[digits.len()..]))
        }
        None => parse_integer(text),
    };
    if let Some((value, suffix @ ("" | "u" | "l" | "ll" | "ul" | "lu" | "ull" | "llu"))) = integer {
        return Some(Literal::Integer {
            value,
            is_unsigned: suffix.contains('u'),
            is_long: suffix.contains('l'),
            is_decimal: !text.starts_with('0'),
        });
    }
    let digits = text.strip_suffix(['f', 'h', 'l']).unwrap_or(text);
    if !digits.contains(['.', 'e']) {
        return None;
    }
    let suffix = text[digits.len()..].chars().next();
    // Rounding twice could miss the nearest float.
    let value = if suffix == Some('f') {
        digits.parse::<f32>().ok()?.into()
    } else {
        digits.parse().ok()?
    };
    Some(Literal::Float(value, suffix))
}
