use glisten_base::*;
use crate::script::*;
pub struct Kernel;
pub fn compile(mut m: glisten_ir::Module, _: &Pipeline, _: &Attachment, _: &super::Options) -> Result<Kernel, Diagnostic> {
 if let Some(p) = glisten_ir::validate(&m).first() { return Err(Diagnostic::error(Span::NONE, p)) }
 glisten_ir::passes::optimize(&mut m);
 if let Some(p) = glisten_ir::validate(&m).first() { return Err(Diagnostic::error(Span::NONE, format!("OPT {p}"))) }
 Ok(Kernel) }
pub fn dispatch(_: &Kernel, _: &Pipeline, _: [u32;3], _: &mut Arena<BufferId, Buffer>) -> Result<(), Diagnostic> { Ok(()) }
