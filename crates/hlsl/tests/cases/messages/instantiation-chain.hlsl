// options: cs_6_0
struct Plain { int a; };
template<typename T> T twice(T value) { return value * 2; } // error
template<typename T> struct Box { T item; T doubled() { return twice(item); } };
[numthreads(1, 1, 1)] void main() {
    Box<float> fine = { 1 };
    fine.doubled();
    Box<Plain> box = { 1 };
    box.doubled();
}
// ---- result
3: error[type-mismatch]: `*` cannot be applied to `Plain` and `literal int`
  4: in `twice<Plain>`, instantiated here
  8: in `Box<Plain>`, instantiated here
