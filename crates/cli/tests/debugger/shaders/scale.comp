#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { float data[]; };
float scale(vec2 v, int times) {
    float sum = 0.0;
    for (int i = 0; i < times; i++) {
        sum += v.y;
    }
    return sum + v.x;
}
void main() {
    uint id = gl_GlobalInvocationID.x;
    vec2 v = vec2(id, 0.5);
    data[id] = scale(v, int(id));
    data[id] *= 2.0;
}
