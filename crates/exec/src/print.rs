//! Turns what `debugPrintfEXT` recorded into lines of text.
//!
//! A kernel prints with its ordinary atomics and stores, so no back end knows of it. The log starts with
//! the number of bytes that have been claimed. Each record holds a [`Header`], then 8 bytes for each scalar.

use fish_printf::{Arg, printf_c_locale};
use glisten_base::{Diagnostic, Span, limits};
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
}

impl Message {
    pub fn record_bytes(&self) -> usize {
        size_of::<Header>()
            + 8 * self
                .arguments
                .iter()
                .map(|shape| shape.components() as usize)
                .sum::<usize>()
    }

    /// A specifier without an argument stays as it is written.
    fn line(&self, mut scalars: impl Iterator<Item = u64>) -> String {
        let mut line = String::new();
        let mut rest = &self.format[..];
        let mut arguments = self.arguments.iter();
        while let Some((before, after)) = rest.split_once('%') {
            line += before;
            let length = after
                .find(|c| !"-+ #.0123456789vlh".contains(c))
                .unwrap_or(after.len());
            let modifiers = &after[..length];
            let conversion = after[length..].chars().next().unwrap_or('%');
            rest = after.get(length + conversion.len_utf8()..).unwrap_or("");
            let Some(shape) = (conversion != '%').then(|| arguments.next()).flatten() else {
                line.extend(
                    ["%", modifiers]
                        .concat()
                        .chars()
                        .chain((conversion != '%').then_some(conversion)),
                );
                continue;
            };
            // The specification of the extension also spells a 64-bit `%lu` as `%ul`.
            rest = rest
                .strip_prefix('l')
                .filter(|_| {
                    conversion == 'u' && shape.scalar.bits() == 64 && !modifiers.contains('l')
                })
                .unwrap_or(rest);
            let flags = modifiers.split(['v', 'l', 'h']).next().unwrap_or("");
            let components = scalars.by_ref().take(shape.components() as usize);
            line += &components
                .map(|bits| spell(flags, conversion, Number::new(shape.scalar, bits)))
                .collect::<Vec<_>>()
                .join(", ");
        }
        line += rest;
        line.extend((!line.ends_with('\n')).then_some('\n'));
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

/// Sorts the lines by workgroup and invocation, so that threads and back ends do not change their order.
pub fn read_log(messages: &[Message], bytes: &[u8], log: &mut Log) {
    let Some((&claimed, mut rest)) = bytes.split_first_chunk::<COUNTER_BYTES>() else {
        return;
    };
    if u64::from_le_bytes(claimed) > rest.len() as u64 {
        log.findings
            .push(Diagnostic::warning(Span::NONE, limits::PRINTED_BYTES));
    }
    let mut lines = Vec::new();
    loop {
        let header: Header = std::array::from_fn(|at| {
            rest.as_chunks()
                .0
                .get(at)
                .map_or(0, |&word| u32::from_le_bytes(word))
        });
        let message = header[0]
            .checked_sub(1)
            .and_then(|index| messages.get(index as usize));
        let Some((message, (record, after))) = message
            .and_then(|message| Some((message, rest.split_at_checked(message.record_bytes())?)))
        else {
            break;
        };
        let scalars = record[size_of::<Header>()..]
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u64::from_le_bytes(bytes));
        lines.push((header, message.line(scalars)));
        rest = after;
    }
    lines.sort_by(|a, b| a.0[1..].cmp(&b.0[1..]));
    log.printed.extend(lines.into_iter().map(|(_, line)| line));
}
