//! Qualifier lists, and declarations that are nothing else.

use glisten_base::Span;

use super::{Checker, Parsed};
use crate::builtins::{Keyword, LayoutEffect, Places, Word};
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn at_qualifier(&mut self) -> bool {
        matches!(
            self.word(),
            Some(Word::Storage(_) | Word::Precision(_) | Word::Flag(_) | Word::Keyword(Keyword::Layout))
        )
    }

    pub(super) fn qualifiers(&mut self) -> Parsed<Qualifiers> {
        let mut qualifiers = Qualifiers::default();
        while self.at_qualifier() {
            let (word, span) = (self.word(), self.advance().span);
            let repeated = match word {
                Some(Word::Storage(storage)) => {
                    let earlier = std::mem::replace(&mut qualifiers.storage, storage);
                    let both = matches!(
                        (earlier, storage),
                        (Storage::In, Storage::Out) | (Storage::Out, Storage::In)
                    );
                    if both {
                        qualifiers.storage = Storage::InOut;
                    }
                    (earlier != Storage::None && !both).then_some("a storage qualifier")
                }
                Some(Word::Precision(precision)) => {
                    qualifiers.precision.replace(precision).map(|_| "a precision qualifier")
                }
                Some(Word::Flag(flag)) => {
                    let earlier = qualifiers.has(flag);
                    qualifiers.set(flag);
                    earlier.then_some(flag.name())
                }
                _ => {
                    self.expect(Punct::LeftParen)?;
                    self.separated(Punct::RightParen, |this| this.layout_item(&mut qualifiers.layout))?;
                    None
                }
            };
            if let Some(what) = repeated {
                self.error(span, format!("the declaration already has {what}"));
            }
        }
        Ok(qualifiers)
    }

    fn layout_item(&mut self, items: &mut Vec<LayoutItem>) -> Parsed<()> {
        let Some(name) = self.peek().word() else { return Err(self.unexpected("a layout qualifier")) };
        let span = self.advance().span;
        let value = if self.eat(Punct::Assign) { Some(self.conditional()?) } else { None };
        let text = self.name(name);
        let Some(id) = Layout::from_name(text).or_else(|| Layout::from_name(&text.to_ascii_lowercase()))
        else {
            self.error(span, format!("there is no layout qualifier `{text}`"));
            return Ok(());
        };
        let row = id.row();
        self.require(&row.gate, span, format_args!("`{}`", row.name));
        if row.takes_value != value.is_some() {
            self.error(
                span,
                format!("`{}` takes {} value", row.name, if row.takes_value { "a" } else { "no" }),
            );
        } else {
            items.push(LayoutItem {
                id,
                value: value.and_then(|value| self.natural(value, row.name)).unwrap_or(0),
                span,
            });
        }
        Ok(())
    }

    /// Reports each layout id that does not belong on this kind of declaration.
    pub(super) fn check_layout(&mut self, qualifiers: &Qualifiers, place: Places) {
        for item in qualifiers.layout.iter().filter(|item| !item.id.row().places.contains(place)) {
            self.error(item.span, format!("`{}` does not apply to this declaration", item.id.row().name));
        }
    }

    /// `layout(...) in;` and the like.
    pub(super) fn defaults(&mut self, qualifiers: &Qualifiers) {
        let place = match qualifiers.storage {
            Storage::In => Places::STAGE_INPUT,
            Storage::Out => Places::STAGE_OUTPUT,
            Storage::Uniform | Storage::Buffer => Places::BLOCK_DEFAULT,
            _ => Places::NOWHERE,
        };
        self.check_layout(qualifiers, place);
        if place == Places::BLOCK_DEFAULT {
            return self.block_defaults[usize::from(qualifiers.storage == Storage::Buffer)]
                .extend(&qualifiers.layout);
        }
        for &LayoutItem { id, value, span } in &qualifiers.layout {
            match id.row().effect {
                LayoutEffect::Mode(mode) => {
                    self.program.modes.add(mode, &[value][..id.row().takes_value.into()])
                }
                LayoutEffect::LocalSize(_) if value == 0 => {
                    self.error(span, "a workgroup's size must be at least 1")
                }
                LayoutEffect::LocalSize(axis) => self.set_axis(axis, span, value, |axis| &mut axis.size),
                LayoutEffect::LocalSizeId(axis) => self.set_axis(axis, span, value, |axis| &mut axis.spec_id),
                LayoutEffect::Special | LayoutEffect::Decorate(_) => {}
            }
        }
    }

    fn set_axis(
        &mut self,
        axis: usize,
        span: Span,
        value: u32,
        field: fn(&mut WorkgroupAxis) -> &mut Option<u32>,
    ) {
        let axis = &mut self.program.workgroup[axis];
        match field(axis).replace(value) {
            Some(earlier) if earlier != value => {
                self.error(span, format!("this was already declared as {earlier}"))
            }
            None if axis.constant.is_some() => {
                self.error(span, "the workgroup's size is declared after `gl_WorkGroupSize` is used")
            }
            _ => {}
        }
    }
}
