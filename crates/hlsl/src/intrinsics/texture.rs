//! Reading, writing and measuring textures, typed buffers and subpass inputs.

use glisten_caps::Stage;
use glisten_grammar::{Dim, ImageOperands, StorageClass};
use glisten_ir::{Operand, Scalar};

use super::*;
use crate::check::{Cast, Form, Texel};
use crate::predeclared::{self, Access, Texture};

/// The optional operands of an image instruction.
#[derive(Default)]
pub(super) struct Extras(Vec<(ImageOperands, Value)>);

impl Extras {
    pub fn add(&mut self, kind: ImageOperands, value: Value) {
        self.0.push((kind, value));
    }

    fn append_to(&self, args: &mut ir::Operands) {
        let mut sorted = self.0.clone();
        sorted.sort_by_key(|extra| extra.0.0);
        if !sorted.is_empty() {
            args.push(Operand::Literal(
                sorted.iter().fold(0, |mask, extra| mask | extra.0.0),
            ));
            args.extend(sorted.iter().map(|extra| Operand::Value(extra.1)));
        }
    }
}

impl Texture {
    /// How many coordinates name a place in one layer.
    pub(super) fn axes(self) -> u8 {
        match self.dim {
            Dim::D1 | Dim::Buffer => 1,
            Dim::D3 | Dim::Cube => 3,
            _ => 2,
        }
    }

    pub(super) fn coordinates(self) -> u8 {
        self.axes() + u8::from(self.is_arrayed)
    }

    pub(super) fn has_levels(self) -> bool {
        self.access == Access::Read
            && !self.is_multisampled
            && !matches!(self.dim, Dim::Buffer | Dim::SubpassData)
    }
}

