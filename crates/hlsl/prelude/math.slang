// For: acosh asinh atanh bitfieldExtract bitfieldInsert copysign cospi detach divide exp10 fabs fdim fmax fmax3 fmedian3
// For: fmin fmin3 fract max3 median3 min3 nextafter powr rint sinpi tanpi

T detach<T>(T value) { return value; }
[__takesFloats] T fabs<T>(T x) { return abs(x); }
[__takesFloats] T fract<T>(T x) { return frac(x); }
[__takesFloats] T rint<T>(T x) { return round(x); }
[__takesFloats] T divide<T>(T a, T b) { return a / b; }
[__takesFloats] T powr<T>(T base, T exponent) { return pow(abs(base), exponent); }
[__takesFloats] T exp10<T>(T x) { return exp2(x * T(3.321928094887362l)); }
[__takesFloats] T sinpi<T>(T x) { return sin(x * T(3.141592653589793l)); }
[__takesFloats] T cospi<T>(T x) { return cos(x * T(3.141592653589793l)); }
[__takesFloats] T tanpi<T>(T x) { return tan(x * T(3.141592653589793l)); }
[__takesFloats] T fdim<T>(T a, T b) { return max(a - b, T(0)); }
[__takesFloats] T fmin<T>(T a, T b) { return min(a, b); }
[__takesFloats] T fmax<T>(T a, T b) { return max(a, b); }
[__takesFloats] T min3<T>(T a, T b, T c) { return min(a, min(b, c)); }
[__takesFloats] T max3<T>(T a, T b, T c) { return max(a, max(b, c)); }
[__takesFloats] T median3<T>(T a, T b, T c) { return max(min(a, b), min(max(a, b), c)); }
[__takesFloats] T fmin3<T>(T a, T b, T c) { return min3(a, b, c); }
[__takesFloats] T fmax3<T>(T a, T b, T c) { return max3(a, b, c); }
[__takesFloats] T fmedian3<T>(T a, T b, T c) { return median3(a, b, c); }
[__takesFloats] T asinh<T>(T x) { return spirv_asm { result:$$T = OpExtInst glsl450 Asinh $x }; }
[__takesFloats] T acosh<T>(T x) { return spirv_asm { result:$$T = OpExtInst glsl450 Acosh $x }; }
[__takesFloats] T atanh<T>(T x) { return spirv_asm { result:$$T = OpExtInst glsl450 Atanh $x }; }

// The reciprocal tells the sign of a zero.
[__takesFloats] T copysign<T>(T magnitude, T sign) {
    return select(sign < T(0) || T(1) / sign < T(0), -abs(magnitude), abs(magnitude));
}

T __next<T, Bits>(T from, T to) {
    if (isnan(from) || isnan(to)) return from + to;
    if (from == to) return to;
    if (from == T(0)) return copysign(bit_cast<T>(Bits(1)), to);
    return bit_cast<T>(bit_cast<Bits>(from) + ((from < to) == (from > T(0)) ? Bits(1) : Bits(-1)));
}
half nextafter(half from, half to) { return __next<half, int16_t>(from, to); }
float nextafter(float from, float to) { return __next<float, int>(from, to); }
double nextafter(double from, double to) { return __next<double, int64_t>(from, to); }
vector<T, N> nextafter<T, let N : int>(vector<T, N> from, vector<T, N> to) {
    for (int i = 0; i < N; i++) from[i] = nextafter(from[i], to[i]);
    return from;
}

// A shift to the right extends the sign of a signed integer.
T bitfieldExtract<T>(T value, uint offset, uint count) {
    let width = 8 * alignof(T);
    return count == 0 ? T(0) : value << (width - offset - count) >> (width - count);
}

T bitfieldInsert<T>(T base, T insert, uint offset, uint count) {
    T mask = (count >= 8 * alignof(T) ? ~T(0) : (T(1) << count) - T(1)) << offset;
    return base & ~mask | insert << offset & mask;
}
