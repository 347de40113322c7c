//! The qualifiers of a declaration.

use glisten_base::{Span, Symbol};
use glisten_caps::Stages;
use glisten_grammar::{BuiltIn, Decoration, ImageFormat, StorageClass};
use glisten_ir::Decorations;
use glisten_ir::layout::Major;

use super::{Flag, Layout, LayoutEffect};
use crate::dialect::Gate;
use crate::gates::*;

/// A `gl_*` variable, or a member of a block or struct.
#[derive(Debug)]
pub struct Variable {
    pub name: &'static str,
    pub storage: Storage,
    /// As GLSL spells it, or the name of a built-in block or struct.
    pub ty: &'static str,
    /// Of each dimension: a number, the name of a limit, or nothing.
    pub sizes: &'static [&'static str],
    /// `None` for what SPIR-V lacks.
    pub built_in: Option<BuiltIn>,
    pub flags: &'static [Flag],
    pub gate: &'static Gate,
}

impl Variable {
    /// SPIR-V has these as ordinary outputs at location 0.
    pub fn is_color_output(&self) -> bool {
        matches!(self.name, "gl_FragColor" | "gl_FragData")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    None,
    In,
    Out,
    InOut,
    Uniform,
    Buffer,
    Shared,
    RayPayload,
    RayPayloadIn,
    HitAttribute,
    CallableData,
    CallableDataIn,
    HitObjectAttribute,
    HitObjectAttributeNv,
    TaskPayload,
    TileImage,
    ResourceHeap,
    SamplerHeap,
    /// From `spirv_storage_class`.
    Spirv(StorageClass),
}

impl Storage {
    /// Whether a block's last member may be an array whose size is known only at run time.
    pub fn is_open_ended(self) -> bool {
        matches!(
            self,
            Storage::Buffer | Storage::ResourceHeap | Storage::SamplerHeap
        )
    }
    /// The stages that have variables of this kind.
    pub fn stages(self) -> Stages {
        match self {
            Storage::Shared => Stages::WORKGROUP,
            Storage::RayPayload => TRACING_STAGES.or(Stages::AnyHit),
            Storage::RayPayloadIn => HIT_STAGES.or(Stages::Miss),
            Storage::HitAttribute => OBJECT_STAGES,
            Storage::CallableData => TRACING_STAGES.or(Stages::Callable),
            Storage::CallableDataIn => Stages::Callable,
            Storage::HitObjectAttribute | Storage::HitObjectAttributeNv => TRACING_STAGES,
            Storage::TaskPayload => MESH_STAGES,
            Storage::TileImage => Stages::Fragment,
            _ => Stages::ALL,
        }
    }
}

/// What `spirv_instruction` makes a function stand for.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// The extended instruction set.
    pub set: Option<Symbol>,
    pub id: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug)]
pub struct LayoutItem {
    pub id: Layout,
    /// 0 for an id that takes none.
    pub value: u32,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Qualifiers {
    pub storage: Storage,
    pub precision: Option<Precision>,
    pub flags: u64,
    /// A later item overrides an earlier one.
    pub layout: Vec<LayoutItem>,
    /// The row of a `gl_*` variable, block or member.
    pub built_in: Option<&'static Variable>,
    /// A constant or a global variable.
    pub heap_offset: Option<super::ExprId>,
    /// Boxed, since every variable and member has qualifiers and hardly any has these.
    pub spirv: Option<Box<SpirvQualifiers>>,
}

/// The qualifiers of `GL_EXT_spirv_intrinsics`.
#[derive(Clone, Debug, Default)]
pub struct SpirvQualifiers {
    /// From `spirv_decorate` and its kin.
    pub decorations: Decorations,
    /// The operands of those decorations that are variables: which decoration, and which operand.
    pub named_variables: Vec<(usize, usize, super::VarId)>,
    pub instruction: Option<Instruction>,
}

impl Qualifiers {
    pub fn spirv(&self) -> &SpirvQualifiers {
        static NONE: SpirvQualifiers = SpirvQualifiers {
            decorations: glisten_ir::Attributes(Vec::new()),
            named_variables: Vec::new(),
            instruction: None,
        };
        self.spirv.as_deref().unwrap_or(&NONE)
    }

