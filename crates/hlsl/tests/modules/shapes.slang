module shapes;
__include shapes_part;

public interface IShape { float area(); }
public struct Square : IShape {
    public float side;
    int secret = 1;
    public float area() { return side * side; }
}
float helper() { return 1; }
