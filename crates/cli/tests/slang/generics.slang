interface IStack<let Depth : int> { int depth() { return Depth; } }
struct Stack<let Depth : int> : IStack<Depth> {}
int depthOf<let Depth : int, T : IStack<Depth>>(T stack) { return stack.depth(); }
T square<T : IArithmetic>(T value) { return value * value; }
T first<T, let N : int>(vector<T, N> value) { return value[0]; }
void append(inout int digits, int digit) { digits = digits * 10 + digit; }
int joined<each T : IInteger>(expand each T digits) {
    int all = 0;
    expand append(all, (each digits).toInt());
    return all;
}
extension<T : IFloat> T { T twice() { return this + this; } }
int apply(functype(int) -> int f) { return f(numbers[5]); }
int negated(int x) { return -x; }
float negated(float x) { return 0; }

[numthreads(1, 1, 1)]
void main() {
    EXPECT(depthOf(Stack<3>()), 3);
    EXPECT(square(int2(numbers[3])).y, 9);
    EXPECT(first(2.5), 2.5);
    EXPECT(joined(numbers[1], 2u, 3ll), 123);
    EXPECT(float3(1, 2, 3).twice().z, 6);
    int step = numbers[2];
    EXPECT(apply((int x) => x + step), 7);
    EXPECT(apply(negated), -5);
}
