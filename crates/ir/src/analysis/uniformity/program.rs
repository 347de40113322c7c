//! Follows divergence through a whole entry point: variables, members and calls, one call site at a time.
//!
//! A function is analysed once for each distinct set of facts that it is called with, so nothing is inlined. There
//! can be exponentially many such sets, so a function that has met very many is analysed more coarsely for the rest.

use std::collections::VecDeque;
use std::rc::Rc;

use glisten_base::{Arena, HashMap, HashSet, SideTable, Span, Symbol, id_type};
use glisten_caps::Stage;
use glisten_grammar::{Decoration, StorageClass};

use super::calls::{Input, Output};
use super::causes::{Cause, Causes, Traced};
use super::fact::{Fact, Origin, State};
use super::frame::{Frame, unset};
use super::walk::Level;
use crate::*;

/// Beyond so many contexts of a function, calls that diverge alike share one. Its notes may lead to another call.
const CONTEXTS_BY_SOURCE: usize = 64;
/// Beyond so many, each call is taken to diverge wherever one of the later calls does.
const CONTEXTS_BY_SCOPE: usize = 256;

id_type! {
    pub struct ContextId;
}

#[derive(Default)]
pub struct Divergence {
    /// The handles whose descriptor can differ within a subgroup, and the indices that choose them.
    pub non_uniform: Vec<(FuncId, InstId)>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// A descriptor that can diverge is used through this handle, which is not `NonUniform`.
    Undecorated(InstId),
    /// Part of a workgroup may miss a barrier.
    Barrier,
    /// Part of a quad may miss an op that compares its invocations.
    Derivative(Op),
    /// A function with a result can reach its end.
    NoResult,
    Uninitialized {
        name: Option<Symbol>,
        state: State,
        is_whole: bool,
    },
}

pub struct Finding {
    pub fault: Fault,
    pub function: FuncId,
    pub span: Span,
    /// From the last step back to the source of the divergence.
    pub causes: Vec<Cause>,
    /// Each caller, callee and place, from the entry point down.
    pub calls: Vec<(FuncId, FuncId, Span)>,
}

pub fn divergence(module: &Module, entry: &EntryPoint) -> Divergence {
    if module.functions[entry.function].regions.is_empty() {
        return Divergence::default();
    }
    let mut analysis = Analysis {
        module,
        globals: own_globals(module, entry),
        flat_axes: super::sources::flat_axes(module, entry),
        causes: Causes::default(),
        contexts: Arena::default(),
        known: HashMap::default(),
        counts: module.functions.table(0),
        widest: HashMap::default(),
    };
    let mut memory = Vec::new();
    for &id in analysis.globals_of(entry.function).iter() {
        let global = &module.globals[id];
        let is_plain =
            global.class == StorageClass::Private || global.decorations.has(Decoration::Location);
        memory.push(if is_plain && global.initializer.is_none() {
            unset(module, global.ty, Origin::MIXED)
        } else {
            Fact::BLANK
        });
    }
    let input = Input::new(entry.function, &[], Vec::new(), &memory, Traced::UNIFORM);
    let root = analysis.context(&input);
    analysis.gather(root)
}

/// For each function, those of the invocation's own globals that it or a callee uses, in order.
fn own_globals(module: &Module, entry: &EntryPoint) -> HashMap<FuncId, Rc<[GlobalId]>> {
    // In these stages, invocations share their outputs.
    let owns_outputs = !matches!(entry.stage, Stage::TessControl | Stage::Mesh);
    let is_own = |id: GlobalId| match module.globals[id].class {
        StorageClass::Private => true,
        StorageClass::Output => owns_outputs,
        _ => false,
    };
    let mut all = HashMap::<FuncId, Rc<[GlobalId]>>::default();
    for id in module.call_order([entry.function]) {
        let mut used = Vec::new();
        module.functions[id].for_each_use(|value| match value {
            Value::Global(global) if is_own(global) => used.push(global),
            _ => {}
        });
        let mut callees = HashSet::default();
        module.functions[id].for_each_callee(|callee, _| {
            if let Some(globals) = all.get(&callee)
                && callees.insert(callee)
            {
                used.extend_from_slice(globals);
            }
        });
        used.sort();
        used.dedup();
        all.insert(id, used.into());
    }
    all
}

