// options: cs_6_0
template<int N> struct Tree { Tree<N + 1> left; Tree<N + 2> right; }; // error
[numthreads(1, 1, 1)] void main() { Tree<0> tree; }
// ---- result
2: error[too-large]: too many templates that are instantiated one within another: the limit is 512
  2: in `Tree<511>`, instantiated here
  2: in `Tree<510>`, instantiated here
  2: in `Tree<509>`, instantiated here
  2: in `Tree<508>`, instantiated here
  2: in `Tree<507>`, instantiated here
  2: in `Tree<4>`, instantiated here
  2: in `Tree<3>`, instantiated here
  2: in `Tree<2>`, instantiated here
  2: in `Tree<1>`, instantiated here
  3: in `Tree<0>`, instantiated here
