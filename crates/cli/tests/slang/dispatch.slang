// flags: -conformance Circle:IShape=4 -conformance Box:IShape=7
interface IShape {
    associatedtype Size : IFloat;
    Size size();
    [mutating] void grow();
}
struct Circle : IShape {
    typealias Size = float;
    float radius;
    float size() { return radius; }
    [mutating] void grow() { radius += 1; }
}
struct Box : IShape {
    typealias Size = float;
    float width, height;
    float size() { return width * height; }
    [mutating] void grow() { width *= 2; }
}

[numthreads(1, 1, 1)]
void main() {
    IShape shapes[2] = { Circle(1), Box(2, 3) };
    shapes[numbers[1]].grow();
    let shape = shapes[numbers[1]];
    shape.Size size = shape.size();
    EXPECT(size.toFloat(), 12);
    EXPECT(shapes[numbers[0]] is Circle, 1);
    EXPECT((shape as Circle).hasValue, 0);
    EXPECT(createDynamicObject<IShape>(numbers[7], float2(4, 5)).size().toFloat(), 20);
}
