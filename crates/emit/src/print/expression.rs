//! Fills templates in, with the parentheses that are needed or that compilers ask for.
//!
//! A template's text says how tightly it binds, and how tightly each operand must: a binary operator is one
//! with a space on each side. Anything else next to an operand, as a user's template may have, counts as
//! binding tightest.

use glisten_base::template::{Piece, pieces};

/// How tightly an expression holds together, as in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Assignment,
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
    Prefix,
    Primary,
}

fn binary_level(operator: &str) -> Option<Level> {
    Some(match operator {
        "=" | "/=" => Level::Assignment,
        "?" | ":" => Level::Conditional,
        "||" => Level::Or,
        "&&" => Level::And,
        "|" => Level::BitOr,
        "^" => Level::BitXor,
        "&" => Level::BitAnd,
        "==" | "!=" => Level::Equality,
        "<" | "<=" | ">" | ">=" => Level::Relation,
        "<<" | ">>" => Level::Shift,
        "+" | "-" => Level::Sum,
        "*" | "/" | "%" => Level::Product,
        _ => return None,
    })
}

/// Which operators may be mixed without parentheses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grammar {
    C,
    /// WGSL gives no order to shifts, bitwise operators, comparisons, or `&&` beside `||`.
    Wgsl,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expr {
    pub text: String,
    pub level: Level,
}

impl Expr {
    pub fn primary(text: impl Into<String>) -> Expr {
        Expr {
            text: text.into(),
            level: Level::Primary,
        }
    }

    /// A literal or other text that is one operand, perhaps after a sign or a cast.
    pub fn term(text: impl Into<String>) -> Expr {
        let text = text.into();
        Expr {
            level: level_of(&text),
            text,
        }
    }

    /// The text, as an operand that must bind at least as tightly as `level`.
    pub fn at(&self, level: Level) -> String {
        if self.level < level {
            format!("({})", self.text)
        } else {
            self.text.clone()
        }
    }

    pub fn negated(&self) -> Expr {
        if self.level == Level::Prefix
            && let Some(inner) = self.text.strip_prefix('!')
        {
            let is_bracketed = inner.starts_with('(') && closing(inner) == Some(inner.len() - 1);
            return Expr::term(if is_bracketed {
                &inner[1..inner.len() - 1]
            } else {
                inner
            });
        }
        Expr {
            text: format!("!{}", self.at(Level::Prefix)),
            level: Level::Prefix,
        }
    }
}

/// Where the bracket that starts a text is closed.
fn closing(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(matches!(byte, b'(' | b'[' | b'{'))
            - i32::from(matches!(byte, b')' | b']' | b'}'));
        depth == 0
    })
}

/// The text with all that is in brackets left out.
fn outline(text: &str) -> String {
    let mut outline = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(['(', '[', '{']) {
        outline.extend([&rest[..start], "()"]);
        rest = closing(&rest[start..]).map_or("", |end| &rest[start + end + 1..]);
    }
    outline + rest
}

fn level_of(text: &str) -> Level {
    let level = |word: &str| {
        let bare = word.trim_start_matches(['-', '!', '~', '*', '&']);
        // `bitcast<u32>(x)` and `1e-7` hold no operators.
        let operators = if bare.contains(">()")
            || bare.starts_with(|c: char| c.is_ascii_digit()) && !bare.contains('$')
        {
            ","
        } else {
            "+-*/%<>=&|^?,"
        };
        let is_cast = bare
            .strip_prefix("()")
            .is_some_and(|rest| !rest.is_empty() && !rest.starts_with('.'));
        if let Some(level) = binary_level(word) {
            level
        } else if bare.contains(|c| operators.contains(c)) {
            Level::Assignment
        } else if bare.len() < word.len() || is_cast {
            Level::Prefix
        } else {
            Level::Primary
        }
    };
    outline(text)
        .split(' ')
        .map(level)
        .min()
        .unwrap_or(Level::Primary)
}

/// Whether an operand may stand without parentheses beside a binary operator of `level`.
fn may_adjoin(grammar: Grammar, operand: Level, level: Level, is_left: bool) -> bool {
    let chains = is_left
        && operand == level
        && !matches!(
            level,
            Level::Conditional | Level::Equality | Level::Relation
        );
    match (grammar, level) {
        (_, Level::Assignment) => true,
        // DXC and clang warn of these mixtures, and readers stumble on them.
        (Grammar::C, Level::Shift) => chains || operand > Level::Sum,
        (Grammar::C, Level::BitOr | Level::BitXor) => chains || operand > Level::BitAnd,
        (Grammar::C, Level::Or) => chains || operand > Level::And,
        (Grammar::C, _) => chains || operand > level || level == Level::Conditional && !is_left,
        (Grammar::Wgsl, Level::Shift) => operand >= Level::Prefix,
        (Grammar::Wgsl, Level::BitOr | Level::BitXor | Level::BitAnd) => {
            chains || operand >= Level::Prefix
        }
        (Grammar::Wgsl, Level::Or | Level::And) => chains || operand >= Level::Equality,
        (Grammar::Wgsl, Level::Equality | Level::Relation) => operand > Level::Shift,
        (Grammar::Wgsl, _) => chains || operand > level,
    }
}

