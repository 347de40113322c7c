// For: WaveMask WaveMaskIsFirstLane WaveMaskAllTrue WaveMaskAnyTrue WaveMaskBallot WaveMaskCountBits WaveMaskAllEqual
// For: WaveMaskPrefixCountBits WaveMaskBroadcastLaneAt WaveMaskReadLaneAt WaveMaskShuffle WaveMaskReadLaneFirst
// For: WaveMaskSum WaveMaskProduct WaveMaskMin WaveMaskMax WaveMaskBitAnd WaveMaskBitOr WaveMaskBitXor WaveMaskMatch
// For: WaveMaskPrefixSum WaveMaskPrefixProduct WaveMaskPrefixMin WaveMaskPrefixMax WaveMaskPrefixBitAnd
// For: WaveMaskPrefixBitOr WaveMaskPrefixBitXor AllMemoryBarrierWithWaveMaskSync GroupMemoryBarrierWithWaveMaskSync
// For: WaveGetLaneEqMask WaveGetLaneGeMask WaveGetLaneGtMask WaveGetLaneLeMask WaveGetLaneLtMask _WaveCountBits
// For: WaveMulti*

// As in slangc, a mask parts the lanes only where values are combined. Elsewhere it must name the active ones.
typealias WaveMask = uint;

bool WaveMaskIsFirstLane(WaveMask mask) { return WaveIsFirstLane(); }
bool WaveMaskAllTrue(WaveMask mask, bool test) { return WaveActiveAllTrue(test); }
bool WaveMaskAnyTrue(WaveMask mask, bool test) { return WaveActiveAnyTrue(test); }
WaveMask WaveMaskBallot(WaveMask mask, bool test) { return WaveActiveBallot(test).x; }
uint WaveMaskCountBits(WaveMask mask, bool test) { return WaveActiveCountBits(test); }
uint WaveMaskPrefixCountBits(WaveMask mask, bool test) { return WavePrefixCountBits(test); }
bool WaveMaskAllEqual<T>(WaveMask mask, T value) { return WaveActiveAllEqual(value); }
WaveMask WaveMaskMatch<T>(WaveMask mask, T value) { return WaveMatch(value).x; }
T WaveMaskBroadcastLaneAt<T>(WaveMask mask, T value, int lane) { return WaveReadLaneAt(value, lane); }
T WaveMaskReadLaneAt<T>(WaveMask mask, T value, int lane) { return WaveReadLaneAt(value, lane); }
T WaveMaskShuffle<T>(WaveMask mask, T value, int lane) { return WaveReadLaneAt(value, lane); }
T WaveMaskReadLaneFirst<T>(WaveMask mask, T value) { return WaveReadLaneFirst(value); }
void AllMemoryBarrierWithWaveMaskSync(WaveMask mask) { AllMemoryBarrierWithWaveSync(); }
void GroupMemoryBarrierWithWaveMaskSync(WaveMask mask) { GroupMemoryBarrierWithWaveSync(); }

// The number is the compiler's for the operation.
#define COMBINING(Name, number) \
    T WaveMulti##Name<T>(T value, uint4 mask) { return __partitioned(value, mask, number, 0); } \
    T WaveMultiPrefixInclusive##Name<T>(T value, uint4 mask) { return __partitioned(value, mask, number, 1); } \
    T WaveMultiPrefixExclusive##Name<T>(T value, uint4 mask) { return __partitioned(value, mask, number, 2); } \
    T WaveMask##Name<T>(WaveMask mask, T value) { return WaveMulti##Name(value, uint4(mask, 0, 0, 0)); } \
    T WaveMaskPrefix##Name<T>(WaveMask mask, T value) { return WaveMultiPrefixExclusive##Name(value, uint4(mask, 0, 0, 0)); }
COMBINING(Sum, 0)
COMBINING(Product, 1)
COMBINING(Min, 2)
COMBINING(Max, 3)
COMBINING(BitAnd, 4)
COMBINING(BitOr, 5)
COMBINING(BitXor, 6)

#define LANES(Test) \
    uint4 WaveGetLane##Test##Mask() { return spirv_asm { result:$$uint4 = OpLoad builtin(Subgroup##Test##Mask:uint4) }; }
LANES(Eq)
LANES(Ge)
LANES(Gt)
LANES(Le)
LANES(Lt)

uint _WaveCountBits(uint4 mask) { return dot(countbits(mask), uint4(1)); }
