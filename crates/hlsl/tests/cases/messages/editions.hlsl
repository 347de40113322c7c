// options: cs_6_0 2018
template<typename T> T same(T value) { return value; } // error
[numthreads(1, 1, 1)] void main() {}
// ---- result
2: error[unavailable]: templates need HLSL 2021; pass `-HV 2021`
