//! Writes the code around a shader, as formulas on scalars.

use std::cell::{RefCell, RefMut};

use glisten_base::SideTable;
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::expand::{Emit, Part, Term};
use glisten_ir::layout::Placed;
use glisten_ir::*;

use super::interface::chain_indices;
use crate::exchange::{LANES, Table};

pub type Word<'a, 'm> = Term<'a, Code<'m>>;

/// The variables through which an invocation reaches the exchange. That is a struct whose first member is the rows.
#[derive(Clone, Copy)]
pub struct Exchange {
    memory: GlobalId,
    lane: GlobalId,
}

impl Exchange {
    pub fn declare(module: &mut Module, rows: usize) -> Exchange {
        let [memory, lane] = [StorageClass::Output, StorageClass::Input]
            .map(|class| module.add_global(class, Type::U32));
        module.globals[lane]
            .decorations
            .add(Decoration::BuiltIn, &[BuiltIn::LocalInvocationIndex.0]);
        let exchange = Exchange { memory, lane };
        let rows = matrix_of_words(module, rows, LANES);
        exchange.set_members(module, &[rows]);
        exchange
    }

    /// The row of which an instruction loads a word, if it does.
    pub fn row_read_by(self, module: &Module, func: &Function, inst: &Inst) -> Option<usize> {
        if inst.op != Op::Load || func.root_pointer(inst.value(0)) != Value::Global(self.memory) {
            return None;
        }
        match chain_indices(func, inst.value(0))[..] {
            [member, row, _] if module.as_u32(member) == Some(0) => {
                Some(module.as_u32(row)? as usize)
            }
            _ => None,
        }
    }

    /// A record has at least one word, and a table at least one record.
    pub fn add_table(self, module: &mut Module, count: usize, stride: usize) -> Table {
        let count = count.max(1);
        let stride = stride.max(1);
        let ty = matrix_of_words(module, count, stride);
        Table {
            count,
            stride,
            ..self.add_member(module, ty)
        }
    }

    /// The host sees it as a table of one record.
    pub fn add_member(self, module: &mut Module, ty: Type) -> Table {
        let whole = module.types.as_struct(module.global_type(self.memory));
        let earlier = whole.into_iter().flat_map(|whole| &whole.members);
        let members: Vec<Type> = earlier.map(|member| member.ty).chain([ty]).collect();
        let whole = self.set_members(module, &members);
        let member = members.len() as u32 - 1;
        let (placed, offset) = Placed::new(whole)
            .part(module, member)
            .expect("the member was just added");
        Table {
            member,
            start: offset as usize / 4,
            stride: placed.layout(module).size.div_ceil(4) as usize,
            count: 1,
        }
    }

    fn set_members(self, module: &mut Module, members: &[Type]) -> Type {
        let ty = module.types.tuple(members);
        module.globals[self.memory].ty = module.types.pointer(StorageClass::Output, ty);
        ty
    }
}

fn matrix_of_words(module: &mut Module, rows: usize, columns: usize) -> Type {
    let array = |element, length: usize| {
        let length = Some(module.u32(length as u32));
        module.types.intern(TypeKind::Array {
            element,
            length,
            stride: None,
        })
    };
    [columns, rows].into_iter().fold(Type::U32, array)
}

pub struct Code<'m> {
    folder: RefCell<Folder<'m>>,
    exchange: Exchange,
}

impl<'m> Code<'m> {
    /// Starts a new region of `func`, which is its body if it has none.
    pub fn new(module: &'m mut Module, func: Function, exchange: Exchange) -> Self {
        Code {
            folder: RefCell::new(Folder::new(Builder::new(module, func))),
            exchange,
        }
    }

    /// Ends the region with a return.
    pub fn finish(self) -> Function {
        self.b().exit(Target::Return, &[]);
        self.folder.into_inner().b.finish()
    }

    pub fn b(&self) -> RefMut<'_, Builder<'m>> {
        RefMut::map(self.folder.borrow_mut(), |folder| &mut folder.b)
    }

    pub fn number(&self, scalar: Scalar, value: i64) -> Word<'_, 'm> {
        Term::constant(self, Number::int(scalar, value))
    }

