#version 460
#define HOLDS(condition) { int holds[(condition) ? 1 : -1]; }
struct Pair { int a; vec2 b; };
const Pair PAIR = Pair(3, vec2(1, 2));
const int TABLE[] = int[](4, 5, 6);
void main() {
    HOLDS(7 / 2 == 3 && 7 % 4 == 3 && -7 >> 1 == -4)
    HOLDS(0xffffffffu + 2u == 1u && 017 == 15 && ~0 == -1)
    HOLDS(1 + 2 * 3 == 7 && (1 | 2 ^ 3 & 4) == 3 && (true ^^ false))
    HOLDS(PAIR.b.yx == vec2(2, 1) && PAIR != Pair(3, vec2(1)))
    HOLDS(TABLE[1] == 5 && TABLE.length() == 3 && mat2x3(1).length() == 2)
    HOLDS(mat2(1, 2, 3, 4) * vec2(1, 1) == vec2(4, 6) && vec2(1, 1) * mat2(1, 2, 3, 4) == vec2(3, 7))
    HOLDS(mat3(mat2(2))[2] == vec3(0, 0, 1) && ivec4(mat2(1.5)) == ivec4(1, 0, 0, 1))
    HOLDS(int(-1.9) == -1 && uint(true) == 1u && bool(0.5))
    HOLDS(max(2, 3) == 3 && clamp(5.0, 0.0, 1.0) == 1.0 && dot(vec2(1, 2), vec2(3, 4)) == 11.0)
    HOLDS(floatBitsToUint(0.1) == 0x3dcccccdu && isinf(1e39) && findMSB(8) == 3)
}
// ---- result
