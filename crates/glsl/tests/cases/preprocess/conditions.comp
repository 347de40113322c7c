#version 460
// options: preprocess
#define ONE 1
#if ONE + 1 == 2 && defined(ONE) && !defined TWO
first
#elif 1 / 0
no
#else
no
#endif
#if 0
#if "anything goes here
#else
no
#endif
#elif 0 && 1 / 0 || UNDEFINED
no
#else
second
#endif
#ifdef TWO
no
##else
third
#endif
// ---- result
#version 460
first
second
third
