//! Reads the operands of image instructions, and inlines or calls their routines.

use glisten_grammar::{Dim, ImageOperands, StorageClass};
use glisten_ir::{Image, Inst, InstId, Op, Scalar, TypeKind, Value, ops, smallvec};

use super::operation::{Action, Operands, Operation, Role, axes, from_rows};
use super::texel::{Geometry, Location, Texel};
use super::{Sources, perform};
use crate::Kind;
use crate::descriptor::field;
use crate::lower::descriptors::Handle;
use crate::lower::pointer::{Pointer, Space, element, existing, halves, joined};
use crate::lower::scalars::Word;
use crate::lower::{Leaves, Lowered, Lowering, Words, leaves_of};
use crate::rays::ray::DESCRIPTOR_TAG;
use crate::routine::Request;

/// The two halves of a sampled image.
#[derive(Clone, Copy, PartialEq)]
enum Half {
    Image,
    Sampler,
}

impl<'a, 'm> Lowering<'a, 'm> {
    /// Lowers an instruction if it is about images or samplers, and says whether it was.
    pub(in crate::lower) fn image_inst(&mut self, id: InstId) -> Lowered<bool> {
        let inst = &self.source.insts[id];
        let Some(first) = inst.args.first().and_then(|arg| arg.as_value()) else {
            return Ok(false);
        };
        let (class, pointee) = self
            .s
            .module()
            .types
            .as_pointer(self.type_of(first))
            .unzip();
        let image = self
            .s
            .module()
            .types
            .as_image(pointee.unwrap_or(self.type_of(first)));
        self.values[id] = match (inst.op, image) {
            (Op::ImageTexelPointer, Some(image)) => {
                self.pointers[id] = Some(self.texel_pointer(inst, image)?);
                return Ok(true);
            }
            _ if class == Some(StorageClass::UniformConstant) => self.descriptor_op(inst)?,
            (Op::SampledImage, _) => {
                leaves_of([joined([self.word(first)?, self.word(inst.value(1))?])])
            }
            (Op::Image, _) => leaves_of([self.word(first)?.convert(Scalar::U32)]),
            (op, Some(image))
                if (Op::ImageSampleImplicitLod..=Op::ImageQuerySamples).contains(&op) =>
            {
                let words = self.image_op(inst, image)?;
                let types = self.s.leaf_types(inst.ty)?;
                let padded = words.into_iter().chain(std::iter::repeat(self.s.u32(0)));
                leaves_of(padded.zip(types).map(|(word, scalar)| word.convert(scalar)))
            }
            _ => return Ok(false),
        };
        Ok(true)
    }

    /// An instruction whose first operand points to descriptors.
    fn descriptor_op(&mut self, inst: &Inst) -> Lowered<Leaves> {
        let (mut handle, global) = self.pointed_to(inst.value(0))?;
        let handles = self
            .descriptors
            .handles(self.s, &mut self.variables.map, global)?;
        let bounded = |handle: Word<'a, 'm>| {
            element(
                handles.start,
                handles.len() as u32,
                handle - i64::from(handles.start),
            )
        };
        if ops::is_chain(inst.op) {
            let pointer = self
                .s
                .module()
                .types
                .as_pointer(self.type_of(inst.value(0)));
            let mut ty = pointer.map(|(_, ty)| ty);
            for index in inst.values().skip(1) {
                ty = ty.and_then(|ty| self.s.module().types.part(ty, 0));
                let stride = ty.map_or(1, |ty| self.s.module().leaf_count(ty));
                handle = handle + Self::as_index(self.word(index)?) * i64::from(stride);
            }
            return Ok(leaves_of([bounded(handle)]));
        } else if inst.op != Op::Load {
            return Err(self
                .s
                .unsupported(format_args!("Op{:?} on a descriptor", inst.op)));
        }
        let ty = self.s.module().types.without_arrays(inst.ty);
        let is_combined = matches!(self.s.module().types.kind(ty), TypeKind::SampledImage(_));
        let is_structure =
            self.s.module().types.other_op(ty) == Some(Op::TypeAccelerationStructureKHR);
        let count = self.s.leaf_types(inst.ty)?.len() as i64;
        let handles = (0..count).map(|index| bounded(handle + index));
        Ok(leaves_of(handles.map(|handle| {
            if is_combined {
                joined([handle; 2])
            } else if is_structure {
                joined([handle, self.s.u32(DESCRIPTOR_TAG)])
            } else {
                handle
            }
        })))
    }

