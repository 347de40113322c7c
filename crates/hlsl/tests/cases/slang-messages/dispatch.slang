// options: slang
interface ILight { float power(); }
struct Lamp : ILight { float power() { return 1; } }
StructuredBuffer<ILight> lights;
RWStructuredBuffer<float> results;

[numthreads(1, 1, 1)]
void main() {
    results[0] = lights[0].power(); // error
}
// ---- result
9: error[link]: no type is known that this `ILight` may have; name one with `-conformance`, or mark one `export`
