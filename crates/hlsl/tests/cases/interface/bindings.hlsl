// options: ps_6_0 shift-t
float loose;
Texture2D shifted : register(t1, space2);
[[vk::binding(1)]] SamplerState stated : register(s7);
RWStructuredBuffer<uint> counted;
RWStructuredBuffer<uint> uncounted;
AppendStructuredBuffer<uint> appended : register(u3);
cbuffer Placed : register(b9) { float late : packoffset(c2.y); float early : packoffset(c0); }
struct Pair { Texture2D image; SamplerState state; };
Pair pair;
float fixed : register(c1);
void main() { counted.IncrementCounter(); }
