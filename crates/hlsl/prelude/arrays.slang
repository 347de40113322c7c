// For: Array IArray IRWArray getCount makeArrayFromElement

typealias Array<T, let N : int> = T[N];

interface IArray<T> {
    int getCount();
    __subscript(int index) -> T { get; }
}

interface IRWArray<T> : IArray<T> {
    __subscript(int index) -> T { get; set; }
}

extension<T, let N : int> T[N] : IRWArray<T> {}
extension<T, let N : int> vector<T, N> : IRWArray<T> {}
extension<T, let R : int, let C : int> matrix<T, R, C> : IRWArray<vector<T, C>> {}

extension<T> StructuredBuffer<T> : IArray<T> {
    int getCount() { uint count, stride; this.GetDimensions(count, stride); return count; }
}

extension<T> RWStructuredBuffer<T> : IRWArray<T> {
    int getCount() { uint count, stride; this.GetDimensions(count, stride); return count; }
}

T[N] makeArrayFromElement<T, let N : int>(T element) {
    T array[N];
    for (int i = 0; i < N; i++) array[i] = element;
    return array;
}
