#version 460
#define HOLDS(condition) { int holds[(condition) ? 1 : -1]; }
void main() { HOLDS(gl_MaxDrawBuffers == 8 && gl_MaxVertexAttribs == 16) }
// ---- result
