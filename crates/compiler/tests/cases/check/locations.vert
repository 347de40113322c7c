// vulkan1.0 wgsl sm_6_0 wgsl+maxInterStageShaderVariables=17
#version 450
layout(location = 12) in mat4 last_that_fits;
layout(location = 14) out vec4 beyond[3];
void main() { beyond[2] = last_that_fits[3]; gl_Position = vec4(0); }