/// The standard positions of 1, 2, 4, 8 and 16 samples, in sixteenths of a pixel from its centre. Those of `n` samples
/// start at index `n`.
#[rustfmt::skip]
static SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0], [0, 0], [4, 4], [-4, -4], [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

impl Checker<'_> {
    fn texture_of(&self, term: &Term) -> Option<(Texture, Ty)> {
        let instance = self.types.as_object(term.ty)?;
        let ObjectKind::Texture(texture) = instance.class.kind else {
            return None;
        };
        Some((texture, instance.element))
    }

    /// For a combined sampler, its image.
    pub(super) fn load_descriptor(&mut self, resource: &Term) -> Checked<Value> {
        let whole = self.load_whole_descriptor(resource)?;
        Ok(match self.b.module.types.kind(self.b.type_of(whole)) {
            ir::TypeKind::SampledImage(image) => self.b.op(Op::Image, image, &[whole]),
            _ => whole,
        })
    }

    pub fn load_whole_descriptor(&mut self, resource: &Term) -> Checked<Value> {
        let pointer = self.descriptor(resource)?;
        Ok(self.b.load(pointer))
    }

    /// Four components of what an image holds.
    pub(super) fn texel_vector(&self, image: Value) -> ir::Type {
        ir::Type::vector(
            self.b
                .module
                .types
                .as_image(self.b.type_of(image))
                .expect("it is an image")
                .texel,
            4,
        )
    }

    /// `texture.mips` and `texture.sample`.
    pub fn texture_levels(&mut self, object: &Term, member: &str) -> Option<Term> {
        let (texture, _) = self.texture_of(object)?;
        if !(member == "mips" && texture.has_levels()
            || member == "sample" && texture.is_multisampled)
        {
            return None;
        }
        let texel = Texel {
            texture: object.clone(),
            coordinate: None,
            level: None,
        };
        Some(Term::new(
            self.types.object(&predeclared::LEVELS, Ty::Void, 0),
            Form::Texel(Box::new(texel)),
            object.span,
        ))
    }

    pub(super) fn subscript_texture(
        &mut self,
        object: &Term,
        index: &Term,
        span: Span,
    ) -> Checked<Term> {
        let kind = self.types.object_kind(object.ty);
        let mut texel = match &object.form {
            Form::Texel(texel) => texel.clone(),
            _ => Box::new(Texel {
                texture: self.loaded(object)?,
                coordinate: None,
                level: None,
            }),
        };
        if kind == Some(ObjectKind::Levels) {
            texel.level = Some(self.implicit(index, Base::Uint.vector(1))?);
            return Ok(Term::new(
                self.types.object(&predeclared::LEVEL, Ty::Void, 0),
                Form::Texel(texel),
                span,
            ));
        }
        let Some((texture, ty)) = self
            .texture_of(&texel.texture)
            .filter(|found| !matches!(found.0.dim, Dim::Cube | Dim::SubpassData))
        else {
            return self.fail(
                Code::Index,
                span,
                format!("`{}` cannot be indexed", self.spell(object.ty)),
            );
        };
        texel.coordinate = Some(self.implicit(index, Base::Int.vector(texture.coordinates()))?);
        Ok(Term {
            ty,
            form: Form::Texel(texel),
            is_writable: texture.access != Access::Read,
            span,
        })
    }

    /// The image, the coordinate and the further operands that name a texel.
    fn locate(&mut self, texel: &Texel) -> Checked<(Value, Value, Extras)> {
        let (Some((texture, _)), Some(coordinate)) =
            (self.texture_of(&texel.texture), texel.coordinate)
        else {
            return self.fail(Code::Index, texel.texture.span, "this needs two indices");
        };
        let image = self.load_descriptor(&texel.texture)?;
        let level = texel.level.unwrap_or_else(|| self.uint(0));
        let mut extras = Extras::default();
        if texture.is_multisampled {
            extras.add(ImageOperands::Sample, level);
        } else if texture.has_levels() {
            extras.add(ImageOperands::Lod, level);
        }
        Ok((image, coordinate, extras))
    }

    pub fn read_texel(&mut self, texel: &Texel, status: Option<&Term>) -> Checked<Value> {
        let (image, coordinate, extras) = self.locate(texel)?;
        let (texture, ty) = self
            .texture_of(&texel.texture)
            .expect("the texel was located");
        let is_fetched = texture.access == Access::Read && texture.dim != Dim::SubpassData;
        let ops = if is_fetched {
            [Op::ImageFetch, Op::ImageSparseFetch]
        } else {
            [Op::ImageRead, Op::ImageSparseRead]
        };
        let raw = self.image_op(
            ops,
            self.texel_vector(image),
            &[image, coordinate],
            &extras,
            status,
        )?;
        self.typed_texel(raw, ty)
    }

    /// An image instruction, in its sparse form if a status is asked for.
    pub(super) fn image_op(
        &mut self,
        ops: [Op; 2],
        ty: ir::Type,
        values: &[Value],
        extras: &Extras,
        status: Option<&Term>,
    ) -> Checked<Value> {
        let mut args = ir::operands(values);
        extras.append_to(&mut args);
        let Some(status) = status else {
            return Ok(self.b.inst(ops[0], ty, args));
        };
        if self
            .types
            .numeric(status.ty)
            .is_none_or(|own| !own.base.is_integer())
        {
            return self.fail(
                Code::Argument,
                status.span,
                "this argument receives the status, and so must be a `uint`",
            );
        }
        let pair = self.b.module.types.tuple(&[ir::Type::U32, ty]);
        let both = self.b.inst(ops[1], pair, args);
        let code = self.extract(both, 0);
        self.put(status, Base::Uint.vector(1), code)?;
        Ok(self.extract(both, 1))
    }

    /// The first components of what an image yields, in the type of its texels.
    pub(super) fn typed_texel(&mut self, raw: Value, ty: Ty) -> Checked<Value> {
        let vector = self.texel_base(ty).vector(self.types.leaf_count(ty) as u8);
        let used = self.shuffle(
            raw,
            Shape::Vector(4),
            &[0, 1, 2, 3][..vector.count().into()],
        );
        let converted = self.convert_scalars(used, vector.base.scalar());
        self.convert(
            &Term::value(vector.ty(), converted, self.b.span),
            ty,
            Cast::Explicit,
        )
    }

    pub fn write_texel(&mut self, texel: &Texel, value: Value) -> Checked<()> {
        let (image, coordinate, extras) = self.locate(texel)?;
        let ty = self.texel_vector(image);
        let mut scalars = self.scalars(value);
        // The image's format may have more channels than the shader names.
        scalars.resize(4, self.filled(self.b.type_of(scalars[0]), 0.0));
        let own = self.vector(&scalars);
        let texel = self.convert_scalars(own, ty.component().expect("it is a vector"));
        self.image_op(
            [Op::ImageWrite; 2],
            ir::Type::VOID,
            &[image, coordinate, texel],
            &extras,
            None,
        )
        .map(drop)
    }

    pub(super) fn texel_pointer(&mut self, texel: &Texel, ty: Numeric) -> Checked<Value> {
        let image = self.descriptor(&texel.texture)?;
        let sample = texel.level.unwrap_or_else(|| self.uint(0));
        let pointer = self.b.module.types.pointer(StorageClass::Image, ty.row());
        Ok(self.b.op(
            Op::ImageTexelPointer,
            pointer,
            &[
                image,
                texel.coordinate.expect("a texel has a coordinate"),
                sample,
            ],
        ))
    }

    pub(super) fn texture_method(
        &mut self,
        object: &Term,
        texture: Texture,
        given: &Arguments,
    ) -> Checked<Option<Term>> {
        let (_, element) = self.texture_of(object).expect("the object is a texture");
        let value = match given.name {
            "SubpassLoad" if texture.dim == Dim::SubpassData => {
                let call = self.fit(
                    if texture.is_multisampled { "i" } else { "" },
                    Class::Any,
                    given,
                )?;
                self.require_stage(&[Stage::Fragment], "a subpass input", given.span)?;
                let here = self.filled(Base::Int.vector(2).row(), 0.0);
                self.read_texel(
                    &Texel {
                        texture: object.clone(),
                        coordinate: Some(here),
                        level: call.values.first().copied(),
                    },
                    None,
                )?
            }
            _ if texture.dim == Dim::SubpassData => return Ok(None),
            "Load" if texture.dim != Dim::Cube => self.load_texel(object, texture, given)?,
            "Store" if self.is_slang() && texture.access != Access::Read => {
                let [place, value] = given.terms else {
                    return self.no_overload(given);
                };
                let texel = self.subscript_texture(object, place, given.span)?;
                self.assign(&texel, value)?;
                return Ok(Some(Term::void(given.span)));
            }
            "GetDimensions" => return self.dimensions(object, texture, given).map(Some),
            "GetSamplePosition" if texture.is_multisampled => {
                return self.sample_position(object, given).map(Some);
            }
            _ if texture.has_levels() => {
                return self.sampling_method(object, texture, element, given);
            }
            _ => return Ok(None),
        };
        Ok(Some(Term::value(element, value, given.span)))
    }

    fn load_texel(&mut self, object: &Term, texture: Texture, given: &Arguments) -> Checked<Value> {
        let mut terms = given.terms.iter();
        let Some(place) = terms.next() else {
            return self.no_overload(given);
        };
        let count = texture.coordinates();
        let whole = Base::Int.vector(count + u8::from(texture.has_levels()));
        let place = self.implicit(place, whole)?;
        let mut coordinate = self.shuffle(place, whole.shape, &[0, 1, 2, 3][..count.into()]);
        let mut level = texture
            .has_levels()
            .then(|| self.extract(place, count.into()));
        if texture.is_multisampled {
            let Some(sample) = terms.next() else {
                return self.no_overload(given);
            };
            level = Some(self.implicit(sample, Base::Int.vector(1))?);
        }
        if texture.access == Access::Read
            && texture.dim != Dim::Buffer
            && let Some(offset) = terms.next()
        {
            let offset = self.implicit(offset, Base::Int.vector(texture.axes()))?;
            let mut parts = self.parts(offset);
            parts.resize(count.into(), self.b.module.i32(0).into());
            let offset = self.vector(&parts);
            coordinate = self.alike(Op::IAdd, &[coordinate, offset]);
        }
        let status = terms.next();
        if terms.next().is_some() {
            return self.no_overload(given);
        }
        self.read_texel(
            &Texel {
                texture: object.clone(),
                coordinate: Some(coordinate),
                level,
            },
            status,
        )
    }

    /// The arguments are the sizes, after a level and before the count of levels, or before the count of samples.
    fn dimensions(&mut self, object: &Term, texture: Texture, given: &Arguments) -> Checked<Term> {
        let count = texture.coordinates() - u8::from(texture.dim == Dim::Cube);
        let ty = Base::Uint.vector(count).row();
        let image = self.load_descriptor(object)?;
        let mut places = given.terms;
        let mut last = texture.is_multisampled.then_some(Op::ImageQuerySamples);
        let sizes = if texture.has_levels() {
            let mut level = self.uint(0);
            if places.len() == usize::from(count) + 2 {
                level = self.implicit(&places[0], Base::Uint.vector(1))?;
                places = &places[1..];
                last = Some(Op::ImageQueryLevels);
            }
            self.b.op(Op::ImageQuerySizeLod, ty, &[image, level])
        } else {
            self.b.op(Op::ImageQuerySize, ty, &[image])
        };
        let mut answers = self.parts(sizes);
        answers.extend(last.map(|op| self.b.op(op, ir::Type::U32, &[image])));
        if answers.len() != places.len() {
            return self.no_overload(given);
        }
        for (place, answer) in places.iter().zip(answers) {
            self.put(place, Base::Uint.vector(1), answer)?;
        }
        Ok(Term::void(given.span))
    }

    fn sample_position(&mut self, object: &Term, given: &Arguments) -> Checked<Term> {
        let call = self.fit("u", Class::Any, given)?;
        let image = self.load_descriptor(object)?;
        let count = self.b.op(Op::ImageQuerySamples, ir::Type::U32, &[image]);
        let is_there = self.compare(Op::ULessThan, call.values[0], count);
        let is_standard = self.compare_with(Op::ULessThanEqual, count, 16.0);
        let is_known = self.alike(Op::LogicalAnd, &[is_there, is_standard]);
        let place = self.alike(Op::IAdd, &[count, call.values[0]]);
        let zero = self.uint(0);
        let index = self.select(is_known, place, zero);
        let ty = self.types.array(Base::Float.vector(2).ty(), Some(32));
        let lowered = self.lower(ty);
        let numbers = SAMPLE_POSITIONS.as_flattened().iter();
        let scalars: Vec<Value> = numbers
            .map(|&number| self.filled(ir::Type::scalar(Scalar::F32), f64::from(number) / 16.0))
            .collect();
        let table = self.assemble(lowered, &mut scalars.into_iter());
        self.element(&Term::value(ty, table, given.span), index)
    }
}
