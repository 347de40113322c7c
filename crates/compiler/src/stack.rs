//! Room for the recursion that deeply nested shaders need.

/// Enough for the deepest nesting that the front ends accept. Untouched pages cost nothing.
pub const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a stack that is [`STACK_BYTES`] long. Staying on the thread is cheap, and lets a worker of
/// rayon's go on taking the jobs that `work` waits for.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    // WebAssembly has one stack, whose size is the linker's to choose.
    #[cfg(target_family = "wasm")]
    return Ok(work());
    #[cfg(not(any(target_family = "wasm", all(windows, target_arch = "aarch64"))))]
    return Ok(corosensei::on_stack(
        corosensei::stack::DefaultStack::new(STACK_BYTES)?,
        work,
    ));
    #[cfg(all(windows, target_arch = "aarch64"))]
    on_deep_thread(work)
}

/// Runs `work` on a new thread with such a stack, for code that asks the thread how much of it is left.
pub fn on_deep_thread<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work)?;
        Ok(thread
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
