//! Command lists. Whatever a command needs to be worked out or stored is done as it is recorded.

use std::ops::Range;
use std::sync::Arc;

use glisten_base::Diagnostic;
use glisten_exec::image::ImageView;
use glisten_raster::Clear;

use crate::rays::{Indirection, RayPipeline, StructureCommand, Trace};
use crate::state::DynamicState;
use crate::transfer::Transfer;
use crate::{
    Attachments, ClearValue, ComputePipeline, DescriptorSet, Draw, DrawRange, Framebuffer,
    GraphicsPipeline, GraphicsProgram, MAX_FEEDBACK_BUFFERS, Memory, QueryFormat, QueryPool,
    ResolvePipeline, Signal, Texels,
};

pub(crate) enum Command {
    BindSet(u32, DescriptorSet),
    PushConstants(Vec<u8>),
    SetDynamicState(Box<DynamicState>),
    SetCondition(Option<Condition>),
    SetNote(String),
    Draw(GraphicsProgram, DrawRange),
    DrawIndirect(GraphicsProgram, Box<IndirectDraws>),
    DrawMeshes(GraphicsProgram, [u32; 3]),
    /// The counter of transform feedback, the bytes before the first vertex, and the stride.
    DrawCaptured(GraphicsProgram, DrawRange, Box<(Memory, u32, u32)>),
    Execute(Arc<CommandList>),
    /// The commands that a blit is made of. No condition holds for them, and no query counts them.
    Convert(Box<CommandList>),
    /// It waits for the draws before it.
    Ordered(Ordered),
}

pub(crate) enum Ordered {
    Barrier,
    SetAttachments(Box<Attachments>),
    /// The first workgroup's id, and the counts.
    Dispatch(ComputePipeline, [u32; 3], [u32; 3]),
    DispatchIndirect(ComputePipeline, Memory),
    Structure(Box<StructureCommand>),
    TraceRays(Arc<RayPipeline>, Box<(Trace, Indirection)>),
    Clear(Box<Clear>),
    ClearAttachment(usize, ClearValue, [Range<u32>; 3]),
    Resolve(ResolvePipeline, Box<[ImageView; 2]>),
    Transfer(Box<Transfer>),
    Set(Signal, u64),
    Wait(Signal, u64),
    ResetQueries(QueryPool, Range<u32>),
    /// The buffers, and the counters that say where to go on in them.
    BeginFeedback(Box<[FeedbackMemories; 2]>),
    EndFeedback(Box<FeedbackMemories>),
    /// The query, and its stream.
    BeginQuery(QueryPool, u32, u32),
    EndQuery(QueryPool, u32),
    WriteTimestamp(QueryPool, u32),
    /// The target comes with its stride.
    CopyQueries(QueryPool, Range<u32>, Box<(Memory, usize)>, QueryFormat),
}

/// One for each binding of transform feedback that is in use.
pub type FeedbackMemories = [Option<Memory>; MAX_FEEDBACK_BUFFERS];

/// Draws whose numbers lie in memory, as Vulkan lays them out for a draw with indices, without, or of meshes.
pub struct IndirectDraws {
    pub parameters: Memory,
    pub stride: usize,
    pub count: u32,
    /// A word that may make the count less.
    pub count_memory: Option<Memory>,
}

/// Draws, dispatches and clears of attachments run only if a word is not zero, or if it is.
pub struct Condition {
    pub word: Memory,
    pub is_inverted: bool,
}

/// Commands run one after another, and each sees all that those before it wrote. The exception is draws that follow
/// each other: their shaders overlap, though each sample is blended in order. A list starts with nothing bound.
#[derive(Default)]
pub struct CommandList {
    pub(crate) commands: Vec<Command>,
}

impl CommandList {
    pub(crate) fn ordered(&mut self, command: Ordered) {
        self.commands.push(Command::Ordered(command));
    }

    pub fn bind_set(&mut self, number: u32, set: &DescriptorSet) {
        self.commands.push(Command::BindSet(number, set.clone()));
    }

    /// Replaces all of them. Bytes past the end are zeros.
    pub fn push_constants(&mut self, bytes: &[u8]) {
        self.commands.push(Command::PushConstants(bytes.into()));
    }

    pub fn set_condition(&mut self, condition: Option<Condition>) {
        self.commands.push(Command::SetCondition(condition));
    }

    /// Adds a note to whatever the sanitizer finds in the commands that follow.
    pub fn set_note(&mut self, note: String) {
        self.commands.push(Command::SetNote(note));
    }

    /// Keeps the draws after it apart from those before it.
    pub fn barrier(&mut self) {
        self.ordered(Ordered::Barrier);
    }

    /// Runs another list, which inherits the attachments, the condition and the queries, and nothing else.
    pub fn execute(&mut self, list: &Arc<CommandList>) {
        self.commands.push(Command::Execute(list.clone()));
    }

    pub fn dispatch(&mut self, pipeline: &ComputePipeline, groups: [u32; 3]) {
        self.dispatch_from(pipeline, [0; 3], groups);
    }

    /// The ids of the workgroups start at `base`.
    pub fn dispatch_from(&mut self, pipeline: &ComputePipeline, base: [u32; 3], groups: [u32; 3]) {
        self.ordered(Ordered::Dispatch(pipeline.clone(), base, groups));
    }

    /// `groups` holds the three counts.
    pub fn dispatch_indirect(&mut self, pipeline: &ComputePipeline, groups: Memory) {
        self.ordered(Ordered::DispatchIndirect(pipeline.clone(), groups));
    }

