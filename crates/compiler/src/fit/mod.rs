//! Checks a module against a profile, and raises the profile where that is allowed.

mod inference;
mod limits;
mod promises;
mod wording;

use glisten_base::{Code, Diagnostic, HashSet, Severity, Sources, Span};
use glisten_caps::{
    Atom, AtomSet, Client, Limits, Platform, Profile, RequirementId, Stage, Stages, Vocabulary,
};
use glisten_grammar::Capability;
use glisten_ir::{DemandKind, FuncId, Module, Selection, passes};
use glisten_spirv::Forms;
pub(crate) use inference::{Inference, Scope};
use inference::{Use, What};
pub(crate) use limits::excesses;
pub(crate) use promises::check_promises;
pub(crate) use wording::{Chains, called_name, function_name, global_name};

use crate::Options;

/// What happens when a shader needs a newer version or one more feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Raising {
    Silent,
    /// As in glslc: features come silently, but the version is fixed.
    FeaturesOnly,
    WithWarning,
    Never,
}

/// A profile to fit.
#[derive(Clone)]
pub(crate) struct Goal<'a> {
    /// In words that can follow a verb, such as "the profile `wgsl`".
    pub name: String,
    pub profile: Profile,
    pub raising: Raising,
    pub vocabulary: &'a Vocabulary,
    stages: Stages,
    limits: Option<Limits>,
    /// Unlike a driver, the executor passes over capabilities and constants that nothing uses.
    allows_unused: bool,
}

impl<'a> Goal<'a> {
    pub fn of(options: &Options, vocabulary: &'a Vocabulary) -> Result<Goal<'a>, Diagnostic> {
        let raising = match (&options.platform, options.target()) {
            (Some(_), _) if options.strict => Raising::Never,
            (Some(_), _) => Raising::WithWarning,
            (None, Atom::spirv) => Raising::FeaturesOnly,
            (None, _) if options.strict => Raising::Never,
            (None, _) => Raising::Silent,
        };
        Goal::new(
            &options.platform_or_default(),
            options.client(),
            raising,
            vocabulary,
        )
    }

    pub fn new(
        platform: &Platform,
        client: Client,
        raising: Raising,
        vocabulary: &'a Vocabulary,
    ) -> Result<Goal<'a>, Diagnostic> {
        let profile = platform
            .profile(vocabulary, client)
            .map_err(|why| Code::Profile.refusal(Span::NONE, why))?;
        let name = format!("the profile `{}`", platform.name);
        let limits = platform.limits.clone();
        Ok(Goal {
            name,
            profile,
            raising,
            vocabulary,
            stages: platform.stages,
            limits,
            allows_unused: platform.is_cpu(),
        })
    }

    /// The forms in which a shader is checked against this profile.
    pub fn forms(&self, options: &Options) -> Forms {
        let atoms = &self.profile.atoms;
        if !atoms.contains(Atom::spirv) {
            return SOURCE_FORMS;
        }
        let lacks_demotion = options.platform.is_some()
            && !atoms.contains(Atom::capability(Capability::DemoteToHelperInvocation));
        Forms {
            version: self.profile.spirv_version(),
            discard_terminates: options.discard_terminates || lacks_demotion,
        }
    }

