//! Describes functions, types, variables and lines in `NonSemantic.Shader.DebugInfo.100`, for debuggers.

use glisten_base::{HashMap, SideTable, Span, Symbol};
use glisten_grammar::{Decoration, SourceLanguage};
use glisten_ir::*;

use super::Writer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugInfo {
    WithoutText,
    WithText,
}

#[derive(Clone, Copy)]
pub(crate) enum Debug {
    InfoNone = 0,
    CompilationUnit = 1,
    TypeBasic = 2,
    TypePointer = 3,
    TypeArray = 5,
    TypeVector = 6,
    TypeFunction = 8,
    TypeComposite = 10,
    TypeMember = 11,
    GlobalVariable = 18,
    Function = 20,
    LexicalBlock = 21,
    Scope = 23,
    InlinedAt = 25,
    LocalVariable = 26,
    Declare = 28,
    Value = 29,
    Expression = 31,
    Source = 35,
    FunctionDefinition = 101,
    SourceContinued = 102,
    Line = 103,
    EntryPoint = 107,
    TypeMatrix = 108,
}

const IS_PUBLIC: u32 = 3;
const IS_LOCAL: u32 = 4;
const IS_DEFINITION: u32 = 8;
const TAG_STRUCTURE: u32 = 1;
/// The most text that is put in one `OpString`.
const TEXT_BYTES: usize = 1 << 17;

/// The descriptions that have been written.
#[derive(Default)]
pub(super) struct Described {
    unit: u32,
    /// The operands that place something without a place: the first source, line 0 and column 0.
    nowhere: [u32; 3],
    /// The empty expression.
    identity: u32,
    numbers: HashMap<u32, u32>,
    sources: HashMap<String, u32>,
    types: SideTable<Type, u32>,
    functions: SideTable<FuncId, u32>,
    /// By function and by index among the module's scopes.
    blocks: HashMap<(u32, usize), u32>,
    /// The variables that have become values, by function, name and type.
    promoted: HashMap<(u32, Symbol, Type), u32>,
}

