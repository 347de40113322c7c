struct Seeded { int state; __init() { state = 6; } }
static Seeded global;
struct Holder { static Seeded held; }
int counted() { static Seeded own; return own.state++; }
enum Fault { Small, Large }
int checked(int value) throws Fault {
    if (value > 2) throw Fault.Large;
    return value;
}
int trace(int choice) {
    int digits = 1;
    {
        defer digits = digits * 10 + 9;
        switch (choice) {
        case 0: defer digits = digits * 10 + 2; break;
        default: defer digits = digits * 10 + 3; break;
        }
    }
    return digits;
}
struct Temperature {
    float kelvin = 273;
    property float celsius { get { return kelvin - 273; } set { kelvin = newValue + 273; } }
}

[numthreads(1, 1, 1)]
void main() {
    int got = 0;
    do { got = try checked(numbers[3]); } catch (fault : Fault) { got = 10 + int(fault); }
    EXPECT(got, 11);
    EXPECT(global.state + Holder.held.state, 12);
    EXPECT(counted() * 10 + counted(), 67);
    EXPECT(trace(numbers[0]), 129);
    EXPECT(trace(numbers[1]), 139);
    Temperature room = {};
    room.celsius += 20;
    EXPECT(room.kelvin, 293);
    EXPECT(makeTuple(1, Fault(numbers[1]))._1 == Fault.Large, 1);
}
