#version 460
// options: ir
#extension GL_NV_geometry_shader_passthrough : require
layout(triangles) in;
layout(passthrough) in gl_PerVertex { vec4 gl_Position; };
void main() {}
// ---- result
struct $gl_PerVertex { gl_Position: f32x4 }
struct $gl_PerVertex.2 +Block { gl_Position: f32x4 +BuiltIn(Position) }
global @"": *Input $gl_PerVertex.2 kept +PassthroughNV
entry Geometry "main" @main interface(@"") +Triangles +Invocations(#1) +OutputTriangleStrip +OutputVertices(#3)

fn @main() {
}
