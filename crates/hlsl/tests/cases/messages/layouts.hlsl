// options: cs_6_0
cbuffer Overlapping {
    float4 whole : packoffset(c0);
    float part : packoffset(c0.z); // error
    int2x2 columns; // error
    row_major int2x2 rows;
}
Texture2D image : register(u0); // error
int16_t narrow; // error
[numthreads(1, 1, 1)] void main() {}
// ---- result
4: error[layout]: `part` overlaps `whole`
5: error[unsupported]: a matrix of integers or bools in a buffer must be `row_major`
8: error[layout]: this resource takes a register that starts with `t`
9: error[unavailable]: `int16_t` needs `-enable-16bit-types`
