#version 460
layout(location = 0) out vec3 normal;
layout(binding = 0) uniform U { float a; };
void main() {}
// ---- file next.frag
#version 460
layout(location = 0) in vec2 normal; // error
layout(binding = 0) uniform U { int a; }; // error
void main() {}
// ---- result
2:30: error [interface-mismatch]: `normal` is declared elsewhere with the type `vec3`, not `vec2`
3:29: error [interface-mismatch]: `U` is declared elsewhere with the type `float`, not `int` for `a`
