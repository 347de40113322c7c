// For: ITexelElement

interface ITexelElement {
    associatedtype Element : __BuiltinArithmeticType;
    static const int elementCount;
}

extension<T : __BuiltinArithmeticType> T : ITexelElement {
    typealias Element = T;
    static const int elementCount = 1;
}

extension<T : __BuiltinArithmeticType, let N : int> vector<T, N> : ITexelElement {
    typealias Element = T;
    static const int elementCount = N;
}
