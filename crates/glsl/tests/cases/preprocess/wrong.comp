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
3:9: error: macro `A` is redefined differently
4:9: error: macro names that start with `GL_` are reserved
5:10: error: expected distinct parameter names, separated by commas, and `)`
7:1: error: macro `G` takes 2 arguments, not 1
8:1: error: `##` needs `#version 130`
8:1: error: `##` makes `+/`, which is not one token
9:2: error: `#else` has no `#if`
10:2: error: expected an expression
12:2: error: there is no directive `#unknown`
13:10: error: cannot include `missing.h`: no such file
14:12: error: extension not supported: GL_NO_such_thing
15:12: warning: extension not supported: GL_NO_such_thing
16:2: error: `#version` must come before everything else
  +
#extension GL_NO_such_thing : require
#extension GL_NO_such_thing : enable
