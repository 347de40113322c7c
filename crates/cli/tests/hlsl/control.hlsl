#define SUM(first, ...) (first + dot(float2(__VA_ARGS__), 1))
static int total = numbers[3];
int next() { static int ticket = numbers[4]; return ticket++; }
void add(inout int copy) { copy += 10; total += 1; }

[numthreads(1, 1, 1)] void main() {
    int trail = 0;
    for (int i = 0; i < 4; i++) {
        switch (i) {
        case 0: trail += 1;
        case 1: trail += 10; break;
        default: trail += 100;
        case 3: { trail += 1000; continue; }
        }
        trail += 10000;
    }
    EXPECT(trail, 22121);
    EXPECT(next() * 10 + next(), 45);
    add(total);
    EXPECT(total, 13);
    int calls = 0;
    bool ignored = numbers[0] && calls++;
    EXPECT(calls, 0);
    EXPECT(SUM(1, 2, 3), 6);
}
