// options: cs_6_0
[numthreads(1, 1, 1)] void main() {
    RWByteAddressBuffer nowhere;
    nowhere.Store(0, 1); // error
}
