//! The text of a `__target_intrinsic`, which stands for a call in a source language.

/// A piece of a template such as `countbits($0)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `$N`: the argument of that number.
    Argument(usize),
}

/// Cuts the template of a function with `arity` parameters into pieces. `$$` is a dollar sign.
pub fn pieces(template: &str, arity: usize) -> Result<Vec<Piece<'_>>, String> {
    if template.trim().is_empty() {
        return Err("the template is empty".into());
    }
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((text, after)) = rest.split_once('$') {
        pieces.push(Piece::Text(text));
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        pieces.push(match after[..digits].parse() {
            Ok(number) if number < arity => Piece::Argument(number),
            _ if digits > 0 => {
                let plural = if arity == 1 { "" } else { "s" };
                return Err(format!(
                    "the template has ${}, but the function has {arity} parameter{plural}",
                    &after[..digits]
                ));
            }
            _ if after.starts_with('$') => Piece::Text("$"),
            _ => {
                return Err(
                    "'$' in a template takes the number of a parameter, or another '$'".into(),
                );
            }
        });
        rest = &after[digits.max(1)..];
    }
    pieces.push(Piece::Text(rest));
    Ok(pieces)
}
