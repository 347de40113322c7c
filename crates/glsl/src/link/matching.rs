//! Compares two declarations of one thing, which may be in different programs.

use glisten_base::{Code, Diagnostic, Symbol};

use crate::tree::*;

/// A global, and the program that it is in.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub program: &'a Program,
    pub var: &'a Var,
}

impl<'a> Declared<'a> {
    pub fn block(self) -> Option<&'a Struct> {
        let types = &self.program.types;
        types
            .as_struct(types.without_arrays(self.var.ty))
            .filter(|definition| definition.is_block)
    }

    /// The name that linking goes by: for a block, that of its type.
    pub fn symbol(self) -> Option<Symbol> {
        self.block().map_or(self.var.name, |block| block.name)
    }

    pub fn name(self) -> &'a str {
        self.symbol().map_or("", |symbol| self.program.name(symbol))
    }

    pub fn qualifiers(self) -> &'a Qualifiers {
        &self.var.qualifiers
    }

    /// The error for a `difference` between this declaration and an earlier one.
    pub fn mismatch(self, earlier: Declared, difference: &str) -> Diagnostic {
        let message = format!("`{}` is declared elsewhere with {difference}", self.name());
        Code::InterfaceMismatch
            .error(self.var.span, message)
            .note(earlier.var.span, "the other declaration")
    }
}

/// What must agree beyond types.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    /// The declarations name the same storage.
    Same,
    /// One is an output, and the other the next stage's input.
    Connected,
}

pub(super) struct Comparison<'a> {
    pub left: &'a Program,
    pub right: &'a Program,
    pub strictness: Strictness,
}

/// Words that follow "declared elsewhere with".
type Compared = Result<(), String>;

impl Comparison<'_> {
    pub fn variables(&self, left: &Var, right: &Var) -> Compared {
        // Between stages, the array that holds each vertex's value is no part of the type.
        let is_connected = self.strictness == Strictness::Connected;
        let own_type = |program: &Program, var: &Var| {
            if is_connected {
                program.per_vertex_type(var)
            } else {
                var.ty
            }
        };
        let left_type = own_type(self.left, left);
        let right_type = own_type(self.right, right);
        self.types(left_type, right_type)?;
        for (program, open, sized) in [
            (self.left, left, (self.right, right_type)),
            (self.right, right, (self.left, left_type)),
        ] {
            if own_type(program, open) == open.ty
                && program
                    .types
                    .as_array(open.ty)
                    .is_some_and(|array| array.length.is_none())
                && let Some(length) = length(sized.0, sized.1).filter(|&length| {
                    length < open.implicit_length.into() && open.implicit_length != RUN_TIME_LENGTH
                })
            {
                return Err(format!(
                    "a size of {length} on one side, and a greater index on the other"
                ));
            }
        }
        self.qualifiers(&left.qualifiers, &right.qualifiers)
    }

    /// An array without a size matches one of any size.
    pub fn types(&self, left: Ty, right: Ty) -> Compared {
        let spellings = || (self.left.spell(left), self.right.spell(right));
        let same = match (left, right) {
            (Ty::Array(a), Ty::Array(b)) => {
                self.types(
                    self.left.types.arrays[a].element,
                    self.right.types.arrays[b].element,
                )?;
                length(self.left, left)
                    .zip(length(self.right, right))
                    .is_none_or(|(a, b)| a == b)
            }
            (Ty::Struct(a), Ty::Struct(b)) => {
                self.members(
                    &self.left.types.structs[a].fields,
                    &self.right.types.structs[b].fields,
                )?;
                self.strictness == Strictness::Connected || spellings().0 == spellings().1
            }
            (Ty::Array(_) | Ty::Struct(_), _) | (_, Ty::Array(_) | Ty::Struct(_)) => false,
            _ => spellings().0 == spellings().1,
        };
        if same {
            Ok(())
        } else {
            Err(format!(
                "the type `{}`, not `{}`",
                spellings().0,
                spellings().1
            ))
        }
    }

    fn members(&self, left: &[Field], right: &[Field]) -> Compared {
        for (a, b) in left.iter().zip(right) {
            let name = self.left.name(a.name);
            let other = self.right.name(b.name);
            if name != other {
                return Err(format!("the member `{name}` in place of `{other}`"));
            }
            let compared = self
                .types(a.ty, b.ty)
                .and_then(|()| self.qualifiers(&a.qualifiers, &b.qualifiers));
            compared.map_err(|difference| format!("{difference} for `{name}`"))?;
        }
        if left.len() == right.len() {
            Ok(())
        } else {
            Err(format!("{} members, not {}", left.len(), right.len()))
        }
    }

    pub fn qualifiers(&self, left: &Qualifiers, right: &Qualifiers) -> Compared {
        let is_same = self.strictness == Strictness::Same;
        let numbered = [
            Layout::Location,
            Layout::Component,
            Layout::Binding,
            Layout::Set,
            Layout::Offset,
        ];
        for id in numbered {
            if is_same
                && let Some((a, b)) = left
                    .layout(id)
                    .zip(right.layout(id))
                    .filter(|(a, b)| a != b)
            {
                return Err(format!("`{} = {a}`, not {b}", id.row().name));
            }
        }
        for choices in [
            &[Layout::Std140, Layout::Std430, Layout::Scalar][..],
            &[Layout::RowMajor, Layout::ColumnMajor],
        ] {
            if let Some((a, _)) = left
                .last_of(choices)
                .zip(right.last_of(choices))
                .filter(|(a, b)| a != b)
            {
                return Err(format!("the layout `{}`", a.row().name));
            }
        }
        if is_same
            && self.left.dialect.version.is_es()
            && left
                .precision
                .zip(right.precision)
                .is_some_and(|(a, b)| a != b)
        {
            return Err("another precision".into());
        }
        // Interpolation had to agree between stages until GLSL 4.40, and in ESSL 3.00.
        let is_old = self.right.dialect.version.number
            < if self.right.dialect.version.is_es() {
                310
            } else {
                440
            };
        let matters = |flag: Flag| match flag {
            Flag::Smooth => false,
            Flag::Flat | Flag::NoPerspective => {
                is_same || (is_old && self.right.dialect.client.is_none())
            }
            _ => is_same || flag == Flag::Patch,
        };
        match Flag::ALL
            .iter()
            .find(|&&flag| left.has(flag) != right.has(flag) && matters(flag))
        {
            Some(flag) => Err(format!("other qualifiers: only one has `{}`", flag.name())),
            None => Ok(()),
        }
    }
}

fn length(program: &Program, ty: Ty) -> Option<u64> {
    Some(
        program
            .module
            .default_number(program.types.as_array(ty)?.length?)?
            .bits,
    )
}
