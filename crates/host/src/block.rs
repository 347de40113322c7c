//! Moves scalars between a dense array and a block, or one member of it, whose layout may have gaps.

use glisten_base::limits;
use glisten_exec::image::Format;
use glisten_ir::layout::Placed;
use glisten_ir::*;

use crate::array::dtype_name;
use crate::{Array, Result};

/// Visits each scalar and its offset, in order. A run-time array has none, and an address is a `u64`.
pub fn for_each_scalar(
    module: &Module,
    placed: Placed,
    offset: usize,
    visit: &mut dyn FnMut(Scalar, usize),
) {
    match (module.part_count(placed.ty), module.types.kind(placed.ty)) {
        (Some(count), _) => {
            for (part, at) in (0..count).filter_map(|index| placed.part(module, index)) {
                for_each_scalar(module, part, offset + at as usize, visit);
            }
        }
        (_, TypeKind::Array { .. }) => {}
        _ => visit(placed.ty.as_scalar().unwrap_or(Scalar::U64), offset),
    }
}

/// Refuses numbers as the bytes of a type in which they could not have been meant, as when a language's default
/// type was left in place. Unsigned ones of up to 32 bits may stand for anything.
pub fn check_raw(module: &Module, ty: Type, given: Scalar) -> Result {
    let fits = |declared: Scalar| match given.bits() {
        64 => declared.bits() == 64,
        _ => !(given.is_signed() && declared.is_float()),
    };
    let mut work = vec![ty];
    let mut seen = glisten_base::HashSet::default();
    while let Some(ty) = work.pop() {
        match (
            module.types.as_struct(ty),
            ty.component().ok_or_else(|| module.types.part(ty, 0)),
        ) {
            (Some(block), _) => work.extend(
                block
                    .members
                    .iter()
                    .map(|member| member.ty)
                    .filter(|&ty| seen.insert(ty)),
            ),
            (_, Err(Some(element))) => work.push(element),
            (_, scalar) if fits(scalar.unwrap_or(Scalar::U64)) => return Ok(()),
            _ => {}
        }
    }
    Err(format!(
        "the data is of {}, but the shader declares nothing like that here",
        dtype_name(given)
    ))
}

/// A part of a block, seen as a run of *rows*: the elements of an array, or else itself, once.
pub struct Part<'a> {
    module: &'a Module,
    /// Where the first row is, and the distance to the next.
    pub start: usize,
    stride: usize,
    row: Placed,
    /// `None` for a run-time array.
    rows: Option<usize>,
    is_array: bool,
    /// The least size of the whole block.
    block_bytes: usize,
}