    /// Leaves the raised profile in the module's header. `version` is that of a module that came as SPIR-V.
    pub fn fit(
        &self,
        module: &mut Module,
        version: Option<u8>,
        sources: &Sources,
    ) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let mut raised = self.profile.atoms;
        let mut declared = module.header.declared;
        for entry in &module.entry_points {
            if !self.stages.contains(entry.stage) {
                let message = format!("{} has no {} stage", self.name, entry.stage.name());
                found.push(Code::Capability.error(module.functions[entry.function].span, message));
                continue;
            }
            let functions = module.call_order([entry.function]);
            let scope = Scope::Entry { version };
            let mut inference =
                Inference::new(module, &functions, self.profile.atoms, entry.stage, scope);
            let added = inference.upgrade(entry.function);
            let chains = Chains::from(module, entry.function, |_, _| true);
            if added.is_none_or(|added| !added.is_empty()) {
                found.extend(self.shortfalls(&inference, added, &chains, sources));
            }
            let severity = if self.raising == Raising::Never {
                Severity::Error
            } else {
                Severity::Warning
            };
            if let Some(limits) = &self.limits {
                for excess in excesses(&inference, entry, limits, &self.name) {
                    let hint = format!(
                        "for devices that allow it, add `+{}` to the profile",
                        excess.remedy
                    );
                    let diagnostic =
                        Code::DeviceLimit.diagnostic(severity, excess.site.span, excess.message);
                    found.push(chains.trace(diagnostic, excess.site).note(Span::NONE, hint));
                }
            }
            raised = raised.union(&added.unwrap_or_default());
            declared = declared.union(&inference.to_declare(&raised));
        }
        module.header.profile = Some(raised);
        module.header.declared = declared;
        found
    }

    /// Reports each use that nothing can provide, and the first use of each atom in `added`.
    fn shortfalls(
        &self,
        inference: &Inference,
        added: Option<AtomSet>,
        chains: &Chains,
        sources: &Sources,
    ) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        let mut named = AtomSet::EMPTY;
        let mut seen = HashSet::default();
        let mut places = HashSet::default();
        let counts = |used: &&Use| !(self.allows_unused && used.is_mere_declaration());
        for used in inference.unmet(chains.functions()).filter(counts) {
            let subject = wording::subject(inference, used, sources);
            let (severity, message) = match inference.missing(used, added.as_ref()) {
                None if seen.insert((used.requirement, used.site.function))
                    && (places.insert(used.site.span) || used.site.span.is_none()) =>
                {
                    let message = self.impossible(inference, used, &subject);
                    (
                        Severity::Error,
                        message + &wording::advice(&self.profile.atoms, used),
                    )
                }
                Some(missing) if !missing.is_subset(&named) => {
                    named = named.union(&missing);
                    let Some(reported) =
                        self.lacking(&missing, &subject, &wording::alias(inference, used))
                    else {
                        continue;
                    };
                    reported
                }
                _ => continue,
            };
            let mut diagnostic = Code::Capability.diagnostic(severity, used.site.span, message);
            if let What::Demand(demand) = used.what {
                diagnostic.notes.clone_from(&demand.notes);
            }
            found.push(chains.trace(diagnostic, used.site));
        }
        if added.is_none()
            && found
                .iter()
                .all(|diagnostic| diagnostic.severity == Severity::Warning)
        {
            found.push(Code::Capability.error(
                Span::NONE,
                format!(
                    "no one upgrade of {} has all that the shader needs",
                    self.name
                ),
            ));
        }
        found
    }

    pub fn lacking(
        &self,
        missing: &AtomSet,
        subject: &str,
        alias: &str,
    ) -> Option<(Severity, String)> {
        let atoms = self.vocabulary.terms(missing);
        let name = &self.name;
        let newest = missing
            .iter()
            .filter(|atom| atom.is_version())
            .last()
            .filter(|&version| !missing.strongest().contains(version));
        let atoms = newest
            .map(|version| version.to_string())
            .into_iter()
            .chain(atoms)
            .collect::<Vec<_>>()
            .join(" + ")
            + alias;
        match self.raising {
            Raising::FeaturesOnly if missing.iter().any(Atom::is_version) => Some((
                Severity::Error,
                format!(
                    "{subject} needs {atoms}, but the target is {name}; raise it with --target-env"
                ),
            )),
            Raising::Silent | Raising::FeaturesOnly => None,
            Raising::WithWarning => Some((
                Severity::Warning,
                format!("{subject} needs {atoms}, so {name} is raised to have that"),
            )),
            Raising::Never => Some((
                Severity::Error,
                format!("{subject} needs {atoms}, which {name} lacks"),
            )),
        }
    }

    fn impossible(&self, inference: &Inference, used: &Use, subject: &str) -> String {
        let spell = |requirement| self.vocabulary.spell(requirement);
        if let What::Demand(glisten_ir::Demand {
            kind: DemandKind::Tie([a, b]),
            ..
        }) = used.what
        {
            if a == b {
                return format!("{subject} is defined twice for `{}`", spell(a));
            }
            return format!(
                "{subject} is ambiguous: {} has both `{}` and `{}`, and neither is more specific",
                self.name,
                spell(a),
                spell(b)
            );
        }
        let requirement = &inference.pool[used.requirement];
        let stage = inference.stage;
        let is_here = |stage: Stage| {
            requirement
                .upgrades(&self.profile.atoms, stage)
                .next()
                .is_some()
        };
        let stages: Vec<_> = Stage::ALL
            .iter()
            .filter(|&&stage| is_here(stage))
            .map(|stage| stage.name())
            .collect();
        if !stages.is_empty() {
            let stage = stage.name();
            return format!(
                "{subject} is not available in the {stage} stage of {}: it needs {}",
                self.name,
                stages.join(" | ")
            );
        }
        match inference.elsewhere(used) {
            alternatives
                if alternatives.is_never() || used.requirement == RequirementId::ALWAYS =>
            {
                format!("{subject} is not available in {}", self.name)
            }
            alternatives => format!(
                "{subject} is not available in {}: it needs {}{}",
                self.name,
                spell(&alternatives),
                wording::alias(inference, used)
            ),
        }
    }
}

/// What the source languages start from: the first version with storage buffers as a class of their own.
const SOURCE_FORMS: Forms = Forms {
    version: 3,
    discard_terminates: true,
};

/// What a selection leaves of a module's roots. Errors in them are reported where the entry point reaches them.
pub(crate) fn select_roots(module: &Module, selection: &Selection) -> Module {
    let mut module = module.clone();
    passes::select(&mut module, selection);
    _ = glisten_spirv::legalize(&mut module, SOURCE_FORMS);
    module
}

/// The functions that lowering made for their own sake, each with its demand.
pub(crate) fn roots(module: &Module) -> impl Iterator<Item = (FuncId, &glisten_ir::Demand)> {
    let roots = module
        .header
        .demands
        .iter()
        .filter(|demand| matches!(demand.kind, DemandKind::Root(..)));
    roots.map(|demand| (demand.function, demand))
}
