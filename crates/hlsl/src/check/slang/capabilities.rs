//! Infers what each function requires, and holds it to what it declares and to the target.
//!
//! The first walk lists what each body uses. A function with `[require]` needs just that, and its body must fit; any
//! other needs all that it uses. A target switch needs any one of its cases.

use glisten_base::Diagnostic;
use glisten_caps::{Stage, Stages};
use glisten_ir::{Alternatives, Case, Label, Remark, Target};
use glisten_preprocess::Punct;

use super::atoms::Needs;
use super::entry::EntryPoint;
use super::*;
use crate::predeclared::ObjectKind;
use crate::syntax::Attribute;
use crate::syntax::slang::TargetCase;

type Key = *const Item;

#[derive(Default)]
pub(super) struct Capabilities<'a> {
    /// With what the items around each declare.
    declared: HashMap<Key, Needs>,
    uses: HashMap<Key, Vec<Use<'a>>>,
    /// The items whose bodies have been visited, in order.
    visited: Vec<&'a Item>,
    /// The uses of the body or of the case that is being visited.
    open: Option<Vec<Use<'a>>>,
    inferred: HashMap<Key, Needs>,
    /// Each type with an interface of it, and each member with the requirement that it meets.
    heirs: Vec<(&'a Item, &'a Item, Span)>,
    /// What `__requireCapability` asks for in the code that the current entry point reaches.
    late: Vec<Needs>,
}

#[derive(Clone)]
struct Use<'a> {
    what: Used<'a>,
    span: Span,
}

