//! Writes a module as SPIR-V.
//!
//! Before: valid IR whose exits SPIR-V can express (see `narrow_exits`), and a profile that meets the
//! module's needs. Capabilities and extensions come from that profile and from nothing else.

mod code;
mod debug_info;
mod declarations;
mod section;

pub(crate) use debug_info::Debug;
pub use debug_info::DebugInfo;
use glisten_base::{Code, Diagnostic, HashMap, SideTable, Sources, Span, Symbol, limits};
use glisten_caps::{Atom, Profile};
use glisten_grammar::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, MemoryModel, StorageClass,
};
use glisten_ir::*;
use section::Section;

pub struct WriteOptions<'a> {
    pub profile: &'a Profile,
    /// Whether to write `OpName` and the like.
    pub names: bool,
    /// Where given, source text and `OpLine` are written.
    pub sources: Option<&'a Sources>,
    /// Describes the code and its sources in NonSemantic instructions instead.
    pub debug_info: Option<DebugInfo>,
}

pub fn write(module: &Module, options: &WriteOptions) -> Result<Vec<u32>, Diagnostic> {
    let mut writer = Writer {
        module,
        options,
        version: options.profile.spirv_version(),
        bound: 1,
        ids: Ids {
            types: SideTable::with_length(0, module.types.id_bound()),
            consts: module.consts.items().table(0),
            globals: module.globals.table(0),
            functions: module.functions.table(0),
            ..Ids::default()
        },
        scratch: Vec::with_capacity(16),
        described: Default::default(),
        out: Sections::default(),
        used_globals: SideTable::default(),
        too_long: None,
    };
    writer.source();
    if options.debug_info.is_some() {
        writer.describe_unit();
    }
    // A cooperative matrix of workgroup scope may only be declared after the workgroup's size.
    for size in module
        .entry_points
        .iter()
        .filter_map(|entry| entry.workgroup_size)
    {
        if size.iter().any(|&id| module.is_specialized(id)) {
            for id in size {
                writer.constant(id);
            }
        }
    }
    let functions = module.live_functions();
    for &id in &functions {
        writer.ids.functions[id] = writer.fresh();
    }
    let (imports, defined): (Vec<FuncId>, Vec<FuncId>) = functions.iter().partition(|&&id| {
        let linkage = module.functions[id]
            .decorations
            .get(Decoration::LinkageAttributes);
        linkage.is_some_and(|args| {
            args.last() == Some(&Operand::Literal(glisten_grammar::LinkageType::Import.0))
        })
    });
    // Declarations must precede definitions. Callers go first, as a reader of the code expects.
    for &id in &imports {
        code::write_function(&mut writer, id, code::Part::Header);
    }
    for &id in defined.iter().rev() {
        code::write_function(&mut writer, id, code::Part::Whole);
    }
    for (id, _) in module.globals.iter().filter(|(_, global)| global.kept) {
        writer.global(id);
    }
    for &id in &module.kept_consts {
        writer.constant(id);
    }
    for entry in &module.entry_points {
        writer.entry_point(entry);
    }
    if options.debug_info.is_some() {
        writer.describe_interface();
    }
    writer.finish()
}

/// The SPIR-V id of each thing that has been written; 0 for the rest.
#[derive(Default)]
struct Ids {
    types: SideTable<Type, u32>,
    consts: SideTable<ConstId, u32>,
    globals: SideTable<GlobalId, u32>,
    functions: SideTable<FuncId, u32>,
    /// Types that SPIR-V wants declared once although the IR may hold them twice, by their words.
    by_words: HashMap<Vec<u32>, u32>,
    strings: HashMap<String, u32>,
    sets: Vec<(String, u32)>,
    /// Structs whose members are being declared.
    open_structs: Vec<Type>,
    /// Pointers that were declared forward, and wait for their struct.
    forward: Vec<Type>,
}

