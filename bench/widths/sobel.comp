// The gradient of an image of bytes.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Source { uint8_t source[]; };
layout(binding = 1) writeonly buffer Target { uint8_t target[]; };
layout(push_constant) uniform Params { uint width; };

int16_t at(uint x, uint y) {
    return int16_t(source[(gl_GlobalInvocationID.y + y) * (width + 2) + gl_GlobalInvocationID.x + x]);
}

void main() {
    int16_t across = at(2, 0) + 2s * at(2, 1) + at(2, 2) - at(0, 0) - 2s * at(0, 1) - at(0, 2);
    int16_t down = at(0, 2) + 2s * at(1, 2) + at(2, 2) - at(0, 0) - 2s * at(1, 0) - at(2, 0);
    target[gl_GlobalInvocationID.y * width + gl_GlobalInvocationID.x] = uint8_t(min(abs(across) + abs(down), 255s));
}
