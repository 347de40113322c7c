//! Constructors.

use glisten_base::{Code, Span};
use glisten_ir::{ConstId, Number, Op, Scalar, Shape, SmallVec};

use super::Checker;
use crate::dialect::Gate;
use crate::numeric::{Ingredient, ingredients};
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn construct(&mut self, ty: Ty, args: &[ExprId], span: Span) -> ExprId {
        for &arg in args {
            self.require_readable(arg);
        }
        let is_special = |ty| matches!(ty, Ty::Opaque(_) | Ty::Reference(_) | Ty::Generic(_));
        match ty {
            _ if ty == Ty::Error || self.any_poisoned(args) => self.poison(span),
            _ if args.is_empty() => {
                self.fail(Code::Constructor, span, "a constructor needs arguments")
            }
            _ if self.options.combine_samplers
                && ty.image().is_some()
                && self.ty(args[0]).image().is_some() =>
            {
                args[0]
            }
            _ if is_special(ty) => self.construct_special(ty, args, span),
            Ty::Numeric(_) if args.iter().any(|&arg| is_special(self.ty(arg))) => {
                self.construct_special(ty, args, span)
            }
            Ty::Numeric(shape) => self.construct_numeric(shape, args, span),
            _ if self.program.types.has_opaque(ty) && !self.is_bindless() => self.fail(
                Code::Constructor,
                span,
                format!(
                    "`{}` holds an opaque type, and so has no constructor",
                    self.spell(ty)
                ),
            ),
            _ if !self.require_computable(ty, span) => self.poison(span),
            Ty::Array(_) => {
                self.require(&Gate::since(120, 300), span, "an array constructor");
                self.construct_parts(ty, args, span)
            }
            Ty::Struct(id) if !self.program.types.structs[id].is_block => {
                self.construct_parts(ty, args, span)
            }
            _ => self.fail(
                Code::Constructor,
                span,
                format!("`{}` has no constructor", self.spell(ty)),
            ),
        }
    }

    /// A composite from one argument for each part, as in an initializer list.
    pub(super) fn construct_parts(&mut self, mut ty: Ty, args: &[ExprId], span: Span) -> ExprId {
        if let Some(Array { element, length }) = self.program.types.as_array(ty) {
            let element = self.with_sizes_of(element, self.ty(args[0]));
            let length = length.unwrap_or_else(|| self.program.module.u32(args.len() as u32));
            ty = self.program.types.array(element, Some(length));
        }
        let wanted = match ty {
            Ty::Struct(id) => Some(self.program.types.structs[id].fields.len()),
            _ => self.program.element_count(ty).map(|count| count as usize),
        };
        if wanted != Some(args.len()) {
            let wanted = wanted.map_or("a number that depends on specialization".into(), |count| {
                count.to_string()
            });
            return self.fail(
                Code::Constructor,
                span,
                format!(
                    "`{}` takes {wanted} values, not {}",
                    self.spell(ty),
                    args.len()
                ),
            );
        }
        let coerce =
            |(index, &arg)| self.coerce(arg, self.program.types.part(ty, index).unwrap_or(ty));
        let args: Vec<ExprId> = args.iter().enumerate().map(coerce).collect();
        if self.any_poisoned(&args) {
            return self.poison(span);
        }
        let parts = args
            .iter()
            .map(|&arg| self.constant(arg))
            .collect::<Option<Vec<_>>>();
        let plain = self.program.plain(ty);
        let constant = parts.map(|parts| self.program.module.composite(plain, &parts));
        let list = self.program.add_list(&args);
        self.folded(constant, ExprKind::Construct(list), ty, span)
    }

    /// `ty`, with each array size that it leaves open taken from `model`.
    pub(super) fn with_sizes_of(&mut self, ty: Ty, model: Ty) -> Ty {
        let (Some(array), Some(model)) = (
            self.program.types.as_array(ty),
            self.program.types.as_array(model),
        ) else {
            return ty;
        };
        let element = self.with_sizes_of(array.element, model.element);
        self.program
            .types
            .array(element, array.length.or(model.length))
    }

    fn construct_numeric(&mut self, shape: Shape, args: &[ExprId], span: Span) -> ExprId {
        let Some(shapes) = args
            .iter()
            .map(|&arg| self.ty(arg).shape())
            .collect::<Option<SmallVec<[Shape; 4]>>>()
        else {
            return self.fail(
                Code::Constructor,
                span,
                format!(
                    "`{}` is made of scalars, vectors and matrices only",
                    self.spell(Ty::Numeric(shape))
                ),
            );
        };
        self.check_component_types(shape, &shapes, span);
        let given: u32 = shapes.iter().map(|shape| shape.components()).sum();
        let problem = match shapes[..] {
            [only] if only.with(shape.scalar) == shape => {
                let converted = self.cast(args[0], shape.scalar);
                // Even `float(x)` of a float is no l-value.
                let is_copy = converted == args[0] && self.constant(converted).is_none();
                return if is_copy {
                    self.add(ExprKind::Convert(converted), Ty::Numeric(shape), span)
                } else {
                    converted
                };
            }
            [only] if only.is_scalar() || (only.is_matrix() && shape.is_matrix()) => None,
            _ if shape.is_matrix() && shapes.iter().any(|shape| shape.is_matrix()) => {
                Some("a matrix argument must be the only one")
            }
            _ if given < shape.components() => Some("too few components"),
            [.., last] if given - last.components() >= shape.components() => {
                Some("too many arguments")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return self.fail(
                Code::Constructor,
                span,
                format!(
                    "cannot construct `{}`: {problem}",
                    self.spell(Ty::Numeric(shape))
                ),
            );
        }
        let widen = |(&arg, from): (&ExprId, &Shape)| {
            if self.program.is_storage_only(from.scalar) {
                self.cast(arg, shape.scalar)
            } else {
                arg
            }
        };
        let args: SmallVec<[ExprId; 4]> = args.iter().zip(&shapes).map(widen).collect();
        let consts: Option<SmallVec<[ConstId; 4]>> =
            args.iter().map(|&arg| self.constant(arg)).collect();
        let constant = consts.and_then(|consts| {
            let shapes: SmallVec<[Shape; 4]> = args
                .iter()
                .filter_map(|&arg| self.ty(arg).shape())
                .collect();
            self.compose_constants(shape, &consts, &shapes)
        });
        let list = self.program.add_list(&args);
        self.folded(
            constant,
            ExprKind::Construct(list),
            Ty::Numeric(shape),
            span,
        )
    }

    fn check_component_types(&mut self, shape: Shape, args: &[Shape], span: Span) {
        let is_special = |scalar: Scalar| scalar.encoding().is_some();
        for &arg in args {
            if shape.is_matrix() && arg.is_matrix() {
                self.require(
                    &Gate::since(120, 100),
                    span,
                    "constructing a matrix from a matrix",
                );
            }
            if [shape.scalar, arg.scalar].contains(&Scalar::Bool)
                && (is_special(shape.scalar) || is_special(arg.scalar))
            {
                self.error(
                    Code::Constructor,
                    span,
                    "this kind of float does not convert to or from `bool`",
                );
            }
        }
        // A type that may only be stored is made by conversion, never from parts.
        if self.program.is_storage_only(shape.scalar)
            && !matches!(args, [only] if only.with(shape.scalar) == shape)
        {
            self.require_arithmetic(shape.scalar, span);
        }
    }

    /// What a numeric constructor makes of constants with these shapes.
    pub(super) fn compose_constants(
        &mut self,
        shape: Shape,
        consts: &[ConstId],
        shapes: &[Shape],
    ) -> Option<ConstId> {
        let scalar = Shape::vector(shape.scalar, 1);
        let mut components = SmallVec::<[ConstId; 4]>::new();
        for ingredient in ingredients(shape, shapes) {
            components.push(match ingredient {
                Ingredient::Literal(value) => {
                    self.program.module.number(Number::int(shape.scalar, value))
                }
                Ingredient::Part { arg, path } => {
                    let from = scalar.with(shapes[arg].scalar);
                    let part = match path[..] {
                        [] => consts[arg],
                        _ => self.fold_constants(
                            Op::CompositeExtract,
                            from.ty(),
                            &[consts[arg]],
                            &path,
                        )?,
                    };
                    self.convert_constant(part, from, scalar)?
                }
            });
        }
        let module = &mut self.program.module;
        if shape.is_matrix() {
            components = components
                .chunks(shape.rows.into())
                .map(|column| module.composite(shape.element().ty(), column))
                .collect();
        }
        Some(if shape.is_scalar() {
            components[0]
        } else {
            module.composite(shape.ty(), &components)
        })
    }
}
