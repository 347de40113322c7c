//! Follows the calls, lines and variables of each invocation of a workgroup.

use glisten_caps::Stage;
use glisten_device::observe::{Identity, Probe, Variable, Workgroup};
use glisten_ir::SmallVec;
use glisten_ir::marks::GLOBAL_DEPTH;

use crate::program::{Program, Site};

#[derive(Default)]
pub struct Stacks {
    pub stage: Option<Stage>,
    pub invocations: Vec<Stack>,
}

pub struct Stack {
    /// One that has been discarded is a helper from then on.
    pub identity: Identity,
    /// The innermost last. There is none before the invocation starts, or after it ends.
    pub frames: Vec<Frame>,
    /// Its inputs and constants.
    pub globals: Vec<Declared>,
    /// Whether its last statement was the first on a line, or began the line anew.
    pub is_on_new_line: bool,
}

pub struct Frame {
    /// The site of the function's start.
    pub function: u32,
    /// The site of the statement that is running, or else the function's.
    pub statement: u32,
    /// The statements that have run since the line began.
    on_line: SmallVec<[u32; 4]>,
    /// The latest last.
    pub variables: Vec<Declared>,
}

#[derive(Clone, Copy)]
pub struct Declared {
    pub site: u32,
    pub variable: Variable,
}

impl Stacks {
    pub fn follow(&mut self, program: &Program, probe: &Probe, workgroup: &mut Workgroup) {
        if self.invocations.is_empty() {
            let count = workgroup.invocations();
            let stack = |invocation| Stack {
                identity: workgroup.identity(invocation),
                frames: Vec::new(),
                globals: Vec::new(),
                is_on_new_line: false,
            };
            self.invocations = (0..count).map(stack).collect();
        }
        if let Site::Start(stage) = *program.site(probe.site) {
            self.stage = Some(stage);
        }
        for &invocation in probe.active {
            self.invocations[invocation].follow(program, probe, invocation);
        }
    }

    /// Those that have reached a probe, but for helpers.
    pub fn active<'p>(&'p self, probe: &'p Probe) -> impl Iterator<Item = usize> + 'p {
        let all = probe.active.iter().copied();
        all.filter(|&invocation| !self.invocations[invocation].is_helper())
    }
}

impl Stack {
    pub fn is_helper(&self) -> bool {
        matches!(self.identity, Identity::Helper)
    }

    fn follow(&mut self, program: &Program, probe: &Probe, invocation: usize) {
        let site = probe.site;
        match (program.site(site), self.frames.last_mut()) {
            (Site::Enter { .. }, _) => self.frames.push(Frame {
                function: site,
                statement: site,
                on_line: SmallVec::new(),
                variables: Vec::new(),
            }),
            (Site::Leave, _) => _ = self.frames.pop(),
            (Site::Discard, _) => self.identity = Identity::Helper,
            (Site::Statement { depth, .. }, Some(frame)) => {
                let is_visible = |declared: &Declared| declared.name_and_depth(program).1 <= *depth;
                frame.variables.retain(is_visible);
                self.is_on_new_line = frame.reach(program, site);
            }
            (Site::Scope(depth), Some(frame)) => {
                let is_outside = |declared: &Declared| declared.name_and_depth(program).1 < *depth;
                frame.variables.retain(is_outside);
            }
            (Site::Statement { .. }, None) => self.is_on_new_line = false,
            (Site::Variable { depth, is_copy, .. }, frame) => {
                let list = match frame {
                    Some(frame) if *depth != GLOBAL_DEPTH => &mut frame.variables,
                    _ => &mut self.globals,
                };
                if let Some(mut variable) = probe.variable(invocation) {
                    variable.is_copy = *is_copy;
                    let new = Declared { site, variable };
                    let key = new.name_and_depth(program);
                    match list
                        .iter_mut()
                        .find(|old| old.name_and_depth(program) == key)
                    {
                        Some(old) => *old = new,
                        None => list.push(new),
                    }
                }
            }
            _ => {}
        }
    }
}

impl Frame {
    /// Whether the statement begins a line. A loop on one line begins it anew with each turn.
    fn reach(&mut self, program: &Program, site: u32) -> bool {
        let line = |site| program.place(site).map(|place| (place.file, place.line));
        let is_new = self.on_line.is_empty()
            || line(site) != line(self.statement)
            || self.on_line.contains(&site);
        if is_new {
            self.on_line.clear();
        }
        self.on_line.push(site);
        self.statement = site;
        is_new
    }
}

impl Declared {
    fn name_and_depth(self, program: &Program) -> (&str, u32) {
        match program.site(self.site) {
            Site::Variable { name, depth, .. } => (name, *depth),
            _ => unreachable!("only a variable's site declares"),
        }
    }
}
