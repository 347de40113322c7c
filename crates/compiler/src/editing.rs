//! A shader as an editor needs it: kept whatever its errors, and able to say what any part of it requires.

use glisten_base::{Span, has_errors};
use glisten_caps::{Atom, AtomSet, Conjunction, Platform, Requirement, Stage, Stages};
use glisten_glsl::{self as glsl, Includer, Program, Roots};
use glisten_ir::{DemandKind, Module};

use crate::compile::lower_roots;
use crate::fit::{Inference, Scope, roots, select_roots};
use crate::{Compilation, Input, Options};

pub struct Draft {
    pub compilation: Compilation,
    program: Program,
    /// It links without errors, so it can be lowered.
    is_whole: bool,
}

impl Draft {
    /// Reports all that `glisten check` would. `None` only if the text is too long to read.
    pub fn new(
        unit: &Input,
        stage: Stage,
        options: &Options,
        platforms: &[Platform],
        includer: &dyn Includer,
    ) -> Option<Draft> {
        let mut compilation = Compilation::default();
        let mut reading = options.clone();
        reading.glsl.indexes = true;
        let parse = |session: &mut glsl::Session, files: &[_]| glsl::parse(session, stage, files);
        let mut programs =
            [compilation.in_session(std::slice::from_ref(unit), &reading, includer, parse)?];
        let is_whole = !has_errors(&compilation.diagnostics)
            && compilation.link(&mut programs, &reading).is_some();
        let [program] = programs;
        if is_whole && let Some(shader) = compilation.shader_of(&program, options) {
            if platforms.is_empty() {
                compilation.check(&shader, None, options);
            }
            for platform in platforms {
                compilation.check(&shader, Some(platform), options);
            }
        }
        Some(Draft {
            compilation,
            program,
            is_whole,
        })
    }

    pub fn program(&self) -> &Program {
        &self.program
    }

    pub fn program_mut(&mut self) -> &mut Program {
        &mut self.program
    }

    /// What the function whose name is at `place` requires or, if there is none, the code that starts there.
    /// For each target it is the least, and for code that selects, that of what the oldest version selects.
    pub fn requirement(&self, place: Span) -> Option<String> {
        if !self.is_whole {
            return None;
        }
        let program = self.program();
        let whole = lower_roots(program, Roots::All);
        let oldest = [
            &[Atom::spirv_1_0, Atom::vulkan][..],
            &[Atom::glsl_330, Atom::vulkan],
            &[Atom::sm_5_0],
            &[Atom::metal_2_0],
            &[Atom::wgsl],
        ];
        let in_target = |oldest: &[Atom]| {
            let shader = oldest
                .contains(&Atom::spirv_1_0)
                .then_some(Atom::capability(glisten_caps::Capability::Shader));
            let atoms = AtomSet::closure(oldest.iter().copied().chain(shader));
            let module = select_roots(&whole, &whole.selection(&atoms, program.stage()));
            let (added, stages) = needs_at(&module, place, atoms, program.stage())?;
            Some(Conjunction {
                atoms: AtomSet::closure(atoms.target().into_iter().chain(added.iter())),
                stages,
            })
        };
        let alternatives: Vec<_> = oldest.into_iter().filter_map(in_target).collect();
        let stages = alternatives
            .iter()
            .fold(Stages::NONE, |stages, alternative| {
                stages.or(alternative.stages)
            });
        let spell = |alternatives: Vec<Conjunction>| {
            whole.vocabulary().spell(&Requirement::any_of(alternatives))
        };
        let is_anywhere = alternatives.len() == Atom::TARGETS.len()
            && alternatives
                .iter()
                .all(|alternative| alternative.atoms.len() == 1);
        let targets = (!is_anywhere).then(|| {
            spell(
                alternatives
                    .iter()
                    .map(|alternative| Conjunction {
                        stages: Stages::ALL,
                        ..*alternative
                    })
                    .collect(),
            )
        });
        let stages = (![Stages::ALL, Stages::NONE].contains(&stages)).then(|| {
            spell(vec![Conjunction {
                atoms: AtomSet::EMPTY,
                stages,
            }])
        });
        match (targets, stages) {
            (Some(targets), Some(stages)) => Some(format!("({targets}) + ({stages})")),
            (targets, stages) => targets.or(stages),
        }
    }
}

/// What the function or code at a place needs beyond `atoms`, and the stages that can have it.
fn needs_at(
    module: &Module,
    place: Span,
    atoms: AtomSet,
    home: Stage,
) -> Option<(AtomSet, Stages)> {
    let root = roots(module)
        .find(|(_, root)| matches!(root.kind, DemandKind::Root(name, _) if name == place));
    let functions = module
        .call_order(root.map_or_else(|| module.functions.ids().collect(), |root| vec![root.0]));
    let infer = |stage| Inference::new(module, &functions, atoms, stage, Scope::Functions);
    let needs = |inference: &Inference| {
        let uses = inference
            .uses
            .iter()
            .filter(|used| root.is_some() || used.site.span.start == place.start);
        let promise = root.and_then(|root| {
            if let DemandKind::Root(_, promise) = &root.1.kind {
                promise.clone()
            } else {
                None
            }
        });
        let mut distinct: Vec<_> = uses.map(|used| used.requirement).collect();
        distinct.sort_unstable();
        distinct.dedup();
        Requirement::all(
            [Requirement::all_of(atoms.iter())]
                .into_iter()
                .chain(promise)
                .chain(distinct.into_iter().map(|id| inference.pool[id].clone())),
        )
    };
    let all = needs(&infer(home));
    let least = all
        .alternatives()
        .iter()
        .map(|alternative| alternative.atoms.without(&atoms))
        .min_by_key(|added| added.cost(&[&module.header.preferred]))?;
    Some((least, all.possible_stages()))
}
