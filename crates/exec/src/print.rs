//! Turns what `debugPrintfEXT` recorded into lines of text.
//!
//! A kernel prints with its ordinary atomics and stores, so no back end knows of it. The log starts with
//! the number of bytes that have been claimed. Each record holds a [`Header`], then 8 bytes for each scalar.

use fish_printf::{Arg, printf_c_locale};
use glisten_base::{Code, Diagnostic, Span, limits};
use glisten_ir::{Number, Scalar, Shape};

use crate::Log;

/// The size of the log, whose pages cost nothing until they are written.
pub const LOG_BYTES: usize = limits::PRINTED_BYTES.most as usize;
pub const COUNTER_BYTES: usize = 8;

/// The message counted from 1, the workgroup's z, y and x, and the invocation's index.
pub type Header = [u32; 5];

/// One call in the source.
pub struct Message {
    pub format: String,
    pub arguments: Vec<Shape>,
    pub span: Span,
}

/// A part of a format.
enum Piece<'a> {
    Text(&'a str),
    Specifier(Specifier<'a>),
}

struct Specifier<'a> {
    /// All of it, from the `%`.
    text: &'a str,
    /// With the width and the precision.
    flags: &'a str,
    components: Option<u32>,
    conversion: Option<char>,
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        } else if let Some(after) = rest.strip_prefix("%%") {
            rest = after;
            return Some(Piece::Text("%"));
        } else if !rest.starts_with('%') {
            let (text, after) = rest.split_at(rest.find('%').unwrap_or(rest.len()));
            rest = after;
            return Some(Piece::Text(text));
        }
        let tail = rest[1..].trim_start_matches(|c| "-+ #.0123456789vlh".contains(c));
        let modifiers = &rest[1..rest.len() - tail.len()];
        let conversion = tail.chars().next();
        let mut after = &tail[conversion.map_or(0, char::len_utf8)..];
        // The specification of the extension also spells `%lu` as `%ul`.
        if conversion == Some('u') && !modifiers.contains('l') {
            after = after.strip_prefix('l').unwrap_or(after);
        }
        let count = modifiers
            .split_once('v')
            .map(|(_, count)| count.trim_end_matches(['l', 'h']));
        let specifier = Specifier {
            text: &rest[..rest.len() - after.len()],
            flags: modifiers.split(['v', 'l', 'h']).next().unwrap_or(""),
            components: count.map_or(Some(1), |count| count.parse().ok()),
            conversion,
        };
        rest = after;
        Some(Piece::Specifier(specifier))
    })
}

impl Specifier<'_> {
    /// What is wrong with it, or with giving it an argument of this shape.
    fn problem(&self, argument: Option<Shape>) -> Option<String> {
        let text = self.text;
        let wants_float = self
            .conversion
            .is_some_and(|conversion| "aAeEfFgG".contains(conversion));
        let wants_integer = self
            .conversion
            .is_some_and(|conversion| "diuoxXp".contains(conversion));
        let Some(components) = self
            .components
            .filter(|count| (1..=4).contains(count) && (wants_float || wants_integer))
        else {
            return Some(format!(
                "`{text}` is not a specifier that `debugPrintfEXT` has"
            ));
        };
        let Some(shape) = argument else {
            return Some(format!("`{text}` has no argument"));
        };
        if shape.scalar.is_float() != wants_float {
            let (wanted, given) = if wants_float {
                ("a float", "an integer")
            } else {
                ("an integer", "a float")
            };
            Some(format!(
                "`{text}` is for {wanted}, but its argument is {given}"
            ))
        } else if shape.components() != components {
            let wanted = if components == 1 {
                "a scalar".into()
            } else {
                format!("{components} components")
            };
            Some(format!(
                "`{text}` is for {wanted}, but its argument has {}",
                shape.components()
            ))
        } else {
            None
        }
    }
}

impl Message {
    pub fn record_bytes(&self) -> usize {
        let scalars: u32 = self.arguments.iter().map(|shape| shape.components()).sum();
        size_of::<Header>() + 8 * scalars as usize
    }

