//! The threads that shaders run on.

use std::sync::Mutex;

use glisten_base::unpoisoned;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// With the process that made it. A child of `fork`, as `multiprocessing` makes them, has none of its parent's threads,
/// so it would wait for ever on rayon's global pool.
static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);

/// Does the work on this process's pool, without the GIL.
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = pool()?;
    Ok(py.detach(|| pool.install(work)))
}

fn pool() -> PyResult<&'static ThreadPool> {
    let process = std::process::id();
    let mut known = unpoisoned(POOL.lock());
    if let Some((owner, pool)) = *known
        && owner == process
    {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new()
        .stack_size(glisten_compiler::STACK_BYTES)
        .build()
        .map_err(|error| PyOSError::new_err(format!("cannot start threads: {error}")))?;
    let pool = &*Box::leak(Box::new(pool));
    *known = Some((process, pool));
    Ok(pool)
}
