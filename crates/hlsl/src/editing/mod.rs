//! What an editor asks about a place in a shader, which need not be free of errors.

mod library;

use glisten_base::{HashMap, Span};
use glisten_index::{Index, Item, ItemId, swizzles};

use crate::predeclared::ObjectKind;
use crate::scope::ScopeId;
use crate::types::{Numeric, Shape};

/// What can be named at each place. Its ids are those of the index that was made with it.
#[derive(Default)]
pub struct Places {
    pub(crate) is_slang: bool,
    pub(crate) has_16_bit_types: bool,
    /// The items of each scope that is named below.
    pub(crate) scopes: HashMap<ScopeId, Vec<ItemId>>,
    /// The scopes that the body of each function sees, innermost first.
    pub(crate) bodies: Vec<(Span, Vec<ScopeId>)>,
    /// Those that all other text sees.
    pub(crate) outermost: Vec<ScopeId>,
    /// In the order of the text, each with the text that sees it.
    pub(crate) locals: Vec<(Span, ItemId)>,
    /// From the start of an owner to that of a member's name, and an index of `members`.
    pub(crate) dots: Vec<(Span, usize)>,
    pub(crate) members: Vec<Members>,
}

#[derive(Default)]
pub(crate) struct Members {
    pub scopes: Vec<ScopeId>,
    /// It has swizzles.
    pub numeric: Option<Numeric>,
    /// It has built-in methods.
    pub object: Option<ObjectKind>,
}

impl Places {
    /// What can be named at an address, the nearest first. Each overload is an item.
    pub fn visible(&self, at: u32, index: &Index) -> Vec<Item> {
        let holds = |span: Span| (span.start..=span.end).contains(&at);
        let locals = self.locals.iter().rev().filter(|local| holds(local.0));
        let mut items: Vec<_> = locals.map(|local| index.items[local.1].clone()).collect();
        let bodies = self.bodies.iter().filter(|body| holds(body.0));
        let innermost = bodies.max_by_key(|body| body.0.start);
        let scopes = innermost.map_or(&self.outermost, |body| &body.1);
        items.extend(self.items_in(scopes, index));
        items.extend(library::items(self.is_slang, self.has_16_bit_types));
        items
    }

    /// What may follow the `.` or `::` at an address. `typed` is offered too if it is a swizzle.
    pub fn members_after(&self, dot: u32, typed: &str, index: &Index) -> Vec<Item> {
        let gaps = self.dots.iter().map(|found| found.0);
        let around = gaps.filter(|gap| gap.start < dot && dot < gap.end);
        let Some(nearest) = around.min_by_key(|gap| gap.end) else {
            return Vec::new();
        };
        let mut owners: Vec<_> = self
            .dots
            .iter()
            .filter(|found| found.0 == nearest)
            .collect();
        owners.dedup();
        let mut items = Vec::new();
        for &(_, owner) in owners {
            let members = &self.members[owner];
            items.extend(self.items_in(&members.scopes, index));
            items.extend(members.object.into_iter().flat_map(library::methods));
            if let Some(Numeric { base, shape }) = members.numeric
                && !matches!(shape, Shape::Matrix(..))
            {
                let spell = |count| match count {
                    1 => base.name().into(),
                    _ => format!("{}{count}", base.name()),
                };
                items.extend(swizzles(&["xyzw", "rgba"], shape.count(), typed, spell));
            }
        }
        items
    }

    fn items_in(&self, scopes: &[ScopeId], index: &Index) -> Vec<Item> {
        let ids = scopes.iter().flat_map(|scope| &self.scopes[scope]);
        ids.map(|&id| index.items[id].clone()).collect()
    }
}
