// Radix-2 FFT of each 512 complex numbers in shared memory.
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer Signal { vec2 signal[]; };
shared vec2 tile[512];

void main() {
    uint i = gl_LocalInvocationID.x, base = gl_WorkGroupID.x * 512;
    tile[bitfieldReverse(i) >> 23] = signal[base + i];
    tile[bitfieldReverse(i + 256) >> 23] = signal[base + i + 256];
    for (uint half_ = 1; half_ < 512; half_ *= 2) {
        barrier();
        uint k = i % half_, low = (i / half_) * 2 * half_ + k;
        float angle = -3.14159265 * float(k) / float(half_);
        vec2 w = vec2(cos(angle), sin(angle)), a = tile[low], b = tile[low + half_];
        b = vec2(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        tile[low] = a + b;
        tile[low + half_] = a - b;
    }
    barrier();
    signal[base + i] = tile[i];
    signal[base + i + 256] = tile[i + 256];
}
