// flags: -HV 2018
[numthreads(1, 1, 1)] void main() {
    for (int i = 0; i < 2; i++) {}
    EXPECT(i, 2);
    EXPECT((int2(1, 0) ? float2(1, 2) : 5).y, 5);
    int calls = 0;
    bool ignored = numbers[0] && calls++;
    EXPECT(calls, 1);
}
