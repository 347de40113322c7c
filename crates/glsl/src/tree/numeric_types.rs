//! The names of numeric types and literals, where each is legal, and how they convert implicitly.

use glisten_caps::GlslExtension::{self, *};
use glisten_ir::{Class, Scalar, Shape};

use crate::dialect::{Dialect, Gate, NEVER};

/// One way to spell the types of a scalar.
struct Spelling {
    scalar: Scalar,
    name: &'static str,
    /// What goes before `vec` and `mat`.
    prefix: &'static str,
    /// Of a literal, in lower case.
    suffix: Option<&'static str>,
    gate: Gate,
}

const fn row(
    scalar: Scalar,
    name: &'static str,
    prefix: &'static str,
    suffix: Option<&'static str>,
    gate: Gate,
) -> Spelling {
    Spelling {
        scalar,
        name,
        prefix,
        suffix,
        gate,
    }
}

const INT8: GlslExtension = EXT_shader_explicit_arithmetic_types_int8;
const INT16: GlslExtension = EXT_shader_explicit_arithmetic_types_int16;
const INT32: GlslExtension = EXT_shader_explicit_arithmetic_types_int32;
const INT64: GlslExtension = EXT_shader_explicit_arithmetic_types_int64;
const FLOAT16: GlslExtension = EXT_shader_explicit_arithmetic_types_float16;
const FLOAT32: GlslExtension = EXT_shader_explicit_arithmetic_types_float32;
const FLOAT64: GlslExtension = EXT_shader_explicit_arithmetic_types_float64;
/// Any one of these brings the implicit conversions of all the types.
pub const EXPLICIT: Gate = Gate::extension(&[INT8, INT16, INT32, INT64, FLOAT16, FLOAT32, FLOAT64]);
const BYTE: Gate = Gate::extension(&[INT8, EXT_shader_8bit_storage, NV_gpu_shader5]);
const SHORT: Gate = Gate::extension(&[
    INT16,
    EXT_shader_16bit_storage,
    AMD_gpu_shader_int16,
    NV_gpu_shader5,
]);
const LONG: Gate = Gate::extension(&[INT64, ARB_gpu_shader_int64, NV_gpu_shader5]);

/// The first row of a scalar is its usual spelling.
static SPELLINGS: &[Spelling] = &[
    row(Scalar::F32, "float", "", Some("f"), Gate::OPEN),
    row(Scalar::I32, "int", "i", Some(""), Gate::OPEN),
    row(Scalar::U32, "uint", "u", Some("u"), Gate::since(130, 300)),
    row(Scalar::Bool, "bool", "b", None, Gate::OPEN),
    row(
        Scalar::F64,
        "double",
        "d",
        Some("lf"),
        Gate::since(400, NEVER).or(&[
            ARB_gpu_shader_fp64,
            ARB_vertex_attrib_64bit,
            FLOAT64,
            NV_gpu_shader5,
        ]),
    ),
    row(
        Scalar::F16,
        "float16_t",
        "f16",
        Some("hf"),
        Gate::extension(&[
            FLOAT16,
            EXT_shader_16bit_storage,
            AMD_gpu_shader_half_float,
            NV_gpu_shader5,
        ]),
    ),
    row(Scalar::I8, "int8_t", "i8", None, BYTE),
    row(Scalar::U8, "uint8_t", "u8", None, BYTE),
    row(Scalar::I16, "int16_t", "i16", Some("s"), SHORT),
    row(Scalar::U16, "uint16_t", "u16", Some("us"), SHORT),
    row(Scalar::I64, "int64_t", "i64", Some("l"), LONG),
    row(Scalar::U64, "uint64_t", "u64", Some("ul"), LONG),
    row(
        Scalar::I32,
        "int32_t",
        "i32",
        None,
        Gate::extension(&[INT32, NV_gpu_shader5]),
    ),
    row(
        Scalar::U32,
        "uint32_t",
        "u32",
        None,
        Gate::extension(&[INT32, NV_gpu_shader5]),
    ),
    row(
        Scalar::F32,
        "float32_t",
        "f32",
        None,
        Gate::extension(&[FLOAT32, NV_gpu_shader5]),
    ),
    row(
        Scalar::F64,
        "float64_t",
        "f64",
        None,
        Gate::extension(&[FLOAT64, NV_gpu_shader5]),
    ),
    row(
        Scalar::BF16,
        "bfloat16_t",
        "bf16",
        None,
        Gate::extension(&[EXT_bfloat16]),
    ),
    row(
        Scalar::E5M2,
        "floate5m2_t",
        "fe5m2",
        Some("fe5m2"),
        Gate::extension(&[EXT_float_e5m2]),
    ),
    row(
        Scalar::E4M3,
        "floate4m3_t",
        "fe4m3",
        Some("fe4m3"),
        Gate::extension(&[EXT_float_e4m3]),
    ),
    row(
        Scalar::E2M1,
        "floate2m1_t",
        "fe2m1",
        Some("fe2m1"),
        Gate::extension(&[EXT_float_e2m1]),
    ),
    row(
        Scalar::E2M3,
        "floate2m3_t",
        "fe2m3",
        Some("fe2m3"),
        Gate::extension(&[EXT_float_e2m3]),
    ),
    row(
        Scalar::E3M2,
        "floate3m2_t",
        "fe3m2",
        Some("fe3m2"),
        Gate::extension(&[EXT_float_e3m2]),
    ),
    row(
        Scalar::UE8M0,
        "floatue8m0_t",
        "fue8m0",
        Some("fue8m0"),
        Gate::extension(&[EXT_float_ue8m0]),
    ),
    row(
        Scalar::MXInt8,
        "floatmxint8_t",
        "fmxint8",
        Some("fmxint8"),
        Gate::extension(&[EXT_float_mxint8]),
    ),
];

