//! Turns marks into probes.
//!
//! Before: valid IR, with marks. After: valid IR without them, in which each `PROBE` names a site of the program.

use glisten_base::{HashMap, Sources, Span};
use glisten_grammar::StorageClass;
use glisten_ir::marks::{GLOBAL_DEPTH, is_data};
use glisten_ir::*;

use crate::program::{File, Place, Program, Site};

/// A larger value is not shown, since each invocation would need memory for a copy.
const MOST_COPIED_SCALARS: u32 = 1024;

/// What is probed beside calls and statements.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Branches,
    /// Variables, and the results that may be NaN.
    Values,
}

pub fn instrument(module: &mut Module, sources: &Sources, number: u32, detail: Detail) -> Program {
    let mut places = Places {
        sources,
        files: Vec::new(),
        known: HashMap::default(),
    };
    let mut sites = Vec::new();
    let is_internal = module.entry_points.iter().all(|entry| {
        let location = sources.locate(module.functions[entry.function].span);
        location.is_some_and(|location| is_own_text(location.name))
    });
    for id in module.live_functions() {
        let entry = module.entry_points.iter().find(|it| it.function == id);
        let stage = entry.map(|entry| entry.stage);
        let inputs = match (stage, detail) {
            (Some(_), Detail::Values) => inputs_of(module, id),
            _ => Vec::new(),
        };
        module.with_function(id, |module, func| {
            let mut rewriter = Rewriter {
                module,
                func,
                places: &mut places,
                sites: &mut sites,
                number,
                detail,
                nodes: Vec::new(),
                function_lines: Vec::new(),
                ordinals: HashMap::default(),
            };
            if let Some(stage) = stage {
                rewriter.probe(Site::Start(stage), &[]);
            }
            for input in inputs {
                rewriter.input(input);
            }
            rewriter.function();
        });
    }
    Program {
        sites,
        is_internal,
        files: places.files,
    }
}

/// The inputs that an entry point's code uses.
fn inputs_of(module: &Module, entry: FuncId) -> Vec<GlobalId> {
    let used = module.globals_used_by(module.call_order([entry]));
    let is_input = |&id: &GlobalId| used[id] && module.globals[id].class == StorageClass::Input;
    module.globals.ids().filter(is_input).collect()
}

/// Such text has its name in angle brackets, or that of the flag that it came from.
fn is_own_text(name: &str) -> bool {
    name.starts_with('<') || name.starts_with("--")
}

struct Places<'a> {
    sources: &'a Sources,
    files: Vec<File>,
    /// By name.
    known: HashMap<&'a str, usize>,
}

impl Places<'_> {
    /// `None` for glisten's own text.
    fn of(&mut self, span: Span) -> Option<Place> {
        let mut location = self.sources.locate(span)?;
        // `#line` may give a number for a name, or a line that no file has.
        if location.line == 0 || location.name.parse::<u32>().is_ok() {
            location = self.sources.locate_physically(span.start)?;
        }
        if is_own_text(location.name) {
            return None;
        }
        let file = *self.known.entry(location.name).or_insert_with(|| {
            let found = glisten_base::canonical_path(location.name).ok();
            let text = &self.sources.files[location.file].text;
            self.files.push(File {
                text: found.is_none().then(|| text.clone()),
                path: found.unwrap_or_else(|| location.name.into()),
            });
            self.files.len() - 1
        });
        Some(Place {
            file,
            line: location.line,
            column: location.column,
        })
    }
}

struct Rewriter<'a, 's> {
    module: &'a mut Module,
    func: &'a mut Function,
    places: &'a mut Places<'s>,
    sites: &'a mut Vec<Site>,
    number: u32,
    detail: Detail,
    /// The new nodes of the region at hand.
    nodes: Vec<Node>,
    /// Where the function starts, and those that were inlined into it.
    function_lines: Vec<Place>,
    /// How many branches each place has had.
    ordinals: HashMap<Place, usize>,
}

impl Rewriter<'_, '_> {
    fn function(&mut self) {
        let starts = self.func.live_insts().map(|id| &self.func.insts[id]);
        let starts = starts.filter(|inst| inst.op == ops::ENTER);
        self.function_lines = starts
            .filter_map(|inst| self.places.of(inst.span))
            .collect();
        for region in self.func.live_regions() {
            for node in std::mem::take(&mut self.func.regions[region].nodes) {
                match node {
                    Node::Inst(id) if marks::is_mark(self.func.insts[id].op) => self.mark(id),
                    Node::Inst(id) => self.inst(id),
                    Node::Construct(id) => self.construct(id),
                }
            }
            self.func.regions[region].nodes = std::mem::take(&mut self.nodes);
        }
    }

    fn push(&mut self, op: Op, ty: Type, args: Operands) -> Value {
        let id = self.func.insts.push(Inst::new(op, ty, args, Span::NONE));
        self.nodes.push(Node::Inst(id));
        Value::Inst(id)
    }

