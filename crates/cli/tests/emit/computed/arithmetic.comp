#version 450
// Signs of remainders, matrix order, and the functions that some languages lack.
layout(binding = 0) buffer Data { int words[32]; float numbers[]; };

void main() {
    int a = -7 * words[0], b = words[1] + 1;
    words[8] = a / b;
    words[9] = a % b;
    ivec2 rests = ivec2(a, -a) % ivec2(-b, -b);
    words[10] = rests.x * 100 + rests.y;
    words[11] = a >> 1 ^ int(uint(a) >> 1);
    words[12] = findMSB(a) + 32 * findLSB(a) + 1024 * bitCount(a) + findMSB(0u * uint(b));
    words[13] = bitfieldExtract(a, 2, 5) + bitfieldInsert(a, b, 4, 8) + int(bitfieldReverse(uint(b)) >> 8);
    uint high, low, carry;
    umulExtended(uint(a), 0x9e3779b9u, high, low);
    words[14] = int(uaddCarry(high, low, carry) + carry);
    imulExtended(a, 123456789 * b, words[15], words[16]);
    vec4 v = vec4(words[2], -words[3], words[4], -words[5]) / 8.0;
    words[17] = int(packUnorm4x8(v) ^ packSnorm4x8(v) ^ packSnorm2x16(v.xy) ^ packHalf2x16(v.zw));
    bvec3 less = lessThan(v.xyz, v.yzw);
    ivec3 chosen = mix(ivec3(1, 2, 3), ivec3(words[6], 20, 30), less);
    words[18] = chosen.x + chosen.y + chosen.z + sign(a) + (-2147483647 - 1) / b;

    mat2x3 tall = mat2x3(v.xyz, v.wzy + 1.0);
    mat3x2 wide = outerProduct(v.xy, v.zwx) + mat3x2(2.0);
    mat2 square = wide * tall + mat2(5.0);
    vec2 product = square * v.xy + v.zw * inverse(square) + transpose(tall)[2];
    float whole;
    int exponent;
    numbers[0] = product.x;
    numbers[1] = product.y + determinant(square);
    numbers[2] = mod(v.y * 9.0, 2.0) + mod(v.x * 9.0, -2.0);
    numbers[3] = modf(v.y * 11.0, whole) + 10.0 * whole;
    numbers[4] = frexp(v.w * 100.0, exponent) + ldexp(v.x, exponent);
    numbers[5] = dot(unpackSnorm4x8(uint(a) * 77777u), unpackUnorm4x8(uint(a))) + unpackHalf2x16(0x3c00c000u + uint(b)).x;
}
