//! A shader as an editor needs it: kept whatever its errors, and able to say what any part of it means and requires.

use glisten_base::{Code, Diagnostic, Edit, Span, has_errors};
use glisten_caps::{
    Atom, AtomSet, Conjunction, GlslExtension, Platform, Requirement, Stage, Stages, Vocabulary,
};
use glisten_glsl::{self as glsl, Includer, Program, Roots};
use glisten_hlsl::{self as hlsl, Places};
use glisten_index::{Index, Item, ItemKind, Signature};
use glisten_ir::{DemandKind, Module};

use crate::compile::lower_roots;
use crate::fit::{Inference, Scope, roots, select_roots};
use crate::{Compilation, Input, Options, Origin, Shader};

/// How a draft is to be read.
pub struct Reading<'a> {
    /// Only GLSL has more than one.
    pub units: &'a [Input],
    /// Without one, GLSL is a fragment shader, and HLSL and Slang tell their own.
    pub stage: Option<Stage>,
    pub options: &'a Options,
    pub platforms: &'a [Platform],
    pub includer: &'a dyn Includer,
    pub depth: Depth,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The index, and the errors of the front end.
    Names,
    /// Also all else that `glisten check` would report.
    Diagnostics,
}

pub struct Draft {
    pub compilation: Compilation,
    pub index: Index,
    front: Front,
}

enum Front {
    Glsl {
        program: Box<Program>,
        /// It links without errors, so it can be lowered.
        is_whole: bool,
    },
    Hlsl(Box<Places>),
}

impl Draft {
    /// `None` only if the text is too long to read.
    pub fn new(reading: &Reading) -> Option<Draft> {
        let (mut draft, shader) = if reading.units[0].is_hlsl(reading.options) {
            Draft::of_hlsl(reading)?
        } else {
            Draft::of_glsl(reading)?
        };
        draft.point_to_missing_file();
        if reading.depth == Depth::Diagnostics
            && let Some(shader) = shader
        {
            if reading.platforms.is_empty() {
                draft.compilation.check(&shader, None, reading.options);
            }
            for platform in reading.platforms {
                draft
                    .compilation
                    .check(&shader, Some(platform), reading.options);
            }
        }
        Some(draft)
    }

    fn of_glsl(reading: &Reading) -> Option<(Draft, Option<Shader>)> {
        let mut compilation = Compilation::default();
        let mut options = reading.options.clone();
        options.glsl.indexes = true;
        let stage = reading.stage.unwrap_or(Stage::Fragment);
        let parse = |session: &mut glsl::Session, files: &[_]| glsl::parse(session, stage, files);
        let mut program =
            compilation.in_session(reading.units, &options, reading.includer, parse)?;
        let index = program.take_index();
        let is_linked = !has_errors(&compilation.diagnostics)
            && compilation
                .link(std::slice::from_mut(&mut program), &options)
                .is_some();
        // Plain OpenGL has much that SPIR-V lacks.
        let is_whole = is_linked && options.glsl.client.is_some();
        let mut shader = None;
        if is_whole && reading.depth == Depth::Diagnostics {
            shader = compilation.shader_of(&program, reading.options);
        }
        let program = Box::new(program);
        let front = Front::Glsl { program, is_whole };
        Some((Draft::of(compilation, index, front), shader))
    }

    fn of_hlsl(reading: &Reading) -> Option<(Draft, Option<Shader>)> {
        let Reading {
            options, includer, ..
        } = *reading;
        let unit = &reading.units[0];
        let own = match reading.stage {
            Some(stage) => options.for_stage(unit, stage),
            None => options.for_unit(unit),
        };
        let mut compilation = Compilation::default();
        let mut index = Index::default();
        let step = |session: &mut hlsl::Session, file| Some(hlsl::draft(session, file));
        let (module, places) =
            compilation.in_hlsl_session(unit, &own, options, includer, Some(&mut index), step)?;
        let shader = module.map(|module| Shader {
            module,
            origin: Origin::Source(Vec::new()),
        });
        let front = Front::Hlsl(Box::new(places));
        Some((Draft::of(compilation, index, front), shader))
    }

    fn of(compilation: Compilation, index: Index, front: Front) -> Draft {
        Draft {
            compilation,
            index,
            front,
        }
    }

    fn point_to_missing_file(&mut self) {
        let diagnostics = &mut self.compilation.diagnostics;
        let Some(first) = diagnostics
            .iter()
            .position(|error| error.code == Code::Include)
        else {
            return;
        };
        let missing = diagnostics[first].span;
        for error in &mut diagnostics[first..] {
            if error.code == Code::Undeclared {
                *error = error
                    .clone()
                    .note(missing, "the file that is missing may declare it");
            }
        }
    }

    pub fn is_glsl(&self) -> bool {
        matches!(self.front, Front::Glsl { .. })
    }

