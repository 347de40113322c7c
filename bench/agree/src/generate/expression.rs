//! Expressions of a given type: literals, parts of variables, constructors, calls and rows of the table.

use super::rows::EXPRESSIONS;
use super::{Function, Generator, Mode};
use crate::types::{self, Scalar, Type, UINT};

impl Generator {
    pub(super) fn expression(&mut self, ty: &Type, mode: Mode, depth: usize) -> String {
        let mode = match self.random.u32(..16) {
            0 if mode > Mode::Folded => Mode::Folded,
            1 | 2 if mode > Mode::Uniform => Mode::Uniform,
            _ => mode,
        };
        loop {
            let made = match self.random.u32(..12) {
                _ if depth == 0 => Some(self.leaf(ty, mode)),
                0 => self.read(ty, mode, depth),
                1 => Some(self.construct(ty, mode, depth - 1)),
                2 => self.select(ty, mode, depth - 1),
                3 | 4 => self.call(ty, mode, depth - 1),
                _ => self.row(EXPRESSIONS, ty, mode, depth - 1),
            };
            if let Some(text) = made {
                return text;
            }
        }
    }

    /// An expression, or a list in braces.
    pub(super) fn initializer(&mut self, ty: &Type, mode: Mode) -> String {
        if ty.parts().is_empty() || !self.one_in(4) {
            return self.expression(ty, mode, if ty.leaves().len() > 4 { 1 } else { 2 });
        }
        let parts = ty
            .parts()
            .into_iter()
            .map(|(_, part)| self.expression(&part, mode.pure(), 0));
        format!("{{ {} }}", parts.collect::<Vec<_>>().join(", "))
    }

    /// An expression of a type that converts to `ty` implicitly.
    pub(super) fn convertible(&mut self, ty: &Type, mode: Mode, depth: usize) -> String {
        let from = match *ty {
            Type::Vector(scalar, size) if !scalar.narrower().is_empty() && self.one_in(3) => {
                Type::Vector(self.scalar_of(scalar.narrower()), size)
            }
            _ => ty.clone(),
        };
        self.expression(&from, mode, depth)
    }

    fn leaf(&mut self, ty: &Type, mode: Mode) -> String {
        let read = if self.one_in(6) {
            None
        } else {
            self.read(ty, mode, 0)
        };
        read.unwrap_or_else(|| match *ty {
            Type::Vector(scalar, 1) if mode >= Mode::Varying && self.one_in(2) => match scalar {
                Scalar::Bool => "((given[id] & 2u) == 0u)".into(),
                _ if scalar.is_float() => format!("({ty}(given[id] & 7u) - {ty}(3.25))"),
                _ => format!("{ty}(given[id])"),
            },
            Type::Vector(scalar, 1) => self.literal(scalar),
            _ => self.construct(ty, mode, 0),
        })
    }

    /// The bits of a value: a tame float, or an integer that is small, extreme or anything.
    pub(super) fn bits(&mut self, scalar: Scalar) -> u64 {
        let float = f64::from(self.random.i32(-16..=16)) / 4.0;
        let width = 8 * scalar.bytes();
        let small = self.random.u64(..9);
        let top = 1 << (width - 1);
        let any = self.random.u64(..);
        match scalar {
            Scalar::Bool => any & 1,
            Scalar::F16 => half::f16::from_f64(float).to_bits().into(),
            Scalar::F32 => (float as f32).to_bits().into(),
            Scalar::F64 => float.to_bits(),
            _ => {
                self.pick(&[small, small, !small, top, top - 1, any & 255, any, any])
                    & u64::MAX >> (64 - width)
            }
        }
    }

    pub(super) fn literal(&mut self, scalar: Scalar) -> String {
        let bits = self.bits(scalar);
        let float = f64::from(self.random.i32(-16..=16)) / 4.0;
        match scalar {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::I8 => format!("int8_t({})", bits as i8),
            Scalar::U8 => format!("uint8_t({bits})"),
            Scalar::I16 => format!("int16_t({})", bits as i16),
            Scalar::U16 => format!("{bits}us"),
            Scalar::I32 => format!("{bits:#x}"),
            Scalar::U32 => format!("{bits}u"),
            Scalar::I64 => format!("{bits:#x}l"),
            Scalar::U64 => format!("0{bits:o}ul"),
            Scalar::F16 => format!("({float:?}hf)"),
            Scalar::F32 => format!("({float:?})"),
            Scalar::F64 => format!("({float:e}lf)"),
        }
    }

    fn read(&mut self, ty: &Type, mode: Mode, depth: usize) -> Option<String> {
        let fits = self
            .variables
            .iter()
            .filter(|each| each.mode <= mode && each.ty.holds(ty));
        let fits: Vec<_> = fits.cloned().collect();
        // Later variables are likelier to vary, and to have been computed.
        let at = self
            .random
            .choice(0..fits.len())?
            .max(self.random.choice(0..fits.len())?);
        Some(fits[at].name.clone() + &self.path(&fits[at].ty, ty, mode.pure(), depth))
    }

