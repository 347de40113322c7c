// options: cs_6_0
template<int N> struct Tree { Tree<N + 1> left; Tree<N + 2> right; }; // error
[numthreads(1, 1, 1)] void main() { Tree<0> tree; }
