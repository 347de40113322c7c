//! Transform feedback: writes the vertices of primitives to buffers, in order.

use glisten_exec::memory::{Memory, Turn};

use crate::limits::MAX_FEEDBACK_BUFFERS;
use crate::share::Share;
use crate::{Call, Statistic};

/// The buffers of transform feedback while it is active.
pub type Feedback<'a> = [Option<FeedbackBuffer<'a>>; MAX_FEEDBACK_BUFFERS];

#[derive(Clone, Copy)]
pub struct FeedbackBuffer<'a> {
    pub memory: &'a Memory,
    /// Where the next vertex goes.
    pub offset: usize,
}

/// What a shader writes to one buffer.
#[derive(Clone, Default)]
pub struct CapturedBuffer {
    pub stream: usize,
    /// It holds all the captures.
    pub stride: usize,
    pub captures: Vec<Capture>,
}

#[derive(Clone, Copy)]
pub struct Capture {
    /// In a vertex's record.
    pub word: usize,
    /// In bytes, from where the vertex starts in the buffer.
    pub offset: usize,
}

/// A primitive is written to all the buffers of its stream, or if one is full, to none.
pub fn capture(call: &Call, turn: &Turn, share: &Share, feedback: &mut Feedback) {
    let declared = &call.pipeline.record.captured;
    for (stream, primitives) in share.streams.iter().enumerate() {
        let is_of_stream = |captured: &&CapturedBuffer| captured.stream == stream;
        let layouts = declared
            .each_ref()
            .map(|captured| captured.as_ref().filter(is_of_stream));
        let mut count = primitives.len();
        for pair in layouts.iter().zip(&*feedback) {
            if let (Some(layout), Some(buffer)) = pair {
                let room = buffer.memory.size().saturating_sub(buffer.offset);
                count = count.min(room / layout.stride / primitives.corners);
            }
        }
        let [written, needed] = Statistic::captured(stream);
        call.count(written, count as u64);
        call.count(needed, primitives.len() as u64);
        for pair in layouts.iter().zip(&mut *feedback) {
            let (Some(layout), Some(buffer)) = pair else {
                continue;
            };
            let bytes = turn.bytes(buffer.memory);
            for &vertex in &primitives.vertices[..count * primitives.corners] {
                let record = share.records.get(vertex);
                for capture in &layout.captures {
                    let word = record[capture.word].to_le_bytes();
                    bytes.write(buffer.offset + capture.offset, &word);
                }
                buffer.offset += layout.stride;
            }
        }
    }
}
