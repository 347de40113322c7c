#version 460
// options: ir
layout(triangles) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in float weights[];
float sized_by_use[];
void main() { sized_by_use[4] = weights.length(); }
// ---- result
global @weights: *Input [f32; 3u] kept +Location(#0)
global @sized_by_use: *Private [f32; 5u]
entry Geometry "main" @main interface(@weights) +Triangles +OutputPoints +OutputVertices(#1) +Invocations(#1)

fn @main() {
  %1: *Private f32 = AccessChain @sized_by_use, 4
  Store %1, 3.0
}
