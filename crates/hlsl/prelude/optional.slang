// For: Optional Conditional none nullptr NullPtr

struct __None {}
struct NullPtr { uint64_t address; }
static const __None none = {};
static const NullPtr nullptr = {};

// The compiler knows the order of these fields.
struct Optional<T> {
    bool hasValue;
    T value;

    __implicit_conversion(150) __init(__None nothing) {}
    __implicit_conversion(150) __init(T given) { hasValue = true; value = given; }
    __implicit_conversion(150) __init<let Has : bool>(Conditional<T, Has> given) { if (Has) this = given.storage[0]; }
    __implicit_conversion(160) __init<U>(Optional<U> given) where T(U) implicit { if (given.hasValue) this = T(given.value); }
    __init() {}
}

bool operator==<T>(Optional<T> optional, __None nothing) { return !optional.hasValue; }
bool operator!=<T>(Optional<T> optional, __None nothing) { return optional.hasValue; }
bool operator==<T>(__None nothing, Optional<T> optional) { return !optional.hasValue; }
bool operator!=<T>(__None nothing, Optional<T> optional) { return optional.hasValue; }

struct Conditional<T, let Has : bool> {
    T storage[int(Has)];

    __implicit_conversion(150) __init(T given) { if (Has) storage[0] = given; }
    __implicit_conversion(200) __init(Optional<T> given) { if (Has) storage[0] = given.value; }
    __init() {}
    Optional<T> get() { return this; }
    [mutating] void set(T given) { if (Has) storage[0] = given; }
}
