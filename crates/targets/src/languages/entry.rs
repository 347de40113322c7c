//! The form of an op's entries: when each applies, its template, and what it needs.

use std::borrow::Cow;

use glisten_caps::Formula;
use smallvec::SmallVec;

use super::Language;
use glisten_ir::{Class, Shape};

/// What is true of one use of an op. An entry lists the languages it is for, and then what must all be true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts(pub(super) u32);

macro_rules! facts {
    ($($(#[$doc:meta])* $name:ident)*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($name),* }
        $($(#[$doc])* pub const $name: Facts = Facts(1 << Bit::$name as u32);)*
    };
}

facts! {
    G H M W
    /// From here to `BITS64`: of the first operand that is no scope.
    SCALAR VECTOR BOOL SIGNED UNSIGNED FLOAT INTEGER BITS16 BITS32 BITS64
    /// Of the result.
    TO_SIGNED TO_UNSIGNED TO_FLOAT TO_INTEGER TO_VECTOR
    /// The components of the result differ in width from those of the operand.
    REGROUPS
    REDUCE INCLUSIVE EXCLUSIVE CLUSTERED
    /// A ray query is asked about its committed intersection, and not its candidate.
    COMMITTED
    /// A reordering has a hint beside its hit object.
    HINTED
    /// A product of cooperative matrices has operands that its types do not imply.
    FLAGGED
    /// A clock is that of the whole device.
    OF_DEVICE
}

pub const ALL: Facts = Facts(G.0 | H.0 | M.0 | W.0);

impl Facts {
    pub const NONE: Facts = Facts(0);
    pub const HINTED: Facts = HINTED;
    pub const FLAGGED: Facts = FLAGGED;
    pub const OF_DEVICE: Facts = OF_DEVICE;

    pub fn of(language: Language) -> Facts {
        language.pick([G, H, M, W])
    }

    pub fn of_types(operand: Option<Shape>, result: Option<Shape>) -> Facts {
        let class =
            |shape: Option<Shape>, class| shape.is_some_and(|shape| shape.scalar.class() == class);
        let integer = |shape: Option<Shape>| shape.is_some_and(|shape| shape.scalar.is_integer());
        let [from_bits, to_bits] =
            [operand, result].map(|shape| shape.map(|shape| shape.scalar.bits()));
        let all = [
            (SCALAR, operand.is_some_and(Shape::is_scalar)),
            (VECTOR, operand.is_some_and(Shape::is_vector)),
            (BOOL, class(operand, Class::Bool)),
            (SIGNED, class(operand, Class::Signed)),
            (UNSIGNED, class(operand, Class::Unsigned)),
            (FLOAT, class(operand, Class::Float)),
            (INTEGER, integer(operand)),
            (BITS16, from_bits == Some(16)),
            (BITS32, from_bits == Some(32)),
            (BITS64, from_bits == Some(64)),
            (TO_SIGNED, class(result, Class::Signed)),
            (TO_UNSIGNED, class(result, Class::Unsigned)),
            (TO_FLOAT, class(result, Class::Float)),
            (TO_INTEGER, integer(result)),
            (TO_VECTOR, result.is_some_and(Shape::is_vector)),
            (REGROUPS, from_bits != to_bits),
        ];
        let mut facts = Facts::NONE;
        for (fact, holds) in all {
            if holds {
                facts = facts | fact;
            }
        }
        facts
    }
}

impl std::ops::BitOr for Facts {
    type Output = Facts;
    fn bitor(self, other: Facts) -> Facts {
        Facts(self.0 | other.0)
    }
}

/// The component type of what a template yields, where that need not be the op's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gives {
    #[default]
    Result,
    Int,
    Uint,
    /// The unsigned integer that is as wide as the op's.
    Unsigned,
    /// That of the first operand.
    Operand,
}

#[derive(Clone, Debug, Default)]
pub struct Spelling {
    pub template: Cow<'static, str>,
    pub gives: Gives,
    /// All of these.
    pub needs: SmallVec<[Formula; 2]>,
}

impl Spelling {
    pub fn new(template: impl Into<Cow<'static, str>>) -> Spelling {
        Spelling {
            template: template.into(),
            ..Spelling::default()
        }
    }

    pub(super) fn giving(self, gives: Gives) -> Spelling {
        Spelling { gives, ..self }
    }

    pub(super) fn needing(self, need: Formula) -> Spelling {
        self.needing_if(true, need)
    }

    pub(super) fn needing_if(mut self, condition: bool, need: Formula) -> Spelling {
        self.needs.extend(condition.then_some(need));
        self
    }
}

pub struct Entry {
    pub when: Facts,
    pub template: &'static str,
    pub gives: Gives,
    pub need: Option<Formula>,
}

impl Entry {
    pub fn fits(&self, facts: Facts) -> bool {
        let languages = self.when.0 & ALL.0;
        let conditions = self.when.0 & !ALL.0;
        languages & facts.0 != 0 && conditions & facts.0 == conditions
    }

    pub fn spelling(&self) -> Spelling {
        Spelling {
            template: self.template.into(),
            gives: self.gives,
            needs: self.need.into_iter().collect(),
        }
    }
}

/// `ops => [facts] template -> Gives if need, ...;` The first entry that fits and whose need is met is taken.
macro_rules! entries {
    (@gives) => { Gives::Result };
    (@gives $gives:ident) => { Gives::$gives };
    (@need) => { None };
    (@need [$($formula:tt)*]) => { Some(glisten_caps::formula![$($formula)*]) };
    (@need $name:ident) => { Some($name) };
    ($($($op:path)|+ => $([$($fact:ident)+] $template:literal $(-> $gives:ident)? $(if $need:tt)?),+;)*) => {
        pub fn entries(op: Op) -> &'static [Entry] {
            match op {
                $($($op)|+ => const { &[$(Entry {
                    when: Facts($($fact.0)|+),
                    template: $template,
                    gives: entries!(@gives $($gives)?),
                    need: entries!(@need $($need)?),
                }),+] },)*
                _ => &[],
            }
        }
    };
}
