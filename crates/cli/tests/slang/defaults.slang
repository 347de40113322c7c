struct Seeded { int state; int step = 3; __init() { state = 6; } }
struct Derived : Seeded { int more; }
struct Holder { Seeded held; int count = 1; }

[numthreads(1, 1, 1)]
void main() {
    // An element that a list leaves out gets its members' initializers, but no constructor runs on it.
    Seeded none[2] = {};
    EXPECT(none[numbers[1]].state, 0);
    EXPECT(none[numbers[1]].step, 3);
    Seeded some[2] = { {} };
    EXPECT(some[0].state * 10 + some[1].state, 60);
    Derived derived[2] = {};
    EXPECT(derived[1].state * 10 + derived[1].step, 3);
    Holder holders[2] = {};
    EXPECT(holders[1].held.state, 6);
}