#[derive(Clone)]
enum Used<'a> {
    Item(&'a Item),
    BuiltIn(&'a str, &'static str),
    Switch(Vec<(Needs, Vec<Use<'a>>)>),
}

const ALONG_A_RAY: &str = "raytracing+anyhit_closesthit_intersection_miss";
const AT_A_HIT: &str = "raytracing+anyhit_closesthit_intersection";

/// What the intrinsics and methods need, by the start of their names. The first entry that fits decides.
static BUILT_INS: &[(&str, &str)] = &[
    ("discard", "fragment"),
    ("clip", "fragment"),
    ("IsHelperLane", "fragment"),
    ("EvaluateAttribute", "fragment"),
    ("GetAttributeAtVertex", "fragment"),
    ("__getAddress", "spirv|metal|cpp|cuda|llvm"),
    ("getRealtimeClock", "shaderclock"),
    ("ReorderThread", "ser+raygen"),
    ("WaveMultiPrefixCountBits", "_sm_6_5|spirv|cuda"),
    ("WaveMulti", "subgroup_partitioned|metal|wgsl|cuda"),
    ("WaveMatch", "subgroup_partitioned|cuda"),
    ("Wave", "subgroup_basic|cuda"),
    ("Quad", "subgroup_quad"),
    ("TraceRayInline", "rayquery"),
    ("TraceRay", "raytracing+raygen_closesthit_miss"),
    ("CallShader", "raytracing+raygen_closesthit_miss_callable"),
    ("ReportHit", "raytracing+intersection"),
    ("IgnoreHit", "raytracing+anyhit"),
    ("AcceptHitAndEndSearch", "raytracing+anyhit"),
    ("DispatchRays", "raytracing+raytracingstages"),
    ("RayT", ALONG_A_RAY),
    ("RayFlags", ALONG_A_RAY),
    ("WorldRay", ALONG_A_RAY),
    ("ObjectRay", AT_A_HIT),
    ("ObjectToWorld", AT_A_HIT),
    ("WorldToObject", AT_A_HIT),
    ("InstanceI", AT_A_HIT),
    ("GeometryIndex", AT_A_HIT),
    ("HitKind", "raytracing+anyhit_closesthit"),
    ("DispatchMesh", "meshshading+amplification"),
    ("SetMeshOutputCounts", "meshshading+mesh"),
];

impl<'a> Checker<'a> {
    pub(super) fn begin_uses(&mut self) {
        self.slang.capabilities.open = Some(Vec::new());
    }

    pub(super) fn end_uses(&mut self, item: &'a Item) {
        let capabilities = &mut self.slang.capabilities;
        capabilities
            .uses
            .entry(item)
            .or_default()
            .extend(capabilities.open.take().unwrap_or_default());
        capabilities.visited.push(item);
    }

    fn note(&mut self, what: Used<'a>, span: Span) {
        if let (Some(uses), false) = (&mut self.slang.capabilities.open, self.messages.is_muted) {
            uses.push(Use { what, span });
        }
    }

    /// Notes what a value of a type needs. As in slangc, a generic struct counts only in an entry point's signature.
    pub(super) fn note_type(&mut self, ty: Ty, is_of_entry: bool, span: Span) {
        if self.slang.capabilities.open.is_none() {
            return;
        }
        for part in self.constituents(ty, true) {
            if let Some(instance) = self.types.as_object(part)
                && matches!(instance.class.kind, ObjectKind::Texture(texture) if texture.dim == glisten_grammar::Dim::Buffer)
            {
                self.note(
                    Used::BuiltIn(instance.class.name, "spirv|glsl|hlsl|metal|cpp|cuda"),
                    span,
                );
            }
            if let Some(item) = self.decl_of(part).map(|decl| self.slang.decls[decl].item)
                && (is_of_entry || item.generics.parameters.is_empty())
            {
                self.note(Used::Item(item), span);
            }
        }
    }

    pub(super) fn note_signature(&mut self, function: FunctionId) {
        if self.names.get("require").is_none() {
            return;
        }
        let signature = &self.functions.all[function];
        let name = signature.syntax.path.last.name;
        let parameters = signature.parameters.iter().map(|parameter| parameter.ty);
        let types: Vec<Ty> = parameters
            .chain(signature.owner)
            .chain([signature.result])
            .collect();
        let mut requests = self.options.slang.iter().flat_map(|slang| &slang.entries);
        let is_entry = requests.any(|request| request.name == self.text(name.symbol))
            || self
                .attribute(&signature.syntax.attributes, "shader")
                .is_some();
        for ty in types {
            self.note_type(ty, is_entry, name.span);
        }
    }

    /// `__requireCapability(...)`, which binds only where the code is left after constant conditions.
    pub(super) fn require_late(&mut self, arguments: &[ExprId], span: Span) -> Checked<Term> {
        for &argument in arguments {
            let needs = self.needs_of(argument)?;
            if !self.slang.is_checking && !self.frame.is_dead && self.b.is_reachable() {
                self.slang.capabilities.late.push(needs);
            }
        }
        Ok(Term::void(span))
    }

    pub(super) fn check_late_requirements(&mut self, entry: &EntryPoint) {
        for needs in std::mem::take(&mut self.slang.capabilities.late) {
            if self
                .options
                .slang
                .as_ref()
                .is_some_and(|slang| !slang.ignores_capabilities)
            {
                self.check_entry(entry, &needs);
            }
        }
    }

    pub(super) fn note_use(&mut self, item: &'a Item, span: Span) {
        if matches!(item.kind, ItemKind::Struct(_)) && !item.generics.parameters.is_empty() {
            return;
        }
        if !item.attributes.is_empty()
            || matches!(
                item.kind,
                ItemKind::Function(..) | ItemKind::Property(..) | ItemKind::Struct(_)
            )
        {
            self.note(Used::Item(item), span);
        }
    }

    /// Without slangc's flags, a declared requirement is left for the profile to meet.
    pub(super) fn note_call(&mut self, function: FunctionId, span: Span) {
        let Decl { item, module, .. } = self.slang.decls[self.callable(function).decl];
        self.note(Used::Item(item), span);
        if module.is_none() {
            self.note_built_in(self.text(item.name.symbol), span);
        }
        let has_target = self
            .options
            .slang
            .as_ref()
            .is_some_and(|options| options.target.is_some() || options.ignores_capabilities);
        if let (Some(needs), Some(stage), false) = (
            self.slang
                .capabilities
                .declared
                .get(&std::ptr::from_ref(item)),
            self.stage(),
            has_target,
        ) {
            let promise = Label {
                requirement: needs.requirement(stage),
                span: item.name.span,
            };
            self.b.remark(Remark::Calls {
                subject: format!("`{}`", self.text(item.name.symbol)),
                promise,
            });
        }
    }

    pub fn note_built_in(&mut self, name: &'a str, span: Span) {
        if let Some(entry) = BUILT_INS.iter().find(|entry| name.starts_with(entry.0)) {
            self.note(Used::BuiltIn(name, entry.1), span);
        }
    }

    pub(super) fn note_inheritance(&mut self, ty: Ty) {
        let item_of = |ty| self.decl_of(ty).map(|decl| self.slang.decls[decl].item);
        let Some(heir) = item_of(ty) else {
            return;
        };
        let interfaces = self
            .nominal(ty)
            .into_iter()
            .flat_map(|nominal| &nominal.interfaces)
            .map(|&(id, span)| (Ty::Struct(id), span));
        let found: Vec<_> = interfaces
            .chain(self.base_struct(ty).map(|base| (base, heir.name.span)))
            .filter_map(|(base, span)| Some((heir, item_of(base)?, span)))
            .collect();
        self.slang.capabilities.heirs.extend(found);
    }

    pub(super) fn note_witness(&mut self, requirement: &'a Item, witness: &'a Item) {
        self.slang
            .capabilities
            .heirs
            .push((witness, requirement, witness.name.span));
    }

    fn needs_of(&mut self, id: ExprId) -> Checked<Needs> {
        match &self.tree.exprs[id].kind {
            &ExprKind::Binary(Punct::Plus, left, right) => {
                Ok(self.needs_of(left)?.and(&self.needs_of(right)?))
            }
            &ExprKind::Binary(Punct::Or, left, right) => {
                Ok(self.needs_of(left)?.or(self.needs_of(right)?))
            }
            ExprKind::Path(path) => match Needs::named(self.text(path.last.name.symbol)) {
                Some(needs) => Ok(needs),
                None => self.fail(
                    Code::Capability,
                    path.span,
                    format!("`{}` is not a capability", self.text(path.last.name.symbol)),
                ),
            },
            _ => self.fail(
                Code::Capability,
                self.span_of(id),
                "expected the name of a capability",
            ),
        }
    }

    /// Several attributes are alternatives, and so are several stages in one.
    fn required(&mut self, attributes: &'a [Attribute]) -> Checked<Option<Needs>> {
        let mut any: Option<Needs> = None;
        for attribute in attributes {
            if !self.is_attribute(attribute, "require") {
                continue;
            }
            let mut all = Needs::nothing();
            let mut stages = Stages::NONE;
            for &argument in &attribute.arguments {
                let needs = self.needs_of(argument)?;
                if needs.all_stages() != Stages::ALL
                    && needs == Needs::in_stages(needs.all_stages())
                {
                    stages = stages.or(needs.all_stages());
                } else {
                    all = all.and(&needs);
                }
            }
            if stages != Stages::NONE {
                all = all.and(&Needs::in_stages(stages)).with_features_of_stages();
            }
            if all.0.is_empty() {
                return self.fail(
                    Code::Capability,
                    attribute.name.span,
                    "these capabilities exclude each other",
                );
            }
            any = Some(any.unwrap_or_default().or(all));
        }
        Ok(any)
    }

    /// A member adds to what its parent declares for the same target, and keeps the parent's other targets.
    fn gather_declared(&mut self, items: &'a [Item], outer: Option<&Needs>) {
        for item in items {
            let declared = match (self.required(&item.attributes).unwrap_or_default(), outer) {
                (Some(own), Some(outer)) => {
                    let alone = |needs: &Needs, other: &Needs| {
                        Needs(
                            needs
                                .0
                                .iter()
                                .filter(|each| other.stages(each.target) == Stages::NONE)
                                .cloned()
                                .collect(),
                        )
                    };
                    Some(own.and(outer).or(alone(&own, outer)).or(alone(outer, &own)))
                }
                (own, outer) => own.or(outer.cloned()),
            };
            match &item.kind {
                ItemKind::Struct(aggregate)
                | ItemKind::Interface(aggregate)
                | ItemKind::Extension(_, aggregate) => {
                    self.gather_declared(&aggregate.members, declared.as_ref())
                }
                ItemKind::Namespace(members) => self.gather_declared(members, declared.as_ref()),
                _ => {}
            }
            self.slang
                .capabilities
                .declared
                .extend(declared.map(|needs| (std::ptr::from_ref(item), needs)));
        }
    }

    fn needs_of_item(&mut self, item: &'a Item) -> Needs {
        let key = std::ptr::from_ref(item);
        let capabilities = &mut self.slang.capabilities;
        if let Some(known) = capabilities
            .declared
            .get(&key)
            .or(capabilities.inferred.get(&key))
        {
            return known.clone();
        }
        self.needs_of_body(item)
    }

    fn needs_of_body(&mut self, item: &'a Item) -> Needs {
        let capabilities = &mut self.slang.capabilities;
        let uses = capabilities
            .uses
            .get(&std::ptr::from_ref(item))
            .cloned()
            .unwrap_or_default();
        capabilities.inferred.insert(item, Needs::nothing());
        let needs = self.needs_of_uses(&uses, Needs::nothing());
        self.slang.capabilities.inferred.insert(item, needs.clone());
        needs
    }

    fn needs_of_use(&mut self, used: &Use<'a>) -> Needs {
        match &used.what {
            Used::Item(item) => self.needs_of_item(item),
            Used::BuiltIn(_, formula) => {
                Needs::of_formula(formula).expect("the table names capabilities")
            }
            Used::Switch(cases) => cases.iter().fold(Needs::default(), |any, (label, uses)| {
                any.or(self.needs_of_uses(uses, label.clone()))
            }),
        }
    }

    fn needs_of_uses(&mut self, uses: &[Use<'a>], mut all: Needs) -> Needs {
        for used in uses {
            let both = all.and(&self.needs_of_use(used));
            if both.0.is_empty() && !all.0.is_empty() {
                self.report(Code::Capability.error(
                    used.span,
                    format!(
                        "{} needs a target or a stage that the code around it rules out",
                        self.subject(used)
                    ),
                ));
            } else {
                all = both;
            }
        }
        all
    }

    fn subject(&self, used: &Use) -> String {
        match used.what {
            Used::Item(item) => format!("`{}`", self.text(item.name.symbol)),
            Used::BuiltIn(name, _) => format!("`{name}`"),
            Used::Switch(_) => "this switch".into(),
        }
    }

    /// Adds the chain of calls from a body to the first use that something lacks.
    fn trace(
        &mut self,
        mut diagnostic: Diagnostic,
        mut item: &'a Item,
        is_lacking: impl Fn(&Needs) -> bool,
    ) -> Diagnostic {
        for _ in 0..self.slang.capabilities.visited.len() {
            let uses = self
                .slang
                .capabilities
                .uses
                .get(&std::ptr::from_ref(item))
                .cloned()
                .unwrap_or_default();
            let Some(used) = uses
                .iter()
                .find(|used| is_lacking(&self.needs_of_use(used)))
            else {
                break;
            };
            diagnostic = diagnostic.note(
                used.span,
                format!(
                    "`{}` uses {} here",
                    self.text(item.name.symbol),
                    self.subject(used)
                ),
            );
            let Used::Item(callee) = used.what else {
                break;
            };
            if self
                .slang
                .capabilities
                .declared
                .contains_key(&std::ptr::from_ref(callee))
            {
                return diagnostic.note(
                    callee.name.span,
                    format!("{} declares its requirement here", self.subject(used)),
                );
            }
            item = callee;
        }
        diagnostic
    }

    pub(super) fn check_capabilities(&mut self, entries: &[EntryPoint]) {
        let options = self.options.slang.as_ref().expect("the source is Slang");
        if options.ignores_capabilities {
            return;
        }
        if self.names.get("require").is_some() {
            for module in &self.tree.program.modules {
                let outer = self.required(&module.attributes).unwrap_or_default();
                self.gather_declared(&module.items, outer.as_ref());
            }
        }
        let is_plain = |uses: &Vec<Use>| uses.iter().all(|used| matches!(used.what, Used::Item(_)));
        if self.slang.capabilities.declared.is_empty()
            && self.slang.capabilities.uses.values().all(is_plain)
        {
            return;
        }
        for item in self.slang.capabilities.visited.clone() {
            self.check_promise(item);
        }
        for (heir, base, span) in std::mem::take(&mut self.slang.capabilities.heirs) {
            self.check_heir(heir, base, span);
        }
        for entry in entries {
            let needs =
                self.needs_of_item(self.slang.decls[self.callable(entry.function).decl].item);
            self.check_entry(entry, &needs);
        }
    }

    fn check_promise(&mut self, item: &'a Item) {
        let Some(declared) = self
            .slang
            .capabilities
            .declared
            .get(&std::ptr::from_ref(item))
            .cloned()
        else {
            self.needs_of_item(item);
            return;
        };
        let needs = self.needs_of_body(item);
        if let Some(short) = declared.shortfall(&needs) {
            let error = Code::Promise.error(
                item.name.span,
                format!(
                    "`{}` needs more than it declares for {}",
                    self.text(item.name.symbol),
                    short.spell()
                ),
            );
            let error = self.trace(error, item, |needs| declared.shortfall(needs).is_some());
            self.report(error);
        }
    }

    fn check_heir(&mut self, heir: &'a Item, base: &'a Item, span: Span) {
        let Some(allowed) = self
            .slang
            .capabilities
            .declared
            .get(&std::ptr::from_ref(base))
            .cloned()
        else {
            return;
        };
        let is_declared = self
            .slang
            .capabilities
            .declared
            .contains_key(&std::ptr::from_ref(heir));
        let needs = self.needs_of_item(heir);
        let complaint = if is_declared && !needs.has_same_targets_and_stages(&allowed) {
            "must allow the same targets and stages as"
        } else if allowed.shortfall(&needs).is_some() {
            "needs more than"
        } else {
            return;
        };
        let error = Code::Promise.error(
            span,
            format!(
                "`{}` {complaint} the declaration of `{}` that it conforms to",
                self.text(heir.name.symbol),
                self.text(base.name.symbol)
            ),
        );
        self.report(error.note(base.name.span, "that declaration"));
    }

    /// What slangc's flags offer in a stage: the target alone, and that with the capabilities if any are stated.
    fn offered(&self, stage: Stage) -> (Needs, Option<Needs>) {
        let target = self
            .options
            .slang
            .as_ref()
            .and_then(|options| options.target.as_ref());
        let stated: Vec<Needs> = target
            .into_iter()
            .flat_map(|target| &target.capabilities)
            .filter_map(|name| Needs::named(name))
            .collect();
        let place = stated
            .first()
            .cloned()
            .unwrap_or_else(Needs::nothing)
            .and(&Needs::in_stages(Stages::of(stage)));
        let mut offered = place.clone().with_features_of_stages();
        for more in &stated {
            // A capability of another target says nothing of this one.
            let both = offered.and(more);
            if !both.0.is_empty() {
                offered = both;
            }
        }
        (place, (stated.len() > 1).then_some(offered))
    }

    fn check_entry(&mut self, entry: &EntryPoint, needs: &Needs) {
        let item = self.slang.decls[self.callable(entry.function).decl].item;
        let name = self.text(item.name.symbol);
        let target = self
            .options
            .slang
            .as_ref()
            .and_then(|options| options.target.as_ref());
        let (place, offered) = self.offered(entry.stage);
        let stage = crate::options::stage_name(entry.stage);
        if place.and(needs).0.is_empty() {
            let target = target.map_or(String::new(), |target| {
                format!(" for {}", target.capabilities[0])
            });
            let error = Code::Capability.error(
                item.name.span,
                format!("`{name}` uses what a {stage} shader{target} cannot have"),
            );
            let error = self.trace(error, item, |needs| place.and(needs).0.is_empty());
            self.report(error);
        } else if let Some(target) = target
            && let Some(offered) = offered
            && offered.shortfall(needs).is_some()
        {
            let more: Vec<String> = place
                .and(needs)
                .0
                .iter()
                .map(|alternative| alternative.spell())
                .collect();
            let message = format!(
                "`{name}` needs {}, which is more than the profile has",
                more.join(" | ")
            );
            let diagnostic = if target.is_restrictive {
                Code::Capability.error(item.name.span, message)
            } else {
                Code::Profile.warning(item.name.span, message + "; the profile is raised")
            };
            let diagnostic =
                self.trace(diagnostic, item, |needs| offered.shortfall(needs).is_some());
            self.report(diagnostic);
        }
    }

    fn case_body(&mut self, case: &'a TargetCase, after: Target) {
        let outer = self.frame.break_to.replace(after);
        self.in_new_scope(|this| this.statements(&case.body.statements));
        self.frame.break_to = outer;
        self.b.exit(after, &[]);
    }

    pub(super) fn target_switch(&mut self, cases: &'a [TargetCase], span: Span) -> Checked<()> {
        let mut labels = Vec::new();
        for case in cases {
            labels.push(
                case.labels
                    .iter()
                    .map(|&label| self.needs_of(label))
                    .collect::<Checked<Vec<Needs>>>()?,
            );
        }
        self.frame.has_hidden_exits = true;
        // Whichever of a target's cases a profile supports, one must be the most specific.
        let mut earlier: Vec<&Needs> = Vec::new();
        for (case, labels) in cases.iter().zip(&labels) {
            for (label, &id) in labels.iter().zip(&case.labels) {
                if label.all_stages() == Stages::ALL
                    && label.0.iter().any(|each| each.target != label.0[0].target)
                {
                    return self.fail(
                        Code::Capability,
                        self.span_of(id),
                        "this names several targets, but a case is for one; give each its own label",
                    );
                }
                if !earlier.iter().all(|other| label.is_ordered_with(other)) {
                    return self.fail(
                        Code::Capability,
                        self.span_of(id),
                        "this case and an earlier one are for one target, but neither has all that the other has",
                    );
                }
                earlier.push(label);
            }
        }
        if let Some((place, Some(offered))) = self.stage().map(|stage| self.offered(stage))
            && !cases.iter().any(|case| case.is_default)
            && earlier.iter().any(|label| !place.and(label).0.is_empty())
            && earlier
                .iter()
                .all(|label| offered.shortfall(label).is_some())
        {
            return self.fail(
                Code::Capability,
                span,
                "the profile has too little for any case of this switch",
            );
        }
        match self.stage() {
            Some(stage) => self.select_case(cases, &labels, stage, span),
            None => self.visit_cases(cases, labels, span),
        }
        Ok(())
    }

    fn visit_cases(&mut self, cases: &'a [TargetCase], labels: Vec<Vec<Needs>>, span: Span) {
        let labels: Vec<Needs> = labels
            .into_iter()
            .map(|own| own.into_iter().fold(Needs::default(), Needs::or))
            .collect();
        let rest =
            Needs::nothing().without(&labels.iter().cloned().fold(Needs::default(), Needs::or));
        let outer = self.slang.capabilities.open.take();
        let mut visited = Vec::new();
        for (case, label) in cases.iter().zip(labels) {
            self.begin_uses();
            let region = self.b.region();
            let block = self.b.open(ir::ConstructKind::Block);
            self.b.enter(0);
            self.case_body(case, Target::After(block));
            self.b.close();
            self.b.move_to(region);
            visited.push((
                if case.is_default {
                    label.or(rest.clone())
                } else {
                    label
                },
                self.slang.capabilities.open.take().unwrap_or_default(),
            ));
        }
        self.slang.capabilities.open = outer;
        self.note(Used::Switch(visited), span);
    }

    /// The stage is known here, and the rest is left to the profile. Cases for other targets are dropped.
    fn select_case(
        &mut self,
        cases: &'a [TargetCase],
        labels: &[Vec<Needs>],
        stage: Stage,
        span: Span,
    ) {
        let mut choice = Alternatives {
            subject: "this switch".into(),
            labels: Vec::new(),
            has_default: cases.iter().any(|case| case.is_default),
        };
        let mut arms = Vec::new();
        let mut bodies = Vec::new();
        for (case, labels) in cases.iter().zip(labels) {
            let first = choice.labels.len() as u64;
            let requirements = labels
                .iter()
                .map(|label| label.requirement(stage))
                .filter(|requirement| !requirement.is_never());
            choice.labels.extend(requirements.map(|requirement| Label {
                requirement,
                span: case.span,
            }));
            if case.is_default || first < choice.labels.len() as u64 {
                arms.push(Case {
                    values: (first..choice.labels.len() as u64).collect(),
                    is_default: case.is_default,
                });
                bodies.push(case);
            }
        }
        if !choice.has_default {
            arms.push(Case {
                is_default: true,
                ..Case::default()
            });
        }
        let count = arms.len();
        self.b.span = span;
        let choice = self
            .b
            .module
            .capabilities
            .get_or_insert_default()
            .choices
            .push(choice);
        let construct = self.b.open_target_switch(choice, arms);
        for index in 0..count {
            self.b.enter(index);
            if let Some(case) = bodies.get(index) {
                self.case_body(case, Target::After(construct));
            }
            self.b.exit(Target::After(construct), &[]);
        }
        self.b.close();
    }
}
