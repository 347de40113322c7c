//! Arrays that stay the caller's. A shader works in the array itself if that has the buffer's layout. Otherwise it gets a
//! copy, and the caller gets what changed, in the array's own form.

use glisten_device::Memory;
use glisten_grammar::StorageClass;
use glisten_ir::Scalar;
use glisten_ir::layout::Placed;

use super::{Contents, Key, Resources, about, chosen};
use crate::array::{View, number_at};
use crate::block::checked_size;
use crate::interface::Named;
use crate::npy::dtype_name;
use crate::{Array, Records, Result, pixels};

/// What some bytes stand for.
#[derive(Clone, Debug)]
pub enum Form {
    /// A whole buffer.
    Bytes,
    Array(Scalar, Vec<usize>),
    /// Their own bytes do not count.
    Records(Records),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// For memory that must not be written.
    Never,
    WhereLayoutsAgree,
}

/// Nothing, unless the shader has a copy that it can write.
#[derive(Debug)]
pub struct Loan(Option<Copied>);

#[derive(Debug)]
struct Copied {
    name: String,
    named: Named,
    key: Key,
    form: Form,
    /// The caller's bytes, or for an image its texels, before the run.
    before: Vec<u8>,
}

impl Form {
    fn with(&self, bytes: Vec<u8>) -> Contents {
        match self.clone() {
            Form::Bytes => Contents::Bytes(bytes),
            Form::Array(scalar, shape) => Contents::Array(Array {
                scalar,
                shape,
                bytes,
            }),
            Form::Records(records) => Contents::Records(Records { bytes, ..records }),
        }
    }
}

impl Resources<'_> {
    /// Binds memory of [`Self::device`] as a buffer or an image, or sets a uniform or a push constant to its numbers.
    pub fn lend(
        &mut self,
        name: &str,
        form: &Form,
        memory: Memory,
        sharing: Sharing,
    ) -> Result<Loan> {
        about(name, checked_size(memory.size() as u64))?;
        let found = self.interface.find(name);
        let is_storage = found.as_ref().is_ok_and(|&named| self.is_storage(named));
        if let Form::Array(scalar, _) = *form
            && !is_storage
            && self.has_uniform(name)
        {
            self.set(name, &spell(scalar, &memory.read()))?;
            return Ok(Loan(None));
        }
        let named = found?;
        let key = self.next_key(named);
        if let Form::Bytes = form {
            self.check_slice(name, None)?;
        }
        if let Some(image) = self.declared_image(named) {
            if matches!(form, Form::Array(Scalar::F64, _)) && image.texel != Scalar::F64 {
                return Err(format!(
                    "`{name}`: no image holds float64; convert it with .astype('float32')"
                ));
            }
            if !image.storage {
                self.bind_texture(name, named, form.with(memory.read().to_vec()))?;
                return Ok(Loan(None));
            }
        } else if is_storage
            && sharing == Sharing::WhereLayoutsAgree
            && about(name, self.agrees(named, form, &memory))?
        {
            self.bind(name, Contents::Bytes(Vec::new()))?;
            self.bound
                .entry(key)
                .and_modify(|bound| bound.memory = memory);
            return Ok(Loan(None));
        }

        self.bind(name, form.with(memory.read().to_vec()))?;
        let bound = &self.bound[&key];
        let before = match (bound.image, is_storage) {
            (Some(_), _) => &bound.memory,
            (None, true) => &memory,
            (None, false) => return Ok(Loan(None)),
        };
        Ok(Loan(Some(Copied {
            name: name.into(),
            named,
            key,
            form: form.clone(),
            before: before.read().to_vec(),
        })))
    }

    /// Of several blocks on one binding, any may be.
    fn is_storage(&self, named: Named) -> bool {
        self.interface.resources().any(|(slot, global)| {
            slot == named.slot
                && self.interface.0.effective_class(global) == StorageClass::StorageBuffer
        })
    }

    /// The array is treated as a picture is: its top row comes first, and it gets its levels.
    fn bind_texture(&mut self, name: &str, named: Named, mut contents: Contents) -> Result {
        let key = self.next_key(named);
        let mut settings = chosen(&self.settings, key).cloned().unwrap_or_default();
        settings.levels = settings.levels.or(self.default_levels);
        let element = Some(key.1);
        self.settings.push((Named { element, ..named }, settings));
        if let Contents::Array(array) = &mut contents
            && let [rows, _, ..] = array.shape[..]
            && self.is_flipped(named)
        {
            array.bytes = pixels::flipped(&array.bytes, rows);
        }
        self.bind(name, contents)
    }

    /// Whether the memory is, byte for byte, the buffer that binding a copy would make.
    fn agrees(&self, named: Named, form: &Form, memory: &Memory) -> Result<bool> {
        let module = &self.interface.0;
        let block = self.block(named)?;
        let align = Placed::new(block).layout(module).align as usize;
        if !memory.start().addr().is_multiple_of(align) {
            return Ok(false);
        }
        let is_whole = named.member.is_none() || module.part_count(block) == Some(1);
        let part = self.part(named)?;
        let has_layout = match form {
            Form::Bytes => return Ok(true),
            Form::Array(scalar, shape) => {
                let array = View {
                    scalar: *scalar,
                    shape,
                    bytes: &memory.read(),
                };
                part.spread(array)?.is_none()
            }
            Form::Records(records) => part.takes_as_they_are(records)?,
        };
        Ok(has_layout && is_whole && part.is_filled_by(memory.size()))
    }

    /// The bytes that the caller's array should have after a run, if the shader has changed its copy.
    pub fn changes(&self, loan: Loan) -> Result<Option<Vec<u8>>> {
        let Some(copied) = loan.0 else {
            return Ok(None);
        };
        let bound = &self.bound[&copied.key];
        if bound.image.is_some() {
            let is_changed = *bound.memory.read() != *copied.before;
            let texels = is_changed.then(|| about(&copied.name, self.texels_like(&copied)));
            return texels.transpose();
        }
        let block = bound.memory.read();
        let part = self.part(copied.named)?;
        let mut after = copied.before.clone();
        match &copied.form {
            Form::Bytes => after.copy_from_slice(&block[..copied.before.len()]),
            Form::Array(scalar, shape) => {
                let array = View {
                    scalar: *scalar,
                    shape,
                    bytes: &copied.before,
                };
                part.read_over(array, &block, &mut after)?;
            }
            Form::Records(_) => {
                part.read_records_over(&bound.placements[&part.key()], &block, &mut after);
            }
        }
        Ok((after != copied.before).then_some(after))
    }

    fn texels_like(&self, copied: &Copied) -> Result<Vec<u8>> {
        let (slot, element) = copied.key;
        let place = format!("{slot}[{element}]");
        let Form::Array(scalar, shape) = &copied.form else {
            return Ok(self.bytes(&place)?.to_vec());
        };
        let texels = self.array(&place)?;
        if texels.scalar != *scalar || texels.view().count() != shape.iter().product::<usize>() {
            return Err(format!(
                "what the shader wrote does not fit the array; give one of {} with the shape {:?}",
                dtype_name(texels.scalar),
                texels.shape
            ));
        }
        Ok(texels.bytes)
    }
}

/// As [`Resources::set`] takes numbers.
fn spell(scalar: Scalar, bytes: &[u8]) -> String {
    let numbers = bytes
        .chunks(scalar.bytes() as usize)
        .map(|bytes| number_at(scalar, bytes).to_string());
    numbers.collect::<Vec<_>>().join(",")
}