pub(super) fn parse(name: &str) -> Option<(Shape, &'static Gate)> {
    let count = |digit: u8| matches!(digit, b'2'..=b'4').then(|| digit - b'0');
    let (prefix, rows, columns) = match name.as_bytes() {
        [prefix @ .., b'v', b'e', b'c', rows] => (prefix, count(*rows)?, 1),
        [prefix @ .., b'm', b'a', b't', size] => (prefix, count(*size)?, count(*size)?),
        [prefix @ .., b'm', b'a', b't', columns, b'x', rows] => {
            (prefix, count(*rows)?, count(*columns)?)
        }
        _ => {
            return SPELLINGS
                .iter()
                .find(|row| row.name == name)
                .map(|row| (Shape::vector(row.scalar, 1), &row.gate));
        }
    };
    let row = SPELLINGS.iter().find(|row| {
        row.prefix.as_bytes() == prefix
            && (columns == 1 || matches!(row.scalar, Scalar::F16 | Scalar::F32 | Scalar::F64))
    })?;
    let two_sizes = prefix.is_empty() && name.contains('x');
    Some((
        Shape {
            scalar: row.scalar,
            rows,
            columns,
        },
        if two_sizes {
            &const { Gate::since(120, 300) }
        } else {
            &row.gate
        },
    ))
}

/// The names of all numeric types.
pub fn names() -> Vec<String> {
    let mut names = Vec::new();
    for row in SPELLINGS {
        let prefix = row.prefix;
        names.push(row.name.into());
        for size in 2..=4 {
            names.extend([format!("{prefix}vec{size}"), format!("{prefix}mat{size}")]);
            names.extend((2..=4).map(|rows| format!("{prefix}mat{size}x{rows}")));
        }
    }
    names.retain(|name| parse(name).is_some());
    names
}

fn usual(scalar: Scalar) -> Option<&'static Spelling> {
    SPELLINGS.iter().find(|row| row.scalar == scalar)
}

pub fn spell_numeric(shape: Shape) -> String {
    let (name, prefix) = usual(shape.scalar)
        .map_or((shape.scalar.name(), shape.scalar.name()), |row| {
            (row.name, row.prefix)
        });
    match (shape.rows, shape.columns) {
        (1, 1) => name.into(),
        (rows, 1) => format!("{prefix}vec{rows}"),
        (rows, columns) if rows == columns => format!("{prefix}mat{rows}"),
        (rows, columns) => format!("{prefix}mat{columns}x{rows}"),
    }
}

/// The type that a literal's suffix gives it, and the suffix's gate.
pub fn literal_suffix(suffix: &str, is_float: bool) -> Option<(Scalar, &'static Gate)> {
    if is_float && (suffix.is_empty() || suffix.eq_ignore_ascii_case("f")) {
        return Some((
            Scalar::F32,
            if suffix.is_empty() {
                &Gate::OPEN
            } else {
                &const { Gate::since(120, 300) }
            },
        ));
    }
    let fits = |row: &&Spelling| {
        row.scalar.is_float() == is_float
            && row.suffix.is_some_and(|s| s.eq_ignore_ascii_case(suffix))
    };
    SPELLINGS.iter().find(fits).map(|row| {
        (
            row.scalar,
            if row.scalar.encoding().is_some() {
                &row.gate
            } else {
                arithmetic_gate(row.scalar)
            },
        )
    })
}

