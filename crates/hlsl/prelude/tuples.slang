// For: Tuple makeTuple concat

struct Tuple<each T> { expand each T elements; }

Tuple<expand each T> makeTuple<each T>(expand each T values) { return Tuple<expand each T>(expand each values); }

Tuple<expand each T, expand each U> concat<each T, each U>(Tuple<T> first, Tuple<U> second) {
    return makeTuple(expand each first, expand each second);
}

void __order<T : IComparable>(inout int order, T a, T b) {
    if (order == 0 && !a.equals(b)) order = a.lessThan(b) ? -1 : 1;
}

extension<each T : IComparable> Tuple<T> : IComparable {
    int order(This other) { int found = 0; expand __order(found, each this, each other); return found; }
    bool equals(This other) { return order(other) == 0; }
    bool lessThan(This other) { return order(other) < 0; }
    bool lessThanOrEquals(This other) { return order(other) <= 0; }
}
