//! Reads an expression, by precedence climbing.

use glisten_base::limits;
use glisten_ir::{Number, Scalar};

use super::functions::type_named;
use super::{Evaluated, Expression};

/// Each binary operator and how tightly it binds. One that starts another comes after it.
#[rustfmt::skip]
const BINARY: [(&str, u8); 18] = [
    ("||", 1), ("&&", 2), ("|", 3), ("^", 4), ("&", 5), ("==", 6), ("!=", 6), ("<<", 8), (">>", 8),
    ("<=", 7), (">=", 7), ("<", 7), (">", 7), ("+", 9), ("-", 9), ("*", 10), ("/", 10), ("%", 10),
];

pub fn parse(text: &str) -> Evaluated<Expression> {
    if !limits::WATCHED_BYTES.allows(text.len() as u64) {
        return Err(limits::WATCHED_BYTES.to_string());
    }
    let mut parser = Parser(text.trim_start());
    let expression = parser.expression()?;
    if parser.0.is_empty() {
        Ok(expression)
    } else {
        Err(parser.expected("an operator"))
    }
}

/// The rest of the text, which starts with a token.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (token, rest) = self.0.split_at(length);
        self.0 = rest.trim_start();
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.0.starts_with(token);
        if is_next {
            self.take(token.len());
        }
        is_next
    }

    fn expect(&mut self, token: &str) -> Evaluated<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{token}`")))
        }
    }

    fn expected(&self, what: &str) -> String {
        match self.0 {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }

    fn expression(&mut self) -> Evaluated<Expression> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.expression()?;
        self.expect(":")?;
        Ok(Expression::Choice(
            [condition, yes, self.expression()?].into(),
        ))
    }

    /// With the operators that bind more tightly than `outer`.
    fn binary(&mut self, outer: u8) -> Evaluated<Expression> {
        let mut left = self.unary()?;
        while let Some(&(operator, power)) = BINARY.iter().find(|it| self.0.starts_with(it.0))
            && power > outer
        {
            self.take(operator.len());
            left = Expression::Binary(operator, [left, self.binary(power)?].into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Evaluated<Expression> {
        if let Some(operator) = ["-", "+", "!", "~"].into_iter().find(|it| self.eat(it)) {
            return Ok(Expression::Unary(operator, self.unary()?.into()));
        }
        let mut whole = self.primary()?;
        loop {
            if self.eat(".") || self.eat("->") {
                whole = Expression::Member(whole.into(), self.word("a member")?.into());
            } else if self.eat("[") {
                whole = Expression::Index([whole, self.expression()?].into());
                self.expect("]")?;
            } else {
                return Ok(whole);
            }
        }
    }

    fn word(&mut self, what: &str) -> Evaluated<&'a str> {
        let rest = self
            .0
            .trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        match self.0.len() - rest.len() {
            0 => Err(self.expected(what)),
            length => Ok(self.take(length)),
        }
    }

    fn primary(&mut self) -> Evaluated<Expression> {
        if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")")?;
            return Ok(match inner {
                Expression::Name(name) if type_named(&name).is_some() => {
                    Expression::Call(name, vec![self.unary()?])
                }
                inner => inner,
            });
        }
        if self
            .0
            .starts_with(|it: char| it.is_ascii_digit() || it == '.')
        {
            return self.number().map(Expression::Literal);
        }
        let name = self.word("a value")?;
        if let Ok(truth) = name.parse::<bool>() {
            return Ok(Expression::Literal(Number::new(Scalar::Bool, truth.into())));
        }
        if !self.eat("(") {
            return Ok(Expression::Name(name.into()));
        }
        let mut arguments = vec![self.expression()?];
        while self.eat(",") {
            arguments.push(self.expression()?);
        }
        self.expect(")")?;
        Ok(Expression::Call(name.into(), arguments))
    }

    fn number(&mut self) -> Evaluated<Number> {
        let bytes = self.0.as_bytes();
        let is_hexadecimal = matches!(bytes, [b'0', b'x' | b'X', ..]);
        let continues = |at: usize| match bytes[at] {
            b'+' | b'-' => !is_hexadecimal && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
            byte => byte.is_ascii_alphanumeric() || byte == b'.',
        };
        let length = (1..bytes.len()).find(|&at| !continues(at));
        let text = self
            .take(length.unwrap_or(bytes.len()))
            .to_ascii_lowercase();
        let is_float = !is_hexadecimal && text.contains(['.', 'e', 'f']);
        let number = if is_float {
            float(&text)
        } else {
            integer(&text)
        };
        number.ok_or_else(|| format!("`{text}` is no number"))
    }
}

fn float(text: &str) -> Option<Number> {
    let digits = text.trim_end_matches(['f', 'h', 'l']);
    let scalar = match &text[digits.len()..] {
        "" | "f" => Scalar::F32,
        "h" | "hf" => Scalar::F16,
        "l" | "lf" => Scalar::F64,
        _ => return None,
    };
    Some(Number::float(scalar, digits.parse().ok()?))
}

/// It takes the first type that holds it.
fn integer(text: &str) -> Option<Number> {
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let value = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None if digits.starts_with('0') => u64::from_str_radix(digits, 8),
        None => digits.parse(),
    };
    let value = value.ok()?;
    let fits = |scalar: &Scalar| {
        value <= scalar.mask() >> u32::from(scalar.is_signed())
            && !(scalar.is_signed() && suffix.contains('u'))
            && (scalar.bits() == 64 || !suffix.contains('l'))
    };
    let scalar = [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::U64]
        .into_iter()
        .find(fits)?;
    Some(Number::new(scalar, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_c() {
        for (bare, bracketed) in [
            (
                "a + b * c < d << 1 || e && f",
                "((a + (b * c)) < (d << 1)) || (e && f)",
            ),
            ("a - b - c", "(a - b) - c"),
            ("-a.x[1] & b == c", "(-((a.x)[1])) & (b == c)"),
            ("a ? b : c ? d : e", "a ? b : (c ? d : e)"),
            ("1e-3-0x1e-010", "(0.001 - 30) - 8"),
        ] {
            assert_eq!(parse(bare).unwrap(), parse(bracketed).unwrap(), "{bare}");
        }
    }

    #[test]
    fn an_error_says_where() {
        assert_eq!(parse("a +").unwrap_err(), "expected a value at the end");
        assert_eq!(
            parse("a = 1").unwrap_err(),
            "expected an operator before `= 1`"
        );
        assert_eq!(parse("1.2.3").unwrap_err(), "`1.2.3` is no number");
        assert_eq!(
            parse(&"(".repeat(5000)).unwrap_err(),
            limits::WATCHED_BYTES.to_string()
        );
    }
}
