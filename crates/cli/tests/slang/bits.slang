struct Packed { uint8_t low : 4; int middle : 8; uint16_t high : 3; }
struct Inner { float first; uint64_t wide; }
struct Outer { uint before; Inner inner; }
[vk::binding(2)] ByteAddressBuffer bytes;
[vk::constant_id(0)] const int LENGTH = 3;
groupshared int shared[LENGTH];

[numthreads(1, 1, 1)]
void main() {
    Packed packed = {};
    packed.middle = -numbers[2];
    packed.high = 5;
    EXPECT(packed.middle, -2);
    EXPECT(reinterpret<uint>(packed), 0x5fe0);
    EXPECT(reinterpret<uint4>(Outer(1, Inner(1, 2))).z >> 23, 127);
    EXPECT(bytes.Load<uint8_t>(8) + bytes.Load2Aligned(16, 8).y, 7);
    EXPECT(reversebits(uint8_t(numbers[1])), 128);
    EXPECT(f16tof32(half(numbers[3])), 3);
    EXPECT(0x1.8p1 + '\101', 68);
    shared[2] = shared.getCount();
    EXPECT(shared[2], 3);
    EXPECT(spirv_asm { result = OpIMul $$int $(numbers[6]) $(7) }, 42);
}
