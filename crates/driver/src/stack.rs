//! Room for the recursion that deeply nested shaders need.

/// Enough for the deepest nesting that the front ends accept. Untouched pages cost nothing.
pub const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread whose stack is [`STACK_BYTES`] long.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
