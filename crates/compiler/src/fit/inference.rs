//! Infers what each function needs beyond a profile, from its own uses and from its callees.

use glisten_base::{HashMap, SideTable};
use glisten_caps::{
    Atom, AtomSet, Conjunction, Extension, Need, Pool, Requirement, RequirementId, Stage, Stages,
};
use glisten_ir::{Demand, DemandKind, FuncId, Module};
use glisten_targets::uses::{Ask, Detail, Site, device_uses, scan};
use glisten_targets::{FeatureUse, languages, spirv, stages};

/// Extensions whose specifications ask for a version of SPIR-V. glslc does not hold a shader to these.
const LEAST_VERSIONS: &[(Extension, u8)] = &[
    // For `OpDecorateId` and the class `StorageBuffer`.
    (Extension::SPV_EXT_descriptor_heap, 3),
    (Extension::SPV_KHR_vulkan_memory_model, 3),
    (Extension::SPV_KHR_cooperative_matrix, 3),
    (Extension::SPV_KHR_subgroup_uniform_control_flow, 3),
    (Extension::SPV_EXT_mesh_shader, 4),
    (Extension::SPV_EXT_shader_invocation_reorder, 4),
    (Extension::SPV_KHR_ray_tracing, 4),
    (Extension::SPV_KHR_workgroup_memory_explicit_layout, 4),
    (Extension::SPV_NV_cluster_acceleration_structure, 4),
    (Extension::SPV_NV_linear_swept_spheres, 4),
    (Extension::SPV_NV_ray_tracing_motion_blur, 4),
    (Extension::SPV_NV_shader_invocation_reorder, 4),
    (Extension::SPV_QCOM_image_processing, 4),
    (Extension::SPV_QCOM_image_processing2, 4),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// All that an entry point needs. `version` is that of a module that came as SPIR-V.
    Entry { version: Option<u8> },
    /// What functions need wherever they are used: neither the module's resources, nor one stage's forms.
    Functions,
}

#[derive(Clone, Copy)]
pub enum What<'m> {
    Ask(Ask),
    /// What only a device's rules ask for, in words.
    Device(&'static str),
    Demand(&'m Demand),
    Version,
}

pub struct Use<'m> {
    pub what: What<'m>,
    pub site: Site,
    pub requirement: RequirementId,
    /// What the profile leaves of it.
    left: RequirementId,
}

impl Use<'_> {
    /// Whether it stands for a capability or a constant that the module declares, apart from any code.
    pub fn is_mere_declaration(&self) -> bool {
        let What::Ask(ask) = self.what else {
            return false;
        };
        self.site.function.is_none()
            && self.site.global.is_none()
            && !matches!(
                ask,
                Ask::Feature(
                    FeatureUse::Model(_) | FeatureUse::Mode(_) | FeatureUse::MemoryModel(_)
                )
            )
    }
}

pub struct Inference<'m> {
    pub module: &'m Module,
    pub stage: Stage,
    pub pool: Pool,
    atoms: AtomSet,
    scope: Scope,
    /// Each function's, in the order of the source.
    inside: SideTable<FuncId, std::ops::Range<usize>>,
    /// Those of no function come first.
    pub uses: Vec<Use<'m>>,
    joined: SideTable<FuncId, Option<RequirementId>>,
}

impl<'m> Inference<'m> {
    pub fn new(
        module: &'m Module,
        functions: &[FuncId],
        atoms: AtomSet,
        stage: Stage,
        scope: Scope,
    ) -> Self {
        let pool = Pool::default();
        let inside = SideTable::new(0..0);
        let joined = SideTable::new(None);
        let mut this = Inference {
            module,
            stage,
            pool,
            atoms,
            scope,
            inside,
            uses: Vec::new(),
            joined,
        };
        let mut is_reached = module.functions.table(false);
        for &id in functions {
            is_reached[id] = true;
        }
        for demand in module
            .header
            .demands
            .iter()
            .filter(|demand| is_reached[demand.function])
        {
            let requirement = match &demand.kind {
                DemandKind::Requirement(requirement) | DemandKind::Declaration(requirement) => {
                    requirement.clone()
                }
                DemandKind::Tie(_) => Requirement::NEVER,
                DemandKind::Root(..) => continue,
            };
            this.add(
                What::Demand(demand),
                Site {
                    function: Some(demand.function),
                    span: demand.span,
                    global: None,
                },
                requirement,
            );
        }
        this.add_feature_uses(functions);
        if let Scope::Entry { version } = scope
            && atoms.contains(Atom::spirv)
        {
            device_uses(module, functions, stage, |need, words, site| {
                this.add(What::Device(words), site, need.requirement())
            });
            if let Some(minor) = version {
                this.add(
                    What::Version,
                    Site::default(),
                    Requirement::all_of([Atom::spirv_version(minor)]),
                )
            }
        }
        this.uses
            .sort_by_key(|used| (used.site.function, used.site.span.start));
        for (index, used) in this.uses.iter().enumerate() {
            if let Some(function) = used.site.function {
                let range = &mut this.inside[function];
                *range = if range.start == range.end {
                    index
                } else {
                    range.start
                }..index + 1;
            }
        }
        this
    }

