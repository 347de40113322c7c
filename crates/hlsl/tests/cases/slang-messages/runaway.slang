// options: slang
struct Count<let N : int> { static const int value = Count<N + 1>.value; } // error
static const int never = Count<0>.value;
// ---- result
2: error[too-large]: too many templates that are instantiated one within another: the limit is 512
  2: in `Count<511>`, instantiated here
  2: in `Count<510>`, instantiated here
  2: in `Count<509>`, instantiated here
  2: in `Count<508>`, instantiated here
  2: in `Count<507>`, instantiated here
  2: in `Count<4>`, instantiated here
  2: in `Count<3>`, instantiated here
  2: in `Count<2>`, instantiated here
  2: in `Count<1>`, instantiated here
  3: in `Count<0>`, instantiated here
