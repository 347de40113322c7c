//! Finds the varyings of an entry point, and gives them variables and locations as DXC does.

use glisten_base::HashSet;

use super::semantics::*;
use super::*;
use crate::syntax::{Attribute, Major, Modifier, Modifiers, Name};

/// A parameter, a result or a member, with what it has from the struct that holds it.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub ty: Ty,
    pub major: Major,
    pub semantic: Option<Name>,
    pub attributes: &'a [Attribute],
    pub modifiers: Modifiers,
    pub span: Span,
    pub point: Points,
    /// How many vertices or primitives have it, where it is one of several.
    pub count: Option<u32>,
}

/// A semantic, which the members of a struct share by counting its index up.
#[derive(Clone, Copy)]
struct Semantic<'a> {
    name: &'a str,
    index: u32,
    span: Span,
}

struct Found<'a> {
    id: VaryingId,
    /// Its type is that of the variable.
    item: Item<'a>,
    is_transposed: bool,
    /// As it was written, or made by counting.
    text: String,
    index: u32,
    /// Of the semantic.
    span: Span,
    system: Option<&'static SystemValue>,
    location: Option<u32>,
    stream: u32,
}

#[derive(Default)]
pub(super) struct Signature<'a> {
    found: Vec<Found<'a>>,
    /// With their indices and streams.
    semantics: HashSet<(Points, String, [u32; 2])>,
    /// The variables of all its varyings.
    pub variables: Vec<GlobalId>,
    pub modes: ir::Attributes<ExecutionMode>,
    /// The stream of a geometry shader whose outputs are being added.
    pub stream: u32,
}

impl Signature<'_> {
    pub fn has(&self, built_in: BuiltIn) -> bool {
        self.found.iter().any(|found| {
            found
                .system
                .is_some_and(|system| system.built_in == built_in)
        })
    }
}

fn class_at(point: Points) -> StorageClass {
    if point & INPUTS != 0 {
        StorageClass::Input
    } else {
        StorageClass::Output
    }
}

impl<'a> Checker<'a> {
    pub(super) fn add_varying(
        &mut self,
        signature: &mut Signature<'a>,
        item: Item<'a>,
    ) -> Checked<VaryingId> {
        self.require_data(item.ty, item.span)?;
        let all = self.types.array(item.ty, item.count.or(Some(1)));
        self.require_few_scalars(all, item.span)?;
        self.add_varying_under(signature, item, &mut None)
    }

    /// A semantic on a struct overrides those of its members.
    fn add_varying_under(
        &mut self,
        signature: &mut Signature<'a>,
        item: Item<'a>,
        inherited: &mut Option<Semantic<'a>>,
    ) -> Checked<VaryingId> {
        let written = match (item.semantic, &inherited) {
            (Some(name), None) => Some(self.text(name.symbol)),
            _ => None,
        };
        let mut own = written.map(|text| {
            let name = text.trim_end_matches(|last: char| last.is_ascii_digit());
            Semantic {
                name,
                index: text[name.len()..].parse().unwrap_or(0),
                span: item.semantic.map_or(item.span, |name| name.span),
            }
        });
        let semantic = if inherited.is_some() {
            inherited
        } else {
            &mut own
        };
        if self.is_slang() && self.types.leaf_count(item.ty) == 0 {
            return Ok(self.interface.varyings.push(Varying::Empty));
        }
        if let Ty::Struct(id) = item.ty {
            let mut members = Vec::new();
            for member in self.types.structs[id].members.clone() {
                let span = member.name.map_or(item.span, |name| name.span);
                let modifiers = item
                    .modifiers
                    .union(member.modifiers)
                    .without(Modifier::Out)
                    .without(Modifier::InOut);
                let inner = Item {
                    ty: member.ty,
                    major: member.major,
                    semantic: member.semantic,
                    attributes: member.attributes,
                    modifiers,
                    span,
                    ..item
                };
                members.push(self.add_varying_under(signature, inner, semantic));
            }
            let members = members.into_iter().collect::<Checked<_>>()?;
            return Ok(self.interface.varyings.push(Varying::Struct(members)));
        }
        let is_decorated = self
            .inline_decorations(item.attributes)?
            .has(Decoration::BuiltIn);
        let built_in = self.vulkan_built_in(&item)?;
        // Slang matches varyings by their order alone.
        let is_unnamed = semantic.is_none() && self.is_slang();
        let unnamed = is_unnamed.then_some(Semantic {
            name: "",
            index: signature.found.len() as u32,
            span: item.span,
        });
        let Some(Semantic { name, index, span }) = semantic.or(unnamed) else {
            return self.fail(
                Code::Declaration,
                item.span,
                "an input or output of a stage needs a semantic",
            );
        };
        *semantic = (!is_unnamed).then(|| Semantic {
            name,
            index: index.saturating_add(self.location_count(item.ty)),
            span,
        });
        let text = written.map_or_else(|| format!("{name}{index}"), String::from);
        let system = if built_in.is_some() || is_decorated {
            built_in
        } else {
            self.system_value(name, &item, span)?
        };
        let stream = if item.point == GS_OUT {
            signature.stream
        } else {
            0
        };
        let is_target = item.point == PS_OUT && system.is_none();
        let mut location = self.attribute_number(item.attributes, "vk::location")?;
        if is_target
            && location.is_none()
            && (!self.is_slang() || name.to_ascii_uppercase().starts_with("SV_"))
        {
            location = Some(index);
        }
        // The patch constant function may ask for the same inputs as the entry point.
        if !signature.semantics.insert((
            item.point,
            if system.is_some() {
                name.to_ascii_uppercase()
            } else {
                name.into()
            },
            [index, stream],
        )) && item.point != HS_IN
            && !is_target
            && !self.is_slang()
        {
            return self.fail(
                Code::Redeclared,
                item.span,
                format!("the semantic `{text}` is used twice"),
            );
        }
        let id = self.interface.varyings.push(Varying::Pending);
        let is_by_columns = self.is_slang() && item.major == Major::Column && system.is_none();
        let transposed = self.transposed_type(item.ty).filter(|_| is_by_columns);
        signature.found.push(Found {
            id,
            item: Item {
                ty: transposed.unwrap_or(item.ty),
                ..item
            },
            is_transposed: transposed.is_some(),
            text,
            index,
            span,
            system,
            location,
            stream,
        });
        Ok(id)
    }

