//! Moves scalars between a dense array and a block, or one member of it, whose layout may have gaps.

use glisten_base::limits;
use glisten_device::image::Format;
use glisten_ir::layout::Placed;
use glisten_ir::*;

use crate::array::{View, number_at};
use crate::npy::dtype_name;
use crate::records::Placement;
use crate::{Array, Records, Result};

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
        // A vector or a matrix is one value, and not a run of them.
        let elements = match placed.ty.shape() {
            Some(_) => None,
            None => placed.elements(module),
        };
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

    /// What tells it from the other parts of its block, under any name.
    pub fn key(&self) -> (usize, Type) {
        (self.start, self.row.ty)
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

    pub fn write(&self, array: Array, block: &mut Vec<u8>) -> Result {
        let Some(offsets) = self.spread(array.view())? else {
            return self.write_bytes(array.bytes, block);
        };
        let width = array.scalar.bytes() as usize;
        self.reserve(array.view().count() / offsets.len(), block)?;
        for (offset, value) in self.offsets(&offsets, 0..).zip(array.bytes.chunks(width)) {
            block[offset..][..width].copy_from_slice(value);
        }
        Ok(())
    }

    /// Undoes [`Self::write`] of `array`, into bytes of the same length.
    pub fn read_over(&self, array: View, block: &[u8], bytes: &mut [u8]) -> Result {
        let Some(offsets) = self.spread(array)? else {
            bytes.copy_from_slice(&block[self.start..][..array.bytes.len()]);
            return Ok(());
        };
        let width = array.scalar.bytes() as usize;
        for (offset, value) in self.offsets(&offsets, 0..).zip(bytes.chunks_mut(width)) {
            value.copy_from_slice(&block[offset..][..width]);
        }
        Ok(())
    }

    /// Whether so many bytes from the start of the part are a block that needs no more.
    pub fn is_filled_by(&self, bytes: usize) -> bool {
        let has_whole_rows = bytes.is_multiple_of(self.stride)
            && self.rows.is_none_or(|rows| bytes / self.stride <= rows);
        self.start == 0 && bytes >= self.block_bytes && (has_whole_rows || !self.is_array)
    }

    /// The offsets in a row to which an array's scalars go, or `None` if its bytes go as they are. They do so too for
    /// scalars of mixed types, which cannot come from one plain array.
    pub fn spread(&self, array: View) -> Result<Option<Vec<usize>>> {
        let Some((scalar, offsets)) = self.scalars() else {
            self.check_bytes(array)?;
            return Ok(None);
        };
        let width = scalar.bytes() as usize;
        if array.scalar != scalar
            && (scalar.encoding().is_none() || array.scalar.bytes() != scalar.bytes())
        {
            return Err(wrong_dtype(array.scalar, scalar));
        }
        if self.has_padding(array, &offsets) {
            return Ok(None);
        }
        self.check_shape(array, offsets.len())?;
        let is_dense = offsets.iter().copied().eq((0..self.stride).step_by(width));
        if is_dense && self.is_array {
            return Ok(None);
        }
        Ok(Some(offsets))
    }

    /// Whether the last axis can only be an element with its padding, as `(N, 4)` is for `vec3[]`.
    fn has_padding(&self, array: View, offsets: &[usize]) -> bool {
        let width = array.scalar.bytes() as usize;
        let [_, .., last] = array.shape[..] else {
            return false;
        };
        if last * width != self.stride || last.is_multiple_of(offsets.len()) {
            return false;
        }
        let gaps: Vec<usize> = (0..self.stride)
            .step_by(width)
            .filter(|offset| !offsets.contains(offset))
            .collect();
        let is_zero = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
        array
            .bytes
            .chunks(self.stride)
            .all(|element| gaps.iter().all(|&gap| is_zero(&element[gap..][..width])))
    }

    /// Refuses an array whose rows would run from one element into the next.
    fn check_shape(&self, array: View, scalars: usize) -> Result {
        if !array.count().is_multiple_of(scalars) {
            return Err(format!(
                "the array has {} values, which is no whole number of elements of {scalars}",
                array.count()
            ));
        }
        let given: Vec<usize> = array
            .shape
            .iter()
            .copied()
            .filter(|&length| length != 1)
            .collect();
        let declared = self.element_shape(scalars);
        let is_struct = self.module.types.as_struct(self.row.ty).is_some();
        let spans_axes = |first: usize| {
            let axes = &given[first..];
            axes == declared || (is_struct && axes.iter().product::<usize>() == scalars)
        };
        let fits = match given[..] {
            [] | [_] => true,
            [.., last] => last.is_multiple_of(scalars) || (0..given.len()).any(spans_axes),
        };
        if fits {
            return Ok(());
        }
        Err(format!(
            "the array has the shape {:?}, but each element that the shader declares has the shape {declared:?}",
            array.shape
        ))
    }

    /// Refuses an array as the bytes of a mixed type if its rows or its values show that it is something else.
    fn check_bytes(&self, array: View) -> Result {
        const REMEDY: &str = "save a structured array, with a field for each member";
        check_raw(self.module, self.row.ty, array.scalar)?;
        let width = array.scalar.bytes() as usize;
        let row_bytes = match array.shape[..] {
            [_, .., last] if last > 1 => last * width,
            _ => array.bytes.len(),
        };
        let is_element =
            |first: usize| array.shape[first..].iter().product::<usize>() * width == self.stride;
        if self.is_array
            && !row_bytes.is_multiple_of(self.stride)
            && !(1..array.shape.len()).any(is_element)
        {
            return Err(format!(
                "the array has rows of {row_bytes} bytes, but the shader's elements take {}; {REMEDY}",
                self.stride
            ));
        }
        // The bits of an everyday integer are a subnormal float, so each kind of number can be told from the other.
        let mut misread = None;
        let mut check = |declared: Scalar, offset: usize| {
            let Some(bytes) = array.bytes.get(offset..offset + width) else {
                return;
            };
            if declared.bytes() != 4 || declared.is_float() == array.scalar.is_float() {
                return;
            }
            let float = f32::from_bits(number_at(Scalar::U32, bytes).bits as u32);
            if (declared.is_float() && float.is_subnormal())
                || (declared.is_integer() && is_round(float))
            {
                misread.get_or_insert((number_at(array.scalar, bytes), declared));
            }
        };
        if width == 4 {
            self.for_each_scalar_before(array.bytes.len(), &mut check);
        }
        match misread {
            Some((value, declared)) => Err(format!(
                "the {} {value} would be read as the bits of a {}; {REMEDY}",
                dtype_name(array.scalar),
                dtype_name(declared)
            )),
            None => Ok(()),
        }
    }

    /// Visits the scalars up to `end` of an element, or of a run of them, and of a run-time array at its end.
    fn for_each_scalar_before(&self, end: usize, visit: &mut dyn FnMut(Scalar, usize)) {
        let starts = if self.is_array { 0..end } else { 0..1 };
        for start in starts.step_by(self.stride) {
            for_each_scalar(self.module, self.row, start, visit);
        }
        if let Some((last, at)) = self.row.members(self.module).last()
            && self.module.part_count(last.ty).is_none()
            && let Some((element, stride)) = last.elements(self.module)
        {
            for start in (at as usize..end).step_by(stride.max(1) as usize) {
                for_each_scalar(self.module, element, start, visit);
            }
        }
    }

    fn place(&self, records: &Records) -> Result<Placement> {
        if records.shape.contains(&0) || records.item() == 0 {
            return Err("the array holds no records".into());
        }
        let stride = self.is_array.then_some(self.stride);
        Placement::new(records, self.module, self.row, stride)
    }

    /// Whether the records have the layout of the rows.
    pub fn takes_as_they_are(&self, records: &Records) -> Result<bool> {
        let has_stride = if self.is_array {
            records.item() == self.stride
        } else {
            records.shape.iter().all(|&length| length == 1)
        };
        Ok(self.place(records)?.moves_nothing() && has_stride)
    }

    pub fn write_records(&self, records: &Records, block: &mut Vec<u8>) -> Result<Placement> {
        let placement = self.place(records)?;
        self.reserve(records.shape.iter().product(), block)?;
        block.resize(block.len().max(self.start + placement.extent()), 0);
        placement.scatter(records, &mut block[self.start..], self.stride);
        Ok(placement)
    }

    pub fn read_records(&self, placement: &Placement, block: &[u8]) -> Records {
        placement.gather(&block[self.start..], self.stride)
    }

    pub fn read_records_over(&self, placement: &Placement, block: &[u8], records: &mut [u8]) {
        placement.gather_over(&block[self.start..], self.stride, records);
    }

    pub fn write_bytes(&self, bytes: Vec<u8>, block: &mut Vec<u8>) -> Result {
        let count = if self.is_array {
            bytes.len().div_ceil(self.stride)
        } else {
            0
        };
        if block.is_empty() && self.start == 0 {
            *block = bytes;
            return self.reserve(count, block);
        }
        self.reserve(count, block)?;
        block.resize(block.len().max(self.start + bytes.len()), 0);
        block[self.start..][..bytes.len()].copy_from_slice(&bytes);
        Ok(())
    }

    /// The axes of an element that has so many scalars: those of its arrays, columns and components, or else one.
    fn element_shape(&self, scalars: usize) -> Vec<usize> {
        let parts = std::iter::successors(Some(self.row.ty), |&ty| self.module.types.part(ty, 0));
        let shape: Vec<usize> = parts
            .filter_map(|ty| self.module.part_count(ty))
            .map(|count| count as usize)
            .collect();
        if shape.iter().product::<usize>() == scalars {
            shape
        } else {
            vec![scalars]
        }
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
        let row = self.element_shape(offsets.len());
        let count = (!wanted.is_empty()).then(|| wanted.iter().product::<usize>());
        let shape = match count {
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

/// Whether a float is a count or an index that was never converted.
fn is_round(float: f32) -> bool {
    float.fract() == 0.0 && (1.0..=16_777_216.0).contains(&float.abs())
}

fn wrong_dtype(given: Scalar, declared: Scalar) -> String {
    let wanted = dtype_name(declared);
    let mut message = format!(
        "the array holds {}, but the shader declares {wanted}; convert it with .astype('{wanted}')",
        dtype_name(given)
    );
    if declared == Scalar::U32 && given.bits() < 32 {
        message += &format!(", or pack it with .view('{wanted}')");
    }
    message
}

pub fn checked_size(bytes: u64) -> Result<usize> {
    limits::BUFFER_BYTES.check(bytes).map(|()| bytes as usize)
}
