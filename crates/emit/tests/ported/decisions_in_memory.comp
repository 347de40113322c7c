#version 450
// words: 7 7 7 7
layout(binding = 0) buffer Out { uint o[]; };
layout(local_size_x = 4) in;
shared uint sum;
shared bool done;
uint mode;
void add(uint value) {
    barrier();
    if (gl_LocalInvocationIndex != 0u) return;
    sum += value;
    done = sum >= 6u;
}
void main() {
    mode = o[100];
    if (gl_LocalInvocationIndex == 0u) sum = 0u;
    do {
        add(2u);
        barrier();
    } while (!done);
    switch (mode) {
    case 0u: add(1u);
    case 1u: barrier(); break;
    default: return;
    }
    if (o[101] != 0u) return;
    memoryBarrierShared();
    o[gl_LocalInvocationIndex] = sum;
}
