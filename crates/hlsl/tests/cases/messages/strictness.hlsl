// options: cs_6_0
enum class Scoped { A };
enum Plain { B };
float unfinished(bool early) {
    if (early) return 1;
} // error
float covered(Plain plain) {
    switch (plain) { case B: return 1; }
} // warning
[numthreads(1, 1, 1)] void main() {
    covered(B);
}
void faults(float3x3 large, bool flag) {
    float3 short_of_two = float3(1); // error
    float2x2 small = float2x2(large); // error
    int number = Scoped::A; // error
    Plain plain = 7; // error
    float pair[2];
    pair[2] = 0; // error
    flag += 1; // error
    number = pair.Length; // error
}
// ---- result
6: error[function]: control may reach the end of `unfinished` without a `return`
9: warning[function]: control may reach the end of `covered` without a `return`
14: error[constructor]: `float3` takes 3 components, but 1 are given
15: error[constructor]: `float2x2` takes 4 components, but 9 are given
16: error[type-mismatch]: cannot convert `Scoped` to `int`
17: error[type-mismatch]: cannot convert `literal int` to `Plain`
19: error[index]: index 2 is out of range for `float[2]`
20: error[type-mismatch]: `+=` cannot change a `bool`
21: error[no-member]: `float[2]` has no member `Length`
