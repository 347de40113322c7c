#version 460
#define HOLDS(condition) { int holds[(condition) ? 1 : -1]; }
int pick(float x) { return 0; }
ivec2 pick(double x) { return ivec2(0); }
void both(float a, int b) {}
void both(int a, float b) {}
void result(out float x) { x = 0.0; }
void main() {
    int by_float = pick(1);
    ivec2 by_double = pick(1.0lf);
    both(1, 1); // error
    pick(true); // error
    pick(); // error
    double d;
    result(d);
    result(1.0); // error
    int i;
    result(i); // error
}
// ---- result
11:5: error [no-overload]: `both(int, int)` matches several overloads equally well
12:5: error [no-overload]: no overload matches `pick(bool)`
13:5: error [no-overload]: no overload matches `pick()`
16:12: error [not-assignable]: cannot write to a constant
18:5: error [no-overload]: no overload matches `result(int)`
