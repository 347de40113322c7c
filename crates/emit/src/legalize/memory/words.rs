//! Reads and writes a buffer that is declared as a run of 32-bit words.

use glisten_caps::formula;
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::layout::{Packing, Placed};
use glisten_ir::*;
use glisten_targets::languages::{Language, types};

use super::forms::{self, Form};
use crate::edit::*;
use crate::native::{NativeType, Natives, Role};
use crate::support::{Legal, Support, refuse, refuse_with};

const AS_WORDS: &str = "a buffer is declared as 32-bit words if the language lacks its layout or two blocks view \
                        it; give it one block in `std430`";

/// The type to declare a block with: one of HLSL's byte-addressed buffers, or a struct with one array.
pub fn declare(
    module: &mut Module,
    support: &Support,
    id: GlobalId,
    class: StorageClass,
    has_atomics: bool,
) -> Legal<Type> {
    let language = support.language;
    let block = module.element_type(id);
    let is_storage = class == StorageClass::StorageBuffer;
    if language == Language::Wgsl && class == StorageClass::PushConstant {
        return refuse(
            module.globals[id].span,
            format!("the layout of '{}'", module.global_name(id)),
        );
    } else if language == Language::Hlsl && is_storage {
        if module.globals[id]
            .name
            .is_none_or(|name| module.names[name].is_empty())
        {
            module.globals[id].name = module.types.as_struct(block).and_then(|block| block.name);
        }
        let is_writable = !module.globals[id].decorations.has(Decoration::NonWritable);
        return Ok(NativeType::ByteBuffer { is_writable }.intern(module));
    }
    let registers = module.u32(Placed::new(block).layout(module).size.div_ceil(16).max(1) as u32);
    let words = if has_atomics {
        let word = NativeType::Atomic(Scalar::U32).intern(module);
        array_of(module, word, None)
    } else if is_storage {
        array_of(module, Type::U32, None)
    } else {
        array_of(module, Type::vector(Scalar::U32, 4), Some(registers))
    };
    let name = module.types.as_struct(block).and_then(|block| block.name);
    let members = vec![member(module, "words", words)];
    let mut decorations = Decorations::default();
    let is_cbuffer = language == Language::Hlsl
        && module.global_type(id) == block
        && !super::is_marked_for_vulkan(support, class);
    if language == Language::Glsl || is_cbuffer {
        decorations.add(
            Decoration::Block,
            &[if is_storage {
                Packing::Std430
            } else {
                Packing::Std140
            } as u32],
        );
    }
    Ok(module.types.add_struct(Struct {
        name,
        members,
        decorations,
    }))
}

fn is_byte_addressed(b: &Builder, buffer: Value) -> bool {
    is_address(b, buffer) || b.module.types.as_struct(b.pointee(buffer).1).is_none()
}

/// In HLSL, an address in device memory stands for the buffer that starts there.
fn is_address(b: &Builder, buffer: Value) -> bool {
    b.type_of(buffer) == Type::U64
}

/// The size of a storage buffer in bytes.
pub fn size(b: &mut Builder, buffer: Value) -> Value {
    if is_byte_addressed(b, buffer) {
        return b.op(Op::ArrayLength, Type::U32, &[buffer]);
    }
    let words = b.part_pointer(buffer, 0);
    let four = b.uint(4);
    let count = b.op(Op::ArrayLength, Type::U32, &[words]);
    b.op(Op::IMul, Type::U32, &[count, four])
}