/// In the order of the logical layout, after the capabilities and extensions.
#[derive(Default)]
struct Sections {
    imports: Section,
    entry_points: Section,
    modes: Section,
    strings: Section,
    source: Section,
    names: Section,
    processes: Section,
    annotations: Section,
    declarations: Section,
    code: Section,
}

struct Writer<'a> {
    module: &'a Module,
    options: &'a WriteOptions<'a>,
    version: u8,
    bound: u32,
    ids: Ids,
    /// Borrowed by whatever builds one instruction.
    scratch: Vec<u32>,
    described: debug_info::Described,
    out: Sections,
    used_globals: SideTable<FuncId, Vec<GlobalId>>,
    /// The code that first led to an instruction too long to encode.
    too_long: Option<Span>,
}

impl Writer<'_> {
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    fn string(&mut self, text: &str) -> u32 {
        if let Some(&id) = self.ids.strings.get(text) {
            return id;
        }
        let id = self.fresh();
        self.ids.strings.insert(text.into(), id);
        self.out.strings.with_text(Op::String, &[id], text);
        id
    }

    fn import(&mut self, set: &str) -> u32 {
        if let Some(&(_, id)) = self.ids.sets.iter().find(|(name, _)| name == set) {
            return id;
        }
        let id = self.fresh();
        self.ids.sets.push((set.into(), id));
        self.out.imports.with_text(Op::ExtInstImport, &[id], set);
        id
    }

    fn name(&mut self, id: u32, name: Option<Symbol>) {
        if let Some(name) = name
            && self.options.names
        {
            self.out
                .names
                .with_text(Op::Name, &[id], &self.module.names[name]);
        }
    }

    fn source(&mut self) {
        let header = &self.module.header;
        if !self.options.names {
            return;
        }
        let Some((language, version)) = header.language else {
            return;
        };
        match self.options.sources {
            Some(sources) if self.options.debug_info.is_none() => {
                // SPIR-V 1.0 lacks `OpModuleProcessed`, so debuggers look for these comments in the first text.
                let mut prefix = String::new();
                if self.version == 0 && !header.processes.is_empty() {
                    for process in &header.processes {
                        prefix += &format!("// OpModuleProcessed {process}\n");
                    }
                    prefix += "#line 1\n";
                }
                for file in sources.files.values() {
                    if !self.ids.strings.contains_key(&*file.name) {
                        let name = self.string(&file.name);
                        // A module that named a file without its text was read as if the lines were empty.
                        if file.text.trim().is_empty() {
                            self.out
                                .source
                                .push(Op::Source, &[language.0, version, name]);
                            continue;
                        }
                        self.out.source.source_text(
                            &[language.0, version, name],
                            &(std::mem::take(&mut prefix) + &file.text),
                        );
                    }
                }
            }
            _ => self.out.source.push(Op::Source, &[language.0, version]),
        }
        for &extension in &header.source_extensions {
            self.out
                .source
                .with_text(Op::SourceExtension, &[], &self.module.names[extension]);
        }
        if self.version >= 1 {
            for process in &header.processes {
                self.out
                    .processes
                    .with_text(Op::ModuleProcessed, &[], process);
            }
        }
    }

    fn entry_point(&mut self, entry: &EntryPoint) {
        let module = self.module;
        let function = self.ids.functions[entry.function];
        let mut interface = entry.interface.clone();
        for id in module.call_order([entry.function]) {
            interface.extend(&self.used_globals[id]);
        }
        interface.sort_unstable();
        interface.dedup();
        let listed = |class| {
            self.version >= 4 || matches!(class, StorageClass::Input | StorageClass::Output)
        };
        interface.retain(|&id| listed(module.globals[id].class));
        let mut words = vec![entry.model.0, function];
        crate::binary::encode_text(&module.names[entry.name], &mut words);
        words.extend(interface.iter().map(|&id| self.global(id)));
        self.out.entry_points.push(Op::EntryPoint, &words);

        for mode in &entry.modes.0 {
            let mut words = vec![function, mode.kind.0];
            self.operands(&mode.args, &mut words);
            let has_ids = mode
                .args
                .iter()
                .any(|arg| matches!(arg, Operand::Value(_) | Operand::Type(_)));
            self.out.modes.push(
                if has_ids {
                    Op::ExecutionModeId
                } else {
                    Op::ExecutionMode
                },
                &words,
            );
        }
        if let Some(size) = entry.workgroup_size {
            self.workgroup_size(function, size);
        }
    }

    fn workgroup_size(&mut self, function: u32, size: [ConstId; 3]) {
        let module = self.module;
        let specialized = size.iter().any(|&id| module.is_specialized(id));
        if specialized && self.version >= 6 {
            let [x, y, z] = size.map(|id| self.constant(id));
            return self.out.modes.push(
                Op::ExecutionModeId,
                &[function, ExecutionMode::LocalSizeId.0, x, y, z],
            );
        }
        let [x, y, z] = size.map(|id| {
            module
                .default_number(id)
                .map_or(1, |number| number.bits as u32)
        });
        self.out.modes.push(
            Op::ExecutionMode,
            &[function, ExecutionMode::LocalSize.0, x, y, z],
        );
        if specialized {
            let [x, y, z] = size.map(|id| self.constant(id));
            let ty = self.ty(Type::vector(Scalar::U32, 3));
            let id = self.fresh();
            self.out
                .declarations
                .push(Op::SpecConstantComposite, &[ty, id, x, y, z]);
            self.out.annotations.push(
                Op::Decorate,
                &[id, Decoration::BuiltIn.0, BuiltIn::WorkgroupSize.0],
            );
        }
    }

    fn finish(self) -> Result<Vec<u32>, Diagnostic> {
        let header = &self.module.header;
        let profile = self.options.profile;
        let mut head = Section::default();
        let capabilities = profile.named.iter().filter_map(Atom::as_capability);
        for capability in capabilities.chain(header.foreign_capabilities.iter().copied()) {
            head.push(Op::Capability, &[capability.0]);
        }
        let extensions = profile
            .named
            .iter()
            .filter_map(Atom::as_extension)
            .map(|extension| extension.name());
        for name in extensions.chain(
            header
                .foreign_extensions
                .iter()
                .map(|&name| &self.module.names[name]),
        ) {
            head.with_text(Op::Extension, &[], name);
        }
        let physical = profile
            .atoms
            .contains(Atom::capability(Capability::PhysicalStorageBufferAddresses));
        let addressing = if physical {
            AddressingModel::PhysicalStorageBuffer64
        } else {
            AddressingModel::Logical
        };
        let mut model = Section::default();
        model.push(
            Op::MemoryModel,
            &[
                addressing.0,
                header.memory_model.unwrap_or(MemoryModel::GLSL450).0,
            ],
        );

        let Sections {
            imports,
            entry_points,
            modes,
            strings,
            source,
            names,
            processes,
            annotations,
            declarations,
            code,
        } = self.out;
        let sections = [
            head,
            imports,
            model,
            entry_points,
            modes,
            strings,
            source,
            names,
            processes,
            annotations,
            declarations,
            code,
        ];
        if sections.iter().any(|section| section.overflowed) {
            return Err(
                Code::TooLarge.error(self.too_long.unwrap_or_default(), limits::INSTRUCTION_WORDS)
            );
        }
        limits::IDS
            .check(self.bound)
            .map_err(|message| Code::Link.error(glisten_base::Span::NONE, message))?;
        let mut words = Vec::with_capacity(
            5 + sections
                .iter()
                .map(|section| section.words.len())
                .sum::<usize>(),
        );
        words.extend([
            crate::MAGIC,
            0x1_0000 | u32::from(self.version) << 8,
            0,
            self.bound,
            0,
        ]);
        for section in &sections {
            words.extend(&section.words);
        }
        Ok(words)
    }
}
