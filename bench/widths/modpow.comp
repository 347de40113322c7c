// Powers modulo a number of 32 bits, by repeated squaring in 64.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Numbers { uint numbers[]; };

void main() {
    uint modulus = numbers[gl_GlobalInvocationID.x] | 3;
    uint64_t base = 7, power = 1;
    for (uint exponent = modulus - 1; exponent != 0; exponent >>= 1) {
        if ((exponent & 1) != 0) power = power * base % modulus;
        base = base * base % modulus;
    }
    numbers[gl_GlobalInvocationID.x] = uint(power);
}