/// A function under one input.
pub struct Context {
    function: FuncId,
    /// `None` if the function cannot return.
    pub output: Option<Rc<Output>>,
    pub calls: Vec<(Span, ContextId)>,
    pub non_uniform: Vec<InstId>,
    faults: Vec<(Fault, Span, Option<InstId>, Traced)>,
}

impl Context {
    pub fn new(function: FuncId) -> Context {
        Context {
            function,
            output: None,
            calls: Vec::new(),
            non_uniform: Vec::new(),
            faults: Vec::new(),
        }
    }

    pub fn found(&mut self, fault: Fault, span: Span, inst: Option<InstId>, level: Traced) {
        self.faults.push((fault, span, inst, level));
    }
}

pub struct Analysis<'m> {
    pub module: &'m Module,
    globals: HashMap<FuncId, Rc<[GlobalId]>>,
    pub flat_axes: [bool; 3],
    pub causes: Causes,
    contexts: Arena<ContextId, Context>,
    known: HashMap<Input, ContextId>,
    /// How many contexts each function has.
    counts: SideTable<FuncId, usize>,
    /// For a function with too many, the join of its later inputs.
    widest: HashMap<FuncId, Input>,
}

impl Analysis<'_> {
    pub fn globals_of(&self, function: FuncId) -> Rc<[GlobalId]> {
        self.globals[&function].clone()
    }

    pub fn context(&mut self, input: &Input) -> ContextId {
        let function = input.function;
        // Inputs that diverge alike and from the same sources share a context, whatever steps lie between.
        let mut key = input.map_levels(|level| self.causes.only_source(level));
        if self.counts[function] >= CONTEXTS_BY_SOURCE && !self.known.contains_key(&key) {
            key = input.map_levels(Traced::without_cause);
        }
        let mut input = input;
        let widened;
        if self.counts[function] >= CONTEXTS_BY_SCOPE && !self.known.contains_key(&key) {
            widened = self.widest.get(&function).unwrap_or(input).join(input);
            self.widest.insert(function, widened.clone());
            input = &widened;
            key = input.map_levels(Traced::without_cause);
        }
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        self.counts[function] += 1;
        let context = Frame::run(self, input);
        let id = self.contexts.push(context);
        self.known.insert(key, id);
        id
    }

    pub fn output(&self, context: ContextId) -> Option<Rc<Output>> {
        self.contexts[context].output.clone()
    }

    /// What was found in the contexts that the last pass of each caller used.
    fn gather(&self, root: ContextId) -> Divergence {
        let mut result = Divergence::default();
        let mut callers = self.contexts.table(None);
        let mut reported = HashSet::default();
        let mut queue = VecDeque::from([root]);
        while let Some(id) = queue.pop_front() {
            let context = &self.contexts[id];
            let function = context.function;
            result
                .non_uniform
                .extend(context.non_uniform.iter().map(|&inst| (function, inst)));
            for &(fault, span, inst, level) in &context.faults {
                let name = match fault {
                    Fault::Uninitialized { name, .. } => name,
                    _ => None,
                };
                let place = (inst.map(|inst| (function, inst)), span, name);
                if reported.insert((std::mem::discriminant(&fault), place)) {
                    result.findings.push(Finding {
                        fault,
                        function,
                        span,
                        causes: self.causes.chain(level),
                        calls: self.calls_to(id, &callers),
                    });
                }
            }
            for &(span, callee) in &context.calls {
                if callers[callee].is_none() {
                    callers[callee] = Some((id, span));
                    queue.push_back(callee);
                }
            }
        }
        result
    }

    fn calls_to(
        &self,
        mut callee: ContextId,
        callers: &SideTable<ContextId, Option<(ContextId, Span)>>,
    ) -> Vec<(FuncId, FuncId, Span)> {
        let mut calls = Vec::new();
        while let Some((caller, span)) = callers[callee] {
            calls.push((
                self.contexts[caller].function,
                self.contexts[callee].function,
                span,
            ));
            callee = caller;
        }
        calls.reverse();
        calls
    }
}
