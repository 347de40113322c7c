//! Turns a shader of a ray tracing pipeline into a compute shader over the exchange.
//!
//! Before: a specialized module with one entry point, of such a stage.
//! After: its payloads, attributes and built-ins are private variables. A new entry point fills them from the exchange,
//! calls the old one, and sends the payload back. Instructions that call other shaders are `INVOKE`s of values.

use glisten_base::{Code, Diagnostic, SideTable, limits};
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, ExecutionModel, StorageClass};
use glisten_ir::*;

use super::ray::{Hit, Ray, words_of};
use crate::lower::{is_ray_built_in, own_size};

/// Each scalar takes a word, even a narrow one.
pub const MAX_ATTRIBUTE_WORDS: usize = limits::HIT_ATTRIBUTE_WORDS.most as usize;

/// The rows of the exchange.
pub mod row {
    use super::{Hit, MAX_ATTRIBUTE_WORDS, Ray, words_of};

    pub const ACTIVE: usize = 0;
    pub const LAUNCH_ID: usize = 1;
    /// The address of the data in the shader's record.
    pub const RECORD: usize = LAUNCH_ID + 3;
    pub const VERDICT: usize = RECORD + 2;
    pub const RAY: usize = VERDICT + 1;
    pub const HIT: usize = RAY + words_of::<Ray>();
    pub const ATTRIBUTES: usize = HIT + words_of::<Hit>();
    pub const PAYLOAD: usize = ATTRIBUTES + MAX_ATTRIBUTE_WORDS;
}

/// What an any-hit shader makes of a candidate.
pub mod verdict {
    pub const ACCEPT: u32 = 0;
    pub const IGNORE: u32 = 1;
    pub const TERMINATE: u32 = 2;
}

/// What a shader takes from the shader that calls it.
#[derive(Clone, Copy)]
pub struct Signature {
    pub attribute_words: usize,
    pub payload_words: usize,
    /// Whether it traces rays or calls callable shaders itself.
    pub invokes: bool,
}

/// The variables that the stage's code names.
struct Interface {
    exchange: Value,
    built_ins: Vec<(BuiltIn, Value)>,
    attributes: Option<Value>,
    payload: Option<Value>,
}

pub fn wrap_stage(module: &mut Module, lanes: u32) -> Result<Signature, Diagnostic> {
    let functions = module.live_functions();
    for id in module.functions.ids().filter(|id| !functions.contains(id)) {
        module.functions[id] = Function::default();
    }
    let used = module.globals_used_by(functions.iter().copied());
    let exchange = module.add_global(StorageClass::Output, Type::U32);
    let mut interface = Interface {
        exchange: Value::Global(exchange),
        built_ins: Vec::new(),
        attributes: None,
        payload: None,
    };
    for id in module
        .globals
        .ids()
        .filter(|&id| id != exchange && used[id])
    {
        interface.take(module, id, &functions);
    }
    let words = |variable: Option<Value>| match variable {
        Some(Value::Global(id)) => (own_size(module, module.global_type(id)) / 4) as usize,
        _ => 0,
    };
    let mut signature = Signature {
        attribute_words: words(interface.attributes),
        payload_words: words(interface.payload),
        invokes: false,
    };
    let span = module.functions[module.entry_points[0].function].span;
    for (limit, count) in [
        (limits::HIT_ATTRIBUTE_WORDS, signature.attribute_words),
        (limits::VALUE_SCALARS, signature.payload_words),
    ] {
        limit
            .check(count)
            .map_err(|message| Code::TooLarge.refusal(span, message))?;
    }
    let length = module.u32((row::PAYLOAD + signature.payload_words) as u32 * lanes);
    let words = module.types.intern(TypeKind::Array {
        element: Type::U32,
        length: Some(length),
        stride: None,
    });
    module.globals[exchange].ty = module.types.pointer(StorageClass::Output, words);
    for &id in &functions {
        module.with_function(id, |module, func| {
            signature.invokes |= func.live_insts().any(|inst| is_call(func.insts[inst].op));
            interface.rewrite(module, func);
        });
    }
    interface.add_entry_point(module, lanes);
    Ok(signature)
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::TraceRayKHR | Op::ExecuteCallableKHR)
}

