//! The ids of `layout(...)`.

use glisten_caps::{GlslExtension::*, Stages};
use glisten_grammar::{Decoration, ExecutionMode};

use crate::dialect::{Apis, Gate, NEVER};

/// The kinds of declaration that an id may stand on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Places(u16);

impl Places {
    pub const NOWHERE: Places = Places(0);
    /// An `in` or `out` variable, block or member.
    pub const VARYING: Places = Places(1);
    pub const UNIFORM_VARIABLE: Places = Places(2);
    /// A `uniform` or `buffer` block.
    pub const BLOCK: Places = Places(4);
    pub const BLOCK_MEMBER: Places = Places(8);
    /// `layout(...) uniform;` or `layout(...) buffer;`
    pub const BLOCK_DEFAULT: Places = Places(16);
    /// `layout(...) in;`
    pub const STAGE_INPUT: Places = Places(32);
    pub const STAGE_OUTPUT: Places = Places(64);
    pub const CONSTANT: Places = Places(128);

    pub fn contains(self, place: Places) -> bool {
        self.0 & place.0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayoutEffect {
    /// Read by the code that it concerns.
    Special,
    /// Becomes this decoration, with the value.
    Decorate(Decoration),
    Mode(ExecutionMode),
    LocalSize(usize),
    LocalSizeId(usize),
}

pub struct LayoutRow {
    pub name: &'static str,
    pub takes_value: bool,
    pub places: Places,
    pub effect: LayoutEffect,
    pub gate: Gate,
}

macro_rules! layouts {
    ($($id:ident $name:literal $value:ident [$($place:ident)*] $effect:expr, $gate:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Layout { $($id),* }

        impl Layout {
            pub fn from_name(name: &str) -> Option<Layout> {
                match name {
                    $($name => Some(Layout::$id),)*
                    _ => None,
                }
            }

            pub fn row(self) -> &'static LayoutRow {
                use LayoutEffect::*;
                static ROWS: &[LayoutRow] = &[$(LayoutRow {
                    name: $name,
                    takes_value: $value,
                    places: Places(0 $(| Places::$place.0)*),
                    effect: $effect,
                    gate: $gate,
                }),*];
                &ROWS[self as usize]
            }
        }
    };
}

const VALUE: bool = true;
const BARE: bool = false;
const VULKAN: Gate = Gate::OPEN.for_apis(Apis::Vulkan);
const WORKGROUP: Gate = Gate::since(430, 310).or(&[ARB_compute_shader]).in_stages(Stages::WORKGROUP);
const ENHANCED: Gate = Gate::since(440, NEVER).or(&[ARB_enhanced_layouts]);

layouts! {
    Location "location" VALUE [VARYING UNIFORM_VARIABLE] Decorate(Decoration::Location), Gate::since(330, 300).or(&[ARB_explicit_attrib_location, ARB_separate_shader_objects]);
    Component "component" VALUE [VARYING] Decorate(Decoration::Component), ENHANCED;
    Binding "binding" VALUE [BLOCK UNIFORM_VARIABLE] Decorate(Decoration::Binding), Gate::since(420, 310).or(&[ARB_shading_language_420pack]);
    Set "set" VALUE [BLOCK UNIFORM_VARIABLE] Decorate(Decoration::DescriptorSet), VULKAN;
    PushConstant "push_constant" BARE [BLOCK] Special, VULKAN;
    ConstantId "constant_id" VALUE [CONSTANT] Special, Gate::OPEN.for_apis(Apis::Spirv);
    Shared "shared" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::OPEN.for_apis(Apis::NotVulkan);
    Packed "packed" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::OPEN.for_apis(Apis::NotVulkan);
    Std140 "std140" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::OPEN;
    Std430 "std430" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::since(430, 310).or(&[ARB_shader_storage_buffer_object]);
    Scalar "scalar" BARE [BLOCK BLOCK_DEFAULT] Special, Gate::extension(&[EXT_scalar_block_layout]);
    RowMajor "row_major" BARE [BLOCK BLOCK_MEMBER BLOCK_DEFAULT] Special, Gate::OPEN;
    ColumnMajor "column_major" BARE [BLOCK BLOCK_MEMBER BLOCK_DEFAULT] Special, Gate::OPEN;
    Offset "offset" VALUE [BLOCK_MEMBER] Special, Gate::OPEN;
    Align "align" VALUE [BLOCK BLOCK_MEMBER] Special, ENHANCED;
    LocalSizeX "local_size_x" VALUE [STAGE_INPUT] LocalSize(0), WORKGROUP;
    LocalSizeY "local_size_y" VALUE [STAGE_INPUT] LocalSize(1), WORKGROUP;
    LocalSizeZ "local_size_z" VALUE [STAGE_INPUT] LocalSize(2), WORKGROUP;
    LocalSizeXId "local_size_x_id" VALUE [STAGE_INPUT] LocalSizeId(0), WORKGROUP.for_apis(Apis::Spirv);
    LocalSizeYId "local_size_y_id" VALUE [STAGE_INPUT] LocalSizeId(1), WORKGROUP.for_apis(Apis::Spirv);
    LocalSizeZId "local_size_z_id" VALUE [STAGE_INPUT] LocalSizeId(2), WORKGROUP.for_apis(Apis::Spirv);
    EarlyFragmentTests "early_fragment_tests" BARE [STAGE_INPUT] Mode(ExecutionMode::EarlyFragmentTests), Gate::since(420, 310).in_stages(Stages::Fragment);
}

impl Layout {
    pub const PACKINGS: &[Layout] =
        &[Layout::Shared, Layout::Packed, Layout::Std140, Layout::Std430, Layout::Scalar];
    pub const MAJORS: &[Layout] = &[Layout::RowMajor, Layout::ColumnMajor];
}