    /// A value that is a scalar.
    pub fn word(&self, value: Value) -> Word<'_, 'm> {
        let scalar = self
            .b()
            .type_of(value)
            .as_scalar()
            .expect("the value is a scalar");
        Term {
            emit: self,
            part: Part { scalar, value },
        }
    }

    /// Component `index` of a vector.
    pub fn component(&self, vector: Value, index: u32) -> Word<'_, 'm> {
        let value = self.b().extract(vector, index);
        self.word(value)
    }

    fn pointer(&self, variable: Value, path: &[u32]) -> Value {
        let mut b = self.b();
        let indices: Values = path
            .iter()
            .map(|&index| b.module.u32(index).into())
            .collect();
        b.access(variable, &indices)
    }

    /// The scalar at `path` within a variable.
    pub fn load(&self, variable: Value, path: &[u32]) -> Word<'_, 'm> {
        let pointer = self.pointer(variable, path);
        let value = self.b().load(pointer);
        self.word(value)
    }

    pub fn store(&self, variable: Value, path: &[u32], word: Word) {
        let pointer = self.pointer(variable, path);
        self.b().store(pointer, word.part.value);
    }

    pub fn index(&self, value: usize) -> Word<'_, 'm> {
        self.number(Scalar::U32, value as i64)
    }

    /// The invocation's index in its workgroup.
    pub fn lane(&self) -> Word<'_, 'm> {
        let variable = Value::Global(self.exchange.lane);
        let value = self
            .folder
            .borrow_mut()
            .op(Op::Load, Type::U32, &[variable]);
        self.word(value)
    }

    /// A pointer to a member of the exchange, or to a part of one.
    pub fn in_exchange(&self, member: u32, indices: &[Value]) -> Value {
        let mut path: Values = smallvec![self.index(member as usize).part.value];
        path.extend_from_slice(indices);
        self.b().access(Value::Global(self.exchange.memory), &path)
    }

    fn in_matrix(&self, member: u32, row: Word, column: Word) -> Value {
        self.in_exchange(member, &[row.part.value, column.part.value])
    }

    fn in_row(&self, row: usize) -> Value {
        self.in_matrix(0, self.index(row), self.lane())
    }

    fn in_first_row(&self, word: usize) -> Value {
        self.in_matrix(0, self.index(0), self.index(word))
    }

    /// One of [`crate::exchange::uniform`].
    pub fn read_uniform(&self, word: usize) -> Word<'_, 'm> {
        self.load(self.in_first_row(word), &[])
    }

    pub fn write_uniform(&self, word: usize, value: Word) {
        self.store(self.in_first_row(word), &[], value.bitcast(Scalar::U32));
    }

    pub fn read_table(&self, table: Table, record: Word, word: Word) -> Word<'_, 'm> {
        self.load(self.in_matrix(table.member, record, word), &[])
    }

    /// The first words of the invocation's own record.
    pub fn read_record(&self, table: Table, count: usize) -> Vec<Word<'_, 'm>> {
        let word = |index| self.read_table(table, self.lane(), self.index(index));
        (0..count).map(word).collect()
    }

    /// `value` has 32 bits.
    pub fn write_table(&self, table: Table, record: Word, word: Word, value: Word) {
        let pointer = self.in_matrix(table.member, record, word);
        self.store(pointer, &[], value.bitcast(Scalar::U32));
    }

    pub fn read(&self, row: usize) -> Word<'_, 'm> {
        self.load(self.in_row(row), &[])
    }

    pub fn read_float(&self, row: usize) -> Word<'_, 'm> {
        self.read(row).bitcast(Scalar::F32)
    }

    pub fn read_all(&self, first: usize, count: usize) -> Vec<Word<'_, 'm>> {
        (first..first + count).map(|row| self.read(row)).collect()
    }

    /// `word` has 32 bits.
    pub fn write(&self, row: usize, word: Word) {
        self.store(self.in_row(row), &[], word.bitcast(Scalar::U32));
    }

    pub fn write_all(&self, first: usize, words: &[Word]) {
        for (row, &word) in (first..).zip(words) {
            self.write(row, word);
        }
    }

