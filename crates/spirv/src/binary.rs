//! The binary form: instructions, operands, and the words of numbers and strings.

use glisten_base::{Code, Diagnostic, Span, limits};
use glisten_grammar::{Category, FPEncoding, Kind, Op, OperandKinds, Quantifier};
use glisten_ir::{Class, Number, Scalar};

use crate::MAGIC;

pub(crate) type Result<T> = std::result::Result<T, Diagnostic>;

pub(crate) fn invalid(message: impl std::fmt::Display) -> Diagnostic {
    Code::InvalidSpirv.error(Span::NONE, format!("invalid SPIR-V: {message}"))
}

/// Whether a file starts with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// The words of a module in either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>> {
    let (whole, []) = bytes.as_chunks::<4>() else {
        return Err(invalid("the size is not a multiple of 4"));
    };
    let word = if bytes.starts_with(&MAGIC.to_be_bytes()) {
        u32::from_be_bytes
    } else {
        u32::from_le_bytes
    };
    Ok(whole.iter().copied().map(word).collect())
}

pub(crate) struct Binary<'a> {
    /// The minor version.
    pub version: u8,
    pub bound: u32,
    pub instructions: Vec<Instruction<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    /// 0 if there is none, as for `result`.
    pub ty: u32,
    pub result: u32,
    /// The words after the result type and id: at least one for each operand that must be there.
    pub words: &'a [u32],
    /// The position in the module, in words.
    pub offset: usize,
}

impl<'a> Instruction<'a> {
    /// From the words after the opcode, of which there must be enough.
    pub fn split(info: &glisten_grammar::Instruction, words: &'a [u32], offset: usize) -> Self {
        let (ty, words) = words.split_at(info.has_type().into());
        let (result, words) = words.split_at(info.has_result().into());
        Instruction {
            op: info.op,
            ty: ty.iter().sum(),
            result: result.iter().sum(),
            words,
            offset,
        }
    }

    /// The type that an `OpTypeBool`, `OpTypeInt` or `OpTypeFloat` declares, if the IR has it.
    pub fn scalar(&self) -> Option<Scalar> {
        match (self.op, self.words) {
            (Op::TypeBool, _) => Some(Scalar::Bool),
            (Op::TypeInt, &[bits, signed]) => Scalar::of(
                if signed != 0 {
                    Class::Signed
                } else {
                    Class::Unsigned
                },
                bits,
            ),
            (_, &[bits @ (16 | 32 | 64)]) => Scalar::of(Class::Float, bits),
            (_, &[bits, encoding]) => Scalar::ALL.iter().copied().find(|scalar| {
                (scalar.bits(), scalar.encoding()) == (bits, Some(FPEncoding(encoding)))
            }),
            _ => None,
        }
    }
}

impl<'a> Binary<'a> {
    pub fn parse(module: &'a [u32]) -> Result<Self> {
        let &[MAGIC, version, _, bound, _, ..] = module else {
            return Err(invalid("the header is missing"));
        };
        let [_, major, version, _] = version.to_be_bytes();
        if major != 1 || version > 6 {
            return Err(Code::Unsupported.refusal(
                Span::NONE,
                format!("SPIR-V {major}.{version} is not supported"),
            ));
        }
        limits::IDS.check(bound).map_err(invalid)?;
        let mut instructions = Vec::with_capacity(module.len() / 4);
        let mut offset = 5;
        while let Some(&first) = module.get(offset) {
            let op = Op(first & 0xffff);
            let end = offset + (first >> 16) as usize;
            let cut_short = || {
                invalid(format_args!(
                    "the instruction at word {offset} is cut short"
                ))
            };
            let words = module.get(offset + 1..end).ok_or_else(cut_short)?;
            let info = op.info().ok_or_else(|| {
                Code::Unsupported.refusal(
                    Span::NONE,
                    format!("opcode {} at word {offset} is unknown", op.0),
                )
            })?;
            if words.len()
                < info
                    .operands
                    .iter()
                    .filter(|(_, count)| *count == Quantifier::One)
                    .count()
            {
                return Err(cut_short());
            }
            let inst = Instruction::split(info, words, offset);
            if words[..words.len() - inst.words.len()]
                .iter()
                .any(|id| !(1..bound).contains(id))
            {
                return Err(invalid(format_args!(
                    "an id at word {offset} is outside the bound"
                )));
            }
            instructions.push(inst);
            offset = end;
        }
        Ok(Binary {
            version,
            bound,
            instructions,
        })
    }
}

/// The operands of `op` after its result type and id.
pub(crate) fn inputs(op: Op) -> &'static [(Kind, Quantifier)] {
    op.info().map_or(&[], |info| info.inputs())
}

/// Each operand's kind and words. Words that the grammar does not explain come as integers.
pub(crate) fn operands<'a>(
    grammar: &'static [(Kind, Quantifier)],
    mut words: &'a [u32],
) -> impl Iterator<Item = (Kind, &'a [u32])> {
    let mut kinds = OperandKinds::new(grammar);
    std::iter::from_fn(move || {
        let &first = words.first()?;
        let kind = kinds.next().unwrap_or(Kind::LiteralInteger);
        let length = match kind {
            Kind::LiteralString => text_length(words),
            Kind::LiteralContextDependentNumber => words.len(),
            _ => 1,
        };
        if matches!(kind.category(), Category::BitEnum | Category::ValueEnum) {
            kinds.saw(kind, first);
        }
        Some((kind, words.split_off(..length)?))
    })
}

/// How many words the string at the start of `words` takes.
pub(crate) fn text_length(words: &[u32]) -> usize {
    words
        .iter()
        .position(|word| word >> 24 == 0)
        .map_or(words.len(), |last| last + 1)
}

pub(crate) fn text(words: &[u32]) -> String {
    let bytes: Vec<u8> = words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .take_while(|&byte| byte != 0)
        .collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A number of one or two words.
pub(crate) fn bits(words: &[u32]) -> u64 {
    words
        .iter()
        .take(2)
        .rev()
        .fold(0, |bits, &word| bits << 32 | u64::from(word))
}

/// Appends the words of a literal number.
pub(crate) fn encode_number(number: Number, words: &mut Vec<u32>) {
    let extended = if number.scalar.is_signed() {
        number.signed() as u64
    } else {
        number.bits
    };
    words.push(extended as u32);
    if number.scalar.bits() == 64 {
        words.push((extended >> 32) as u32);
    }
}

/// Appends a string up to its first NUL, with a terminator.
pub(crate) fn encode_text(text: &str, words: &mut Vec<u32>) {
    let bytes = &text.as_bytes()[..text
        .bytes()
        .position(|byte| byte == 0)
        .unwrap_or(text.len())];
    let (whole, rest) = bytes.as_chunks::<4>();
    words.extend(whole.iter().map(|&chunk| u32::from_le_bytes(chunk)));
    words.push(
        rest.iter()
            .rev()
            .fold(0, |word, &byte| word << 8 | u32::from(byte)),
    );
}
