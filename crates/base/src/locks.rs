//! Locks that outlive a panic.

use std::sync::{LockResult, PoisonError};

/// No lock of ours guards anything that a panic can leave half done.
pub fn unpoisoned<Guard>(result: LockResult<Guard>) -> Guard {
    result.unwrap_or_else(PoisonError::into_inner)
}
