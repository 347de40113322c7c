//! Statements and functions.

use super::interface::statement_hashing;
use super::rows::{self, STATEMENTS};
use super::{Function, Generator, Mode};
use crate::types::{self, BOOL, Scalar, Type, UINT};

/// The most inexact results of an invocation.
pub const INEXACT: usize = 4;

#[derive(Clone, Copy, Default)]
pub struct Place<'a> {
    depth: usize,
    loops: usize,
    can_break: bool,
    can_continue: bool,
    /// Every invocation of the workgroup is here, so there may be a barrier but no exit.
    together: bool,
    /// `None` in `main`.
    result: Option<&'a Type>,
    /// In a function that changes nothing but its own variables.
    is_pure: bool,
}

impl Place<'_> {
    pub fn main(has_barriers: bool) -> Self {
        Place {
            together: has_barriers,
            ..Place::default()
        }
    }

    fn mode(self) -> Mode {
        if self.is_pure {
            Mode::Varying
        } else {
            Mode::Effects
        }
    }
}

impl Generator {
    pub(super) fn function(&mut self) -> String {
        let outer = self.variables.clone();
        let result = self.any_type();
        let is_pure = self.one_in(3);
        for global in &mut self.variables {
            global.is_writable &= !is_pure;
        }
        let qualifiers =
            &["", "in", "const", "out", "inout", "inout"][..if is_pure { 3 } else { 6 }];
        let parameters: Vec<_> = (0..self.random.usize(1..4))
            .map(|_| (self.pick(qualifiers), self.any_type()))
            .collect();
        let mut list = Vec::new();
        let mut first = String::new();
        for (qualifier, ty) in &parameters {
            let name = self.name("p");
            list.push(format!("{qualifier} {ty} {name}"));
            if *qualifier == "out" {
                first += &format!(" {name} = {};", self.expression(ty, Mode::Varying, 1));
            }
            self.declare(&name, ty, Mode::Varying, *qualifier != "const");
        }
        let same_types = |other: &Function| {
            other
                .parameters
                .iter()
                .map(|each| &each.1)
                .eq(parameters.iter().map(|each| &each.1))
        };
        let is_overloaded = self.random.bool() && !self.functions.iter().any(same_types);
        let name = if is_overloaded {
            "f".into()
        } else {
            self.name("f")
        };
        let place = Place {
            depth: 1,
            result: Some(&result),
            is_pure,
            ..Place::default()
        };
        let body: String = (0..self.random.usize(1..3))
            .map(|_| self.statement(place))
            .collect();
        let last = self.convertible(&result, place.mode(), 2);
        let text = format!(
            "{result} {name}({}) {{{first}\n{body}return {last}; }}\n",
            list.join(", ")
        );
        self.variables = outer;
        self.functions.push(Function {
            name,
            mode: place.mode(),
            result,
            parameters,
            is_overloaded,
        });
        text
    }

    pub(super) fn variable(&mut self, mode: Mode) -> String {
        let name = self.name("v");
        self.variable_named(&name, mode)
    }

    fn variable_named(&mut self, name: &str, mode: Mode) -> String {
        let ty = self.any_type();
        let value = self.initializer(&ty, mode);
        self.declare(name, &ty, Mode::Varying, true);
        format!("{ty} {name} = {value};\n")
    }

    fn block(&mut self, place: Place) -> String {
        let outer = self.variables.clone();
        let place = Place {
            depth: place.depth + 1,
            ..place
        };
        let mut text = "{\n".to_string();
        if self.one_in(4) {
            // It hides any other of its name, but not from its own initializer.
            text += &self.variable_named("near", place.mode());
        }
        text.extend((0..self.random.usize(1..3)).map(|_| self.statement(place)));
        self.variables = outer;
        text + "}"
    }

