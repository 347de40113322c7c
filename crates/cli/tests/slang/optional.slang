Optional<T> wrap<T>(T value) { return value; }
Optional<T> construct<T>(T value) { return Optional<T>(value); }
Optional<Optional<T>> lift<T>(Optional<T> value) { return value; }
struct Box<T> { T held; Optional<T> get() { return held; } }
int levels(Optional<Optional<int>> x) { return !x.hasValue ? 0 : !x.value.hasValue ? 1 : 2; }
int levelsOfThree(Optional<Optional<Optional<int>>> x) { return !x.hasValue ? 0 : 1 + levels(x.value); }

[numthreads(1, 1, 1)]
void main() {
    Optional<int> empty = none;
    Optional<int> full = numbers[3];
    EXPECT(levels(empty), 0);
    EXPECT(levels(full), 2);
    EXPECT(levels(Optional<Optional<int>>(empty)), 0);
    EXPECT(levels((Optional<Optional<int>>)empty), 0);
    EXPECT(lift(full).value.value, 3);
    EXPECT(levels(lift(empty)), 0);

    // A generic parameter is wrapped, whatever its argument.
    EXPECT(levels(wrap(empty)), 1);
    EXPECT(levels(construct(empty)), 1);
    Box<Optional<int>> box = { empty };
    EXPECT(levels(box.get()), 1);

    let wrapped = wrap(empty);
    EXPECT(levelsOfThree(wrapped), 1);
    EXPECT(levelsOfThree(lift(wrapped)), 2);
    EXPECT(levelsOfThree(wrap(wrapped)), 2);
}
