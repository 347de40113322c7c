//! Follows divergence through a whole entry point: variables, members and calls, one call site at a time.
//!
//! A function is analysed once for each distinct set of facts that it is called with, which keeps the work
//! near the size of the program where inlining would be exponential.

use glisten_base::{Arena, HashMap, HashSet, SideTable, Span, Symbol, id_type};
use glisten_caps::Stage;
use glisten_grammar::{Decoration, StorageClass};

use super::causes::{Cause, Causes, Traced};
use super::fact::{Fact, Leaf, Origin, State};
use super::frame::{Frame, Memory, unset};
use super::walk::Level;
use crate::*;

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
    let mut global_slots = module.globals.table(None);
    let mut memory = Memory::new();
    // In these stages, invocations share their outputs.
    let owns_outputs = !matches!(entry.stage, Stage::TessControl | Stage::Mesh);
    for (id, global) in module.globals.iter() {
        if global.class == StorageClass::Private
            || (global.class == StorageClass::Output && owns_outputs)
        {
            let is_plain = global.class == StorageClass::Private
                || global.decorations.has(Decoration::Location);
            global_slots[id] = Some(memory.len());
            memory.push(if is_plain && global.initializer.is_none() {
                unset(module, global.ty, Origin::MIXED)
            } else {
                Fact::Whole(Leaf::new(Traced::UNIFORM, Origin::MIXED))
            });
        }
    }
    let (causes, contexts, known) = Default::default();
    let global_count = memory.len();
    let flat_axes = super::sources::flat_axes(module, entry);
    let mut analysis = Analysis {
        module,
        global_slots,
        global_count,
        flat_axes,
        causes,
        contexts,
        known,
    };
    if module.functions[entry.function].regions.is_empty() {
        return Divergence::default();
    }
    let root = analysis.context(&Input::new(
        entry.function,
        &[],
        Vec::new(),
        &memory,
        Traced::UNIFORM,
    ));
    analysis.gather(root)
}

/// All that a callee can tell of its caller.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Input {
    pub function: FuncId,
    pub args: Vec<Fact>,
    /// For each argument, its value if that is a constant `true` or `false`.
    pub truths: Vec<Option<bool>>,
    /// The globals, then what the pointers among the arguments lead to.
    pub memory: Memory,
    pub control: Traced,
}

impl Input {
    /// The caller's origins mean nothing to the callee, so each part gets one by its place.
    pub fn new(
        function: FuncId,
        args: &[Fact],
        truths: Vec<Option<bool>>,
        memory: &[Fact],
        control: Traced,
    ) -> Input {
        let renumbered = |kind, facts: &[Fact]| {
            let each = |(index, fact): (usize, &Fact)| {
                fact.map(Origin::at(0).part(kind).part(index), &mut |leaf, origin| {
                    Leaf { origin, ..leaf }
                })
            };
            facts.iter().enumerate().map(each).collect()
        };
        Input {
            function,
            args: renumbered(2, args),
            truths,
            memory: renumbered(3, memory),
            control,
        }
    }
}

/// A function under one input.
pub struct Context {
    function: FuncId,
    /// The memory and then the result, if the function can return.
    pub output: Option<Memory>,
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
    pub global_slots: SideTable<GlobalId, Option<usize>>,
    pub global_count: usize,
    pub flat_axes: [bool; 3],
    pub causes: Causes,
    contexts: Arena<ContextId, Context>,
    known: HashMap<Input, ContextId>,
}

impl Analysis<'_> {
    pub fn context(&mut self, input: &Input) -> ContextId {
        // Inputs that diverge alike and from the same sources share a context, whatever steps lie between.
        let source = |level| self.causes.only_source(level);
        let mut bare = |leaf: Leaf, _| Leaf {
            level: source(leaf.level),
            descriptor: source(leaf.descriptor),
            ..leaf
        };
        let [args, memory] = [&input.args, &input.memory].map(|facts| {
            facts
                .iter()
                .map(|fact| fact.map(Origin::MIXED, &mut bare))
                .collect()
        });
        let function = input.function;
        let truths = input.truths.clone();
        let key = Input {
            function,
            args,
            truths,
            memory,
            control: source(input.control),
        };
        self.known.get(&key).copied().unwrap_or_else(|| {
            let context = Frame::run(self, input);
            let id = self.contexts.push(context);
            self.known.insert(key, id);
            id
        })
    }

    pub fn output(&self, context: ContextId) -> Option<&[Fact]> {
        self.contexts[context].output.as_deref()
    }

    /// What was found in the contexts that the last pass of each caller used.
    fn gather(&self, root: ContextId) -> Divergence {
        let mut result = Divergence::default();
        let mut seen = self.contexts.table(false);
        let mut reported = HashSet::default();
        let mut queue = std::collections::VecDeque::from([(root, Vec::new())]);
        while let Some((id, calls)) = queue.pop_front() {
            let Context { function, .. } = self.contexts[id];
            result.non_uniform.extend(
                self.contexts[id]
                    .non_uniform
                    .iter()
                    .map(|&inst| (function, inst)),
            );
            for &(fault, span, inst, level) in &self.contexts[id].faults {
                let place = (
                    inst.map(|inst| (function, inst)),
                    span,
                    if let Fault::Uninitialized { name, .. } = fault {
                        name
                    } else {
                        None
                    },
                );
                if reported.insert((std::mem::discriminant(&fault), place)) {
                    result.findings.push(Finding {
                        fault,
                        function,
                        span,
                        causes: self.causes.chain(level),
                        calls: calls.clone(),
                    });
                }
            }
            for &(span, callee) in self.contexts[id]
                .calls
                .iter()
                .filter(|call| !std::mem::replace(&mut seen[call.1], true))
            {
                queue.push_back((
                    callee,
                    [
                        &calls[..],
                        &[(function, self.contexts[callee].function, span)],
                    ]
                    .concat(),
                ));
            }
        }
        result
    }
}
