//! Holds the body of each function with a `[[require]]` to it, in every target and stage that it promises.
//!
//! Each alternative of a promise is taken as the least profile that has it. Its choices are made for that profile.

use glisten_base::{Code, Diagnostic, HashMap, HashSet, Sources};
use glisten_caps::{Atom, AtomSet, Client, Conjunction, Platform, Profile, Stage, Vocabulary};
use glisten_ir::{DemandKind, Module};
use glisten_targets::{FeatureUse, languages};

use super::inference::What;
use super::{Chains, Inference, Scope, roots, select_roots, wording};

pub fn check_promises(whole: &Module, sources: &Sources) -> Vec<Diagnostic> {
    let all_roots = whole.capabilities.iter().flat_map(|it| &it.roots);
    let mut alternatives: Vec<Conjunction> = all_roots
        .flat_map(|root| &root.definitions)
        .flat_map(|definition| &definition.promise)
        .flat_map(|promise| promise.requirement.alternatives())
        .copied()
        .collect();
    alternatives.sort_unstable();
    alternatives.dedup();
    let mut modules = HashMap::default();
    let mut found = Vec::new();
    let mut blamed = HashSet::default();
    for alternative in alternatives {
        for (atoms, stage) in alternative.stages.iter().flat_map(|stage| {
            least_profiles(&alternative.atoms, stage).map(move |atoms| (atoms, stage))
        }) {
            let module = modules
                .entry(whole.selection(&atoms, stage))
                .or_insert_with_key(|selection| select_roots(whole, selection));
            let world = World {
                module,
                alternative,
                atoms,
                stage,
                vocabulary: whole.vocabulary(),
                sources,
            };
            found.extend(
                world
                    .broken()
                    .into_iter()
                    .filter(|error| blamed.insert(error.span)),
            );
        }
    }
    found.sort_by_key(|error| error.span.start);
    found
}

/// For each target that can have `atoms` in a stage, the least that every profile with them has.
///
/// A target that the promise names is at its oldest version, as its atom says. One that the promise leaves
/// open is at its default version, and so is GLSL, whose two families have no common oldest one.
fn least_profiles(atoms: &AtomSet, stage: Stage) -> impl Iterator<Item = AtomSet> {
    let has_version = atoms.iter().any(Atom::is_version);
    let targets = Atom::TARGETS
        .into_iter()
        .filter(|&target| atoms.target().is_none_or(|named| named == target));
    targets.filter_map(move |target| {
        let default = Platform::of(target)
            .profile(Vocabulary::BUILT_IN, Client::Vulkan { minor: 0 })
            .ok()?
            .atoms;
        let floor = match target {
            Atom::spirv => Profile::spirv(0).atoms,
            Atom::hlsl if atoms.contains(target) => AtomSet::closure([Atom::sm_5_0]),
            Atom::metal if atoms.contains(target) => AtomSet::closure([Atom::metal_2_0]),
            Atom::glsl if has_version || atoms.contains(Atom::opengl) => {
                AtomSet::closure([Atom::glsl])
            }
            _ => default,
        };
        let least = floor.union(atoms);
        if target == Atom::spirv {
            return Some(least);
        }
        // Where a stage exists at all, so does what the stage itself needs.
        let of_stage = languages::requirement(FeatureUse::Model(stage.model()));
        of_stage
            .upgrades(&least, stage)
            .min_by_key(|missing| missing.cost(&[]))
            .map(|missing| least.union(&missing))
    })
}

/// One profile and stage that one alternative of some promises covers.
struct World<'a> {
    module: &'a Module,
    alternative: Conjunction,
    atoms: AtomSet,
    stage: Stage,
    vocabulary: &'a Vocabulary,
    sources: &'a Sources,
}

impl World<'_> {
    fn broken(&self) -> Vec<Diagnostic> {
        let module = self.module;
        let demands = &self.module.header.demands;
        let promised: Vec<_> = roots(module)
            .filter_map(|(id, root)| match &root.kind {
                DemandKind::Root(_, Some(promise))
                    if promise.alternatives().contains(&self.alternative) =>
                {
                    Some((id, root, promise))
                }
                _ => None,
            })
            .collect();
        let inference = Inference::new(
            module,
            &module.call_order(promised.iter().map(|root| root.0)),
            self.atoms,
            self.stage,
            Scope::Functions,
        );
        // A callee with a promise of its own answers for its body.
        let declared: HashSet<_> = demands
            .iter()
            .filter(|demand| matches!(demand.kind, DemandKind::Declaration(_)))
            .map(|demand| (demand.function, demand.span))
            .collect();
        let mut found = Vec::new();
        if inference.unmet(module.functions.ids()).next().is_none() {
            return found;
        }
        for (id, root, promise) in promised {
            let chains = Chains::from(module, id, |caller, span| {
                !declared.contains(&(caller, span))
            });
            let mut seen = HashSet::default();
            for used in inference
                .unmet(chains.functions())
                .filter(|used| seen.insert(inference.missing(used, None).ok_or(used.requirement)))
            {
                let subject = wording::subject(&inference, used, self.sources);
                let target = self.atoms.target().unwrap_or(Atom::spirv);
                let requirement = &inference.pool[used.requirement];
                let fault = match (inference.missing(used, None), used.what) {
                    (
                        _,
                        What::Demand(glisten_ir::Demand {
                            kind: DemandKind::Tie(_),
                            ..
                        }),
                    ) => {
                        format!("is ambiguous in {target}")
                    }
                    (Some(missing), _) => {
                        format!(
                            "needs {}{} in {target}",
                            self.vocabulary.terms(&missing).join(" + "),
                            wording::alias(&inference, used)
                        )
                    }
                    _ if !requirement.is_never()
                        && !requirement.possible_stages().contains(self.stage) =>
                    {
                        format!(
                            "is not available in the {} stage: it needs {}",
                            self.stage.name(),
                            self.vocabulary.spell(requirement)
                        )
                    }
                    _ => format!(
                        "is not available in {target}: it needs {}",
                        self.vocabulary.spell(&inference.elsewhere(used))
                    ),
                };
                let promise = self.vocabulary.spell(promise);
                let mut error = Code::Promise.error(
                    used.site.span,
                    format!(
                        "{} requires only `{promise}`, but {subject} {fault}",
                        root.subject
                    ),
                );
                if let What::Demand(demand) = used.what {
                    error.notes.clone_from(&demand.notes);
                }
                found.push(chains.trace(error, used.site).note(
                    root.span,
                    format!("{} makes its promise here", root.subject),
                ));
            }
        }
        found
    }
}
