int channels<T : ITexelElement>(T texel) { return T.elementCount * 10 + sizeof(T.Element); }

[numthreads(1, 1, 1)]
void main() {
    // These take an integer as a float.
    EXPECT(round(exp10(numbers[2])), 100);
    EXPECT(round(cospi(int2(numbers[1])).y * 1000), -1000);
    EXPECT(divide(numbers[1], 2), 0.5);
    EXPECT(fmax(numbers[1], 0) / 2, 0.5);
    EXPECT(max3(numbers[1], 0, 0) / 2, 0.5);

    EXPECT(channels(float3(0)), 34);
    EXPECT(channels(1u), 14);
}
