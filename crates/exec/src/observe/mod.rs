//! Lets a debugger, or a count of coverage, watch the interpreter.
//!
//! An [`Observer`] puts `PROBE` instructions in each module before it is compiled, and a kernel that has any is
//! interpreted. Each run of a workgroup gets a [`Watcher`], which is told of each probe and may then look at the
//! [`Workgroup`] for as long as it likes.

mod identity;
mod workgroup;

use glisten_base::{Diagnostic, Sources};
use glisten_ir::{Module, Number, SmallVec};
pub use identity::{Identity, Naming};
pub(crate) use workgroup::Home;
pub use workgroup::{Variable, Workgroup};

pub trait Observer: std::fmt::Debug + Send + Sync {
    /// Turns a module's [marks](glisten_ir::marks) into probes. Whoever compiles a shader calls this first.
    fn adopt(&self, module: &mut Module, sources: &Sources);

    /// Whether variables must stay in memory, where a [`Workgroup`] can show them.
    fn reads_variables(&self) -> bool;

    fn watch(&self) -> Box<dyn Watcher + '_>;
}

pub trait Watcher {
    fn probe(&mut self, probe: &Probe, workgroup: &mut Workgroup);

    /// The sanitizer has just found a fault of this invocation.
    fn finding(&mut self, _finding: &Diagnostic, _invocation: usize, _workgroup: &mut Workgroup) {}
}

/// A `PROBE` instruction that some invocations have reached.
pub struct Probe<'p> {
    /// The observer's own numbers.
    pub program: u32,
    pub site: u32,
    /// In order.
    pub active: &'p [usize],
    /// The scalars of the values in an invocation. Narrow ones are bits in a `u32`.
    pub scalars: &'p dyn Fn(usize) -> SmallVec<[Number; 4]>,
    /// What the operand points to, if it is a pointer.
    pub(crate) pointee: Option<glisten_ir::layout::Placed>,
}

impl Probe<'_> {
    /// Where the probe's pointer leads in an invocation.
    pub fn variable(&self, invocation: usize) -> Option<Variable> {
        let pointer = (self.scalars)(invocation).first()?.bits;
        Some(Variable::behind(pointer, self.pointee?))
    }
}