    /// The handle that a pointer to a descriptor is, and its variable.
    fn pointed_to(&mut self, pointer: Value) -> Lowered<(Word<'a, 'm>, glisten_ir::GlobalId)> {
        let Value::Global(global) = self.source.root_pointer(pointer) else {
            return Err(self
                .s
                .unsupported("choosing between pointers to descriptors"));
        };
        let first = self
            .descriptors
            .handles(self.s, &mut self.variables.map, global)?
            .start;
        let handle = match pointer.as_inst() {
            Some(chain) => self.s.word(Scalar::U32, self.values[chain][0]),
            None => self.s.u32(first),
        };
        Ok((handle, global))
    }

    /// Follows an image or a sampler back to its variable, if the shader does not choose between several.
    fn handle(&mut self, mut value: Value, half: Half) -> Lowered<Handle<'a, 'm>> {
        while let Some(inst) = value.as_inst().map(|id| &self.source.insts[id]) {
            match inst.op {
                Op::SampledImage if half == Half::Sampler => value = inst.value(1),
                Op::SampledImage | Op::Image | Op::CopyObject => value = inst.value(0),
                Op::Load if self.is_descriptor_pointer(inst.value(0)) => {
                    let (memory, global) = self.pointed_to(inst.value(0))?;
                    return Ok(self.descriptors.handle_in(global, memory));
                }
                _ => break,
            }
        }
        let word = self.word(value)?;
        let memory = match word.scalar() {
            Scalar::U64 => halves(word)[half as usize],
            _ => word,
        };
        Ok(Handle {
            memory: existing(memory),
            kind: Kind::default(),
            may_be_null: true,
        })
    }

    fn is_descriptor_pointer(&self, pointer: Value) -> bool {
        let pointer = self.s.module().types.as_pointer(self.type_of(pointer));
        matches!(pointer, Some((StorageClass::UniformConstant, _)))
    }

    fn geometry(&mut self, handle: Handle<'a, 'm>, image: Image) -> Geometry<'a, 'm> {
        Geometry {
            record: handle.record(&mut self.variables.map),
            axes: axes(image.dim),
            kind: None,
            chroma_plane: None,
        }
    }

