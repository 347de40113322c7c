#version 460
layout(points) in;
void main() {} // error
// ---- result
3:6: error [link]: the geometry stage needs a layout with an output primitive
3:6: error [link]: the geometry stage needs a layout with `max_vertices`
