//! SPIR-V's assembly language, as SPIRV-Tools reads and writes it.

mod assemble;
mod disassemble;
mod names;
mod number;

pub use assemble::assemble;
pub use disassemble::disassemble;

use glisten_base::HashMap;
use glisten_grammar::{Kind, Op};
use glisten_ir::Scalar;

use crate::binary::{self, Instruction};

/// What earlier instructions say about how later ones are spelled.
#[derive(Default)]
struct Context {
    /// For scalar types, and for values of those types.
    scalars: HashMap<u32, Scalar>,
    sets: HashMap<u32, String>,
}

impl Context {
    fn record(&mut self, inst: &Instruction) {
        if inst.op == Op::ExtInstImport {
            self.sets.insert(inst.result, binary::text(inst.words));
        }
        let scalar = match inst.op {
            Op::TypeInt | Op::TypeFloat => inst.scalar(),

            _ => self.scalars.get(&inst.ty).copied(),
        };
        self.scalars
            .extend(scalar.map(|scalar| (inst.result, scalar)));
    }

    /// The type of a literal number. `first` is the first word of its instruction after the opcode.
    fn literal_type(&self, op: Op, kind: Kind, first: u32) -> Option<Scalar> {
        match (kind, op) {
            (Kind::LiteralContextDependentNumber, _) | (_, Op::Switch) => {
                self.scalars.get(&first).copied()
            }
            (Kind::LiteralFloat, _) => Some(Scalar::F32),
            _ => Some(Scalar::U32),
        }
    }
}
