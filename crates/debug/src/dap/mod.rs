//! The Debug Adapter Protocol: its messages, the ways that they travel, and the adapter that an editor starts.

pub mod adapter;
mod launch;
pub mod messages;
pub mod socket;
pub mod transport;
