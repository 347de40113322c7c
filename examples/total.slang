struct Data { uint total; uint values[64]; }
RWStructuredBuffer<Data> data;

void accumulate(uint value) {
    __target_switch {
    case spvGroupNonUniformArithmetic:
    case _sm_6_0:
        let sum = WaveActiveSum(value);
        if (WaveIsFirstLane()) InterlockedAdd(data[0].total, sum);
    default:
        InterlockedAdd(data[0].total, value);
    }
}

uint weigh(uint value) {
    return uint(double(value) * 0.1L);
}

[numthreads(64, 1, 1)]
void main(uint index : SV_GroupIndex) {
    accumulate(weigh(data[0].values[index]));
}
