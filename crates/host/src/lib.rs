//! What a program does around a shader: it binds resources by name, gives and reads values with their
//! declared types, and converts arrays and pictures. Internal to glisten: not a stable API.
//!
//! An [`Interface`] has the names and types that some modules declare. [`Resources`] holds what is bound to those, and
//! dispatches. [`call`] evaluates an expression, [`map`] applies a function to arrays, and [`draw`] renders a picture.
//!
//! This crate touches no file, and knows nothing of how the device runs a shader.

mod array;
mod block;
pub mod call;
pub mod draw;
mod images;
mod import;
mod interface;
mod levels;
pub mod map;
pub mod npy;
mod pixels;
mod records;
mod resources;
mod settings;
mod text;

pub use array::Array;
pub use interface::Interface;
pub use pixels::to_picture;
pub use records::Records;
pub use resources::{Contents, Form, Loan, Resources, Sharing, Snapshot};
pub use settings::{ImageSettings, parse_sampler, parse_size};

/// An error is a sentence for the person who named or supplied the data.
pub type Result<T = ()> = std::result::Result<T, String>;
