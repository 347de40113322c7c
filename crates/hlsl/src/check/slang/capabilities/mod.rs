//! Infers what each function requires, and holds it to what it declares and to the target.
//!
//! The first walk lists what each body uses. A function with `[require]` needs just that, and its body must fit; any
//! other needs all that it uses. A target switch needs any one of its cases.

mod switch;
mod uses;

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

impl<'a> Capabilities<'a> {
    fn declared(&self, item: &Item) -> Option<&Needs> {
        self.declared.get(&std::ptr::from_ref(item))
    }

    fn uses_of(&self, item: &Item) -> Vec<Use<'a>> {
        let uses = self.uses.get(&std::ptr::from_ref(item));
        uses.cloned().unwrap_or_default()
    }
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

impl<'a> Checker<'a> {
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
        let uses = capabilities.uses_of(item);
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
            let uses = self.slang.capabilities.uses_of(item);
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
            if self.slang.capabilities.declared(callee).is_some() {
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
        let Some(declared) = self.slang.capabilities.declared(item).cloned() else {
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
        let Some(allowed) = self.slang.capabilities.declared(base).cloned() else {
            return;
        };
        let is_declared = self.slang.capabilities.declared(heir).is_some();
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
        let target = self.slang_target();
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
        let target = self.slang_target();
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
}
