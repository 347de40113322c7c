//! Shader stages, and sets of them.

use glisten_grammar::ExecutionModel;

use crate::Term;

macro_rules! stages {
    ($($stage:ident $name:ident $suffix:literal $model:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Stage { $($stage),* }

        impl Stage {
            pub const ALL: &[Stage] = &[$(Stage::$stage),*];

            /// The stage's name as an atom.
            pub fn name(self) -> &'static str {
                [$(stringify!($name)),*][self as usize]
            }

            /// The file name extension that stands for the stage.
            pub fn suffix(self) -> &'static str {
                [$($suffix),*][self as usize]
            }

            pub fn model(self) -> ExecutionModel {
                [$(ExecutionModel::$model),*][self as usize]
            }
        }

        impl Term {
            $(pub const $name: Term = Term::Stages(Stages::$stage);)*
        }

        impl Stages {
            $(pub const $stage: Stages = Stages::of(Stage::$stage);)*
        }
    };
}

stages! {
    Vertex vertex "vert" Vertex;
    TessControl tess_control "tesc" TessellationControl;
    TessEvaluation tess_evaluation "tese" TessellationEvaluation;
    Geometry geometry "geom" Geometry;
    Task task "task" TaskEXT;
    Mesh mesh "mesh" MeshEXT;
    Fragment fragment "frag" Fragment;
    Compute compute "comp" GLCompute;
    Raygen raygen "rgen" RayGenerationKHR;
    Intersection intersection "rint" IntersectionKHR;
    AnyHit any_hit "rahit" AnyHitKHR;
    ClosestHit closest_hit "rchit" ClosestHitKHR;
    Miss miss "rmiss" MissKHR;
    Callable callable "rcall" CallableKHR;
}

impl Stage {
    pub fn from_suffix(suffix: &str) -> Option<Stage> {
        Self::ALL
            .iter()
            .copied()
            .find(|stage| stage.suffix() == suffix)
    }

    /// The stage that a name such as `sky.frag` or `sky.frag.glsl` tells.
    pub fn from_file_name(name: &str) -> Option<Stage> {
        Stage::from_suffix(
            name.strip_suffix(".glsl")
                .unwrap_or(name)
                .rsplit_once('.')?
                .1,
        )
    }

    /// A suffix, or a name as `-fshader-stage` and `#pragma shader_stage` spell it.
    pub fn from_word(word: &str) -> Option<Stage> {
        let long = |stage: &Stage| match stage {
            Stage::TessEvaluation => word == "tesseval",
            Stage::Intersection => word == "intersect",
            Stage::ClosestHit => word == "closest",
            _ => stage
                .name()
                .bytes()
                .filter(|&byte| byte != b'_')
                .eq(word.bytes()),
        };
        Stage::from_suffix(word).or_else(|| Self::ALL.iter().copied().find(long))
    }

    pub fn from_model(model: ExecutionModel) -> Option<Stage> {
        match model {
            ExecutionModel::TaskNV => Some(Stage::Task),
            ExecutionModel::MeshNV => Some(Stage::Mesh),
            _ => Self::ALL
                .iter()
                .copied()
                .find(|stage| stage.model() == model),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stages(u16);

impl Stages {
    pub const NONE: Stages = Stages(0);
    pub const ALL: Stages = Stages((1 << Stage::ALL.len()) - 1);
    /// The stages that run in workgroups.
    pub const WORKGROUP: Stages = Stages::Compute.or(Stages::Task).or(Stages::Mesh);

    /// The stages of the vertex pipeline.
    pub const BEFORE_RASTERIZER: Stages = Stages::Vertex
        .or(Stages::TessControl)
        .or(Stages::TessEvaluation)
        .or(Stages::Geometry);

    pub const fn of(stage: Stage) -> Stages {
        Stages(1 << stage as u16)
    }

    pub const fn or(self, other: Stages) -> Stages {
        Stages(self.0 | other.0)
    }

    pub const fn and(self, other: Stages) -> Stages {
        Stages(self.0 & other.0)
    }

    pub const fn without(self, other: Stages) -> Stages {
        Stages(self.0 & !other.0)
    }

    pub const fn contains(self, stage: Stage) -> bool {
        self.0 & Stages::of(stage).0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Stage> {
        Stage::ALL
            .iter()
            .copied()
            .filter(move |&stage| self.contains(stage))
    }
}