    /// The first way in which the format does not fit its arguments. A GPU would print something else than
    /// [`Self::line`] does.
    pub fn warning(&self) -> Option<Diagnostic> {
        let mut arguments = self.arguments.iter().copied();
        let problem = pieces(&self.format).find_map(|piece| match piece {
            Piece::Specifier(specifier) => specifier.problem(arguments.next()),
            Piece::Text(_) => None,
        });
        let unused = || {
            let position = self.arguments.len() - arguments.len() + 1;
            arguments
                .next()
                .map(|_| format!("the format has no specifier for argument {position}"))
        };
        problem
            .or_else(unused)
            .map(|problem| Code::Function.warning(self.span, problem))
    }

    /// A specifier without an argument stays as it is written.
    fn line(&self, mut scalars: impl Iterator<Item = u64>) -> String {
        let mut line = String::new();
        let mut arguments = self.arguments.iter();
        for piece in pieces(&self.format) {
            match piece {
                Piece::Text(text) => line += text,
                Piece::Specifier(Specifier {
                    text,
                    flags,
                    conversion,
                    ..
                }) => {
                    let Some((conversion, shape)) = conversion.zip(arguments.next()) else {
                        line += text;
                        continue;
                    };
                    let components = scalars.by_ref().take(shape.components() as usize);
                    let numbers = components
                        .map(|bits| spell(flags, conversion, Number::new(shape.scalar, bits)));
                    line += &numbers.collect::<Vec<_>>().join(", ");
                    // After a narrower integer, the `l` of `%ul` is text.
                    if text.ends_with("ul") && shape.scalar.bits() < 64 {
                        line.push('l');
                    }
                }
            }
        }
        if !line.ends_with('\n') {
            line.push('\n');
        }
        line
    }
}

/// As C does. A float that is given to an integer's specifier is still shown as a float.
fn spell(flags: &str, conversion: char, number: Number) -> String {
    let (flags, conversion) = if conversion == 'p' {
        ("#", 'x')
    } else {
        (flags, conversion)
    };
    let argument = match conversion {
        'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => Arg::Float(number.as_f64()),
        _ if number.scalar.is_float() => return number.to_string(),
        'd' | 'i' if number.scalar != Scalar::Bool => Arg::SInt(number.signed(), 64),
        _ => Arg::UInt(number.bits),
    };
    let mut text = String::new();
    printf_c_locale(
        &mut text,
        &*format!("%{flags}{conversion}"),
        &mut [argument],
    )
    .map_or_else(|_| number.to_string(), |_| text)
}

/// Moves what a dispatch has recorded to `log`, and leaves zeros.
pub fn take_log(messages: &[&Message], bytes: &mut [u8], log: &mut Log) {
    let (counter, records) = bytes
        .split_first_chunk_mut::<COUNTER_BYTES>()
        .expect("the log has a counter");
    let claimed = u64::from_le_bytes(std::mem::take(counter));
    let length = claimed.min(records.len() as u64) as usize;
    for warning in messages.iter().filter_map(|message| message.warning()) {
        if !log.findings.contains(&warning) {
            log.findings.push(warning);
        }
    }
    if claimed > length as u64 {
        log.findings
            .push(Code::TooLarge.warning(Span::NONE, limits::PRINTED_BYTES));
    }
    let mut rest = &records[..length];
    let mut lines: Vec<_> = std::iter::from_fn(|| next_line(messages, &mut rest)).collect();
    // By workgroup and invocation, so that threads and back ends do not change the order.
    lines.sort_by(|a, b| a.0[1..].cmp(&b.0[1..]));
    log.printed.extend(lines.into_iter().map(|(_, line)| line));
    records[..length].fill(0);
}

/// Takes one record from the front. The last may have been cut short.
fn next_line(messages: &[&Message], records: &mut &[u8]) -> Option<(Header, String)> {
    let header: Header = bytemuck::pod_read_unaligned(records.get(..size_of::<Header>())?);
    let message = messages.get(header[0].checked_sub(1)? as usize)?;
    let record = records.split_off(..message.record_bytes())?;
    let (scalars, _) = record[size_of::<Header>()..].as_chunks();
    let line = message.line(scalars.iter().map(|&bytes| u64::from_le_bytes(bytes)));
    Some((header, line))
}
