//! Decides, at each probe of a workgroup, whether to stop.

use std::sync::Arc;

use glisten_base::{Diagnostic, unpoisoned};
use glisten_caps::Stage;
use glisten_device::observe::{Identity, Probe, Watcher, Workgroup};
use glisten_ir::expand::{Operand, Part};
use glisten_ir::{Number, Op, Shape};
use serde_json::json;

use super::breakpoints::Verdict;
use super::inspect::Stopped;
use super::{Debugger, Session};
use crate::dap::messages::{event, output};
use crate::program::{Program, Site};
use crate::stack::Stacks;
use crate::variables::{View, spell};

/// What the client has last asked for.
#[derive(Clone, Copy)]
pub enum Motion {
    Run,
    /// Stop at the next line of a chosen invocation, for this reason.
    Halt(&'static str),
    Step {
        who: Who,
        from: Depth,
        stride: Stride,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stride {
    In,
    Over,
    Out,
}

/// An invocation, which in a ray tracing pipeline goes from stage to stage.
#[derive(Clone, Copy, PartialEq)]
pub struct Who {
    stage: Option<Stage>,
    key: Option<[[u32; 3]; 2]>,
}

/// How many shaders are running within one another, and how many calls within the last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Depth {
    shaders: usize,
    calls: usize,
}

pub struct Stop {
    pub invocation: usize,
    /// One of the protocol's words.
    pub reason: &'static str,
    pub text: Option<String>,
    pub breakpoint: Option<u32>,
}

impl Stop {
    fn new(invocation: usize, reason: &'static str) -> Stop {
        Stop {
            invocation,
            reason,
            text: None,
            breakpoint: None,
        }
    }

    fn saying(self, text: String) -> Stop {
        Stop {
            text: Some(text),
            ..self
        }
    }
}

impl Stacks {
    pub(super) fn who(&self, invocation: usize) -> Who {
        let identity = self.invocations[invocation].identity;
        let stage = match identity {
            Identity::Launched(_) => None,
            _ => self.stage,
        };
        Who {
            stage,
            key: identity.key(),
        }
    }

    pub(super) fn depth(&self, invocation: usize, workgroup: &Workgroup) -> Depth {
        Depth {
            shaders: workgroup.nesting(),
            calls: self.invocations[invocation].frames.len(),
        }
    }
}

/// Watches one run of a workgroup.
pub struct Controller<'a> {
    debugger: &'a Debugger,
    program: Option<Arc<Program>>,
    stacks: Stacks,
    /// The invocations that have met a NaN, which then spreads.
    has_nan: Vec<bool>,
}

impl Watcher for Controller<'_> {
    fn probe(&mut self, probe: &Probe, workgroup: &mut Workgroup) {
        let programs = &self.debugger.programs;
        let program = self
            .program
            .get_or_insert_with(|| programs.get(probe.program))
            .clone();
        let site = program.site(probe.site);
        if matches!(site, Site::Leave | Site::Discard) {
            self.consult(workgroup, |this, session, _| {
                this.before_the_end(session, probe, site)
            });
        }
        self.stacks.follow(&program, probe, workgroup);
        match site {
            Site::Statement { .. } => self.consult(workgroup, |this, session, workgroup| {
                this.at_statement(session, &program, probe, workgroup)
            }),
            Site::Leave => self.consult(workgroup, |this, session, workgroup| {
                let (invocation, from, _) = this.stepper(session, probe)?;
                let depth = this.stacks.depth(invocation, workgroup);
                (depth < from && depth.calls > 0).then(|| Stop::new(invocation, "step"))
            }),
            Site::Result { op, shapes } => self.at_result(probe, *op, shapes, workgroup),
            _ => {}
        }
    }

    fn finding(&mut self, finding: &Diagnostic, invocation: usize, workgroup: &mut Workgroup) {
        let Some(program) = self.program.clone() else {
            return;
        };
        self.consult(workgroup, |this, session, _| {
            // The other party to a race may be the chosen one.
            let mut all = 0..this.stacks.invocations.len();
            if !session.stops_at_findings || !all.any(|it| this.is_chosen(session, it)) {
                return None;
            }
            let mut text = finding.message.clone();
            for note in &finding.notes {
                text += "\n";
                if let Some(place) = program.place_of_span(note.span) {
                    let name = program.files[place.file]
                        .path
                        .file_name()
                        .unwrap_or_default();
                    text += &format!("{}:{}: ", name.display(), place.line);
                }
                text += &note.message;
            }
            Some(Stop::new(invocation, "exception").saying(text))
        });
    }
}

