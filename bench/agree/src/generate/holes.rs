//! Fills the holes of a template. A hole is a sign and a type.
//!
//! | Sign | Stands for |
//! | --- | --- |
//! | `#` | An expression without effects |
//! | `'` | One of a type that converts implicitly |
//! | `` ` `` | One that may have effects |
//! | `@` | An l-value |
//! | `\` | An l-value whose index may have effects |
//! | `$` | The type's name |
//!
//! A type is a name in braces, or a letter that [`Holes::ty`] derives from the row's own type, `T`. Besides,
//! `#k` is a uniform `uint` below 4, `$w` is one less than the bits of `T`'s scalar, and `$v` of `N`'s.

use super::rows::{NOT_IN_HLSL, Row, Shape};
use super::{Generator, Mode};
use crate::types::{self, Scalar, Type, UINT};

/// The choices that hold for all the holes of one template.
struct Holes {
    own: Type,
    any: Type,
    integer: Scalar,
    float: Scalar,
    number: Scalar,
    size: usize,
}

impl Holes {
    fn ty(&self, letter: char) -> Type {
        let scalar = self.own.scalar().unwrap_or(Scalar::U32);
        let (columns, rows) = match self.own {
            Type::Matrix { columns, rows, .. } => (columns, rows),
            Type::Vector(_, size) => (size, size),
            _ => (1, 1),
        };
        let matrix = |columns, rows| Type::Matrix {
            scalar,
            columns,
            rows,
        };
        match letter {
            'T' => self.own.clone(),
            'A' => self.any.clone(),
            'S' => Type::Vector(scalar, 1),
            'b' => types::BOOL,
            'i' => Type::Vector(Scalar::I32, 1),
            'u' => UINT,
            // As many components as `T`, of another scalar.
            'B' => Type::Vector(Scalar::Bool, rows),
            'I' => Type::Vector(Scalar::I32, rows),
            'U' => Type::Vector(Scalar::U32, rows),
            'N' => Type::Vector(self.integer, rows),
            'F' => Type::Vector(self.float, rows),
            'X' => Type::Vector(self.number, rows),
            // `T`'s scalar in another shape. The product of `L` and `R` has the shape of `T`.
            'V' => Type::Vector(scalar, self.size),
            'C' => Type::Vector(scalar, rows),
            'W' => Type::Vector(scalar, columns),
            'L' => matrix(self.size, rows),
            'R' => matrix(columns, self.size),
            'P' => matrix(rows, columns),
            'Q' => matrix(self.size, self.size),
            'Z' => matrix(columns, columns),
            _ => unreachable!("`{letter}` is no type"),
        }
    }
}

impl Row {
    fn fits(&self, ty: &Type) -> bool {
        let has_shape = match self.shape {
            Shape::Any => return true,
            Shape::Exactly(size) => matches!(*ty, Type::Vector(_, found) if found == size),
            Shape::ScalarOrVector => matches!(ty, Type::Vector(..)),
            Shape::Vector => matches!(ty, Type::Vector(_, 2..)),
            Shape::Matrix => matches!(ty, Type::Matrix { .. }),
        };
        has_shape
            && ty
                .scalar()
                .is_some_and(|scalar| self.scalars.contains(&scalar))
    }
}

impl Generator {
    /// Fills one of the templates that fit. `None` if none does, or no l-value is at hand for it.
    pub(super) fn row(
        &mut self,
        rows: &[Row],
        ty: &Type,
        mode: Mode,
        depth: usize,
    ) -> Option<String> {
        // Effects have few rows, which would otherwise seldom be chosen.
        let least = if mode == Mode::Effects && self.random.bool() {
            mode
        } else {
            Mode::Constant
        };
        let fitting = rows
            .iter()
            .filter(|row| least <= row.mode && row.mode <= mode && row.fits(ty));
        let templates: Vec<_> = fitting
            .flat_map(|row| row.templates)
            .filter(|template| self.allows(template))
            .collect();
        let template = self.random.choice(templates)?;
        self.fill(template, ty, mode, depth)
    }

    fn allows(&self, template: &str) -> bool {
        if self.suits_hlsl && NOT_IN_HLSL.iter().any(|word| template.contains(word)) {
            return false;
        }
        if template.contains("subgroup") {
            return self.uses_subgroups;
        }
        self.cell.is_some() || !template.contains("counts")
    }

    pub(super) fn fill(
        &mut self,
        template: &str,
        ty: &Type,
        mode: Mode,
        depth: usize,
    ) -> Option<String> {
        let holes = Holes {
            own: ty.clone(),
            any: self.any_type(),
            integer: self.scalar_of(types::INTEGERS),
            float: self.scalar_of(types::FLOATS),
            number: self.scalar_of(types::NUMBERS),
            size: self.random.usize(2..=4),
        };
        if template.contains("tamed") && !self.tamed.contains(ty) {
            self.tamed.push(ty.clone());
        }
        let mut text = String::new();
        let mut rest = template;
        let mut taken = Vec::new();
        while let Some(at) = rest.find(['#', '\'', '`', '@', '\\', '$']) {
            let end = if rest[at + 1..].starts_with('{') {
                at + rest[at..].find('}')?
            } else {
                at + 1
            };
            text += &rest[..at];
            text += &self.hole(&rest[at..=end], &holes, mode, depth, &mut taken)?;
            rest = &rest[end + 1..];
        }
        Some(text + rest)
    }

    fn hole(
        &mut self,
        hole: &str,
        holes: &Holes,
        mode: Mode,
        depth: usize,
        taken: &mut Vec<String>,
    ) -> Option<String> {
        let (sign, name) = hole.split_at(1);
        let ty = match name {
            "k" => {
                return Some(format!(
                    "({} & 3u)",
                    self.expression(&UINT, Mode::Uniform, 0)
                ));
            }
            "w" => return Some((8 * holes.own.scalar()?.bytes() - 1).to_string()),
            "v" => return Some((8 * holes.integer.bytes() - 1).to_string()),
            _ if name.len() == 1 => holes.ty(name.parse().ok()?),
            _ => Type::named(name.trim_matches(['{', '}'])).expect("the name of a type"),
        };
        let depth = if self.one_in(4) { 0 } else { depth };
        match sign {
            "#" => Some(self.expression(&ty, mode.pure(), depth)),
            "'" => Some(self.convertible(&ty, mode.pure(), depth)),
            "`" => Some(self.expression(&ty, mode, depth)),
            "@" => self.place(&ty, mode.pure(), taken),
            "\\" => self.place(&ty, mode, taken),
            _ => Some(ty.to_string()),
        }
    }
}
