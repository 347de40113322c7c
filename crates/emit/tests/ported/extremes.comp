#version 450
// words: 69 100 100 69
layout(binding = 0) buffer Out { uint o[]; };
void main() {
    float one = float(o[9] + 1u);
    o[0] = uint(asinh(one * 1e10) * 2.92);
    o[1] = uint(asinh(one * 1e-3) * 1.005e5);
    o[2] = uint(atanh(one * 1e-3) * 1.005e5);
    o[3] = uint(acosh(one * 1e10) * 2.92);
}
