#version 450
// words: 1 1 0 1 0
layout(binding = 0) buffer Out { uint o[]; };
void main() {
    double two = double(o[9] + 2u);
    o[0] = uint(abs(sqrt(two * 1e300lf) * 1e-150lf - 1.4142135623730951lf) < 1e-15lf);
    o[1] = uint(abs(inversesqrt(two * 1e-300lf) * 1e-150lf - 0.7071067811865476lf) < 1e-15lf);
    o[2] = uint(sqrt(two - 2.0lf));
    o[3] = uint(abs(length(dvec2(1.5e60lf, 2e60lf) * two) - 5e60lf) < 1e46lf);
    o[4] = uint(isinf(two * 1e100lf));
}
