//! Finds the varyings of an entry point, and the system value that each semantic names.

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

pub(super) struct Found<'a> {
    pub id: VaryingId,
    /// Its type is that of the variable.
    pub item: Item<'a>,
    pub is_transposed: bool,
    /// As it was written, or made by counting.
    pub text: String,
    pub index: u32,
    /// Of the semantic.
    pub span: Span,
    pub system: Option<&'static SystemValue>,
    pub location: Option<u32>,
    pub stream: u32,
}

#[derive(Default)]
pub(super) struct Signature<'a> {
    pub found: Vec<Found<'a>>,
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

pub(super) fn class_at(point: Points) -> StorageClass {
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
            return self.add_members(signature, item, id, semantic);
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
        let key = if system.is_some() {
            name.to_ascii_uppercase()
        } else {
            name.into()
        };
        let is_new = signature
            .semantics
            .insert((item.point, key, [index, stream]));
        // The patch constant function may ask for the same inputs as the entry point.
        if !is_new && item.point != HS_IN && !is_target && !self.is_slang() {
            return self.fail(
                Code::Redeclared,
                item.span,
                format!("the semantic `{text}` is used twice"),
            );
        }
        let id = self.interface.varyings.push(Varying::Pending);
        let is_by_columns = self.is_slang() && item.major == Major::Column && system.is_none();
        let transposed = if is_by_columns {
            self.transposed_type(item.ty)
        } else {
            None
        };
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

    fn add_members(
        &mut self,
        signature: &mut Signature<'a>,
        item: Item<'a>,
        id: StructId,
        semantic: &mut Option<Semantic<'a>>,
    ) -> Checked<VaryingId> {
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
        Ok(self.interface.varyings.push(Varying::Struct(members)))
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
}
