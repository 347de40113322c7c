struct Base { int a; float2 b; };
struct Derived : Base { uint c[2]; float sum() { return a + b.y + c[1]; } };
struct Packed { int low : 3; int high : 5; };
float pick(int a) { return 1; }
float pick(float a) { return 2; }
float pick(float3 a) { return 3; }
void bump(inout float2 a, out int b) { b = a.x; a += 1.5; }

[numthreads(1, 1, 1)] void main() {
    EXPECT(numbers[7] / 2, 3);
    EXPECT(numbers[7] / 2.0, 3.5);
    EXPECT(-numbers[7] % 3, -1);
    EXPECT(-numbers[1] < 1u, false);
    EXPECT(1 << numbers[33], 2);
    EXPECT(abs(0xfffffff0u + numbers[0]) == 0xfffffff0u, true);
    EXPECT((uint64_t)-numbers[1] >> 60, 15);
    double tenth = numbers[1] ? 0.1 : 0.2;
    EXPECT(tenth == 0.1l, true);
    EXPECT(pick(numbers[1]) + 10 * pick(1.0) + 100 * pick(int3(1, 2, 3)), 321);

    Derived derived = { float2(1, 2), { 3, 4 }, numbers[5] };
    EXPECT(derived.sum(), 9);
    EXPECT(((Base)derived).b.x, 2);
    EXPECT(((float4)derived).w, 4);
    Packed packed = { numbers[7], 2 };
    EXPECT(packed.low, -1);
    EXPECT((int)packed, 23);

    int3 whole = int3(1, 2, 3);
    uint old;
    bump(whole.zx, old);
    EXPECT(dot(whole, int3(100, 10, 1)), 224);
    EXPECT(old, 3);
}
