//! The overloads of a function, as signature help shows them.

use glisten_base::Span;
use glisten_index::Signature;
use glisten_ir::{Scalar, Shape};

use super::items::storage_word;
use crate::builtins::{self, Word};
use crate::tree::signature::{Mode, Params, Pattern, Site};
use crate::tree::*;

/// What stands in for a first argument that has not been typed, where a rule needs one.
const USUAL_FIRST_ARGUMENTS: [&str; 5] = ["sampler2D", "image2D", "subpassInput", "float", "uint"];

fn mode_word(mode: Mode) -> &'static str {
    match mode {
        Mode::Out => "out ",
        Mode::InOut | Mode::Memory => "inout ",
        _ => "",
    }
}

impl Program {
    /// The shader's own overloads of a name, then the built-in ones. `arguments` are the places of those that
    /// have been typed: a texture function's other parameters follow from its first.
    pub fn signatures(&mut self, name: &str, arguments: &[Span]) -> Vec<Signature> {
        let own = self.functions.ids().filter(|&id| {
            self.name(self.functions[id].name) == name && !self.capabilities.is_specialization(id)
        });
        let mut all: Vec<_> = own.map(|id| self.user_signature(id)).collect();
        // An expression comes after its operands.
        let outermost = |place: &Span| {
            self.exprs
                .ids()
                .rfind(|&id| (place.start..place.end).contains(&self.exprs[id].span.start))
        };
        let given: Vec<_> = arguments
            .iter()
            .map_while(outermost)
            .take_while(|&id| self.exprs[id].ty != Ty::Error)
            .collect();
        for row in builtins::overloads(name) {
            let by_rule = self.ruled_signature(row, &given).or_else(|| {
                USUAL_FIRST_ARGUMENTS.iter().find_map(|word| {
                    let (Word::Type(ty), _) = builtins::classify(word)? else {
                        return None;
                    };
                    let first = self.exprs.push(Expr {
                        kind: ExprKind::Error,
                        ty,
                        span: Span::NONE,
                    });
                    self.ruled_signature(row, &[first])
                })
            });
            if !self.is_callable(row) {
                continue;
            }
            for signature in by_rule.into_iter().chain(self.pattern_signatures(row)) {
                if !all.contains(&signature) {
                    all.push(signature);
                }
            }
        }
        all
    }

    pub(super) fn is_callable(&self, row: &Builtin) -> bool {
        let mut dialects = self.dialects().filter(|dialect| dialect.allows(row.gate));
        dialects.any(|dialect| {
            !glisten_ir::ops::is_derivative(row.ops[0])
                || dialect.allows(builtins::derivatives_gate(dialect.stage))
        })
    }

    pub(super) fn user_signature(&self, id: FunctionId) -> Signature {
        let function = &self.functions[id];
        let param = |&id: &VarId| {
            let Var {
                name,
                ty,
                qualifiers,
                ..
            } = &self.vars[id];
            let mode = if qualifiers.storage == Storage::In {
                ""
            } else {
                storage_word(qualifiers.storage)
            };
            format!(
                "{mode}{} {}",
                self.spell(*ty),
                name.map_or("", |name| self.name(name))
            )
            .trim_end()
            .to_owned()
        };
        Signature {
            head: format!(
                "{} {}",
                self.spell(function.result),
                self.name(function.name)
            ),
            params: function.params.iter().map(param).collect(),
        }
    }

    fn ruled_signature(&mut self, row: &Builtin, args: &[ExprId]) -> Option<Signature> {
        let mut site = Site {
            program: self,
            args,
            params: Params::new(),
            shut: None,
            problem: None,
        };
        let result = row.rule?(row, &mut site)?;
        let params = site.params;
        let param = |&(ty, mode): &(Ty, Mode)| {
            mode_word(mode).to_owned()
                + &if ty == Ty::Void {
                    "...".into()
                } else {
                    self.spell(ty)
                }
        };
        Some(Signature {
            head: format!("{} {}", self.spell(result), row.name),
            params: params.iter().map(param).collect(),
        })
    }

    /// One for each component type that the dialect has.
    pub(super) fn pattern_signatures<'a>(
        &'a self,
        row: &'a Builtin,
    ) -> impl Iterator<Item = Signature> + 'a {
        let is_legal = move |&scalar: &Scalar| {
            row.scalars.iter().nth(1).is_none()
                || self
                    .dialect
                    .allows(crate::tree::numeric_types::arithmetic_gate(scalar))
        };
        let mut scalars = Vec::new();
        if row.rule.is_none() {
            scalars.extend(row.scalars.iter().filter(is_legal));
        }
        scalars.sort_by_key(|&scalar| scalar != Scalar::F32);
        scalars.into_iter().filter_map(move |scalar| {
            let params = row.params.iter().map(|&pattern| {
                Some(mode_word(pattern.mode).to_owned() + &self.spell_pattern(pattern, scalar)?)
            });
            Some(Signature {
                head: format!("{} {}", self.spell_pattern(row.result, scalar)?, row.name),
                params: params.collect::<Option<_>>()?,
            })
        })
    }

    /// A type or, as the specification names them, a family such as `genFType`, `ivec` or `mat`.
    fn spell_pattern(&self, pattern: Pattern, scalar: Scalar) -> Option<String> {
        let shapes = [(1, 1), (2, 1), (3, 1), (2, 2), (3, 3)].map(|(rows, columns)| Shape {
            scalar,
            rows,
            columns,
        });
        let types: Vec<_> = shapes
            .into_iter()
            .filter_map(|shape| pattern.instantiate(shape))
            .collect();
        let first = *types.first()?;
        let last = *types.last()?;
        let name = match first.shape() {
            _ if types.iter().all(|&ty| ty == first) => self.spell(first),
            Some(shape) if shape.is_scalar() => {
                let prefix = self
                    .spell(Ty::vector(shape.scalar, 2))
                    .replace("vec2", "")
                    .to_uppercase();
                format!("gen{}Type", if prefix.is_empty() { "F" } else { &prefix })
            }
            _ => self.spell(last).trim_end_matches(['2', '3', 'x']).into(),
        };
        Some(if pattern.length > 0 {
            format!("{name}[{}]", pattern.length)
        } else {
            name
        })
    }
}