    fn add_feature_uses(&mut self, functions: &[FuncId]) {
        let module = self.module;
        let mut known = HashMap::default();
        let mut latest = HashMap::default();
        let is_spirv = self.atoms.contains(Atom::spirv);
        scan(module, functions, Detail::Full, |ask, site| {
            let is_interface = |global| {
                module
                    .entry_points
                    .iter()
                    .any(|entry| entry.interface.contains(&global))
            };
            let counts = match (self.scope, ask) {
                (_, Ask::Spirv(_)) if !is_spirv => false,
                (Scope::Functions, _) => {
                    site.function.is_some()
                        && (site.global.is_none()
                            || matches!(ask, Ask::Feature(FeatureUse::BuiltIn(..))))
                }
                // Source code is printed without the globals that nothing uses.
                _ => is_spirv || site.function.is_some() || site.global.is_none_or(is_interface),
            };
            if counts && latest.insert(ask, site.function) != Some(site.function) {
                let (requirement, left) = *known
                    .entry(ask)
                    .or_insert_with(|| self.intern(self.requirement(ask)));
                self.uses.push(Use {
                    what: What::Ask(ask),
                    site,
                    requirement,
                    left,
                });
            }
        });
    }

    fn requirement(&self, ask: Ask) -> Requirement {
        let feature = match ask {
            Ask::Spirv(need) => return need.requirement(),
            Ask::Feature(feature) => feature,
        };
        let own = if self.atoms.contains(Atom::spirv) {
            in_spirv(feature, self.stage)
        } else {
            languages::requirement(feature)
        };
        match self.scope {
            // GLSL's own gates cover all but the ops that an intrinsic names.
            Scope::Entry { version: None }
                if !matches!(feature, FeatureUse::Op(..) | FeatureUse::ImageOp(..)) =>
            {
                own
            }
            Scope::Entry { .. } => {
                own.and(&Requirement::stages(stages::stages(feature, self.module)))
            }
            Scope::Functions => {
                Requirement::any_of(own.alternatives().iter().map(|alternative| Conjunction {
                    stages: Stages::ALL,
                    ..*alternative
                }))
            }
        }
    }

    /// The requirement, and what the profile leaves of it.
    fn intern(&mut self, requirement: Requirement) -> (RequirementId, RequirementId) {
        let versioned = |alternative: &Conjunction| {
            let floors = LEAST_VERSIONS
                .iter()
                .filter(|entry| alternative.atoms.contains(Atom::extension(entry.0)));
            Conjunction {
                atoms: alternative.atoms.union(&AtomSet::closure(
                    floors.map(|entry| Atom::spirv_version(entry.1)),
                )),
                ..*alternative
            }
        };
        let requirement = Requirement::any_of(requirement.alternatives().iter().map(versioned));
        let left = self
            .pool
            .intern(requirement.beyond(&self.atoms, self.stage));
        (self.pool.intern(requirement), left)
    }

    fn add(&mut self, what: What<'m>, site: Site, requirement: Requirement) {
        let (requirement, left) = self.intern(requirement);
        self.uses.push(Use {
            what,
            site,
            requirement,
            left,
        });
    }