/// Where a scalar may be computed with. The storage extensions only name their types.
pub fn arithmetic_gate(scalar: Scalar) -> &'static Gate {
    match scalar {
        Scalar::I8 | Scalar::U8 => &const { Gate::extension(&[INT8, NV_gpu_shader5]) },
        _ if scalar.encoding().is_some() => &const { Gate::extension(&[]) },
        Scalar::I16 | Scalar::U16 => {
            &const { Gate::extension(&[INT16, AMD_gpu_shader_int16, NV_gpu_shader5]) }
        }
        Scalar::F16 => {
            &const { Gate::extension(&[FLOAT16, AMD_gpu_shader_half_float, NV_gpu_shader5]) }
        }
        _ => usual(scalar).map_or(&const { Gate::extension(&[]) }, |row| &row.gate),
    }
}

/// How good a match an argument is for a parameter. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Conversion {
    Exact,
    /// To `double` from a narrower float, or to `int` from a narrower integer.
    Promotion,
    /// To a 64-bit integer of the same signedness, which `GL_NV_gpu_shader5` ranks next.
    LongPromotion,
    /// Any other within the integers or within the floats.
    Widening,
    ToFloat,
    ToDouble,
}

impl Conversion {
    /// The partial order of GLSL 4.60 section 6.1.1.
    pub fn is_better_than(self, other: Conversion) -> bool {
        self < other && self != Conversion::Widening
    }
}

/// The implicit conversion between two scalars, if there is one.
pub fn conversion(dialect: &Dialect, from: Scalar, to: Scalar) -> Option<Conversion> {
    const BASIC: Gate = Gate::since(120, NEVER).or(&[EXT_shader_implicit_conversions]);
    const TO_UNSIGNED: Gate = Gate::since(400, NEVER).or(&[
        ARB_gpu_shader5,
        NV_gpu_shader5,
        EXT_shader_implicit_conversions,
    ]);

    if from == to {
        return Some(Conversion::Exact);
    }
    match (from, to) {
        _ if from.encoding().is_some() => {
            let holds = to.is_float()
                && to.bits() > from.bits().max(8)
                && (from, to) != (Scalar::UE8M0, Scalar::F16);
            return holds.then_some(Conversion::Widening);
        }
        _ if to.encoding().is_some() => return None,
        // `GL_ARB_gpu_shader_int64` has no conversion from unsigned to signed.
        (Scalar::U32, Scalar::I64)
            if !dialect.allows(&EXPLICIT) && !dialect.extensions.contains(NV_gpu_shader5) =>
        {
            return None;
        }
        _ => {}
    }
    let gate = if (from, to) == (Scalar::I32, Scalar::U32) {
        &TO_UNSIGNED
    } else {
        &BASIC
    };
    if !(dialect.allows(gate) || dialect.allows(&EXPLICIT))
        || (to.bits() < 32 && !dialect.allows(arithmetic_gate(to)))
    {
        return None;
    }

    let wider = to.bits() > from.bits();
    let as_wide = to.bits() >= from.bits();
    match (from.class(), to.class()) {
        (Class::Bool, _) | (_, Class::Bool) => None,
        (a, b) if a == b && wider && dialect.extensions.contains(NV_gpu_shader5) => {
            Some(if to.bits() == 32 || from == Scalar::F32 {
                Conversion::Promotion
            } else if to.bits() == 64 {
                Conversion::LongPromotion
            } else {
                Conversion::Widening
            })
        }
        (Class::Float, Class::Float) => {
            wider.then_some(if to == Scalar::F64 && from == Scalar::F32 {
                Conversion::Promotion
            } else {
                Conversion::Widening
            })
        }
        (Class::Float, _) => None,
        (_, Class::Float) => as_wide.then_some(if to == Scalar::F64 {
            Conversion::ToDouble
        } else {
            Conversion::ToFloat
        }),
        _ if wider && to == Scalar::I32 && !dialect.extensions.contains(NV_gpu_shader5) => {
            Some(Conversion::Promotion)
        }
        _ => (wider || (as_wide && from.is_signed())).then_some(Conversion::Widening),
    }
}
