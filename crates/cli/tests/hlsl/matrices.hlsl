// flags: -fvk-use-dx-layout
cbuffer Rows : register(b2) { int first; row_major int2x3 grid; bool2 flags; int1x2 line1; }

[numthreads(1, 1, 1)] void main() {
    float3x2 m = { 1, 2, 3, 4, 5, numbers[6] };
    EXPECT(mul(m, float2(1, 10)).z, 65);
    EXPECT(mul(float3(1, 10, 100), m).y, 642);
    EXPECT(mul(transpose(m), m)._12, 44);
    EXPECT(mul((int3x2)m, int2x1(1, 10))._21, 43);
    m[numbers[1]].yx = float2(8, 9);
    m._m00_m21 += 10;
    EXPECT(m._21 + m[0][numbers[0]] + m._32, 36);
    EXPECT(((float4)(float2x2)m).w, 8);
    EXPECT(grid._21, 8);
    EXPECT(flags.y, true);
    EXPECT(line1._12, 20);
}