/// The nodes that `write` adds to a function, which are in none of its regions yet.
fn nodes_of<T>(
    module: &mut Module,
    func: &mut Function,
    write: impl FnOnce(&mut Builder) -> T,
) -> (Vec<Node>, T) {
    let mut b = Builder::new(module, std::mem::take(func));
    let region = b.region().expect("a region has been started");
    let result = write(&mut b);
    *func = b.finish();
    (std::mem::take(&mut func.regions[region].nodes), result)
}

impl Interface {
    fn take(&mut self, module: &mut Module, id: GlobalId, functions: &[FuncId]) {
        let global = &module.globals[id];
        let variable = Value::Global(id);
        let built_in = global.decorations.literal(Decoration::BuiltIn).map(BuiltIn);
        match (global.class, built_in) {
            (StorageClass::Input, Some(built_in)) if is_ray_built_in(built_in) => {
                self.built_ins.push((built_in, variable));
            }
            (StorageClass::HitAttributeKHR, _) => self.attributes = Some(variable),
            (StorageClass::IncomingRayPayloadKHR | StorageClass::IncomingCallableDataKHR, _) => {
                self.payload = Some(variable);
            }
            (StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR, _) => {}
            (StorageClass::ShaderRecordBufferKHR, _) => {
                return self.address_record(module, id, functions);
            }
            _ => return,
        }
        module.globals[id].decorations = Decorations::default();
        module.move_global(id, StorageClass::Private);
    }

    /// Has each function reach the shader's record by its address.
    fn address_record(&self, module: &mut Module, id: GlobalId, functions: &[FuncId]) {
        module.move_global(id, StorageClass::PhysicalStorageBuffer);
        let ty = module.globals[id].ty;
        for &function in functions {
            module.with_function(function, |module, func| {
                let (nodes, address) = nodes_of(module, func, |b| self.receive(b, ty, row::RECORD));
                func.map_uses(|value| match value {
                    Value::Global(global) if global == id => address,
                    _ => value,
                });
                let body = func.body();
                func.regions[body].nodes.splice(..0, nodes);
            });
        }
    }

    fn receive(&self, b: &mut Builder, ty: Type, row: usize) -> Value {
        let operands = smallvec![self.exchange.into(), Operand::Literal(row as u32)];
        b.inst(ops::RECEIVE, ty, operands)
    }

    fn send(&self, b: &mut Builder, value: Value, row: usize) {
        let row = Operand::Literal(row as u32);
        let operands = smallvec![self.exchange.into(), row, value.into()];
        b.inst(ops::SEND, Type::VOID, operands);
    }

    fn send_payload(&self, b: &mut Builder) {
        if let Some(payload) = self.payload {
            let value = b.load(payload);
            self.send(b, value, row::PAYLOAD);
        }
    }

    fn rewrite(&self, module: &mut Module, func: &mut Function) {
        let mut replacements = SideTable::new(None);
        for region in func.live_regions() {
            for node in std::mem::take(&mut func.regions[region].nodes) {
                let is_rewritten = |op| {
                    is_call(op)
                        || matches!(
                            op,
                            Op::ReportIntersectionKHR
                                | Op::IgnoreIntersectionKHR
                                | Op::TerminateRayKHR
                        )
                };
                match node {
                    Node::Inst(id) if is_rewritten(func.insts[id].op) => {
                        let inst = func.insts[id].clone();
                        let (nodes, result) = nodes_of(module, func, |b| self.replace(b, &inst));
                        func.regions[region].nodes.extend(nodes);
                        replacements[id] = result;
                    }
                    _ => func.regions[region].nodes.push(node),
                }
            }
        }
        func.replace_uses(&replacements);
    }

