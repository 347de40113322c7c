// For: packUnorm4x8 packSnorm4x8 packUnorm2x16 packSnorm2x16 packHalf2x16 packUint4x8 packInt4x8 packUint4x8Clamp
// For: packInt4x8Clamp unpackUnorm4x8ToFloat unpackSnorm4x8ToFloat unpackUnorm2x16ToFloat unpackSnorm2x16ToFloat
// For: unpackHalf2x16ToFloat unpackUnorm4x8ToHalf unpackSnorm4x8ToHalf unpackUnorm2x16ToHalf unpackSnorm2x16ToHalf
// For: unpackHalf2x16ToHalf unpackUint4x8ToUint32 unpackUint4x8ToUint16 unpackInt4x8ToInt32 unpackInt4x8ToInt16
// For: f32tof16_

#define PACKING(Form, Floats, Halves) \
    uint pack##Form(Floats value) { return spirv_asm { result:$$uint = OpExtInst glsl450 Pack##Form $value }; } \
    Floats unpack##Form##ToFloat(uint bits) { return spirv_asm { result:$$Floats = OpExtInst glsl450 Unpack##Form $bits }; } \
    Halves unpack##Form##ToHalf(uint bits) { return Halves(unpack##Form##ToFloat(bits)); }
PACKING(Unorm4x8, float4, half4)
PACKING(Snorm4x8, float4, half4)
PACKING(Unorm2x16, float2, half2)
PACKING(Snorm2x16, float2, half2)
PACKING(Half2x16, float2, half2)

uint packUint4x8(uint4 value) { return pack_u8(value); }
uint packInt4x8(int4 value) { return pack_s8(value); }
uint packUint4x8Clamp(int4 value) { return pack_clamp_u8(value); }
uint packInt4x8Clamp(int4 value) { return pack_clamp_s8(value); }
uint4 unpackUint4x8ToUint32(uint bits) { return unpack_u8u32(bits); }
uint16_t4 unpackUint4x8ToUint16(uint bits) { return unpack_u8u16(bits); }
int4 unpackInt4x8ToInt32(uint bits) { return unpack_s8s32(bits); }
int16_t4 unpackInt4x8ToInt16(uint bits) { return unpack_s8s16(bits); }
half f32tof16_(float value) { return half(value); }
