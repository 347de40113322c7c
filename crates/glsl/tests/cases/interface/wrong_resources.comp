#version 460
uniform float loose; // error
uniform sampler2D unbound; // error
layout(binding = 0) uniform Opaque { sampler2D s; }; // error
layout(binding = 1) uniform Misaligned { layout(offset = 2) vec4 v; }; // error
layout(binding = 2) uniform Overlap { vec4 a; layout(offset = 4) float b; }; // error
layout(binding = 3, std430) uniform Packed { float c; }; // error
layout(push_constant, binding = 4) uniform Push { float d; }; // error
layout(binding = 5, rgba8) uniform uimage2D mismatched; // error
layout(binding = 6) uniform image2D formatless; // error
layout(binding = 7, size1x32) uniform uimage2D sized;
layout(bindng = 8) uniform sampler2D misspelled; // error
layout(local_size_x = 2000) in; // error
shared int initialized = 1; // error
void main() { sampler2D local; } // error
// ---- result
2:15: error [declaration]: for Vulkan, a uniform that is not opaque must be in a block
3:19: error [numbering]: this resource needs `layout(binding = ...)`
4:48: error [opaque-type]: a block cannot hold an opaque type
5:66: error [layout]: the offset must be a multiple of 16
6:72: error [layout]: this member overlaps an earlier one
7:37: error [unavailable]: `std430` for uniform blocks needs `#extension GL_EXT_scalar_block_layout : enable`
  2:1: write "#extension GL_EXT_scalar_block_layout : enable\n"
8:44: error [layout]: a `push_constant` block has no set or binding
9:45: error [layout]: `rgba8` is not a format for this type of image
10:37: error [unavailable]: an image that has no format and is not `writeonly` needs `#extension GL_ARB_bindless_texture : enable` or `#extension GL_EXT_shader_image_load_formatted : enable`
  2:1: write "#extension GL_ARB_bindless_texture : enable\n"
12:8: error [layout]: there is no layout qualifier `bindng`
  12:8: write "binding"
13:8: error [layout]: `local_size_x` must be at most 1024
14:12: error [declaration]: this variable cannot have an initializer
15:25: error [opaque-type]: a variable of an opaque type must be a uniform or a parameter
