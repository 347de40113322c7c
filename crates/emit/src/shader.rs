//! A module on its way to one language, with what the passes find out for the printer.

use glisten_base::{HashMap, HashSet, SideTable};
use glisten_caps::{Need, Stage};
use glisten_grammar::{BuiltIn, ExecutionMode, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::built_in;
use crate::native::Natives;
use crate::pipeline::Neighbours;
use crate::support::Support;
use crate::{Api, DepthRange, SlotMap, Slots};

pub struct Shader {
    /// It has one entry point.
    pub module: Module,
    pub natives: Natives,
    pub support: Support,
    pub slots: Slots,
    pub depth: Option<DepthRange>,
    pub source_api: Api,
    pub neighbours: Neighbours,
    /// HLSL's names for vertex inputs, by location.
    pub slot_map: SlotMap,
    pub patch_size: Option<u32>,
    /// In HLSL, the function that computes what a patch has as a whole.
    pub patch_function: Option<FuncId>,
    /// In HLSL and MSL, for the entry points of the stages whose parameters say more than their types.
    pub signatures: HashMap<FuncId, Signature>,
    /// The arrays whose elements are not written as `name[index]`.
    pub subscripts: HashMap<GlobalId, Subscript>,
    pub usage: HashMap<Handle, Usage>,
    /// The specialization constants that are declared, each after those that it is made from.
    pub constants: Vec<ConstId>,
    /// Those of them on which the length of an array depends.
    pub lengths: HashSet<ConstId>,
    /// Those of them that are computed from others.
    pub derived: Vec<ConstId>,
    /// Returns the value of each derived constant, in order.
    pub definitions: Option<FuncId>,
    /// Variables that keep no value from one turn of a loop to the next.
    pub temporaries: HashSet<(FuncId, InstId)>,
    /// Instructions in an arm of `?:`, `&&` or `||`, which must stay there.
    pub guarded: HashSet<(FuncId, InstId)>,
    /// Pointer parameters whose value on entry is never read.
    pub out_params: HashSet<(FuncId, InstId)>,
    pub intrinsics: Vec<Intrinsic>,
    /// Blocks of shared memory, which the passes take for storage buffers.
    pub shared_blocks: HashSet<GlobalId>,
}

/// A function of Vulkan's GLSL that stands for an instruction of SPIR-V.
pub struct Intrinsic {
    pub name: String,
    pub op: Op,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub needs: Vec<Need>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    Literal,
    Value(Type, Usage),
    /// A pointer to this.
    Reference(Type),
}

#[derive(Default)]
pub struct Signature {
    /// Lines in which `$F` is the name of the patch function.
    pub attributes: Vec<String>,
    /// Each with its declaration, in which `$T` is its type without arrays and `$N` its name.
    pub parameters: Vec<(GlobalId, String)>,
    /// The variable that is returned or appended to a stream. In MSL it holds a mesh's primitives, whose type is `$P`.
    pub output: Option<GlobalId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subscript {
    /// A built-in of GLSL that is a member of each element of this array.
    MemberOf(&'static str),
    /// All blocks of one type in device memory. The index is an address, and a multiple of this.
    Address { align: u32 },
    /// A descriptor heap. Without a stride, its elements follow each other.
    Heap { stride: Option<u32> },
}

/// Whether variables of a class go between stages, and not from vertex buffers or to attachments.
pub fn is_between_stages(stage: Stage, class: StorageClass) -> bool {
    !matches!(
        (stage, class),
        (Stage::Vertex, StorageClass::Input) | (Stage::Fragment, StorageClass::Output)
    )
}

/// A variable that holds a texture, an image or a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Global(GlobalId),
    Param(FuncId, InstId),
}

/// What is done with a resource. Some languages make that part of its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub compared: bool,
    pub filtered: bool,
    pub read: bool,
    pub written: bool,
}

impl Shader {
    pub fn language(&self) -> Language {
        self.support.language
    }

    pub fn entry(&self) -> &EntryPoint {
        &self.module.entry_points[0]
    }

    /// Whether an invocation gets its inputs as it starts, and hands on its outputs as it ends.
    pub fn has_plain_stage(&self) -> bool {
        matches!(
            self.support.stage,
            Stage::Vertex | Stage::Fragment | Stage::Compute
        )
    }

    pub fn is_by_address(&self, id: GlobalId) -> bool {
        matches!(self.subscripts.get(&id), Some(Subscript::Address { .. }))
    }

    pub fn usage_of(&self, handle: Handle) -> Usage {
        self.usage.get(&handle).copied().unwrap_or_default()
    }

    /// For each function, the globals that it and its callees use, in order of declaration.
    pub fn globals_reached(&self) -> SideTable<FuncId, Vec<GlobalId>> {
        let mut reached: SideTable<FuncId, Vec<GlobalId>> = SideTable::default();
        for id in self.module.live_functions() {
            let func = &self.module.functions[id];
            let mut globals = Vec::new();
            func.for_each_use(|value| {
                if let Value::Global(global) = value {
                    globals.push(global);
                }
            });
            func.for_each_callee(|callee, _| globals.extend(&reached[callee]));
            globals.sort();
            globals.dedup();
            reached[id] = globals;
        }
        reached
    }

    pub fn used_globals(&self) -> Vec<GlobalId> {
        std::mem::take(&mut self.globals_reached()[self.entry().function])
    }

    /// The global that is a built-in, if code uses one.
    pub fn used_built_in(&self, wanted: BuiltIn) -> Option<GlobalId> {
        let is_wanted =
            |id: &GlobalId| built_in(&self.module.globals[*id].decorations) == Some(wanted);
        if !self.module.globals.ids().any(|id| is_wanted(&id)) {
            return None;
        }
        self.used_globals().into_iter().find(is_wanted)
    }

    /// Whether a shader that is from OpenGL, and for it, counts `gl_FragCoord` from the top.
    ///
    /// Every Vulkan shader says that it does, but Vulkan's top is the edge of clip space that OpenGL calls the bottom.
    pub fn flips_frag_coord(&self) -> bool {
        self.source_api == Api::OpenGl
            && self.support.is_opengl()
            && self.entry().modes.has(ExecutionMode::OriginUpperLeft)
    }

    /// The used globals and those of the interface.
    pub fn declared_globals(&self) -> Vec<GlobalId> {
        let mut globals = self.used_globals();
        globals.extend(&self.entry().interface);
        globals.sort();
        globals.dedup();
        globals
    }
}
