//! Image instructions, expanded to loads, stores and arithmetic.

mod cube;
mod handles;
mod sample;
mod texel;

use glisten_grammar::{Dim, ImageOperands, Kind, StorageClass};
use glisten_ir::*;
pub(super) use handles::Descriptors;
use handles::{Field, View};
use texel::{Place, Texel};

use super::scalars::Word;
use super::{Lowered, Lowering, leaves_of};

type Words<'a, 'm> = SmallVec<[Word<'a, 'm>; 4]>;

/// How many coordinates name a texel within one layer.
fn axes(image: Image) -> usize {
    match image.dim {
        Dim::D1 | Dim::Buffer => 1,
        Dim::D3 => 3,
        _ => 2,
    }
}

impl<'a, 'm> Lowering<'a, 'm> {
    /// Lowers an instruction if it is about images or samplers, and says whether it was.
    pub(super) fn image_inst(&mut self, id: InstId) -> Lowered<bool> {
        let inst = &self.source.insts[id];
        let Some(first) = inst.args.first().and_then(|arg| arg.as_value()) else {
            return Ok(false);
        };
        let (class, ty) = self
            .s
            .module()
            .types
            .as_pointer(self.type_of(first))
            .unzip();
        let image = self
            .s
            .module()
            .types
            .as_image(ty.unwrap_or(self.type_of(first)));
        self.values[id] = match (inst.op, image) {
            (Op::ImageTexelPointer, Some(image)) => {
                self.pointers[id] = Some(self.texel_pointer(inst, image)?);
                return Ok(true);
            }
            _ if class == Some(StorageClass::UniformConstant) => self.descriptor_op(inst)?,
            (Op::SampledImage, _) => {
                leaves_of([self.word(first)? | self.word(inst.value(1))? << 16])
            }
            (Op::Image, _) => leaves_of([self.word(first)? & 0xffff]),
            (op, Some(image))
                if (Op::ImageSampleImplicitLod..=Op::ImageQuerySamples).contains(&op) =>
            {
                let words = self.image_op(inst, image)?;
                let types = self.leaf_types(inst.ty)?;
                let padded = words.into_iter().chain(std::iter::repeat(self.s.u32(0)));
                leaves_of(padded.zip(types).map(|(word, scalar)| word.convert(scalar)))
            }
            _ => return Ok(false),
        };
        Ok(true)
    }

    fn image_op(&mut self, inst: &Inst, image: Image) -> Lowered<Words<'a, 'm>> {
        let handles = self.word(inst.value(0))?;
        let zero = self.s.u32(0);
        let handle = handles & 0xffff;
        let result = inst.ty.component().unwrap_or(image.texel);
        let mut texel: Texel = [zero.convert(result); 4];
        let mut take = |chosen: Word<'a, 'm>, found: Texel<'a, 'm>| {
            texel =
                [0, 1, 2, 3].map(|index| chosen.select(found[index].convert(result), texel[index]));
        };
        match inst.op {
            Op::ImageQueryLevels => {
                return Ok(smallvec![self.field(handle, Field::Levels, zero)?]);
            }
            Op::ImageQuerySamples => {
                return Ok(smallvec![self.field(handle, Field::Samples, zero)?]);
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let level = inst
                    .values()
                    .nth(1)
                    .map_or(Ok(zero), |level| self.word(level))?;
                let layers = self.field(handle, Field::Layers, zero)?
                    / if image.dim == Dim::Cube { 6 } else { 1 };
                return Ok(
                    self.extent(handle, level.convert(Scalar::U32))?[..axes(image)]
                        .iter()
                        .copied()
                        .chain([layers])
                        .collect(),
                );
            }
            Op::ImageFetch | Op::ImageRead | Op::ImageWrite => {
                let place = self.place(inst, image)?;
                let written = (inst.op == Op::ImageWrite).then(|| inst.value(2));
                let index = self.locate(handle, place)?;
                let written = written.map(|value| self.words(value)).transpose()?;
                self.observe_texel(inst, index, place.position);
                for view in self.views(handle, image)? {
                    match &written {
                        Some(words) => self.write_texel(&view, index, words)?,
                        None => take(view.chosen, self.read_texel(&view, index)?),
                    }
                }
            }
            op if op <= Op::ImageDrefGather || op == Op::ImageQueryLod => {
                for view in self.views(handle, image)? {
                    for (sampler, chosen) in self.samplers(handles >> 16)? {
                        take(
                            view.chosen & chosen,
                            self.sample(inst, image, &view, sampler)?,
                        );
                    }
                }
            }
            op => return Err(self.unsupported(format_args!("Op{op:?}"))),
        }
        Ok(texel.into())
    }

