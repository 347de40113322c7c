// For: InterlockedAddF32 InterlockedAddF16 InterlockedAddF16Emulated MemoryScope loadCoherent storeCoherent
// For: loadAligned storeAligned __atomic_reduce_add __atomic_reduce_sub __atomic_reduce_min __atomic_reduce_max
// For: __atomic_reduce_and __atomic_reduce_or __atomic_reduce_xor __atomic_reduce_inc __atomic_reduce_dec

extension RWByteAddressBuffer {
    // The buffer holds words, so a float is added by comparing and exchanging.
    void InterlockedAddF32(uint address, float value, out float original) {
        uint seen = this.Load(address), expected;
        do {
            expected = seen;
            this.InterlockedCompareExchange(address, expected, asuint(asfloat(expected) + value), seen);
        } while (seen != expected);
        original = asfloat(seen);
    }
    void InterlockedAddF32(uint address, float value) {
        float original;
        InterlockedAddF32(address, value, original);
    }
    void InterlockedAddF16(uint address, half value, out half original) {
        let shift = (address & 2) * 8;
        uint seen = this.Load(address & ~3), expected;
        do {
            expected = seen;
            let sum = f32tof16(f16tof32(expected >> shift) + value) << shift;
            this.InterlockedCompareExchange(address & ~3, expected, expected & ~(0xffff << shift) | sum, seen);
        } while (seen != expected);
        original = half(f16tof32(seen >> shift));
    }
    void InterlockedAddF16Emulated(uint address, half value, out half original) { InterlockedAddF16(address, value, original); }
}

enum MemoryScope { CrossDevice, Device, Workgroup, Subgroup, Invocation, QueueFamily, ShaderCall }

T loadAligned<let Alignment : int, T>(T* pointer) { return *pointer; }
void storeAligned<let Alignment : int, T>(T* pointer, T value) { *pointer = value; }

// An atomic access is coherent in every scope.
T loadCoherent<let Alignment : int, let Scope : MemoryScope, T>(T* pointer) { return __atomic("Load", *pointer); }
void storeCoherent<let Alignment : int, let Scope : MemoryScope, T>(T* pointer, T value) { __atomic("Exchange", *pointer, value); }

#define REDUCTION(name, op, operand) \
    void __atomic_reduce_##name<T>(__ref T place, T value, MemoryOrder order = MemoryOrder.Relaxed) { \
        __fence(order); __atomic(op, place, operand); __fence(order); }
REDUCTION(add, "Add", value)
REDUCTION(sub, "Add", -value)
REDUCTION(min, "Min", value)
REDUCTION(max, "Max", value)
REDUCTION(and, "And", value)
REDUCTION(or, "Or", value)
REDUCTION(xor, "Xor", value)
void __atomic_reduce_inc<T>(__ref T place, MemoryOrder order = MemoryOrder.Relaxed) { __atomic_reduce_add(place, T(1), order); }
void __atomic_reduce_dec<T>(__ref T place, MemoryOrder order = MemoryOrder.Relaxed) { __atomic_reduce_sub(place, T(1), order); }
