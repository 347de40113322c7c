// flags: -WX -flegacy-macro-expansion
#define TWO 2
#define JOIN(a, b) a##b
#define QUIET _Pragma("dxc diagnostic ignored \"-Wconversion\"")
#if (TWO == 1 ? 0 : 1L) && -1 > 0u && __has_include("a.hlsl") && !__has_include(<none.h>)
#define TAKEN 1
#endif
QUIET

[numthreads(1, 1, 1)] void main() {
    float first = float2(TAKEN, 5);
    EXPECT(first, 1);
    EXPECT(JOIN(TAKEN, TWO), 12);
    EXPECT(__COUNTER__ + 10 * __COUNTER__, 10);
}
# 50 "marked.h" 1
#if __LINE__ != 50
#error the line marker is ignored
#endif
