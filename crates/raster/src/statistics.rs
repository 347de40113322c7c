//! Pipeline statistics.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Each has the number of its bit in Vulkan. Those that are missing belong to stages that do not run here.
#[derive(Clone, Copy)]
pub enum Statistic {
    AssembledVertices = 0,
    AssembledPrimitives = 1,
    VertexInvocations = 2,
    ClippingInvocations = 5,
    ClippingPrimitives = 6,
    /// With those that are left out because a later fragment hides them.
    FragmentInvocations = 7,
    ComputeInvocations = 10,
}

#[derive(Default)]
pub struct Statistics(pub [AtomicU64; 11]);

impl Statistics {
    pub fn add(&self, statistic: Statistic, count: u64) {
        self.0[statistic as usize].fetch_add(count, Relaxed);
    }
}
