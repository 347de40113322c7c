// vulkan1.3 vulkan1.4 wgsl essl_310 sm_6_0 metal spirv_1_0 vulkan1.3+maxComputeWorkGroupInvocations=256
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
void main() {}
// ---- result
vulkan1.3: does not fit
vulkan1.4: fits
wgsl: fits
essl_310: does not fit
sm_6_0: fits
metal: fits
spirv_1_0: fits
vulkan1.3+maxComputeWorkGroupInvocations=256: fits
3: device-limit: the workgroup has 256 invocations, but maxComputeWorkGroupInvocations is 128 in the profile `vulkan1.3`
3: device-limit: the workgroup has 256 invocations, but MAX_COMPUTE_WORK_GROUP_INVOCATIONS is 128 in the profile `essl_310`
