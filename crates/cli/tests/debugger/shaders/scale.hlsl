// The lines are those of scale.comp.

RWStructuredBuffer<float> data : register(u0);
float scale(float2 v, int times) {
    float sum = 0.0;
    for (int i = 0; i < times; i++) {
        sum += v.y;
    }
    return sum + v.x;
}
[numthreads(4, 1, 1)] void main(uint3 thread : SV_DispatchThreadID) {
    uint id = thread.x;
    float2 v = float2(id, 0.5);
    data[id] = scale(v, int(id));
    data[id] *= 2.0;
}
