//! Turns words into assembly that gives the same instructions again.

use glisten_grammar::{Category, Kind, Op, OperandKinds};
use glisten_ir::{Number, Scalar};

use super::names::Names;
use super::{Context, number};
use crate::binary::{self, Binary, Instruction, Result};

/// Disassembles with a name for each id that has one, and for types and constants.
pub fn disassemble(words: &[u32]) -> Result<String> {
    let Binary {
        version,
        bound,
        instructions,
    } = Binary::parse(words)?;
    let names = Names::collect(&instructions);
    let mut context = Context::default();
    let tool = words[2] >> 16;
    let tool_version = words[2] & 0xffff;
    let schema = words[4];
    let mut text = format!(
        "; SPIR-V\n; Version: 1.{version}\n; Generator: {tool}; {tool_version}\n; Bound: {bound}\n; Schema: {schema}\n"
    );
    for inst in &instructions {
        let result = if inst.result == 0 {
            String::new()
        } else {
            format!("%{} =", names.of(inst.result))
        };
        let ty = if inst.ty == 0 {
            String::new()
        } else {
            format!(" %{}", names.of(inst.ty))
        };
        text += &format!("{result:>14} Op{:?}{ty}", inst.op);
        let mut kinds = OperandKinds::new(binary::inputs(inst.op));
        let mut rest = inst.words;
        while !rest.is_empty() {
            let (spelled, length) = operand(inst, rest, &mut kinds, &names, &context)
                .unwrap_or((format!("!{}", rest[0]), 1));
            text += " ";
            text += &spelled;
            rest = &rest[length..];
        }
        text += "\n";
        context.record(inst);
    }
    Ok(text)
}

/// The text of the operand that `words` start with, and its length; `None` if the grammar has no word for it.
fn operand(
    inst: &Instruction,
    words: &[u32],
    kinds: &mut OperandKinds,
    names: &Names,
    context: &Context,
) -> Option<(String, usize)> {
    let kind = kinds.next()?;
    let word = words[0];
    let text = match (kind, kind.category()) {
        (_, Category::Id) => format!("%{}", names.of(word)),
        (_, Category::BitEnum | Category::ValueEnum) => {
            kinds.saw(kind, word);
            kind.spell(word)?
        }
        (Kind::LiteralString, _) => {
            let text = binary::text(words)
                .replace('\\', "\\\\")
                .replace('"', "\\\"");
            return Some((format!("\"{text}\""), binary::text_length(words)));
        }
        (Kind::LiteralExtInstInteger, _) => {
            let op = context
                .sets
                .get(&inst.words[0])
                .and_then(|set| Op::extended(set, word));
            op.map_or(word.to_string(), |op| format!("{op:?}"))
        }
        (Kind::LiteralSpecConstantOpInteger, _) => {
            *kinds = OperandKinds::new(binary::inputs(Op(word)));
            Op(word).info()?.name.into()
        }
        _ => {
            let first = if inst.ty == 0 { inst.words[0] } else { inst.ty };
            let scalar: Scalar = context.literal_type(inst.op, kind, first)?;
            let words = words.get(..scalar.bits().div_ceil(32) as usize)?;
            return Some((
                number::print(Number::new(scalar, binary::bits(words))),
                words.len(),
            ));
        }
    };
    Some((text, 1))
}
