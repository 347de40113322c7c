RWByteAddressBuffer bytes : register(u2);
struct Reader { StructuredBuffer<int> source; int at(int index) { return source[index]; } };
struct Record { int id; int2x2 grid; bool flag; };
static Reader kept;
groupshared uint counts[2];

RWByteAddressBuffer same(RWByteAddressBuffer given) { return given; }
void count(inout uint total) { InterlockedAdd(total, 2); }

[numthreads(1, 1, 1)] void main() {
    Reader reader = { numbers };
    kept = reader;
    EXPECT(kept.at(4), 4);
    Record record = same(bytes).Load<Record>(4);
    EXPECT(record.grid._12, 4);
    record.grid._21 = 50;
    bytes.Store(128, record);
    EXPECT(bytes.Load(136), 50);
    counts[1] = 1;
    count(counts[1]);
    EXPECT(counts[1], 3);
}