    fn probe(&mut self, site: Site, values: &[Value]) {
        let numbers = [self.number, self.sites.len() as u32];
        let mut args: Operands = numbers.map(Operand::Literal).into_iter().collect();
        args.extend(operands(values));
        self.push(ops::PROBE, Type::VOID, args);
        self.sites.push(site);
    }

    fn text(&self, name: Option<glisten_base::Symbol>) -> String {
        name.map_or("", |name| &self.module.names[name]).into()
    }

    fn mark(&mut self, id: InstId) {
        let inst = self.func.insts[id].clone();
        if inst.op == ops::SCOPE {
            if self.detail == Detail::Values {
                self.probe(Site::Scope(inst.literal(0)), &[]);
            }
            return;
        }
        if inst.op == ops::DECLARE {
            if self.detail == Detail::Values {
                let type_name = match inst.args.get(2) {
                    Some(&Operand::String(name)) => Some(self.text(Some(name))),
                    _ => None,
                };
                self.variable(
                    self.text(inst.name),
                    type_name,
                    inst.literal(1),
                    inst.value(0),
                );
            }
            return;
        }
        let Some(place) = self.places.of(inst.span) else {
            return;
        };
        let site = match inst.op {
            ops::ENTER => {
                // glslang adds the types of the parameters, after a parenthesis.
                let name = self.text(inst.name);
                let function = name.split('(').next().unwrap_or_default().into();
                Site::Enter { function, place }
            }
            ops::LEAVE => Site::Leave,
            _ => {
                let starts = self.function_lines.iter();
                let starts = starts.filter(|start| start.file == place.file && **start <= place);
                Site::Statement {
                    place,
                    span: inst.span,
                    depth: inst.literal(0),
                    function_line: starts.max().map_or(place.line, |start| start.line),
                }
            }
        };
        self.probe(site, &[]);
    }

    /// A value gets a variable of its own.
    fn variable(&mut self, name: String, type_name: Option<String>, depth: u32, variable: Value) {
        let ty = self.module.type_of(self.func, variable);
        let is_copy = !self.module.types.is_handle(ty);
        let site = Site::Variable {
            name,
            type_name,
            is_copy,
            depth,
        };
        if !is_copy {
            return self.probe(site, &[variable]);
        }
        if self.module.leaf_count(ty) > MOST_COPIED_SCALARS {
            return;
        }
        let pointer = self.module.types.pointer(StorageClass::Function, ty);
        let copy = Value::Inst(self.func.add_local(pointer, None, Span::NONE));
        self.push(Op::Store, Type::VOID, operands(&[copy, variable]));
        self.probe(site, &[copy]);
    }

    /// An input may have no memory, so it is copied.
    fn input(&mut self, id: GlobalId) {
        let ty = self.module.global_type(id);
        let name = self.text(self.module.globals[id].name);
        if is_data(&self.module.types, ty) && self.module.leaf_count(ty) <= MOST_COPIED_SCALARS {
            let value = self.push(Op::Load, ty, operands(&[Value::Global(id)]));
            self.variable(name, None, GLOBAL_DEPTH, value);
        }
    }

    fn inst(&mut self, id: InstId) {
        let op = self.func.insts[id].op;
        if matches!(
            op,
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation | ops::DISCARD
        ) {
            self.probe(Site::Discard, &[]);
        }
        self.nodes.push(Node::Inst(id));
        let inst = &self.func.insts[id];
        let is_float = inst.ty.component().is_some_and(Scalar::is_float);
        if self.detail == Detail::Values
            && is_float
            && computes(op)
            && !self.function_lines.is_empty()
        {
            let mut values = vec![Value::Inst(id)];
            values.extend(inst.values());
            let shape = |&value: &Value| self.module.type_of(self.func, value).shape();
            values.retain(|value| shape(value).is_some());
            let shapes = values.iter().filter_map(shape).collect();
            self.probe(Site::Result { op, shapes }, &values);
        }
    }

    fn construct(&mut self, id: ConstructId) {
        let Construct { kind, span, .. } = self.func.constructs[id].clone();
        if self.detail == Detail::Branches
            && !self.function_lines.is_empty()
            && let Some(selector) = kind.selector()
            && self.module.as_number(selector).is_none()
            && let Some(place) = self.places.of(span)
        {
            let earlier = self.ordinals.entry(place).or_default();
            let ordinal = *earlier;
            *earlier += 1;
            self.probe(
                Site::Branch {
                    place,
                    ordinal,
                    kind,
                },
                &[selector],
            );
        }
        self.nodes.push(Node::Construct(id));
    }
}

/// Whether an op works its result out, and does not only move bits. A shader may keep integers in floats.
fn computes(op: Op) -> bool {
    let moves = (Op::VectorExtractDynamic..=Op::Transpose).contains(&op)
        || matches!(op, Op::Bitcast | Op::Select | Op::Undef);
    !moves && ops::row(op).effect == ops::Effect::Pure
}