impl Writer<'_> {
    /// Comes before everything else that is described.
    pub(super) fn describe_unit(&mut self) {
        let first = self
            .options
            .sources
            .and_then(|sources| sources.files.values().next());
        let source = self.describe_source(
            first.map_or("", |file| &file.name),
            first.map(|file| &*file.text),
        );
        let language = self
            .module
            .header
            .language
            .map_or(SourceLanguage::Unknown, |(language, _)| language);
        let [zero, version, dwarf_version, language] =
            [0, 1, 4, language.0].map(|n| self.number(n));
        self.described.unit = self.describe(
            Debug::CompilationUnit,
            &[version, dwarf_version, source, language],
        );
        self.described.identity = self.describe(Debug::Expression, &[]);
        self.described.nowhere = [source, zero, zero];
    }

    /// Comes after all functions and globals have been written.
    pub(super) fn describe_interface(&mut self) {
        let module = self.module;
        for (id, global) in module.globals.iter() {
            let variable = self.ids.globals[id];
            let name = module.global_name(id);
            if variable != 0 && !name.is_empty() {
                let name = self.string(name);
                let ty = self.describe_type(module.global_type(id));
                let [source, line, column] = self.place(global.span);
                let flags = self.number(IS_DEFINITION);
                self.describe(
                    Debug::GlobalVariable,
                    &[
                        name,
                        ty,
                        source,
                        line,
                        column,
                        self.described.unit,
                        name,
                        variable,
                        flags,
                    ],
                );
            }
        }
        let flags: Vec<_> = module
            .header
            .processes
            .iter()
            .map(|process| format!("--{process}"))
            .collect();
        for entry in &module.entry_points {
            let [compiler, flags] = ["glisten", &flags.join(" ")].map(|text| self.string(text));
            self.describe(
                Debug::EntryPoint,
                &[
                    self.described.functions[entry.function],
                    self.described.unit,
                    compiler,
                    flags,
                ],
            );
        }
    }

    /// Writes, after a function's variables, what it and they are. Gives its scope.
    pub(super) fn describe_function(&mut self, id: FuncId, values: &SideTable<InstId, u32>) -> u32 {
        let module = self.module;
        let func = &self.module.functions[id];
        let held = |inst: InstId| {
            let ty = func.insts[inst].ty;
            if module.types.is_handle(ty) {
                module.types.as_pointer(ty)
            } else {
                None
            }
        };
        let type_of = |inst: InstId| held(inst).map_or(func.insts[inst].ty, |(_, pointee)| pointee);
        let name = self.text_of(func.name);
        let public = self.number(IS_PUBLIC);
        let types = [func.result]
            .into_iter()
            .chain(func.params().iter().map(|&param| type_of(param)));
        let signature: Vec<u32> = [public]
            .into_iter()
            .chain(types.map(|ty| self.describe_type(ty)))
            .collect();
        let signature = self.describe(Debug::TypeFunction, &signature);
        let [source, line, column] = self.place(func.span);
        let scope = self.describe(
            Debug::Function,
            &[
                name,
                signature,
                source,
                line,
                column,
                self.described.unit,
                name,
                public,
                line,
            ],
        );
        self.described.functions[id] = scope;
        self.describe_scope(scope);
        self.describe_in_code(Debug::FunctionDefinition, &[scope, self.ids.functions[id]]);
        let params = (1..).map(Some).zip(func.params());
        for (position, &inst) in params.chain(func.locals.iter().map(|local| (None, local))) {
            let Inst {
                name: name @ Some(_),
                span,
                ..
            } = func.insts[inst]
            else {
                continue;
            };
            let name = self.text_of(name);
            let ty = self.describe_type(type_of(inst));
            let [source, line, column] = self.place(span);
            let mut operands = vec![
                name,
                ty,
                source,
                line,
                column,
                self.scope_at(scope, span),
                self.number(IS_LOCAL),
            ];
            operands.extend(position.map(|position| self.number(position)));
            let variable = self.describe(Debug::LocalVariable, &operands);
            let how = if held(inst).is_some() {
                Debug::Declare
            } else {
                Debug::Value
            };
            self.describe_in_code(how, &[variable, values[inst], self.described.identity]);
        }
        scope
    }

    /// Says that a variable, which optimizing has taken away, now has the result of `inst`.
    pub(super) fn describe_value(&mut self, function: u32, inst: &Inst, result: u32) {
        let Some(name) = inst.name else {
            return;
        };
        let key = (function, name, inst.ty);
        let variable = self
            .described
            .promoted
            .get(&key)
            .copied()
            .unwrap_or_else(|| {
                let name = self.text_of(inst.name);
                let ty = self.describe_type(inst.ty);
                let [source, line, column] = self.place(inst.span);
                let flags = self.number(IS_LOCAL);
                self.describe(
                    Debug::LocalVariable,
                    &[name, ty, source, line, column, function, flags],
                )
            });
        self.described.promoted.insert(key, variable);
        self.describe_in_code(Debug::Value, &[variable, result, self.described.identity]);
    }

    /// The innermost lexical block of a function that holds `span`, or else the function.
    pub(super) fn scope_at(&mut self, function: u32, span: Span) -> u32 {
        let scopes = &self.module.header.scopes;
        let around = scopes
            .iter()
            .enumerate()
            .filter(|(_, scope)| (scope.start..scope.end).contains(&span.start));
        around.rev().fold(function, |parent, (index, &scope)| {
            self.described
                .blocks
                .get(&(function, index))
                .copied()
                .unwrap_or_else(|| {
                    let [source, line, column] = self.place(scope);
                    let block = self.describe(Debug::LexicalBlock, &[source, line, column, parent]);
                    *self
                        .described
                        .blocks
                        .entry((function, index))
                        .or_insert(block)
                })
        })
    }

    /// A scope and a line hold to the end of the block.
    pub(super) fn describe_scope(&mut self, scope: u32) {
        self.describe_in_code(Debug::Scope, &[scope]);
    }

    pub(super) fn describe_line(&mut self, span: Span) {
        let [source, line, column] = self.place(span);
        self.describe_in_code(Debug::Line, &[source, line, line, column, column]);
    }

    fn describe(&mut self, what: Debug, operands: &[u32]) -> u32 {
        let head = self.head(what);
        self.out
            .declarations
            .push(Op::ExtInst, &[&head, operands].concat());
        head[1]
    }

    fn describe_in_code(&mut self, what: Debug, operands: &[u32]) {
        let head = self.head(what);
        self.out.code.push(Op::ExtInst, &[&head, operands].concat());
    }

    fn head(&mut self, what: Debug) -> [u32; 4] {
        [
            self.ty(Type::VOID),
            self.fresh(),
            self.import("NonSemantic.Shader.DebugInfo.100"),
            what as u32,
        ]
    }

    /// The set takes its numbers as constants.
    fn number(&mut self, value: u32) -> u32 {
        if let Some(&id) = self.described.numbers.get(&value) {
            return id;
        }
        let ty = self.ty(Type::U32);
        let id = self.fresh();
        self.out.declarations.push(Op::Constant, &[ty, id, value]);
        self.described.numbers.insert(value, id);
        id
    }

    fn text_of(&mut self, name: Option<Symbol>) -> u32 {
        self.string(name.map_or("", |name| &self.module.names[name]))
    }

    /// The source, line and column of a span. Beside a file's text, `#line` would point into the wrong lines.
    fn place(&mut self, span: Span) -> [u32; 3] {
        let Some((sources, at)) = self
            .options
            .sources
            .and_then(|sources| Some((sources, sources.locate(span)?)))
        else {
            return self.described.nowhere;
        };
        let file = &sources.files[at.file];
        let (name, line) = match self.options.debug_info {
            Some(DebugInfo::WithText) => (&*file.name, file.physical_line(span.start).0 + 1),
            _ => (at.name, at.line),
        };
        [
            self.describe_source(name, Some(&file.text)),
            self.number(line),
            self.number(0),
        ]
    }

    fn describe_source(&mut self, name: &str, text: Option<&str>) -> u32 {
        if let Some(&id) = self.described.sources.get(name) {
            return id;
        }
        let mut rest = match self.options.debug_info {
            Some(DebugInfo::WithText) => text.unwrap_or(""),
            _ => "",
        };
        let mut pieces = vec![self.string(name)];
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(TEXT_BYTES));
            pieces.push(self.string(piece));
        }
        let (first, more) = pieces.split_at(pieces.len().min(2));
        let id = self.describe(Debug::Source, first);
        for &piece in more {
            self.describe(Debug::SourceContinued, &[piece]);
        }
        self.described.sources.insert(name.into(), id);
        id
    }

    fn describe_type(&mut self, ty: Type) -> u32 {
        if self.described.types[ty] != 0 {
            return self.described.types[ty];
        }
        let module = self.module;
        let id = match module.types.kind(ty) {
            TypeKind::Void => self.ty(ty),
            TypeKind::Numeric(shape) if shape.is_scalar() => self.describe_scalar(shape.scalar),
            TypeKind::Numeric(shape) => {
                let element = self.describe_type(shape.element().ty());
                let count = self.number(shape.elements());
                if shape.is_matrix() {
                    let boolean = self.ty(Type::BOOL);
                    let column_major = self.fresh();
                    self.out
                        .declarations
                        .push(Op::ConstantTrue, &[boolean, column_major]);
                    self.describe(Debug::TypeMatrix, &[element, count, column_major])
                } else {
                    self.describe(Debug::TypeVector, &[element, count])
                }
            }
            TypeKind::Array {
                element, length, ..
            } => {
                let count = length
                    .and_then(|length| module.default_number(length))
                    .map_or(0, |n| n.bits as u32);
                let operands = [self.describe_type(element), self.number(count)];
                self.describe(Debug::TypeArray, &operands)
            }
            TypeKind::Struct(id) => {
                let definition = &module.types.structs[id];
                let members: Vec<u32> = definition
                    .members
                    .iter()
                    .map(|member| self.describe_member(member))
                    .collect();
                self.describe_composite(
                    definition.name.map_or("", |name| &module.names[name]),
                    Some(&members),
                )
            }
            // The pointee goes by its name alone, since it may hold this pointer.
            TypeKind::Pointer { class, pointee, .. } => {
                let name = module
                    .types
                    .as_struct(pointee)
                    .and_then(|definition| definition.name);
                let pointee =
                    self.describe_composite(name.map_or("", |name| &module.names[name]), None);
                let operands = [pointee, self.number(class.0), self.number(0)];
                self.describe(Debug::TypePointer, &operands)
            }
            TypeKind::Image(_) => self.describe_composite("@image", None),
            TypeKind::Sampler => self.describe_composite("@sampler", None),
            TypeKind::SampledImage(_) => self.describe_composite("@sampled_image", None),
            TypeKind::Other(other) => self.describe_composite(
                ops::name(module.types.others[other].op).unwrap_or("@opaque"),
                None,
            ),
        };
        self.described.types[ty] = id;
        id
    }

    fn describe_scalar(&mut self, scalar: Scalar) -> u32 {
        let (name, encoding) = match scalar.class() {
            Class::Bool => ("bool", 2),
            Class::Float => ("float", 3),
            Class::Signed => ("int", 4),
            Class::Unsigned => ("uint", 6),
        };
        let bits = scalar.bytes() * 8;
        let name = match scalar {
            Scalar::F64 => "double".into(),
            _ if scalar.encoding().is_some() => scalar.name().into(),
            _ if bits == 32 => name.into(),
            _ => format!("{name}{bits}_t"),
        };
        let operands = [
            self.string(&name),
            self.number(bits),
            self.number(encoding),
            self.number(0),
        ];
        self.describe(Debug::TypeBasic, &operands)
    }

    fn describe_member(&mut self, member: &Member) -> u32 {
        let name = self.text_of(member.name);
        let ty = self.describe_type(member.ty);
        let [source, line, column] = self.described.nowhere;
        let offset = member
            .decorations
            .literal(Decoration::Offset)
            .unwrap_or(0)
            .saturating_mul(8);
        let [offset, size, flags] = [offset, 0, IS_PUBLIC].map(|n| self.number(n));
        self.describe(
            Debug::TypeMember,
            &[name, ty, source, line, column, offset, size, flags],
        )
    }

    /// Without members, the type is opaque.
    fn describe_composite(&mut self, name: &str, members: Option<&[u32]>) -> u32 {
        let name = self.string(name);
        let [source, line, column] = self.described.nowhere;
        let size = if members.is_some() {
            self.number(0)
        } else {
            self.describe(Debug::InfoNone, &[])
        };
        let [tag, flags] = [TAG_STRUCTURE, IS_PUBLIC].map(|n| self.number(n));
        let head = [
            name,
            tag,
            source,
            line,
            column,
            self.described.unit,
            name,
            size,
            flags,
        ];
        self.describe(
            Debug::TypeComposite,
            &[&head, members.unwrap_or_default()].concat(),
        )
    }
}
