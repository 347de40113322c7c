#define A 1
// options: preprocess
#define A 2 // error
#define GL_MINE // error
#define F(a, a) // error
#define G(a, b) a ## b
G(1) // error
G(+, /) // error
#else // error
#if 1 + // error
#endif
#unknown // error
#include "missing.h" // error
#extension GL_NO_such_thing : require // error
#extension GL_NO_such_thing : enable // warning
#version 460 // error
// ---- result
3:9: error [macro]: macro `A` is redefined differently
4:9: error [reserved-name]: macro names that start with `GL_` are reserved
5:10: error [macro]: expected distinct parameter names, separated by commas, and `)`
7:1: error [macro]: macro `G` takes 2 arguments, not 1
8:1: error [unavailable]: `##` needs `#version 130`
8:1: error [macro]: `##` makes `+/`, which is not one token
9:2: error [directive]: `#else` has no `#if`
10:2: error [directive]: expected an expression
12:2: error [directive]: there is no directive `#unknown`
13:10: error [include]: cannot include `missing.h`: no such file
14:12: error [extension]: extension not supported: GL_NO_such_thing
15:12: warning [extension]: extension not supported: GL_NO_such_thing
16:2: error [version]: `#version` must come before everything else
  +
#unknown
#extension GL_NO_such_thing : require
#extension GL_NO_such_thing : enable
#version 460