impl<'a> Part<'a> {
    /// A block with one member stands for that member.
    pub fn new(module: &'a Module, block: Type, member: Option<u32>) -> Result<Part<'a>> {
        let whole = Placed::new(block);
        let member = member.or((module.part_count(block) == Some(1)).then_some(0));
        let (placed, start) = member
            .and_then(|index| whole.part(module, index))
            .unwrap_or((whole, 0));
        let elements = placed
            .elements(module)
            .filter(|_| placed.ty.shape().is_none());
        let (row, stride) = elements.unwrap_or((placed, placed.layout(module).size));
        let rows = if elements.is_some() {
            module.part_count(placed.ty).map(|count| count as usize)
        } else {
            Some(1)
        };
        let block_bytes = checked_size(whole.layout(module).size.max(stride))?
            .min(whole.layout(module).size as usize);
        Ok(Part {
            module,
            start: start as usize,
            stride: stride.max(1) as usize,
            row,
            rows,
            is_array: elements.is_some(),
            block_bytes,
        })
    }

    /// The one type of a row's scalars and their offsets. `None` if they differ, or have no end.
    fn scalars(&self) -> Option<(Scalar, Vec<usize>)> {
        let mut found = Vec::new();
        if self.module.leaf_count(self.row.ty) < u32::MAX {
            for_each_scalar(self.module, self.row, 0, &mut |scalar, offset| {
                found.push((scalar, offset))
            });
        }
        let scalar = found.first()?.0;
        found
            .iter()
            .all(|other| other.0 == scalar)
            .then(|| (scalar, found.into_iter().map(|place| place.1).collect()))
    }

    /// Makes the block large enough for this many rows.
    pub fn reserve(&self, rows: usize, block: &mut Vec<u8>) -> Result {
        if let Some(length) = self.rows.filter(|&length| rows > length) {
            return Err(format!(
                "{rows} elements are given, but there is room for {length}"
            ));
        }
        let end = checked_size(
            (rows as u64)
                .saturating_mul(self.stride as u64)
                .saturating_add(self.start as u64),
        )?;
        block.resize(block.len().max(self.block_bytes).max(end), 0);
        Ok(())
    }

    fn rows_in(&self, block: &[u8]) -> usize {
        let room = block
            .len()
            .checked_sub(self.start + self.row.layout(self.module).size as usize);
        room.map_or(0, |room| room / self.stride + 1)
            .min(self.rows.unwrap_or(usize::MAX))
    }

    /// Scalars of mixed types cannot come from one array, so it is then taken as the bytes themselves.
    pub fn write(&self, array: &Array, block: &mut Vec<u8>) -> Result {
        let Some((scalar, mut offsets)) = self.scalars() else {
            check_raw(self.module, self.row.ty, array.scalar)?;
            return self.write_bytes(&array.bytes, block);
        };
        // Shaders pack small values into words.
        if scalar == Scalar::U32 && array.scalar.bits() < 32 && 4 * offsets.len() == self.stride {
            return self.write_bytes(&array.bytes, block);
        }
        let wanted = dtype_name(scalar);
        let width = scalar.bytes() as usize;
        if array.scalar != scalar
            && (scalar.encoding().is_none() || array.scalar.bytes() != scalar.bytes())
        {
            return Err(format!(
                "the array holds {}, but the shader declares {wanted}; convert it with .astype('{wanted}')",
                dtype_name(array.scalar)
            ));
        }
        // An array of `vec3` may be given with its padding.
        if array.shape.len() > 1 && array.shape.last().map(|last| last * width) == Some(self.stride)
        {
            offsets = (0..self.stride).step_by(width).collect();
        }
        if !array.count().is_multiple_of(offsets.len()) {
            return Err(format!(
                "the array has {} values, which is no whole number of elements of {}",
                array.count(),
                offsets.len()
            ));
        }
        self.reserve(array.count() / offsets.len(), block)?;
        for (offset, value) in self.offsets(&offsets, 0..).zip(array.bytes.chunks(width)) {
            block[offset..][..width].copy_from_slice(value);
        }
        Ok(())
    }

    pub fn write_bytes(&self, bytes: &[u8], block: &mut Vec<u8>) -> Result {
        self.reserve(
            if self.is_array {
                bytes.len().div_ceil(self.stride)
            } else {
                0
            },
            block,
        )?;
        block.resize(block.len().max(self.start + bytes.len()), 0);
        block[self.start..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn offsets(
        &self,
        within: &[usize],
        rows: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = usize> {
        rows.flat_map(move |row| {
            within
                .iter()
                .map(move |offset| self.start + row * self.stride + offset)
        })
    }

    /// The array takes the shape `wanted` if that counts its scalars or its rows.
    pub fn read(&self, block: &[u8], wanted: &[usize]) -> Array {
        let Some((scalar, offsets)) = self.scalars() else {
            let bytes = block.get(self.start..).unwrap_or_default().to_vec();
            return Array {
                scalar: Scalar::U8,
                shape: vec![bytes.len()],
                bytes,
            };
        };
        let rows = self.rows_in(block);
        let width = scalar.bytes() as usize;
        let bytes = self
            .offsets(&offsets, 0..rows)
            .flat_map(|offset| &block[offset..][..width])
            .copied()
            .collect();
        let parts = std::iter::successors(Some(self.row.ty), |&ty| self.module.types.part(ty, 0));
        let mut row: Vec<usize> = parts
            .filter_map(|ty| self.module.part_count(ty))
            .map(|count| count as usize)
            .collect();
        if row.iter().product::<usize>() != offsets.len() {
            row = vec![offsets.len()];
        }
        let shape = match Some(wanted.iter().product::<usize>()).filter(|_| !wanted.is_empty()) {
            Some(count) if count == rows * offsets.len() => wanted.to_vec(),
            Some(count) if count == rows => [wanted, &row].concat(),
            _ if self.is_array || rows != 1 => [&[rows][..], &row].concat(),
            _ => row,
        };
        Array {
            scalar,
            shape,
            bytes,
        }
    }

    /// The format in which each row is a pixel: a `uint` packs four bytes, and other types hold their components.
    pub fn pixel_format(&self) -> Result<Format> {
        let name = self
            .scalars()
            .filter(|(_, offsets)| self.is_array && offsets.len() <= 4)
            .map(|(scalar, offsets)| {
                let padding = 8 * self
                    .stride
                    .saturating_sub(offsets.len() * scalar.bytes() as usize);
                let channels: String = "RGBA"
                    .chars()
                    .take(offsets.len())
                    .map(|name| format!("{name}{}", scalar.bits()))
                    .collect();
                let encoding = if scalar.is_float() {
                    "SFLOAT"
                } else if scalar.bits() < 32 {
                    "UNORM"
                } else {
                    "UINT"
                };
                match (scalar, self.stride, padding) {
                    (Scalar::U32 | Scalar::I32, 4, _) => "R8G8B8A8_UNORM".into(),
                    (.., 0) => format!("{channels}_{encoding}"),
                    _ => format!("{channels}X{padding}_{encoding}"),
                }
            });
        name.and_then(|name: String| Format::from_name(&name))
            .ok_or("a picture needs an array of `uint`, of floats or of vectors".into())
    }
}

pub fn checked_size(bytes: u64) -> Result<usize> {
    limits::BUFFER_BYTES.check(bytes).map(|()| bytes as usize)
}
