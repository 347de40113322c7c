// For: WaveShuffle WaveBroadcastLaneAt WaveRotate WaveClusteredRotate WaveGetActiveMask WaveGetConvergedMask
// For: WaveGetActiveMulti WaveGetConvergedMulti WaveGetWaveIndex WaveGetNumWaves GroupMemoryBarrierWithWaveSync
// For: AllMemoryBarrierWithWaveSync HitTriangleVertexPosition getRealtimeClock getRealtimeClockLow nonuniform
// For: OutputVertices OutputIndices OutputPrimitives WorkgroupCount beginInvocationInterlock endInvocationInterlock

T nonuniform<T>(T index) { return NonUniformResourceIndex(index); }
T WaveShuffle<T>(T value, int lane) { return WaveReadLaneAt(value, lane); }
T WaveBroadcastLaneAt<T>(T value, int lane) { return WaveReadLaneAt(value, lane); }
T WaveRotate<T>(T value, uint delta) { return WaveClusteredRotate(value, delta, WaveGetLaneCount()); }
T WaveClusteredRotate<T>(T value, uint delta, uint size) {
    let lane = WaveGetLaneIndex();
    return WaveReadLaneAt(value, lane & ~(size - 1) | lane + delta & size - 1);
}
uint4 WaveGetActiveMulti() { return WaveActiveBallot(true); }
uint4 WaveGetConvergedMulti() { return WaveActiveBallot(true); }
uint WaveGetActiveMask() { return WaveActiveBallot(true).x; }
uint WaveGetConvergedMask() { return WaveActiveBallot(true).x; }
uint WaveGetWaveIndex() { return spirv_asm { result:$$uint = OpLoad builtin(SubgroupId:uint) }; }
uint WaveGetNumWaves() { return spirv_asm { result:$$uint = OpLoad builtin(NumSubgroups:uint) }; }
void GroupMemoryBarrierWithWaveSync() { spirv_asm { OpControlBarrier Subgroup Subgroup AcquireRelease|WorkgroupMemory }; }
void AllMemoryBarrierWithWaveSync() {
    spirv_asm { OpControlBarrier Subgroup Subgroup AcquireRelease|UniformMemory|WorkgroupMemory|ImageMemory };
}

uint2 getRealtimeClock() { return spirv_asm { result:$$uint2 = OpReadClockKHR Device }; }
uint getRealtimeClockLow() { return getRealtimeClock().x; }

float3 HitTriangleVertexPosition(uint corner) {
    float3 corners[3] = spirv_asm { result:$$float3[3] = OpLoad builtin(HitTriangleVertexPositionsKHR:float3[3]) };
    return corners[corner];
}

// The parser gives a parameter of one of these types the modifier that HLSL has for it.
typealias OutputVertices<T, let N : int> = T[N];
typealias OutputIndices<T, let N : int> = T[N];
typealias OutputPrimitives<T, let N : int> = T[N];

uint3 WorkgroupCount() { return spirv_asm { result:$$uint3 = OpLoad builtin(NumWorkgroups:uint3) }; }
void beginInvocationInterlock() { spirv_asm { OpExecutionMode main PixelInterlockOrderedEXT; OpBeginInvocationInterlockEXT }; }
void endInvocationInterlock() { spirv_asm { OpEndInvocationInterlockEXT }; }
