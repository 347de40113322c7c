//! Gathers the specializations, intrinsics and promises that all units give to one function.

use crate::tree::*;

/// Runs after the units are joined. A function counts as calling each of its specializations.
pub(super) fn gather(program: &mut Program) {
    let capabilities = &program.capabilities;
    if capabilities.variants.is_empty()
        && (capabilities.promises.is_empty() || program.units.len() < 2)
    {
        return;
    }
    let general: Vec<_> = program
        .functions
        .ids()
        .filter(|&id| !capabilities.is_specialization(id))
        .collect();
    let declared = capabilities.promises.clone();
    for &id in &general {
        let types = |id: FunctionId| {
            program.functions[id]
                .params
                .iter()
                .map(|&param| program.vars[param].ty)
        };
        let function = &program.functions[id];
        let is_same = |other: FunctionId| {
            program.functions[other].name == function.name && types(other).eq(types(id))
        };

        let promises = declared
            .iter()
            .filter(|(other, _)| is_same(**other) && general.binary_search(other).is_ok());
        let promise = promises
            .map(|(_, promise)| promise.clone())
            .reduce(|a, b| (a.0.or(&b.0), a.1));

        let mut labels = Vec::<Label>::new();
        for (_, label) in program
            .capabilities
            .variants
            .iter()
            .filter(|(other, _)| is_same(*other))
        {
            // An intrinsic in a header comes once with each unit that includes it.
            if !labels.iter().any(|known| {
                (known.definition, &known.requirement) == (label.definition, &label.requirement)
            }) {
                labels.push(label.clone());
            }
        }
        let subject = format!("`{}`", program.name(function.name));
        let default = function.body.as_ref().map(|_| Definition::Body(id));
        program
            .capabilities
            .promises
            .extend(promise.map(|promise| (id, promise)));
        if !labels.is_empty() {
            let body = |label: &Label| {
                if let Definition::Body(body) = label.definition {
                    Some((body, label.span))
                } else {
                    None
                }
            };
            program.functions[id]
                .calls
                .extend(labels.iter().filter_map(body));
            let choice = program.capabilities.choices.push(Alternatives {
                subject,
                labels,
                default,
            });
            program.capabilities.choice_of.insert(id, choice);
        }
    }
}
