// options: slang
enum Fault { Small }
void check(int value) throws Fault { if (value < 0) throw Fault.Small; }
void passedByEveryThrow(inout int value) {
    do {
        defer value *= 2; // error
        try check(value);
    } catch { value += 1; }
}
void passedBySomeThrows(inout int value) {
    do {
        try check(value);
        defer value *= 2;
        try check(value - 1);
    } catch { value += 1; }
}
// ---- result
6: error[unsupported]: a `defer` that every throw of its `do` block passes is not supported, since slangc runs it after the handler; put it before the `do`
