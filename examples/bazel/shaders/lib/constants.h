#define EXPOSURE 0.8
#ifndef AMBIENT
#define AMBIENT 0.1
#endif
