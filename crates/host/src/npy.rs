//! NumPy's `.npy` files. An array may be most of the memory that a run has, so its bytes are moved, not copied.

use glisten_ir::{Class, Number, Scalar};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};

use crate::{Array, Contents, Form, Records, Result};

/// NumPy's letter for each class of scalar, and the stem of its name.
const KINDS: [(Class, &str, &str); 3] = [
    (Class::Signed, "i", "int"),
    (Class::Unsigned, "u", "uint"),
    (Class::Float, "f", "float"),
];

/// An array of booleans becomes one of `uint32`, as in a block.
pub fn read(mut file: Vec<u8>) -> Result<Contents> {
    let mut data = &file[..];
    let (header, shape) = read_header(&mut data)?;
    let dtype = header.dtype();
    let item = match dtype.num_bytes() {
        Some(item) if !dtype.uses_pickled_array() => item,
        _ => return Err("the array holds Python objects".into()),
    };
    let size = shape
        .iter()
        .try_fold(item, |size, &length| size.checked_mul(length))
        .filter(|&size| size <= data.len())
        .ok_or("the file is shorter than its header says")?;
    let start = file.len() - data.len();
    file.truncate(start + size);
    file.drain(..start);
    let mut bytes = file;
    if header.order() == Order::Fortran && size > 0 {
        bytes = in_c_order(&bytes, item, &shape, header.strides());
    }
    let DType::Plain(plain) = dtype else {
        return Ok(Contents::Records(Records {
            dtype,
            shape,
            bytes,
        }));
    };
    if plain.type_char() == TypeChar::Bool {
        let numbers = bytes
            .iter()
            .map(|&byte| Number::new(Scalar::U32, byte.into()));
        return Ok(Contents::Array(Array::from_numbers(
            Scalar::U32,
            shape,
            numbers,
        )));
    }
    let scalar = shader_scalar(&plain)?;
    if plain.endianness() == Endianness::Big {
        for value in bytes.chunks_mut(item) {
            value.reverse();
        }
    }
    Ok(Contents::Array(Array {
        scalar,
        shape,
        bytes,
    }))
}

/// What the header of a file says of its bytes. They must be in C's order, and plain ones little-endian.
pub fn form(mut header: &[u8]) -> Result<Form> {
    let (header, shape) = read_header(&mut header)?;
    Ok(match header.dtype() {
        DType::Plain(plain) => Form::Array(shader_scalar(&plain)?, shape),
        dtype => Form::Records(Records {
            dtype,
            shape,
            bytes: Vec::new(),
        }),
    })
}

/// Gives the shape too.
fn read_header(file: &mut &[u8]) -> Result<(NpyHeader, Vec<usize>)> {
    let header =
        NpyHeader::from_reader(file).map_err(|error| format!("not a .npy file: {error}"))?;
    let shape = header.shape().iter().map(|&length| length as usize);
    let shape = shape.collect();
    Ok((header, shape))
}

fn shader_scalar(plain: &TypeStr) -> Result<Scalar> {
    scalar_of(plain).ok_or_else(|| format!("shaders have no type like `{plain}`"))
}

fn in_c_order(bytes: &[u8], item: usize, shape: &[usize], strides: &[u64]) -> Vec<u8> {
    let mut ordered = Vec::with_capacity(bytes.len());
    for index in 0..bytes.len() / item {
        let mut rest = index;
        let mut source = 0;
        for (&length, &stride) in shape.iter().zip(strides).rev() {
            source += rest % length * stride as usize;
            rest /= length;
        }
        ordered.extend_from_slice(&bytes[source * item..][..item]);
    }
    ordered
}

/// A type that NumPy lacks is written as the unsigned integer of its size.
pub fn write(array: Array) -> Result<Vec<u8>> {
    let letter = kind_of(array.scalar).map_or("u", |(letter, _)| letter);
    let plain = format!("<{letter}{}", array.scalar.bytes())
        .parse()
        .map_err(|_| "NumPy has no such type")?;
    with_header(DType::Plain(plain), &array.shape, array.bytes)
}

pub(crate) fn write_records(records: Records) -> Result<Vec<u8>> {
    with_header(records.dtype, &records.shape, records.bytes)
}

fn with_header(dtype: DType, shape: &[usize], mut bytes: Vec<u8>) -> Result<Vec<u8>> {
    let shape: Vec<u64> = shape.iter().map(|&length| length as u64).collect();
    let header = WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape)
        .writer(Vec::new())
        .write_header_only()
        .map_err(|error| error.to_string())?;
    bytes.reserve_exact(header.len());
    bytes.splice(..0, header);
    Ok(bytes)
}

pub(crate) fn scalar_of(plain: &TypeStr) -> Option<Scalar> {
    let letter = plain.type_char().to_str();
    let &(class, ..) = KINDS.iter().find(|kind| kind.1 == letter)?;
    let bits = 8 * plain.size_field().min(16) as u32;
    Scalar::of(class, bits).filter(|scalar| scalar.encoding().is_none())
}

/// What NumPy calls a type.
pub(crate) fn dtype_name(scalar: Scalar) -> String {
    match kind_of(scalar) {
        Some((_, stem)) => format!("{stem}{}", scalar.bits()),
        None => scalar.name().into(),
    }
}

/// The letter and the stem, if NumPy has the type.
fn kind_of(scalar: Scalar) -> Option<(&'static str, &'static str)> {
    let &(_, letter, stem) = KINDS.iter().find(|kind| kind.0 == scalar.class())?;
    scalar.encoding().is_none().then_some((letter, stem))
}
