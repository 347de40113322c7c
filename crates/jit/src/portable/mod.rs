//! The back end for any CPU that Cranelift has one for. A vector is 128 bits, and a mask is a vector whose
//! lanes are all ones or all zeros.

mod memory;
mod scalar;
mod tasks;
mod vector;

use std::io;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self, AbiParam, BlockArg, InstBuilder, Value, types};
use cranelift_codegen::isa::CallConv;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use glisten_base::SideTable;
use tasks::Tasks;

use crate::*;

const FLAGS: [(&str, &str); 5] = [
    ("opt_level", "speed"),
    (
        "enable_verifier",
        if cfg!(debug_assertions) {
            "true"
        } else {
            "false"
        },
    ),
    // It would take a flag that another thread sets for a constant.
    ("enable_alias_analysis", "false"),
    // Windows grows a stack a page at a time, so no page may be skipped.
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
];

pub(crate) fn compile(program: &Program, convention: Convention) -> io::Result<Executable> {
    let builder =
        JITBuilder::with_flags(&FLAGS, default_libcall_names()).map_err(io::Error::other)?;
    // Each value may be spilled, and so may a few copies of it. No function is on the stack twice.
    let stack_bytes = program
        .functions
        .iter()
        .map(|func| 512 + 64 * func.insts.len())
        .sum();
    let fill = |module: &mut JITModule| define(module, program, convention);
    Executable::from_module(builder, fill, program.frame_bytes, stack_bytes)
}

/// Gives the entry and the size of its code. Every function, those of the host too, takes two words.
fn define(
    module: &mut JITModule,
    program: &Program,
    convention: Convention,
) -> io::Result<(FuncId, usize)> {
    let mut signature = module.make_signature();
    if cfg!(target_arch = "x86_64") {
        signature.call_conv = match convention {
            Convention::SystemV => CallConv::SystemV,
            Convention::Windows => CallConv::WindowsFastcall,
        };
    }
    let mut context = module.make_context();
    let mut size = 0;
    signature.params.extend([AbiParam::new(types::I64); 2]);
    let declared: Result<Vec<FuncId>, _> = program
        .functions
        .iter()
        .map(|_| {
            module
                .declare_anonymous_function(&signature)
                .map_err(io::Error::other)
        })
        .collect();
    let functions = declared?;
    for (index, func) in program.functions.iter().enumerate().rev() {
        module.clear_context(&mut context);
        context.func.signature = signature.clone();
        Translator::new(func, &mut context.func, module, &functions)
            .function((index == 0).then_some(program));
        module
            .define_function(functions[index], &mut context)
            .map_err(|error| io::Error::other(format!("{error:?}")))?;
        size = context
            .compiled_code()
            .map_or(0, |code| code.code_buffer().len());
    }
    module.finalize_definitions().map_err(io::Error::other)?;
    Ok((functions[0], size))
}

struct Translator<'a> {
    func: &'a Function,
    at: FuncCursor<'a>,
    module: &'a mut JITModule,
    functions: &'a [FuncId],
    /// An integer is an `i64`. A vector has the lanes of the op that made it.
    values: SideTable<Val, Option<Value>>,
    blocks: SideTable<BlockId, Option<ir::Block>>,
    context: Value,
    frame: Value,
    /// The address of 8 bytes, where the accesses go that must not happen.
    elsewhere: Value,
}

fn parameter_type(ty: Ty) -> ir::Type {
    if ty == Ty::Int {
        types::I64
    } else {
        types::I32X4
    }
}

