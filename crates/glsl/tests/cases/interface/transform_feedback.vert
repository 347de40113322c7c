#version 460
// options: ir
layout(xfb_buffer = 1, xfb_offset = 0, location = 0) out Captured { float a; double b; };
void main() {}
// ---- result
struct $Captured { a: f32, b: f64 }
struct $Captured.2 +Block { a: f32 +Offset(#0), b: f64 +Offset(#8) }
global @"": *Output $Captured.2 kept +Location(#0) +XfbBuffer(#1) +XfbStride(#16)
entry Vertex "main" @main interface(@"") +Xfb

fn @main() {
}