/// Rewrites a load, store or atomic of the part of `block` at `indices`.
pub fn access(
    b: &mut Builder,
    support: &mut Support,
    natives: &mut Natives,
    id: InstId,
    buffer: Value,
    block: Type,
    indices: &[Value],
) -> Legal<Edit> {
    let mut placed = Placed::new(block);
    let mut offset = 0;
    let mut terms = Vec::new();
    for &index in indices {
        let constant = b.module.as_u32(index);
        let (part, distance) = placed
            .part(b.module, constant.unwrap_or(1))
            .expect("the index names a part");
        placed = part;
        match constant {
            Some(_) => offset += distance,
            None => terms.push((b.cast(index, Scalar::U32), distance)),
        }
    }
    let inst = b.func.insts[id].clone();
    let mut words = Words {
        is_byte_addressed: is_byte_addressed(b, buffer),
        b,
        support,
        natives,
        buffer,
        terms,
        sums: Vec::new(),
    };
    Ok(match inst.op {
        Op::Load => Edit::Replace(words.load(placed, inst.ty, offset)?),
        Op::Store => {
            words.store(placed, offset, inst.value(1))?;
            Edit::Remove
        }
        _ if is_address(words.b, buffer) => {
            return refuse_with(
                inst.span,
                "an atomic through a buffer reference",
                "bind the buffer",
            );
        }
        _ if words.is_byte_addressed => {
            let address = words.index(offset, 1);
            let ty = b
                .module
                .types
                .pointer(StorageClass::StorageBuffer, placed.ty);
            b.func.insts[id].args[0] = b.op(ops::BYTE_ADDRESS, ty, &[buffer, address]).into();
            Edit::Keep
        }
        _ if placed.ty == Type::U32 => {
            b.func.insts[id].args[0] = words.word(offset).into();
            Edit::Keep
        }
        // Only the order of integers depends on their sign.
        op if placed.ty == Type::I32 && !matches!(op, Op::AtomicSMin | Op::AtomicSMax) => {
            let mut values: Vec<Value> = inst.values().collect();
            values[0] = words.word(offset);
            let first_datum = 3 + usize::from(op == Op::AtomicCompareExchange);
            for value in values.iter_mut().skip(first_datum) {
                *value = b.cast(*value, Scalar::U32);
            }
            if inst.ty == Type::VOID {
                b.op(op, Type::VOID, &values);
                return Ok(Edit::Remove);
            }
            let old = b.op(op, Type::U32, &values);
            Edit::Replace(b.cast(old, Scalar::I32))
        }
        _ => return refuse_with(inst.span, "this atomic in a buffer of words", AS_WORDS),
    })
}

struct Words<'a, 'b> {
    b: &'a mut Builder<'b>,
    support: &'a mut Support,
    natives: &'a mut Natives,
    buffer: Value,
    is_byte_addressed: bool,
    /// The run-time part of every address: indices, and their strides in bytes.
    terms: Vec<(Value, u64)>,
    /// That part in some units, as far as it has been computed.
    sums: Vec<(u64, Option<Value>)>,
}

impl Words<'_, '_> {
    fn apply(&mut self, op: Op, value: Value, constant: u64) -> Value {
        if matches!((op, constant), (Op::IAdd, 0) | (Op::IMul | Op::UDiv, 1)) {
            return value;
        }
        let constant = self.b.uint(constant as u32);
        self.b.folded(op, Type::U32, &[value, constant])
    }

    fn is_aligned(&self, unit: u64) -> bool {
        self.terms
            .iter()
            .all(|(_, stride)| stride.is_multiple_of(unit))
    }

    fn is_whole_words(&self, offset: u64, bits: u32) -> bool {
        self.is_aligned(4) && offset.is_multiple_of(4) && bits.is_multiple_of(32)
    }

    /// An address in units of `unit` bytes, rounded down.
    fn index(&mut self, offset: u64, unit: u64) -> Value {
        if !self.is_aligned(unit) {
            let bytes = self.index(offset, 1);
            return self.apply(Op::UDiv, bytes, unit);
        }
        match self.variable_part(unit) {
            Some(sum) => self.apply(Op::IAdd, sum, offset / unit),
            None => self.b.uint((offset / unit) as u32),
        }
    }

    fn variable_part(&mut self, unit: u64) -> Option<Value> {
        if let Some(&(_, sum)) = self.sums.iter().find(|&&(known, _)| known == unit) {
            return sum;
        }
        let mut sum = None;
        for (index, stride) in self.terms.clone() {
            let scaled = self.apply(Op::IMul, index, stride / unit);
            sum = Some(sum.map_or(scaled, |sum| self.b.op(Op::IAdd, Type::U32, &[sum, scaled])));
        }
        self.sums.push((unit, sum));
        sum
    }

