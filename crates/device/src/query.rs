//! Queries: counts of samples, pipeline statistics and timestamps.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use glisten_base::set_bits;
use glisten_raster::Statistics;

/// Nanoseconds since the first call.
pub fn timestamp() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

#[derive(Default)]
pub(crate) struct Query {
    pub value: AtomicU64,
    /// These take the place of the value. The mask has a bit for each that is a part of the result.
    pub statistics: Option<Box<(u32, Statistics)>>,
    pub is_available: AtomicBool,
}

impl Query {
    fn numbers(&self) -> impl Iterator<Item = &AtomicU64> {
        let (mask, all) = match self.statistics.as_deref() {
            Some((mask, statistics)) => (*mask, &statistics.0[..]),
            None => (1, std::slice::from_ref(&self.value)),
        };
        set_bits(mask.into()).filter_map(|bit| all.get(bit))
    }
}

/// Clones are the same pool. A query that it lacks is never available.
#[derive(Clone)]
pub struct QueryPool(pub(crate) Arc<[Query]>);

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
    /// `statistics` has Vulkan's bits, and is `None` for occlusion queries and timestamps.
    pub fn new(count: u32, statistics: Option<u32>) -> QueryPool {
        let query = |_| Query {
            statistics: statistics.map(|mask| Box::new((mask, Statistics::default()))),
            ..Query::default()
        };
        QueryPool((0..count).map(query).collect())
    }

    pub(crate) fn range(&self, range: Range<u32>) -> &[Query] {
        let end = self.0.len().min(range.end as usize);
        &self.0[end.min(range.start as usize)..end]
    }

    pub fn reset(&self, range: Range<u32>) {
        for query in self.range(range) {
            query.is_available.store(false, SeqCst);
            for number in query.numbers() {
                number.store(0, SeqCst);
            }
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
        let mut offset = 0;
        for number in self
            .0
            .get(index as usize)
            .into_iter()
            .flat_map(Query::numbers)
        {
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
