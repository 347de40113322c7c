template<int N> struct Factorial { static const int value = N * Factorial<N - 1>::value; };
template<> struct Factorial<0> { static const int value = 1; };
template<typename A, typename B> static const bool is_same = false;
template<typename A> static const bool is_same<A, A> = true;
template<bool Holds, typename T> struct enable_if {};
template<typename T> struct enable_if<true, T> { using type = T; };
template<typename T> typename enable_if<sizeof(T) == 4, int>::type width(T value) { return 4; }
template<typename T> typename enable_if<(sizeof(T) > 4), int>::type width(T value) { return 8; }
template<typename T, int N> T sum(vector<T, N> parts) { return dot(parts, 1); }
template<typename T, uint N> uint length_of(T items[N]) { return N; }

namespace shapes {
template<typename T> struct Box {
    T item;
    Box operator+(Box other) { Box both = { item + other.item }; return both; }
    T operator[](int times) { return item * times; }
    template<typename U> U as() { return (U)item; }
    T get();
};
template<typename T> T Box<T>::get() { return item; }
float open(Box<float> box) { return box.item; }
}

[numthreads(1, 1, 1)] void main() {
    EXPECT(Factorial<5>::value, 120);
    EXPECT((is_same<int, int> + 2 * is_same<int, uint>), 1);
    EXPECT(width(1.0f) + width(float2(1, 2)), 12);
    EXPECT(sum(int3(1, 2, numbers[3])), 6);
    float items[] = { float2(1, 2), 3 };
    EXPECT(length_of(items), 3);
    shapes::Box<float> box = { 1.5 };
    EXPECT((box + box)[2], 6);
    EXPECT(box.as<int>(), 1);
    EXPECT(open(box), 1.5);
    shapes::Box<shapes::Box<int>> nested = { 3 };
    EXPECT(nested.item.get(), 3);
}
