//! Gives a loop the most natural form that it fits: `for`, `while`, `do`, or an endless one.

use super::expression::{Expr, Grammar};
use super::statement::{Case, Statement, append, falls_out, trim};

pub struct Loop {
    /// The declaration just before the loop, of a variable that nothing after it uses.
    pub counter: Option<String>,
    pub body: Vec<Statement>,
    pub continuing: Vec<Statement>,
    /// An attribute such as `[unroll] `.
    pub hint: &'static str,
}

/// `flag` names and declares a new `bool` that starts as true.
pub fn shape(
    grammar: Grammar,
    repeat: Loop,
    flag: impl FnOnce() -> (String, String),
) -> Vec<Statement> {
    let Loop {
        counter,
        mut body,
        mut continuing,
        hint,
    } = repeat;
    trim(&mut body, |last| matches!(last, Statement::Continue));
    let plain = |head: &str, body, tail: String| Statement::Loop {
        head: format!("{hint}{head}"),
        body,
        tail,
    };
    let steps: Option<Vec<&str>> = continuing
        .iter()
        .map(|step| {
            if let Statement::Simple(text) = step {
                Some(&text[..])
            } else {
                None
            }
        })
        .collect();
    if let Some(steps) = steps.filter(|steps| grammar == Grammar::C || steps.len() < 2) {
        let condition = body
            .first()
            .and_then(goes_on_while)
            .map(|condition| condition.text);
        body.drain(..usize::from(condition.is_some()));
        let head = match (counter, condition) {
            (None, Some(condition)) if steps.is_empty() && grammar == Grammar::Wgsl => {
                format!("while {condition}")
            }
            (None, Some(condition)) if steps.is_empty() => format!("while ({condition})"),
            (None, None) if steps.is_empty() && grammar == Grammar::Wgsl => "loop".into(),
            (counter, condition) => {
                let spaced = |text: String| {
                    if text.is_empty() {
                        text
                    } else {
                        format!(" {text}")
                    }
                };
                format!(
                    "for ({};{};{})",
                    counter.unwrap_or_default(),
                    spaced(condition.unwrap_or_default()),
                    spaced(steps.join(", "))
                )
            }
        };
        return vec![plain(&head, body, String::new())];
    }
    let mut before: Vec<Statement> = Vec::from_iter(counter.map(Statement::Declaration));
    let has_counter = !before.is_empty();
    let test = continuing.last().and_then(goes_on_while);
    let repeat = match (grammar, test) {
        (Grammar::Wgsl, test) => {
            if let Some(test) = test {
                continuing.pop();
                continuing.push(Statement::Simple(format!(
                    "break if {}",
                    test.negated().text
                )));
            }
            body.push(Statement::Continuing(continuing));
            plain("loop", body, String::new())
        }
        (_, Some(test)) if continuing.len() == 1 => {
            plain("do", body, format!(" while ({});", test.text))
        }
        _ if !continues(&body) => {
            if falls_out(&body) {
                append(&mut body, continuing);
            }
            plain("for (;;)", body, String::new())
        }
        // The continuing part runs at the start of each turn but the first.
        _ => {
            let (name, declaration) = flag();
            body.insert(
                0,
                Statement::If(Expr::primary(&name).negated(), continuing, Vec::new()),
            );
            plain(
                &format!("for ({declaration};; {name} = false)"),
                body,
                String::new(),
            )
        }
    };
    before.push(repeat);
    if has_counter {
        vec![Statement::Block(before)]
    } else {
        before
    }
}

/// A list that may be left early with `break`.
pub fn breakable(grammar: Grammar, mut body: Vec<Statement>) -> Statement {
    trim(&mut body, |last| matches!(last, Statement::Break));
    match grammar {
        _ if !jumps(&body, true) => Statement::Block(body),
        Grammar::C => Statement::Loop {
            head: "do".into(),
            body,
            tail: " while (false);".into(),
        },
        // Unlike a loop, a switch has no way back to its start, which the uniformity analysis would follow.
        Grammar::Wgsl => {
            let labels = vec![None];
            Statement::Switch(Expr::primary("0"), vec![Case { labels, body }])
        }
    }
}

/// For an `if` that does nothing but break: the condition under which it does not.
fn goes_on_while(statement: &Statement) -> Option<Expr> {
    let Statement::If(condition, yes, no) = statement else {
        return None;
    };
    match (&yes[..], &no[..]) {
        ([], [Statement::Break]) => Some(condition.clone()),
        ([Statement::Break], []) => Some(condition.negated()),
        _ => None,
    }
}

fn continues(statements: &[Statement]) -> bool {
    jumps(statements, false)
}

/// Whether a list has a `break`, or else a `continue`, for the loop around it.
fn jumps(statements: &[Statement], by_break: bool) -> bool {
    statements.iter().any(|statement| match statement {
        Statement::Break => by_break,
        Statement::Continue => !by_break,
        Statement::Block(inner) => jumps(inner, by_break),
        Statement::If(_, yes, no) => jumps(yes, by_break) || jumps(no, by_break),
        Statement::Switch(_, cases) => {
            !by_break && cases.iter().any(|case| jumps(&case.body, false))
        }
        _ => false,
    })
}
