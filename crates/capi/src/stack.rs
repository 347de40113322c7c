//! Runs a compile on a deep stack, and its include callbacks on the caller's.
//!
//! A runtime such as the JVM checks that a callback is on the stack that it knows. So the compile is a coroutine, which
//! yields each `#include` and is resumed with the file.

use std::panic::{AssertUnwindSafe, catch_unwind};

use corosensei::stack::DefaultStack;
use corosensei::{CoroutineResult, ScopedCoroutine, Yielder};
use glisten_glsl::{Include, IncludeKind, Includer};

struct Request {
    name: String,
    kind: IncludeKind,
    from: String,
}

/// `None` starts the coroutine.
type Reply = Option<Result<Include, String>>;

struct Relay<'a>(&'a Yielder<Reply, Request>);

impl Includer for Relay<'_> {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<Include, String> {
        let request = Request {
            name: name.into(),
            kind,
            from: from.into(),
        };
        self.0.suspend(request).expect("each request is answered")
    }
}

/// Lets no panic out.
pub fn on_deep_stack<T>(
    includer: &dyn Includer,
    work: impl FnOnce(&dyn Includer) -> T,
) -> Result<T, String> {
    let stack =
        DefaultStack::new(glisten_compiler::STACK_BYTES).map_err(|error| error.to_string())?;
    let coroutine = ScopedCoroutine::with_stack(stack, |yielder: &Yielder<Reply, Request>, _| {
        catch_unwind(AssertUnwindSafe(|| work(&Relay(yielder))))
    });
    let result = coroutine.scope(|mut coroutine| {
        let mut reply = None;
        loop {
            match coroutine.resume(reply) {
                CoroutineResult::Yield(Request { name, kind, from }) => {
                    reply = Some(includer.include(&name, kind, &from));
                }
                CoroutineResult::Return(result) => return result,
            }
        }
    });
    result.map_err(|_| "glisten panicked; please report this".into())
}
