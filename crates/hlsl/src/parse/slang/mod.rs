//! Slang's grammar, where it is not HLSL's.
//!
//! A name may be used before it is declared, or come from another module, so the parser cannot know what it stands
//! for. As in C#, `a<b>` has generic arguments if the token after it could not follow a comparison, unless `a` is a
//! local variable.

mod assembly;
mod expression;
mod function;
mod item;
mod statement;
mod types;

use super::declaration::Place;
use super::*;
use crate::syntax::slang::*;

/// Parses one file. Its expressions are added to the tree.
pub(crate) fn parse_slang(unit: &Unit, names: &mut Interner, tree: &mut Tree) -> Parsed<Vec<Item>> {
    let mut parser = Parser::new(unit, names, tree);
    parser.note_type_names();
    let mut items = Vec::new();
    while parser.token().kind != TokenKind::End {
        parser.listed_item(Place::Namespace, &mut items)?;
    }
    Ok(items)
}

/// The attributes that Slang also spells without `vk::`.
static VULKAN_SPELLINGS: &[(&str, &str)] = &[
    ("format", "image_format"),
    ("push_constant", "push_constant"),
    ("shader_record", "shader_record_ext"),
    ("SpecializationConstant", "specialization_constant"),
    ("binding", "binding"),
    ("constant_id", "constant_id"),
    ("location", "location"),
    ("input_attachment_index", "input_attachment_index"),
];

impl Parser<'_> {
    /// Only `(a) - b` needs this.
    fn note_type_names(&mut self) {
        for pair in self.unit.tokens.windows(2) {
            if let (Some(keyword), Some(symbol)) = (pair[0].word(), pair[1].word())
                && matches!(
                    &self.names[keyword],
                    "struct" | "enum" | "interface" | "typealias" | "associatedtype"
                )
            {
                self.declare(
                    Name {
                        symbol,
                        span: pair[1].span,
                    },
                    Role::TYPE,
                );
            }
        }
    }

    pub(super) fn respell_attribute(&mut self, namespace: &mut Option<Symbol>, name: &mut Name) {
        let text = &self.names[name.symbol];
        let prefixed = text.strip_prefix("vk_");
        let bare = prefixed.unwrap_or(text);
        let known = VULKAN_SPELLINGS.iter().find(|entry| entry.0 == bare);
        if let Some(usual) = known.map(|entry| entry.1).or(prefixed).map(String::from) {
            name.symbol = self.names.intern(&usual);
            *namespace = Some(self.names.intern("vk"));
        }
    }

    /// Records the variables that an expression may change.
    pub(super) fn note_changes(&mut self, kind: &ExprKind) {
        let (operands, names) = match kind {
            ExprKind::Assign(_, place, _)
            | ExprKind::Postfix(_, place)
            | ExprKind::Unary(Punct::Increment | Punct::Decrement, place) => {
                (std::slice::from_ref(place), &mut self.program.assigned)
            }
            ExprKind::Call(_, arguments) => (&arguments[..], &mut self.program.passed),
            _ => return,
        };
        for &operand in operands {
            if let ExprKind::Path(path) = &self.exprs[operand].kind {
                names.insert(path.last.name.symbol);
            }
        }
    }

    /// A name that the source does not spell.
    fn implied(&mut self, text: &str, span: Span) -> Name {
        Name {
            symbol: self.names.intern(text),
            span,
        }
    }

    fn mention(&mut self, name: Name) -> ExprId {
        self.add(ExprKind::Path(Path::of(name)), name.span)
    }

    fn operation(&mut self, operation: Operation, start: Span) -> ExprId {
        self.add(ExprKind::Slang(operation), self.since(start))
    }

    /// The lexer makes two tokens of `->` and of `=>`.
    fn is_arrow_at(&self, ahead: usize, shaft: Punct) -> bool {
        let head = self.peek(ahead + 1);
        self.peek(ahead).is(shaft) && head.is(Punct::Greater) && !head.after_space
    }

    fn eat_arrow(&mut self, shaft: Punct) -> bool {
        let is_there = self.is_arrow_at(0, shaft);
        if is_there {
            self.at += 2;
        }
        is_there
    }

    fn is_local_at(&self, ahead: usize) -> bool {
        self.peek(ahead)
            .word()
            .and_then(|symbol| self.roles[symbol])
            .is_some_and(|role| role.is_local)
    }

    fn is_any_at(&self, ahead: usize, puncts: &[Punct]) -> bool {
        puncts.iter().any(|&punct| self.peek(ahead).is(punct))
    }
}