    pub fn call(&self, function: FuncId) {
        self.b().inst(
            Op::FunctionCall,
            Type::VOID,
            smallvec![Operand::Func(function)],
        );
    }

    pub fn return_if(&self, condition: Word) {
        self.b()
            .exit_if(condition.part.value, true, Target::Return, &[]);
    }

    /// Runs `body` only where `condition` holds. Elsewhere the result, of type `ty`, is zero.
    pub fn only_if(
        &self,
        condition: Word,
        ty: Type,
        body: impl FnOnce() -> Option<Value>,
    ) -> Option<Value> {
        let after = Target::After(self.b().open(ConstructKind::If(condition.part.value)));
        let mark = self.folder.borrow().mark();
        self.b().enter(0);
        let given = body();
        let value = if ty == Type::VOID { None } else { given };
        self.folder.borrow_mut().leave(mark);
        let mut b = self.b();
        b.exit(after, value.as_slice());
        b.enter(1);
        let zero = value.map(|_| b.module.zero(ty).into());
        b.exit(after, zero.as_slice());
        b.close();
        value.map(|_| Value::Inst(b.func.add_param(after, ty, None)))
    }
}

impl Emit for Code<'_> {
    type Value = Value;

    fn constant(&self, number: Number) -> Value {
        self.b().module.number(number).into()
    }

    fn primitive(&self, op: Op, result: Scalar, args: &[Part<Value>]) -> Value {
        self.folder.borrow_mut().op(
            op,
            Type::scalar(result),
            &args.iter().map(|arg| arg.value).collect::<Values>(),
        )
    }
}

/// In each of `functions`, puts the code of `replace` in the place of each node that is `chosen`. If the
/// node is an instruction, the value that `replace` gives takes the place of its result.
pub fn rewrite(
    module: &mut Module,
    exchange: Exchange,
    functions: &[FuncId],
    chosen: impl Fn(&Module, &Function, RegionId, Node) -> bool,
    mut replace: impl FnMut(&Code, Node) -> Option<Value>,
) {
    for &id in functions {
        module.with_function(id, |module, func| {
            let mut replacements = SideTable::new(None);
            for region in func.live_regions() {
                for node in std::mem::take(&mut func.regions[region].nodes) {
                    if !chosen(module, func, region, node) {
                        func.regions[region].nodes.push(node);
                        continue;
                    }
                    let code = Code::new(module, std::mem::take(func), exchange);
                    let scratch = code.b().region().expect("a region has been started");
                    if let Node::Inst(inst) = node {
                        let span = code.b().func.insts[inst].span;
                        code.b().span = span;
                    }
                    if let (Some(value), Node::Inst(inst)) = (replace(&code, node), node) {
                        replacements[inst] = Some(value);
                    }
                    *func = code.finish();
                    let nodes = std::mem::take(&mut func.regions[scratch].nodes);
                    func.regions[region].nodes.extend(nodes);
                }
            }
            func.replace_uses(&replacements);
        });
    }
}

/// [`rewrite`] for instructions, in all live functions.
pub fn rewrite_insts(
    module: &mut Module,
    exchange: Exchange,
    chosen: impl Fn(&Module, &Function, &Inst) -> bool,
    mut replace: impl FnMut(&Code, Inst) -> Option<Value>,
) {
    let is_chosen = |module: &Module, func: &Function, _, node| match node {
        Node::Inst(id) => chosen(module, func, &func.insts[id]),
        Node::Construct(_) => false,
    };
    rewrite(
        module,
        exchange,
        &module.live_functions(),
        is_chosen,
        |code, node| {
            let Node::Inst(id) = node else { return None };
            let inst = code.b().func.insts[id].clone();
            replace(code, inst)
        },
    );
}

/// Whether any live instruction passes a test.
pub fn has_inst(module: &Module, test: impl Fn(&Function, &Inst) -> bool) -> bool {
    let mut functions = module
        .live_functions()
        .into_iter()
        .map(|id| &module.functions[id]);
    functions.any(|func| func.live_insts().any(|inst| test(func, &func.insts[inst])))
}
