#version 460
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1, rgba8) readonly uniform image2D image;
void main() {
    int i;
    dFdx(1.0); // error
    texture(picture, vec3(0)); // error
    textureLodOffset(picture, vec2(0), 0.0, ivec2(i)); // error
    textureLodOffset(picture, vec2(0), 0.0, ivec2(8)); // error
    textureGather(picture, vec2(0), 4); // error
    imageStore(image, ivec2(0), vec4(0)); // error
    atomicAdd(i, 1); // error
    barrier(); // error
    subgroupElect(); // error
    gl_FragCoord; // error
    gl_VertexID; // error
    gl_VertexIndex = 0; // error
    gl_ClipDistance[8] = 0.0; // error
}
// ---- result
6:5: error [unavailable]: `dFdx(float)` is not available in the vertex stage
7:5: error [no-overload]: no overload matches `texture(sampler2D, vec3)`
8:45: error [not-constant]: this argument must be a constant expression
9:45: error [argument]: this argument must be from -8 to 7
10:37: error [argument]: this argument must be from 0 to 3
11:5: error [no-overload]: `imageStore(image2D, ivec2, vec4)` cannot write to a `readonly` image
12:15: error [argument]: this argument must be a buffer or shared variable
13:5: error [unavailable]: `barrier()` is not available in the vertex stage
14:5: error [unavailable]: `subgroupElect()` needs `#extension GL_KHR_shader_subgroup_basic : enable`
  2:1: write "#extension GL_KHR_shader_subgroup_basic : enable\n"
15:5: error [unavailable]: `gl_FragCoord` is not available in the vertex stage
16:5: error [unavailable]: `gl_VertexID` is not available for Vulkan
17:5: error [not-assignable]: cannot write to a shader input
18:5: error [array-size]: `gl_ClipDistance` has at most 8 elements