impl<'a> Controller<'a> {
    pub fn new(debugger: &'a Debugger) -> Self {
        Controller {
            debugger,
            program: None,
            stacks: Stacks::default(),
            has_nan: Vec::new(),
        }
    }

    /// Stops if a client is attached and `decide` says so.
    fn consult(
        &self,
        workgroup: &mut Workgroup,
        decide: impl FnOnce(&Self, &mut Session, &mut Workgroup) -> Option<Stop>,
    ) {
        let debugger = self.debugger;
        let has_stopped =
            |session: &mut Option<Session>| session.as_ref().is_some_and(|it| it.stopped.is_some());
        let mut guard = unpoisoned(debugger.changed.wait_while(debugger.lock(), has_stopped));
        let (Some(session), Some(program)) = (&mut *guard, &self.program) else {
            return;
        };
        if !session.is_configured || session.is_idle {
            return;
        }
        let Some(stop) = decide(self, session, workgroup) else {
            return;
        };
        let mut body = json!({
            "reason": stop.reason,
            "threadId": stop.invocation + 1,
            "allThreadsStopped": true,
            "hitBreakpointIds": stop.breakpoint.as_slice(),
        });
        if let Some(text) = &stop.text {
            body["description"] = text.as_str().into();
            body["text"] = text.as_str().into();
        }
        let printed = workgroup.take_printed();
        if !printed.is_empty() {
            session.client.send(output("stdout", &printed));
        }
        session.motion = Motion::Run;
        session.stopped = Some(Default::default());
        session.client.send(event("stopped", body));
        Stopped::new(program, &self.stacks, workgroup, stop).serve(debugger, guard);
    }

    fn is_chosen(&self, session: &Session, invocation: usize) -> bool {
        let identity = self.stacks.invocations[invocation].identity;
        session.focus.includes(self.stacks.stage, identity)
    }

    /// The invocation that is being stepped, if it has reached the probe.
    fn stepper(&self, session: &Session, probe: &Probe) -> Option<(usize, Depth, Stride)> {
        let Motion::Step { who, from, stride } = session.motion else {
            return None;
        };
        let invocation = self
            .stacks
            .active(probe)
            .find(|&it| self.stacks.who(it) == who)?;
        Some((invocation, from, stride))
    }

    /// One more step shows what the last statement of an invocation has done.
    fn before_the_end(&self, session: &Session, probe: &Probe, site: &Site) -> Option<Stop> {
        let (invocation, from, stride) = self.stepper(session, probe)?;
        let text = match (site, self.stacks.invocations[invocation].frames.len()) {
            (Site::Leave, 1) if stride != Stride::Out && from.shaders <= 1 => {
                "The shader ends here."
            }
            (Site::Discard, 1..) => "The fragment is discarded here.",
            _ => return None,
        };
        Some(Stop::new(invocation, "step").saying(text.into()))
    }

