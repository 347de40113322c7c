//! Places the fields of NumPy's structured arrays in the members of a shader's structs.
//!
//! Both sides are flattened to lists of scalars, each under the path of names that leads to it. The lists are
//! then paired in the first of three ways that accounts for every scalar: by name, by offset, or in order.

use std::sync::Arc;

use glisten_ir::layout::Placed;
use glisten_ir::{Module, Scalar};
use npyz::{DType, Endianness, TypeChar};

use crate::npy::{dtype_name, scalar_of};
use crate::{Result, block::for_each_scalar};

/// A structured array, with the last axis changing fastest.
#[derive(Clone, Debug)]
pub struct Records {
    pub(crate) dtype: DType,
    pub(crate) shape: Vec<usize>,
    pub(crate) bytes: Vec<u8>,
}

impl Records {
    /// The bytes of one record.
    pub(crate) fn item(&self) -> usize {
        self.dtype.num_bytes().unwrap_or(0)
    }
}

/// One scalar of a record or of a struct.
#[derive(Clone, Debug)]
struct Leaf {
    /// Such as `.light.color`. Indices are left out, so the scalars of an array share a path.
    path: Arc<str>,
    scalar: Scalar,
    offset: usize,
    /// Less than the scalar's for a boolean of NumPy's.
    bytes: usize,
    is_big_endian: bool,
}

/// Where each scalar of a record lies in an element of the buffer.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    /// The array as it was given, without its bytes.
    form: Records,
    scalars: Vec<(Leaf, usize)>,
}

impl Placement {
    /// `element` is followed by the next one after `stride` bytes, if it is in an array.
    pub fn new(
        records: &Records,
        module: &Module,
        element: Placed,
        stride: Option<usize>,
    ) -> Result<Placement> {
        let mut given = Vec::new();
        flatten_dtype(&records.dtype, &"".into(), 0, &mut given)?;
        let mut declared = Vec::new();
        let end = records.item();
        flatten_type(module, element, &"".into(), 0, end, &mut declared);

        let has_same_stride = stride.is_none_or(|stride| stride == records.item());
        let pairs = by_name(&given, &declared)
            .or_else(|| has_same_stride.then(|| by_offset(&given, &declared))?)
            .or_else(|| in_order(&given, &declared))
            .ok_or_else(|| {
                format!(
                    "the records hold {}, but the shader declares {}; give each member a field of its name and type",
                    describe(&given),
                    describe(&declared)
                )
            })?;
        Ok(Placement {
            form: Records {
                dtype: records.dtype.clone(),
                shape: records.shape.clone(),
                bytes: Vec::new(),
            },
            scalars: pairs
                .into_iter()
                .map(|(given, declared)| (given.clone(), declared.offset))
                .collect(),
        })
    }

    /// The bytes of an element up to the end of its last scalar.
    pub fn extent(&self) -> usize {
        let ends = self
            .scalars
            .iter()
            .map(|(leaf, offset)| offset + leaf.scalar.bytes() as usize);
        ends.max().unwrap_or(0)
    }

    /// Whether each scalar has the same place and the same bytes on both sides.
    pub fn moves_nothing(&self) -> bool {
        self.scalars.iter().all(|(leaf, offset)| {
            leaf.offset == *offset
                && leaf.bytes == leaf.scalar.bytes() as usize
                && !leaf.is_big_endian
        })
    }

    pub fn scatter(&self, records: &Records, elements: &mut [u8], stride: usize) {
        for (index, record) in records.bytes.chunks(records.item()).enumerate() {
            for (leaf, offset) in &self.scalars {
                leaf.copy(
                    &record[leaf.offset..],
                    &mut elements[index * stride + offset..],
                );
            }
        }
    }

    /// The records as the elements now have them. Fields that no member took are zero.
    pub fn gather(&self, elements: &[u8], stride: usize) -> Records {
        let mut records = self.form.clone();
        records.bytes = vec![0; records.item() * records.shape.iter().product::<usize>()];
        self.gather_over(elements, stride, &mut records.bytes);
        records
    }

    /// Fields that no member took stay as they are.
    pub fn gather_over(&self, elements: &[u8], stride: usize, records: &mut [u8]) {
        for (index, record) in records.chunks_mut(self.form.item()).enumerate() {
            for (leaf, offset) in &self.scalars {
                leaf.copy(
                    &elements[index * stride + offset..],
                    &mut record[leaf.offset..],
                );
            }
        }
    }
}

impl Leaf {
    fn copy(&self, from: &[u8], to: &mut [u8]) {
        let to = &mut to[..self.bytes];
        to.copy_from_slice(&from[..self.bytes]);
        if self.is_big_endian {
            to.reverse();
        }
    }

    /// A type that NumPy lacks comes as any other of its size.
    fn fits(&self, declared: &Leaf) -> bool {
        self.scalar == declared.scalar
            || (declared.scalar.encoding().is_some() && self.bytes == declared.bytes)
    }
}

type Pairs<'a> = Vec<(&'a Leaf, &'a Leaf)>;

