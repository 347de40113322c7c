// options: cs_6_0
[numthreads(1, 1, 1)] void main() {
    RWByteAddressBuffer nowhere;
    nowhere.Store(0, 1); // error
}
// ---- result
4: error[opaque-type]: this resource is never given the value of a global one
