struct Padded { uint a : 4; uint : 4; uint b : 4; uint : 0; uint c : 4; };
float rcp(float value) { return 44; }
float cross(float2 a, float2 b) { return a.x * b.y - a.y * b.x; }
float both(int a, int b) { return 1; }
float both(float a, float b) { return 2; }
float noise(float value) { return 7; }
namespace own { float rcp(float value) { return 45; } float use() { return rcp(2.0f); } }

struct Counter { float count; float next() { return ++count; } };
float digits(Counter first, float second) { return 10 * first.count + second; }

[numthreads(1, 1, 1)] void main() {
    Counter counter = { 1 };
    EXPECT(digits(counter, counter.next()), 12);
    __decltype(counter.count) größe2 = 1.5;
    EXPECT(größe2, 1.5);
    uint three = numbers[3];
    EXPECT(~0 >> (three + 25), 15);
    EXPECT((1 << 31) >> numbers[30], -2);
    Padded padded = { 1, 2, 3 };
    EXPECT(((uint2)padded).x + ((uint2)padded).y, 0x204);
    EXPECT(rcp((float)numbers[2]), 0.5);
    EXPECT(both(numbers[1], 1.5f), 1);
    EXPECT(own::use(), 45);
    EXPECT(cross(float2(1, 0), float2(0, 3)) + noise(1), 10);
    EXPECT(float3x2(float2x3(1, 2, 3, 4, 5, 6))._21, 3);
}
