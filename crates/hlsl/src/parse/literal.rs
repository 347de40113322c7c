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
        let mut text = self.names[symbol].to_ascii_lowercase();
        if self.is_slang() {
            text = with_hlsl_suffix(text);
        }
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

    /// The lexer knows no character literals, and yields their quotes as strays.
    pub(super) fn character(&mut self) -> Parsed<ExprKind> {
        let start = self.advance();
        let mut text = String::from(if self.token().after_space { " " } else { "" });
        while text.len() < "\\U00000000".len()
            && (text == "\\" || self.token().kind != TokenKind::Stray('\''))
            && self.token().kind != TokenKind::End
        {
            text += &self.token().spelling(self.names);
            self.advance();
        }
        let Some(value) = character_code(&text) else {
            return Err(Box::new(
                Code::Literal.error(start, "expected one character between the quotes"),
            ));
        };
        self.advance();
        Ok(ExprKind::Literal(Literal::Integer {
            value: value.into(),
            is_unsigned: false,
            longs: 0,
            is_decimal: true,
        }))
    }

    /// Strings that stand together are one.
    pub(super) fn string(&mut self) -> ExprKind {
        let mut text = String::new();
        while let TokenKind::String(part) = self.token().kind {
            let mut characters = self.names[part].chars();
            while let Some(character) = characters.next() {
                let code = characters
                    .as_str()
                    .strip_prefix('x')
                    .and_then(|rest| u8::from_str_radix(rest.get(..2)?, 16).ok());
                text.push(match character {
                    '\\' if code.is_some() => {
                        characters.nth(2).and(code).map_or(character, char::from)
                    }
                    '\\' => unescaped(characters.next().unwrap_or('\\')),
                    other => other,
                });
            }
            self.advance();
        }
        ExprKind::String(self.names.intern(&text))
    }
}

/// Respells the suffixes that only Slang has.
fn with_hlsl_suffix(text: String) -> String {
    let is_hexadecimal = text.starts_with("0x") && !text.contains('p');
    for (own, usual) in [
        ("uz", "ull"),
        ("zu", "ull"),
        ("z", "ll"),
        ("lf", "l"),
        ("hf", "h"),
        ("fh", "h"),
    ] {
        if let Some(digits) = text.strip_suffix(own)
            && !(is_hexadecimal && own.contains('f'))
        {
            return format!("{digits}{usual}");
        }
    }
    match text.strip_suffix(['f', 'h']) {
        Some(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            format!("{digits}.{}", &text[digits.len()..])
        }
        _ => text,
    }
}

fn character_code(text: &str) -> Option<u32> {
    match text.chars().collect::<Vec<_>>()[..] {
        ['\\', 'x' | 'u' | 'U', _, ..] => u32::from_str_radix(&text[2..], 16).ok(),
        ['\\', '0'..='7', ..] => u32::from_str_radix(&text[1..], 8).ok(),
        ['\\', escaped] => Some(unescaped(escaped).into()),
        [only] => Some(only.into()),
        _ => None,
    }
}

/// Such as `0x1.8p-3`, without its prefix and suffix.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent
        .parse::<i32>()
        .ok()?
        .checked_sub(4 * fraction.len() as i32)?;
    // The power alone could leave the range of a double.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

fn unescaped(letter: char) -> char {
    match letter {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'v' => '\x0b',
        '0' => '\0',
        other => other,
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
            longs: suffix.matches('l').count() as u8,
            is_decimal: !text.starts_with('0'),
        });
    }
    let digits = text.strip_suffix(['f', 'h', 'l']).unwrap_or(text);
    if !digits.contains(['.', 'e', 'p']) {
        return None;
    }
    let suffix = text[digits.len()..].chars().next();
    // Rounding twice could miss the nearest float.
    let value = if let Some(digits) = digits.strip_prefix("0x") {
        hexadecimal_float(digits)?
    } else if suffix == Some('f') {
        digits.parse::<f32>().ok()?.into()
    } else {
        digits.parse().ok()?
    };
    Some(Literal::Float(value, suffix))
}