    /// The scalars of an image operand; none if the instruction lacks it.
    fn image_operand(&mut self, inst: &Inst, wanted: ImageOperands) -> Lowered<Words<'a, 'm>> {
        let mut args = inst.args.iter().skip_while(|arg| arg.as_value().is_some());
        let mask = args.next().and_then(|arg| arg.as_literal()).unwrap_or(0);
        let owners = Kind::ImageOperands
            .enumerants_in(mask)
            .flat_map(|row| row.parameters.iter().map(|_| row.value));
        let mut words = Words::new();
        for value in args
            .zip(owners)
            .filter(|(_, owner)| owner & wanted.0 != 0)
            .filter_map(|(arg, _)| arg.as_value())
        {
            words.extend(self.words(value)?);
        }
        Ok(words)
    }

    /// Entry `index` of an instruction's texel offsets, which are zero where it has none.
    fn offset(&mut self, inst: &Inst, index: usize) -> Lowered<Word<'a, 'm>> {
        let kinds = [
            ImageOperands::ConstOffset,
            ImageOperands::Offset,
            ImageOperands::ConstOffsets,
            ImageOperands::Offsets,
        ];
        let offsets =
            self.image_operand(inst, ImageOperands(kinds.iter().map(|kind| kind.0).sum()))?;
        Ok(offsets
            .get(index)
            .map_or(self.s.number(Scalar::I32, 0), |word| {
                word.as_signed().convert(Scalar::I32)
            }))
    }

    /// The texel that an instruction's integer coordinates name.
    fn place(&mut self, inst: &Inst, image: Image) -> Lowered<Place<'a, 'm>> {
        let zero = self.s.u32(0);
        let at = |words: &[Word<'a, 'm>], index: usize| {
            words
                .get(index)
                .map_or(zero, |word| word.convert(Scalar::U32))
        };
        let coordinates = self.words(inst.value(1))?;
        let mut position = [zero; 3];
        for (axis, slot) in position.iter_mut().enumerate().take(axes(image)) {
            *slot = at(&coordinates, axis) + self.offset(inst, axis)?.as_unsigned();
        }
        Ok(Place {
            position,
            layer: if image.arrayed || image.dim == Dim::Cube {
                at(&coordinates, axes(image))
            } else {
                zero
            },
            level: at(&self.image_operand(inst, ImageOperands::Lod)?, 0),
            sample: at(&self.image_operand(inst, ImageOperands::Sample)?, 0),
        })
    }

    fn texel_pointer(&mut self, inst: &Inst, image: Image) -> Lowered<super::Pointer> {
        let handle = self.handle(inst.value(0))?;
        let sample = self.word(inst.value(2))?.convert(Scalar::U32);
        let place = Place {
            sample,
            ..self.place(inst, image)?
        };
        let index = self.locate(handle, place)?;
        let scalar = image.texel;
        self.observe_texel(inst, index, place.position);
        let choose = |memory, view: &View<'a, 'm>| view.chosen.select(view.memory, memory);
        let memory = self
            .views(handle, image)?
            .iter()
            .fold(self.s.u32(crate::kernel::NOWHERE), choose);
        let pointee = self
            .s
            .module()
            .types
            .as_pointer(inst.ty)
            .map_or(Type::scalar(scalar), |(_, ty)| ty);
        Ok(self.in_texel(memory, index, scalar.bytes(), 0, pointee))
    }
}
