//! What draws count for queries.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::limits::MAX_STREAMS;

/// One of the counters. The first thirteen have the numbers of their bits in Vulkan's pipeline statistics.
#[derive(Clone, Copy)]
pub struct Statistic(usize);

impl Statistic {
    pub const ASSEMBLED_VERTICES: Self = Self(0);
    pub const ASSEMBLED_PRIMITIVES: Self = Self(1);
    pub const VERTEX_INVOCATIONS: Self = Self(2);
    pub const GEOMETRY_INVOCATIONS: Self = Self(3);
    pub const GEOMETRY_PRIMITIVES: Self = Self(4);
    pub const CLIPPING_INVOCATIONS: Self = Self(5);
    pub const CLIPPING_PRIMITIVES: Self = Self(6);
    /// With those that are left out because a later fragment hides them.
    pub const FRAGMENT_INVOCATIONS: Self = Self(7);
    pub const CONTROL_PATCHES: Self = Self(8);
    pub const EVALUATION_INVOCATIONS: Self = Self(9);
    pub const COMPUTE_INVOCATIONS: Self = Self(10);
    pub const TASK_INVOCATIONS: Self = Self(11);
    pub const MESH_INVOCATIONS: Self = Self(12);
    /// Those that pass all tests.
    pub const SAMPLES: Self = Self(13);
    const OF_STREAMS: usize = 14;
    const COUNT: usize = Self::OF_STREAMS + 3 * MAX_STREAMS;

    /// Those of a mask of Vulkan's pipeline statistics.
    pub fn of_mask(mask: u32) -> impl Iterator<Item = Statistic> {
        let bits = glisten_base::set_bits(mask.into());
        bits.filter(|&bit| bit < Self::SAMPLES.0).map(Statistic)
    }

    /// The primitives that leave the last stage before the rasterizer.
    pub fn generated(stream: usize) -> Statistic {
        Statistic(Self::OF_STREAMS + stream % MAX_STREAMS)
    }

    /// The primitives that transform feedback writes, and those that it would write if there were room.
    pub fn captured(stream: usize) -> [Statistic; 2] {
        [1, 2].map(|kind| Statistic(Self::generated(stream).0 + kind * MAX_STREAMS))
    }
}

/// Running totals. A query's result is how much one of them grows.
#[derive(Default)]
pub struct Statistics([AtomicU64; Statistic::COUNT]);

impl Statistics {
    pub fn add(&self, statistic: Statistic, count: u64) {
        self.0[statistic.0].fetch_add(count, Relaxed);
    }

    pub fn get(&self, statistic: Statistic) -> u64 {
        self.0[statistic.0].load(Relaxed)
    }
}
