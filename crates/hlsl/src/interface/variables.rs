//! Makes the variable of each varying, once the whole signature is known, and decorates it.

use super::semantics::*;
use super::signature::{Found, Item, Signature, class_at};
use super::*;
use crate::syntax::Modifier;

impl<'a> Checker<'a> {
    pub(super) fn complete_signature(&mut self, signature: &mut Signature<'a>) -> Checked<()> {
        let mut outcome = Ok(());
        for class in [StorageClass::Input, StorageClass::Output] {
            outcome = outcome.and(self.assign_locations(signature, class));
        }
        for found in &signature.found {
            self.b.span = found.item.span;
            let leaf = match found.system {
                Some(system) => self.system_leaf(system, found, &signature.found),
                None => self.plain_leaf(found),
            };
            let Ok(leaf) = leaf.and_then(|leaf| self.decorate(leaf.global, found).and(Ok(leaf)))
            else {
                outcome = Err(crate::Reported);
                continue;
            };
            for &mode in found.system.map_or(&[][..], |system| system.modes) {
                signature.modes.add(mode, &[]);
            }
            self.interface.varyings[found.id] = Varying::Leaf(leaf);
            signature.variables.push(leaf.global);
        }
        outcome
    }

    fn for_each_vertex(&mut self, ty: Ty, item: &Item) -> ir::Type {
        let whole = item
            .count
            .map_or(ty, |count| self.types.array(ty, Some(count)));
        self.lower(whole)
    }

    fn plain_leaf(&mut self, found: &Found<'a>) -> Checked<Leaf> {
        let item = &found.item;
        let class = class_at(item.point);
        if self.types.is_open_array(item.ty) {
            return self.fail(
                Code::ArraySize,
                item.span,
                "an array that passes between stages needs a length",
            );
        }
        let stored = self.without_bools(item.ty);
        let ty = self.for_each_vertex(stored, item);
        let side = if class == StorageClass::Input {
            "in"
        } else {
            "out"
        };
        let name = self
            .b
            .module
            .names
            .intern(&format!("{side}.var.{}", found.text));
        let global = self.add_global(class, ty, Some(name), item.span);
        let index = self.attribute_number(item.attributes, "vk::index")?;
        let is_relaxed = self.is_relaxed(item.ty);
        let decorations = &mut self.b.module.globals[global].decorations;
        for (kind, number) in [
            (Decoration::Location, found.location),
            (Decoration::Index, index),
            (
                Decoration::Stream,
                (found.stream > 0).then_some(found.stream),
            ),
        ] {
            if let Some(number) = number {
                decorations.add(kind, &[number]);
            }
        }
        if is_relaxed {
            decorations.add(Decoration::RelaxedPrecision, &[]);
        }
        Ok(Leaf {
            global,
            storage: if found.is_transposed {
                Storage::Transposed(item.ty)
            } else {
                Storage::AsDeclared
            },
            adjusted: None,
        })
    }

