#version 460
// options: preprocess
#define TWICE(x) ((x) + (x))
#define JOIN(a, b) a ## b
#define SELF SELF + 1
#define CALL TWICE
#define NOTHING
TWICE(TWICE(1)) JOIN(na, me) JOIN(, 2) SELF CALL(3) CALL - NOTHING-
__LINE__ __VERSION__ VULKAN GL_COMPUTE_SHADER
#undef SELF
SELF con\
tinued
// ---- result
#version 460
((((1) + (1))) + (((1) + (1)))) name 2 SELF + 1 ((3) + (3)) TWICE - -
9 460 100 1
SELF continued
