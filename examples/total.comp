#version 450
#extension GL_GLISTEN_capabilities : require
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_basic : enable

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint total; uint values[]; };

void accumulate(uint value) {
    __target_switch {
    case subgroup_arithmetic:
        uint sum = subgroupAdd(value);
        if (subgroupElect()) atomicAdd(total, sum);
    default:
        atomicAdd(total, value);
    }
}

uint weigh(uint value) {
    return uint(double(value) * 0.1lf);
}

void main() {
    accumulate(weigh(values[gl_GlobalInvocationID.x]));
}
