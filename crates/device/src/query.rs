//! Queries: counts of samples, and timestamps.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

/// Nanoseconds since the first call.
pub fn timestamp() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

#[derive(Default)]
pub(crate) struct Query {
    pub value: AtomicU64,
    pub is_available: AtomicBool,
}

/// Clones are the same pool. A query that it lacks is never available.
#[derive(Clone)]
pub struct QueryPool(pub(crate) Arc<[Query]>);

/// How a result is written.
#[derive(Clone, Copy)]
pub struct QueryFormat {
    /// Those of one number: 4 or 8.
    pub bytes: usize,
    /// Whether a second number says that the first is available.
    pub with_availability: bool,
    /// Whether a number is written even if it is not available.
    pub is_partial: bool,
}

impl QueryPool {
    pub fn new(count: u32) -> QueryPool {
        QueryPool((0..count).map(|_| Query::default()).collect())
    }

    pub(crate) fn range(&self, range: Range<u32>) -> &[Query] {
        let end = self.0.len().min(range.end as usize);
        &self.0[end.min(range.start as usize)..end]
    }

    pub fn reset(&self, range: Range<u32>) {
        for query in self.range(range) {
            query.is_available.store(false, SeqCst);
            query.value.store(0, SeqCst);
        }
    }

    pub fn is_available(&self, index: u32) -> bool {
        let query = self.0.get(index as usize);
        query.is_some_and(|query| query.is_available.load(SeqCst))
    }

    /// Gives `put` each number of a result with its offset, and says whether the result is available.
    pub fn write(
        &self,
        index: u32,
        format: QueryFormat,
        mut put: impl FnMut(usize, &[u8]),
    ) -> bool {
        let is_available = self.is_available(index);
        if let Some(query) = self.0.get(index as usize)
            && (is_available || format.is_partial)
        {
            put(0, &query.value.load(SeqCst).to_le_bytes()[..format.bytes]);
        }
        if format.with_availability {
            put(
                format.bytes,
                &u64::from(is_available).to_le_bytes()[..format.bytes],
            );
        }
        is_available
    }
}