pub fn fill(grammar: Grammar, template: &str, operands: &[Expr]) -> Expr {
    let pieces =
        pieces(template, operands.len()).expect("templates are checked when they are made");
    if let [Piece::Text(""), Piece::Argument(only), Piece::Text("")] = pieces[..] {
        return operands[only].clone();
    }
    let text_at = |at: usize| {
        if let Some(Piece::Text(text)) = pieces.get(at) {
            *text
        } else {
            ""
        }
    };
    let mut text = String::new();
    for (at, piece) in pieces.iter().enumerate() {
        let operand = match *piece {
            Piece::Text(literal) => {
                text += literal;
                continue;
            }
            Piece::Argument(index) => &operands[index],
        };
        let before = text_at(at.wrapping_sub(1));
        let after = text_at(at + 1);
        let left = before
            .strip_suffix(' ')
            .and_then(|rest| binary_level(rest.rsplit(' ').next()?));
        let right = after
            .strip_prefix(' ')
            .and_then(|rest| binary_level(rest.split(' ').next()?));
        let fits_left = match (left, text.trim_end().bytes().last()) {
            (Some(level), _) => may_adjoin(grammar, operand.level, level, false),
            (None, None | Some(b'(' | b'[' | b'{' | b',' | b';')) => {
                operand.level > Level::Assignment
            }
            (None, Some(last)) => {
                operand.level >= Level::Prefix && operand.text.as_bytes()[0] != last
            }
        };
        let fits_right = match (right, after.trim_start().bytes().next()) {
            (Some(level), _) => may_adjoin(grammar, operand.level, level, true),
            // WGSL would read `a < b, c > d` as a type with arguments.
            (None, Some(b','))
                if grammar == Grammar::Wgsl
                    && matches!(operand.level, Level::Relation | Level::Shift) =>
            {
                !operand.text.contains('<')
                    || !operands
                        .iter()
                        .any(|other| other.level < Level::Sum && other.text.contains('>'))
            }
            (None, None | Some(b')' | b']' | b'}' | b',' | b';')) => true,
            (None, Some(_)) => operand.level == Level::Primary,
        };
        text += &if fits_left && fits_right {
            operand.text.clone()
        } else {
            format!("({})", operand.text)
        };
    }
    Expr {
        text,
        level: level_of(template),
    }
}

/// `name(a, b, ...)`
pub fn call(grammar: Grammar, name: &str, arguments: &[Expr]) -> Expr {
    let slots: Vec<String> = (0..arguments.len())
        .map(|index| format!("${index}"))
        .collect();
    Expr::primary(format!(
        "{name}{}",
        fill(grammar, &format!("({})", slots.join(", ")), arguments).text
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(grammar: Grammar, template: &str, operands: &[&str]) -> String {
        fill(
            grammar,
            template,
            &operands
                .iter()
                .map(|&text| Expr::term(text))
                .collect::<Vec<_>>(),
        )
        .text
    }

    #[test]
    fn only_needed_parentheses_are_added() {
        assert_eq!(
            filled(Grammar::C, "$0 - $1", &["a - b", "c - d"]),
            "a - b - (c - d)"
        );
        assert_eq!(
            filled(Grammar::C, "$0 + $1", &["a * b", "-c"]),
            "a * b + -c"
        );
        assert_eq!(filled(Grammar::C, "-$0", &["-a"]), "-(-a)");
        assert_eq!(filled(Grammar::C, "$0.x", &["(float3)a"]), "((float3)a).x");
        assert_eq!(
            filled(Grammar::C, "$0*$1", &["a + b", "f(c + d)"]),
            "(a + b)*f(c + d)"
        );
        assert_eq!(
            filled(Grammar::C, "$0 ? $1 : $2", &["a ? b : c", "d", "e ? f : g"]),
            "(a ? b : c) ? d : e ? f : g"
        );
    }

    #[test]
    fn mixtures_that_draw_warnings_are_bracketed() {
        assert_eq!(
            filled(Grammar::C, "$0 >> $1", &["a + b", "c * d"]),
            "(a + b) >> c * d"
        );
        assert_eq!(
            filled(Grammar::C, "$0 | $1", &["a | b", "c & d"]),
            "a | b | (c & d)"
        );
        assert_eq!(
            filled(Grammar::C, "$0 || $1", &["a && b", "c < d"]),
            "(a && b) || c < d"
        );
    }

    #[test]
    fn wgsl_mixes_fewer_operators() {
        assert_eq!(
            filled(Grammar::Wgsl, "$0 | $1", &["a | b", "c << d"]),
            "a | b | (c << d)"
        );
        assert_eq!(
            filled(Grammar::Wgsl, "$0 || $1", &["a && b", "c < d"]),
            "(a && b) || c < d"
        );
        assert_eq!(
            filled(Grammar::Wgsl, "f($0, $1)", &["a < b", "c > d"]),
            "f((a < b), c > d)"
        );
    }
}
