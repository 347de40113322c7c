// The lines are those of scale.comp.

RWStructuredBuffer<float> data;
T scale<T : __BuiltinFloatingPointType>(vector<T, 2> v, int times) {
    var sum = T(0);
    for (int i = 0; i < times; i++) {
        sum += v.y;
    }
    return sum + v.x;
}
[shader("compute")] [numthreads(4, 1, 1)] void main(uint3 thread : SV_DispatchThreadID) {
    let id = thread.x;
    let v = float2(id, 0.5);
    data[id] = scale(v, int(id));
    data[id] *= 2.0;
}
