//! Finds the variables that an entry point can come to.

use glisten_base::Span;

use crate::tree::*;

/// Each mention of a variable in the function `entry`, in the functions that it calls, or in a global's initializer.
pub(super) fn reached_variables(program: &Program, entry: &str) -> Vec<(VarId, Span)> {
    let mut seen = program.functions.table(false);
    let mut found = Vec::new();
    let mut exprs: Vec<ExprId> = program
        .globals
        .iter()
        .filter_map(|&id| program.vars[id].initializer)
        .collect();
    let mut functions: Vec<FunctionId> = program
        .functions
        .ids()
        .filter(|&id| program.name(program.functions[id].name) == entry)
        .collect();
    functions.extend(program.initializer_calls.iter().map(|call| call.0));
    while let Some(id) = functions.pop() {
        if !std::mem::replace(&mut seen[id], true) {
            collect(
                program,
                program.functions[id].body.as_deref().unwrap_or_default(),
                &mut exprs,
            );
            functions.extend(program.functions[id].calls.iter().map(|call| call.0));
        }
    }
    while let Some(id) = exprs.pop() {
        if let ExprKind::Var(var) = program.exprs[id].kind {
            found.push((var, program.exprs[id].span));
        }
        exprs.extend(program.operands(id));
    }
    found
}

/// Adds the outermost expressions of some statements.
fn collect(program: &Program, body: &[Stmt], exprs: &mut Vec<ExprId>) {
    for statement in body {
        match statement {
            Stmt::Expr(id) | Stmt::Return(Some(id), _) => exprs.push(*id),
            Stmt::Declare(var) => exprs.extend(program.vars[*var].initializer),
            Stmt::Block(body) => collect(program, body, exprs),
            Stmt::If {
                branches,
                otherwise,
            } => {
                let is_false = |id: ExprId| matches!(program.exprs[id].kind, ExprKind::Const(value) if program.module.as_u32(value) == Some(0));
                let branches = branches.iter().filter(|branch| !is_false(branch.condition));
                exprs.extend(branches.clone().map(|branch| branch.condition));
                for body in branches.map(|branch| &branch.body).chain([otherwise]) {
                    collect(program, body, exprs);
                }
            }
            Stmt::Loop(repeat) => {
                let declared = repeat
                    .declared
                    .and_then(|var| program.vars[var].initializer);
                exprs.extend(
                    [declared, repeat.condition, repeat.step]
                        .into_iter()
                        .flatten(),
                );
                collect(program, &repeat.body, exprs);
            }
            Stmt::Choice { cases, .. } => {
                for body in cases {
                    collect(program, body, exprs);
                }
            }
            Stmt::Switch {
                selector, cases, ..
            } => {
                exprs.push(*selector);
                for case in cases {
                    collect(program, &case.body, exprs);
                }
            }
            _ => {}
        }
    }
}