    /// Which piece of `small` bytes an address names within one of `large` bytes.
    fn piece(&mut self, offset: u64, small: u64, large: u64) -> Value {
        if self.is_aligned(large) {
            return self.b.uint((offset % large / small) as u32);
        }
        let index = self.index(offset, small);
        self.apply(Op::UMod, index, large / small)
    }

    /// A pointer to the word that holds a byte.
    fn word(&mut self, offset: u64) -> Value {
        let words = self.b.part_pointer(self.buffer, 0);
        let element = self.b.module.types.part(self.b.pointee(words).1, 0);
        let in_registers = element == Some(Type::vector(Scalar::U32, 4));
        let indices = if in_registers {
            vec![self.index(offset, 16), self.piece(offset, 4, 16)]
        } else {
            vec![self.index(offset, 4)]
        };
        self.b.access(words, &indices)
    }

    /// The shape of a scalar, or of a vector whose components follow each other.
    fn dense(&self, placed: Placed) -> Option<Shape> {
        let shape = placed.ty.shape().filter(|shape| !shape.is_matrix())?;
        placed
            .elements(self.b.module)
            .is_none_or(|(_, stride)| stride == u64::from(shape.scalar.bytes()))
            .then_some(shape)
    }

    fn form(&self, word: Value) -> Form {
        match NativeType::of(self.b.module, self.b.pointee(word).1) {
            Some(NativeType::Atomic(_)) => Form::Atomic,
            _ => Form::Same,
        }
    }

    fn count_suffix(rows: u8) -> String {
        if rows == 1 {
            String::new()
        } else {
            rows.to_string()
        }
    }

    fn load_words(&mut self, offset: u64, count: u8) -> Value {
        let ty = Type::vector(Scalar::U32, count);
        if self.is_byte_addressed {
            return self.method(offset, ty, None);
        }
        let load = |at: u8| {
            let word = self.word(offset + 4 * u64::from(at));
            let form = self.form(word);
            forms::load(self.b, word, Type::U32, &form)
        };
        let words: Vec<Value> = (0..count).map(load).collect();
        if count == 1 {
            words[0]
        } else {
            self.b.op(Op::CompositeConstruct, ty, &words)
        }
    }

    fn store_words(&mut self, offset: u64, words: Value) {
        let count = self.b.shape_of(words).rows;
        if self.is_byte_addressed {
            self.method(offset, self.b.type_of(words), Some(words));
            return;
        }
        for at in 0..count.into() {
            let word = self.word(offset + 4 * u64::from(at));
            let value = self.b.swizzle(words, [at]);
            let form = self.form(word);
            forms::store(self.b, word, &form, value);
        }
    }

    /// HLSL's load or store of words, or of what is narrower than a word.
    fn method(&mut self, offset: u64, ty: Type, stored: Option<Value>) -> Value {
        let shape = ty.shape().expect("a method moves numbers");
        let name = types::numeric_name(Language::Hlsl, shape);
        let (verb, value, result) = match stored {
            Some(_) => ("Store", ", $2", Type::VOID),
            None => ("Load", "", ty),
        };
        let align = shape.scalar.bytes();
        let template = match align {
            4 if is_address(self.b, self.buffer) => {
                format!("vk::RawBuffer{verb}<{name}>($0 + $1{value})")
            }
            _ if is_address(self.b, self.buffer) => {
                format!("vk::RawBuffer{verb}<{name}>($0 + $1{value}, {align})")
            }
            4 => format!("$0.{verb}{}($1{value})", Self::count_suffix(shape.rows)),
            _ => format!("$0.{verb}<{name}>($1{value})"),
        };
        // An address is no pointer, so it does not say which memory is meant.
        let role = match (is_address(self.b, self.buffer), stored) {
            (true, Some(_)) => Role::Action,
            (true, None) => Role::Query,
            (false, Some(_)) => Role::Store,
            (false, None) => Role::Load,
        };
        let mut operands = vec![self.buffer, self.index(offset, 1)];
        operands.extend(stored);
        self.natives
            .build(self.b, role, result, &template, &operands)
    }