    pub(super) fn statement(&mut self, place: Place) -> String {
        let apart = Place {
            together: false,
            ..place
        };
        loop {
            let ty = self.any_type();
            let mode = place.mode();
            let made = match self.random.usize(
                ..if place.depth > 2 {
                    10
                } else {
                    19 - 2 * place.depth
                },
            ) {
                0 | 1 if place.together => self.exchange(),
                0 | 1 => self.exit(place),
                2 if !place.is_pure => self.inexact(),
                3 if !place.is_pure => {
                    let value = self
                        .call(&ty, mode, 1)
                        .unwrap_or_else(|| self.expression(&ty, mode, 3));
                    Some(format!(
                        "{{ {ty} t = {value}; {} }}",
                        statement_hashing("t", &ty).trim_end()
                    ))
                }
                10 | 11 | 15 if place.loops < 2 => Some(self.repeat(place)),
                12 | 16 => Some(format!(
                    "if ({}) {}",
                    self.expression(&BOOL, mode, 2),
                    self.block(apart)
                )),
                13 | 17 => {
                    let (mode, arm) = if self.one_in(4) {
                        (Mode::Uniform, place)
                    } else {
                        (mode, apart)
                    };
                    Some(format!(
                        "if ({}) {} else {}",
                        self.expression(&BOOL, mode, 2),
                        self.block(arm),
                        self.block(arm)
                    ))
                }
                14 => Some(self.switch(Place {
                    can_break: true,
                    ..apart
                })),
                _ if place.is_pure => self.fill("@T = 'T;", &ty, mode, 2),
                _ => self.row(STATEMENTS, &ty, mode, 2),
            };
            if let Some(text) = made {
                return text + "\n";
            }
        }
    }

    /// Reads the cell of another invocation.
    fn exchange(&mut self) -> Option<String> {
        let ty = self.cell.clone()?;
        self.fill(
            "{ barrier(); $T t = cells[#u % SIZE]; barrier(); @T = t; }",
            &ty,
            Mode::Varying,
            1,
        )
    }

    fn inexact(&mut self) -> Option<String> {
        let slot = self.tolerances.len();
        let scalar = self.scalar_of(types::FLOATS);
        let ty = Type::Vector(scalar, self.random.usize(1..=4));
        let (power, row) = self.random.choice(rows::INEXACT)?;
        let value = self.row(std::slice::from_ref(row), &ty, Mode::Varying, 1)?;
        if slot >= INEXACT {
            return None;
        }
        // The bounds for `float16_t` are about as many ULPs, or 2^-7 where they are absolute.
        self.tolerances.push(2f64.powi(if scalar == Scalar::F16 {
            (power + 13).min(-6)
        } else {
            *power
        }));
        let component = self.path(&ty, &Type::Vector(scalar, 1), Mode::Varying, 0);
        Some(format!(
            "inexact[id * {INEXACT}u + {slot}u] = float(({value}){component});"
        ))
    }

    fn exit(&mut self, place: Place) -> Option<String> {
        let exit = match self.random.u32(..5) {
            0 | 1 if place.can_break => "break;",
            2 | 3 if place.can_continue => "continue;",
            _ if place.result.is_some() => "return #T;",
            _ if self.cell.is_none() && place.depth > 0 => "{ result[id * 4u] = trail; return; }",
            _ => return None,
        };
        let guard = self.pick(&[
            "if (#b) ",
            "if (#b) ",
            "if (#b) @u += 3u; else ",
            "if (#b) if (#b) ",
            "",
        ]);
        self.fill(
            &format!("{guard}{exit}"),
            place.result.unwrap_or(&UINT),
            Mode::Varying,
            1,
        )
    }

    fn switch(&mut self, place: Place) -> String {
        let mut labels = ["case 0:", "case 1: case 4:", "case 2:", "default:"];
        self.random.shuffle(&mut labels);
        let selector = self.expression(&UINT, place.mode(), 1);
        let mut text = format!("switch (int({selector} % 5u)) {{\n");
        for label in &labels[..self.random.usize(1..4)] {
            text += &format!(
                "{label} {}{}\n",
                self.block(place),
                self.pick(&[" break;", " break;", ""])
            );
        }
        text + "}"
    }

    fn repeat(&mut self, place: Place) -> String {
        let i = self.name("i");
        let mode = self.pick(&[Mode::Constant, Mode::Uniform, Mode::Varying]);
        let limit = format!("({} & 3u)", self.expression(&UINT, mode, 1));
        self.declare(&i, &UINT, Mode::Uniform, false);
        let together = place.together && mode < Mode::Varying;
        let can_break = !together;
        let can_continue = !together;
        let body = self.block(Place {
            loops: place.loops + 1,
            together,
            can_break,
            can_continue,
            ..place
        });
        self.variables.pop();
        let hint = self.pick(&["", "", "[[unroll]] ", "[[dont_unroll]] "]);
        match self.random.u32(..4) {
            0 => format!("{{ uint {i} = 0u; do {body} while (++{i} <= {limit}); }}"),
            1 => format!(
                "{{ uint {i} = 0u; while (true) {{ if ({i}++ > {limit}) break; {body} }} }}"
            ),
            _ => format!("{hint}for (uint {i} = 0u; {i} <= {limit}; {i}++) {body}"),
        }
    }
}
