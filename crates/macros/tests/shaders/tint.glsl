#ifndef TINT
#define TINT 1.0
#endif
