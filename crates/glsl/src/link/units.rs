//! Joins the compilation units of one stage: declarations of one global or function become one.

use glisten_base::{Code, Diagnostic, HashMap, SideTable, Span, Symbol};

use super::matching::{Comparison, Declared, Strictness};
use crate::tree::*;

pub(super) fn join(program: &mut Program, diagnostics: &mut Vec<Diagnostic>) {
    if program.units.len() < 2 {
        return;
    }
    if program.units.iter().any(|unit| unit.version.is_es()) {
        diagnostics.push(Code::Link.error(
            Span::NONE,
            "a stage written in ESSL has only one compilation unit",
        ));
    }
    program.dialect.version = program
        .units
        .iter()
        .map(|unit| unit.version)
        .max_by_key(|v| v.number)
        .expect("there are units");
    let vars = join_globals(program, diagnostics);
    let functions = join_functions(program, diagnostics);
    check_member_names(program, diagnostics);
    let resolve = |id: &mut FunctionId| *id = functions[*id].unwrap_or(*id);
    for expr in program.exprs.values_mut() {
        match &mut expr.kind {
            ExprKind::Var(id) => *id = vars[*id].unwrap_or(*id),
            ExprKind::Call(id, _) | ExprKind::Function(id) => resolve(id),
            _ => {}
        }
    }
    let uses = program
        .functions
        .values_mut()
        .flat_map(|function| &mut function.uses);
    for id in uses.chain(&mut program.initializer_uses) {
        *id = vars[*id].unwrap_or(*id);
    }
    let calls = program
        .functions
        .values_mut()
        .flat_map(|function| &mut function.calls);
    for (id, _) in calls.chain(&mut program.initializer_calls) {
        resolve(id);
    }
}

/// Gives, for each global that repeats an earlier one, that one.
fn join_globals(
    program: &mut Program,
    diagnostics: &mut Vec<Diagnostic>,
) -> SideTable<VarId, Option<VarId>> {
    let mut firsts = HashMap::<_, Vec<VarId>>::default();
    let mut replaced = program.vars.table(None);
    for id in program.globals.clone() {
        let later = Declared {
            program,
            var: &program.vars[id],
        };
        let namesakes = firsts
            .entry((later.symbol(), later.block().is_some()))
            .or_default();
        let same_interface =
            |first: &&VarId| program.vars[**first].qualifiers.storage == later.qualifiers().storage;
        let may_repeat = later.var.role == Role::Global && later.symbol().is_some();
        let first = if may_repeat {
            namesakes.iter().find(same_interface)
        } else {
            None
        };
        let Some(&first) = first else {
            namesakes.push(id);
            continue;
        };
        let earlier = Declared {
            program,
            var: &program.vars[first],
        };
        match compare(earlier, later) {
            Ok(()) => absorb(program, first, id),
            Err(difference) => diagnostics.push(later.mismatch(earlier, &difference)),
        }
        replaced[id] = Some(first);
    }
    program.globals.retain(|&id| replaced[id].is_none());
    replaced
}

fn compare(earlier: Declared, later: Declared) -> Result<(), String> {
    let program = earlier.program;
    let a = earlier.var;
    let b = later.var;
    Comparison {
        left: program,
        right: program,
        strictness: Strictness::Same,
    }
    .variables(a, b)?;
    let constant = |id: ExprId| {
        if let ExprKind::Const(constant) = program.exprs[id].kind {
            Some(constant)
        } else {
            None
        }
    };
    let is_specialized = a
        .constant
        .is_some_and(|id| program.module.is_specialized(id));
    if a.name.is_some() != b.name.is_some()
        && matches!(a.qualifiers.storage, Storage::Uniform | Storage::Buffer)
    {
        Err("an instance name on one side only".into())
    } else if a
        .initializer
        .zip(b.initializer)
        .is_some_and(|(a, b)| constant(a).is_none() || constant(a) != constant(b))
        && !is_specialized
    {
        Err("another initializer".into())
    } else {
        Ok(())
    }
}

/// Adds to `first` what only `later` says.
fn absorb(program: &mut Program, first: VarId, later: VarId) {
    let later = program.vars[later].clone();
    let first = &mut program.vars[first];
    if program.types.has_unsized_array(first.ty) && !program.types.has_unsized_array(later.ty) {
        first.ty = later.ty;
    }
    first.qualifiers.layout.splice(..0, later.qualifiers.layout);
    first.initializer = first.initializer.or(later.initializer);
    first.implicit_length = first.implicit_length.max(later.implicit_length);
    first.used |= later.used;
    first.written |= later.written;
}

/// The members of a block without an instance name are global names too.
fn check_member_names(program: &Program, diagnostics: &mut Vec<Diagnostic>) {
    let globals = || {
        program
            .globals
            .iter()
            .map(|&id| Declared {
                program,
                var: &program.vars[id],
            })
            .filter(|global| global.var.role == Role::Global)
    };
    let mut names: HashMap<Symbol, Span> = globals()
        .filter_map(|global| Some((global.var.name?, global.var.span)))
        .collect();
    let fields = globals()
        .filter(|global| global.var.name.is_none())
        .filter_map(Declared::block)
        .flat_map(|block| &block.fields);
    for field in fields.filter(|field| !program.name(field.name).starts_with("gl_")) {
        if let Some(other) = names.insert(field.name, field.span) {
            let message = format!(
                "another compilation unit declares `{}` outside this block",
                program.name(field.name)
            );
            diagnostics.push(
                Code::Link
                    .error(field.span, message)
                    .note(other, "the other declaration"),
            );
        }
    }
}

/// Gives, for each prototype whose body is in another unit, the function with that body.
fn join_functions(
    program: &Program,
    diagnostics: &mut Vec<Diagnostic>,
) -> SideTable<FunctionId, Option<FunctionId>> {
    let signature = |function: &Function| {
        (
            function.name,
            function
                .params
                .iter()
                .map(|&id| program.vars[id].ty)
                .collect::<Vec<_>>(),
        )
    };
    let modes = |function: &Function| {
        function
            .params
            .iter()
            .map(|&id| program.vars[id].qualifiers.storage)
            .collect::<Vec<_>>()
    };
    let mut bodies = HashMap::default();
    let mut replaced = program.functions.table(None);
    let general = || {
        program
            .functions
            .iter()
            .filter(|&(id, _)| !program.capabilities.is_specialization(id))
    };
    for (id, function) in general().filter(|(_, function)| function.body.is_some()) {
        bodies.entry(signature(function)).or_insert(id);
    }
    for (id, function) in general() {
        let Some(&defined) = bodies
            .get(&signature(function))
            .filter(|&&defined| defined != id)
        else {
            continue;
        };
        let definition = &program.functions[defined];
        let problem = if function.body.is_some() {
            "already has a body in another compilation unit"
        } else if function.result != definition.result || modes(function) != modes(definition) {
            replaced[id] = Some(defined);
            "is defined with another result or other parameter qualifiers"
        } else {
            replaced[id] = Some(defined);
            continue;
        };
        let error = Code::Link.error(
            function.span,
            format!("`{}` {problem}", program.name(function.name)),
        );
        diagnostics.push(error.note(definition.span, "the definition"));
    }
    replaced
}