    fn narrow_method(&mut self, offset: u64, ty: Type, stored: Option<Value>) -> Legal<Value> {
        self.support
            .require(formula![sm_6_2], self.b.span, "a 16-bit value in a buffer")?;
        Ok(self.method(offset, ty, stored))
    }

    fn load(&mut self, placed: Placed, ty: Type, offset: u64) -> Legal<Value> {
        let dense = self.dense(placed);
        Ok(match dense.map(|shape| (shape, shape.scalar.bits())) {
            Some((shape, 32)) => {
                let words = self.load_words(offset, shape.rows);
                self.b.cast(words, shape.scalar)
            }
            Some((shape, 64)) if shape.is_scalar() => {
                let words = self.load_words(offset, 2);
                self.b.op(
                    if ty == Type::F64 {
                        Op::PackDouble2x32
                    } else {
                        Op::Bitcast
                    },
                    ty,
                    &[words],
                )
            }
            Some((_, ..32)) if self.is_byte_addressed => self.narrow_method(offset, ty, None)?,
            Some((shape, bits @ ..32)) if shape.is_scalar() => {
                let word = self.load_words(offset, 1);
                let pieces = self.b.op(
                    Op::Bitcast,
                    Type::vector(shape.scalar, (32 / bits) as u8),
                    &[word],
                );
                let piece = self.piece(offset, (bits / 8).into(), 4);
                self.b.op(Op::VectorExtractDynamic, ty, &[pieces, piece])
            }
            _ => {
                let mut parts = Vec::new();
                for index in 0..default_count(self.b.module, ty).unwrap_or(0) {
                    let (part, distance) = placed
                        .part(self.b.module, index)
                        .expect("the index names a part");
                    let part_type = self
                        .b
                        .module
                        .types
                        .part(ty, index)
                        .expect("the index names a part");
                    parts.push(self.load(part, part_type, offset + distance)?);
                }
                self.b.op(Op::CompositeConstruct, ty, &parts)
            }
        })
    }

    fn store(&mut self, placed: Placed, offset: u64, value: Value) -> Legal {
        let ty = self.b.type_of(value);
        match self.dense(placed).map(|shape| (shape, shape.scalar.bits())) {
            Some((_, 32)) => {
                let words = self.b.cast(value, Scalar::U32);
                self.store_words(offset, words);
            }
            Some((shape, 64)) if shape.is_scalar() => {
                let op = if ty == Type::F64 {
                    Op::UnpackDouble2x32
                } else {
                    Op::Bitcast
                };
                let words = self.b.op(op, Type::vector(Scalar::U32, 2), &[value]);
                self.store_words(offset, words);
            }
            Some((_, ..32)) if self.is_byte_addressed => {
                self.narrow_method(offset, ty, Some(value))?;
            }
            Some((shape, bits @ ..32))
                if self.is_whole_words(offset, bits * shape.components()) =>
            {
                let count = bits * shape.components() / 32;
                let words = self.b.op(
                    Op::Bitcast,
                    Type::vector(Scalar::U32, count as u8),
                    &[value],
                );
                self.store_words(offset, words);
            }
            // Writing the rest of the word back would race with other invocations.
            Some((_, ..32)) => {
                return refuse_with(
                    self.b.span,
                    "a store of less than 32 bits to a buffer of words",
                    AS_WORDS,
                );
            }
            _ => {
                for index in 0..default_count(self.b.module, ty).unwrap_or(0) {
                    let (part, distance) = placed
                        .part(self.b.module, index)
                        .expect("the index names a part");
                    let value = self.b.extract(value, index);
                    self.store(part, offset + distance, value)?;
                }
            }
        }
        Ok(())
    }
}
