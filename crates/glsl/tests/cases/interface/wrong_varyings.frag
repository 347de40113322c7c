#version 460
in float unplaced; // error
layout(location = 0) in int interpolated; // error
layout(location = 1) in bool truth; // error
layout(location = 2) in mat2 wide;
layout(location = 3) in float overlapping; // error
layout(location = 4, component = 2) in vec2 upper;
layout(location = 4, component = 0) in vec2 lower;
layout(location = 5, component = 2) in vec3 spilling; // error
layout(location = 0) out mat2 matrix; // error
layout(location = 2) flat out vec4 flattened; // error
void main() { upper = vec2(0); } // error
// ---- result
2:10: error [numbering]: for SPIR-V, an input or output needs a location
3:29: error [qualifier]: this must be `flat`, since its type cannot be interpolated
4:30: error [declaration]: `truth` cannot be an input or output, being of type `bool`
6:31: error [numbering]: location 3 is already in use
9:45: error [layout]: this runs past the location's four components
10:31: error [declaration]: a fragment output cannot have this type
11:36: error [qualifier]: a fragment output cannot be `flat`
12:15: error [not-assignable]: cannot write to a shader input
