//! The debugger and coverage. Internal to glisten: not a stable API.
//!
//! Both are [observers](glisten_device::observe) of the interpreter. Each turns the marks of a module into probes at
//! numbered *sites*, and keeps a *program* that says what each site is in the source.
//!
//! A [`Debugger`] lives in the process that runs the shaders, and serves the Debug Adapter Protocol on a socket.
//! [`serve_stdio`] is the adapter that an editor starts: it launches or finds that process, and passes messages on.
//!
//! This crate knows no front end, and not what made a shader run.

mod coverage;
mod dap;
mod debugger;
mod expression;
mod instrument;
mod program;
mod stack;
mod variables;

pub use coverage::Coverage;
pub use dap::adapter::serve_stdio;
pub use debugger::Debugger;
