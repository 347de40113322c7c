//! Acceleration structures, ray queries and ray tracing pipelines.
//!
//! Shaders stay vectorized across invocations, but neighbouring rays soon part ways in a tree. So a kernel hands its
//! rays to the host, which walks each by itself and is vectorized across a node's eight children instead. The host's
//! arithmetic is plain IEEE without fused operations, so every CPU and back end finds the same hits in the same order.
//!
//! A structure lies in the program's memory, where anything may have overwritten it. Every read of one is checked,
//! and a walk visits no more nodes than the structure has.
//!
//! | Files | Job |
//! | --- | --- |
//! | `structure`, `copy` | The bytes of a structure; copying and serializing them |
//! | `geometry`, `tree`, `build` | Reading primitives, sorting them into a tree, and fitting its boxes |
//! | `ray`, `walk`, `slabs`, `triangle` | Finding what a ray hits |
//! | `request` | What kernels ask of the host, and the answers for ray queries |
//! | `stage`, `pipeline`, `trace` | Making a kernel of each shader of a pipeline, and calling one from another |

mod bounds;
mod build;
mod copy;
mod geometry;
mod pipeline;
pub(crate) mod ray;
pub(crate) mod request;
mod slabs;
pub(crate) mod stage;
mod structure;
pub(crate) mod trace;
mod tree;
mod triangle;
mod walk;

pub use build::build;
pub use copy::{Property, SERIAL_IDENTITY, copy, deserialize, property, serialize};
pub use geometry::{Geometry, InstanceDescription, Primitives, Range, Triangles};
pub(crate) use pipeline::Tracing;
pub use pipeline::{Group, HANDLE_BYTES, RayPipeline, RayShader, Table, Trace};
pub use ray::{flag, instance_flag};
pub use structure::Kind;
