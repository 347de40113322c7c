// For: __realCast __intCast __floatCast __arithmetic_cast __slang_noop_cast __floatAsInt __default __sizeOf __alignOf
// For: __isFloat __isHalf __isInt __isSignedInt __isUnsignedInt __isBool __type_equals unmodified unused

To __realCast<To, From>(From value) { return To(value); }
To __intCast<To, From>(From value) { return To(value); }
To __floatCast<To, From>(From value) { return To(value); }
To __arithmetic_cast<To, From>(From value) { return To(value); }
To __slang_noop_cast<To, From>(From value) { return To(value); }
int16_t __floatAsInt(half value) { return asint16(value); }
int __floatAsInt(float value) { return asint(value); }
int64_t __floatAsInt(double value) { return bit_cast<int64_t>(value); }

T __default<T>() { return {}; }
int __sizeOf<T>() { return sizeof(T); }
int __alignOf<T>() { return alignof(T); }
bool __type_equals<T, U>() { return T is U; }
bool __isBool<T>() { return T is bool; }
bool __isHalf<T>() { return T is half; }
bool __isFloat<T>() { return T is half || T is float || T is double; }
bool __isSignedInt<T>() { return T is int8_t || T is int16_t || T is int || T is int64_t; }
bool __isUnsignedInt<T>() { return T is uint8_t || T is uint16_t || T is uint || T is uint64_t; }
bool __isInt<T>() { return __isSignedInt<T>() || __isUnsignedInt<T>(); }


void unmodified<T>(inout T value) {}
void unused<T>(T value) {}