    /// An l-value in none of the variables that are `taken`, to which its own is added.
    pub(super) fn place(
        &mut self,
        ty: &Type,
        mode: Mode,
        taken: &mut Vec<String>,
    ) -> Option<String> {
        let fits = self
            .variables
            .iter()
            .filter(|each| each.is_writable && each.ty.holds(ty));
        let free: Vec<_> = fits
            .filter(|each| !taken.contains(&each.name))
            .cloned()
            .collect();
        let variable = self.random.choice(free)?;
        taken.push(variable.name.clone());
        Some(variable.name + &self.path(&variable.ty, ty, mode, 1))
    }

    /// A part of a value that is in no variable.
    fn select(&mut self, ty: &Type, mode: Mode, depth: usize) -> Option<String> {
        let wholes: Vec<_> = self
            .types
            .iter()
            .filter(|whole| whole.holds(ty))
            .cloned()
            .collect();
        let whole = self.random.choice(wholes)?;
        Some(format!(
            "({}){}",
            self.expression(&whole, mode.pure(), depth),
            self.path(&whole, ty, mode.pure(), 0)
        ))
    }

    /// Indices, members and swizzles that lead from `whole` to a part that it holds.
    pub(super) fn path(&mut self, whole: &Type, part: &Type, mode: Mode, depth: usize) -> String {
        if whole == part && !(matches!(whole, Type::Vector(_, 2..)) && self.one_in(4)) {
            return String::new();
        }
        if let (&Type::Vector(scalar, size), &Type::Vector(_, count)) = (whole, part)
            && (count > 1 || self.random.bool())
        {
            let mut letters = self.pick(&[b"xyzw", b"rgba", b"stpq"])[..size].to_vec();
            self.random.shuffle(&mut letters);
            let kept = if self.one_in(4) {
                self.random.usize(count..=size)
            } else {
                count
            };
            let rest = self.path(&Type::Vector(scalar, kept), part, mode, depth);
            return format!(".{}{rest}", String::from_utf8_lossy(&letters[..kept]));
        }
        let length = whole.parts().len();
        let mut parts = whole.parts();
        parts.retain(|(_, each)| each.holds(part));
        let (fixed, next) = self.pick(&parts);
        if matches!(whole, Type::Struct(..)) || !self.one_in(if depth > 0 { 2 } else { 6 }) {
            return fixed + &self.path(&next, part, mode, depth);
        }
        let index = format!("{} % {length}u", self.expression(&UINT, mode, depth.min(1)));
        let index = if self.random.bool() {
            format!("int({index})")
        } else {
            index
        };
        // Two indices have no order, so the other must not see this one's effects.
        let mode = if mode == Mode::Effects {
            Mode::Constant
        } else {
            mode
        };
        format!("[{index}]{}", self.path(&next, part, mode, 0))
    }

    fn construct(&mut self, ty: &Type, mode: Mode, depth: usize) -> String {
        let mut parts: Vec<Type> = ty.parts().into_iter().map(|(_, part)| part).collect();
        if let Some(scalar) = ty.scalar()
            && (parts.is_empty() || self.random.bool())
        {
            // Components come from vectors of any size, and the last may have too many.
            let mut left = ty.leaves().len();
            let pool = if scalar.is_float() {
                types::FLOATS
            } else {
                types::INTEGERS
            };
            parts.clear();
            while left > 0 {
                let size = self.random.usize(1..=4);
                parts.push(Type::Vector(
                    if self.one_in(3) {
                        self.scalar_of(pool)
                    } else {
                        scalar
                    },
                    size,
                ));
                left = left.saturating_sub(size);
            }
        }
        let depth = if parts.len() > 2 { 0 } else { depth };
        let parts: Vec<_> = parts
            .iter()
            .map(|part| self.expression(part, mode.pure(), depth))
            .collect();
        format!("{ty}({})", parts.join(", "))
    }

    /// Arguments are evaluated from left to right, but results are copied back in any order.
    pub(super) fn call(&mut self, ty: &Type, mode: Mode, depth: usize) -> Option<String> {
        let fits = self
            .functions
            .iter()
            .filter(|each| each.mode <= mode && each.result.holds(ty));
        let Function {
            name,
            result,
            parameters,
            is_overloaded,
            ..
        } = self.random.choice(fits.cloned().collect::<Vec<_>>())?;
        let mut taken = Vec::new();
        let argument = |(qualifier, ty): &(&str, Type)| match *qualifier {
            "out" | "inout" => self.place(ty, mode, &mut taken),
            _ if is_overloaded => Some(self.expression(ty, mode, depth)),
            _ => Some(self.convertible(ty, mode, depth)),
        };
        let arguments = parameters
            .iter()
            .map(argument)
            .collect::<Option<Vec<_>>>()?
            .join(", ");
        Some(format!(
            "{name}({arguments}){}",
            self.path(&result, ty, Mode::Constant, 0)
        ))
    }
}

impl Mode {
    /// The mode of operands that have no order among them.
    pub(super) fn pure(self) -> Mode {
        if self == Mode::Effects {
            Mode::Varying
        } else {
            self
        }
    }
}