    fn outside(&self) -> impl Iterator<Item = &Use<'m>> {
        self.uses
            .iter()
            .take_while(|used| used.site.function.is_none())
    }

    /// What a function and all that it calls need beyond the profile.
    fn join(&mut self, root: FuncId) -> RequirementId {
        for id in self.module.call_order([root]) {
            if self.joined[id].is_none() {
                let mut parts: Vec<_> = self.uses[self.inside[id].clone()]
                    .iter()
                    .map(|used| used.left)
                    .collect();
                self.module.functions[id]
                    .for_each_callee(|callee, _| parts.extend(self.joined[callee]));
                self.joined[id] = Some(
                    parts
                        .into_iter()
                        .fold(RequirementId::ALWAYS, |a, b| self.pool.and(a, b)),
                );
            }
        }
        self.joined[root].expect("the root comes last")
    }

    /// The least to add to the profile so that it has all that `root` and the module need.
    pub fn upgrade(&mut self, root: FuncId) -> Option<AtomSet> {
        let outside: Vec<_> = self.outside().map(|used| used.left).collect();
        let all = outside
            .into_iter()
            .fold(self.join(root), |a, b| self.pool.and(a, b));
        self.cheapest(self.pool[all].alternatives().iter())
    }

    fn cheapest<'a>(&self, alternatives: impl Iterator<Item = &'a Conjunction>) -> Option<AtomSet> {
        alternatives
            .map(|alternative| alternative.atoms)
            .min_by_key(|atoms| atoms.cost(&[&self.module.header.preferred]))
    }

    /// The uses that the profile does not meet: the module's version, those of `functions`, and the rest.
    pub fn unmet(&self, functions: impl Iterator<Item = FuncId>) -> impl Iterator<Item = &Use<'m>> {
        let inside = functions.flat_map(|id| &self.uses[self.inside[id].clone()]);
        let outside = |version| {
            self.outside()
                .filter(move |used| matches!(used.what, What::Version) == version)
        };
        outside(true)
            .chain(inside)
            .chain(outside(false))
            .filter(|used| used.left != RequirementId::ALWAYS)
    }

    /// The least that the profile lacks for a use, taken from `upgrade` if there is one.
    pub fn missing(&self, used: &Use, upgrade: Option<&AtomSet>) -> Option<AtomSet> {
        let alternatives = self.pool[used.left].alternatives().iter();
        self.cheapest(alternatives.filter(|alternative| {
            upgrade.is_none_or(|upgrade| alternative.atoms.is_subset(upgrade))
        }))
    }

    /// The alternatives by which any target has a use.
    pub fn elsewhere(&self, used: &Use) -> Requirement {
        match used.what {
            What::Ask(Ask::Feature(feature)) => in_spirv(feature, self.stage)
                .and(&Requirement::all_of([Atom::spirv]))
                .or(&languages::requirement(feature)),
            _ => self.pool[used.requirement].clone(),
        }
    }

    /// For each use, the cheapest alternative that `atoms` have.
    pub fn alternatives_taken<'a>(
        &'a self,
        atoms: &'a AtomSet,
    ) -> impl Iterator<Item = (&'a Use<'m>, AtomSet)> {
        self.uses.iter().filter_map(move |used| {
            let alternatives = self.pool[used.requirement].alternatives().iter();
            Some((
                used,
                self.cheapest(alternatives.filter(|alternative| {
                    alternative.stages.contains(self.stage) && alternative.atoms.is_subset(atoms)
                }))?,
            ))
        })
    }

    /// The capabilities and extensions that a module must declare although none of its instructions asks.
    pub fn to_declare(&self, atoms: &AtomSet) -> AtomSet {
        let mut declared = AtomSet::EMPTY;
        let named = self
            .alternatives_taken(atoms)
            .filter(|(used, _)| matches!(used.what, What::Demand(_) | What::Device(_)));
        let is_declarable =
            |atom: &Atom| atom.as_capability().is_some() || atom.as_extension().is_some();
        for atom in named
            .flat_map(|(_, alternative)| alternative.strongest().iter())
            .filter(is_declarable)
        {
            declared.insert(atom);
        }
        declared
    }
}

fn in_spirv(feature: FeatureUse, stage: Stage) -> Requirement {
    let mut needs = Vec::new();
    spirv::needs(feature, stage, &mut |need| needs.push(need));
    Requirement::all(needs.into_iter().map(Need::requirement))
}
