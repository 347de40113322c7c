RWStructuredBuffer<float> other : register(u2);

[numthreads(1, 1, 1)] void main() {
    RWStructuredBuffer<float> both[2] = { results, other };
    both[numbers[1]][5] = 2.5;
    EXPECT(other[5], 2.5);
    EXPECT((numbers[0] ? other : results)[0], -1);
}