    pub fn spirv_mut(&mut self) -> &mut SpirvQualifiers {
        self.spirv.get_or_insert_default()
    }
    pub fn of(storage: Storage) -> Qualifiers {
        Qualifiers {
            storage,
            ..Qualifiers::default()
        }
    }

    pub fn of_built_in(row: &'static Variable) -> Qualifiers {
        let mut qualifiers = Qualifiers {
            built_in: Some(row),
            ..Qualifiers::of(row.storage)
        };
        for &flag in row.flags {
            qualifiers.set(flag);
        }
        qualifiers
    }

    /// Adds the decorations that these stand for.
    pub fn decorate(&self, decorations: &mut Decorations) {
        for &decoration in self.flags().flat_map(Flag::decorations) {
            decorations.add(decoration, &[]);
        }
        for item in &self.layout {
            if let LayoutEffect::Decorate(decoration) = item.id.row().effect {
                decorations.remove(decoration);
                decorations.add(
                    decoration,
                    &[item.value][..item.id.row().takes_value.into()],
                );
            }
        }
        if let Some(built_in) = self.built_in.and_then(|row| row.built_in) {
            decorations.add(Decoration::BuiltIn, &[built_in.0]);
        }
        if self
            .precision
            .is_some_and(|precision| precision < Precision::High)
        {
            decorations.add(Decoration::RelaxedPrecision, &[]);
        }
        decorations
            .0
            .extend(self.spirv().decorations.0.iter().cloned());
    }

    pub fn has_flags_or_layout(&self) -> bool {
        self.flags != 0 || !self.layout.is_empty()
    }

    pub fn is_per_primitive(&self) -> bool {
        self.has(Flag::PerPrimitive) || self.has(Flag::PerPrimitiveNv)
    }

    /// Whether a block or opaque variable with these qualifiers is bound through a set and binding.
    pub fn is_descriptor(&self) -> bool {
        const UNBOUND: &[Layout] = &[
            Layout::DescriptorHeap,
            Layout::PushConstant,
            Layout::ShaderRecord,
            Layout::HitObjectRecord,
            Layout::HitObjectRecordNv,
        ];
        matches!(self.storage, Storage::Uniform | Storage::Buffer)
            && self.last_of(UNBOUND).is_none()
    }

    pub fn format_item(&self) -> Option<(Layout, ImageFormat)> {
        self.layout
            .iter()
            .rev()
            .find_map(|item| match item.id.row().effect {
                LayoutEffect::Format(format) => Some((item.id, format)),
                _ => None,
            })
    }

    /// Replaces a format that gives only a texel's size by the one for the components of `image`.
    pub fn resolve_sized_format(&mut self, image: super::Image) {
        for item in &mut self.layout {
            item.id = item.id.with_texel(image.texel);
        }
    }

    pub fn major(&self, inherited: Major) -> Major {
        self.last_of(Layout::MAJORS).map_or(inherited, |id| {
            if id == Layout::RowMajor {
                Major::Row
            } else {
                Major::Column
            }
        })
    }

    pub fn format(&self) -> ImageFormat {
        self.format_item()
            .map_or(ImageFormat::Unknown, |(_, format)| format)
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags >> flag as u32 & 1 != 0
    }

    pub fn set(&mut self, flag: Flag) {
        self.flags |= 1 << flag as u32;
    }

    #[inline]
    pub fn flags(&self) -> impl Iterator<Item = Flag> + use<> {
        glisten_base::set_bits(self.flags).map(|bit| Flag::ALL[bit])
    }

    pub fn layout(&self, id: Layout) -> Option<u32> {
        self.layout
            .iter()
            .rfind(|item| item.id == id)
            .map(|item| item.value)
    }

    /// The last layout id that is one of `ids`.
    pub fn last_of(&self, ids: &[Layout]) -> Option<Layout> {
        self.layout
            .iter()
            .map(|item| item.id)
            .rfind(|id| ids.contains(id))
    }
}
