//! Image instructions. Their forms are too many for entries, so each language composes its template by rule.
//!
//! | Operand | Is |
//! | --- | --- |
//! | `$image`, `$sampler` | In GLSL, `$image` is the combined sampler wherever there is one |
//! | `$point`, `$layer`, `$coords` | The position within a layer, the layer, and both. Projection is done |
//! | `$dref`, `$lod`, `$bias`, `$dx`, `$dy`, `$offset`, `$sample`, `$clamp`, `$texel` | SPIR-V's operands |

mod glsl;
mod hlsl;
mod msl;
mod wgsl;

use glisten_grammar::{Dim, ImageOperands};

use super::{Language, Spelling};
use glisten_ir::{Image, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Sample,
    Gather,
    Fetch,
    Read,
    Write,
    Size,
    Levels,
    Samples,
    QueryLod,
    /// Names a texel for an atomic.
    Point,
}

#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    /// `None` for an op that no language has.
    pub action: Option<Action>,
    /// Its `depth` says whether the language holds it as a depth texture.
    pub image: Image,
    pub compares: bool,
    pub projects: bool,
    /// It gives a code of residency, and then the texel.
    pub is_sparse: bool,
    pub operands: ImageOperands,
    /// What a gather takes.
    pub component: u32,
    /// Whether `$lod` is known to be zero. A requirement assumes so, since it does not see values.
    pub at_base_level: bool,
}

impl Lookup {
    pub fn new(op: Op, image: Image, mut operands: ImageOperands) -> Lookup {
        let action = match op {
            _ if (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod)
                .contains(&op) =>
            {
                Some(Action::Sample)
            }
            _ if (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseSampleDrefExplicitLod)
                .contains(&op) =>
            {
                Some(Action::Sample)
            }
            Op::ImageGather
            | Op::ImageDrefGather
            | Op::ImageSparseGather
            | Op::ImageSparseDrefGather => Some(Action::Gather),
            Op::ImageFetch | Op::ImageSparseFetch => Some(Action::Fetch),
            Op::ImageRead | Op::ImageSparseRead => Some(Action::Read),
            Op::ImageWrite => Some(Action::Write),
            Op::ImageQuerySize | Op::ImageQuerySizeLod => Some(Action::Size),
            Op::ImageQueryLevels => Some(Action::Levels),
            Op::ImageQuerySamples => Some(Action::Samples),
            Op::ImageQueryLod => Some(Action::QueryLod),
            Op::ImageTexelPointer => Some(Action::Point),
            _ => None,
        };
        if op == Op::ImageQuerySizeLod {
            operands = ImageOperands::Lod;
        }
        let name = op.info().map_or("", |info| info.name);
        let compares = name.contains("Dref");
        let projects = name.contains("Proj");
        let image = Image {
            depth: compares.into(),
            ..image
        };
        Lookup {
            action,
            image,
            compares,
            projects,
            is_sparse: name.contains("Sparse"),
            operands,
            component: 0,
            at_base_level: true,
        }
    }

    pub fn has(&self, operand: ImageOperands) -> bool {
        self.operands.0 & operand.0 != 0
    }

    /// How many numbers `$point` has.
    pub fn axes(&self) -> u8 {
        match self.image.dim {
            Dim::D1 | Dim::Buffer => 1,
            Dim::D3 | Dim::Cube => 3,
            _ => 2,
        }
    }

    /// How many numbers a size has, without the count of layers.
    fn size_axes(&self) -> u8 {
        if self.image.dim == Dim::Cube {
            2
        } else {
            self.axes()
        }
    }

    /// A gather with four offsets is spelled as four with one, except in GLSL.
    fn has_offset(&self) -> bool {
        use ImageOperands as O;
        self.has(O(O::Offset.0
            | O::ConstOffset.0
            | O::ConstOffsets.0
            | O::Offsets.0))
    }

    fn has_variable_offset(&self) -> bool {
        self.has(ImageOperands::Offset) || self.has(ImageOperands::Offsets)
    }

    fn is_depth(&self) -> bool {
        self.image.depth == 1
    }
}

pub fn spell(language: Language, mut lookup: Lookup) -> Option<Spelling> {
    let picks_level = lookup.has(ImageOperands::Lod) || lookup.has(ImageOperands::Bias);
    let action = match lookup.action? {
        // Passes make a subpass input a texture, but for Vulkan's GLSL.
        Action::Read if lookup.image.dim == Dim::SubpassData && language != Language::Glsl => {
            lookup.image = Image {
                dim: Dim::D2,
                storage: false,
                ..lookup.image
            };
            Action::Fetch
        }
        Action::Gather | Action::Read | Action::Write if picks_level => return None,
        _ if lookup.is_sparse && matches!(language, Language::Msl | Language::Wgsl) => return None,
        Action::Sample | Action::Fetch if lookup.has_variable_offset() => return None,
        action => action,
    };
    language.pick::<fn(Action, &Lookup) -> Option<Spelling>>([
        glsl::spell,
        hlsl::spell,
        msl::spell,
        wgsl::spell,
    ])(action, &lookup)
}

/// The arguments that are present, with commas between them.
fn arguments(all: &[(bool, &str)]) -> String {
    super::joined(all, ", ")
}
