#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_structured_descriptor_heap : require
uint writable;
layout(heap_offset = writable) resourceheap A { uint a; }; // error
layout(heap_offset = 1.0) resourceheap B { uint b; }; // error
samplerheap C { texture2D c; }; // error
layout(descriptor_heap) uniform sampler2D combined[]; // error
void main() { a = 1u; } // error
// ---- result
5:22: error [layout]: `heap_offset` must be made of constants and of variables that the shader cannot write
6:22: error [type-mismatch]: `heap_offset` must be an integer
7:27: error [declaration]: this heap cannot hold this type
8:43: error [declaration]: a descriptor heap holds textures and samplers apart
9:15: error [not-assignable]: cannot write to this part of a descriptor heap
