//! Statements as a tree, and their text.

use super::Text;
use super::expression::{Expr, Grammar};

#[derive(Clone, Debug)]
pub enum Statement {
    /// An assignment or a call, without its semicolon.
    Simple(String),
    /// Also without its semicolon.
    Declaration(String),
    /// A whole line.
    Line(String),
    Block(Vec<Statement>),
    If(Expr, Vec<Statement>, Vec<Statement>),
    /// `head { body } tail`. A `break` or `continue` within it means this loop.
    Loop {
        head: String,
        body: Vec<Statement>,
        tail: String,
    },
    /// WGSL's `continuing`.
    Continuing(Vec<Statement>),
    Switch(Expr, Vec<Case>),
    Break,
    Continue,
    Return(Option<String>),
}

#[derive(Clone, Debug)]
pub struct Case {
    /// `None` is the default.
    pub labels: Vec<Option<String>>,
    /// If control reaches its end, it falls through.
    pub body: Vec<Statement>,
}

/// Whether control may reach the end of a list. It is taken to get past any loop or switch.
pub fn falls_out(statements: &[Statement]) -> bool {
    match statements.last() {
        Some(Statement::Break | Statement::Continue | Statement::Return(_)) => false,
        Some(Statement::If(_, yes, no)) => falls_out(yes) || falls_out(no),
        Some(Statement::Block(inner)) => falls_out(inner),
        _ => true,
    }
}

pub fn declares(statements: &[Statement]) -> bool {
    statements
        .iter()
        .any(|statement| matches!(statement, Statement::Declaration(_)))
}

/// Appends statements from another scope, whose names may be the same.
pub fn append(list: &mut Vec<Statement>, more: Vec<Statement>) {
    if declares(list) && declares(&more) {
        list.push(Statement::Block(more))
    } else {
        list.extend(more)
    }
}

/// Removes the jumps that go where control would go anyway.
pub fn trim(statements: &mut Vec<Statement>, is_needless: fn(&Statement) -> bool) {
    statements.pop_if(|last| is_needless(last));
    match statements.last_mut() {
        Some(Statement::If(_, yes, no)) if !yes.is_empty() && !no.is_empty() => {
            for arm in [yes, no] {
                trim(arm, is_needless);
            }
        }
        Some(Statement::Block(inner)) => trim(inner, is_needless),
        _ => {}
    }
}

/// Gives each case that falls through a copy of what it falls into.
pub fn unchain(cases: &mut [Case]) {
    for at in (1..cases.len()).rev() {
        if falls_out(&cases[at - 1].body) {
            let next = cases[at].body.clone();
            append(&mut cases[at - 1].body, next);
        }
    }
}

pub fn write(text: &mut Text, grammar: Grammar, statements: &[Statement]) {
    let inner = |text: &mut Text, statements: &[Statement]| {
        text.indented(|text| write(text, grammar, statements))
    };
    let braced = |text: &mut Text, head: &str, statements: &[Statement], tail: &str| {
        text.line(format!("{head}{{"));
        inner(text, statements);
        text.line(format!("}}{tail}"));
    };
    let subject = |value: &Expr| {
        if grammar == Grammar::Wgsl {
            value.text.clone()
        } else {
            format!("({})", value.text)
        }
    };
    for statement in statements {
        match statement {
            Statement::Simple(line) | Statement::Declaration(line) => text.line(format!("{line};")),
            Statement::Line(line) => text.line(line),
            Statement::Block(body) => braced(text, "", body, ""),
            Statement::Continuing(body) => braced(text, "continuing ", body, ""),
            Statement::Loop { head, body, tail } => braced(text, &format!("{head} "), body, tail),
            Statement::Break => text.line("break;"),
            Statement::Continue => text.line("continue;"),
            Statement::Return(None) => text.line("return;"),
            Statement::Return(Some(value)) => text.line(format!("return {value};")),
            Statement::If(..) => {
                let mut rest = std::slice::from_ref(statement);
                let mut start = "";
                while let [Statement::If(condition, yes, no)] = rest {
                    let (condition, yes, no) = if yes.is_empty() && !no.is_empty() {
                        (&condition.negated(), no, yes)
                    } else {
                        (condition, yes, no)
                    };
                    text.line(format!("{start}if {} {{", subject(condition)));
                    inner(text, yes);
                    rest = no;
                    start = "} else ";
                }
                if rest.is_empty() {
                    text.line("}")
                } else {
                    braced(text, start, rest, "")
                }
            }
            Statement::Switch(selector, cases) => {
                text.line(format!("switch {} {{", subject(selector)));
                text.indented(|text| {
                    for Case { labels, body } in cases {
                        if grammar == Grammar::Wgsl {
                            let labels: Vec<&str> = labels
                                .iter()
                                .map(|label| label.as_deref().unwrap_or("default"))
                                .collect();
                            let head = if labels == ["default"] {
                                "default: ".into()
                            } else {
                                format!("case {}: ", labels.join(", "))
                            };
                            braced(text, &head, body, "");
                            continue;
                        }
                        let mut heads: Vec<String> = labels
                            .iter()
                            .map(|label| {
                                label
                                    .as_ref()
                                    .map_or("default:".into(), |value| format!("case {value}:"))
                            })
                            .collect();
                        let last = heads.pop().unwrap_or_default();
                        for head in &heads {
                            text.line(head);
                        }
                        if declares(body) {
                            braced(text, &format!("{last} "), body, "");
                        } else {
                            text.line(last);
                            inner(text, body);
                        }
                    }
                });
                text.line("}");
            }
        }
    }
}
