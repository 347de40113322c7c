//! `__target_switch` and `__stage_switch`. The first walk visits every case; the second leaves the choice to the profile.

use super::*;

impl<'a> Checker<'a> {
    pub(in crate::check::slang) fn target_switch(
        &mut self,
        cases: &'a [TargetCase],
        span: Span,
    ) -> Checked<()> {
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

    fn case_body(&mut self, case: &'a TargetCase, after: Target) {
        let outer = self.frame.break_to.replace(after);
        self.in_new_scope(|this| this.statements(&case.body.statements));
        self.frame.break_to = outer;
        self.b.exit(after, &[]);
    }
}
