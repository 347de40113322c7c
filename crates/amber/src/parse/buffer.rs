//! AmberScript: data types, buffers and images.

use glisten_base::{decode, limits};
use glisten_ir::layout::{Layout, Packing, round_up};
use glisten_ir::{Class, Scalar, Shape};

use super::Result;
use super::amber::Parser;
use super::cursor::Cursor;
use crate::format::{Datum, Element, Format};
use crate::script::Buffer;

/// A struct under each packing that a buffer can ask for.
pub(super) struct Struct {
    std140: Element,
    std430: Element,
}

pub(super) fn scalar(name: &str) -> Option<Scalar> {
    let sized = |prefix, class| Scalar::of(class, name.strip_prefix(prefix)?.parse().ok()?);
    match name {
        "float" => Some(Scalar::F32),
        "double" => Some(Scalar::F64),
        "float16" => Some(Scalar::F16),
        _ => sized("int", Class::Signed).or_else(|| sized("uint", Class::Unsigned)),
    }
}

/// The dimensions in `vec3`, `mat2` or `mat2x3`.
pub(super) fn shape(scalar: Scalar, name: &str) -> Option<Shape> {
    let (columns, rows) = match *name.as_bytes() {
        [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (b'1', rows),
        [b'm', b'a', b't', size @ b'2'..=b'4'] => (size, size),
        [
            b'm',
            b'a',
            b't',
            columns @ b'2'..=b'4',
            b'x',
            rows @ b'2'..=b'4',
        ] => (columns, rows),
        _ => return None,
    };
    Some(Shape {
        scalar,
        rows: rows - b'0',
        columns: columns - b'0',
    })
}

fn numeric(name: &str) -> Option<Shape> {
    match name.strip_suffix('>').and_then(|name| name.split_once('<')) {
        Some((outer, inner)) => shape(scalar(inner)?, outer),
        None => Some(Shape::vector(scalar(name)?, 1)),
    }
}

/// Splits `T[4]` or `T[]` into the element and the text of the length.
fn array(name: &str) -> (&str, Option<&str>) {
    name.strip_suffix(']')
        .and_then(|name| name.split_once('['))
        .map_or((name, None), |(name, length)| (name, Some(length)))
}

/// The size of `count` elements, if a buffer can hold them.
pub(super) fn size_of(cursor: &Cursor, format: &Format, counts: &[u32]) -> Result<usize> {
    let size = counts
        .iter()
        .fold(format.stride.max(format.slots.len()), |size, &count| {
            size.saturating_mul(count as usize)
        });
    cursor
        .within(limits::SCRIPT_BUFFER_BYTES, size as u64)
        .map(|()| size)
}

impl Parser<'_> {
    fn element(&self, name: &str, packing: Packing, matrix_stride: Option<u64>) -> Option<Element> {
        match self.structs.get(name) {
            Some(both) => Some(
                if packing == Packing::Std140 {
                    &both.std140
                } else {
                    &both.std430
                }
                .clone(),
            ),
            None => Some(Element::numeric(numeric(name)?, packing, matrix_stride)),
        }
    }

    pub(super) fn structure(&mut self) -> Result {
        let name = self.structs.read_new(&mut self.cursor)?;
        let start = self.cursor.clone();
        let std140 = self.members(Packing::Std140)?;
        self.cursor = start;
        let std430 = self.members(Packing::Std430)?;
        self.structs.add(name, Struct { std140, std430 });
        Ok(())
    }

    fn members(&mut self, packing: Packing) -> Result<Element> {
        let stride = self.cursor.count_after::<u64>("STRIDE")?;
        let mut whole = Element {
            slots: Vec::new(),
            layout: Layout { size: 0, align: 1 },
        };
        while let Some(word) = self.cursor.next_in_block()? {
            let (name, length) = array(word);
            let wrong_type = self.cursor.expected("a data type");
            self.cursor.word("the member's name")?;
            let [mut offset, mut array_stride, mut matrix_stride] = [None; 3];
            while self.cursor.has_more() {
                let slot = match self.cursor.next() {
                    "OFFSET" => &mut offset,
                    "ARRAY_STRIDE" => &mut array_stride,
                    "MATRIX_STRIDE" => &mut matrix_stride,
                    _ => return Err(self.cursor.expected("an offset or a stride")),
                };
                *slot = Some(self.cursor.count()?);
            }
            let count = length.map_or(Some(1), |length| length.parse::<u32>().ok().map(u64::from));
            let (mut part, count) = self
                .element(name, packing, matrix_stride)
                .zip(count)
                .ok_or(wrong_type)?;
            self.cursor.within(
                limits::SCRIPT_STRUCT_NUMBERS,
                count * part.slots.len() as u64 + whole.slots.len() as u64,
            )?;
            self.cursor.within(
                limits::SCRIPT_BUFFER_BYTES,
                part.layout.size.max(whole.layout.size),
            )?;
            let stride = length.map_or(0, |_| array_stride.unwrap_or(packing.stride(part.layout)));
            part.layout.align = length.map_or(part.layout.align, |_| {
                packing.aggregate_align(part.layout.align)
            });
            whole.add(
                &part,
                offset.unwrap_or(round_up(whole.layout.size, part.layout.align)),
                count,
                stride,
            );
        }
        if whole.slots.is_empty() || stride.is_some_and(|stride| stride < whole.layout.size) {
            return Err(self
                .cursor
                .error("a struct must have members, and they must fit its stride"));
        }
        whole.layout = match stride {
            Some(size) => Layout { size, align: 1 },
            None => packing.structure(whole.layout.size, whole.layout.align),
        };
        Ok(whole)
    }

    /// What follows `DATA_TYPE` or `FORMAT`.
    pub(super) fn format(&mut self) -> Result<Format> {
        let word = self.cursor.next();
        let wrong = self.cursor.expected("a data type or format");
        let packing = if self.cursor.eat("STD140") {
            Packing::Std140
        } else {
            Packing::Std430
        };
        self.cursor.eat("STD430");
        let (name, length) = array(word);
        let Some(mut element) = self.element(name, packing, None) else {
            return Format::of_texel(word).ok_or(wrong);
        };
        if length.is_some() {
            element.layout.align = packing.aggregate_align(element.layout.align);
        }
        Ok(element.format(numeric(word)))
    }

    pub(super) fn buffer(&mut self) -> Result {
        let name = self.buffers.read_new(&mut self.cursor)?;
        self.cursor.read("`DATA_TYPE` or `FORMAT`", |word| {
            matches!(word, "DATA_TYPE" | "FORMAT").then_some(())
        })?;
        let mut buffer = Buffer {
            name: name.into(),
            format: self.format()?,
            samples: 1,
            mip_levels: 1,
            ..Buffer::default()
        };
        let mut elements = None;
        while self.cursor.has_more() {
            let cursor = &mut self.cursor;
            let format = &buffer.format;
            let counts = elements
                .map(|count| [count, 1, 1])
                .or(buffer.extent)
                .unwrap_or([0; 3]);
            let numbers = size_of(cursor, format, &counts)? / format.stride.max(format.slots.len())
                * format.slots.len();
            match cursor.next() {
                "DIM_1D" | "DIM_2D" | "DIM_3D" => _ = buffer.extent.get_or_insert([1; 3]),
                "WIDTH" => buffer.extent.get_or_insert([1; 3])[0] = cursor.count()?,
                "HEIGHT" => buffer.extent.get_or_insert([1; 3])[1] = cursor.count()?,
                "DEPTH" => buffer.extent.get_or_insert([1; 3])[2] = cursor.count()?,
                "SAMPLES" => buffer.samples = cursor.count()?,
                "MIP_LEVELS" => buffer.mip_levels = cursor.count()?,
                "SIZE" => elements = Some(cursor.count()?),
                "FILL" => {
                    buffer.bytes =
                        format.encode(std::iter::repeat_n(cursor.parse("a number")?, numbers))
                }
                "SERIES_FROM" => {
                    let first = cursor.parse("a number")?;
                    let () = cursor.expect("INC_BY")?;
                    let step = cursor.parse("a number")?;
                    buffer.bytes = format.encode((0..numbers).map(|index| match (first, step) {
                        (Datum::Integer(first), Datum::Integer(step)) => {
                            Datum::Integer(first.wrapping_add(step.wrapping_mul(index as i128)))
                        }
                        _ => Datum::Float(first.as_f64() + step.as_f64() * index as f64),
                    }));
                }
                "DATA" => {
                    let mut values = Vec::new();
                    while let Some(word) = cursor.next_in_block()? {
                        values.push(
                            word.parse()
                                .map_err(|()| cursor.expected("a number or `END`"))?,
                        );
                    }
                    buffer.bytes = encode(cursor, format, values)?;
                }
                "FILE" => self.load(&mut buffer)?,
                _ => return Err(cursor.expected("a size or the contents of a buffer")),
            }
        }
        let counts = elements
            .map(|count| [count, 1, 1])
            .or(buffer.extent)
            .unwrap_or([0; 3]);
        buffer.bytes.resize(
            size_of(&self.cursor, &buffer.format, &counts)?.max(buffer.bytes.len()),
            0,
        );
        self.buffers.add(name, self.script.buffers.push(buffer));
        Ok(())
    }

    fn load(&mut self, buffer: &mut Buffer) -> Result {
        let kind = ["TEXT", "BINARY", "PNG"]
            .into_iter()
            .find(|kind| self.cursor.eat(kind));
        let (name, bytes) = self.read_file()?;
        let unreadable =
            |why: &dyn std::fmt::Display| self.cursor.error(format!("cannot read {name}: {why}"));
        buffer.bytes = match kind {
            Some("BINARY") => bytes,
            Some("TEXT") => {
                let text = decode(&bytes);
                let mut words = Cursor::new(&text);
                let mut values = Vec::new();
                while words.find_word() {
                    values.push(
                        words
                            .parse("a number")
                            .map_err(|error| unreadable(&error.message))?,
                    );
                }
                encode(&self.cursor, &buffer.format, values)?
            }
            _ => {
                let picture =
                    glisten_host::Array::from_png(&bytes).map_err(|error| unreadable(&error))?;
                buffer.extent = Some([picture.shape[1] as u32, picture.shape[0] as u32, 1]);
                // Amber has four bytes for each pixel, so of 16 bits it keeps the upper 8.
                picture
                    .bytes
                    .chunks(picture.scalar.bytes() as usize)
                    .filter_map(|part| part.last().copied())
                    .collect()
            }
        };
        Ok(())
    }
}

pub(super) fn encode(cursor: &Cursor, format: &Format, values: Vec<Datum>) -> Result<Vec<u8>> {
    size_of(
        cursor,
        format,
        &[values.len().div_ceil(format.slots.len()) as u32],
    )?;
    Ok(format.encode(values.into_iter()))
}
