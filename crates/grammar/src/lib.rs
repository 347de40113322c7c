//! SPIR-V's instructions and enumerations as static tables. Internal to glisten: not a stable API.
//!
//! Names are spelled as in the specification, so they can be searched for there.
#![allow(non_upper_case_globals, non_camel_case_types)]

#[macro_use]
mod macros;
#[rustfmt::skip]
mod generated;

pub use generated::*;

/// An instruction of the core or of a known extended set: the set's number, then the opcode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub u32);

impl Op {
    /// The lowest opcode that is set aside for extensions.
    pub const FIRST_OF_EXTENSIONS: u32 = 4096;

    pub const fn opcode(self) -> u32 {
        self.0 & 0xffff
    }

    /// The name by which the instruction's extended set is imported.
    pub fn set(self) -> Option<&'static str> {
        SETS.get(((self.0 >> 16) as usize).checked_sub(1)?).copied()
    }

    pub fn extended(set: &str, opcode: u32) -> Option<Op> {
        let number = SETS.iter().position(|&name| name == set)? as u32 + 1;
        Some(Op(number << 16 | opcode)).filter(|op| opcode <= 0xffff && op.info().is_some())
    }

    /// Looks up a name without its `Op` prefix.
    pub fn from_name(name: &str) -> Option<Op> {
        INSTRUCTIONS
            .iter()
            .find(|row| row.name == name || row.aliases.contains(&name))
            .map(|row| row.op)
    }
}

impl std::fmt::Debug for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.info() {
            Some(row) => f.write_str(row.name),
            None => write!(f, "Op{}", self.0),
        }
    }
}

#[derive(Debug)]
pub struct Instruction {
    pub op: Op,
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// All operands, the result type and id included.
    pub operands: &'static [(Kind, Quantifier)],
    pub availability: &'static Availability,
}

impl Instruction {
    pub fn has_type(&self) -> bool {
        matches!(self.operands, [(Kind::IdResultType, _), ..])
    }

    pub fn has_result(&self) -> bool {
        matches!(
            self.operands,
            [(Kind::IdResult, _), ..] | [_, (Kind::IdResult, _), ..]
        )
    }

    /// The operands after the result type and id.
    pub fn inputs(&self) -> &'static [(Kind, Quantifier)] {
        &self.operands[usize::from(self.has_type()) + usize::from(self.has_result())..]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    One,
    Optional,
    Many,
}

/// Where an instruction or enumerant may be used.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Availability {
    /// The minor version of SPIR-V 1 that has it without an extension.
    pub since: Option<u8>,
    /// Any one of these enables it. For a capability: those that it implicitly declares.
    pub capabilities: &'static [Capability],
    /// Any one of these offers it before `since`.
    pub extensions: &'static [Extension],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    BitEnum,
    ValueEnum,
    Id,
    Literal,
    Composite,
}

#[derive(Debug)]
pub struct Enumerant {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub value: u32,
    pub parameters: &'static [(Kind, Quantifier)],
    pub availability: &'static Availability,
}

impl Kind {
    /// The position of a value among [`Kind::enumerants`].
    pub const fn position(self, value: u32) -> Option<usize> {
        let rows = self.enumerants();
        let mut low = 0;
        let mut high = rows.len();
        while low < high {
            let middle = (low + high) / 2;
            if rows[middle].value < value {
                low = middle + 1
            } else {
                high = middle
            }
        }
        if low < rows.len() && rows[low].value == value {
            Some(low)
        } else {
            None
        }
    }

    pub fn enumerant(self, value: u32) -> Option<&'static Enumerant> {
        self.position(value)
            .map(|position| &self.enumerants()[position])
    }

    pub fn enumerant_named(self, name: &str) -> Option<&'static Enumerant> {
        self.enumerants()
            .iter()
            .find(|row| row.name == name || row.aliases.contains(&name))
    }

    /// A word as the names of its enumerants with `|` between them, if all are known.
    pub fn spell(self, word: u32) -> Option<String> {
        let rows: Vec<_> = match self.enumerant(word) {
            Some(row) => vec![row],
            None => self.enumerants_in(word).collect(),
        };
        let complete = rows.iter().map(|row| row.value).reduce(|a, b| a | b) == Some(word);
        complete.then(|| {
            rows.iter()
                .map(|row| row.name)
                .collect::<Vec<_>>()
                .join("|")
        })
    }

    /// The enumerants that a word stands for: one, or one for each set bit, lowest first.
    pub fn enumerants_in(self, word: u32) -> impl Iterator<Item = &'static Enumerant> {
        let is_mask = self.category() == Category::BitEnum;
        let bits = if is_mask { self.enumerants() } else { &[] };
        let single = if is_mask { None } else { self.enumerant(word) };
        bits.iter()
            .filter(move |row| row.value & word != 0)
            .chain(single)
    }
}

/// Walks an instruction's operands, following the parameters that its enumerants bring.
pub struct OperandKinds {
    /// In reverse order.
    pending: Vec<(Kind, Quantifier)>,
    rest: &'static [(Kind, Quantifier)],
}

impl OperandKinds {
    pub fn new(operands: &'static [(Kind, Quantifier)]) -> Self {
        Self {
            pending: Vec::new(),
            rest: operands,
        }
    }

    /// Tells the walk the value of the enumeration operand that it just yielded.
    pub fn saw(&mut self, kind: Kind, word: u32) {
        let end = self.pending.len();
        self.pending
            .extend(kind.enumerants_in(word).flat_map(|row| row.parameters));
        self.pending[end..].reverse();
    }

    /// Whether the instruction may end here.
    pub fn may_end(&self) -> bool {
        self.pending
            .iter()
            .chain(self.rest)
            .all(|&(_, quantifier)| quantifier != Quantifier::One)
    }
}

impl Iterator for OperandKinds {
    type Item = Kind;

    fn next(&mut self) -> Option<Kind> {
        let &(kind, quantifier) = self.pending.last().or(self.rest.first())?;
        if quantifier != Quantifier::Many && self.pending.pop().is_none() {
            self.rest = &self.rest[1..];
        }
        let [first, others @ ..] = kind.bases() else {
            return Some(kind);
        };
        self.pending
            .extend(others.iter().rev().map(|&base| (base, Quantifier::One)));
        Some(*first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_found_by_number_and_name() {
        for row in INSTRUCTIONS {
            assert_eq!(row.op.info().unwrap().name, row.name);
            assert_eq!(Op::from_name(row.name), Some(row.op));
        }
        for row in Kind::Capability.enumerants() {
            assert_eq!(Capability(row.value).info().unwrap().name, row.name);
        }
        assert_eq!(Op::extended("GLSL.std.450", 13), Some(Op::Sin));
    }

    #[test]
    fn mask_bits_bring_their_parameters() {
        let mut kinds = OperandKinds::new(Op::Load.info().unwrap().inputs());
        assert_eq!(
            [kinds.next(), kinds.next()],
            [Some(Kind::IdRef), Some(Kind::MemoryAccess)]
        );
        kinds.saw(
            Kind::MemoryAccess,
            MemoryAccess::Aligned.0 | MemoryAccess::MakePointerVisible.0,
        );
        assert!(!kinds.may_end());
        assert_eq!(
            kinds.collect::<Vec<_>>(),
            [Kind::LiteralInteger, Kind::IdScope]
        );
    }
}