    /// Starts a pass, or with the default ends one.
    pub fn set_attachments(&mut self, attachments: Attachments) {
        self.ordered(Ordered::SetAttachments(Box::new(attachments)));
    }

    pub fn set_framebuffer(&mut self, framebuffer: &Framebuffer) {
        self.set_attachments(framebuffer.attachments());
    }

    pub fn set_dynamic_state(&mut self, state: DynamicState) {
        self.commands
            .push(Command::SetDynamicState(Box::new(state)));
    }

    pub fn draw_range(&mut self, program: &GraphicsProgram, range: DrawRange) {
        self.commands.push(Command::Draw(program.clone(), range));
    }

    pub fn draw_indirect(&mut self, program: &GraphicsProgram, draws: IndirectDraws) {
        self.commands
            .push(Command::DrawIndirect(program.clone(), Box::new(draws)));
    }

    /// `groups` are those of the task shader, if the program has one.
    pub fn draw_meshes(&mut self, program: &GraphicsProgram, groups: [u32; 3]) {
        self.commands
            .push(Command::DrawMeshes(program.clone(), groups));
    }

    /// Draws as many vertices as lie between `start` and where a counter of transform feedback has got to.
    pub fn draw_captured(
        &mut self,
        program: &GraphicsProgram,
        range: DrawRange,
        counter: Memory,
        start: u32,
        stride: u32,
    ) {
        let source = Box::new((counter, start, stride));
        self.commands
            .push(Command::DrawCaptured(program.clone(), range, source));
    }

    /// A buffer is written from the offset that its counter holds, or without one, from its start.
    pub fn begin_feedback(&mut self, buffers: FeedbackMemories, counters: FeedbackMemories) {
        self.ordered(Ordered::BeginFeedback(Box::new([buffers, counters])));
    }

    pub fn end_feedback(&mut self, counters: FeedbackMemories) {
        self.ordered(Ordered::EndFeedback(Box::new(counters)));
    }

    /// Sets the dynamic state too.
    pub fn draw(&mut self, pipeline: &GraphicsPipeline, draw: Draw) {
        self.set_dynamic_state(pipeline.state.dynamic_part(&draw));
        if pipeline.program.draws_meshes() {
            self.draw_meshes(&pipeline.program, draw.groups);
        } else {
            self.draw_range(&pipeline.program, draw.range());
        }
    }

    /// Gives every texel in the first level of a view one value.
    pub fn clear(&mut self, view: &ImageView, value: ClearValue) -> Result<(), Diagnostic> {
        self.ordered(Ordered::Clear(Box::new(Clear::new(view, value)?)));
        Ok(())
    }

    /// Clears some columns, rows and layers of an attachment of the pass. Only for a colour does `position` count.
    pub fn clear_attachment(
        &mut self,
        position: usize,
        value: ClearValue,
        within: [Range<u32>; 3],
    ) {
        self.ordered(Ordered::ClearAttachment(position, value, within));
    }

    /// `to` has one texel for each pixel of `from`.
    pub fn resolve(&mut self, pipeline: &ResolvePipeline, from: &ImageView, to: &ImageView) {
        let views = Box::new([from.clone(), to.clone()]);
        self.ordered(Ordered::Resolve(pipeline.clone(), views));
    }

    pub(crate) fn transfer(&mut self, transfer: Transfer) {
        self.ordered(Ordered::Transfer(Box::new(transfer)));
    }

    /// As many bytes as both have.
    pub fn copy(&mut self, from: Memory, to: Memory) {
        self.transfer(Transfer::Copy(from, to));
    }

    /// As many whole words as it has.
    pub fn fill(&mut self, memory: Memory, word: u32) {
        self.transfer(Transfer::Fill(memory, word));
    }

    /// As many of the bytes as fit.
    pub fn write(&mut self, memory: Memory, bytes: &[u8]) {
        self.transfer(Transfer::Write(memory, bytes.into()));
    }

    /// The extent counts elements.
    pub fn copy_texels(
        &mut self,
        from: Texels,
        to: Texels,
        extent: [u32; 3],
    ) -> Result<(), String> {
        self.transfer(Transfer::copy_texels(from, to, extent)?);
        Ok(())
    }

    pub fn set_signal(&mut self, signal: &Signal, value: u64) {
        self.ordered(Ordered::Set(signal.clone(), value));
    }

    /// Until the signal has at least this value.
    pub fn wait(&mut self, signal: &Signal, value: u64) {
        self.ordered(Ordered::Wait(signal.clone(), value));
    }

    pub fn reset_queries(&mut self, pool: &QueryPool, range: Range<u32>) {
        self.ordered(Ordered::ResetQueries(pool.clone(), range));
    }

    /// In a pass with several views, this and a timestamp take one query for each view, of which the first has the
    /// result. Only a query of primitives has use for the stream.
    pub fn begin_query(&mut self, pool: &QueryPool, index: u32, stream: u32) {
        self.ordered(Ordered::BeginQuery(pool.clone(), index, stream));
    }

    pub fn end_query(&mut self, pool: &QueryPool, index: u32) {
        self.ordered(Ordered::EndQuery(pool.clone(), index));
    }

    pub fn write_timestamp(&mut self, pool: &QueryPool, index: u32) {
        self.ordered(Ordered::WriteTimestamp(pool.clone(), index));
    }

    pub fn copy_queries(
        &mut self,
        pool: &QueryPool,
        range: Range<u32>,
        to: Memory,
        stride: usize,
        format: QueryFormat,
    ) {
        self.ordered(Ordered::CopyQueries(
            pool.clone(),
            range,
            Box::new((to, stride)),
            format,
        ));
    }
}