    /// For a matrix of floats, or an array of them.
    fn transposed_type(&mut self, ty: Ty) -> Option<Ty> {
        if let Some(Array { element, length }) = self.types.as_array(ty) {
            let element = self.transposed_type(element)?;
            return Some(self.types.array(element, length));
        }
        let numeric = self.types.numeric(ty).filter(|own| own.base.is_float())?;
        let (rows, columns) = numeric.shape.as_grid()?;
        Some(numeric.base.shaped(Shape::Matrix(columns, rows)).ty())
    }

    fn vulkan_built_in(&mut self, item: &Item<'a>) -> Checked<Option<&'static SystemValue>> {
        let Some((name, span)) = self.attribute_text(item.attributes, "vk::builtin")? else {
            return Ok(None);
        };
        let Some(system) = VULKAN_BUILT_INS.iter().find(|system| system.name == name) else {
            return self.fail(
                Code::Attribute,
                span,
                format!("`vk::builtin` does not know `{name}`"),
            );
        };
        let has_type = match system.holds {
            Holds::One(base, shape) => item.ty == base.shaped(shape).ty(),
            Holds::Integer => item.ty == Ty::INT || item.ty == Ty::UINT,
            _ => true,
        };
        let complaint = if self.attribute(item.attributes, "vk::location").is_some() {
            "cannot have a location".into()
        } else if system.points & item.point == 0 {
            "cannot be used here".into()
        } else if !has_type {
            format!("cannot have the type `{}`", self.spell(item.ty))
        } else {
            return Ok(Some(system));
        };
        self.fail(
            Code::Attribute,
            span,
            format!("the built-in `{name}` {complaint}"),
        )
    }

    /// `None` for a varying with a location.
    fn system_value(
        &mut self,
        name: &str,
        item: &Item,
        span: Span,
    ) -> Checked<Option<&'static SystemValue>> {
        let own = name
            .get(..3)
            .filter(|prefix| prefix.eq_ignore_ascii_case("SV_"))
            .map(|prefix| &name[prefix.len()..]);
        let mut plain_at = if own.is_some() {
            0
        } else if self.is_slang() {
            USER | PS_OUT | HS_IN | GS_IN
        } else {
            USER
        };
        let more = if self.is_slang() {
            SLANG_SYSTEM_VALUES
        } else {
            &[]
        };
        let mut is_known = own.is_none();
        let is_lenient = self
            .options
            .slang
            .as_ref()
            .is_some_and(|slang| slang.ignores_capabilities)
            && item.point == VS_IN;
        for system in more
            .iter()
            .chain(SYSTEM_VALUES)
            .filter(|system| own.is_some_and(|own| own.eq_ignore_ascii_case(system.name)))
        {
            // Without the check of capabilities, slangc lets a built-in stand in any stage.
            if system.points & item.point != 0
                || (is_lenient && system.points != 0 && system.plain_at != 0)
            {
                return Ok(Some(system));
            }
            plain_at |= system.plain_at;
            is_known = true;
        }
        if let Some(slang) = &self.options.slang
            && own.is_some()
            && is_known
        {
            plain_at = if slang.ignores_capabilities {
                item.point
            } else {
                plain_at & !VS_IN
            };
        }
        if plain_at & item.point != 0 {
            return Ok(None);
        }
        if !is_known {
            return self.fail(
                Code::Undeclared,
                span,
                format!("`{name}` is not a system value"),
            );
        }
        let side = if item.point & INPUTS != 0 {
            "input"
        } else {
            "output"
        };
        let stage = self.stage().map_or("", crate::options::stage_name);
        self.fail(
            Code::Unavailable,
            span,
            format!("`{name}` cannot be this {side} of a {stage} shader"),
        )
    }

