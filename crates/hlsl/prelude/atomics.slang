// For: Atomic MemoryOrder

// Every operation is relaxed.
enum MemoryOrder { Relaxed, Acquire, Release, AcquireRelease, SeqCst }

void __fence(MemoryOrder order) { if (order != MemoryOrder.Relaxed) AllMemoryBarrier(); }

[__NonCopyableType] struct Atomic<T> {
    T stored;

    [__ref] T load(MemoryOrder order = MemoryOrder.Relaxed) { T old = __atomic("Load", stored); __fence(order); return old; }
    [__ref] void store(T value, MemoryOrder order = MemoryOrder.Relaxed) { exchange(value, order); }
#define OPERATION(name, op, operand) [__ref] T name(T value, MemoryOrder order = MemoryOrder.Relaxed) { \
        __fence(order); T old = __atomic(op, stored, operand); __fence(order); return old; }
    OPERATION(exchange, "Exchange", value)
    OPERATION(add, "Add", value)
    OPERATION(sub, "Add", -value)
    OPERATION(min, "Min", value)
    OPERATION(max, "Max", value)
    OPERATION(and, "And", value)
    OPERATION(or, "Or", value)
    OPERATION(xor, "Xor", value)
    [__ref] T compareExchange(T expected, T value, MemoryOrder success = MemoryOrder.Relaxed, MemoryOrder failure = MemoryOrder.Relaxed) {
        __fence(success);
        T old = __atomic("CompareExchange", stored, expected, value);
        __fence(success);
        return old;
    }
    [__ref] T increment(MemoryOrder order = MemoryOrder.Relaxed) { return add(T(1), order); }
    [__ref] T decrement(MemoryOrder order = MemoryOrder.Relaxed) { return sub(T(1), order); }
    #define WITHOUT_RESULT(name, operation) [__ref] void name(T value, MemoryOrder order = MemoryOrder.Relaxed) { operation(value, order); }
    WITHOUT_RESULT(reduceAdd, add)
    WITHOUT_RESULT(reduceSub, sub)
    WITHOUT_RESULT(reduceMin, min)
    WITHOUT_RESULT(reduceMax, max)
    WITHOUT_RESULT(reduceAnd, and)
    WITHOUT_RESULT(reduceOr, or)
    WITHOUT_RESULT(reduceXor, xor)
    [__ref] void reduceInc(MemoryOrder order = MemoryOrder.Relaxed) { increment(order); }
    [__ref] void reduceDec(MemoryOrder order = MemoryOrder.Relaxed) { decrement(order); }
    [__ref] void operator=(T value) { store(value); }
    [__ref] T operator+=(T value) { return add(value) + value; }
    [__ref] T operator-=(T value) { return sub(value) - value; }
    [__ref] T operator&=(T value) { return and(value) & value; }
    [__ref] T operator|=(T value) { return or(value) | value; }
    [__ref] T operator^=(T value) { return xor(value) ^ value; }
}

__prefix T operator++<T>(__ref Atomic<T> place) { return place.increment() + T(1); }
__prefix T operator--<T>(__ref Atomic<T> place) { return place.decrement() - T(1); }
__postfix T operator++<T>(__ref Atomic<T> place) { return place.increment(); }
__postfix T operator--<T>(__ref Atomic<T> place) { return place.decrement(); }
