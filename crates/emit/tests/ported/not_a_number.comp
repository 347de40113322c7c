#version 450
// words: 1 1 0
layout(binding = 0) buffer Out { uint o[]; };
void main() {
    float n = uintBitsToFloat(o[9] | 0x7fc00000u);
    o[0] = uint(n != n);
    o[1] = uint(n != 1.0);
    o[2] = uint(n == n);
}
