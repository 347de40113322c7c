#version 450
// words: 1 2
layout(binding = 0) buffer Out { uint o[]; };
struct Pair { uint a, b; };
layout(binding = 0) buffer Pairs { Pair pairs[]; };
void start(out Pair pair) { pair.a = 2u; }
void main() {
    uint few[2];
    few[0] = 1u;
    Pair pair;
    start(pair);
    pairs[4] = pair;
    pairs[5] = Pair(few[0], few[1]);
    o[0] = o[10];
    o[1] = o[8];
}
