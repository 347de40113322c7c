// vulkan1.2 wgsl glsl_450 sm_6_0
#version 450
layout(binding = 0) buffer A { float v; } a;
layout(binding = 1) buffer B { float v; } b;
layout(binding = 2) buffer C { float v; } c;
layout(binding = 3) buffer D { float v; } d;
layout(binding = 4) buffer Unused { float v; } unused;
layout(set = 4, binding = 0) buffer E { float v; } e;
void main() { a.v = b.v + c.v + d.v + e.v; }
// ---- result
vulkan1.2: does not fit
wgsl: does not fit
glsl_450: fits
sm_6_0: fits
8: device-limit: `e` is in set 4, but maxBoundDescriptorSets is 4 in the profile `vulkan1.2`
8: device-limit: `e` brings the stage to 5 descriptors, but maxPerStageDescriptorStorageBuffers is 4 in the profile `vulkan1.2`
8: device-limit: `e` is in set 4, but maxBindGroups is 4 in the profile `wgsl`
