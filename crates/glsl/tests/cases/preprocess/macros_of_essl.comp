#version 310 es
// options: preprocess
GL_ES GL_EXT_multiview GL_OES_gpu_shader5
GL_EXT_ray_tracing GL_KHR_shader_subgroup_basic GL_ARB_gpu_shader5 GL_EXT_nontemporal_keyword
// ---- result
#version 310 es
1 1 1
GL_EXT_ray_tracing GL_KHR_shader_subgroup_basic GL_ARB_gpu_shader5 GL_EXT_nontemporal_keyword
