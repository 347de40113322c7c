//! Names for ids, from `OpName`, built-in decorations, and what types and constants are.

use glisten_base::{HashMap, HashSet};
use glisten_grammar::{BuiltIn, Decoration, Op, StorageClass};
use glisten_ir::{Number, Scalar};

use super::{Context, number};
use crate::binary::{self, Instruction};

/// Beyond this, the name of a nested type is no help.
const MAX_DERIVED_LENGTH: usize = 200;

#[derive(Default)]
pub(super) struct Names {
    names: HashMap<u32, String>,
    taken: HashSet<String>,
    /// The next suffix to try for each name.
    suffixes: HashMap<String, u32>,
}

impl Names {
    pub fn collect(instructions: &[Instruction]) -> Names {
        let mut names = Names::default();
        let mut context = Context::default();
        for inst in instructions {
            context.record(inst);
            match (inst.op, inst.words) {
                (Op::Name, [id, text @ ..]) => names.add(*id, &binary::text(text)),
                (Op::Decorate, &[id, kind, builtin]) if kind == Decoration::BuiltIn.0 => {
                    names.add(id, &format!("gl_{:?}", BuiltIn(builtin)));
                }
                _ => {
                    let name = names
                        .derive(inst, &context)
                        .filter(|name| name.len() < MAX_DERIVED_LENGTH);
                    if let Some(name) = name {
                        names.add(inst.result, &name);
                    }
                }
            }
        }
        names
    }

    /// Without the `%`.
    pub fn of(&self, id: u32) -> String {
        self.names
            .get(&id)
            .cloned()
            .unwrap_or_else(|| id.to_string())
    }

    fn add(&mut self, id: u32, wanted: &str) {
        if self.names.contains_key(&id) {
            return;
        }
        let mut base = wanted.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if base.bytes().all(|byte| byte.is_ascii_digit()) {
            base.push('_');
        }
        let mut name = base.clone();
        let suffix = self.suffixes.entry(base.clone()).or_default();
        while !self.taken.insert(name.clone()) {
            name = format!("{base}_{suffix}");
            *suffix += 1;
        }
        self.names.insert(id, name);
    }

    fn derive(&self, inst: &Instruction, context: &Context) -> Option<String> {
        let words = inst.words;
        Some(match inst.op {
            Op::TypeVoid => "void".into(),
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => scalar_name(inst.scalar()?),
            Op::TypeVector => format!("v{}{}", words[1], self.of(words[0])),
            Op::TypeMatrix => format!("mat{}{}", words[1], self.of(words[0])),
            Op::TypeArray => format!("_arr_{}_{}", self.of(words[0]), self.of(words[1])),
            Op::TypeRuntimeArray => format!("_runtimearr_{}", self.of(words[0])),
            Op::TypePointer => format!("_ptr_{:?}_{}", StorageClass(words[0]), self.of(words[1])),
            Op::TypeStruct => format!("_struct_{}", inst.result),
            Op::ConstantTrue => "true".into(),
            Op::ConstantFalse => "false".into(),
            Op::Constant => {
                let value = number::print(Number::new(
                    *context.scalars.get(&inst.ty)?,
                    binary::bits(words),
                ));
                format!("{}_{}", self.of(inst.ty), value.replace('-', "n"))
            }
            _ => return None,
        })
    }
}

fn scalar_name(scalar: Scalar) -> String {
    let by_width = |names: [&str; 4]| names[scalar.bytes().ilog2() as usize].to_owned();
    match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => by_width(["", "half", "float", "double"]),
        _ if scalar.is_signed() => by_width(["char", "short", "int", "long"]),
        _ if scalar.is_integer() => by_width(["uchar", "ushort", "uint", "ulong"]),
        _ => scalar.name().into(),
    }
}
