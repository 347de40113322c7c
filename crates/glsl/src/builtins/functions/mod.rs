//! The built-in functions, one file for each family.

mod cooperative;
mod image;
mod integer;
mod math;
mod memory;
mod microscaling;
mod ray;
mod stage;
mod subgroup;
mod tensor;
#[cfg(test)]
mod tests;
mod texture;

use glisten_caps::{GlslExtension::*, Stages};
use glisten_ir::{Op, Scalar, Scalar::*, Shape, SmallVec};
pub use stage::derivatives_gate;
pub use texture::Slot;

use crate::dialect::{Gate, NEVER};
use crate::tree::signature::{
    Arg, Builtin, Custom, Form, Lookup, Mode, Pattern, Rule, Scalars, Site, patterns::*,
};
use crate::tree::{Opaque, Ty};

static TABLES: &[&[Builtin]] = &[
    math::ROWS,
    integer::ROWS,
    texture::ROWS,
    texture::query::ROWS,
    texture::processing::ROWS,
    image::ROWS,
    memory::ROWS,
    stage::ROWS,
    subgroup::ROWS,
    subgroup::AMD_ROWS,
    ray::ROWS,
    ray::HIT_OBJECT_ROWS,
    cooperative::ROWS,
    tensor::ROWS,
    microscaling::ROWS,
];

const NONE: Scalars = Scalars::of(&[F32]);
const BOOLEANS: Scalars = Scalars::of(&[Bool]);
const NARROW_FLOATS: Scalars = Scalars::of(&[F32, F16]);
const FLOATS: Scalars = NARROW_FLOATS.or(Scalars::of(&[F64]));
const SIGNED: Scalars = Scalars::of(&[I8, I16, I32, I64]);
const UNSIGNED: Scalars = Scalars::of(&[U8, U16, U32, U64]);
const INTEGERS: Scalars = SIGNED.or(UNSIGNED);
const NUMBERS: Scalars = FLOATS.or(INTEGERS);
const ANY: Scalars = NUMBERS.or(BOOLEANS);

const SLOTS: usize = 2048;
const EMPTY: [u8; 2] = [u8::MAX; 2];

/// A hash table with linear probing, built by the compiler: each slot names a table and a row.
static INDEX: [[u8; 2]; SLOTS] = {
    let mut index = [EMPTY; SLOTS];
    let mut table = 0;
    while table < TABLES.len() {
        assert!(TABLES[table].len() <= 256);
        let mut row = 0;
        while row < TABLES[table].len() {
            let mut slot = first_slot(TABLES[table][row].name);
            while index[slot][0] != EMPTY[0] {
                slot = (slot + 1) % SLOTS;
            }
            index[slot] = [table as u8, row as u8];
            row += 1;
        }
        table += 1;
    }
    index
};

/// By FNV-1a.
const fn first_slot(name: &str) -> usize {
    let mut hash = 0x811c_9dc5_u32;
    let mut rest = name.as_bytes();
    while let [byte, after @ ..] = rest {
        hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
        rest = after;
    }
    (hash >> 8) as usize % SLOTS
}

pub fn all_functions() -> impl Iterator<Item = &'static Builtin> {
    TABLES.iter().copied().flatten()
}

/// Every row with this name, legal here or not, in the order of their tables.
pub fn overloads(name: &str) -> SmallVec<[&'static Builtin; 4]> {
    let run = (first_slot(name)..)
        .map(|slot| INDEX[slot % SLOTS])
        .take_while(|&entry| entry != EMPTY);
    run.map(|[table, row]| &TABLES[usize::from(table)][usize::from(row)])
        .filter(|row| row.name == name)
        .collect()
}