    fn system_leaf(
        &mut self,
        system: &SystemValue,
        found: &Found<'a>,
        all: &[Found<'a>],
    ) -> Checked<Leaf> {
        let item = &found.item;
        let class = class_at(item.point);
        let scalars = self.types.leaf_count(item.ty);
        let declared = self.types.numeric(self.types.without_arrays(item.ty));
        let is_array = matches!(item.ty, Ty::Array(_));
        let mut built_in = system.built_in;
        let (stored, storage, fits) = match system.holds {
            Holds::One(base, shape) => {
                let stored = base.shaped(shape);
                let fits = declared.is_some_and(|own| match built_in {
                    BuiltIn::Position if !self.is_slang() => {
                        own.shape == shape && own.base.scalar() == base.scalar()
                    }
                    BuiltIn::FullyCoveredEXT => own.base == Base::Uint,
                    _ => own.shape.as_grid().is_none() && own.count() <= stored.count(),
                });
                let is_same = declared.is_some_and(|own| own.row() == stored.row());
                let is_adjusted = matches!(
                    built_in,
                    BuiltIn::FragCoord | BuiltIn::InstanceIndex | BuiltIn::VertexIndex
                );
                (
                    stored.ty(),
                    if is_same && !is_adjusted {
                        Storage::AsDeclared
                    } else {
                        Storage::Converted(stored)
                    },
                    fits && !is_array,
                )
            }
            Holds::Integer => (Ty::UINT, Storage::Converted(Base::Uint.vector(1)), true),
            Holds::Array(base, length) => (
                self.types.array(base.ty(), Some(length)),
                Storage::Elements(0),
                declared.is_some() && scalars <= length,
            ),
            Holds::Distances => {
                let together = all.iter().filter(|other| {
                    other.item.point == item.point
                        && other.system.is_some_and(|other| other.built_in == built_in)
                });
                let count = |other: &Found| self.types.leaf_count(other.item.ty).min(1 << 16);
                let first = together
                    .clone()
                    .filter(|other| other.index < found.index)
                    .map(count)
                    .sum();
                let length = together.map(count).sum();
                (
                    self.types.array(Ty::FLOAT, Some(length)),
                    Storage::Elements(first),
                    declared.is_some_and(|own| own.base.is_float()) && scalars <= 32,
                )
            }
        };
        if !fits {
            return self.fail(
                Code::TypeMismatch,
                found.span,
                format!(
                    "`{}` cannot have the type `{}`",
                    found.text,
                    self.spell(item.ty)
                ),
            );
        }
        if built_in == BuiltIn::BaryCoordKHR && item.modifiers.has(Modifier::NoPerspective) {
            built_in = BuiltIn::BaryCoordNoPerspKHR;
        }
        let is_adjusted = match built_in {
            BuiltIn::FragCoord => self.options.inverts_w,
            BuiltIn::InstanceIndex | BuiltIn::VertexIndex if self.is_slang() => {
                !system.name.starts_with("Vulkan")
            }
            BuiltIn::InstanceIndex => self.options.subtracts_base_instance,
            BuiltIn::VertexIndex => self.options.subtracts_base_vertex,
            _ => false,
        };
        let ty = self.for_each_vertex(stored, item);
        let global = self.built_in_variable(built_in, class, ty);
        Ok(Leaf {
            global,
            storage,
            adjusted: is_adjusted.then_some(built_in),
        })
    }

    fn decorate(&mut self, global: GlobalId, found: &Found<'a>) -> Checked<()> {
        let item = &found.item;
        let mut decorations = self.inline_decorations(item.attributes)?;
        self.note_extensions(item.attributes)?;
        let is_level = found.system.is_some_and(|system| {
            matches!(
                system.built_in,
                BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter
            )
        });
        if item.point & (PATCH_OUT | DS_IN) != 0 && (found.system.is_none() || is_level) {
            decorations.add(Decoration::Patch, &[]);
        }
        if item.point == MS_PRIMITIVE_OUT {
            decorations.add(Decoration::PerPrimitiveEXT, &[]);
        }
        if item.point & (PS_IN | VS_OUT | MS_VERTEX_OUT) != 0 {
            self.add_interpolation(found, &mut decorations)?;
        }
        if self.options.reflects {
            let text = ir::Operand::Text(self.b.module.names.intern(&found.text));
            decorations.0.push(ir::Attribute {
                kind: Decoration::UserSemantic,
                args: ir::smallvec![text],
            });
        }
        let own = &mut self.b.module.globals[global].decorations;
        for decoration in decorations.0 {
            if !own.has(decoration.kind) {
                own.0.push(decoration);
            }
        }
        Ok(())
    }

    fn add_interpolation(
        &mut self,
        found: &Found<'a>,
        decorations: &mut ir::Decorations,
    ) -> Checked<()> {
        let item = &found.item;
        let modifiers = item.modifiers;
        let is_discrete = |ty| {
            self.types
                .numeric(ty)
                .is_some_and(|numeric| !numeric.base.is_float())
        };
        let must_be_flat = if item.point == PS_IN {
            self.types.holds(item.ty, &|leaf| {
                is_discrete(leaf)
                    || self
                        .types
                        .numeric(leaf)
                        .is_some_and(|numeric| numeric.base == Base::Double)
            })
        } else {
            // It means nothing on an output. This is where DXC puts it.
            is_discrete(item.ty)
                && !self.is_slang()
                && !modifiers.has(Modifier::Out)
                && !modifiers.has(Modifier::InOut)
        };
        let kinds = [
            (Modifier::Centroid, Decoration::Centroid),
            (Modifier::Sample, Decoration::Sample),
            (Modifier::NoPerspective, Decoration::NoPerspective),
        ];
        if must_be_flat
            && (modifiers.has(Modifier::Linear) || kinds.iter().any(|kind| modifiers.has(kind.0)))
        {
            return self.fail(
                Code::Qualifier,
                item.span,
                format!("a `{}` cannot be interpolated", self.spell(item.ty)),
            );
        }
        if found.system.is_none() && (must_be_flat || modifiers.has(Modifier::NoInterpolation)) {
            decorations.add(Decoration::Flat, &[]);
        }
        let is_barycentric = found
            .system
            .is_some_and(|system| system.built_in == BuiltIn::BaryCoordKHR);
        for (modifier, decoration) in kinds {
            if modifiers.has(modifier) && !(is_barycentric && modifier == Modifier::NoPerspective) {
                decorations.add(decoration, &[]);
            }
        }
        Ok(())
    }

    /// The indices of a mesh shader's primitives, each of which has some corners.
    pub(super) fn add_indices(
        &mut self,
        signature: &mut Signature<'a>,
        corners: u8,
        count: u32,
    ) -> VaryingId {
        let (built_in, ty, storage) = if self.options.mesh_shading == crate::Vendor::Nvidia {
            (
                BuiltIn::PrimitiveIndicesNV,
                self.types
                    .array(Ty::UINT, Some(count.saturating_mul(corners.into()))),
                Storage::Flat,
            )
        } else {
            let built_ins = [
                BuiltIn::PrimitivePointIndicesEXT,
                BuiltIn::PrimitiveLineIndicesEXT,
                BuiltIn::PrimitiveTriangleIndicesEXT,
            ];
            (
                built_ins[usize::from(corners) - 1],
                self.types
                    .array(Base::Uint.vector(corners).ty(), Some(count)),
                Storage::AsDeclared,
            )
        };
        let lowered = self.lower(ty);
        let global = self.built_in_variable(built_in, StorageClass::Output, lowered);
        signature.variables.push(global);
        self.interface.varyings.push(Varying::Leaf(Leaf {
            global,
            storage,
            adjusted: None,
        }))
    }
}