    fn replace(&self, b: &mut Builder, inst: &Inst) -> Option<Value> {
        b.span = inst.span;
        let mut operands: Operands = smallvec![Operand::Literal(inst.op.0)];
        operands.extend_from_slice(&inst.args);
        match inst.op {
            Op::ReportIntersectionKHR => return Some(self.report(b, inst.value(0), operands)),
            Op::TraceRayKHR | Op::ExecuteCallableKHR => {
                let variable = operands.pop()?.as_value()?;
                let (_, ty) = b.module.types.as_pointer(b.type_of(variable))?;
                operands.push(b.load(variable).into());
                let returned = b.inst(ops::INVOKE, ty, operands);
                b.store(variable, returned);
            }
            op => {
                let verdict = match op {
                    Op::IgnoreIntersectionKHR => verdict::IGNORE,
                    _ => verdict::TERMINATE,
                };
                let verdict = b.module.u32(verdict).into();
                self.send(b, verdict, row::VERDICT);
                self.send_payload(b);
                b.op(Op::TerminateInvocation, Type::VOID, &[]);
            }
        }
        None
    }

    /// Gives whether the hit at `t` was accepted.
    fn report(&self, b: &mut Builder, t: Value, mut operands: Operands) -> Value {
        if let Some(attributes) = self.attributes {
            operands.push(b.load(attributes).into());
        }
        let verdicts = b.inst(ops::INVOKE, Type::vector(Scalar::Bool, 2), operands);
        let [is_accepted, is_last] = [0, 1].map(|index| b.extract(verdicts, index));
        let ending = b.open(ConstructKind::If(is_last));
        b.enter(0);
        b.op(Op::TerminateInvocation, Type::VOID, &[]);
        b.exit(Target::Unreachable, &[]);
        b.enter(1);
        b.exit(Target::After(ending), &[]);
        b.close();
        for &(built_in, variable) in &self.built_ins {
            if built_in == BuiltIn::RayTmaxKHR {
                let old = b.load(variable);
                let new = b.op(Op::Select, Type::F32, &[is_accepted, t, old]);
                b.store(variable, new);
            }
        }
        is_accepted
    }

    fn add_entry_point(&self, module: &mut Module, lanes: u32) {
        let old = module.entry_points[0].clone();
        let header = Function {
            span: module.functions[old.function].span,
            ..Function::default()
        };
        let mut b = Builder::new(module, header);
        let is_active = self.receive(&mut b, Type::BOOL, row::ACTIVE);
        b.exit_if(is_active, false, Target::Return, &[]);
        for &(built_in, variable) in &self.built_ins {
            let operands = smallvec![self.exchange.into(), Operand::Literal(built_in.0)];
            let value = b.inst(ops::RAY_BUILT_IN, b.pointee(variable).1, operands);
            b.store(variable, value);
        }
        let mut received = vec![(self.payload, row::PAYLOAD)];
        if old.stage != Stage::Intersection {
            received.push((self.attributes, row::ATTRIBUTES));
        }
        for (variable, row) in received {
            if let Some(variable) = variable {
                let (_, ty) = b.pointee(variable);
                let value = self.receive(&mut b, ty, row);
                b.store(variable, value);
            }
        }
        let callee = smallvec![Operand::Func(old.function)];
        b.inst(Op::FunctionCall, Type::VOID, callee);
        self.send_payload(&mut b);
        b.exit(Target::Return, &[]);
        let function = b.finish();
        module.entry_points[0] = EntryPoint {
            stage: Stage::Compute,
            model: ExecutionModel::GLCompute,
            function: module.functions.push(function),
            workgroup_size: Some([lanes, 1, 1].map(|length| module.u32(length))),
            interface: Vec::new(),
            ..old
        };
    }
}