fn by_name<'a>(given: &'a [Leaf], declared: &'a [Leaf]) -> Option<Pairs<'a>> {
    let [given, declared] = [given, declared].map(|leaves| {
        let mut sorted: Vec<&Leaf> = leaves.iter().collect();
        sorted.sort_by_key(|&leaf| &leaf.path);
        sorted
    });
    if given.len() != declared.len() {
        return None;
    }
    let pairs: Pairs = given.into_iter().zip(declared).collect();
    let is_match =
        |(given, declared): &(&Leaf, &Leaf)| given.path == declared.path && given.fits(declared);
    pairs.iter().all(is_match).then_some(pairs)
}

/// For records that spell out the buffer's layout, with fields for its padding.
fn by_offset<'a>(given: &'a [Leaf], declared: &'a [Leaf]) -> Option<Pairs<'a>> {
    let at_offset = |leaf: &'a Leaf| {
        let index = given.binary_search_by_key(&leaf.offset, |given| given.offset);
        Some((&given[index.ok()?], leaf))
    };
    let pairs = declared.iter().map(at_offset).collect::<Option<_>>()?;
    unless_crossed(pairs, declared)
}

/// For fields such as `x`, `y` and `z`, and for SPIR-V without names.
fn in_order<'a>(given: &'a [Leaf], declared: &'a [Leaf]) -> Option<Pairs<'a>> {
    if given.len() != declared.len() {
        return None;
    }
    unless_crossed(given.iter().zip(declared).collect(), declared)
}

/// Refuses pairs of different types, and a field that has the name of one member and lands in another.
fn unless_crossed<'a>(pairs: Pairs<'a>, declared: &[Leaf]) -> Option<Pairs<'a>> {
    let names: glisten_base::HashSet<&str> = declared.iter().map(|leaf| &*leaf.path).collect();
    let is_match = |(given, declared): &(&Leaf, &Leaf)| {
        given.fits(declared) && (given.path == declared.path || !names.contains(&*given.path))
    };
    pairs.iter().all(is_match).then_some(pairs)
}

/// Lists the scalars in the order of their offsets.
fn flatten_dtype(dtype: &DType, path: &Arc<str>, offset: usize, leaves: &mut Vec<Leaf>) -> Result {
    match dtype {
        DType::Record(fields) => {
            let mut offset = offset;
            for field in fields {
                let path = format!("{path}.{}", field.name).into();
                flatten_dtype(&field.dtype, &path, offset, leaves)?;
                offset += field.dtype.num_bytes().unwrap_or(0);
            }
        }
        DType::Array(length, element) => {
            let size = element.num_bytes().unwrap_or(0);
            for start in (0..*length as usize * size).step_by(size.max(1)) {
                flatten_dtype(element, path, offset + start, leaves)?;
            }
        }
        // The gaps of an aligned dtype.
        DType::Plain(plain) if plain.type_char() == TypeChar::RawData => {}
        DType::Plain(plain) => {
            let scalar = match plain.type_char() {
                TypeChar::Bool => Scalar::U32,
                _ => scalar_of(plain).ok_or_else(|| {
                    format!(
                        "shaders have no type like `{plain}`, of field `{}`",
                        &path[1..]
                    )
                })?,
            };
            leaves.push(Leaf {
                path: path.clone(),
                scalar,
                offset,
                bytes: plain.size_field() as usize,
                is_big_endian: plain.endianness() == Endianness::Big,
            });
        }
    }
    Ok(())
}

/// A run-time array has the elements that start before `end`.
fn flatten_type(
    module: &Module,
    placed: Placed,
    path: &Arc<str>,
    offset: usize,
    end: usize,
    leaves: &mut Vec<Leaf>,
) {
    if let Some(definition) = module.types.as_struct(placed.ty) {
        for (member, (part, at)) in definition.members.iter().zip(placed.members(module)) {
            let name = member.name.map_or("", |name| &module.names[name]);
            let path = format!("{path}.{name}").into();
            flatten_type(module, part, &path, offset + at as usize, end, leaves);
        }
    } else if let Some((element, stride)) = placed.elements(module) {
        let stride = (stride as usize).max(1);
        let count = match module.part_count(placed.ty) {
            Some(count) => count as usize,
            None => end.saturating_sub(offset).div_ceil(stride),
        };
        for index in 0..count {
            flatten_type(module, element, path, offset + index * stride, end, leaves);
        }
    } else {
        for_each_scalar(module, placed, offset, &mut |scalar, offset| {
            leaves.push(Leaf {
                path: path.clone(),
                scalar,
                offset,
                bytes: scalar.bytes() as usize,
                is_big_endian: false,
            });
        });
    }
}

/// As in `pos: 3 float32, id: uint32`.
fn describe(leaves: &[Leaf]) -> String {
    const MOST: usize = 16;
    let mut words = Vec::new();
    for run in leaves.chunk_by(|a, b| a.path == b.path && a.scalar == b.scalar) {
        if words.len() == MOST {
            words.push("...".into());
            break;
        }
        let mut word = String::new();
        let name = run[0].path.trim_matches('.');
        if !name.is_empty() {
            word += &format!("{name}: ");
        }
        if run.len() > 1 {
            word += &format!("{} ", run.len());
        }
        words.push(word + &dtype_name(run[0].scalar));
    }
    format!("({})", words.join(", "))
}
