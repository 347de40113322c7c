#version 460
// options: glslang-limits
#define HOLDS(condition) { int holds[(condition) ? 1 : -1]; }
void main() { HOLDS(gl_MaxDrawBuffers == 32 && gl_MaxVertexAttribs == 64) }
// ---- result
