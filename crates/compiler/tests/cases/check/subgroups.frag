// vulkan1.1 vulkan1.1+subgroupSupportedStages=frag
#version 450
#extension GL_KHR_shader_subgroup_basic : require
void main() { gl_FragDepth = float(subgroupElect()); }
// ---- result
vulkan1.1: does not fit
vulkan1.1+subgroupSupportedStages=frag: fits
4: device-limit: the profile `vulkan1.1` has no subgroup operations in the fragment stage (subgroupSupportedStages)
