//! Queries: counts of samples and primitives, pipeline statistics and timestamps.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use glisten_ir::SmallVec;
use glisten_raster::Statistic;

/// Nanoseconds since the first call.
pub fn timestamp() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

#[derive(Clone, Copy)]
pub enum QueryKind {
    /// One number that a command writes, such as a timestamp.
    Written,
    /// The samples that pass all tests.
    Samples,
    /// With Vulkan's bits.
    Statistics(u32),
    /// The primitives of a stream that leave the last stage before the rasterizer.
    Generated,
    /// Those that transform feedback writes, and those that it would write if there were room.
    Captured,
}

impl QueryKind {
    /// What each number of a result counts.
    pub(crate) fn statistics(self, stream: u32) -> SmallVec<[Statistic; 16]> {
        match self {
            QueryKind::Written => SmallVec::new(),
            QueryKind::Samples => SmallVec::from_slice(&[Statistic::SAMPLES]),
            QueryKind::Statistics(mask) => Statistic::of_mask(mask).collect(),
            QueryKind::Generated => SmallVec::from_slice(&[Statistic::generated(stream as usize)]),
            QueryKind::Captured => SmallVec::from_slice(&Statistic::captured(stream as usize)),
        }
    }
}

struct Query {
    numbers: Box<[AtomicU64]>,
    is_available: AtomicBool,
}

/// Clones are the same pool. A query that it lacks is never available.
#[derive(Clone)]
pub struct QueryPool {
    pub(crate) kind: QueryKind,
    queries: Arc<[Query]>,
}

/// How a result is written.
#[derive(Clone, Copy)]
pub struct QueryFormat {
    /// Those of one number: 4 or 8.
    pub bytes: usize,
    /// Whether a last number says that the others are available.
    pub with_availability: bool,
    /// Whether a number is written even if it is not available.
    pub is_partial: bool,
}

impl QueryPool {
    pub fn new(count: u32, kind: QueryKind) -> QueryPool {
        let length = match kind {
            QueryKind::Written => 1,
            _ => kind.statistics(0).len(),
        };
        let query = |_| Query {
            numbers: (0..length).map(|_| AtomicU64::new(0)).collect(),
            is_available: AtomicBool::new(false),
        };
        QueryPool {
            kind,
            queries: (0..count).map(query).collect(),
        }
    }

    pub(crate) fn is_same(&self, other: &QueryPool) -> bool {
        Arc::ptr_eq(&self.queries, &other.queries)
    }

    pub fn reset(&self, range: Range<u32>) {
        let queries = self.queries.iter().skip(range.start as usize);
        for query in queries.take(range.len()) {
            query.is_available.store(false, SeqCst);
            for number in &query.numbers {
                number.store(0, SeqCst);
            }
        }
    }

    /// Makes a result available. The numbers that are not given are zero.
    pub fn complete(&self, index: u32, given: &[u64]) {
        if let Some(query) = self.queries.get(index as usize) {
            for (position, number) in query.numbers.iter().enumerate() {
                number.store(given.get(position).copied().unwrap_or(0), SeqCst);
            }
            query.is_available.store(true, SeqCst);
        }
    }

    pub fn is_available(&self, index: u32) -> bool {
        let query = self.queries.get(index as usize);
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
        let mut offset = 0;
        let query = self.queries.get(index as usize);
        for number in query.into_iter().flat_map(|query| &query.numbers) {
            if is_available || format.is_partial {
                put(offset, &number.load(SeqCst).to_le_bytes()[..format.bytes]);
            }
            offset += format.bytes;
        }
        if format.with_availability {
            put(
                offset,
                &u64::from(is_available).to_le_bytes()[..format.bytes],
            );
        }
        is_available
    }
}