    fn at_statement(
        &self,
        session: &mut Session,
        program: &Program,
        probe: &Probe,
        workgroup: &mut Workgroup,
    ) -> Option<Stop> {
        let stacks = &self.stacks;
        let begins_line = |&invocation: &usize| stacks.invocations[invocation].is_on_new_line;
        let stepper = self.stepper(session, probe);
        let is_watched =
            |&it: &usize| self.is_chosen(session, it) || stepper.is_some_and(|step| step.0 == it);
        let watched: Vec<usize> = stacks.active(probe).filter(is_watched).collect();
        session.has_found_focus |= !watched.is_empty();
        let arriving: Vec<usize> = watched.iter().copied().filter(begins_line).collect();
        let mut hits = self.hit_breakpoints(session, program, probe, &arriving, workgroup);
        match (session.motion, stepper) {
            (_, Some((invocation, from, stride))) => {
                let depth = stacks.depth(invocation, workgroup);
                let has_arrived = match stride {
                    Stride::In => true,
                    Stride::Over => depth <= from,
                    Stride::Out => depth < from,
                };
                if has_arrived && begins_line(&invocation) {
                    return Some(Stop::new(invocation, "step"));
                }
                hits.find(|hit| hit.invocation == invocation)
            }
            // The others do not interrupt a step.
            (Motion::Step { who, .. }, None) if self.is_running(who) => None,
            (Motion::Halt(reason), None) => {
                let invocation = match watched.first() {
                    Some(&chosen) => chosen,
                    // A pause must come even while the chosen invocation is far off.
                    None if reason == "pause" => stacks.active(probe).next()?,
                    None => return None,
                };
                Some(Stop::new(invocation, reason))
            }
            _ => hits.next(),
        }
    }

    /// Logs and counts for each invocation, and gives the stops that they ask for.
    fn hit_breakpoints(
        &self,
        session: &mut Session,
        program: &Program,
        probe: &Probe,
        invocations: &[usize],
        workgroup: &mut Workgroup,
    ) -> std::vec::IntoIter<Stop> {
        let mut stops = Vec::new();
        for position in session.breakpoints.at(probe.program, program, probe.site) {
            let breakpoint = &mut session.breakpoints.all[position];
            for &invocation in invocations {
                let stack = &self.stacks.invocations[invocation];
                let mut view = View {
                    program,
                    stack,
                    workgroup,
                    invocation,
                    frame: stack.frames.len() - 1,
                };
                let stop = Stop {
                    breakpoint: Some(breakpoint.id),
                    ..Stop::new(invocation, "breakpoint")
                };
                match breakpoint.judge(&mut view) {
                    Verdict::Pass => {}
                    Verdict::Log(line) => session.client.send(output("console", &line)),
                    Verdict::Stop => stops.push(stop),
                    Verdict::Fail(problem) => {
                        session
                            .client
                            .send(output("console", &format!("{problem}\n")));
                        stops.push(stop.saying(problem));
                        break;
                    }
                }
            }
        }
        stops.into_iter()
    }

    fn is_running(&self, who: Who) -> bool {
        let mut all = self.stacks.invocations.iter().enumerate();
        all.any(|(invocation, stack)| {
            self.stacks.who(invocation) == who && !stack.frames.is_empty()
        })
    }

    fn at_result(&mut self, probe: &Probe, op: Op, shapes: &[Shape], workgroup: &mut Workgroup) {
        self.has_nan.resize(workgroup.invocations(), false);
        let is_new = |&invocation: &usize| {
            let result = numbers(&(probe.scalars)(invocation), shapes[0]);
            !self.has_nan[invocation]
                && result.parts.iter().any(|part| part.value.as_f64().is_nan())
        };
        let new: Vec<usize> = self.stacks.active(probe).filter(is_new).collect();
        if new.is_empty() {
            return;
        }
        for &invocation in &new {
            self.has_nan[invocation] = true;
        }
        self.consult(workgroup, |this, session, _| {
            let invocation = new.into_iter().find(|&it| this.is_chosen(session, it))?;
            if !session.stops_at_nan || !session.shown_nans.insert([probe.program, probe.site]) {
                return None;
            }
            let scalars = (probe.scalars)(invocation);
            let mut start = 0;
            let mut spelled = Vec::new();
            for &shape in shapes {
                spelled.push(spell(&numbers(&scalars[start..], shape)));
                start += shape.components() as usize;
            }
            let text = format!("{op:?}({}) gives {}", spelled[1..].join(", "), spelled[0]);
            Some(Stop::new(invocation, "exception").saying(text))
        });
    }
}

/// A value from the first of a kernel's scalars.
fn numbers(scalars: &[Number], shape: Shape) -> Operand<Number> {
    let part = |held: &Number| Part {
        scalar: shape.scalar,
        value: Number::new(shape.scalar, held.bits),
    };
    let parts = scalars[..shape.components() as usize]
        .iter()
        .map(part)
        .collect();
    Operand { shape, parts }
}
