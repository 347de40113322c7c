// vulkan1.0 wgsl sm_6_0 wgsl+maxInterStageShaderVariables=17
#version 450
layout(location = 12) in mat4 last_that_fits;
layout(location = 14) out vec4 beyond[3];
void main() { beyond[2] = last_that_fits[3]; gl_Position = vec4(0); }
// ---- result
vulkan1.0: does not fit
wgsl: does not fit
sm_6_0: fits
wgsl+maxInterStageShaderVariables=17: fits
4: device-limit: `beyond` reaches location 16, but maxVertexOutputComponents is 64 in the profile `vulkan1.0`
4: device-limit: `beyond` reaches location 16, but maxInterStageShaderVariables is 16 in the profile `wgsl`
