// options: cs_6_0 dx
struct Inner { float a; float2 b; };
struct Outer {
    float first;
    float3 packed;
    float pair[2];
    float after;
    Inner inner;
    float tail;
    float2x3 columns;
    row_major float2x3 rows;
    bool flag;
    uint low : 4;
    uint high : 28;
};
ConstantBuffer<Outer> constants;
StructuredBuffer<Outer> storage;
[numthreads(1, 1, 1)] void main() {}
