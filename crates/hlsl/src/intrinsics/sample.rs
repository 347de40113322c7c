//! The methods of textures that take a sampler.

use glisten_grammar::{Dim, ImageOperands};

use super::texture::Extras;
use super::*;
use crate::predeclared::Texture;

/// How a method finds its level of detail.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Implicit,
    Biased,
    Given,
    Zero,
    FromGradients,
}

/// A call after its sampler, its coordinate and any value to compare with.
struct Lookup<'c> {
    given: &'c Arguments<'c>,
    texture: Texture,
    /// The sampled image, the coordinate, and that value.
    operands: Vec<Value>,
    rest: std::slice::Iter<'c, Term>,
}

impl Checker<'_> {
    pub(super) fn sampling_method(
        &mut self,
        object: &Term,
        texture: Texture,
        element: Ty,
        given: &Arguments,
    ) -> Checked<Option<Term>> {
        let (stem, compares, suffix) = match given.name.split_once("Cmp") {
            Some((stem, suffix)) => (stem, true, suffix),
            None => {
                let (stem, suffix) = given.name.split_at(given.name.len().min("Sample".len()));
                (stem, false, suffix)
            }
        };
        let level = match suffix {
            "" => Some(Level::Implicit),
            "Bias" => Some(Level::Biased),
            "Level" => Some(Level::Given),
            "LevelZero" if compares => Some(Level::Zero),
            "Grad" => Some(Level::FromGradients),
            _ => None,
        };
        let channel = ["Red", "Green", "Blue", "Alpha"]
            .iter()
            .position(|&name| name == suffix)
            .or(suffix.is_empty().then_some(0));
        match (stem, level, channel) {
            ("Sample", Some(level), _) => {
                let lookup =
                    self.begin_lookup(object, texture, texture.coordinates(), compares, given)?;
                self.sample(lookup, level, element).map(Some)
            }
            ("Gather", _, Some(1..)) if compares => self.lacking(given),
            ("Gather", _, Some(channel)) if matches!(texture.dim, Dim::D2 | Dim::Cube) => {
                let lookup =
                    self.begin_lookup(object, texture, texture.coordinates(), compares, given)?;
                self.gather(lookup, channel as u32, element).map(Some)
            }
            _ if matches!(
                given.name,
                "CalculateLevelOfDetail" | "CalculateLevelOfDetailUnclamped"
            ) =>
            {
                self.fit(
                    if texture.is_combined { "*" } else { "**" },
                    Class::Any,
                    given,
                )?;
                self.require_derivatives(given)?;
                let lookup = self.begin_lookup(object, texture, texture.axes(), false, given)?;
                let levels = self.b.op(
                    Op::ImageQueryLod,
                    Base::Float.vector(2).row(),
                    &lookup.operands,
                );
                Ok(Some(Term::value(
                    Ty::FLOAT,
                    self.extract(levels, given.name.ends_with("Unclamped").into()),
                    given.span,
                )))
            }
            _ => Ok(None),
        }
    }

    fn begin_lookup<'c>(
        &mut self,
        object: &Term,
        texture: Texture,
        coordinates: u8,
        compares: bool,
        given: &'c Arguments,
    ) -> Checked<Lookup<'c>> {
        let samplers = usize::from(!texture.is_combined);
        let Some((first, rest)) = given
            .terms
            .split_at_checked(samplers + 1 + usize::from(compares))
        else {
            return self.no_overload(given);
        };
        let mut operands = vec![self.implicit(&first[samplers], Base::Float.vector(coordinates))?];
        if compares {
            operands.push(self.implicit(&first[samplers + 1], Base::Float.vector(1))?);
        }
        let sampled = if texture.is_combined {
            self.load_whole_descriptor(object)?
        } else {
            self.combine(object, &first[0], given)?
        };
        operands.insert(0, sampled);
        Ok(Lookup {
            given,
            texture,
            operands,
            rest: rest.iter(),
        })
    }

    fn combine(&mut self, texture: &Term, sampler: &Term, given: &Arguments) -> Checked<Value> {
        let mut sampler = sampler.clone();
        let is_indirect = self.types.object_kind(sampler.ty) == Some(ObjectKind::HeapElement)
            || (self.is_slang() && matches!(sampler.ty, Ty::Struct(_)));
        if is_indirect
            && let Some(crate::predeclared::Generic::Object(class)) =
                crate::predeclared::generic("SamplerState")
        {
            let ty = self.types.object(class, Ty::Void, 0);
            sampler = self.converted(&sampler, ty)?;
        }
        if !self
            .types
            .object_kind(sampler.ty)
            .is_some_and(ObjectKind::is_sampler)
        {
            return self.no_overload(given);
        }
        let halves = [
            self.load_descriptor(texture)?,
            self.load_descriptor(&sampler)?,
        ];
        let ty = self
            .b
            .module
            .types
            .intern(ir::TypeKind::SampledImage(self.b.type_of(halves[0])));
        Ok(self.b.op(Op::SampledImage, ty, &halves))
    }

    fn next_floats(&mut self, lookup: &mut Lookup, count: u8) -> Checked<Value> {
        match lookup.rest.next() {
            Some(term) => self.implicit(term, Base::Float.vector(count)),
            None => self.no_overload(lookup.given),
        }
    }

    /// An offset that is not constant yet may become so once calls are inlined.
    fn add_offset(&mut self, extras: &mut Extras, offset: Value) {
        let is_zero = offset == self.filled(self.b.type_of(offset), 0.0);
        if !is_zero {
            extras.add(
                if offset.as_const().is_some() {
                    ImageOperands::ConstOffset
                } else {
                    ImageOperands::Offset
                },
                offset,
            );
        }
    }

    /// The last argument, which is optional.
    fn status<'c>(&mut self, lookup: &mut Lookup<'c>) -> Checked<Option<&'c Term>> {
        if lookup.rest.len() > 1 {
            self.no_overload(lookup.given)
        } else {
            Ok(lookup.rest.next())
        }
    }

    fn sample(&mut self, mut lookup: Lookup, level: Level, element: Ty) -> Checked<Term> {
        let texture = lookup.texture;
        let mut extras = Extras::default();
        match level {
            Level::Implicit => {}
            Level::Biased => extras.add(ImageOperands::Bias, self.next_floats(&mut lookup, 1)?),
            Level::Given => extras.add(ImageOperands::Lod, self.next_floats(&mut lookup, 1)?),
            Level::Zero => extras.add(ImageOperands::Lod, self.filled(ir::Type::F32, 0.0)),
            Level::FromGradients => {
                extras.add(
                    ImageOperands::Grad,
                    self.next_floats(&mut lookup, texture.axes())?,
                );
                extras.add(
                    ImageOperands::Grad,
                    self.next_floats(&mut lookup, texture.axes())?,
                );
            }
        }
        if texture.dim != Dim::Cube
            && let Some(offset) = lookup.rest.next()
        {
            let offset = self.implicit(offset, Base::Int.vector(texture.axes()))?;
            self.add_offset(&mut extras, offset);
        }
        if !matches!(level, Level::Given | Level::Zero) && lookup.rest.len() > 0 {
            extras.add(ImageOperands::MinLod, self.next_floats(&mut lookup, 1)?);
        }
        let status = self.status(&mut lookup)?;
        let is_implicit = matches!(level, Level::Implicit | Level::Biased);
        if is_implicit {
            self.require_derivatives(lookup.given)?;
        }
        let compares = lookup.operands.len() == 3;
        let ops = match (compares, is_implicit) {
            (false, true) => [Op::ImageSampleImplicitLod, Op::ImageSparseSampleImplicitLod],
            (false, false) => [Op::ImageSampleExplicitLod, Op::ImageSparseSampleExplicitLod],
            (true, true) => [
                Op::ImageSampleDrefImplicitLod,
                Op::ImageSparseSampleDrefImplicitLod,
            ],
            (true, false) => [
                Op::ImageSampleDrefExplicitLod,
                Op::ImageSparseSampleDrefExplicitLod,
            ],
        };
        let span = lookup.given.span;
        let four = self.texel_vector(lookup.operands[0]);
        if compares {
            if four.component() != Some(ir::Scalar::F32) {
                return self.fail(
                    Code::TypeMismatch,
                    span,
                    "only a texture of floats can be compared with",
                );
            }
            return Ok(Term::value(
                Ty::FLOAT,
                self.image_op(ops, ir::Type::F32, &lookup.operands, &extras, status)?,
                span,
            ));
        }
        let raw = self.image_op(ops, four, &lookup.operands, &extras, status)?;
        Ok(Term::value(element, self.typed_texel(raw, element)?, span))
    }

    fn gather(&mut self, mut lookup: Lookup, channel: u32, element: Ty) -> Checked<Term> {
        let mut ops = [Op::ImageDrefGather, Op::ImageSparseDrefGather];
        if lookup.operands.len() == 2 {
            ops = [Op::ImageGather, Op::ImageSparseGather];
            lookup.operands.push(self.uint(channel));
        }
        let count = if lookup.texture.dim == Dim::Cube {
            0
        } else if lookup.rest.len() >= 4 {
            4
        } else {
            1
        };
        let pair = Base::Int.vector(2);
        let offsets = lookup
            .rest
            .by_ref()
            .take(count)
            .map(|term| self.implicit(term, pair))
            .collect::<Checked<Vec<Value>>>()?;
        let status = self.status(&mut lookup)?;
        let four = self.texel_vector(lookup.operands[0]);
        let mut extras = Extras::default();
        let raw = if offsets.len() == 4 && offsets.iter().any(|offset| offset.as_const().is_none())
        {
            // Only one offset at a time can be computed. As with constant ones, each picks the texel at its own corner.
            let mut corners = Vec::new();
            for (index, &offset) in (0..).zip(&offsets) {
                let mut extras = Extras::default();
                self.add_offset(&mut extras, offset);
                let texels = self.image_op(ops, four, &lookup.operands, &extras, status)?;
                corners.push(self.extract(texels, index));
            }
            self.vector(&corners)
        } else {
            if let [offset] = offsets[..] {
                self.add_offset(&mut extras, offset);
            } else if !offsets.is_empty() {
                let ty = array_type(self.b.module, pair.row(), Some(4), None);
                extras.add(ImageOperands::ConstOffsets, self.construct(ty, &offsets));
            }
            self.image_op(ops, four, &lookup.operands, &extras, status)?
        };
        let base = self.texel_base(element);
        Ok(Term::value(
            base.vector(4).ty(),
            self.convert_scalars(raw, base.scalar()),
            lookup.given.span,
        ))
    }
}
