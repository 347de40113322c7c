//! Has the fragments of one pixel print their inputs and outputs, and silences all others.

use glisten_ir::*;

use super::code::{Code, Exchange, Word, rewrite_insts};
use super::fragment::row;
use super::inputs::pixel;
use super::interface::{Key, Leaf};
use super::triangle::{TriangleReader, word};

pub struct Probe {
    pub pixel: [u32; 2],
}

impl Probe {
    fn is_here<'a, 'm>(&self, code: &'a Code<'m>) -> Word<'a, 'm> {
        let [x, y] = pixel(code);
        x.equals(i64::from(self.pixel[0]))
            & y.equals(i64::from(self.pixel[1]))
            & (code.read(row::SAMPLES) & 0xffff).differs(0)
    }

    fn print(&self, code: &Code, format: &str, values: impl IntoIterator<Item = Value>) {
        let format = Operand::String(code.b().module.names.intern(format));
        let operands = [format]
            .into_iter()
            .chain(values.into_iter().map(Operand::from))
            .collect();
        code.only_if(self.is_here(code), Type::VOID, || {
            Some(code.b().inst(Op::DebugPrintf, Type::VOID, operands))
        });
    }

    /// Keeps the shader's own lines to the pixel, and adds one where it discards.
    pub fn rewrite(&self, module: &mut Module, exchange: Exchange) {
        let ops = [
            Op::DebugPrintf,
            Op::Kill,
            Op::TerminateInvocation,
            Op::DemoteToHelperInvocation,
        ];
        rewrite_insts(
            module,
            exchange,
            |_, _, inst| ops.contains(&inst.op),
            |code, inst| {
                if inst.op == Op::DebugPrintf {
                    return code.only_if(self.is_here(code), Type::VOID, || {
                        Some(Value::Inst(code.b().push(inst)))
                    });
                }
                self.print(code, "  discarded", []);
                code.b().push(inst);
                None
            },
        );
    }

    pub fn print_heading(&self, triangle: &TriangleReader) {
        let code = triangle.code;
        let values = [triangle.word(word::PRIMITIVE), code.read_float(row::DEPTH)];
        self.print(
            code,
            "fragment of primitive %u, at depth %g",
            values.map(|word| word.part.value),
        );
    }

    /// One line for each variable.
    pub fn print_all(&self, code: &Code, direction: &str, leaves: &[Leaf]) {
        for variable in leaves.chunk_by(|a, b| a.global == b.global) {
            let name = match (
                code.b().module.global_name(variable[0].global),
                variable[0].key,
            ) {
                ("", Key::BuiltIn(built_in, _)) => format!("{built_in:?}"),
                ("", Key::Located(word) | Key::SecondSource(word)) => {
                    format!("location {}", word / 4)
                }
                (name, _) => name.replace('%', "%%"),
            };
            let specifiers: Vec<&str> =
                variable.iter().map(|leaf| specifier(leaf.scalar)).collect();
            let values: Vec<Value> = variable
                .iter()
                .map(|leaf| leaf.load(code).part.value)
                .collect();
            self.print(
                code,
                &format!("  {direction} {name} = {}", specifiers.join(", ")),
                values,
            );
        }
    }
}

fn specifier(scalar: Scalar) -> &'static str {
    match scalar.class() {
        Class::Float => "%.7g",
        Class::Signed => "%d",
        Class::Unsigned | Class::Bool => "%u",
    }
}