    fn image_op(&mut self, inst: &Inst, image: Image) -> Lowered<Words<'a, 'm>> {
        let handle = self.handle(inst.value(0), Half::Image)?;
        let geometry = self.geometry(handle, image);
        let action = match inst.op {
            Op::ImageQueryLevels => return Ok(smallvec![geometry.record.word(field::LEVELS)]),
            Op::ImageQuerySamples => return Ok(smallvec![geometry.record.word(field::SAMPLES)]),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let level = match inst.values().nth(1) {
                    Some(level) => self.word(level)?.convert(Scalar::U32),
                    None => self.s.u32(0),
                };
                let faces = if image.dim == Dim::Cube { 6 } else { 1 };
                let mut size = Words::from(&geometry.extent(level)[..geometry.axes]);
                size.push(geometry.record.word(field::LAYERS) / faces);
                return Ok(size);
            }
            Op::ImageFetch | Op::ImageRead => Action::Read,
            Op::ImageWrite => Action::Write,
            Op::ImageGather | Op::ImageDrefGather if geometry.axes != 2 => {
                return Err(self.s.unsupported("gathering from an image that is not 2D"));
            }
            Op::ImageGather | Op::ImageDrefGather => Action::Gather,
            Op::ImageQueryLod => Action::QueryLod,
            op if op < Op::ImageFetch => Action::Sample,
            op => return Err(self.s.unsupported(format_args!("Op{op:?}"))),
        };
        let is_direct = matches!(action, Action::Read | Action::Write);
        let (sampler, operands) = if is_direct {
            (handle, self.integer_operands(inst, image)?)
        } else {
            (
                self.handle(inst.value(0), Half::Sampler)?,
                self.sampling_operands(inst, image, action)?,
            )
        };
        let result = inst.ty.component().unwrap_or(image.texel);
        let operation = Operation::new(action, image.dim, result, &operands);
        let kind = Kind {
            view: handle.kind.view,
            sampler: sampler.kind.sampler,
        };
        let is_inlined = operation.is_served_by(kind);
        let mut witness = None;
        if is_direct && self.options.sanitize {
            let place = operands.place(self.s);
            let location = geometry.locate(place);
            self.observe_texel(inst, location.exists, place.position);
            if !is_inlined && inst.op != Op::ImageFetch {
                witness = Some(self.touch(handle, geometry, location, action));
            }
        }
        let texel = if is_inlined {
            self.inline_routine(&operation, kind, [handle, sampler], &operands)?
        } else {
            self.call_routine(operation, [handle, sampler], &operands, witness)
        };
        Ok(texel.into())
    }

    fn inline_routine(
        &mut self,
        operation: &Operation,
        kind: Kind,
        [image, sampler]: [Handle<'a, 'm>; 2],
        operands: &Operands<'a, 'm>,
    ) -> Lowered<Texel<'a, 'm>> {
        operation.check(self.s, kind)?;
        let sources = Sources {
            texels: image.memory,
            image: image.record(&mut self.variables.map),
            sampler: sampler.record(&mut self.variables.map),
        };
        let mut is_bound = self.s.number(Scalar::Bool, 1);
        if image.may_be_null {
            is_bound = is_bound & sources.image.word(field::LEVELS).differs(0);
        }
        if sampler.may_be_null && !matches!(operation.action, Action::Read | Action::Write) {
            is_bound = is_bound & sources.sampler.word(field::HAS_SAMPLER).differs(0);
        }
        let texel = perform(operation, kind, sources, operands);
        Ok(texel.map(|component| is_bound.select(component, 0)))
    }

    /// The call keeps a `witness` alive, and has no other use for it.
    fn call_routine(
        &mut self,
        operation: Operation,
        handles: [Handle<'a, 'm>; 2],
        operands: &Operands<'a, 'm>,
        witness: Option<Word<'a, 'm>>,
    ) -> Texel<'a, 'm> {
        let s = self.s;
        let memories = handles.into_iter().map(|handle| handle.memory);
        let rows: Words = memories.chain(operands.to_rows()).chain(witness).collect();
        let call = s.call_host(&mut self.variables.map, Request::Image(operation), &rows);
        if operation.action == Action::Write {
            return [s.u32(0); 4];
        }
        let mut rows = (0..).map(|row| s.call_result(call, row));
        std::array::from_fn(|_| from_rows(operation.result, &mut rows))
    }

    /// The sanitizer does not see into routines. So that it finds races, the kernel itself reads the texel's first
    /// byte, and for a write stores that back.
    fn touch(
        &self,
        handle: Handle,
        geometry: Geometry<'a, 'm>,
        location: Location<'a, 'm>,
        action: Action,
    ) -> Word<'a, 'm> {
        let offset = Location {
            unchecked: location.unchecked * geometry.record.word(field::TEXEL_BYTES),
            ..location
        };
        let pointer = Pointer::to_scalar(
            Space::Shared,
            handle.memory,
            0,
            &[(offset.index(), 1)],
            Scalar::U8,
        );
        let byte = pointer.read(self.s, Scalar::U32, 0, 1);
        if action == Action::Write {
            pointer.write(byte, 0, 1);
        }
        byte
    }

    /// The scalars of an image operand, as this type; none if the instruction lacks it.
    fn image_operand(
        &mut self,
        inst: &Inst,
        wanted: ImageOperands,
        scalar: Scalar,
    ) -> Lowered<Words<'a, 'm>> {
        let mut args = inst.args.iter().skip_while(|arg| arg.as_value().is_some());
        let mask = args.next().and_then(|arg| arg.as_literal()).unwrap_or(0);
        let enumerants = glisten_grammar::Kind::ImageOperands.enumerants_in(mask);
        let owners = enumerants.flat_map(|row| row.parameters.iter().map(|_| row.value));
        let mut words = Words::new();
        for (arg, owner) in args.zip(owners) {
            if let Some(value) = arg.as_value()
                && owner & wanted.0 != 0
            {
                let given = self.words(value)?.into_iter();
                let signed = given.map(|word| {
                    if scalar.is_signed() {
                        word.as_signed()
                    } else {
                        word
                    }
                });
                words.extend(signed.map(|word| word.convert(scalar)));
            }
        }
        Ok(words)
    }

    fn offsets(&mut self, inst: &Inst) -> Lowered<Words<'a, 'm>> {
        let any = ImageOperands::ConstOffset.0
            | ImageOperands::Offset.0
            | ImageOperands::ConstOffsets.0
            | ImageOperands::Offsets.0;
        self.image_operand(inst, ImageOperands(any), Scalar::I32)
    }

    /// Those of a read, a write or a pointer to a texel.
    fn integer_operands(&mut self, inst: &Inst, image: Image) -> Lowered<Operands<'a, 'm>> {
        let given = self.words(inst.value(1))?;
        let mut coordinates = given.iter().map(|word| word.convert(Scalar::U32));
        let mut operands = Operands::default();
        operands[Role::Coordinates].extend(coordinates.by_ref().take(axes(image.dim)));
        // The rasterizer gives a read of an input attachment the fragment's layer.
        if image.arrayed || matches!(image.dim, Dim::Cube | Dim::SubpassData) {
            operands[Role::Layer].extend(coordinates.next());
        }
        operands[Role::Offsets] = self.offsets(inst)?;
        operands[Role::Lod] = self.image_operand(inst, ImageOperands::Lod, Scalar::U32)?;
        operands[Role::Sample] = self.image_operand(inst, ImageOperands::Sample, Scalar::U32)?;
        if inst.op == Op::ImageWrite {
            operands[Role::Texel] = self.words(inst.value(2))?;
        }
        Ok(operands)
    }

    fn sampling_operands(
        &mut self,
        inst: &Inst,
        image: Image,
        action: Action,
    ) -> Lowered<Operands<'a, 'm>> {
        let given: Words = self
            .words(inst.value(1))?
            .iter()
            .map(|word| word.convert(Scalar::F32))
            .collect();
        let count = if image.dim == Dim::Cube {
            3
        } else {
            axes(image.dim)
        };
        let (coordinates, rest) = given.split_at(count);
        let projects = (Op::ImageSampleProjImplicitLod..=Op::ImageSampleProjDrefExplicitLod)
            .contains(&inst.op);
        let project = |word: Word<'a, 'm>| match rest.first() {
            Some(&divisor) if projects => word / divisor,
            _ => word,
        };
        let mut operands = Operands::default();
        operands[Role::Coordinates].extend(coordinates.iter().copied().map(project));
        if image.arrayed {
            operands[Role::Layer].extend(rest.first().copied());
        }
        match inst.op {
            Op::ImageGather => {
                operands[Role::Component].push(self.word(inst.value(2))?.convert(Scalar::U32))
            }
            Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageDrefGather => {
                operands[Role::Reference]
                    .push(project(self.word(inst.value(2))?.convert(Scalar::F32)));
            }
            _ => {}
        }
        operands[Role::Offsets] = self.offsets(inst)?;
        for (role, wanted) in [
            (Role::Lod, ImageOperands::Lod),
            (Role::Gradients, ImageOperands::Grad),
            (Role::Bias, ImageOperands::Bias),
            (Role::MinLod, ImageOperands::MinLod),
        ] {
            operands[role] = self.image_operand(inst, wanted, Scalar::F32)?;
        }
        if action != Action::Gather
            && operands[Role::Lod].is_empty()
            && operands[Role::Gradients].is_empty()
        {
            operands[Role::Gradients] = self
                .invocation
                .gradients(&operands[Role::Coordinates])
                .into();
        }
        Ok(operands)
    }

    /// An atomic works on bits, so it needs no routine.
    fn texel_pointer(&mut self, inst: &Inst, image: Image) -> Lowered<Pointer> {
        let (memory, global) = self.pointed_to(inst.value(0))?;
        let geometry = self.geometry(self.descriptors.handle_in(global, memory), image);
        let mut operands = self.integer_operands(inst, image)?;
        operands[Role::Sample].push(self.word(inst.value(2))?.convert(Scalar::U32));
        let place = operands.place(self.s);
        let location = geometry.locate(place);
        self.observe_texel(inst, location.exists, place.position);
        let terms = [(location.index(), image.texel.bytes())];
        let mut pointer = Pointer::to_scalar(Space::Shared, memory, 0, &terms, image.texel);
        if let Some((_, pointee)) = self.s.module().types.as_pointer(inst.ty) {
            pointer.placed = glisten_ir::layout::Placed::new(pointee);
        }
        Ok(pointer)
    }
}
