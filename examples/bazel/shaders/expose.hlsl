#include "constants.h"

RWStructuredBuffer<float4> pixels;

[numthreads(64, 1, 1)]
void main(uint index : SV_DispatchThreadID) {
    pixels[index] *= EXPOSURE;
}
