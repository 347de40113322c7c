//! Parses the text form: functions.

use glisten_grammar::{FunctionControl, StorageClass};

use super::{Parser, Result};
use crate::*;

/// An enclosing construct.
pub(super) struct Open<'a> {
    id: ConstructId,
    label: &'a str,
    /// The region of the arm after the one being parsed, once something has named it.
    next_arm: Option<RegionId>,
}

impl<'a> Parser<'a> {
    pub(super) fn function(&mut self) -> Result<()> {
        let span = self.span();
        let spelling = self.peek();
        let id = self.function_id()?;
        self.func = Function {
            name: self.symbol(spelling),
            span,
            ..Function::default()
        };
        self.names.retain(|name, _| !name.starts_with('%'));
        let params = self.parenthesized(Self::param)?;
        self.func.result = if self.eat("->") {
            self.ty()?
        } else {
            Type::VOID
        };
        self.func.control = FunctionControl(
            self.clause("control", |this| this.enumerant(None))?
                .iter()
                .sum(),
        );
        self.func.decorations = self.decorations()?;
        if self.peek() == "{" {
            let body = self.func.regions.push(Region {
                params,
                ..Region::default()
            });
            self.region(body)?;
        }
        self.module.functions[id] = std::mem::take(&mut self.func);
        Ok(())
    }

    /// `%name: type +decorations`, as a parameter until the caller makes more of it.
    fn definition(&mut self) -> Result<InstId> {
        let span = self.span();
        let spelling = self.new_name('%')?;
        let () = self.expect(":")?;
        let ty = self.ty()?;
        let mut inst = Inst {
            name: self.symbol(spelling),
            ..Inst::new(ops::PARAM, ty, Operands::new(), span)
        };
        let mut decorations = self.decorations()?;
        for (flag, kind) in Flags::DECORATIONS {
            if decorations.has(kind) {
                decorations.remove(kind);
                inst.flags |= flag;
            }
        }
        let id = self.func.insts.push(inst);
        self.func
            .inst_decorations
            .extend((!decorations.0.is_empty()).then_some((id, decorations)));
        self.names.insert(spelling, Value::Inst(id).into());
        Ok(id)
    }

    fn param(&mut self) -> Result<InstId> {
        let id = self.definition()?;
        let initial = self.eat("=").then(|| self.value()).transpose()?;
        self.func.insts[id].args.extend(initial.map(Operand::Value));
        Ok(id)
    }

    /// The exit of a region that states none.
    fn implied_exit(&self) -> Exit {
        Exit {
            target: self
                .open
                .last()
                .map_or(Target::Return, |open| Target::After(open.id)),
            args: Values::new(),
        }
    }

    fn region(&mut self, id: RegionId) -> Result<()> {
        self.expect("{")?;
        self.func.regions[id].exit = loop {
            match self.peek() {
                "}" => break self.implied_exit(),
                "break" | "continue" | "repeat" | "fall" | "return" | "unreachable" => {
                    break self.exit()?;
                }
                "var" => {
                    let _ = self.next();
                    let local = self.definition()?;
                    let inst = &mut self.func.insts[local];
                    inst.op = Op::Variable;
                    inst.ty = self.module.types.pointer(StorageClass::Function, inst.ty);
                    inst.args.push(Operand::Literal(StorageClass::Function.0));
                    self.func.locals.push(local);
                }
                _ => {
                    let node = self.node()?;
                    self.func.regions[id].nodes.push(node);
                }
            }
        };
        self.expect("}")
    }

    fn node(&mut self) -> Result<Node> {
        let span = self.span();
        let mut results = Vec::new();
        while self.peek().starts_with('%') {
            results.push(self.definition()?);
            if !self.eat(",") {
                self.expect("=")?;
            }
        }
        if matches!(self.peek(), "block" | "if" | "loop" | "switch") {
            return self.construct(results).map(Node::Construct);
        }
        let id = match results[..] {
            [] => self
                .func
                .insts
                .push(Inst::new(ops::PARAM, Type::VOID, Operands::new(), span)),
            [id] => id,
            _ => return Err(self.expected("a construct")),
        };
        let (op, args) = self.operation()?;
        self.func.insts[id].op = op;
        self.func.insts[id].args = args.into();
        Ok(Node::Inst(id))
    }

    fn label(&mut self) -> &'a str {
        if self.peek().starts_with('\'') {
            self.next()
        } else {
            ""
        }
    }

    fn construct(&mut self, results: Vec<InstId>) -> Result<ConstructId> {
        let span = self.span();
        let word = self.next();
        let label = self.label();
        let control = self.clause("control", |this| this.enumerant(None))?.into();
        let kind = match word {
            "block" => ConstructKind::Block,
            "loop" => ConstructKind::Loop,
            "if" => ConstructKind::If(self.value()?),
            _ => ConstructKind::Switch(self.value()?, Vec::new()),
        };
        let id = self.func.constructs.push(Construct {
            kind,
            arms: SmallVec::new(),
            results,
            control,
            span,
        });
        self.open.push(Open {
            id,
            label,
            next_arm: None,
        });
        match word {
            "block" => self.arm(id)?,
            "loop" => self
                .arm(id)
                .and_then(|()| self.expect("continuing"))
                .and_then(|()| self.arm(id))?,
            "if" => {
                self.arm(id)?;
                if self.eat("else") {
                    self.arm(id)?;
                } else {
                    let idle = self.func.regions.push(Region {
                        exit: self.implied_exit(),
                        ..Region::default()
                    });
                    self.func.constructs[id].arms.push(idle);
                }
            }
            _ => self.cases(id)?,
        }
        self.open.pop();
        Ok(id)
    }

    fn cases(&mut self, id: ConstructId) -> Result<()> {
        self.expect("{")?;
        while self.eat("case") {
            let read = |_: &Self, text: &str| {
                if text == "default" {
                    Some(None)
                } else {
                    text.parse().ok().map(Some)
                }
            };
            let values: Vec<Option<u64>> = self.list(|this| this.take("a case", read))?;
            if let ConstructKind::Switch(_, cases) = &mut self.func.constructs[id].kind {
                cases.push(Case {
                    is_default: values.contains(&None),
                    values: values.into_iter().flatten().collect(),
                });
            }
            self.arm(id)?;
        }
        self.expect("}")
    }

    fn arm(&mut self, id: ConstructId) -> Result<()> {
        let named = self.open.last_mut().and_then(|open| open.next_arm.take());
        let arm = named.unwrap_or_else(|| self.func.regions.push(Region::default()));
        self.func.constructs[id].arms.push(arm);
        self.func.regions[arm].params = self.parenthesized(Self::param)?;
        self.region(arm)
    }

    fn exit(&mut self) -> Result<Exit> {
        let word = self.next();
        let label = self.label();
        let owner = self
            .open
            .iter_mut()
            .rfind(|open| label.is_empty() || open.label == label);
        let target = match (word, owner) {
            ("return", _) => Target::Return,
            ("unreachable", _) => Target::Unreachable,
            (_, None) => return Err(self.expected("an exit to an enclosing construct before this")),
            ("break", Some(open)) => Target::After(open.id),
            ("repeat", Some(open)) => Target::Enter(self.func.constructs[open.id].arms[0]),
            (_, Some(open)) => Target::Enter(
                *open
                    .next_arm
                    .get_or_insert_with(|| self.func.regions.push(Region::default())),
            ),
        };
        Ok(Exit {
            target,
            args: self.list(Self::value)?.into(),
        })
    }
}
