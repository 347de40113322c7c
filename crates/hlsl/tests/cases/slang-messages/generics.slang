// options: slang
interface IThing { void act(); }
interface IOf<T> {}

T twice<T>(T value) { return value + value; } // error
void early<A : IOf<B>, B>() {} // error
void concrete<T>() where int : IThing {} // error
struct Defaulted<T : IThing = int> {} // error
extension<T> float2 {} // error
extension IThing {} // error

void maybe<T>(T value) where optional T : IThing {
    if (T is IThing) value.act();
    value.act(); // error
}
// ---- result
5: error[type-mismatch]: `+` cannot be applied to `T` and `T`
6: error[declaration]: `B` must come before the parameter whose constraint names it
7: error[declaration]: `int` is no generic parameter, and so cannot be constrained
8: error[argument]: `int` does not conform to `IThing`
  8: the constraint is here
9: error[declaration]: `T` is no part of the extended type, so nothing tells what it is
10: error[declaration]: an interface cannot be extended; write `extension<T : IThing> T`
14: error[no-member]: `T` has no member `act`