    /// What can be named at a place, the nearest first. A name may come more than once.
    pub fn visible(&self, at: Span) -> Vec<Item> {
        let sources = &self.compilation.sources;
        let mut items = match &self.front {
            Front::Glsl { program, .. } => program.visible(at, sources),
            Front::Hlsl(places) => places.visible(at.start, &self.index),
        };
        let order = sources.reading_order(at);
        let macros = self.index.items.values().rev().filter(|item| {
            item.kind == ItemKind::Macro
                && (item.span.is_none() || sources.reading_order(item.span) <= order)
        });
        let own = items.iter().take_while(|item| !item.span.is_none()).count();
        items.splice(own..own, macros.cloned());
        items
    }

    /// What may follow the `.` or `::` at an address. `typed` is offered too if it is a swizzle.
    pub fn members_after(&self, dot: u32, typed: &str) -> Vec<Item> {
        match &self.front {
            Front::Glsl { program, .. } => program.members_after(dot, typed),
            Front::Hlsl(places) => places.members_after(dot, typed, &self.index),
        }
    }

    /// The overloads of the function whose name is at `word`, perhaps after a dot. `arguments` are those that have been typed.
    pub fn signatures(
        &mut self,
        word: Span,
        dot: Option<u32>,
        arguments: &[Span],
    ) -> Vec<Signature> {
        let name = self.compilation.sources.text(word);
        let items = match (&mut self.front, dot) {
            (Front::Glsl { program, .. }, _) => return program.signatures(name, arguments),
            (Front::Hlsl(places), Some(dot)) => places.members_after(dot, name, &self.index),
            (Front::Hlsl(places), None) => places.visible(word.start, &self.index),
        };
        let mut signatures = Vec::new();
        for item in items.into_iter().filter(|item| item.name == name) {
            signatures.extend(item.signature.filter(|own| !signatures.contains(own)));
        }
        signatures
    }

    /// The edit that a diagnostic carries, and then any that this one needs.
    pub fn fix(&self, diagnostic: &Diagnostic) -> Vec<Edit> {
        let sources = &self.compilation.sources;
        let mut edits = Vec::from_iter(diagnostic.applicable_edit(sources).cloned());
        if let Front::Glsl { program, .. } = &self.front
            && diagnostic.code == Code::MissingNonuniform
            && !edits.is_empty()
        {
            edits.extend(program.enabling(GlslExtension::EXT_nonuniform_qualifier));
        }
        edits
    }

    /// What the function whose name is at `place` requires or, if there is none, the code that starts there.
    /// For each target it is the least, and for code that selects, that of what the oldest version selects.
    pub fn requirement(&self, place: Span) -> Option<String> {
        let Front::Glsl {
            program,
            is_whole: true,
        } = &self.front
        else {
            return None;
        };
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
        spell(&alternatives, whole.vocabulary())
    }
}

/// The targets and then the stages, each only if it leaves something out.
fn spell(alternatives: &[Conjunction], vocabulary: &Vocabulary) -> Option<String> {
    let mut stages = Stages::NONE;
    let mut in_any_stage = Vec::new();
    for alternative in alternatives {
        stages = stages.or(alternative.stages);
        in_any_stage.push(Conjunction {
            stages: Stages::ALL,
            ..*alternative
        });
    }
    let in_any_target = vec![Conjunction {
        atoms: AtomSet::EMPTY,
        stages,
    }];
    let is_anywhere = alternatives.len() == Atom::TARGETS.len()
        && alternatives
            .iter()
            .all(|alternative| alternative.atoms.len() == 1);
    let names_stages = ![Stages::ALL, Stages::NONE].contains(&stages);
    let targets = (!is_anywhere).then(|| vocabulary.spell(&Requirement::any_of(in_any_stage)));
    let stages = names_stages.then(|| vocabulary.spell(&Requirement::any_of(in_any_target)));
    match (targets, stages) {
        (Some(targets), Some(stages)) => Some(format!("({targets}) + ({stages})")),
        (targets, stages) => targets.or(stages),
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
    let inference = Inference::new(module, &functions, atoms, home, Scope::Functions);
    let uses = inference
        .uses
        .iter()
        .filter(|used| root.is_some() || used.site.span.start == place.start);
    let mut distinct: Vec<_> = uses.map(|used| used.requirement).collect();
    distinct.sort_unstable();
    distinct.dedup();
    let mut requirements = vec![Requirement::all_of(atoms.iter())];
    if let Some((_, root)) = root
        && let DemandKind::Root(_, promise) = &root.kind
    {
        requirements.extend(promise.clone());
    }
    requirements.extend(distinct.into_iter().map(|id| inference.pool[id].clone()));
    let all = Requirement::all(requirements);
    let least = all
        .alternatives()
        .iter()
        .map(|alternative| alternative.atoms.without(&atoms))
        .min_by_key(|added| added.cost(&[&module.header.preferred]))?;
    Some((least, all.possible_stages()))
}