    fn location_count(&self, ty: Ty) -> u32 {
        if let Some(array) = self.types.as_array(ty) {
            return self
                .location_count(array.element)
                .saturating_mul(array.length.unwrap_or(1));
        }
        match (ty, self.types.numeric(ty)) {
            (Ty::Struct(id), _) => self.types.structs[id]
                .members
                .iter()
                .fold(0, |sum, member| {
                    sum.saturating_add(self.location_count(member.ty))
                }),
            (_, Some(numeric)) => {
                let (rows, columns) = numeric.shape.as_grid().unwrap_or((1, numeric.count()));
                u32::from(rows) * (u32::from(columns) * numeric.base.bits()).div_ceil(128)
            }
            _ => 1,
        }
    }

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

    /// Between hull and domain shaders the order is alphabetical, since they declare patch constants in different places.
    fn assign_locations(
        &mut self,
        signature: &mut Signature<'a>,
        class: StorageClass,
    ) -> Checked<()> {
        let mut plain: Vec<&mut Found> = Vec::new();
        for found in &mut signature.found {
            let decorations = self.inline_decorations(found.item.attributes)?;
            if found.system.is_none()
                && class_at(found.item.point) == class
                && !decorations.has(Decoration::BuiltIn)
                && !decorations.has(Decoration::Location)
            {
                plain.push(found);
            }
        }
        if self.is_slang() {
            self.fill_locations(plain);
            return Ok(());
        }
        if plain.iter().all(|found| found.location.is_none()) {
            let is_tessellated = plain.iter().any(|found| {
                found.item.point & (HS_VERTEX_OUT | PATCH_OUT | DS_IN | DS_VERTEX_IN) != 0
            });
            if is_tessellated || self.options.sorts_semantics {
                plain.sort_by(|a, b| a.text.cmp(&b.text));
            }
            let mut next = 0u32;
            for found in &mut plain {
                found.location = Some(next);
                next = next.saturating_add(self.location_count(found.item.ty));
            }
            return Ok(());
        }
        let mut taken = Vec::new();
        for found in plain {
            let span = self
                .attribute(found.item.attributes, "vk::location")
                .map_or(found.item.span, |attribute| attribute.name.span);
            let Some(location) = found.location else {
                return self.fail(
                    Code::Numbering,
                    span,
                    "this needs a `vk::location`, since others on its side of the stage have one",
                );
            };
            let index = self
                .attribute_number(found.item.attributes, "vk::index")?
                .unwrap_or(0);
            let shares = self
                .inline_decorations(found.item.attributes)?
                .has(Decoration::Component);
            let range = location..location.saturating_add(self.location_count(found.item.ty));
            let overlaps = |other: &(std::ops::Range<u32>, u32)| {
                other.1 == index && other.0.start < range.end && range.start < other.0.end
            };
            if !shares && taken.iter().any(overlaps) {
                return self.fail(
                    Code::Numbering,
                    span,
                    format!("location {location} is already taken"),
                );
            }
            taken.push((range, index));
        }
        Ok(())
    }

    /// As in slangc, each varying without a location takes the first that are free.
    fn fill_locations(&self, plain: Vec<&mut Found>) {
        let range = |found: &Found, first: u32| {
            first..first.saturating_add(self.location_count(found.item.ty))
        };
        let mut taken: Vec<_> = plain
            .iter()
            .filter_map(|found| Some(range(found, found.location?)))
            .collect();
        for found in plain.into_iter().filter(|found| found.location.is_none()) {
            let mut wanted = range(found, 0);
            while let Some(other) = taken
                .iter()
                .find(|other| other.start < wanted.end && wanted.start < other.end)
            {
                wanted = range(found, other.end);
            }
            found.location = Some(wanted.start);
            taken.push(wanted);
        }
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
        if self
            .types
            .as_array(item.ty)
            .is_some_and(|array| array.length.is_none())
        {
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
