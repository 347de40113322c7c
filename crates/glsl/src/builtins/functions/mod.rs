//! The built-in functions, one file for each family.

mod math;
mod memory;
mod subgroup;

use std::sync::LazyLock;

use glisten_base::HashMap;
use glisten_ir::Scalar::*;

use super::signature::{Builtin, Scalars};

/// Within a table, the rows of one name stand together.
static TABLES: &[&[Builtin]] = &[math::ROWS, memory::ROWS, subgroup::ROWS];

const NONE: Scalars = Scalars::of(&[F32]);
const BOOLEANS: Scalars = Scalars::of(&[Bool]);
const NARROW_FLOATS: Scalars = Scalars::of(&[F32, F16]);
const FLOATS: Scalars = NARROW_FLOATS.or(Scalars::of(&[F64]));
const SIGNED: Scalars = Scalars::of(&[I8, I16, I32, I64]);
const UNSIGNED: Scalars = Scalars::of(&[U8, U16, U32, U64]);
const INTEGERS: Scalars = SIGNED.or(UNSIGNED);
const NUMBERS: Scalars = FLOATS.or(INTEGERS);
const ANY: Scalars = NUMBERS.or(BOOLEANS);

/// Every row with this name, legal here or not.
pub fn overloads(name: &str) -> &'static [&'static Builtin] {
    static INDEX: LazyLock<HashMap<&str, glisten_ir::SmallVec<[&Builtin; 2]>>> = LazyLock::new(|| {
        let rows = || TABLES.iter().copied().flatten();
        let mut index = HashMap::<_, glisten_ir::SmallVec<_>>::with_capacity_and_hasher(
            rows().count(),
            Default::default(),
        );
        rows().for_each(|row| index.entry(row.name).or_default().push(row));
        index
    });
    INDEX.get(name).map_or(&[], |rows| rows)
}
