// flags: -enable-16bit-types
RWByteAddressBuffer bytes : register(u2);

[numthreads(1, 1, 1)] void main() {
    uint64_t wide = (uint64_t)numbers[5] << 40;
    EXPECT(countbits(wide), 2);
    EXPECT(firstbitlow(wide), 40);
    EXPECT(firstbithigh(wide), 42);
    EXPECT(firstbithigh((int16_t)-numbers[5]), 2);
    EXPECT(reversebits((uint16_t)numbers[1]), 32768);
    EXPECT(f16tof32(f32tof16(numbers[3] * 0.5)), 1.5);
    EXPECT(unpack_s8s32(pack_clamp_s8(int4(0, 0, -100 * numbers[3], 0))).z, -128);
    EXPECT(dot4add_i8packed(0xff020304 * numbers[1], 0x02020202, 1), 17);
    EXPECT(msad4(0x01000302, uint2(0x04030201 * numbers[1], 0x08070605), 2).y, 6);
    bytes.Store<uint16_t3>(numbers[6], uint16_t3(7, 8, 9));
    EXPECT(bytes.Load(4), 0x70001);
    EXPECT(bytes.Load<uint16_t2>(8).y, 9);
}