impl<'a> Translator<'a> {
    fn new(
        func: &'a Function,
        out: &'a mut ir::Function,
        module: &'a mut JITModule,
        functions: &'a [FuncId],
    ) -> Self {
        let entry = out.dfg.make_block();
        let slot = ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, 8, 3);
        let [context, frame] = [(); 2].map(|()| out.dfg.append_block_param(entry, types::I64));
        let slot = out.create_sized_stack_slot(slot);
        let mut at = FuncCursor::new(out);
        at.insert_block(entry);
        let elsewhere = at.ins().stack_addr(types::I64, slot, 0);
        Translator {
            func,
            at,
            module,
            functions,
            values: func.insts.table(None),
            blocks: func.blocks.table(None),
            context,
            frame,
            elsewhere,
        }
    }

    /// The entry gets the `program` whose tasks it runs.
    fn function(mut self, program: Option<&Program>) {
        let func = self.func;
        for &id in &func.order {
            let block = *self.blocks[id].insert(self.at.func.dfg.make_block());
            for &param in &func.blocks[id].params {
                self.values[param] = Some(
                    self.at
                        .func
                        .dfg
                        .append_block_param(block, parameter_type(func.insts[param].ty)),
                );
            }
        }
        let tasks = program.map(|program| Tasks::begin(&mut self, program));
        self.jump(func.order[0], &[]);
        for (id, block) in func.order.iter().map(|&id| (id, &func.blocks[id])) {
            let target = self.block(id);
            self.start(target);
            if block.cold {
                self.at.func.layout.set_cold(target);
            }
            for &value in &block.insts {
                self.values[value] = self.inst(&func.insts[value]);
            }
            match (&block.end, &tasks) {
                (Terminator::Jump(to, args), _) => self.jump(*to, args),
                (&Terminator::Branch(test, [a, b], [yes, no]), _) => {
                    let holds = self.test(test, a, b);
                    let yes = self.block(yes);
                    let no = self.block(no);
                    self.at.ins().brif(holds, yes, &[], no, &[]);
                }
                (end, Some(tasks)) => tasks.end_block(&mut self, end),
                (_, None) => drop(self.at.ins().return_(&[])),
            }
        }
        if let Some(tasks) = tasks {
            tasks.finish(&mut self);
        }
    }

    fn block(&self, id: BlockId) -> ir::Block {
        self.blocks[id].expect("the block is in the order")
    }

    fn start(&mut self, block: ir::Block) {
        self.at.func.layout.append_block(block);
        self.at.goto_bottom(block);
    }

    fn jump(&mut self, to: BlockId, args: &[Val]) {
        let typed = |&arg: &Val| {
            if self.func.insts[arg].ty == Ty::Int {
                self.value(arg)
            } else {
                self.vector(arg, types::I32X4)
            }
        };
        let args: Vec<BlockArg> = args.iter().map(typed).map(BlockArg::Value).collect();
        let to = self.block(to);
        self.at.ins().jump(to, &args);
    }

    fn value(&mut self, value: Val) -> Value {
        match self.func.insts[value].op {
            Op::Int(bits) => self.at.ins().iconst(types::I64, bits as i64),
            Op::Lanes(index) => self.constant(&self.func.constants[index as usize]),
            Op::Context => self.context,
            Op::Frame => self.frame,
            _ => self.values[value].expect("a value is defined before its use"),
        }
    }

    fn inst(&mut self, Inst { op, args, .. }: &Inst) -> Option<Value> {
        Some(match *op {
            Op::Int(_) | Op::Lanes(_) | Op::Context | Op::Frame | Op::Param => {
                unreachable!("no block holds {op:?}")
            }
            Op::Ternary(_) | Op::Gather(_) => unreachable!("{op:?} is not built for this back end"),
            Op::Scalar(..)
            | Op::Compare(_)
            | Op::Select(_)
            | Op::TrailingZeros
            | Op::FirstLane
            | Op::Pair(_)
            | Op::MaskBits => self.integer(*op, args),
            Op::Splat => {
                let word = self.narrow(args[0], Width::W32);
                self.at.ins().splat(types::I32X4, word)
            }
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Fma {
                wide,
                negate_product,
                negate_addend,
            } => {
                let [a, b, c] =
                    [(0, negate_product), (1, false), (2, negate_addend)].map(|(index, negate)| {
                        let value = self
                            .vector(args[index], if wide { types::F64X2 } else { types::F32X4 });
                        if negate {
                            self.at.ins().fneg(value)
                        } else {
                            value
                        }
                    });
                self.at.ins().fma(a, b, c)
            }
            Op::Blend => {
                let [mask, yes, no] = [0, 1, 2].map(|index| self.vector(args[index], types::I32X4));
                self.at.ins().bitselect(mask, yes, no)
            }
            Op::Fence => {
                self.at.ins().fence();
                return None;
            }
            Op::Call(function) => {
                let callee = self
                    .module
                    .declare_func_in_func(self.functions[function as usize], self.at.func);
                self.at.ins().call(callee, &[self.context, self.frame]);
                return None;
            }
            Op::CallHost => {
                let signature = self.at.func.signature.clone();
                let signature = self.at.func.import_signature(signature);
                let address = self.value(args[2]);
                let args = [0, 1].map(|index| self.value(args[index]));
                self.at.ins().call_indirect(signature, address, &args);
                return None;
            }
            Op::Load { .. }
            | Op::LoadLanes(_)
            | Op::Store(..)
            | Op::StoreMasked(_)
            | Op::AtomicAdd(..)
            | Op::CompareExchange(..) => return self.memory(*op, args),
        })
    }
}
